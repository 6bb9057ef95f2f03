"""Fit the members once more, on a scale that people read and with a robust variance."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skmb._columns import Study
from skmb._regression._gram import Gram
from skmb._regression._model import Model, Outcome, Reading
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Terms
from skmb._stats import gram_schmidt, sums_by_code

# The slopes are steps in log odds or logs, so this matters only where classes separate.
_RIDGE = 0.05
# The sandwich needs the Hessian anyway, so a last Newton step is free.
_SLACK = 30


class Estimates(NamedTuple):
    """The slopes of some terms, for one `Reading`."""

    slopes: np.ndarray
    covariance: np.ndarray
    free: float
    """The degrees of freedom of that."""
    gram: Gram
    """Of an intercept and the terms."""

    def variance(self, places: np.ndarray) -> float:
        """Return the variance over the rows of some terms' effect."""
        slopes, products, own = self.slopes[places], self.gram.products, places + 1
        n = products[0, 0]
        mean = products[0, own] @ slopes / n
        return slopes @ products[np.ix_(own, own)] @ slopes / n - mean**2


def estimates(
    sample: Sample, readings: Sequence[Reading], terms: Sequence[Terms]
) -> list[Estimates]:
    """Return those of each of the `readings`, which share one Gram matrix."""
    first = _estimates(sample, terms, Gram.empty(), readings[0].outcome)
    others = [reading.outcome for reading in readings[1:]]
    return [first, *sample.each(partial(_estimates, sample, terms, first.gram), others)]


def _estimates(
    sample: Sample, terms: Sequence[Terms], gram: Gram, outcome: Outcome
) -> Estimates:
    groups, start = _clusters(sample.target.study), outcome.fitted_by.empty(outcome)
    model = start.with_terms(terms).replace(gram=gram, ridge=_RIDGE, slack=_SLACK)
    model = model.fit(sample)
    gram, (slopes,) = model.gram, model.coefficients
    scatter, gradient, pearson = sample.total(_sums, model)
    information = model.hessian(sample)
    # A Newton step ends what the fit's tolerance has left.
    ridges = np.full(len(slopes), _RIDGE * model.least_dispersion)
    ridges[0] = 0
    diagonal = np.diag_indices(len(slopes))
    information[diagonal] += ridges
    # With many levels these matrices are most of the memory, so few live at once.
    inverse = gram_schmidt(information, 1e-9 * gram.products.diagonal())
    del information
    inverse = inverse.T @ inverse
    slopes = slopes + inverse @ (gradient - ridges * slopes)

    free = max(sample.n - gram.rank, 1)
    robust = np.matmul(inverse @ scatter, inverse, out=scatter)
    # A rare level's own rows are fitted too well to show their variance.
    least = max(pearson[0] / pearson[1], 0) * inverse.diagonal()
    robust[diagonal] = np.maximum(robust.diagonal(), least)
    robust *= sample.n / free
    if groups is not None:
        free = min(free, groups.max())
        robust *= (free + 1) / free
    return Estimates(slopes[1:], robust[1:, 1:], free, gram)


def _clusters(study: Study) -> np.ndarray | None:
    """Return the groups. In time these are many units, or else stretches of time."""
    if (timeline := study.time) is None:
        return study.groups
    many = timeline.series.max() >= timeline.stretches.max()
    clusters = timeline.series if many else timeline.stretches
    # Where nearly all rows of one series share a time, there is no second to compare.
    return clusters if clusters.any() else None


def _sums(model: Model, part: Part) -> tuple[np.ndarray, ...]:
    """Return a sandwich's meat, the gradient, and Pearson's two sums."""
    _, residuals, curvatures = model.derivatives(part)
    design, groups = model.design(part), _clusters(part.study)
    squares = residuals[0] ** 2 / part.repeats
    if groups is None:
        scatter = design.gram(squares)
    else:
        scores = np.empty((len(model.gram), groups.max() + 1))
        for positions, rows in design.batches():
            scores[positions] = sums_by_code(groups, rows * residuals, scores.shape[1])
        scatter = scores @ scores.T
    pearson = np.array([squares @ (1 / part.excess), curvatures.sum()])
    return scatter, design.times(residuals)[0], pearson
