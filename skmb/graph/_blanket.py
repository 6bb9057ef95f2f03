"""Markov blankets in a graph."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, hstack, vstack
from scipy.sparse.csgraph import connected_components

from skmb.graph._convert import as_graph
from skmb.graph._edges import ARROW, relation
from skmb.graph.graph import Graph


def blanket_matrix(graph: Graph, targets: ArrayLike) -> csr_array:
    """A sparse row for each target's position: true at the target and its blanket."""
    left, right = blanket_factors(graph)
    return (left[targets] @ right).sorted_indices()


def blanket_factors(graph: Graph) -> tuple[csr_array, csr_array]:
    """Two matrices as small as the graph, whose product is the `blanket_matrix`."""
    edges, n = graph._edges, graph.n_vars
    nodes = np.arange(n)
    near = relation(np.r_[edges.u, edges.v, nodes], np.r_[edges.v, edges.u, nodes], n)

    # The inner nodes of a path of colliders are joined by bidirected edges, so they
    # lie in one district. Such a path links any two nodes with an arrow into that
    # district. In a DAG each node is a district, and those two nodes are spouses.
    bidirected = edges.take(edges.marked(ARROW, ARROW))
    _, district = connected_components(
        relation(bidirected.u, bidirected.v, n), directed=False
    )
    sources, heads = edges.arrowheads()
    enters = relation(sources, district[heads], n)
    same = relation(nodes, nodes, n)
    return hstack([near, enters], "csr"), vstack([same, enters.T], "csr")


def markov_blanket_indices(graph: Any, var: Hashable) -> tuple[int, ...]:
    """Find the positions of a node and of its Markov blanket.

    The blanket holds the node's neighbors, and every node reached by a path whose
    inner nodes are all definite colliders. In a DAG these are the parents, the
    children and the children's other parents. A CPDAG has the blankets of its DAGs.

    Parameters
    ----------
    graph : graph-like
        Anything that :func:`as_graph` takes.
    var : hashable
        The node's label. If no label is an integer, its position also serves.

    Returns
    -------
    tuple of int
        Sorted positions in ``var_names``, that of `var` included.

    See Also
    --------
    markov_blanket : The blanket as a graph.

    Examples
    --------
    >>> from skmb.graph import markov_blanket_indices
    >>> markov_blanket_indices([("A", "C"), ("B", "C"), ("C", "D")], "A")
    (0, 1, 2)
    """
    graph = as_graph(graph)
    return tuple(blanket_matrix(graph, [graph._position(var)]).indices.tolist())


def markov_blanket(graph: Any, var: Hashable) -> Graph:
    """Cut a graph down to a node and its Markov blanket.

    The result remembers the graph that it came from. Two blankets of the same node
    can thus be compared even when their members differ: both graphs are then cut to
    the union of the members.

    Parameters
    ----------
    graph : graph-like
        Anything that :func:`as_graph` takes.
    var : hashable
        The node's label. If no label is an integer, its position also serves.

    Returns
    -------
    Graph
        The nodes of :func:`markov_blanket_indices`, with all edges among them.

    See Also
    --------
    markov_blanket_indices : The blanket as positions.

    References
    ----------
    Pearl (1988) defines the blanket in a DAG; Pellet and Elisseeff (2008) extend it to
    graphs with hidden causes.

    Examples
    --------
    >>> from skmb.graph import markov_blanket
    >>> markov_blanket([("A", "C"), ("B", "C"), ("C", "D")], "A")
    <Graph of 3 nodes and 2 edges: 'A' --> 'C', 'B' --> 'C'>
    """
    graph = as_graph(graph)
    names = graph.var_names
    target = names[graph._position(var)]
    if graph._blanket_of is not None and graph._blanket_of[1] == target:
        return graph
    cut = graph._on(names[i] for i in markov_blanket_indices(graph, target))
    return Graph._of(cut.var_names, cut._edges, blanket_of=(graph, target))
