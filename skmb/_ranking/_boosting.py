"""Boosted trees, which see thresholds and interactions, and keep only their credits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skmb._ranking._pool import Pool
from skmb._ranking._target import Joint
from skmb._ranking._tree import (
    LABELS,
    ORDERED,
    ORDERED_WITH_MISSING,
    add_steps,
    grow_tree,
)
from skmb._regression import Part

_FEW_ROWS, _MANY_COLUMNS = 400, 100
# The share of its gains in the bag that a column keeps, whatever the other rows say.
# Else one that was tried and unlucky would rank below those that no tree can use.
_LEAST_CREDIT = 0.1


class Style(NamedTuple):
    n_trees: int
    rate: float
    n_leaves: int
    merged_bins: int
    least_rows: float
    """In a leaf. Sums of weights are compared with it, so it is not a whole number."""
    ridge_rows: int
    trust: float
    """The share of a split's credit that goes by its gain on the rows in the bag."""
    replaceable: float
    """The share that it loses if another column could have done as well."""
    loyalty: float
    """How much splits favor columns with more credit: of near copies, one takes all."""
    column_share: float = 1.0


# Few rows left out would be a noisy judge, and a model gains from repeated signals.
_SMALL = Style(60, 0.15, 6, 4, 2.9, 1, trust=1.0, replaceable=0.5, loyalty=0.0)
_LARGE = Style(32, 0.2, 24, 1, 12.9, 4, trust=0.15, replaceable=0.6, loyalty=0.06)


def _style(n_rows: float, n_columns: int) -> Style:
    style = _SMALL if n_rows < _FEW_ROWS else _LARGE
    if n_columns > _MANY_COLUMNS:
        bins = max(4, 2 * style.merged_bins)
        return style._replace(merged_bins=bins, column_share=0.7, loyalty=0.0)
    return style


def bags(pool: Pool, part: Part) -> Iterator[np.ndarray]:
    """Yield, without end, the share of each row that is in a random half of the data.

    A group is drawn whole. Equal rows are drawn as one row with their total weight,
    in an order that goes by their values, so repeats and row order change nothing.
    """
    rng, study = np.random.default_rng(0), part.study
    if study.groups is not None:
        while True:
            yield rng.integers(2, size=study.groups.max() + 1)[study.groups] * 1.0
    own = np.array(
        [*map(part.target.codes, range(len(part.target.n_levels)))], np.uint64
    )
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
    earlier: np.ndarray,
    bags: Iterator[np.ndarray],
    rng: np.random.Generator,
) -> np.ndarray:
    """Return about the deviance that each column saves on rows that a tree left out."""
    weights, (width, n_rows) = target.weights, pool.codes.shape
    style = _style(weights.sum(), width)
    codes, n_levels = _merged(pool, style.merged_bins)
    kinds = np.where(pool.has_missing, ORDERED_WITH_MISSING, ORDERED)
    kinds[~pool.ordered] = LABELS
    n_drawn = max(round(style.column_share * width), min(width, 4))
    histograms = np.empty((style.n_leaves, np.sort(n_levels)[-n_drawn:].sum(), 4))
    inside, leaves = np.empty((n_rows, 4)), np.empty(n_rows, np.int64)
    starts, sums = np.zeros(n_drawn + 1, np.int64), np.empty((style.n_leaves, 2))
    ridge = style.ridge_rows * target.row_curvature
    settings = style.least_rows, ridge, style.trust, style.replaceable
    predictors, credits = target.baseline.copy(), np.zeros((2, width))
    # Twice for a deviance, and twice for the other half of the rows.
    scale = 4 * style.rate
    for _ in range(style.n_trees):
        _, residuals, curvatures = target.derivatives(predictors)
        residual, curvature = _one_output(residuals, curvatures, weights, rng)
        bag, drawn = next(bags), np.sort(rng.permutation(width)[:n_drawn])
        inside[:, 0] = in_bag = residual * bag
        inside[:, 1], inside[:, 2] = curvature * bag, weights * bag
        inside[:, 3] = in_bag * residual / weights
        n_levels[drawn].cumsum(out=starts[1:])
        standing = np.maximum(earlier + scale * credits[0], 0)
        favors = (0.01 + standing[drawn] / (standing.max() or 1)) ** style.loyalty
        layout = codes, drawn, starts, kinds[drawn], favors
        rows = inside, residual - in_bag
        grow_tree(*layout, *rows, histograms, settings, leaves, credits)
        add_steps(
            predictors, residuals, curvatures, bag, leaves, ridge, style.rate, sums
        )
    return scale * np.maximum(credits[0], _LEAST_CREDIT * credits[1])


def _merged(pool: Pool, factor: int) -> tuple[np.ndarray, np.ndarray]:
    """Return row-major codes with `factor` bins as one, and the numbers of levels."""
    divisors = np.where(pool.binned, factor, 1)
    n_levels = (pool.n_levels - pool.has_missing - 1) // divisors + 1 + pool.has_missing
    codes = pool.codes // divisors.astype(np.uint8)[:, None]
    for i in np.flatnonzero(pool.has_missing & pool.binned):
        codes[i, pool.codes[i] == pool.n_levels[i] - 1] = n_levels[i] - 1
    return np.ascontiguousarray(codes.T), n_levels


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
