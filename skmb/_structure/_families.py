"""The parent sets worth weighing for each variable, found as the search needs them."""

from typing import NamedTuple

import numpy as np

from skmb._jit import lean_kernel
from skmb._structure._constraints import Constraints
from skmb._structure._score import FamilyScore

MAX_CANDIDATES = 48
"""A parent set is a bit mask over its child's candidates. A key has the child above."""

MASK = (1 << MAX_CANDIDATES) - 1
# Candidates that other variables may force on a variable.
_MOST_IMPOSED = 28
# A set is dropped if a part of it scores this much better.
_SLACK = 4.0
# A variable is no candidate if it loses more than this as a parent.
_CANDIDATE_SLACK = 3.0
# The score of a family that no model can fit.
_UNFIT = -1e6


class Lists(NamedTuple):
    """Each variable's parent sets, best first. The empty set is always among them."""

    masks: np.ndarray
    scores: np.ndarray
    sizes: np.ndarray
    used: np.ndarray
    """The union of each variable's masks."""
    slots: np.ndarray
    """``slots[child, parent]`` is the parent's bit in the child's masks, or -1."""


class Families:
    """Required parents are in every set of their child, and have no bit in a mask."""

    def __init__(self, score: FamilyScore, constraints: Constraints) -> None:
        n = score.n_variables
        self._score, self.constraints = score, constraints
        self._optional = constraints.allowed & ~constraints.required
        self._required_arcs = np.argwhere(constraints.required)
        self._required = np.full((n, constraints.required.sum(axis=0).max()), -1)
        for child in np.flatnonzero(constraints.required.any(axis=0)):
            parents = np.flatnonzero(constraints.required[:, child])
            self._required[child, : len(parents)] = parents
        self.candidates = np.full((n, MAX_CANDIDATES), -1)
        self.n_candidates = np.zeros(n, np.int64)
        self.lists = Lists(
            np.zeros((n, 64), np.int64),
            np.zeros((n, 64)),
            np.ones(n, np.int64),
            np.zeros(n, np.int64),
            np.full((n, n), -1, np.int8),
        )
        # How many candidates each key has been extended by.
        self._extended: dict[int, int] = {}
        if self._required.size:
            alone = score(np.arange(n), self._required, self._required[:, :0])
            # More parents than any model can fit must still leave the child a set.
            self.lists.scores[:, :1] = np.maximum(alone, _UNFIT).round(6)

    def link(self, pairs: np.ndarray) -> None:
        """Make each pair candidates of each other, in turn, while there is room."""
        slots = self.lists.slots
        for pair in pairs[slots[pairs[:, 0], pairs[:, 1]] < 0].tolist():
            # A hub keeps some room for the candidates that it picks itself.
            turns = (pair, MAX_CANDIDATES), (pair[::-1], _MOST_IMPOSED)
            for (child, parent), room in turns:
                slot = self.n_candidates[child]
                if (
                    slots[child, parent] < 0
                    and slot < room
                    and self._optional[parent, child]
                ):
                    slots[child, parent], self.candidates[child, slot] = slot, parent
                    self.n_candidates[child] += 1

    def screen(
        self, children: np.ndarray, parents: np.ndarray, most: int
    ) -> np.ndarray:
        """Try every variable as one more parent, and link the `most` best.

        Returns the score that each would add.
        """
        n = self._score.n_variables
        taken = np.zeros((len(children), n + 1), bool)
        taken[np.arange(len(children))[:, None], np.c_[children, parents]] = True
        open_ = ~taken[:, :n] & self._optional[:, children].T
        scores = self._score(children, parents, np.where(open_, range(n), -1))
        # Rounding keeps the order of the rows and columns from deciding a tie.
        gains = (
            np.maximum(scores[:, 1:], 2 * _UNFIT) - np.maximum(scores[:, :1], _UNFIT)
        ).round(6)
        gains[~open_] = -np.inf
        best = np.argsort(-gains, axis=1, kind="stable")[:, :most]
        best_gains = np.take_along_axis(gains, best, axis=1)
        task, rank = np.nonzero(best_gains > -_CANDIDATE_SLACK)
        turns = np.lexsort((-best_gains[task, rank], rank))
        self.link(np.c_[children[task], best[task, rank]][turns])
        return gains

    def parents(self, children: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Return the variables in each mask and the required ones, padded with -1."""
        member = masks[:, None] >> np.arange(MAX_CANDIDATES) & 1 == 1
        chosen = np.where(member, self.candidates[children], -1)
        parents = -np.sort(-np.hstack([chosen, self._required[children]]))
        return parents[:, : (parents >= 0).sum(axis=1).max()]

    def arcs(self, masks: np.ndarray) -> np.ndarray:
        """Return the (parent, child) pairs of the graph with these `masks`."""
        children, slots = _set_bits(masks)
        optional = np.array([self.candidates[children, slots], children]).T
        return np.concatenate([optional, self._required_arcs])

    def masks(self, arcs: np.ndarray) -> np.ndarray:
        """Return each variable's mask of those of its parents that are candidates."""
        slots = self.lists.slots[arcs[:, 1], arcs[:, 0]].astype(np.int64)
        masks = np.zeros(len(self.candidates), np.int64)
        np.add.at(masks, arcs[slots >= 0, 1], 1 << slots[slots >= 0])
        return masks

    def nearby(self, masks: np.ndarray) -> np.ndarray:
        """Return the keys of a graph's families, and of those that turn one arc."""
        everyone, (children, slots) = np.arange(len(masks)), _set_bits(masks)
        parents = self.candidates[children, slots]
        # A parent that turns into a child takes on the whole of its old family.
        family = np.c_[children, self.candidates[children]]
        member = (masks[children, None] << 1 | 1) >> np.arange(family.shape[1]) & 1
        places = self.lists.slots[parents[:, None], family].astype(np.int64)
        taken = ((member & (places >= 0)) << places.clip(0)).sum(axis=1)
        owners = np.concatenate([everyone, children, parents])
        sets = masks, masks[children] ^ 1 << slots, masks[parents] | taken
        return owners << MAX_CANDIDATES | np.concatenate(sets)

    def edge_odds(self, masks: np.ndarray) -> np.ndarray:
        """Return the log odds of each edge of a graph, given the others."""
        children, slots = _set_bits(masks)
        if len(children) == 0:
            return np.empty(0)
        others = self.parents(children, masks[children] ^ 1 << slots)
        scores = self._score(children, others, self.candidates[children, slots, None])
        return scores[:, 1] - scores[:, 0]

    def discount(self, nats: float) -> None:
        """Take `nats` off each edge's cost, in the sets scored so far and to come."""
        self._score.edge_cost -= nats
        masks, scores, sizes, _, _ = self.lists
        n_required = (self._required >= 0).sum(axis=1)
        for child, size in enumerate(sizes):
            n_parents = np.bitwise_count(masks[child, :size]) + n_required[child]
            new = (scores[child, :size] + nats * n_parents).round(6)
            order = np.argsort(-new, kind="stable")
            masks[child, :size], scores[child, :size] = masks[child, order], new[order]

    def extend(self, keys: np.ndarray) -> None:
        """Score each of these parent sets, alone and with one more candidate."""
        wanted = self.n_candidates[keys >> MAX_CANDIDATES]
        due = {
            key: (seen, n)
            for key, n in zip(keys.tolist(), wanted.tolist(), strict=True)
            if (seen := self._extended.get(key, 0)) < n
        }
        if not due:
            return
        self._extended.update((key, n) for key, (_, n) in due.items())
        keys, (done, wanted) = np.array(list(due)), np.array(list(due.values())).T
        children, masks = keys >> MAX_CANDIDATES, keys & MASK
        slots = np.arange(wanted.max())
        skip = (masks[:, None] >> slots & 1 == 1) | (slots < done[:, None])
        extras = np.where(skip, -1, self.candidates[children, : len(slots)])
        scores = self._score(children, self.parents(children, masks), extras)

        lists = self.lists
        added = np.bincount(children, 1 + wanted - done, len(lists.sizes))
        if (room := int((lists.sizes + added).max())) > lists.masks.shape[1]:
            padding = (0, 0), (0, room)
            self.lists = lists._replace(
                masks=np.pad(lists.masks, padding), scores=np.pad(lists.scores, padding)
            )
        _insert(self.lists, children, masks, scores.round(6))


def _set_bits(masks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the place in `masks` and the slot of each bit that is set."""
    return np.nonzero(masks[:, None] >> np.arange(MAX_CANDIDATES) & 1)


@lean_kernel
def _insert(
    lists: Lists, children: np.ndarray, bases: np.ndarray, found: np.ndarray
) -> None:
    """File the sets that were scored, unless known already or beaten by a subset."""
    masks, scores, sizes, used, _ = lists
    for task in range(len(children)):
        child = children[task]
        for j in range(found.shape[1]):
            mask, score = bases[task] | (1 << j >> 1), found[task, j]
            wanted, place = score > found[task, 0] - _SLACK and score > _UNFIT, 0
            for i in range(sizes[child] if wanted else 0):
                other = masks[child, i]
                if scores[child, i] < score:
                    break
                place += 1
                beaten = other & ~mask == 0 and scores[child, i] > score + _SLACK
                if other == mask or beaten:
                    wanted = False
                    break
            if wanted:
                # An iterative fit may have filed the same set with a lower score.
                end = place
                while end < sizes[child] and masks[child, end] != mask:
                    end += 1
                for i in range(end, place, -1):
                    masks[child, i] = masks[child, i - 1]
                    scores[child, i] = scores[child, i - 1]
                masks[child, place], scores[child, place] = mask, score
                sizes[child] += end == sizes[child]
                used[child] |= mask
