"""A table as the criteria see it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns._codes import Codes
from skmb._columns._study import Study
from skmb._columns._sums import map_level_sums
from skmb._columns._table import Table
from skmb._columns._typical import Typical


@dataclass(frozen=True)
class Columns(Codes):
    """Typed and encoded columns. In an ordered one, the last code is for missing."""

    table: Table
    weights: np.ndarray | None
    discrete: np.ndarray
    ordered: np.ndarray
    has_missing: np.ndarray
    constant: np.ndarray
    point_masses: np.ndarray
    """For each column, a number whose bits mark the bins that hold a point mass."""
    study: Study = Study()  # noqa: RUF009

    @property
    def shape(self) -> tuple[int, int]:
        return self.table.shape

    @property
    def n(self) -> float:
        """The total weight."""
        return float(self.shape[0] if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> np.ndarray:
        """The weights, as ones if there are none."""
        return np.ones(self.shape[0]) if self.weights is None else self.weights

    def as_repeats(self) -> "Columns":
        """Return these columns as independent rows; see `Study.repeats`."""
        if not self.study.importance and self.study.groups is None:
            return self
        return replace(
            self,
            weights=self.study.repeats(self.weights),
            study=Study(by_levels=self.study.by_levels),
        )

    def n_occurring(self, features: np.ndarray) -> np.ndarray:
        """Return how many of these features' levels have rows."""
        found = np.zeros(self.shape[1], np.int64)

        def count(batch: np.ndarray, sizes: np.ndarray) -> None:
            found[batch] = (sizes > 0.5).sum(axis=(1, 2))

        map_level_sums(count, self, features, np.ones((self.shape[0], 1)), 1)
        return found[features]

    def level_sizes(self, feature: int) -> np.ndarray:
        """Return the weight of each of a column's codes."""
        return np.bincount(self.codes(feature), self.weights, self.n_levels[feature])

    def cells(self, feature: int) -> pd.Series:
        """Return a column's labels in their own dtype, each at least once."""
        return self.table.series(feature)

    def values(self, feature: int) -> np.ndarray:
        """Return an ordered column as floats, up to an offset; NaN if missing."""
        return self.table.column(feature).distances()

    def tally(self, feature: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distinct `values` that are there, in order, and their weights."""
        values = self.values(feature)
        there = ~np.isnan(values)
        distinct, ranks = np.unique(values[there], return_inverse=True)
        return distinct, np.bincount(ranks, self.row_weights[there])

    def typical(self, feature: int) -> Typical:
        def cells(rows: np.ndarray) -> list[Any]:
            cells = self.table._values(feature)[rows]
            plain = isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf"
            return (cells if plain else pd.Series(cells)).tolist()

        coded = self.codes(feature), self.values(feature), self.row_weights
        return Typical.of(*coded, self.n_levels[feature], cells)

    def moments(self, feature: int) -> tuple[float, float]:
        """Return the mean of the `values`, and their deviation with it for NaN."""
        values, weights = self.values(feature), self.row_weights
        there = ~np.isnan(values)
        values, weights = values[there], weights[there]
        unit = np.abs(values).max() or 1  # so that squares cannot overflow
        if unit == np.inf:
            return np.nan, np.nan
        mean = weights @ (values / unit) / weights.sum()
        deviation = np.sqrt(weights @ (values / unit - mean) ** 2 / self.n)
        return mean * unit, deviation * unit

    def merge_bins(self, factor: int) -> "Columns":
        """Return these columns with every `factor` neighboring bins as one."""
        if self.discrete.all():
            return self
        divisors = np.where(self.discrete, 1, factor).astype(np.uint8)
        matrix: Any
        if isinstance(self.matrix, np.ndarray):
            matrix = self.matrix // divisors
        else:
            matrix = self.matrix.copy()
            matrix.data //= np.repeat(divisors, np.diff(matrix.indptr))
        return replace(
            self,
            matrix=matrix,
            zero_codes=self.zero_codes // divisors,
            n_levels=(self.n_levels - 1) // divisors + 1,
        )
