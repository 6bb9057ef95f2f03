import bnmetrics
import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from causallearn.graph.Dag import Dag
from causallearn.graph.Edge import Edge
from causallearn.graph.Endpoint import Endpoint
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.graph.GraphClass import CausalGraph
from causallearn.graph.GraphNode import GraphNode
from hypothesis import given, settings
from pgmpy import base, models
from scipy import sparse

from skmb.graph import Graph, as_graph
from tests.graph.strategies import ANY, PDAG, graphs

ARCS = [("A", "C"), ("B", "C")]
PAG = Graph([[0, 0, 2], [0, 0, 3], [3, 3, 0]], list("ABC"))  # A o-> C o-o B


@settings(max_examples=20)
@given(graphs(PDAG))
def test_every_format_gives_the_same_graph(graph):
    frame = graph.to_adjacency()
    for other in (
        frame,
        frame.astype(bool),
        frame.astype("Int64"),
        frame.iloc[::-1],
        frame.reset_index(drop=True),
        pl.from_pandas(frame),
        nx.from_pandas_adjacency(frame, nx.DiGraph),
        bnmetrics.to_graphlike(graph.to_networkx()),
    ):
        assert as_graph(other) == graph
    for matrix in frame.to_numpy(float), sparse.csr_matrix(frame.to_numpy()):
        np.testing.assert_array_equal(as_graph(matrix).endpoints, graph.endpoints)
    from_tuples = as_graph(list(graph.to_networkx().edges))
    linked = [node for node in frame if frame[node].any() or frame.loc[node].any()]
    assert from_tuples == as_graph(frame.loc[linked, linked])


@given(graphs(ANY))
def test_all_marks_survive_networkx_and_bnmetrics(graph):
    assert as_graph(graph.to_networkx()) == graph
    assert as_graph(bnmetrics.to_graphlike(graph)) == graph


def test_rows_point_to_columns():
    assert as_graph(np.array([[0, 0], [1, 0]])).edges == [(1, 0, "directed")]


def test_integer_labels_are_labels():
    frame = pd.DataFrame([[0, 1], [0, 0]], [30, 10], [30, 10])
    for graph in [(30, 10)], nx.DiGraph([(30, 10)]), frame:
        assert as_graph(graph).var_names == (30, 10)
        assert as_graph(graph).edges == [(30, 10, "directed")]


@pytest.mark.parametrize(
    ("graph", "message"),
    [([[0, 1], [0, 0]], "list of lists"), ("A->B", "a str"), (None, "a NoneType")],
)
def test_other_types_are_refused(graph, message):
    with pytest.raises(TypeError, match=message):
        as_graph(graph)


def test_networkx():
    assert as_graph(nx.Graph(ARCS)) == Graph.from_edges(undirected=ARCS)
    assert as_graph(nx.MultiDiGraph(ARCS * 2)) == Graph.from_edges(ARCS)
    with pytest.raises(ValueError, match="'A' to 'B' has type='both'"):
        as_graph(nx.DiGraph([("A", "B", {"type": "both"})]))
    with pytest.raises(ValueError, match="does not keep its direction"):
        as_graph(nx.Graph([("A", "B", {"type": "directed"})]))


def test_pgmpy():
    for kind in (
        base.DAG,
        models.DiscreteBayesianNetwork,
        models.LinearGaussianBayesianNetwork,
    ):
        assert as_graph(kind(ARCS)) == Graph.from_edges(ARCS)
    pair = [("C", "D")]
    markov = models.DiscreteMarkovNetwork(ARCS)
    assert as_graph(markov) == Graph.from_edges(undirected=ARCS)
    assert as_graph(base.PDAG(ARCS, pair)) == Graph.from_edges(ARCS, pair)
    mixed = Graph.from_edges(ARCS, bidirected=pair)
    assert as_graph(base.ADMG(ARCS, pair)) == mixed
    marked = [("C", "A", ">", "-"), ("B", "C", "-", ">"), ("C", "D", ">", ">")]
    assert as_graph(base.MAG(marked)) == mixed
    circles = [("A", "C", "o", ">"), ("B", "C", "o", "o")]
    assert as_graph(base.AncestralBase(circles)) == PAG
    with pytest.raises(ValueError, match="only one edge"):
        as_graph(base.ADMG(ARCS, ARCS[:1]))


def test_causal_learn():
    a, b, c = nodes = [GraphNode(name) for name in "ABC"]
    dag = Dag(nodes)
    dag.add_directed_edge(a, c)
    dag.add_directed_edge(b, c)
    assert as_graph(dag) == Graph.from_edges(ARCS)

    pag = GeneralGraph(nodes)
    pag.add_edge(Edge(a, c, Endpoint.CIRCLE, Endpoint.ARROW))
    pag.add_edge(Edge(b, c, Endpoint.CIRCLE, Endpoint.CIRCLE))
    assert as_graph(pag) == PAG
    assert as_graph(CausalGraph(2)).edges == [("X1", "X2", "undirected")]
    assert as_graph(GeneralGraph(nodes)) == Graph.from_edges(nodes=list("ABC"))

    double = GeneralGraph(nodes)
    double.add_edge(Edge(a, b, Endpoint.ARROW, Endpoint.ARROW))
    double.add_edge(Edge(a, b, Endpoint.TAIL, Endpoint.ARROW))
    with pytest.raises(ValueError, match="row 'A', column 'B'"):
        as_graph(double)
