"""Agree on the quantile bins of continuous columns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skmb._columns import MAX_DISCRETE_VALUES, Column
from skmb._dask._partitions import Partitions
from skmb._dask._rows import Rows
from skmb._dask._summary import Summary, floats
from skmb._dask._tally import Tally
from skmb._jit import lean_kernel
from skmb._stats import quantile_bins

# The edges of so few bins are worth more passes: each moves a test by a visible amount.
_MOST_EXACT_BINS = 4

_Edge = tuple[int, int]
"""A column's position, and the bin that starts at the edge."""


class QuantileCuts(NamedTuple):
    """Where every partition cuts one continuous column, so that its codes agree."""

    origin: Any
    starts: np.ndarray
    """The least of the `floats` in each bin but the first; NaN where none is left."""
    point_masses: int

    def codes(self, column: Column) -> np.ndarray:
        codes = np.empty(len(column.values), np.uint8)
        _count_starts(floats(column, self.origin), self.starts, codes)
        return codes


def level_coder(summary: Summary) -> Callable[[Column], np.ndarray]:
    """Return the `ranks` of a discrete column, or quicker cuts with the same codes."""
    if summary.kind == "label" or len(summary.tally.values) > MAX_DISCRETE_VALUES:
        return summary.ranks
    levels = floats(summary.tallied, summary.origin)
    # Whole numbers that are far apart can be too fine for floats.
    if (levels[1:] == levels[:-1]).any():
        return summary.ranks
    return QuantileCuts(summary.origin, levels[1:], 0).codes


def tally_size(n_bins: int) -> int:
    """Return how many values of a column the first pass should keep."""
    return 256 if n_bins <= _MOST_EXACT_BINS else 2048


def agree_on_bins(
    rows: Partitions, summaries: dict[int, Summary], n_bins: int
) -> dict[int, QuantileCuts]:
    """Cut each column's tally by the rule that cuts its values in memory."""
    bins = {j: _cut(each, each.tally, n_bins) for j, each in summaries.items()}
    if n_bins <= _MOST_EXACT_BINS:
        for (j, k), tally in _around_edges(rows, summaries, n_bins).items():
            bins[j].starts[k - 1] = _cut(summaries[j], tally, n_bins).starts[k - 1]
    return bins


def _cut(summary: Summary, tally: Tally, n_bins: int) -> QuantileCuts:
    bins = np.empty(len(tally.values), np.int64)
    point_masses = _quantile_bins(tally.weights, n_bins, bins)
    values = floats(Column("number", tally.values), summary.origin)
    starts = np.append(values, np.nan)[np.searchsorted(bins, np.arange(1, n_bins))]
    return QuantileCuts(summary.origin, starts, point_masses)


def _around_edges(
    rows: Partitions, summaries: dict[int, Summary], n_bins: int
) -> dict[_Edge, Tally]:
    """Narrow in on each edge, until its tally has every value that is near it."""
    edges = [(j, k) for j in summaries for k in range(1, n_bins)]
    around, size = {(j, k): summaries[j].tally for j, k in edges}, tally_size(n_bins)
    while brackets := {
        (j, k): tally.bracket(tally.weights.sum() * k / n_bins)
        for (j, k), tally in around.items()
        if tally.error > 0
    }:
        around |= rows.map(_tally_within, brackets, size).reduce(_merge, size)
    return around


def _tally_within(
    brackets: dict[_Edge, np.ndarray], size: int, rows: Rows
) -> dict[_Edge, Tally]:
    tallies = {}
    for (j, k), (low, high) in brackets.items():
        column = rows.column(j)
        present = slice(None) if column.missing is None else ~column.missing
        weights = None if rows.weights is None else rows.weights[present]
        clipped = np.minimum(np.maximum(column.values[present], low), high)
        tallies[j, k] = Tally.of(clipped, weights, size)
    return tallies


def _merge(size: int, found: list[dict[_Edge, Tally]]) -> dict[_Edge, Tally]:
    return {
        edge: Tally.merge([tallies[edge] for tallies in found], size)
        for edge in found[0]
    }


@lean_kernel
def _quantile_bins(sizes: np.ndarray, n_bins: int, bins: np.ndarray) -> int:
    return quantile_bins(sizes, n_bins, bins)


@lean_kernel
def _count_starts(values: np.ndarray, starts: np.ndarray, codes: np.ndarray) -> None:
    """Comparing with every start vectorizes, and beats a binary search's branches."""
    for i in range(len(values)):
        value, code = values[i], 0
        for k in range(len(starts)):
            code += value >= starts[k]
        codes[i] = code if value == value else len(starts) + 1
