"""Spread GIL-free work over threads, and add up what comes back."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache, reduce
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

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


def one_blas_thread() -> Any:
    """Return a context for work that has threads of its own, which BLAS would crowd."""
    return _controller().limit(limits=1, user_api="blas")


def room_for(n_threads: int) -> Any:
    """Return a context for work that uses `n_threads` on and off.

    BLAS's threads spin for a while after each call, and would take the cores from them.
    """
    return one_blas_thread() if n_threads > 1 else nullcontext()


_controller = cache(ThreadpoolController)


def add_up(sums: Iterable[Any]) -> Any:
    """Add numbers or arrays, or tuples of them entry by entry."""
    return reduce(_add, sums)


def _add(first: Any, second: Any) -> Any:
    return tuple(map(_add, first, second)) if type(first) is tuple else first + second
