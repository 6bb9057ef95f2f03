"""What one column holds, in a partition or in all of them."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skmb._columns import Column, label_order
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
    """None if the column has missing values alone."""
    tally: Tally
    """Labels have no order, and are never thinned."""
    n_missing: float
    mean: float = 0.0
    """Of the `floats`."""
    spread: float = 0.0
    orders: frozenset[tuple[Any, ...]] = frozenset()
    """The ordered categories that partitions declare; an empty tuple for none."""

    @classmethod
    def of(
        cls, request: Request, column: Column, weights: np.ndarray | None
    ) -> "Summary":
        values, n_missing = column.values, 0.0
        if (missing := column.missing) is not None:
            n_missing = float(
                missing.sum() if weights is None else weights[missing].sum()
            )
            values = values[~missing]
            weights = None if weights is None else weights[~missing]
        if len(values) == 0:
            return cls(None, Tally(values, np.empty(0)), n_missing)
        if column.labels is not None:
            sizes = np.bincount(values, weights).astype(np.float64)
            used = np.flatnonzero(sizes)
            labels = np.asarray(column.labels, object)
            tally = Tally(labels[used], sizes[used])
            orders = frozenset([tuple(labels) if column.ranked else ()])
            return cls("label", _within_limit(request, tally), n_missing, orders=orders)
        if request.discrete or not column.ordered:
            tally = Tally.of(values, weights, len(values))
            return cls(column.kind, _within_limit(request, tally), n_missing)
        tally = Tally.of(values, weights, request.size)
        if tally.error == 0:
            values, weights = tally.values, tally.weights
        found = cls(column.kind, tally, n_missing)
        values = floats(Column("number", values), found.origin)
        mean, spread = found._moments(values, weights)
        return found._replace(mean=mean, spread=spread)

    @classmethod
    def merge(cls, request: Request, summaries: "list[Summary]") -> "Summary":
        n_missing = sum(summary.n_missing for summary in summaries)
        filled = [summary for summary in summaries if summary.kind]
        if not filled:
            return summaries[0]._replace(n_missing=n_missing)
        kinds, tallies, _, means, spreads, orders = zip(*filled, strict=True)
        if len(set(kinds)) > 1:
            first, second, *_ = sorted(_KINDS[kind] for kind in set(kinds))
            raise ValueError(
                f"Column {request.label!r} holds {first} in some partitions and "
                f"{second} in others. Give it one type with astype."
            )
        if kinds[0] == "label":
            codes, labels = pd.factorize(np.concatenate([t.values for t in tallies]))
            sizes = np.bincount(codes, np.concatenate([t.weights for t in tallies]))
            tally = _within_limit(request, Tally(labels, sizes))
            merged = cls("label", tally, n_missing, orders=frozenset().union(*orders))
            at = (
                np.argsort(merged.tallied.values)
                if merged.ranked
                else label_order(labels)
            )
            return merged._replace(tally=Tally(labels[at], sizes[at]))
        if request.discrete:
            tally = Tally.merge(list(tallies), len(tallies) * MAX_LEVELS)
            return cls(kinds[0], _within_limit(request, tally), n_missing)
        merged = cls(kinds[0], Tally.merge(list(tallies), request.size), n_missing)
        shifts = [float(int(s.origin or 0) - int(merged.origin or 0)) for s in filled]
        sizes = np.array([each.weights.sum() for each in tallies])
        mean, between = merged._moments(np.add(means, shifts), sizes)
        within = math.hypot(*np.sqrt(sizes / sizes.sum()) * spreads)
        return merged._replace(mean=mean, spread=math.hypot(between, within))

    @property
    def ordered(self) -> bool:
        """Whether the values are quantities."""
        return self.kind not in ("label", "boolean")

    @property
    def ranked(self) -> bool:
        """Whether they are labels on whose order the partitions agree."""
        return len(self.orders) == 1 and () not in self.orders

    @property
    def origin(self) -> Any:
        """The least value of whole numbers, from which `floats` count."""
        values = self.tally.values
        return values[0] if len(values) and values.dtype.kind in "iu" else None

    @property
    def tallied(self) -> Column:
        """The tally's values, with ranked labels as their places in the order."""
        if not self.ranked:
            return Column("number", self.tally.values)
        [order] = self.orders
        levels = np.fromiter(order, object, len(order))
        return Column("number", _places(levels, self.tally.values))

    def _moments(
        self, values: np.ndarray, weights: np.ndarray | None
    ) -> tuple[float, float]:
        """Return the mean and deviation of some `floats`, or NaN beside infinity."""
        # In units of the largest value, squares cannot overflow.
        ends = Column("number", self.tally.values[[0, -1]])
        unit = np.abs(floats(ends, self.origin)).max() or 1.0
        if unit == np.inf:
            return np.nan, np.nan
        scaled = values / unit
        mean = _average(scaled, weights)
        scaled -= mean
        deviation = np.sqrt(_average(np.square(scaled, out=scaled), weights))
        return float(mean * unit), float(deviation * unit)

    def ranks(self, column: Column) -> np.ndarray:
        """Return each value's place in the tally, and one past the end if missing."""
        levels = self.tally.values
        if column.blank:
            return np.full(len(column.values), len(levels))
        if column.labels is not None:
            places = _places(levels, np.asarray(column.labels, object))
            return np.append(places, len(levels))[column.values]
        ranks = np.searchsorted(levels, column.values)
        if column.missing is not None:
            ranks[column.missing] = len(levels)
        return ranks


def floats(column: Column, origin: Any) -> np.ndarray:
    """Return values that mean the same in every partition, with NaN where missing."""
    return column.floats() if origin is None else column.distances(origin)


def _average(values: np.ndarray, weights: np.ndarray | None) -> float:
    if weights is None:
        return values.sum() / len(values)
    return (values * weights).sum() / weights.sum()


def _places(levels: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return where each label is among distinct `levels`, without a costly Index."""
    return pd.factorize(np.concatenate([levels, labels]))[0][len(levels) :]


def _within_limit(request: Request, tally: Tally) -> Tally:
    if len(tally.values) > MAX_LEVELS:
        raise ValueError(
            f"Column {request.label!r} has more than {MAX_LEVELS:,} levels, the limit "
            "for a discrete column on Dask. If it is an identifier, list it in "
            "exclude; otherwise merge its rare levels."
        )
    return tally
