"""The season and the trend of a series: what the time alone says about it."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial.legendre import legvander

from skmb._stats import gram_schmidt, project_out
from skmb._time._filter import Filter
from skmb._time._timeline import Timeline

# The longest season, in steps: a year of days fits.
_LONGEST_SEASON = 400
# The degrees that a trend may have, if there are so many times for each.
_DEGREES, _TIMES_A_DEGREE = np.array([0, 1, 2, 4, 8, 16, 32, 64]), 10
# A trend must beat an autoregression of this order, which explains any random walk.
_ORDER = 5
# In a cycle, this share of the runs of one value come on time, to this share of it.
_RETURNING, _JITTER, _LEAST_RETURNS = 0.45, 0.02, 4


class Calendar(NamedTuple):
    phases: np.ndarray
    """An indicator for each step of the season, or a row of ones."""
    trend: np.ndarray
    """Polynomials in time, from the line up. There may be none."""

    @classmethod
    def of(cls, timeline: Timeline, values: np.ndarray) -> "Calendar":
        """Pick both by BIC, for all rows of `values` together."""
        phases = seasons(timeline, values)
        return cls(phases, polynomials(timeline, _degree(timeline, values, phases)))


def seasons(timeline: Timeline, residuals: np.ndarray) -> np.ndarray:
    """Return an indicator for each phase of the period that BIC picks, perhaps 1."""
    grid, n = timeline.grids[0], residuals.shape[1]
    # One lag takes out a drift, and leaves the season.
    quick = Filter(timeline, residuals, 1)(residuals)
    quick -= quick.mean(axis=1, keepdims=True)
    correlations = grid.products(quick).sum(axis=0) / ((quick**2).sum() + 1e-300)
    periods = np.arange(2, min(_LONGEST_SEASON, grid.n_lags // 3) + 1)
    # The share of the variance that lies between the phases, from the lags that repeat.
    shares = np.array([1 + 2 * correlations[::s].sum() for s in periods]) * periods / n
    gains = -n * np.log(np.maximum(1 - shares, 1e-3)) - (periods - 1) * np.log(n)
    period = np.r_[1, periods][_best(np.r_[0, gains])]
    phases = grid.steps % period
    return (phases == np.unique(phases)[:, None]).astype(float)


def is_cyclic(timeline: Timeline, values: np.ndarray) -> bool:
    """Whether values come back after one interval, as months do, if not to the day."""
    order = np.argsort(timeline.ticks, kind="stable")
    starts = order[np.r_[True, values[order][1:] != values[order][:-1]]]
    starts = starts[np.argsort(values[starts], kind="stable")]
    again = values[starts][1:] == values[starts][:-1]
    intervals = np.diff(timeline.ticks[starts])[again]
    if len(intervals) < _LEAST_RETURNS or not (usual := np.median(intervals)):
        return False
    return (np.abs(intervals / usual - 1) < _JITTER).sum() > _RETURNING * len(starts)


def polynomials(timeline: Timeline, degree: int) -> np.ndarray:
    """Return Legendre's, in time, without the constant."""
    ticks = timeline.ticks - timeline.ticks.min()
    return legvander(2 * ticks / (ticks.max() or 1) - 1, degree).T[1:]


def _degree(timeline: Timeline, values: np.ndarray, phases: np.ndarray) -> int:
    degrees = _DEGREES[len(np.unique(timeline.ticks)) >= _DEGREES * _TIMES_A_DEGREE]
    cells = np.flatnonzero(timeline.ages >= _ORDER)
    if len(cells) < _TIMES_A_DEGREE:
        return 0
    phases = phases / np.sqrt(phases.sum(axis=1, keepdims=True))
    terms = project_out(polynomials(timeline, degrees[-1]), phases)
    # Each row of the basis takes in only the polynomials up to its own.
    basis = gram_schmidt(terms @ terms.T, 1e-9 * terms.shape[1]) @ terms
    values, before = project_out(values, phases), np.arange(_ORDER, -1, -1)[:, None]
    slopes = (values @ basis.T) * (np.arange(len(basis)) < degrees[:, None, None])
    errors = timeline.means((values - slopes @ basis).reshape(-1, values.shape[1]))
    lagged = errors[:, timeline.before(before)[:, cells]]
    lagged -= lagged.mean(axis=2, keepdims=True)
    grams = lagged @ lagged.mT + 1e-12 * np.eye(_ORDER + 1)
    # The last pivot is what the past leaves of the present.
    left = np.linalg.slogdet(grams)[1] - np.linalg.slogdet(grams[:, :-1, :-1])[1]
    fits = len(cells) * left.reshape(len(degrees), -1).mean(axis=1)
    return int(degrees[_best(-fits - degrees * np.log(len(cells)))])


def _best(gains: np.ndarray) -> int:
    """Return the place of the best BIC, if the first is as likely as all the rest."""
    return int(np.argmax(gains - 2 * np.log(len(gains)) * (np.arange(len(gains)) > 0)))
