"""Read the dates that a table holds as text, as ``read_csv`` leaves them."""

import re
import warnings
from collections.abc import Container, Mapping
from datetime import date
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from skmb._columns._column import Column, read_column
from skmb._columns._table import Recoder, Table

# Day and month cannot be swapped if the month is a name, or follows a leading year.
# Short of a full date, only a likely year tells one from a code such as "4001-01".
_PLAIN_DATE = re.compile(
    r"""\s* \d{4} ([-/.\ ]) (0?[1-9]|1[0-2]) \1 \d
    | \s* (1[6-9]|2[01])\d\d ([-/]\d\d?\s*$ | [01]\d[0-3]\d)
    | (?=.* ((1[6-9]|2[01])\d\d | \d\D+\d{4}))
      .* (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)""",
    re.IGNORECASE | re.VERBOSE,
)
_OFFSET = re.compile(r"(?<=:\d\d)(\.\d+)?\s*[-+]\d\d(:?\d\d)?\s*$")


class DatedTable(Table):
    """A table whose `dates` are read as times, and still exported as they came.

    Its parts inherit them, so all folds of a fit agree on what a column is.
    """

    def __init__(self, table: Table, dates: dict[int, np.ndarray]) -> None:
        super().__init__(table.native, table.names or ())
        self._table, self._dates = table, dates

    def _values(self, position: int) -> Any:
        return self._table._values(position)

    def column(self, position: int) -> Column:
        if position in self._dates:
            return read_column(self._dates[position], self.label(position))
        return self._table.column(position)

    def column_at(self, position: int, rows: np.ndarray) -> Column:
        return self._table.column_at(position, rows)

    def numbers(self, start: int, stop: int) -> np.ndarray | None:
        return self._table.numbers(start, stop)

    def text_positions(self) -> list[int]:
        return self._table.text_positions()

    def take_rows(self, rows: np.ndarray) -> Table:
        dates = {j: times[rows] for j, times in self._dates.items()}
        return DatedTable(self._table.take_rows(rows), dates)

    def take_columns(self, positions: np.ndarray) -> Table:
        dates = {i: self._dates[j] for i, j in enumerate(positions) if j in self._dates}
        return DatedTable(self._table.take_columns(positions), dates)

    def export(self, output: str, recoders: Mapping[int, Recoder] = {}) -> Any:
        return self._table.export(output, recoders)


def with_dates(table: Table, ignored: Container[int] = ()) -> Table:
    """Return `table`, with each column of text that holds only dates read as times."""
    found = {j: _dates(table, j) for j in table.text_positions() if j not in ignored}
    dates = {j: times for j, times in found.items() if times is not None}
    return DatedTable(table, dates) if dates else table


def parse_dates(text: Any) -> pd.DatetimeIndex:
    """Return times in UTC, and NaT for what pandas cannot read."""
    with warnings.catch_warnings():
        # pandas' advice is on a call that this module made, and the user did not.
        warnings.filterwarnings("ignore", module=__name__)
        return pd.to_datetime(list(text), format="mixed", utc=True, errors="coerce")


def starts_with_date(cells: Any) -> bool:
    """One cell rules out most text, which then need not be read."""
    first = cells[pd.notna(cells).argmax()]
    return isinstance(first, date) or _is_plain_date(first)


def local_times(alone: Table) -> np.ndarray | None:
    """Return the ticks of the wall clock, if the one column has a zone or offsets."""
    if alone.text_positions():
        cells = alone.series(0)
        if not _OFFSET.search(str(cells[cells.first_valid_index()])):
            return None
        text = cells.astype(str).str.replace(_OFFSET, r"\1", regex=True)
        return read_column(parse_dates(text).array, "").distances()
    if not nw.dependencies.is_into_dataframe(alone.native):
        return None
    times = nw.from_native(alone.native, eager_only=True)[:, 0]
    if not getattr(times.dtype, "time_zone", None):
        return None
    return read_column(times.dt.replace_time_zone(None).to_numpy(), "").distances()


def _dates(table: Table, position: int) -> np.ndarray | None:
    if isinstance(table._values(position), pd.Categorical):
        return None
    column = table.column(position)
    if column.labels is None or column.blank:
        return None
    if not all(map(_is_plain_date, column.labels)):
        return None
    times = parse_dates(column.labels).tz_convert(None)
    if times.hasnans:
        return None
    return times.array.take(column.values, allow_fill=True).to_numpy()


def _is_plain_date(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_PLAIN_DATE.match(cell))
