"""What a study may ask of a criterion, besides independent rows and one target."""

from collections.abc import Sequence

import numpy as np

from skmb._columns import ColumnSet
from skmb._search import Criterion, Evidence


def designs_of(target: ColumnSet) -> set[str]:
    """Return the words for what is asked. A criterion lists its own in `designs`."""
    asked = {
        "importance": target.study.importance,
        "groups": target.study.groups is not None,
        "time": target.study.time is not None,
        "targets": len(target.discrete) > 1,
    }
    return {design for design, holds in asked.items() if holds}


class ClassWeighted(Criterion):
    """Takes the bits from weighted rows, and the tests from the rows as they are."""

    def __init__(self, weighted: Criterion, plain: Criterion) -> None:
        self._both = weighted, plain

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        weighted, plain = (each.scan(candidates, given) for each in self._both)
        return Evidence(weighted.bits, plain.log_p)

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        weighted, plain = (each.leave_one_out(members) for each in self._both)
        return Evidence(weighted.bits, plain.log_p)
