"""Random graphs for property tests."""

from itertools import combinations

import numpy as np
from hypothesis import strategies as st

from skmb.graph import Graph, to_cpdag

# The marks at the earlier and at the later node of a hidden causal order.
DAG = [(1, 2)]
ADMG = [(1, 2), (2, 2)]
PDAG = [(1, 2), (1, 1)]
ANY = [(a, b) for a in (1, 2, 3) for b in (1, 2, 3)]


def random_graph(rng, n, kinds, density=None):
    density = rng.uniform(0.1, 0.7) if density is None else density
    endpoints = np.zeros((n, n), int)
    for i, j in combinations(rng.permutation(n), 2):
        if rng.random() < density:
            endpoints[j, i], endpoints[i, j] = kinds[rng.integers(len(kinds))]
    return Graph(endpoints, [f"v{i}" for i in range(n)])


def shuffled(graph, seed=0):
    order = np.random.default_rng(seed).permutation(graph.n_vars)
    names = [graph.var_names[i] for i in order]
    return Graph(graph.endpoints[np.ix_(order, order)], names)


@st.composite
def graph_pairs(draw, kinds=DAG, max_nodes=8, cpdags=False):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    n = rng.integers(2, max_nodes + 1)
    pair = random_graph(rng, n, kinds), random_graph(rng, n, kinds)
    return tuple(to_cpdag(g) if cpdags and rng.random() < 0.6 else g for g in pair)


def graphs(kinds=DAG, max_nodes=8):
    return graph_pairs(kinds, max_nodes).map(lambda pair: pair[0])
