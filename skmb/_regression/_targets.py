"""A target as a short list of outcomes."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skmb._regression._bases import Bases
from skmb._regression._gram import Gram
from skmb._regression._model import Model, Outcome
from skmb._regression._order import has_order, may_be_codes
from skmb._regression._outcomes import (
    Bend,
    Chance,
    Classes,
    Hazard,
    Level,
    Size,
    Spread,
    SpreadOfSize,
    Zero,
)
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Terms, WeightCurve
from skmb._stats import (
    LEAST_ROWS,
    common_levels,
    normal_scores,
)

# A value is y's point mass if it has this share of the rows, and this many times the
# rows of any other. With fewer, the level sees the size nearly as well.
_MASS_SHARE, _MASS_LEAD = 0.2, 2
# A rate's deviation goes as a power of its exposure from -1/2 to 0. Columns that bear
# on both can move that, so the range is wider.
_POWERS = -1, 0.5
# Each chance is an outcome of its own.
_MOST_CHANCES = 8


class Target(NamedTuple):
    scales: tuple[Outcome, ...]
    """Its first outcome on each scale that may suit it, with y's own last."""
    others: tuple[Outcome, ...] = ()
    has_exposure: bool = False
    """Whether those are fitted on the rows' weights too."""
    calendar: tuple[Terms, ...] = ()

    def empty(self, sample: Sample) -> Model:
        """Return the fitted model of all outcomes, with no members."""
        first = self.scales[0].fitted_by.empty(self.scales[0])
        # Outcomes with the same rows and terms share a Gram matrix.
        of_all_rows, of_size = first.gram, Gram.empty()
        if self.has_exposure:
            # All have one design, in which the first outcome leaves the weights out.
            first = first.with_terms([WeightCurve()]).fit(sample)
            first = first.replace(gram=first.gram.ignoring(1))
        first = first.with_terms(self.calendar)
        others = tuple(
            first.replace(
                outcome=each, gram=of_size if each.has_own_rows else of_all_rows
            )
            for each in self.others
        )
        return first.replace(others=others).fit(sample)

    def on_best_scale(self, sample: Sample, model: Model) -> Model:
        """Return `model`, or its terms fitted on another scale if that leaves less."""
        for scale in self.scales:
            if scale is not model.outcome:
                loss = model.replace(outcome=scale, others=()).fit(sample).loss
                if loss < model.loss - 1e-9 * sample.n:
                    return model.replace(outcome=scale).fit(sample)
        return model


def targets_of(sample: Sample, bases: Bases) -> list[Target]:
    """Return one for each column of y that varies, or one for survival times."""
    target = sample.target
    if target.study.survival:
        return [Target((Hazard(),))]
    varying = np.flatnonzero(~target.constant).tolist()
    return [_target(sample, bases, column) for column in varying]


def as_chances(classes: Classes) -> Target:
    """Return the commonest classes as outcomes by least squares."""
    commonest = np.argsort(-classes.sizes, kind="stable")[:_MOST_CHANCES].tolist()
    count = 1 if len(commonest) == 2 else None
    first, *others = (Chance(classes, event) for event in commonest[:count])
    return Target((first,), tuple(others))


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
    return Target((Classes(column, pooled, np.bincount(pooled, sizes)),))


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
        _standardized(sample, Level(column, values, scores), sizes)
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
        return Target(scales, (Zero(*mass), Size(*mass), SpreadOfSize()), exposed)
    if not coded:
        return Target((ranks, own), (Spread(),), exposed)
    z = ranks.scores
    bend = z * z - np.polyval(np.polyfit(z, z * z, 1, w=np.sqrt(sizes)), z)
    return Target((ranks, own), (Spread(), Bend(column, values, bend)), exposed)


def _are_exposures(sample: Sample, level: Level) -> bool:
    """Whether y scatters as a power of the weights that exposures could cause.

    A short exposure makes a rate wild and often 0, which is no trait of its columns.
    """
    totals, logs = sample.total(_tilted_logs, level)
    scatter, least, most = logs / totals
    return bool(least <= scatter <= most)


def _tilted_logs(level: Level, part: Part) -> np.ndarray:
    """Sum the log weights times y's deviations, and times each of `_POWERS`."""
    weights = part.weights
    tilts = np.array([np.abs(level.rows(part)), *(weights**power for power in _POWERS)])
    return np.array([weights, weights * np.log(weights)]) @ tilts.T


def _standardized(sample: Sample, level: Level, sizes: np.ndarray) -> Level:
    # Scaled first, their squares cannot overflow.
    scores = level.scores / np.abs(level.scores).max()
    scores -= np.average(scores, weights=sizes)
    # The losses of the scales are compared, and a tally may be a mere summary.
    mean, square = sample.total(_moments, replace(level, scores=scores)) / sample.n
    return replace(level, scores=scores / np.sqrt(square - mean**2))


def _moments(level: Level, part: Part) -> np.ndarray:
    scores = level.rows(part)
    return np.array([scores, scores * scores]) @ part.weights
