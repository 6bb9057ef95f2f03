"""Find the axes along which the rows of a table may depend on each other."""

from collections.abc import Hashable
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skmb._columns._dates import local_times, starts_with_date, with_dates
from skmb._columns._table import Table, wrap_table
from skmb._columns._units import Field, find_units
from skmb._time import Timeline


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

    @property
    def dated(self) -> np.ndarray:
        """The mask of the rows that have a time."""
        return ~np.isnan(self.ticks)

    def take(self, rows: np.ndarray) -> "Axis":
        series = None if self.series is None else self.series[rows]
        clock = None if self.clock is None else self.clock[rows]
        return self._replace(ticks=self.ticks[rows], series=series, clock=clock)

    def timeline(self, groups: np.ndarray | None) -> Timeline:
        series = self.series if groups is None else groups
        return Timeline(self.ticks, series, self.clock)


def read_axes(table: Table, time: Hashable) -> tuple[Axis, ...]:
    """Resolve the parameter ``time``. A level of the index counts as a column does."""
    if time is None:
        return ()
    levels = _levels(table)
    if not (asked := _asked_axes(table, levels, time)):
        return ()
    named = [(level, 0) for level, name in levels.items() if name is not None]
    named += [(table, j) for j in range(table.shape[1])]
    unnamed = [
        (level, 0)
        for level, name in levels.items()
        if name is None and not level.series(0).is_unique
    ]
    axes = []
    for alone, axis in asked.items():
        axes.append(axis._replace(series=_units(named, unnamed, axis.ticks)))
        # Units that are seen at times of their own, as patients are, look like labels
        # dealt at random. If an index offers some, the dependence test has the choice.
        if axes[-1].series is None and alone in levels and len(levels) > 1:
            others = table.native.index.droplevel([*levels].index(alone))
            if not others.is_unique:
                axes.append(axis._replace(series=others.factorize()[0]))
    return tuple(axes)


def _units(
    named: list[Field], unnamed: list[Field], ticks: np.ndarray
) -> np.ndarray | None:
    """A level with no name comes last: after ``concat`` it only counts a day's rows."""
    units = find_units(named, ticks)
    return find_units(named + unnamed, ticks) if units is None and unnamed else units


def _levels(table: Table) -> dict[Table, Hashable]:
    """Return each level of a pandas index as a table, with its name."""
    if not isinstance(table.native, pd.DataFrame):
        return {}
    index = table.native.index
    return {
        wrap_table(pd.DataFrame({0: index.get_level_values(i)})): name
        for i, name in enumerate(index.names)
    }


def _asked_axes(
    table: Table, levels: dict[Table, Hashable], time: Hashable
) -> dict[Table, Axis]:
    """Return each under the table that holds its column or level alone."""
    if time == "rows":
        return {table: Axis("rows", np.arange(table.shape[0], dtype=float))}
    names = {level: "index" if n is None else n for level, n in levels.items()}
    places: list[tuple[Table, Hashable, int | None]]
    if time == "auto":
        places = [(level, names[level], None) for level in names if _maybe_dates(level)]
        positions = _maybe_dates(table)
    else:
        places = [(level, time, None) for level in names if names[level] == time]
        places = [] if time in table.labels else places[:1]
        positions = [] if places else table.positions(time, "time")
    places += [
        (table.take_columns(np.array([j])), table.label(j), j) for j in positions
    ]

    axes = {}
    for alone, name, position in places:
        column = with_dates(alone).column(0)
        ticks = column.distances()
        if time == "auto" and (column.kind != "time" or len(np.unique(ticks)) <= 2):
            continue
        if column.scale == "nominal" or column.blank:
            raise ValueError(
                f"time={time!r} holds no dates or numbers, so it gives the rows no "
                "order. Text counts as dates only if every cell is one that starts "
                "with the year or names the month. Convert it with pd.to_datetime, or "
                'sort the rows and pass time="rows".'
            )
        if np.isinf(ticks).any():
            raise ValueError(
                f"time={time!r} holds infinity, which is no point in time. Replace it "
                "with NaN, and the tests in time leave those rows out."
            )
        axes[alone] = Axis(name, ticks, position, clock=local_times(alone))
    return axes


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
