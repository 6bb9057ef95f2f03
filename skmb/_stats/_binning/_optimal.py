"""Split a sequence of sums into the runs that say most about a target.

What bins say is a sum over them, so dynamic programming over the stops between values
is exact. A trend binds each bin to the one before it, so a state is a whole last bin.
"""

from collections.abc import Sequence

import numpy as np

from skmb._jit import lean_kernel

# With up to this many values, every stop between them is a candidate.
_N_STOPS = 128
_TIE = 1e-12  # Of the total weight: less than this is rounding, and no gain.


def most_informative_starts(
    sizes: np.ndarray,
    sums: np.ndarray,
    bounded: np.ndarray,
    n_bins: int,
    least_size: float,
    trends: Sequence[str],
) -> np.ndarray:
    """Return the index of the first value of each bin but the first.

    Each value has a weight in `sizes`, and a row in `sums`: its weight in each class,
    or its one sum of a standardized quantity. A bin holds `least_size` of `bounded`.
    The mean of the last column follows the best of the `trends`; with none it is free.
    """
    totals = np.zeros((len(sizes) + 1, 1 + sums.shape[1]))
    totals[1:, 0], totals[1:, 1:] = sizes, sums
    totals, counts = totals.cumsum(axis=0), np.r_[0.0, bounded.cumsum()]
    least_size -= _TIE * counts[-1]
    stops = _candidates(totals, least_size * totals[-1, 0] / (counts[-1] or 1))
    if len(stops) < 3:
        return np.empty(0, np.intp)
    gains, means = np.full((len(stops),) * 2, -np.inf), np.zeros((len(stops),) * 2)
    _weigh_bins(totals[stops], counts[stops], least_size, gains, means)
    tie, n_bins = _TIE * totals[-1, 0], min(n_bins, len(stops) - 1)
    most, cuts = -np.inf, list[int]()
    rising = means.argsort(axis=1) if trends else np.indices(means.shape)[1]
    for trend in trends or ["increasing"]:
        order = rising[:, :: 1 if trend in ("increasing", "peak") else -1]
        best = _turning if trend in ("peak", "valley") else _steady
        if (found := best(gains, order, n_bins, tie))[0] > most + tie:
            most, cuts = found
    return stops[cuts]


def _candidates(totals: np.ndarray, least_size: float) -> np.ndarray:
    """Return the stops beside even quantiles, and those at which a tree would split.

    Quantiles alone would miss a sharp threshold by a few rows.
    """
    n_values, weights = len(totals) - 1, totals[:, 0]
    if n_values <= _N_STOPS:
        return np.arange(n_values + 1)
    step = weights[-1] / _N_STOPS
    chosen = np.zeros(n_values + 1, bool)
    chosen[[0, -1]] = True
    _split_greedily(totals, max(least_size, step), chosen)
    chosen[np.searchsorted(weights, np.arange(_N_STOPS) * step)] = True
    chosen[:-1] |= np.diff(weights) > step  # A heavy tie can have a bin to itself.
    return np.flatnonzero(chosen)


class _Chains:
    """The best ways to reach each bin from the left, along the trend of `order`."""

    def __init__(
        self, gains: np.ndarray, order: np.ndarray, n_bins: int, tie: float
    ) -> None:
        self.best = np.full((*gains.shape, n_bins), -np.inf)
        self._previous = np.empty(self.best.shape, np.int16)
        _chain_bins(
            np.ascontiguousarray(gains),
            np.ascontiguousarray(order),
            tie,
            self.best,
            self._previous,
        )

    def starts(self, start: int, stop: int, k: int) -> list[int]:
        """Return the inner stops up to the bin `start` to `stop`, after k others."""
        found = []
        for left in range(k, 0, -1):
            found.append(int(start))
            start, stop = self._previous[start, stop, left], start
        return found[::-1]


def _steady(
    gains: np.ndarray, order: np.ndarray, n_bins: int, tie: float
) -> tuple[float, list[int]]:
    """Return the best gain and its inner stops. Of equals, the fewest bins win."""
    chains = _Chains(gains, order, n_bins, tie)
    ends = chains.best[:-1, -1].T
    k, start = np.argwhere(ends >= ends.max() - tie)[0]
    return ends.max(), chains.starts(start, len(gains) - 1, k)


def _turning(
    gains: np.ndarray, order: np.ndarray, n_bins: int, tie: float
) -> tuple[float, list[int]]:
    """Do the same for a trend that leads from both ends up to one bin."""
    last, most, cuts = len(gains) - 1, -np.inf, list[int]()
    left = _Chains(gains, order, n_bins, tie)
    right = _Chains(gains[::-1, ::-1], last - order[::-1], n_bins, tie)
    starts, stops = np.nonzero(np.triu(gains > -np.inf))
    before, after = left.best[starts, stops], right.best[last - stops, last - starts]
    before -= gains[starts, stops, None]
    for n_cuts in range(n_bins if len(starts) else 0):
        totals = before[:, : n_cuts + 1] + after[:, n_cuts::-1]
        if totals.max() > most + tie:
            top, k = np.unravel_index(totals.argmax(), totals.shape)
            most, start, stop = totals.max(), int(starts[top]), int(stops[top])
            mirrored = right.starts(last - stop, last - start, int(n_cuts - k))
            cuts = left.starts(start, stop, int(k)) + [last - s for s in mirrored[::-1]]
    return most, cuts


@lean_kernel
def _split_greedily(totals: np.ndarray, least_size: float, chosen: np.ndarray) -> None:
    """Split each run between `chosen` stops by least squares, until none can be."""
    start = 0
    while start < len(totals) - 1:
        stop = start + 1
        while not chosen[stop]:
            stop += 1
        most, best = -1.0, start
        for cut in range(start + 1, stop):
            left = totals[cut, 0] - totals[start, 0]
            right = totals[stop, 0] - totals[cut, 0]
            if left >= least_size and right >= least_size:
                explained = 0.0
                for j in range(1, totals.shape[1]):
                    below = totals[cut, j] - totals[start, j]
                    above = totals[stop, j] - totals[cut, j]
                    explained += below * below / left + above * above / right
                if explained > most * (1 + _TIE):
                    most, best = explained, cut
        chosen[best] = True
        if best == start:
            start = stop


@lean_kernel
def _weigh_bins(
    totals: np.ndarray,
    counts: np.ndarray,
    least_size: float,
    gains: np.ndarray,
    means: np.ndarray,
) -> None:
    """Write the log-likelihood and the mean of each large enough bin between stops.

    For a quantity, the sum of squares that the bin explains stands in for the first.
    """
    n_stops, width = totals.shape
    for start in range(n_stops):
        for stop in range(start + 1, n_stops):
            size = totals[stop, 0] - totals[start, 0]
            if counts[stop] - counts[start] < least_size or size <= 0:
                continue
            gain = total = 0.0
            for j in range(1, width):
                total = totals[stop, j] - totals[start, j]
                if width == 2:
                    gain = total * total / size
                elif total > 0:
                    gain += total * np.log(total / size)
            gains[start, stop] = gains[stop, start] = gain
            means[start, stop] = means[stop, start] = total / size


@lean_kernel
def _chain_bins(
    gains: np.ndarray,
    order: np.ndarray,
    tie: float,
    best: np.ndarray,
    previous: np.ndarray,
) -> None:
    """Write the best gain of k bins and then one from `start` to `stop`.

    It goes to ``best[start, stop, k]``, and the start of the bin before to `previous`.
    ``order[stop]`` lists the far ends of the bins that meet at a stop, such that one
    that begins there may follow any that ends there and is listed earlier.
    """
    n_stops, _, n_bins = best.shape
    for start in range(n_stops - 1):
        # The unused diagonal holds the best so far of the bins that end here.
        for k in range(n_bins):
            best[start, start, k] = 0.0 if start == k == 0 else -np.inf
        for place in range(n_stops):
            other = order[start, place]
            gain = gains[start, other]
            if gain == -np.inf:
                continue
            if other < start:
                for k in range(1, n_bins):
                    if best[other, start, k - 1] > best[start, start, k] + tie:
                        best[start, start, k] = best[other, start, k - 1]
                        previous[start, start, k] = other
            else:
                for k in range(n_bins):
                    best[start, other, k] = best[start, start, k] + gain
                    previous[start, other, k] = previous[start, start, k]
