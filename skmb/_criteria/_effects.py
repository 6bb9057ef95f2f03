"""How y changes with each member, in figures and in a word."""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import stdtrit

from skmb._regression import (
    Curve,
    Estimates,
    Members,
    Model,
    Sample,
    Tabulated,
    Terms,
    estimates,
)
from skmb._search import Effect
from skmb._stats import gram_schmidt, log_tail

# An effect has a trend if a monotone curve holds this share of its variance. Another
# member changes it if their product holds the rest.
_MOST = 0.9
# The level at which a word's reason counts.
_LOG_ALPHA = math.log(0.01)
_MOST_KNOTS, _ROWS_A_KNOT = 7, 5


def effects(
    sample: Sample, members: Members, model: Model, calendar: Sequence[Terms]
) -> dict[int, Effect]:
    """Return that of each of the `model`'s members that varies."""
    columns = sample.columns
    features = [j for j in model.factors if not columns.constant[j]]
    if not features:
        return {}
    n_knots = int(np.clip(sample.n / len(features) / _ROWS_A_KNOT, 2, _MOST_KNOTS))
    curves = {j: _curve(sample, members, j, n_knots) for j in features}
    # The gaussian criterion has no bins, and so only a line for a quantity.
    lines = {j: members[j].first[0] for j in features if _is_line(sample, members, j)}
    products = [each for each in model.terms if len(each.features) > 1]
    terms = [
        *(own.terms for own in curves.values()),
        *lines.values(),
        *products,
        *calendar,
    ]
    ends = np.cumsum([0, *(each.size for each in terms)])
    places = {each: np.arange(*ends[i : i + 2]) for i, each in enumerate(terms)}

    readings = model.outcome.readings(sample)
    fits, described = estimates(sample, readings, terms), {}
    for j, curve in curves.items():
        own, to_codes = places[curve.terms], curve.to_codes
        rows, values = [], members.typical(j).spell(curve.codes)
        for reading, fit in zip(readings, fits, strict=True) if j not in lines else ():
            middle = to_codes @ fit.slopes[own] * reading.unit
            variances = np.vecdot(to_codes @ fit.covariance[np.ix_(own, own)], to_codes)
            margin = stdtrit(fit.free, 0.975) * np.sqrt(variances) * reading.unit
            # The other members may determine a term, and leave it no effect of its own.
            middle[to_codes @ (fit.covariance.diagonal()[own] == 0) > 0] = np.nan
            figures = np.array([middle, middle - margin, middle + margin]).T.tolist()
            rows += [
                (reading.output, v, *f) for v, f in zip(values, figures, strict=True)
            ]
        line = places[lines[j]] if j in lines else None
        word, log_p = _word(sample, model, j, curve, own, line, fits)
        own = own if line is None else np.append(own, line)
        with_it = {each: places[each] for each in products if j in each.features}
        partners, dominant = _partners(fits, own, with_it)
        described[j] = Effect(
            "varies" if dominant else word,
            tuple(sorted(partners - {j})),
            log_p,
            readings[0].scale,
            rows,
        )
    return described


def _is_line(sample: Sample, members: Members, feature: int) -> bool:
    return members.linear and not sample.columns.discrete[feature]


def _curve(sample: Sample, members: Members, feature: int, n_knots: int) -> Curve:
    columns, typical = sample.columns, members.typical(feature)
    if not columns.ordered[feature]:
        return Curve.of_labels(feature, typical)
    masses = columns.point_masses[feature]
    return Curve.of_numbers(feature, typical, masses, n_knots, sample.is_filtered)


def _log_p(effects: np.ndarray, covariance: np.ndarray) -> float:
    """Return that of Wald's test."""
    if not len(effects):
        return 0.0
    root = gram_schmidt(covariance, 1e-9 * covariance.diagonal())
    statistic, dof = np.sum((root @ effects) ** 2), np.count_nonzero(root.diagonal())
    return float(log_tail(np.array([statistic]), np.array([dof]))[0])


def _partners(
    fits: Sequence[Estimates], own: np.ndarray, products: dict[Terms, np.ndarray]
) -> tuple[set[int], bool]:
    """Return the features that change an effect, and whether they outweigh it."""
    partners, dominant = set[int](), False
    for fit in fits if products else ():
        alone, *together = map(fit.variance, (own, *products.values()))
        for (terms, at), variance in zip(products.items(), together, strict=True):
            # It was the best of the products with all members.
            if variance * _MOST > alone * (1 - _MOST) and (
                _log_p(fit.slopes[at], fit.covariance[np.ix_(at, at)]) < 2 * _LOG_ALPHA
            ):
                partners |= terms.features
                dominant |= variance > alone
    return partners, dominant


def _word(
    sample: Sample,
    model: Model,
    feature: int,
    curve: Curve,
    own: np.ndarray,
    line: np.ndarray | None,
    fits: Sequence[Estimates],
) -> tuple[str | None, float]:
    """Return how y changes with a member, products apart, and ln p of any change."""
    there = ~np.isnan(curve.positions)
    shares = curve.sizes[there] / (curve.sizes[there].sum() or 1)
    # Each row gives an effect's distance from its mean among the values that are there.
    to_codes = curve.to_codes
    centered = to_codes - shares @ to_codes[there]
    positions = curve.positions[there] / (
        np.abs(curve.positions[there]).max(initial=0) or 1
    )
    trend = (shares * (positions - shares @ positions) @ centered[there])[None]

    def test(contrasts: np.ndarray, places: np.ndarray = own) -> float:
        return math.log(len(fits)) + min(
            _log_p(
                contrasts @ fit.slopes[places],
                contrasts @ fit.covariance[np.ix_(places, places)] @ contrasts.T,
            )
            for fit in fits
        )

    along = own if line is None else line
    trend = trend if line is None else np.ones((1, 1))
    log_p = min(test(trend, along), test(centered[there][1:])) + math.log(2)
    has_order = there.sum() == 2 or (sample.columns.ordered[feature] and there.any())
    if log_p > _LOG_ALPHA:
        if (of_missing := test(centered[~there])) < _LOG_ALPHA:
            return "missing", of_missing
        order = curve.codes[there] if has_order else None
        if word := _word_for_spread(model, feature, order):
            return word, _LOG_ALPHA
    if len(fits) > 1 or not has_order:
        return "varies", log_p
    (fit,), sign = fits, np.sign(trend[0] @ fits[0].slopes[along])
    if sign == 0:
        return None, log_p
    heights = sign * centered[there] @ fit.slopes[own]
    misfit = heights - isotonic_regression(heights, weights=shares.clip(1e-9)).x
    covariance = centered[there] @ fit.covariance[np.ix_(own, own)] @ centered[there].T
    bends = shares @ misfit**2 > (1 - _MOST) * (shares @ heights**2)
    if bends and _log_p(misfit[1:], covariance[1:, 1:]) < _LOG_ALPHA:
        return "varies", log_p
    return "rises" if sign > 0 else "falls", log_p


def _word_for_spread(
    model: Model, feature: int, order: np.ndarray | None
) -> str | None:
    """Return how a member, whose codes may have an `order`, changes y's spread."""
    places = model.places_of({feature}, alone=True)
    for spread in (each for each in model.tested if each.outcome.is_spread):
        of_line, of_all = spread.wald(places)
        log_p = log_tail(np.array([of_line, of_all]), np.array([1, len(places)]))
        if log_p.min() < _LOG_ALPHA:
            if order is None or of_line < of_all / 2:
                return "varies"
            line = next(
                cast(Tabulated, t) for t in model.terms if t.features == {feature}
            )
            cells = order if line.cells.pooled is None else line.cells.pooled[order]
            rise = line.table[0, cells[-1]] - line.table[0, cells[0]]
            slope = (
                spread.coefficients[0, places] @ spread.gram.products[places, places[0]]
            )
            return "widens" if slope * rise > 0 else "narrows"
    return None
