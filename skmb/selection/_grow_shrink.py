"""The fit that IAMB, λ-IAMB and their cross-validated form share."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions

from skmb._columns import Columns
from skmb._criteria import CRITERIA
from skmb._search import Criterion, Remembering, Rules, explain, search, without
from skmb.selection._base import SHARED_CONSTRAINTS, BaseSelector
from skmb.selection._levels import automatic_levels
from skmb.selection._problem import Problem
from skmb.selection._roles import orient
from skmb.selection._trace import TraceMixin, follow

GROW_SHRINK_CONSTRAINTS: dict[str, Any] = {
    **SHARED_CONSTRAINTS,
    "alpha": [Interval(Real, 0, 1, closed="right"), StrOptions({"auto"}), None],
    "criterion": [StrOptions({"auto", *CRITERIA})],
    "learn_graph": ["boolean"],
}


@dataclass(frozen=True)
class Prepared:
    """A problem that is ready to be searched, at any eps and as often as wanted."""

    problem: Problem
    columns: Columns
    target: Columns
    criterion: Criterion
    pool: np.ndarray
    levels: dict[str, Any]
    """The fields of `Rules` that set the level of the test."""


class GrowShrinkSelector(TraceMixin, BaseSelector):
    alpha: float | str | None
    criterion: str
    min_features: int
    max_features: int | None
    learn_graph: bool

    @property
    def _criterion_name(self) -> str:
        if self.criterion != "auto":
            return self.criterion
        return "table" if self.alpha is None else "combined"

    def _prepare(self, problem: Problem) -> Prepared:
        build = problem.criterion(self._criterion_name)
        columns, target = problem.encode(build.n_bins)
        criterion = Remembering(build(columns, target, problem.n_threads))
        pool = problem.pool(columns)
        levels: dict[str, Any] = {"alpha": self.alpha}
        if self.alpha == "auto":
            n_candidates = len(without(pool, list(problem.include)))
            levels = automatic_levels(self._criterion_name, n_candidates, target)
        return Prepared(problem, columns, target, criterion, pool, levels)

    def _rules(
        self, prepared: Prepared, eps_g: float, eps_s: float | None, lam: float = 1.0
    ) -> Rules:
        return Rules(
            eps_g,
            eps_g if eps_s is None else eps_s,
            lam=lam,
            include=prepared.problem.include,
            min_features=self.min_features,
            max_features=math.inf if self.max_features is None else self.max_features,
            **prepared.levels,
        )

    def _select(self, prepared: Prepared, rules: Rules, context: Any) -> None:
        """Search, with a subtask of `context` for each step, and store the result."""
        problem, criterion, pool = prepared.problem, prepared.criterion, prepared.pool
        table = problem.table
        members: list[int] = []
        running = search(criterion, pool, members, rules)
        steps = follow(running, self, context, table, rules)
        rules = rules.for_size(len(members))
        found = explain(criterion, pool, members, rules, table.shape[1], steps)
        self.alpha_ = rules.alpha
        self.criterion_ = self._criterion_name
        self._store_trace(steps, table)
        self._store(problem, prepared.columns, prepared.target, found)
        orient(self, prepared.columns, prepared.target, members)
