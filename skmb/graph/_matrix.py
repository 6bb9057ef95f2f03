"""Read the entries of a square matrix that codes a graph."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array, issparse

from skmb.graph._labels import check_labels, check_size

ADVICE = (
    "Libraries code graphs in different ways, so name yours in as_graph(matrix, "
    'convention=...): "gadjid" or "flop" (2 is undirected), "pcalg-cpdag", '
    '"pcalg-pag", "causal-learn" (-1 is a tail), "weights" (the row points to the '
    'column) or "lingam" (the reverse). For the marks of skmb, use Graph(matrix).'
)


def read_matrix(
    matrix: Any,
    names: Iterable[Hashable] | None,
    codes: Iterable[int] | None,
    rule: str,
) -> tuple[tuple[Hashable, ...], csr_array]:
    """Return the node names and the matrix, whose nonzero entries are all in `codes`.

    With no `codes`, any number serves, and counts as 1. `rule` tells the user which
    entries are allowed.
    """
    if isinstance(matrix, list | tuple):
        for i, row in enumerate(matrix):
            if np.shape(row) != np.shape(matrix[0]):
                raise ValueError(
                    f"The matrix of a graph must be square, but row {i} has "
                    f"{np.size(row)} entries and row 0 has {np.size(matrix[0])}."
                )
    if not issparse(matrix):
        matrix = np.asarray(matrix)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            "The matrix of a graph must be square, with a row and a column for each "
            f"node, but its shape is {matrix.shape}."
        )
    n = matrix.shape[0]
    check_size(n)
    nodes = tuple(check_labels(range(n) if names is None else names, "var_names"))
    if len(nodes) != n:
        raise ValueError(f"var_names has {len(nodes)} names for {n} nodes.")

    rows, columns, values = _entries(matrix)
    if codes is None and values.dtype.kind in "biuf":
        values = np.where(np.isnan(values), values, values != 0)
    for k in np.flatnonzero(~np.isin(values, [0, *(codes or [1])])):
        raise ValueError(
            f"The matrix holds {values.item(k)!r} in row {nodes[rows[k]]!r}, column "
            f"{nodes[columns[k]]!r}. {rule}"
        )
    result = csr_array((values.astype(np.int8), (rows, columns)), shape=(n, n))
    result.eliminate_zeros()
    return nodes, result


def _entries(matrix: Any) -> tuple[NDArray, NDArray, NDArray]:
    if issparse(matrix):
        matrix = coo_array(matrix, copy=True)
        matrix.sum_duplicates()
        return matrix.row, matrix.col, matrix.data
    if matrix.dtype == object:
        # None and pd.NA must be reported, and so may not pass for zero or be compared.
        matrix = np.where(pd.isna(matrix), np.nan, matrix)
    rows, columns = np.nonzero(matrix if matrix.dtype.kind in "biuf" else matrix != 0)
    return rows, columns, matrix[rows, columns]
