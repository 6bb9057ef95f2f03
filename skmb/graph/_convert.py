"""Read other libraries' graphs. None of those libraries is imported."""

from collections.abc import Hashable, Iterable, Iterator, Set
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from scipy.sparse import issparse

from skmb.graph._edges import ARROW, CIRCLE, KINDS, TAIL, MarkedEdge
from skmb.graph._graph import Graph, check_pair, rows_like_columns
from skmb.graph._labels import check_size
from skmb.graph._matrix import read_matrix

_PGMPY_MARKS = {"-": TAIL, ">": ARROW, "o": CIRCLE}
_CAUSAL_LEARN_MARKS = {-1: TAIL, 1: ARROW, 2: CIRCLE}


def as_graph(graph: Any) -> Graph:
    """Convert a graph in any supported form to a :class:`Graph`.

    Every function that takes a graph calls this one.

    Parameters
    ----------
    graph : graph-like
        One of:

        - a :class:`Graph`, or any object with `n_vars`, `endpoints` and `var_names`,
          such as a graph of bnmetrics;
        - a networkx graph, whose edges may give their kind in the attribute ``type``
          (see :attr:`Graph.edges`);
        - a pgmpy graph or network: DAG, PDAG, MAG, ADMG and the models built on them;
        - a causal-learn ``GeneralGraph``, ``Dag`` or ``CausalGraph``;
        - a list of ``(parent, child)`` tuples;
        - a 0/1 adjacency array, sparse matrix or frame, where the row points to the
          column.

        Two opposite arcs stand for one undirected edge. A list of lists could be
        edges or a matrix, and is refused.

    Returns
    -------
    Graph
        The same nodes and edges. The nodes of an array are ``0 … n - 1``.

    Examples
    --------
    >>> from skmb.graph import as_graph
    >>> as_graph([("A", "B"), ("B", "C"), ("C", "B")])
    <Graph of 3 nodes and 2 edges: 'A' --> 'B', 'B' --- 'C'>
    """
    if isinstance(graph, Graph):
        return graph
    # Frames come first, because their columns pass for attributes.
    if isinstance(graph, pd.DataFrame):
        check_size(graph.shape[1])
        return _from_adjacency(rows_like_columns(graph), graph.columns)
    if nw.dependencies.is_into_dataframe(graph):
        frame = nw.from_native(graph, eager_only=True)
        return _from_adjacency(frame.to_numpy(), frame.columns)
    if isinstance(graph, np.ndarray) or issparse(graph):
        return _from_adjacency(graph, None)
    if _has(graph, "n_vars", "endpoints", "var_names"):
        return _from_endpoints(graph)
    if _has(graph, "is_directed", "nodes", "edges"):
        check_size(len(graph.nodes))
        return Graph._from_marked(list(_networkx_edges(graph)), graph.nodes)
    for candidate in (graph, getattr(graph, "G", None)):
        if _has(candidate, "get_nodes", "graph"):
            return _from_causal_learn(candidate)
    if isinstance(graph, list | tuple | Set):
        return _from_tuples(graph)
    raise TypeError(
        f"Cannot read a graph from a {type(graph).__name__}. Pass a skmb, networkx, "
        "pgmpy or causal-learn graph, a list of edge tuples, or a 0/1 adjacency array "
        "or frame."
    )


def _has(candidate: Any, *attributes: str) -> bool:
    return all(hasattr(candidate, attribute) for attribute in attributes)


def _from_endpoints(graph: Any) -> Graph:
    check_size(graph.n_vars)
    result = Graph(graph.endpoints, graph.var_names)
    if result.n_vars != graph.n_vars:
        raise ValueError(
            f"n_vars is {graph.n_vars}, but endpoints has {result.n_vars} rows."
        )
    return result


def _from_adjacency(matrix: Any, names: Iterable[Hashable] | None) -> Graph:
    rule = (
        "An adjacency matrix holds 0 and 1 only. For weights pass `matrix != 0`, and "
        "for endpoint marks `Graph(matrix)`."
    )
    nodes, arcs = read_matrix(matrix, names, [1], rule)
    linked = (arcs + arcs.T).astype(bool).astype(np.int8)
    # An end is a tail if an arc leaves from it, and otherwise an arrow.
    return Graph(ARROW * linked - (ARROW - TAIL) * arcs.T, nodes)


def _from_tuples(edges: Iterable[Any]) -> Graph:
    if any(isinstance(edge, list) for edge in edges):
        raise TypeError(
            "A list of lists could be edges or a matrix. Pass edges as tuples, or a "
            "matrix as a numpy array."
        )
    arcs = dict.fromkeys(check_pair(edge, "The list of edges") for edge in edges)
    marked = [(u, v, TAIL, TAIL if (v, u) in arcs else ARROW) for u, v in arcs]
    return Graph._from_marked(marked, None)


def _networkx_edges(graph: Any) -> Iterator[MarkedEdge]:
    for u, v, data in graph.edges(data=True):
        # pgmpy's ancestral graphs keep {node: mark} under "marks", and its multigraphs
        # among the attributes themselves.
        marks = data.get("marks", data)
        if isinstance(marks, dict) and {marks.get(u), marks.get(v)} <= {*_PGMPY_MARKS}:
            yield u, v, _PGMPY_MARKS[marks[u]], _PGMPY_MARKS[marks[v]]
            continue
        one_way = graph.is_directed() and not graph.has_edge(v, u)
        kind = data.get("type", "directed" if one_way else "undirected")
        if kind not in KINDS:
            raise ValueError(
                f"The edge from {u!r} to {v!r} has type={kind!r}. Use one of "
                f"{list(KINDS)}, or remove the attribute."
            )
        at_u, at_v = KINDS[kind]
        if at_u != at_v and not graph.is_directed():
            raise ValueError(
                f"The edge between {u!r} and {v!r} has type={kind!r}, but an "
                "undirected networkx graph does not keep its direction. Use a DiGraph."
            )
        yield u, v, at_u, at_v


def _from_causal_learn(graph: Any) -> Graph:
    rule = (
        "Of causal-learn's marks only tails, arrows and circles can be read, on one "
        "edge for each pair of nodes."
    )
    # Dag.get_node_names returns methods in place of names.
    labels = [node.get_name() for node in graph.get_nodes()]
    names, codes = read_matrix(graph.graph, labels, _CAUSAL_LEARN_MARKS, rule)
    codes.data = np.array([_CAUSAL_LEARN_MARKS[code] for code in codes.data], np.int8)
    # causal-learn keeps the mark at the row's node, and we at the column's.
    return Graph(codes.T, names)
