"""Blankets on kinds of network that bnlearn's lack. python -m benchmarks.generated

Prints the mean F1 over all 20 nodes of random networks.
"""

import argparse
import itertools
import warnings
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.networks import f1
from skmb import IAMB, BlanketSearch
from skmb.datasets import make_discrete_network, make_mixed_network
from skmb.graph import markov_blanket

KINDS = {
    "20 levels": partial(make_discrete_network, n_levels=20),
    "100 levels": partial(make_discrete_network, n_levels=100),
    "20 to 100 levels": partial(
        make_discrete_network, n_levels=np.linspace(20, 100, 20).astype(int)
    ),
    "near-deterministic": partial(make_discrete_network, determinism=0.98),
    "mixed": make_mixed_network,
}
METHODS = {
    "BlanketSearch": BlanketSearch(),
    "IAMB": IAMB(),
    "IAMB table": IAMB(criterion="table"),
}


def measure(method: str, kind: str, n_rows: int, seed: int) -> dict:
    data, truth = KINDS[kind](n_rows, 20, random_state=seed)
    scores = []
    for target in data.columns[data.nunique() > 1]:
        found = METHODS[method].fit(data.drop(columns=target), data[target]).blanket_
        scores.append(f1({*markov_blanket(truth, target).var_names} - {target}, found))
    return {"kind": kind, "method": method, "rows": n_rows, "F1": np.mean(scores)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one small sample each")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 5000])
    if parser.parse_args().quick:
        parser.set_defaults(seeds=[0], rows=[500])
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # An empty blanket is an answer here.

    cases = itertools.product(options.methods, KINDS, options.rows, options.seeds)
    runs = pd.DataFrame([measure(*case) for case in cases])
    table = runs.pivot_table("F1", "kind", ["method", "rows"], sort=False)
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
