"""A Markov chain over orders of the variables, in which parents precede children."""

import math

import numpy as np

from skmb._jit import lean_kernel, subroutine
from skmb._structure._families import Families, Lists

# Parent sets that score this much below the best one add nothing to its mass.
_NEGLIGIBLE = 6.0


class Chain:
    """An order is as likely as all the graphs that agree with it, taken together.

    Random numbers are dealt to the variables in the order of `ranking`.
    """

    def __init__(
        self,
        families: Families,
        order: np.ndarray,
        ranking: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self._families, self._ranking, self._rng = families, ranking, rng
        self._movers = families.constraints.movers(ranking)
        self.order = families.constraints.repair(order)
        required = families.constraints.required.astype(np.int8)
        self._follows = np.ascontiguousarray(required.T - required)
        self._allowed = np.zeros(len(ranking), np.int64)
        self.masses = np.zeros(len(ranking))

    def sweep(self, temperature: float) -> None:
        """Take each variable out in turn, and draw its new place among all places."""
        movers = self._rng.permutation(self._movers)
        _sweep(
            self._families.lists,
            self._follows,
            self.order,
            movers,
            self._rng.random(len(movers)),
            temperature,
            self._allowed,
            self.masses,
            np.empty((3, len(self.order))),
        )

    def graph(self, best: bool = False) -> np.ndarray:
        """Draw each variable's parents, or take the best. Return their masks."""
        lists, draws = self._families.lists, np.zeros(len(self.order))
        if not best:
            draws[self._ranking] = self._rng.random(len(draws))
        chosen = np.zeros(len(draws), np.int64)
        _draw(lists, self._allowed, self.masses, draws, chosen)
        return chosen

    def explore(self, masks: np.ndarray, center: int | None = None) -> None:
        """Score the parent sets that the next move would need, around any `center`."""
        near = self._families.around(masks, center)
        self._families.extend(self._families.nearby(masks, near), masks)


@subroutine
def _bit(slot: int) -> int:
    return 1 << slot if slot >= 0 else 0


@subroutine
def _log_mass(
    masks: np.ndarray, scores: np.ndarray, size: int, child: int, allowed: int
) -> float:
    """Sum the posterior of the child's parent sets that lie within `allowed`."""
    i = 0
    while masks[child, i] & ~allowed:
        i += 1
    top, mass = scores[child, i], 1.0
    i += 1
    while i < size and scores[child, i] > top - _NEGLIGIBLE:
        if masks[child, i] & ~allowed == 0:
            mass += math.exp(scores[child, i] - top)
        i += 1
    return top + math.log(mass) if mass > 1 else top


@lean_kernel
def _sweep(
    lists: Lists,
    follows: np.ndarray,
    order: np.ndarray,
    movers: np.ndarray,
    draws: np.ndarray,
    temperature: float,
    allowed: np.ndarray,
    mass: np.ndarray,
    work: np.ndarray,
) -> None:
    """``follows[a, b]`` is 1 if a must come after b, and -1 if it must come before."""
    masks, scores, _, sizes, used, slots = lists
    n, flipped, own, weight = len(order), work[0], work[1], work[2]
    for i in range(n):
        child = order[i]
        allowed[child] = 0
        for j in range(i):
            allowed[child] |= _bit(slots[child, order[j]])
        mass[child] = _log_mass(masks, scores, sizes[child], child, allowed[child])

    for move in range(len(movers)):
        mover, old = movers[move], 0
        while order[old] != mover:
            old += 1
        for i in range(old, n - 1):
            order[i] = order[i + 1]

        # Walk from the first place to the last. Each variable that is passed loses
        # the mover as a parent, and may become one of the mover's.
        before, others = np.int64(0), 0.0
        top = _log_mass(masks, scores, sizes[mover], mover, before)
        own[0] = weight[0] = top
        low, high = n - len(movers), n - 1
        if low > 0:
            top = -np.inf
        for i in range(n - 1):
            other = order[i]
            if follows[mover, other] < 0:
                high = i
                break
            if follows[mover, other] > 0 and i >= low:
                low, top = i + 1, -np.inf
            flipped[i], own[i + 1] = mass[other], own[i]
            if _bit(slots[other, mover]) & used[other]:
                changed = allowed[other] ^ _bit(slots[other, mover])
                flipped[i] = _log_mass(masks, scores, sizes[other], other, changed)
                others += (flipped[i] - mass[other]) * (1 if i >= old else -1)
            if _bit(slots[mover, other]) & used[mover]:
                before |= _bit(slots[mover, other])
                own[i + 1] = _log_mass(masks, scores, sizes[mover], mover, before)
            weight[i + 1] = own[i + 1] + others
            if weight[i + 1] > top and i + 1 >= low:
                top = weight[i + 1]

        total, last, chance = 0.0, np.inf, 0.0
        for i in range(low, high + 1):
            if weight[i] != last:
                last, chance = weight[i], math.exp((weight[i] - top) / temperature)
            total += chance
            weight[i] = total
        new = low
        while weight[new] < draws[move] * total:
            new += 1

        for i in range(old if old < new else new, new if old < new else old):
            other = order[i]
            allowed[other] ^= _bit(slots[other, mover])
            allowed[mover] ^= _bit(slots[mover, other])
            mass[other] = flipped[i]
        for i in range(n - 1, new, -1):
            order[i] = order[i - 1]
        order[new], mass[mover] = mover, own[new]


@lean_kernel
def _draw(
    lists: Lists,
    allowed: np.ndarray,
    mass: np.ndarray,
    draws: np.ndarray,
    chosen: np.ndarray,
) -> None:
    for child in range(len(chosen)):
        left = draws[child]
        for i in range(lists.sizes[child]):
            if lists.masks[child, i] & ~allowed[child] == 0:
                chosen[child] = lists.masks[child, i]
                left -= math.exp(lists.scores[child, i] - mass[child])
                if left <= 1e-9:
                    break
