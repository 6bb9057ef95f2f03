"""Rank features, and fill a set up to a size from a ranking, with whole groups."""

from collections.abc import Iterable, Sequence

import numpy as np

from skmb._search._feature_groups import FeatureGroups
from skmb._search._grow_shrink import strongest_first, without
from skmb._search._protocol import Criterion


def fill(
    ranking: Iterable[int], groups: FeatureGroups, least: int, most: float
) -> list[int]:
    """Return the first features of `ranking` that number from `least` to `most`.

    A group is passed over if the count could not be met with it. If it cannot be met
    at all, the count is the greatest below it that can.
    """
    units = groups.among(ranking)
    least = min(int(least), sum(map(len, units)))
    most = min(most, least + max(map(len, units), default=0))
    # Bit s of an entry says whether some of the units from there on have s features.
    reach, bound = [1], (2 << int(most)) - 1
    for unit in reversed(units):
        reach.append((reach[-1] | reach[-1] << len(unit)) & bound)
    least = min(least, reach.pop().bit_length() - 1)
    wanted, taken = bound >> least << least, list[int]()
    for unit in units:
        if len(taken) >= least:
            break
        if reach.pop() << (len(taken) + len(unit)) & wanted:
            taken += unit
    return taken


def rank_by_tests(
    criterion: Criterion, candidates: np.ndarray, k: int, given: Sequence[int]
) -> np.ndarray:
    """Order the sorted `candidates`: each of the first `k` the best given those before.

    Once the best is no better than the best of noise, one scan orders the rest.
    """
    ranked: list[int] = []
    while len(rest := without(candidates, ranked)):
        log_p = criterion.scan(rest, [*given, *ranked]).log_p
        rest = strongest_first(rest, -log_p)
        if len(ranked) + 1 >= k or log_p.min() > -np.log(len(rest)):
            break
        ranked.append(int(rest[0]))
    return np.r_[ranked, rest].astype(np.int64)
