"""Pair each partition of X with its rows of y and of the weights, by position."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skmb._columns import (
    Column,
    Table,
    check_target,
    is_dask,
    read_table,
    read_vector,
    read_weights,
)
from skmb._dask._partitions import Partitions, bundle
from skmb._dask._table import DaskTable, as_declared, in_declared_units

# What Dask calls the steps after which the order of rows can differ from run to run.
# The exceptions are those of indexing an array with a list.
_SHUFFLE = re.compile("shuffle(?!-taker|-split|-sorter)|hashjoin")


class Rows(NamedTuple):
    """The rows of one partition that have weight."""

    table: Table
    target: Any
    """A table, or None for an estimator that was given no y."""
    weights: np.ndarray | None

    def column(self, position: int) -> Column:
        """Return a feature or, one past the last of them, the target."""
        if position == self.table.shape[1]:
            return self.target.column(0)
        return self.table.column(position)


def read_target(estimator: Any, y: Any) -> Table:
    """Wrap y, whether it is on Dask or in memory."""
    if y is None:
        return check_target(estimator, y, 0)
    return _read_vector(y, "y")


def _read_weights(weights: Any) -> Table:
    if not is_dask(weights):
        shape = np.shape(weights)
        if not shape or shape[0] == 0 or shape[1:] not in [(), (1,)]:
            raise ValueError(
                f"sample_weight has shape {shape}. Give one weight for each row of X."
            )
    return _read_vector(weights, "sample_weight")


def _read_vector(vector: Any, name: str) -> Table:
    if not is_dask(vector):
        # As a frame, a Series keeps the index that `_sorted_alike` needs.
        indexed = isinstance(vector, pd.Series)
        return read_vector(vector.to_frame() if indexed else vector)
    n_dimensions = getattr(vector, "ndim", 0) if hasattr(vector, "_meta") else 0
    if n_dimensions == 1:
        vector = vector.to_frame() if hasattr(vector, "to_frame") else vector[:, None]
    elif n_dimensions != 2 or vector.shape[1] != 1:
        raise ValueError(
            f"{name} should be a Dask Series or 1d array. Pass one column."
        )
    return DaskTable(vector)


def pair_rows(
    table: DaskTable, target: Table | None, sample_weight: Any = None
) -> Partitions:
    """Return the `Rows` of each partition, lazily."""
    vectors: dict[str, Any] = {} if target is None else {"y": target}
    if sample_weight is not None and not np.isscalar(sample_weight):
        vectors["sample_weight"] = _read_weights(sample_weight)
    if not vectors:
        bundles = table.blocks.map(_bundle).delayed
    elif all(_partitioned_alike(table, vector) for vector in vectors.values()):
        # In one expression. Optimized apart, two selections from one frame can get
        # different partitions or, after a shuffle, different orders of rows.
        joint = table.lazy.map_partitions(
            _bundle,
            *(vector.lazy for vector in vectors.values()),
            meta=table.native,
            enforce_metadata=False,
            align_dataframes=False,
        )
        parts = joint.optimize(fuse=False).expr.dependencies()
        if len({_shuffles(part) for part in parts}) > 1:
            raise _unpaired(vectors)
        bundles = joint.to_delayed()
    else:
        if any(map(_is_shuffled, [table, *vectors.values()])):
            raise _unpaired(vectors)
        vectors = {name: _sorted_alike(table, v, name) for name, v in vectors.items()}
        starts = _starts(table)
        pieces = [_recut(vector, starts, name) for name, vector in vectors.items()]
        bundles = bundle(list(zip(table.blocks.delayed, *pieces, strict=True)))
    scalar = sample_weight if np.isscalar(sample_weight) else None
    y_meta = target.native if isinstance(target, DaskTable) else None
    arguments = table.native, y_meta, list(vectors), scalar
    return Partitions(bundles).map(_read_rows, *arguments)


def _history(expression: Any) -> Iterator[Any]:
    """Yield the steps that the rows of a frame have been through."""
    seen, pending = set(), [expression]
    while pending:
        step = pending.pop()
        # A scalar has no rows to pass on.
        if step._name not in seen and getattr(step, "ndim", 0) > 0:
            seen.add(step._name)
            pending += step.dependencies()
            yield step


def _shuffles(expression: Any) -> frozenset[str]:
    names = (step._name for step in _history(expression))
    return frozenset(filter(_SHUFFLE.search, names))


def _sorted_alike(table: DaskTable, vector: Table, name: str) -> Table:
    """Give a vector in memory the order that ``from_pandas`` gave the rows of X."""
    if isinstance(vector, DaskTable) or not table.is_frame:
        return vector
    if not (unsorted := _indexes_before_sorting(table, vector.shape[0])):
        return vector
    if isinstance(vector.native, pd.DataFrame):
        index = vector.native.index
        positions = pd.Series(np.arange(len(index)), index)
        if all(map(index.equals, unsorted)):
            return vector.take_rows(positions.sort_index().to_numpy())
        # A default index is in order whatever the order of its rows.
        labelled = not index.equals(pd.RangeIndex(len(index)))
        if labelled and all(index.equals(each.sort_values()) for each in unsorted):
            return vector
    raise ValueError(
        f"The rows of X cannot be paired with those of {name}: from_pandas sorted X "
        f"by its index, and {name} does not have that index. Put {name} in the frame "
        "before that step, or pass sort=False to from_pandas."
    )


def _indexes_before_sorting(table: DaskTable, n_rows: int) -> list[pd.Index]:
    from dask.dataframe.dask_expr.io import FromPandas

    sources = (s for s in _history(table.lazy.expr) if isinstance(s, FromPandas))
    return [
        index
        for source in sources
        if source.sort
        and not (index := source.operand("frame").index).is_monotonic_increasing
        # A small table to look values up in has no say in the order of the rows.
        and (source.npartitions > 1 or len(index) >= n_rows)
    ]


def _is_shuffled(table: Table) -> bool:
    from dask.utils import key_split

    keys = table.lazy.__dask_graph__() if isinstance(table, DaskTable) else ()
    return any(map(_SHUFFLE.search, set(map(key_split, keys))))


def _unpaired(vectors: dict[str, Any]) -> ValueError:
    names = " and ".join(vectors)
    return ValueError(
        f"The rows of X cannot be paired with those of {names}: after a shuffle, "
        "merge or sort, Dask can give them in another order on each run. Put "
        f"{names} in the frame before that step, and pass columns of that one frame, "
        'as in fit(frame.drop(columns="y"), frame["y"]).'
    )


def _partitioned_alike(table: DaskTable, vector: Table) -> bool:
    return (
        isinstance(vector, DaskTable)
        and table.is_frame
        and vector.is_frame
        and table.lazy.npartitions == vector.lazy.npartitions
    )


def _bundle(*blocks: Any) -> tuple[Any, ...]:
    return blocks


def _starts(table: Table) -> np.ndarray:
    """Return the first row of each partition, and then the number of rows."""
    if not isinstance(table, DaskTable):
        return np.array([0, table.shape[0]])
    if table.is_frame or np.isnan(table.lazy.shape[0]):
        return np.cumsum([0, *table.blocks.map(_length).compute()])
    return np.cumsum([0, *table.lazy.chunks[0]])


def _length(block: Any) -> int:
    return block.shape[0]


def _recut(vector: Table, starts: np.ndarray, name: str) -> list[Any]:
    """Return `vector` in delayed blocks that begin at `starts`."""
    import dask

    own = _starts(vector)
    if own[-1] != starts[-1]:
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {starts[-1]} rows and "
            f"{own[-1]}. Give one value of {name} for each row of X."
        )
    if not isinstance(vector, DaskTable):
        blocks = (
            vector.take_rows(np.arange(*ends)).native for ends in pairwise(starts)
        )
        return [dask.delayed(block, pure=False, traverse=False) for block in blocks]
    recut = []
    for start, stop in pairwise(starts):
        first = min(np.searchsorted(own, start, side="right"), len(own) - 1) - 1
        sources = vector.blocks.delayed[
            first : max(np.searchsorted(own, stop), first + 1)
        ]
        recut.append(
            dask.delayed(_join)(start - own[first], stop - own[first], *sources)
        )
    return recut


def _join(start: int, stop: int, *blocks: Any) -> Any:
    if isinstance(blocks[0], pd.DataFrame):
        # Not pd.concat, which drops the type of categories that differ.
        from dask.dataframe.dispatch import concat

        return concat(list(blocks), ignore_index=True).iloc[start:stop]
    return np.concatenate(blocks)[start:stop]


def _read_rows(
    meta: Any,
    y_meta: Any,
    names: list[str],
    scalar_weight: Any,
    blocks: tuple[Any, ...],
) -> Rows | None:
    X, vectors = blocks[0], dict(zip(names, blocks[1:], strict=True))
    n_rows = X.shape[0]
    if any(block.shape[0] != n_rows for block in blocks):
        raise ValueError(
            f"A partition of X has {n_rows} rows, but that of y or sample_weight has "
            f"{' and '.join(str(block.shape[0]) for block in blocks[1:])}. Take them "
            "all from one Dask DataFrame, so that their partitions match."
        )
    if n_rows == 0:
        return None
    table = read_table(as_declared(meta, X))
    if y_meta is not None:
        vectors["y"] = in_declared_units(y_meta, vectors["y"])
    try:
        target = check_target(None, vectors["y"], n_rows) if "y" in names else None
        weighted = "sample_weight" in names
        given = np.ravel(vectors["sample_weight"]) if weighted else scalar_weight
        weights = read_weights(given, n_rows)
    except ValueError as error:
        raise ValueError(f"In one partition: {error}") from None
    if weights is None or weights.all():
        return Rows(table, target, weights)
    if len(kept := np.flatnonzero(weights)) == 0:
        return None
    return Rows(table.take_rows(kept), target and target.take_rows(kept), weights[kept])
