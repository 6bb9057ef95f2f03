"""The rows as a model sees them: only through sums, which add up over partitions."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial, singledispatch
from itertools import pairwise, starmap
from typing import Any, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import issparse

from skmb._columns import Codes, ColumnSet, Study
from skmb._threads import add_up, one_blas_thread, thread_map
from skmb._time import Prewhitening

Sums = TypeVar("Sums")
Kept = TypeVar("Kept")

# A tall table is summed in pieces of about this many rows. They stay in a core's cache,
# and threads share them out, so no result depends on the number of threads.
_ROWS_A_PIECE = 25_000
_MANY_ROWS = 5000


@dataclass(frozen=True)
class _Stretch(Codes):
    """Neighboring `rows` of the `whole` columns."""

    whole: Any
    rows: slice

    @classmethod
    def of(cls, whole: Any, rows: slice) -> "_Stretch":
        wide = {j: codes[rows] for j, codes in whole.wide.items()}
        levels = whole.zero_codes, wide, whole.n_levels
        return cls(whole.matrix[rows], *levels, whole, rows)

    def values(self, feature: int) -> np.ndarray:
        return self.whole.values(feature)[self.rows]


@dataclass
class Part:
    """Some rows. Of `columns` and `target`, only the codes and values are read."""

    columns: Any
    target: Any
    weights: np.ndarray
    study: Study
    n_threads: int = 1
    filter: Prewhitening | None = None
    """If set, models are fitted to what it leaves of y and of their terms."""
    _kept: WeakKeyDictionary[Any, Any] = field(default_factory=WeakKeyDictionary)
    _latest: dict[Hashable, tuple[Hashable, Any]] = field(default_factory=dict)

    @cached_property
    def repeats(self) -> np.ndarray:
        """How many independent rows each one stands for."""
        return np.ones(len(self.weights)) if self.study.importance else self.weights

    @cached_property
    def excess(self) -> np.ndarray:
        """What a row's weight multiplies its variance by, beyond its `repeats`."""
        return self.weights / self.repeats

    @property
    def is_tall(self) -> bool:
        """Whether reading the design is most of a fit's time."""
        return len(self.weights) >= _MANY_ROWS

    @property
    def precision(self) -> type[np.floating]:
        """The design's type."""
        return np.float32 if self.is_tall else np.float64

    @property
    def pieces(self) -> list["Part"]:
        return self._pieces or [self]

    @cached_property
    def _pieces(self) -> list["Part"]:
        n, study = len(self.weights), self.study
        # Risk sets, groups and filters span rows, and sparse rows cost a copy.
        apart = not (study.survival or study.time) and study.groups is None
        count = n // _ROWS_A_PIECE * (apart and not issparse(self.columns.matrix))
        ends = np.linspace(0, n, count + 1).astype(int).tolist() if count > 1 else []
        cut, weights = _Stretch.of, self.weights
        return [
            Part(cut(self.columns, rows), cut(self.target, rows), weights[rows], study)
            for rows in starmap(slice, pairwise(ends))
        ]

    def filtered(self, rows: np.ndarray) -> np.ndarray:
        return self.filter(rows) if self.filter else rows

    def transposed(self, rows: np.ndarray) -> np.ndarray:
        """Apply the filter's transpose, which moves it off the terms of a product."""
        return self.filter.transposed(rows) if self.filter else rows

    def values(self, feature: int) -> np.ndarray:
        return self.keep_latest("values", feature, lambda: self.columns.values(feature))

    def unbroken(self, feature: int) -> np.ndarray:
        """Return the `values`, bridged in time: a filter would see a gap as a jump."""
        values, timeline = self.values(feature), self.study.time
        return values if timeline is None else timeline.bridged(values)

    def keep(self, owner: Any, make: Callable[["Part"], Kept]) -> Kept:
        """Return ``make(self)``, which is made once while `owner` lives."""
        kept = self._kept.setdefault(owner, {})
        if make.__name__ not in kept:
            kept[make.__name__] = make(self)
        return kept[make.__name__]

    def keep_latest(
        self, role: Hashable, key: Hashable, make: Callable[[], Kept]
    ) -> Kept:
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
    is_filtered: bool = False

    def total(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        """Add up ``function(*arguments, part)``: numbers, arrays or tuples of them."""

    def some(self, function: Callable[..., Kept], *arguments: Any) -> Kept:
        """Return ``function(*arguments, part)`` for one part that is like the rest."""

    def each(self, function: Callable[[Any], Kept], items: list[Any]) -> list[Kept]:
        """Map `function` over `items`. The calls may share the cost of their totals."""
        return [function(item) for item in items]

    def forget(self) -> None:
        """Free the rows of all terms and models. They are made again if wanted."""
        return None

    def hold(self, features: Iterable[int]) -> None:
        """Give parts the values of these features, and not only their codes."""
        return None

    def expect(self, features: np.ndarray, log_p: np.ndarray) -> None:
        """Note which features are likely to be held next: those with a low ln p."""
        return None


class InMemory(Sample):
    """One part, which keeps what it has worked out, and has all values at hand."""

    cheap_size = 0.0

    def __init__(self, part: Part) -> None:
        self.columns, self.target = part.columns, part.target
        self._part, self.n = part, float(part.weights.sum())
        self.is_filtered = part.filter is not None

    def total(self, function: Callable[..., Sums], *arguments: Any) -> Sums:
        if len(pieces := self._part.pieces) == 1:
            return self.some(function, *arguments)
        with one_blas_thread():
            each = partial(function, *arguments)
            return add_up(thread_map(each, pieces, self._part.n_threads))

    def some(self, function: Callable[..., Kept], *arguments: Any) -> Kept:
        return function(*arguments, self._part)

    def forget(self) -> None:
        for part in self._part, *self._part.pieces:
            part._latest.clear()


@singledispatch
def sample_of(columns: Any, target: Any, n_threads: int) -> Any:
    """Return the `Sample` of these columns. Other kinds of column register theirs."""
    return InMemory(Part(columns, target, columns.row_weights, target.study, n_threads))
