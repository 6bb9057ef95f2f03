"""Weigh features in one model of one target whose rows run in time."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from skmb._criteria._evidence import Bits
from skmb._criteria._regression import Regression
from skmb._regression import (
    CURVE,
    LINE,
    Candidate,
    Innovations,
    Members,
    Sample,
    Target,
    cyclic_features,
    read_series,
)
from skmb._search import Criterion, Evidence

# Bounds the memory of the candidates' terms.
_CELLS_A_PASS = 2**18


class Serial(Criterion):
    """Tests every candidate row by row, since a filter knows no bins."""

    def __init__(
        self, sample: Sample, members: Members, target: Target, bits: Bits
    ) -> None:
        self._sample, self._members, self._bits = sample, members, bits
        empty = [Target((scale,)).empty(sample) for scale in target.scales]
        self._candidate = cache(self._with_values)
        cyclic = [*map(self._candidate, sample.some(cyclic_features))]
        scale, calendar = sample.some(read_series, empty, cyclic)
        self._plain = Regression(
            sample, members, Target((scale,)), bits, interactions=False
        )
        self._innovations = lru_cache(4)(
            lambda model: sample.some(Innovations, model, calendar)
        )

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        model, found = self._plain.model(tuple(given)), np.zeros((3, len(candidates)))
        tested = [*map(self._candidate, candidates.tolist())]
        places = np.flatnonzero([bool(each.terms) for each in tested])
        step = max(_CELLS_A_PASS // self._sample.columns.table.shape[0], 1)
        for start in range(0, 0 if model.is_exact else len(places), step):
            some = places[start : start + step]
            found[:, some] = self._innovations(model).test([tested[i] for i in some])
        return self._bits(model.attainable(found[0]), *found[1:])

    def given_some(
        self, features: np.ndarray, some: Sequence[int], members: Sequence[int]
    ) -> Evidence:
        """Each set would take a fit of its own, so no shorter one is vouched for."""
        return Evidence(np.full(len(features), np.inf), np.full(len(features), -np.inf))

    def _with_values(self, feature: int) -> Candidate:
        """A slow series moves by less than a bin, so its line is its exact values."""
        own, values = self._members.bases[feature], self._members[feature].values
        if values is None:
            return own
        components = np.r_[LINE, np.maximum(own.components, CURVE)]
        return Candidate([values, *own.terms], components)
