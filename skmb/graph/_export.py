"""Write a graph in other libraries' terms."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from skmb._extras import require
from skmb.graph._edges import ARROW, CIRCLE, KINDS, TAIL, spell

if TYPE_CHECKING:
    from skmb.graph.graph import Graph

DOT_SHAPES = {TAIL: "none", ARROW: "normal", CIRCLE: "odot"}
# Graphviz reads backslash codes and HTML entities even in a quoted label.
_DOT_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n", "&": "&amp;"})
_DOT_PLAIN = {code: chr(letter) for letter, code in _DOT_ESCAPES.items()}
_DOT_CODE = re.compile("|".join(map(re.escape, _DOT_PLAIN)))


def to_networkx(graph: "Graph") -> Any:
    result = require("networkx", "plot").DiGraph()
    result.add_nodes_from(graph.var_names)
    for u, v, kind in graph.edges:
        result.add_edge(u, v, type=kind)
        at_u, at_v = KINDS[kind]
        if at_u == at_v:
            result.add_edge(v, u, type=kind)
    return result


def to_adjacency(graph: "Graph") -> pd.DataFrame:
    check_partially_directed(
        graph, "An adjacency frame", "Use endpoints or to_networkx() instead."
    )
    u, v, at_u, at_v = graph._edges
    matrix = np.zeros((graph.n_vars, graph.n_vars), np.int8)
    matrix[u, v], matrix[v, u] = at_u == TAIL, at_v == TAIL
    labels = pd.Index(graph.var_names, tupleize_cols=False)
    return pd.DataFrame(matrix, index=labels, columns=labels, copy=False)


def to_frame(graph: "Graph") -> pd.DataFrame:
    nodes = pd.CategoricalDtype(pd.Index(graph.var_names, tupleize_cols=False))
    edges = graph.edges
    source, target = (
        pd.Categorical.from_codes(
            [graph._positions[e[end]] for e in edges], dtype=nodes
        )
        for end in (0, 1)
    )
    kinds = pd.Series([kind for _, _, kind in edges], dtype=str)
    return pd.DataFrame({"source": source, "target": target, "kind": kinds})


def to_dot(graph: "Graph") -> str:
    # Nodes go by position, so that labels such as 1 and "1" stay apart.
    lines = [
        f'{i} [label="{str(name).translate(_DOT_ESCAPES)}"]'
        for i, name in enumerate(graph.var_names)
    ]
    for u, v, kind in graph.edges:
        line = f"{graph._positions[u]} -> {graph._positions[v]}"
        if kind == "undirected":
            line += " [dir=none]"
        elif kind != "directed":
            tail, head = (DOT_SHAPES[mark] for mark in KINDS[kind])
            line += f" [dir=both, arrowtail={tail}, arrowhead={head}]"
        lines.append(line)
    return "digraph {\n" + "".join(f"  {line};\n" for line in lines) + "}"


def dot_names(graph: Any) -> list[str]:
    """Return the labels of a networkx graph that pydot read from `to_dot`, else none.

    Its nodes are positions as text, and its labels are still in their quotes.
    """
    if set(graph.nodes) != set(map(str, range(len(graph.nodes)))):
        return []
    labels = [str(label) for _, label in graph.nodes(data="label")]
    quoted = all(re.fullmatch('".*"', label) for label in labels)
    if not quoted or len(set(labels)) < len(labels):
        return []
    return [_DOT_CODE.sub(lambda m: _DOT_PLAIN[m[0]], label[1:-1]) for label in labels]


def check_partially_directed(graph: "Graph", who: str, way_out: str) -> None:
    """Refuse a graph with bidirected edges or circles."""
    edges, names = graph._edges, graph.var_names
    plain = edges.marked(TAIL, ARROW) | edges.marked(TAIL, TAIL)
    for u, v, *marks in edges.take(~plain).rows():
        raise ValueError(
            f"{who} takes only directed and undirected edges, but the graph has "
            f"{spell(names[u], names[v], *marks)}. {way_out}"
        )
