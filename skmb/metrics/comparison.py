"""Every metric in one call, for whole graphs and blanket by blanket."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from skmb.graph import Graph, as_graph, blanket_factors
from skmb.metrics._align import (
    align,
    check_cpdag,
    check_scope,
    scope_matrix,
    strict_cpdag,
)
from skmb.metrics._causal import sid
from skmb.metrics._counts import blanket_errors, describe, edge_errors
from skmb.metrics._stack import Stack, light_and_heavy_ends

# About how many nodes and edges are stacked at once, which bounds the memory used.
_BATCH_SIZE = 1_000_000
_NODES_SHOWN = 10
_RATES = "precision", "recall", "f1"

Metrics = dict[str, float]


@dataclass(frozen=True, repr=False)
class Comparison:
    """The result of :func:`compare`. Its attributes bear bnmetrics' names.

    Parameters
    ----------
    g1_descriptive : dict
        The truth's descriptive metrics: ``n_edges``, ``n_colliders`` and so on.
    g2_descriptive : dict or None
        The estimate's.
    comparative : dict or None
        ``additions``, ``deletions``, ``reversals``, ``shd``, ``hd``, ``tp``, ``fp``,
        ``fn``, ``precision``, ``recall`` and ``f1``. The last three also come for the
        skeleton alone, as in ``adjacency_f1``, and for the arrowheads alone, as in
        ``arrowhead_f1``.
    sid : int or None
        The structural intervention distance, if it was asked for.
    per_node : dict or None
        For each node, all of the above within its scope, where the truth's descriptive
        keys end in ``_base``. Then the errors in its blanket's members:
        ``blanket_jaccard_distance``, ``blanket_precision``, ``blanket_recall`` and
        ``blanket_f1``.
    var_names : tuple
        The nodes, in the truth's order.

    See Also
    --------
    compare : All metrics at once.

    Examples
    --------
    >>> from skmb.metrics import compare
    >>> compare([("A", "B")], [("B", "A")]).comparative["reversals"]
    1
    """

    g1_descriptive: Metrics
    g2_descriptive: Metrics | None
    comparative: Metrics | None
    sid: int | None
    per_node: dict[Hashable, Metrics] | None
    var_names: tuple[Hashable, ...]

    def to_dataframe(self) -> pd.DataFrame:
        """Lay out all metrics as a table.

        Returns
        -------
        pandas.DataFrame
            A first row for the whole graphs, whose ``node_name`` is ``"All"``, and a
            row for each node in `per_node`. The whole graphs have no ``blanket_``
            metrics.

        Examples
        --------
        >>> from skmb.metrics import compare
        >>> result = compare([("A", "B")], [("B", "A")], per_node=True)
        >>> result.to_dataframe()[["node_name", "shd", "blanket_f1"]]
          node_name  shd  blanket_f1
        0       All    1         NaN
        1         A    1         1.0
        2         B    1         1.0
        """
        suffix = "" if self.g2_descriptive is None else "_base"
        whole = {key + suffix: value for key, value in self.g1_descriptive.items()}
        whole |= (self.g2_descriptive or {}) | self._errors()
        rows = [("All", whole), *(self.per_node or {}).items()]
        return pd.DataFrame([{"node_name": node, **metrics} for node, metrics in rows])

    def _errors(self) -> Metrics:
        return (self.comparative or {}) | (
            {} if self.sid is None else {"sid": self.sid}
        )

    def _summary(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Yield the titled tables that the text and the HTML view both show."""
        graphs = pd.DataFrame({"truth": self.g1_descriptive})
        if self.g2_descriptive is not None:
            graphs["estimate"] = pd.Series(self.g2_descriptive)
            errors = self._errors()
            parts = {
                part: {rate: errors.pop(f"{part}_{rate}") for rate in _RATES}
                for part in ("adjacency", "arrowhead")
                if f"{part}_f1" in errors  # The first release stored neither.
            }
            yield "Errors", pd.DataFrame([errors], index=["All"])
            if parts:
                yield "Parts of the edges", pd.DataFrame(parts).T
        yield "Structure", graphs
        if self.per_node:
            if self.comparative is None:
                order, columns = "largest", ["n_nodes", "n_edges", "n_colliders"]
            else:
                order, columns = "worst", ["shd", "f1", "blanket_f1"]
                columns += ["blanket_precision", "blanket_recall"]
            labels = pd.Index(list(self.per_node), tupleize_cols=False)
            nodes = pd.DataFrame(list(self.per_node.values()), labels, columns)
            top = nodes.sort_values(columns[0], ascending=False, kind="stable")
            top = top.head(_NODES_SHOWN)
            yield f"Blankets, {order} first ({len(top)} of {len(nodes):,})", top

    def __repr__(self) -> str:
        return "\n\n".join(
            f"{title}\n{table.round(3).to_string()}" for title, table in self._summary()
        )

    def _repr_html_(self) -> str:
        tables = "".join(
            f"<p><strong>{escape(title)}</strong></p>{table.round(3).to_html()}"
            for title, table in self._summary()
        )
        # These classes keep a notebook from typesetting names that hold dollar signs.
        return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


def compare(
    truth: Any,
    estimate: Any = None,
    *,
    per_node: bool | Iterable[Hashable] = False,
    scope: str = "union",
    include_sid: bool = False,
    cpdag: bool = False,
) -> Comparison:
    """Compute all metrics of two graphs, as a whole and blanket by blanket.

    Parameters
    ----------
    truth : graph-like
        Anything that :func:`~skmb.graph.as_graph` takes.
    estimate : graph-like, default=None
        A graph on the same nodes, in any order. Without it, `truth` is only described.
    per_node : bool or list of nodes, default=False
        Whether to also compare the blanket of every node, or of those listed.
    scope : {"union", "truth"}, default="union"
        For a node's structural metrics, both graphs are cut to the node and the union
        of its two blankets, or to the node and its true blanket. The latter is
        bnmetrics' way, and does not see false members.
    include_sid : bool, default=False
        Whether to add :func:`sid`, which needs two DAGs and the ``causal`` extra.
    cpdag : bool, default=False
        Whether to compare each graph as its CPDAG, if it has one. This forgives the
        directions that no data can tell. :func:`sid` still sees the DAGs.

    Returns
    -------
    Comparison
        The metrics, by name.

    See Also
    --------
    make_graph_scorer : Scores the edges of a learned graph.

    Examples
    --------
    >>> from skmb.metrics import compare
    >>> truth = [("A", "B"), ("B", "C"), ("C", "D")]
    >>> estimate = [("A", "B"), ("B", "C"), ("D", "C")]
    >>> result = compare(truth, estimate, per_node=True)
    >>> result.comparative["shd"], result.per_node["A"]["shd"]
    (1, 0)
    >>> result.per_node["B"]["blanket_f1"]
    0.8
    """
    check_scope(scope)
    check_cpdag(cpdag)
    given = None
    if estimate is None:
        if include_sid:
            raise ValueError("include_sid=True needs an estimate to compare with.")
        graphs: Sequence[Graph] = [
            strict_cpdag(as_graph(truth)) if cpdag else as_graph(truth)
        ]
    else:
        graphs = align(truth, estimate, cpdag)
        given = align(truth, estimate) if include_sid else None
    targets = _targets(graphs[0], per_node)

    true, *found = map(Stack.whole, graphs)
    return Comparison(
        g1_descriptive=_rows(describe(true))[0],
        g2_descriptive=_rows(describe(found[0]))[0] if found else None,
        comparative=_rows(edge_errors(true, found[0]))[0] if found else None,
        sid=sid(*given) if given else None,
        per_node=None if targets is None else _per_node(graphs, targets, scope, given),
        var_names=graphs[0].var_names,
    )


def _targets(truth: Graph, per_node: Any) -> list[int] | None:
    if isinstance(per_node, bool | np.bool_):
        return list(range(truth.n_vars)) if per_node else None
    if isinstance(per_node, str) or not isinstance(per_node, Iterable):
        raise TypeError(
            f"per_node must be True, False or a list of nodes, not {per_node!r}."
        )
    return [truth._position(var) for var in per_node]


def _per_node(
    graphs: Sequence[Graph],
    targets: list[int],
    scope: str,
    dags: tuple[Graph, Graph] | None,
) -> dict[Hashable, Metrics]:
    """Describe one graph's blankets, or compare two's. `sid` is measured on `dags`."""
    names, factors = graphs[0].var_names, [blanket_factors(g) for g in graphs]
    sizes = sum(left @ np.diff(right.indptr) for left, right in factors)
    # All the parents of a hub have one scope, which is measured once. A scope is known
    # by the sum of its nodes' random numbers.
    tags = np.random.default_rng(0).integers(2**64, size=len(names), dtype=np.uint64)
    measured: dict[int, Metrics] = {}
    rows: list[Metrics] = []
    for batch in _batches(np.asarray(sizes)[targets]):
        nodes = np.take(targets, batch)
        true, *found = (left[nodes] @ right for left, right in factors)
        scopes = scope_matrix(true, found[0], scope) if found else true
        keys = (scopes @ tags).tolist()
        if new := {key: i for i, key in enumerate(keys) if key not in measured}:
            distinct = scopes[list(new.values())].sorted_indices()
            measured.update(zip(new, _measure(graphs, distinct, dags), strict=True))
        members = _rows(blanket_errors(true, found[0])) if found else [{}] * len(keys)
        rows += [measured[key] | own for key, own in zip(keys, members, strict=True)]
    return {names[i]: row for i, row in zip(targets, rows, strict=True)}


def _measure(
    graphs: Sequence[Graph], scopes: csr_array, dags: tuple[Graph, Graph] | None
) -> list[Metrics]:
    """Return the structural metrics within each row of `scopes`."""
    # A stack looks each edge up from its light end.
    light = (light_and_heavy_ends(g._edges, g.n_vars)[0] for g in graphs)
    costs = sum(1 + np.bincount(ends, minlength=scopes.shape[1]) for ends in light)
    rows = []
    for batch in _batches(scopes @ costs):
        a, *b = (Stack.cut(graph, scopes[batch]) for graph in graphs)
        both = b and describe(a, "_base") | describe(b[0]) | edge_errors(a, b[0])
        rows += _rows(both or describe(a))
    if dags:
        each_scope = np.split(scopes.indices, scopes.indptr[1:-1])
        for row, nodes in zip(rows, each_scope, strict=True):
            names = [graphs[0].var_names[i] for i in nodes]
            row["sid"] = sid(*(dag._on(names) for dag in dags))
    return rows


def _batches(sizes: NDArray) -> list[NDArray]:
    """Split items of these sizes into runs that are small enough to hold at once."""
    starts = np.flatnonzero(np.diff(sizes.cumsum() // _BATCH_SIZE)) + 1
    return np.split(np.arange(len(sizes)), starts) if len(sizes) else []


def _rows(columns: dict[str, NDArray]) -> list[Metrics]:
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
