"""Give a target whose rows run in time its calendar and its filter.

It needs the rows in memory.
"""

from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeRegressor

from skmb._regression._bases import Bases, ExactLines
from skmb._regression._model import Outcome
from skmb._regression._outcomes import Chance, Classes, Hazard, Level
from skmb._regression._sample import InMemory, Part, Sample
from skmb._regression._targets import Target, as_chances
from skmb._regression._terms import Given, Tabulated
from skmb._stats import orthonormal, residuals_on
from skmb._time import (
    Calendar,
    Filter,
    Prewhitening,
    Timeline,
    cochrane_orcutt,
    is_cyclic,
    polynomials,
)

# The filter is fitted beside up to so many columns of each kind, if each has its rows.
_N_LEADING, _ROWS_A_LEADER = 4, 40
# So many first rows show whether a column may be a clock or a cycle, and y a rule.
_FIRST_ROWS = 5000


def in_time(
    sample: Sample, bases: Bases, linear: bool, target: Target
) -> tuple[Sample, Bases, Target]:
    """Return the rows, the candidates' terms and the target as the test takes them."""
    exact = bases if linear else ExactLines(sample, bases)
    part, target = sample.some(_read, exact, target)
    return InMemory(part), exact if part.filter else bases, target


def _read(bases: Bases, target: Target, part: Part) -> tuple[Part, Target]:
    """Return the part with its filter, if y needs one, and the target's calendar."""
    timeline = cast(Timeline, part.study.time)
    if isinstance(target.scales[0], Hazard):
        line = Given(polynomials(timeline, 1))
        return _timed(part, None), target._replace(calendar=(line,))

    linear, y = _by_least_squares(target, timeline, part)
    varying = np.flatnonzero(~part.columns.constant).tolist()
    features = [j for j in varying if bases[j].terms]
    clocks, cycles = _calendar_columns(features, timeline, part)
    leaders = _leaders([j for j in features if j not in clocks], bases, y, part)
    left = residuals_on(y, np.vstack([np.ones(y.shape), leaders]))
    # A strong column may hide y's season, and one that shares it takes it from `left`.
    calendar = Calendar.of(timeline, np.vstack([y, left / (left.std() + 1e-6)]))

    def terms_of(some: list[int]) -> list[np.ndarray]:
        return [each.evaluate(part) for j in some for each in bases[j].terms]

    known = [calendar.season, calendar.trend, *terms_of(cycles), leaders]
    filter = cochrane_orcutt(timeline, y, np.vstack(known))
    whitening = None
    # A y without noise may follow from its past too, and a filter would leave nothing.
    if filter.has_lags and not (
        _is_rounded_time(target.scales[0], timeline, part)
        or _follows_rule(y, np.vstack([leaders, timeline.moments]))
    ):
        whitening, target = Prewhitening(filter, y), linear
    rest = _unnamed(calendar, timeline, terms_of(clocks + cycles))
    return _timed(part, whitening), target._replace(calendar=rest)


def _timed(part: Part, filter: Prewhitening | None) -> Part:
    # A unit is a series now, and the variance in time allows for what its rows share.
    study = replace(part.study, groups=None)
    X, y = (replace(each, study=study) for each in (part.columns, part.target))
    return Part(X, y, part.weights, study, part.n_threads, filter)


def _unnamed(
    calendar: Calendar, timeline: Timeline, named: list[np.ndarray]
) -> tuple[Given, ...]:
    """Return the calendar, with at least a line, less the terms that columns hold.

    A column such as the weekday is the very way to know a season, and can be kept.
    """
    trend = polynomials(timeline, max(len(calendar.trend), 1))
    terms, n = np.vstack([calendar.season, trend]), trend.shape[1]
    rest = residuals_on(terms, np.vstack([np.ones(n), *named]))
    rest = rest[rest.var(axis=1) > 1e-9 * np.mean(terms**2, axis=1)]
    return (Given(orthonormal(rest) * np.sqrt(n)),) if len(rest) else ()


def _by_least_squares(
    target: Target, timeline: Timeline, part: Part
) -> tuple[Target, np.ndarray]:
    """Return the target on the one scale that is to be filtered, and y on that.

    Ranks bend a series that drifts, but in its values one outlier can drown all else.
    So the scale is the one whose innovations have the lighter tails.
    """
    if isinstance(classes := target.scales[0], Classes):
        chances = as_chances(classes)
        y = cast(Chance, chances.scales[0]).rows(part)[None]
        return chances, (y - y.mean()) / y.std()
    series = [cast(Level, scale).rows(part)[None] for scale in target.scales]
    later = timeline.ages[timeline.cells] >= min(2, timeline.ages.max())
    squares = (Filter(timeline, y, 2)(y - y.mean())[:, later] ** 2 for y in series)
    best = int(np.argmin([np.mean(v * v) / (v.mean() ** 2 + 1e-12) for v in squares]))
    return target._replace(scales=(target.scales[best],)), series[best]


def _leaders(
    features: list[int], bases: Bases, y: np.ndarray, part: Part
) -> np.ndarray:
    """Return a line for the columns that go most with y, and with its innovations.

    Without them a step in y, or a lag of it, would be the filter's.
    """
    own = Filter(cast(Timeline, part.study.time), y, 2)
    innovations = own(y)[0]

    def line(feature: int) -> np.ndarray:
        terms = bases[feature].terms[0]
        if isinstance(terms, Tabulated):
            sums = terms.cells.sums(y * part.weights, terms.table.shape[1], part)
            terms = Tabulated(terms.cells, sums @ terms.table.T @ terms.table / y.size)
        return terms.evaluate(part)

    def squared_cosine(a: np.ndarray, b: np.ndarray) -> float:
        return (a @ b) ** 2 / (a @ a + 1e-300)

    fits = [
        (squared_cosine(x[0], y[0]), squared_cosine(own(x)[0], innovations))
        for x in map(line, features)
    ]
    count = min(_N_LEADING, y.size // _ROWS_A_LEADER or 1)
    best = np.argsort(-np.reshape(fits, (-1, 2)).round(6), 0, "stable")[:count]
    return np.vstack([y[:0], *(line(features[i]) for i in np.unique(best))])


def _is_rounded_time(outcome: Outcome, timeline: Timeline, part: Part) -> bool:
    """Whether y rises or falls with the time in even steps, as a year or an age do."""
    order = np.argsort(timeline.ticks, kind="stable")
    y = part.target.values(cast(Classes | Level, outcome).column)[order]
    if isinstance(outcome, Classes):
        y = pd.factorize(y)[0]  # Labels count in the order in which they come.
    steps = np.diff(y)
    if not steps.any() or steps.min() < 0 < steps.max():
        return False
    line = np.vstack([np.ones(len(y)), polynomials(timeline, 1)[0, order]])
    # Rounding takes one step, and a line that is fitted to stairs may tilt by another.
    return np.ptp(residuals_on(y[None], line)) < 2 * np.abs(steps[steps != 0]).min()


def _follows_rule(y: np.ndarray, terms: np.ndarray) -> bool:
    """Whether two yes-or-no questions about the `terms` give y without error."""
    if len(np.unique(y[0, :_FIRST_ROWS])) > 4:
        return False
    tree = DecisionTreeRegressor(max_depth=2, random_state=0)
    # A few rows rule most targets out.
    return all(
        np.allclose(
            tree.fit(terms.T[rows], y[0, rows]).predict(terms.T[rows]), y[0, rows]
        )
        for rows in (slice(None, None, y.size // 500 + 1), slice(None))
    )


def _calendar_columns(
    features: list[int], timeline: Timeline, part: Part
) -> tuple[list[int], list[int]]:
    """Return those that tell the time, and those that tell that of a day or a year."""
    clocks, cycles, (ticks,) = [], [], polynomials(timeline, 1)
    for j in features:
        values = part.columns.values(j)
        first = values[:_FIRST_ROWS]
        with np.errstate(all="ignore"):
            correlation = np.corrcoef(first, ticks[:_FIRST_ROWS])[0, 1]
        if abs(correlation) > 1 - 1e-6:
            clocks.append(j)
        elif len(np.unique(first)) < 0.9 * len(first) and is_cyclic(timeline, values):
            cycles.append(j)
    return clocks, cycles
