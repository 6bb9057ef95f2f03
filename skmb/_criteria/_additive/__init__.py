"""The additive criterion."""

from skmb._criteria._additive._criterion import AdditiveCriterion

__all__ = ["AdditiveCriterion"]
