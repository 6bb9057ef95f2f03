"""Time ``compare(per_node=True)`` against bnmetrics, on the same random DAGs.

Run as ``python -m benchmarks.compare [--quick]``.
"""

import argparse
import time
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np

from skmb.datasets import make_gaussian_network
from skmb.graph import Graph
from skmb.metrics import compare


def graph_pair(n_nodes):
    """A DAG, and an estimate that drops, turns and adds a tenth of its edges each."""
    _, truth = make_gaussian_network(1, n_nodes, random_state=0)
    _, unrelated = make_gaussian_network(1, n_nodes, random_state=1)
    rng = np.random.default_rng(0)
    arcs = {
        frozenset((u, v)): (u, v) for u, v, _ in unrelated.edges if rng.random() < 0.1
    }
    for u, v, _ in truth.edges:
        if (draw := rng.random()) > 0.1:
            arcs[frozenset((u, v))] = (u, v) if draw > 0.2 else (v, u)
    estimate = Graph.from_edges(arcs.values(), nodes=truth.var_names)
    # Both tools start from plain endpoint matrices, and pay for reading them.
    return [
        SimpleNamespace(n_vars=n_nodes, endpoints=g.endpoints, var_names=g.var_names)
        for g in (truth, estimate)
    ]


def best_time(function, pair, repeats):
    """The least CPU time in milliseconds, after one warm-up."""
    times = []
    for _ in range(repeats + 1):
        start = time.process_time()
        function(*pair, per_node=True)
        times.append(time.process_time() - start)
    return 1000 * min(times[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small graphs, one repeat")
    quick = parser.parse_args().quick
    sizes, repeats = ([37, 200], 1) if quick else ([37, 200, 1000], 3)

    if find_spec("bnmetrics"):
        import bnmetrics
    else:
        bnmetrics = None
        print("bnmetrics is not installed, so it is skipped.")

    for n_nodes in sizes:
        pair = graph_pair(n_nodes)
        ours = best_time(compare, pair, repeats)
        line = f"{n_nodes:5,} nodes: skmb {ours:6.1f} ms"
        if bnmetrics:
            theirs = best_time(bnmetrics.compare, pair, repeats)
            line += f", bnmetrics {theirs:7.1f} ms, ratio {theirs / ours:.1f}"
        print(line)


if __name__ == "__main__":
    main()
