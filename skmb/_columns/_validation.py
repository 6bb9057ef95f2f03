"""Check an estimator's X, y and weights, and remember the columns it was fitted on."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from skmb._columns._table import Table, read_table, read_vector, refuse_dask
from skmb.exceptions import InputWarning

MAX_DISCRETE_VALUES = 32
"""Numbers with at most this many distinct values count as discrete."""


def check_table(estimator: BaseEstimator, X: Any, *, reset: bool) -> Table:
    """Read X, and record (`reset`) or verify its width and column names."""
    return check_features(estimator, read_table(X), reset=reset)


def check_features(estimator: BaseEstimator, table: Table, *, reset: bool) -> Table:
    """Do the rest of `check_table`, for a table that was read already."""
    validate_data(estimator, table.native, reset=reset, skip_check_array=True)
    return table


def check_target(estimator: BaseEstimator, y: Any, n_rows: int) -> Table:
    """Read y as a table of one column that has a value in each of `n_rows` rows."""
    if y is None:
        raise ValueError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is "
            "None. Call fit(X, y)."
        )
    return check_values(read_vector(y), n_rows)


def check_values(target: Table, n_rows: int) -> Table:
    """Check that each column of y has a finite value in each of `n_rows` rows."""
    if target.shape[0] != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and "
            f"{target.shape[0]}. Give one value of y for each row of X."
        )
    for position in range(target.shape[1]):
        column = target.column(position)
        name = "y" if target.shape[1] == 1 else f"y's column {target.label(position)!r}"
        if column.missing is not None:
            raise ValueError(
                f"{name} has missing values (NaN) in {column.missing.sum()} of "
                f"{n_rows} rows, first at position {column.missing.argmax()}. Drop "
                "those rows from X and y, or fill them."
            )
        if column.values.dtype.kind == "f" and np.isinf(column.values).any():
            raise ValueError(
                f"{name} contains infinity. Drop those rows, or clip the values."
            )
    return target


def warn_of_other_order(table: Table, **vectors: Any) -> None:
    """Warn of each pandas argument that has the rows of X, in another order."""
    if not isinstance(table.native, pd.DataFrame):
        return
    rows = table.native.index
    for name, vector in vectors.items():
        if isinstance(vector, pd.Series | pd.DataFrame) and _permutes(
            vector.index, rows
        ):
            warnings.warn(
                f"The index of {name} holds the labels of X's in another order, but "
                f"rows are paired by position. Pass {name}.loc[X.index] to pair them "
                f"by label, or {name}.to_numpy() if the positions are right.",
                InputWarning,
                stacklevel=2,
            )


def _permutes(own: pd.Index, other: pd.Index) -> bool:
    if len(own) != len(other) or own.equals(other):
        return False
    own, other = own.to_flat_index(), other.to_flat_index()
    return own.isin(other).all() and other.isin(own).all()


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Return the weights as a float array of their own, or None if there are none."""
    if sample_weight is None:
        return None
    refuse_dask(sample_weight, "sample_weight")
    if isinstance(sample_weight, str | Mapping):
        raise ValueError(
            f"sample_weight={sample_weight!r}, but it takes a number for each row. "
            "Make those with sklearn.utils.class_weight.compute_sample_weight."
        )
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_array(
        sample_weight,
        dtype=np.float64,
        ensure_2d=False,
        copy=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but X has {n_rows} rows. Give "
            "one weight for each row."
        )
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight is negative at position {weights.argmin()}. A weight "
            "must be 0 or more."
        )
    return weights


def check_total_weight(total: float, n_used: int) -> None:
    """Check what the weights add up to, over the `n_used` rows that have any."""
    if n_used == 0:
        raise ValueError("sample_weight is zero in every row. Give some a weight.")
    if total < n_used / 2:
        warnings.warn(
            f"sample_weight sums to {total:.3g} over {n_used} rows. Weights "
            "count as repeats of a row, so tests will see that few rows. Scale them "
            "to a mean of 1.",
            InputWarning,
            stacklevel=3,
        )
