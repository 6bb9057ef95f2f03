"""A filter that a regression can take its rows through."""

import numpy as np

from skmb._stats import orthonormal, project_out, row_whitener
from skmb._time._filter import Filter
from skmb._time._timeline import Timeline

# Filter and slopes are fitted in turn at most so many times.
_MOST_ROUNDS = 6


class Prewhitening:
    """Filters the distances from a variable's mean, so that an intercept stays one.

    It is scaled to give the innovations of `y` a variance of 1.
    """

    def __init__(self, filter: Filter, y: np.ndarray) -> None:
        self._filter = filter
        self._scale = 1 / (filter(y - y.mean(axis=1, keepdims=True)).std() or 1)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        means = values.mean(axis=1, keepdims=True)
        innovations = self._filter(values - means)
        innovations *= self._scale
        innovations += means
        return innovations

    def transposed(self, values: np.ndarray) -> np.ndarray:
        passed = self._filter.transposed(values)
        passed *= self._scale
        passed += (values.mean(axis=1) - passed.mean(axis=1))[:, None]
        return passed


def cochrane_orcutt(timeline: Timeline, y: np.ndarray, terms: np.ndarray) -> Filter:
    """Return the filter of the errors in a regression of `y` on `terms`."""
    errors = project_out(y, orthonormal(terms))
    for _ in range(_MOST_ROUNDS):
        filter = Filter(timeline, errors)
        whitener = row_whitener(x := filter(terms))
        effects = filter(errors) @ x.T @ whitener.T
        # Innovations have a variance of 1, so this is a χ² of the slopes' next move.
        if np.sum(effects**2) < len(terms):
            break
        errors = errors - effects @ whitener @ terms
    return filter
