"""The fitted groups of one column's levels, which stand where a number has bins."""

from dataclasses import dataclass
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

    @property
    def codes(self) -> np.ndarray:
        return np.append(np.arange(len(self.levels)), MISSING_CODE)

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
        known = {level: i for i, own in enumerate(self.levels) for level in own}
        return np.array([known.get(level, self.other) for level in levels], np.int32)

    def ordinal(self, column: Column) -> np.ndarray:
        levels, codes = levels_of(column)
        return np.append(self.of_levels(levels), np.int32(MISSING_CODE))[codes]

    @property
    def _bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return (nothing := np.full(len(self.codes), np.nan)), nothing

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
