"""All that a search knows about data."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np


class Evidence(NamedTuple):
    """What each of several features says about the target."""

    bits: np.ndarray
    log_p: np.ndarray
    """Natural logs, because the p-values of strong features all underflow to 0."""


class Criterion(Protocol):
    """Answers, in batches, how much X says about y given S. Features are positions."""

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        """Weigh each candidate, in ascending order, given the same other features."""

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        """Weigh each member given the other members."""


def each_given_the_rest(criterion: Criterion, members: Sequence[int]) -> Evidence:
    """Answer `leave_one_out` with one scan a member, for lack of a quicker way."""
    found = [
        criterion.scan(np.array([member]), [m for m in members if m != member])
        for member in members
    ]
    return Evidence(*np.concatenate(found, axis=1))


class Remembering:
    """A criterion that asks `criterion` each question once."""

    def __init__(self, criterion: Criterion) -> None:
        self._criterion = criterion
        self._answers: dict[tuple[bytes | None, tuple[int, ...]], Evidence] = {}

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        question = (candidates.tobytes(), tuple(given))
        if question not in self._answers:
            self._answers[question] = self._criterion.scan(candidates, given)
        return self._answers[question]

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        question = (None, tuple(members))
        if question not in self._answers:
            self._answers[question] = self._criterion.leave_one_out(members)
        return self._answers[question]
