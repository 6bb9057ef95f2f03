"""BlanketSearch, BlanketGraph and learn_graph, on tables whose graph is known."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest

from skmb import IAMB, BlanketGraph, BlanketSearch, LambdaIAMB
from skmb.datasets import load_asia, make_mixed_network
from skmb.graph import Graph, Knowledge, markov_blanket, to_cpdag
from skmb.metrics import make_graph_scorer, shd

ORIENTERS = {
    "search": BlanketSearch,
    "iamb": partial(IAMB, alpha=0.001, learn_graph=True),
    "lambda": partial(LambdaIAMB, alpha=0.001, learn_graph=True),
}
KINDS = ["continuous", "discrete", "mixed"]
ALL_ROLES = {
    "far": [],
    "mother": ["far"],
    "father": [],
    "y": ["mother", "father"],
    "spouse": [],
    "child": ["y", "spouse"],
    "grandchild": ["child"],
}


def sample(parents, kind="continuous", n_rows=3000, n_noise=0):
    """Make each node the sum of its parents and noise, and cut some into levels."""
    rng, data = np.random.default_rng(0), {}
    nodes = parents | {f"noise {i}": [] for i in range(n_noise)}
    # Uncorrelated in the sample too, so that the data hold no edge by chance.
    noise = np.linalg.qr(rng.normal(size=(n_rows, len(nodes)))).Q * n_rows**0.5
    for i, (node, ups) in enumerate(nodes.items()):
        data[node] = sum(data[up] for up in ups) + noise[:, i]
        if kind == "discrete" or (kind == "mixed" and i % 2):
            data[node] = np.digitize(data[node], [-0.5, 0.5]) - 1
    return pd.DataFrame(data)


def dag(parents):
    return Graph.from_edges([(up, node) for node in parents for up in parents[node]])


def fit(selector, data):
    return selector.fit(data.drop(columns="y"), data["y"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", ORIENTERS.values(), ids=ORIENTERS)
def test_colliders_give_every_role(make, kind):
    data = sample(ALL_ROLES, kind)
    selector = fit(make(), data)
    roles = {
        "mother": "parent",
        "father": "parent",
        "child": "child",
        "spouse": "spouse",
    }
    assert selector.roles_ == roles
    assert set(selector.graph_.var_names) == set(data)
    assert len(selector.graph_.edges) == 4
    assert make_graph_scorer(dag(ALL_ROLES), "y")(selector, data) == 0


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("make", ORIENTERS.values(), ids=ORIENTERS)
def test_a_chain_stays_undirected(make, kind):
    selector = fit(make(), sample({"a": [], "y": ["a"], "b": ["y"]}, kind))
    assert selector.roles_ == {"a": "neighbor", "b": "neighbor"}
    assert [mark for _, _, mark in selector.graph_.edges] == ["undirected"] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_a_spouse_that_says_nothing_alone_is_found_in_a_wide_table(kind):
    data = sample(ALL_ROLES, kind, n_noise=200)
    assert abs(data["spouse"].corr(data["y"])) < 0.05
    selector = fit(BlanketSearch(), data)
    assert selector.roles_["spouse"] == "spouse"
    assert selector.confidence_[list(selector.feature_names_in_).index("spouse")] > 0.9
    assert len(selector.blanket_) <= 5


def test_a_hub_keeps_its_30_children():
    hub = {"y": []} | {f"child {i}": ["y"] for i in range(30)}
    selector = fit(BlanketSearch(), sample(hub, "discrete", n_noise=100))
    assert set(hub) - set(selector.blanket_) == {"y"}
    assert len(selector.blanket_) <= 32


def test_a_limit_that_cuts_the_search_is_announced():
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 300)
    with pytest.warns(ConvergenceWarning, match="limit cut the search"):
        BlanketSearch().fit(y[:, None] ^ (rng.random((300, 260)) < 0.3), y)


def test_a_random_state_repeats_the_result():
    X, _ = make_mixed_network(150, 12, random_state=0)
    y = X.pop("X0")
    a, b, other = (BlanketSearch(random_state=seed).fit(X, y) for seed in (1, 1, 2))
    assert (a.graph_, a.confidence_.tolist()) == (b.graph_, b.confidence_.tolist())
    assert a.confidence_.tolist() != other.confidence_.tolist()


def test_a_higher_penalty_drops_the_weak_member():
    data = sample({"a": [], "b": [], "y": ["a"]})
    data["y"] += 0.12 * data["b"]
    assert fit(BlanketSearch(), data).blanket_ == ["a", "b"]
    assert fit(BlanketSearch(penalty=20), data).blanket_ == ["a"]


def test_the_targets_node_is_named_apart_from_the_features():
    data = sample({"y": [], "target": ["y"]})
    selector = BlanketSearch().fit(data[["y"]], data["target"].to_numpy())
    assert selector.graph_.var_names == ("y", selector.target_name_) == ("y", "y_")


def test_a_refit_without_learn_graph_forgets_the_graph():
    data = sample(ALL_ROLES)
    selector = fit(IAMB(learn_graph=True), data).set_params(learn_graph=False)
    assert not hasattr(fit(selector, data), "graph_")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("selector", [None, IAMB(alpha=0.001)], ids=["search", "iamb"])
def test_the_whole_graph_is_the_cpdag(selector, kind):
    model = BlanketGraph(selector).fit(sample(ALL_ROLES, kind))
    assert shd(to_cpdag(dag(ALL_ROLES)), model.graph_) == 0
    assert model.blankets_["y"] == ["mother", "father", "spouse", "child"]


def test_the_whole_graph_takes_any_selector_and_leaves_out_constants():
    data = sample({"a": [], "b": ["a"]}, "discrete").assign(flat=1)
    model = BlanketGraph(SelectKBest(k=1)).fit(data)
    assert model.blankets_ == {"a": ["b"], "b": ["a"], "flat": []}
    assert model.graph_.edges == [("a", "b", "undirected")]


def test_the_whole_graph_does_not_depend_on_n_jobs():
    data = load_asia(5000, random_state=0)[0].join(sample({}, "discrete", 5000, 50))
    one, two = BlanketGraph().fit(data), BlanketGraph(n_jobs=2).fit(data)
    assert (one.graph_, one.blankets_) == (two.graph_, two.blankets_)


def test_too_wide_a_table_is_refused():
    with pytest.raises(ValueError, match="at most 3,000"):
        BlanketGraph().fit(np.eye(3, 3001))


@pytest.mark.parametrize("knowledge", [None, Knowledge(tiers=[range(150), ["y"]])])
def test_min_features_reaches_beyond_the_columns_searched(knowledge):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 150)))
    y = X[0] + rng.normal(size=500)
    search = BlanketSearch(min_features=40, knowledge=knowledge).fit(X, y)
    assert len(search.blanket_) == 40
    tied = {j for j, role in search.roles_.items() if role != "unconnected"}
    assert set(markov_blanket(search.graph_, "y").var_names) == {"y", *tied}
    unsupported = [j for j in search.blanket_ if search.confidence_[j] == 0]
    assert {search.roles_[j] for j in unsupported} == {"unconnected"}
    assert search.edges_["selected"].sum() == len(search.graph_.edges)
