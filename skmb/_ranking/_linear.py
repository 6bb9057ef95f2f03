"""Forward selection in a linear model, under a ridge.

With few rows the first members fit y exactly, and what follows is noise. The ridge
treats each member as a noisy measurement, so a column that repeats a signal with errors
of its own still gains.
"""

import numpy as np

from skmb._ranking._target import Joint
from skmb._regression import Lines, Part, Sample

# The ridge is as strong as this many rows, so it fades on a tall table. Each class
# needs that much, as far as the list has room for repeated signals.
_RIDGE_ROWS = 60
# A term that sets this many rows apart counts half: a few rows overstate their
# evidence, and most models cannot learn from them.
_RARE_ROWS = 15
# What such a term saves beyond this deviance an output is no luck. Trees cannot see it.
_BEYOND_LUCK = 30
# The model is fitted again once new terms should have saved this share of its loss.
_STALE = 0.03


def forward_gains(
    sample: Sample,
    lines: Lines,
    target: Joint,
    given: np.ndarray,
    k: int,
    weight: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the deviance that each column saves alone, and on entry if among `k`.

    The part of the second that trees could also find is multiplied by `weight`.
    """
    most_outputs = max(model.n_outputs for model in target.models)
    path = _Path(sample, lines, target, _RIDGE_ROWS * min(most_outputs, k))
    usable = 1 / (1 + (_RARE_ROWS * lines.kurtosis.clip(0) / sample.n) ** 4)
    (alone, gains), entered = np.zeros((2, len(given))), given.copy()
    np.maximum.at(alone, lines.owners, usable * path.savings())
    for term in np.flatnonzero(given[lines.owners]).tolist():
        path.add(term)
    most = min(len(lines.owners), len(path.used) + 3 * (k - given.sum()))
    while entered.sum() < k and len(path.used) < most:
        saved = path.savings()
        beyond_luck = np.maximum(saved - _BEYOND_LUCK * target.n_outputs, 0)
        common, rare = usable * saved, (1 - usable) * beyond_luck
        offered = (common + rare).astype(np.float32)
        offered[path.used] = -1
        term = int(offered.argmax())
        gains[lines.owners[term]] += weight * common[term] + rare[term]
        entered[lines.owners[term]] = True
        path.add(term)
    return alone, gains


class _Path:
    """Between fits, it updates the scores as if all rows had the same curvature."""

    def __init__(
        self, sample: Sample, lines: Lines, target: Joint, ridge_rows: int
    ) -> None:
        self._sample, self._lines = sample, lines
        # More ridge is to change the order of entry, and not the say beside the trees.
        self._scale = (sample.n + ridge_rows) / (sample.n + _RIDGE_ROWS)
        self._ridge = ridge_rows * target.row_curvature
        self._noise = ridge_rows / sample.n
        self._models = [
            model.replace(ridge=self._ridge, n_settled=len(model.gram))
            for model in target.models
        ]
        self._rows, self._shares = sample.some(self._evaluate)
        # A Cholesky factor of the terms' correlations, and the variance that it leaves.
        self._factor = np.empty((0, len(lines.owners)))
        self._left = np.ones(len(lines.owners))
        self.used: list[int] = []
        self._fit()

    def savings(self) -> np.ndarray:
        if self._unfitted > 2 * _STALE * sum(model.loss for model in self._models):
            self._fit()
        return self._scale * self._saved(slice(None))

    def add(self, term: int) -> None:
        self._unfitted += float(self._saved(term))
        shared = self._rows @ (self._rows[term] * self._shares)
        scale = np.sqrt(self._left[term] + self._noise)
        row = (shared - self._factor[:, term] @ self._factor) / scale
        self._factor = np.vstack([self._factor, row])
        self._scores -= np.outer(row, self._scores[term] / scale)
        self._left = np.maximum(self._left - row**2, 0)
        self._models = [m.with_terms([self._lines.term(term)]) for m in self._models]
        self.used.append(term)

    def _saved(self, terms: int | slice) -> np.ndarray:
        left = self._left[terms, None] * self._variances[terms]
        return (self._scores[terms] ** 2 / (left + self._ridge)).sum(axis=-1)

    def _fit(self) -> None:
        self._models = [model.fit(self._sample) for model in self._models]
        found = [self._sample.some(model.derivatives) for model in self._models]
        _, residuals, curvatures = map(np.vstack, zip(*found, strict=True))
        self._scores, self._unfitted = self._rows @ residuals.T, 0.0
        # What counts is a term's spread among the rows that are still in doubt.
        means = (self._rows @ curvatures.T) ** 2 / curvatures.sum(axis=1)
        self._variances = self._squares @ curvatures.T - means

    def _evaluate(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        rows = self._lines.evaluate(part)
        self._squares = rows * rows
        return rows, part.weights / part.weights.sum()
