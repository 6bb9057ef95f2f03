"""Read the dates that a table holds as text, as ``read_csv`` leaves them."""

import re
import warnings
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from skmb._columns._column import Column, read_column
from skmb._columns._table import Recoder, Table

_YEAR = re.compile(r"\d{4}")
# Day and month cannot be swapped if the month is a name, or follows a leading year.
_PLAIN_MONTH = re.compile(r"%[bB]|^\s*%Y\W?%m")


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
    with _quietly():
        return pd.to_datetime(list(text), format="mixed", utc=True, errors="coerce")


def starts_with_date(cells: Any) -> bool:
    """One cell rules out most text, which then need not be read."""
    first = cells[pd.notna(cells).argmax()]
    return isinstance(first, date) or _has_year(first)


def _dates(table: Table, position: int) -> np.ndarray | None:
    if isinstance(table._values(position), pd.Categorical):
        return None
    column = table.column(position)
    if column.labels is None or column.blank or not all(map(_has_year, column.labels)):
        return None
    labels = list(column.labels)
    # The least and the greatest stand for all, whatever the order of the rows.
    if not (_is_plain_date(min(labels)) and _is_plain_date(max(labels))):
        return None
    times = parse_dates(labels).tz_convert(None)
    if times.hasnans:
        return None
    return times.array.take(column.values, allow_fill=True).to_numpy()


def _has_year(cell: Any) -> bool:
    return isinstance(cell, str) and bool(_YEAR.search(cell))


def _is_plain_date(text: str) -> bool:
    with _quietly():
        return bool(_PLAIN_MONTH.search(guess_datetime_format(str(text)) or ""))


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide pandas' advice on calls that this module made, and the user did not."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=__name__)
        yield
