"""Graphs with lags, beside tigramite's PCMCI+. python -m benchmarks.lagged

Prints the F1 of the links between different series, with their lags, and CPU seconds.
Then the same beside steps, in panels with levels, and among smooth series.
"""

import argparse
import itertools
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d

from benchmarks.networks import f1
from skmb import BlanketGraph

MAX_LAG = 2
# The number of series, the number of rows, and whether links pass through 2 tanh z.
KINDS = {
    "8 series": (8, 800, False),
    "curves": (8, 800, True),
    "20 series": (20, 800, False),
    "200 rows": (8, 200, False),
}


def draw(kind: str, seed: int) -> tuple[pd.DataFrame, set]:
    """Return stable series, and their links: 1.5 each, beside its own last value."""
    (p, n, curved), rng = KINDS[kind], np.random.default_rng(seed)
    pairs = [*itertools.permutations(range(p), 2)]
    while True:
        slopes = np.zeros((MAX_LAG + 1, p, p))
        for k in rng.permutation(len(pairs))[: round(1.5 * p)]:
            lag = rng.integers(MAX_LAG + 1)
            source, target = pairs[k] if lag else sorted(pairs[k])
            slopes[lag, source, target] = rng.uniform(0.1, 0.5) * rng.choice([-1, 1])
        own, values = rng.uniform(0.3, 0.9, p), rng.normal(size=(n + 200, p))
        through = (lambda z: 2 * np.tanh(z)) if curved else (lambda z: z)
        for t in range(MAX_LAG, len(values)):
            values[t] += own * values[t - 1]
            for lag in range(1, MAX_LAG + 1):
                values[t] += through(values[t - lag]) @ slopes[lag]
            for j in range(p):
                values[t, j] += through(values[t]) @ slopes[0, :, j]
        if np.abs(values).max() < 50:
            break
    order = rng.permutation(p)
    data = pd.DataFrame(values[-n:, order], pd.date_range("2020-01-01", periods=n))
    places = order.argsort()
    return data, links((places[a], places[b], k) for k, a, b in np.argwhere(slopes))


def with_step(seed: int) -> tuple[pd.DataFrame, set]:
    """Add a flag that is raised once, and a series that jumps 10 deviations with it."""
    (data, truth), rng = draw("8 series", seed), np.random.default_rng([seed, 1])
    data[8] = 1.0 * (np.arange(len(data)) >= rng.integers(200, 600))
    data[9] = 10 * data[8] + rng.normal(size=len(data))
    return data, truth | {(8, 9, 0)}


def panel(seed: int) -> tuple[pd.DataFrame, set]:
    """Cut the series into 40 units of 20 rows, with levels of three deviations."""
    (data, truth), rng = draw("8 series", seed), np.random.default_rng([seed, 1])
    data += 3 * data.std().to_numpy() * rng.normal(size=(40, 8)).repeat(20, axis=0)
    return data.set_axis(
        pd.MultiIndex.from_product([range(40), data.index[:20]])
    ), truth


def with_smooth(seed: int) -> tuple[pd.DataFrame, set]:
    """Add six unrelated series: three interpolated tenfold, and three smoothed."""
    (data, truth), rng = draw("8 series", seed), np.random.default_rng([seed, 1])
    for j in range(8, 11):
        data[j] = np.interp(np.arange(len(data)) / 10, range(81), rng.normal(size=81))
        data[j + 3] = gaussian_filter1d(rng.normal(size=len(data)), 5)
    return data.sort_index(axis=1), truth


DRAWS: dict[str, Callable] = {kind: partial(draw, kind) for kind in KINDS}
DRAWS |= {"a step": with_step, "panel": panel, "smooth": with_smooth}


def links(triples) -> set:
    """Those at lag 0 count either way round."""
    return {(a, b, k) if k else (*sorted((a, b)), 0) for a, b, k in triples if a != b}


def ours(data: pd.DataFrame) -> set:
    edges = BlanketGraph(max_lag=MAX_LAG).fit(data).edges_.query("selected")
    return links(edges[["source", "target", "lag"]].to_numpy())


def pcmci(data: pd.DataFrame) -> set:
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    frame = DataFrame(data.to_numpy())
    if data.index.nlevels > 1:
        # It knows no levels, so each unit of a panel comes less its means.
        units = {k: (X - X.mean()).to_numpy() for k, X in data.groupby(level=0)}
        frame = DataFrame(units, analysis_mode="multiple")
    search = PCMCI(frame, ParCorr(), verbosity=0)
    found = search.run_pcmciplus(tau_min=0, tau_max=MAX_LAG, pc_alpha=0.01)
    return links(np.argwhere(found["graph"] != ""))


METHODS = {"BlanketGraph": ours, "PCMCI+": pcmci}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="3 draws, not 30")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS])
    parser.add_argument("--kinds", nargs="+", choices=DRAWS, default=[*DRAWS])
    options, runs = parser.parse_args(), []
    for method in options.methods:
        METHODS[method](draw("curves", 0)[0])  # to load the code
    for kind, seed in itertools.product(
        options.kinds, range(3 if options.quick else 30)
    ):
        data, truth = DRAWS[kind](seed)
        for method in options.methods:
            start = time.process_time()
            run = {
                "kind": kind,
                "method": method,
                "F1": f1(truth, METHODS[method](data)),
            }
            runs.append(run | {"seconds": time.process_time() - start})
    table = (
        pd.DataFrame(runs).groupby(["kind", "method"], sort=False).agg(["mean", "sem"])
    )
    print(table.to_string(float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
