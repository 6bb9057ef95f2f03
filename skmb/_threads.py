"""Spread GIL-free work over threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


def thread_map(
    function: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int
) -> list[Result]:
    """Return ``function(task)`` for each task, in order."""
    if n_threads == 1 or len(tasks) < 2:
        return [function(task) for task in tasks]
    # joblib's own pool polls every 10 ms, which is longer than most scans.
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, tasks))
