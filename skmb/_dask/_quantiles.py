"""Find the quantile bins of `encode` exactly, by narrowing in on each edge."""

import numpy as np

from skmb._dask._partitions import Partitions
from skmb._dask._rows import Rows
from skmb._dask._survey import TALLY_SIZE
from skmb._dask._tally import Tally

_Edge = tuple[int, int]
"""A column's position, and the bin that starts at the edge."""


def bin_starts(
    rows: Partitions, tallies: dict[int, Tally], n_bins: int
) -> dict[int, np.ndarray]:
    """Return, for each column, the least value of each bin but the first."""
    around = {(j, k): tally for j, tally in tallies.items() for k in range(1, n_bins)}
    while brackets := {
        (j, k): tally.bracket(tally.weights.sum() * k / n_bins)
        for (j, k), tally in around.items()
        if tally.error > 0
    }:
        around |= rows.map(_tally_within, brackets).reduce(_merge)
    starts = {j: tally.values[:0] for j, tally in tallies.items()}
    for (j, k), (values, weights, _) in around.items():
        # A run of equal values goes to the bin of its middle.
        bins = (np.cumsum(weights) - weights / 2) * n_bins / weights.sum()
        starts[j] = np.append(starts[j], values[bins >= k][:1])
    return starts


def _tally_within(brackets: dict[_Edge, np.ndarray], rows: Rows) -> dict[_Edge, Tally]:
    tallies = {}
    for (j, k), (low, high) in brackets.items():
        column = rows.column(j)
        present = slice(None) if column.missing is None else ~column.missing
        weights = None if rows.weights is None else rows.weights[present]
        clipped = np.minimum(np.maximum(column.values[present], low), high)
        tallies[j, k] = Tally.of(clipped, weights, TALLY_SIZE)
    return tallies


def _merge(found: list[dict[_Edge, Tally]]) -> dict[_Edge, Tally]:
    return {
        edge: Tally.merge([tallies[edge] for tallies in found], TALLY_SIZE)
        for edge in found[0]
    }
