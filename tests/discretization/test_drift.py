"""Unseen levels and values outside the fitted range, in the report of new rows."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy.special import logit

from skmb import (
    EquispacedDiscretizer,
    ManualDiscretizer,
    MDLPDiscretizer,
    OptimalDiscretizer,
    QuantileDiscretizer,
)
from skmb.plot import BinsDisplay
from tests.discretization.test_scorecard import loans
from tests.stored.freeze import split
from tests.stored.test_stored import ESTIMATORS, TABLES, opened


def psi(bins, X, **given):
    return bins.report(X, **given).groupby("feature")["psi"].sum()


def moved(X):
    return X.assign(x2=X["x2"] + 5, job=X["job"].mask(X.index % 4 == 0, "new"))


def test_values_outside_the_range_have_rows_of_their_own():
    bins = EquispacedDiscretizer(2, special_values=[99]).fit(np.c_[[0, 1, 3, 4] * 25])
    new = np.c_[[-np.inf, 0, 0, 1, 4, 4, 4.5, 7, 99, np.nan]]
    report = bins.report(new)
    assert report[["bin", "code", "lower", "upper", "rows"]][:5].values.tolist() == [
        ["(-inf, 2)", 0, 0, 2, 3],
        ["[2, inf)", 1, 2, 4, 2],
        ["below range", 0, -np.inf, 0, 1],
        ["above range", 1, 4, np.inf, 2],
        ["99", -2, 99, 99, 1],
    ]
    shares = np.array([0.3, 0.2, 0.1, 0.2, 0.1, 0.1])
    fitted = np.array([0.5, 0.5, 0, 0, 0, 0])
    expected = (shares - fitted) * np.log(shares / np.maximum(fitted, 0.5 / 100))
    assert report["psi"].tolist() == pytest.approx(expected)
    assert bins.transform(new).ravel().tolist() == [0, 0, 0, 0, 1, 1, 1, 1, -2, -1]


@pytest.mark.parametrize("dtype", [object, pd.CategoricalDtype([*"abcdef", "new"])])
def test_a_quarter_of_the_rows_have_an_unseen_level(dtype):
    X, y = loans(n_noise=1)
    bins = OptimalDiscretizer(variables=["job"]).fit(X.astype({"job": dtype}), y)
    new = pd.concat([X, X[:1000].assign(job="new")]).astype({"job": dtype})
    report = bins.report(new)
    unseen = report.iloc[-2]
    assert unseen[["bin", "rows", "levels"]].tolist() == ["unseen", 1000, ["new"]]
    assert unseen["code"] == bins.transform(new)[-1, -1]
    expected = np.log(0.25 / (0.5 / 3000)) / 4 + np.log(4 / 3) / 4
    assert report["psi"].sum() == pytest.approx(expected)


def test_a_listed_level_that_the_fit_did_not_see_keeps_its_code():
    bins = ManualDiscretizer({0: [["a", "b"]]}).fit(np.c_[[*"aacc"]])
    report = bins.report(np.c_[[*"abbcddde"]])
    assert report[["bin", "code", "rows", "levels"]].values.tolist() == [
        ["{a, b}", 0, 1, ["a", "b"]],
        ["other", 1, 1, ["c"]],
        ["unseen", 0, 2, ["b"]],
        ["unseen", 1, 4, ["d", "e"]],
        ["missing", -1, 0, None],
    ]


@pytest.mark.parametrize("shift", [-5, 5])
@pytest.mark.parametrize("rule", [OptimalDiscretizer, MDLPDiscretizer])
def test_a_column_of_one_bin_has_moved(rule, shift):
    (X, y), (new, _) = loans(n_noise=1), loans(1, n_noise=1)
    bins = rule().fit(X.assign(zeros=0), y)
    assert bins.n_bins_[[2, 4]].tolist() == [1, 1]
    assert psi(bins, new.assign(zeros=0)).max() < 0.02
    drift = psi(bins, new.assign(zeros=shift, x2=new["x2"] + shift))
    assert drift[["x2", "zeros"]].min() > 5


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_edges", [3, 30])
@pytest.mark.parametrize("end", [0.3, np.finfo(float).max, np.inf])
def test_the_fitted_rows_have_not_moved(end, n_edges, dtype):
    X = np.c_[[-np.inf, -0.3, 0, 0.1, 0.3, 0.3, 7, np.inf]].astype(dtype)
    edges = [-end, *np.linspace(-0.2, 0.2, n_edges), end]
    report = ManualDiscretizer(edges).fit(X).report(X)
    outside = report["rows"][report["code"].duplicated()].tolist()
    assert outside == {0.3: [1, 2], np.inf: []}.get(end, [1, 1])
    assert report["psi"].sum() == 0


def test_values_beyond_manual_edges_that_are_gone_are_drift():
    bins = ManualDiscretizer([0, 1]).fit(np.c_[[0.5, 2] * 50])
    report = bins.report(np.c_[[0.5] * 100]).set_index("bin")
    assert report.loc["above range", "rows"] == 0
    assert report["psi"].sum() == pytest.approx(np.log(2) / 2 + np.log(100) / 2)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    "bins",
    [OptimalDiscretizer(variables="all"), ManualDiscretizer({0: [["1"], ["2", "3"]]})],
    ids=repr,
)
def test_a_long_tail_of_levels_is_no_drift(bins, weighted):
    rng = np.random.default_rng(0)
    X, new = rng.zipf(1.2, (2, 4000, 1)).astype(str)
    weights = rng.uniform(0.5, 3, 4000) if weighted else None
    bins.fit(X, rng.random(4000) < 0.2 + 0.4 * (X[:, 0] == "1"), weights)
    assert bins.report(new).set_index("bin").loc["unseen", "share"] > 0.2
    assert psi(bins, new)[0] < 0.01
    assert psi(bins, X, sample_weight=weights)[0] == pytest.approx(0)
    usual = np.mean(~np.isin(new, X))
    new[::4] = "new"
    unseen = np.mean(~np.isin(new, X))
    expected = (unseen - usual) * (logit(unseen) - logit(usual))
    assert psi(bins, new)[0] == pytest.approx(expected, abs=0.02)


def test_whole_weights_are_repeated_rows():
    X, repeats = np.c_[[*"abcd"]], [40, 30, 1, 1]
    bins, new = ManualDiscretizer({0: [["a", "c"]]}), np.c_[[*"aabbxy"]]
    expected = bins.fit(X.repeat(repeats, axis=0)).report(new)
    assert_frame_equal(bins.fit(X, sample_weight=repeats).report(new), expected)


def test_the_report_lists_every_level():
    X = pd.DataFrame({"x": np.arange(26), "letter": [*"abcdefghijklmnopqrstuvwxyz"]})
    given = {"x": [0, 25], "letter": [[*"abcdefgh"]]}
    report = ManualDiscretizer(given).fit(X).report()
    assert report["bin"].iloc[2] == "{a, b, c, d, e, 3 more}"
    groups = [*"abcdefgh"], [*"ijklmnopqrstuvwxyz"]
    assert report["levels"].tolist() == [None, None, *groups, None]
    assert "levels" not in QuantileDiscretizer().fit(X).report()


@pytest.mark.parametrize("n_classes", [2, 30])
def test_partitions_give_the_same_report(n_classes):
    X, y = loans(n=600, n_noise=1)
    y = y if n_classes == 2 else pd.Series(X.index % n_classes)
    bins = OptimalDiscretizer(variables="all")
    expected = bins.fit(X, y).report(moved(X), y)
    assert {"unseen", "above range"} <= set(expected["bin"])
    old, new = (dd.from_pandas(table.assign(y=y), 3) for table in (X, moved(X)))
    bins.fit(old[[*X]], old["y"])
    assert_frame_equal(bins.report(new[[*X]], new["y"]), expected)


@pytest.mark.parametrize("key", [k for k in ESTIMATORS if "Discretizer" in k[1]])
def test_a_pickle_shows_drift(key):
    stored, (X, _) = opened(*key), split(TABLES[key[0]])
    report = stored.report(X.assign(age=X["age"] + 99)).loc["age"]
    assert report.query("upper == inf")["rows"].tolist() == [len(X)]
    if stored.report()["rows"].isna().all():
        assert report["psi"].isna().all()
    else:
        assert report["psi"].sum() > 5
        assert psi(stored, X).max() < 0.05


@pytest.mark.parametrize("with_y", [False, True])
def test_the_display_draws_what_has_moved(with_y):
    X, y = loans(n_noise=1)
    bins, new = OptimalDiscretizer(2, variables="all").fit(X, y), moved(X)
    given = {"y": y} if with_y else {}
    report = bins.report(new, **given)
    job = BinsDisplay.from_estimator(bins, new, "job", **given)
    assert_array_equal(
        [bar.get_height() for bar in job.ax_.patches], report.loc["job", "rows"]
    )
    assert f"PSI {report.loc['job', 'psi'].sum():.3f}" in job.ax_.get_title()
    noise = BinsDisplay.from_estimator(bins, new, "x2", **given)
    n_above = (new["x2"] > X["x2"].max()).sum()
    assert f"{n_above:,} outside the fitted range" in noise.ax_.get_xlabel()
    rates = (report if with_y else bins.report()).loc["x2", "event_rate"]
    (line,) = noise.rate_ax_.collections[0].get_segments()
    assert line[0, 1] == rates.iloc[0]
    plt.close("all")
