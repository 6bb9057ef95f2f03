"""Score a family by regressing its child on its parents' terms."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skmb._jit import lean_kernel, subroutine
from skmb._structure._products import Product, find_products
from skmb._structure._terms import Terms, terms_of
from skmb._structure._variables import Variable

_COLLINEAR = 1e-10
# A regression's time grows with the cube of its terms.
_MOST_TERMS = 128
_CELLS_A_PASS = 2**22
# The least prior variance of a coefficient, in units of its sampling variance.
_LEAST_SIGNAL = 10.0
# A regression only approximates levels, and what it gets wrong grows with the rows.
# So an edge with a discrete end must gain this many more nats a row. So must a curve
# between two numbers, which may only be the trace of the levels that link them.
_MISFIT = 0.004
# Two heavy tails that meet in a few rows would pass for an effect. So their product may
# be only this share of the rows, or this much, which keeps mild tails on few rows.
_TAILS_A_ROW, _MILD_TAILS = 0.25, 10


class _Design(NamedTuple):
    """The correlations of all terms, and which are whose."""

    gram: np.ndarray
    tails: np.ndarray
    first: np.ndarray
    n_terms: np.ndarray
    n_responses: np.ndarray
    product_of: np.ndarray
    """The term that two variables add as parents of one child, or -1. May be empty."""
    discrete: np.ndarray
    n: float


class RegressionScore:
    """Additive effects under Zellner's g-prior: along straight lines, or curves.

    Curves come with the few products of two parents that `find_products` finds.

    Levels are regressed as if they were Gaussian, which overstates their gains. So a
    discrete child takes only the terms that its parents would have as children. Else
    one direction of an edge would gain more, and false edges would be added to turn it.
    """

    def __init__(self, variables: Sequence[Variable], weights: np.ndarray) -> None:
        terms = [terms_of(variable) for variable in variables]
        n_terms = np.array([len(t.tails) for t in terms])
        n_straight = np.array([t.n_straight for t in terms])
        n_responses = np.array([t.n_responses for t in terms])
        first, has_terms = n_terms.cumsum() - n_terms, n_terms > 0
        gram = np.zeros((n_terms.sum(), n_terms.sum()))
        for block, _ in _blocks(variables, terms, weights):
            gram += block.T @ block
        self.correlations = np.zeros((len(terms), len(terms)))
        lines = np.ix_(first[has_terms], first[has_terms])
        self.correlations[np.ix_(has_terms, has_terms)] = gram[lines]

        products = find_products(variables, terms, self.correlations, weights)
        product_of = np.full((len(terms), len(terms)), -1, np.int32)
        for term, ((a, b), *_) in enumerate(products, len(gram)):
            product_of[a, b] = product_of[b, a] = term
        if products:
            gram = _with_products(
                gram, products, first, _blocks(variables, terms, weights)
            )

        self._discrete = np.array([variable.discrete for variable in variables])
        self._misfit = _MISFIT * weights.sum() * self._discrete.any()
        curved = _Design(
            gram,
            np.concatenate([*(t.tails for t in terms), [p.tail for p in products]]),
            first,
            n_terms,
            n_responses,
            product_of,
            self._discrete,
            float(weights.sum()),
        )
        straight = curved._replace(
            n_terms=n_straight,
            n_responses=np.minimum(n_responses, n_straight),
            product_of=product_of[:0],
        )
        self._designs = [straight, curved] if (n_straight < n_terms).any() else [curved]

    def gains(
        self, children: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> np.ndarray:
        """Return log Bayes factors, as `FamilyScore.__call__` lays them out."""
        gains = np.zeros((len(self._designs), len(children), 1 + extras.shape[1]))
        terms = np.empty(2 * _MOST_TERMS, np.int64)
        factor = np.empty((len(terms), len(terms)))
        for design, out in zip(self._designs, gains, strict=True):
            _regress(design, children, parents, extras, terms, factor, out)
        family = np.c_[parents, extras]
        leveled = self._discrete[children, None] | self._discrete[family]
        n_leveled, n_smooth = (
            _count(kind & (family >= 0), parents.shape[1])
            for kind in (leveled, ~leveled)
        )
        curved = gains[-1] - self._misfit * (n_smooth > 0)
        return np.logaddexp(gains[0], curved) - math.log(2) - self._misfit * n_leveled


def _blocks(
    variables: Sequence[Variable], terms: Sequence[Terms], weights: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield all terms of some rows, times the roots of their shares, and the roots."""
    roots = np.sqrt(weights / weights.sum())[:, None]
    step = max(_CELLS_A_PASS // (sum(len(t.tails) for t in terms) + 1), 256)
    for start in range(0, len(weights), step):
        rows = slice(start, start + step)
        pairs = zip(terms, variables, strict=True)
        block = np.hstack([t.table.take(v.codes[rows], axis=0) for t, v in pairs])
        yield block * roots[rows], roots[rows]


def _with_products(
    gram: np.ndarray,
    products: list[Product],
    first: np.ndarray,
    blocks: Iterator[tuple[np.ndarray, np.ndarray]],
) -> np.ndarray:
    """Return `gram` with a row and a column for each product at its end."""
    pairs, means, deviations, _ = map(np.array, zip(*products, strict=True))
    added = np.zeros((len(products), len(gram) + len(products)))
    for block, roots in blocks:
        new = (block[:, first[pairs]].prod(axis=2) / roots - means * roots) / deviations
        added += new.T @ np.hstack([block, new])
    return np.vstack([np.hstack([gram, added[:, : len(gram)].T]), added])


def _count(marked: np.ndarray, n_parents: int) -> np.ndarray:
    """Count the marked parents in each row, alone and then with each extra."""
    added = np.pad(marked[:, n_parents:], ((0, 0), (1, 0)))
    return marked[:, :n_parents].sum(axis=1, keepdims=True) + added


@lean_kernel
def _regress(
    design: _Design,
    children: np.ndarray,
    parents: np.ndarray,
    extras: np.ndarray,
    terms: np.ndarray,
    factor: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Fill a Cholesky `factor` row by row: the parents, the extra, the child."""
    gram, tails, first, n_terms, n_responses, product_of, discrete, n = design
    n_parents = parents.shape[1]
    heaviest = _TAILS_A_ROW * n if _TAILS_A_ROW * n > _MILD_TAILS else _MILD_TAILS
    for task in range(len(children)):
        child, rank, tail = children[task], np.int64(0), 1.0
        for r in range(n_responses[child]):
            if tails[first[child] + r] > tail:
                tail = tails[first[child] + r]
        multiplies = len(product_of) > 0 and not discrete[child]
        for j in range(-n_parents, 1 + extras.shape[1]):
            k = rank
            if j != 0:
                variable = parents[task, -j - 1] if j < 0 else extras[task, j - 1]
                if variable < 0:
                    continue
                straight = discrete[child] and not discrete[variable]
                size = n_responses[variable] if straight else n_terms[variable]
                # Its own terms come first, then its products with the parents so far.
                n_partners = n_parents + j if j < 0 else n_parents
                for i in range(size + n_partners * multiplies):
                    term = first[variable] + i
                    if i >= size:
                        partner = parents[task, n_parents - 1 - (i - size)]
                        term = product_of[variable, partner]
                        if partner < 0 or term < 0:
                            continue
                    if tails[term] * tail <= heaviest and k < _MOST_TERMS:
                        k += _append(gram, terms, factor, k, term) > _COLLINEAR
            if j < 0:
                rank = k
            elif 2 * k >= n or k == _MOST_TERMS:
                gains[task, j] = -1e300
            elif k > 0:
                gain, free = 0.0, float(n - 1 - k)
                for r in range(n_responses[child]):
                    left = _append(gram, terms, factor, k + r, first[child] + r)
                    left = left if left > _COLLINEAR else _COLLINEAR
                    g = (1 - left) / left * free / k - 1
                    g = g if g > _LEAST_SIGNAL else _LEAST_SIGNAL
                    gain += free / 2 * math.log(1 + g)
                    gain -= (n - 1) / 2 * math.log(1 + g * left)
                gains[task, j] = gain


@subroutine
def _append(
    gram: np.ndarray, terms: np.ndarray, factor: np.ndarray, k: int, term: int
) -> float:
    """Make `term` row k of the factor, and return the variance that it has left."""
    left = 1.0
    for a in range(k):
        x = gram[terms[a], term]
        for b in range(a):
            x -= factor[a, b] * factor[k, b]
        factor[k, a] = x * factor[a, a]
        left -= factor[k, a] * factor[k, a]
    # The diagonal is kept inverted, and is 0 for a term that adds nothing.
    terms[k], factor[k, k] = term, 1 / math.sqrt(left) if left > _COLLINEAR else 0.0
    return left
