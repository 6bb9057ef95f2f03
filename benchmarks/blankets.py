"""How well, and how fast, is the true blanket found? python -m benchmarks.blankets

Prints the mean F1 and the mean CPU seconds a target. A method that learns the whole
graph is charged all its time for each target, having no cheaper way to serve one.
"""

import argparse
import itertools
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd

import skmb
from benchmarks import peers
from benchmarks.networks import DISCRETE, GAUSSIAN, Network, f1, load

Found = tuple[list[set[str]], float]


def selector(
    name: str, data: pd.DataFrame, discrete: bool, targets: list[str], **parameters: str
) -> Found:
    estimator = getattr(skmb, name)(
        discrete_features=discrete,
        target_type="discrete" if discrete else "continuous",
        **parameters,
    )
    blankets, seconds = [], []
    # The first target is fitted twice, the first time to load the kernels.
    for target in [targets[0], *targets]:
        X, y = data.drop(columns=target), data[target]
        start = time.process_time()
        # A rare level may not have been drawn, and a constant target is an error.
        blankets.append(set(estimator.fit(X, y).blanket_) if y.nunique() > 1 else set())
        seconds.append(time.process_time() - start)
    return blankets[1:], float(np.mean(seconds[1:]))


def local_peer(
    method: str, data: pd.DataFrame, discrete: bool, targets: list[str]
) -> Found:
    pairs, seconds = peers.bnlearn(method, data, discrete, targets)
    blankets = [{member for of, member in pairs if of == target} for target in targets]
    return blankets, seconds / len(targets)


def global_peer(
    method: str, data: pd.DataFrame, discrete: bool, targets: list[str]
) -> Found:
    arcs, seconds = peers.bnlearn(method, data, discrete)
    parents = {node: [up for up, down in arcs if down == node] for node in data}
    graph = Network(parents, {}, discrete)
    return [graph.blanket(target) for target in targets], seconds


METHODS = {
    "search": partial(selector, "BlanketSearch"),
    "iamb": partial(selector, "IAMB"),
    "iamb-table": partial(selector, "IAMB", criterion="table"),
    "iamb-gaussian": partial(selector, "IAMB", criterion="gaussian"),
    "bnlearn-iamb": partial(local_peer, "iamb"),
    "bnlearn-iamb-fdr": partial(local_peer, "iamb-fdr"),
    "bnlearn-tabu-bayes": partial(global_peer, "tabu-bayes"),  # BDe or BGe
    "bnlearn-tabu-bic": partial(global_peer, "tabu-bic"),
}


def measure(method: str, name: str, n_rows: int, seed: int) -> dict:
    network = load(name)
    targets = network.targets(seed)
    data = network.sample(n_rows, seed)
    found, seconds = METHODS[method](data, network.discrete, targets)
    scores = [f1(network.blanket(t), b) for t, b in zip(targets, found, strict=True)]
    run = {"network": name, "method": method, "rows": n_rows}
    return run | {"F1": np.mean(scores), "seconds": seconds}


def show(runs: list[dict]) -> None:
    for figure, title in [("F1", "Mean F1"), ("seconds", "Mean seconds a target")]:
        table = pd.DataFrame(runs).pivot_table(
            figure, "network", ["method", "rows"], sort=False
        )
        table.loc["mean"] = table.mean()
        print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two networks, one sample")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS])
    parser.add_argument("--networks", nargs="+", default=[*DISCRETE, *GAUSSIAN])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--rows", nargs="+", type=int, default=[500, 5000])
    if parser.parse_args().quick:
        parser.set_defaults(networks=["child", "ecoli70"], seeds=[0], rows=[500])
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)  # An empty blanket is an answer here.

    methods = [
        m for m in options.methods if "bnlearn" not in m or peers.installed("bnlearn")
    ]
    for discrete in (True, False):
        names = [name for name in options.networks if load(name).discrete == discrete]
        usable = [m for m in methods if not (discrete and m == "iamb-gaussian")]
        cases = itertools.product(usable, names, options.rows, options.seeds)
        if runs := [measure(*case) for case in cases]:
            show(runs)


if __name__ == "__main__":
    main()
