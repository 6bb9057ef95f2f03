"""What a partition is reduced to, and what is left for Dask to keep or to move."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.callbacks import Callback
from dask.sizeof import sizeof
from numpy.testing import assert_allclose

from skmb import IAMB
from skmb._dask._tally import Tally
from tests.dask.same import assert_same


@pytest.mark.parametrize("order", [1, -1])
def test_a_thinned_tally_keeps_its_promises(order):
    rng, n, size = np.random.default_rng(0), 20_000, 256
    values, weights = np.arange(n), rng.random(n)
    ties = np.sort(rng.choice(n - 2, 15, replace=False)) + 1
    weights[ties], weights[0] = np.arange(100, 115)[::order], 500
    tally = Tally.of(values, weights, size)
    assert len(tally.values) < 1.5 * size

    known = np.bincount(tally.values, tally.weights)
    short = weights.cumsum() - known.cumsum()
    assert_allclose(short[tally.values], 0, atol=1e-8)
    assert short.max() == pytest.approx(tally.error)
    assert tally.error <= weights.sum() / size
    exact = [0, *ties, n - 1]
    assert_allclose(known[exact], weights[exact])


def test_levels_that_floats_cannot_tell_apart():
    codes = np.random.default_rng(0).integers(0, 3, (300, 2))
    X, y = np.array([0, 2**60, 2**60 + 1])[codes], codes[:, 0] == 2
    assert_same(IAMB(criterion="table"), (da.from_array(X, (100, 2)), y), (X, y))


@pytest.mark.parametrize("y_in_memory", [False, True])
def test_no_task_returns_the_rows_of_a_file(y_in_memory, tmp_path):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(60_000, 10)))
    data = data.add_prefix("x").assign(y=data[0] > 0)
    dd.from_pandas(data, 2).to_parquet(tmp_path)
    table, sizes = dd.read_parquet(tmp_path), []
    y = data["y"] if y_in_memory else table["y"]
    with Callback(posttask=lambda key, result, *_: sizes.append(sizeof(result))):
        IAMB(criterion="table", max_features=1).fit(table.drop(columns="y"), y)
    assert max(sizes) < sizeof(data) / 10
