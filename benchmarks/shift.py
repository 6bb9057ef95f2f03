"""Does a list hold in new environments? python -m benchmarks.shift FOLDER

FOLDER has shift_lin.csv.gz and shift_spur.csv.gz: readings of the light tunnel of
Gamella, Peters and Bühlmann's causal chambers, from Kühne, Schur and Peters' repository
LinusKuehne/prediction-intervention-games (Apache-2.0). Each has a class Y, an
environment E, the readings, and a column "part" that says "train" or "test".
"""

import argparse
import warnings
from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from threadpoolctl import threadpool_limits

from benchmarks.shift_tables import DEVICE, Shifted, device, generated, natural
from benchmarks.sweep import seconds
from benchmarks.sweep_tables import for_lightgbm, lightgbm_of
from skmb import IAMB, InvariantBlanket

try:
    from feature_engine.selection import DropHighPSIFeatures
except ImportError:
    DropHighPSIFeatures = None

# A smaller new environment is the worst by chance, so such ones are scored as one.
LEAST_ROWS = 100
# What the environments move, and how many new ones are drawn anew.
SHIFTED = [("any three", 0), ("an effect", 0), ("an effect", 8), ("an effect and y", 0)]
UNSHIFTED = ["nothing", "y's level", "y's causes", "y's level and causes"]


def worst_score(case: Shifted, kept: frozenset[str]) -> float:
    """Return one less LightGBM's squared error in the worst new environment.

    The error is relative to the variance of y, or of its classes, in all new rows.
    """
    task, columns = case.task, [name for name in case.task.X if name in kept]
    coded = for_lightgbm(task._replace(X=task.X[columns]))
    train, test = coded.take(~case.is_new), coded.take(case.is_new)
    constant = DummyClassifier() if task.has_classes else DummyRegressor()
    model = (lightgbm_of(task) if kept else constant).fit(train.X, train.y)
    truth = test.y.to_numpy(float)[:, None]
    if task.has_classes:
        truth, predicted = truth == model.classes_, model.predict_proba(test.X)
    else:
        predicted = model.predict(test.X)[:, None]
    codes = pd.factorize(task.X[case.environment][case.is_new])[0]
    codes[np.bincount(codes)[codes] < LEAST_ROWS] = -1
    errors = pd.Series(((truth - predicted) ** 2).sum(axis=1)).groupby(codes).mean()
    return 1 - errors.max() / truth.var(axis=0).sum()


def low_psi(X: pd.DataFrame, environment: str) -> list[str]:
    """Keep the columns that agree between the first and last half of environments."""
    labels = X.select_dtypes(exclude="number").columns
    X = X.astype(dict.fromkeys(labels, object))
    X[environment] = pd.factorize(X[environment], sort=True)[0]
    # It cannot bin a column that one half lacks.
    halves = X.notna().groupby(X[environment] > X[environment].max() // 2).any()
    peer = DropHighPSIFeatures(
        split_col=environment,
        cut_off=int(X[environment].max() // 2),
        missing_values="ignore",
        variables=[name for name in X if halves[name].all() and name != environment],
    )
    return X.columns.drop([environment, *peer.fit(X).features_to_drop_]).tolist()


def measure(case: Shifted, cautions: list[float], scored: bool) -> dict:
    _, X, y = case.task.take(~case.is_new)
    others = X.drop(columns=case.environment)
    plain, invariant = IAMB(), InvariantBlanket(case.environment)
    plain_seconds = seconds(lambda: plain.fit(others, y))
    row = {"time ratio": seconds(lambda: invariant.fit(X, y)) / plain_seconds}
    lists = {
        "all columns": others.columns,
        "IAMB": plain.blanket_,
        "adjusted": IAMB(adjust_for=case.environment).fit(X, y).blanket_,
        "invariant": invariant.blanket_,
    }
    for caution in cautions:
        tried = InvariantBlanket(case.environment, caution=caution)
        lists[f"caution {caution:g}"] = tried.fit(X, y).blanket_
    row["is adjusted"] = invariant.blanket_ == lists["adjusted"]
    if case.stable is not None:
        lists["stable"] = case.stable
        row["is stable"] = {*invariant.blanket_} == case.stable
    if not scored:
        return row
    if DropHighPSIFeatures:
        lists["PSI"] = low_psi(X, case.environment)
    score = cache(partial(worst_score, case))
    return row | {name: score(frozenset(kept)) for name, kept in lists.items()}


def _mean(values: pd.Series) -> str:
    return f"{values.mean():.3f} ± {values.sem():.3f}, median {values.median():.3f}"


def _beside_iamb(runs: pd.DataFrame, name: str) -> str:
    return f"{_mean(runs[name])}; less IAMB's {_mean(runs[name] - runs['IAMB'])}"


def _gap_closed(runs: pd.DataFrame, name: str) -> str:
    """Return a ratio of means, with the delta method's standard error."""
    gains, gaps = runs[name] - runs["IAMB"], runs["stable"] - runs["IAMB"]
    share = gains.mean() / gaps.mean()
    return f"{share:.2f} ± {(gains - share * gaps).sem() / abs(gaps.mean()):.2f}"


def run(
    title: str, cases: Iterable[Shifted], cautions: list[float], scored: bool = True
) -> None:
    rows = {}
    for i, case in enumerate(cases):
        try:
            rows[i, case.task.name] = measure(case, cautions, scored)
        except ValueError as error:
            print(f"Failed on {case.task.name}: {error}")
    runs = pd.DataFrame(rows.values(), [name for _, name in rows])
    print(f"\n== {title}: {len(runs)} tables")
    ratios = runs.pop("time ratio")
    typical, error = np.exp(np.log(ratios).mean()), np.log(ratios).sem()
    print(f"Time over IAMB's: {typical:.2f} ± {typical * error:.2f}", end="; ")
    print(f"over 5 on {(ratios > 5).sum()}, at most {ratios.max():.1f}")
    for name in runs.filter(like="is "):
        print(f"The list {name} in {runs.pop(name).sum()}")
    for name, scores in runs.items():
        print(f"{name:12} {_beside_iamb(runs, name)}")
        if name.startswith(("invariant", "caution")):
            print(f"{'':12} less the adjusted {_mean(scores - runs['adjusted'])}")
            if "stable" in runs:
                print(f"{'':12} share of the gap closed {_gap_closed(runs, name)}")
    if scored and "stable" not in runs:
        # A score has no lower bound, so one table can set both a mean and its error.
        floored = runs.clip(lower=0)
        for name in floored:
            print(f"{name:12} from 0 up: {_beside_iamb(floored, name)}")
        print(runs[runs["invariant"] != runs["IAMB"]].round(3).to_string(), flush=True)


def main() -> None:
    parts = ["device", "graphs", "unshifted", "natural"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="a fifth of the tables")
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=20, help="lower ones were tuned on")
    parser.add_argument("--cautions", nargs="*", type=float, default=[])
    options = parser.parse_args()
    compare, share = partial(run, cautions=options.cautions), 5 if options.quick else 1

    def seeds(count: int) -> range:
        return range(1000 * options.seed, 1000 * options.seed + count // share)

    for kind in UNSHIFTED[-2:]:  # to load the kernels
        measure(generated(kind, len(kind)), [], False)
    for name in DEVICE if "device" in options.parts else []:
        compare(name, (device(options.folder, name, seed) for seed in seeds(10)))
    if "graphs" in options.parts:
        for kind, n_fresh in SHIFTED:
            cases = (generated(kind, seed, n_fresh) for seed in seeds(30))
            compare(f"Moving {kind}, {n_fresh} drawn anew", cases)
    for kind in UNSHIFTED if "unshifted" in options.parts else []:
        cases = (generated(kind, seed) for seed in seeds(100))
        compare(f"Moving {kind}", cases, scored=False)
    if "natural" in options.parts:
        compare("Natural shifts", natural(options.seed, 40 // share))


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
