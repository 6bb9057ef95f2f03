"""Pair each partition of X with its rows of y and of the weights, by position."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skmb._columns import (
    Column,
    Table,
    check_target,
    is_dask,
    read_table,
    read_vector,
    read_weights,
)
from skmb._dask._partitions import Partitions
from skmb._dask._table import DaskTable


class Rows(NamedTuple):
    """The rows of one partition that have weight."""

    table: Table
    target: Table
    weights: np.ndarray | None

    def column(self, position: int) -> Column:
        """Return a feature or, one past the last of them, the target."""
        if position == self.table.shape[1]:
            return self.target.column(0)
        return self.table.column(position)


def read_target(estimator: Any, y: Any) -> Table:
    """Wrap y, whether it is on Dask or in memory."""
    if y is None:
        return check_target(estimator, y, 0)
    return _read_vector(y, "y")


def _read_vector(vector: Any, name: str) -> Table:
    if not is_dask(vector):
        return read_vector(vector)
    n_dimensions = getattr(vector, "ndim", 0) if hasattr(vector, "_meta") else 0
    if n_dimensions == 1:
        vector = vector.to_frame() if hasattr(vector, "to_frame") else vector[:, None]
    elif n_dimensions != 2 or vector.shape[1] != 1:
        raise ValueError(
            f"{name} should be a Dask Series or 1d array. Pass one column."
        )
    return DaskTable(vector)


def pair_rows(table: DaskTable, target: Table, sample_weight: Any = None) -> Partitions:
    """Return the `Rows` of each partition, lazily."""
    import dask

    vectors = {"y": target}
    if sample_weight is not None and not np.isscalar(sample_weight):
        vectors["sample_weight"] = _read_vector(sample_weight, "sample_weight")
    if all(_partitioned_alike(table, vector) for vector in vectors.values()):
        # In one expression. Optimized apart, two selections from one frame can get
        # different partitions or, after a shuffle, different orders of rows.
        bundles = table.lazy.map_partitions(
            _bundle,
            *(vector.lazy for vector in vectors.values()),  # type: ignore[attr-defined]
            meta=table.native,
            enforce_metadata=False,
            align_dataframes=False,
        ).to_delayed()
    else:
        starts = _starts(table)
        pieces = [_recut(vector, starts, name) for name, vector in vectors.items()]
        blocks = zip(table.blocks.delayed, *pieces, strict=True)
        bundles = [dask.delayed(_bundle)(*bundle) for bundle in blocks]
    scalar = sample_weight if np.isscalar(sample_weight) else None
    return Partitions(bundles).map(_read_rows, scalar)


def _partitioned_alike(table: DaskTable, vector: Table) -> bool:
    return (
        isinstance(vector, DaskTable)
        and table.is_frame
        and vector.is_frame
        and table.lazy.npartitions == vector.lazy.npartitions
    )


def _bundle(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _starts(table: Table) -> np.ndarray:
    """Return the first row of each partition, and then the number of rows."""
    if not isinstance(table, DaskTable):
        return np.array([0, table.shape[0]])
    if table.is_frame or np.isnan(table.lazy.shape[0]):
        return np.cumsum([0, *table.blocks.map(_length).compute()])
    return np.cumsum([0, *table.lazy.chunks[0]])


def _length(block: Any) -> int:
    return block.shape[0]


def _recut(vector: Table, starts: np.ndarray, name: str) -> list[Any]:
    """Return `vector` in delayed blocks that begin at `starts`."""
    import dask

    own = _starts(vector)
    if own[-1] != starts[-1]:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {starts[-1]} rows and "
            f"{own[-1]}. Give one value of {name} for each row of X."
        )
    if not isinstance(vector, DaskTable):
        blocks = (
            vector.take_rows(np.arange(*ends)).native for ends in pairwise(starts)
        )
        return [dask.delayed(block, pure=False, traverse=False) for block in blocks]
    recut = []
    for start, stop in pairwise(starts):
        first = min(np.searchsorted(own, start, side="right"), len(own) - 1) - 1
        sources = vector.blocks.delayed[
            first : max(np.searchsorted(own, stop), first + 1)
        ]
        recut.append(
            dask.delayed(_join)(start - own[first], stop - own[first], *sources)
        )
    return recut


def _join(start: int, stop: int, *blocks: Any) -> Any:
    if isinstance(blocks[0], pd.DataFrame):
        # Not pd.concat, which drops the type of categories that differ.
        from dask.dataframe.dispatch import concat

        return concat(list(blocks), ignore_index=True).iloc[start:stop]
    return np.concatenate(blocks)[start:stop]


def _read_rows(scalar_weight: Any, bundle: tuple[Any, ...]) -> Rows | None:
    X, y, *weighted = bundle
    n_rows = X.shape[0]
    if any(block.shape[0] != n_rows for block in bundle):
        raise ValueError(
            f"A partition of X has {n_rows} rows, but that of y or sample_weight has "
            f"{' and '.join(str(block.shape[0]) for block in bundle[1:])}. Take them "
            "all from one Dask DataFrame, so that their partitions match."
        )
    if n_rows == 0:
        return None
    table = read_table(X)
    try:
        target = check_target(None, y, n_rows)
        given = np.ravel(weighted[0]) if weighted else scalar_weight
        weights = read_weights(given, n_rows)
    except ValueError as error:
        raise ValueError(f"In one partition: {error}") from None
    if weights is None or weights.all():
        return Rows(table, target, weights)
    if len(kept := np.flatnonzero(weights)) == 0:
        return None
    return Rows(table.take_rows(kept), target.take_rows(kept), weights[kept])
