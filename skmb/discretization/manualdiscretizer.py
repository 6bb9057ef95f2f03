"""Edges that the user gives."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from skmb._columns import Table
from skmb.discretization._base import (
    SHARED_CONSTRAINTS,
    BaseDiscretizer,
    by_position,
    positions_to_cut,
)
from skmb.discretization._response import Response
from skmb.discretization._sample import ByColumn, Sample


class ManualDiscretizer(BaseDiscretizer):
    """Cut columns at the edges you give.

    Read more in :doc:`/guide/discretize`.

    Parameters
    ----------
    edges : list of numbers, or dict
        Increasing edges, the outer two included, so that k + 1 edges make k bins.
        Values beyond the outer edges, which may be infinite, go to the end bins. A
        list serves every numeric column. A dict gives a list for each column to cut,
        by name or position.
    special_values : list of numbers, or dict, default=None
        Values that stand for something else, such as 999 for "not stated": one list
        for all columns, or a list for each of some. Each gets a code of its own, -2,
        -3 and so on, and moves no edge.
    encode : {"ordinal", "labels", "woe"}, default="ordinal"
        What `transform` gives: codes, ordered categories such as ``[20, 40)``, or
        weights of evidence about a y with two classes.

    Attributes
    ----------
    bin_edges_ : ndarray of shape (n_features,)
        Each column's array of edges; empty for a column that is not cut.
    n_bins_ : ndarray of shape (n_features,)
        Each column's number of bins; 0 for a column that is not cut.
    n_features_in_ : int
        Number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features,)
        Their names, if X had text names.

    See Also
    --------
    QuantileDiscretizer : Bins of equal frequency.
    OptimalDiscretizer : The most informative bins, within bounds.

    Examples
    --------
    >>> from skmb import ManualDiscretizer
    >>> ages = [[4], [18], [70], [None]]
    >>> ManualDiscretizer([0, 18, 65, 120]).fit_transform(ages).ravel().tolist()
    [0, 1, 2, -1]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **SHARED_CONSTRAINTS,
        "edges": ["array-like", Mapping],
    }

    def __init__(
        self,
        edges: Any,
        *,
        special_values: Any = None,
        encode: str = "ordinal",
    ) -> None:
        self.edges = edges
        self.special_values = special_values
        self.encode = encode

    def _positions(self, table: Table) -> list[int]:
        if isinstance(self.edges, Mapping):
            return list(by_position(table, self.edges, "edges"))
        return positions_to_cut(table, None, "edges")

    def _place_edges(self, sample: Sample, response: Response) -> ByColumn:
        if not isinstance(self.edges, Mapping):
            shared = _checked(self.edges, "all columns")
            return {j: shared.copy() for j in sample.special}
        return {
            j: _checked(edges, f"column {sample.table.label(j)!r}")
            for j, edges in by_position(sample.table, self.edges, "edges").items()
        }


def _checked(given: Any, owner: str) -> np.ndarray:
    try:
        edges = np.array(given, np.float64)
    except (TypeError, ValueError):
        edges = np.empty(0)
    if edges.ndim != 1 or len(edges) < 2 or np.isnan(edges).any():
        raise ValueError(
            f"The edges for {owner} must be a flat list of two or more numbers, but "
            f"are {given!r}. Give the outer edges too; they may be infinite."
        )
    if len(falls := np.flatnonzero(edges[1:] <= edges[:-1])):
        raise ValueError(
            f"The edges for {owner} must increase, but {edges[falls[0] + 1]} follows "
            f"{edges[falls[0]]}. Sort them and drop the repeats."
        )
    return edges
