"""Graphs of series: of their innovations, and with lags."""

import pickle

import numpy as np
import pandas as pd
import pytest

from benchmarks import lagged
from benchmarks.networks import f1
from benchmarks.series import series
from skmb import IAMB, BlanketGraph
from skmb.exceptions import InputWarning
from skmb.graph import Knowledge
from skmb.plot import GraphDisplay


def dated(**columns):
    data = pd.DataFrame(columns)
    return data.set_axis(pd.date_range("2020-01-01", periods=len(data)))


def links(model):
    rows = model.edges_.query("selected")[["source", "target", "lag"]]
    return set(rows.itertuples(index=False, name=None))


@pytest.fixture(scope="module")
def rain():
    a, b = series(np.random.default_rng(0), 0.5, (2, 1000))
    river = np.roll(a, 2) + np.random.default_rng(1).normal(size=1000)
    return dated(rain=a, river=river, other=b)


@pytest.mark.parametrize("kind", ["walks", "seasons", "regimes"])
def test_unrelated_series_have_no_edge(kind):
    sizes = []
    for rng in map(np.random.default_rng, range(4)):
        values = series(rng, 1 if kind == "walks" else 0.95, (6, 1000))
        if kind == "seasons":
            values += 3 * rng.normal(size=(6, 7))[:, np.arange(1000) % 7]
        model = BlanketGraph().fit(
            dated(
                **dict(
                    zip(
                        "abcdef",
                        values > 0 if kind == "regimes" else values,
                        strict=True,
                    )
                )
            )
        )
        assert model.time_ == "index"
        sizes.append(len(model.graph_.edges))
    assert sum(sizes) <= 1


def test_innovations_keep_the_edges_within_one_time_and_the_weekday():
    a, b, c, d = series(np.random.default_rng(0), 1, (4, 1000))
    data = dated(a=a, b=b, c=a + b + c, d=d + 2 * (np.arange(1000) % 7 == 0))
    graph = BlanketGraph().fit(data.assign(day=data.index.day_name())).graph_
    assert {("a", "c", "directed"), ("b", "c", "directed")} < set(graph.edges)
    assert [{u, v} for u, v, _ in graph.edges if v != "c"] == [{"d", "day"}]


def test_lags_have_nodes_edges_and_a_picture(rain):
    model = pickle.loads(
        pickle.dumps(BlanketGraph(max_lag=2).fit(rain.sample(frac=1, random_state=0)))
    )
    assert links(model) == {
        ("rain", "rain", 1),
        ("other", "other", 1),
        ("rain", "river", 2),
    }
    assert ("rain[t-2]", "river", "directed") in model.graph_.edges
    assert model.graph_.n_vars == 9
    assert model.blankets_["river"] == ["rain[t-2]"]
    display = GraphDisplay.from_estimator(model)
    assert display.tiers == [["rain[t-2]"], ["rain[t-1]", "other[t-1]"], [*rain]]


def test_lags_built_by_hand_are_left_as_they_are(rain):
    model = BlanketGraph().fit(rain.assign(before=rain["rain"].shift(1))[1:])
    assert model.time_ is None
    assert "before" in model.blankets_["rain"]


def test_lagged_graphs_are_nearly_right():
    draws = [lagged.draw("8 series", seed) for seed in range(4)]
    assert np.mean([f1(truth, lagged.ours(data)) for data, truth in draws]) > 0.9


def test_a_lag_never_reaches_into_another_series(rain):
    levels = np.arange(100).repeat(10)
    panel = rain.assign(
        day=np.tile(np.arange(10), 100), other=rain["other"] + 9 * (levels % 2)
    )
    model = BlanketGraph(max_lag=2, time="day").fit(panel, groups=levels)
    assert ("rain", "river", 2) in links(model)
    assert "day" not in {*model.edges_.source, *model.edges_.target}
    with pytest.raises(ValueError, match="one row for each time"):
        model.fit(panel)


def test_knowledge_binds_a_column_at_all_times_or_at_one_lag(rain):
    for knowledge in (
        Knowledge(forbidden=[("rain", "river")]),
        Knowledge(tiers=[["river"], ["rain"]]),
    ):
        found = links(BlanketGraph(max_lag=2, knowledge=knowledge).fit(rain))
        assert ("rain", "river") not in {link[:2] for link in found}
    knowledge = Knowledge([("other[t-2]", "rain")], [("rain[t-2]", "river")])
    found = links(BlanketGraph(max_lag=2, knowledge=knowledge).fit(rain))
    assert {("other", "rain", 2), ("rain", "river", 1)} <= found
    assert ("rain", "river", 2) not in found


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": None}, "max_lag needs a time axis"),
        ({"max_lag": 999}, "Lower it"),
        ({"selector": IAMB()}, "one search over all nodes"),
        ({"knowledge": Knowledge([("rain", "river[t-1]")])}, "ends in the past"),
    ],
)
def test_what_lags_cannot_go_with_is_refused(rain, options, message):
    with pytest.raises(ValueError, match=message):
        BlanketGraph(**{"max_lag": 1} | options).fit(rain)


@pytest.mark.parametrize(
    "shared",
    [lambda t: t / 100, lambda t: 3 * np.sin(t / 58), lambda t: 2.0 * (t % 7 > 4)],
    ids=["trend", "year", "week"],
)
def test_a_shared_calendar_makes_no_lagged_edge(shared):
    values = np.random.default_rng(0).normal(size=(1000, 4))
    values[1:, 1] += values[:-1, 0] / 2
    days = pd.date_range("2020", periods=1000)
    X = pd.DataFrame(values + shared(np.arange(1000))[:, None], days, [*"abcd"])
    edges = BlanketGraph(max_lag=1).fit(X).graph_.edges
    assert [edge[:2] for edge in edges] == [("a[t-1]", "b")]


@pytest.mark.parametrize("max_lag", [0, 1])
def test_rows_with_no_date_are_left_out_with_a_warning(max_lag):
    walks = np.random.default_rng(0).normal(size=(500, 4)).cumsum(axis=0)
    days = pd.date_range("2020", periods=500).where(np.arange(500) % 50 > 3)
    X = pd.DataFrame(walks, days, [*"abcd"])
    with pytest.warns(InputWarning, match="empty in 40 of the rows"):
        found = BlanketGraph(max_lag=max_lag).fit(X)
    assert found.edges_.equals(
        BlanketGraph(max_lag=max_lag).fit(X[days.notna()]).edges_
    )
