"""Endpoint marks, and the edge list in which a graph stores them."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

TAIL, ARROW, CIRCLE = 1, 2, 3

# Each kind of edge, with the marks at its first and its second node.
KINDS = {
    "directed": (TAIL, ARROW),
    "undirected": (TAIL, TAIL),
    "bidirected": (ARROW, ARROW),
    "o->": (CIRCLE, ARROW),
    "o-o": (CIRCLE, CIRCLE),
    "--o": (TAIL, CIRCLE),
}

# Two nodes, then the mark at each.
MarkedEdge = tuple[Hashable, Hashable, int, int]
Positions = NDArray[np.int64]


class Edges(NamedTuple):
    """Each edge once, between the node positions ``u < v``, with its two marks."""

    u: Positions
    v: Positions
    at_u: NDArray[np.int8]
    at_v: NDArray[np.int8]

    @classmethod
    def of(
        cls, u: ArrayLike, v: ArrayLike, at_u: ArrayLike, at_v: ArrayLike
    ) -> "Edges":
        """Turn and sort edges into the one order that equal graphs share."""
        u, v = np.asarray(u, np.int64), np.asarray(v, np.int64)
        low, high = np.minimum(u, v), np.maximum(u, v)
        at_low = np.where(u < v, at_u, at_v).astype(np.int8)
        at_high = np.where(u < v, at_v, at_u).astype(np.int8)
        return cls(low, high, at_low, at_high).take(np.lexsort((high, low)))

    def take(self, which: NDArray) -> "Edges":
        return Edges(*(column[which] for column in self))

    def rows(self) -> Iterable[tuple[int, int, int, int]]:
        return zip(*(column.tolist() for column in self), strict=True)

    def marked(self, first: int, second: int) -> NDArray[np.bool_]:
        """Which edges have these two marks, either way round."""
        return ((self.at_u == first) & (self.at_v == second)) | (
            (self.at_u == second) & (self.at_v == first)
        )

    def arrowheads(self) -> tuple[Positions, Positions]:
        """For each arrowhead, the far node and the node that it points at."""
        forward, backward = self.at_v == ARROW, self.at_u == ARROW
        return (
            np.concatenate([self.u[forward], self.v[backward]]),
            np.concatenate([self.v[forward], self.u[backward]]),
        )

    def arcs(self) -> tuple[Positions, Positions]:
        """For each directed edge, the parent and the child."""
        return self.take(self.marked(TAIL, ARROW)).arrowheads()

    def degrees(self, n_nodes: int) -> Positions:
        return np.bincount(np.concatenate([self.u, self.v]), minlength=n_nodes)


def relation(rows: NDArray, columns: NDArray, n: int) -> csr_array:
    """The sparse n × n matrix that is true at these places."""
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(n, n))


def symbol(at_u: int, at_v: int) -> str:
    """Draw an edge as text, such as ``-->`` or ``o-o``."""
    return f"{' -<o'[at_u]}-{' ->o'[at_v]}"


def spell(u: Hashable, v: Hashable, at_u: int, at_v: int) -> str:
    return f"{u!r} {symbol(at_u, at_v)} {v!r}"


def check_edges(edges: Edges, names: Sequence[Hashable]) -> Edges:
    """Drop exact repeats; refuse self-loops and two kinds of edge on one pair."""
    for node in edges.u[edges.u == edges.v]:
        raise ValueError(f"Node {names[node]!r} has a self-loop. Remove that edge.")
    u, v, at_u, at_v = (np.diff(column, prepend=-1) == 0 for column in edges)
    repeats = u & v
    for k in np.flatnonzero(repeats & ~(at_u & at_v)):
        first, second = (
            spell(names[i], names[j], *marks)
            for i, j, *marks in edges.take(np.array([k - 1, k])).rows()
        )
        raise ValueError(
            f"The graph has both {first} and {second}, but a pair of nodes can have "
            "only one edge. Keep one of them."
        )
    return edges.take(~repeats)
