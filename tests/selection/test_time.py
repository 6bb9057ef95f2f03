"""Rows that run in time: unrelated series stay out, and true ones are found."""

import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import TimeSeriesSplit

from benchmarks.series import draw, real_tables, series
from skmb import IAMB, IAMBCV, BlanketSearch, LambdaIAMB, StableBlanket
from skmb._columns import read_axes, read_table
from skmb.exceptions import InputWarning
from skmb.selection import iambcv, stableblanket

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")


def table(phi=0.99, seed=0, n=1500, width=30):
    """Return series with a date index, and a y that is one more plus the first."""
    *X, noise = series(np.random.default_rng(seed), phi, (width + 1, n))
    X = pd.DataFrame(
        np.transpose(X), pd.date_range("2020-01-01", periods=n, name="day")
    )
    X = X.add_prefix("x")
    return X, (X["x0"] + noise).rename("y")


FORMS = {
    "index": lambda X, y: (X, y),
    "shuffled column": lambda X, y: [
        part.reset_index(drop=part is y).sample(frac=1, random_state=0)
        for part in (X, y)
    ],
    "gaps": lambda X, y: [part.sample(frac=0.6, random_state=0) for part in (X, y)],
    "classes": lambda X, y: (X, y > y.median()),
}


@pytest.mark.parametrize("phi", [0.9, 0.99])
@pytest.mark.parametrize("form", FORMS)
def test_unrelated_series_stay_out(form, phi):
    fits = [IAMB().fit(*FORMS[form](*table(phi, seed))) for seed in range(4)]
    assert all("x0" in fit.blanket_ and fit.time_ == "day" for fit in fits)
    assert np.mean([len(fit.blanket_) - 1 for fit in fits]) <= 1


def test_without_time_they_would_enter():
    assert len(IAMB(time=None).fit(*table()).blanket_) > 10


@pytest.mark.parametrize("kind", ["plain", "season", "panel"])
def test_random_walks_lose_little_power_to_the_oracle(kind):
    found, oracle, false = [], [], []
    for seed in range(4):
        X, y, groups, share = draw(kind, 1, seed)
        kept = np.array(IAMB().fit(X, y, **groups).blanket_)
        found, oracle = [*found, (kept < 3).sum() / 3], [*oracle, share]
        false.append((kept > 2).sum())
    assert np.mean(found) >= 0.85 * np.mean(oracle)
    assert np.mean(false) <= 1


def test_p_values_of_unrelated_walks_with_trends_are_not_too_small():
    X, y = table(1, n=500, width=300)
    X += np.outer(range(500), np.random.default_rng(0).normal(size=300))
    y += 0.5 * np.arange(500)
    pvalues = IAMB(include=["x0"], max_features=1).fit(X, y).pvalues_[1:]
    assert 0.01 < (pvalues < 0.1).mean() < 0.14


def test_several_rows_at_one_time_are_not_counted_as_many():
    X, y = table(0.9, n=200, width=20)
    rng, X = np.random.default_rng(0), X.loc[X.index.repeat(8)]
    X = X.assign(own=rng.normal(size=len(X)), other=rng.normal(size=len(X)))
    y = y.repeat(8) + X["own"] / 4 + rng.normal(size=len(X))
    members = IAMB().fit(X, y).blanket_
    assert {"own", "x0"} <= set(members)
    assert len(members) <= 3


@pytest.mark.parametrize(
    ("change", "time", "name"),
    [
        (lambda X: X.to_period("D"), "auto", "day"),
        (lambda X: X.rename_axis(None).tz_localize("UTC"), "auto", "index"),
        (lambda X: X.set_axis(X.index.strftime("%Y-%m-%d")), "auto", "day"),
        (lambda X: X.reset_index().astype({"day": str}), "auto", "day"),
        (lambda X: X.assign(day=X.index.date).reset_index(drop=True), "auto", "day"),
        (lambda X: pl.from_pandas(X.reset_index()), "auto", "day"),
        (lambda X: X, "day", "day"),
        (lambda X: X.reset_index(drop=True), "rows", "rows"),
        (lambda X: np.c_[X, np.arange(len(X))], 8, 8),
    ],
)
def test_the_axis_comes_in_any_form(change, time, name):
    X, y = table(n=400, width=8)
    selector = IAMB(time=time).fit(change(X), y.to_numpy())
    assert selector.time_ == name
    assert selector.blanket_ in (["x0"], [0])


def test_an_excluded_or_incomplete_date_still_is_the_axis():
    X, y = table(n=400, width=8)
    X, y = X.reset_index(), y.to_numpy()
    X.loc[::5, "day"] = pd.NaT
    with pytest.warns(InputWarning, match="'day' is empty in 80 of the rows"):
        selector = IAMB(exclude=["day"]).fit(X, y)
    assert (selector.time_, selector.blanket_) == ("day", ["x0"])
    dated = IAMB(exclude=["day"]).fit(X.dropna(), y[X["day"].notna()])
    np.testing.assert_allclose(selector.pvalues_, dated.pvalues_)


def test_the_other_levels_of_an_index_name_the_series():
    X, y, groups, _ = draw("panel", 1, 0)
    expected = IAMB().fit(X, y, **groups).blanket_
    assert (
        IAMB().fit(X.set_index(groups["groups"], append=True), y).blanket_ == expected
    )


def test_the_order_of_the_rows_changes_nothing():
    X, y = table(n=400, width=8)
    rows = np.random.default_rng(0).permutation(400)
    first, second = IAMB().fit(X, y), IAMB().fit(X.iloc[rows], y.iloc[rows])
    assert first.pvalues_ == pytest.approx(second.pvalues_, rel=1e-5)


@pytest.mark.parametrize("selector", [IAMB(), BlanketSearch()], ids=repr)
@pytest.mark.parametrize("phi", [0.6, 1])
def test_a_lag_of_y_is_kept(selector, phi):
    X, y = table(phi, n=800, width=6)
    X = X.drop(columns="x0").assign(**{f"y{k}": y.shift(k) for k in (1, 2, 3)})[3:]
    assert selector.fit(X, y[3:]).blanket_ == ["y1"]


@pytest.mark.parametrize(
    "selector",
    [
        LambdaIAMB(),
        IAMB(criterion="gaussian"),
        IAMB(learn_graph=True),
        BlanketSearch(),
        StableBlanket(n_resamples=4, threshold=0.7),
    ],
    ids=repr,
)
def test_every_selector_allows_for_time(selector):
    selector.fit(*table(1, n=600, width=12))
    assert (selector.blanket_, selector.time_) == (["x0"], "day")


def test_the_ranking_prefers_faint_true_series_to_drifts():
    X, y, *_ = draw("plain", 1, 0)
    assert sorted(IAMB(n_features_to_select=3).fit(X, y).blanket_) == [0, 1, 2]


def test_the_folds_never_train_on_the_future(monkeypatch):
    X, y = FORMS["shuffled column"](*table(n=300, width=4))
    folds, path = [], iambcv.IAMBCV._score_path
    monkeypatch.setattr(
        iambcv.IAMBCV, "_score_path", lambda *a: folds.append(a[-1]) or path(*a)
    )
    assert "x0" in IAMBCV(eps=2).fit(X, y).blanket_
    days = X["day"].to_numpy()
    assert len(folds) == 5
    assert all(days[train].max() < days[test].min() for train, test in folds)


def test_subsamples_are_blocks_of_time(monkeypatch):
    drawn = []
    monkeypatch.setattr(stableblanket, "_ballot", lambda *a: drawn.append(a[-2]) or {})
    StableBlanket(n_resamples=3).fit(*table(n=400, width=3))
    assert all(0 < np.count_nonzero(np.diff(rows) > 1) < 10 for rows in drawn)


@pytest.mark.parametrize("selector", [IAMB(), IAMBCV(cv=TimeSeriesSplit(2))], ids=repr)
def test_real_ridership_keeps_its_weekday_and_no_random_walk(selector):
    X, y = (part[-1500:] for part in real_tables()["Chicago"])
    walks = pd.DataFrame(series(np.random.default_rng(0), 1, (20, len(X))).T, X.index)
    X = X[["date", "weekday", "temp", "Clark_Lake"]].join(walks.add_prefix("walk"))
    members = selector.fit(X, y).blanket_
    assert "weekday" in members
    assert not [name for name in members if name.startswith("walk")]


@pytest.mark.parametrize("order", ["none", "y", "a"])
@pytest.mark.parametrize("selector", [IAMB(), BlanketSearch()], ids=repr)
def test_independent_rows_with_a_date_of_birth_are_taken_as_they_are(selector, order):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 5)), columns=[*"abcdy"])
    age = rng.integers(0, 20_000, len(X))
    X["born"] = pd.Timestamp("2000-01-01") - pd.to_timedelta(age, "D")
    X["y"] += X["a"] + np.sqrt(age / 2000)
    X = X if order == "none" else X.sort_values(order)
    y = X.pop("y")
    expected = selector.set_params(time=None).fit(X, y).report()
    assert selector.set_params(time="auto").fit(X, y).report().equals(expected)
    assert selector.time_ is None
    assert sorted(selector.blanket_) == ["a", "born"]


def test_series_with_no_axis_warn_and_sorted_classes_do_not():
    X, y = table(n=400, width=8)
    with pytest.warns(InputWarning, match=r'time="rows".*groups'):
        IAMB().fit(X.to_numpy(), y.to_numpy())
    with warnings.catch_warnings(action="error"):
        IAMB().fit(X.to_numpy()[y.argsort()], np.sort(y) > 0)
        IAMB(time=None).fit(X.to_numpy(), y.to_numpy())


def test_what_cannot_allow_for_time_says_so():
    X, y = table(n=400, width=3)
    with pytest.warns(InputWarning, match=r"table criterion.*combined"):
        assert IAMB(criterion="table").fit(X, y).time_ is None
    with pytest.raises(ValueError, match=r"cannot serve a time axis.*combined"):
        IAMB(criterion="table", time="day").fit(X, y)
    lazy = dd.from_pandas(X.assign(y=y), 2)
    with pytest.warns(InputWarning, match=r"Dask cannot allow.*in memory"):
        IAMB(max_features=1).fit(lazy[[*X]], lazy["y"])
    with pytest.raises(ValueError, match="not offered on Dask"):
        IAMB(time="rows").fit(lazy[[*X]], lazy["y"])


@pytest.mark.parametrize(
    ("time", "message"), [("when", "'when', which X does not"), ("shop", "no dates")]
)
def test_a_bad_axis_is_refused(time, message):
    X, y = table(n=50, width=2)
    with pytest.raises(ValueError, match=message):
        IAMB(time=time).fit(X.assign(shop="a"), y)


def test_an_infinite_time_is_refused():
    X, y = table(n=50, width=2)
    with pytest.raises(ValueError, match="'end' holds infinity"):
        IAMB(time="end").fit(X.assign(end=[*range(49), np.inf]), y)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_effects_have_intervals_where_nearly_all_rows_share_the_last_time():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=3000), "t": np.arange(3000).clip(max=60)})
    drift = 5 * np.sin(X["t"] / 5)
    fitted = IAMB(time="t").fit(
        X.set_index("t"), X["x"] + drift + rng.normal(size=3000)
    )
    assert fitted.time_ == "t"
    assert np.isfinite(fitted.effects_.query("feature == 'x'")["low"]).all()


def test_effects_go_by_units_where_nearly_all_rows_share_the_last_time():
    rng, units = np.random.default_rng(0), np.arange(3000) % 30
    trait, level = rng.normal(size=(2, 30))[:, units]
    X = pd.DataFrame(
        {"trait": trait > 0}, pd.Index(np.arange(3000).clip(max=60), name="t")
    )
    y = 5 * X["trait"] + level + np.sin(X.index / 5) + rng.normal(size=3000) / 10
    fitted = IAMB(time="t", include=["trait"]).fit(X, y, groups=units)
    assert fitted.time_ == "t"
    # Thirty units leave a standard error of about .37, and 3,000 rows one of .04.
    assert (fitted.effects_["high"] - fitted.effects_["low"]).max() > 0.7


def test_rows_of_weight_zero_are_as_good_as_absent():
    X, y = table(n=600, width=5)
    used = np.random.default_rng(0).random(600) < 0.8
    found = IAMB().fit(X, y, sample_weight=1.0 * used)
    assert found.time_ == "day"
    np.testing.assert_allclose(found.scores_, IAMB().fit(X[used], y[used]).scores_)


def test_bits_are_those_of_the_changes():
    X, y = table(1, n=1000, width=6)
    report = IAMB().fit(X, y).report()
    # Half the variance of y's changes is x0's, which makes half a bit.
    assert report.loc["x0", "bits"] == pytest.approx(0.5, abs=0.08)
    assert (report.drop("x0")[["bits", "bits_alone"]] < 0.02).all(axis=None)


def test_a_lag_of_y_has_the_bits_of_the_autocorrelation():
    X, noise = table(0, n=3000, width=3)
    y = pd.Series(series(np.random.default_rng(1), 0.8, (3000,)), noise.index)
    report = IAMB().fit(X.assign(lag=y.shift())[1:], y[1:]).report()
    assert report.loc["lag", "bits"] == pytest.approx(-np.log2(0.36) / 2, abs=0.08)


@pytest.mark.filterwarnings("ignore:y follows from")
@pytest.mark.parametrize(
    ("rule", "members"),
    [
        (lambda X: (X["day"] > "2025") | (X["ward"] == "east"), {"day", "ward"}),
        (lambda X: X["ward"] == "east", {"ward"}),
        (lambda X: 2.0 * X["shift"], {"shift"}),
        (lambda X: X["shift"] + 3 * (X["ward"] == "east"), {"shift", "ward"}),
        (lambda X: 2.0 * X.index + 1, {"day"}),
    ],
)
def test_a_y_that_repeats_exactly_keeps_its_columns(rule, members):
    X = pd.DataFrame({"day": pd.date_range("2024", periods=600)})
    X = X.assign(ward=["east", "west", None] * 200, shift=[1, 2, 3, 4, 5] * 120)
    assert set(IAMB().fit(X, rule(X)).blanket_) == members


@pytest.mark.parametrize(
    "rounded",
    [
        lambda day: day.dt.year,
        lambda day: "FY" + ((day + pd.Timedelta(days=92)).dt.year - 2005).astype(str),
        lambda day: (pd.Timestamp("2030") - day).dt.days // 365.25,
    ],
    ids=["year", "fiscal year", "age"],
)
def test_a_y_that_rounds_the_date_keeps_it(rounded):
    for rng in map(np.random.default_rng, range(4)):
        day = pd.Timestamp("2010") + pd.to_timedelta(rng.integers(3000, size=500), "D")
        X = pd.DataFrame(rng.normal(size=(500, 5))).add_prefix("x").assign(day=day)
        assert "day" in IAMB().fit(X, rounded(X["day"])).blanket_


def test_a_running_total_is_no_rounded_date():
    X, _ = table(1, n=500, width=20)
    totals = np.random.default_rng(0).poisson(0.5, 500).cumsum()
    assert len(IAMB().fit(X, totals).blanket_) <= 1


def test_the_order_of_rows_with_no_date_is_no_dependence():
    rng = np.random.default_rng(0)
    X, y = table(0, width=3)
    X = X.reset_index().assign(y=y.to_numpy())
    X.loc[rng.random(len(X)) < 0.2, "day"] = pd.NaT
    X = X.sort_values("y")
    assert IAMB().fit(X.drop(columns="y"), X["y"]).time_ is None


def test_a_short_series_keeps_an_almost_exact_cause():
    for seed in range(5):
        X, y = table(1, seed, n=50, width=20)
        assert "x0" in IAMB().fit(X, y + 9 * X["x0"]).blanket_


SHARED = {
    "year": lambda t: 5 * np.sin(2 * np.pi * t / 365.25),
    "curved trend": lambda t: 10 * (t / 1000) ** 2,
}


@pytest.mark.parametrize("shared", SHARED)
def test_a_shared_season_or_trend_ties_no_series(shared):
    curve, false = SHARED[shared](np.arange(1000)), []
    for seed in range(3):
        X, y = table(0, seed, n=1000, width=20)
        members = IAMB().fit(X.add(curve, axis=0), y + 2 * curve).blanket_
        assert "x0" in members
        false.append(len(members) - 1)
    assert np.mean(false) <= 1


@pytest.mark.parametrize("field", ["month", "day_of_year"])
def test_the_month_is_kept_for_a_yearly_season_and_not_for_a_drift(field):
    X, y = table(0.8, n=1100, width=5)
    X[field] = getattr(X.index, field)
    assert {"x0", field} <= {
        *IAMB().fit(X, y + SHARED["year"](np.arange(1100))).blanket_
    }
    drift = series(np.random.default_rng(1), 1, (1100,))
    assert field not in IAMB().fit(X, y + drift).blanket_


def test_one_outlier_in_y_hides_no_series():
    X, y = table(0.95, n=1000, width=10)
    y.iloc[500] = 9999
    assert "x0" in IAMB().fit(X, y).blanket_


def test_a_column_that_names_the_units_makes_a_panel():
    X, y, groups, _ = draw("panel", 1, 0)
    X = X.add_prefix("x").assign(shop=[f"no. {unit}" for unit in groups["groups"]])
    assert IAMB().fit(X, y).report().equals(IAMB().fit(X, y, **groups).report())


def test_uneven_weights_let_no_random_walk_in():
    false = []
    for seed in range(5):
        weights = np.random.default_rng(seed).uniform(0.5, 1.5, 400)
        members = IAMB().fit(*table(1, seed, 400, 10), weights).blanket_
        assert "x0" in members
        false.append(len(members) - 1)
    assert np.mean(false) <= 1


@pytest.mark.parametrize("flaw", ["a row twice", "late starts", "lists"])
def test_a_panel_with_a_flaw_is_still_a_panel(flaw):
    X, y, groups, _ = draw("panel", 1, 0)
    X = X.add_prefix("x").assign(notes=[[1]] * len(X), y=y, shop=groups["groups"])
    if flaw == "a row twice":
        X = pd.concat([X, X[:1].assign(y=0.0)])
    elif flaw == "late starts":
        X.index += pd.to_timedelta(10 * groups["groups"], "D")
    y, selector = X.pop("y"), IAMB(exclude=["notes"] if flaw == "lists" else None)
    X = X if flaw == "lists" else X.drop(columns="notes")
    expected = selector.fit(X, y, groups=X["shop"]).report()
    assert selector.fit(X, y).report().equals(expected)


def test_a_label_that_is_dealt_at_random_names_no_units():
    rng, days = np.random.default_rng(0), pd.date_range("2020", periods=200).repeat(8)
    X = pd.DataFrame(
        {k: rng.integers(k, size=len(days)) for k in (2, 8, 30, 300)}, days
    )
    assert read_axes(read_table(X), "auto")[0].series is None
