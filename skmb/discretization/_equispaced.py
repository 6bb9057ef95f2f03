"""Edges at equal distances."""

from typing import Any, ClassVar

import numpy as np

from skmb._columns import Table
from skmb.discretization._base import (
    N_BINS_CONSTRAINT,
    VARIABLES_CONSTRAINT,
    BaseDiscretizer,
    positions_to_cut,
    tallies,
)


class EquispacedDiscretizer(BaseDiscretizer):
    """Cut the range of each numeric column into bins of equal width.

    Read more in :doc:`/guide/discretize`.

    Parameters
    ----------
    n_bins : int, default=10
        Bins a column, from 2 to 100,000; a constant column gets one. With more than
        32, give a selector that follows ``discrete_features=True``.
    variables : names or positions, default=None
        Columns to cut; by default every numeric one except booleans. The others pass
        through.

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

    Examples
    --------
    >>> from skmb import EquispacedDiscretizer
    >>> discretizer = EquispacedDiscretizer(4).fit([[0], [1], [8]])
    >>> discretizer.bin_edges_[0]
    array([0., 2., 4., 6., 8.])
    >>> discretizer.transform([[-1], [2], [8]]).ravel().tolist()
    [0, 1, 3]
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_bins": N_BINS_CONSTRAINT,
        "variables": VARIABLES_CONSTRAINT,
    }

    def __init__(self, n_bins: int = 10, *, variables: Any = None) -> None:
        self.n_bins = n_bins
        self.variables = variables

    def _place_edges(self, table: Table, y: Any) -> dict[int, np.ndarray]:
        positions = positions_to_cut(table, self.variables, "variables")
        found = tallies(table, positions)
        return {j: _spaced(values, self.n_bins) for j, (values, _) in found}


def _spaced(values: np.ndarray, n_bins: int) -> np.ndarray:
    if len(values) == 0:
        return np.zeros(2)
    low, high = values[0], values[-1]
    if low == high:
        return np.array([low, high])
    # Scaling by a power of two is exact, and keeps the span from overflowing.
    exponent = np.frexp(max(-low, high))[1]
    start, stop = np.ldexp([low, high], -exponent)
    # Dividing last puts an edge at 0.3, where steps of 0.1 would miss it.
    steps = np.arange(1, n_bins)
    inner = np.ldexp((start * (n_bins - steps) + stop * steps) / n_bins, exponent)
    # A range of a few floats has room for fewer edges.
    inner = np.unique(np.clip(inner, np.nextafter(low, high), high))
    return np.concatenate([[low], inner, [high]])
