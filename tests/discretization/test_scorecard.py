"""Bins that leak nothing, groups of levels, and the figures that watch a scorecard."""

import pickle
from itertools import product

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.special import expit
from scipy.stats import entropy
from sklearn.pipeline import make_pipeline
from sklearn.utils.class_weight import compute_sample_weight

from skmb import (
    IAMB,
    BlanketSearch,
    MDLPDiscretizer,
    OptimalDiscretizer,
    QuantileDiscretizer,
    StableBlanket,
)
from skmb.plot import BinsDisplay
from tests.discretization.test_optimal import loss


def loans(seed=0, n=3000, n_noise=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n, 2 + n_noise))).add_prefix("x")
    X["job"] = rng.choice([*"abcdef"], n)
    logits = X["x0"] - np.abs(X["x1"]) + X["job"].isin([*"ae"])
    return X, pd.Series(rng.random(n) < expit(logits), name="bad")


@pytest.mark.parametrize(
    ("bins", "selector"),
    [
        (OptimalDiscretizer(), IAMB()),
        (OptimalDiscretizer(encode="woe", variables="all"), IAMB()),
        (QuantileDiscretizer(10, encode="woe"), IAMB()),
        (QuantileDiscretizer(50, encode="woe"), IAMB()),
        (QuantileDiscretizer(10, encode="woe"), BlanketSearch()),
        (QuantileDiscretizer(10, encode="woe"), StableBlanket(n_resamples=6)),
    ],
    ids=repr,
)
def test_bins_before_a_selector_let_in_no_noise(bins, selector):
    steps, sizes = make_pipeline(bins, selector).set_output(transform="pandas"), []
    for seed in range(3):
        members = steps.fit(*loans(seed, n_noise=47))[-1].blanket_
        assert {"x0", "x1", "job"} <= set(members)
        sizes.append(len(members) - 3)
    assert np.mean(sizes) <= 1


@pytest.mark.parametrize("kind", ["classes", "rare", "skewed", "weighted", "copied"])
def test_noise_is_cut_at_no_more_than_the_level(kind):
    rng, n = np.random.default_rng(0), 600
    X = pd.DataFrame(rng.normal(size=(n, 150)))
    X = X.join(
        pd.DataFrame(rng.integers(0, 30, (n, 150)), None, range(150, 300)).astype(str)
    )
    y = (
        rng.lognormal(size=n)
        if kind == "skewed"
        else rng.random(n) < (0.04 if kind == "rare" else 0.3)
    )
    weights = rng.lognormal(size=n) if kind == "weighted" else None
    if kind == "copied":
        X, y = pd.concat([X] * 3), np.tile(y, 3)
    bins = OptimalDiscretizer(alpha=0.1, variables="all").fit(X, y, weights)
    assert (bins.n_bins_ > 1).reshape(2, -1).mean(axis=1).max() < 0.15


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_groups_are_the_best_of_all_partitions(seed, continuous):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 6, 200)
    y = rng.normal(size=6)[x] + rng.normal(size=200)
    y, ones = y if continuous else 1 * (y > 0), np.ones(200)
    best = min(
        loss(np.array([0, *g])[x], y, ones, continuous)
        for g in product(range(3), repeat=5)
    )
    X = pd.DataFrame({"x": x.astype(str)})
    bins = OptimalDiscretizer(3, min_bin_size=0, alpha=None, variables="all")
    assert loss(bins.fit_transform(X, y).ravel(), y, ones, continuous) == pytest.approx(
        best
    )


def test_rare_and_unseen_levels_share_a_bin_and_ordered_ones_keep_their_order():
    rates = {"low": 0.1, "mid": 0.9, "high": 0.1}
    x = np.r_[np.repeat([*rates], 200), [f"rare {i}" for i in range(60)]]
    y = np.random.default_rng(0).random(len(x)) < [rates.get(each, 0.9) for each in x]
    X = pd.DataFrame(
        {"x": x, "ranked": pd.Categorical(pd.Series(x).where(x < "n"), [*rates], True)}
    )
    bins = OptimalDiscretizer(2, variables="all").fit(X, y)
    bins = pickle.loads(pickle.dumps(bins))
    assert [own[:2] for own in bins.groups_["x"]] == [
        ["high", "low"],
        ["mid", "rare 0"],
    ]
    assert [level for own in bins.groups_["ranked"] for level in own] == [*rates]
    new = pd.DataFrame({"x": ["low", "never seen", None], "ranked": None})
    assert bins.transform(new)[:, 0].tolist() == [0, 1, -1]
    assert bins.inverse_transform(bins.transform(new))[:2, 0].tolist() == [
        "high",
        "mid",
    ]
    labels = (
        bins.set_params(encode="labels").set_output(transform="pandas").transform(new)
    )
    assert labels["x"][0] == "{high, low}"


def test_text_is_grouped_alike_in_every_library():
    X, y = loans(n=600)
    bins = OptimalDiscretizer(variables="all", encode="woe")
    expected = bins.fit(X, y).report()
    lazy = dd.from_pandas(X.assign(bad=y), 3)
    for table, target in (pl.from_pandas(X), y), (lazy[[*X]], lazy["bad"]):
        pd.testing.assert_frame_equal(bins.fit(table, target).report(), expected)
        assert bins.report(table)["psi"].sum() == 0


def test_a_dict_gives_each_column_its_trend():
    X, y = loans()
    report = (
        OptimalDiscretizer(monotonic={"x0": "increasing", "x1": "peak"})
        .fit(X, y)
        .report()
    )
    steps = {
        x: np.sign(np.diff(report.loc[x, "event_rate"].dropna())) for x in ("x0", "x1")
    }
    assert (steps["x0"] > 0).all()
    assert np.diff(steps["x1"]).sum() == -2 == np.diff(steps["x1"]).min()
    for monotonic, message in [
        ({"x0": "up"}, "must be one of"),
        ({"job": "peak"}, "no order"),
    ]:
        with pytest.raises(ValueError, match=message):
            OptimalDiscretizer(monotonic=monotonic, variables="all").fit(X, y)


@pytest.mark.parametrize("scale", [1, 2])
@pytest.mark.parametrize("offset", [0, 0.5])
def test_the_order_of_a_few_amounts_counts(offset, scale):
    rng, x = np.random.default_rng(0), np.arange(400)
    y = scale * (rng.integers(0, 16, 400) + 4 * (x >= 250)) + offset
    cuts = OptimalDiscretizer(2).fit(x[:, None], y).bin_edges_[0]
    assert cuts[1] == pytest.approx(250, abs=15)


def test_one_row_says_little():
    X, y = loans()
    X.loc[y.argmin(), "x0"] = np.nan
    woe = OptimalDiscretizer().fit(X, y).report().loc["x0", "woe"]
    assert abs(woe.iloc[-1]) < 0.15 < woe.abs().max() / 10


def test_a_count_bounds_real_rows_under_class_weights():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 1))
    y = rng.random(5000) < expit(3 * x[:, 0] - 6)
    weights = compute_sample_weight("balanced", y)
    bins = OptimalDiscretizer(min_bin_size=1000).fit(x, y, weights)
    sizes = np.bincount(bins.transform(x).ravel())
    assert bins.report()["rows"].tolist() == [*sizes, 0]
    assert sizes.min() >= 1000 < 5000 / len(sizes) <= 2500
    noise = rng.normal(size=(5000, 3))
    assert (MDLPDiscretizer().fit(noise, y, 1000.5 * weights).n_bins_ == 1).all()


def test_iv_and_psi_are_jeffreys_divergences():
    (X, y), (new, later) = loans(), loans(1)
    new["x0"] += 0.5
    # Values outside the fitted range have rows of their own: see test_drift.py.
    for name in "x0", "x1":
        new[name] = new[name].clip(X[name].min(), X[name].max())
    bins = OptimalDiscretizer(variables="all").fit(X, y)

    def divergence(first, second):
        first, second = np.bincount(first), np.bincount(second)
        return entropy(first, second) + entropy(second, first)

    old, codes = (bins.transform(table).astype(int).T for table in (X, new))
    totals = bins.report(new, later).groupby("feature", sort=False)[["iv", "psi"]].sum()
    assert totals["psi"].tolist() == pytest.approx([*map(divergence, old, codes)])
    assert totals["iv"].tolist() == pytest.approx(
        [divergence(c[later], c[~later]) for c in codes]
    )
    pd.testing.assert_frame_equal(bins.report(X, y).drop(columns="psi"), bins.report())


def test_new_rows_may_lack_a_class_or_a_bin():
    X, y = loans()
    bins, some = QuantileDiscretizer().fit(X, y), ~y & (X["x0"] > 0)
    report = bins.report(X[some], y[some]).loc["x0"]
    assert report["event_rate"].max() == 0
    assert 1 < report["psi"].sum() < np.inf
    with pytest.raises(ValueError, match="Code y as in fit"):
        bins.report(X, y.map({True: "bad", False: "good"}))
    with pytest.raises(ValueError, match="without X"):
        bins.report(y=y)


def test_the_display_draws_groups_and_new_rows():
    (X, y), (new, later) = loans(), loans(1)
    bins = OptimalDiscretizer(2, variables="all").fit(X, y)
    ax = BinsDisplay.from_estimator(bins, X, "job").ax_
    assert [bar.get_height() for bar in ax.patches] == bins.report().loc[
        "job", "rows"
    ].tolist()
    assert "PSI" not in ax.get_title()
    display, report = (
        BinsDisplay.from_estimator(bins, new, "job", y=later),
        bins.report(new, later).loc["job"],
    )
    assert (
        display.ax_.get_title()
        == f"IV {report.iv.sum():.3f}, PSI {report.psi.sum():.3f}"
    )
    assert display.rate_ax_.lines[0].get_ydata()[:2] == pytest.approx(
        report.event_rate[:2]
    )


@pytest.mark.parametrize("rates", [(0.7, 0.2, 0.2), (0.3, 0.8, 0.8)])
def test_with_no_rare_level_an_unseen_one_is_nearest_the_overall_rate(rates):
    rng = np.random.default_rng(0)
    job = rng.integers(3, size=1000)
    X = pd.DataFrame({"job": np.array([*"abc"])[job], "age": rng.normal(size=1000)})
    y = rng.random(1000) < np.array(rates)[job]
    bins = OptimalDiscretizer(2, variables="all", encode="woe").fit(X, y)
    new = pd.DataFrame({"job": ["a", "b", "new"], "age": 0.0})
    far, near, unseen = np.asarray(bins.transform(new))[:, 0]
    assert unseen == near != far
    assert bins.report(X, y).index.equals(bins.report().index)
