"""How the rows came about, as far as tests must know."""

from dataclasses import dataclass

import numpy as np

from skmb._time import Timeline


@dataclass(frozen=True)
class Study:
    """By default rows are independent, and a weight counts the repeats of its row."""

    importance: bool = False
    """Whether the weights, whose mean is then 1, add no evidence."""
    by_class: bool = False
    """Whether such weights are class weights, which change no column's relevance."""
    design_effect: float = 1.0
    """The most by which they multiply the variance of a class's share."""
    groups: np.ndarray | None = None
    """Codes from 0 up. Rows that share one may depend on each other."""
    time: Timeline | None = None
    """Set if rows depend on each other along it."""
    survival: bool = False
    """Whether the target is two columns: if the event was seen, and the time."""
    conditioned: tuple[int, ...] = ()
    """The features that all tests are given."""
    adjusted: tuple[int, ...] = ()
    """Those of them that only name batches."""
    by_levels: tuple[int, ...] = ()
    """The features whose order was fitted to y. Tests take them for labels."""

    def n_independent(self, n: float) -> float:
        """Return how many independent rows a total weight of `n` is surely worth."""
        if self.groups is not None:
            return float(self.groups.max() + 1)
        return n if self.by_class else n / self.design_effect

    def repeats(self, weights: np.ndarray | None) -> np.ndarray | None:
        """Return weights that, taken as repeats, claim no more evidence than there is.

        They serve the tests and scores that know of no other kind of weight.
        """
        if weights is not None:
            weights = None if self.by_class else weights / self.design_effect
        if self.groups is None:
            return weights
        sizes = np.bincount(self.groups, None if self.importance else weights)
        return (1 if weights is None else weights) / sizes[self.groups]
