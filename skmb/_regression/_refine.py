"""Give a model the curves and products of its members that y needs.

Without them a proxy, which is a function of members plus noise, would be kept for
standing in for that function.
"""

import math
from collections.abc import Sequence
from itertools import chain, groupby

import numpy as np

from skmb._regression._design import Design
from skmb._regression._members import Members
from skmb._regression._model import Model
from skmb._regression._null import COLLINEAR, modifier_rows, modifiers_of
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Product, Tabulated, Terms
from skmb._stats import as_lines, gram_schmidt, lines_by_code, log_tail, row_products

# The level at which terms are taken, times an outcome's weight. The products share it.
_ALPHA = 0.01


def extend(sample: Sample, members: Members, model: Model, feature: int) -> Model:
    """Return the fitted model with one more member, and all terms that it needs."""
    return refine(sample, members, entered(sample, members, model, [feature]), feature)


def entered(
    sample: Sample, members: Members, model: Model, features: Sequence[int]
) -> Model:
    """Return the fitted model with more members, each with what it gets untested."""
    firsts = {j: model.entering(members[j]) for j in features}
    everyone, factors = {*model.factors, *features}, dict(model.factors)
    pairs = [
        terms
        for pair, terms in members.pairs.items()
        if pair <= everyone and not pair.isdisjoint(features)
    ]
    new = [each for each in chain(*firsts.values(), pairs) if each not in model.terms]
    model = model.with_terms(new).fit(sample)
    for j, terms in firsts.items():
        factors[j] = members[j].factor
        if factors[j] is None and terms and isinstance(first := terms[0], Tabulated):
            # A label stands in products as its own effect on y.
            places = model.places_of({j}, alone=True)[: first.size]
            factors[j] = _shapes(first, model.coefficients[:, places], 1)
    return model.replace(factors=factors)


def refine(
    sample: Sample, members: Members, model: Model, newest: int | None = None
) -> Model:
    """Add and fit, round by round, what y needs of the `newest` member, or of all."""
    modifiers = modifiers_of(model)
    while (richer := enriched(sample, members, model, newest, modifiers)) is not model:
        model = richer
    return model


def enriched(
    sample: Sample,
    members: Members,
    model: Model,
    newest: int | None,
    modifiers: tuple[Terms, ...],
) -> Model:
    """Return the model after one round, or the same one if y needs nothing."""
    if members.linear or model.is_exact or len(model.gram) >= model.n:
        return model
    if not (wanted := _wanted(sample, members, model, newest, modifiers)):
        return model
    richer = model.with_terms(wanted).fit(sample)
    # In a nearly exact fit, rounding passes for terms that the model already spans.
    return richer if richer.gram.rank > model.gram.rank else model


def _wanted(
    sample: Sample,
    members: Members,
    model: Model,
    newest: int | None,
    modifiers: tuple[Terms, ...],
) -> list[Terms]:
    """Return the absent terms whose score tests pass."""
    among = list(model.factors) if newest is None else [newest]
    present, taken = set(model.terms), {each.features for each in model.terms}
    blocks = [each for j in among for each in members[j].further if each not in present]
    factors = [factor for j in among if (factor := model.factors[j])]
    pairs = {
        modifier.features | factor.features: (i, j)
        for i, modifier in enumerate(modifiers)
        for j, factor in enumerate(factors)
        if modifier.features.isdisjoint(factor.features)
    }
    places = [place for features, place in pairs.items() if features not in taken]
    if not blocks and not places:
        return []
    # A new member may have passed for what the design leaves of its curve. Unless the
    # model takes that, each near copy of it passes for the same.
    last = None if newest is None else members[newest].broken_line
    leading = [b for b in blocks if newest in b.features and b is not last]
    leading = [] if sample.is_filtered else leading
    (squares, spreads), of_blocks, of_products, of_design = sample.total(
        _scores, model, blocks, leading, modifiers, factors if places else []
    )
    models, q = model.tested, model.n_outputs
    if size := sum(block.size for block in leading):
        explained = model.gram.slopes(of_design[:size]) @ of_design.T
        whitener = gram_schmidt(np.eye(size) - explained[:, :size] / model.n, COLLINEAR)
        of_blocks[0, :size] = whitener @ (of_blocks[0, :size] - explained[:, size:])
    dispersions = np.maximum(squares / (spreads + 1e-100), model.least_dispersion)
    # The residuals of several classes add up to 0, and so have one direction less.
    dof, levels = max(q - 1, 1), np.log([_ALPHA * m.outcome.weight for m in models])

    def chi2(sums: np.ndarray) -> np.ndarray:
        """Return it by term and outcome."""
        each = sums[0] ** 2 / (sums[1] * dispersions + model.ridge + 1e-300)
        return each.reshape(len(each), -1, q).sum(axis=2) * dof / q

    found: list[Terms] = []
    if blocks:
        sizes = np.array([each.size for each in blocks])
        starts = sizes.cumsum() - sizes
        statistics = np.add.reduceat(chi2(of_blocks), starts)
        margins = log_tail(statistics, sizes[:, None] * dof) - levels
        for i in np.flatnonzero(margins.min(axis=1) < 0):
            block, outputs = blocks[i], q * margins[i].argmin() + np.arange(q)
            if block is members[block.cells.feature].broken_line:
                scores = of_blocks[0, starts[i] : starts[i] + block.size, outputs]
                block = _shapes(block, scores, dof)
            found.append(block)
    if places:
        statistics = chi2(of_products[:, *np.transpose(places)])
        margins = log_tail(statistics, np.array(dof)) + math.log(len(places)) - levels
        # Of many products, most would pass only for going with the best few.
        best = np.argsort(margins := margins.min(axis=1).round(6), kind="stable")
        best = best[: max(len(factors), len(modifiers))]
        for i, j in np.array(places)[np.sort(best[margins[best] < 0])]:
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
    modifiers: tuple[Terms, ...],
    factors: list[Terms],
    part: Part,
) -> tuple[np.ndarray, ...]:
    """Return the residuals' squares and variances, then those of blocks and products.

    These have the scores and then their variances along their first axis, and each
    outcome's outputs along their last. Last come the design's products with the
    `leading` blocks, and with the residuals.
    """
    _, residuals, curvatures = zip(
        *(m.derivatives(part) for m in model.tested), strict=True
    )
    both = np.concatenate([*residuals, *curvatures])
    q = len(both) // 2
    residuals, spreads = both[:q], both[q:]
    spreads *= part.excess
    passed = (
        np.concatenate([part.transposed(residuals), spreads]) if part.filter else both
    )
    of_blocks, lines = [np.empty((2, 0, q))], as_lines(passed.T)
    for cells, own in groupby(blocks, lambda block: block.cells):
        table = np.concatenate([block.table for block in own])
        sums = lines_by_code(cells.codes(part), lines, table.shape[1])[:, : 2 * q]
        of_blocks.append(np.array([table @ sums[:, :q], table * table @ sums[:, q:]]))

    first, squares = modifier_rows(modifiers, part)
    of_products = np.empty((2, len(first), len(factors), q))
    for j, factor in enumerate(factors):
        second = part.filtered(factor.evaluate(part))
        of_products[0, :, j] = row_products(second * residuals, first).T
        of_products[1, :, j] = row_products(second * second * spreads, squares).T
    totals = np.array([residuals**2 @ (1 / part.repeats), spreads.sum(axis=1)])
    of_design = np.empty(0)
    if leading:
        shared = Design(leading, part, False).products(model.design(part), part.weights)
        of_design = np.concatenate([shared, model.scores(residuals, part)])
    of_terms = np.concatenate(of_blocks, axis=1)
    if part.filter and blocks:
        variances = [part.keep(block, block.filtered_variance) for block in blocks]
        of_terms[1] *= np.repeat(variances, [block.size for block in blocks])[:, None]
    return totals, of_terms, of_products, of_design
