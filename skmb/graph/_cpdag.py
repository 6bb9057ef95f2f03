"""From a DAG to the graph of its Markov equivalence class, and back."""

from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from skmb.graph._convert import as_graph
from skmb.graph._edges import ARROW, TAIL, Edges
from skmb.graph._export import check_partially_directed
from skmb.graph._labels import listing
from skmb.graph._paths import PositionSets, parents_in
from skmb.graph.graph import Graph


def to_cpdag(graph: Any) -> Graph:
    """Turn a DAG into the CPDAG of its Markov equivalence class.

    An edge stays directed only if it points the same way in every DAG with the same
    skeleton and unshielded colliders.

    Parameters
    ----------
    graph : graph-like
        A DAG, in any form that :func:`as_graph` takes. It may also have undirected
        edges, if they can be directed without a cycle or a new unshielded collider.
        A CPDAG thus comes back unchanged.

    Returns
    -------
    Graph
        The CPDAG, with the nodes in the same order.

    See Also
    --------
    to_dag : The way back.

    References
    ----------
    Chickering (1995) gives the method that finds the compelled arrows.

    Examples
    --------
    >>> from skmb.graph import to_cpdag
    >>> to_cpdag([("A", "B"), ("B", "C"), ("D", "C")])
    <Graph of 4 nodes and 3 edges: 'A' --- 'B', 'B' --> 'C', 'D' --> 'C'>
    """
    graph = as_graph(graph)
    check_partially_directed(graph, "to_cpdag", "A MAG or a PAG has no CPDAG.")
    parents = _extend_to_dag(graph)
    return _assemble(graph, parents, _compelled_parents(parents))


def to_dag(cpdag: Any) -> Graph:
    """Pick one DAG of a Markov equivalence class.

    Arrows stay as they are. Each undirected edge gets a direction that makes no cycle
    and no new unshielded collider. Such a direction says nothing about causes, but
    every choice fits the data equally well.

    Parameters
    ----------
    cpdag : graph-like
        A graph of directed and undirected edges, in any form that :func:`as_graph`
        takes. If no DAG extends it, the error says why.

    Returns
    -------
    Graph
        The DAG, with the nodes in the same order.

    See Also
    --------
    to_cpdag : The class of a DAG.

    References
    ----------
    Dor and Tarsi (1992) give the method, which peels off one sink at a time.

    Examples
    --------
    >>> from skmb.graph import Graph, to_dag
    >>> to_dag(Graph.from_edges([("A", "B")], undirected=[("B", "C")]))
    <Graph of 3 nodes and 2 edges: 'A' --> 'B', 'B' --> 'C'>
    """
    graph = as_graph(cpdag)
    check_partially_directed(graph, "to_dag", "A MAG or a PAG stands for no one DAG.")
    parents = _extend_to_dag(graph)
    return _assemble(graph, parents, parents)


def _assemble(graph: Graph, parents: PositionSets, compelled: PositionSets) -> Graph:
    """Join the graph's nodes to their parents: by an arrow, if that is compelled."""
    rows = [
        (parent, child, TAIL, ARROW if parent in compelled[child] else TAIL)
        for child in parents
        for parent in parents[child]
    ]
    columns = np.array(rows, np.int64).reshape(-1, 4).T
    return Graph._of(graph.var_names, Edges.of(*columns))


def check_acyclic(graph: Graph) -> None:
    try:
        TopologicalSorter(parents_in(graph)).prepare()
    except CycleError as error:
        cycle = " -> ".join(repr(graph.var_names[i]) for i in error.args[1])
        raise ValueError(
            f"The graph has the cycle {cycle}, so it is not a DAG. Remove or reverse "
            "one of these edges."
        ) from None


def _extend_to_dag(graph: Graph) -> PositionSets:
    """Direct the undirected edges, by peeling off sinks (Dor and Tarsi, 1992)."""
    check_acyclic(graph)
    parents = parents_in(graph)
    adjacent: PositionSets = defaultdict(set)
    children: PositionSets = defaultdict(set)
    for u, v, at_u, at_v in graph._edges.rows():
        for node, other, mark in (u, v, at_v), (v, u, at_u):
            adjacent[node].add(other)
            if mark == ARROW:
                children[node].add(other)

    pending = set(adjacent)
    while pending:
        node = pending.pop()
        around = adjacent[node]
        # A sink takes all its undirected edges as parents. They make no new collider
        # if each of them is adjacent to all the node's other neighbors.
        if children[node] or any(
            len(around & adjacent[other]) < len(around) - 1
            for other in around
            if other not in parents[node]
        ):
            continue
        parents[node] = adjacent.pop(node)
        for other in around:
            adjacent[other].remove(node)
            children[other].discard(node)
        pending |= around
    if adjacent:
        stuck = [graph.var_names[i] for i in sorted(adjacent) if not children[i]]
        raise ValueError(
            f"The undirected edges at {listing(stuck)} cannot be directed without a "
            "cycle or a new unshielded collider, so the graph stands for no DAG."
        )
    return parents


def _compelled_parents(parents: PositionSets) -> PositionSets:
    """Find the arcs that all equivalent DAGs share (Chickering, 1995)."""
    order = list(TopologicalSorter(parents).static_order())
    rank = {node: i for i, node in enumerate(order)}
    compelled: PositionSets = defaultdict(set)
    for child in order:
        if not parents[child]:
            continue
        last = max(parents[child], key=rank.__getitem__)
        # Reversing last → child would make a new collider, or undo one.
        makes_collider = not compelled[last] <= parents[child]
        undoes_collider = not parents[child] - {last} <= parents[last]
        forced = makes_collider or undoes_collider
        compelled[child] = parents[child] if forced else compelled[last]
    return compelled
