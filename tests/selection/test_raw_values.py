"""Values whose type hides what they are."""

import datetime
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skmb import IAMB, IAMBCV, BlanketGraph, BlanketSearch, StableBlanket

SIZE = pd.Series(np.random.default_rng(0).permutation(300))
DAY = pd.Timestamp("2020-01-01") + pd.to_timedelta(SIZE, "D")
Y = SIZE > 150
UNPARSED = {
    "numbers": SIZE.astype(str),
    "a stray cell": (SIZE / 7).astype(object).mask(SIZE == 5, "n/a"),
    "ISO dates": DAY.dt.strftime("%Y-%m-%d %H:%M"),
    "other dates": DAY.dt.strftime("%d/%m/%Y"),
}


def messages(estimator, X, y=Y):
    """Return what a fit says about text."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        estimator.fit(X, y)
    return [str(w.message) for w in caught if "stored as text" in str(w.message)]


@pytest.mark.parametrize("kind", UNPARSED)
def test_unparsed_text_is_named(kind):
    X = pd.DataFrame({"fine": SIZE, "raw": UNPARSED[kind]})
    (message,) = messages(IAMB(), X)
    assert "['raw']" in message
    (message,) = messages(IAMB(), X[["fine"]], X["raw"])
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
