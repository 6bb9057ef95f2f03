"""Terms: the functions of columns that a regression is made of."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skmb._regression._sample import Part


class Terms:
    """Some functions of one or more features, each of about unit variance."""

    features: frozenset[int] = frozenset()
    size: int = 1

    def evaluate(self, part: Part) -> np.ndarray:
        """Return each function's value in each of the part's rows."""
        raise NotImplementedError


class Intercept(Terms):
    def evaluate(self, part: Part) -> np.ndarray:
        return np.ones((1, len(part.weights)))


@dataclass(frozen=True, eq=False)
class Cells:
    """A feature's levels or bins, split further at `cuts` of its values."""

    feature: int
    cuts: np.ndarray | None = None

    def codes(self, part: Part) -> np.ndarray:
        return part.keep(self, self._codes)

    def _codes(self, part: Part) -> np.ndarray:
        codes = part.columns.codes(self.feature)
        if self.cuts is not None:
            # Both numbers rise with the value, so their sum tells all cells apart.
            codes += np.searchsorted(self.cuts, part.columns.values(self.feature))
        return codes.astype(np.min_scalar_type(codes.max()))


class Tabulated(Terms):
    """Functions of one feature's cell, which the rows of `table` give."""

    def __init__(self, cells: Cells, table: np.ndarray) -> None:
        self.cells, self.table = cells, table
        self.features, self.size = frozenset([cells.feature]), len(table)

    def evaluate(self, part: Part) -> np.ndarray:
        return self.table.take(self.cells.codes(part), axis=1)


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
        values = part.columns.values(self.feature).clip(*self._limits)
        # Divided first, a difference cannot overflow.
        values = values / self._deviation - self._mean / self._deviation
        values[np.isnan(values)] = 0
        return values[None]


class Product(Terms):
    """Each of some terms times each of some others."""

    def __init__(self, first: Terms, second: Terms) -> None:
        self._factors = first, second
        self.features = first.features | second.features
        self.size = first.size * second.size

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Product) and self._factors == other._factors

    def __hash__(self) -> int:
        return hash(self._factors)

    def evaluate(self, part: Part) -> np.ndarray:
        first, second = (factor.evaluate(part) for factor in self._factors)
        return (first[:, None] * second).reshape(self.size, len(part.weights))


class Store:
    """A row of numbers for each term, in one matrix that grows in place.

    Models that share terms share these rows. No view of them may leave this class.
    """

    def __init__(self, width: int) -> None:
        self._rows = np.empty((0, width))
        self._places: dict[Terms, range] = {}

    def lacking(self, terms: Sequence[Terms]) -> list[Terms]:
        return [each for each in terms if each not in self._places]

    def add(self, terms: Terms, rows: np.ndarray) -> None:
        start, width = self._rows.shape
        self._rows.resize((start + terms.size, width), refcheck=False)
        self._rows[start:], self._places[terms] = rows, range(start, len(self._rows))

    def places(self, terms: Sequence[Terms]) -> np.ndarray:
        return np.array([i for each in terms for i in self._places[each]], np.intp)

    def take(self, places: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        if columns is None:
            return self._rows[places]
        return self._rows[np.ix_(places, columns)]

    def times(self, places: np.ndarray, variables: np.ndarray) -> np.ndarray:
        """Return ``variables @ self.take(places).T``, with no copy of the rows."""
        return (variables @ self._rows[: places.max() + 1].T)[:, places]

    def combined(self, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return ``coefficients @ self.take(places)``, with no copy of the rows."""
        spread = np.zeros((len(coefficients), places.max() + 1))
        spread[:, places] = coefficients
        return spread @ self._rows[: spread.shape[1]]


class Design:
    """The values of a model's terms in the rows of a part."""

    def __init__(self, terms: tuple[Terms, ...], part: Part) -> None:
        self._store = part.keep_latest("store", None, lambda: Store(len(part.weights)))
        for each in self._store.lacking(terms):
            self._store.add(each, each.evaluate(part))
        self._places = self._store.places(terms)

    @classmethod
    def of(cls, terms: tuple[Terms, ...], part: Part) -> "Design":
        return part.keep_latest("design", terms, lambda: cls(terms, part))

    def rows(self, start: int = 0) -> np.ndarray:
        return self._store.take(self._places[start:])

    def times(self, variables: np.ndarray) -> np.ndarray:
        """Return the product of each of `variables` with each term."""
        return self._store.times(self._places, variables)

    def combined(self, coefficients: np.ndarray) -> np.ndarray:
        """Return a sum of the terms for each row of `coefficients`."""
        return self._store.combined(self._places, coefficients)
