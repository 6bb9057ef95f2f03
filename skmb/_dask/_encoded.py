"""A partitioned table as the criteria see it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns import Study, Table, Typical
from skmb._dask._partitions import Partitions
from skmb._dask._quantiles import QuantileCuts, agree_on_bins, level_coder
from skmb._dask._shards import Encoder, Shard, Shards
from skmb._dask._summary import Summary, floats
from skmb._dask._survey import Survey


@dataclass(frozen=True)
class PartitionedColumns:
    """A `ColumnSet` whose rows are in `shards`."""

    table: Table
    shards: Shards
    summaries: list[Summary]
    bins: dict[int, QuantileCuts]
    study: Study
    n_rows: int
    n: float
    n_levels: np.ndarray
    discrete: np.ndarray
    ordered: np.ndarray
    has_missing: np.ndarray
    constant: np.ndarray
    point_masses: np.ndarray
    divisors: np.ndarray
    """What each column's codes in `shards` are to be divided by."""
    discounted: Study | None = None
    """The study whose `repeats` replace the weights in `shards`, if any."""

    @property
    def kept(self) -> Partitions:
        """The shards that the workers keep, with the weights of these columns."""
        return self.weighted(self.shards.kept)

    def weighted(self, kept: Partitions) -> Partitions:
        return kept if self.discounted is None else kept.map(_discount, self.discounted)

    def as_repeats(self) -> "PartitionedColumns":
        """The bins and the tallies stay those of the weights as they were."""
        if not self.study.importance:
            return self
        n = self.study.n_independent(self.n)
        return replace(self, study=Study(), n=n, discounted=self.study)

    def cells(self, feature: int) -> pd.Series:
        dtype = self.table.series(feature).dtype
        labels = pd.Series(self.summaries[feature].tally.values, dtype=object)
        return labels.astype("category") if dtype == "category" else labels

    def n_occurring(self, features: np.ndarray) -> np.ndarray:
        return np.array([np.count_nonzero(self.level_sizes(j)) for j in features])

    def level_sizes(self, feature: int) -> np.ndarray:
        summary, n_levels = self.summaries[feature], self.n_levels[feature]
        if self.constant[feature]:
            return np.array([self.n])
        if self.discrete[feature]:
            return np.append(summary.tally.weights, summary.n_missing)[:n_levels]
        codes = self.bins[feature].codes(summary.tallied) // self.divisors[feature]
        sizes = np.bincount(codes, summary.tally.weights, n_levels)
        sizes[-1] += summary.n_missing
        return sizes

    def tally(self, feature: int) -> tuple[np.ndarray, np.ndarray]:
        """Of many distinct values, some stand for those just below them too."""
        summary = self.summaries[feature]
        values, places = np.unique(
            floats(summary.tallied, summary.origin), return_inverse=True
        )
        return values, np.bincount(places, summary.tally.weights)

    def typical(self, feature: int) -> Typical:
        summary, n_levels = self.summaries[feature], self.n_levels[feature]
        labels, codes = summary.tally.values, np.arange(len(summary.tally.values))
        values = (
            floats(summary.tallied, summary.origin) if self.ordered[feature] else codes
        )
        if not self.discrete[feature]:
            codes = self.bins[feature].codes(summary.tallied)
        if summary.kind == "time":
            labels = _as_times(labels, self.table.series(feature).dtype)
        # One more row stands for all that are missing.
        rows = slice(len(codes) + self.has_missing[feature])
        cells = [*pd.Series(labels).tolist(), np.nan]
        return Typical.of(
            np.append(codes, n_levels - 1)[rows],
            np.append(values, np.nan)[rows],
            np.append(summary.tally.weights, summary.n_missing)[rows],
            n_levels,
            lambda places: [cells[i] for i in places],
        )

    def moments(self, feature: int) -> tuple[float, float]:
        summary = self.summaries[feature]
        return summary.mean, summary.spread * np.sqrt(1 - summary.n_missing / self.n)

    def merge_bins(self, factor: int) -> "PartitionedColumns":
        more = np.where(self.discrete, 1, factor).astype(np.uint8)
        n_levels = (self.n_levels - 1) // more + 1
        return replace(self, n_levels=n_levels, divisors=self.divisors * more)


def _as_times(ticks: np.ndarray, dtype: Any) -> Any:
    """Undo the reading of dates and durations, where their dtype tells the unit."""
    plain = isinstance(dtype, pd.DatetimeTZDtype | np.dtype) and dtype.kind in "mM"
    return pd.Series(ticks).astype(dtype) if plain else ticks


def _discount(study: Study, shard: Shard) -> Shard:
    return shard._replace(weights=study.repeats(shard.weights))


def encode_partitions(
    found: Survey, study: Study, n_bins: int
) -> tuple[PartitionedColumns, PartitionedColumns]:
    """Agree on each column's codes, and return the features and the target."""
    summaries, discrete, constant = found.summaries, found.discrete, found.constant
    continuous = ~discrete & ~constant
    cut = {j: summaries[j] for j in np.flatnonzero(continuous).tolist()}
    bins = agree_on_bins(found.rows, cut, n_bins)
    has_missing = ~constant & [summary.n_missing > 0 for summary in summaries]
    n_values = [len(summary.tally.values) for summary in summaries]
    n_levels = np.where(constant, 1, np.where(discrete, n_values, n_bins) + has_missing)
    point_masses = np.zeros(len(summaries), np.int64)
    point_masses[list(bins)] = [own.point_masses for own in bins.values()]
    ordered = np.array([summary.ordered or summary.ranked for summary in summaries])

    def encoder(at: slice) -> Encoder:
        coders: dict[int, Any] = {
            j - at.start: bins[j].codes if continuous[j] else level_coder(summaries[j])
            for j in range(at.start, at.stop)
            if not constant[j]
        }
        return Encoder(coders, [each.origin for each in summaries[at]], n_levels[at])

    width = len(summaries) - 1
    sides = slice(0, width), slice(width, width + 1)
    # A row takes a byte for each code, and about ten floats that are held.
    rows = replace(found.rows, cached_bytes=found.n_rows * (width + 80))
    shards = Shards(rows, [encoder(at) for at in sides], continuous[:width])
    columns, target = (
        PartitionedColumns(
            table=table,
            shards=shards,
            summaries=summaries[at],
            bins={j - at.start: bins[j] for j in bins if at.start <= j < at.stop},
            study=study,
            n_rows=found.n_rows,
            n=found.n,
            n_levels=n_levels[at],
            discrete=discrete[at],
            ordered=ordered[at],
            has_missing=has_missing[at],
            constant=constant[at],
            point_masses=point_masses[at],
            divisors=np.ones(at.stop - at.start, np.uint8),
        )
        for table, at in zip((found.table, found.target), sides, strict=True)
    )
    return columns, target
