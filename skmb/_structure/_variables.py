"""Columns as the structure search sees them: features and target alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skmb._columns import Columns

_N_BINS = 3


@dataclass(frozen=True)
class Variable:
    """A column as levels, one for each distinct value, in the order of the values."""

    codes: np.ndarray
    sizes: np.ndarray
    """The weight of each level."""
    values: np.ndarray | None
    """The number behind each level, NaN for the gaps. Labels have none."""
    discrete: bool

    @classmethod
    def read(cls, columns: Columns, feature: int) -> "Variable":
        discrete = bool(columns.discrete[feature])
        numbers = None
        if columns.ordered[feature]:
            numbers = columns.table.column(feature).floats()
        cells = columns.codes(feature) if discrete or numbers is None else numbers
        _, rows, codes = np.unique(cells, return_index=True, return_inverse=True)
        values = None if numbers is None else numbers[rows]
        sizes = np.bincount(codes, columns.row_weights)
        return cls(codes.astype(np.int32), sizes, values, discrete)

    @property
    def gaps(self) -> np.ndarray:
        """The mask of the level that stands for missing numbers."""
        if self.values is None:
            return np.zeros(len(self.sizes), bool)
        return np.isnan(self.values)

    @property
    def quantiles(self) -> np.ndarray:
        """Each level's middle rank among the values that are there, from 0 to 1."""
        sizes = np.where(self.gaps, 0, self.sizes)
        return (sizes.cumsum() - sizes / 2) / (sizes.sum() or 1)

    def cells(self) -> np.ndarray:
        """Return each row's place in a table: its level, or its quantile bin."""
        if self.discrete:
            return self.codes
        bins = np.minimum(self.quantiles * _N_BINS + 1e-9, _N_BINS - 1).astype(np.int32)
        return np.where(self.gaps, _N_BINS, bins)[self.codes]

    def signature(self) -> bytes | None:
        """Return what all relabelled or rescaled copies share; None for a mere ID."""
        n_levels = len(self.sizes)
        # Any two columns whose values hardly repeat are relabellings of each other.
        if self.discrete and 2 * n_levels <= self.sizes.sum():
            first_rows = np.unique(self.codes, return_index=True)[1]
            return b"levels" + first_rows[self.codes].tobytes()
        if self.values is None and self.sizes.max() <= 1:
            return None
        levels = np.arange(n_levels, dtype=np.int32)
        mirrored = np.where(self.gaps, levels, (~self.gaps).sum() - 1 - levels)
        return min(
            self.codes.tobytes(), mirrored.astype(np.int32)[self.codes].tobytes()
        )


def originals(variables: Sequence[Variable]) -> np.ndarray:
    """Return, for each variable, the first that holds the same information.

    Copies would share one variable's edges at random, so only originals are searched.
    A constant or an ID has no original, and gets -1.
    """
    first: dict[bytes, int] = {}
    found = np.full(len(variables), -1)
    for i, variable in enumerate(variables):
        if len(variable.sizes) > 1 and (signature := variable.signature()):
            found[i] = first.setdefault(signature, i)
    return found
