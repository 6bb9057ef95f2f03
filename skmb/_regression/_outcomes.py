"""The things about a target that a column may change."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from numbers import Real
from typing import Any, ClassVar, cast

import numpy as np

from skmb._regression._least_squares import LeastSquares
from skmb._regression._model import Model, Outcome, Reading
from skmb._regression._null import COLLINEAR
from skmb._regression._penalized import Penalized
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Terms
from skmb._stats import (
    Cox,
    Gaussian,
    Likelihood,
    Multinomial,
    Poisson,
)

# The bound on a squared residual, in variances. A tail still shows, but no one outlier.
_STUDENT = 8
# Of each outcome after the level. Most columns that change anything change the level.
_WEIGHT = 0.05
# Effects multiply a y from 0 up whose skew, and deviation over its mean, exceed this.
_AMOUNT = 0.5


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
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
        outcome = Classes(self.column, 1 * (self.classes == event), sizes)
        return Reading(outcome, "log odds", output=name)

    def _read(self, part: Part) -> Likelihood:
        classes = self.classes[part.target.codes(self.column)]
        return Multinomial(classes, len(self.sizes), part.weights)


@dataclass(frozen=True, eq=False)
class Chance(Outcome):
    """Whether y is of one class, as a linear probability: a logit takes no filter."""

    fitted_by = LeastSquares
    classes: Classes
    event: int

    @property
    def role(self) -> Hashable:
        return Chance, self.event

    def readings(self, sample: Sample) -> list[Reading]:
        return [
            Reading(
                Chance(cast(Classes, each.outcome), 1), "chance", output=each.output
            )
            for each in self.classes.readings(sample)
        ]

    def rows(self, part: Part) -> np.ndarray:
        codes = part.target.codes(self.classes.column)
        return 1.0 * (self.classes.classes[codes] == self.event)

    def _read(self, part: Part) -> Likelihood:
        return _gaussian(self.rows(part), part)


class Hazard(Outcome):
    fitted_by = Penalized

    def _read(self, part: Part) -> Likelihood:
        events, entries, exits = part.target.table.follow_up()
        return Cox(events, entries, exits, part.weights)

    def readings(self, sample: Sample) -> list[Reading]:
        return [Reading(self, "log hazard")]

    def information(self, model: Model, part: Part) -> np.ndarray:
        fitted = model.predictors(part), model.derivatives(part).curvatures
        design = model.design(part)
        # The intercept has none. That of a rate centers the scores, and moves no slope.
        (sums,) = design.times(fitted[1])
        hessian = self.likelihood(part).hessian(design.rows(), *fitted)
        return hessian + np.outer(sums, sums) / (sums[0] + 1e-300)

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
class Level(Outcome):
    fitted_by: ClassVar[type[Model]] = LeastSquares
    column: int
    values: np.ndarray
    scores: np.ndarray
    """What each of `values` counts as."""

    def rows(self, part: Part) -> np.ndarray:
        # The search among the values is most of the work, and all scales share it.
        key = self.column, self.values.tobytes()
        below, shares = part.keep_latest("y", key, lambda: self._places(part))
        rises = np.diff(self.scores, append=0)
        return self.scores[below] + shares * rises[below]

    def _places(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        y, steps = part.target.values(self.column), np.arange(len(self.values))
        shares, below = np.modf(np.interp(y, self.values, steps))
        return below.astype(np.intp), shares

    def _read(self, part: Part) -> Likelihood:
        return _gaussian(self.rows(part), part)

    def readings(self, sample: Sample) -> list[Reading]:
        """Return y's own scale, or for a skewed amount the log of its mean."""
        values, sizes = sample.target.tally(self.column)
        typical = sample.target.typical(self.column)
        codes, unit = np.flatnonzero(typical.sizes)[[0, -1]], np.abs(values).max()
        (first, last), ends = typical.spell(codes), typical.nearest[codes]
        # The `values` of whole numbers count from the least.
        origin = first - ends[0] if isinstance(first, Real) else np.nan
        mean = np.average(values / unit, weights=sizes)
        gaps = values / unit - mean
        deviation = np.sqrt(np.average(gaps**2, weights=sizes))
        skew = np.average((gaps / deviation) ** 3, weights=sizes)
        mean += origin / unit
        is_amount = values[0] + origin >= 0 and min(skew, deviation / mean) > _AMOUNT
        if is_amount and not sample.is_filtered:
            amounts = Mean(self.column, values, gaps / mean + 1)
            return [Reading(amounts, "log y")]
        own = Level(self.column, values, gaps / deviation)
        if isinstance(first, date | timedelta) and last > first:
            days = (last - first) / timedelta(days=1) / np.ptp(ends)
            return [Reading(own, "days", deviation * unit * days)]
        return [Reading(own, "y", deviation * unit)]


class Mean(Level):
    """The log of the mean of an amount. Its `scores` have a mean of 1."""

    fitted_by = Penalized

    def _read(self, part: Part) -> Likelihood:
        return Poisson(self.rows(part), part.weights)


class Bend(Level):
    """Whether y's value is a middle one or an outer one, in case they are classes."""

    weight = _WEIGHT


@dataclass(frozen=True, eq=False)
class Spread(Outcome):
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


class SpreadOfSize(Spread):
    has_own_rows = True


@dataclass(frozen=True, eq=False)
class Zero(Outcome):
    """Whether y is at its point mass, which as a rule is 0."""

    fitted_by, weight = LeastSquares, _WEIGHT
    column: int
    mass: float

    def _read(self, part: Part) -> Likelihood:
        return _gaussian(1.0 * (part.target.values(self.column) != self.mass), part)


@dataclass(frozen=True, eq=False)
class Size(Outcome):
    """The log of y's distance from its point mass, in the rows that are off it."""

    fitted_by, weight, has_own_rows = LeastSquares, _WEIGHT, True
    column: int
    mass: float

    def _read(self, part: Part) -> Likelihood:
        # Halved first, a difference cannot overflow.
        distances = np.abs(part.target.values(self.column) / 2 - self.mass / 2)
        there = distances > 0
        return Gaussian(np.log(distances + ~there), part.weights * there)


def _gaussian(values: np.ndarray, part: Part) -> Likelihood:
    return Gaussian(part.filtered(values[None])[0], part.weights)
