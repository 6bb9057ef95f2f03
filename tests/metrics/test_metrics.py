import pickle
import sys
from itertools import combinations

import bnmetrics
import numpy as np
import pytest
from hypothesis import given, settings

from skmb import metrics
from skmb.graph import Graph, markov_blanket, to_cpdag
from skmb.metrics import blanket_jaccard_distance, blanket_shd, f1, shd, sid
from tests.graph.strategies import ANY, graph_pairs, graphs, shuffled

COMPARATIVE = [
    *("count_additions", "count_deletions", "count_reversals", "hd", "shd"),
    *("true_positives", "false_positives", "false_negatives"),
    *("precision", "recall", "f1"),
]
DESCRIPTIVE = [n for n in bnmetrics.__all__ if "count_" in n and n not in COMPARATIVE]


def test_a_false_member_is_seen():
    truth = Graph.from_edges([("X", "A")], nodes=list("XAB"))
    estimate = [("X", "A"), ("X", "B")]
    assert blanket_shd(truth, estimate, "X") == 1
    assert blanket_shd(truth, estimate, "X", scope="truth") == 0
    assert blanket_jaccard_distance(truth, estimate, "X") == 0.5


def test_a_false_spouse_costs_only_the_false_edge():
    truth = Graph.from_edges([("A", "C")], nodes=list("ACX"))
    estimate = [("A", "C"), ("X", "C")]
    assert shd(truth, estimate) == blanket_shd(truth, estimate, "X") == 1


def test_circles_are_marks_too():
    a, b = Graph([[0, 2], [3, 0]]), Graph([[0, 3], [3, 0]])
    assert (
        shd(a, b) == metrics.false_positives(a, b) == metrics.false_negatives(a, b) == 1
    )
    assert metrics.hd(a, b) == 0
    assert metrics.count_circle_edges(a) == metrics.count_circle_edges(b) == 1


@pytest.mark.parametrize("nodes", [[], ["A", "B"]])
def test_empty_graphs_agree(nodes):
    empty = Graph.from_edges(nodes=nodes)
    assert f1(empty, empty) == metrics.precision(empty, empty) == 1
    per_node = metrics.compare(empty, empty, per_node=True).per_node
    assert [row["blanket_f1"] for row in per_node.values()] == [1] * len(nodes)
    assert sid(empty, empty) == 0


def test_an_empty_estimate_earns_nothing():
    empty = Graph.from_edges(nodes=["A", "B"])
    assert metrics.precision([("A", "B")], empty) == 0
    assert metrics.blanket_precision([("A", "B")], empty, "A") == 0
    assert blanket_jaccard_distance(empty, empty, "A") == 0


def test_an_undirected_edge_shields():
    arcs = [("A", "C"), ("B", "C")]
    assert metrics.count_colliders(arcs) == 1
    assert metrics.count_colliders(Graph.from_edges(arcs, [("A", "B")])) == 0


def test_different_nodes_are_listed():
    with pytest.raises(
        ValueError, match=r"truth: \['B'\]. Only in the estimate: \[7\]"
    ):
        shd([("A", "B")], [("A", 7)])


@given(graph_pairs(cpdags=True))
def test_agrees_with_bnmetrics(pair):
    truth, estimate = pair
    # bnmetrics does not let an undirected edge shield a collider.
    faulty = {"count_colliders", "count_reversible_arcs"}
    has_undirected = any(kind == "undirected" for *_, kind in truth.edges)
    for name in set(DESCRIPTIVE) - (faulty if has_undirected else set()):
        assert getattr(metrics, name)(truth) == getattr(bnmetrics, name)(truth)
    for name in "in_degree", "out_degree":
        assert getattr(metrics, name)(truth, "v1") == getattr(bnmetrics, name)(
            truth, "v1"
        )
    if truth.edges or estimate.edges:
        for name in COMPARATIVE:
            expected = pytest.approx(getattr(bnmetrics, name)(truth, estimate))
            assert getattr(metrics, name)(truth, shuffled(estimate)) == expected


@given(graphs(ANY))
def test_colliders_and_reversible_arcs_by_enumeration(graph):
    marks = graph.endpoints
    apexes = [
        c
        for c in range(graph.n_vars)
        for a, b in combinations(np.flatnonzero(marks[:, c] == 2), 2)
        if not marks[a, b]
    ]
    assert metrics.count_colliders(graph) == len(apexes)
    _, children = np.nonzero((marks == 2) & (marks.T == 1))
    assert metrics.count_reversible_arcs(graph) == sum(
        c not in apexes for c in children
    )


@settings(max_examples=30)
@given(graph_pairs(ANY))
def test_blanket_shd_is_at_most_shd_and_that_of_the_subgraphs(pair):
    truth, estimate = pair
    differs = truth.endpoints != estimate.endpoints
    assert shd(truth, estimate) == (differs | differs.T).sum() / 2
    for x in truth.var_names[:3]:
        a, b = markov_blanket(truth, x), markov_blanket(shuffled(estimate), x)
        local = blanket_shd(truth, estimate, x)
        assert local <= shd(truth, estimate)
        assert local == shd(a, pickle.loads(pickle.dumps(b))) == blanket_shd(a, b, x)
        true, found = set(a.var_names) - {x}, set(b.var_names) - {x}
        distance = len(true ^ found) / len(true | found) if true | found else 0
        assert blanket_jaccard_distance(truth, estimate, x) == distance


@pytest.mark.parametrize(("n_effects", "reversed_sid"), [(3, 8), (10, 22)])
def test_sid_tells_apart_what_shd_does_not(n_effects, reversed_sid):
    # Both ways between the causes, and from each cause to each effect.
    effects = [(x, f"Y{i + 1}") for x in ("X1", "X2") for i in range(n_effects)]
    truth = [("X1", "X2"), *effects]
    added, turned = [*truth, ("Y1", "Y2")], [("X2", "X1"), *effects]
    assert shd(truth, added) == shd(truth, turned) == 1
    assert (sid(truth, added), sid(truth, turned)) == (0, reversed_sid)
    assert metrics.parent_aid(truth, turned) == reversed_sid


def test_adjustment_distances():
    chain = [("A", "B"), ("B", "C"), ("C", "D")]
    fork = [("A", "B"), ("A", "C"), ("A", "D")]
    # The fork denies three effects: of B on C and D, and of C on D.
    assert metrics.ancestor_aid(chain, fork) == metrics.oset_aid(chain, fork) == 3
    # The CPDAG of a chain identifies none of the 12 effects.
    assert metrics.parent_aid(chain, to_cpdag(chain)) == 12
    assert metrics.parent_aid(to_cpdag(chain), to_cpdag(chain)) == 0


def test_causal_distances_refuse_other_graphs():
    chain = [("A", "B"), ("B", "C")]
    with pytest.raises(
        ValueError, match=r"In the estimate: .* cycle 'B' -> 'C' -> 'A'"
    ):
        sid(chain, [*chain, ("C", "A")])
    with pytest.raises(
        ValueError, match=r"In the truth: .*'A' --- 'B'. Use parent_aid"
    ):
        sid(to_cpdag(chain), chain)
    with pytest.raises(ValueError, match="'A' and 'B' would be undirected"):
        metrics.parent_aid(chain, [*chain, ("C", "B")])
    with pytest.raises(ValueError, match="'A' <-> 'B'"):
        metrics.oset_aid(chain, Graph.from_edges(bidirected=chain))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "gadjid", None)
    with pytest.raises(ImportError, match="causal"):
        sid([("A", "B")], [("A", "B")])
    with pytest.raises(ImportError, match="causal"):
        metrics.make_graph_scorer([("A", "B")], metric="parent_aid")
