"""Terms: the functions of columns that a regression is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skmb._regression._sample import Part
from skmb._stats import sums_by_code


class Terms:
    """Some functions of one or more features, each of about unit variance."""

    features: frozenset[int] = frozenset()
    size: int = 1

    def evaluate(self, part: Part) -> np.ndarray:
        """Return each function's value in each of the part's rows."""
        raise NotImplementedError

    def as_fitted(self, part: Part) -> np.ndarray:
        """Return those values through the part's filter, if it has one."""
        if part.study.time is None:
            return self.evaluate(part)
        # The variance in time reads them a second time, so they are kept.
        return part.keep_latest(
            "fitted", self, lambda: part.filtered(self.evaluate(part))
        )

    def changed(self, change: Callable[["Terms"], "Terms"]) -> "Terms":
        """Apply `change` to these terms or, of a product, to each factor."""
        return change(self)


@dataclass(frozen=True)
class Intercept(Terms):
    def evaluate(self, part: Part) -> np.ndarray:
        return np.ones((1, len(part.weights)))


class WeightCurve(Terms):
    """A broken line in the log of the rows' weights, whose mean is 1."""

    _knots = np.arange(-4, 2.5, 0.5)
    size = len(_knots) + 1

    def evaluate(self, part: Part) -> np.ndarray:
        logs = np.log(part.weights)
        return np.vstack([logs, np.maximum(logs - self._knots[:, None], 0)])


class Given(Terms):
    """Terms that no column holds. It needs the rows in memory."""

    def __init__(self, rows: np.ndarray) -> None:
        self._rows, self.size = rows, len(rows)

    def evaluate(self, part: Part) -> np.ndarray:
        return self._rows


def pooled_cells(own: np.ndarray) -> np.ndarray:
    """Give each level that `own` marks a cell, and all others one more."""
    return np.where(own, own.cumsum() - 1, own.sum())


@dataclass(frozen=True, eq=False)
class Cells:
    """A feature's levels or bins, split further at `cuts` of its values."""

    feature: int
    cuts: np.ndarray | None = None
    pooled: np.ndarray | None = None
    """The cell of each level, if the rare ones share the last."""

    def codes(self, part: Part) -> np.ndarray:
        return part.keep(self, self.read)

    def sums(self, variables: np.ndarray, size: int, part: Part) -> np.ndarray:
        """Add up each of `variables` within each of `size` cells."""
        return sums_by_code(self.codes(part), variables, size)

    def read(self, part: Part) -> np.ndarray:
        """Return the `codes`, and keep nothing."""
        codes = part.columns.codes(self.feature).astype(np.intp)
        if self.pooled is not None:
            return self.pooled[codes]
        if self.cuts is not None:
            # Both numbers rise with the value, so their sum tells all cells apart.
            codes += np.searchsorted(self.cuts, part.values(self.feature))
        return codes


class Tabulated(Terms):
    """Functions of one feature's cell, which the rows of `table` give."""

    def __init__(self, cells: Cells, table: np.ndarray) -> None:
        self.cells, self.table = cells, table
        self.features, self.size = frozenset([cells.feature]), len(table)

    def evaluate(self, part: Part) -> np.ndarray:
        return self.table.take(self.cells.codes(part), axis=1)

    def filtered_variance(self, part: Part) -> float:
        """Return about the mean of these orthonormal terms', from that of their sum."""
        total = self.table.sum(axis=0, keepdims=True).take(self.cells.codes(part), 1)
        return float(part.filtered(total).var() / self.size)


class Interpolated(Terms):
    """Tabulated terms, as a broken line in the values, with `heights` at `knots`."""

    def __init__(
        self,
        terms: Tabulated,
        heights: np.ndarray,
        knots: np.ndarray,
        apart: np.ndarray,
    ) -> None:
        """The codes that stand `apart` keep their own rows of the table."""
        self._terms, self._heights = terms, heights
        self._knots, self._apart = knots, apart
        self.features, self.size = terms.features, terms.size

    def evaluate(self, part: Part) -> np.ndarray:
        table, knots, cells = self._terms.table, self._knots, self._terms.cells
        values, codes = part.unbroken(cells.feature), cells.codes(part)
        rows = table.take(codes, axis=1)
        # A missing value that was bridged adds its place on the line to its own term.
        missing = np.isnan(part.values(cells.feature))
        on_line = np.isfinite(values) & (missing | ~self._apart[codes])
        piece = np.clip(knots.searchsorted(values[on_line]) - 1, 0, len(knots) - 2)
        share = (values[on_line] - knots[piece]) / np.diff(knots)[piece]
        low, high = self._heights[:, piece], self._heights[:, piece + 1]
        rows[:, on_line] = (
            rows[:, on_line] * missing[on_line] + low + share * (high - low)
        )
        return rows


class Values(Terms):
    """A feature's standardized values within `limits`, and 0 where it is missing."""

    def __init__(
        self,
        feature: int,
        mean: float,
        deviation: float,
        limits: tuple[float, float] = (-np.inf, np.inf),
    ) -> None:
        self.feature, self.features = feature, frozenset([feature])
        self._mean, self._deviation, self._limits = mean, deviation, limits

    def evaluate(self, part: Part) -> np.ndarray:
        values = part.unbroken(self.feature).clip(*self._limits)
        # Divided first, a difference cannot overflow.
        values = values / self._deviation - self._mean / self._deviation
        values[np.isnan(values)] = 0
        return values[None]


class Product(Terms):
    """Each of some terms times each of some others."""

    def __init__(self, first: Terms, second: Terms) -> None:
        self._factors = first, second
        self.features = first.features | second.features
        self.size, self._hash = first.size * second.size, hash(self._factors)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Product) and self._factors == other._factors

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Product, self._factors  # Hashes differ between processes.

    def changed(self, change: Callable[[Terms], Terms]) -> Terms:
        return Product(*(factor.changed(change) for factor in self._factors))

    def evaluate(self, part: Part) -> np.ndarray:
        first, second = (factor.evaluate(part) for factor in self._factors)
        return (first[:, None] * second).reshape(self.size, len(part.weights))
