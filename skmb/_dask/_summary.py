"""What one column holds, in a partition or in all of them."""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from skmb._columns import Column
from skmb._dask._tally import Tally

MAX_LEVELS = 50_000
"""A discrete column's levels reach the client, so it must not have one for each row."""

_KINDS = {"number": "numbers", "time": "times", "boolean": "booleans", "label": "text"}


class Request(NamedTuple):
    """How to summarize a column."""

    label: Hashable
    size: int
    """Of the tally of a column that is not declared `discrete`."""
    discrete: bool


class Summary(NamedTuple):
    kind: str | None
    """None if the column has gaps alone."""
    tally: Tally
    """Labels have no order, and are never thinned."""
    gaps: float
    mean: float = 0.0
    spread: float = 0.0

    @classmethod
    def of(
        cls, request: Request, column: Column, weights: np.ndarray | None
    ) -> "Summary":
        values, gaps = column.values, 0.0
        if (missing := column.missing) is not None:
            gaps = float(missing.sum() if weights is None else weights[missing].sum())
            values = values[~missing]
            weights = None if weights is None else weights[~missing]
        if len(values) == 0:
            return cls(None, Tally(values, np.empty(0)), gaps)
        if column.labels is not None:
            sizes = np.bincount(values, weights).astype(np.float64)
            used = np.flatnonzero(sizes)
            tally = Tally(np.asarray(column.labels[used], object), sizes[used])
            return cls("label", _within_limit(request, tally), gaps)
        if request.discrete or not column.ordered:
            tally = Tally.of(values, weights, len(values))
            return cls(column.kind, _within_limit(request, tally), gaps)
        tally = Tally.of(values, weights, request.size)
        if tally.error == 0:
            values, weights = tally.values, tally.weights
        return cls(column.kind, tally, gaps, *_moments(values, weights, tally))

    @classmethod
    def merge(cls, request: Request, summaries: "list[Summary]") -> "Summary":
        gaps = sum(summary.gaps for summary in summaries)
        filled = [summary for summary in summaries if summary.kind]
        if not filled:
            return summaries[0]._replace(gaps=gaps)
        kinds, tallies, _, means, spreads = zip(*filled, strict=True)
        if len(set(kinds)) > 1:
            first, second, *_ = sorted(_KINDS[kind] for kind in set(kinds))
            raise ValueError(
                f"Column {request.label!r} holds {first} in some partitions and "
                f"{second} in others. Give it one type with astype."
            )
        if kinds[0] == "label":
            codes, labels = pd.factorize(np.concatenate([t.values for t in tallies]))
            sizes = np.bincount(codes, np.concatenate([t.weights for t in tallies]))
            return cls("label", _within_limit(request, Tally(labels, sizes)), gaps)
        if request.discrete:
            tally = Tally.merge(list(tallies), len(tallies) * MAX_LEVELS)
            return cls(kinds[0], _within_limit(request, tally), gaps)
        tally = Tally.merge(list(tallies), request.size)
        sizes = np.array([each.weights.sum() for each in tallies])
        mean, between = _moments(np.array(means), sizes, tally)
        within = math.hypot(*np.sqrt(sizes / sizes.sum()) * spreads)
        return cls(kinds[0], tally, gaps, mean, math.hypot(between, within))

    @property
    def ordered(self) -> bool:
        return self.kind not in ("label", "boolean")

    def ranks(self, column: Column) -> np.ndarray:
        """Return each value's place in the tally, and one past the end for a gap."""
        levels = self.tally.values
        if column.blank:
            return np.full(len(column.values), len(levels))
        if column.labels is not None:
            known = pd.Index(levels, dtype=object, tupleize_cols=False)
            own = pd.Index(column.labels, dtype=object, tupleize_cols=False)
            return np.append(known.get_indexer(own), len(levels))[column.values]
        ranks = np.searchsorted(levels, column.values)
        if column.missing is not None:
            ranks[column.missing] = len(levels)
        return ranks


def _within_limit(request: Request, tally: Tally) -> Tally:
    if len(tally.values) > MAX_LEVELS:
        raise ValueError(
            f"Column {request.label!r} has more than {MAX_LEVELS:,} levels, the limit "
            "for a discrete column on Dask. If it is an identifier, list it in "
            "exclude; otherwise merge its rare levels."
        )
    return tally


def _moments(
    values: np.ndarray, weights: np.ndarray | None, tally: Tally
) -> tuple[float, float]:
    """Return the mean and the standard deviation, or NaN beside infinity."""
    # In units of the largest value, squares cannot overflow.
    unit = np.abs(tally.values[[0, -1]].astype(np.float64)).max() or 1.0
    if unit == np.inf:
        return np.nan, np.nan
    scaled = values.astype(np.float64) / unit
    mean = np.average(scaled, weights=weights)
    deviation = np.sqrt(np.average((scaled - mean) ** 2, weights=weights))
    return float(mean * unit), float(deviation * unit)
