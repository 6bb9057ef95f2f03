"""A fit on partitions gives what a fit in memory gives."""

import pickle
import subprocess
import sys

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

import skmb
from skmb import IAMB, LambdaIAMB
from skmb._dask import _contingency, _summary
from skmb.datasets import make_discrete_network
from skmb.exceptions import InputWarning
from tests.dask.same import assert_same

both = pytest.mark.parametrize("criterion", ["table", "gaussian"])


@pytest.fixture(scope="module")
def numbers():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(1200, 6))
    X[:, 3:] = X[:, 3:] > 0.5
    return X, X[:, 0] + 2 * X[:, 4] + rng.normal(size=1200)


@both
@pytest.mark.parametrize("target", ["continuous", "text"])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_raw_table(criterion, target, weighted, raw, cut):
    X, y = raw
    if target == "text":
        y = pd.qcut(y, 3, ["low", "middle", "high"]).astype(str)
    data = [X, y]
    if weighted:
        weights = np.random.default_rng(0).random(len(X)) * 3
        weights[:10] = weights[::7] = 0
        data.append(pd.Series(weights))
    assert_same(IAMB(criterion=criterion), map(cut, data), data)


@pytest.mark.parametrize(
    "selector",
    [
        LambdaIAMB(criterion="table", lam=0.2),
        LambdaIAMB(criterion="gaussian", lam=0.2, include="constant"),
        IAMB(0.05, alpha=None, max_features=3, exclude=["wide"]),
        IAMB(criterion="table", include=["grade", "blank"], discrete_features=["date"]),
        IAMB(criterion="gaussian", discrete_features=False, exclude="large"),
    ],
    ids=repr,
)
def test_parameters(selector, raw, cut):
    assert_same(selector, map(cut, raw), raw)


def test_counts_dealt_over_many_tasks(monkeypatch):
    monkeypatch.setattr(_contingency, "_CELLS_A_SHARE", 4000)
    data, _ = make_discrete_network(3000, 12, random_state=0)
    X, y = data.iloc[:, 1:], data.iloc[:, 0]
    lazy = dd.from_pandas(X, npartitions=3), dd.from_pandas(y, npartitions=3)
    assert_same(IAMB(criterion="table", include=[0, 1, 2, 3, 4]), lazy, (X, y))


def test_seventy_members_do_not_overflow_the_joint_code():
    rng = np.random.default_rng(0)
    X = np.tile(rng.integers(0, 2, (40, 72)), (10, 1))
    # Pairs of rows that differ in the first column alone.
    X[:, 0], X[:, 71] = rng.integers(0, 2, (2, 400))
    y = X[:, 0] ^ X[:, 71]
    selector = IAMB(0.1, alpha=None, include=list(range(70)), weight_type="repeats")
    assert_same(selector, (da.from_array(X), y), (X, y))


@pytest.mark.parametrize("n_partitions", [1, 20])
def test_quantile_bins_are_exact(n_partitions):
    rng, n = np.random.default_rng(0), 60_000
    z = rng.normal(size=n)
    columns = [z, np.sort(z), np.maximum(z, 0), np.minimum(z, -1), np.exp(50 * z)]
    columns += [np.where(abs(z) < 0.44, 0, z), np.where(z > 0, np.inf, z), z.round(2)]
    X, y = np.column_stack(columns), z + rng.normal(size=n)
    weights = rng.pareto(1, n)
    lazy = da.from_array(X, (n // n_partitions, -1)), y, weights
    assert_same(IAMB(criterion="table", max_features=1), lazy, (X, y, weights))


def test_gaussian_at_extreme_scales(numbers):
    X, y = numbers
    X = X * [1e300, 1e-300, 1, 1, 1, 1] + [0, 0, 1e6, 0, 0, 0]
    assert_same(IAMB(criterion="gaussian"), (da.from_array(X, (300, 6)), y), (X, y))


def unknown_chunks(array, chunks):
    return dd.from_array(array, chunks).to_dask_array()


LAYOUTS = {
    "blocks": lambda X, y: (da.from_array(X, (500, 4)), da.from_array(y, 170)),
    "empty chunks": lambda X, y: (
        da.from_array(X, ((0, 700, 0, 500, 0), 6)),
        da.from_array(y, ((0, 700, 500, 0),)),
    ),
    "unknown chunks": lambda X, y: (
        unknown_chunks(X, 500),
        unknown_chunks(y, 700),
    ),
    "sparse": lambda X, y: (da.from_array(X, (500, 6)).map_blocks(sparse.csr_array), y),
    "objects": lambda X, y: (da.from_array(X.astype(object), (500, 6)), y.tolist()),
    "frame, array": lambda X, y: (dd.from_array(X, 500), da.from_array(y[:, None], 70)),
    "frame, series": lambda X, y: (dd.from_array(X, 500), dd.from_array(y, 170)),
    "taken columns": lambda X, y: (da.from_array(X[:, ::-1])[:, [5, 4, 3, 2, 1, 0]], y),
    "array, pandas": lambda X, y: (da.from_array(X, (500, 6)), pd.Series(y)),
}


@both
@pytest.mark.parametrize("layout", LAYOUTS)
def test_rows_are_paired_by_position(criterion, layout, numbers):
    assert_same(IAMB(criterion=criterion), LAYOUTS[layout](*numbers), numbers)


def test_a_scalar_weight(numbers):
    X, y = numbers
    assert_same(IAMB(criterion="table"), (da.from_array(X), y, 2.0), (X, y, 2.0))


def test_categories_that_differ_between_partitions(raw, cut):
    X = raw[0][["text", "large", "float"]].assign(large=lambda X: X["large"] - 2**53)
    y = (raw[1] > 1) + 2 * X["large"]
    lazy = cut(X).astype({"text": "category", "large": "category"})
    target = cut(y, (0.1, 0.5, 1)).astype("category")
    assert_same(IAMB(criterion="table"), (lazy, target), (X, y))


@pytest.mark.parametrize("shuffled", [False, True])
def test_columns_of_one_parquet_table(shuffled, raw, tmp_path):
    X, y = raw
    dd.from_pandas(X.assign(outcome=y), npartitions=9).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    table = table.shuffle("count") if shuffled else table
    lazy = table.drop(columns="outcome"), table["outcome"]
    assert_same(IAMB(criterion="gaussian"), lazy, raw)


def test_a_fitted_selector_holds_nothing_of_dask(raw, cut):
    stored = pickle.dumps(IAMB(criterion="table", max_features=1).fit(*map(cut, raw)))
    assert b"dask" not in stored


@both
def test_what_reaches_the_client_does_not_grow_with_the_rows(criterion):
    def fetched(n_rows):
        sizes = []

        def recording(graph, keys, **options):
            results = dask.get(graph, keys, **options)
            sizes.append(len(pickle.dumps(results)))
            return results

        X = np.random.default_rng(0).normal(size=(n_rows, 3))
        lazy = da.from_array(X, (n_rows // 4, 3))
        with dask.config.set(scheduler=recording):
            IAMB(criterion=criterion, max_features=1).fit(lazy, lazy[:, 0])
        return max(sizes)

    assert fetched(200_000) < 1.2 * fetched(20_000) < 60_000


def test_importing_skmb_does_not_import_dask():
    check = "import skmb, sys; sys.exit('dask' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def never(*args, **kwargs):
    raise AssertionError("Something was computed.")


@pytest.mark.parametrize(
    ("estimator", "error", "message"),
    [
        (IAMB(criterion="table", learn_graph=True), ValueError, "learn_graph=False"),
        (IAMB(criterion="table", include="age"), ValueError, "names the column 'age'"),
        (skmb.IAMBCV(criterion="table"), TypeError, "IAMB and LambdaIAMB"),
        (skmb.BlanketSearch(), TypeError, "IAMB and LambdaIAMB"),
        (skmb.StableBlanket(), TypeError, "IAMB and LambdaIAMB"),
    ],
    ids=str,
)
def test_refusals_compute_nothing(estimator, error, message, raw, cut):
    X, y = map(cut, raw)
    with dask.config.set(scheduler=never), pytest.raises(error, match=message):
        estimator.fit(X, y)


def test_bad_shapes_compute_nothing(raw, cut):
    (X, y), fit = raw, IAMB(criterion="table").fit
    lazy_X, lazy_y = map(cut, raw)
    times = np.ones(len(y), [("event", bool), ("time", float)])
    cases = [
        ((X, lazy_y), TypeError, "y is a Dask collection"),
        ((X, y, lazy_y), TypeError, "sample_weight is a Dask collection"),
        ((lazy_X, None), ValueError, "requires y"),
        ((lazy_X, lazy_X), ValueError, "13 columns.*Fit once for each target"),
        ((lazy_X, X), ValueError, "13 columns.*Fit once for each target"),
        ((lazy_X, times), ValueError, "Survival times.*Fit in memory"),
        ((lazy_X, da.from_array(times)), ValueError, "Survival times"),
        ((lazy_X, lazy_y, lazy_X), ValueError, "sample_weight should be a Dask Series"),
        ((lazy_y, lazy_y), ValueError, "not a 2-D table"),
        ((dask.delayed(X), y), ValueError, "not a 2-D table"),
        ((lazy_X[[]], lazy_y), ValueError, "no columns"),
        ((unknown_chunks(np.eye(2), 1).T, y), ValueError, "compute_chunk_sizes"),
    ]
    for arguments, error, message in cases:
        with dask.config.set(scheduler=never), pytest.raises(error, match=message):
            fit(*arguments)
    with pytest.raises(ValueError, match="groups is not offered on Dask"):
        fit(lazy_X, lazy_y, groups=lazy_y)


def test_bad_rows(raw, cut):
    X, y = raw[0][["float", "flag"]], raw[1]
    mixed = np.array([[1], [2], ["a"], ["b"]], object)
    cases = [
        ((cut(X), cut(y.mask(y > 6))), "y has missing values"),
        ((cut(X), cut(y * 0)), "only one class"),
        ((cut(X[:0]), cut(y[:0])), "no rows"),
        ((cut(X), y[1:]), "inconsistent numbers of samples: 3000 rows and 2999"),
        ((cut(X, (0.5, 1)), cut(y, (0.4, 1))), "partitions match"),
        ((cut(X), cut(y), cut(y)), "sample_weight is negative"),
        ((cut(X), cut(y), cut(y * 0)), "zero in every row"),
        ((cut(X), cut(y), np.ones(5)), "X and sample_weight have inconsistent"),
        ((cut(X.fillna(np.inf)), cut(y)), "'float' holds infinity"),
        ((da.from_array(mixed, 2), [0, 1, 0, 1]), "0 holds numbers in some partitions"),
    ]
    for arguments, message in cases:
        with pytest.raises(ValueError, match=message):
            IAMB(criterion="gaussian").fit(*arguments)


def test_warnings(raw, cut):
    X, y = cut(raw[0][["float", "wide"]]), cut(raw[1])
    selector = IAMB(criterion="table", min_features=1, max_features=1, exclude="wide")
    with pytest.warns(InputWarning, match="count as repeats"):
        clone(selector).set_params(weight_type="repeats").fit(X, y, 1 / 3000)
    with pytest.warns(InputWarning, match="count as 60000 repeated rows"):
        selector.fit(X.assign(float=X["float"] > 0), y > 0, 20)
    with pytest.warns(InputWarning, match=r"stored as text in 1 column.*wide"):
        selector.set_params(exclude=None).fit(X, y)
    own_order = X.astype({"wide": pd.CategoricalDtype(ordered=True)})
    with pytest.warns(InputWarning, match=r"\['wide'\] have different ordered"):
        selector.fit(own_order, y)


def test_an_identifier_is_not_gathered(monkeypatch, raw, cut):
    monkeypatch.setattr(_summary, "MAX_LEVELS", 299)
    with pytest.raises(ValueError, match=r"'wide' has more than 299 levels.*exclude"):
        IAMB(criterion="table").fit(*map(cut, raw))
    assert_same(IAMB(criterion="gaussian", exclude="wide"), map(cut, raw), raw)
