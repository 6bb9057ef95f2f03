"""BlanketGraph(hidden=True), on tables that lack a common cause."""

import pickle

import numpy as np
import pandas as pd
import pytest

from skmb import IAMB, BlanketGraph
from skmb.graph import Knowledge, as_graph, to_pag
from skmb.metrics import compare, make_graph_scorer
from skmb.plot import GraphComparisonDisplay, GraphDisplay
from tests.selection.test_structure import KINDS, dag, sample

PARENTS = {"a": [], "u": [], "d": [], "b": ["a", "u"], "c": ["u", "d"], "e": ["b"]}
TRUTH = to_pag(dag(PARENTS), ["u"])


def table(kind="continuous"):
    return sample(PARENTS, kind, 6000).drop(columns="u")


@pytest.mark.parametrize("kind", KINDS)
def test_a_hidden_cause_gives_a_bidirected_edge(kind):
    model = BlanketGraph().fit(table(kind)).set_params(hidden=True).fit(table(kind))
    assert model.graph_ == TRUTH
    assert ("b", "c", "bidirected") in model.graph_.edges
    assert model.blankets_["a"] == ["d", "b", "c"]
    assert not hasattr(model, "dag_")
    edges = model.edges_.query("selected").set_index(["source", "target"])
    assert len(edges) == 4
    assert edges.confidence.min() > 0.9
    assert (
        edges.direction[[{*pair} == {"b", "c"} for pair in edges.index]].item() == 0.5
    )


def test_text_gaps_constants_and_copies_are_taken():
    data = table()
    data = data.mask(np.random.default_rng(0).random(data.shape) < 0.03)
    raw = data.assign(e=pd.cut(data["e"], 4, labels=[*"wxyz"]).astype(str), flat=1)
    graph = BlanketGraph(hidden=True).fit(raw.assign(twice=2 * raw["d"])).graph_
    assert set(graph.edges) == {*TRUTH.edges, ("d", "twice", "o-o")}


def test_knowledge_puts_marks_and_the_rules_go_on_from_them():
    data = sample({"a": [], "b": ["a"], "c": ["b"]})

    def edges(knowledge):
        return BlanketGraph(hidden=True, knowledge=knowledge).fit(data).graph_.edges

    assert edges(None) == [("a", "b", "o-o"), ("b", "c", "o-o")]
    assert edges(Knowledge(tiers=[["a"], ["b"]])) == [
        ("a", "b", "o->"),
        ("b", "c", "directed"),
    ]
    assert edges(Knowledge([("a", "b")])) == [
        ("a", "b", "directed"),
        ("b", "c", "directed"),
    ]


def test_displays_exports_and_scorers_take_the_pag():
    model = pickle.loads(pickle.dumps(BlanketGraph(hidden=True).fit(table())))
    graph = model.graph_
    assert as_graph(graph.to_frame()) == as_graph(graph.to_networkx()) == TRUTH
    assert "arrowtail=odot" in graph.to_dot()
    assert compare(TRUTH, graph, per_node=True).comparative["shd"] == 0
    assert make_graph_scorer(TRUTH)(model, table()) == 0
    assert GraphDisplay.from_estimator(model).graph == TRUTH
    assert GraphComparisonDisplay.from_graphs(TRUTH, graph).figure_


@pytest.mark.parametrize(
    ("options", "arguments", "message"),
    [
        ({"max_lag": 1}, {}, "cannot go with max_lag"),
        (
            {},
            {"interventions": np.zeros((6000, 5), bool)},
            "cannot go with interventions",
        ),
        ({"selector": IAMB()}, {}, "hidden needs one search"),
    ],
)
def test_what_it_cannot_go_with_is_refused(options, arguments, message):
    with pytest.raises(ValueError, match=message):
        BlanketGraph(hidden=True, **options).fit(table(), **arguments)
