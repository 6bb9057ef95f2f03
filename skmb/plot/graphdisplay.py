"""One graph, with the confidence of its edges and the tiers of its nodes."""

import re
from collections.abc import Hashable, Sequence
from itertools import islice
from numbers import Integral, Real
from typing import Any, Self

import networkx as nx
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from sklearn.utils import check_scalar

from skmb.graph import Graph, Knowledge, as_graph, listing, node_at_lag
from skmb.plot._common import INK, axes, check_fitted
from skmb.plot._diagram import Diagram

_LEGEND_INCHES = 3.6, 0.4


class GraphDisplay:
    """A graph, in which a heavier line is a surer edge and each tier is a row.

    Use :meth:`from_estimator` or :meth:`from_graph` to make one.

    Parameters
    ----------
    graph : Graph
        The nodes and edges to draw.
    edges : pandas.DataFrame, default=None
        The ``confidence`` of the pairs in ``source`` and ``target``, as in ``edges_``.
    tiers : list of lists of nodes, default=()
        Drawn as shaded rows, from the top down. A node in no tier lies between them.
        Without any, arrows run to the right.
    marked : list of nodes, default=()
        Nodes to draw dark.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    BlanketDisplay : One node's blanket, with the role of each member.
    GraphComparisonDisplay : Two graphs, with their differences marked.

    Examples
    --------
    >>> from skmb.datasets import load_asia
    >>> from skmb.plot import GraphDisplay
    >>> data, graph = load_asia(10)
    >>> GraphDisplay.from_graph(graph, around="lung").graph.var_names
    ('smoke', 'lung', 'either')
    """

    _titles: Sequence[str] = ()

    def __init__(
        self,
        graph: Graph,
        edges: pd.DataFrame | None = None,
        tiers: Sequence[Sequence[Hashable]] = (),
        marked: Sequence[Hashable] = (),
    ) -> None:
        self.graph = graph
        self.edges = edges
        self.tiers = tiers
        self.marked = marked

    @classmethod
    def from_estimator(
        cls, fitted: Any, *, around: Any = None, radius: int = 1, ax: Axes | None = None
    ) -> Self:
        """Draw a learned graph, with its ``edges_`` and the tiers of its ``knowledge``.

        Parameters
        ----------
        fitted : estimator
            A fitted estimator with a ``graph_``, such as :class:`~skmb.BlanketGraph`.
            Of a selector, only the target and its blanket are drawn. With lags, each
            has a row of its own, in place of the tiers.
        around : node or list of nodes, default=None
            Draw only these and their surroundings. None draws all nodes.
        radius : int, default=1
            How many edges away from `around` the surroundings reach.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.

        Returns
        -------
        GraphDisplay
            The display.
        """
        expected = "BlanketGraph, BlanketSearch or a selector with learn_graph=True"
        check_fitted(fitted, "graph_", expected)
        graph = as_graph(fitted.graph_)
        marked: list[Hashable] = []
        if around is not None:
            graph, marked = _surroundings(graph, around, radius)
        elif hasattr(fitted, "blanket_"):
            marked = [fitted.target_name_]
            graph = graph._on([*fitted.blanket_, *marked])
        holders = fitted, getattr(fitted, "selector", None)
        known = (getattr(holder, "knowledge", None) for holder in holders)
        tiers = next(filter(None, known), Knowledge()).tiers
        edges = getattr(fitted, "edges_", None)
        display = cls(graph, edges, tiers, marked)
        if edges is not None and "lag" in edges:
            display.graph, rows = _by_lag(graph, edges)
            display.tiers = [*rows.values()]
            display._titles = [f"t-{lag}" if lag else "t" for lag in rows]
        return display.plot(ax)

    @classmethod
    def from_graph(
        cls,
        graph: Any,
        *,
        edges: pd.DataFrame | None = None,
        tiers: Sequence[Sequence[Hashable]] = (),
        around: Any = None,
        radius: int = 1,
        ax: Axes | None = None,
    ) -> Self:
        """Draw any graph.

        Parameters
        ----------
        graph : graph-like
            Anything that :func:`~skmb.graph.as_graph` takes.
        edges : pandas.DataFrame, default=None
            The ``confidence`` of the pairs in ``source`` and ``target``, as in
            ``edges_``. An edge that it lacks is drawn as one of confidence 0.
        tiers : list of lists of nodes, default=()
            Drawn as shaded rows, from the top down.
        around : node or list of nodes, default=None
            Draw only these and their surroundings. None draws all nodes.
        radius : int, default=1
            How many edges away from `around` the surroundings reach.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.

        Returns
        -------
        GraphDisplay
            The display.
        """
        graph, tiers = as_graph(graph), Knowledge(tiers=tiers).tiers
        if unknown := [n for tier in tiers for n in tier if n not in graph._positions]:
            raise ValueError(
                f"tiers holds {listing(unknown)}, but the graph's nodes are "
                f"{listing(graph.var_names)}. Name only those."
            )
        marked: list[Hashable] = []
        if around is not None:
            graph, marked = _surroundings(graph, around, radius)
        return cls(graph, edges, tiers, marked).plot(ax)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.

        Returns
        -------
        GraphDisplay
            The display itself.
        """
        nodes, confidence = self.graph.var_names, _confidence(self.edges)
        tiered = {node for tier in self.tiers for node in tier}
        free = set(nodes) - tiered if tiered.intersection(nodes) else set()
        captions = ["no tier" if node in free else "" for node in nodes]
        diagram = Diagram([self.graph], captions, self.tiers)
        width, height = diagram.inches + 0.1
        if confidence:
            width, height = max(width, _LEGEND_INCHES[0]), height + _LEGEND_INCHES[1]
        ax = axes(ax, width, height)
        diagram.frame(ax, self._titles)
        for node in nodes:
            colors = (INK, "white") if node in self.marked else ("white", "black")
            diagram.node(ax, node, *colors, linestyle="--" if node in free else "-")
        for edge in self.graph.edges:
            sure = confidence.get(frozenset(edge[:2]), 0)
            diagram.edge(ax, edge, **_style(sure) if confidence else {"color": INK})
        if confidence:
            labels = {1: "confidence 1", 0.75: "0.75", 0.5: "0.5"}
            ax.legend(
                handles=[Line2D([], [], label=labels[c], **_style(c)) for c in labels],
                loc="upper center",
                bbox_to_anchor=(0.5, 0),
                ncols=len(labels),
                frameon=False,
                borderaxespad=0,
                columnspacing=1,
            )
        self.ax_, self.figure_ = ax, ax.figure
        return self


def _style(confidence: float) -> dict[str, Any]:
    # Most edges of a graph are above one half, so the square spreads those out.
    weight = confidence**2
    return {"color": str(0.65 - 0.45 * weight), "linewidth": 0.4 + 1.9 * weight}


def _confidence(edges: pd.DataFrame | None) -> dict[frozenset[Hashable], float]:
    if edges is None:
        return {}
    needed = ["source", "target", "confidence"]
    if not set(needed) <= set(getattr(edges, "columns", ())):
        raise ValueError(f"edges must be a frame with the columns {needed}.")
    rows = list(zip(_sources(edges), *(edges[c] for c in needed[1:]), strict=True))
    for *_, sure in rows:
        if not (isinstance(sure, Real) and 0 <= float(sure) <= 1):
            raise ValueError(
                f"Each confidence in edges must be a number from 0 to 1, not {sure!r}."
            )
    return {frozenset(pair): sure for *pair, sure in rows}


def _sources(edges: pd.DataFrame) -> list[Hashable]:
    lags = edges["lag"] if "lag" in edges.columns else [0] * len(edges)
    return [*map(node_at_lag, edges["source"], lags)]


def _by_lag(
    graph: Graph, edges: pd.DataFrame
) -> tuple[Graph, dict[int, list[Hashable]]]:
    """Return the graph less the past that has no edge, and its nodes by their lag."""
    selected = edges[edges["selected"]]
    lags = dict(zip(_sources(selected), selected["lag"], strict=True))
    nodes = [
        n for n in graph.var_names if n in lags or not re.search(r"\[t-\d+\]$", str(n))
    ]
    order = sorted({0, *lags.values()}, reverse=True)
    return graph._on(nodes), {
        k: [n for n in nodes if lags.get(n, 0) == k] for k in order
    }


def _surroundings(
    graph: Graph, around: Any, radius: int
) -> tuple[Graph, list[Hashable]]:
    """Return the graph within `radius` edges of these nodes, and the nodes."""
    check_scalar(radius, "radius", Integral, min_val=0)
    single = isinstance(around, tuple) and around in graph._positions
    if single or not pd.api.types.is_list_like(around):
        around = [around]
    centers = [graph.var_names[graph._position(node)] for node in around]
    if not centers:
        raise ValueError("around is empty. Name a node, or pass None to draw them all.")
    layers = nx.bfs_layers(graph.to_networkx().to_undirected(), centers)
    near = set().union(*islice(layers, radius + 1))
    return graph._on(node for node in graph.var_names if node in near), centers
