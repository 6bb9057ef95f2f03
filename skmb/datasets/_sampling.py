"""Draw a random DAG, and a table from it."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from skmb.graph import Graph

CONTINUOUS = 0  # In place of a number of levels.
MAX_TABLE_CELLS = 1_000_000


class Sampler:
    """Samples the variables of one network, parents first.

    The network and the rows have separate random streams, so that a seed gives the
    same network for any number of rows.
    """

    def __init__(self, n_samples: int, levels: NDArray, random_state: Any) -> None:
        seed = check_random_state(random_state).randint(2**31, dtype=np.int64)
        self.network, self.rows = np.random.default_rng(seed).spawn(2)
        self.n_samples = n_samples
        self.levels: list[int] = levels.tolist()
        self.columns: dict[int, NDArray] = {}

    def draw_dag(self, mean_parents: float, max_parents: int) -> dict[int, list[int]]:
        """Each node's parents, in a causal order unrelated to that of the columns."""
        order = self.network.permutation(len(self.levels))
        dag = {}
        for rank, node in enumerate(order.tolist()):
            size = min(self.network.poisson(mean_parents), max_parents, rank)
            dag[node] = order[self.network.choice(rank, size, replace=False)].tolist()
        return dag

    def limit_tables(self, dag: dict[int, list[int]]) -> None:
        """Take parents from each node until its probability table is small enough."""
        for node, parents in dag.items():
            while math.prod(self.levels[v] for v in [node, *parents]) > MAX_TABLE_CELLS:
                parents.pop()

    def sample(
        self, dag: dict[int, list[int]], draw: Callable[[int, list[int]], NDArray]
    ) -> tuple[pd.DataFrame, Graph]:
        for node, parents in dag.items():
            self.columns[node] = draw(node, parents)
        names = [f"X{node}" for node in range(len(self.levels))]
        data = {
            names[node]: self.columns[node]
            if levels == CONTINUOUS
            else pd.Categorical.from_codes(self.columns[node], range(levels))
            for node, levels in enumerate(self.levels)
        }
        arcs = [(names[parent], names[node]) for node in dag for parent in dag[node]]
        return pd.DataFrame(data), Graph.from_edges(arcs, nodes=names)

    def from_table(self, node: int, parents: list[int], determinism: float) -> NDArray:
        """Draw a discrete variable from a random conditional probability table."""
        levels, shape = self.levels[node], [self.levels[p] for p in parents]
        if not parents:
            chances = self.network.dirichlet(np.full(levels, 5.0))
            return self.rows.choice(levels, self.n_samples, p=chances).astype(np.int8)
        n_rows = math.prod(shape)
        table = (1 - determinism) * self.network.dirichlet(np.ones(levels), n_rows)
        # The levels take turns as a row's favorite, so the variable is never constant.
        turns = np.resize(self.network.permutation(levels), n_rows)
        table[np.arange(n_rows), self.network.permutation(turns)] += determinism
        row = np.ravel_multi_index([self.columns[p] for p in parents], shape)
        return _choose(table[row], self.rows)

    def from_effects(self, node: int, parents: list[int]) -> NDArray:
        """Draw a variable from the sum of its parents' effects."""
        levels = self.levels[node]
        if levels == CONTINUOUS:
            weights = self.network.uniform(0.5, 1.5, len(parents))
            total = self.rows.standard_normal(self.n_samples)
            for parent, weight in zip(parents, weights, strict=True):
                total += weight * self._effect(parent)
            # Scaling keeps variances from growing along the causal order.
            return total / np.sqrt(1 + weights @ weights)
        logits = np.zeros((self.n_samples, levels))
        for parent in parents:
            logits += np.outer(self._effect(parent), _scores(levels, self.network))
        return _choose(np.exp(logits - logits.max(axis=1, keepdims=True)), self.rows)

    def _effect(self, parent: int) -> NDArray:
        """The parent as numbers with a variance near 1, in a random direction."""
        if self.levels[parent] == CONTINUOUS:
            return self.network.choice([-1, 1]) * self.columns[parent]
        return _scores(self.levels[parent], self.network)[self.columns[parent]]


def _scores(levels: int, rng: Generator) -> NDArray:
    """A distinct number for each level, with mean 0 and variance 1."""
    scores = rng.permutation(levels)
    return (scores - scores.mean()) / scores.std()


def _choose(weights: NDArray, rng: Generator) -> NDArray:
    """Draw a level for each row, in proportion to the row's weights."""
    bounds = weights.cumsum(axis=1)
    draws = rng.random((len(bounds), 1)) * bounds[:, -1:]
    return (bounds[:, :-1] <= draws).sum(axis=1, dtype=np.int8)
