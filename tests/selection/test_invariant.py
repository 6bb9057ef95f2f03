"""InvariantBlanket, on tables whose stable blanket is known from how they were made."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.pipeline import make_pipeline

from skmb import (
    IAMB,
    IAMBCV,
    BlanketSearch,
    InvariantBlanket,
    LambdaIAMB,
    StableBlanket,
)
from skmb.exceptions import EmptyWarning
from skmb.plot import BitsDisplay

pytestmark = pytest.mark.filterwarnings("error::skmb.exceptions.InputWarning")

N = 1600
SITE = np.arange(N) * 4 // N
STEP = np.array([-1.5, 1.5, 0.5, -0.5])[SITE]
STABLE = {"cause", "steady"}


def table(seed=0, step=STEP, level=0.0, read=lambda y: y):
    """y has a cause and two effects. The site moves one, which has another cause."""
    cause, spouse, noise, *errors = np.random.default_rng(seed).normal(size=(6, N))
    y = read(cause + level + errors[0])
    columns = {"site": np.array([*"abcd"])[SITE], "cause": cause, "noise": noise}
    columns |= {"steady": y + errors[1], "spouse": spouse}
    columns["moved"] = y + spouse + step + errors[2] / 2
    return pd.DataFrame(columns), y


X, Y = table()


def kept(X, y=Y, environment="site", selector=None, **params):
    return {*InvariantBlanket(environment, selector).fit(X, y, **params).blanket_}


@pytest.fixture(scope="module")
def fitted():
    return InvariantBlanket("site").fit(X, Y)


def test_the_report_names_what_shifts(fitted):
    report = fitted.report()
    assert report["reason"].to_dict() == {
        "site": "adjusted for",
        "cause": "informative",
        "noise": "no evidence",
        "steady": "informative",
        "spouse": "shifts",
        "moved": "shifts",
    }
    assert report["shift"].dropna().index.tolist() == [*X][1:2] + [*X][3:]
    assert report.query("shift > 0").index.tolist() == ["moved"]
    assert {*IAMB().fit(X, Y).report()} < {*report}
    assert {*fitted.effects_["feature"]} == STABLE


def test_bits_and_shifts_are_those_of_least_squares(fitted):
    def bits(more, given):
        data = X.assign(y=Y)
        short, long = (
            smf.ols(" + ".join(["y ~ 1", *names]), data).fit().ssr
            for names in (given, [*given, *more])
        )
        return pytest.approx(np.log2(short / long) / 2, rel=0.05, abs=0.01)

    assert [*fitted.path_["columns"][0]] == fitted.selector_.blanket_
    for columns, total, shift in fitted.path_.itertuples(index=False):
        assert (total, shift) == (bits(columns, []), bits(["site"], columns))
    assert fitted.shift_ == bits(["site"], STABLE)
    report = fitted.report()
    assert report.loc["moved", "shift"] == bits(["site"], [*STABLE, "moved"])
    assert report.loc["moved", "bits"] == bits(["moved"], [*STABLE, "site"])
    assert report.loc["cause", "bits"] == bits(["cause"], ["steady", "site"])


@pytest.mark.parametrize("seed", range(4))
def test_great_caution_drops_no_member_for_a_chance_shift(seed):
    assert {*InvariantBlanket("site", caution=1e4).fit(*table(seed)).blanket_} == STABLE


@pytest.mark.parametrize(("n_sites", "stays"), [(4, False), (80, True)])
def test_a_small_shift_counts_for_less_once_many_sites_have_shown_its_size(
    n_sites, stays
):
    rng, site = np.random.default_rng(0), np.arange(8000) % n_sites
    y = rng.normal(size=8000)
    effect = y + 0.2 * (-1) ** site + rng.normal(size=8000) / 2
    X = pd.DataFrame({"site": pd.Categorical(site), "effect": effect})
    X["other"] = y + rng.normal(size=8000) / 2
    assert ("effect" in kept(X, y)) == stays


def test_no_caution_gives_the_adjusted_selector():
    own = InvariantBlanket("site", caution=0).fit(X, Y)
    plain = IAMB(adjust_for="site").fit(X, Y)
    assert own.blanket_ == plain.blanket_
    assert own.report().drop(columns="shift").equals(plain.report())
    assert own.report()["shift"].idxmax() == "moved"


def test_a_slope_that_flips_is_a_shift_though_no_column_drifts():
    flipped = np.array([1, 1, 1, -1])[SITE] * (Y + X["noise"])
    assert kept(X[["site", "cause"]].assign(flipped=flipped)) == {"cause"}


def test_a_cause_whose_slope_flips_goes_though_it_does_not_move():
    data = X[["site"]].assign(cause=X["cause"] + STEP, flipped=X["noise"])
    y = Y + STEP + np.array([1, 1, 1, -1])[SITE] * X["noise"]
    assert kept(data, y) == {"cause"}


def test_two_members_that_carry_one_shift_both_go():
    twin = X["moved"] - X["spouse"] + X["noise"] / 2
    twins = X[["site", *sorted(STABLE)]].assign(
        first=Y + STEP + X["spouse"] / 2, second=twin
    )
    assert kept(twins) == STABLE


@pytest.mark.parametrize("seed", range(4))
def test_a_shift_of_y_or_of_its_cause_drops_nothing(seed):
    X, y = table(seed, step=0, level=STEP)
    for data in X, X.assign(cause=X["cause"] + STEP):
        selector = InvariantBlanket("site").fit(data, y)
        assert selector.blanket_ == IAMB(adjust_for="site").fit(data, y).blanket_
        assert selector.report().loc["cause", "shift"] == 0


def test_a_shifting_effect_goes_beside_a_lesser_shift_of_y():
    assert kept(*table(level=np.array([0.3, 0.3, -0.3, -0.3])[SITE])) == STABLE


def test_classes_survival_and_several_targets():
    X2, labels = table(read=lambda y: np.digitize(y, [-0.6, 0.6]))
    assert kept(X2, np.array([*"xyz"])[labels]) == STABLE
    assert kept(X, np.rec.fromarrays([np.arange(N) % 5 > 0, np.exp(Y)])) == STABLE
    assert kept(X, np.c_[Y, X["cause"] + table(1)[1]]) == STABLE


DAYS = pd.date_range("2020-01-01", periods=N)
ENVIRONMENTS = {
    "whole numbers": SITE * 10,
    "fractions": np.linspace(0, 1, N),
    "dates": DAYS,
    "dates as text": DAYS.strftime("%Y-%m-%d"),
    "missing labels": X["site"].where(SITE != 1),
    "missing dates": DAYS[SITE].where(SITE != 1),
    "many labels": pd.Categorical(np.arange(N) // 8),
}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_kinds_of_environment(name):
    assert kept(X.assign(site=ENVIRONMENTS[name])) == STABLE


def test_a_level_of_the_index_is_no_feature(fitted):
    indexed = X.set_index("site", append=True)
    before = indexed.copy()
    selector = InvariantBlanket("site").fit(indexed, Y)
    pd.testing.assert_frame_equal(indexed, before)
    pd.testing.assert_frame_equal(selector.report(), fitted.report().drop("site"))
    assert selector.transform(X.drop(columns="site")).shape == (N, 2)
    # Masks and negative positions still count the caller's columns.
    inner = IAMB(include=[-1], exclude=[False, True, True, False, False])
    reasons = InvariantBlanket("site", inner).fit(indexed, Y).report()["reason"]
    assert reasons[["steady", "moved"]].tolist() == ["excluded", "included"]
    unnamed = pd.DataFrame(indexed.to_numpy(), DAYS)
    assert kept(unnamed, environment="index") == {0, 2}


def test_kinds_of_table():
    assert kept(pl.from_pandas(X)) == STABLE
    numbers = X.assign(site=SITE).to_numpy()
    for array in X.to_numpy(), numbers, sparse.csr_array(numbers):
        assert kept(array, environment=-6) == {1, 3}


def test_what_only_names_the_environment_is_not_kept():
    X, y = table(step=0, level=STEP)
    assert kept(X.assign(copy=SITE, height=STEP), y) == {*STABLE, "spouse", "moved"}


@pytest.mark.parametrize(
    "selector",
    [
        IAMB(exclude=["site", "noise"], learn_graph=True),
        LambdaIAMB(criterion="additive"),
        IAMBCV(LinearRegression(), eps=2, cv=2),
        BlanketSearch(max_features=4),
        StableBlanket(n_resamples=3),
        InvariantBlanket("noise"),
    ],
    ids=repr,
)
def test_any_selector(selector):
    before = repr(selector)
    fitted = InvariantBlanket("site", selector).fit(X, Y)
    assert {*fitted.blanket_} == STABLE == {*getattr(fitted, "roles_", STABLE)}
    assert fitted.report().loc["site", "reason"] == "adjusted for"
    assert repr(selector) == before


def test_the_selectors_rules_bind_the_list():
    assert "moved" in kept(X, selector=IAMB(include="moved"))
    assert len(kept(X, selector=IAMB(min_features=3))) == 3
    assert kept(X, selector=IAMB(n_features_to_select=5)) == {*STABLE, "noise"}
    grouped = IAMB(feature_groups={"effects": ["steady", "moved"]})
    assert kept(X, selector=grouped) == {"cause"}


def test_an_empty_list_warns_once():
    for name, reason in ("noise", "no evidence"), ("moved", "shifts"):
        with pytest.warns(EmptyWarning) as caught:
            selector = InvariantBlanket("site").fit(X[["site", name]], Y)
        assert len(caught) == 1
        assert selector.report().loc[name, "reason"] == reason
        assert selector.path_["columns"].iloc[-1] == ()


def test_weights_and_groups():
    X, y = table(step=3 * (SITE == 0))
    assert kept(X, y, sample_weight=SITE > 0) == {*STABLE, "spouse", "moved"}
    assert kept(X, y, sample_weight=np.linspace(0.5, 2, N)) == STABLE
    assert kept(X, y, groups=np.arange(N) // 4) == STABLE
    assert "moved" not in kept(X, y, groups=SITE)


@pytest.mark.parametrize("routing", [False, True])
def test_caution_is_tuned_with_folds_by_environment(routing):
    X, y = table(step=2 * STEP)
    X["moved"] = X["moved"] - X.pop("spouse")
    with config_context(enable_metadata_routing=routing):
        selector = InvariantBlanket("site")
        if routing:
            selector.set_fit_request(groups=False)
        search = GridSearchCV(
            make_pipeline(selector, LinearRegression()),
            {"invariantblanket__caution": [0, 20]},
            cv=LeaveOneGroupOut(),
            error_score="raise",
        ).fit(X, y, groups=X["site"])
    assert search.best_params_ == {"invariantblanket__caution": 20}
    assert search.score(X.assign(site="new", moved=99), y) > 0.7


def test_threads_change_nothing(fitted):
    threaded = InvariantBlanket("site", n_jobs=2).fit(X, Y)
    pd.testing.assert_frame_equal(threaded.report(), fitted.report())


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        (X.assign(site="a"), {}, "'site' has only one value"),
        (X.assign(site=np.nan), {}, "'site' has only one value"),
        (X.assign(site=np.arange(N).astype(str)), {}, "1,600 labels in 1,600 rows"),
        (X.drop(columns="site"), {}, "environment names the column 'site', which X"),
        (X[["site"]], {}, "never kept. Pass the columns"),
        (X, {"selector": IAMB(include="site")}, "Take it out of include"),
    ],
)
def test_bad_environments(data, settings, message):
    with pytest.raises(ValueError, match=message):
        InvariantBlanket("site", **settings).fit(data, Y)


def test_the_display_has_each_members_bits_beside_its_shift(fitted):
    ax = BitsDisplay.from_estimator(fitted).ax_
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert names[2:4] == ["moved", "spouse"]
    rows = fitted.report().loc[names].fillna({"bits": 0, "shift": 0})
    for bars, column in zip(ax.containers, ["bits", "shift"], strict=True):
        assert bars.datavalues.tolist() == rows[column].tolist()
