"""Columns that every test and ranking conditions on."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from skmb import IAMB, IAMBCV, LambdaIAMB, StableBlanket


def batches(seed, n, n_batches, width):
    """y and the first tenth of the genes follow the batch. Only the last bears on y."""
    rng = np.random.default_rng(seed)
    batch = rng.integers(n_batches, size=n)
    shift = rng.normal(size=n_batches)[batch]
    X = pd.DataFrame(rng.normal(size=(n, width))).add_prefix("g")
    X.iloc[:, : width // 10] += 2 * shift[:, None]
    y = 2 * shift + X.iloc[:, -1] + rng.normal(size=n)
    return X.assign(batch=pd.Categorical(batch)), y


@pytest.mark.parametrize(
    "selector",
    [
        IAMB(adjust_for="batch"),
        IAMB(adjust_for=[20], criterion="gaussian"),
        LambdaIAMB(adjust_for=["batch"]),
        IAMBCV(adjust_for="batch", cv=2, eps=2),
        StableBlanket(IAMB(adjust_for="batch"), n_resamples=4, threshold=1),
    ],
)
def test_it_is_never_kept_and_nor_is_what_follows_it(selector):
    X, y = batches(0, 500, 8, 20)
    report = selector.fit(X, y).report()
    assert report.loc["batch", "reason"] == "adjusted for"
    assert report.loc["batch", ["bits", "pvalue"]].isna().all()
    assert report.loc["g19", "selected"]
    assert not report.loc[["batch", "g0", "g1"], "selected"].any()


@pytest.mark.parametrize("classes", [False, True])
def test_hundreds_of_levels(classes):
    X, y = batches(0, 2000, 400, 20)
    selector = IAMB(adjust_for="batch", fdr=0.01).fit(X, y > 0 if classes else y)
    assert selector.blanket_ == ["g19"]
    assert selector.report()["bits_alone"].iloc[:19].max() < 0.01


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("how", ["include", "adjust_for"])
def test_a_ranking_takes_no_more_such_genes_than_chance(how, classes):
    counts = []
    for seed in range(12):
        X, y = batches(seed, 200, 8, 300)
        selector = IAMB(n_features_to_select=20, **{how: "batch"})
        kept = selector.fit(X, y > 0 if classes else y).get_support()
        assert kept[299]
        assert (kept.sum(), kept[300]) == (20, how == "include")
        counts.append(kept[:30].sum())
    assert np.mean(counts) <= 19 * 30 / 299 + 1  # Within one of chance.


@pytest.mark.parametrize("lazy", [False, True])
def test_batches_may_be_numbered(lazy):
    X, y = batches(0, 1000, 60, 100)
    X = X.astype({"batch": int}).iloc[:, [*range(10), 99, 100]]
    data = (dd.from_pandas(each, 3) if lazy else each for each in (X, y))
    assert IAMB(adjust_for="batch", fdr=0.01).fit(*data).blanket_ == ["g99"]


def test_a_ranking_knows_numbered_batches():
    X, y = batches(0, 400, 20, 100)
    selector = IAMB(adjust_for="batch", n_features_to_select=10)
    assert selector.fit(X.astype({"batch": int}), y).get_support()[:10].sum() <= 2


def test_what_cannot_be_done_is_an_error():
    X, y = batches(0, 2500, 8, 3)
    with pytest.raises(ValueError, match=r"include and adjust_for both hold \['g0'\]"):
        IAMB(include="g0", adjust_for="g0").fit(X, y)
    with pytest.raises(ValueError, match=r"'id' has over 2000 levels.* groups"):
        IAMB(adjust_for="id").fit(X.assign(id=pd.Categorical(range(2500))), y)
