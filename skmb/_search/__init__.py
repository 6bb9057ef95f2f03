"""Searches that see data only through the `Criterion` protocol."""

from skmb._search._adjusted import Adjusted
from skmb._search._explain import Explanation, explain, weigh
from skmb._search._feature_groups import FeatureGroups, Grouped
from skmb._search._fill import fill, rank_by_tests
from skmb._search._grow_shrink import Step, grow, search, without
from skmb._search._invariance import ShiftSearch, allowance
from skmb._search._promote import promote_pair
from skmb._search._protocol import (
    Criterion,
    Effect,
    Evidence,
    Losses,
    Pair,
    Remembering,
)
from skmb._search._rules import Rules, ties
from skmb._search._swap import swap

__all__ = [
    "Adjusted",
    "Criterion",
    "Effect",
    "Evidence",
    "Explanation",
    "FeatureGroups",
    "Grouped",
    "Losses",
    "Pair",
    "Remembering",
    "Rules",
    "ShiftSearch",
    "Step",
    "allowance",
    "explain",
    "fill",
    "grow",
    "promote_pair",
    "rank_by_tests",
    "search",
    "swap",
    "ties",
    "weigh",
    "without",
]
