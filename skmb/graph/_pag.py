"""What can be known of a DAG when some of its nodes are not seen."""

from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any

from skmb.graph._convert import as_graph
from skmb.graph._cpdag import check_acyclic
from skmb.graph._edges import ARROW, TAIL, spell
from skmb.graph._paths import moral, parents_in, reach
from skmb.graph._zhang import orient
from skmb.graph.graph import Graph


def to_pag(dag: Any, hidden: Iterable[Hashable] = ()) -> Graph:
    """Turn a DAG into the partial ancestral graph (PAG) of the nodes that are seen.

    Two nodes are joined if no set of the others separates them. An arrowhead says that
    its node is no cause of the other end, a tail that it is one, and a circle that
    independences cannot tell. Read more in :doc:`/guide/hidden`.

    Parameters
    ----------
    dag : graph-like
        A DAG, in any form that :func:`as_graph` takes.
    hidden : list of nodes, default=()
        Those that are not in the table.

    Returns
    -------
    Graph
        The PAG over the other nodes, in their order.

    See Also
    --------
    to_cpdag : The class of a DAG, if no node can be hidden.
    skmb.BlanketGraph : Learns a PAG, with ``hidden=True``.

    References
    ----------
    Zhang (2008) gives the rules that find every mark.

    Examples
    --------
    >>> from skmb.graph import to_pag
    >>> to_pag([("A", "B"), ("U", "B"), ("U", "C"), ("D", "C")], hidden=["U"])
    <Graph of 4 nodes and 3 edges: 'A' o-> 'B', 'B' <-> 'C', 'D' o-> 'C'>
    """
    graph = as_graph(dag)
    names, edges = graph.var_names, graph._edges
    for u, v, *marks in edges.take(~edges.marked(TAIL, ARROW)).rows():
        raise ValueError(
            f"to_pag needs a DAG, but this has {spell(names[u], names[v], *marks)}. "
            "For a CPDAG, call to_dag first."
        )
    check_acyclic(graph)
    if isinstance(hidden, str) or not isinstance(hidden, Iterable):
        hidden = [hidden]
    unseen = {graph._position(node) for node in hidden}
    parents, seen = parents_in(graph), [i for i in range(len(names)) if i not in unseen]
    ancestors = cache(lambda node: reach(parents, [node]))

    def inseparable(a: int, b: int) -> bool:
        """If any set separates two nodes, their seen ancestors do."""
        return b in reach(moral(parents, ancestors(a) | ancestors(b)), [a], unseen)

    whole = moral(parents, range(len(names)))
    near = ((a, b) for a in seen for b in reach(whole, [a], unseen) - unseen if a < b)
    pairs = [pair for pair in near if inseparable(*pair)]
    found = orient(pairs, lambda c, a, b: c in ancestors(a) or c in ancestors(b))
    return Graph._of(names, found)._on(names[i] for i in seen)
