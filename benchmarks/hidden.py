"""PAGs of tables that lack some causes, beside FCI. python -m benchmarks.hidden

Prints the F1 of adjacencies and of arrowheads, the share of the edges marked as causes
that start at a true ancestor, and CPU seconds. FCI gets Fisher's test at .01.
"""

import argparse
import contextlib
import io
import itertools
import signal
import time
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd

from benchmarks.networks import f1
from benchmarks.random_graphs import draw
from skmb import BlanketGraph
from skmb.graph import Graph, as_graph, to_pag

KINDS = ("normal", "exponential", "curves", "mixed")
PATIENCE = 15


def hide(kind: str, n_nodes: int, seed: int) -> tuple[pd.DataFrame, Graph, list[str]]:
    """Return 5,000 rows without a tenth to a fifth of the nodes, all common causes."""
    data, dag = draw(kind, n_nodes, 5000, seed)
    rng, degrees = np.random.default_rng(seed), dag.to_networkx().out_degree
    forks = sorted(node for node, n_children in degrees if n_children > 1)
    hidden = rng.permutation(forks)[: round(rng.uniform(0.1, 0.2) * n_nodes)].tolist()
    return data.drop(columns=hidden), dag, hidden


def give_up(*_) -> None:
    raise TimeoutError


def fci(data: pd.DataFrame) -> Graph:
    """FCI can take hours, so after some seconds it starts again with small sets."""
    from causallearn.search.ConstraintBased.FCI import fci

    run = partial(
        fci, data.to_numpy(float), alpha=0.01, show_progress=False, node_names=[*data]
    )
    signal.signal(signal.SIGALRM, give_up)
    with contextlib.redirect_stdout(io.StringIO()):
        try:
            signal.alarm(PATIENCE)
            return as_graph(run()[0])
        except TimeoutError:
            return as_graph(run(depth=2, max_path_length=2)[0])
        finally:
            signal.alarm(0)


METHODS = {
    "hidden": lambda data: BlanketGraph(hidden=True).fit(data).graph_,
    "not hidden": lambda data: BlanketGraph().fit(data).graph_,
    "FCI": fci,
}


def arrowheads(graph: Graph) -> set:
    names = graph.var_names
    return {(names[i], names[j]) for i, j in np.argwhere(graph.endpoints == 2)}


def measure(method: str, kind: str, n_nodes: int, seed: int) -> dict:
    data, dag, hidden = hide(kind, n_nodes, seed)
    start = time.process_time()
    found = METHODS[method](data)
    seconds, truth, paths = (
        time.process_time() - start,
        to_pag(dag, hidden),
        dag.to_networkx(),
    )
    causes = [
        nx.has_path(paths, u, v) for u, v, own in found.edges if own == "directed"
    ]
    return {
        "kind": kind,
        "nodes": n_nodes,
        "method": method,
        "adjacencies": f1(
            *({frozenset(e[:2]) for e in g.edges} for g in (truth, found))
        ),
        "arrowheads": f1(arrowheads(truth), arrowheads(found)),
        "seconds": seconds,
        "causes": len(causes),
        "true": sum(causes),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two graphs of each kind")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--nodes", nargs="+", type=int, default=[15, 33, 100])
    parser.add_argument("--seeds", nargs=2, type=int, default=[0, 20], help="a range")
    options = parser.parse_args()
    seeds = range(2) if options.quick else range(*options.seeds)
    METHODS["hidden"](hide("mixed", 15, 0)[0])  # to load the kernels
    for n_nodes in options.nodes:
        cases = itertools.product(options.kinds, seeds, options.methods)
        runs = pd.DataFrame(
            [measure(method, kind, n_nodes, seed) for kind, seed, method in cases]
        )
        groups = runs.groupby(["nodes", "kind", "method"], sort=False)
        table = groups[["adjacencies", "arrowheads", "seconds"]].agg(["mean", "sem"])
        table["seconds", "median"] = groups["seconds"].median()
        table["causes", "a graph"] = groups["causes"].mean()
        table["causes", "true"] = groups["true"].sum() / groups["causes"].sum()
        print(table.to_string(float_format="{:.3f}".format), flush=True)


if __name__ == "__main__":
    main()
