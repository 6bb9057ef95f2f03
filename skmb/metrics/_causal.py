"""Count the causal effects that an estimated graph gets wrong, through gadjid."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from skmb._extras import require
from skmb.graph import (
    TAIL,
    Graph,
    check_acyclic,
    check_partially_directed,
    spell,
    to_cpdag,
)
from skmb.metrics._align import align
from skmb.metrics._gadjid import count_mistakes


def _distance(name: str, truth: Any, estimate: Any, cpdag: bool = False) -> int:
    truth, estimate = align(truth, estimate, cpdag)
    check_comparable(name, truth, "truth")
    check_comparable(name, estimate, "estimate")
    if truth.n_vars < 2:  # No pair of nodes; gadjid would panic.
        return 0
    return count_mistakes(name, _matrix(truth), _matrix(estimate))


def check_comparable(name: str, graph: Graph, role: str) -> None:
    """Check that the distance is installed, and that it takes this graph."""
    require("gadjid", "causal")
    try:
        _check_edges(graph, name)
    except ValueError as error:
        raise ValueError(f"In the {role}: {error}") from None


def _check_edges(graph: Graph, name: str) -> None:
    """Refuse what gadjid would panic on, or take for a CPDAG without looking."""
    check_partially_directed(graph, name, "Use shd for a MAG or a PAG.")
    check_acyclic(graph)
    undirected = [(u, v) for u, v, kind in graph.edges if kind == "undirected"]
    if not undirected:
        return
    if name == "sid":
        raise ValueError(
            f"sid needs a DAG, but the graph has {spell(*undirected[0], TAIL, TAIL)}. "
            "Use parent_aid, which equals sid on DAGs and also takes CPDAGs."
        )
    for edge, completed in zip(graph.edges, to_cpdag(graph).edges, strict=True):
        if edge != completed:
            raise ValueError(
                f"{name} needs a DAG or a CPDAG, but the edge between {edge[0]!r} and "
                f"{edge[1]!r} would be {completed[2]} in a CPDAG. Call to_cpdag first."
            )


def _matrix(graph: Graph) -> csr_matrix:
    """gadjid's coding: 1 for an arc from row to column, 2 for an undirected edge."""
    parents, children = graph._edges.arcs()
    u, v, *_ = graph._edges.take(graph._edges.marked(TAIL, TAIL))
    codes = np.repeat(np.array([1, 2], np.int8), [len(parents), len(u)])
    places = np.r_[parents, u], np.r_[children, v]
    matrix = csr_matrix((codes, places), shape=(graph.n_vars, graph.n_vars))
    return matrix.sorted_indices()  # gadjid needs that, and scipy 1.13 does not do it.


def sid(truth: Any, estimate: Any) -> int:
    """Compute the structural intervention distance between two DAGs.

    An effect is wrong if adjusting for the treatment's parents in the estimate does not
    give it in the truth. Needs the ``causal`` extra.

    Parameters
    ----------
    truth, estimate : graph-like
        DAGs on the same nodes, as :func:`~skmb.graph.as_graph` takes them.

    Returns
    -------
    int
        The number of ordered pairs of nodes whose effect is wrong.

    See Also
    --------
    parent_aid : The same for CPDAGs too, adjusting for parents.

    References
    ----------
    Peters and Bühlmann (2015) define the distance.

    Examples
    --------
    >>> from skmb.metrics import sid
    >>> sid([("A", "B")], [("B", "A")])
    2
    """
    return _distance("sid", truth, estimate)


def parent_aid(truth: Any, estimate: Any, *, cpdag: bool = False) -> int:
    """Compute the parent adjustment identification distance.

    This is :func:`sid`, extended to CPDAGs. An
    effect is also wrong if only one of the graphs can identify it. Needs the ``causal``
    extra.

    Parameters
    ----------
    truth, estimate : graph-like
        DAGs or CPDAGs on the same nodes, as :func:`~skmb.graph.as_graph` takes them.
    cpdag : bool, default=False
        Whether to compare each graph as its CPDAG, if it has one. This forgives the
        directions that no data can tell.

    Returns
    -------
    int
        The number of ordered pairs of nodes whose effect is wrong.

    See Also
    --------
    sid : The number of causal effects that a DAG gets wrong.

    References
    ----------
    Henckel, Würtzen and Weichwald (2024) define the distance.

    Examples
    --------
    >>> from skmb.metrics import parent_aid
    >>> parent_aid([("A", "B")], [("B", "A")])
    2
    """
    return _distance("parent_aid", truth, estimate, cpdag)


def ancestor_aid(truth: Any, estimate: Any, *, cpdag: bool = False) -> int:
    """Compute the ancestor adjustment identification distance.

    As :func:`parent_aid`, but adjusting for the treatment's ancestors. Between DAGs it
    is 0 when the estimate respects the true causal order. Needs the ``causal`` extra.

    Parameters
    ----------
    truth, estimate : graph-like
        DAGs or CPDAGs on the same nodes, as :func:`~skmb.graph.as_graph` takes them.
    cpdag : bool, default=False
        Whether to compare each graph as its CPDAG, if it has one. This forgives the
        directions that no data can tell.

    Returns
    -------
    int
        The number of ordered pairs of nodes whose effect is wrong.

    See Also
    --------
    sid : The number of causal effects that a DAG gets wrong.

    References
    ----------
    Henckel, Würtzen and Weichwald (2024) define the distance.

    Examples
    --------
    >>> from skmb.metrics import ancestor_aid
    >>> ancestor_aid([("A", "B")], [("B", "A")])
    2
    """
    return _distance("ancestor_aid", truth, estimate, cpdag)


def oset_aid(truth: Any, estimate: Any, *, cpdag: bool = False) -> int:
    """Compute the optimal adjustment identification distance.

    As :func:`parent_aid`, but adjusting for the set that is statistically most
    efficient in the estimate. Needs the ``causal`` extra.

    Parameters
    ----------
    truth, estimate : graph-like
        DAGs or CPDAGs on the same nodes, as :func:`~skmb.graph.as_graph` takes them.
    cpdag : bool, default=False
        Whether to compare each graph as its CPDAG, if it has one. This forgives the
        directions that no data can tell.

    Returns
    -------
    int
        The number of ordered pairs of nodes whose effect is wrong.

    See Also
    --------
    sid : The number of causal effects that a DAG gets wrong.

    References
    ----------
    Henckel, Würtzen and Weichwald (2024) define the distance.

    Examples
    --------
    >>> from skmb.metrics import oset_aid
    >>> oset_aid([("A", "B")], [("B", "A")])
    2
    """
    return _distance("oset_aid", truth, estimate, cpdag)
