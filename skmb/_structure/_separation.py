"""Keep a wrong model of the noise from buying its favorite order with false edges.

Where no model fits, the likelihood may gain more from a wrong order than the edges
that this order needs would cost. Lines alone have no such favorite, and so their graph
tells which sets may separate those pairs.
"""

import numpy as np

from skmb._structure._families import Families
from skmb._structure._score import FamilyScore


def separated_pairs(
    score: FamilyScore,
    families: Families,
    best: np.ndarray,
    order: np.ndarray,
    straight: np.ndarray,
) -> np.ndarray:
    """Return the candidate pairs that a set from the `straight` graph separates.

    That is unless `best`, a graph's arcs, fits the data at all such pairs of its own.
    """
    n, places = score.n_variables, order.argsort()
    parents = np.full((n, np.bincount(straight[:, 1], minlength=n).max()), -1)
    for child in np.unique(straight[:, 1]):
        own = straight[straight[:, 1] == child, 0]
        parents[child, : len(own)] = own
    apart = ~(families.constraints.required | families.constraints.required.T)
    apart[*straight.T] = apart[*straight.T[::-1]] = False

    def separated(pairs: np.ndarray) -> np.ndarray:
        """Keep those that gain nothing either way, given the later one's parents."""
        pairs = pairs[apart[*pairs.T]]
        for turn in range(2):
            if len(pairs):
                later = pairs[range(len(pairs)), places[pairs].argmax(axis=1)]
                odds = score.odds(pairs[:, turn], parents[later], pairs[:, [1 - turn]])
                pairs = pairs[odds[:, 0] < -score.edge_cost]
        return pairs

    doubted = np.zeros(n, bool)
    for child in np.unique(separated(best)[:, 1]).tolist():
        family = best[best[:, 1] == child, 0]
        if not score.misfit(child, family) < 0:
            doubted[[child, *family]] = True
    linked = (families.lists.slots >= 0) & doubted[:, None]
    return separated(np.argwhere(np.triu(linked | linked.T)))
