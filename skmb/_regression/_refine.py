"""Give a model the curves and products of its members that y needs.

Without them a proxy, which is a function of members plus noise, would be kept for
standing in for that function.
"""

import math
from dataclasses import replace
from itertools import groupby

import numpy as np

from skmb._regression._members import Members
from skmb._regression._model import Model
from skmb._regression._null import COLLINEAR, modifier_rows, modifiers_of
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Product, Tabulated, Terms
from skmb._stats import gram_schmidt, log_tail, row_products

# The level at which terms are taken. The products share it.
_ALPHA = 0.01


def extend(sample: Sample, members: Members, model: Model, feature: int) -> Model:
    """Return the fitted model with one more member, and all terms that it needs."""
    member, start = members[feature], len(model.gram)
    terms = list(member.first)
    # Least squares has the rows to spare, and needs values to choose its scale.
    if member.values and model.has_dispersion:
        terms.append(member.values)
    pairs = (frozenset([feature, other]) for other in model.factors)
    terms += [members.pairs[pair] for pair in pairs if pair in members.pairs]
    model, factor = model.with_terms(terms).fit(sample), member.factor
    if factor is None and terms and isinstance(first := terms[0], Tabulated):
        # A label stands in products as its own effect on y.
        factor = _shapes(first, model.coefficients[:, start : start + first.size], 1)
    model = replace(model, factors=model.factors | {feature: factor})
    return refine(sample, members, model, feature)


def refine(
    sample: Sample, members: Members, model: Model, newest: int | None = None
) -> Model:
    """Add and fit, round by round, what y needs of the `newest` member, or of all."""
    while not members.linear and not model.is_exact and len(model.gram) < model.n:
        if not (wanted := _wanted(sample, members, model, newest)):
            break
        model = model.with_terms(wanted).fit(sample)
    return model


def _wanted(
    sample: Sample, members: Members, model: Model, newest: int | None
) -> list[Terms]:
    """Return the absent terms whose score tests pass."""
    among = list(model.factors) if newest is None else [newest]
    present, taken = set(model.terms), {each.features for each in model.terms}
    blocks = [each for j in among for each in members[j].further if each not in present]
    modifiers = modifiers_of(model)
    factors = [factor for j in among if (factor := model.factors[j])]
    pairs = {
        modifier.features | factor.features: (i, j)
        for i, modifier in enumerate(modifiers)
        for j, factor in enumerate(factors)
        if not modifier.features & factor.features
    }
    places = [place for features, place in pairs.items() if features not in taken]
    if not blocks and not places:
        return []
    # A new member may have passed for what the design leaves of its curve. Unless the
    # model takes that, each near copy of it passes for the same.
    last = None if newest is None else members[newest].broken_line
    leading = [b for b in blocks if newest in b.features and b is not last]
    (squares, spreads), of_blocks, of_products, of_design = sample.total(
        _scores, model, blocks, leading, factors if places else []
    )
    q, size = model.n_outputs, sum(block.size for block in leading)
    if leading:
        explained = model.slopes(of_design[:size]) @ of_design.T
        whitener = gram_schmidt(np.eye(size) - explained[:, :size] / model.n, COLLINEAR)
        of_blocks[:size, :q] = whitener @ (of_blocks[:size, :q] - explained[:, size:])
    dispersions = np.maximum(squares / spreads, 0 if model.has_dispersion else 1)
    # The residuals of several classes add up to 0, and so have one direction less.
    dof = max(q - 1, 1)

    least = 1e-300 if model.has_dispersion else model.ridge

    def chi2(sums: np.ndarray) -> np.ndarray:
        each = sums[..., :q] ** 2 / (sums[..., q:] * dispersions + least)
        return each.sum(axis=-1) * dof / q

    found: list[Terms] = []
    if blocks:
        sizes = np.array([each.size for each in blocks])
        starts = sizes.cumsum() - sizes
        log_p = log_tail(np.add.reduceat(chi2(of_blocks), starts), sizes * dof)
        for i in np.flatnonzero(log_p < math.log(_ALPHA)):
            block = blocks[i]
            if block is members[block.cells.feature].broken_line:
                block = _shapes(block, of_blocks[starts[i] :][: block.size, :q].T, dof)
            found.append(block)
    if places:
        statistics = chi2(of_products[tuple(np.transpose(places))])
        log_p = log_tail(statistics, np.array(dof)) + math.log(len(places))
        for i, j in np.array(places)[log_p < math.log(_ALPHA)]:
            found.append(Product(modifiers[i], factors[j]))
    return found


def _shapes(terms: Tabulated, effects: np.ndarray, count: int) -> Tabulated:
    """Return the combinations of `terms` that hold most of the outputs' `effects`."""
    directions = np.linalg.svd(effects, full_matrices=False).Vh[:count]
    return Tabulated(terms.cells, directions @ terms.table)


def _scores(
    model: Model,
    blocks: list[Tabulated],
    leading: list[Tabulated],
    factors: list[Terms],
    part: Part,
) -> tuple[np.ndarray, ...]:
    """Return the residuals' squares and variances, then those of blocks and products.

    These have each output's score along their last axis, and then its variance. Last
    come the design's products with the `leading` blocks, and with the residuals.
    """
    _, residuals, curvatures = model.derivatives(part)
    spreads, q = curvatures * (part.weights / part.repeats), len(residuals)
    both = np.vstack([residuals, spreads])
    scores, variances = [np.empty((q, 0))], [np.empty((q, 0))]
    for cells, own in groupby(blocks, lambda block: block.cells):
        table = np.concatenate([block.table for block in own]).T
        sums = cells.sums(both, len(table), part)
        scores.append(sums[:q] @ table)
        variances.append(sums[q:] @ (table * table))
    of_blocks = np.vstack([np.hstack(scores), np.hstack(variances)]).T

    first, squares = (each[1:] for each in modifier_rows(modifiers_of(model), part))
    of_products = np.empty((len(first), len(factors), 2 * q))
    for j, factor in enumerate(factors):
        second = factor.evaluate(part)
        of_products[:, j, :q] = row_products(first, second * residuals)
        of_products[:, j, q:] = row_products(squares, second * second * spreads)
    totals = np.array([residuals**2 @ (1 / part.repeats), spreads.sum(axis=1)])
    rows = np.vstack([*(b.evaluate(part) * part.weights for b in leading), residuals])
    of_design = model.design(part).times(rows) if leading else np.empty(0)
    return totals, of_blocks, of_products, of_design
