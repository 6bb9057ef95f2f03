"""Test whether rows that are near in time are alike."""

import numpy as np

from skmb._stats import cumulant_ratios, log_tail, power_sums, saddlepoint
from skmb._time._timeline import Grid, Timeline

# Lags up to this one are tested singly, which finds seasons.
_N_SINGLE = 24


def log_p_of_dependence(
    timeline: Timeline, residuals: np.ndarray, fitted: np.ndarray | None = None
) -> np.ndarray:
    """Return one ln p for each row of `residuals`. A series may have its own mean.

    `fitted` has orthonormal rows, without a constant, that were taken out of them.
    """
    series, n = timeline.series, residuals.shape[1]
    sizes = np.bincount(series)
    means = np.array([np.bincount(series, each) for each in residuals]) / sizes
    centered = residuals - means[:, series]
    centered /= np.sqrt(
        (centered**2).sum(axis=1, keepdims=True) / max(n - len(sizes), 1) + 1e-300
    )
    ratios = cumulant_ratios(power_sums(centered, np.ones(n)), n)
    # Taking out a mean or a smooth term leaves near rows a little opposed.
    opposed = np.vstack([sizes[series] ** -0.5, *([] if fitted is None else fitted)])
    # In a short series, one outlier then opposes all the other rows.
    variances = 1 + 2 * ratios[1, :, None].clip(0) / sizes.mean()
    *others, own = timeline.grids
    products = own.products(centered) + own.products(opposed).sum(axis=0)
    found = [_test(own, products / np.sqrt(variances), ratios)]
    found += [_test(grid, grid.products(centered), ratios) for grid in others]
    return np.min(found, axis=0) + np.log(len(found))


def _test(grid: Grid, products: np.ndarray, ratios: np.ndarray) -> np.ndarray:
    """Test single lags, and the sums up to 1, 4, 16 and so on, for slow drifts."""
    ends = 4 ** np.arange(int(np.log(max(grid.n_lags / 4, 1)) / np.log(4)) + 1)
    ends = ends[ends < grid.n_lags]
    sums, pairs = (
        np.hstack([each[:, : _N_SINGLE + 1], each.cumsum(axis=1)[:, ends]])
        for each in (products, grid.pairs[None])
    )
    roots = np.sqrt(np.maximum(pairs, 1))
    z = sums / roots
    # Over a long window, a sum of products is a χ² of few degrees, and as skewed.
    spans = np.r_[np.zeros(sums.shape[1] - len(ends)), ends] / grid.n_lags
    skews = ratios[0, :, None] ** 2 / roots + 4 * np.sqrt(spans)
    kurtoses = ratios[1, :, None] ** 2 / roots**2 + 24 * spans
    squares = np.vectorize(saddlepoint)(z, skews, kurtoses).max(axis=1)
    return log_tail(squares, np.ones(1)) + np.log(z.shape[1])
