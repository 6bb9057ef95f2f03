"""Make each member the likeliest column of its set."""

from collections.abc import Iterator

import numpy as np

from skmb._search._explain import Explanation
from skmb._search._grow_shrink import Step, shrink
from skmb._search._protocol import Criterion, Evidence
from skmb._search._rules import Rules, ties

# A smaller lead in confidence is within the error of the rough tests.
_LEAD = 0.05


def swap(
    criterion: Criterion,
    found: Explanation,
    members: list[int],
    rules: Rules,
    refuted: set[tuple[int, int]],
) -> Iterator[Step]:
    """Put each stand-in that is likelier than its member in its place, and shrink.

    A member entered as the best given those before it, and later ones can change that.
    One that holds its place is added to `refuted`, with that stand-in.
    """
    for member, others in found.equivalents.items() if rules.alpha else ():
        for rival in sorted(others, key=lambda j: -found.confidence[j]):
            single = rules.groups.sizes(np.array([member, rival])).max() == 1
            if (
                not single
                or found.confidence[rival] <= found.confidence[member] + _LEAD
            ):
                continue
            if tests := _if_better(criterion, member, rival, members, rules):
                place = members.index(member)
                members[:] = [*(j for j in members if j != member), rival]
                moves = zip((member, rival), ("remove", "add"), *tests, strict=True)
                for j, action, bits, log_p in moves:
                    yield Step("swap", place + 1, j, action, float(bits), float(log_p))
                break
            refuted.add((member, rival))
    if members != found.members:
        yield from shrink(criterion, members, rules)


def _if_better(
    criterion: Criterion, member: int, rival: int, members: list[int], rules: Rules
) -> Evidence | None:
    """Return the tests of both given the rest, if the rival can replace the member."""
    if rival in members:
        return None
    # The confidences may rest on rough tests, and a swap needs an exact one.
    pair, rest = np.sort([member, rival]), [j for j in members if j != member]
    tests = criterion.scan(pair, rest).take(pair.searchsorted([member, rival]))
    passes = rules.for_members(members).admits(tests)[1]
    if not passes or tests.log_p[1] >= tests.log_p[0] or ties(*tests.log_p):
        return None
    # A lower p-value may come of fewer terms, while the member holds more.
    beyond = criterion.scan(np.array([member]), [*rest, rival])
    return None if rules.for_members(members, 1).admits(beyond)[0] else tests
