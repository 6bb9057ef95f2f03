"""The axis of a table and its units are found wherever they stand."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.series import series
from skmb import IAMB, IAMBCV, StableBlanket
from skmb._columns import read_axes, read_table
from skmb.exceptions import InputWarning
from skmb.selection import stableblanket

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")


def walks(seed=0, n_shops=1, n_items=1, n_days=400, width=8):
    """Return a random walk for each shop and item, and y = x0 plus one more."""
    keys = pd.MultiIndex.from_product(
        [
            [f"no. {shop}" for shop in range(n_shops)],
            range(n_items),
            pd.date_range("2020", periods=n_days),
        ],
        names=["shop", "item", "day"],
    )
    shape = width + 1, n_shops * n_items, n_days
    *X, noise = series(np.random.default_rng(seed), 1, shape).reshape(width + 1, -1)
    X = pd.DataFrame(np.transpose(X), keys).add_prefix("x").reset_index()
    return X, X["x0"].to_numpy() + noise


def same_parts(codes, labels):
    """Whether the two split the rows alike."""
    return np.array_equal(pd.factorize(codes)[0], pd.factorize(labels)[0])


def timeline_of(X, time="auto"):
    return read_axes(read_table(X), time)[0].timeline(None)


ZONED = {
    "index": lambda X: X.set_index("at"),
    "column": lambda X: X,
    "arrow column": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
    "text": lambda X: X.astype({"at": str}),
    "polars text": lambda X: pl.from_pandas(X.astype({"at": str})),
    "objects": lambda X: X.to_numpy(),
}


@pytest.mark.parametrize("form", ZONED)
def test_phases_follow_the_wall_clock_and_gaps_elapsed_time(form):
    times = pd.date_range("2021-03-01", "2021-11-30", freq="h", tz="Europe/Berlin")
    timeline = timeline_of(ZONED[form](pd.DataFrame({"at": times, "x": 0.5})))
    np.testing.assert_array_equal(timeline.phases_at % 24, times.hour)
    assert (timeline.gaps[1:] == 1).all()


@pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
def test_phases_count_days_across_gaps(zone):
    days = np.r_[0, np.flatnonzero(np.random.default_rng(0).random(700) < 0.7) + 1]
    times = pd.date_range("2021", periods=701, tz=zone)[days]
    assert timeline_of(pd.DataFrame({"x": 0.5}, times)).phases_at.tolist() == [*days]


def fit_in_layout(X, y, index):
    """The keys are excluded, since only as columns could they be kept."""
    keys = [key for key in ("shop", "item", "day") if key in X and key not in index]
    selector = IAMB(exclude=keys).fit(X.set_index(index) if index else X, y)
    return selector.time_, selector.report()["pvalue"].filter(regex=r"x\d").sort_index()


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(2, 4), st.data())
def test_the_layout_of_a_panel_changes_no_result(seed, n_shops, n_items, data):
    X, y = walks(seed, n_shops, n_items, n_days=60, width=4)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(X))[: round(len(X) * data.draw(st.floats(0.8, 1)))]
    X, y = X.iloc[rows].assign(offer=rng.random(len(rows)) < 0.5), y[rows]
    keys = st.lists(st.sampled_from(["shop", "item", "day"]), unique=True)
    X = X[data.draw(st.permutations([*X]))]
    time, pvalues = fit_in_layout(X, y, data.draw(keys))
    _, expected = fit_in_layout(X, y, [])
    assert time == "day"
    np.testing.assert_allclose(pvalues, expected, rtol=1e-4)
    units = X["shop"] + X["item"].astype(str)
    assert same_parts(timeline_of(X.set_index(data.draw(keys) or "day")).series, units)


ONE_SERIES = {
    "beside the row numbers": lambda X: X.set_index("day", append=True),
    "start and end": lambda X: X.assign(end=X["day"] + pd.Timedelta(days=1)).set_index(
        ["day", "end"]
    ),
}


@pytest.mark.parametrize("time", ["auto", "day"])
@pytest.mark.parametrize("form", ONE_SERIES)
def test_a_level_that_differs_in_each_row_names_no_units(form, time):
    X, y = walks(width=20)
    X = X.drop(columns=["shop", "item"])
    selector = IAMB(time=time).fit(ONE_SERIES[form](X), y)
    assert selector.report().equals(IAMB().fit(X.set_index("day"), y).report())
    assert (selector.time_, selector.blanket_[0]) == ("day", "x0")


@pytest.mark.parametrize("time", ["auto", "day"])
def test_the_shop_may_be_the_index_and_the_day_a_column(time):
    X, y = walks(n_shops=10, n_days=80, width=20)
    X = X.drop(columns="item").set_index("shop")
    selector = IAMB(time=time).fit(X, y)
    expected = IAMB().fit(X.reset_index(drop=True), y, groups=X.index)
    assert selector.report().equals(expected.report())
    assert (selector.time_, selector.blanket_[0]) == ("day", "x0")


@pytest.mark.parametrize("present", [1, 0.9, 0.6])
@pytest.mark.parametrize("shape", [(2, 3, 100), (10, 40, 30), (50, 60, 5)])
def test_two_columns_name_the_units_among_many_labels(shape, present):
    X, _ = walks(0, *shape, width=1)
    rng = np.random.default_rng(0)
    labels = {f"z{j}": rng.integers(2 + j % 5, size=len(X)) for j in range(20)}
    X = X.assign(**labels, weekday=X["day"].dt.day_of_week, kind=X["item"] % 2)
    X = X[rng.random(len(X)) < present].iloc[:, ::-1]
    assert same_parts(timeline_of(X).series, X["shop"] + "/" + X["item"].astype(str))


def test_a_price_that_seldom_changes_does_not_name_the_units():
    X, _ = walks(0, 4, 10, 200, width=1)
    changes = (np.random.default_rng(0).random(len(X)) < 0.01) | (X.index % 200 == 0)
    X.insert(0, "price", changes.cumsum() / 7)
    assert same_parts(timeline_of(X).series, X.index // 200)


def test_the_row_numbers_of_each_day_yield_to_a_column():
    X, _ = walks(0, 1, 30, 50, width=1)
    days = X.sample(frac=0.9, random_state=0).groupby("day")
    X = pd.concat(rows.reset_index(drop=True) for _, rows in days)
    assert same_parts(timeline_of(X).series, X["item"])


@pytest.mark.parametrize("rows_a_day", [2, 8, 100])
def test_labels_that_are_dealt_at_random_name_no_units_together(rows_a_day):
    days = pd.date_range("2020", periods=100).repeat(rows_a_day)
    for rng in map(np.random.default_rng, range(5)):
        X = pd.DataFrame({j: rng.integers(2 + j, size=len(days)) for j in range(30)})
        X = X.assign(day=days).set_index([0, 5, "day"])
        assert not timeline_of(X).series.any()


def test_an_index_names_units_that_are_seen_at_times_of_their_own():
    X, y = walks(n_items=40, n_days=30, width=20)
    days = np.sort(np.random.default_rng(0).integers(3000, size=(40, 30))).ravel()
    X["day"] = pd.Timestamp("2020") + pd.to_timedelta(days, "D")
    X = X.drop(columns="shop").set_index(["item", "day"])
    expected = IAMB().fit(X.droplevel("item"), y, groups=X.index.codes[0])
    selector = IAMB().fit(X, y)
    assert (selector.time_, selector.blanket_) == ("day", expected.blanket_)


def test_a_label_in_the_index_does_not_split_one_series():
    X, y = walks()
    X = X.drop(columns=["shop", "item"]).set_index("day")
    labels = np.random.default_rng(0).integers(4, size=len(X))
    selector = IAMB().fit(X.set_index(labels, append=True), y)
    assert selector.report().equals(IAMB().fit(X, y).report())


def partly_dated(share):
    X, y = walks(n_items=10, n_days=60, width=3)
    X["day"] = X["day"].mask(np.random.default_rng(0).random(len(X)) < share)
    return X, y


@pytest.mark.parametrize("dependent", [True, False])
def test_the_folds_hold_only_dated_rows(monkeypatch, dependent):
    X, y = partly_dated(0.05)
    y = y if dependent else np.random.default_rng(0).normal(size=len(y))
    folds, path = [], IAMBCV._score_path
    monkeypatch.setattr(
        IAMBCV, "_score_path", lambda *a: folds.append(a[-1]) or path(*a)
    )
    with pytest.warns(InputWarning, match=f"empty in {X['day'].isna().sum()} of"):
        selector = IAMBCV(eps=2, time="auto" if dependent else "day").fit(X, y)
    assert selector.time_ == ("day" if dependent else None)
    days = X["day"].to_numpy()
    assert [len(np.unique(days[test])) for _, test in folds] == [10] * 5
    # With a NaT on either side, this comparison is false.
    assert all(days[train].max() < days[test].min() for train, test in folds)


@pytest.mark.filterwarnings("ignore:'day' is empty")
def test_undated_rows_take_up_no_blocks_of_time(monkeypatch):
    X, y = partly_dated(0.5)
    drawn = []
    monkeypatch.setattr(stableblanket, "_ballot", lambda *a: drawn.append(a[-2]) or {})
    StableBlanket(n_resamples=30).fit(X, y)
    # The days of one block are always drawn together.
    days = pd.DataFrame([X["day"].dropna().isin(X["day"][rows]) for rows in drawn])
    assert len(days.T.drop_duplicates()) == 20


@pytest.mark.filterwarnings("ignore:Numbers or dates are stored as text")
@pytest.mark.parametrize("spelling", ["{}-0{}", "MAR-{}{}"])
def test_account_codes_are_labels(spelling):
    rng = np.random.default_rng(0)
    accounts = [spelling.format(4001 + i // 3, 1 + i % 3) for i in range(30)]
    codes = rng.integers(30, size=1000)
    X = pd.DataFrame({"account": np.take(accounts, codes)})
    selector = IAMB().fit(X, rng.normal(size=30)[codes] + rng.normal(size=1000))
    assert (selector.time_, selector.blanket_) == (None, ["account"])
    assert selector.discrete_features_.all()


@pytest.mark.parametrize("hour", [0, 3, 12, 15])
@pytest.mark.parametrize(
    ("spelling", "step"),
    [("%Y-%m-%d %I:%M %p", "7h"), ("%d-%b-%Y", "D"), ("%Y-%m", "MS"), ("%B %Y", "MS")],
)
def test_dates_are_read_whatever_the_first_hour(spelling, step, hour):
    times = pd.date_range(f"2015-01-08 {hour}:07", periods=50, freq=step)
    X = pd.DataFrame({"at": times.strftime(spelling).str.upper()})
    ticks = read_axes(read_table(X), "auto")[0].ticks
    elapsed = times - times[0]
    np.testing.assert_allclose(ticks / ticks[-1], elapsed / elapsed[-1])


def test_a_last_date_far_ahead_leaves_the_column_dates():
    X = pd.DataFrame({"until": ["2020-01-05", "2021-03-04", "2200-12-31"]})
    assert timeline_of(X).moments.tolist() == [0, 1, 2]


def test_an_axis_whose_day_and_month_could_be_swapped_is_refused_with_the_cause():
    X, y = walks(n_days=50, width=1)
    with pytest.raises(ValueError, match=r"'day'.*starts with the year.*to_datetime"):
        IAMB(time="day").fit(X.assign(day=X["day"].dt.strftime("%d/%m/%Y")), y)
