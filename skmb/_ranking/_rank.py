"""Drop the columns that do least for a linear model and for trees, round by round."""

from collections.abc import Sequence

import numpy as np

from skmb._columns import ColumnSet
from skmb._ranking._boosting import bags, boosted_gains
from skmb._ranking._linear import forward_gains
from skmb._ranking._pool import Pool, by_merit, screen_rare
from skmb._ranking._target import Joint
from skmb._regression import (
    Bases,
    InMemory,
    Kinds,
    Lines,
    Outcome,
    Part,
    sample_of,
    targets_of,
)

N_BINS = 63
"""How finely the continuous columns should be cut."""

# For each place, the columns that are left after each round of trees.
_ROUNDS = 4, 2, 1.4, 1
# The weight of the linear model's gains, where rows are few.
_LINEAR = 3.0
# With more rows than this, trees need less help, and the rows left out judge them well.
_AMPLE_ROWS = 300
# Columns that are mostly zero and still get past the screen, for each place.
_RARE_A_PLACE = 10
# Fewer places than this count as so many, or columns that need each other would go.
_LEAST_PLACES = 5


def rank(
    columns: ColumnSet,
    target: ColumnSet,
    candidates: np.ndarray,
    k: int,
    given: Sequence[int] = (),
) -> np.ndarray:
    """Order the sorted `candidates`: first the `k` that add most to those `given`.

    Past `k`, the order is rough.
    """
    sample = sample_of(columns, target, 1)
    held = np.array([j for j in given if not columns.constant[j]], np.int64)
    outcomes = [each.scales[-1] for each in targets_of(sample, Bases(sample))]
    return sample.some(_rank, Kinds.of(columns), outcomes, candidates, k, held)


def _rank(
    kinds: Kinds,
    outcomes: list[Outcome],
    candidates: np.ndarray,
    k: int,
    held: np.ndarray,
    part: Part,
) -> np.ndarray:
    sample = InMemory(part)
    conditioned = Lines(sample, kinds, held[np.isin(held, kinds.conditioned)])
    joint = Joint(sample, outcomes, conditioned.whole())
    residuals = joint.derivatives(joint.baseline).residuals
    n_rare = _RARE_A_PLACE * max(k, _LEAST_PLACES)
    screened = screen_rare(part, candidates, residuals, n_rare)
    pool = Pool.of(part, kinds, np.append(held, screened))
    pool = pool.take(np.flatnonzero(~pool.copies()))

    fixed, lines = np.isin(pool.features, held), Lines(sample, kinds, pool.features)
    weight = _LINEAR * _scarcity(sample.n / joint.n_outputs)
    alone, linear = forward_gains(sample, lines, joint, fixed, fixed.sum() + k, weight)
    # Random draws go by this order, and so not by that of the table.
    order = by_merit(alone)
    pool, fixed, linear = pool.take(order), fixed[order], linear[order]
    ranked = pool.features[_eliminate(pool, part, joint, linear, fixed, k)]
    idle, copies = np.setdiff1d(candidates, screened), np.setdiff1d(screened, ranked)
    return np.concatenate([ranked, idle, copies])


def _scarcity(n_rows: float) -> float:
    return 1 / (1 + (n_rows / _AMPLE_ROWS) ** 2)


def _eliminate(
    pool: Pool, part: Part, joint: Joint, linear: np.ndarray, fixed: np.ndarray, k: int
) -> np.ndarray:
    """Return the places in `pool` that are not `fixed`, best first."""
    rng, halves = np.random.default_rng(0), bags(pool, part)
    order, boosted = np.flatnonzero(~fixed), np.zeros(len(fixed))
    n_left, trust = len(order), _scarcity(part.weights.sum())
    for share in _ROUNDS:
        n_kept = k + round((share - 1) * max(k, _LEAST_PLACES))
        if n_left > n_kept or (share == 1 and n_left > 1):
            left = np.sort(order[:n_left])
            used = np.union1d(left, np.flatnonzero(fixed))
            found = boosted_gains(pool.take(used), joint, trust, halves, rng)
            boosted[used] = (boosted[used] + found) / 2 if boosted.any() else found
            order[:n_left], n_left = left[by_merit((boosted + linear)[left])], n_kept
    return order
