"""Which likelihoods suit a target."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skmb._regression._bases import LINE, component_weights
from skmb._regression._sample import Part, Sample
from skmb._stats import (
    Cox,
    Gaussian,
    Likelihood,
    Multinomial,
    common_levels,
    normal_scores,
)


class Outcome:
    """One way to model a target, which gives the likelihood of any part's rows."""

    kind: ClassVar[type[Likelihood]]

    @property
    def intercepts(self) -> np.ndarray:
        """Those of the model without members."""
        return np.zeros(1)

    @property
    def direction(self) -> int:
        """1 if y rises with the predictor, -1 if it falls; 0 for several."""
        return 1

    def likelihood(self, part: Part) -> Likelihood:
        return part.keep(self, self._read)

    def _read(self, part: Part) -> Likelihood:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class _Classes(Outcome):
    kind = Multinomial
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


@dataclass(frozen=True, eq=False)
class _Quantity(Outcome):
    kind = Gaussian
    column: int
    values: np.ndarray
    scores: np.ndarray
    """What each of `values` counts as."""

    def rows(self, part: Part) -> np.ndarray:
        return np.interp(part.target.values(self.column), self.values, self.scores)

    def _read(self, part: Part) -> Likelihood:
        return Gaussian(self.rows(part), part.weights)


class _Survival(Outcome):
    kind = Cox

    def _read(self, part: Part) -> Likelihood:
        events = part.target.table.column(0).values
        return Cox(part.target.values(1), events, part.weights)


def outcomes_of(sample: Sample) -> list[dict[tuple[Outcome, ...], float]]:
    """Return each target's models, with the weight of each in its p-value.

    A model comes on one or more scales, of which y's own is the last. A target's first
    model measures its bits.
    """
    target = sample.target
    if target.study.survival:
        return [{(_Survival(),): 1.0}]
    return [_models(sample, j) for j in np.flatnonzero(~target.constant).tolist()]


def _models(sample: Sample, column: int) -> dict[tuple[Outcome, ...], float]:
    target = sample.target
    if not target.discrete[column]:
        return {_scales(sample, column): 1.0}
    counts, sizes = sample.total(_level_sizes, column)
    pooled = _pooled(counts)
    classes = (_Classes(column, pooled, np.bincount(pooled, sizes)),)
    if not target.ordered[column] or np.count_nonzero(counts) < 3:
        return {classes: 1.0}
    # Few numbers may be a count, a rating or mere codes for classes.
    trend = component_weights()[LINE]
    return {classes: 1 - trend, _scales(sample, column): trend}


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


def _scales(sample: Sample, column: int) -> tuple[Outcome, ...]:
    """Effects may add up in the ranks of y or in its values."""
    values, sizes = sample.target.tally(column)
    shares = sizes / sizes.sum()

    def standardized(scores: np.ndarray) -> Outcome:
        scores = scores / np.abs(scores).max()  # so that squares cannot overflow
        scores -= shares @ scores
        # The losses of the scales are compared, and a tally may be a mere summary.
        sums = sample.total(_moments, _Quantity(column, values, scores))
        mean, square = sums / sample.target.n
        return _Quantity(column, values, scores / np.sqrt(square - mean**2))

    return standardized(normal_scores(sizes)), standardized(values)


def _moments(quantity: _Quantity, part: Part) -> np.ndarray:
    scores = quantity.rows(part)
    return np.array([scores, scores * scores]) @ part.weights
