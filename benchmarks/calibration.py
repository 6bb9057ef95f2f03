"""Do false members stay rare, and true ones get found? python -m benchmarks.calibration

Each cell draws tables of 50 columns of one shape, and a target of another. In the
first run all columns are noise. In the second, three of them change the target's level,
spread, tails or size, by as much as a good test would just about see.
"""

import argparse
import itertools
import time
import warnings

import numpy as np
import pandas as pd
from scipy import special, stats
from threadpoolctl import threadpool_limits

from skmb import IAMB

WIDTH, N_TRUE = 50, 3
# The z-score of a true column, were the quantity behind the target seen.
STRENGTH = 8
CRITERIA = ["combined", "additive", "gaussian", "table"]
COLUMNS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.lognormal(0, 1.5, size),
    "heavy-tailed": lambda rng, size: rng.standard_t(1.5, size),
    "sparse": lambda rng, size: rng.lognormal(size=size) * (rng.random(size) < 0.01),
    "rare counts": lambda rng, size: rng.poisson(0.03, size),
    "many levels": lambda rng, size: np.minimum(rng.zipf(1.3, size), 60),
    "missing": lambda rng, size: np.where(
        rng.random(size) < 0.3, np.nan, rng.normal(size=size)
    ),
}
_CLASS_SHARES = np.arange(1, 21) ** -1.5
_CLASS_ENDS = (_CLASS_SHARES / _CLASS_SHARES.sum()).cumsum()
# Each takes the quantity's ranks, from 0 to 1.
_OF_RANKS = {
    "balanced": lambda u: u > 0.5,
    "rare": lambda u: u > 1 - max(0.01, 3 / len(u)),
    "many classes": lambda u: np.searchsorted(_CLASS_ENDS, u).astype(str),
    "counts": lambda u: stats.geom.ppf(u, 0.3) - 1,
    "mostly zero": lambda u: stats.gamma.ppf(
        np.maximum(1 - (1 - u) / max(0.02, 4 / len(u)), 0), 2
    ),
    "normal": stats.norm.ppf,
}


def _by_ranks(target):
    def draw(rng, signal: np.ndarray) -> np.ndarray:
        ranks = stats.rankdata(signal + rng.normal(size=len(signal)))
        return target((ranks - 0.5) / len(signal))

    return draw


def _tails(rng, signal: np.ndarray) -> np.ndarray:
    wild = rng.random(len(signal)) < special.expit(-3 + 8 * signal)
    return rng.normal(size=len(signal)) * np.where(wild, 5, 1)


def _size(rng, signal: np.ndarray) -> np.ndarray:
    there = rng.random(len(signal)) < max(0.06, 20 / len(signal))
    return there * rng.lognormal(signal / np.sqrt(there.mean()))


# Each takes a generator, and the sum of the true columns' effects.
TARGETS = {name: _by_ranks(target) for name, target in _OF_RANKS.items()} | {
    "skewed noise": lambda rng, signal: signal + rng.lognormal(size=len(signal)),
    "heavy-tailed noise": lambda rng, signal: signal + rng.standard_t(2, len(signal)),
    "spread": lambda rng, signal: rng.normal(0, np.exp(signal / np.sqrt(2))),
    "tails": _tails,
    "size": _size,
}


def draw(columns: str, target: str, n_rows: int, n_true: int, seed: int):
    """Return a table whose first `n_true` columns bear on the target."""
    rng = np.random.default_rng([seed, n_rows, *f"{columns}{target}".encode()])
    X = COLUMNS[columns](rng, (n_rows, WIDTH))
    effects = stats.rankdata(np.nan_to_num(X[:, :n_true]), axis=0)
    effects = (effects - effects.mean(axis=0)) / (effects.std(axis=0) + 1e-9)
    y = TARGETS[target](rng, effects.sum(axis=1) * STRENGTH / np.sqrt(n_rows))
    if columns == "many levels":
        return pd.DataFrame(X).astype("category"), y
    return X, y


def count(selector, n_true: int) -> dict:
    """Return a fitted selector's false members, and its share of the true ones."""
    kept = selector.get_support()
    found = kept[:n_true].mean() if n_true else np.nan
    return {"false": kept[n_true:].sum(), "found": found}


def measure(criterion: str, columns: str, target: str, n_rows: int, n_true: int, seed):
    X, y = draw(columns, target, n_rows, n_true, seed)
    start = time.process_time()
    selector = IAMB(criterion=criterion).fit(X, y)
    cell = {"criterion": criterion, "columns": columns, "target": target}
    cell |= {"rows": n_rows, "true": n_true, "seconds": time.process_time() - start}
    return cell | count(selector, n_true)


def n_seeds(most: int, n_rows: int) -> int:
    """Large tables get fewer, since their level is far lower and their fits slower."""
    return -(-most // (1 if n_rows <= 500 else 6 if n_rows <= 5000 else 24))


def show(runs: pd.DataFrame) -> None:
    keys = ["true", "criterion", "columns", "target", "rows"]
    cells = runs.groupby(keys, sort=False).mean().reset_index()
    for n_true, own in cells.groupby("true"):
        figures = [("false", "mean"), ("false", "max"), ("found", "mean")]
        for (figure, how), by in itertools.product(
            figures[: 2 + bool(n_true)], keys[2:]
        ):
            table = own.pivot_table(figure, "criterion", by, how, sort=False)
            print(f"\n{n_true} true columns: {figure}, {how} over cells")
            print(table.to_string(float_format="{:.2f}".format), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="500 rows, two seeds")
    parser.add_argument("--criteria", nargs="+", choices=CRITERIA, default=CRITERIA)
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=[*COLUMNS])
    parser.add_argument("--targets", nargs="+", choices=TARGETS, default=[*TARGETS])
    parser.add_argument("--rows", nargs="+", type=int, default=[50, 500, 5000, 100_000])
    parser.add_argument("--true", nargs="+", type=int, default=[0, N_TRUE])
    parser.add_argument("--seeds", type=int, default=24, help="at up to 500 rows")
    parser.add_argument("--save", help="a CSV file for every fit's figures")
    if parser.parse_args().quick:
        parser.set_defaults(rows=[500], seeds=2)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # An empty blanket is an answer here.

    shapes = options.criteria, options.columns, options.targets
    runs = pd.DataFrame(
        measure(criterion, columns, target, n_rows, n_true, seed)
        for n_rows, n_true in itertools.product(options.rows, options.true)
        for criterion, columns, target in itertools.product(*shapes)
        for seed in range(n_seeds(options.seeds, n_rows))
    )
    if options.save:
        runs.to_csv(options.save, index=False)
    show(runs)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
