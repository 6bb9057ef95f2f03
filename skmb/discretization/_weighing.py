"""What the weights of a discretizer's rows are worth as evidence."""

from typing import Any, NamedTuple

import numpy as np

from skmb._columns import (
    UNDECLARED,
    CountedRows,
    Table,
    WeightSums,
    classes_behind,
    resolve_weight_type,
    weights_as_tested,
)
from skmb._dask import DaskTable, weigh


class Weighing(NamedTuple):
    weight_type: str = "repeats"
    counts_rows: bool = True
    """Whether a weight is a number of rows, for the bounds and the report."""
    n_independent: float | None = None
    """How many independent rows all are worth, if not their total weight."""


def weigh_in_memory(
    asked: str, table: Table, features: list[int], y: Table, weights: np.ndarray | None
) -> Weighing:
    classes = classes_behind(weights, y, np.array([UNDECLARED]))
    rows = CountedRows(table, np.sort(np.array(features, int)), y)
    weight_type, copies = resolve_weight_type(asked, rows, weights, classes)
    if weight_type == "repeats":
        return Weighing()
    weights = np.ones(table.shape[0]) if weights is None else weights
    counts_rows = WeightSums.of(weights, classes).weight_type(asked) == "repeats"
    kept = np.flatnonzero(weights)
    kept, weights = copies.merge(weights) if copies else (kept, weights[kept])
    _, study = weights_as_tested(
        weights, weight_type, None if classes is None else classes[kept]
    )
    return Weighing(weight_type, counts_rows, len(kept) / study.design_effect)


def weigh_partitions(
    asked: str,
    table: DaskTable,
    features: list[int],
    y: Table,
    weights: Any,
    n_rows: int,
) -> Weighing:
    if weights is None:
        return Weighing("repeats" if asked == "auto" else asked)
    found = weigh(table, np.sort(np.array(features, int)), y, weights, asked, False)
    if found.weight_type == "repeats":
        return Weighing()
    return Weighing(found.weight_type, found.whole, n_rows / found.study.design_effect)
