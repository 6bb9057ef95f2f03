"""Find the axes along which the rows of a table may depend on each other."""

from collections.abc import Hashable
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skmb._columns._column import Column
from skmb._columns._dates import starts_with_date, with_dates
from skmb._columns._table import Table, wrap_table
from skmb._stats import Timeline


class Axis(NamedTuple):
    name: Hashable
    ticks: np.ndarray
    """The time of each row, or NaN."""
    position: int | None = None
    """Of its column, if it is one."""
    series: np.ndarray | None = None
    """Codes of the other levels of an index, which name the series of a panel."""

    def take(self, rows: np.ndarray) -> "Axis":
        series = None if self.series is None else self.series[rows]
        return self._replace(ticks=self.ticks[rows], series=series)

    def timeline(self, groups: np.ndarray | None) -> Timeline:
        return Timeline(self.ticks, self.series if groups is None else groups)


def read_axes(table: Table, time: Hashable) -> tuple[Axis, ...]:
    """Resolve the parameter ``time``."""
    if time is None:
        return ()
    if time == "rows":
        return (Axis("rows", np.arange(table.shape[0], dtype=float)),)
    if time == "auto":
        levels = [
            _of_index(table, i)
            for i, _ in _levels(table)
            if _maybe_dates(_level(table, i))
        ]
        columns = (_of_column(table, j) for j in _maybe_dates(table))
        found = [axis for axis, own in (*levels, *columns) if own.kind == "time"]
        return tuple(axis for axis in found if len(np.unique(axis.ticks)) > 2)
    named = [i for i, name in _levels(table) if name == time]
    if named and time not in table.labels:
        axis, column = _of_index(table, named[0])
    else:
        axis, column = _of_column(table, *table.positions(time, "time"))
    if column.scale == "nominal" or column.blank:
        raise ValueError(
            f"time={time!r} holds no dates or numbers, so it gives the rows no order. "
            'Convert it with pd.to_datetime, or sort the rows and pass time="rows".'
        )
    return (axis,)


def _levels(table: Table) -> list[tuple[int, Hashable]]:
    """Return the place and the name of each level of a pandas index."""
    if not isinstance(table.native, pd.DataFrame):
        return []
    names = table.native.index.names
    return [(i, "index" if name is None else name) for i, name in enumerate(names)]


def _of_index(table: Table, level: int) -> tuple[Axis, Column]:
    index, name, series = table.native.index, _levels(table)[level][1], None
    column = with_dates(_level(table, level)).column(0)
    if index.nlevels > 1:
        series = index.droplevel(level).factorize()[0]
    return Axis(name, column.distances(), None, series), column


def _level(table: Table, level: int) -> Table:
    return wrap_table(pd.DataFrame({0: table.native.index.get_level_values(level)}))


def _of_column(table: Table, position: int) -> tuple[Axis, Column]:
    column = with_dates(table.take_columns(np.array([position]))).column(0)
    return Axis(table.label(position), column.distances(), position), column


def _maybe_dates(table: Table) -> list[int]:
    """Return the columns that are dates by their type or by their first cell."""
    if isinstance(table.native, pd.DataFrame):
        typed = [
            d.kind == "M" or isinstance(d, pd.PeriodDtype) for d in table.native.dtypes
        ]
    elif nw.dependencies.is_into_dataframe(table.native):
        types = nw.from_native(table.native).schema.dtypes()
        typed = [each in (nw.Date, nw.Datetime) for each in types]
    else:
        typed = [table.native.dtype.kind == "M"] * table.shape[1]
    loose = [j for j in table.text_positions() if starts_with_date(table._values(j))]
    return sorted([*np.flatnonzero(typed).tolist(), *loose])
