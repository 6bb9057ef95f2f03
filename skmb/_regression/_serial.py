"""The scores and their variance when rows depend on each other along a time axis.

It needs the rows in memory.
"""

from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from skmb._regression._bases import PRODUCTS, Candidate, component_weights
from skmb._regression._model import Model, Outcome
from skmb._regression._null import COLLINEAR
from skmb._regression._sample import Part
from skmb._regression._statistic import Noise, Scores, p_values
from skmb._stats import (
    cumulant_ratios,
    gram_schmidt,
    log_tail,
    log_tail_of_any,
    orthonormal,
    power_sums,
    project_out,
    row_whitener,
)
from skmb._time import Calendar, Filter, is_cyclic, polynomials

# Filter and slopes are fitted in turn so many times (Cochrane and Orcutt, 1949).
_N_ROUNDS = 2
# The weight in the p-value of the test for columns that hold y's past or future.
_LAGGED = 0.1


def cyclic_features(part: Part) -> list[int]:
    """Return those that tell the time of a day, a week or a year."""
    columns, timeline = part.columns, part.study.time
    assert timeline is not None
    varying = np.flatnonzero(~columns.constant).tolist()
    return [j for j in varying if is_cyclic(timeline, columns.values(j))]


def read_series(
    models: Sequence[Model], cyclic: Sequence[Candidate], part: Part
) -> tuple[Outcome, Calendar]:
    """Given y's empty model on each scale, return the best scale and its calendar.

    That is the one whose innovations have the lightest tails. Ranks bend a series that
    drifts, but in its values one outlier can drown all else. The `cyclic` columns are
    part of the season, which a filter would else take from them.
    """
    timeline = part.study.time
    assert timeline is not None
    series = [model.derivatives(part).residuals / part.weights for model in models]
    news = (Filter(timeline, each)(each) ** 2 for each in series)
    best = int(np.argmin([np.mean(v * v) / (v.mean() ** 2 + 1e-300) for v in news]))
    calendar = Calendar.of(timeline, series[best])
    terms = (each.evaluate(part) for own in cyclic for each in own.terms)
    season = np.vstack([calendar.season, *terms])
    return models[best].outcome, calendar._replace(season=season)


class Innovations:
    """A model's residuals, less what the members and their own past predict.

    The `calendar` is that of y. A member that shares it would hide it in the residuals,
    and every other column that shares it would then seem to add something.
    """

    def __init__(self, model: Model, calendar: Calendar, part: Part) -> None:
        assert part.study.time is not None
        self._part, self._timeline = part, part.study.time
        _, residuals, curvatures = model.derivatives(part)
        design = model.design(part).rows()
        # An error in the slopes moves the residuals along these, if curvatures differ.
        if np.ptp(curvatures := curvatures.mean(axis=0) / part.weights):
            design = np.vstack([design, design * curvatures])
        self._members = orthonormal(design)
        self._levels = project_out(residuals / part.weights, self._members)
        season = Calendar.of(self._timeline, self._levels).season
        phases = np.vstack([calendar.season, season])
        trend = polynomials(self._timeline, max(len(calendar.trend), 1))
        self._calendar = orthonormal(np.vstack([phases, trend]))

        known = orthonormal(np.vstack([self._members, phases]))
        errors = project_out(self._levels, known)
        for _ in range(_N_ROUNDS):
            inner = Filter(self._timeline, errors)
            x = inner(known)
            whitener = row_whitener(x)
            errors = errors - inner(errors) @ (whitener @ x).T @ whitener @ known
        final = Filter(self._timeline, errors)
        # Weights come last, since a level that they had scaled would not cancel.
        roots = np.sqrt(part.weights / part.weights.mean())
        self._filter = lambda values: final(values) * roots
        # A season or a trend that two series share does not tie them. But a column that
        # is nothing else, such as the weekday, is the very way to know it.
        self._given = [
            orthonormal(self._filter(each))
            for each in (np.vstack([self._members, self._calendar]), self._members)
        ]
        filtered = self._filter(self._levels)
        self._residuals = [orthonormal(project_out(filtered, b)) for b in self._given]

    def test(self, candidates: list[Candidate]) -> np.ndarray:
        """Return the candidates' `p_values`."""
        found = np.zeros((3, len(candidates)))
        terms = [
            np.vstack([each.evaluate(self._part) for each in own.terms])
            for own in candidates
        ]
        lines = np.array([own[0] for own in terms])
        left = project_out(lines, self._calendar)
        of_calendar = np.vecdot(left, left) < 1e-9 * np.vecdot(lines, lines)
        for calendar in np.unique(of_calendar).tolist():
            own = np.flatnonzero(of_calendar == calendar).tolist()
            components = [candidates[i].components for i in own]
            found[:, own] = self._now([terms[i] for i in own], components, calendar)
        deviances, log_p = self._lagged(lines)
        lagged = log_p < found[1]
        found[0, lagged], found[2, lagged] = deviances[lagged], 1
        weights = np.array([[1 - _LAGGED], [_LAGGED]])
        found[1] = log_tail_of_any(np.array([found[1], log_p]), weights)
        return found

    def _now(
        self, terms: list[np.ndarray], components: list[np.ndarray], calendar: bool
    ) -> np.ndarray:
        """Test whether the terms' innovations go with those of y."""
        given, n = self._given[calendar], len(self._part.weights)
        filtered = self._filter(np.vstack(terms))
        floors = COLLINEAR * np.vecdot(filtered, filtered) + 1e-12
        x, sizes = project_out(filtered, given), [len(own) for own in terms]
        for stop, size in zip(np.cumsum(sizes), sizes, strict=True):
            own = slice(stop - size, stop)
            x[own] = gram_schmidt(x[own] @ x[own].T, floors[own]) @ x[own]
        kept = x.any(axis=1)
        x, r = x[kept] * np.sqrt(n), self._residuals[calendar] * np.sqrt(n)
        if not len(x) or not len(r):
            return np.zeros((3, len(terms)))

        free = max(n - len(given), 1)
        # Calm and wild times may coincide, so the scores' own squares count too, as far
        # as they exceed those of two normal variables that are so correlated.
        scores = x @ r.T
        squares = x * x @ (r * r).T / (1 + 2 * (scores / n) ** 2)
        variances = np.maximum(squares, n) * n / free
        if not calendar:
            variances *= self._timeline.inflations(x, r)
        of_x, of_r = (cumulant_ratios(power_sums(v, np.ones(n)), n) for v in (x, r))
        found = Scores(
            np.repeat(np.arange(len(terms)), sizes)[kept],
            np.concatenate(components)[kept],
            scores[:, None],
            variances[:, None],
            of_x[..., None, None] * of_r[:, None, None],
        )
        weights = component_weights()[None, :PRODUCTS]
        noise = Noise(np.ones((1, len(r))), np.eye(len(r)), free, n, weights)
        # Bits measure the effect, and so take none of the test's caution.
        plain = found._replace(
            variances=np.full_like(found.variances, n * n / free),
            ratios=np.zeros_like(found.ratios),
        )
        deviances, _, chances = p_values(noise, plain, len(terms))
        return np.array([deviances, p_values(noise, found, len(terms))[1], chances])

    def _lagged(self, lines: np.ndarray) -> np.ndarray:
        """Test for columns that say something about y only by way of other times.

        A lag of y is one: the filter takes all that it has. Such a column must pass two
        tests. Its innovations go with y's at some lag, which unrelated drifts do not,
        and it predicts y as it is, by the test for independent rows. Its deviance is
        the lesser of the two, since any drift has much by the second.
        """
        grid, n = self._timeline.grids[-1], lines.shape[1]
        if grid.n_lags < 2 or not len(self._residuals[0]):
            return np.zeros((2, len(lines)))
        x = project_out(filtered := self._filter(lines), self._given[0])
        # Of a column that is known already, only rounding is left to be ranked.
        x[np.vecdot(x, x) < COLLINEAR * np.vecdot(filtered, filtered)] = 0
        # Among so many lags, two outliers would be sure to meet at one.
        ranks = rankdata(np.vstack([self._residuals[0][0], x]).round(12), axis=1)
        ranks -= ranks.mean(axis=1, keepdims=True)
        products = grid.cross_products(ranks[1:], ranks[0])
        squares = products**2 / np.tile(np.maximum(grid.pairs[1:], 1), 2)
        chi2 = squares.max(axis=1) / (squares.mean(axis=1) + 1e-300)
        related = np.minimum(log_tail(chi2, np.ones(1)) + np.log(squares.shape[1]), 0)
        sums = np.vecdot(ranks, ranks) + 1e-300
        at_a_lag = squares.max(axis=1) / sums[1:] * n / sums[0]

        x, r = project_out(lines, self._members), self._levels[0]
        spreads, scores = np.vecdot(x, x), x @ r
        scores *= spreads > COLLINEAR * np.vecdot(lines, lines)
        shares = scores**2 / (spreads * (r @ r) + 1e-300)
        chi2 = np.minimum(n * shares, scores**2 / (x * x @ (r * r) + 1e-300))
        log_p = np.maximum(related, log_tail(chi2, np.ones(1)))
        left = np.maximum(1 - np.minimum(shares, at_a_lag), 1e-12)
        return np.array([-n * np.log(left), log_p])
