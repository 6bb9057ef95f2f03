"""Fit the members once more, on a scale that people read and with a robust variance."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skmb._regression._gram import Gram
from skmb._regression._model import Model, Reading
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
    spreads: np.ndarray
    """The terms' own covariance over the rows."""


def estimates(
    sample: Sample, readings: Sequence[Reading], terms: Sequence[Terms]
) -> Iterator[Estimates]:
    """Yield those of each of the `readings`."""
    groups, gram = sample.target.study.groups, Gram.empty()
    for reading in readings:
        empty = reading.outcome.fitted_by.empty(reading.outcome)
        model = (
            empty.with_terms(terms)
            .replace(gram=gram, ridge=_RIDGE, slack=_SLACK)
            .fit(sample)
        )
        gram, (slopes,) = model.gram, model.coefficients
        information, scatter, gradient, pearson = sample.total(_sums, model)
        # A Newton step ends what the fit's tolerance has left.
        ridges = np.full(len(slopes), _RIDGE * model.least_dispersion)
        ridges[0] = 0
        root = gram_schmidt(
            information + np.diag(ridges), 1e-9 * gram.products.diagonal()
        )
        inverse = root.T @ root
        slopes = slopes + inverse @ (gradient - ridges * slopes)

        free = max(sample.n - gram.rank, 1)
        robust = inverse @ scatter @ inverse * (sample.n / free)
        # A rare level's own rows are fitted too well to show their variance.
        dispersion = max(pearson[0] / pearson[1] * sample.n / free, 0)
        lacking = dispersion * inverse.diagonal() - robust.diagonal()
        robust += np.diag(lacking.clip(0))
        if groups is not None:
            free = min(free, groups.max())
            robust *= (free + 1) / free
        means = gram.products[0] / sample.n
        spreads = gram.products / sample.n - np.outer(means, means)
        yield Estimates(slopes[1:], robust[1:, 1:], free, spreads[1:, 1:])


def _sums(model: Model, part: Part) -> tuple[np.ndarray, ...]:
    """Return a sandwich's bread and meat, the gradient, and Pearson's two sums."""
    _, residuals, curvatures = model.derivatives(part)
    design, groups = model.design(part), part.study.groups
    squares = residuals[0] ** 2 / part.repeats
    if groups is None:
        scatter = design.gram(squares)
    else:
        scores = sums_by_code(groups, design.rows() * residuals, groups.max() + 1)
        scatter = scores @ scores.T
    information = model.outcome.information(model, part)
    pearson = np.array([squares @ (1 / part.excess), curvatures.sum()])
    return information, scatter, design.times(residuals)[0], pearson
