"""Does a fit hold past the memory of a cluster? python -m benchmarks.cluster

Writes a mixed Parquet table at least twice the combined memory limit of two worker
processes, fits on it there and in memory, and compares. The files are not
compressed, so the table is that large on disk and once read alike.

A round is one graph that the scheduler gets, and a read is a round that opens the
files. Bytes are all that crosses the loopback interface: sums between workers,
results, task graphs and heartbeats. Run it on a quiet machine.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from dask.distributed import Client, LocalCluster, SchedulerPlugin
from scipy.special import expit

import skmb

N_OF_A_KIND, ROWS_A_FILE, N_WORKERS = 50, 10_000, 2
CRITERIA = ["combined", "additive", "gaussian", "table"]
TOWNS = np.array([f"town {letter}" for letter in "abcdefgh"])
GRADES = pd.CategoricalDtype(["poor", "fair", "good", "fine", "best"], ordered=True)


def draw(seed: int) -> pd.DataFrame:
    """Draw y with four parents, a child and a spouse, three proxies, and much noise."""
    rng, n = np.random.default_rng(seed), ROWS_A_FILE
    kinds = {
        "normal": lambda: rng.normal(size=n),
        "uniform": lambda: rng.random(n),
        "skewed": lambda: rng.lognormal(size=n),
        "patchy": lambda: np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        "amount": lambda: rng.exponential(size=n) * (rng.random(n) < 0.4),
        "count": lambda: rng.poisson(2, n),
        "date": lambda: pd.to_datetime(rng.integers(0, 10**9, n), unit="s"),
        "town": lambda: TOWNS[rng.integers(0, len(TOWNS), n)],
        "grade": lambda: pd.Categorical.from_codes(rng.integers(0, 5, n), dtype=GRADES),
        "flag": lambda: rng.random(n) < 0.3,
    }
    X = {
        f"{kind}{i}": make() for kind, make in kinds.items() for i in range(N_OF_A_KIND)
    }
    curve, patchy = np.log(X["skewed0"]), np.nan_to_num(X["patchy0"], nan=1)
    town, grade = np.isin(X["town0"], TOWNS[:3]), X["grade0"].codes - 2
    y = rng.random(n) < expit(curve + patchy / 2 - town + grade / 3)
    X["normal0"] += y + X["count0"] / 2
    for i, echoed in enumerate([curve, patchy, X["normal0"]], 1):
        X[f"normal{i}"] += echoed
    return pd.DataFrame(X | {"y": y})


def loopback_bytes() -> int:
    counters = psutil.net_io_counters(pernic=True)
    return sum(each.bytes_sent for name, each in counters.items() if name[:2] == "lo")


class Rounds(SchedulerPlugin):
    n_rounds = n_reads = 0
    seen = frozenset()

    def update_graph(self, scheduler, *, tasks, **_) -> None:
        self.n_rounds += 1
        # A round that merely waits for a read is not one itself.
        new = {key for key in tasks if "read-" in str(key)} - self.seen
        self.n_reads, self.seen = self.n_reads + bool(new), self.seen | new


class Meter:
    """A scikit-learn callback that notes the totals so far after each tier."""

    def __init__(self, rounds: Rounds) -> None:
        self.rounds, self.marks = rounds, []
        self.mark()

    def mark(self) -> None:
        counts = self.rounds.n_rounds, self.rounds.n_reads
        self.marks.append((*counts, loopback_bytes() / 1e6, time.perf_counter()))

    def on_fit_task_end(self, estimator, context, **_) -> None:
        if context.task_name == "grow":
            self.mark()

    def on_fit_task_begin(self, estimator, context, **_) -> None: ...

    def setup(self, estimator, context) -> None: ...

    def teardown(self, estimator, context) -> None: ...


def make_selector(criterion: str) -> skmb.IAMB:
    # Given bins, a table test also lets in each proxy, and its tables outgrow the rows.
    most = 5 if criterion == "table" else None
    return skmb.IAMB(criterion=criterion, max_features=most)


def fit_on_cluster(criterion: str, folder: Path, limit: int) -> skmb.IAMB:
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    options["silence_logs"] = logging.ERROR  # Workers warn each time that they pause.
    with (
        LocalCluster(n_workers=N_WORKERS, memory_limit=limit, **options) as cluster,
        Client(cluster) as client,
    ):
        table = dd.read_parquet(folder)
        first = table.partitions[:N_WORKERS]
        # Load the kernels, so that the clock sees the fit alone.
        warm_up = make_selector(criterion).set_params(max_features=1)
        warm_up.fit(first.drop(columns="y"), first["y"])
        cluster.scheduler.add_plugin(rounds := Rounds())
        workers, meter = set(client.nthreads()), Meter(rounds)
        selector = make_selector(criterion).set_callbacks(meter)
        selector.fit(table.drop(columns="y"), table["y"])
        meter.mark()

        costs = pd.DataFrame(
            np.diff(meter.marks, axis=0), columns=["rounds", "reads", "MB", "seconds"]
        )
        later = (f"tier {tier}" for tier in range(2, len(costs)))
        costs.index = ["up to tier 1", *later, "shrinking and the report"]
        costs.loc["whole fit"] = costs.sum()
        print(costs.round(1).to_string())
        resident = client.run(
            lambda dask_worker: max(dask_worker.monitor.quantities["memory"])
        )
        lost = len(workers - set(client.nthreads()))
        print(
            f"A worker's peak: {max(resident.values()) / 1e6:.0f} MB; {lost} restarted"
        )
    return selector


def fit_in_memory(criterion: str, folder: Path) -> skmb.IAMB:
    X = pd.read_parquet(folder)
    y, start = X.pop("y"), time.perf_counter()
    selector = make_selector(criterion).fit(X, y)
    seconds, size = time.perf_counter() - start, X.memory_usage(deep=True).sum()
    print(f"In memory: {size / 1e9:.2f} GB, fitted in {seconds:.1f} s")
    return selector


def write(folder: Path, n_bytes: int) -> None:
    # Parquet keeps the order of categories only in a dictionary.
    graded, n_files, size = [f"grade{i}" for i in range(N_OF_A_KIND)], 0, 0
    while size < n_bytes:
        file = folder / f"{n_files:04}.parquet"
        draw(n_files).to_parquet(file, compression=None, use_dictionary=graded)
        n_files, size = n_files + 1, size + file.stat().st_size
    print(f"{n_files * ROWS_A_FILE:,} rows in {n_files} files, {size / 1e9:.2f} GB")


def agrees(criterion: str, folder: Path, limit: int) -> bool:
    print(f"\n{criterion}, on {N_WORKERS} workers of {limit / 1e6:.0f} MB")
    expected = fit_in_memory(criterion, folder)
    found = fit_on_cluster(criterion, folder, limit)
    gap = np.abs(found.scores_ - expected.scores_).max()
    print(f"On the cluster: {found.blanket_}\nIn memory:      {expected.blanket_}")
    print(f"Scores differ by at most {gap:.1e} bits", flush=True)
    return set(found.blanket_) == set(expected.blanket_)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a table that would fit")
    parser.add_argument("--limit", type=int, default=800, help="MB for each worker")
    parser.add_argument("--criteria", nargs="+", choices=CRITERIA, default=CRITERIA)
    arguments = parser.parse_args()
    limit = arguments.limit * 10**6
    with tempfile.TemporaryDirectory() as name:
        write(Path(name), 33 * 10**7 if arguments.quick else 2 * N_WORKERS * limit)
        same = [agrees(each, Path(name), limit) for each in arguments.criteria]
    if not all(same):
        raise SystemExit("The two fits disagree.")


if __name__ == "__main__":
    main()
