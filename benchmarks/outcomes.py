"""Is a column found whatever it changes about y? python -m benchmarks.outcomes

Each draw has 30 normal columns whose neighbors correlate .5, or a few causes beside
their noisy copies. Cells give the share of the true columns that are kept, and the mean
number of other members.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from skmb import IAMB


def chain(rng, n: int, width: int = 30) -> np.ndarray:
    X = rng.normal(size=(n, width))
    for j in range(1, width):
        X[:, j] = 0.5 * X[:, j - 1] + 0.75**0.5 * X[:, j]
    return X


def _around_level(noise):
    """Columns 0 and 10 set the level, and column 20 may shape the `noise`."""

    def draw(rng, n: int):
        X = chain(rng, n)
        return X, X[:, 0] + 0.7 * X[:, 10] + noise(rng, X[:, 20]), None

    return draw


def _wild(rng, x: np.ndarray) -> np.ndarray:
    hit = (x > 0) & (rng.random(len(x)) < 0.05)
    return rng.normal(size=len(x)) * np.where(hit, 5, 1)


def _amounts(rng, n: int):
    X = chain(rng, n)
    claimed = rng.random(n) < expit(-3 + 0.6 * X[:, 0] + 0.4 * X[:, 10])
    return X, claimed * rng.lognormal(size=n) * np.where(X[:, 20] > 0, 1.6, 1), None


def _with_proxies(y_of):
    """Five columns are noisy copies of the one predictor of y."""

    def draw(rng, n: int):
        X = rng.normal(size=(n, 30))
        z = X[:, 0] + 0.7 * X[:, 10]
        X[:, 1:6] = z[:, None] + 0.7 * X[:, 1:6]
        return X, y_of(rng, z), None

    return draw


def _rates(rng, n: int):
    """Column 20 sets the exposure, and column 21 is the exposure. Neither is true."""
    X = chain(rng, n)
    X[:, 21] = exposure = np.exp(X[:, 20] + X[:, 0] / 2 + rng.normal(size=n)).clip(
        max=2
    )
    counts = rng.poisson(exposure * np.exp(-1.5 + 0.5 * X[:, 0] + 0.3 * X[:, 10]))
    return X, counts / exposure, exposure


def _normal(rng, x: np.ndarray) -> np.ndarray:
    return rng.normal(size=len(x))


def _rating(rng, z: np.ndarray) -> np.ndarray:
    return 1 + np.searchsorted([-3, -2, -1, 0.3], z + _normal(rng, z))


LEVEL, ALL = [0, 10], [0, 10, 20]
# name: how to draw X, y and the weights; the rows; the true columns
KINDS = {
    "spread": (_around_level(lambda r, x: _normal(r, x) * np.exp(0.15 * x)), 2000, ALL),
    "tails": (_around_level(_wild), 5000, ALL),
    "size": (_amounts, 20_000, ALL),
    "even, skewed": (_around_level(lambda r, x: r.lognormal(size=len(x))), 5000, LEVEL),
    "even, heavy": (_around_level(lambda r, x: r.standard_t(2, len(x))), 5000, LEVEL),
    "shares": (
        _with_proxies(lambda r, z: r.binomial(20, expit(z)) / 20),
        20_000,
        LEVEL,
    ),
    "ratings": (_with_proxies(_rating), 20_000, LEVEL),
    "counts": (_with_proxies(lambda r, z: r.poisson(np.exp(z / 2))), 20_000, LEVEL),
    "rare counts": (
        _with_proxies(lambda r, z: r.poisson(np.exp(z - 2))),
        20_000,
        LEVEL,
    ),
    "one spread": (
        _with_proxies(lambda r, z: _normal(r, z) * np.exp(z)),
        20_000,
        LEVEL,
    ),
    "rates": (_rates, 20_000, LEVEL),
}


def measure(kind: str, seed: int, n_rows: int | None = None) -> dict:
    draw, usual, true = KINDS[kind]
    X, y, weights = draw(np.random.default_rng([seed, *kind.encode()]), n_rows or usual)
    kept = IAMB().fit(X, y, weights).get_support()
    return {"found": kept[true[-1]], "false": kept.sum() - kept[true].sum()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="six draws")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=[*KINDS])
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--rows", type=int, help="in place of each kind's own")
    options = parser.parse_args()
    runs = pd.DataFrame(
        {"kind": kind} | measure(kind, seed, options.rows)
        for kind in options.kinds
        for seed in range(6 if options.quick else options.draws)
    )
    figures = runs.groupby("kind", sort=False).agg(["mean", "sem"])
    print(figures.round(2).to_string())


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
