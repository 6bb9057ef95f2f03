"""A target as a short list of outcomes."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skmb._regression._bases import Bases
from skmb._regression._gram import Gram
from skmb._regression._least_squares import LeastSquares
from skmb._regression._model import Model, Outcome, Reading
from skmb._regression._null import COLLINEAR
from skmb._regression._order import has_order, may_be_codes
from skmb._regression._penalized import Penalized
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Terms, WeightCurve
from skmb._stats import (
    LEAST_ROWS,
    Cox,
    Gaussian,
    Likelihood,
    Multinomial,
    Poisson,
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
# A rate's deviation goes as a power of its exposure from -1/2 to 0. Columns that bear on
# both can move that, so the range is wider.
_POWERS = -1, 0.5
# Effects multiply a y from 0 up whose skew, and deviation over its mean, exceed this.
_AMOUNT = 0.5


class Target(NamedTuple):
    scales: tuple[Outcome, ...]
    """Its first outcome on each scale that may suit it, with y's own last."""
    others: tuple[Outcome, ...] = ()
    has_exposure: bool = False
    """Whether those are fitted on the rows' weights too."""

    def empty(self, sample: Sample) -> Model:
        """Return the fitted model of all outcomes, with no members."""
        first = self.scales[0].fitted_by.empty(self.scales[0])
        # Outcomes with the same rows and terms share a Gram matrix.
        of_all_rows, of_size = first.gram, Gram.empty()
        if self.has_exposure:
            # All have one design, in which the first outcome leaves the weights out.
            first = first.with_terms([WeightCurve()]).fit(sample)
            first = first.replace(gram=first.gram.ignoring(1))
        others = tuple(
            first.replace(
                outcome=each, gram=of_size if each.has_own_rows else of_all_rows
            )
            for each in self.others
        )
        return first.replace(others=others).fit(sample)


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

    def readings(self, sample: Sample) -> list[Reading]:
        typical, classes = sample.target.typical(self.column), self.classes
        codes = np.flatnonzero(typical.sizes)
        if len(self.sizes) == 2:
            return [self._against_rest(classes[codes[-1]], None)]
        # The class of the pooled values has no name.
        codes = codes[np.bincount(classes[codes])[classes[codes]] == 1]
        return [*map(self._against_rest, classes[codes], typical.spell(codes))]

    def _against_rest(self, event: int, name: Any) -> Reading:
        sizes = np.array([self.sizes.sum() - self.sizes[event], self.sizes[event]])
        outcome = _Classes(self.column, 1 * (self.classes == event), sizes)
        return Reading(outcome, "log odds", output=name)

    def _read(self, part: Part) -> Likelihood:
        classes = self.classes[part.target.codes(self.column)]
        return Multinomial(classes, len(self.sizes), part.weights)


class _Hazard(Outcome):
    fitted_by = Penalized

    def _read(self, part: Part) -> Likelihood:
        return Cox(*part.target.table.follow_up(), part.weights)

    def readings(self, sample: Sample) -> list[Reading]:
        return [Reading(self, "log hazard")]

    def information(self, model: Model, part: Part) -> np.ndarray:
        fitted = model.predictors(part), model.derivatives(part).curvatures
        return self.likelihood(part).hessian(model.design(part).rows(), *fitted)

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
    fitted_by: ClassVar[type[Model]] = LeastSquares
    column: int
    values: np.ndarray
    scores: np.ndarray
    """What each of `values` counts as."""

    def rows(self, part: Part) -> np.ndarray:
        return np.interp(part.target.values(self.column), self.values, self.scores)

    def _read(self, part: Part) -> Likelihood:
        return Gaussian(self.rows(part), part.weights)

    def readings(self, sample: Sample) -> list[Reading]:
        """Return y's own scale, or for a skewed amount the log of its mean."""
        values, sizes = sample.target.tally(self.column)
        typical = sample.target.typical(self.column)
        code = np.flatnonzero(typical.sizes)[:1]
        # The `values` of whole numbers count from the least.
        (first,), unit = typical.spell(code), np.abs(values).max()
        origin = first - typical.nearest[code[0]] if isinstance(first, Real) else np.nan
        mean = np.average(values / unit, weights=sizes)
        gaps = values / unit - mean
        deviation = np.sqrt(np.average(gaps**2, weights=sizes))
        skew = np.average((gaps / deviation) ** 3, weights=sizes)
        mean += origin / unit
        if values[0] + origin >= 0 and min(skew, deviation / mean) > _AMOUNT:
            amounts = _Mean(self.column, values, gaps / mean + 1)
            return [Reading(amounts, "log y")]
        own = _Level(self.column, values, gaps / deviation)
        return [Reading(own, "y", deviation * unit)]


class _Mean(_Level):
    """The log of the mean of an amount. Its `scores` have a mean of 1."""

    fitted_by = Penalized

    def _read(self, part: Part) -> Likelihood:
        return Poisson(self.rows(part), part.weights)


class _Bend(_Level):
    """Whether y's value is a middle one or an outer one, in case they are classes."""

    weight = _WEIGHT


@dataclass(frozen=True, eq=False)
class _Spread(Outcome):
    """The squared residuals of the outcome before, bounded as in the score of a t."""

    fitted_by, weight, is_spread = LeastSquares, _WEIGHT, True
    before: Model | None = None

    def given(self, before: Model) -> Outcome:
        return replace(self, before=before)

    def likelihood(self, part: Part) -> Likelihood:
        return part.keep_latest("spread", self, lambda: self._read(part))

    def _read(self, part: Part) -> Likelihood:
        assert self.before is not None
        _, (residuals,), (weights,) = self.before.derivatives(part)
        squares = (residuals / part.weights) ** 2
        variance = 2 * self.before.loss / self.before.n + 1e-300
        # Of an exact fit, only rounding is left.
        squares *= not self.before.is_exact
        return Gaussian(squares / (variance + squares / _STUDENT), weights)


class _SpreadOfSize(_Spread):
    has_own_rows = True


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
    return [_target(sample, bases, column) for column in varying]


def _target(sample: Sample, bases: Bases, column: int) -> Target:
    """Return the column as classes, unless it has an order that means something."""
    if not sample.target.discrete[column]:
        return _quantity(sample, column)
    counts, sizes = sample.total(_level_sizes, column)
    if sample.target.ordered[column] and np.count_nonzero(counts) > 2:
        coded = may_be_codes(sample.target.cells(column))
        if not coded or has_order(sample, bases, column, sizes):
            return _quantity(sample, column, coded)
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


def _quantity(sample: Sample, column: int, coded: bool = False) -> Target:
    values, sizes = sample.target.tally(column)
    # Effects may add up in the ranks of y or in its values.
    ranks, own = (
        _standardized(sample, _Level(column, values, scores), sizes)
        for scores in (normal_scores(sizes), values)
    )
    exposed = sample.target.study.importance and _are_exposures(sample, own)
    top = sizes.argmax()
    rest = np.delete(sizes, top)
    least = max(_MASS_SHARE * sizes.sum(), _MASS_LEAD * rest.max(initial=0))
    if sizes[top] >= least and rest.sum() >= LEAST_ROWS and len(rest) > 1:
        mass = column, values[top]
        # Exposures change the ranks of rates, but not their mean.
        scales = (own,) if exposed else (ranks, own)
        return Target(scales, (_Zero(*mass), _Size(*mass), _SpreadOfSize()), exposed)
    if not coded:
        return Target((ranks, own), (_Spread(),), exposed)
    z = ranks.scores
    bend = z * z - np.polyval(np.polyfit(z, z * z, 1, w=np.sqrt(sizes)), z)
    return Target((ranks, own), (_Spread(), _Bend(column, values, bend)), exposed)


def _are_exposures(sample: Sample, level: _Level) -> bool:
    """Whether y scatters as a power of the weights that exposures could cause.

    A short exposure makes a rate wild and often 0, which is no trait of its columns.
    """
    totals, logs = sample.total(_tilted_logs, level)
    scatter, least, most = logs / totals
    return bool(least <= scatter <= most)


def _tilted_logs(level: _Level, part: Part) -> np.ndarray:
    """Sum the log weights times y's deviations, and times each of `_POWERS`."""
    weights = part.weights
    tilts = np.array([np.abs(level.rows(part)), *(weights**power for power in _POWERS)])
    return np.array([weights, weights * np.log(weights)]) @ tilts.T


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
