"""How well a set of parents explains a child: the log posterior of a family."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from skmb._structure._regression_score import RegressionScore
from skmb._structure._table_score import TableScore
from skmb._structure._variables import Variable
from skmb._threads import thread_map

EDGE = 0.75
EDGE0 = 0.0
PLUS = 15
FACT = 0.0
REG = 1
SPLIT = 1
REGW = 0.0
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
        self._regression = RegressionScore(variables, weights) if REG == 2 or not all(v.discrete for v in variables) else None
        self._counted = np.array([v.discrete for v in variables])
        self._penalty, self._n_threads = penalty, n_threads
        self._edge_cost = EDGE * math.log(n_columns + PLUS) + EDGE0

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
            if self._regression is None:
                return self._table.gains(*batch)
            gains = self._table.gains(*batch), self._additive(*batch) - REGW
            return np.logaddexp(*gains) - math.log1p(math.exp(-REGW))

        starts = range(0, len(children), step)
        scores = np.concatenate(thread_map(score, starts, self._n_threads))
        n_parents = (parents >= 0).sum(axis=1, keepdims=True)
        scores[:, :1] -= self._cost(n_parents)
        scores[:, 1:] -= np.where(extras < 0, np.inf, self._cost(n_parents + 1))
        return scores

    def _additive(self, children, parents, extras):
        gains = self._regression.gains(children, parents, extras)
        if SPLIT and (counted := self._counted[children]).any():
            c, p, e = children[counted], parents[counted], extras[counted]
            p, e = np.where(self._counted[p], p, -1), np.where(self._counted[e], e, -1)
            exact = self._table.gains(c, p, e) - self._regression.gains(c, p, e)
            exact[:, 1:] = np.where(e < 0, exact[:, :1], exact[:, 1:])
            gains[counted] += exact
        return gains

    def _cost(self, n_parents: np.ndarray) -> np.ndarray:
        n = np.minimum(n_parents, 4)
        return self._penalty * (self._edge_cost * n_parents - FACT * (gammaln(n + 1) + (n_parents - n) * math.log(4)))
