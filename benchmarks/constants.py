"""What does each tuned constant buy? python -m benchmarks.constants

Runs a slice of the benchmarks with each constant of the default test, and then of the
ranking, at other values: as a rule those that take its effect away.
Prints the change in each figure with its standard error, paired by case. A star
marks a change of over two standard errors. Name some constants to try only those.
"""

import argparse
import itertools
import pkgutil
import time
import warnings
from collections.abc import Iterator
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

from benchmarks import calibration, features, hard, hard_tables, networks, real_tables
from skmb import IAMB
from skmb.datasets import make_mixed_network
from skmb.graph import markov_blanket

# Each with the values to try. Sizes of batches and bounds on rounding are not tuned.
TEST: dict[str, list[Any]] = {
    "_stats._bases._KNOTS": [np.array([-3.2, -1, 1, 3.2])],
    "_stats._bases.LEAST_ROWS": [1],
    "_stats._bases._MOST_INDICATORS": [10],
    "_stats._likelihoods._base.Likelihood.ridge": [0.01],
    "_regression._bases._LINE_WEIGHT": [0.25],
    "_regression._members._LEAST_AGREEMENT": [-1, 2],
    "_regression._outcomes._STUDENT": [1, 1e9],
    "_regression._targets._MASS_SHARE": [2],
    "_regression._outcomes.Spread.weight": [1e-300],
    "_regression._order._LEAST_LEAD": [-np.inf],
    "_regression._refine._ALPHA": [1e-300],
    "_regression._null._N_MODIFIED": [4],
    "_regression._null._LEAST_VARIANCE": [1e-3, 1],
    "_regression._null.COLLINEAR": [1e-8],
    "_regression._pairs._BUDGET": [4],
    "_regression._pairs._N_PROPOSED": [1],
    "_criteria._regression._FEW": [1],
    "_regression._penalized._STRONG": [np.inf],
    "_criteria._regression._SURE": [-np.inf],
    "_criteria._combined._ROWS_A_CELL": [np.inf],
    "_criteria._combined._TABLE_WEIGHT": [1e-300],
    "_criteria._combined._FEW_LEVELS": [np.inf],
}
RANKING: dict[str, list[Any]] = {
    "_ranking._rank._ROUNDS": [(1,)],
    "_ranking._rank._LINEAR": [0],
    "_ranking._rank._AMPLE_ROWS": [1e9],
    "_ranking._rank._RARE_A_PLACE": [10**9],
    "_ranking._rank._LEAST_PLACES": [1],
    "_ranking._pool._MARGIN_ROWS": [0],
    "_ranking._linear._RIDGE_ROWS": [1],
    "_ranking._linear._RARE_ROWS": [0],
    "_ranking._linear._BEYOND_LUCK": [np.inf],
    "_ranking._linear._STALE": [np.inf],
    "_ranking._boosting._N_TREES": [0],
    "_ranking._boosting._RATE": [1],
    "_ranking._boosting._MOST_LEAVES": [6],
    "_ranking._boosting._MANY_COLUMNS": [np.inf],
    "_ranking._boosting._MERGED_BINS": [1],
    "_ranking._boosting._COLUMN_SHARE": [1],
    "_ranking._boosting._REPLACEABLE": [0.0],
    "_ranking._boosting._ENABLING": [0.0],
    "_ranking._boosting._CHANCE_A_LABEL": [0.0],
    "_ranking._boosting._MARGIN": [1e-6],
}

_NETWORKS = "child", "insurance", "alarm", "hailfinder", "win95pts", "ecoli70"
# A proxy is one of these functions of two members, plus noise. The third is y's link.
_PROXIED = [
    (lambda a, b: a * b, np.positive),
    (lambda a, b: np.sin(3 * a), np.positive),
    (lambda a, b: np.abs(a), lambda y: y > 1),
    (lambda a, b: a * b, lambda y: y > 0),
    (lambda a, b: a + b, np.exp),
    (lambda a, b: a + b, lambda y: np.maximum(y, 0)),
]
_PAIRS = [
    (lambda rng, size: rng.integers(0, 2, size), lambda a, b: 2.0 * (a ^ b)),
    (lambda rng, size: rng.normal(size=size), lambda a, b: a * b),
    (lambda rng, size: rng.lognormal(0, 3, size), lambda *x: np.log(x).prod(0) / 9),
    (lambda rng, size: rng.binomial(2, 0.5, size), lambda a, b: 2 * ((a + b) % 2)),
    (lambda rng, size: rng.poisson([0.7] * 2 + [0.03] * 98, size), np.multiply),
]

Case = tuple[str, float]
load = cache(real_tables.load)
load_hard = cache(hard_tables.load)


@cache
def _score(name: str, seed: int, fold: int, kept: tuple[int, ...]) -> float:
    (X, y), classes = load(name), name in real_tables.CLASSIFICATION
    train, test = list(features.folds(X, y, classes, seed))[fold]
    return features.score(X.iloc[:, list(kept)], y, classes, train, test)


def real(seed: int) -> Iterator[Case]:
    for name in *real_tables.CLASSIFICATION, *real_tables.REGRESSION:
        (X, y), classes = load(name), name in real_tables.CLASSIFICATION
        for fold, (train, _) in enumerate(features.folds(X, y, classes, seed)):
            kept = IAMB().fit(X.iloc[train], y.iloc[train]).get_support(indices=True)
            yield "score", _score(name, seed, fold, tuple(kept))


@cache
def _samples(seed: int) -> list[tuple[pd.DataFrame, str, set]]:
    found = []
    for n_rows in 500, 5000:
        for network in map(networks.load, _NETWORKS):
            data, targets = network.sample(n_rows, seed), network.targets(seed)[::4]
            found += [(data, t, network.blanket(t)) for t in targets]
        data, truth = make_mixed_network(n_rows, mean_parents=3, random_state=seed)
        found += [(data, t, {*markov_blanket(truth, t).var_names} - {t}) for t in data]
    return [case for case in found if case[0][case[1]].nunique() > 1]


def blankets(seed: int) -> Iterator[Case]:
    for data, target, truth in _samples(seed):
        found = IAMB().fit(data.drop(columns=target), data[target]).blanket_
        yield "F1", networks.f1(truth, set(found))


def calibrated(seed: int) -> Iterator[Case]:
    for cell in itertools.product(calibration.COLUMNS, calibration.TARGETS, [50, 500]):
        found = calibration.measure("combined", *cell, calibration.N_TRUE, seed)
        yield from [("false", found["false"]), ("found", found["found"])]


def planted(seed: int) -> Iterator[Case]:
    rng = np.random.default_rng(seed)
    draws = rng.normal, lambda size: rng.uniform(-2, 2, size)
    for (shape, link), draw, n in itertools.product(_PROXIED, draws, [500, 20_000]):
        a, b = draw(size=(2, n))
        proxy, y = shape(a, b) + rng.normal(size=(2, n)) / 2
        yield "proxies", 2 in IAMB().fit(np.c_[a, b, proxy], link(a + b + y)).blanket_
    for (draw, shape), strength in itertools.product(_PAIRS, [0.15, 0.2, 0.25, 0.3]):
        X = draw(rng, (1000, 100))
        y = strength * shape(X[:, 0], X[:, 1]) + rng.normal(size=1000)
        yield "pairs", {0, 1} <= {*IAMB().fit(X, y).blanket_}
        # One of the pair is now a member, after three others.
        ranks = stats.zscore(stats.rankdata(X[:, :6], axis=0))
        y += ranks @ [0.3, 0, 0, 0.5, 0.5, 0.5]
        yield "products", 1 in IAMB().fit(X, y).blanket_
    for n in [1000, 3000] * 4:
        # Only a table sees that the parity of three columns makes the fourth a proxy.
        X = rng.integers(0, 3, (n * 5, 4))
        parity = X[:, :3].sum(axis=1) % 3 == 0
        X[:, 3] = parity ^ (rng.random(n * 5) < 0.2)
        y = X[:, :3].sum(axis=1) + 2 * parity + rng.logistic(size=n * 5) > 4
        yield "proxies", 3 in IAMB().fit(X, y).blanket_
        # Flags that go with a member lie where the noise is loud, or quiet.
        a = rng.normal(size=n)
        X = np.c_[a, rng.random((n, 50)) < special.expit(np.outer(a, [-3, 3] * 25) - 5)]
        y = a + np.exp(a / 1.5) * rng.normal(size=n)
        yield "uneven", len(IAMB().fit(X, y).blanket_) - 1


@cache
def _hard_score(name: str, seed: int, fold: int, kept: tuple[int, ...]) -> float:
    X, y = load_hard(name)
    train, test = list(hard.folds(y, 1, seed))[fold]
    X = hard.take(X, columns=list(kept))
    X = X if isinstance(X, pd.DataFrame) else X.astype(float)
    return hard.score(X, y, hard_tables.KIND_OF[name], train, test)


def ranked(seed: int) -> Iterator[Case]:
    for name, kind in hard_tables.KIND_OF.items():
        X, y = load_hard(name)
        for fold, (train, _) in enumerate(hard.folds(y, 1, seed)):
            rows = hard.take(X, train), y.iloc[train]
            kept = hard.METHODS["IAMB"](*rows, hard_tables.KINDS[kind].k)
            found = _hard_score(name, seed, fold, tuple(kept))
            yield from [(kind, found), ("all", found)]


def measure(suites: list, seeds: list[int]) -> pd.Series:
    start = time.process_time()
    cases = [case for suite in suites for seed in seeds for case in suite(seed)]
    names, values = zip(*cases, ("seconds", time.process_time() - start), strict=True)
    return pd.Series(values, names, float)


def show(title: str, values: pd.Series, signed: bool) -> None:
    groups = values.groupby(level=0, sort=False)
    texts = (
        f"{name} {mean:{'+' * signed}.4f} ± {error:.4f}"
        + "*" * int(signed and abs(mean) > 2 * error)
        for name, mean, error in groups.agg(["mean", "sem"])[:-1].itertuples()
    )
    print(f"{title}: {', '.join(texts)}; {values.iloc[-1]:.0f} s", flush=True)


def run(constants: dict[str, list[Any]], suites: list, seeds: list[int]) -> None:
    show("As they are", base := measure(suites, seeds), signed=False)
    for path, values in constants.items():
        present = pkgutil.resolve_name(f"skmb.{path}")
        for value in values:
            with mock.patch(f"skmb.{path}", value):
                found = measure(suites, seeds)
            found.iloc[:-1] -= base.to_numpy()[:-1]
            show(f"{path} = {value}, not {present}", found, signed=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help='"test", "ranking" or part of a name')
    parser.add_argument("--quick", action="store_true", help="the present values only")
    # The other benchmarks report on the seeds below these.
    parser.add_argument("--seeds", nargs="+", type=int, default=[20])
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # An empty blanket is an answer here.
    for title, constants, suites in [
        ("test", TEST, [real, blankets, calibrated, planted]),
        ("ranking", RANKING, [ranked]),
    ]:
        names = options.names or [title]
        chosen = [c for c in constants if any(n in c or n == title for n in names)]
        if chosen:
            print(f"The {title} has {len(constants)} tuned constants.")
            tried = {} if options.quick else {c: constants[c] for c in chosen}
            run(tried, suites, options.seeds)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
