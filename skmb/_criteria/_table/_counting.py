"""Count the levels of many columns in one group of rows.

Each function adds to ``counts[level, column]``. An empty `weights` means none.
"""

import numpy as np

from skmb._criteria._table._simd import LANES, add_matches, prefetch
from skmb._jit import kernel

# Whole steps of 8 rows that cannot overflow a uint8 counter.
_ROWS_A_FLUSH = 248


@kernel
def count_dense(
    codes: np.ndarray,
    first: int,
    weights: np.ndarray,
    rows: np.ndarray,
    start: int,
    stop: int,
    lanes: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Count ``codes[rows[start:stop], first:first + counts.shape[1]]``.

    `lanes` is zeroed uint8 scratch space, `LANES` columns wider than `counts`.
    """
    n_levels, width = counts.shape
    if len(weights) or width < LANES:
        for i in range(start, stop):
            row = np.uint64(rows[i])
            weight = weights[row] if len(weights) else 1.0
            for j in range(width):
                counts[codes[row, np.uint64(first + j)], j] += weight
        return

    # The last vector overlaps the one before it, so as not to read past the row.
    whole = width - width % LANES
    stride, span = codes.shape[1], lanes.shape[1]
    for flush in range(start, stop, _ROWS_A_FLUSH):
        i, end = flush, min(flush + _ROWS_A_FLUSH, stop)
        while i + 8 <= end:
            eight = (
                rows[i] * stride,
                rows[i + 1] * stride,
                rows[i + 2] * stride,
                rows[i + 3] * stride,
                rows[i + 4] * stride,
                rows[i + 5] * stride,
                rows[i + 6] * stride,
                rows[i + 7] * stride,
            )
            i += 8
            for j in range(0, width, LANES):
                column = first + min(j, width - LANES)
                # A group's rows lie far apart, where the processor cannot guess them.
                if i + 8 <= len(rows) and (j % 64 == 0 or j + LANES >= width):
                    for ahead in range(8):
                        prefetch(codes, rows[i + ahead] * stride + column + LANES - 1)
                for level in range(1, n_levels):
                    add_matches(lanes, level * span + j, codes, eight, column, level)
        for k in range(i, end):
            for j in range(0, width, LANES):
                one, column = (rows[k] * stride,), first + min(j, width - LANES)
                for level in range(1, n_levels):
                    add_matches(lanes, level * span + j, codes, one, column, level)

        # Level 0 is what the others leave.
        for j in range(width):
            counts[0, j] += end - flush
        for level in range(1, n_levels):
            for j in range(whole, width):
                lanes[level, j] = lanes[level, j + whole + LANES - width]
            for j in range(width):
                counts[level, j] += lanes[level, j]
                counts[0, j] -= lanes[level, j]
            for j in range(span):
                lanes[level, j] = 0


@kernel
def count_sparse(
    indptr: np.ndarray,
    indices: np.ndarray,
    codes: np.ndarray,
    zero_codes: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    start: int,
    stop: int,
    counts: np.ndarray,
) -> None:
    """Count ``rows[start:stop]`` of a CSR matrix, whose other cells hold `zero_codes`."""
    size = 0.0
    for i in range(start, stop):
        weight = weights[rows[i]] if len(weights) else 1.0
        size += weight
        for entry in range(indptr[rows[i]], indptr[rows[i] + 1]):
            column = indices[entry]
            counts[codes[entry], column] += weight
            counts[zero_codes[column], column] -= weight
    for column in range(len(zero_codes)):
        counts[zero_codes[column], column] += size
