"""Values whose type hides what they are."""

import datetime
import warnings

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from skmb import (
    IAMB,
    IAMBCV,
    BlanketGraph,
    BlanketSearch,
    MDLPDiscretizer,
    StableBlanket,
)
from skmb.exceptions import InputWarning

SIZE = pd.Series(np.random.default_rng(0).permutation(300))
DAY = pd.Timestamp("2020-01-01") + pd.to_timedelta(SIZE, "D")
Y = SIZE > 150
UNPARSED = {
    "numbers": SIZE.astype(str),
    "a stray cell": (SIZE / 7).astype(object).mask(SIZE == 5, "n/a"),
    "day first": DAY.dt.strftime("%d/%m/%Y"),
    "month first": DAY.dt.strftime("%m/%d/%Y"),
    "a short year": DAY.dt.strftime("%y-%m-%d"),
    "dates and a stray cell": DAY.dt.strftime("%b %d, %Y").mask(SIZE == 5, "unknown"),
    "dates and a wrong one": DAY.dt.strftime("%Y-%m-%d").mask(SIZE == 5, "2020-02-31"),
    "dates in both ways": DAY.dt.strftime("%Y-%m-%d").mask(SIZE == 5, "01/02/2020"),
}
FORMATS = ["%Y-%m-%d", "%b %d, %Y", "%d %B %Y", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%SZ"]
FRAMES = {
    "pandas": pd.DataFrame,
    "objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "array": lambda columns: pd.DataFrame(columns).to_numpy(),
    "arrow-backed": lambda columns: pa.table(columns).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "polars": pl.DataFrame,
    "pyarrow": pa.table,
}
SELECTORS = [IAMB(), IAMBCV(eps=2, cv=2), StableBlanket(n_resamples=3), BlanketSearch()]
strict = pytest.mark.filterwarnings(
    "error::skmb.exceptions.InputWarning", "ignore:y follows from"
)


def messages(estimator, X, y=Y):
    """Return what a fit says about text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        estimator.fit(X, y)
    assert all(w.category.__module__ == "skmb.exceptions" for w in caught)
    return [str(w.message) for w in caught if "stored as text" in str(w.message)]


@pytest.mark.parametrize("kind", UNPARSED)
def test_unparsed_text_is_named(kind):
    X = pd.DataFrame({"fine": SIZE, "raw": UNPARSED[kind]})
    (message,) = messages(IAMB(), X)
    assert "['raw']" in message
    twice = pd.concat([X, X])
    (message,) = messages(IAMB(weight_type="repeats"), twice[["fine"]], twice["raw"])
    assert "as text in y" in message


@pytest.mark.parametrize(
    "estimator",
    [
        IAMBCV(eps=2, cv=2),
        StableBlanket(n_resamples=3),
        BlanketSearch(),
        BlanketGraph(IAMB()),
    ],
)
def test_every_estimator_warns_of_it_once(estimator):
    X = pl.DataFrame({"a": Y.tolist(), "raw": UNPARSED["numbers"].tolist()})
    assert len(messages(estimator, X)) == 1


def test_text_that_is_meant_as_labels_passes():
    text = UNPARSED["numbers"]
    X = pd.DataFrame(
        {"id": "n" + text, "zip": text.astype("category"), "few": text.str[0]}
    )
    assert messages(IAMB(), X) == []
    assert messages(IAMB(exclude="raw"), X.assign(raw=text)) == []
    assert messages(IAMB(discrete_features=True), X.assign(raw=text)) == []


@pytest.mark.parametrize(
    "times",
    [DAY.dt.to_period("D"), SIZE.map(lambda i: datetime.time(*divmod(i, 60)))],
    ids=["period", "time of day"],
)
def test_times_keep_their_order(times):
    fits = [IAMB().fit(c.mask(SIZE < 9).to_frame("t"), Y) for c in (times, SIZE)]
    assert fits[0].blanket_ == ["t"]
    assert fits[0].scores_ == pytest.approx(fits[1].scores_)


def test_inverse_transform_takes_what_transform_gives():
    X = pd.DataFrame({"size": SIZE.mask(SIZE < 9), "out": 1, "day": DAY})
    selector = IAMB(include=["size", "day"]).set_output(transform="pandas").fit(X, Y)
    restored = pd.DataFrame(selector.inverse_transform(selector.transform(X)))
    assert restored[0].astype(float).equals(X["size"])
    assert restored[2].tolist() == DAY.tolist()
    assert (restored[1] == 0).all()


@strict
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("spelling", FORMATS)
def test_dates_as_text_are_dates_and_come_back_as_text(spelling, frame):
    days = DAY.mask(SIZE % 40 == 0)
    text = [None if day is pd.NaT else day.strftime(spelling) for day in days]
    X = FRAMES[frame]({"rest": (SIZE % 3).tolist(), "day": text})
    selector = IAMB().fit(X, Y)
    expected = IAMB().fit(pd.DataFrame({"rest": SIZE % 3, "day": days}), Y)
    assert selector.get_support().tolist() == [False, True]
    assert selector.scores_ == pytest.approx(expected.scores_)
    kept = selector.transform(X)[:, 0]
    assert [cell if isinstance(cell, str) else None for cell in kept] == text


@strict
def test_the_first_date_does_not_set_the_format():
    # "May" is also a month's full name, and a program may leave out a time of 0:00.
    order = np.argsort(DAY.dt.month != 5, kind="stable")
    stamps = (DAY + pd.to_timedelta(SIZE % 2, "h")).astype(str)
    for text in DAY.dt.strftime("%b %d, %Y"), stamps.str.removesuffix(" 00:00:00"):
        assert IAMB().fit(text[order].to_frame("day"), Y[order]).blanket_ == ["day"]


@strict
@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
def test_every_selector_reads_dates_in_X_and_y(selector):
    noise = np.random.default_rng(1).normal(0, 20, len(SIZE))
    X = pd.DataFrame({"day": DAY.dt.strftime("%b %d, %Y"), "size": SIZE + noise})
    before, selector = X.copy(), clone(selector)
    assert selector.fit(X[["day"]], X["size"]).blanket_ == ["day"]
    assert selector.fit(X[["size"]], X["day"]).blanket_ == ["size"]
    assert selector.target_type_ == "continuous"
    assert X.equals(before)


@strict
@pytest.mark.parametrize("selector", [None, IAMB()])
def test_a_graph_reads_dates(selector):
    flipped = np.random.default_rng(1).random(len(Y)) < 1 / 9
    X = pd.DataFrame({"day": DAY.astype(str), "late": Y ^ flipped})
    assert BlanketGraph(selector).fit(X).blankets_["late"] == ["day"]


@strict
def test_dates_pass_through_a_discretizer_as_they_came():
    X = pd.DataFrame({"day": DAY.astype(str), "size": SIZE})
    binned = MDLPDiscretizer().set_output(transform="pandas").fit_transform(X, Y)
    assert binned["day"].equals(X["day"])
    assert IAMB(exclude="size").fit(binned, Y).blanket_ == ["day"]


@pytest.mark.parametrize(
    "cells",
    [
        DAY.astype(str).astype("category"),
        (1700 + SIZE).astype(str),
        "May " + SIZE.astype(str),
    ],
    ids=["categories", "four digits", "no year"],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_only_looks_like_dates_stays_labels(cells):
    assert IAMB().fit(cells.to_frame("x"), Y).discrete_features_.all()


def test_all_partitions_read_dates_as_labels():
    X = pd.DataFrame({"size": SIZE, "raw": UNPARSED["dates and a stray cell"], "y": Y})
    lazy = dd.from_pandas(X, npartitions=3)
    selector = IAMB(criterion="table")
    (message,) = messages(selector, lazy[["size", "raw"]], lazy["y"])
    assert "['raw']" in message
    assert selector.discrete_features_.tolist() == [False, True]


@strict
@pytest.mark.parametrize("ordered", [True, False])
@pytest.mark.parametrize("levels", [[f"{i * 7 % 60}" for i in range(60)], range(60)])
def test_an_arrow_dictionary_is_a_category(levels, ordered):
    X = pd.DataFrame({"grade": pd.Categorical.from_codes(SIZE // 5, levels, ordered)})
    X = X.mask(SIZE % 50 == 0)
    arrow = pa.table(X).to_pandas(types_mapper=pd.ArrowDtype)
    y = SIZE + np.random.default_rng(1).normal(0, 50, len(SIZE))
    selector = IAMB(min_features=1).set_output(transform="pandas").fit(arrow, y)
    expected = IAMB(min_features=1).fit(X, y)
    assert selector.discrete_features_.all()
    assert selector.scores_ == pytest.approx(expected.scores_)
    assert selector.transform(arrow).equals(arrow)


@pytest.mark.parametrize("selector", SELECTORS, ids=repr)
@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_y_that_names_its_rows_is_refused(selector, dtype):
    names = ("n" + SIZE.astype(str)).astype(dtype)
    with pytest.raises(
        ValueError, match="y holds a different label in each of its 300"
    ):
        clone(selector).fit(SIZE.to_frame(), names)


def test_so_is_one_of_several_targets():
    with pytest.raises(ValueError, match=r"y's column 'size'.*pd\.to_numeric"):
        IAMB().fit(SIZE.to_frame(), pd.DataFrame({"big": Y, "size": SIZE.astype(str)}))


def test_a_table_of_frequencies_may_have_one_row_for_each_class():
    selector = IAMB(weight_type="repeats")
    assert selector.fit([[0], [0], [1]], ["a", "b", "c"], [40, 50, 60]).blanket_ == [0]


@pytest.mark.filterwarnings("ignore::skmb.exceptions.EmptyWarning")
@pytest.mark.parametrize("estimator", [*SELECTORS, MDLPDiscretizer()], ids=repr)
def test_a_y_in_another_order_warns_once(estimator):
    with pytest.warns(InputWarning, match=r"index of y.*y\.loc\[X\.index\]") as caught:
        clone(estimator).fit(SIZE.to_frame(), Y.sample(frac=1, random_state=0))
    assert sum(w.category is InputWarning for w in caught) == 1


@pytest.mark.parametrize("name", ["sample_weight", "groups"])
@pytest.mark.parametrize("index", [SIZE, DAY, [SIZE // 9, SIZE % 9]])
def test_so_do_weights_and_groups(name, index):
    X = pd.DataFrame({"size": SIZE, "other": 1 + SIZE % 9}).set_index(index)
    with pytest.warns(InputWarning, match=f"index of {name}"):
        IAMB().fit(X[["size"]], Y.to_numpy(), **{name: X["other"].sort_index()})


@strict
@pytest.mark.parametrize("index", [SIZE + 1, DAY, [SIZE, SIZE]])
def test_an_index_that_is_the_same_or_unrelated_passes(index):
    X = SIZE.to_frame("size").set_index(index)
    for y in Y, Y.set_axis(X.index):
        assert IAMB().fit(X, y).blanket_ == ["size"]
