"""The terms of a member's effect: its value at a few knots, or at each level."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from skmb._columns import Typical
from skmb._regression._terms import Cells, Tabulated
from skmb._stats import common_levels

# Knots lie at even normal scores out to this one, which is the middle of the last bin.
_REACH = 2.4
# An order of up to this many levels has a knot at each.
_FEW_LEVELS = 12


class Curve(NamedTuple):
    """Each of `codes` has a term, whose slope is the effect there, but for one."""

    terms: Tabulated
    """One more at the end may hold the rare levels."""
    codes: np.ndarray
    reference: int
    """The place among `codes` at which the effect is 0."""
    sizes: np.ndarray
    """The weight of the rows that each of `codes` speaks for."""
    positions: np.ndarray
    """The value of each. NaN stands for missing ones."""

    @classmethod
    def of_labels(cls, feature: int, typical: Typical) -> "Curve":
        sizes = typical.sizes
        own = common_levels(sizes)
        own[sizes.argmax()] = True
        codes, rare = np.flatnonzero(own), ~own & (sizes > 0)
        reference = int(sizes[codes].argmax())
        cells = Cells(feature, pooled=np.where(own, own.cumsum() - 1, len(codes)))
        indicators = np.eye(len(codes) + 1)[: len(codes) + rare.any()]
        described = codes, reference, sizes[codes], typical.means[codes]
        return cls(Tabulated(cells, np.delete(indicators, reference, 0)), *described)

    @classmethod
    def of_numbers(
        cls, feature: int, typical: Typical, point_masses: int, n_knots: int
    ) -> "Curve":
        """A broken line. Missing values, and a point mass at an end, stand apart."""
        sizes, means, nearest, _ = typical
        levels = np.arange(len(sizes))
        is_mass = np.int64(point_masses) >> levels.clip(max=63) & 1 == 1
        there = ~np.isnan(means)
        # One in between is a round number, and only one at an end may be a code.
        is_mass[np.flatnonzero(there)[1:-1]] = False
        along = np.flatnonzero(there & ~is_mass)
        knots = median = along
        if there.any():
            median = _at_shares(np.flatnonzero(there), sizes, [0.5])
        if len(along) > min(_FEW_LEVELS, 2 * n_knots):
            shares = ndtr(np.linspace(-_REACH, _REACH, n_knots))
            knots = _at_shares(along, sizes, [0, *shares[1:-1], 1])
            if median[0] in along:
                inner = knots[1:-1]
                knots = np.append(knots, median)
                knots = np.delete(knots, 1 + np.argsort(np.abs(inner - median))[:1])
            knots = np.unique(knots)
        codes = np.union1d(knots, np.flatnonzero((sizes > 0) & (is_mass | ~there)))
        table = 1.0 * (codes[:, None] == levels)
        if len(knots) < len(along):
            # The outer pieces go on to the means of the outer bins.
            ends = nearest[knots] / 2
            piece = np.clip(ends.searchsorted(means[along] / 2) - 1, 0, len(knots) - 2)
            share = (means[along] / 2 - ends[piece]) / np.diff(ends)[piece]
            rows = codes.searchsorted(knots)
            table[:, along] = 0
            table[rows[piece], along], table[rows[piece + 1], along] = 1 - share, share
        reference = int(codes.searchsorted(median).sum())
        terms = Tabulated(Cells(feature), np.delete(table, reference, 0))
        return cls(terms, codes, reference, table @ sizes, nearest[codes])

    def spread_out(self) -> np.ndarray:
        """Return what turns the slopes into the effect at each of `codes`."""
        slopes = np.eye(len(self.codes) - 1, self.terms.size)
        return np.insert(slopes, self.reference, 0, axis=0)


def _at_shares(codes: np.ndarray, sizes: np.ndarray, shares: list[float]) -> np.ndarray:
    below = sizes[codes].cumsum()
    return codes[below.searchsorted(np.array(shares) * below[-1] * (1 - 1e-9))]
