"""Read survival times, several targets, and the groups that rows come in."""

import re
import warnings
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from skmb._columns._table import ArrayTable, Table, read_table, read_vector, refuse_dask
from skmb._columns._validation import check_target, check_values
from skmb.exceptions import InputWarning


class SurvivalTable(ArrayTable):
    """A structured array as columns: the event, any entry, and the exit."""

    def __init__(self, native: np.ndarray) -> None:
        super().__init__(native)
        fields = native.dtype.names or ()
        self._fields = sorted(fields, key=lambda name: native.dtype[name].kind != "b")
        self.shape = len(native), len(fields)

    def follow_up(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the events, the entries and the exits."""
        events, *times = map(self._values, range(self.shape[1]))
        entries = times[0] if len(times) > 1 else np.full(len(events), -np.inf)
        return events, entries, times[-1]

    def _values(self, position: int) -> Any:
        return self.native[self._fields[position]]

    def label(self, position: int) -> str:
        return self._fields[position]

    def numbers(self, start: int, stop: int) -> None:
        return None


def check_targets(estimator: BaseEstimator, y: Any, n_rows: int) -> Table:
    """Do as `check_target`, but also take several columns, or survival times."""
    refuse_dask(y, "y")
    if isinstance(y, np.ndarray) and y.dtype.names:
        return _check_survival(y, n_rows)
    if sparse.issparse(y):
        y = y.toarray()
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, object).shape
    if len(shape) != 2 or shape[1] < 2:
        return check_target(estimator, y, n_rows)
    target = check_values(read_table(y), n_rows)
    if _looks_like_survival(target):
        count = "two" if target.shape[1] == 2 else "three"
        warnings.warn(
            f"y's columns {target.labels} are taken as {count} targets, but look like "
            "an event and its times. If they are, pass a survival array, such as "
            "sksurv.util.Surv.from_dataframe(event, time, y), or with an entry "
            "numpy.rec.fromarrays([event, entry, exit]). If not, convert the "
            'column of two values with astype("category").',
            InputWarning,
            stacklevel=2,
        )
    return target


def _looks_like_survival(target: Table) -> bool:
    """Whether a frame has a column of two values, and one or two of times."""
    if target.names is None or target.shape[1] > 3:
        return False
    columns = [*map(target.column, range(target.shape[1]))]
    if any(column.kind == "label" or column.values.min() < 0 for column in columns):
        return False
    times = [each.values for each in columns if len(pd.unique(each.values)) > 2]
    if len(times) != len(columns) - 1:
        return False
    return len(times) == 1 or any((a <= b).all() for a, b in permutations(times))


def _check_survival(y: np.ndarray, n_rows: int) -> Table:
    target = SurvivalTable(y)
    kinds = "".join(target._values(j).dtype.kind for j in range(target.shape[1]))
    if y.ndim != 1 or not re.fullmatch("b[iuf]{1,2}", kinds):
        raise ValueError(
            f"y is a structured array of dtype {y.dtype}, but survival data has a "
            "boolean event and a numeric time, and perhaps a time of entry before "
            "that. Make it with sksurv.util.Surv.from_arrays or numpy.rec.fromarrays, "
            "and give several targets as a frame."
        )
    check_values(target, n_rows)
    _, entries, exits = target.follow_up()
    if len(kinds) == 2 and (exits < 0).any():
        raise ValueError(
            f"y has a negative time, {exits.min():g}, at position {exits.argmin()}. "
            "Count each time from the start of its follow-up."
        )
    if (empty := entries >= exits).any():
        raise ValueError(
            f"y's entry, {target.label(1)!r}, is not before its exit, "
            f"{target.label(2)!r}, in {empty.sum()} of {n_rows} rows, first at "
            f"position {empty.argmax()}. List the entry first, and drop rows with no "
            "time at risk."
        )
    return target


def check_labels_repeat(target: Table) -> None:
    """Refuse a y that names its rows: any column would seem to tell them apart."""
    n_rows, width = target.shape
    for position in range(width):
        column = target.column(position)
        unordered = column.kind == "label" and not column.ranked
        if unordered and 1 < n_rows == len(pd.unique(column.values)):
            name = "y" if width == 1 else f"y's column {target.label(position)!r}"
            raise ValueError(
                f"{name} holds a different label in each of its {n_rows} rows, so it "
                "has no classes to learn. If these are numbers or dates, convert them "
                "with pd.to_numeric or pd.to_datetime. If they are identifiers or free "
                "text, pass another column as y."
            )


def check_groups(groups: Any, n_rows: int) -> np.ndarray | None:
    """Return a code for each row's group, from 0 up in the order of their labels."""
    if groups is None:
        return None
    refuse_dask(groups, "groups")
    if isinstance(groups, pd.MultiIndex):
        groups = groups.to_flat_index().to_series()
    shape = groups.shape if hasattr(groups, "shape") else (len(np.atleast_1d(groups)),)
    if shape not in [(n_rows,), (n_rows, 1)]:
        raise ValueError(
            f"groups has shape {shape}, but X has {n_rows} rows. Give one label for "
            "each row."
        )
    column = read_vector(groups).column(0)
    if column.missing is not None:
        raise ValueError(
            f"groups has missing values, first at position {column.missing.argmax()}. "
            "Give each row that belongs to no group a label of its own."
        )
    return pd.factorize(column.values, sort=True)[0]
