"""The design matrix: the value of each of some terms in each row."""

import weakref
from collections.abc import Sequence
from functools import partial

import numpy as np

from skmb._regression._sample import Part
from skmb._regression._terms import Tabulated, Terms
from skmb._stats import add_by_code, add_row_sums, cross_sums, row_products

# More terms of one feature than this are quicker to sum by its codes than to spell out.
_MOST_SPELLED = 12
# So many spelled terms are copied at a time.
_AT_ONCE = 32


class Store:
    """A row of numbers for each term, in one matrix that grows in place.

    Models that share terms share these rows. No view of them may leave this class.
    """

    def __init__(self, width: int, dtype: type = np.float64) -> None:
        self._rows: np.ndarray = np.empty((0, width), dtype)
        self._places: dict[Terms, range] = {}

    def lacking(self, terms: Sequence[Terms]) -> list[Terms]:
        return [each for each in dict.fromkeys(terms) if each not in self._places]

    def add(self, terms: Terms, rows: np.ndarray) -> None:
        start, width = self._rows.shape
        self._rows.resize((start + terms.size, width), refcheck=False)
        self._rows[start:], self._places[terms] = rows, range(start, len(self._rows))

    def places(self, terms: Sequence[Terms]) -> np.ndarray:
        return np.array([i for each in terms for i in self._places[each]], np.intp)

    def take(self, places: np.ndarray, columns: np.ndarray | None = None) -> np.ndarray:
        if columns is None:
            return self._rows[places]
        return self._rows[places[:, None], columns]

    def times(self, places: np.ndarray, variables: np.ndarray) -> np.ndarray:
        """Return ``variables @ self.take(places).T``, with no copy of the rows."""
        return row_products(variables, self._rows, places)

    def combined(self, places: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """Return ``coefficients @ self.take(places)``, with no copy of the rows."""
        sums = np.zeros((len(coefficients), self._rows.shape[1]))
        add_row_sums(coefficients, self._rows, places, sums)
        return sums


class Design:
    """That of one part, with a row for each term.

    Those of a model stay in the part's store. Others, which soon go, have their own.
    """

    def __init__(
        self, terms: Sequence[Terms], part: Part, lasting: bool = True
    ) -> None:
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
        if lasting:
            empty = partial(Store, len(part.weights), part.precision)
            self._store = part.keep_latest("store", None, empty)
        else:
            self._store = Store(len(part.weights))
        for each in self._store.lacking(spelled):
            self._store.add(each, each.evaluate(part))
        self._spelled = np.array(positions, np.intp)
        self._places = self._store.places(spelled)

    def rows(self) -> np.ndarray:
        """Spell out all terms."""
        rows = np.empty((self._size, len(self._part.weights)))
        rows[self._spelled] = self._store.take(self._places)
        for at, each in self._coded:
            rows[at] = each.evaluate(self._part)
        return rows

    def times(self, variables: np.ndarray) -> np.ndarray:
        """Return the product of each of `variables` with each term."""
        spelled = self._store.times(self._places, variables)
        if not self._coded:
            return spelled
        products = np.empty((len(variables), self._size))
        products[:, self._spelled] = spelled
        for at, each in self._coded:
            sums = each.cells.sums(variables, each.table.shape[1], self._part)
            products[:, at] = sums @ each.table.T
        return products

    def combined(self, coefficients: np.ndarray) -> np.ndarray:
        """Return a sum of the terms for each row of `coefficients`."""
        sums = self._store.combined(self._places, coefficients[:, self._spelled])
        for at, each in self._coded:
            table = coefficients[:, at] @ each.table
            add_by_code(each.cells.codes(self._part), table, sums)
        return sums

    def products(
        self, other: "Design", weights: np.ndarray, start: int = 0
    ) -> np.ndarray:
        """Return the weighted products of the terms from `start` on with `other`'s."""
        products = np.empty((self._size - start, other._size))
        for first in range(
            self._spelled.searchsorted(start), len(self._places), _AT_ONCE
        ):
            some = slice(first, first + _AT_ONCE)
            rows = self._store.take(self._places[some]) * weights
            products[self._spelled[some] - start] = other.times(rows)
        for at, each in self._coded:
            if at.start >= start:
                own = slice(at.start - start, at.stop - start)
                products[own] = each.table @ other._sums_by_cell(each, weights)
        return products

    def _sums_by_cell(self, terms: Tabulated, weights: np.ndarray) -> np.ndarray:
        """Return the weighted sum of each term here, in each cell of those `terms`."""
        part, size = self._part, terms.table.shape[1]
        sums, codes = np.empty((size, self._size)), terms.cells.codes(part)
        for first in range(0, len(self._places), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            rows = self._store.take(self._places[some]) * weights
            sums[:, self._spelled[some]] = terms.cells.sums(rows, size, part).T
        for at, each in self._coded:
            sums[:, at] = cross_sums(
                codes, size, each.cells.codes(part), weights, each.table
            )
        return sums
