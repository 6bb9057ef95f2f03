"""What to adjust for, to estimate the effect of one node on another."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from skmb.graph._convert import as_graph
from skmb.graph._cpdag import to_dag
from skmb.graph._edges import TAIL
from skmb.graph._export import check_partially_directed
from skmb.graph._meek import to_mpdag
from skmb.graph._paths import children_in, moral, parents_in, reach
from skmb.graph.graph import Graph


def adjustment_set(
    graph: Any, treatment: Hashable, outcome: Hashable
) -> list[Hashable]:
    """Find the nodes to adjust for, to estimate a total effect most precisely.

    They are the parents of the nodes on causal paths, less those nodes and the
    treatment. The set is valid in every DAG that the graph stands for, if no common
    cause is missing from it. Read more in :doc:`/guide/hidden`.

    Parameters
    ----------
    graph : graph-like
        A DAG or a CPDAG, with or without the arrows that knowledge adds, in any form
        that :func:`as_graph` takes.
    treatment, outcome : hashable
        The two nodes.

    Returns
    -------
    list
        The nodes, in the graph's order. If the graph has no causal path, they separate
        the two, so that the estimate should be near 0.

    Raises
    ------
    ValueError
        If the effect depends on the way an undirected edge points, or if the outcome
        is a parent of the treatment.

    See Also
    --------
    markov_blanket : What predicts a node. It is no set to adjust for.

    References
    ----------
    Henckel, Perković and Maathuis (2022) prove that no valid set gives least squares a
    lower variance; Perković, Kalisch and Maathuis (2017) say when there is one.

    Examples
    --------
    >>> from skmb.graph import adjustment_set
    >>> arcs = [("age", "drug"), ("age", "cure"), ("drug", "fever"), ("fever", "cure")]
    >>> adjustment_set(arcs, "drug", "cure")
    ['age']
    """
    graph = as_graph(graph)
    way_out = (
        "With hidden causes, no set need be valid. A graph learned with hidden=False "
        "will do only if the table lacks no common cause."
    )
    check_partially_directed(graph, "adjustment_set", way_out)
    x, y, names = graph._position(treatment), graph._position(outcome), graph.var_names
    if x == y:
        raise ValueError(
            f"treatment and outcome are both {names[x]!r}. Name two nodes."
        )
    dag = to_dag(graph)
    _check_settled(graph, dag, x, y)
    parents, children = parents_in(dag), children_in(dag)
    if y in parents[x]:
        raise ValueError(
            f"In this graph {names[y]!r} causes {names[x]!r}, which has no effect on "
            "it, and no adjustment would show that. Are the two the wrong way round?"
        )
    on_paths = reach(parents, [y]) & reach(children, [x]) - {x}
    if on_paths:
        found = set().union(*(parents[node] for node in on_paths)) - on_paths - {x}
    else:
        found = moral(parents, reach(parents, [x, y]))[y]
    return [names[node] for node in sorted(found)]


def _check_settled(graph: Graph, dag: Graph, x: int, y: int) -> None:
    """Refuse a graph in which a path that may be causal starts with a loose edge."""
    if not graph._edges.marked(TAIL, TAIL).any():
        return
    # A user's own arrows may imply further ones.
    marks = to_mpdag(dag, graph.endpoints.T == TAIL).endpoints
    may_point, names = marks.T == TAIL, graph.var_names
    closed = may_point[:, x] & ~may_point[x]
    closed[x] = True
    for first in np.flatnonzero(may_point[x] & may_point[:, x]).tolist():
        # If any such path leads on from there, one without a shortcut does.
        steps = [(first, first)]
        for before, node in steps:
            if node == y:
                raise ValueError(
                    f"The effect of {names[x]!r} on {names[y]!r} depends on which way "
                    f"the edge {names[x]!r} --- {names[first]!r} points. Settle it "
                    "with Knowledge or an experiment, or estimate the effect each way."
                )
            open_ = (
                may_point[node] & ~closed & ((marks[before] == 0) | (before == node))
            )
            new = [
                (node, after)
                for after in np.flatnonzero(open_).tolist()
                if after != before
            ]
            steps += [step for step in new if step not in steps]
