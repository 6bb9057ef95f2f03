"""Check node labels, and list them in messages."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

MAX_NODES = 60_000


def check_size(n_nodes: int) -> None:
    if n_nodes > MAX_NODES:
        raise ValueError(
            f"The graph has more than {MAX_NODES:,} nodes, which is the limit. "
            "Keep only the nodes of interest."
        )


def check_labels(labels: Iterable[Any], parameter: str) -> dict[Hashable, int]:
    """Map each label to its position."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise TypeError(f"{parameter} must be a list of names, not {labels!r}.")
    positions: dict[Hashable, int] = {}
    for label in labels:
        if isinstance(label, np.str_ | np.number | np.bool_):
            label = label.item()
        if not isinstance(label, Hashable):
            raise TypeError(f"{parameter} holds {label!r}, which is not hashable.")
        if (
            label is None
            or label is pd.NA
            or (isinstance(label, float) and math.isnan(label))
        ):
            raise ValueError(f"{parameter} holds {label!r}. Give every node a name.")
        if label in positions:
            raise ValueError(f"{parameter} holds {label!r} twice. Use each name once.")
        positions[label] = len(positions)
        check_size(len(positions))
    return positions


def listing(labels: Iterable[Any], limit: int = 10) -> str:
    """Show the first few labels, and how many more there are."""
    labels = list(labels)
    more = f" and {len(labels) - limit:,} more" if len(labels) > limit else ""
    return f"{labels[:limit]}{more}"


def node_at_lag(name: Hashable, lag: int) -> Hashable:
    """Return the node that stands for a column so many steps ago."""
    return f"{name}[t-{lag}]" if lag else name
