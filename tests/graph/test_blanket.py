import networkx as nx
import numpy as np
import pytest
from hypothesis import given

from skmb.graph import Graph, markov_blanket, markov_blanket_indices, to_cpdag
from tests.graph.strategies import ADMG, ANY, graphs, shuffled


def members(graph, var):
    return set(markov_blanket(graph, var).var_names) - {var}


def test_a_leaf_has_its_parents_and_an_isolated_node_nothing():
    graph = Graph.from_edges([("A", "C"), ("B", "C")], nodes=list("ABCD"))
    assert members(graph, "C") == {"A", "B"}
    assert members(graph, "D") == set()
    assert markov_blanket_indices(graph, "D") == (3,)


def test_a_path_of_colliders():
    graph = Graph.from_edges([("X", "A"), ("C", "B")], bidirected=[("A", "B")])
    assert members(graph, "X") == {"A", "B", "C"}


def test_only_definite_colliders_lead_on():
    assert members(Graph([[0, 0, 2], [0, 0, 2], [3, 3, 0]], list("ABC")), "A") == {
        *"BC"
    }
    assert members(Graph([[0, 0, 2], [0, 0, 3], [3, 3, 0]], list("ABC")), "A") == {"C"}


def test_an_integer_is_a_position_only_if_no_label_is_one():
    assert markov_blanket_indices([("A", "B"), ("C", "D")], 2) == (2, 3)
    assert markov_blanket_indices([(2, 3), (10, 20)], 2) == (0, 1)
    for graph, var in ([(10, 20)], 0), ([("A", "B")], 2), ([("A", "B")], "Z"):
        with pytest.raises(ValueError, match=f"{var!r} is not a node"):
            markov_blanket(graph, var)


@given(graphs(ADMG))
def test_a_blanket_is_what_stays_connected_given_all_the_others(graph):
    dag = nx.DiGraph()
    dag.add_nodes_from(graph.var_names)
    for u, v, kind in graph.edges:
        hidden_cause = [((u, v), u), ((u, v), v)]
        dag.add_edges_from([(u, v)] if kind == "directed" else hidden_cause)
    nodes = set(graph.var_names)
    for x in nodes:
        assert members(graph, x) == {
            y for y in nodes - {x} if not nx.is_d_separator(dag, x, y, nodes - {x, y})
        }


@given(graphs())
def test_a_dag_and_its_cpdag_have_the_same_blankets(dag):
    cpdag = to_cpdag(dag)
    for x in dag.var_names:
        assert markov_blanket_indices(dag, x) == markov_blanket_indices(cpdag, x)


@given(graphs(ANY))
def test_the_subgraph_keeps_all_marks_in_any_node_order(graph):
    inside = markov_blanket_indices(graph, "v0")
    blanket = markov_blanket(graph, "v0")
    assert (blanket.endpoints == graph.endpoints[np.ix_(inside, inside)]).all()
    assert markov_blanket(shuffled(graph), "v0") == blanket
