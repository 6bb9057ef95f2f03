"""Hash rows, so that equal ones can be found without comparing them."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse

from skmb._columns._blocks import batch_width
from skmb._columns._table import SparseTable, Table


def hash_rows(
    table: Table, rows: np.ndarray, features: np.ndarray, seed: int = 0
) -> np.ndarray:
    """Return 64 bits for each of the `rows`. Those of disjoint `features` add up.

    Labels are hashed by their codes, so only the same `rows` compare. To add the hashes
    of two tables, give each its own `seed`.
    """
    factors = pd.util.hash_array((features + 1 + (seed << 32)).astype(np.uint64)) | 1
    if isinstance(table, SparseTable):
        block = table.by_column[:, features]
        layout = _bits(block.data), block.indices, block.indptr
        return (sparse.csc_array(layout, shape=block.shape) @ factors)[rows]
    hashes = np.zeros(len(rows), np.uint64)
    for places, values in _read(table, rows, features):
        hashes += np.einsum("ij,j->i", _bits(values), factors[places])
    return hashes


def _bits(values: np.ndarray) -> np.ndarray:
    """Return an integer for each value. That of 0 is 0, as sparse matrices need."""
    if values.dtype.kind != "f":
        return values.astype(np.uint64)
    # There are many NaN and two zeros, which must hash alike.
    floats = np.where(np.isnan(values), np.nan, values.astype(np.float64) + 0.0)
    return pd.util.hash_array(floats.ravel()).reshape(values.shape)


def identifiers(table: Table, rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Mark the `features` with another label, time or whole number in each row."""
    if isinstance(table, SparseTable):
        return np.zeros(len(features), bool)
    found = np.ones(len(features), bool)
    # A few rows rule out nearly every column.
    for some in rows[:100], rows:
        left = np.flatnonzero(found)
        for places, values in _read(table, some, features[left]):
            values = np.sort(values, axis=0)
            whole = values.dtype.kind != "f" or (values == values.round()).all(axis=0)
            found[left[places]] = whole & (values[1:] != values[:-1]).all(axis=0)
    return found


def _read(
    table: Table, rows: np.ndarray, features: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield some places among the ascending `features`, and a matrix of their cells."""
    matrix = table.numbers(0, table.shape[1]) if table.is_matrix else None
    step = (
        1
        if matrix is None
        else batch_width((len(rows), len(features)), most=8, cells=2**16)
    )
    for start in range(0, len(features), step):
        own = features[places := slice(start, start + step)]
        if matrix is None:
            yield places, table.column_at(own[0], rows).sortable()[:, None]
        else:
            yield places, matrix[rows, own[0] : own[-1] + 1][:, own - own[0]]
