"""The free model: each configuration has a distribution of its own."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from skmb._jit import lean_kernel, subroutine
from skmb._structure._tables._counting import Tables
from skmb._structure._tables._index import Levels

# A family averages over Dirichlet priors that are worth this range of rows, for a child
# of three levels. Weak ones suit near-deterministic tables, and have a uniform mean.
# Strong ones suit weak effects: they grow with the levels, and have the marginal.
_WEAKEST, _STRONGEST, N_PRIORS = 0.15, 60.0, 8
_STRENGTHS = np.geomspace(_WEAKEST, _STRONGEST, N_PRIORS)
_GROWTHS = np.linspace(0, 1, N_PRIORS)
_UNIFORM_SHARES = (1 - _GROWTHS) ** 2
# Tables of ln Γ, small enough to stay in cache.
_MOST_TABULATED = 2**16
_MEMO_SLOTS, _SPACING = 4096, np.uint64(977)


class Priors(NamedTuple):
    """Each prior's pseudo-count of each level, then each variable's sum of them."""

    counts: np.ndarray
    log_gamma: np.ndarray
    rising: np.ndarray
    """ln Γ(pseudo-count + k) − ln Γ(pseudo-count) for small whole k."""


def prior_means(levels: Levels) -> np.ndarray:
    """Return each level's chance under each prior."""
    n_levels = np.diff(levels.first)
    uniform = np.repeat(1 / n_levels, n_levels)
    marginal = levels.shares
    return np.outer(uniform, _UNIFORM_SHARES) + np.outer(marginal, 1 - _UNIFORM_SHARES)


def make_priors(levels: Levels) -> Priors:
    n_levels = np.diff(levels.first)
    strengths = _STRENGTHS * (n_levels[:, None] / 3) ** _GROWTHS
    counts = prior_means(levels) * np.repeat(strengths, n_levels, axis=0)
    counts = np.vstack([counts, strengths])
    depth = min(max(_MOST_TABULATED // len(counts), 4), 128)
    rising = np.zeros((len(counts), depth, N_PRIORS))
    steps = np.log(counts[:, None] + np.arange(depth - 1)[:, None])
    np.cumsum(steps, axis=1, out=rising[:, 1:])
    return Priors(counts, gammaln(counts), rising)


def empty_memo() -> np.ndarray:
    """Each slot has a row of `Priors`, a large count, and their `rising` values."""
    memo = np.empty((_MEMO_SLOTS, 2 + N_PRIORS))
    memo[:, 0] = -1
    return memo


@lean_kernel
def score_free(
    priors: Priors,
    wholes: np.ndarray,
    tables: Tables,
    start: int,
    stop: int,
    memo: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each table's log likelihood under each prior to ``out[table, prior]``.

    `wholes` has for each table the row of `priors` that sums up its child's levels.
    """
    pseudo, at_zero, rising = priors
    # Entries make the numerator, and units the denominator.
    for sign in (1.0, -1.0):
        first = tables.first_entry if sign > 0 else tables.first_unit
        counts = tables.counts if sign > 0 else tables.sizes
        for j in range(start, stop):
            for i in range(np.uint64(first[j]), np.uint64(first[j + 1])):
                count = counts[i]
                y = np.uint64(tables.child_level[i] if sign > 0 else wholes[j])
                floor = np.uint64(count)
                if floor == count and count < rising.shape[1]:
                    for s in range(N_PRIORS):
                        out[j, s] += sign * rising[y, floor, s]
                    continue
                slot = (floor + y * _SPACING) % np.uint64(_MEMO_SLOTS)
                if memo[slot, 0] != y or memo[slot, 1] != count:
                    memo[slot, 0], memo[slot, 1] = y, count
                    for s in range(N_PRIORS):
                        log_gamma = _log_gamma(count + pseudo[y, s])
                        memo[slot, 2 + s] = log_gamma - at_zero[y, s]
                for s in range(N_PRIORS):
                    out[j, s] += sign * memo[slot, 2 + s]


@subroutine
def _log_gamma(x: float) -> float:
    """Return ln Γ(x), by Stirling's series where that is exact to 1e-9."""
    if x < 16:
        return math.lgamma(x)
    inverse = 1 / x
    series = inverse * (1 / 12 - inverse * inverse / 360)
    return (x - 0.5) * math.log(x) - x + 0.9189385332046727 + series
