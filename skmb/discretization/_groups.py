"""The fitted groups of one column's levels, which stand where a number has bins."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns import Column
from skmb._stats import MISSING_CODE
from skmb.discretization._codes import Bins

# A group is named after this many of its levels.
_N_NAMED = 5

Grouping = tuple[list[list[Any]], int]
"""The fitted state of `Groups`."""


@dataclass(frozen=True)
class Groups(Bins):
    levels: list[list[Any]]
    """Those of each group."""
    other: int
    """The group of any level that none lists."""
    name_of_other: str | None
    """Its label, if it is not named after its levels."""
    unseen: Any = ()
    """The levels of new rows that the fit did not see."""

    @cached_property
    def known(self) -> dict[Any, int]:
        """The group of each level that has one."""
        return {level: i for i, own in enumerate(self.levels) for level in own}

    @property
    def names(self) -> list[str]:
        found = []
        for own in self.levels:
            more = [f"{len(own) - _N_NAMED} more"] * (len(own) > _N_NAMED)
            found.append("{" + ", ".join([*map(str, own[:_N_NAMED]), *more]) + "}")
        found[self.other] = self.name_of_other or found[self.other]
        # Levels such as 1 and "1" read alike.
        alike = len(set(found)) < len(found)
        return [f"{name} {i}" if alike else name for i, name in enumerate(found)]

    def of_levels(self, levels: Any) -> np.ndarray:
        known = self.known
        return np.array([known.get(level, self.other) for level in levels], np.int32)

    def cells_of(self, levels: Any, strays: np.ndarray) -> np.ndarray:
        """Return the cell of each level, and then that of missing values."""
        return np.append(self.of_levels(levels) + self._n_bins * strays, MISSING_CODE)

    def ordinal(self, column: Column) -> np.ndarray:
        levels, codes = levels_of(column)
        return np.append(self.of_levels(levels), np.int32(MISSING_CODE))[codes]

    @property
    def _legend(self) -> dict[str, np.ndarray]:
        unseen: list[list[Any]] = [[] for _ in self.levels]
        for level, group in zip(self.unseen, self.of_levels(self.unseen), strict=True):
            unseen[group].append(level)
        levels = [*map(list, self.levels), *unseen, None]
        return {
            "bin": self._by_cell([*self.names, "missing"], ["unseen"] * self._n_bins),
            "code": self.codes[self.cells],
            "lower": np.full(len(levels), np.nan),
            "upper": np.full(len(levels), np.nan),
            "levels": np.fromiter(levels, object, len(levels)),
        }

    @property
    def _n_bins(self) -> int:
        return len(self.levels)

    @property
    def _stray_codes(self) -> list[int]:
        # A category or a listed level has its group, though the fit saw no row of it.
        return [*range(self._n_bins)]

    @property
    def _points(self) -> np.ndarray:
        firsts = [*(own[0] if own else np.nan for own in self.levels), np.nan]
        return np.fromiter(firsts, object, len(firsts))


def grouping(levels: pd.Index, codes: np.ndarray, sizes: np.ndarray) -> Grouping:
    """`codes` has the group of each level, and then that of all other levels."""
    # The commonest level of a group comes first, and stands for it.
    order = np.argsort(-sizes, kind="stable")
    found = [levels[order[codes[order] == i]].tolist() for i in range(codes.max() + 1)]
    return found, int(codes[-1])


def levels_of(column: Column) -> tuple[Any, np.ndarray]:
    """Return a column's levels, and each row's place among them or -1."""
    if column.labels is not None:
        return column.labels, column.values
    # Categories of numbers may come back from a file as plain numbers.
    codes, levels = pd.factorize(column.floats())
    return levels, codes
