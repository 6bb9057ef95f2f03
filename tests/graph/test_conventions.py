"""Other libraries' matrices, DOT and edge frames keep their meaning."""

import networkx as nx
import numpy as np
import pandas as pd
import pydot
import pytest
from scipy import sparse

from skmb.graph import Graph, as_graph

CPDAG = Graph.from_edges([(0, 1)], undirected=[(1, 2)])
DAG = Graph.from_edges([(0, 1), (2, 1)])
PAG = as_graph([(0, 1, "o->"), (1, 2, "directed")])
MATRICES = [
    ("gadjid", [[0, 1, 0], [0, 0, 2], [0, 0, 0]], CPDAG),
    ("flop", [[0, 1, 0], [0, 0, 2], [0, 2, 0]], CPDAG),
    ("pcalg-cpdag", [[0, 0, 0], [1, 0, 1], [0, 1, 0]], CPDAG),
    ("weights", [[0, 0.5, 0], [0, 0, 0], [0, 2, 0]], DAG),
    ("lingam", [[0, 0, 0], [-0.5, 0, 2], [0, 0, 0]], DAG),
    ("pcalg-pag", [[0, 2, 0], [1, 0, 2], [0, 3, 0]], PAG),
    ("causal-learn", [[0, 2, 0], [1, 0, -1], [0, 1, 0]], PAG),
]


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize(("convention", "matrix", "graph"), MATRICES)
def test_a_named_convention_keeps_the_graph(convention, matrix, graph, form):
    assert as_graph(form(matrix), convention=convention) == graph
    if convention != "pcalg-cpdag":
        with pytest.raises(ValueError, match=f'convention=.*"{convention}"'):
            as_graph(form(matrix))


def test_an_unknown_convention_or_a_missing_weight_is_refused():
    with pytest.raises(ValueError, match="'pcalg' is not one of"):
        as_graph(np.eye(2), convention="pcalg")
    with pytest.raises(ValueError, match="holds nan"):
        as_graph(np.array([[0, np.nan], [0, 0]]), convention="lingam")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("source", "edge"),
    [
        ("a -> b [dir=back]", ("b", "a", "directed")),
        ('a -> b [dir="back", arrowtail=vee]', ("b", "a", "directed")),
        ("a -> b [dir=both]", ("a", "b", "bidirected")),
        ('a -> b [dir="none"]', ("a", "b", "undirected")),
        ('a -> b [arrowhead="none"]', ("a", "b", "undirected")),
        ('a -> b [dir="both", arrowtail="odot"]', ("a", "b", "o->")),
        ("a -> b [arrowtail=odot]", ("a", "b", "directed")),
        ("edge [dir=none]; a -> b", ("a", "b", "undirected")),
        ("edge [dir=none]; a -> b [dir=forward]", ("a", "b", "directed")),
    ],
)
def test_dot_is_read_as_graphviz_draws_it(source, edge):
    (parsed,) = pydot.graph_from_dot_data(f"digraph {{ {source} }}")
    assert as_graph(nx.nx_pydot.from_pydot(parsed)) == as_graph([edge])


def test_the_type_in_a_frame_of_networkx_is_the_kind():
    graph = as_graph([("a", "b", "bidirected"), ("b", "c", "o->"), ("c", "d", "o-o")])
    frame = nx.to_pandas_edgelist(graph.to_networkx())
    assert as_graph(frame) == graph
    other = pd.DataFrame({"source": ["a"], "target": ["b"], "type": ["activates"]})
    assert as_graph(other).edges == [("a", "b", "directed")]
