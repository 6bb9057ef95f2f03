"""Is skmb right and quick on any ordinary table? python -m benchmarks.sweep

Times each estimator beside its peer, in CPU seconds on one thread, and scores LightGBM
on the columns that each selector keeps. Tune on one seed, and report on another. To
compare two versions, run one with --save and the other with --beside.
"""

import argparse
import signal
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import clone
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import skmb
from benchmarks import audit, fixed_size
from benchmarks.sweep_tables import Task, draw, for_lightgbm, lightgbm_of, score, split

# Graphs are searched on tables of up to this many columns.
MOST_NODES = 80


def seconds(fit: Callable[[], object]) -> float:
    """Return the least of up to three runs. The first may have to load a kernel."""
    runs: list[float] = []
    while len(runs) < 3 and sum(runs) < (2 if len(runs) < 2 else 0.25):
        start = time.process_time()
        fit()
        runs.append(time.process_time() - start)
    return min(runs)


def one_lightgbm(task: Task) -> float:
    _, X, y = for_lightgbm(task)
    return seconds(lambda: lightgbm_of(task).fit(X, y))


def lightgbm_on_samples(count: int, share: float, task: Task) -> float:
    """Return the time of `count` fits on a `share` of the rows, from that of one."""
    rows = np.flatnonzero(np.random.default_rng(0).random(len(task.y)) < share)
    return count * one_lightgbm(task.take(rows))


def lightgbm_for_each_column(task: Task) -> float:
    X = for_lightgbm(task._replace(X=task.X.join(task.y))).X
    total = 0.0
    for name, column in X.items():
        y = column.cat.codes if column.dtype == "category" else column.astype(float)
        others, y = X.drop(columns=name), y.where(np.isfinite(y), 0)
        total += seconds(partial(LGBMRegressor(n_jobs=1, verbose=-1).fit, others, y))
    return total


def _numbers(task: Task) -> np.ndarray:
    numbers = task.X.select_dtypes("number").to_numpy(float)
    return np.c_[np.nan_to_num(numbers, posinf=0, neginf=0), range(len(numbers))]


def kbins(strategy: str, task: Task) -> float:
    X, peer = _numbers(task), KBinsDiscretizer(encode="ordinal", strategy=strategy)
    return seconds(lambda: peer.fit(X))


def tree_for_each_column(task: Task) -> float:
    kind = DecisionTreeClassifier if task.has_classes else DecisionTreeRegressor
    columns, y = _numbers(task).T[..., None], pd.factorize(task.y, sort=True)[0]
    return seconds(lambda: [kind(max_leaf_nodes=8).fit(x, y) for x in columns])


# name: the estimator for a table's width, and its peer
ESTIMATORS = {
    "IAMB": (lambda _: skmb.IAMB(), one_lightgbm),
    "time=None": (lambda _: skmb.IAMB(time=None), one_lightgbm),
    "LambdaIAMB": (lambda _: skmb.LambdaIAMB(time=None), one_lightgbm),
    "best-k": (
        lambda width: skmb.IAMB(n_features_to_select=width // 3, time=None),
        one_lightgbm,
    ),
    "IAMBCV": (lambda _: skmb.IAMBCV(time=None), partial(lightgbm_on_samples, 5, 0.8)),
    "StableBlanket": (
        lambda _: skmb.StableBlanket(skmb.IAMB(time=None)),
        partial(lightgbm_on_samples, 50, 0.5),
    ),
    "Equispaced": (lambda _: skmb.EquispacedDiscretizer(), partial(kbins, "uniform")),
    "Quantile": (lambda _: skmb.QuantileDiscretizer(), partial(kbins, "quantile")),
    "MDLP": (lambda _: skmb.MDLPDiscretizer(), tree_for_each_column),
    "Optimal": (lambda _: skmb.OptimalDiscretizer(), tree_for_each_column),
    "BlanketSearch": (lambda _: skmb.BlanketSearch(), lightgbm_for_each_column),
    "BlanketGraph": (lambda _: skmb.BlanketGraph(), lightgbm_for_each_column),
}


def _give_up(*_: object) -> None:
    raise TimeoutError


def measure(task: Task, names: list[str], scored: bool, cap: float) -> list[dict]:
    """Return a row for each estimator. One that is stopped counts as taking `cap`."""
    peers, found, width = {}, [], task.X.shape[1]
    everything = score(task, np.arange(width)) if scored else np.nan
    for name in names:
        make, peer = ESTIMATORS[name]
        if peer is lightgbm_for_each_column and width >= MOST_NODES:
            continue
        if peer not in peers:
            peers[peer] = peer(task)
        row = {"table": task.name, "estimator": name, "target": task.kind}
        row |= {"rows": len(task.y), "columns": width, "peer": peers[peer]}
        signal.setitimer(signal.ITIMER_REAL, cap)
        try:
            row |= _figures(make(width), task, everything)
        except TimeoutError:
            row |= {"seconds": cap, "failure": "stopped"}
        except Exception as error:
            row["failure"] = f"{type(error).__name__}: {error}"
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
        found.append(row)
    return found


def _figures(estimator, task: Task, everything: float) -> dict:
    whole = isinstance(estimator, skmb.BlanketGraph)
    arguments = [task.X.join(task.y)] if whole else [task.X, task.y]
    found = {"seconds": seconds(lambda: estimator.fit(*arguments))}
    if hasattr(estimator, "get_support"):
        found["kept"] = estimator.get_support().sum()
        signal.setitimer(signal.ITIMER_REAL, 0)
        if isinstance(estimator, skmb.BlanketSearch):
            found["missed"] = int(_misses_a_column(task, estimator.blanket_))
        if not np.isnan(everything):
            _, X, y = task.take(split(task)[0])
            found["score"] = score(task, clone(estimator).fit(X, y).get_support(True))
            found["loss"] = everything - found["score"]
    return found


def _misses_a_column(task: Task, blanket: list) -> bool:
    """Whether a column passes by far in a new fit that is given the `blanket`."""
    given = skmb.IAMB(include=blanket, max_features=max(len(blanket), 1))
    pvalues = pd.Series(given.fit(task.X, task.y).pvalues_, task.X.columns)
    return pvalues.drop(blanket).min() < 1e-8


def _worst(runs: pd.DataFrame, figure: str) -> None:
    shown = ["table", "rows", "columns", "kept", "seconds", figure]
    worst = runs.nlargest(5, figure).filter(shown)
    print(worst.round(3).to_string(index=False))


def _mean(values: pd.Series) -> str:
    return f"{values.mean():.4f} ± {values.sem():.4f}, median {values.median():.4f}"


def _geometric(ratios: pd.Series) -> str:
    logs = np.log(ratios.dropna())
    return f"{np.exp(logs.mean()):.2f} ± {np.exp(logs.mean()) * logs.sem():.2f}"


def show(runs: pd.DataFrame, before: pd.DataFrame | None) -> None:
    for name, own in runs.groupby("estimator", sort=False):
        print(f"\n== {name} on {len(own)} tables")
        print(f"Time over the peer's: {_geometric(own['ratio'])}")
        for kind, ratios in own.groupby("target")["ratio"]:
            print(f"  y of {kind} values, {len(ratios)} tables: {_geometric(ratios)}")
        slow = own[own["seconds"] > 0.25]
        print(f"Over a quarter second and 4 times: {(slow['ratio'] > 4).sum()}")
        _worst(slow if len(slow) else own, "ratio")
        if own["missed"].notna().any():
            print(f"Fits that drop a column of p < 1e-8: {own['missed'].sum():.0f}")
        if own["loss"].notna().any():
            print(f"Columns kept: {own['kept'].mean():.1f}")
            print(f"Loss of score to all columns: {_mean(own['loss'])}")
            _worst(own, "loss")
        if before is not None and name in before["estimator"].to_numpy():
            both = own.merge(before, on=["table", "estimator"], suffixes=("", " was"))
            both["slower"] = both["ratio"] / both["ratio was"]
            print(f"Time over the other version's: {_geometric(both['slower'])}")
            _worst(both, "slower")
            if (lost := both["score was"] - both["score"]).notna().any():
                print(f"Loss of score to the other version: {_mean(lost)}")
                _worst(both.assign(lost=lost), "lost")
        for row in own.dropna(subset="failure").itertuples():
            print(f"Failed on {row.table}: {row.failure}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="IAMB on 30 tables")
    parser.add_argument("--estimators", nargs="*", choices=ESTIMATORS)
    parser.add_argument("--fixed-size", action="store_true", help="add those figures")
    parser.add_argument("--audit", action="store_true", help="check IAMB's report")
    parser.add_argument("--no-scores", action="store_true", help="times alone")
    parser.add_argument("--seed", type=int, default=70, help="lower ones were tuned on")
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--cap", type=float, default=30, help="seconds for one fit")
    parser.add_argument("--save", help="a CSV file for every fit's figures")
    parser.add_argument("--beside", help="such a file from another version")
    parser.set_defaults(estimators=[*ESTIMATORS])
    if parser.parse_args().quick:
        parser.set_defaults(tables=30, estimators=["IAMB", "time=None"])
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, _give_up)

    names, rows, fixed, audited = options.estimators, [], [], []
    for task in draw(options.seed, 3):  # to load the kernels
        measure(
            task.take(np.arange(0, len(task.y), len(task.y) // 200)), names, False, 0
        )
    for task in draw(options.seed, options.tables):
        rows += measure(task, names, not options.no_scores, options.cap)
        fixed += fixed_size.measure(task) if options.fixed_size else []
        audited += audit.measure(task) if options.audit else []
    figures = "seconds", "kept", "missed", "score", "loss", "failure"
    optional = dict.fromkeys(figures, np.nan)
    if rows:
        runs = pd.DataFrame([optional | row for row in rows])
        runs["ratio"] = runs["seconds"] / runs["peer"]
        if options.save:
            runs.to_csv(options.save, index=False)
        show(runs, pd.read_csv(options.beside) if options.beside else None)
    if fixed:
        fixed_size.show(pd.DataFrame(fixed))
    if audited:
        audit.show(pd.DataFrame(audited))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
