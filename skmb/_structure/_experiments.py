"""Drop the edges that only the differences between experiments make.

Experiments are batches too, and may shift more than their targets. Two columns that
shift together would be joined, though neither acts on the other.
"""

import numpy as np

from skmb._stats import common_levels
from skmb._structure._constraints import Constraints
from skmb._structure._score import FamilyScore
from skmb._structure._variables import Variable


def unconfirmed(
    arcs: np.ndarray, variables: list[Variable], weights: np.ndarray, rules: Constraints
) -> np.ndarray:
    """Return those `arcs` of a graph that gain nothing within the experiments.

    A parent that was set is exempt: comparing experiments is the way to see its effect.
    """
    observed = np.array([variable.observed for variable in variables])
    if observed.all():
        return arcs[:0]
    doubted = arcs[observed[arcs[:, 0]].all(axis=1) & ~rules.required[*arcs.T]]
    # A site may well be the experiment itself.
    doubted = doubted[~rules.first[doubted[:, 0]]]
    codes = np.unique(np.packbits(observed, axis=0), axis=1, return_inverse=True)[1]
    codes = np.where(common_levels(np.bincount(codes, weights))[codes], codes + 1, 0)
    batch = Variable.of_labels(codes, weights)
    n = len(variables)
    score = FamilyScore([*variables, batch], weights, n, penalty=0, sites=[n])

    def gain(parent: int, child: int) -> float:
        family = np.r_[parent, np.setdiff1d(arcs[arcs[:, 1] == child, 0], parent), n]
        both = np.array([family, np.r_[-1, family[1:]]])
        scores = score(np.full(2, child), both, both[:, :0])
        return scores[0, 0] - scores[1, 0]

    return doubted[np.array([gain(*arc) for arc in doubted.tolist()]) < 0]
