"""Turn a skeleton and its separating sets into a PAG, by the rules of Zhang (2008).

R1 to R4 and R8 to R10 find every mark where rows were not chosen by their values.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, product

from skmb.graph._edges import ARROW, CIRCLE, TAIL, Edges

Pair = tuple[int, int]
Separates = Callable[[int, int, int], bool | None]
"""Given c, a and b: whether a set needs c to separate a from b, or None if in doubt."""


def orient(
    pairs: Iterable[Pair],
    separates: Separates,
    known: dict[Pair, int] | None = None,
) -> Edges:
    """Return the edges between `pairs`, with all marks that the rules give.

    `known` has marks by the far node and the node that they are at. A doubt gives none
    (Ramsey, Spirtes and Zhang, 2006).
    """
    marks = _Marks(pairs, separates)
    for (a, b), mark in (known or {}).items():
        marks.set(a, b, mark)
    for c, around in marks.near.items():
        for a, b in combinations(around, 2):
            if b not in marks.near[a] and separates(c, a, b) is False:
                marks.set(a, c, ARROW)
                marks.set(b, c, ARROW)
    # The rules for tails are the slow ones, and wait until the others are done.
    while marks.apply(marks.find_arrows) or marks.apply(marks.find_tail):
        pass
    rows = [(a, b, marks.at[b, a], mark) for (a, b), mark in marks.at.items() if a < b]
    return Edges.of(*([row[i] for row in rows] for i in range(4)))


class _Marks:
    """``at[a, b]`` is the mark at b. Only a circle ever changes."""

    def __init__(self, pairs: Iterable[Pair], separates: Separates) -> None:
        self.at = dict.fromkeys(
            sorted(p for a, b in pairs for p in ((a, b), (b, a))), CIRCLE
        )
        self.near: dict[int, list[int]] = {}
        for a, b in self.at:
            self.near.setdefault(a, []).append(b)
        self._separates, self._changed = separates, False

    def set(self, a: int, b: int, mark: int) -> None:
        if self.at.get((a, b)) == CIRCLE:
            self.at[a, b], self._changed = mark, True

    def apply(self, rules: Callable[[int, int], None]) -> bool:
        """Try the `rules` at each circle, and return whether any mark changed."""
        self._changed = False
        for a, b in self.at:
            if self.at[a, b] == CIRCLE:
                rules(a, b)
        return self._changed

    def find_arrows(self, a: int, c: int) -> None:
        """Apply R1 to R4 to the circle at c on its edge with a."""
        at = self.at
        into = [b for b in self.near[c] if at[b, c] == ARROW]
        if at[c, a] != TAIL and any(
            (a, b) not in at and self._separates(c, a, b) for b in into
        ):
            self._direct(c, a)
        shared = [b for b in into if (a, b) in at]
        for b in shared:
            if at[a, b] == ARROW and TAIL in (at[b, a], at[c, b]):
                self.set(a, c, ARROW)
        circled = [b for b in shared if at[b, a] == CIRCLE]
        if any(
            pair not in at and self._separates(a, *pair)
            for pair in combinations(circled, 2)
        ):
            self.set(a, c, ARROW)
        if at[a, c] == CIRCLE:
            self._discriminate(c, a)

    def find_tail(self, c: int, a: int) -> None:
        """Apply R8 to R10 to an edge a o→ c."""
        if self.at[a, c] != ARROW:
            return
        parents = {b for b in self.near[c] if self._points(b, c)}
        firsts = [b for b in self.near[a] if b != c and self._may_point(a, b)]
        reached = {b: self._reach(a, b) for b in firsts}
        if (
            any(self._points(a, b) for b in parents)
            or any((b, c) not in self.at and c in reached[b] for b in firsts)
            or any(
                one != other
                for b, d in combinations(firsts, 2)
                if (b, d) not in self.at
                for one, other in product(reached[b] & parents, reached[d] & parents)
            )
        ):
            self.set(c, a, TAIL)

    def _discriminate(self, b: int, c: int) -> None:
        """R4: walk back from b over colliders that are parents of c."""
        for first in self.near[b]:
            if self.at[b, first] != ARROW or not self._points(first, c):
                continue
            path, seen = [first], {b, c, first}
            for node in path:
                for d in self.near[node]:
                    if d in seen or self.at[d, node] != ARROW:
                        continue
                    if (d, c) not in self.at:
                        if (needed := self._separates(b, d, c)) is None:
                            continue
                        if needed:
                            return self._direct(b, c)
                        for pair in (first, b), (b, c), (c, b):
                            self.set(*pair, ARROW)
                        return None
                    if self._points(d, c) and self.at[node, d] == ARROW:
                        path.append(d)
                        seen.add(d)
        return None

    def _reach(self, start: int, first: int) -> "frozenset[int]":
        """Return the ends of uncovered paths that may point away from `start`."""
        steps = [(start, first)]
        seen = {*steps}
        for before, node in steps:
            for after in self.near[node]:
                uncovered = (
                    after not in (before, start) and (before, after) not in self.at
                )
                if (
                    uncovered
                    and self._separates(node, before, after)
                    and self._may_point(node, after)
                    and (node, after) not in seen
                ):
                    seen.add((node, after))
                    steps.append((node, after))
        return frozenset(node for _, node in steps)

    def _direct(self, a: int, b: int) -> None:
        self.set(b, a, TAIL)
        self.set(a, b, ARROW)

    def _points(self, a: int, b: int) -> bool:
        return self.at.get((a, b)) == ARROW and self.at[b, a] == TAIL

    def _may_point(self, a: int, b: int) -> bool:
        return self.at[b, a] != ARROW and self.at[a, b] != TAIL
