"""Whole scorecards beside optbinning's, and leaks. python -m benchmarks.scorecard

Both tools bin all columns, text too, within the same bounds. A logistic regression on
their weights of evidence is scored on held-out rows. Then noise is added to one table,
to see how much of it each discretizer lets into a selector.
"""

import argparse
import time

import numpy as np
import pandas as pd
from optbinning import BinningProcess, OptimalBinning
from optbinning.binning.metrics import jeffrey
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import ShuffleSplit
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks.bins import TABLES, load
from skmb import IAMB, MDLPDiscretizer, OptimalDiscretizer, QuantileDiscretizer

STEPS = [
    "passthrough",
    QuantileDiscretizer(),
    MDLPDiscretizer(),
    OptimalDiscretizer(),
    QuantileDiscretizer(encode="woe"),
    OptimalDiscretizer(encode="woe"),
    OptimalDiscretizer(monotonic="auto", encode="woe"),
    OptimalDiscretizer(variables="all", encode="woe"),
]


def ours(X: pd.DataFrame, y: np.ndarray):
    bins = OptimalDiscretizer(6, monotonic="auto", variables="all", encode="woe")
    return bins.fit(X, y).transform


def peer(X: pd.DataFrame, y: np.ndarray):
    numeric = X.select_dtypes("number").columns
    bins = BinningProcess(
        [*X],
        max_n_bins=6,
        min_bin_size=0.05,
        categorical_variables=[*X.columns.difference(numeric)],
        binning_fit_params={j: {"monotonic_trend": "auto_asc_desc"} for j in numeric},
    ).fit(X, y)
    return lambda rows: bins.transform(rows, metric_missing="empirical")


def race(name: str, n_splits: int) -> list[dict]:
    (X, y), runs = load(name, text=True), []
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), object))
    for train, test in ShuffleSplit(n_splits, test_size=0.3, random_state=0).split(X):
        run = {"table": name}
        for label, tool in {"skmb": ours, "optbinning": peer}.items():
            start = time.process_time()
            transform = tool(X.iloc[train], y[train])
            run[f"seconds, {label}"] = time.process_time() - start
            model = LogisticRegression(max_iter=1000).fit(
                transform(X.iloc[train]), y[train]
            )
            run[label] = log_loss(y[test], model.predict_proba(transform(X.iloc[test])))
        runs.append(run | {"difference": run["skmb"] - run["optbinning"]})
    return runs


def disagreement(name: str) -> tuple[float, float]:
    """Return the largest differences in a column's iv and psi, on the same edges."""
    X, y = load(name)
    old, new, y = X.iloc[::2].fillna(0), X.iloc[1::2].fillna(0), y[::2]
    # optbinning's codes do not tell values outside the fitted range from the end bins.
    new = new.clip(old.min(), old.max(), axis=1)
    bins, found = OptimalDiscretizer().fit(old, y), [(0.0, 0.0)]
    report, moved = bins.report(), bins.report(new)
    for column, edges in zip(X, bins.bin_edges_, strict=True):
        own = report.loc[column].query("code >= 0")
        # optbinning merges a bin that has one class.
        if len(own) > 1 and own["event_rate"].between(0, 1, "neither").all():
            fixed = {
                "user_splits": edges[1:-1],
                "user_splits_fixed": [True] * (len(own) - 1),
            }
            other = OptimalBinning(monotonic_trend=None, **fixed).fit(old[column], y)
            other.binning_table.build()
            codes = (
                other.transform(rows[column], metric="indices") for rows in (old, new)
            )
            psi = jeffrey(*(np.bincount(each) / len(each) for each in codes)).sum()
            found.append(
                (
                    own["iv"].sum() - other.binning_table.iv,
                    moved.loc[column, "psi"].sum() - psi,
                )
            )
    return tuple(np.abs(found).max(axis=0))


def leaks(n_draws: int) -> None:
    X, y = load("credit_data", text=True)
    for step in STEPS:
        steps, counts = make_pipeline(step, IAMB()).set_output(transform="pandas"), []
        for rng in map(np.random.default_rng, range(n_draws)):
            noise = pd.DataFrame(rng.normal(size=(len(X), 20))).add_prefix("noise")
            kept = pd.Index(steps.fit(X.join(noise), y)[-1].blanket_)
            counts.append((kept.isin(noise).sum(), kept.isin(X).sum()))
        false, real = np.transpose(counts)
        print(
            f"{step}: noise {false.mean():.2f} ± {false.std() / n_draws**0.5:.2f},",
            f"real {real.mean():.1f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one split, and two draws")
    quick = parser.parse_args().quick
    names = [name for name in TABLES if load(name)[1].dtype == int]
    race("credit_data", 1)  # to load the kernels and the solver
    runs = pd.DataFrame(
        [run for name in names for run in race(name, 1 if quick else 5)]
    )
    table = runs.groupby("table", sort=False).mean()
    table["times as fast"] = table["seconds, optbinning"] / table["seconds, skmb"]
    table.loc["mean"] = table.mean()
    print(table.to_string(float_format="{:.4f}".format))
    print(f"standard error of the difference: {runs['difference'].sem():.4f}")
    print("iv and psi differ by at most", np.max([*map(disagreement, names)], axis=0))
    leaks(2 if quick else 20)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
