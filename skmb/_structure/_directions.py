"""Believe an arrow that rests on shape only where its model fits.

On real data both ways round are mostly wrong models. The likelihood is then sure of
the one that is less wrong, which says little about the cause.
"""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from skmb._structure._constraints import Constraints
from skmb._structure._posterior import Posterior
from skmb._structure._score import FamilyScore
from skmb.graph import Graph, to_mpdag


def believed_shares(
    posterior: Posterior, score: FamilyScore, constraints: Constraints, near: np.ndarray
) -> sparse.csr_array:
    """Return each arc's chance, by parent and child. Those of a pair keep their sum.

    Arcs with no end in the mask `near` are not worth the time, and keep their share.
    """
    shares = posterior.shares()
    if not score.by_shape:
        return shares
    by_lines, arcs = _arrows_of_lines(posterior, score, constraints), posterior.modes[0]
    parents = [
        frozenset(arcs[arcs[:, 1] == j, 0].tolist()) for j in range(score.n_variables)
    ]
    misfit = cache(lambda child, own: score.misfit(child, np.array(sorted(own), int)))

    def trust(cause: int, effect: int) -> float:
        """Return the chance that the arc leaves independent noise, and only it."""
        fits = (
            expit(-misfit(effect, parents[effect])) if cause in parents[effect] else 0
        )
        if not fits > 0.01:
            return 0.0
        turned = (parents[cause] | parents[effect] | {effect}) - {cause}
        return np.nan_to_num(fits * expit(misfit(cause, turned)))

    drawn = dict(shares.todok().items())
    found = drawn.copy()
    for (a, b), along in drawn.items():
        total = along + drawn.get((b, a), 0)
        if 2 * along >= total and (near[a] or near[b]) and constraints.may_turn(a, b):
            excess = along - total * (1 + by_lines[a, b] - by_lines[b, a]) / 2
            if excess > 1e-9:
                moved = excess * (1 - trust(int(a), int(b))) / 2
                found[a, b], found[b, a] = along - moved, total - along + moved
    entries = [*found.values()], tuple(np.reshape([*found], (-1, 2)).T.astype(int))
    return sparse.csr_array(entries, shape=shares.shape)


def _arrows_of_lines(
    posterior: Posterior, score: FamilyScore, constraints: Constraints
) -> dict[Any, float]:
    """Return the share of the best graphs of lines whose class has each arrow."""
    found: dict[Any, float] = defaultdict(float)
    for arcs in posterior.straight:
        dag = Graph.from_edges(arcs.tolist(), nodes=range(score.n_variables))
        for a, b, kind in to_mpdag(dag, constraints.allowed_with(arcs)).edges:
            found[a, b] += (kind == "directed") / len(posterior.straight)
    return found
