"""Boosted trees, which see thresholds and interactions, and credit their columns."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from skmb._ranking._pool import Pool
from skmb._ranking._target import Joint
from skmb._ranking._tree import LABELS, ORDERED, ORDERED_WITH_MISSING, grow_tree
from skmb._regression import Part
from skmb._stats import sums_by_code

_N_TREES, _RATE, _MOST_LEAVES = 36, 0.2, 24
# Among more columns than this, a tree sees so many bins as one, and a share of them.
_MANY_COLUMNS, _MERGED_BINS, _COLUMN_SHARE = 100, 4, 0.7
# The share of its credit that a split loses if another column would do as well.
_REPLACEABLE = 0.55
# The part of a split's credit that also goes to a much weaker one that led to it.
_ENABLING = 0.3
# Labels sorted by their mean gain about this much each by chance.
_CHANCE_A_LABEL = 0.5
# A split goes to a later column only for this much more, so one near copy takes all.
_MARGIN = 0.05


def bags(pool: Pool, part: Part) -> Iterator[np.ndarray]:
    """Yield, without end, the share of each row that is in a random half of the data.

    A group is drawn whole. Equal rows are drawn as one row with their total weight,
    in an order that goes by their values, so repeats and row order change nothing.
    """
    rng, study = np.random.default_rng(0), part.study
    if study.groups is not None:
        while True:
            yield rng.integers(2, size=study.groups.max() + 1)[study.groups] * 1.0
    targets = range(len(part.target.n_levels))
    own = np.array([*map(part.target.codes, targets)], np.uint64)
    hashes = sum(
        np.einsum("j,ji", rng.integers(2**63, size=len(codes), dtype=np.uint64), codes)
        for codes in (own, pool.codes)
    )
    units = np.unique(hashes, return_inverse=True)[1]
    counts = np.ceil(np.bincount(units, part.repeats)).astype(np.int64)
    several = np.flatnonzero(counts > 1)
    while True:
        shares = rng.integers(2, size=len(counts), dtype=bool).astype(float)
        if len(several):
            shares[several] = rng.binomial(counts[several], 0.5) / counts[several]
        yield shares[units]


def boosted_gains(
    pool: Pool,
    target: Joint,
    trust: float,
    bags: Iterator[np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Return about the deviance that each column saves.

    `trust` is the share of it that goes by the rows that a tree grew on, and the rest
    goes by those that it left out.
    """
    many, n = len(pool.codes) > _MANY_COLUMNS, target.weights.sum()
    pool, share = (_merged(pool), _COLUMN_SHARE) if many else (pool, 1)
    # With more rows, trees get more leaves, and each leaf more rows.
    n_leaves = int(np.clip(np.sqrt(n) / 2, 2, _MOST_LEAVES))
    ridge = n_leaves / 6 * target.row_curvature
    trees = Trees(pool, target.weights, n_leaves, ridge, share, rng, trust)
    predictors = target.baseline.copy()
    for _ in range(_N_TREES):
        trees.add(predictors, *target.derivatives(predictors)[1:], next(bags), _RATE)
    # Twice for a deviance, and twice for the other half of the rows.
    return 4 * _RATE * np.maximum(trees.credits, 0)


class Trees:
    """Each sees a random `share` of the columns, and is forgotten once it is added."""

    def __init__(
        self,
        pool: Pool,
        weights: np.ndarray,
        n_leaves: int,
        ridge: float,
        share: float,
        rng: np.random.Generator,
        trust: float = 1.0,
    ) -> None:
        self._codes, self._n_levels = np.ascontiguousarray(pool.codes.T), pool.n_levels
        self._weights, self._ridge, self._rng = weights, ridge, rng
        self._kinds = np.where(pool.has_missing, ORDERED_WITH_MISSING, ORDERED)
        self._kinds[~pool.ordered] = LABELS
        splitting = n_leaves / 2 - 0.1, ridge, _CHANCE_A_LABEL, _MARGIN
        self._settings = *splitting, trust, _REPLACEABLE, _ENABLING
        self._n_drawn = math.ceil(share * len(pool.codes))
        widest = np.sort(pool.n_levels)[-self._n_drawn :].sum()
        self._histograms = np.empty((n_leaves, widest, 4))
        self.credits = np.zeros(len(pool.codes))

    def add(
        self,
        predictors: np.ndarray,
        residuals: np.ndarray,
        curvatures: np.ndarray,
        bag: np.ndarray,
        rate: float,
    ) -> None:
        """Grow a tree on the rows in the `bag`, and move the predictors of all rows."""
        weights, rng = self._weights, self._rng
        residual, curvature = _one_output(residuals, curvatures, weights, rng)
        drawn = np.sort(rng.permutation(len(self.credits))[: self._n_drawn])
        inside = np.empty((len(bag), 4))
        inside[:, 0] = in_bag = residual * bag
        inside[:, 1], inside[:, 2] = curvature * bag, weights * bag
        inside[:, 3] = in_bag * residual / weights
        leaves = grow_tree(
            self._codes,
            drawn,
            np.append(0, self._n_levels[drawn].cumsum()),
            self._kinds[drawn],
            inside,
            residual - in_bag,
            self._histograms,
            self._settings,
            self.credits,
        )
        steps = sums_by_code(leaves, residuals * bag, len(self._histograms))
        steps /= sums_by_code(leaves, curvatures * bag, steps.shape[1]) + self._ridge
        # A rare class has next to no curvature, and would be flung far.
        predictors += (rate * steps / np.hypot(1, steps / 8)).take(leaves, axis=1)


def _merged(pool: Pool) -> Pool:
    divisors = np.where(pool.binned, _MERGED_BINS, 1)
    n_levels = (pool.n_levels - pool.has_missing - 1) // divisors + 1 + pool.has_missing
    codes = pool.codes // divisors.astype(np.uint8)[:, None]
    for i in np.flatnonzero(pool.has_missing & pool.binned):
        codes[i, pool.codes[i] == pool.n_levels[i] - 1] = n_levels[i] - 1
    return replace(pool, codes=codes, n_levels=n_levels)


def _one_output(
    residuals: np.ndarray,
    curvatures: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Project several outputs on a random direction in which much is left to fit.

    A tree then costs the same for any number of classes; its leaves serve them all.
    """
    if len(residuals) == 1:
        return residuals[0], curvatures[0]
    direction = residuals @ (rng.normal(size=len(residuals)) @ residuals / weights)
    direction /= np.linalg.norm(direction) or 1
    return direction @ residuals, direction**2 @ curvatures
