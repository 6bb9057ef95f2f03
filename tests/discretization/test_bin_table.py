"""Weights, special values, encodings and the report, on every discretizer."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import load_iris
from sklearn.metrics import mutual_info_score

from skmb import (
    EquispacedDiscretizer,
    ManualDiscretizer,
    MDLPDiscretizer,
    OptimalDiscretizer,
    QuantileDiscretizer,
)
from skmb.exceptions import InputWarning
from tests.stored.freeze import split
from tests.stored.test_stored import ESTIMATORS, TABLES, opened

DISCRETIZERS = [
    EquispacedDiscretizer(4),
    QuantileDiscretizer(4),
    MDLPDiscretizer(),
    OptimalDiscretizer(4, min_bin_size=50),
    ManualDiscretizer([0, 20, 40, 100]),
]
every = pytest.mark.parametrize("discretizer", DISCRETIZERS, ids=repr)

RNG = np.random.default_rng(0)
AGE = RNG.uniform(18, 80, 1000).round(1)
RISK = AGE / 15 + RNG.normal(size=1000)
AGE[:60], AGE[60:100], AGE[100:170] = 999, -9, np.nan
X = pd.DataFrame({"town": RNG.choice(list("abc"), 1000), "age": AGE})
TARGETS = {
    "two classes": np.where(RISK > 3, "ill", "fit"),
    "ratings": RISK.round().astype(int),
    "labels": RISK.round().astype(str),
    "quantity": RISK,
}
WEIGHTS = RNG.integers(0, 4, 1000)


def made(discretizer, output="pandas", **parameters):
    parameters = {"special_values": [999, -9]} | parameters
    return clone(discretizer).set_params(**parameters).set_output(transform=output)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
def test_a_decimal_on_an_edge_is_in_the_bin_to_its_right(dtype):
    width = load_iris().data[:, 1:2]
    fitted = EquispacedDiscretizer(3).fit(width.astype(dtype))
    assert fitted.bin_edges_[0].tolist() == [2.0, 2.8, 3.6, 4.4]
    expected = (np.rint(10 * width) >= [28, 36]).sum(axis=1)
    for each in (fitted, ManualDiscretizer([2, 2.8, 3.6, 4.4]).fit(width)):
        assert_array_equal(each.transform(width.astype(dtype)).ravel(), expected)


@pytest.mark.parametrize("seed", range(20))
def test_equal_bins_of_cents_are_those_of_whole_cents(seed):
    low, step, n_bins = np.random.default_rng(seed).integers(
        [-999, 1, 2], [999, 50, 40]
    )
    cents = np.c_[low + np.arange(step * n_bins + 1)]
    codes = EquispacedDiscretizer(int(n_bins)).fit_transform(cents / 100)
    assert_array_equal(codes, np.minimum((cents - low) // step, n_bins - 1))


def test_an_edge_between_decimals_is_one():
    assert QuantileDiscretizer().fit([[0.1], [0.2]]).bin_edges_[0][1] == 0.15


def test_neighboring_float32s_stay_apart():
    values = np.c_[np.float32(0.3) + np.arange(30, dtype=np.float32) * 2**-25]
    codes = QuantileDiscretizer(30).fit_transform(values)
    assert codes.ravel().tolist() == list(range(30))


@every
@pytest.mark.parametrize("target", TARGETS)
def test_whole_weights_are_repeated_rows(discretizer, target):
    y, rows = TARGETS[target], np.repeat(np.arange(1000), WEIGHTS)
    weighted = made(discretizer).fit(X, y, sample_weight=WEIGHTS)
    repeated = made(discretizer).fit(X.iloc[rows], y[rows])
    assert_array_equal(weighted.bin_edges_[1], repeated.bin_edges_[1])
    pd.testing.assert_frame_equal(weighted.report(), repeated.report())


def test_weights_of_very_different_sizes():
    weights = np.where(np.arange(40) % 4, 1e-30, 1)
    fitted = QuantileDiscretizer(5).fit(np.c_[:40], sample_weight=weights)
    assert_allclose(fitted.report()["rows"], [2, 2, 2, 2, 2, 0])


@every
def test_special_values_move_no_edge_and_come_back(discretizer):
    y, real = TARGETS["two classes"], slice(170, None)
    fitted = made(discretizer).fit(X, y)
    plain = clone(discretizer).fit(X[real], y[real])
    assert_array_equal(fitted.bin_edges_[1], plain.bin_edges_[1])
    codes = fitted.transform(X)
    assert codes["age"][:170].tolist() == [-2] * 60 + [-3] * 40 + [-1] * 70
    assert_array_equal(fitted.inverse_transform(codes)["age"][:170], AGE[:170])


def test_special_values_for_each_column():
    both = pd.DataFrame(
        {"a": [0.1, 1, 2, np.inf], "b": [0.1, 1, 2, 3]}, dtype="float32"
    )
    rule = EquispacedDiscretizer(2, special_values={"a": [np.inf, 0.1]})
    assert rule.fit_transform(both).T.tolist() == [[-3, 0, 1, -2], [0, 0, 1, 1]]


def test_the_point_of_a_bin_is_never_special():
    fitted = ManualDiscretizer([-1, 1], special_values=[0]).fit([[0]])
    assert fitted.transform(fitted.inverse_transform([[0], [-2]])).tolist() == [
        [0],
        [-2],
    ]


@pytest.mark.parametrize(
    ("special_values", "message"),
    [
        ([1, 1], "all columns must be a flat list of distinct numbers"),
        ([np.nan], "Leave out NaN"),
        ({"age": 999}, r"column 'age' must be a flat list.*as in \[999\]"),
        ({999, -9}, "their order sets their codes"),
        (pd.Series({"age": 999}), "is a Series.*dict of lists"),
        ({"age": ["n/a"]}, "column 'age' must be a flat list"),
        ({"age": [1], 1: [2]}, "'age' twice"),
        ({"town": [1]}, "'town' holds text"),
        ({"height": [1]}, "special_values names the column 'height'"),
        ({"uncut": [1]}, "'uncut', which is not cut"),
    ],
)
def test_bad_special_values(special_values, message):
    rule = QuantileDiscretizer(variables=["age"], special_values=special_values)
    with pytest.raises(ValueError, match=message):
        rule.fit(X.assign(uncut=1))


@every
@pytest.mark.parametrize("target", TARGETS)
def test_the_report_is_a_group_by(discretizer, target):
    y = TARGETS[target]
    fitted = made(discretizer).fit(X, y)
    codes, report = fitted.transform(X)["age"], fitted.report()
    assert set(report.index) == {"age"}
    assert report["code"].tolist() == [*range(fitted.n_bins_[1]), -2, -3, -1]
    assert_array_equal(report["lower"], [*fitted.bin_edges_[1][:-1], 999, -9, np.nan])
    assert_array_equal(report["upper"], [*fitted.bin_edges_[1][1:], 999, -9, np.nan])
    report = report.set_index("code").sort_index()
    assert_allclose(report["share"], codes.value_counts(normalize=True).sort_index())
    if target == "two classes":
        rate = pd.Series(y == "ill").groupby(codes).mean()
        assert_allclose(report["event_rate"], rate)
        shares = pd.crosstab(codes, y, normalize="columns")
        mixed = shares[shares.all(axis=1)]
        assert_allclose(report["woe"][mixed.index], np.log(mixed["ill"] / mixed["fit"]))
    elif target != "labels":
        assert_allclose(report["mean"], pd.Series(y).groupby(codes).mean())
    if target == "quantity":
        left = y - pd.Series(y).groupby(codes).transform("mean")
        nats = np.log(y.var() / np.var(left)) / 2
    else:
        nats = mutual_info_score(codes, y.astype(str))
    assert report["bits"].sum() == pytest.approx(nats / np.log(2))


@pytest.mark.parametrize(
    "y", [None, np.c_[RISK, RISK], np.rec.fromarrays([RISK > 3, RISK])]
)
@pytest.mark.filterwarnings("error")
def test_a_y_that_is_not_needed_may_be_absent_or_several(y):
    report = QuantileDiscretizer().fit(X, y).report()
    assert list(report) == ["bin", "code", "lower", "upper", "rows", "share"]
    assert report["rows"].sum() == 1000


@pytest.mark.parametrize(
    ("y", "cause"),
    [([0, 1], "inconsistent numbers"), (np.where(RISK > 3, RISK, np.nan), "missing")],
)
def test_a_faulty_y_that_is_not_needed_is_passed_over_with_a_warning(y, cause):
    with pytest.warns(InputWarning, match=f"cannot use y.*{cause}") as caught:
        fitted = QuantileDiscretizer().fit(X, y)
    assert caught[0].filename == __file__
    pd.testing.assert_frame_equal(
        fitted.report(), QuantileDiscretizer().fit(X).report()
    )


@pytest.mark.filterwarnings("error")
def test_faulty_weights_are_not_blamed_on_y():
    with pytest.raises(ValueError, match="sample_weight is negative"):
        QuantileDiscretizer().fit(X, RISK, -WEIGHTS)


@pytest.mark.parametrize("scale", [1, 100])
def test_times_have_bits_but_no_mean(scale):
    days = 2 * (RISK * scale).round()
    dates = pd.to_datetime(days, unit="D")
    expected = QuantileDiscretizer().fit(X, days).report().drop(columns="mean")
    pd.testing.assert_frame_equal(
        QuantileDiscretizer().fit(X, dates).report(), expected
    )


@pytest.mark.parametrize(("ordered", "rates"), [(True, [0, 1]), (False, [1, 0])])
def test_the_event_of_an_ordered_categorical_is_its_later_class(ordered, rates):
    y = pd.Categorical(["good", "good", "bad", "bad"], ["good", "fair", "bad"], ordered)
    report = QuantileDiscretizer(2).fit(np.c_[:4], y).report()
    assert report["event_rate"].tolist()[:2] == rates


@pytest.mark.parametrize(
    ("weight", "odds"), [(1e-4, 101), (0.5, 101), (1, 101), (3, 301)]
)
def test_small_weights_do_not_flatten_the_woe_of_one_class(weight, odds):
    x = np.arange(100)
    fitted = OptimalDiscretizer().fit(x[:, None], x >= 50, np.full(100, weight))
    assert_allclose(fitted.report()["woe"], np.log(odds) * np.array([-1, 1, 0]))


def test_the_report_of_no_columns():
    report = QuantileDiscretizer().fit(X[["town"]]).report()
    assert (report.shape, report.index.name) == ((0, 6), "feature")


@pytest.mark.parametrize(
    "name",
    [name for version, name in ESTIMATORS if version == 1 and "Discretizer" in name],
)
def test_a_pickle_without_counts_reports_its_bounds(name):
    stored = opened(1, name)
    report = stored.report().loc["age"]
    assert report["lower"].tolist()[:-1] == stored.bin_edges_[0][:-1].tolist()
    assert report[["rows", "share"]].isna().all(axis=None)
    with pytest.raises(ValueError, match="Fit it again"):
        stored.set_params(encode="woe").transform(split(TABLES[1])[0])


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_labels(output):
    ages = pd.DataFrame({"age": [-5, 20, 39.9, 40.5, 999, None]})
    fitted = made(ManualDiscretizer([0, 20, 40.5, 100]), output, encode="labels")
    result = fitted.fit_transform(ages)
    names = ["(-inf, 20)", "[20, 40.5)", "[40.5, inf)", "999", "-9"]
    assert fitted.report()["bin"].tolist() == [*names, "missing"]
    if output == "pandas":
        assert result["age"].dtype == pd.CategoricalDtype(names, ordered=True)
    elif output == "polars":
        assert result["age"].dtype == pl.Enum(names)
    cells = pd.Series(np.asarray(result).ravel()).fillna("missing")
    assert cells.tolist() == [*np.take(names, [0, 1, 1, 2, 3]), "missing"]
    points = np.asarray(fitted.inverse_transform(result), float).ravel()
    assert_array_equal(points, [10, 30.25, 30.25, 70.25, 999, np.nan])


def test_labels_that_cannot_be_made_or_read():
    fitted = QuantileDiscretizer(encode="labels").fit(np.eye(3))
    with pytest.raises(ValueError, match="sparse matrix cannot hold labels"):
        fitted.transform(sparse.csr_array(np.eye(3)))
    with pytest.raises(ValueError, match="holds 'low', which names none of its bins"):
        fitted.inverse_transform([["low"] * 3])


@every
def test_woe_is_that_of_the_report(discretizer):
    fitted = made(discretizer, encode="woe").fit(X, TARGETS["two classes"])
    woe = pickle.loads(pickle.dumps(fitted)).transform(X)["age"]
    codes = fitted.set_params(encode="ordinal").transform(X)["age"]
    assert_array_equal(woe, fitted.report().set_index("code")["woe"][codes])


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_woe_of_a_bin_with_one_class_is_finite_and_as_small_as_its_evidence(scale):
    # Three rows with no event are little evidence beside 1 event in 1,000 rows.
    x, y = np.c_[[0, 1, 1, 2, 2, 3]], [0, 0, 1, 0, 1, 1]
    fitted = ManualDiscretizer([0, 1, 2, 3, 4], encode="woe")
    fitted.fit(x, y, sample_weight=scale * np.array([3, 999, 1, 50, 50, 2]))
    woe = fitted.transform(np.c_[[0, 1, 2, 3, np.nan]]).ravel()
    assert np.isfinite(woe).all()
    assert woe[1] < woe[0] < woe[4] == 0 < woe[3] < woe[2]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "requires y"),
        (RISK, "two classes, but y is continuous"),
        (X["town"], "two classes, but y has 3"),
        ([0, 1], "inconsistent numbers"),
    ],
)
def test_woe_needs_two_classes(y, message):
    with pytest.raises(ValueError, match=message):
        QuantileDiscretizer(encode="woe").fit(X, y)


def test_woe_has_no_inverse():
    fitted = QuantileDiscretizer(encode="woe").fit([[0], [1]], [0, 1])
    with pytest.raises(ValueError, match="no inverse"):
        fitted.inverse_transform([[0.0]])


@every
def test_a_fit_allocates_less_than_its_input(discretizer):
    rng = np.random.default_rng(0)
    wide, weights = rng.normal(size=(10_000, 100)), rng.integers(0, 3, 10_000)
    y = wide[:, 0] > 0
    clone(discretizer).fit(wide[:300, :1], y[:300])  # Loads the kernels.
    tracemalloc.start()
    clone(discretizer).fit(wide, y, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < wide.nbytes
