"""Test whether rows that are near in time are alike."""

import numpy as np
from scipy import sparse
from scipy.special import sici

from skmb._stats import cumulant_ratios, log_tail, power_sums, saddlepoint
from skmb._time._timeline import Grid, Timeline

# Lags up to this one are tested singly, which finds seasons.
_N_SINGLE = 24


def log_p_of_dependence(
    timeline: Timeline, residuals: np.ndarray, trend: bool = False
) -> np.ndarray:
    """Return one ln p for each row of `residuals`. A series may have its own mean.

    With `trend`, a broken line and a step in time are no dependence either.
    """
    series, n, n_fitted = timeline.series, residuals.shape[1], 0
    if trend:
        residuals, n_fitted = _less_trend(timeline, residuals)
    sizes = np.bincount(series)
    means = np.array([np.bincount(series, each) for each in residuals]) / sizes
    centered = residuals - means[:, series]
    # What is left of an exact fit is rounding, which follows any order.
    centered *= np.abs(centered) > 1e-6
    centered /= np.sqrt(
        np.vecdot(centered, centered)[:, None] / max(n - len(sizes), 1) + 1e-300
    )
    ratios = cumulant_ratios(power_sums(centered, np.ones(n)), n)
    log_p = []
    for grid in timeline.grids:
        sums, pairs = _sums(grid, centered), _sums(grid, np.ones((1, n)))
        within = grid is timeline.grids[-1]
        # A fit leaves near rows a little opposed. A trend's hat matrix is about a sinc
        # kernel, whose sum over the nearest pairs is the sine integral. The series
        # that run at one time share that sum.
        width = len(timeline.gaps) / len(timeline.times) if within else 1
        sums += n / (np.pi * width) * sici(np.pi * n_fitted * width * pairs / n**2)[0]
        if within:
            sums += _sums(grid, sizes[series][None] ** -0.5)
            # In a short series, one outlier opposes all the other rows.
            sums /= np.sqrt(1 + 2 * ratios[1, :, None].clip(0) / sizes.mean())
        log_p.append(_test(grid, sums, pairs, ratios))
    return np.min(log_p, axis=0) + np.log(len(log_p))


def log_p_of_levels(timeline: Timeline, residuals: np.ndarray) -> np.ndarray:
    """Return one ln p for each row of `residuals`, that all series have one mean."""
    centered = residuals - residuals.mean(axis=1, keepdims=True)
    sizes = np.bincount(timeline.series)
    between = np.array([np.bincount(timeline.series, row) ** 2 for row in centered])
    chi2 = between @ (1 / sizes) / (centered.var(axis=1) + 1e-12)
    return log_tail(chi2, np.array(len(sizes) - 1))


def _less_trend(timeline: Timeline, values: np.ndarray) -> tuple[np.ndarray, int]:
    """Return the residuals of a linear spline and the best step, and their degrees."""
    times, moments = timeline.times, timeline.moments
    sizes = np.bincount(moments)
    ranks = np.linspace(0, len(moments), int(np.cbrt(len(moments))) + 2)
    knots = np.unique(times[sizes.cumsum().searchsorted(ranks)])
    shares, below = np.modf(np.interp(times, knots, np.arange(len(knots))))
    # Each time has a share in the two knots around it, so the design is sparse.
    entries = np.c_[1 - shares, shares].ravel(), np.c_[below, below + 1].ravel()
    hats = sparse.csr_array((*entries, np.arange(len(times) + 1) * 2))
    inverse = np.linalg.pinv((hats.T * sizes @ hats).toarray(), hermitian=True)

    def less_spline(means: np.ndarray) -> np.ndarray:
        return means - means * sizes @ hats @ inverse @ hats.T

    means = np.array([np.bincount(moments, each) for each in values]) / sizes
    left = less_spline(means)
    # At a step, the cumulative sum of the residuals has its peak.
    cuts = np.abs((left * sizes).cumsum(axis=1)).argmax(axis=1)
    steps = less_spline(np.arange(len(times)) <= cuts[:, None])
    heights = (left * steps) @ sizes / (steps**2 @ sizes + 1e-12)
    fitted = means - left + heights[:, None] * steps
    return values - fitted[:, moments], len(knots)


def _ends(grid: Grid) -> np.ndarray:
    """Return the last lag of each window: 1, 4, 16 and so on, for slow drifts."""
    ends = 4 ** np.arange(int(np.log(max(grid.n_lags / 4, 1)) / np.log(4)) + 1)
    return ends[ends < grid.n_lags]


def _sums(grid: Grid, values: np.ndarray) -> np.ndarray:
    """Sum the products of pairs of rows, up to each single lag and each of `_ends`."""
    totals = grid.totals(values)
    running = totals.cumsum(axis=1)
    # All pairs, less those that lie further apart than the lag.
    every = (running[:, -1] ** 2 - np.vecdot(values, values)) / 2
    sums = [
        every - np.vecdot(totals[:, lag + 1 :], running[:, : -lag - 1])
        for lag in [*range(min(_N_SINGLE + 1, grid.n_lags)), *_ends(grid)]
    ]
    return np.transpose(sums)


def _test(
    grid: Grid, sums: np.ndarray, pairs: np.ndarray, ratios: np.ndarray
) -> np.ndarray:
    """Test the single lags and the windows, with Bonferroni's correction."""
    n_single = sums.shape[1] - len(ends := _ends(grid))
    sums, pairs = (
        np.hstack([np.diff(each[:, :n_single], prepend=0), each[:, n_single:]])
        for each in (sums, pairs)
    )
    roots = np.sqrt(np.maximum(pairs, 1))
    z = sums / roots
    # Over a long window, a sum of products is a χ² of few degrees, and as skewed.
    spans = np.r_[np.zeros(n_single), ends] / grid.n_lags
    skews = ratios[0, :, None] ** 2 / roots + 4 * np.sqrt(spans)
    kurtoses = ratios[1, :, None] ** 2 / roots**2 + 24 * spans
    squares = np.vectorize(saddlepoint)(z, skews, kurtoses).max(axis=1)
    return log_tail(squares, np.ones(1)) + np.log(z.shape[1])
