"""Search a blanket for its stable part, as Pfister and others (2021) define it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from skmb._search._feature_groups import Grouped
from skmb._search._grow_shrink import shrink
from skmb._search._protocol import Criterion
from skmb._search._rules import Rules
from skmb._stats import common_levels

# The level of every test here. It is strict because many lists are tried.
_ALPHA = 0.001
# A shorter list may leave this share of the error that the shift makes. Lists that
# leave more may only differ in how much of y's own shift they happen to cancel.
_MOST_BIAS_LEFT = 0.25
# The standard errors by which the variance between environments may be underrated.
_MARGIN = 3

Members = tuple[int, ...]


class ListScore(NamedTuple):
    members: Members
    bits: float
    shift: float

    @property
    def noise(self) -> float:
        """The share of a normal y's variance that is left within environments."""
        return 4 ** -(self.bits + self.shift)

    @property
    def bias(self) -> float:
        """The share that is left between them.

        Unlike the shift, it does not fall merely because a shorter list has more noise.
        """
        return 4**-self.bits - self.noise


def allowance(environments: np.ndarray) -> float:
    """Return the factor that raises a variance between these to its upper bound.

    The codes are those of the rows. A rare environment tells nothing of the variance.
    """
    count = max(int(common_levels(np.bincount(environments)).sum()), 2)
    return math.exp(_MARGIN * math.sqrt(2 / (count - 1)))


class ShiftSearch:
    """Looks among the parts of a list for the least error in stronger environments.

    That is the loss of anchor regression (Rothenhäusler and others, 2021). A list's
    shift is what the features of the `environment` together say about y, given the
    list. Of the `rules`, only ``include``, ``min_features`` and ``groups`` count.
    """

    def __init__(
        self,
        criterion: Criterion,
        environment: Sequence[int],
        members: Members,
        rules: Rules,
        caution: float,
    ) -> None:
        self._criterion = Grouped(criterion, rules.groups)
        self._environment = environment
        self._rules, self._caution = replace(rules, alpha=_ALPHA), caution
        self._members, self._lost = (
            members,
            cache(criterion.losses(environment, members)),
        )
        self.path = [self._weigh(members)]
        """The first list, and each that the search went through."""

    def shifts(self, members: Members) -> bool:
        """Return whether the shift of a list is significant."""
        evidence = self._criterion.together(self._environment, members)
        return self._rules.significant(evidence).item()

    def suspects(
        self, about_environment: Criterion, varying: Collection[int]
    ) -> set[int]:
        """Return the members through which a shift can come.

        An environment that moves y moves all of y's effects. So a member that it does
        not move is no effect of y, and is suspect only if its slope is `varying`.
        """
        features = np.array(sorted(self._members), int)
        if len(features) and self.shifts(()):
            # Unlike a scan, this fits no model of the best one.
            alone = about_environment.given_some(features, [], [])
            features = features[self._rules.significant(alone)]
        return {*self._rules.groups.whole([*features, *varying])}

    def best(self, suspects: Collection[int]) -> ListScore:
        """Return the first list, or that less some `suspects` and their helpers."""
        self._drop(suspects)
        first, *shorter = self.path
        best = self._restored(max(shorter, key=self._worth_if_eligible, default=first))
        if self._worth_if_eligible(best) <= self._worth(first):
            return first
        # Some only helped a member that went, as its other causes do.
        members = [*best.members]
        list(shrink(self._criterion, members, self._rules))
        if (best := self._weigh(members)) not in self.path:
            self.path.append(best)
        return best

    def shift_through(self, kept: ListScore, suspects: Collection[int]) -> list[float]:
        """Return the bits of the kept list's shift that each member brings or would."""
        through = dict.fromkeys(self._members, 0.0)
        if suspects and not self.shifts(kept.members):
            suspects = {*suspects} - {*kept.members}
        # One that a model of the kept list would not use brings nothing.
        if len(gone := np.array(sorted({*suspects} - {*kept.members}), int)):
            used = self._rules.significant(self._criterion.scan(gone, kept.members))
            suspects = {*suspects} - {*gone[~used]}
        for group in self._rules.groups.among(suspects):
            longer = self._weigh({*kept.members, *group})
            bias = self._weigh({*kept.members} - {*group}).bias
            without = math.log(1 + bias / longer.noise, 4)
            through |= dict.fromkeys(group, max(longer.shift - without, 0.0))
        return [*through.values()]

    def _bits(self, members: Collection[int]) -> float:
        everyone = frozenset([*self._members, *self._environment])
        return max(self._lost(everyone) - self._lost(everyone - {*members}), 0.0)

    def _weigh(self, members: Collection[int]) -> ListScore:
        """By the chain rule, the one model of all members weighs each part of them."""
        gone = frozenset(self._members) - {*members}
        shift = self._lost(gone | {*self._environment})
        shift -= self._lost(gone) if gone else 0
        ordered = tuple(j for j in self._members if j in members)
        return ListScore(ordered, self._bits(members), max(shift, 0.0))

    def _worth(self, weighed: ListScore) -> float:
        """For a small shift, this is the bits less `caution` times the shift."""
        return -math.log(weighed.noise + (1 + self._caution) * weighed.bias, 4)

    def _is_eligible(self, weighed: ListScore) -> bool:
        return weighed.bias <= _MOST_BIAS_LEFT * self.path[0].bias

    def _worth_if_eligible(self, weighed: ListScore) -> float:
        return self._worth(weighed) if self._is_eligible(weighed) else -math.inf

    def _drop(self, suspects: Collection[int]) -> None:
        """Go on past a step that gains nothing, as two members can carry one shift."""
        last, rules = self.path[0], self._rules
        groups = rules.groups.among(
            j for j in last.members if j in suspects and j not in rules.include
        )
        to_beat = self._worth(last)
        # What chance leaves of a shift must not cost a member, whatever the caution.
        while not self._is_eligible(last) or self.shifts(last.members):
            # No part of a list is worth more than its bits.
            left = {group: {*last.members} - {*group} for group in groups}
            shorter = {
                group: self._weigh(members)
                for group, members in left.items()
                if len(members) >= rules.min_features and self._bits(members) > to_beat
            }
            if not shorter:
                return
            last = shorter.pop(max(shorter, key=lambda g: self._worth(shorter[g])))
            groups, to_beat = [*shorter], max(to_beat, self._worth_if_eligible(last))
            self.path.append(last)

    def _restored(self, best: ListScore) -> ListScore:
        """Put each dropped member back that makes an eligible list better."""
        if self._is_eligible(best):
            for group in self._rules.groups.among(self._members):
                longer = self._weigh({*best.members, *group})
                best = max(best, longer, key=self._worth_if_eligible)
        return best
