"""Grow one tree on the rows in a bag, and credit its splits on the rows left out."""

import numpy as np

from skmb._jit import kernel, subroutine
from skmb._ranking._pool import MOST_LEVELS
from skmb._simd import add_floats

ORDERED, ORDERED_WITH_MISSING, LABELS = 0, 1, 2

# What is summed over rows, in the bag: residual, curvature, weight, squared residual.
_G, _H, _N, _SQUARES = range(4)


@kernel
def grow_tree(
    codes: np.ndarray,
    features: np.ndarray,
    starts: np.ndarray,
    kinds: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    histograms: np.ndarray,
    settings: tuple[float, ...],
    credits: np.ndarray,
) -> np.ndarray:
    """Split the best leaf until there are as many as `histograms`; return each row's.

    `codes` is row-major. The histograms hold `features` alone, each from its entry in
    `starts`. `inside` has the four sums of each row, and `outside` its residual out of
    the bag. What each column earned is added to `credits`. The constants of `_boosting`
    explain the `settings`.
    """
    least, ridge, chance, margin, trust, replaceable, enabling = settings
    n_rows, most = len(codes), len(histograms)
    rows, spare = np.arange(n_rows), np.empty(n_rows, np.int64)
    spans = np.zeros((most, 2), np.int64)
    spans[0, 1] = n_rows
    # Each leaf's best split: its gain, the best other column's, and its column.
    offers, goes_left = np.zeros((most, 3)), np.zeros((most, MOST_LEVELS), np.uint8)
    order, keys = np.empty(MOST_LEVELS, np.int64), np.empty(MOST_LEVELS)
    # The splits made, each numbered as the leaf it added; 0 stands for none.
    made, above = np.zeros((most, 3)), np.zeros((2, most), np.int64)
    sides = np.empty((2, 3))

    _fill(histograms[0], codes, features, starts, rows, inside)
    old = n_leaves = 0
    while True:
        new, n_leaves = n_leaves, n_leaves + 1
        if n_leaves == most:
            break
        for leaf in range(old, new + 1, new - old or 1):
            scratch = goes_left[leaf], order, keys
            rules = least, ridge, chance, margin
            _offer(histograms[leaf], starts, kinds, rules, offers[leaf], scratch)
        old, new = 0, n_leaves
        for leaf in range(n_leaves):
            if offers[leaf, 0] > offers[old, 0] * (1 + 1e-9):
                old = leaf
        gain, rival, column = offers[old, 0], offers[old, 1], int(offers[old, 2])
        if gain <= 0:
            break

        feature, start, stop = features[column], spans[old, 0], spans[old, 1]
        middle, n_right = start, 0
        sides[:] = 0
        for i in range(start, stop):
            row = rows[i]
            left = int(goes_left[old, codes[row, feature]] > 0)
            rows[middle] = spare[n_right] = row
            middle, n_right = middle + left, n_right + 1 - left
            sides[left, 0] += inside[row, _G]
            sides[left, 1] += inside[row, _H]
            sides[left, 2] += outside[row]
        for i in range(n_right):
            rows[middle + i] = spare[i]

        earned = trust * gain + (1 - trust) * _held_out_gain(sides, ridge)
        own_share = 1 - replaceable * rival / gain
        credits[feature] += own_share * earned
        made[new, 0], made[new, 1] = gain, feature
        split = above[0, new] = above[1, old]
        above[1, old] = above[1, new] = new
        while split:
            if 2 * made[split, 0] < gain:
                share = enabling * (1 - 2 * made[split, 0] / gain)
                credits[int(made[split, 1])] += share * earned
            split = above[0, split]

        # The smaller side is counted, and the other is what is left.
        if middle - start < n_right:
            spans[new, 0], spans[new, 1], spans[old, 0] = start, middle, middle
        else:
            spans[new, 0], spans[new, 1], spans[old, 1] = middle, stop, middle
        if new + 1 < most:
            own = rows[spans[new, 0] : spans[new, 1]]
            _fill(histograms[new], codes, features, starts, own, inside)
            for level in range(starts[-1]):
                for k in range(4):
                    histograms[old, level, k] -= histograms[new, level, k]

    leaves = np.empty(n_rows, np.int64)
    for leaf in range(n_leaves):
        for i in range(spans[leaf, 0], spans[leaf, 1]):
            leaves[rows[i]] = leaf
    return leaves


@subroutine
def _fill(
    histogram: np.ndarray,
    codes: np.ndarray,
    features: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    inside: np.ndarray,
) -> None:
    histogram[: starts[-1]] = 0
    for row in rows:
        if inside[row, _N] > 0:
            for j in range(len(features)):
                level = starts[j] + codes[row, np.uint64(features[j])]
                add_floats(histogram, 4 * level, inside, 4 * row, 4)


@subroutine
def _held_out_gain(sides: np.ndarray, ridge: float) -> float:
    """Return the product of the steps that a split adds with the held-out residuals."""
    (g, h, held), (other_g, other_h, other_held) = sides[0], sides[1]
    whole = (held + other_held) * (g + other_g) / (h + other_h + ridge)
    return held * g / (h + ridge) + other_held * other_g / (other_h + ridge) - whole


@subroutine
def _offer(
    histogram: np.ndarray,
    starts: np.ndarray,
    kinds: np.ndarray,
    settings: tuple[float, float, float, float],
    offer: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """Write a leaf's best split to `offer`, and its left levels to `scratch`."""
    (least, ridge, chance, margin), (goes_left, order, keys) = settings, scratch
    g = h = n = squares = 0.0
    for level in range(starts[1]):
        g, h = g + histogram[level, _G], h + histogram[level, _H]
        n, squares = n + histogram[level, _N], squares + histogram[level, _SQUARES]
    offer[:] = 0
    for j in range(len(kinds) if n >= 2 * least else 0):
        first, n_levels, toll = starts[j], starts[j + 1] - starts[j], 0.0
        if kinds[j] == LABELS:
            own = histogram[first : first + n_levels]
            n_levels = _sort_labels(own, g / h, ridge, order, keys)
            toll = chance * (n_levels - 2) * (squares - g * g / n) / h
        # Missing values are the last level, and are then tried as the first.
        for missing_first in range(1 + (kinds[j] == ORDERED_WITH_MISSING)):
            best, cut = 0.0, 0
            left_g = left_h = left_n = 0.0
            for i in range(n_levels - 1):
                level = _level(i, kinds[j], missing_first, n_levels, order)
                at = np.uint64(first + level)
                left_g, left_h = left_g + histogram[at, _G], left_h + histogram[at, _H]
                left_n += histogram[at, _N]
                if n - left_n < least:
                    break
                # The gain is a fraction, and division is slow.
                a, b = left_h + ridge, h - left_h + ridge
                top = left_g * left_g * b + (g - left_g) * (g - left_g) * a
                if top > best * a * b and left_n >= least:
                    best, cut = top / (a * b) * (1 + 1e-9), i + 1
            gain = best - g * g / (h + ridge) - toll
            if gain > offer[0] * (1 + margin) + 1e-9:
                if offer[2] != j:
                    offer[1] = offer[0]
                offer[0], offer[2] = gain, j
                goes_left[:] = 0
                for i in range(cut):
                    goes_left[_level(i, kinds[j], missing_first, n_levels, order)] = 1
            elif gain > offer[1] and offer[2] != j:
                offer[1] = gain


@subroutine
def _level(
    i: int, kind: int, missing_first: int, n_levels: int, order: np.ndarray
) -> int:
    if kind == LABELS:
        return order[i]
    return n_levels - 1 if i < missing_first else i - missing_first


@subroutine
def _sort_labels(
    sums: np.ndarray, mean: float, smoothing: float, order: np.ndarray, keys: np.ndarray
) -> int:
    """Write the labels that occur to `order`, by their mean; return their number."""
    n_found = 0
    for label in range(len(sums)):
        if sums[label, _N] > 1e-6:
            g, h = sums[label, _G], sums[label, _H]
            key, i = (g - h * mean) / (h + smoothing), n_found
            while i > 0 and keys[i - 1] > key + 1e-9:
                keys[i], order[i] = keys[i - 1], order[i - 1]
                i -= 1
            keys[i], order[i] = key, label
            n_found += 1
    return n_found
