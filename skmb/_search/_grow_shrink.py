"""IAMB and λ-IAMB. Each phase changes `members` in place and yields what it did."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from skmb._search._protocol import Criterion, Evidence
from skmb._search._rules import Rules, first_best, ties


class Step(NamedTuple):
    phase: str
    tier: int
    feature: int
    action: str
    bits: float
    log_p: float


def grow(
    criterion: Criterion, pool: np.ndarray, members: list[int], rules: Rules
) -> Iterator[Step]:
    """Add the best of `pool`, tier by tier, until the best one fails."""
    for tier in count(1):
        candidates = without(pool, members)
        if len(candidates) == 0 or len(members) >= rules.max_features:
            return
        evidence = criterion.scan(candidates, members)
        admitted = rules.for_size(len(members) + 1).admits(evidence)
        strength = rules.strength(evidence)
        best = first_best(strength)
        if not admitted[best] and len(members) >= rules.min_features:
            yield _step("grow", tier, "reject", candidates, evidence, best)
            return
        members.append(int(candidates[best]))
        yield _step("grow", tier, "add", candidates, evidence, best)

        if rules.lam < 1 and len(candidates) > 1 and len(members) < rules.max_features:
            strength[best] = -np.inf
            second, bits = first_best(strength), evidence.bits
            # Ranking by p-value can put the one with more bits second.
            close = min(bits[second], bits[best]) > rules.lam * bits[best]
            if admitted[second] and close:
                members.append(int(candidates[second]))
                yield _step("grow", tier, "add", candidates, evidence, second)


def shrink(criterion: Criterion, members: list[int], rules: Rules) -> Iterator[Step]:
    """Remove the weakest member that fails, until none does.

    They go one at a time, because two members can each make the other look useless.
    """
    for tier in count(1):
        if len(members) <= max(rules.min_features, len(rules.include)):
            return
        evidence = criterion.leave_one_out(members)
        optional = np.array([member not in rules.include for member in members])
        failing = optional & ~rules.for_size(len(members)).retains(evidence)
        if not failing.any():
            return
        strength, features = rules.strength(evidence), np.array(members)
        weakest = failing & ties(strength, strength[failing].min())
        # In a tie the later column goes.
        position = members.index(features[weakest].max())
        del members[position]
        yield _step("shrink", tier, "remove", features, evidence, position)


def search(
    criterion: Criterion, pool: np.ndarray, members: list[int], rules: Rules
) -> Iterator[Step]:
    """Grow from the included features, then shrink."""
    members[:] = rules.include
    yield from grow(criterion, pool, members, rules)
    yield from shrink(criterion, members, rules)


def without(pool: np.ndarray, members: list[int]) -> np.ndarray:
    """Return the sorted `pool` less `members`, some of which may not be in it."""
    absent = np.ones(max([0, *pool[-1:], *members]) + 1, bool)
    absent[members] = False
    return pool[absent[pool]]


def _step(
    phase: str, tier: int, action: str, features: np.ndarray, of: Evidence, at: int
) -> Step:
    bits, log_p = float(of.bits[at]), float(of.log_p[at])
    return Step(phase, tier, int(features[at]), action, bits, log_p)
