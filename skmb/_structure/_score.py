"""How well a set of parents explains a child: the log posterior of a family."""

import math
from collections.abc import Sequence

import numpy as np

from skmb._structure._regression_score import RegressionScore
from skmb._structure._tables import TableScore
from skmb._structure._variables import Variable
from skmb._threads import thread_map

_FAMILIES_A_BATCH = 2**14


class FamilyScore:
    """Averages a table, which sees any interaction, with additive regressions.

    An edge costs more the more columns it could have been picked from, so `n_columns`
    counts those of the whole table, and not only the `variables` that are searched.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        weights: np.ndarray,
        n_columns: int,
        penalty: float = 1.0,
        n_threads: int = 1,
    ) -> None:
        self.n_variables, self.n_rows = len(variables), float(weights.sum())
        self._table = TableScore(variables, weights)
        self._all_discrete = all(variable.discrete for variable in variables)
        if not self._all_discrete:
            self._regression = RegressionScore(variables, weights)
        # Odds of about three edges a variable, and fewer in a narrow table.
        self.edge_cost = penalty * math.log(n_columns / 3 + 7)
        self._n_threads = n_threads

    def __call__(
        self, children: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> np.ndarray:
        """Score each child with its row of `parents`, then with each extra added.

        Rows are padded with -1, and a missing extra scores -inf. No parents score 0.
        """
        n_batches = -(-extras.size // _FAMILIES_A_BATCH) or 1
        if extras.size * self.n_rows > 1e7:
            n_batches += -n_batches % self._n_threads
        step = -(-len(children) // n_batches)

        def score(start: int) -> np.ndarray:
            batch = [
                np.array(part[start : start + step], np.int64, order="C")
                for part in (children, parents, extras)
            ]
            gains = self._table.gains(*batch)
            if self._all_discrete:
                return gains
            return np.logaddexp(gains, self._regression.gains(*batch)) - math.log(2)

        starts = range(0, len(children), step)
        scores = np.concatenate(thread_map(score, starts, self._n_threads))
        n_parents = (parents >= 0).sum(axis=1, keepdims=True)
        scores -= self.edge_cost * n_parents
        scores[:, 1:] -= np.where(extras < 0, np.inf, self.edge_cost)
        return scores
