"""Follow a search as it runs: progress callbacks, the verbose log and ``trace_``."""

from collections.abc import Iterable
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from skmb._columns import Table
from skmb._search import Rules, Step


def follow(
    steps: Iterable[Step], selector: Any, context: Any, table: Table, rules: Rules
) -> list[Step]:
    """Run a search to its end, telling callbacks and, if verbose, the user."""
    taken, started = [], perf_counter()
    for step in steps:
        taken.append(step)
        task = context.subcontext(task_name=step.phase)
        task.call_on_fit_task_begin(estimator=selector)
        task.call_on_fit_task_end(estimator=selector)
        if selector.verbose:
            eps = rules.eps_g if step.phase == "grow" else rules.eps_s
            test = "" if rules.alpha is None else f", p {np.exp(step.log_p):.2g}"
            print(
                f"[{perf_counter() - started:7.3f}s] {step.phase} tier {step.tier}: "
                f"{step.action} {table.label(step.feature)}, CMI {step.bits:.5f} bits "
                f"(threshold {eps:g}){test}"
            )
    if selector.verbose:
        removed = sum(step.action == "remove" for step in taken)
        print(f"[{perf_counter() - started:7.3f}s] shrink ends: {removed} removed")
    return taken


def as_frame(steps: list[Step], table: Table) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "phase": [step.phase for step in steps],
            "tier": np.array([step.tier for step in steps], np.int64),
            "feature": [table.label(step.feature) for step in steps],
            "action": [step.action for step in steps],
            "bits": np.array([step.bits for step in steps]),
            "pvalue": np.exp([step.log_p for step in steps]),
        }
    )
