import pickle
import re
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from skmb.graph import Graph, as_graph, markov_blanket, to_cpdag
from tests.graph.strategies import ANY, graphs, shuffled


def test_endpoints_hold_the_mark_at_the_column():
    graph = Graph.from_edges([("B", "A")], [("B", "C")], [("A", "C")], list("ABCD"))
    assert (graph.n_vars, graph.var_names) == (4, tuple("ABCD"))
    assert graph.endpoints.tolist() == [
        [0, 1, 2, 0],
        [2, 0, 1, 0],
        [2, 1, 0, 0],
        [0, 0, 0, 0],
    ]
    assert graph.edges == [
        ("B", "A", "directed"),
        ("A", "C", "bidirected"),
        ("B", "C", "undirected"),
    ]


def test_is_immutable_and_apart_from_its_input():
    matrix = np.array([[0, 2], [1, 0]], np.int8)
    graph = Graph(matrix)
    matrix[:] = 0
    assert graph.endpoints.tolist() == [[0, 2], [1, 0]]
    with pytest.raises(ValueError, match="read-only"):
        graph.endpoints[0, 1] = 1
    with pytest.raises(AttributeError):
        graph.var_names = ("A", "B")


@given(graphs(ANY))
def test_equality_ignores_node_order_and_survives_pickling(graph):
    assert len({graph, shuffled(graph), pickle.loads(pickle.dumps(graph))}) == 1


def test_marks_and_nodes_tell_graphs_apart():
    graph = Graph.from_edges([("A", "B")])
    assert graph != Graph.from_edges([("B", "A")])
    assert graph != Graph.from_edges([("A", "B")], nodes=list("ABC"))


def test_any_hashable_is_a_label():
    labels = [1, "1", ("a", 0), 2.5, frozenset([3])]
    graph = Graph.from_edges([(label, 1) for label in labels[1:]], nodes=labels)
    assert graph.var_names == tuple(labels)
    assert as_graph(graph.to_adjacency()) == as_graph(graph.to_networkx()) == graph
    assert markov_blanket(graph, ("a", 0)) == graph


def test_a_wide_graph_stays_small():
    tracemalloc.start()
    graph = to_cpdag(
        Graph.from_edges([(5, "y"), (7, "y")], nodes=[*range(59_999), "y"])
    )
    stored = pickle.dumps(graph)
    assert markov_blanket(pickle.loads(stored), 5).var_names == (5, 7, "y")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert len(stored) < 200_000
    assert b"skmb.graph._" not in stored


@pytest.mark.parametrize(
    "build",
    [
        lambda: Graph.from_edges(nodes=range(60_001)),
        lambda: Graph.from_edges(nodes=range(10**12)),
        lambda: as_graph([(i, -i) for i in range(1, 30_002)]),
        lambda: Graph(np.broadcast_to(0, (10**6, 10**6))),
        lambda: as_graph(np.broadcast_to(0, (10**6, 10**6))),
        lambda: as_graph(SimpleNamespace(n_vars=10**6, endpoints=None, var_names=None)),
    ],
)
def test_too_many_nodes_are_refused(build):
    with pytest.raises(ValueError, match="60,000 nodes"):
        build()


def frame(rows, index="AB", columns="AB"):
    return pd.DataFrame(rows, list(index), list(columns))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Graph([[0, 0], [0, 2]], ["A", "B"]), "'B' has a self-loop"),
        (lambda: as_graph([("A", "A")]), "'A' has a self-loop"),
        (lambda: as_graph(np.eye(2)), "0 has a self-loop"),
        (lambda: Graph([[0, 2], [0, 0]], ["A", "B"]), "'A' and 'B' has a mark at one"),
        (lambda: Graph(np.zeros((2, 3))), "shape is (2, 3)"),
        (lambda: Graph([[0, 1], [1, 0, 0]]), "row 1 has 3 entries"),
        (lambda: as_graph(frame(0, "A")), "shape is (1, 2)"),
        (lambda: Graph([[0, 1.5], [1, 0]]), "1.5 in row 0, column 1"),
        (lambda: Graph([[0, 258], [1, 0]]), "258 in row 0, column 1"),
        (lambda: Graph([[0, None], [1, 0]]), "nan in row 0, column 1"),
        (lambda: Graph([["0", "2"], ["1", "0"]]), "'0' in row 0, column 0"),
        (lambda: as_graph(frame([[0, 0.5], [0, 0]])), "0.5 in row 'A', column 'B'"),
        (lambda: as_graph(frame([[0, pd.NA], [0, 0]])), "in row 'A', column 'B'"),
        (lambda: as_graph(np.array([[0, 2], [1, 0]])), "Graph(matrix)"),
        (lambda: as_graph(frame(0, "AC")), "Only in the rows: ['C']"),
        (lambda: Graph(np.zeros((2, 2)), ["A"]), "1 names for 2 nodes"),
        (lambda: Graph(np.zeros((2, 2)), ["A", "A"]), "'A' twice"),
        (lambda: as_graph([("A", np.nan)]), "holds nan"),
        (lambda: Graph.from_edges(("AB", "BC")), "directed holds 'AB'"),
        (lambda: as_graph([("A", "B", "C")]), "holds ('A', 'B', 'C')"),
        (lambda: Graph.from_edges([("A", "B")], nodes=["A"]), "ends at 'B'"),
        (lambda: Graph.from_edges([(1, 2), (2, 1)]), "both 1 --> 2 and 1 <-- 2"),
        (lambda: Graph([[0, 2], [3, 0]]).to_adjacency(), "has 0 o-> 1"),
    ],
)
def test_a_malformed_graph_names_the_place(build, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        build()


def test_dot_keeps_names_as_text():
    names = ['a"b', "$x$", "<b>", "a->b", "\\N", "&lt;", "two\nlines"]
    lines = Graph.from_edges([("<b>", "a->b")], nodes=names).to_dot().splitlines()
    assert [line.strip() for line in lines[1:-1]] == [
        r'0 [label="a\"b"];',
        '1 [label="$x$"];',
        '2 [label="<b>"];',
        '3 [label="a->b"];',
        r'4 [label="\\N"];',
        '5 [label="&amp;lt;"];',
        r'6 [label="two\nlines"];',
        "2 -> 3;",
    ]


def test_dot_draws_both_marks():
    dot = Graph([[0, 3], [2, 0]]).to_dot()
    assert "1 -> 0 [dir=both, arrowtail=odot, arrowhead=normal]" in dot
