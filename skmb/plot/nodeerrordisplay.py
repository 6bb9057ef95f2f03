"""Where in a graph an estimate goes wrong."""

from typing import Any, Self

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from skmb.metrics import compare
from skmb.plot._common import BLUE, INK, RED, check_top, legend_above, row_axes

# The parts of the structural Hamming distance, named as in the picture of two graphs.
_PARTS = {
    "deletions": ("missing", RED, "////"),
    "additions": ("extra", BLUE, "...."),
    "marks": ("other marks", INK, ""),
}


class NodeErrorDisplay:
    """The wrong edges in each node's blanket, by kind, and the F1 of its members.

    Use :meth:`from_graphs` to make one.

    Parameters
    ----------
    per_node : dict
        The ``per_node`` of a :class:`~skmb.metrics.Comparison` of two graphs.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.

    See Also
    --------
    GraphComparisonDisplay : Two graphs, with their differences marked.

    Examples
    --------
    >>> from skmb.plot import NodeErrorDisplay
    >>> truth = [("A", "B"), ("B", "C"), ("C", "D")]
    >>> estimate = [("A", "B"), ("B", "C"), ("D", "C")]
    >>> NodeErrorDisplay.from_graphs(truth, estimate).per_node["D"]["shd"]
    1
    """

    def __init__(self, per_node: dict[Any, dict[str, float]]) -> None:
        self.per_node = per_node

    @classmethod
    def from_graphs(
        cls, truth: Any, estimate: Any, *, top: int | None = 25, ax: Axes | None = None
    ) -> Self:
        """Compare two graphs blanket by blanket, and draw the worst first.

        Parameters
        ----------
        truth, estimate : graph-like
            Graphs on the same nodes, in any form that :func:`~skmb.graph.as_graph`
            takes.
        top : int or None, default=25
            How many nodes to show. None shows all.
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.

        Returns
        -------
        NodeErrorDisplay
            The display.
        """
        per_node = compare(truth, estimate, per_node=True).per_node or {}
        return cls(per_node).plot(ax, top=top)

    def plot(self, ax: Axes | None = None, *, top: int | None = 25) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default, a new figure of the right size.
        top : int or None, default=25
            How many nodes to show. None shows all.

        Returns
        -------
        NodeErrorDisplay
            The display itself.
        """
        check_top(top)
        nodes = sorted(self.per_node, key=lambda n: -self.per_node[n]["shd"])[:top]
        errors = pd.DataFrame([self.per_node[node] for node in nodes])
        errors["marks"] = errors["shd"] - errors["hd"]
        notes = [f"F1 {f1:.2f}" for f1 in errors["blanket_f1"]]
        ax = row_axes(ax, nodes, len(self.per_node), notes)
        bars, left = [], 0
        for key, (label, color, hatch) in _PARTS.items():
            style: dict[str, Any] = {
                "color": color,
                "hatch": hatch,
                "edgecolor": "white",
            }
            bars.append(
                ax.barh(errors.index, errors[key], left=left, label=label, **style)
            )
            left = left + errors[key]
        ax.set_xlim(0, 1.05 * max(errors["shd"].max(), 1))
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.set_xlabel("wrong edges in the blanket (SHD)")
        legend_above(ax, bars)
        self.ax_, self.figure_ = ax, ax.figure
        return self
