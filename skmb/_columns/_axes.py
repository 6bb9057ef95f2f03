"""Find the axes along which the rows of a table may depend on each other."""

from collections.abc import Hashable
from contextlib import suppress
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skmb._columns._column import Column, read_column
from skmb._columns._dates import starts_with_date, with_dates
from skmb._columns._table import Table, wrap_table
from skmb._time import Timeline

# On average. With fewer, it is one series in which some times repeat.
_LEAST_ROWS_A_TIME = 1.5
# The shares of a panel's rows that may repeat a unit at one time, and that must follow
# it at the time before. A label that is dealt at random fails one of the two.
_MOST_REPEATED, _LEAST_FOLLOWING = 0.05, 0.3


class Axis(NamedTuple):
    name: Hashable
    ticks: np.ndarray
    """The time of each row, or NaN."""
    position: int | None = None
    """Of its column, if it is one."""
    series: np.ndarray | None = None
    """In a panel, the code of each row's series."""
    clock: np.ndarray | None = None
    """The ticks of local time, if the times have a zone."""

    def take(self, rows: np.ndarray) -> "Axis":
        series = None if self.series is None else self.series[rows]
        clock = None if self.clock is None else self.clock[rows]
        return self._replace(ticks=self.ticks[rows], series=series, clock=clock)

    def timeline(self, groups: np.ndarray | None) -> Timeline:
        series = self.series if groups is None else groups
        return Timeline(self.ticks, series, self.clock)


def read_axes(table: Table, time: Hashable) -> tuple[Axis, ...]:
    """Resolve the parameter ``time``."""
    return tuple(
        axis._replace(series=_units(table, axis.ticks)) if axis.series is None else axis
        for axis in _asked_axes(table, time)
    )


def _units(table: Table, ticks: np.ndarray) -> np.ndarray | None:
    """Return the codes of a column that names a panel's series, as a shop's does."""
    moments, times = pd.factorize(ticks, sort=True)
    sizes = np.bincount(moments[dated := moments >= 0])
    if len(times) < 2 or sizes.mean() < _LEAST_ROWS_A_TIME:
        return None
    # The two busiest times in a row rule out most columns, without a look at the rest.
    first = (sizes[1:] + sizes[:-1]).argmax()
    rows = np.flatnonzero((moments == first) | (moments == first + 1))
    for j in range(table.shape[1]):
        with suppress(TypeError):  # An excluded column may hold lists.
            some = _codes(table.column_at(j, rows))
            repeated, following = _shares(some, moments[rows])
            if repeated < 0.5 and following > 0:
                codes = _codes(table.column(j))
                repeated, following = _shares(codes[dated], moments[dated])
                if repeated <= _MOST_REPEATED and following >= _LEAST_FOLLOWING:
                    return codes
    return None


def _shares(codes: np.ndarray, moments: np.ndarray) -> tuple[float, float]:
    """Return those of the rows that repeat a code at a time, and at the next time."""
    keys = np.sort(codes * (moments.max() + 2) + moments)
    return (np.diff(keys) == 0).mean(), (np.diff(keys) == 1).mean()


def _codes(column: Column) -> np.ndarray:
    return pd.factorize(column.sortable(), use_na_sentinel=False)[0]


def _asked_axes(table: Table, time: Hashable) -> tuple[Axis, ...]:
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
    column = with_dates(alone := _level(table, level)).column(0)
    if index.nlevels > 1:
        series = index.droplevel(level).factorize()[0]
    return Axis(name, column.distances(), None, series, _clock(alone)), column


def _level(table: Table, level: int) -> Table:
    return wrap_table(pd.DataFrame({0: table.native.index.get_level_values(level)}))


def _of_column(table: Table, position: int) -> tuple[Axis, Column]:
    column = with_dates(alone := table.take_columns(np.array([position]))).column(0)
    name = table.label(position)
    return Axis(name, column.distances(), position, clock=_clock(alone)), column


def _clock(alone: Table) -> np.ndarray | None:
    """Return the ticks of local time, if the table's one column has a time zone."""
    if not nw.dependencies.is_into_dataframe(alone.native):
        return None
    times = nw.from_native(alone.native, eager_only=True)[:, 0]
    if not getattr(times.dtype, "time_zone", None):
        return None
    return read_column(times.dt.replace_time_zone(None).to_numpy(), "").distances()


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
