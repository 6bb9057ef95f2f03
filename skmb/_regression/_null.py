"""The residuals that a candidate is tested against, and their variance."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skmb._regression._model import Model
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Product, Terms
from skmb._stats import cumulant_ratios, gram_schmidt, power_sums

# Modifiers times outputs: the sums that a scan spends on interactions, in each level.
_N_MODIFIED = 8
# No estimate may put a variance below this share of what the likelihood implies.
_LEAST_VARIANCE = 0.5
# A variable is taken as known if others leave less than this share of its variance.
COLLINEAR = 1e-3


def modifiers_of(model: Model) -> tuple[Terms, ...]:
    """Return the terms that may change a candidate's effect, and so multiply it.

    They are the first members, and the products of the first three.
    """
    count = max(_N_MODIFIED // model.n_outputs, 1)
    single = [factor for factor in model.factors.values() if factor]
    products: list[Terms] = []
    for i, factor in enumerate(single[:3]):
        products += [Product(other, factor) for other in single[:i] + products]
    return tuple(single[:3] + products + single[3:])[:count]


def modifier_rows(
    modifiers: tuple[Terms, ...], part: Part
) -> tuple[np.ndarray, np.ndarray]:
    """Return a row of ones and one for each modifier, and their squares."""

    def evaluate() -> tuple[np.ndarray, np.ndarray]:
        ones = np.ones(len(part.weights))
        rows = np.vstack([ones, *(each.evaluate(part) for each in modifiers)])
        return rows, rows * rows

    return part.keep_latest("modifiers", modifiers, evaluate)


class Rows(NamedTuple):
    """A part under the null model. The last axis of each array counts its rows."""

    responses: np.ndarray
    """By modifier and output, their product. The first modifier is 1."""
    variances: np.ndarray
    """Of each of those, but for the dispersion."""
    expected: np.ndarray
    """The sum of `variances` over the rows."""


@dataclass(frozen=True, eq=False)
class Null:
    """Sums over all rows. Where arrays go by modifier and output, those come last."""

    model: Model
    modifiers: tuple[Terms, ...]
    free: float
    """The number of rows less the rank of the design."""
    slopes: np.ndarray
    """Of each response on the design."""
    variance_slopes: np.ndarray | None
    """Of a quantity's squared residuals, over their mean, on the design."""
    squares: np.ndarray
    """The responses' sums of squares, with what the fit took from them put back."""
    ratios: np.ndarray
    """Their `cumulant_ratios`."""
    decorrelation: np.ndarray
    """Makes the outputs' z-scores independent. It has a row for each that is left."""
    linear: bool
    follows_y: bool
    """Whether a row's variance may depend on its own y: by its weight, or its time."""

    @classmethod
    def of(
        cls, sample: Sample, model: Model, interactions: bool, linear: bool
    ) -> "Null":
        modifiers, n = modifiers_of(model) if interactions else (), model.n
        products, powers, covariance, effect = sample.total(_sums, model, modifiers)
        slopes, rank = model.slopes(products), model.whitener.any(axis=1).sum()
        variance_slopes = None
        if model.has_dispersion and not linear:
            variance_slopes = slopes[-1:] * n / max(products[-1, 0], 1e-300)
        # Unequal weights leave fewer rows for the fit to take its share of.
        left = max(n - rank * effect / n, 1) / n
        deviations = np.sqrt(covariance.diagonal() + 1e-300)
        correlation = covariance / deviations / deviations[:, None]
        decorrelation, study = gram_schmidt(correlation, COLLINEAR), sample.target.study
        return cls(
            model,
            modifiers,
            n - rank,
            slopes[:-1],
            variance_slopes,
            powers[0] / left,
            cumulant_ratios(powers, n),
            decorrelation[decorrelation.any(axis=1)],
            linear,
            study.importance or study.survival,
        )

    @property
    def n(self) -> float:
        return self.model.n

    @property
    def collinear(self) -> float:
        # Exact values have no rounding to mistake for something new.
        return 1e-9 if self.linear else COLLINEAR

    def rows(self, part: Part) -> Rows:
        def gather() -> Rows:
            curvatures = self.model.derivatives(part).curvatures
            variances = curvatures * (part.weights / part.repeats)
            if self.variance_slopes is not None:
                relative = self.model.design(part).combined(self.variance_slopes)
                variances *= np.maximum(relative, _LEAST_VARIANCE)
            variances = modifier_rows(self.modifiers, part)[1][:, None] * variances
            responses = _responses(self.model, self.modifiers, part)
            return Rows(responses, variances, variances.sum(axis=2))

        return part.keep_latest("null", self, gather)

    def variances(self, sums: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """Return V, given the sums of `Rows.variances` times standardized terms²."""
        dispersions = self.squares / (expected + 1e-300)
        if not self.model.has_dispersion:
            dispersions = np.maximum(dispersions, _LEAST_VARIANCE)
        # A rare modifier's own rows are fitted exactly, and say nothing of the others.
        dispersions = np.maximum(dispersions, dispersions[0])
        if self.follows_y:
            # A rare value that no heavy or long-lived row happens to have would seem
            # to have a score of next to no variance.
            sums = np.maximum(sums, expected)
        return sums * dispersions


def _responses(model: Model, modifiers: tuple[Terms, ...], part: Part) -> np.ndarray:
    def multiply() -> np.ndarray:
        rows = modifier_rows(modifiers, part)[0]
        return rows[:, None] * model.derivatives(part).residuals

    return part.keep_latest("responses", (model, modifiers), multiply)


def _sums(
    model: Model, modifiers: tuple[Terms, ...], part: Part
) -> tuple[np.ndarray, ...]:
    responses = _responses(model, modifiers, part)
    flat, each = responses.reshape(-1, len(part.weights)), responses / part.repeats
    likelihood, curvatures = model.outcome.likelihood(part), model.derivatives(part)[2]
    scales = np.sqrt(part.weights / part.repeats)
    return (
        model.design(part).times(np.vstack([flat, flat[0] ** 2 / part.weights])),
        power_sums(each, part.repeats),
        likelihood.hessian(scales[None], model.predictors(part), curvatures),
        part.weights @ scales**2,
    )
