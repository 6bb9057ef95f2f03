"""Forward selection in a linear model, under a ridge.

With few rows the first members fit y exactly, and what follows is noise. The ridge
treats each member as a noisy measurement, so a column that repeats a signal with errors
of its own still gains.
"""

from functools import cached_property

import numpy as np

from skmb._jit import lean_kernel
from skmb._ranking._pool import Pool
from skmb._ranking._target import Joint
from skmb._stats import Derivatives, Point, minimize, normal_scores

# The ridge is as strong as this many rows, so it fades on a tall table. Each class
# needs that much, as far as the list has room for repeated signals.
_RIDGE_ROWS = 60
_MOST_INDICATORS = 16
# A term that sets apart this many rows, or this share on a small table, counts half.
_RARE_ROWS, _RARE_SHARE = 20, 0.02
# What it saves beyond this deviance an output is no luck. Trees cannot see it.
_BEYOND_LUCK = 30
# The model is fitted again once new terms should have saved this share of its loss.
_STALE = 0.03
# Nats an output by which a fit may fall short.
_TOLERANCE = 0.02
# A fit may stop short, since the next one goes on from it.
_MOST_EVALUATIONS = 4


class Terms:
    """Standardized rows: normal scores, and indicators of NaN and of labels."""

    def __init__(self, pool: Pool, weights: np.ndarray) -> None:
        self.n_columns, self.shares = len(pool.codes), weights / weights.sum()
        ordered = np.flatnonzero(pool.ordered)
        sizes = np.zeros((len(ordered), pool.n_levels[ordered].max(initial=1)))
        _count(pool.codes, ordered, self.shares, sizes)
        incomplete = pool.has_missing[ordered]
        sizes[incomplete, pool.n_levels[ordered[incomplete]] - 1] = 0

        n_labels = np.where(pool.n_levels > 2, pool.n_levels, 1)
        counts = np.where(pool.ordered, pool.has_missing, n_labels).clip(
            0, _MOST_INDICATORS
        )
        marked = np.repeat(np.arange(self.n_columns), counts)
        levels = np.arange(len(marked)) - (counts.cumsum() - counts)[marked]
        levels = np.where(pool.ordered[marked], pool.n_levels[marked] - 1, levels)

        self.owners = np.append(ordered, marked)
        self.values = values = np.empty((len(self.owners), len(weights)))
        _look_up(pool.codes, ordered, normal_scores(sizes), values)
        values[len(ordered) :] = pool.codes[marked] == levels[:, None]
        flagged = values[len(ordered) :] @ self.shares
        apart = sizes.sum(axis=1) - sizes.max(axis=1), np.minimum(flagged, 1 - flagged)
        self.usable = _usable(np.concatenate(apart) * weights.sum(), weights.sum())
        values -= (values @ self.shares)[:, None]
        variances = np.einsum("ij,ij,j->i", values, values, self.shares)
        values /= np.sqrt(variances + 1e-12)[:, None]

    def statistics(self, found: Derivatives) -> np.ndarray:
        """Return each column's greatest score statistic, with nothing held fixed."""
        scores = self.values @ found.residuals.T
        each = scores**2 @ (1 / found.curvatures.sum(axis=1))
        best = np.zeros(self.n_columns)
        np.maximum.at(best, self.owners, each * self.usable)
        return best


def _usable(n_apart: np.ndarray, n_rows: float) -> np.ndarray:
    """Return the share of its gain that a term keeps, if it sets `n_apart` rows apart.

    A few rows overstate their evidence, and most models cannot learn from them.
    """
    odds = (n_apart / min(_RARE_ROWS, _RARE_SHARE * n_rows)) ** 4
    return odds / (1 + odds)


@lean_kernel
def _count(
    codes: np.ndarray, places: np.ndarray, weights: np.ndarray, sizes: np.ndarray
) -> None:
    for i in range(len(places)):
        for row in range(len(weights)):
            sizes[i, codes[places[i], row]] += weights[row]


@lean_kernel
def _look_up(
    codes: np.ndarray, places: np.ndarray, scores: np.ndarray, values: np.ndarray
) -> None:
    for i in range(len(places)):
        for row in range(codes.shape[1]):
            values[i, row] = scores[i, codes[places[i], row]]


def forward_gains(
    terms: Terms, target: Joint, given: np.ndarray, k: int, weight: float
) -> np.ndarray:
    """Return the deviance that each column saves on entry, or 0 if not among `k`.

    The part of it that trees could also find is multiplied by `weight`.
    """
    model = _Model(terms, target, _RIDGE_ROWS * min(target.most_classes, k))
    gains, entered = np.zeros(terms.n_columns), given.copy()
    for term in np.flatnonzero(given[terms.owners]).tolist():
        model.add(term)
    while entered.sum() < k and len(model.used) < min(len(terms.owners), 3 * k):
        saved = model.gains()
        beyond_luck = np.maximum(saved - _BEYOND_LUCK * target.n_outputs, 0)
        common, rare = terms.usable * saved, (1 - terms.usable) * beyond_luck
        offered = (common + rare).astype(np.float32)
        offered[model.used] = -1
        term = int(offered.argmax())
        gains[terms.owners[term]] += weight * common[term] + rare[term]
        entered[terms.owners[term]] = True
        model.add(term)
    return gains


class _Model:
    """Takes the terms' correlations to be the same under any curvature."""

    def __init__(self, terms: Terms, target: Joint, ridge_rows: int) -> None:
        self._terms, self._target = terms, target
        n_rows = target.weights.sum()
        # More ridge is to change the order of entry, and not the say beside the trees.
        self._scale = (n_rows + ridge_rows) / (n_rows + _RIDGE_ROWS)
        self._ridge = ridge_rows * target.row_curvature
        self._noise = ridge_rows / n_rows
        self._found = target.at_baseline
        self._scores = terms.values @ self._found.residuals.T
        self._variances = np.broadcast_to(
            self._found.curvatures.sum(axis=1), self._scores.shape
        )
        self._coefficients = np.zeros((target.n_outputs, 1))
        # A Cholesky factor of the terms' correlations, and the variance that it leaves.
        self._factor = np.empty((0, len(terms.owners)))
        self._unexplained = np.ones(len(terms.owners))
        self.used: list[int] = []
        self._unfitted = 0.0

    def gains(self) -> np.ndarray:
        if self._unfitted > 2 * _STALE * self._found.loss:
            self._fit()
        return self._scale * self._savings(slice(None))

    def _savings(self, terms: int | slice) -> np.ndarray:
        left = self._unexplained[terms, None] * self._variances[terms]
        return (self._scores[terms] ** 2 / (left + self._ridge)).sum(axis=-1)

    def add(self, term: int) -> None:
        values, n_used = self._terms.values, len(self.used)
        self._unfitted += float(self._savings(term))
        if n_used == len(self._factor):
            self._factor = np.pad(self._factor, [(0, n_used + 16), (0, 0)])
        factor = self._factor[:n_used]
        shared = values @ (values[term] * self._terms.shares) - factor[:, term] @ factor
        scale = np.sqrt(self._unexplained[term] + self._noise)
        row = self._factor[n_used] = shared / scale
        self._scores -= np.outer(row, self._scores[term] / scale)
        self._unexplained = np.maximum(self._unexplained - row**2, 0)
        self.used.append(term)

    def _fit(self) -> None:
        terms, target, ridge = self._terms, self._target, self._ridge
        self._unfitted = 0.0
        design = np.vstack([np.ones(len(terms.shares)), terms.values[self.used]])
        gram, penalty = (design * terms.shares) @ design.T, ridge * np.eye(len(design))
        last: list[np.ndarray] = []

        def evaluate(point: np.ndarray) -> Point:
            found = self._found = target.derivatives(target.baseline + point @ design)
            last[:] = [point]
            totals = found.curvatures.sum(axis=1)[:, None, None]
            return Point(
                found.loss + ridge * np.vdot(point, point) / 2,
                ridge * point - found.residuals @ design.T,
                lambda g: np.linalg.solve(totals * gram + penalty, g[..., None])[
                    ..., 0
                ],
                False,
            )

        start = np.zeros((target.n_outputs, len(design)))
        start[:, : self._coefficients.shape[1]] = self._coefficients
        tolerance = _TOLERANCE * len(start)
        self._coefficients = minimize(evaluate, start, tolerance)[0]
        if last[0] is not self._coefficients:
            evaluate(self._coefficients)
        self._scores = terms.values @ self._found.residuals.T
        # What counts is a term's spread among the rows that are still in doubt.
        curvatures = self._found.curvatures.T
        if not np.array_equal(curvatures.T, target.at_baseline.curvatures):
            means = (terms.values @ curvatures) ** 2 / curvatures.sum(axis=0)
            self._variances = self._squares @ curvatures - means

    @cached_property
    def _squares(self) -> np.ndarray:
        return self._terms.values**2
