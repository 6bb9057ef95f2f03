"""Whether bins say more about a target than the same search would find in noise.

Each value has a weight in `sizes`, counted in independent rows, and a row in `sums`:
its weight in each class, or its one sum of a quantity whose variance is 1.
"""

import math

import numpy as np
from scipy.special import betaln, gammaln, xlogy

from skmb._stats._tails import log_tail, saddlepoint


def log_p_of_cuts(
    sizes: np.ndarray,
    sums: np.ndarray,
    starts: np.ndarray,
    least_size: float,
    cumulants: tuple[float, float],
) -> float:
    """Test the best single cut, and the bins that begin at `starts`.

    `cumulants` are the skewness and the excess kurtosis of a quantity.
    """
    n, total, below = sizes.sum(), sums.sum(axis=0), sizes.cumsum()[:-1]
    stops = np.flatnonzero(
        np.minimum(below, n - below) >= max(least_size * (1 - 1e-9), 1e-9 * n)
    )
    if not len(starts) or not len(stops):
        return 0.0
    dof, below, left = _dof(total), below[stops], sums.cumsum(axis=0)[stops]
    whole = _deviance(n, total)
    gains = _deviance(below, left) + _deviance(n - below, total - left) - whole
    chi2 = max(gains.max(), 1e-9)
    if len(total) == 1:
        # A few rows of a skewed y decide the mean of a small bin.
        few = min(below[gains.argmax()], n - below[gains.argmax()])
        skew, kurtosis = abs(cumulants[0]) / math.sqrt(few), cumulants[1] / few
        chi2 = saddlepoint(math.sqrt(chi2), skew, kurtosis)
    # The tail of the greatest χ² along a column (Miller and Siegmund, 1982).
    tail = log_tail(np.array(chi2), np.array(dof))
    span = math.log(below[-1] * (n - below[0]) / (below[0] * (n - below[-1]))) + 1e-12
    crossings = (
        dof / 2 * math.log(chi2 / 2) - chi2 / 2 - gammaln(dof / 2) + math.log(span)
    )
    single = min(np.logaddexp(tail, crossings), tail + math.log(len(stops)))

    # Several cuts are weighed against every way to place as many.
    bins = (np.add.reduceat(each, np.r_[0, starts]) for each in (sizes, sums))
    chi2, k = _deviance(*bins).sum() - whole, len(starts)
    ways = -math.log(len(stops) + 1) - betaln(max(len(stops) - k, 0) + 1, k + 1)
    several = log_tail(np.array(chi2), np.array(dof * k)) + ways + k * math.log(2)
    return float(min(single, several if k > 1 else 0) + math.log(2) * (len(stops) > 1))


def log_p_of_levels(sizes: np.ndarray, sums: np.ndarray, kurtosis: float) -> float:
    """Test all levels by Pearson's χ², which holds however they are then grouped."""
    sizes, sums = sizes[sizes > 0], sums[sizes > 0]
    if len(sizes) < 2:
        return 0.0
    means = sums.sum(axis=0) / sizes.sum()
    squares = ((sums - sizes[:, None] * means) ** 2 / sizes[:, None]).sum(axis=0)
    if len(means) > 1:
        squares, shares = squares[means > 0] / means[means > 0], means[means > 0]
        kurtosis = np.mean(1 / (shares * (1 - shares) + 1e-12)) - 6
    # Small levels make the sum vary more than a χ² does (Haldane, 1937).
    spread = 1 + max(kurtosis, 0) * np.mean(1 / sizes) / 2
    dof = (len(sizes) - 1) * _dof(means)
    return float(log_tail(np.array(squares.sum() / spread), np.array(dof / spread)))


def _deviance(sizes: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Return twice the log-likelihood of each bin, up to a constant."""
    if sums.shape[-1] == 1:
        return sums[..., 0] ** 2 / sizes
    sums = sums.clip(0)
    return 2 * (xlogy(sums, sums).sum(axis=-1) - xlogy(sizes, sizes))


def _dof(totals: np.ndarray) -> int:
    return max(int(np.count_nonzero(totals)) - 1, 1)
