"""Choose a family's terms, block by block, from their correlations alone."""

import math
from typing import Any, NamedTuple

import numpy as np

from skmb._jit import inlined, lean_kernel, subroutine

MOST_TERMS = 256
"""Of one regression, whose time grows with their cube."""

# The prior variance of a block's effect: in units of the child's variance, and at least
# in units of its estimate's.
_EFFECT, _LEAST_SIGNAL = 0.1, 10.0
# The prior log odds against a block that a parent can do without, such as a curve.
_DOUBT = 2.0
_COLLINEAR = 1e-9


class Layout(NamedTuple):
    gram: np.ndarray
    """The correlations of all terms."""
    spans: np.ndarray
    """Where each block's terms start and stop."""
    blocks: np.ndarray
    """Each variable's, padded with -1. The first two places are for its lines."""
    product_of: np.ndarray
    """The block that two variables add as parents of one child, or -1."""


class Selection(NamedTuple):
    """Arrays by family."""

    gains: np.ndarray
    """In nats, less all costs: of the parents, and then with each extra."""
    costs: np.ndarray
    """Of the parents' blocks."""
    terms: np.ndarray
    """Those that the parents bring, padded with -1."""
    slopes: np.ndarray
    """Theirs, for the first response."""


@subroutine
def block_cost(size: Any, n: float) -> Any:
    """Return the nats that `size` coefficients must earn on `n` rows."""
    return size / 2 * np.log(_LEAST_SIGNAL + _EFFECT * n / (size + 1e-9))


def select(
    layout: Layout,
    entries: np.ndarray,
    cross: np.ndarray,
    responses: np.ndarray,
    parents: np.ndarray,
    extras: np.ndarray,
    n: float,
) -> Selection:
    """Regress each family's `responses`, a span of rows of `cross`, on its parents.

    `cross` has the correlations of uncorrelated responses with all terms. A parent
    enters with its block in `entries`, and each other block only if it pays.
    """
    room = min(len(layout.gram), MOST_TERMS)
    found = Selection(
        np.full((len(parents), 1 + extras.shape[1]), -np.inf),
        np.zeros(len(parents)),
        np.full((len(parents), room), -1),
        np.zeros((len(parents), room)),
    )
    work = (
        np.empty(room + 1, np.int64),
        np.empty((room + 1, room + 1)),
        np.empty((room + 1, np.diff(responses).max())),
    )
    # The same set must get the same terms, whatever the order in which it is listed.
    _select(layout, entries, cross, responses, np.sort(parents), extras, n, work, found)
    return found


_Work = tuple[np.ndarray, np.ndarray, np.ndarray]
"""The terms taken, their Cholesky factor, and the responses' loadings on it."""
_Fit = tuple[int, float, float]
"""The number of terms, the share of the variance that is left, and the costs."""


@lean_kernel
def _select(
    layout: Layout,
    entries: np.ndarray,
    cross: np.ndarray,
    responses: np.ndarray,
    parents: np.ndarray,
    extras: np.ndarray,
    n: float,
    work: _Work,
    found: Selection,
) -> None:
    terms, factor, loadings = work
    for task in range(len(parents)):
        own, family = cross[responses[task, 0] : responses[task, 1]], parents[task]
        fit = np.int64(0), 1.0, 0.0
        for parent in family:
            if parent >= 0:
                fit = _enter(layout, own, n, work, fit, entries[parent], True)
        # A block may pay only once the others have taken their share of the variance.
        while True:
            size = fit[0]
            for parent in family:
                fit = _refine(layout, entries, own, n, work, fit, parent, family)
            if size == fit[0]:
                break
        found.gains[task, 0], found.costs[task] = _gain(fit, len(own) * n), fit[2]
        for i in range(size - 1, -1, -1):
            slope = loadings[i, 0]
            for later in range(i + 1, size):
                slope -= factor[later, i] * found.slopes[task, later]
            found.terms[task, i], found.slopes[task, i] = terms[i], slope * factor[i, i]

        for j in range(extras.shape[1]):
            extra = extras[task, j]
            if extra >= 0:
                more = _enter(layout, own, n, work, fit, entries[extra], True)
                if _may_bend(layout, own, n, extra, family, fit[1]):
                    more = _refine(layout, entries, own, n, work, more, extra, family)
                found.gains[task, j + 1] = _gain(more, len(own) * n)


@inlined
def _gain(fit: _Fit, n_cells: float) -> float:
    return -n_cells / 2 * math.log(fit[1]) - fit[2]


@inlined
def _may_bend(
    layout: Layout,
    cross: np.ndarray,
    n: float,
    extra: int,
    family: np.ndarray,
    left: float,
) -> bool:
    """Whether any of an extra's further blocks shows more than noise on its own.

    Most do not, and trying them would be most of a search's time.
    """
    for block in layout.blocks[extra, 2:]:
        if block >= 0:
            start, stop = layout.spans[block, 0], layout.spans[block, 1]
            squares = 0.0
            for r in range(len(cross)):
                for term in range(start, stop):
                    squares += cross[r, term] * cross[r, term]
            if n * squares > 3 * (stop - start) * len(cross) * left:
                return True
    for parent in family:
        if (
            parent >= 0
            and len(layout.product_of)
            and layout.product_of[extra, parent] >= 0
        ):
            return True
    return False


@inlined
def _refine(
    layout: Layout,
    entries: np.ndarray,
    cross: np.ndarray,
    n: float,
    work: _Work,
    fit: _Fit,
    parent: int,
    family: np.ndarray,
) -> _Fit:
    """Take those of a parent's further blocks, and of its products, that pay."""
    n_own = layout.blocks.shape[1]
    for i in range(n_own + len(family) if parent >= 0 and n_own > 0 else 0):
        block = layout.blocks[parent, i] if i < n_own else -1
        if i >= n_own and family[i - n_own] >= 0:
            block = layout.product_of[parent, family[i - n_own]]
        if block >= 0 and block != entries[parent]:
            fit = _enter(layout, cross, n, work, fit, block, False)
    return fit


@inlined
def _enter(
    layout: Layout,
    cross: np.ndarray,
    n: float,
    work: _Work,
    fit: _Fit,
    block: int,
    forced: bool,
) -> _Fit:
    """Return the fit with this block, if that pays or is `forced`."""
    (terms, factor, loadings), (size, left, costs), q = work, fit, len(cross)
    for term in range(layout.spans[block, 0], layout.spans[block, 1]):
        unique = layout.gram[term, term]
        for a in range(size):
            x = layout.gram[terms[a], term]
            for b in range(a):
                x -= factor[a, b] * factor[size, b]
            factor[size, a] = x * factor[a, a]
            unique -= factor[size, a] * factor[size, a]
        if unique > _COLLINEAR:
            if size == len(terms) - 1 or 2 * size + 2 >= n:
                return (fit[0], fit[1], np.inf) if forced else fit
            # The diagonal is kept inverted.
            terms[size], factor[size, size] = term, 1 / math.sqrt(unique)
            for r in range(q):
                x = cross[r, term]
                for a in range(size):
                    x -= factor[size, a] * loadings[a, r]
                loadings[size, r] = x * factor[size, size]
                left -= loadings[size, r] * loadings[size, r] / q
            size += 1
    left, added = left if left > _COLLINEAR else _COLLINEAR, (size - fit[0]) * q
    # Most blocks fall short of a nat for each coefficient, which spares the logarithms.
    if not forced and n * q * (fit[1] - left) <= 2 * added * left:
        return fit
    # With few rows to a term, noise gains more, and so a term costs more.
    cost = block_cost(added, n) * n / (n - size - 1) + (0 if forced else _DOUBT)
    if forced or n * q / 2 * math.log(fit[1] / left) > cost:
        return size, left, costs + cost
    return fit
