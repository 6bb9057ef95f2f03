"""Give a graph nodes for the past of its columns."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from skmb._structure import Constraints, Variable
from skmb._time import Timeline
from skmb.graph import Knowledge, node_at_lag
from skmb.selection._edges import constraints_on


@dataclass(frozen=True)
class Lags:
    """Nodes go by lag, from 0 up, and then by column."""

    columns: Sequence[Hashable]
    max_lag: int

    @property
    def nodes(self) -> list[Hashable]:
        pairs = product(range(self.max_lag + 1), self.columns)
        found = [node_at_lag(name, lag) for lag, name in pairs]
        if taken := [
            name for name in found[len(self.columns) :] if name in self.columns
        ]:
            raise ValueError(
                f"X has the columns {taken[:5]}, which is how max_lag names the past. "
                "Drop or rename them."
            )
        return found

    def variables(
        self, present: list[Variable], weights: np.ndarray, timeline: Timeline
    ) -> tuple[list[Variable], np.ndarray]:
        """Return a variable for each node, on the rows that have a whole past."""
        if len(timeline.gaps) < len(weights):
            raise ValueError(
                "max_lag needs one row for each time of a series, but some times have "
                "several. Pass groups to say which series each row belongs to, or "
                "aggregate the rows of each time."
            )
        rows, whole = timeline.cells.argsort(), timeline.ages >= self.max_lag
        if whole.sum() < 2:
            raise ValueError(
                f"max_lag={self.max_lag}, but hardly a row has so many before it in "
                "its series. Lower it."
            )
        weights, found = weights[rows[whole]], []
        for lag, variable in product(range(self.max_lag + 1), present):
            own = rows[timeline.before(lag)[whole]]
            shifted = variable.with_codes(variable.codes[own], weights)
            found.append(replace(shifted, observed=variable.observed[own] | (lag > 0)))
        return found, weights

    def constraints(self, knowledge: Knowledge) -> Constraints:
        """No arrow ends in the past. What a column cannot cause, its past cannot."""
        n, found = len(self.columns), constraints_on(knowledge, self.nodes)
        barred = Knowledge(forbidden=knowledge.forbidden, tiers=knowledge.tiers)
        plain = constraints_on(barred, self.columns).allowed | np.eye(n, dtype=bool)
        found.allowed[:, :n] &= np.tile(plain, (self.max_lag + 1, 1))
        found.allowed[:, n:] = False
        for cause, effect in np.argwhere(found.required & ~found.allowed):
            raise ValueError(
                f"knowledge requires the arrow {self.nodes[cause]!r} -> "
                f"{self.nodes[effect]!r}, which ends in the past or is forbidden. "
                "Write each arrow as it ends at the present, which has the plain name."
            )
        return found

    def table(self, edges: pd.DataFrame) -> pd.DataFrame:
        """Return ``edges_`` with plain names and their ``lag``."""
        n, place = len(self.columns), {node: i for i, node in enumerate(self.nodes)}
        edges = edges[[place[node] < n for node in edges["target"]]].reset_index(
            drop=True
        )
        sources = np.array([place[node] for node in edges["source"]], np.int64)
        edges = edges.assign(source=[self.columns[i] for i in sources % n])
        edges.insert(2, "lag", sources // n)
        return edges
