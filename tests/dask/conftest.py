import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set({"num_workers": 1}):
        yield


@pytest.fixture(scope="session")
def raw():
    """Columns of every type, sorted so that most partitions lack some levels."""
    rng, n = np.random.default_rng(0), 3000

    def gaps(values):
        return pd.Series(values).mask(rng.random(n) < 0.1)

    X = pd.DataFrame(
        {
            "text": gaps(np.sort(rng.choice(list("abcd"), n))),
            "float": gaps(rng.normal(size=n)),
            "flag": rng.random(n) < 0.3,
            "count": gaps(pd.array(rng.poisson(2, n), "Int64")),
            "inflated": rng.exponential(size=n) * (rng.random(n) < 0.5),
            "grade": pd.Categorical(rng.choice([3, 1, 2], n), [2, 9, 1, 3]),
            "date": gaps(pd.to_datetime(rng.integers(0, 900, n), unit="D")),
            "large": 2**53 + np.sort(rng.integers(0, 3, n)),
            "wide": rng.integers(0, 300, n).astype(str),
            "late": np.where(np.arange(n) < 2000, np.nan, rng.random(n)),
            "constant": 1.0,
            "blank": np.nan,
        }
    )
    X["copy"] = X["flag"].map({True: "yes", False: "no"})
    signal = X["float"].fillna(1) + 2 * X["flag"] + 2 * X["text"].isin(["b"])
    return X, (signal + X["inflated"] + rng.normal(size=n) / 2).rename("outcome")


@pytest.fixture(scope="session")
def cut():
    """Return a function that makes uneven partitions, some of them empty."""

    def partitioned(data, shares=(0, 0.002, 0.3, 0.3, 0.7, 1)):
        ends = [int(share * len(data)) for share in shares]
        parts = [data.iloc[a:b] for a, b in zip([0, *ends], ends, strict=False)]
        return dd.from_delayed(list(map(dask.delayed, parts)), meta=data.iloc[:0])

    return partitioned
