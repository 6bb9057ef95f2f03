"""Condition every test on some features, of which the search never hears."""

from collections.abc import Sequence

import numpy as np

from skmb._search._protocol import Criterion, Effect, Evidence, Pair


class Adjusted(Criterion):
    def __init__(self, criterion: Criterion, features: Sequence[int]) -> None:
        self._criterion, self._features = criterion, list(features)

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        return self._criterion.scan(candidates, [*self._features, *given])

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        found = self._criterion.leave_one_out([*self._features, *members])
        return found.take(slice(len(self._features), None))

    def together(self, group: Sequence[int], given: Sequence[int]) -> Evidence:
        return self._criterion.together(group, [*self._features, *given])

    def in_place_of(
        self, member: int, features: np.ndarray, members: Sequence[int]
    ) -> Evidence:
        members = [*self._features, *members]
        return self._criterion.in_place_of(member, features, members)

    def given_some(
        self, features: np.ndarray, some: Sequence[int], members: Sequence[int]
    ) -> Evidence:
        some, members = [*self._features, *some], [*self._features, *members]
        return self._criterion.given_some(features, some, members)

    def effects(self, members: Sequence[int]) -> dict[int, Effect]:
        effects = self._criterion.effects([*self._features, *members])
        return {j: effect for j, effect in effects.items() if j in members}

    def best_pair(self, candidates: np.ndarray, given: Sequence[int]) -> Pair | None:
        return self._criterion.best_pair(candidates, [*self._features, *given])
