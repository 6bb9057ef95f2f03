"""Does a fit hold past the memory of a cluster? python -m benchmarks.cluster

Writes a Parquet table at least twice the combined memory limit of two worker
processes, fits on it there and in memory, and compares. The files are neither
compressed nor dictionary-coded, so the table is that large on disk and once read alike.
A tier's bytes are all that crosses the loopback interface during it: counts between
workers, results, task graphs and heartbeats. Run it on a quiet machine.
"""

import argparse
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
from dask.distributed import Client, LocalCluster

import skmb

WIDTH, ROWS_A_FILE, N_WORKERS = 100, 10_000, 2


def draw(seed: int, discrete: bool) -> pd.DataFrame:
    """Draw y with parents x0 and x1, a child x2 and a spouse x3; x4 to x9 echo them.

    Continuous values are whole thousandths, which the fit in memory holds as int16.
    """
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(WIDTH, ROWS_A_FILE))

    def observe(values: np.ndarray) -> np.ndarray:
        return np.digitize(values, [-0.5, 0.5]) - 1.0 if discrete else values.round(3)

    X[[0, 1, 3]] = observe(X[[0, 1, 3]])
    y = observe(X[0] - X[1] / 2 + rng.normal(size=ROWS_A_FILE))
    X[2] = observe(X[2] + y + X[3])
    X[4:10] += X[[0, 0, 1, 1, 2, 3]]
    X[4:] = observe(X[4:])
    table = pd.DataFrame(X.T).add_prefix("x").assign(y=y)
    return table.astype(np.int64) if discrete else (1000 * table).round()


def loopback_bytes() -> int:
    counters = psutil.net_io_counters(pernic=True)
    return sum(each.bytes_sent for name, each in counters.items() if name[:2] == "lo")


class Meter:
    """A scikit-learn callback that notes the time and the traffic at each step."""

    def __init__(self) -> None:
        self.marks = [(time.perf_counter(), loopback_bytes())]

    def on_fit_task_end(self, estimator, context, **_) -> None:
        if context.task_name == "grow":
            self.marks.append((time.perf_counter(), loopback_bytes()))

    def on_fit_task_begin(self, estimator, context, **_) -> None: ...

    def setup(self, estimator, context) -> None: ...

    def teardown(self, estimator, context) -> None: ...


def fit_on_cluster(criterion: str, folder: Path, limit: int) -> skmb.IAMB:
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=N_WORKERS, memory_limit=limit, **options) as cluster,
        Client(cluster) as client,
    ):
        table = dd.read_parquet(folder)
        first = table.partitions[:N_WORKERS]
        # Load the kernels, so that the clock sees the fit alone.
        skmb.IAMB(criterion=criterion).fit(first.drop(columns="y"), first["y"])
        workers, meter = set(client.nthreads()), Meter()
        selector = skmb.IAMB(criterion=criterion).set_callbacks(meter)
        selector.fit(table.drop(columns="y"), table["y"])
        seconds, moved = (
            np.array([time.perf_counter(), loopback_bytes()]) - meter.marks[0]
        )
        print(f"  on the cluster: {seconds:.1f} s, {moved / 1e6:.1f} MB moved in all")
        for tier, (seconds, moved) in enumerate(np.diff(meter.marks, axis=0), 1):
            note = ", with the passes before it" if tier == 1 else ""
            print(f"    tier {tier}: {seconds:.2f} s, {moved / 1e6:.2f} MB{note}")
        resident = client.run(
            lambda dask_worker: max(dask_worker.monitor.quantities["memory"])
        )
        lost = len(workers - set(client.nthreads()))
        peak = max(resident.values())
        print(f"  a worker's peak: {peak / 1e6:.0f} MB; {lost} restarted")
    return selector


def fit_in_memory(criterion: str, folder: Path) -> skmb.IAMB:
    start, files = time.perf_counter(), sorted(folder.iterdir())
    values = np.empty((len(files), ROWS_A_FILE, WIDTH + 1), np.int16)
    for rows, file in zip(values, files, strict=True):
        rows[:] = part = pd.read_parquet(file)
    X = pd.DataFrame(values.reshape(-1, WIDTH + 1), columns=part.columns, copy=False)
    y = X.pop("y")
    selector = skmb.IAMB(criterion=criterion).fit(X, y)
    print(f"  in memory, reading included: {time.perf_counter() - start:.1f} s")
    return selector


def run(criterion: str, limit: int, n_files: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(n_files):
            draw(seed, discrete=criterion == "table").to_parquet(
                folder / f"{seed:04}.parquet", compression=None, use_dictionary=False
            )
        size = sum(file.stat().st_size for file in folder.iterdir())
        print(
            f"{criterion}: {n_files * ROWS_A_FILE:,} rows x {WIDTH}, "
            f"{size / 1e9:.2f} GB, {size / (N_WORKERS * limit):.2f} x the limit of "
            f"{N_WORKERS} workers of {limit / 1e6:.0f} MB"
        )
        expected = fit_in_memory(criterion, folder)
        found = fit_on_cluster(criterion, folder, limit)
    gap = np.abs(found.scores_ - expected.scores_).max()
    print(f"  blankets: {found.blanket_} and {expected.blanket_}")
    print(f"  scores differ by at most {gap:.1e} bits")
    if found.blanket_ != expected.blanket_ or gap > 1e-9:
        raise SystemExit("The two fits disagree.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a table that would fit")
    parser.add_argument("--limit", type=int, default=600, help="MB for each worker")
    arguments = parser.parse_args()
    limit = arguments.limit * 10**6
    enough = -(-2 * N_WORKERS * limit // (8 * WIDTH * ROWS_A_FILE))
    for criterion in ("table", "gaussian"):
        run(criterion, limit, 4 if arguments.quick else enough)


if __name__ == "__main__":
    main()
