"""The axis of a table and its units are found wherever they stand."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from skmb._columns import read_axes, read_table


def timeline_of(X, time="auto"):
    return read_axes(read_table(X), time)[0].timeline(None)


ZONED = {
    "index": lambda X: X.set_index("at"),
    "column": lambda X: X,
    "arrow column": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "polars": pl.from_pandas,
    "pyarrow": pa.table,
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
