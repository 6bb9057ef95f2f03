"""Whether a member's fitted effect rises or falls."""

import numpy as np
from scipy.optimize import isotonic_regression

from skmb._regression._model import Model
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Cells

# An effect has a trend if a monotone curve holds this share of its variance.
_MONOTONE = 0.9


def trends(sample: Sample, model: Model, linear: bool) -> dict[int, float]:
    """Return 1 for each member with which y rises, -1 if y falls, and else 0."""
    found, columns = dict.fromkeys(model.factors, 0.0), sample.columns
    members = []
    for j in found if model.outcome.direction else ():
        own = model.places_of({j}, alone=True)
        products = np.setdiff1d(model.places_of({j}), own)
        if not len(own) or not (columns.ordered[j] or columns.n_levels[j] == 2):
            continue
        if len(products) and model.wald(products)[1] > model.wald(own)[1]:
            continue  # Its sign depends on another member.
        if linear and not columns.discrete[j]:
            found[j] = np.sign(model.coefficients[0, own[0]])
        else:
            members.append(j)
    each = sample.total(_effects, model, members) if members else ()
    for j, (sizes, sums) in zip(members, each, strict=True):
        there = sizes > 0
        there[-1] &= not (columns.ordered[j] and columns.has_missing[j])
        found[j] = _trend(sums[there] / sizes[there], sizes[there])
    return {j: trend * model.outcome.direction for j, trend in found.items()}


def _effects(model: Model, members: list[int], part: Part) -> tuple[np.ndarray, ...]:
    """Return the weight of each member's levels, and the sums of its effect in them."""
    ends = np.cumsum([each.size for each in model.terms])
    slopes = [*zip(model.terms, np.split(model.coefficients[0], ends), strict=False)]

    def sums(j: int) -> np.ndarray:
        effect = sum(b @ t.evaluate(part) for t, b in slopes if t.features == {j})
        variables = np.array([part.weights, part.weights * effect])
        return Cells(j).sums(variables, part.columns.n_levels[j], part)

    return tuple(map(sums, members))


def _trend(effects: np.ndarray, sizes: np.ndarray) -> float:
    effects = effects - np.average(effects, weights=sizes)
    for sign in 1, -1:
        monotone = isotonic_regression(sign * effects, weights=sizes).x
        if sizes @ monotone**2 > _MONOTONE * (sizes @ effects**2) + 1e-12:
            return sign
    return 0
