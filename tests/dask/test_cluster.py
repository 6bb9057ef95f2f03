"""Fits on two worker processes."""

import time
from collections import Counter

import dask
import dask.dataframe as dd
import joblib
import pytest
from dask.distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from skmb import IAMB, MDLPDiscretizer, QuantileDiscretizer
from skmb._dask import _contingency
from skmb._dask._sample import PartitionedSample


# One test, so that parallel runs of the suite start one cluster and not several.
def test_on_two_worker_processes(raw, tmp_path, monkeypatch):
    X = raw[0].round({"float": 2, "inflated": 2}).drop(columns=["wide", "grade"])
    y = raw[1] > 1
    dd.from_pandas(X.assign(outcome=y), npartitions=4).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    lazy = table.drop(columns="outcome"), table["outcome"]
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        check_same(make_pipeline(IAMB(criterion="gaussian")), lazy, (X, y))
        steps = make_pipeline(MDLPDiscretizer(), IAMB(criterion="table"))
        check_same(steps, lazy, (X, y))
        with dask.config.set(scheduler="threads"):
            check_same(make_pipeline(IAMB(max_features=1)), lazy, (X, y))
        check_batches(client, monkeypatch, X[["float", "flag", "text"]], y)
        check_grid_search(client, X[["float", "flag", "late"]], y)
        check_restart(client, monkeypatch, lazy, (X, y))


def check_same(steps, lazy, in_memory):
    steps.set_output(transform="pandas")
    found, expected = clone(steps).fit(*lazy)[-1], clone(steps).fit(*in_memory)[-1]
    assert found.blanket_ == expected.blanket_ != []
    assert_allclose(found.scores_, expected.scores_, rtol=1e-7, atol=1e-10)


def check_batches(client, monkeypatch, X, y):
    """Many small partitions, of which those at the start have no rows."""
    lazy = dd.from_pandas(X.assign(outcome=y), npartitions=35)
    lazy, X, y = lazy.map_partitions(lambda rows: rows.loc[500:]), X[500:], y[500:]
    fits = (lazy.drop(columns="outcome"), lazy["outcome"]), (X, y)
    with get_task_stream(client) as stream:
        check_same(make_pipeline(IAMB(max_features=1)), *fits)
    rounds = Counter(task["key"][0] for task in stream.data)
    assert {n for name, n in rounds.items() if name.startswith("total")} == {9}

    with monkeypatch.context() as patch:
        # Counts that are dealt over several tasks take the partitions one by one.
        patch.setattr(_contingency, "_CELLS_A_SHARE", 20)
        check_same(make_pipeline(IAMB(criterion="table")), *fits)


def check_grid_search(client, X, y):
    steps = make_pipeline(
        QuantileDiscretizer(),
        IAMB(criterion="table", min_features=1),
        DecisionTreeClassifier(random_state=0),
    )
    search = GridSearchCV(steps, {"iamb__eps_g": [0, 0.5]}, cv=2, error_score="raise")
    expected = clone(search).fit(X, y).cv_results_["mean_test_score"]
    with joblib.parallel_config(backend="dask"):
        search.set_params(n_jobs=-1).fit(X, y)
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected)
    assert any(
        "fit_and_score" in name for name in client.cluster.scheduler.task_prefixes
    )


def check_restart(client, monkeypatch, lazy, in_memory):
    """Lose a worker's codes and values in the middle of the default's search."""
    total, rounds, lost = PartitionedSample.total, [], []

    def total_after_a_restart(self, function, *arguments):
        rounds.append(function)
        if len(rounds) == 30:
            worker, keys = max(client.has_what().items(), key=lambda held: len(held[1]))
            lost.extend(key for key in keys if "encode" in str(key))
            client.restart_workers([worker])
        return total(self, function, *arguments)

    monkeypatch.setattr(PartitionedSample, "total", total_after_a_restart)
    check_same(make_pipeline(IAMB(n_features_to_select=3)), lazy, in_memory)
    assert lost

    # The fit leaves nothing on the workers. They hear of that a moment later.
    for _ in range(300):
        if not (left := [key for key in client.who_has() if "encode" in str(key)]):
            break
        time.sleep(0.1)
    assert not left
