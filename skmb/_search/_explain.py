"""Say why each feature is in a blanket or not, and which could stand in for which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skmb._search._grow_shrink import Step, without
from skmb._search._protocol import Criterion, Evidence
from skmb._search._rules import Rules, ties

# A stand-in must have said this share of what the member said when it entered.
_RIVAL_SHARE = 0.8
# Rivals tried for each member, besides exact ties. Each costs two tests.
_MOST_RIVALS = 8


@dataclass
class Explanation:
    """A blanket, with evidence and a reason for each feature of the table."""

    members: list[int]
    evidence: Evidence
    equivalents: dict[int, list[int]]
    reasons: np.ndarray


def explain(
    criterion: Criterion,
    pool: np.ndarray,
    members: list[int],
    rules: Rules,
    n_features: int,
    steps: Sequence[Step] = (),
    with_stand_ins: bool = True,
) -> Explanation:
    """Explain `members`, found among `pool` by `steps` if it was grown.

    Other features are taken to be constant. With a `Remembering` criterion, most of
    the questions asked here were answered during the search.
    """

    scan = partial(_scan_all, criterion, pool, n_features)
    evidence = weigh(criterion, pool, members, n_features)
    dropped, retained = without(pool, members), rules.retains(evidence)
    # A feature that adds to the whole blanket says more than any one member.
    spare = dropped[~retained[dropped] & (rules.groups.sizes(dropped) == 1)]
    equivalents = {}
    alone = [group[0] for group in rules.groups.among(members) if len(group) == 1]
    for member in alone if with_stand_ins else []:
        at_entry = scan(_members_at_entry(member, steps, rules))
        rivals = _rivals(member, spare, at_entry, rules)
        if stand_ins := _stand_ins(criterion, member, rivals, members, rules):
            equivalents[member] = stand_ins

    # Each rule below overrides those above it.
    reasons = np.full(n_features, "constant", dtype="U12")
    reasons[dropped] = "below eps" if rules.alpha is None else "no evidence"
    reasons[rules.admits(scan(list(rules.include)))] = "redundant"
    reasons[_moved(steps, "remove", rules)] = "redundant"
    if rules.alpha is not None:
        reasons[rules.significant(evidence)] = "below eps"
    n_added = len(rules.include) + len(_moved(steps, "add", rules))
    passes = np.flatnonzero(rules.admits(evidence) & retained)
    full = max(n_added, len(members)) + rules.groups.sizes(passes) > rules.max_features
    reasons[passes] = np.where(full, "max_features", "search ended")
    for stand_ins in equivalents.values():
        reasons[stand_ins] = "equivalent"
    reasons[members] = np.where(retained[members], "informative", "min_features")
    reasons[list(rules.include)] = "included"
    return Explanation(members, evidence, equivalents, reasons)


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
    for entry in steps:
        if entry.action == "add" and entry.feature == member:
            earlier = [step for step in steps if step.tier < entry.tier]
            return [*rules.include, *_moved(earlier, "add", rules)]
    return []


def _moved(steps: Sequence[Step], action: str, rules: Rules) -> list[int]:
    return rules.groups.whole(step.feature for step in steps if step.action == action)


def _rivals(
    member: int, dropped: np.ndarray, at_entry: Evidence, rules: Rules
) -> np.ndarray:
    """Return the dropped features that once said about as much as `member`."""
    strength = rules.strength(at_entry)
    own, theirs = strength[member], strength[dropped]
    near = (theirs >= _RIVAL_SHARE * own) & (own >= _RIVAL_SHARE * theirs)
    if not near.any():
        return dropped[near]
    tied = ties(theirs, own) & (theirs > 0)
    near = np.flatnonzero(near & ~tied & rules.significant(at_entry)[dropped])
    tied[near[np.argsort(np.abs(theirs[near] - own))[:_MOST_RIVALS]]] = True
    return dropped[tied]


def _stand_ins(
    criterion: Criterion,
    member: int,
    rivals: np.ndarray,
    members: list[int],
    rules: Rules,
) -> list[int]:
    """Return the rivals that would stay in `member`'s place, and make it go."""
    if len(rivals) == 0:
        return []
    in_its_place, beside = criterion.swap(member, rivals, members)
    return rivals[rules.retains(in_its_place) & ~rules.retains(beside)].tolist()
