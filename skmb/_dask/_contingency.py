"""The table criterion's counts, on partitions."""

import math
from collections.abc import Sequence

import numpy as np

from skmb._criteria import tables_of
from skmb._dask._counts import Counts
from skmb._dask._encoded import PartitionedColumns
from skmb._dask._partitions import Partitions
from skmb._dask._shards import Block, Shard
from skmb._threads import add_up

# Counts that one task adds up; each takes 12 bytes.
_CELLS_A_SHARE = 2_000_000


@tables_of.register(PartitionedColumns)
class PartitionedTables:
    """Workers count and add up, and the client gets three numbers a candidate."""

    def __init__(
        self, columns: PartitionedColumns, target: PartitionedColumns, n_threads: int
    ) -> None:
        self._columns, self._target = columns, target
        self._n_groups: dict[tuple[int, ...], int] = {}

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> np.ndarray:
        return self._in_one_round([(candidates, given)])

    def leave_one_out(self, members: Sequence[int]) -> np.ndarray:
        return self._in_one_round(
            [(np.array([one]), [m for m in members if m != one]) for one in members]
        )

    def n_groups(self, given: Sequence[int]) -> int:
        if tuple(given) not in self._n_groups:
            self.scan(np.array([0]), given)
        return self._n_groups[tuple(given)]

    def _in_one_round(
        self, questions: list[tuple[np.ndarray, Sequence[int]]]
    ) -> np.ndarray:
        answers = [self._statistics(*question).delayed[0] for question in questions]
        found, n_groups = zip(*Partitions(answers).compute(), strict=True)
        self._n_groups.update(
            zip((tuple(given) for _, given in questions), n_groups, strict=True)
        )
        return np.vstack(found)

    def _statistics(self, candidates: np.ndarray, given: Sequence[int]) -> Partitions:
        columns, keys = self._columns, np.array(given, np.int64)
        starts = np.cumsum([0, *columns.n_levels[candidates]])
        # Many members make nearly as many groups as rows, too many for one worker.
        n_strata = math.prod(columns.n_levels[keys].tolist())
        n_cells = n_strata * int(self._target.n_levels[0] * starts[-1])
        n_cells = min(n_cells, columns.n_rows * len(candidates))
        n_shares = min(-(-n_cells // _CELLS_A_SHARE), n_strata)
        divisors = columns.divisors, self._target.divisors
        counts = columns.kept.map(_count, keys, candidates, starts, *divisors)
        if n_shares == 1:
            return counts.merge(Counts.add).map(_statistics, starts)
        dealt = Partitions(counts.map(_deal, n_shares).delayed)
        shares = [
            dealt.map(_pick, share).merge(Counts.add).delayed[0]
            for share in range(n_shares)
        ]
        return Partitions(shares).map(_statistics, starts).merge(add_up)


def _count(
    given: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    divisors: np.ndarray,
    target_divisors: np.ndarray,
    shard: Shard,
) -> Counts:
    target = _codes(shard.target, np.array([0]), target_divisors)
    keys = np.hstack([_codes(shard.columns, given, divisors), target])
    codes = _codes(shard.columns, candidates, divisors)
    return Counts.of(keys, codes, starts, shard.weights)


def _codes(block: Block, features: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    """Return a row-major matrix, of bytes unless a feature has many levels."""
    codes = block.matrix.take(features, axis=1)
    if (divisors[features] > 1).any():
        codes //= divisors[features]
    for place in np.flatnonzero(np.isin(features, list(block.wide))):
        codes = codes.astype(np.uint16, copy=False)
        codes[:, place] = block.wide[features[place]]
    return codes


def _deal(n_shares: int, counts: Counts) -> list[Counts | None]:
    return counts.split(n_shares)


def _pick(share: int, dealt: list[Counts | None]) -> Counts | None:
    return dealt[share]


def _statistics(starts: np.ndarray, counts: Counts) -> tuple[np.ndarray, int]:
    return counts.statistics(starts), len(counts.keys)
