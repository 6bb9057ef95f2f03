"""The small integers that stand for the levels or bins of some rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

MAX_NARROW_LEVELS = 64
"""Columns with more levels are kept out of the shared matrix, which they would pad."""

# A column is listed cell by cell if at most this share of a sample of its rows differ
# from its usual code. The list then takes less room than the column, and less time.
_MOSTLY_ZERO, _SAMPLED_ROWS = 0.1, 256


class Nonzero(NamedTuple):
    """The cells that differ from their column's usual code, which is mostly 0's."""

    held: np.ndarray
    """The mask of the columns that are listed."""
    zero_codes: np.ndarray
    starts: np.ndarray
    rows: np.ndarray
    codes: np.ndarray

    def entries(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the place in `batch`, the row and the code of each listed cell."""
        sizes = self.starts[batch + 1] - self.starts[batch]
        places = np.repeat(np.arange(len(batch)), sizes)
        at = np.arange(len(places)) + (self.starts[batch + 1] - sizes.cumsum())[places]
        return places, self.rows[at], self.codes[at]


@dataclass(frozen=True)
class Codes:
    """Codes follow the order of the values. Some below `n_levels` may not occur."""

    matrix: np.ndarray | sparse.csc_array
    """uint8 codes: row-major, or sparse with `zero_codes` in the cells not stored."""
    zero_codes: np.ndarray
    wide: dict[int, np.ndarray]
    """Codes of the columns with many levels, which are 0 in `matrix`."""
    n_levels: np.ndarray

    def codes(self, feature: int) -> np.ndarray:
        """Return one column's codes as a new int32 array."""
        if feature in self.wide:
            return self.wide[feature].copy()
        if isinstance(self.matrix, np.ndarray):
            return self.matrix[:, feature].astype(np.int32)
        stored = slice(*self.matrix.indptr[feature : feature + 2])
        codes = np.full(self.matrix.shape[0], self.zero_codes[feature], np.int32)
        codes[self.matrix.indices[stored]] = self.matrix.data[stored]
        return codes

    @cached_property
    def nonzero(self) -> Nonzero:
        matrix, width = self.matrix, self.matrix.shape[1]
        narrow = self.n_levels <= MAX_NARROW_LEVELS
        if not isinstance(matrix, np.ndarray):
            layout = matrix.indptr, matrix.indices, matrix.data
            return Nonzero(narrow, self.zero_codes, *layout)
        sample = matrix[:: len(matrix) // _SAMPLED_ROWS + 1]
        # Of three cells of such a column, two nearly always have the usual code.
        first, middle, last = sample[[0, len(sample) // 2, -1]]
        usual = np.asarray(np.where(first == middle, first, last))
        held = narrow & ((sample != usual).sum(axis=0) <= _MOSTLY_ZERO * len(sample))
        sizes, rows, codes = np.zeros(width + 1, np.int64), [], []
        listed = np.flatnonzero(held)
        for batch in np.array_split(listed, len(listed) * len(matrix) // 2**22 + 1):
            cells = matrix[:, batch].T
            places, at = np.nonzero(cells != usual[batch, None])
            sizes[batch + 1] = np.bincount(places, minlength=len(batch))
            rows.append(at.astype(np.int32))
            codes.append(cells[places, at])
        return Nonzero(held, usual, sizes.cumsum(), *map(np.concatenate, (rows, codes)))
