"""When a feature may enter or stay, and which one is the best."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from skmb._search._feature_groups import FeatureGroups
from skmb._search._protocol import Evidence

ROUNDING = 1e-9
"""Relative differences up to this are ties."""


@dataclass(frozen=True)
class Rules:
    """The settings of a search. ``lam=1`` is IAMB, and anything lower is λ-IAMB."""

    eps_g: float = 0.0
    eps_s: float = 0.0
    alpha: float | None = None
    lam: float = 1.0
    include: tuple[int, ...] = ()
    min_features: int = 0
    max_features: float = math.inf
    alpha_a_member: float | None = None
    """If set, `alpha` is this times the number of members: Benjamini and Hochberg's."""
    groups: FeatureGroups = field(default_factory=FeatureGroups)

    def for_members(self, members: Sequence[int], n_more: int = 0) -> "Rules":
        """Return the rules by which these and `n_more` are judged."""
        if self.alpha_a_member is None:
            return self
        found = self.groups.among(m for m in members if m not in self.include)
        return replace(self, alpha=self.alpha_a_member * max(len(found) + n_more, 1))

    def significant(self, evidence: Evidence) -> np.ndarray:
        log_alpha = 0.0 if self.alpha is None else math.log(self.alpha)
        return evidence.is_new & (evidence.log_p <= log_alpha)

    def admits(self, evidence: Evidence) -> np.ndarray:
        return self._exceeds(evidence, self.eps_g)

    def retains(self, evidence: Evidence) -> np.ndarray:
        return self._exceeds(evidence, self.eps_s)

    def _exceeds(self, evidence: Evidence, eps: float) -> np.ndarray:
        # With no threshold the test decides, even if chance could give as many bits.
        return self.significant(evidence) & ((evidence.bits > eps) | (eps == 0))

    def strength(self, evidence: Evidence) -> np.ndarray:
        """Return a new array to rank by. It never depends on eps."""
        return evidence.bits.copy() if self.alpha is None else -evidence.log_p


def ties(values: np.ndarray, value: float) -> np.ndarray:
    """Return the mask of `values` that equal `value` up to rounding."""
    return np.abs(values - value) <= ROUNDING * abs(value) + 1e-12


def first_best(strength: np.ndarray) -> int:
    return int(ties(strength, strength.max()).argmax())
