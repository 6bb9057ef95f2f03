"""Test all members of a model at once, with no refit."""

from collections.abc import Sequence

import numpy as np

from skmb._regression._bases import LINE, component_weights, other_weights
from skmb._regression._model import Model
from skmb._stats import log_tail, log_tail_of_any


def wald_tests(
    model: Model, members: Sequence[int], worth: float, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Test each member's line and all its terms, in each outcome.

    Groups or time make a test too sure. So each takes the milder of two corrections:
    its deviance times the design's `worth`, or its ln p times the member's own one of
    `shares`. A mask follows of those whose line holds most of what they say of the
    first outcome.
    """
    places = [model.places_of({member}) for member in members]
    dof = max(model.n_outputs - 1, 1) * np.array([(1, len(p)) for p in places]).T
    deviances, log_p, weights = [], [], []
    for each in model.tested:
        both = np.array([each.wald(own) for own in places]).T
        deviances.append(both)
        chi2 = both * max(1 - len(each.gram) / each.n, 0)
        surely, plainly = log_tail(np.array([chi2 * worth, chi2]), dof)
        log_p.append(np.minimum(surely, shares * plainly))
        line = (component_weights() if each is model else other_weights())[LINE]
        weights += [each.outcome.weight * line, each.outcome.weight * (1 - line)]
    joined = log_tail_of_any(np.concatenate(log_p), np.array(weights)[:, None])
    (line, whole), most = deviances[0], np.max(deviances, axis=0)[1]
    return np.array([most, joined, dof[1]]), 2 * line > whole
