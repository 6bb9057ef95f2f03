"""The rows as a model sees them: only through sums, which add up over partitions."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, singledispatch
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from skmb._columns import ColumnSet, Study

Sums = TypeVar("Sums")
Kept = TypeVar("Kept")


@dataclass
class Part:
    """Some rows. Of `columns` and `target`, only the codes and values are read."""

    columns: Any
    target: Any
    weights: np.ndarray
    study: Study
    n_threads: int = 1
    _kept: WeakKeyDictionary[Any, dict[str, Any]] = field(
        default_factory=WeakKeyDictionary
    )
    _latest: dict[str, tuple[Hashable, Any]] = field(default_factory=dict)

    @cached_property
    def repeats(self) -> np.ndarray:
        """How many independent rows each one stands for."""
        return np.ones(len(self.weights)) if self.study.importance else self.weights

    def values(self, feature: int) -> np.ndarray:
        return self.keep_latest("values", feature, lambda: self.columns.values(feature))

    def keep(self, owner: Any, make: Callable[["Part"], Kept]) -> Kept:
        """Return ``make(self)``, which is made once while `owner` lives."""
        kept = self._kept.setdefault(owner, {})
        if make.__name__ not in kept:
            kept[make.__name__] = make(self)
        return kept[make.__name__]

    def keep_latest(self, role: str, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Like `keep`, for what is too large to hold more than one of."""
        if role not in self._latest or self._latest[role][0] != key:
            self._latest.pop(role, None)
            self._latest[role] = key, make()
        return self._latest[role][1]


class Sample(Protocol):
    """All rows, with their columns cut as `columns` and `target` describe."""

    columns: ColumnSet
    target: ColumnSet
    n: float
    """The total weight."""
    cheap_size: float
    """How many numbers a `total` may return and still cost little more than any."""

    def total(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        """Add up ``function(*arguments, part)``: numbers, arrays or tuples of them."""

    def some(self, function: Callable[..., Kept], *arguments: Any) -> Kept:
        """Return ``function(*arguments, part)`` for one part that is like the rest."""

    def each(self, function: Callable[[Any], Kept], items: list[Any]) -> list[Kept]:
        """Map `function` over `items`. The calls may share the cost of their totals."""

    def hold(self, features: Iterable[int]) -> None:
        """Give parts the values of these features, and not only their codes."""

    def expect(self, features: np.ndarray, log_p: np.ndarray) -> None:
        """Note which features are likely to be held next: those with a low ln p."""


class InMemory:
    """One part, which keeps what it has worked out."""

    cheap_size = 0.0

    def __init__(self, part: Part) -> None:
        self.columns, self.target = part.columns, part.target
        self._part, self.n = part, float(part.weights.sum())

    def total(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        return function(*arguments, self._part)

    some = total

    def each(self, function: Callable[[Any], Kept], items: list[Any]) -> list[Kept]:
        return [function(item) for item in items]

    def hold(self, features: Iterable[int]) -> None:
        """They are all at hand."""

    def expect(self, features: np.ndarray, log_p: np.ndarray) -> None:
        """Nothing has to be fetched."""


@singledispatch
def sample_of(columns: Any, target: Any, n_threads: int) -> Any:
    """Return the `Sample` of these columns. Other kinds of column register theirs."""
    return InMemory(Part(columns, target, columns.row_weights, target.study, n_threads))
