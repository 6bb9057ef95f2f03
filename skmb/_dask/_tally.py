"""A summary of a column's values that merges across partitions in bounded space."""

from functools import cache
from typing import NamedTuple

import numpy as np

from skmb._jit import lean_kernel, subroutine
from skmb._stats import distinct

_N_HEAVY = 16


class Tally(NamedTuple):
    """Distinct values in order, with their weights.

    Once there are too many, some pass their weight to the next value that is kept.
    The weight up to any point then falls short by at most `error`, which grows by no
    more than one part in `size` of the total with each level of merging.
    """

    values: np.ndarray
    weights: np.ndarray
    error: float = 0.0

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None, size: int) -> "Tally":
        values, weights = distinct(values, weights)
        return cls(values, weights.astype(np.float64))._thinned(size)

    @classmethod
    def merge(cls, tallies: "list[Tally]", size: int) -> "Tally":
        # An empty tally's dtype means nothing, and could turn integers into floats.
        filled = [tally for tally in tallies if len(tally.values)] or tallies
        values, weights, errors = zip(*filled, strict=True)
        merged = cls.of(np.concatenate(values), np.concatenate(weights), size)
        return merged._replace(error=merged.error + sum(errors))

    def _thinned(self, size: int) -> "Tally":
        if (n_values := len(self.values)) <= size:
            return self
        kept, weights = np.zeros(n_values, np.bool_), self.weights.copy()
        heavy = np.full(_N_HEAVY, -1)
        error = _thin(weights, _shares(size), heavy, kept)
        at = np.flatnonzero(kept)
        return Tally(self.values[at], weights[at], error)

    def bracket(self, weight: float) -> np.ndarray:
        """Return values on either side of the one at which `weight` is reached."""
        totals = np.cumsum(self.weights)
        low, high = np.searchsorted(totals, [weight - self.error, weight])
        return self.values[[max(low - 1, 0), min(high + 1, len(totals) - 1)]]


@cache
def _shares(size: int) -> np.ndarray:
    """Return the shares of the weight at which a value is kept, in order."""
    # Steps shrink toward the ends, where a few rows can rule a curve or a variance.
    tail = np.geomspace(1e-8, 16 / size, size // 16)
    return np.sort(np.concatenate([np.arange(1, size) / size, tail, 1 - tail]))


@lean_kernel
def _thin(
    weights: np.ndarray, shares: np.ndarray, heavy: np.ndarray, kept: np.ndarray
) -> float:
    """Mark what is `kept`, add to it the `weights` before it, and return the error."""
    last = len(weights) - 1
    _find_heaviest(weights, heavy)
    kept[0] = kept[last] = True
    for i in heavy:
        kept[i] = True
    light = 0.0
    for i in range(last):
        light += 0.0 if kept[i] else weights[i]

    # The ends and the heaviest ties stay exact, as do the gaps on either side.
    below, passed, error, k, after_exact = 0.0, 0.0, 0.0, 0, False
    for i in range(last + 1):
        exact = kept[i]
        keep = exact or after_exact or kept[i + 1]
        below += 0.0 if exact else weights[i]
        while k < len(shares) and shares[k] * light <= below:
            keep, k = True, k + 1
        if keep:
            weights[i] += passed
            error, passed = passed if passed > error else error, 0.0
        else:
            passed += weights[i]
        kept[i], after_exact = keep, exact
    return error


@subroutine
def _find_heaviest(weights: np.ndarray, heavy: np.ndarray) -> None:
    """Replace the -1s in `heavy` by the places of the greatest weights, rising."""
    for i in range(len(weights)):
        if heavy[0] < 0 or weights[i] > weights[heavy[0]]:
            k = 0
            while k + 1 < len(heavy) and (
                heavy[k + 1] < 0 or weights[i] > weights[heavy[k + 1]]
            ):
                heavy[k], k = heavy[k + 1], k + 1
            heavy[k] = i
