"""Tell copies of a row from rows that are equal by chance.

Where chance makes rows equal, it also makes *near misses*: rows that differ in only one
column. Copying makes none. So the near misses say how many repeats chance explains,
however the columns depend on each other. ``docs/method.rst`` states the rule.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, permutations
from math import isqrt
from typing import NamedTuple

import numpy as np
import pandas as pd

from skmb._columns._hashes import hash_rows, identifiers
from skmb._columns._table import Table
from skmb._columns._validation import MAX_DISCRETE_VALUES

# Real tables have some repeats that nothing explains, and so few do little harm.
_USUAL_SHARE, _USUAL_NUMBER = 0.2, 10
# A large table is screened on a sample of at least so many rows. It grows as in the
# birthday problem: if every row had one copy, so many sampled rows would meet theirs.
_LEAST_SAMPLE, _MATCHES = 8000, 256


class Copies(NamedTuple):
    """Which rows are one observation."""

    units: np.ndarray
    """For each row, a code that it shares with its copies."""
    ranks: np.ndarray
    """Of copies that differ in an identifier, the one of least rank stands for all."""

    def take(self, rows: np.ndarray) -> "Copies":
        return Copies(self.units[rows], self.ranks[rows])

    def merge(self, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return one row of each observation that has weight, and all its weight."""
        order = np.argsort(self.ranks, kind="stable")
        rows = np.sort(order[np.unique(self.units[order], return_index=True)[1]])
        totals = np.bincount(self.units, weights)[self.units[rows]].astype(float)
        return rows[totals > 0], totals[totals > 0]


class Repeats(NamedTuple):
    """What a table's repeated rows come to. Both fields add up over partitions."""

    surplus: np.ndarray
    """For each class and then for all, the repeated rows past chance and allowance."""
    n_relisted: int = 0
    """The rows that equal an earlier one, if repeats are many enough to matter."""

    @property
    def copied(self) -> bool:
        return bool((self.surplus > 0).any())


@dataclass(frozen=True)
class CountedRows:
    """Rows that are equal if they agree in `features`, `target` and `groups`."""

    table: Table
    features: np.ndarray
    target: Table | None = None
    groups: np.ndarray | None = None
    counts: np.ndarray | None = None
    """How many times each row is there, if not once."""

    def find_copies(self) -> tuple[Repeats, Copies | None]:
        """Return what the repeats come to, and the copies if that is what they are."""
        n_rows = self.table.shape[0]
        used = np.arange(n_rows) if self.counts is None else np.flatnonzero(self.counts)
        if (size := max(_LEAST_SAMPLE, isqrt(_MATCHES * len(used)))) < len(used):
            sample = np.random.default_rng(0).choice(used, size, False, shuffle=False)
            # With half the allowance, so that a close call is left to all the rows.
            found, _ = self.repeats(np.sort(sample), size / len(used), allowance=0.5)
            if not found.copied:
                return found, None
        found, copies = self.repeats(used)
        if copies is None:
            return found, None
        units, ranks = n_rows + np.arange(n_rows), np.zeros(n_rows, np.uint64)
        units[used], ranks[used] = copies
        return found, Copies(units, ranks)

    def repeats(
        self,
        rows: np.ndarray,
        share: float = 1.0,
        classes: tuple[np.ndarray, int] | None = None,
        allowance: float = 1.0,
    ) -> tuple[Repeats, Copies | None]:
        """Apply the rule to `rows`, which are a random `share` of a table's.

        `classes` are their codes of y, and the number of those. Each step lowers a
        bound on the surplus, so most tables are cleared after a few columns.
        """
        table, features = self.table, self.features
        codes, n_classes = classes or self._classes(rows)
        counts = None if self.counts is None else self.counts[rows]

        def surplus(distinct: np.ndarray, repeated: np.ndarray) -> np.ndarray:
            each = repeated - allowance * _USUAL_SHARE
            sums = np.append(np.bincount(codes[distinct], each, n_classes), each.sum())
            return sums - allowance * _USUAL_NUMBER * share

        outcomes, inputs = self._outcomes(rows), self._groups(rows)
        named = np.zeros(len(features), bool)
        for batch in _growing_batches(len(features)):
            # A join may give each copy an identifier of its own.
            if counts is None or counts.max() == 1:
                named[batch] = identifiers(table, rows, features[batch])
            inputs += hash_rows(table, rows, features[batch][~named[batch]])
            units, distinct = _distinct(inputs + outcomes)
            totals = np.bincount(units, counts)
            if not (found := Repeats(surplus(distinct, totals // 2 / share))).copied:
                return found, None

        # A sample keeps a row's weight, but only a share of the rows that equal it.
        sizes = np.bincount(units)
        repeated = np.where(totals > sizes, 1, (sizes > 1) / share)
        by_target = _expected(inputs[distinct], outcomes[distinct], share)
        rest = self._groups(rows[distinct])
        # A class may follow from the features, and then changes along with them.
        if n_classes == 1 or self.target is None or self.target.shape[1] > 1:
            rest += outcomes[distinct]
        terms = _near_misses(table, rows[distinct], features[~named], rest, share)
        for by_features in accumulate(terms, initial=np.zeros(len(distinct))):
            # One near miss in a rare value would otherwise explain the whole table.
            expected = by_target + np.minimum(by_features, 1 / share)
            # Twice, since columns that change only together leave no near miss.
            left = repeated - 2 * expected
            found = Repeats(surplus(distinct, left), len(rows) - len(distinct))
            if not found.copied:
                return found, None
        return found, Copies(units, hash_rows(table, rows, features[named]))

    def _classes(self, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """Return the classes of y's first column, or else one class for all."""
        if self.target is not None:
            codes, distinct = pd.factorize(self.target.column_at(0, rows).values)
            if len(distinct) <= MAX_DISCRETE_VALUES:
                return codes, len(distinct)
        return np.zeros(len(rows), np.int64), 1

    def _outcomes(self, rows: np.ndarray) -> np.ndarray:
        if self.target is None:
            return np.zeros(len(rows), np.uint64)
        return hash_rows(self.target, rows, np.arange(self.target.shape[1]), seed=1)

    def _groups(self, rows: np.ndarray) -> np.ndarray:
        if self.groups is None:
            return np.zeros(len(rows), np.uint64)
        return pd.util.hash_array(self.groups[rows])


def _growing_batches(width: int) -> Iterator[slice]:
    """One quantity often tells all rows apart, but it takes a dozen small codes."""
    start, stop = 0, 1
    while start < max(width, 1):
        yield slice(start, stop)
        start, stop = stop, 2 * stop + 12


def _distinct(hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a code for each hash, and a position of each code."""
    codes, distinct = pd.factorize(hashes)
    rows = np.empty(len(distinct), np.int64)
    rows[codes] = np.arange(len(codes))
    return codes, rows


def _n_equal(hashes: np.ndarray) -> np.ndarray:
    """Return how many of the others equal each hash."""
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes] - 1


def _expected(rest: np.ndarray, column: np.ndarray, share: float) -> np.ndarray:
    """Return the repeats that each distinct row's near misses in one `column` imply.

    They agree with it in the `rest`. Each counts as the odds of the row's own value.
    """
    alike = _n_equal(column)
    unlike = np.maximum(len(column) - 1 - alike, 1)
    n_near = _n_equal(rest) - _n_equal(rest + column)
    return n_near * (1 + alike / share) / unlike


def _near_misses(
    table: Table, rows: np.ndarray, features: np.ndarray, rest: np.ndarray, share: float
) -> Iterator[np.ndarray]:
    """Yield `_expected` for the `features` in which distinct `rows` have near misses.

    `rest` hashes all other columns. Halving skips whole blocks that have none.
    """
    if len(features) == 0 or not _n_equal(rest).any():
        return
    if len(features) == 1:
        yield _expected(rest, hash_rows(table, rows, features), share)
        return
    for own, others in permutations(np.array_split(features, 2)):
        hashes = rest + hash_rows(table, rows, others)
        yield from _near_misses(table, rows, own, hashes, share)
