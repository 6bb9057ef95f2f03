"""Find few members given which, alone, a redundant feature fails."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from skmb._search._protocol import Criterion, Evidence
from skmb._search._rules import Rules

# Each set of members costs a test, so only the ones that most features ask for get it.
_MOST_SETS = 24


def explaining(
    criterion: Criterion,
    features: np.ndarray,
    members: list[int],
    in_place: dict[int, tuple[np.ndarray, Evidence]],
    tried: dict[tuple[int, ...], Evidence],
    rules: Rules,
) -> dict[int, list[int]]:
    """Return such members for each of the sorted `features`.

    The sets that the search has `tried` give one for sure. A shorter one is sought
    among the members without which the feature says most.
    """
    if not in_place or not len(features):
        return {}
    sets = dict.fromkeys(features.tolist(), tuple(members))
    for given in sorted(tried, key=len, reverse=True):
        failing = features[~rules.admits(tried[given].take(features))]
        sets |= dict.fromkeys(failing.tolist(), given)

    rows = (
        tests.take(1 + rivals[1:].searchsorted(features))
        for rivals, tests in in_place.values()
    )
    tests = Evidence(*np.stack([*rows], axis=1))
    orders = np.array([*in_place])[np.argsort(-rules.strength(tests), 0, "stable")].T
    n_needed = rules.admits(tests).sum(axis=0)
    # The test of a shorter set may be a rough one, so it must fail by far.
    wary = replace(rules, alpha=rules.alpha and math.sqrt(rules.alpha))
    budget = _MOST_SETS
    for size in range(1, len(in_place)):
        asked: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for j, order, least in zip(features.tolist(), orders, n_needed, strict=True):
            if least <= size < len(sets[j]):
                wanted = rules.groups.whole(order[:size])
                asked[tuple(m for m in members if m in wanted)].append(j)
        for some in sorted(asked, key=lambda some: -len(asked[some]))[:budget]:
            askers, budget = np.array(asked[some]), budget - 1
            failing = ~wary.admits(criterion.given_some(askers, some, members))
            sets |= dict.fromkeys(askers[failing].tolist(), some)
    return {j: [*own] for first, own in sets.items() for j in rules.groups.of(first)}
