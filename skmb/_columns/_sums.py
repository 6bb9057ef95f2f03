"""Sum values of the rows within each level of each feature.

The product of those values with any function of a feature's level follows from the
sums, so a regression never has to spell out indicators or splines row by row.
"""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from skmb._columns._codes import MAX_NARROW_LEVELS, Codes
from skmb._stats import add_entries, add_rows, as_lines, in_lines
from skmb._threads import thread_map

Result = TypeVar("Result")

# Sums filled in one pass over the rows: as many as stay in a core's own cache.
_SUMS_A_PASS = 25_000


def map_level_sums(
    function: Callable[[np.ndarray, np.ndarray], Result],
    columns: Codes,
    features: np.ndarray,
    values: np.ndarray,
    n_threads: int,
) -> list[Result]:
    """Call ``function(batch, sums)`` on batches that cover `features`.

    ``sums[i, level]`` adds up the rows of `values` where ``batch[i]`` has that level.
    """
    lines = as_lines(values)
    wide = columns.n_levels[features] > MAX_NARROW_LEVELS
    batches = list(features[wide, None])
    mostly_zero = columns.nonzero.held[features]
    for narrow in features[mostly_zero], features[~wide & ~mostly_zero]:
        if not len(narrow):
            continue
        # Neighbors in this order have about as many levels, and need little padding.
        narrow, start = narrow[np.argsort(-columns.n_levels[narrow], kind="stable")], 0
        while start < len(narrow):
            each = columns.n_levels[narrow[start]] * max(lines.shape[1], 1)
            batches.append(narrow[start : start + max(_SUMS_A_PASS // each, 4)])
            start += len(batches[-1])
    total = np.ones(len(lines)) @ lines if mostly_zero.any() else np.empty(0)
    if len(features) * values.size < 1e7:
        n_threads = 1

    def run(batch: np.ndarray) -> Result:
        sums = _level_sums(columns, batch, lines, total)
        return function(batch, sums[..., : values.shape[1]])

    return thread_map(run, batches, n_threads)


def _level_sums(
    columns: Codes,
    batch: np.ndarray,
    values: np.ndarray,
    total: np.ndarray,
) -> np.ndarray:
    n_levels = columns.n_levels[batch[0]]
    sums = in_lines(len(batch), n_levels, values.shape[1])
    if batch[0] in columns.wide:
        add_entries(columns.wide[batch[0]], np.arange(len(values)), values, sums)
    elif columns.nonzero.held[batch[0]]:
        places, rows, codes = columns.nonzero.entries(batch)
        add_entries(places * n_levels + codes, rows, values, sums)
        others = np.arange(len(batch)), columns.nonzero.zero_codes[batch]
        sums[others] += total - np.ones(n_levels) @ sums
    else:
        add_rows(columns.matrix, batch, values, sums)
    return sums
