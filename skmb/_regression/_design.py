"""The design matrix: the value of each of some terms in each row."""

import weakref
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from skmb._regression._sample import Part
from skmb._regression._terms import Tabulated, Terms
from skmb._stats import add_by_code, add_row_sums, cross_sums, row_products

# More terms of one feature than this are quicker to sum by its codes than to spell out.
_MOST_SPELLED = 12
# So many spelled terms are copied at a time, and so many of any kind spelled out.
_AT_ONCE, _FEW = 16, 4


class Store:
    """A row of numbers for each term, in one matrix that grows in place.

    Models that share terms share these rows. No view of them may leave this class.
    """

    def __init__(self, width: int, dtype: type = np.float64) -> None:
        self._rows: np.ndarray = np.empty((0, width), dtype)
        self._places: dict[Terms, range] = {}
        self._size = 0

    def lacking(self, terms: Sequence[Terms]) -> list[Terms]:
        return [each for each in dict.fromkeys(terms) if each not in self._places]

    def make_room(self, count: int) -> None:
        """Growing may copy all rows, so it leaves room for a few more."""
        shape = (self._size + count) * 9 // 8, self._rows.shape[1]
        if not self._size:
            self._rows = np.empty(shape, self._rows.dtype)
        elif self._size + count > len(self._rows):
            self._rows.resize(shape, refcheck=False)

    def add(self, terms: Terms, rows: np.ndarray) -> None:
        if (own := range(self._size, self._size + terms.size)).stop > len(self._rows):
            self.make_room(terms.size)
        self._rows[own.start : own.stop] = rows
        self._places[terms], self._size = own, own.stop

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
        if lacking := self._store.lacking(spelled):
            self._store.make_room(sum(each.size for each in lacking))
        for each in lacking:
            self._store.add(each, each.evaluate(part))
        self._spelled = np.array(positions, np.intp)
        self._places = self._store.places(spelled)

    @staticmethod
    def fitted(terms: Sequence[Terms], part: Part, lasting: bool = True) -> "Design":
        """Return the design as a model takes it: through the part's filter, if any."""
        return (FilteredDesign if part.filter else Design)(terms, part, lasting)

    def batches(self, start: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the positions and rows of a few terms at a time, from `start` on."""
        for at in range(self._spelled.searchsorted(start), len(self._places), _FEW):
            some = slice(at, at + _FEW)
            yield self._spelled[some], self._store.take(self._places[some])
        for own, each in self._coded:
            for at in range(max(start - own.start, 0), each.size, _FEW):
                rows = each.table[at : at + _FEW].take(each.cells.codes(self._part), 1)
                yield own.start + at + np.arange(len(rows)), rows

    def rows(self) -> np.ndarray:
        """Spell out all terms."""
        rows = np.empty((self._size, len(self._part.weights)))
        rows[self._spelled] = self._store.take(self._places)
        for at, each in self._coded:
            rows[at] = each.evaluate(self._part)
        return rows

    def times(self, variables: np.ndarray, stop: int | None = None) -> np.ndarray:
        """Return the product of each of `variables` with each term before `stop`."""
        spelled, coded = self._before(stop := stop or self._size)
        of_spelled = self._store.times(self._places[spelled], variables)
        if not coded:
            return of_spelled
        products = np.empty((len(variables), stop))
        products[:, self._spelled[spelled]] = of_spelled
        for at, each in coded:
            sums = each.cells.sums(variables, each.table.shape[1], self._part)
            products[:, at] = sums @ each.table.T
        return products

    def combined(self, coefficients: np.ndarray) -> np.ndarray:
        """Return a sum of the terms for each row of `coefficients`."""
        return self.unfiltered(coefficients)

    def unfiltered(self, coefficients: np.ndarray) -> np.ndarray:
        sums = self._store.combined(self._places, coefficients[:, self._spelled])
        for at, each in self._coded:
            table = coefficients[:, at] @ each.table
            add_by_code(each.cells.codes(self._part), table, sums)
        return sums

    def gram(self, weights: np.ndarray, start: int = 0) -> np.ndarray:
        """Return the weighted products of the terms from `start` on with all."""
        products = np.zeros((self._size - start, self._size))
        if start < self._size:
            # The matrix is symmetric, so only its lower half takes the rows.
            self._fill(products, self, weights, start)
            own = products[:, start:]
            for i in range(1, len(own)):
                own[:i, i] = own[i, :i]
        return products

    def products(
        self, other: "Design", weights: np.ndarray, stop: int | None = None
    ) -> np.ndarray:
        """Return the weighted products of the terms before `stop` with `other`'s."""
        products = np.empty((self._size if stop is None else stop, other._size))
        self._fill(products, other, weights)
        return products

    def _fill(
        self, products: np.ndarray, other: "Design", weights: np.ndarray, start: int = 0
    ) -> None:
        spelled, coded = self._before(start + len(products))
        for some in self._slices(int(self._spelled.searchsorted(start)), spelled.stop):
            positions = self._spelled[some]
            stop = positions[-1] + 1 if other is self else other._size
            rows = self._store.take(self._places[some]) * weights
            products[positions - start, :stop] = other.times(rows, stop)
        for at, each in coded:
            if at.start >= start:
                stop = at.stop if other is self else other._size
                sums = other._sums_by_cell(each, weights, stop)
                products[at.start - start : at.stop - start, :stop] = each.table @ sums

    def _sums_by_cell(
        self, terms: Tabulated, weights: np.ndarray, stop: int
    ) -> np.ndarray:
        """Return the weighted sums of the terms before `stop`, by cell of `terms`."""
        part, size = self._part, terms.table.shape[1]
        sums, codes = np.empty((size, stop)), terms.cells.codes(part)
        spelled, coded = self._before(stop)
        for some in self._slices(0, spelled.stop):
            rows = self._store.take(self._places[some]) * weights
            sums[:, self._spelled[some]] = terms.cells.sums(rows, size, part).T
        for at, each in coded:
            others = each.cells.codes(part)
            sums[:, at] = cross_sums(codes, size, others, weights, each.table)
        return sums

    def _before(self, stop: int) -> tuple[slice, list[tuple[slice, Tabulated]]]:
        coded = [(at, each) for at, each in self._coded if at.stop <= stop]
        return slice(stop - sum(each.size for _, each in coded)), coded

    @staticmethod
    def _slices(start: int, stop: int) -> Iterator[slice]:
        return (
            slice(at, min(at + _AT_ONCE, stop)) for at in range(start, stop, _AT_ONCE)
        )


class FilteredDesign(Design):
    """Stores the terms as they are, and filters the other side of each product."""

    def batches(self, start: int = 0) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for positions, rows in super().batches(start):
            yield positions, self._part.filtered(rows.astype(float))

    def rows(self) -> np.ndarray:
        return self._part.filtered(super().rows())

    def times(self, variables: np.ndarray, stop: int | None = None) -> np.ndarray:
        return super().times(self._part.transposed(variables), stop)

    def combined(self, coefficients: np.ndarray) -> np.ndarray:
        return self._part.filtered(self.unfiltered(coefficients))

    def _fill(
        self, products: np.ndarray, other: Design, weights: np.ndarray, start: int = 0
    ) -> None:
        for positions, rows in self.batches(start) if len(products) else ():
            if (wanted := positions < start + len(products)).any():
                products[positions[wanted] - start] = other.times(
                    rows[wanted] * weights
                )
