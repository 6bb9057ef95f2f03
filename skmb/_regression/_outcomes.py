"""A target as a short list of outcomes."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skmb._regression._bases import Bases
from skmb._regression._gram import Gram
from skmb._regression._least_squares import LeastSquares
from skmb._regression._model import Model, Outcome
from skmb._regression._null import COLLINEAR
from skmb._regression._order import has_order
from skmb._regression._penalized import Penalized
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Terms, WeightCurve
from skmb._stats import (
    LEAST_ROWS,
    Cox,
    Gaussian,
    Likelihood,
    Multinomial,
    common_levels,
    normal_scores,
)

# A value is y's point mass if it has this share of the rows, and this many times the
# rows of any other. With fewer, the level sees the size nearly as well.
_MASS_SHARE, _MASS_LEAD = 0.2, 2
# The bound on a squared residual, in variances. A tail still shows, but no one outlier.
_STUDENT = 8
# Of each outcome after the level. Most columns that change anything change the level.
_WEIGHT = 0.05


class Target(NamedTuple):
    scales: tuple[Outcome, ...]
    """Its first outcome on each scale that may suit it, with y's own last."""
    others: tuple[Outcome, ...] = ()

    def empty(self, sample: Sample) -> Model:
        """Return the fitted model of all outcomes, with no members."""
        first = self.scales[0].fitted_by.empty(self.scales[0])
        shared = (
            Gram.empty() if (exposed := sample.target.study.importance) else first.gram
        )
        others = tuple(
            first.replace(
                outcome=each, gram=Gram.empty() if each.has_own_rows else shared
            )
            for each in self.others
        )
        if not (others and exposed):
            return first.replace(others=others).fit(sample)
        # A weight may be an exposure, and a short one makes a rate wild and often 0. So
        # all outcomes but the first are fitted on the weight too.
        model = first.with_terms([WeightCurve()]).fit(sample)
        return model.replace(gram=model.gram.ignoring(1), others=others).fit(sample)


@dataclass(frozen=True, eq=False)
class _Classes(Outcome):
    fitted_by = Penalized
    column: int
    classes: np.ndarray
    """The class of each code."""
    sizes: np.ndarray
    """The weight of each class."""

    @property
    def intercepts(self) -> np.ndarray:
        logs = np.log(self.sizes)
        return logs - logs.mean() if len(logs) > 2 else logs[-1:] - logs[0]

    @property
    def direction(self) -> int:
        return int(self.classes[-1] - self.classes[0]) if len(self.sizes) == 2 else 0

    def _read(self, part: Part) -> Likelihood:
        classes = self.classes[part.target.codes(self.column)]
        return Multinomial(classes, len(self.sizes), part.weights)


class _Hazard(Outcome):
    fitted_by = Penalized

    def _read(self, part: Part) -> Likelihood:
        return Cox(*part.target.table.follow_up(), part.weights)

    def correct_variances(
        self,
        sample: Sample,
        model: Model,
        terms: Terms,
        variances: np.ndarray,
        covariances: np.ndarray,
    ) -> None:
        """Rows are compared at one time, so what differs between times says nothing."""

        def information(part: Part) -> tuple[np.ndarray, np.ndarray]:
            x, curvatures = terms.evaluate(part), model.derivatives(part).curvatures
            exact = self.likelihood(part).hessian(x, model.predictors(part), curvatures)
            return exact, x * x @ curvatures[0] + 1e-300

        exact, by_rows = sample.some(information)
        covariances[0] = exact + np.diag(COLLINEAR * by_rows)
        variances[:, 0, 0] *= covariances[0].diagonal() / by_rows


@dataclass(frozen=True, eq=False)
class _Level(Outcome):
    fitted_by = LeastSquares
    column: int
    values: np.ndarray
    scores: np.ndarray
    """What each of `values` counts as."""

    def rows(self, part: Part) -> np.ndarray:
        return np.interp(part.target.values(self.column), self.values, self.scores)

    def _read(self, part: Part) -> Likelihood:
        return Gaussian(self.rows(part), part.weights)


@dataclass(frozen=True, eq=False)
class _Spread(Outcome):
    """The level's squared residuals, bounded as in the score for the scale of a t."""

    fitted_by, weight = LeastSquares, _WEIGHT
    level: Model | None = None

    def given(self, first: Model) -> Outcome:
        return replace(self, level=first)

    def likelihood(self, part: Part) -> Likelihood:
        return part.keep_latest("spread", self, lambda: self._read(part))

    def _read(self, part: Part) -> Likelihood:
        assert self.level is not None
        errors = self.level.derivatives(part).residuals[0] / part.weights
        squares = errors**2 * (self.level.n / (2 * self.level.loss + 1e-300))
        return Gaussian(squares / (1 + squares / _STUDENT), part.weights)


@dataclass(frozen=True, eq=False)
class _Zero(Outcome):
    """Whether y is at its point mass, which as a rule is 0."""

    fitted_by, weight = LeastSquares, _WEIGHT
    column: int
    mass: float

    def _read(self, part: Part) -> Likelihood:
        return Gaussian(
            1.0 * (part.target.values(self.column) != self.mass), part.weights
        )


@dataclass(frozen=True, eq=False)
class _Size(Outcome):
    """The log of y's distance from its point mass, in the rows that are off it."""

    fitted_by, weight, has_own_rows = LeastSquares, _WEIGHT, True
    column: int
    mass: float

    def _read(self, part: Part) -> Likelihood:
        # Halved first, a difference cannot overflow.
        distances = np.abs(part.target.values(self.column) / 2 - self.mass / 2)
        there = distances > 0
        return Gaussian(np.log(distances + ~there), part.weights * there)


def targets_of(sample: Sample, bases: Bases) -> list[Target]:
    """Return one for each column of y that varies, or one for survival times."""
    target = sample.target
    if target.study.survival:
        return [Target((_Hazard(),))]
    varying = np.flatnonzero(~target.constant).tolist()
    return [_classes(sample, bases, j) or _quantity(sample, j) for j in varying]


def _classes(sample: Sample, bases: Bases, column: int) -> Target | None:
    """Return the column as classes, unless it has an order that means something."""
    if not sample.target.discrete[column]:
        return None
    counts, sizes = sample.total(_level_sizes, column)
    may_be_ordered = sample.target.ordered[column] and np.count_nonzero(counts) > 2
    if may_be_ordered and has_order(sample, bases, column, sizes):
        return None
    pooled = _pooled(counts)
    return Target((_Classes(column, pooled, np.bincount(pooled, sizes)),))


def _level_sizes(column: int, part: Part) -> np.ndarray:
    codes, n_levels = part.target.codes(column), part.target.n_levels[column]
    each = part.repeats, part.weights
    return np.array([np.bincount(codes, weights, n_levels) for weights in each])


def _pooled(sizes: np.ndarray) -> np.ndarray:
    """Number the classes from the rarest up, with the very rare ones as one."""
    order = np.argsort(sizes, kind="stable")
    n_own = max(common_levels(sizes).sum(), 1)
    pooled = sizes[order[:-n_own]].any()
    return np.maximum(order.argsort() - (len(sizes) - n_own - pooled), 0)


def _quantity(sample: Sample, column: int) -> Target:
    values, sizes = sample.target.tally(column)
    # Effects may add up in the ranks of y or in its values.
    scales = tuple(
        _standardized(sample, _Level(column, values, scores), sizes)
        for scores in (normal_scores(sizes), values)
    )
    top = sizes.argmax()
    rest = np.delete(sizes, top)
    is_mass = sizes[top] >= max(
        _MASS_SHARE * sizes.sum(), _MASS_LEAD * rest.max(initial=0)
    )
    if not is_mass or rest.sum() < LEAST_ROWS or len(rest) < 2:
        return Target(scales, (_Spread(),))
    mass = column, values[top]
    # If weights are exposures, they change the ranks of rates, but not their mean.
    scales = scales[-1:] if sample.target.study.importance else scales
    return Target(scales, (_Spread(), _Zero(*mass), _Size(*mass)))


def _standardized(sample: Sample, level: _Level, sizes: np.ndarray) -> _Level:
    scores = (
        level.scores / np.abs(level.scores).max()
    )  # so that squares cannot overflow
    scores -= np.average(scores, weights=sizes)
    # The losses of the scales are compared, and a tally may be a mere summary.
    mean, square = sample.total(_moments, replace(level, scores=scores)) / sample.n
    return replace(level, scores=scores / np.sqrt(square - mean**2))


def _moments(level: _Level, part: Part) -> np.ndarray:
    scores = level.rows(part)
    return np.array([scores, scores * scores]) @ part.weights
