"""G, its permutation mean and its excess variance, which make a row of `found`.

The scans of dense columns, sparse columns and a single one all skip the strata in
which the target is constant: those add nothing.
"""

from typing import Any

import numpy as np

from skmb._jit import lean_kernel
from skmb._simd import LANES
from skmb._stats._counting._g_test import k_ln_k, level_terms
from skmb._stats._counting._groups import Csr, count_dense, count_packed, count_sparse
from skmb._stats._counting._packing import Packed
from skmb._stats._counting._strata import Strata

_MEMO_SLOTS, _MEMO_FIELDS = 1024, 5


def scan_dense(
    codes: np.ndarray, first: int, packed: Packed | None, n_levels: int, *rest: Any
) -> None:
    """Scan the columns of `codes` from `first` on, or their `packed` copy.

    The `rest` are the weights, the strata, their groups' sizes and `found`.
    """
    _scan(None if packed else (codes, first), packed, None, n_levels, *rest)


def scan_sparse(csr: Csr, n_levels: int, *rest: Any) -> None:
    """Scan sparse columns. The `rest` are as for `scan_dense`."""
    _scan(None, None, csr, n_levels, *rest)


def _scan(
    dense: tuple[np.ndarray, int] | None,
    packed: Packed | None,
    csr: Csr | None,
    n_levels: int,
    weights: np.ndarray,
    strata: Strata,
    sizes: np.ndarray,
    found: np.ndarray,
) -> None:
    counts, margins = np.zeros((2, n_levels, len(found)))
    lanes = np.zeros((n_levels, -(-len(found) // LANES) * LANES), np.uint8)
    room = counts, margins, lanes, np.zeros((_MEMO_SLOTS, _MEMO_FIELDS))
    _scan_groups(dense, packed, csr, weights, *strata, sizes, *room, found)


@lean_kernel
def _scan_groups(
    dense: tuple[np.ndarray, int] | None,
    packed: Packed | None,
    csr: Csr | None,
    weights: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    sizes: np.ndarray,
    counts: np.ndarray,
    margins: np.ndarray,
    lanes: np.ndarray,
    memo: np.ndarray,
    found: np.ndarray,
) -> None:
    """Two of the three sources are None, and numba compiles nothing for those.

    A level's terms depend on its size alone, and many share one. So each slot of
    `memo` holds a stratum, a size and its terms.
    """
    n_levels, width = counts.shape
    for s in range(len(bounds) - 1):
        first, stop = bounds[s], bounds[s + 1]
        if stop - first == 1:
            continue
        size = of_groups = 0.0
        for group in range(first, stop):
            begin, end = starts[group], starts[group + 1]
            if dense is not None:
                count_dense(dense[0], dense[1], weights, rows, begin, end, counts)
            if packed is not None:
                count_packed(packed, rows, begin, end, lanes, counts)
            if csr is not None:
                count_sparse(csr, weights, rows, begin, end, counts)
            size, of_groups = size + sizes[group], of_groups + k_ln_k(sizes[group])
            # With the columns innermost, LLVM would take a logarithm for every cell.
            for j in range(width):
                total = 0.0
                for level in range(n_levels):
                    count, counts[level, j] = counts[level, j], 0
                    total += k_ln_k(count)
                    margins[level, j] += count
                found[j, 0] += 2 * total

        constant = k_ln_k(size) - of_groups
        for j in range(width):
            mean = excess = total = 0.0
            for level in range(n_levels):
                a, margins[level, j] = margins[level, j], 0
                slot = np.int64(a) & (_MEMO_SLOTS - 1)
                if memo[slot, 0] != stop or memo[slot, 1] != a:
                    memo[slot, 0], memo[slot, 1], memo[slot, 2] = stop, a, k_ln_k(a)
                    memo[slot, 3], memo[slot, 4] = level_terms(
                        a if a > 0 else 0.0, size, sizes, first, stop
                    )
                total += memo[slot, 2]
                mean += memo[slot, 3]
                excess += memo[slot, 4]
            found[j, 0] += 2 * (constant - total)
            found[j, 1] += mean
            found[j, 2] += excess


def scan_column(
    codes: np.ndarray,
    n_levels: int,
    weights: np.ndarray,
    strata: Strata,
    sizes: np.ndarray,
) -> tuple[float, float, float]:
    """Return the three for one column, in a time that follows the rows alone."""
    room = np.zeros(n_levels), np.zeros(n_levels), np.zeros(n_levels, np.int32)
    return _scan_column(codes, weights, *strata, sizes, *room)


@lean_kernel
def _scan_column(
    codes: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    bounds: np.ndarray,
    sizes: np.ndarray,
    counts: np.ndarray,
    margins: np.ndarray,
    seen: np.ndarray,
) -> tuple[float, float, float]:
    n_levels = len(counts)
    g = g_mean = g_excess = 0.0
    for s in range(len(bounds) - 1):
        first, stop = bounds[s], bounds[s + 1]
        if stop - first == 1:
            continue
        n_seen, size, of_groups = 0, 0.0, 0.0
        for group in range(first, stop):
            size, of_groups = size + sizes[group], of_groups + k_ln_k(sizes[group])
            for i in range(starts[group], starts[group + 1]):
                counts[codes[rows[i]]] += weights[rows[i]] if len(weights) else 1.0
            # Visit the levels that occurred by way of the levels or of the rows.
            few_levels = n_levels <= starts[group + 1] - starts[group]
            for i in range(
                n_levels if few_levels else starts[group + 1] - starts[group]
            ):
                level = i if few_levels else codes[rows[starts[group] + i]]
                if counts[level] > 0:
                    if margins[level] == 0:
                        seen[n_seen] = level
                        n_seen += 1
                    g += 2 * k_ln_k(counts[level])
                    margins[level] += counts[level]
                    counts[level] = 0
        g += 2 * (k_ln_k(size) - of_groups)
        a = mean = excess = 0.0
        for i in range(n_seen):
            if margins[seen[i]] != a:
                a = margins[seen[i]]
                mean, excess = level_terms(a, size, sizes, first, stop)
            g -= 2 * k_ln_k(a)
            g_mean += mean
            g_excess += excess
            margins[seen[i]] = 0
    return g, g_mean, g_excess
