"""Features that enter and leave together, and are weighed as one."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from skmb._search._protocol import Criterion, Effect, Evidence, Pair


@dataclass(frozen=True)
class FeatureGroups:
    """Both mappings go by any feature of a group. Other features stand alone."""

    columns: dict[int, tuple[int, ...]] = field(default_factory=dict)
    names: dict[int, Hashable] = field(default_factory=dict)

    def of(self, feature: int) -> tuple[int, ...]:
        return self.columns.get(feature, (feature,))

    def among(self, features: Iterable[int]) -> list[tuple[int, ...]]:
        """Return the group of each feature, once."""
        return list(dict.fromkeys(self.of(int(feature)) for feature in features))

    def whole(self, features: Iterable[int]) -> list[int]:
        """Return these features in their order, each with the rest of its group."""
        return [feature for group in self.among(features) for feature in group]

    def sizes(self, features: np.ndarray) -> np.ndarray:
        if not self.columns:
            return np.ones(len(features), np.int64)
        return np.array([len(self.of(j)) for j in features.tolist()], np.int64)


class Grouped(Criterion):
    """Gives each feature of a group the evidence of the whole group."""

    def __init__(self, criterion: Criterion, groups: FeatureGroups) -> None:
        self._criterion, self._groups = criterion, groups

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        found = np.zeros((2, len(candidates)))
        if (alone := self._groups.sizes(candidates) == 1).any():
            found[:, alone] = self._criterion.scan(candidates[alone], given)
        return self._with_groups(found, candidates, given)

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        found = np.array(self._criterion.leave_one_out(members))
        return self._with_groups(found, np.array(members), members)

    def together(self, group: Sequence[int], given: Sequence[int]) -> Evidence:
        # The default would take a fit for each feature of the group.
        return self._criterion.together(group, given)

    def in_place_of(
        self, member: int, features: np.ndarray, members: Sequence[int]
    ) -> Evidence:
        if (self._groups.sizes(features) == 1).all():
            return self._criterion.in_place_of(member, features, members)
        gone = self._groups.of(member)
        return self.scan(features, [other for other in members if other not in gone])

    def given_some(
        self, features: np.ndarray, some: Sequence[int], members: Sequence[int]
    ) -> Evidence:
        if (self._groups.sizes(features) == 1).all():
            return self._criterion.given_some(features, some, members)
        return self.scan(features, some)

    def effects(self, members: Sequence[int]) -> dict[int, Effect]:
        return self._criterion.effects(members)

    def best_pair(self, candidates: np.ndarray, given: Sequence[int]) -> Pair | None:
        return self._criterion.best_pair(candidates, given)

    def _with_groups(
        self, found: np.ndarray, features: np.ndarray, given: Sequence[int]
    ) -> Evidence:
        for group in self._groups.among(features):
            if len(group) > 1:
                own = self._criterion.together(group, given)
                found[:, np.isin(features, group)] = own
        return Evidence(*found)
