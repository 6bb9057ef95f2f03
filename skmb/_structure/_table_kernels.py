"""Count a family's table, and those with one more parent, and sum their likelihoods.

A cell is the rows that share the parents' configuration and the child's level.
"""

import math
from typing import NamedTuple

import numpy as np

from skmb._jit import kernel
from skmb._structure._logit import MOST_LEVELS, Logit, fit

N_PRIORS = 8

# Up to this many cells are also held as bits, and counted 64 rows at a time.
_MOST_PLANES = 96
# Visiting a row costs about as much as this many words of bits.
_WORDS_A_ROW = 6

_ONE, _TWO, _FOUR, _TOP_BYTE = np.array([1, 2, 4, 56], np.uint64)
_PAIRS, _NIBBLES, _BYTES, _SPREAD = np.uint64(2**64 - 1) // np.array(
    [3, 5, 17, 255], np.uint64
)


class Levels(NamedTuple):
    """The rows of each level of each variable.

    A variable's commonest level is last and lists no rows: its counts follow by
    subtraction.
    """

    first: np.ndarray
    """Where each variable's levels start."""
    starts: np.ndarray
    """Where each level's rows start."""
    rows: np.ndarray
    plane_of: np.ndarray
    """Which plane holds a level's rows as bits. -1 if it is rare or rows are weighted."""
    planes: np.ndarray
    weights: np.ndarray
    codes: np.ndarray
    """By variable and row: the level, counted from the variable's first."""
    shares: np.ndarray
    """Of each level."""
    additive: np.ndarray


class Priors(NamedTuple):
    """Each prior's pseudo-count of each level, then each variable's sum of them."""

    counts: np.ndarray
    log_gamma: np.ndarray
    rising: np.ndarray
    """ln Γ(pseudo-count + k) − ln Γ(pseudo-count) for small whole k."""


@kernel
def score_tables(
    levels: Levels,
    priors: Priors,
    children: np.ndarray,
    parents: np.ndarray,
    extras: np.ndarray,
    likelihoods: np.ndarray,
    n_configurations: np.ndarray,
    logit_gains: np.ndarray,
    params: np.ndarray,
) -> None:
    """Add to `likelihoods` under each prior, and count the configurations seen."""
    first, starts, rows, plane_of, planes, weights, codes, shares, additive = levels
    pseudo, log_gamma, rising = priors
    n_rows, n_words = len(weights), planes.shape[1]
    # A split adds at most a cell a row, and may leave old cells empty.
    room = n_rows * (parents.shape[1] + 1) + 1
    cell_of = np.empty(n_rows, np.uint32)
    links, tallies = np.empty((4, room), np.int64), np.empty((4, room), np.float64)
    configuration, level_of, touched = links[0], links[1], links[3]
    sizes, rest, counts, totals = tallies[0], tallies[1], tallies[2], tallies[3]
    cell_planes = np.empty((_MOST_PLANES, n_words), np.uint64)
    sums = np.empty(N_PRIORS, np.float64)
    most = parents.shape[1] + 1
    logit = Logit(np.empty(most, np.int64), np.empty((most, n_rows), np.uint8), np.empty(n_rows), np.empty((n_rows, MOST_LEVELS)), np.empty((most, MOST_LEVELS, MOST_LEVELS)), np.empty((most, MOST_LEVELS, MOST_LEVELS)), np.empty((MOST_LEVELS, MOST_LEVELS)), params)
    base_chances = np.empty((n_rows, MOST_LEVELS))
    base_effects = np.empty((most, MOST_LEVELS, MOST_LEVELS))
    row_of, unit_of, units = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(n_rows, np.int64)

    for task in range(len(children)):
        whole = first[-1] + children[task]
        for row in range(n_rows):
            cell_of[row] = 0
        n_cells = np.int64(1)
        for j in range(parents.shape[1] + 1):
            variable = parents[task, j] if j < parents.shape[1] else children[task]
            if variable >= 0:
                n_cells = _split(first, starts, rows, variable, cell_of, links, n_cells)
        for cell in range(n_cells):
            sizes[cell] = counts[cell] = totals[cell] = 0
        by_bits = n_words > 0 and n_cells <= _MOST_PLANES
        if by_bits:
            for cell in range(n_cells):
                for word in range(n_words):
                    cell_planes[cell, word] = 0
            for row in range(n_rows):
                cell_planes[cell_of[row], row >> 6] |= _ONE << np.uint64(row & 63)
            for cell in range(n_cells):
                sizes[cell] = _shared_bits(cell_planes, cell, cell_planes, cell)
        else:
            for row in range(n_rows):
                sizes[cell_of[row]] += weights[row]

        child, m = children[task], 0
        y0, r = first[child], first[child + 1] - first[child]
        ok = additive[child]
        for j in range(parents.shape[1]):
            if parents[task, j] >= 0:
                logit.n_levels[m] = first[parents[task, j] + 1] - first[parents[task, j]]
                ok = ok and logit.n_levels[m] <= MOST_LEVELS
                m += 1
        ok = ok and m > 0
        if ok:
            for row in range(n_rows):
                row_of[configuration[cell_of[row]]] = row
            for a in range(m):
                for l in range(logit.n_levels[a]):
                    for y in range(r):
                        logit.observed[a, l, y] = 0
                for cell in range(n_cells):
                    if sizes[cell] > 0:
                        logit.observed[a, codes[parents[task, a], row_of[configuration[cell]]], level_of[cell] - y0] += sizes[cell]

        for j in range(1 + extras.shape[1]):
            low, high = 0, 1  # With no extra parent, one level takes all the rows.
            if j > 0:
                if extras[task, j - 1] < 0:
                    continue
                low, high = first[extras[task, j - 1]], first[extras[task, j - 1] + 1]
            for cell in range(n_cells):
                rest[cell] = sizes[cell]
            for s in range(N_PRIORS):
                sums[s] = 0
            n_seen = 0
            fitting = ok and high - low <= MOST_LEVELS
            if fitting:
                logit.n_levels[m] = high - low
                for l in range(high - low):
                    for y in range(r):
                        logit.observed[m, l, y] = 0
            for level in range(low, high):
                start, length = starts[level], starts[level + 1] - starts[level]
                few_rows = level < high - 1 and length < n_cells
                cheap = by_bits and n_cells * n_words < _WORDS_A_ROW * length
                if level == high - 1:
                    for cell in range(n_cells):
                        counts[cell] = rest[cell]
                elif cheap and plane_of[level] >= 0:
                    plane = plane_of[level]
                    for cell in range(n_cells):
                        counts[cell] = _shared_bits(cell_planes, cell, planes, plane)
                else:
                    for i in range(start, start + length):
                        counts[cell_of[rows[i]]] += weights[rows[i]]

                n_touched = 0
                for i in range(length if few_rows else n_cells):
                    cell = np.int64(cell_of[rows[start + i]]) if few_rows else i
                    count, y = counts[cell], level_of[cell]
                    counts[cell] = 0
                    if count > 1e-9:
                        rest[cell] -= count
                        if fitting:
                            logit.observed[m, level - low, y - y0] += count
                        touched[n_touched] = configuration[cell]
                        n_touched += totals[configuration[cell]] == 0
                        totals[configuration[cell]] += count
                        if count < rising.shape[1] and count == int(count):
                            for s in range(N_PRIORS):
                                sums[s] += rising[y, int(count), s]
                        else:
                            for s in range(N_PRIORS):
                                sums[s] += _log_gamma(count + pseudo[y, s])
                                sums[s] -= log_gamma[y, s]
                for i in range(n_touched):
                    count = totals[touched[i]]
                    totals[touched[i]] = 0
                    if fitting:
                        units[n_seen], logit.sizes[n_seen], logit.levels[m, n_seen] = touched[i], count, level - low
                    n_seen += 1
                    if count < rising.shape[1] and count == int(count):
                        for s in range(N_PRIORS):
                            sums[s] -= rising[whole, int(count), s]
                    else:
                        for s in range(N_PRIORS):
                            sums[s] -= _log_gamma(count + pseudo[whole, s])
                            sums[s] += log_gamma[whole, s]
            if fitting:
                for a in range(m + (j > 0)):
                    for l in range(logit.n_levels[a]):
                        for y in range(r):
                            logit.effects[a, l, y] = base_effects[a, l, y] if j > 0 and a < m else 1.0
                for u in range(n_seen):
                    for a in range(m):
                        logit.levels[a, u] = codes[parents[task, a], row_of[units[u]]]
                    for y in range(r):
                        logit.chances[u, y] = base_chances[unit_of[units[u]], y] if j > 0 else shares[y0 + y]
                logit_gains[task, j] = fit(logit, m + (j > 0), n_seen, shares[y0 : y0 + r], j > 0)
                if j == 0:
                    for a in range(m):
                        for l in range(logit.n_levels[a]):
                            for y in range(r):
                                base_effects[a, l, y] = logit.effects[a, l, y]
                    for u in range(n_seen):
                        unit_of[units[u]] = u
                        for y in range(r):
                            base_chances[u, y] = logit.chances[u, y]
            n_configurations[task, j] = max(n_seen, 1)
            for s in range(N_PRIORS):
                likelihoods[task, j, s] = sums[s]


@kernel
def _split(
    first: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    variable: int,
    cell_of: np.ndarray,
    links: np.ndarray,
    n_cells: int,
) -> int:
    """Split the cells by `variable`, and return their new number.

    `links` gets the cell that each one came from, and its level of `variable`.
    """
    commonest = first[variable + 1] - 1
    for cell in range(n_cells):
        links[0, cell], links[1, cell], links[2, cell] = cell, commonest, -1
    for level in range(first[variable], commonest):
        fresh = n_cells
        for i in range(starts[level], starts[level + 1]):
            cell = cell_of[rows[i]]
            if links[2, cell] < fresh:
                links[0, n_cells], links[1, n_cells] = cell, level
                links[2, cell] = n_cells
                n_cells += 1
            cell_of[rows[i]] = links[2, cell]
    return n_cells


@kernel
def _shared_bits(planes: np.ndarray, i: int, others: np.ndarray, j: int) -> np.uint64:
    total = np.uint64(0)
    for word in range(planes.shape[1]):
        x = planes[i, word] & others[j, word]
        # The compiler knows this way to count bits, and emits one instruction.
        x -= (x >> _ONE) & _PAIRS
        x = (x & _NIBBLES) + ((x >> _TWO) & _NIBBLES)
        total += (((x + (x >> _FOUR)) & _BYTES) * _SPREAD) >> _TOP_BYTE
    return total


@kernel
def _log_gamma(x: float) -> float:
    """Return ln Γ(x), by Stirling's series where that is exact to 1e-9."""
    if x < 16:
        return math.lgamma(x)
    inverse = 1 / x
    series = inverse * (1 / 12 - inverse * inverse / 360)
    return (x - 0.5) * math.log(x) - x + 0.9189385332046727 + series
