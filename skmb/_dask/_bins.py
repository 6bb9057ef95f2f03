"""What the discretizers need to know of partitioned columns."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from skmb._columns import DISCRETE, IGNORED, UNDECLARED, Table
from skmb._dask._rows import Rows, pair_rows
from skmb._dask._summary import Summary
from skmb._dask._survey import survey
from skmb._dask._table import DaskTable
from skmb._dask._tally import Tally

_LEAST_SIZE = 2048
_VALUES_A_BIN = 64


def tally_columns(
    table: DaskTable, positions: list[int], n_bins: int = 0
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return enough finite values of each column for `n_bins`, with their counts."""
    size = max(_LEAST_SIZE, _VALUES_A_BIN * n_bins)
    _, tallies = table.partitions.map(_tally, positions, size).reduce(_merge)
    return [(tally.values, tally.weights) for tally in tallies]


def _tally(positions: list[int], size: int, table: Table) -> tuple[int, list[Tally]]:
    floats = (table.column(position).floats() for position in positions)
    return size, [Tally.of(each[np.isfinite(each)], None, size) for each in floats]


def _merge(found: list[tuple[int, list[Tally]]]) -> tuple[int, list[Tally]]:
    size = found[0][0]
    by_column = zip(*(tallies for _, tallies in found), strict=True)
    return size, [Tally.merge(list(tallies), size) for tallies in by_column]


def count_classes(
    table: DaskTable,
    target: Table,
    discrete: bool,
    classify: Callable[[np.ndarray], np.ndarray],
    edges: dict[int, np.ndarray],
) -> dict[int, sparse.coo_array]:
    """Return a sparse table of bins by classes for each column that has `edges`.

    `classify` is given the counts of the target's values, and returns their classes.
    """
    rows, unread = pair_rows(table, target), np.full(table.shape[1], IGNORED)
    declared = DISCRETE if discrete else UNDECLARED
    [summary] = survey(table, rows, unread, declared, _LEAST_SIZE)[1].summaries
    classes = classify(summary.tally.weights)
    tables = rows.map(_count_classes, summary, classes, edges).reduce(_add)
    return {j: cells.tocoo() for j, cells in zip(edges, tables, strict=True)}


def _count_classes(
    target: Summary, classes: np.ndarray, edges: dict[int, np.ndarray], rows: Rows
) -> list[sparse.csr_array]:
    labels, tables = classes[target.ranks(rows.target.column(0))], []
    for position, own in edges.items():
        values = rows.column(position).floats()
        finite = np.isfinite(values)
        bins = np.searchsorted(own[1:-1], values[finite], side="right")
        cells = np.ones(len(bins)), (bins, labels[finite])
        tables.append(sparse.csr_array(cells, shape=(len(own) - 1, classes.max() + 1)))
    return tables


def _add(found: list[list[sparse.csr_array]]) -> list[sparse.csr_array]:
    return [sum(tables) for tables in zip(*found, strict=True)]
