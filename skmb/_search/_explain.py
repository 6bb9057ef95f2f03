"""Say why each feature is in a blanket or not, and which could stand in for which."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skmb._search._confidence import Prior, chances_to_join, shares_of_slot, stand_ins
from skmb._search._explained_by import explaining
from skmb._search._grow_shrink import Step, strongest_first, without
from skmb._search._protocol import Criterion, Evidence
from skmb._search._rules import Rules

# To save time, a rival must have had this share of a member's strength when it entered.
_RIVAL_SHARE = 0.25
_MOST_WEIGHED = 3


@dataclass
class Explanation:
    """A blanket, and what is known of each feature of the table."""

    members: list[int]
    evidence: Evidence
    reasons: np.ndarray
    confidence: np.ndarray
    equivalents: dict[int, list[int]]
    bits_alone: np.ndarray
    explained_by: Callable[[], dict[int, list[int]]]
    """It takes more tests, which a swap would waste."""
    given: list[int]
    """The members given which the `evidence` was weighed."""


def explain(
    criterion: Criterion,
    pool: np.ndarray,
    members: list[int],
    rules: Rules,
    n_features: int,
    steps: Sequence[Step] = (),
    refuted: Container[tuple[int, int]] = (),
) -> Explanation:
    """Explain `members`, found among `pool` by `steps` if it was grown.

    Other features are taken to be constant. With a `Remembering` criterion, most of
    the questions asked here were answered during the search. Of a `refuted` pair, the
    second is known to be no likelier than the first, which is a member.
    """
    scan = partial(_scan_all, criterion, pool, n_features)
    evidence, alone = weigh(criterion, pool, members, n_features), scan([])
    dropped = without(pool, members)
    # A scan of several only estimates their bits. So the best few go alone, if they
    # pass or a bound kept them out. Each takes a fit of all members.
    bounded = len(members) >= rules.max_features
    close = dropped[rules.significant(evidence.take(dropped)) | bounded]
    for j in strongest_first(close, -evidence.log_p[close])[:_MOST_WEIGHED]:
        evidence.bits[[j]], evidence.log_p[[j]] = criterion.scan(np.array([j]), members)
    reasons = _reasons(evidence, alone, dropped, members, rules, steps)

    # A group is one candidate, for which its first feature speaks.
    grouped = rules.groups.sizes(dropped) > 1
    firsts = [group[0] for group in rules.groups.among(dropped[grouped])]
    candidates = np.union1d(dropped[~grouped], np.array(firsts, int))
    redundant = reasons[candidates] == "redundant"
    in_place = {}
    for member, *_ in rules.groups.among(j for j in members if j in pool):
        strength = rules.strength(scan(_members_at_entry(member, steps, rules)))
        near = strength[candidates] > _RIVAL_SHARE * strength[member]
        features = np.append(member, candidates[near | redundant])
        found = evidence.take(features)
        if len(features) > 1:
            found = criterion.in_place_of(member, np.sort(features), members)
            found = found.take(features.argsort().argsort())
        if refuted:
            beaten = [(member, j) in refuted for j in features.tolist()]
            log_p = np.where(
                beaten, np.maximum(found.log_p, found.log_p[0]), found.log_p
            )
            found = Evidence(found.bits, log_p)
        in_place[member] = features, found

    confidence, equivalents = _confidence(evidence, candidates, in_place, rules, steps)
    reasons[[j for others in equivalents.values() for j in others]] = "equivalent"
    entries = (_members_at_entry(member, steps, rules) for member in in_place)
    tried = {(*own,): scan(own) for own in entries if own and {*own} <= {*members}}
    explained_by = partial(
        explaining, criterion, candidates[redundant], members, in_place, tried, rules
    )
    details = confidence, equivalents, alone.bits, explained_by, [*members]
    return Explanation([*members], evidence, reasons, *details)


def _reasons(
    evidence: Evidence,
    alone: Evidence,
    dropped: np.ndarray,
    members: list[int],
    rules: Rules,
    steps: Sequence[Step],
) -> np.ndarray:
    # Each rule below overrides those above it.
    reasons = np.full(len(alone.bits), "constant", object)
    reasons[dropped] = "below eps" if rules.alpha is None else "no evidence"
    reasons[rules.admits(alone)] = "redundant"
    reasons[_moved(steps, "remove", rules)] = "redundant"
    if rules.alpha is not None:
        reasons[rules.significant(evidence)] = "below eps"
    grown = [step for step in steps if step.phase != "swap"]
    n_added = len(rules.include) + len(_moved(grown, "add", rules))
    passes = np.flatnonzero(rules.admits(evidence) & rules.retains(evidence))
    full = max(n_added, len(members)) + rules.groups.sizes(passes) > rules.max_features
    reasons[passes] = np.where(full, "max_features", "search ended")
    reasons[members] = "informative"
    reasons[list(rules.include)] = "included"
    return reasons


def _confidence(
    evidence: Evidence,
    candidates: np.ndarray,
    in_place: dict[int, tuple[np.ndarray, Evidence]],
    rules: Rules,
    steps: Sequence[Step],
) -> tuple[np.ndarray, dict[int, list[int]]]:
    """Return each feature's confidence, and the stand-ins of the members."""
    log_p = evidence.log_p.copy()
    # Only the test by which a pair entered has allowed for the number of pairs.
    for step in steps:
        if step.paired and step.feature in in_place:
            log_p[step.feature] = max(log_p[step.feature], step.log_p)
    evidence = Evidence(evidence.bits, log_p)
    found = [member for member in in_place if member not in rules.include]
    prior = Prior.of(log_p[found], len(found) + len(candidates))

    outside, absent = evidence.take(candidates), np.ones(len(log_p))
    held_back = rules.significant(outside)
    absent[candidates] -= chances_to_join(prior.posterior(outside), held_back)
    equivalents: dict[int, list[int]] = {}
    filling = np.zeros(len(log_p))
    for member, (features, tests) in in_place.items():
        own, beside = evidence.take([member]), evidence.take(features)
        shares = shares_of_slot(prior, own, tests, beside)
        # A column fills one slot at most.
        filling[features] = np.maximum(filling[features], shares)
        others = rules.groups.whole(features[stand_ins(shares, tests)])
        if others and member not in rules.include:
            equivalents |= dict.fromkeys(rules.groups.of(member), others)
    absent *= 1 - filling
    for feature, group in rules.groups.columns.items():
        absent[feature] = absent[group[0]]
    return 1 - absent, equivalents


def weigh(
    criterion: Criterion, pool: np.ndarray, members: list[int], n_features: int
) -> Evidence:
    """Weigh each feature of the table given `members`, less the feature itself."""
    evidence = _scan_all(criterion, pool, n_features, members)
    if members:
        found = criterion.leave_one_out(members)
        evidence.bits[members], evidence.log_p[members] = found
    return evidence


def _scan_all(
    criterion: Criterion, pool: np.ndarray, n_features: int, given: list[int]
) -> Evidence:
    everything = Evidence(np.zeros(n_features), np.zeros(n_features))
    if len(candidates := without(pool, given)):
        found = criterion.scan(candidates, given)
        everything.bits[candidates], everything.log_p[candidates] = found
    return everything


def _members_at_entry(member: int, steps: Sequence[Step], rules: Rules) -> list[int]:
    """Return what `member` was weighed against; nothing, if no step added it."""
    # What was swapped in has no such step, and counts as entering first.
    steps = [step for step in steps if step.phase != "swap"]
    for entry in steps:
        if entry.action == "add" and entry.feature == member:
            earlier = [step for step in steps if step.tier < entry.tier]
            return [*rules.include, *_moved(earlier, "add", rules)]
    return []


def _moved(steps: Sequence[Step], action: str, rules: Rules) -> list[int]:
    return rules.groups.whole(step.feature for step in steps if step.action == action)
