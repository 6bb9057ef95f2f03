import pickle

import bnmetrics
import numpy as np
import pytest
from hypothesis import given, settings

from skmb import metrics
from skmb.graph import Graph, markov_blanket_indices
from skmb.metrics import compare
from tests.graph.strategies import ANY, graph_pairs, random_graph, shuffled

TRUTH = [("A", "B"), ("B", "C"), ("C", "D")]
ESTIMATE = [("A", "B"), ("B", "C"), ("D", "C")]


@settings(max_examples=30)
@given(graph_pairs(max_nodes=10, cpdags=True))
def test_agrees_with_bnmetrics_apart_from_its_faults(pair):
    ours = compare(*pair, per_node=True, scope="truth").to_dataframe()
    theirs = bnmetrics.to_dataframe(bnmetrics.compare(*pair, per_node=True))
    both_empty = theirs["n_edges"] + theirs["n_edges_base"] == 0
    theirs.loc[both_empty, ["precision", "recall", "f1"]] = 1
    for key in theirs.columns:
        suffix = "_base" if key.endswith("_base") else ""
        misses_shields = key.startswith(("n_colliders", "n_reversible"))
        rows = ~((theirs["n_undirected_arcs" + suffix] > 0) & misses_shields)
        assert ours[key][rows].tolist() == pytest.approx(theirs[key][rows].tolist())


@settings(max_examples=20)
@given(graph_pairs(ANY, max_nodes=7))
def test_each_node_is_a_comparison_of_the_cut_graphs(pair):
    truth, estimate = pair
    result = compare(truth, estimate, per_node=True)
    for node, row in result.per_node.items():
        inside = list({i for g in pair for i in markov_blanket_indices(g, node)})
        cut = compare(*(Graph(g.endpoints[np.ix_(inside, inside)]) for g in pair))
        expected = {f"{key}_base": value for key, value in cut.g1_descriptive.items()}
        for key in "f1", "precision", "recall", "jaccard_distance":
            expected[f"blanket_{key}"] = getattr(metrics, f"blanket_{key}")(*pair, node)
        assert row == expected | cut.g2_descriptive | cut.comparative

    moved = compare(shuffled(truth).to_networkx(), shuffled(estimate, 1), per_node=True)
    assert (moved.comparative, moved.per_node) == (result.comparative, result.per_node)


def test_batches_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    pair = [random_graph(rng, 30, ANY, 0.1) for _ in range(2)]
    whole = compare(*pair, per_node=True)
    monkeypatch.setattr("skmb.metrics.comparison._BATCH_SIZE", 200)
    assert compare(*pair, per_node=True) == whole


def test_chosen_nodes_and_sid():
    result = compare(TRUTH, ESTIMATE, per_node=["D", "A"], include_sid=True)
    assert list(result.per_node) == ["D", "A"]
    assert result.to_dataframe()["sid"].tolist() == [
        metrics.sid(TRUTH, ESTIMATE),
        metrics.sid(TRUTH[1:], ESTIMATE[1:]),
        0,
    ]
    assert pickle.loads(pickle.dumps(result)) == result


def test_one_graph_is_only_described():
    result = compare(TRUTH, per_node=True)
    assert result.comparative is None
    assert result.to_dataframe()["n_edges"].tolist() == [3, 1, 2, 2, 1]
    assert "largest first (4 of 4)" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scope": "both"}, "scope must be"),
        ({"per_node": ["Z"]}, "'Z' is not a node"),
        ({"per_node": "A"}, "per_node must be"),
        ({"include_sid": True}, "needs an estimate"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare(TRUTH, **arguments)


def test_views_show_the_worst_nodes_and_keep_names_as_text():
    chain = [(i, i + 1) for i in range(50)]
    result = compare([*chain, ("<b>", "$x$")], [*chain, ("$x$", "<b>")], per_node=True)
    assert repr(result).splitlines()[-10].startswith("<b>")
    assert "(10 of 53)" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
