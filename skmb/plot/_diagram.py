"""Draw the boxes and edges of a graph. All of it scales with the axes, text too."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Circle, FancyBboxPatch, PathPatch, Polygon, Rectangle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from skmb.graph import ARROW, CIRCLE, KINDS, Graph
from skmb.plot._common import INK, PLAIN, shorten
from skmb.plot._layout import lay_out

_MOST_NODES, _MOST_EDGES = 500, 1500
_MOST_INCHES, _LETTERS = 50, 22
_FONT, _CAPTION_FONT, _LINE, _MARGIN = 10.0, 8.0, 12.5, 6.0
_BAND_PAD, _BAND_TITLE = 9.0, 26.0


class Diagram:
    """One layout for graphs on the same nodes. A caption goes under a node's name.

    Arrows run to the right, or down if any node is in one of the `tiers`.
    """

    def __init__(
        self,
        graphs: Sequence[Graph],
        captions: Sequence[str] = (),
        tiers: Sequence[Sequence[Hashable]] = (),
    ) -> None:
        names = graphs[0].var_names
        self._position = {name: i for i, name in enumerate(names)}
        edges = [edge for graph in graphs for edge in graph.edges]
        n_edges = len({frozenset(edge[:2]) for edge in edges})
        if not 0 < len(names) <= _MOST_NODES or n_edges > _MOST_EDGES:
            raise ValueError(
                f"A picture holds 1 to {_MOST_NODES} nodes and up to {_MOST_EDGES:,} "
                f"edges, not {len(names):,} and {n_edges:,}. Draw one node's blanket "
                "or its surroundings, or export the graph with to_dot()."
            )
        self._labels = [_wrap(name) for name in shorten(names, 64)]
        self._captions = captions or [""] * len(names)
        edges.sort(key=lambda edge: edge[2] != "directed")
        self._tiers = {
            number: nodes
            for number, tier in enumerate(tiers, 1)
            if (nodes := [self._position[n] for n in tier if n in self._position])
        }
        # A layout runs to the right. To run down, x and y change places.
        self._xy = slice(None, None, -1 if self._tiers else 1)
        sizes = np.array(list(map(_box_size, self._labels, self._captions)))
        pairs = [(self._position[u], self._position[v]) for u, v, _ in edges]
        rows = _rows(len(names), pairs, self._tiers) if self._tiers else []
        self._layout = lay_out(sizes[:, self._xy], pairs, rows)
        self._margin = _MARGIN + _BAND_PAD * bool(self._tiers)
        self._left = -self._margin - _BAND_TITLE * bool(self._tiers)

    @property
    def inches(self) -> np.ndarray:
        """The width and height at which the text has its usual size."""
        ends = np.array(self._layout.extent[self._xy]) + self._margin
        inches = (ends - (self._left, -self._margin)) / 72
        return inches * min(1, _MOST_INCHES / inches.max())

    def frame(self, ax: Axes, titles: Sequence[str] = ()) -> None:
        """Fit the axes to the layout, and shade the tiers, which may have `titles`."""
        right, bottom = np.array(self._layout.extent[self._xy]) + self._margin
        ax.set_xlim(self._left, right)
        ax.set_ylim(bottom, -self._margin)
        ax.set_aspect("equal")
        ax.set_axis_off()
        for number, nodes in self._tiers.items():
            y, reach = self._layout.centers[nodes, 0], self._layout.sizes[nodes, 0] / 2
            top, end = (y - reach).min() - _BAND_PAD, (y + reach).max() + _BAND_PAD
            band = (self._left, top), right - self._left, end - top
            ax.add_artist(Rectangle(*band, facecolor="#E9F0F6", zorder=0))
            name = titles[number - 1] if titles else f"tier {number}"
            title = self._left + 18, (top + end) / 2, name
            ax.add_artist(_Label(*title, _CAPTION_FONT, INK, style="italic"))

    def node(self, ax: Axes, name: Hashable, fill: str, ink: str, **style: Any) -> None:
        i = self._position[name]
        center, size = (
            self._layout.centers[i, self._xy],
            self._layout.sizes[i, self._xy],
        )
        width, height = size
        shape = "round,pad=0,rounding_size=4"
        style = {"facecolor": fill, "edgecolor": INK, "linewidth": 0.8, **style}
        ax.add_artist(FancyBboxPatch(center - size / 2, width, height, shape, **style))
        (x, y), label, caption = center, self._labels[i], self._captions[i]
        if caption:
            below = y + _LINE * (label.count("\n") + 1) / 2
            ax.add_artist(_Label(x, below, caption, _CAPTION_FONT, ink, style="italic"))
            y -= _LINE / 2 - 1
        ax.add_artist(_Label(x, y, label, _FONT, ink))

    def edge(
        self,
        ax: Axes,
        edge: tuple[Hashable, Hashable, str],
        color: str,
        linewidth: float = 1.1,
        linestyle: Any = "-",
    ) -> None:
        u, v, marks = self._position[edge[0]], self._position[edge[1]], KINDS[edge[2]]
        if (u, v) not in self._layout.routes:
            u, v, marks = v, u, marks[::-1]
        route = self._layout.routes[u, v].copy()
        for end, outward, mark in (0, 1, marks[0]), (-1, -1, marks[1]):
            x, y = route[end]
            if mark == ARROW:
                back = x + 8 * outward
                corners = np.array([(x, y), (back, y - 3.6), (back, y + 3.6)])
                ax.add_artist(Polygon(corners[:, self._xy], color=color, linewidth=0))
            elif mark == CIRCLE:
                center = (x + 4 * outward, y)[self._xy]
                ax.add_artist(Circle(center, 3.2, facecolor="white", edgecolor=color))
            if mark in (ARROW, CIRCLE):
                route[end, 0] += 7.5 * outward
        path = _curve(route, self._xy)
        ax.add_artist(_Line(path, linewidth, edgecolor=color, ls=linestyle))


class _Label(Text):
    """Text whose size is in data units, so that it fits its box on any axes."""

    def __init__(
        self, x: float, y: float, text: str, units: float, ink: str, **style: Any
    ) -> None:
        super().__init__(x, y, text, color=ink, ha="center", va="center", **style)
        self.set(in_layout=False, clip_on=False, **PLAIN)
        self._units = units

    def draw(self, renderer: Any) -> None:
        self.set_fontsize(max(self._units * _points_per_unit(self, renderer), 1))
        super().draw(renderer)


class _Line(PathPatch):
    """A line whose width is in data units, so that it never swallows its arrowhead."""

    def __init__(self, path: Path, units: float, **style: Any) -> None:
        super().__init__(path, fill=False, zorder=0.5, **style)
        self._units = units

    def draw(self, renderer: Any) -> None:
        self.set_linewidth(self._units * _points_per_unit(self, renderer))
        super().draw(renderer)


def _rows(
    n_nodes: int, pairs: list[tuple[int, int]], tiers: dict[int, list[int]]
) -> list[list[int]]:
    """Return the tiers, with rows of their own between them for the other nodes.

    Those go below their last ancestor's tier, or else above their first descendant's.
    """
    graph = nx.empty_graph(n_nodes, nx.DiGraph)
    graph.add_edges_from(pairs)
    tier_of = {node: number for number, nodes in tiers.items() for node in nodes}
    rows: dict[float, list[int]] = dict(tiers.items())
    for node in sorted(graph.nodes - tier_of.keys()):
        above = [tier_of[n] for n in nx.ancestors(graph, node) if n in tier_of]
        below = [tier_of[n] for n in nx.descendants(graph, node) if n in tier_of]
        place = max(above) + 0.5 if above else min(below, default=max(tiers) + 1) - 0.5
        rows.setdefault(place, []).append(node)
    return [rows[place] for place in sorted(rows)]


def _points_per_unit(artist: Any, renderer: Any) -> float:
    return artist.axes.transData.get_matrix()[0, 0] / renderer.points_to_pixels(1)


def _wrap(name: str) -> str:
    """Break a long name into lines, between words of any spelling if it has them."""
    words = re.split(r"(?<=[ _./…-])|(?<=[a-z])(?=[A-Z])", name)
    lines = [""]
    for word in words:
        for start in range(0, len(word), _LETTERS):
            piece = word[start : start + _LETTERS]
            if len((lines[-1] + piece).rstrip()) > _LETTERS:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def _box_size(label: str, caption: str) -> tuple[float, float]:
    lines = [(line, _FONT) for line in label.split("\n")]
    lines += [(caption, _CAPTION_FONT)] * bool(caption)
    measure = text_to_path.get_text_width_height_descent
    width = max(measure(s, FontProperties(size=size), False)[0] for s, size in lines)
    # Small text is drawn a little wider than it measures.
    return 1.08 * width + 12, _LINE * len(lines) + 7


def _curve(route: np.ndarray, xy: slice) -> Path:
    """Join the level stretches of a route by S-shaped bends."""
    vertices, codes = [route[0], route[1]], [Path.MOVETO, Path.LINETO]
    for start, stop, end in zip(route[1::2], route[2::2], route[3::2], strict=False):
        middle = (start[0] + stop[0]) / 2
        vertices += [(middle, start[1]), (middle, stop[1]), stop, end]
        codes += [Path.CURVE4] * 3 + [Path.LINETO]
    return Path(np.array(vertices)[:, xy], codes)
