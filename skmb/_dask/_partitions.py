"""Map over lazy partitions, and merge the results on the workers."""

import math
import operator
import pickle
import shutil
import tempfile
import weakref
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

_FAN_IN = 8
# A batch spills as a whole, and each thread needs several to even out the load.
_BYTES_A_BATCH, _BATCHES_A_THREAD = 2**25, 4

_Steps = tuple[partial[Any], ...]


@dataclass(frozen=True)
class Partitions:
    """Lazy objects, in order. None stands for a partition without rows."""

    sources: Sequence[Any]
    steps: _Steps = ()
    """They run in one task, so that what lies between them never changes workers."""
    cached_bytes: float = math.inf
    """About what all will take once they are `cached`, if that is known."""
    batches: Sequence[Any] = ()
    """The `sources` again, if a cluster keeps them in tuples of a few."""

    @cached_property
    def delayed(self) -> Sequence[Any]:
        if not self.steps:
            return self.sources
        run = partial(_run, self.steps)
        return _tasks(self._name, run, _split(self.sources, 1), fuse=True)

    @property
    def _name(self) -> str:
        """What a dashboard shows."""
        return self.steps[-1].func.__name__ if self.steps else "partitions"

    def map(self, function: Callable[..., Any], *arguments: Any) -> "Partitions":
        """Return ``function(*arguments, partition)`` for each, lazily."""
        return replace(self, steps=(*self.steps, partial(function, *arguments)))

    def merge(self, function: Callable[..., Any], *arguments: Any) -> "Partitions":
        """Return one partition, by ``function(*arguments, [a few])`` in a tree."""
        merge = partial(_merge_present, partial(function, *arguments))
        if self.batches:
            run = partial(_run_and_merge, self.steps, merge)
            level: Sequence[Any] = _tasks(self._name, run, _split(self.batches, 1))
        else:
            level = self.delayed
        while len(level) > 1:
            level = _tasks(function.__name__, merge, _split(level, _FAN_IN))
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
            return self._persisted(client)
        folder = _Folder()
        return Partitions(self.map(folder.save).compute()).map(folder.load)

    def _persisted(self, client: Any) -> "Partitions":
        """Keep small partitions in batches: each task of a round costs milliseconds."""
        n_threads = max(sum(client.nthreads().values()), 1)
        n_batches = max(
            self.cached_bytes / _BYTES_A_BATCH, n_threads * _BATCHES_A_THREAD
        )
        size = min(max(int(len(self.sources) / n_batches), 1), _FAN_IN)
        batches = client.persist(bundle(_split(self.delayed, size), self._name))
        places = [(batches[i // size], i % size) for i in range(len(self.sources))]
        return Partitions(_tasks("pick", operator.getitem, places), batches=batches)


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


def bundle(inputs: Sequence[Sequence[Any]], name: str = "bundle") -> list[Any]:
    """Return a lazy tuple of each few lazy objects."""
    return _tasks(name, _tuple, inputs, fuse=True)


def _tasks(
    name: str,
    function: Callable[..., Any],
    inputs: Sequence[Sequence[Any]],
    fuse: bool = False,
) -> list[Any]:
    """Delay ``function(*each)``, in one layer, which is quicker than ``dask.delayed``.

    `function` is one key of the graph, and so reaches each worker once. With `fuse`, a
    task does the reads that it needs, and Dask cannot spill or move what they give.
    """
    from dask.delayed import Delayed
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import DataNode, Task, TaskRef

    lazy: list[Any] = [
        one for each in inputs for one in each if isinstance(one, Delayed)
    ]
    reads = {
        one.key: task
        for one in lazy
        if fuse and isinstance(task := one.dask[one.key], Task) and task.data_producer
    }
    name = f"{'read-' if reads else ''}{name.strip('_')}-{uuid4().hex}"
    shared = DataNode(f"arguments-{uuid4().hex}", function)
    layer: dict[Any, Any] = {shared.key: shared}
    for i, each in enumerate(inputs):
        refs = (TaskRef(one.key) if isinstance(one, Delayed) else one for one in each)
        task = Task((name, i), operator.call, shared.ref(), *refs)
        own = [reads[key] for key in task.dependencies if key in reads]
        layer[name, i] = Task.fuse(*own, task) if own else task
    graph = HighLevelGraph.from_collections(name, layer, lazy)
    return [Delayed((name, i), graph, layer=name) for i in range(len(inputs))]


def _split(items: Sequence[Any], size: int) -> list[Sequence[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _tuple(*items: Any) -> tuple[Any, ...]:
    return items


def _run(steps: _Steps, partition: Any) -> Any:
    for step in steps:
        partition = None if partition is None else step(partition)
    return partition


def _run_and_merge(steps: _Steps, merge: partial[Any], batch: tuple[Any, ...]) -> Any:
    return merge(*(_run(steps, partition) for partition in batch))


def _merge_present(merge: partial[Any], *results: Any) -> Any:
    present = [result for result in results if result is not None]
    return merge(present) if present else None
