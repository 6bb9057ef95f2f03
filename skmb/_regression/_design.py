"""The design matrix: the value of each of a model's terms in each row."""

import weakref
from collections.abc import Sequence
from functools import partial

import numpy as np

from skmb._regression._sample import Part
from skmb._regression._terms import Tabulated, Terms
from skmb._stats import row_products, row_sums

# More terms of one feature than this are quicker to sum by its codes than to spell out.
_MOST_SPELLED = 12


class Store:
    """A row of numbers for each term, in one matrix that grows in place.

    Models that share terms share these rows. No view of them may leave this class.
    """

    def __init__(self, width: int, dtype: type = np.float64) -> None:
        self._rows: np.ndarray = np.empty((0, width), dtype)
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
        return row_products(variables, self._rows[: places.max() + 1])[:, places]

    def combined(
        self, places: np.ndarray, coefficients: np.ndarray, columns: slice = slice(None)
    ) -> np.ndarray:
        """Return ``coefficients @ self.take(places)``, with no copy of the rows."""
        spread = np.zeros((len(coefficients), places.max(initial=0) + 1))
        spread[:, places] = coefficients
        return row_sums(spread, self._rows[: spread.shape[1], columns])


class Design:
    """That of one part, with a row for each term."""

    def __init__(self, terms: tuple[Terms, ...], part: Part) -> None:
        self._part = weakref.proxy(part)  # It keeps this design.
        self._coded: list[tuple[slice, Tabulated]] = []
        spelled, positions, self._size = [], list[int](), 0
        for each in terms:
            start, self._size = self._size, self._size + each.size
            if each.size > _MOST_SPELLED and isinstance(each, Tabulated):
                self._coded.append((slice(start, self._size), each))
            else:
                spelled.append(each)
                positions += range(start, self._size)
        empty = partial(Store, len(part.weights), part.precision)
        self._store = part.keep_latest("store", None, empty)
        for each in self._store.lacking(spelled):
            self._store.add(each, each.evaluate(part))
        self._spelled, self._places = np.array(positions), self._store.places(spelled)

    def rows(self, start: int = 0) -> np.ndarray:
        """Spell out the terms from this one on."""
        first = self._spelled.searchsorted(start)
        found = self._store.take(self._places[first:])
        for at, each in self._coded:
            if at.start >= start:
                before, after = np.split(found, [at.start - start])
                found = np.vstack([before, each.evaluate(self._part), after])
        return found

    def times(self, variables: np.ndarray) -> np.ndarray:
        """Return the product of each of `variables` with each term."""
        found = np.empty((len(variables), self._size))
        found[:, self._spelled] = self._store.times(self._places, variables)
        for at, each in self._coded:
            sums = each.cells.sums(variables, each.table.shape[1], self._part)
            found[:, at] = sums @ each.table.T
        return found

    def times_and_grown(
        self, variables: np.ndarray, start: int, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `times`, and the Gram matrix from row `start` on, in one pass."""
        k = len(variables)
        if start < self._size:
            variables = np.concatenate([variables, self.rows(start) * weights])
        products = self.times(variables)
        return products[:k], products[k:]

    def combined(self, coefficients: np.ndarray) -> np.ndarray:
        """Return a sum of the terms for each row of `coefficients`."""
        found = self._store.combined(self._places, coefficients[:, self._spelled])
        for at, each in self._coded:
            table = coefficients[:, at] @ each.table
            found += table.take(each.cells.codes(self._part), axis=1)
        return found
