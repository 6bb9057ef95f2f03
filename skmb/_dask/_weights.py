"""Resolve ``weight_type`` by the rule for rows in memory, from sums over partitions."""

from typing import NamedTuple

import numpy as np

from skmb._columns import MAX_DISCRETE_VALUES, Study, WeightSums, relative_weights
from skmb._dask._partitions import Partitions
from skmb._dask._rows import Rows
from skmb._dask._summary import Request, Summary
from skmb._threads import add_up

_Found = tuple[Summary, float, float]
"""What y holds, and the least and the greatest weight."""


class Weighing(NamedTuple):
    """What tests make of the weights. By default they are repeats."""

    weight_type: str = "repeats"
    study: Study = Study()
    largest: float = 1.0
    mean: float = 1.0
    """Of the `relative_weights`."""

    def apply(self, rows: Rows) -> Rows:
        """Do to one partition what `weights_as_tested` does in memory."""
        if self.weight_type == "repeats" or rows.weights is None:
            return rows
        weights = relative_weights(rows.weights, self.largest) / self.mean
        return rows._replace(weights=weights if self.study.importance else None)


def weigh(rows: Partitions, asked: str, discrete: bool) -> Weighing:
    """Take two passes, which read only y and the weights."""
    request = Request("y", 2 * MAX_DISCRETE_VALUES, discrete)
    target, least, largest = rows.map(_look, request).reduce(_merge, request)
    few = len(target.tally.values) <= MAX_DISCRETE_VALUES or not target.ordered
    classes = target if few or discrete else None
    given, relative = (
        WeightSums(*sums)
        for sums in rows.map(_weight_sums, classes, largest).reduce(add_up)
    )
    weight_type = given.weight_type(asked)
    if weight_type == "repeats" or least == largest:
        return Weighing(weight_type)
    return Weighing(weight_type, relative.importance(), largest, relative.mean)


def _look(request: Request, rows: Rows) -> _Found:
    assert rows.weights is not None
    target = Summary.of(request, rows.target.column(0), None)
    return target, rows.weights.min(), rows.weights.max()


def _merge(request: Request, found: list[_Found]) -> _Found:
    targets, least, largest = zip(*found, strict=True)
    return Summary.merge(request, list(targets)), min(least), max(largest)


def _weight_sums(target: Summary | None, largest: float, rows: Rows) -> np.ndarray:
    assert rows.weights is not None
    classes, n_classes = None, 1
    if target is not None:
        classes = target.ranks(rows.target.column(0))
        n_classes = len(target.tally.values)
    both = rows.weights, relative_weights(rows.weights, largest)
    return np.array([WeightSums.of(each, classes, n_classes) for each in both])
