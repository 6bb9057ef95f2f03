"""A table as the criteria see it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from skmb._columns._table import SparseTable, Table


@dataclass(frozen=True)
class Columns:
    """Typed and encoded columns.

    Codes follow the order of the values, and some codes below `n_levels` may not
    occur. The gaps of an ordered column have its last code.
    """

    table: Table
    weights: np.ndarray | None
    matrix: np.ndarray | sparse.csc_array
    """uint8 codes: row-major, or sparse with `zero_codes` in the cells not stored."""
    zero_codes: np.ndarray
    wide: dict[int, np.ndarray]
    """Codes of the columns with many levels, which are 0 in `matrix`."""
    n_levels: np.ndarray
    discrete: np.ndarray
    ordered: np.ndarray
    has_gaps: np.ndarray
    constant: np.ndarray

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

    def codes(self, feature: int) -> np.ndarray:
        """Return one column's codes as a new int32 array."""
        if feature in self.wide:
            return self.wide[feature].copy()
        if isinstance(self.matrix, np.ndarray):
            return self.matrix[:, feature].astype(np.int32)
        stored = slice(*self.matrix.indptr[feature : feature + 2])
        codes = np.full(self.shape[0], self.zero_codes[feature], np.int32)
        codes[self.matrix.indices[stored]] = self.matrix.data[stored]
        return codes

    def standardized(self, features: np.ndarray) -> np.ndarray | sparse.csc_array:
        """Return the values of ordered, varying features, scaled to a variance of 1.

        Gaps hold the mean. That is 0, unless the matrix is sparse and has to stay so.
        """
        shares = self.row_weights / self.n
        if isinstance(self.table, SparseTable):
            matrix = self.table.by_column[:, features].astype(np.float64)
            for i, feature in enumerate(features):
                stored = slice(*matrix.indptr[i : i + 2])
                values = np.append(matrix.data[stored], 0.0)
                own = shares[matrix.indices[stored]]
                self._standardize(
                    values, np.append(own, max(1 - own.sum(), 0)), feature
                )
                matrix.data[stored] = values[:-1] - values[-1]
            return matrix
        matrix = np.empty((self.shape[0], len(features)), order="F")
        for i, feature in enumerate(features):
            matrix[:, i] = self.table.column(feature).floats()
            self._standardize(matrix[:, i], shares, feature)
        return matrix

    def _standardize(
        self, values: np.ndarray, shares: np.ndarray, feature: int
    ) -> None:
        gaps = np.isnan(values)
        values[gaps] = 0
        largest = np.abs(values).max()
        if largest == np.inf:
            raise ValueError(
                f"Column {self.table.label(feature)!r} holds infinity, which has no "
                'correlation. Replace it, or use a criterion other than "gaussian".'
            )
        values /= largest or 1  # so that squares cannot overflow
        values -= shares @ values / (shares @ ~gaps)
        values[gaps] = 0
        values /= np.sqrt(shares @ values**2) or 1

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
