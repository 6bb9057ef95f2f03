"""Map over lazy partitions, and merge the results on the workers."""

import pickle
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import Any
from uuid import uuid4

_FAN_IN = 8


@dataclass(frozen=True)
class Partitions:
    """Lazy objects, in order. None stands for a partition without rows."""

    sources: Sequence[Any]
    steps: tuple[partial[Any], ...] = ()
    """They run in one task, so that what lies between them never changes workers."""

    @cached_property
    def delayed(self) -> Sequence[Any]:
        if not self.steps:
            return self.sources
        task = _task(_run, self.steps, self.steps[-1].func)
        return [task(source) for source in self.sources]

    def map(self, function: Callable[..., Any], *arguments: Any) -> "Partitions":
        """Return ``function(*arguments, partition)`` for each, lazily."""
        return Partitions(self.sources, (*self.steps, partial(function, *arguments)))

    def merge(self, function: Callable[..., Any], *arguments: Any) -> "Partitions":
        """Return one partition, by ``function(*arguments, [a few])`` in a tree."""
        task = _task(_merge_present, partial(function, *arguments), function)
        level = self.delayed
        while len(level) > 1:
            starts = range(0, len(level), _FAN_IN)
            level = [task(*level[start : start + _FAN_IN]) for start in starts]
        return Partitions(level)

    def compute(self) -> tuple[Any, ...]:
        import dask

        return dask.compute(*self.delayed)

    def reduce(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Merge all partitions, and fetch the result."""
        [merged] = self.merge(function, *arguments).compute()
        if merged is None:
            raise ValueError(
                "X has no rows, or sample_weight is zero in every row, while a "
                "minimum of 1 is required."
            )
        return merged

    def cached(self) -> "Partitions":
        """Keep the partitions on a cluster's workers, which spill what does not fit.

        Without a cluster they would pile up in this process, and so go to files.
        """
        from dask.base import get_scheduler
        from dask.distributed import Client

        # The config can name another scheduler, which could not read a client's data.
        client = getattr(get_scheduler(), "__self__", None)
        if isinstance(client, Client):
            return Partitions(client.persist(list(self.delayed)))
        folder = _Folder()
        return Partitions(self.map(folder.save).compute()).map(folder.load)


class _Folder:
    """Temporary files, which last as long as this object."""

    def __init__(self) -> None:
        import dask

        parent = dask.config.get("temporary-directory")
        self._path = Path(tempfile.mkdtemp(prefix="skmb-", dir=parent))
        weakref.finalize(self, shutil.rmtree, self._path, ignore_errors=True)

    def save(self, partition: Any) -> str:
        with (self._path / (name := uuid4().hex)).open("wb") as file:
            pickle.dump(partition, file, pickle.HIGHEST_PROTOCOL)
        return name

    def load(self, name: str) -> Any:
        with (self._path / name).open("rb") as file:
            return pickle.load(file)


def _task(call: Callable[..., Any], shared: Any, namesake: Callable[..., Any]) -> Any:
    """Delay ``call(shared, *inputs)``, under a name that reads well on a dashboard.

    `shared` is one key of the graph, and so reaches each worker once.
    """
    import dask

    name, delayed = namesake.__name__.strip("_"), dask.delayed(call, pure=False)
    key = dask.delayed(_Opaque(shared), name=f"arguments-{uuid4().hex}")
    return lambda *inputs: delayed(key, *inputs, dask_key_name=f"{name}-{uuid4().hex}")


class _Opaque:
    """Keeps Dask from searching a value for tasks and keys."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _run(steps: _Opaque, partition: Any) -> Any:
    for step in steps.value:
        partition = None if partition is None else step(partition)
    return partition


def _merge_present(merge: _Opaque, *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return merge.value(present) if present else None


def add_up(sums: Iterable[Any]) -> Any:
    """Add numbers or arrays, or tuples of them entry by entry."""
    return reduce(_add, sums)


def _add(first: Any, second: Any) -> Any:
    return tuple(map(_add, first, second)) if type(first) is tuple else first + second
