"""Screen all pairs of candidates for a product that the residuals follow."""

import math
from functools import partial

import numpy as np

from skmb._regression._bases import CURVE, LINE, Bases, Candidate
from skmb._regression._confirm import Residuals, confirm
from skmb._regression._model import Model
from skmb._regression._null import Null
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Product, Tabulated, Terms
from skmb._stats import best_partners

# The splits that are scanned, over the root of the table's width. That keeps the scan a
# part of the fit, on a table of any shape.
_BUDGET = 72
_N_PROPOSED = 2


def propose_pairs(
    sample: Sample, bases: Bases, model: Model, ranked: np.ndarray, share: float
) -> tuple[list[tuple[int, int]], float]:
    """Return the most promising pairs, and how many pairs they are the best of.

    The scan covers as many of the `ranked` features as `share` of the budget allows.
    """
    most = int(_BUDGET * math.sqrt(share * len(sample.columns.n_levels)))
    ranked = ranked[:most]
    splits: dict[int, Tabulated | None] = dict.fromkeys(ranked.tolist())
    for batch in bases.batches:
        for place in np.flatnonzero(np.isin(batch.features, ranked)).tolist():
            own = _in_pairs(sample, batch.terms(place))
            splits[own.cells.feature] = Tabulated(own.cells, own.table > 0)
    return sample.some(_propose, model, [*filter(None, splits.values())], most)


def best_product(
    sample: Sample, bases: Bases, null: Null, pairs: list[tuple[int, int]]
) -> tuple[Product, np.ndarray]:
    """Return the products of the best pair's terms, with their `p_values`.

    The members are taken out of each factor for the test. Otherwise near copies of two
    members would pass for whatever the model lacks of those two's interaction.
    """
    terms = {j: _in_pairs(sample, bases[j].terms[0]) for pair in pairs for j in pair}
    found = sample.each(partial(Residuals.of, sample, null.model), [*terms.values()])
    left, candidates = dict(zip(terms, found, strict=True)), []
    for a, b in pairs:
        product = Product(left[a], left[b])
        # That of two lines is tested first.
        later = (np.arange(product.size) > 0) & sample.columns.ordered[[a, b]].all()
        candidates.append(Candidate([product], np.where(later, CURVE, LINE)))
    tests = confirm(sample, null, candidates)
    best = tests[1].argmin()
    return Product(*(terms[j] for j in pairs[best])), tests[:, [best]]


def _in_pairs(sample: Sample, terms: Terms) -> Tabulated:
    """Return a feature's line and first curve, or its commonest indicators."""
    assert isinstance(terms, Tabulated)
    ordered = sample.columns.ordered[terms.cells.feature]
    return Tabulated(terms.cells, terms.table[:2] if ordered else terms.table[-3:])


def _propose(
    model: Model, splits: list[Tabulated], most: int, part: Part
) -> tuple[list[tuple[int, int]], float]:
    residuals = part.transposed(model.derivatives(part).residuals)
    own = residuals[(residuals**2).sum(axis=1).round(6).argmax()]
    sides = _far_from_zero(own), _far_from_zero(-own)
    if not splits or not all(map(len, sides)):
        return [], 0
    owners, planes = _planes(part, splits, sides, most)
    partners, chi2 = best_partners(planes, (len(sides[0]), len(sides[1])))
    chi2[owners == owners[partners]] = 0
    # A pair of features may come up once for each pair of their splits.
    # One that is no better than the best of noise stands no chance of passing.
    count = np.count_nonzero(chi2 > 2 * math.log(math.comb(len(owners), 2) or 1))
    order = np.argsort(-chi2, kind="stable")[:count]
    pairs = np.sort(np.c_[owners[order], owners[partners[order]]]).tolist()
    best = list(dict.fromkeys(map(tuple, pairs)))[:_N_PROPOSED]
    return best, math.comb(len(np.unique(owners)), 2)


def _far_from_zero(residuals: np.ndarray) -> np.ndarray:
    """Return the rows above the mean of the positive ones. Others say too little."""
    positive = residuals[residuals > 0]
    mean = positive.sum() / max(len(positive), 1)
    return np.flatnonzero(residuals > mean * (1 - 1e-9))


def _planes(
    part: Part,
    splits: list[Tabulated],
    sides: tuple[np.ndarray, np.ndarray],
    most: int,
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Return the feature of each split that is used, and its bits on either side."""
    owners, packed = list[int](), []
    for each in splits:
        if len(owners) < most:
            codes, table = each.cells.read(part), each.table
            packed.append([np.packbits(table.take(codes[s], 1), 1) for s in sides])
            owners += [each.cells.feature] * len(table)
    joined = map(np.concatenate, zip(*packed, strict=True))
    high, low = (np.pad(side, [(0, 0), (0, -side.shape[1] % 8)]) for side in joined)
    return np.array(owners, np.int64), (high.view(np.uint64), low.view(np.uint64))
