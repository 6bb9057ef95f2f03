"""Random subsamples that treat a weight and as many repeats of a row alike."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from skmb._columns import Column
from skmb._problem import Problem

Draw = tuple[np.ndarray, np.ndarray | None]
_MOST_TRIES = 1000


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
    problem: Problem,
    groups: np.ndarray | None,
    share: float,
    rng: np.random.RandomState,
) -> Iterator[Draw]:
    """Yield, without end, the rows of a subsample and their weights."""
    weights = problem.weights
    if groups is None:
        targets = map(problem.target.column, range(problem.target.shape[1]))
        features = map(problem.table.column, np.flatnonzero(~problem.excluded).tolist())
        units = rank_rows(chain(targets, features))
    if groups is not None:
        draws = _whole(groups, weights, share, rng)
    elif (copies := problem.copies) is not None:
        originals = copies.merge(weights)[0]
        places = np.zeros(copies.units.max() + 1, np.int64)
        places[copies.units[originals]] = units[originals].argsort().argsort()
        draws = _whole(places[copies.units], weights, share, rng)
    elif weights is not None and problem.weight_type == "importance":
        draws = _whole(np.lexsort([weights, units]).argsort(), weights, share, rng)
    else:
        draws = _repeats(units, weights, share, rng)

    def usable(draw: Draw) -> bool:
        rows = draw[0]
        return problem.target_varies(rows) and (
            groups is None or np.ptp(groups[rows]) > 0
        )

    while draw := next(filter(usable, islice(draws, _MOST_TRIES)), None):
        yield draw
    raise ValueError(
        f"With subsample={share}, a subsample hardly ever has two values of y, and two "
        "groups if there are any. Raise subsample."
    )


def _whole(
    units: np.ndarray,
    weights: np.ndarray | None,
    share: float,
    rng: np.random.RandomState,
) -> Iterator[Draw]:
    """Draw each of the `units` with all its rows and all their weight."""
    while True:
        drawn = (rng.random(units.max() + 1) < share)[units]
        rows = np.flatnonzero(drawn if weights is None else drawn & (weights > 0))
        yield rows, None if weights is None else weights[rows]


def _repeats(
    ranks: np.ndarray,
    weights: np.ndarray | None,
    share: float,
    rng: np.random.RandomState,
) -> Iterator[Draw]:
    """Draw each repeat of each distinct row on its own."""
    sizes, totals = np.bincount(ranks), np.bincount(ranks, weights)
    repeats, used = np.ceil(totals).astype(np.int64), totals > 0
    # Each row's place among its equals.
    places = ranks.argsort(kind="stable").argsort() - (sizes.cumsum() - sizes)[ranks]
    while True:
        drawn = np.zeros_like(repeats)
        drawn[used] = rng.binomial(repeats[used], share)
        n_rows = drawn if weights is None else np.minimum(drawn, 1)
        rows = np.flatnonzero(places < n_rows[ranks])
        kept = ranks[rows]
        yield (
            rows,
            None if weights is None else totals[kept] * drawn[kept] / repeats[kept],
        )
