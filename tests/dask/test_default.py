"""The default and additive criteria on partitions."""

import gc

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from numpy.testing import assert_allclose

from skmb import IAMB, LambdaIAMB
from skmb._dask import _sample, _shards
from skmb.datasets import load_asia, make_discrete_network
from tests.dask.same import assert_same


@pytest.fixture(scope="module")
def mixed(raw):
    """No column has more distinct values than a tally holds, so fits agree exactly."""
    X, y = raw[0].round({"float": 2, "inflated": 2}), raw[1].round(2)
    # Neither the alphabet nor first appearance gives this order, and one is unused.
    size = pd.qcut(y + np.random.default_rng(0).normal(0, 2, len(y)), 5, list("smlxh"))
    size = size.cat.set_categories(list("smulxh"))
    return X.assign(size=size, wide="label " + X["wide"]), y


@pytest.mark.parametrize("target", ["quantity", "two classes"])
def test_a_mixed_table(target, mixed, cut):
    data = mixed[0], mixed[1] if target == "quantity" else mixed[1] > 1
    assert_same(IAMB(max_features=5), map(cut, data), data)


@pytest.mark.parametrize("ordered", [False, True])
def test_several_classes_take_newtons_steps(ordered, mixed, cut):
    X, y = mixed[0].drop(columns="wide"), pd.qcut(mixed[1], 4, list("bdca"))
    y, rounds = y if ordered else y.astype(str), []
    expected = IAMB(max_features=3).fit(X, y)
    with Callback(start=rounds.append):
        found = IAMB(max_features=3).fit(cut(X, (0.3, 1)), cut(y, (0.3, 1)))
    assert found.blanket_ == expected.blanket_
    # Other steps end elsewhere within the same tolerance.
    assert_allclose(found.scores_, expected.scores_, rtol=0.01, atol=1e-4)
    assert len(rounds) < (280 if ordered else 150)


def test_repeats_in_parts_of_a_partition(mixed, cut, monkeypatch):
    monkeypatch.setattr(_sample, "_ROWS_A_PART", 1000)
    data = *mixed, pd.Series(np.random.default_rng(0).integers(0, 4, 3000))
    selector = LambdaIAMB(criterion="additive", include=["blank", "late"])
    assert_same(selector, [cut(each, (0.5, 1)) for each in data], data)


def test_discrete_members_are_strata():
    data, _ = load_asia(2000, random_state=0)
    X, y = data.drop(columns="either"), data["either"]
    lazy = dd.from_pandas(X, npartitions=3), dd.from_pandas(y, npartitions=3)
    assert_same(IAMB(), lazy, (X, y))


def test_columns_with_more_values_than_a_tally():
    rng, n = np.random.default_rng(0), 40_000
    a, b, c, noise = rng.normal(size=(4, n))
    coded = np.where(rng.random(n) < 0.02, -9, rng.integers(-(10**5), 10**5, n))
    proxy = np.sin(3 * a) + rng.normal(size=n) / 2
    X = np.column_stack([a, np.exp(3 * b), coded, proxy, c])
    y = np.exp(a + np.sin(3 * a) + b + (coded == -9) + noise)
    found, expected = IAMB().fit(da.from_array(X, (n // 4, 5)), y), IAMB().fit(X, y)
    assert found.blanket_ == expected.blanket_
    assert sorted(found.blanket_) == [0, 1, 2]
    assert_allclose(found.scores_, expected.scores_, rtol=0.02, atol=1e-4)


def test_rows_that_come_in_another_order_on_each_read(monkeypatch):
    monkeypatch.setattr(_shards, "_N_SPARE", 0)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(2000, 4)).round(2), columns=list("abcy"))
    table["y"] = (table["y"] + table["a"] * table["b"] + table["a"]).round(2)
    lazy = dd.from_pandas(table, npartitions=2)
    lazy = lazy.map_partitions(lambda rows: rows.sample(frac=1), meta=table[:0])
    X = list("abc")
    assert_same(IAMB(), (lazy[X], lazy["y"]), (table[X], table["y"]))


@pytest.mark.parametrize("criterion", ["combined", "gaussian"])
def test_whole_numbers_far_from_zero(criterion, cut):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": np.sort(rng.integers(0, 200, 900)), "b": rng.random(900)})
    y = (X["a"] + rng.integers(0, 50, 900)).rename("y")
    far = X.assign(a=X["a"] + 2**62), y + 2**62
    assert_same(IAMB(criterion=criterion), map(cut, far), (X, y))


WEIGHTS = {
    "importance": lambda y: 1e3 * np.random.default_rng(0).exponential(size=len(y)),
    "by class": lambda y: np.where(y, 20, 1),
    "whole": lambda y: np.random.default_rng(0).integers(0, 11, len(y)),
    "all alike": lambda y: np.full(len(y), 0.01),
}


@pytest.mark.parametrize("criterion", ["combined", "table", "gaussian"])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_weights_that_add_no_evidence(criterion, weights, mixed, cut):
    # Sorted, each partition has one class or nearly so, and weights that are alike.
    order = np.argsort(mixed[1].to_numpy() > 3, kind="stable")
    X = mixed[0][["float", "flag", "count", "late", "date"]].iloc[order]
    X = X.drop_duplicates()  # Only in memory are copies merged.
    y = mixed[1][X.index] > 3
    data = X, y, pd.Series(WEIGHTS[weights](y), y.index)
    lazy = [cut(each, (0.5, 1 - y.mean(), 1)) for each in data]
    assert (
        assert_same(IAMB(criterion=criterion), lazy, data).weight_type_ == "importance"
    )


@pytest.mark.parametrize("n_partitions", [1, 10])
def test_whole_weights_are_repeats_in_a_table_of_frequencies(n_partitions):
    data = make_discrete_network(20_000, n_nodes=8, random_state=0)[0]
    counts = data.value_counts().reset_index().sample(frac=1, random_state=0)

    def split(table):
        return table[data.columns[1:]], table[data.columns[0]], table["count"]

    lazy = dd.from_pandas(counts.reset_index(drop=True), n_partitions)
    found = assert_same(IAMB(criterion="table"), split(lazy), split(counts))
    assert found.weight_type_ == "repeats"


def test_feature_groups(mixed, cut):
    groups = {"both": ["float", "count"], "noise": ["date", "grade"]}
    data = mixed[0][["float", "count", "flag", "date", "grade"]], mixed[1]
    found = assert_same(IAMB(feature_groups=groups), map(cut, data), data)
    assert set(found.blanket_) == {"float", "count", "flag"}


def test_a_pair_is_found_in_rows_drawn_from_all_partitions(monkeypatch):
    monkeypatch.setattr(_sample, "_MOST_DRAWN_ROWS", 500)
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (3000, 40))
    y = X[:, 7] ^ X[:, 23] ^ (rng.random(3000) < 0.1)
    order = np.argsort(y)
    selector = IAMB().fit(da.from_array(X[order], (1000, 40)), y[order])
    assert sorted(selector.blanket_) == [7, 23]


def test_a_rare_class_is_drawn_whole(monkeypatch):
    monkeypatch.setattr(_sample, "_MOST_DRAWN_ROWS", 600)
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (30_000, 40))
    y = (X[:, 7] ^ X[:, 23]) * (rng.random(30_000) < 0.01)
    selector = IAMB().fit(da.from_array(X, (10_000, 40)), y)
    assert sorted(selector.blanket_) == [7, 23]


def test_without_a_cluster_the_codes_are_in_files_until_the_fit_ends(tmp_path):
    X = da.from_array(np.random.default_rng(0).normal(size=(400, 3)), (200, 3))
    files = set()
    gc.disable()
    try:
        with (
            dask.config.set({"temporary-directory": str(tmp_path)}),
            Callback(start=lambda _: files.update(tmp_path.glob("*/*"))),
        ):
            IAMB().fit(X, X[:, 0] + X[:, 1])
        assert len(files) == 2
        assert not list(tmp_path.iterdir())
    finally:
        gc.enable()


@pytest.mark.parametrize("criterion", ["combined", "table"])
def test_the_best_k(criterion, mixed, cut):
    data = mixed[0].drop(columns="wide"), mixed[1] > 1
    selector = IAMB(criterion=criterion, n_features_to_select=6)
    assert len(assert_same(selector, map(cut, data), data).blanket_) == 6


def test_the_best_k_of_rows_that_are_drawn(monkeypatch):
    monkeypatch.setattr(_sample, "_MOST_DRAWN_ROWS", 1500)
    rng = np.random.default_rng(0)
    X = rng.normal(size=(9000, 20))
    y = X[:, 3] + abs(X[:, 8]) + (X[:, 15] > 1) + rng.normal(size=9000) / 2
    order = np.argsort(y)
    lazy = da.from_array(X[order], (3000, 20)), y[order]
    assert sorted(IAMB(n_features_to_select=3).fit(*lazy).blanket_) == [3, 8, 15]


def test_confidence_and_adjust_for(mixed, cut):
    X = mixed[0].drop(columns="wide")
    data = X, mixed[1]
    found = assert_same(IAMB(adjust_for="text", max_features=3), map(cut, data), data)
    assert found.equivalents_["flag"] == ["copy"]
    assert found.report().loc["text", "reason"] == "adjusted for"


def test_rounds_of_a_wide_table_read_only_the_columns_that_they_need(cut, monkeypatch):
    rng, widths = np.random.default_rng(0), []
    X = pd.DataFrame(rng.normal(size=(1000, 100)).round(1)).add_prefix("x")
    X["town"] = rng.choice([*"abc"], 1000)
    y = X["x70"] + X["x90"] ** 2 + (X["town"] == "a") + rng.normal(size=1000) > 1
    part = _sample._part

    def noting(study, shard):
        widths.append(shard.columns.matrix.shape[1])
        return part(study, shard)

    monkeypatch.setattr(_sample, "_part", noting)
    found = IAMB(fdr=0.01).fit(cut(X), cut(y))
    assert found.scores_ == pytest.approx(IAMB(fdr=0.01).fit(X, y).scores_, abs=1e-4)
    assert set(found.blanket_) == {"x70", "x90", "town"}
    assert widths.count(0) > widths.count(101) > 0
