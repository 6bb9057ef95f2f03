"""Do the intervals of effects_ cover planted effects? python -m benchmarks.effects

The tables are those of benchmarks.planted. Each true column adds a line or a curve in
its normal scores to a quantity, or a line to the log odds of a class. Members count if
their confidence is .9 or more; a false one has a true effect of 0.
"""

import argparse
import itertools
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from benchmarks import planted
from skmb import IAMB


def covered(table: str, shape: str, seed: int) -> np.ndarray:
    """Return whether each interval of one draw holds the truth."""
    X, _, true = planted.draw(table, shape, seed)
    rng, n, truths = np.random.default_rng(seed), len(X), np.zeros(X.shape)
    curves = planted.CURVES if shape == "curved" else [np.positive]
    for j, curve in zip(sorted(true), itertools.cycle(curves)):
        effect = 1.0 * curve(stats.norm.ppf(stats.rankdata(X[:, j]) / (n + 1)))
        size = rng.choice([-1, 1]) * rng.uniform(4, 9) / np.sqrt(n)
        truths[:, j] = size * stats.zscore(effect) * (2.5 if shape == "classes" else 1)
    y = truths.sum(axis=1)
    y = y + rng.logistic(size=n) > 0 if shape == "classes" else y + rng.normal(size=n)
    selector, hits = IAMB().fit(X, y), [np.empty(0, bool)]
    for j, rows in selector.effects_.groupby("feature"):
        if selector.confidence_[j] >= 0.9:
            truth = truths[
                (X[:, j] == rows[["value"]].to_numpy(float)).argmax(axis=1), j
            ]
            reference = (rows["low"] == rows["high"]).to_numpy()
            truth -= truth[reference]
            hits.append(((rows["low"] <= truth) & (truth <= rows["high"]))[~reference])
    return np.concatenate(hits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two draws")
    parser.add_argument("--draws", type=int, default=10)
    options = parser.parse_args()
    seeds = range(2 if options.quick else options.draws)
    cases = [*itertools.product(planted.TABLES, planted.SHAPES, seeds)]
    runs = pd.DataFrame(cases, columns=["table", "shape", "seed"])
    runs["covered"] = [pd.Series(covered(*case)).mean() for case in cases]
    for by in "table", "shape", lambda _: "all":
        print(runs.groupby(by)["covered"].agg(["mean", "sem"]).round(3).to_string())


if __name__ == "__main__":
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        main()
