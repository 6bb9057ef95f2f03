"""Make each member the likeliest column of its set."""

from collections.abc import Iterator

import numpy as np

from skmb._search._explain import Explanation
from skmb._search._grow_shrink import Step, shrink
from skmb._search._protocol import Criterion
from skmb._search._rules import Rules, ties

# A smaller lead in confidence is within the error of the rough tests.
_LEAD = 0.05


def swap(
    criterion: Criterion, found: Explanation, members: list[int], rules: Rules
) -> Iterator[Step]:
    """Put each stand-in that is likelier than its member in its place, and shrink.

    A member entered as the best given those before it, and later ones can change that.
    """
    for member, others in found.equivalents.items() if rules.alpha else ():
        rival = max(others, key=found.confidence.__getitem__)
        single = rules.groups.sizes(np.array([member, rival])).max() == 1
        if (
            rival in members
            or not single
            or found.confidence[rival] <= found.confidence[member] + _LEAD
        ):
            continue
        # The confidences rest on rough tests, and a swap needs an exact one.
        pair, rest = np.sort([member, rival]), [j for j in members if j != member]
        tests = criterion.scan(pair, rest).take(pair.searchsorted([member, rival]))
        passes = rules.for_members(members).admits(tests)[1]
        if not passes or tests.log_p[1] >= tests.log_p[0] or ties(*tests.log_p):
            continue
        # A lower p-value may come of fewer terms, while the member holds more.
        beyond = criterion.scan(np.array([member]), [*rest, rival])
        if rules.for_members(members, 1).admits(beyond)[0]:
            continue
        place, members[:] = members.index(member), [*rest, rival]
        moves = zip((member, rival), ("remove", "add"), *tests, strict=True)
        for feature, action, bits, log_p in moves:
            yield Step("swap", place + 1, feature, action, float(bits), float(log_p))
    if members != found.members:
        yield from shrink(criterion, members, rules)
