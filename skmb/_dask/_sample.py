"""The regression's view of partitioned rows."""

import zlib
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

import numpy as np

from skmb._columns import Study
from skmb._dask._encoded import PartitionedColumns
from skmb._dask._lockstep import Lockstep
from skmb._dask._shards import Shard
from skmb._regression import Model, Null, Part, sample_of
from skmb._threads import add_up

# A design takes hundreds of bytes a row, so it is never built for a whole partition.
_ROWS_A_PART = 2**14
# Beyond this many, a round's sums take longer to send than a further round.
_MOST_SUMS = 2**17
# What one worker gathers for `some`, which may turn each cell into several floats.
_DRAWN_CELLS, _LEAST_DRAWN_ROWS, _MOST_DRAWN_ROWS = 2**23, 2**11, 2**17

Call = tuple[Callable[..., Any], tuple[Any, ...]]


@sample_of.register(PartitionedColumns)
class PartitionedSample:
    """Each total is one round. Workers keep nothing of it, and so lose nothing."""

    is_filtered = False

    def __init__(
        self, columns: PartitionedColumns, target: PartitionedColumns, n_threads: int
    ) -> None:
        self.columns, self.target, self.n = columns, target, columns.n
        self.cheap_size = min(columns.n / 10, _MOST_SUMS)
        self._lockstep = Lockstep(partial(_round, columns, target.study))

    def total(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._lockstep.ask((function, arguments))

    def each(self, function: Callable[[Any], Any], items: list[Any]) -> list[Any]:
        return self._lockstep.map(function, items)

    def some(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Any one partition may be unlike the rest, as in a table that is sorted.
        drawn = self.columns.kept.map(_draw, self._shares)
        joined = drawn.merge(Shard.join)
        return joined.map(_call, function, arguments, self.target.study).compute()[0]

    @cached_property
    def _shares(self) -> np.ndarray:
        """The share of the rows to draw, for each code of the target."""
        n_rows = max(_DRAWN_CELLS / len(self.columns.n_levels), _LEAST_DRAWN_ROWS)
        n_rows = min(n_rows, _MOST_DRAWN_ROWS)
        if not self.target.discrete[0] or n_rows >= self.target.n_rows:
            return np.full(self.target.n_levels[0], n_rows / self.target.n_rows)
        # Rare classes come whole, and the others get equal room. To draw by y changes
        # no column's relevance, so the weights stay as they are.
        sizes = self.total(_class_sizes)
        rising = np.sort(sizes)
        rooms = (n_rows - (rising.cumsum() - rising)) / np.arange(len(sizes), 0, -1)
        return rooms.max() / sizes

    def forget(self) -> None:
        """Workers keep no rows."""

    def hold(self, features: Iterable[int]) -> None:
        self.columns.shards.hold(features)

    def expect(self, features: np.ndarray, log_p: np.ndarray) -> None:
        self.columns.shards.expect(features[np.argsort(log_p, kind="stable")])


def _round(columns: PartitionedColumns, study: Study, calls: list[Call]) -> Any:
    read = [_features_of(arguments) for _, arguments in calls]
    # A call that names no column may read any.
    kept = (
        columns.shards.having(set().union(*read)) if all(read) else columns.shards.kept
    )
    return columns.weighted(kept).map(_totals, calls, study).reduce(add_up)


def _features_of(argument: Any) -> set[int]:
    """Return the columns of the models, terms and batches that `argument` holds."""
    if isinstance(argument, Null):
        return _features_of(argument.model)
    if isinstance(argument, Model):
        return {*argument.factors, *_features_of(argument.terms)}
    if hasattr(argument, "features"):
        return {*map(int, argument.features)}
    if isinstance(argument, list | tuple):
        return set().union(*map(_features_of, argument))
    return set()


def _totals(calls: list[Call], study: Study, shard: Shard) -> Any:
    parts = (_part(study, each) for each in shard.split(_ROWS_A_PART))
    return add_up(
        tuple(function(*arguments, part) for function, arguments in calls)
        for part in parts
    )


def _call(
    function: Callable[..., Any], arguments: tuple[Any, ...], study: Study, shard: Shard
) -> Any:
    return function(*arguments, _part(study, shard))


def _part(study: Study, shard: Shard) -> Part:
    return Part(shard.columns, shard.target, shard.row_weights, study)


def _class_sizes(part: Part) -> np.ndarray:
    return np.bincount(part.target.codes(0), minlength=part.target.n_levels[0])


def _draw(shares: np.ndarray, shard: Shard) -> Shard:
    """Take rows at random, and the same ones on every run."""
    rng = np.random.default_rng(zlib.crc32(shard.columns.matrix[:64].tobytes()))
    return shard.take(rng.random(shard.n_rows) < shares[shard.target.codes(0)])
