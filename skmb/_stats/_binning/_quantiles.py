"""Cut distinct values, in order, into bins of about equal weight."""

import numpy as np

from skmb._jit import subroutine

# A point mass holds this many rows and this share of them, and at most `_MOST_PEERS`
# values hold over half as many. So the mode of a rounded number is none.
_LEAST_ROWS, _LEAST_SHARE, _MOST_PEERS = 10, 0.005, 16


@subroutine
def quantile_bins(sizes: np.ndarray, n_bins: int, bins: np.ndarray) -> int:
    """Write to `bins` the bin of each value's middle rank, given their `sizes`.

    Going by the middle keeps ties together. Where bins are many, a point mass, such as
    0 or a code for "not stated", has one to itself, and leaves most bins to the other
    values. Returns a number whose bits mark the bins of point masses.
    """
    # Many bins start from the heavier end, so that a negated column gets the same.
    last, i = len(sizes) - 1, 0
    while i < last - i and sizes[i] == sizes[last - i]:
        i += 1
    mirrored = n_bins > 2 * _MOST_PEERS and sizes[i] < sizes[last - i]
    for i in range((last + 1) // 2 if mirrored else 0):
        sizes[i], sizes[last - i] = sizes[last - i], sizes[i]
    found = _from_the_left(sizes, n_bins, bins)
    if not mirrored:
        return found
    for i in range(last // 2 + 1):
        sizes[i], sizes[last - i] = sizes[last - i], sizes[i]
        bins[i], bins[last - i] = n_bins - 1 - bins[last - i], n_bins - 1 - bins[i]
    point_masses = 0
    for i in range(n_bins):
        point_masses |= (found >> i & 1) << (n_bins - 1 - i)
    return point_masses


@subroutine
def _from_the_left(sizes: np.ndarray, n_bins: int, bins: np.ndarray) -> int:
    n_values, total = len(sizes), 0.0
    for i in range(n_values):
        total += sizes[i]
    # Until its bin is known, `bins` says whether a value is a point mass.
    rest = total
    for i in range(n_values):
        bins[i] = 0
        if n_bins > 2 * _MOST_PEERS and sizes[i] >= _LEAST_ROWS:
            n_peers = 0
            for j in range(n_values if sizes[i] >= _LEAST_SHARE * total else 0):
                n_peers += 2 * sizes[j] > sizes[i]
            bins[i] = 0 < n_peers <= _MOST_PEERS
            rest -= sizes[i] * bins[i]
    cap = rest / 2 if rest > 1e-9 * total else total
    for i in range(n_values if rest < total else 0):
        if bins[i] and sizes[i] > cap:
            total -= sizes[i] - cap

    below, last, apart = 0.0, -1, 1
    for i in range(n_values):
        alone = bins[i]
        size = cap if alone and sizes[i] > cap else sizes[i]
        middle = int((below + size / 2) * n_bins / total)
        least = last + (alone | apart)
        last = middle if middle > least else least
        below, apart, bins[i] = below + size, alone, 2 * last + alone
    # That may have pushed the greatest values past the last bin.
    point_masses, last, apart = 0, n_bins, 1
    for i in range(n_values - 1, -1, -1):
        alone, own = bins[i] & 1, bins[i] >> 1
        most = last - (alone | apart)
        last = bins[i] = own if own < most else most
        point_masses, apart = point_masses | alone << last, alone
    return point_masses
