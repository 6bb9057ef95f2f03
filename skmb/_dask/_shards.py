"""The encoded partitions, which the workers keep for the rounds of a search."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from skmb._columns import MAX_NARROW_LEVELS, Codes, Column, Table
from skmb._dask._partitions import Partitions
from skmb._dask._rows import Rows
from skmb._dask._summary import floats

# Whenever the table is read, the values of this many likely members are kept too.
_N_SPARE = 8
# Rounds that read at most this share of the columns get a copy of those alone.
_NARROW = 0.25


@dataclass(frozen=True)
class Block(Codes):
    """The codes of some rows, and the values of a few of their columns."""

    matrix: np.ndarray
    held: dict[int, np.ndarray]

    def values(self, feature: int) -> np.ndarray:
        return self.held[feature]

    def take(self, rows: slice | np.ndarray) -> "Block":
        wide = {j: codes[rows] for j, codes in self.wide.items()}
        held = {j: values[rows] for j, values in self.held.items()}
        return replace(self, matrix=self.matrix[rows], wide=wide, held=held)

    def only(self, features: frozenset[int]) -> "Block":
        """Return a block that has just the `codes` and `values` of these columns."""
        wide = {j: self.wide.get(j, self.matrix[:, j]).copy() for j in features}
        held = {j: self.held[j] for j in features & self.held.keys()}
        empty = np.empty((len(self.matrix), 0), np.uint8)
        return replace(self, matrix=empty, wide=wide, held=held)

    @staticmethod
    def join(blocks: "Sequence[Block]") -> "Block":
        first, matrix = blocks[0], np.concatenate([each.matrix for each in blocks])
        wide = {j: np.concatenate([b.wide[j] for b in blocks]) for j in first.wide}
        held = {j: np.concatenate([b.held[j] for b in blocks]) for j in first.held}
        return replace(first, matrix=matrix, wide=wide, held=held)

    def __sizeof__(self) -> int:
        """Tell Dask what this costs to keep or to move."""
        arrays = self.matrix, *self.wide.values(), *self.held.values()
        return sum(array.nbytes for array in arrays)


class Shard(NamedTuple):
    columns: Block
    target: Block
    weights: np.ndarray | None

    @property
    def n_rows(self) -> int:
        return len(self.target.matrix)

    @property
    def row_weights(self) -> np.ndarray:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def take(self, rows: slice | np.ndarray) -> "Shard":
        weights = None if self.weights is None else self.weights[rows]
        return Shard(self.columns.take(rows), self.target.take(rows), weights)

    def split(self, size: int) -> "Iterator[Shard]":
        return (self.take(slice(at, at + size)) for at in range(0, self.n_rows, size))

    @staticmethod
    def join(shards: "list[Shard]") -> "Shard":
        columns, targets, weights = zip(*shards, strict=True)
        joined = None if weights[0] is None else np.concatenate(weights)
        return Shard(Block.join(columns), Block.join(targets), joined)


class Encoder(NamedTuple):
    """Gives a value the same code in every partition."""

    coders: dict[int, Callable[[Column], np.ndarray]]
    """Of the columns that vary."""
    origins: list[Any]
    n_levels: np.ndarray

    def encode(self, table: Table, held: frozenset[int]) -> Block:
        by_column, wide, values = np.zeros(table.shape[::-1], np.uint8), {}, {}
        for j, code in self.coders.items():
            column = table.column(j)
            if self.n_levels[j] > MAX_NARROW_LEVELS:
                wide[j] = code(column).astype(np.int32)
            else:
                by_column[j] = code(column)
            if j in held:
                values[j] = floats(column, self.origins[j])
        zero_codes = np.zeros(table.shape[1], np.uint8)
        return Block(by_column.T.copy(), zero_codes, wide, self.n_levels, values)


class Shards:
    """Each has the codes of all columns, but the values only of those that are held.

    To hold more, the table is encoded anew. Values that were read apart could not be
    paired with the codes, since Dask may give the rows in another order each time.
    """

    def __init__(
        self, rows: Partitions, encoders: list[Encoder], continuous: np.ndarray
    ) -> None:
        self._rows, self._encoders, self._continuous = rows, encoders, continuous
        self._needed: set[int] = set()
        self._likely = np.arange(len(continuous))
        self._held: frozenset[int] = frozenset()
        self._kept: Partitions | None = None
        self._narrow: tuple[frozenset[int], Partitions] | None = None

    def read(self, held: Iterable[int]) -> Partitions:
        """Return shards that come straight from the table, and are not kept."""
        return self._rows.map(_encode, *self._encoders, frozenset(held))

    @property
    def kept(self) -> Partitions:
        if self._kept is None:
            likely = self._likely[self._continuous[self._likely]].tolist()
            spare = [j for j in likely if j not in self._needed]
            self._held = frozenset([*self._needed, *spare[:_N_SPARE]])
            self._kept = self.read(self._held).cached()
        return self._kept

    def having(self, features: set[int]) -> Partitions:
        """Return kept shards with at least these columns.

        Most rounds read only the members. If the workers have spilled the codes of
        all columns, to load those would take longer than the round itself.
        """
        if self._narrow is None or not features <= self._narrow[0]:
            wanted = frozenset([*features, *self._likely[:_N_SPARE].tolist()])
            if len(wanted) > _NARROW * len(self._continuous):
                return self.kept
            share = len(wanted) / len(self._continuous)
            narrow = self.kept.map(_only, wanted)
            narrow = replace(narrow, cached_bytes=self._rows.cached_bytes * share)
            self._narrow = wanted, narrow.cached()
        return self._narrow[1]

    def hold(self, features: Iterable[int]) -> None:
        """Have the values of those that are continuous in `kept` from now on."""
        self._needed.update(j for j in features if self._continuous[j])
        if not self._needed <= self._held:
            self.release()

    def release(self) -> None:
        self._kept = self._narrow = None

    def expect(self, features: np.ndarray) -> None:
        """Note which features may be wanted next, the likeliest first."""
        self._likely = features


def _only(features: frozenset[int], shard: Shard) -> Shard:
    return shard._replace(columns=shard.columns.only(features))


def _encode(
    columns: Encoder, target: Encoder, held: frozenset[int], rows: Rows
) -> Shard:
    own = target.encode(rows.target, frozenset([0]))
    return Shard(columns.encode(rows.table, held), own, rows.weights)
