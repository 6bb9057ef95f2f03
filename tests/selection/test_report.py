"""What the report says besides the list, and the warning of a leak."""

import warnings

import numpy as np
import pandas as pd
import pytest

from skmb import IAMB
from skmb.exceptions import InputWarning


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def normal(rng, names, n=2000):
    return pd.DataFrame({name: rng.normal(size=n) for name in names})


def test_bits_alone_are_the_mutual_information(rng):
    X = normal(rng, "ab", 20_000)
    report = IAMB().fit(X, X["a"] + X["b"] / 2 + rng.normal(size=20_000)).report()
    expected = -np.log2(1 - np.array([1, 0.25]) / 2.25) / 2
    assert report["bits_alone"].to_numpy() == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("criterion", ["auto", "gaussian", "table"])
def test_a_redundant_column_names_the_members_that_explain_it(rng, criterion):
    X = pd.DataFrame(rng.integers(0, 2, (5000, 3)), columns=[*"abc"])
    y = X.sum(axis=1) + rng.integers(0, 3, 5000)
    X["echo"] = X["c"] + rng.integers(0, 2, 5000)
    X["sum"] = X["a"] + X["b"] + rng.integers(0, 2, 5000)
    found = IAMB(criterion=criterion, fdr=0.01).fit(X, y).report()["explained_by"]
    assert found.map(sorted).tolist() == [[], [], [], ["c"], ["a", "b"]]


@pytest.mark.parametrize("cut", [None, -2, 2])
def test_the_effect_is_that_given_the_other_members(rng, cut):
    X = normal(rng, ["up", "down", "bowl", "left", "right", "noise"], 4000)
    X["down"] += 2 * X["up"]  # Alone, y rises with it.
    X["flag"], X["town"] = rng.random(4000) < 0.5, rng.choice([*"xyz"], 4000)
    y = 3 * X["up"] - X["down"] + X["bowl"] ** 2 + 2 * X["left"] * X["right"]
    y += (X["town"] == "y") - 1.0 * X["flag"] + rng.normal(size=4000)
    found = IAMB(fdr=0.01).fit(X, y if cut is None else y > cut).report()["effect"]
    expected = {"up": "rises", "down": "falls", "flag": "falls"}
    expected |= dict.fromkeys(["bowl", "left", "right", "town"], "varies")
    assert found.dropna().to_dict() == expected


@pytest.mark.parametrize("kind", ["label", "unit", "row number"])
def test_a_column_that_gives_y_away_warns(rng, kind):
    X = normal(rng, "ab", 900)
    y = X["a"] + rng.normal(size=900)
    if kind == "label":
        X["leak"], y = np.where(y > 0, "left", "stayed"), y > 0
    elif kind == "unit":
        X["leak"] = -np.exp(y)
    else:
        X["leak"], y = np.arange(900), np.repeat(["b", "a", "c"], 300)
    with pytest.warns(InputWarning, match=r"exclude=\['leak'\]"):
        IAMB().fit(X, y)


def test_a_strong_column_does_not_warn(rng):
    X = normal(rng, "ab")
    with warnings.catch_warnings(action="error"):
        assert IAMB().fit(X, X["a"] + rng.normal(size=2000) / 100).blanket_[0] == "a"


def test_the_notebook_view_shows_confidence_and_stand_ins(rng):
    X = normal(rng, ["<a>", "b"])
    X["<twin>"] = X["<a>"]
    page = IAMB().fit(X, X["<a>"] + rng.normal(size=2000))._repr_html_()
    assert "<th>confidence</th>" in page
    assert "<td>[&lt;twin&gt;]</td>" in page


def test_the_order_of_the_rows_changes_no_ranking(rng):
    X = normal(rng, "abcdefgh", 300)
    for name in "pqrs":
        X[name] = rng.permutation(np.repeat([*"klmnop"], 50))
    y = X["a"] + (X["p"] < "m") + rng.normal(size=300)
    orders = (rng.permutation(300) for _ in range(4))
    selector = IAMB(n_features_to_select=6)
    assert len({(*selector.fit(X.iloc[o], y.iloc[o]).blanket_,) for o in orders}) == 1


def test_a_few_rows_without_ties_are_no_leak(rng):
    X = normal(rng, "abcd", 30)
    with warnings.catch_warnings(action="error"):
        assert IAMB().fit(X, 3 * X["a"] + rng.normal(size=30)).blanket_[0] == "a"


def test_the_effect_is_that_on_the_target_that_a_member_bears_on(rng):
    X = normal(rng, "abcd")
    y = X * [1, 1, -1, -1] + rng.normal(size=X.shape)
    assert IAMB().fit(X, y).report()["effect"].tolist() == ["rises"] * 2 + ["falls"] * 2


@pytest.mark.parametrize("seed", range(4))
def test_a_label_is_not_swapped_for_a_number_that_holds_part_of_it(seed):
    rng = np.random.default_rng(seed)
    state = rng.integers(50, size=500)
    income, rest = rng.normal(size=(2, 50))[:, state]
    noise = rng.normal(size=(2, 500))
    X = pd.DataFrame({"state": state.astype(str), "income": income + noise[0] / 10})
    y = income + rest / 2 + noise[1]
    assert "state" in IAMB().fit(X, y).blanket_
