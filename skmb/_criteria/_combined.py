"""The default criterion: the table test where rows allow it, and a model elsewhere."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from skmb._columns import ColumnSet, entropy_of
from skmb._criteria._additive import AdditiveCriterion
from skmb._criteria._designs import designs_of
from skmb._criteria._table import TableCriterion
from skmb._search import Criterion, Evidence, Pair, Remembering

# With this many rows to a cell, a model could add only its own mistakes.
_ROWS_A_CELL = 30
# With more members than this, nearly every stratum is a single row.
_MOST_STRATIFIED = 16
# The table test's share of the level, and that where it is blind to an order.
_TABLE_SHARE, _BLIND_TABLE_SHARE = 0.5, 0.12
# An order of no more levels than this says little that a table misses.
_FEW_LEVELS = 3


class CombinedCriterion(Criterion):
    """Takes the better of two tests, which share the level.

    One is the additive test, with interactions between a candidate and a member. The
    other is the table test, as long as all members are discrete: a member cut into
    bins would let through any column that tells the place within a bin. It
    knows only of independent rows and one plain target.
    """

    n_bins, designs = AdditiveCriterion.n_bins, AdditiveCriterion.designs

    def __init__(
        self, columns: ColumnSet, target: ColumnSet, n_threads: int = 1
    ) -> None:
        self._columns, self._target, self._n_threads = columns, target, n_threads
        self._plain = not designs_of(target)
        # The default serves prediction, where a miss costs more than a false
        # member, unless y has so many bits that those in doubt say next to nothing.
        self.loosest_alpha = min(0.15, 100 / (target.n * entropy_of(target)))

    @cached_property
    def _table(self) -> TableCriterion:
        factor = self.n_bins // TableCriterion.n_bins
        coarse = self._columns.merge_bins(factor), self._target.merge_bins(factor)
        return TableCriterion(*coarse, self._n_threads)

    @cached_property
    def _suited(self) -> np.ndarray:
        return _suits_tables(self._columns) & _suits_tables(self._target).all()

    @cached_property
    def _model(self) -> Criterion:
        parts = self._columns, self._target, self._n_threads
        return Remembering(AdditiveCriterion(*parts, interactions=True))

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        if not self._stratifies(given):
            return self._model.scan(candidates, given)
        table = self._table.scan(candidates, given)
        n_cells = self._table.n_groups(given) * self._columns.n_levels[candidates]
        return self._better(
            table,
            candidates,
            n_cells,
            lambda unsure: self._model.scan(candidates[unsure], given),
        )

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        others = [[m for m in members if m != member] for member in members]
        places = [i for i, given in enumerate(others) if self._stratifies(given)]
        if len(places) < len(members):
            found = np.array(self._model.leave_one_out(members))
        else:
            found = np.zeros((2, len(members)))
        if not places:
            return Evidence(*found)
        features = np.array(members)[places]
        tests = [self._table.scan(np.array([members[i]]), others[i]) for i in places]
        n_groups = np.array([self._table.n_groups(others[i]) for i in places])

        def by_model(unsure: np.ndarray) -> Evidence:
            return Evidence(
                *np.array(self._model.leave_one_out(members))[:, places][:, unsure]
            )

        n_cells = n_groups * self._columns.n_levels[features]
        found[:, places] = self._better(
            Evidence(*np.hstack(tests)), features, n_cells, by_model
        )
        return Evidence(*found)

    def together(self, group: Sequence[int], given: Sequence[int]) -> Evidence:
        return self._model.together(group, given)

    def swap(
        self, member: int, rivals: np.ndarray, members: Sequence[int]
    ) -> tuple[Evidence, Evidence]:
        if self._stratifies([other for other in members if other != member]):
            return super().swap(member, rivals, members)
        return self._model.swap(member, rivals, members)

    def best_pair(self, candidates: np.ndarray, given: Sequence[int]) -> Pair | None:
        pair = self._model.best_pair(candidates, given)
        if pair is None or pair.evidence.log_p[0] == 0:
            return None
        first, second = pair.features
        if self._stratifies([*given, first]) and self._suited[second]:
            n_cells = self._table.n_groups([*given, first]) * self._columns.n_levels
            if n_cells[second] * _ROWS_A_CELL <= self._columns.n:
                table = self._table.scan(np.array([second]), [*given, first])
                log_p = np.maximum(pair.evidence.log_p, table.log_p)
                return Pair(pair.features, Evidence(table.bits, log_p))
        return pair

    def _stratifies(self, given: Sequence[int]) -> bool:
        few = self._plain and len(given) <= _MOST_STRATIFIED
        return few and bool(self._columns.discrete[list(given)].all())

    def _better(
        self,
        table: Evidence,
        features: np.ndarray,
        n_cells: np.ndarray,
        ask_model: Callable[[np.ndarray], Evidence],
    ) -> Evidence:
        """Amend the table test's evidence by the model's, where it is not enough."""
        (bits, log_p), suited = table, self._suited[features]
        ample = n_cells * _ROWS_A_CELL <= self._columns.n
        if (unsure := ~suited | ~ample).any():
            model = ask_model(unsure)
            share = np.where(suited[unsure], _TABLE_SHARE, _BLIND_TABLE_SHARE)
            by_table = log_p[unsure] - np.log(share)
            by_model = model.log_p - np.log1p(-share)
            # An ample table of whole levels has the bits exactly, whichever test wins.
            exact = ample & self._columns.discrete[features] & self._target.discrete[0]
            modelled = (by_model < by_table) & ~exact[unsure]
            bits[unsure] = np.where(modelled, model.bits, bits[unsure])
            log_p[unsure] = np.minimum(np.minimum(by_model, by_table), 0)
        return Evidence(bits, log_p)


def _suits_tables(columns: ColumnSet) -> np.ndarray:
    many = columns.n_levels - columns.has_missing > _FEW_LEVELS
    if len(doubtful := np.flatnonzero(columns.discrete & columns.ordered & many)):
        n_values = columns.n_occurring(doubtful) - columns.has_missing[doubtful]
        many[doubtful] = n_values > _FEW_LEVELS
    return columns.discrete & ~(many & columns.ordered)
