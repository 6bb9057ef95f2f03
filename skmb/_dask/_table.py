"""A Dask collection as a table whose columns have names and kinds, but no values."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns import (
    Column,
    Recoder,
    Table,
    check_frame,
    read_table,
    wrap_table,
)
from skmb._dask._partitions import Partitions


class DaskTable(Table):
    """`native` is a stand-in with no rows, and `lazy` the collection."""

    def __init__(self, lazy: Any) -> None:
        self.is_frame = hasattr(lazy, "map_partitions")
        self.lazy = lazy if self.is_frame else lazy.rechunk({1: -1})
        empty = (
            lazy._meta if self.is_frame else np.empty((0, lazy.shape[1]), lazy.dtype)
        )
        self._empty = wrap_table(empty)
        super().__init__(self._empty.native, self._empty.names or ())

    @cached_property
    def blocks(self) -> Partitions:
        """The partitions as Dask holds them: frames or matrices."""
        blocks = self.lazy.to_delayed()
        return Partitions(blocks if self.is_frame else list(blocks[:, 0]))

    @property
    def partitions(self) -> Partitions:
        return self.blocks.map(_read_block, self.native)

    def _values(self, position: int) -> Any:
        return self._empty._values(position)

    def column(self, position: int) -> Column:
        if position in self._untyped:
            return Column(self._untyped_kinds[position], np.empty(0))
        return super().column(position)

    @cached_property
    def _untyped(self) -> set[int]:
        return {j for j in range(self.shape[1]) if self._values(j).dtype == object}

    @cached_property
    def _untyped_kinds(self) -> dict[int, Any]:
        """What the columns of objects hold, which takes a pass over the rows."""
        found = self.partitions.map(_kinds, self._untyped).reduce(_union)
        kinds = dict.fromkeys(self._untyped, "number") | dict(found)
        return kinds | {j: "label" for j, kind in found if kind != kinds[j]}

    def take_rows(self, rows: np.ndarray) -> Table:
        raise TypeError("The rows of a Dask collection have no positions.")

    def take_columns(self, positions: np.ndarray) -> "DaskTable":
        if self.is_frame:
            return DaskTable(self.lazy[self.native.columns[positions].tolist()])
        return DaskTable(self.lazy[:, positions])

    def export(self, output: str, recoders: Mapping[int, Recoder] = {}) -> Any:
        """Return a lazy collection of the same kind, whatever `output` asks for."""
        if not recoders:
            return self.lazy
        recode = partial(_recode, self.native, recoders)
        meta = recode(self.native)
        if self.is_frame:
            return self.lazy.map_partitions(recode, meta=meta)
        return self.lazy.map_blocks(recode, dtype=meta.dtype)


def as_declared(meta: Any, block: Any) -> Any:
    """Return a partition with the collection's order of columns and units of time."""
    return in_declared_units(meta, _by_name(meta, block))


def in_declared_units(meta: Any, block: Any) -> Any:
    """Times are read as ticks, and Dask leaves those of each file in its own unit."""
    if not isinstance(block, pd.DataFrame):
        return block
    for j, (declared, own) in enumerate(zip(meta.dtypes, block.dtypes, strict=True)):
        if declared.kind in "mM" and own.kind == declared.kind and own != declared:
            block = block.copy(deep=False)
            block.isetitem(j, _in_unit(block.iloc[:, j], meta.iloc[:, j].dt.unit))
    return block


def _in_unit(times: pd.Series, unit: str) -> pd.Series:
    try:
        return times.dt.as_unit(unit)
    except ValueError as error:
        raise ValueError(
            f"Column {times.name!r} has times in several units, and some do not fit "
            f"in the {unit!r} that Dask declares. Give it one unit with astype."
        ) from error


def _by_name(meta: Any, block: Any) -> Any:
    if not isinstance(block, pd.DataFrame) or block.columns.equals(meta.columns):
        return block
    if lacking := [name for name in meta.columns if name not in block.columns]:
        raise ValueError(
            f"A partition of X lacks the columns {lacking[:10]}. Give every partition "
            "the same columns."
        )
    return block[meta.columns]


def _read_block(meta: Any, block: Any) -> Table | None:
    return read_table(as_declared(meta, block)) if block.shape[0] else None


def _kinds(positions: set[int], table: Table) -> set[tuple[int, str]]:
    columns = ((j, table.column(j)) for j in positions)
    return {(j, column.kind) for j, column in columns if not column.blank}


def _union(sets: list[set[Any]]) -> set[Any]:
    return set().union(*sets)


def _recode(meta: Any, recoders: Mapping[int, Recoder], block: Any) -> Any:
    output = "pandas" if isinstance(meta, pd.DataFrame) else "default"
    return wrap_table(as_declared(meta, block)).export(output, recoders)


def read_dask_table(X: Any) -> Table:
    """Wrap a collection, or raise an error that says what is wrong with it."""
    if not hasattr(X, "_meta") or getattr(X, "ndim", None) != 2:
        raise ValueError(
            f"X is a Dask {type(X).__name__} that is not a 2-D table. Pass a DataFrame "
            "or a 2-D array; for one feature, X.to_frame() or X[:, None]."
        )
    if hasattr(X, "columns"):
        check_frame(X.columns.tolist(), (1, len(X.columns)))
    elif not X.shape[1] > 0:
        raise ValueError(
            f"X has shape {X.shape}, but needs a known number of columns, and at least "
            "1. If it has some, call X.compute_chunk_sizes()."
        )
    return DaskTable(X)
