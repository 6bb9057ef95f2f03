"""The level of each unit of a panel, in a design that has lags."""

import numpy as np
from scipy.special import chdtri

from skmb._stats import orthonormal, project_out

# The chance that units without levels are taken to have some, which costs little.
_ALPHA = 0.01


def fitted_levels(
    lagged: np.ndarray, others: np.ndarray, units: np.ndarray
) -> np.ndarray | None:
    """Return each term's fit on the backward means, unless they add to no series.

    A unit's whole mean holds a share of each of its shocks, which gives Nickell's bias.
    The mean of its earlier rows holds none (Everaert, 2013), so a first row has no fit.
    `lagged` goes by lag, series and row, with the rows of each unit together and in
    order. The fit holds the `others` fixed, which include a constant.
    """
    terms, (n_lags, width, _) = lagged.reshape(-1, len(units)), lagged.shape
    starts = np.searchsorted(units, units)
    ages = np.arange(len(units)) - starts
    later, n = ages > 0, np.count_nonzero(ages)
    if n < 2 * (2 * len(terms) + len(others)):
        return None
    sums = terms.cumsum(axis=1) - terms
    means = (sums - sums[:, starts])[:, later] / ages[later]
    terms, others = terms[:, later], orthonormal(others[:, later])

    past = orthonormal(np.vstack([others, terms[width:]]))
    errors, tried = project_out(terms[:width], past), project_out(means, past)
    shares = [
        np.sum((orthonormal(tried[j::width]) @ row) ** 2) / (row @ row + 1e-300)
        for j, row in enumerate(errors)
    ]
    if n * max(shares) < chdtri(n_lags, _ALPHA / width):
        return None
    levels = np.full((len(terms), len(units)), np.nan)
    slopes = np.linalg.lstsq(project_out(means, others).T, terms.T)[0]
    levels[:, later] = slopes.T @ means
    # Of a count of the days, the fit would leave only rounding.
    levels[np.var(terms - levels[:, later], axis=1) < 1e-9 * terms.var(axis=1)] *= 0
    return levels.reshape(lagged.shape)
