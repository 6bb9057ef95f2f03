"""Spread GIL-free work over threads, and add up what comes back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache, reduce
from threading import Lock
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


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, for work whose own threads it would crowd."""
    # The count is the whole process's, so a second caller would save the first one's
    # limit and put it back for good. Nor can the last to leave restore the count:
    # newer threadpoolctl heeds only the thread that set it.
    if not _limiting.acquire(blocking=False):
        yield
        return
    try:
        with _controller().limit(limits=1, user_api="blas"):
            yield
    finally:
        _limiting.release()


def room_for(n_threads: int) -> Any:
    """Return a context for work that uses `n_threads` on and off.

    BLAS's threads spin for a while after each call, and would take the cores from them.
    """
    return one_blas_thread() if n_threads > 1 else nullcontext()


_controller = cache(ThreadpoolController)
_limiting = Lock()


def add_up(sums: Iterable[Any]) -> Any:
    """Add numbers or arrays, or tuples of them entry by entry."""
    return reduce(_add, sums)


def _add(first: Any, second: Any) -> Any:
    return tuple(map(_add, first, second)) if type(first) is tuple else first + second
