"""Drop the columns that do least for a linear model and for trees, round by round."""

from collections.abc import Sequence

import numpy as np

from skmb._columns import ColumnSet
from skmb._ranking._boosting import bags, boosted_gains
from skmb._ranking._linear import Terms, forward_gains
from skmb._ranking._pool import Kinds, Pool, by_merit, screen_rare
from skmb._ranking._target import Joint
from skmb._regression import Outcome, Part, outcomes_of, sample_of
from skmb._stats import Likelihood

N_BINS = 63
"""How finely the continuous columns should be cut."""

# For each place, the columns that are left after each round of trees.
_ROUNDS = 4, 2, 1.4, 1
# The weights of the linear model's gains, and of what earlier rounds found.
_LINEAR, _EARLIER = 3.0, 0.5
# With more rows than this for each output, trees need less and less help.
_AMPLE_ROWS = 300
# Columns that are mostly zero and still get past the screen: for each place, at least.
_RARE_A_PLACE, _LEAST_RARE = 8, 200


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
    models = [[scales[-1] for scales in own] for own in outcomes_of(sample)]
    return sample.some(_rank, Kinds.of(columns), models, candidates, k, held)


def _rank(
    kinds: Kinds,
    models: list[list[Outcome]],
    candidates: np.ndarray,
    k: int,
    held: np.ndarray,
    part: Part,
) -> np.ndarray:
    readings = [[outcome.likelihood(part) for outcome in own] for own in models]
    anything = Joint([each for own in readings for each in own]).at_baseline
    n_rare = max(_RARE_A_PLACE * k, _LEAST_RARE)
    screened = screen_rare(part, candidates, anything.residuals, n_rare)
    pool = Pool.of(part, kinds, np.append(held, screened))
    pool = pool.take(np.flatnonzero(~pool.copies()))

    terms = Terms(pool, part.weights)
    joint = Joint([each for own in readings for each in _readings_to_use(own, terms)])
    fixed = np.isin(pool.features, held)
    weight = _LINEAR / (1 + (part.weights.sum() / joint.n_outputs / _AMPLE_ROWS) ** 2)
    linear = forward_gains(terms, joint, fixed, fixed.sum() + k, weight)
    # Random draws go by this order, and so not by that of the table.
    order = by_merit(terms.statistics(joint.at_baseline))
    del terms
    pool = pool.take(order)
    ranked = pool.features[
        _eliminate(pool, part, joint, linear[order], fixed[order], k)
    ]
    idle, copies = np.setdiff1d(candidates, screened), np.setdiff1d(screened, ranked)
    return np.concatenate([ranked, idle, copies])


def _eliminate(
    pool: Pool,
    part: Part,
    joint: Joint,
    linear: np.ndarray,
    fixed: np.ndarray,
    k: int,
) -> np.ndarray:
    """Return the places in `pool` that are not `fixed`, best first."""
    rng, halves = np.random.default_rng(0), bags(pool, part)
    order, boosted = np.flatnonzero(~fixed), np.zeros(len(fixed))
    n_left, memory = len(order), 0.0
    for share in _ROUNDS:
        # A round among very few columns would miss those that need each other.
        n_kept = k + round((share - 1) * max(k, 5))
        if n_left > n_kept or (share == 1 and n_left > 1):
            left = np.sort(order[:n_left])
            used = np.union1d(left, np.flatnonzero(fixed))
            found = boosted_gains(
                pool.take(used), joint, (boosted + linear)[used], halves, rng
            )
            boosted[used] = memory * boosted[used] + (1 - memory) * found
            order[:n_left] = left[by_merit((boosted + linear)[left])]
            n_left, memory = n_kept, _EARLIER
    return order


def _readings_to_use(readings: list[Likelihood], terms: Terms) -> list[Likelihood]:
    """Choose how to model a y of few numbers: as classes, as a quantity, or both.

    The quantity is one of the classes' directions. It counts if it holds over three
    times its share of their signal, and alone if it holds over half of that signal.
    """
    if len(readings) == 1:
        return readings
    classes, trend = (
        (terms.statistics(Joint([each]).at_baseline) - each.n_outputs).sum()
        for each in readings
    )
    if trend * (readings[0].n_outputs - 1) <= 3 * abs(classes):
        return readings[:1]
    return readings[1:] if 2 * trend > classes else readings
