"""The table criterion: conditional mutual information from contingency tables."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, Protocol

import numpy as np

from skmb._columns import ColumnSet
from skmb._criteria._evidence import Bits
from skmb._criteria._table._in_memory import InMemory
from skmb._search import Criterion, Evidence
from skmb._stats import degrees_of_freedom, log_tail


class Tables(Protocol):
    """Gives each feature a row of G, its mean and its excess variance."""

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> np.ndarray: ...

    def leave_one_out(self, members: Sequence[int]) -> np.ndarray: ...

    def n_groups(self, given: Sequence[int]) -> int: ...


@singledispatch
def tables_of(columns: Any, target: Any, n_threads: int) -> Tables:
    """Return the `Tables` of these columns. Other kinds of column register theirs."""
    return InMemory(columns, target, n_threads)


class TableCriterion(Criterion):
    """Sees any interaction, but runs out of rows after four or five members."""

    n_bins = 3
    designs: frozenset[str] = frozenset()

    def __init__(
        self,
        columns: ColumnSet,
        target: ColumnSet,
        n_threads: int = 1,
        net: bool = True,
    ) -> None:
        self._tables = tables_of(columns, target, n_threads)
        self._bits = Bits(columns.n, net)

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        return self._test(self._tables.scan(candidates, given))

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        return self._test(self._tables.leave_one_out(members))

    def n_groups(self, given: Sequence[int]) -> int:
        """Return how many combinations of `given` and the target occur."""
        return self._tables.n_groups(given)

    def _test(self, found: np.ndarray) -> Evidence:
        g, mean, excess = found.T
        return self._bits(g, log_tail(g, degrees_of_freedom(mean, excess)), mean)
