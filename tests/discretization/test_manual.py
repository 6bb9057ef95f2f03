"""Groups of levels that the user lists."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from skmb import ManualDiscretizer, OptimalDiscretizer
from tests.discretization.test_scorecard import loans
from tests.test_public import reopened

X = pd.DataFrame({"town": [*"cabdeea", None], "age": [5, 20, 30, 40, 9, 60, 70, 80]})
GIVEN = {"town": [["c"], ["b", "a", "z"]], "age": [0, 18, 99]}


@pytest.mark.parametrize(
    "convert",
    [
        pd.DataFrame,
        pl.from_pandas,
        lambda X: X.astype({"town": pd.CategoricalDtype([*"fedcba"], ordered=True)}),
        lambda X: dd.from_pandas(X, 3),
    ],
    ids=["text", "polars", "categories", "dask"],
)
def test_groups_have_their_order_and_unlisted_levels_come_last(convert):
    bins = reopened(ManualDiscretizer(GIVEN).fit(convert(X)))
    codes = np.asarray(bins.transform(convert(X)))
    assert codes.T.tolist() == [[0, 1, 1, 2, 2, 2, 1, -1], [0, 1, 1, 1, 0, 1, 1, 1]]
    assert bins.groups_ == {"town": [["c"], ["b", "a", "z"], ["e", "d"]]}
    assert bins.n_bins_.tolist() == [3, 2]
    report = bins.report().loc["town"]
    assert report["bin"].tolist() == ["{c}", "{b, a, z}", "other", "missing"]
    assert report["rows"].tolist() == [1, 3, 3, 1]
    assert GIVEN["town"] == [["c"], ["b", "a", "z"]]


@pytest.mark.parametrize("encode", ["ordinal", "labels"])
def test_a_group_comes_back_as_its_first_level(encode):
    bins = ManualDiscretizer(GIVEN, encode=encode).set_output(transform="pandas")
    back = bins.inverse_transform(bins.fit_transform(X))["town"]
    assert back.fillna("-").tolist() == [*"cbbeeeb-"]
    back = bins.inverse_transform(bins.fit(X[:3]).transform(X))["town"]
    assert back.fillna("-").tolist() == [*"cbb---b-"]


def test_a_column_without_values_takes_groups():
    bins = ManualDiscretizer(GIVEN).fit(X.assign(town=None))
    assert bins.transform(X)[:, 0].tolist() == [0, 1, 1, 2, 2, 2, 1, -1]


def test_categories_of_numbers_take_groups():
    ages = X[["age"]].astype("category")
    bins = ManualDiscretizer({"age": np.array([[80, 5], [9, 20]])}).fit(ages)
    assert bins.transform(ages).ravel().tolist() == [0, 1, 2, 2, 1, 2, 2, 0]


def test_a_fitted_grouping_can_be_copied_and_changed():
    X, y = loans()
    optimal = OptimalDiscretizer(2, variables="all", encode="woe").fit(X, y)
    expected = optimal.transform(X)
    given = optimal.groups_ | dict(zip(["x0", "x1"], optimal.bin_edges_, strict=False))
    manual = ManualDiscretizer(given, encode="woe")
    assert_array_equal(manual.fit_transform(X, y), expected)

    given["job"][1].remove("a")
    given["job"].append(["a"])
    woe = manual.fit(X, y).transform(X[:2].assign(job=["a", "unseen"]))[:, 2]
    is_a = X["job"] == "a"
    assert woe == pytest.approx([np.log(is_a[y].mean() / is_a[~y].mean()), 0])
    assert_array_equal(optimal.transform(X), expected)


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        ({"town": ["a", "b"]}, "'town' holds text.*Make each group a list"),
        ({"town": [["a"], "b"]}, "'town' holds text.*Make each group a list"),
        ({"town": [{"a", "b"}]}, "'town' holds text.*Make each group a list"),
        ({"town": []}, "'town' holds text.*Make each group a list"),
        ({"town": [["a"], []]}, "'town' include an empty one. Leave it out"),
        ({"town": [["a"], ["b", "a"]]}, "'town' list 'a' twice. Keep it in one"),
        ({"town": [["a", None]]}, "'town' list None. Leave it out"),
        ({"town": [["a", ["b"]]]}, r"'town' list \['b'\], which is no level"),
        ({"age": [[5, 9], [20]]}, "'age' must be a flat list.*astype"),
    ],
)
def test_bad_groups_are_refused_before_any_row_is_read(edges, message):
    def never(*args, **kwargs):
        raise AssertionError("Something was computed.")

    lazy = dd.from_pandas(X, 2)
    for table in X, lazy:
        with dask.config.set(scheduler=never), pytest.raises(ValueError, match=message):
            ManualDiscretizer(edges).fit(table, table["age"])


def test_groups_take_no_special_values():
    with pytest.raises(ValueError, match=r"'town' holds text.*no special_values"):
        ManualDiscretizer(GIVEN, special_values={"town": [0]}).fit(X)
