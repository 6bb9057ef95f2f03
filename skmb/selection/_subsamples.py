"""Random subsamples that treat a weight and as many repeats of a row alike."""

from collections.abc import Iterable, Iterator

import numpy as np

from skmb._columns import Column


def rank_rows(columns: Iterable[Column]) -> np.ndarray:
    """Number the distinct rows by their values, and not by where they stand."""
    ranks = np.zeros(1, np.int64)
    for column in columns:
        codes = np.unique(column.sortable(), return_inverse=True)[1]
        distinct, ranks = np.unique(ranks * len(codes) + codes, return_inverse=True)
        if len(distinct) == len(ranks):
            break
    return ranks


def subsamples(
    ranks: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    share: float,
    rng: np.random.RandomState,
) -> Iterator[tuple[np.ndarray, np.ndarray | None]]:
    """Yield, without end, the rows of a subsample and their weights."""
    sizes, totals = np.bincount(ranks), np.bincount(ranks, weights)
    repeats, used = np.ceil(totals).astype(np.int64), totals > 0
    # Each row's place among its equals.
    places = ranks.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[ranks]
    n_failures = 0
    while n_failures < 1000:
        drawn = np.zeros_like(repeats)
        drawn[used] = rng.binomial(repeats[used], share)
        n_rows = drawn if weights is None else np.minimum(drawn, 1)
        rows = np.flatnonzero(places < n_rows[ranks])
        # A selector needs y to vary, which a rare class can prevent.
        if (y[rows] == y[rows[:1]]).all():
            n_failures += 1
            continue
        n_failures, kept = 0, ranks[rows]
        weight = totals[kept] * drawn[kept] / repeats[kept]
        yield rows, None if weights is None else weight
    raise ValueError(
        f"With subsample={share}, y hardly ever has two values in a subsample. Raise "
        "subsample."
    )
