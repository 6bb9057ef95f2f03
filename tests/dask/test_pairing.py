"""Each row meets its own y and weight, and each column is read under its own name."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skmb import IAMB, MDLPDiscretizer, QuantileDiscretizer

RNG = np.random.default_rng(0)
DATA = pd.DataFrame(RNG.integers(0, 3, (600, 4)), columns=["a", "b", "key", "w"])
DATA["y"] = DATA["a"] > 0
KEYS = pd.DataFrame({"key": range(3)})
FEATURES = ["a", "b"]

REORDERED = {
    "shuffle": lambda frame: frame.shuffle("key"),
    "sort": lambda frame: frame.sort_values("key"),
    "merge": lambda frame: frame.merge(dd.from_pandas(KEYS, 3), broadcast=False),
}
reordered = pytest.mark.parametrize("reorder", REORDERED.values(), ids=REORDERED)


def scores(X, y, weights=None):
    return IAMB(criterion="table").fit(X, y, weights).scores_


@pytest.fixture
def lazy():
    return dd.from_pandas(DATA, 3)


@reordered
def test_columns_of_one_reordered_frame_are_paired(reorder, lazy):
    frame = reorder(lazy)
    expected = scores(DATA[FEATURES], DATA["y"], DATA["w"])
    assert_allclose(scores(frame[FEATURES], frame["y"], frame["w"]), expected)


@reordered
@pytest.mark.parametrize(
    "apart",
    [
        lambda frame, X, y: (X, y.compute()),
        lambda frame, X, y: (X, y.to_dask_array(lengths=True)),
        lambda frame, X, y: (X, y, np.ones(600)),
        lambda frame, X, y: (X, y, frame["w"].values),
        lambda frame, X, y: (X.values, y.values),
        lambda frame, X, y: (X, dd.from_pandas(DATA["y"], X.npartitions)),
        lambda frame, X, y: (X, frame.shuffle("b")["y"]),
        lambda frame, X, y: (dd.from_pandas(DATA[FEATURES], 2), y),
    ],
)
def test_rows_that_may_be_in_another_order_are_refused(reorder, apart, lazy):
    frame = reorder(lazy)
    with pytest.raises(ValueError, match=r"Put y( and sample_weight)? in the frame"):
        scores(*apart(frame, frame[FEATURES], frame["y"]))


def test_steps_that_keep_the_order_are_not_refused(lazy):
    expected = scores(DATA[FEATURES], DATA["y"])
    assert_allclose(scores(lazy.merge(KEYS)[FEATURES], DATA["y"]), expected)
    assert_allclose(scores(lazy[FEATURES] * lazy["key"].nunique(), lazy["y"]), expected)


def test_a_discretizer_that_needs_no_y_fits_on_shuffled_rows(lazy):
    with pytest.warns(UserWarning, match="cannot use y.*cannot be paired"):
        fitted = QuantileDiscretizer().fit(lazy.shuffle("key")[FEATURES], DATA["y"])
    expected = QuantileDiscretizer().fit(DATA[FEATURES])
    pd.testing.assert_frame_equal(fitted.report(), expected.report())


INDEXES = {
    "split": RNG.permutation(800)[:600],
    "permuted": RNG.permutation(600),
    "repeated": RNG.integers(0, 50, 600),
    "text": RNG.permutation(600).astype(str),
}


@pytest.mark.parametrize("n_partitions", [1, 3])
@pytest.mark.parametrize("index", INDEXES)
def test_series_in_memory_follow_the_sort_of_from_pandas(index, n_partitions):
    data = DATA.set_axis(INDEXES[index])
    X, y, weights = data[FEATURES], data["y"], data["w"]
    lazy = dd.from_pandas(data, n_partitions)
    expected = scores(X, y, weights)
    assert_allclose(scores(lazy[FEATURES], y, weights), expected)
    assert_allclose(scores(lazy[FEATURES], lazy["y"], weights), expected)
    found = MDLPDiscretizer().fit(lazy[FEATURES], y).report()
    pd.testing.assert_frame_equal(found, MDLPDiscretizer().fit(X, y).report())


@pytest.mark.parametrize("bare", [np.asarray, list, lambda v: v.reset_index(drop=True)])
def test_vectors_without_the_index_that_from_pandas_sorted_are_refused(bare):
    data = DATA.set_axis(INDEXES["permuted"])
    X, y = dd.from_pandas(data[FEATURES], 3), data["y"]
    with pytest.raises(ValueError, match=r"Put y in the frame.*sort=False"):
        scores(X, bare(y))
    with pytest.raises(ValueError, match="Put sample_weight in the frame"):
        scores(X, y, bare(data["w"]))
    unsorted = dd.from_pandas(data[FEATURES], 3, sort=False)
    assert_allclose(scores(unsorted, bare(y)), scores(data[FEATURES], y))


def test_sorts_that_leave_the_pairs_alone(lazy):
    expected = scores(DATA[FEATURES], DATA["y"])
    split = dd.from_pandas(DATA.set_axis(INDEXES["split"]), 3)
    assert_allclose(scores(split[FEATURES], split["y"].compute()), expected)
    looked_up = lazy.merge(KEYS[::-1])[FEATURES]
    assert_allclose(scores(looked_up, DATA["y"].to_numpy()), expected)


TIMES = {
    "dates": lambda days: pd.to_datetime(days, unit="D"),
    "zoned": lambda days: pd.to_datetime(days, unit="D", utc=True),
    "durations": lambda days: pd.to_timedelta(days, unit="D"),
}


@pytest.mark.parametrize("options", [{}, {"dtype_backend": "pyarrow"}], ids=str)
@pytest.mark.parametrize("units", [("ns", "us"), ("ms", "ns")], ids=str)
@pytest.mark.parametrize("kind", TIMES)
def test_files_with_times_in_different_units(kind, units, options, tmp_path):
    times = DATA[["a", "b"]].assign(y=DATA["a"] + DATA["w"]).apply(TIMES[kind])
    for k, unit in enumerate(units):
        part = times[k::2].apply(lambda each, unit=unit: each.dt.as_unit(unit))
        part.to_parquet(tmp_path / f"{k}.parquet", index=False)
    table = dd.read_parquet(tmp_path, **options)
    expected = scores(times[FEATURES], times["y"])
    assert_allclose(scores(table[FEATURES], table["y"]), expected)


def test_a_date_beyond_the_declared_unit():
    near = pd.DataFrame({"day": np.array(["2020", "2021"], "datetime64[ns]")})
    far = pd.DataFrame({"day": np.array(["2020", "9999"], "datetime64[us]")})
    lazy, y = partitions(*(pd.concat([each] * 9) for each in (near, far))), [0, 1] * 18
    with pytest.raises(ValueError, match=r"'day' has times in several units.*astype"):
        scores(lazy, y)
    assert scores(lazy.astype("datetime64[us]"), y) == pytest.approx([1], abs=0.1)


def partitions(*parts):
    return dd.from_map(
        parts.__getitem__, [0, 1], meta=parts[0][:0], enforce_metadata=False
    )


def test_columns_are_read_by_name():
    X = DATA[FEATURES] * [1, 10]
    lazy = partitions(X[:300], X[300:][FEATURES[::-1]])
    for y in (DATA["y"], dd.from_pandas(DATA["y"], 2)):
        assert_allclose(scores(lazy, y), scores(X, DATA["y"]))
    found = QuantileDiscretizer().fit_transform(lazy).compute()
    assert (found.to_numpy() == DATA[FEATURES].to_numpy()).all()


def test_a_partition_that_lacks_a_column():
    lazy = partitions(DATA[FEATURES][:300], DATA[["a", "key"]][300:])
    with pytest.raises(ValueError, match=r"lacks the columns \['b'\]"):
        scores(lazy, DATA["y"])
