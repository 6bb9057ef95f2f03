"""The terms of a member's effect: its value at a few knots, or at each level."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from skmb._columns import Typical
from skmb._regression._terms import Cells, Interpolated, Tabulated, Terms, pooled_cells
from skmb._stats import common_levels

# Knots lie at even normal scores out to this one, which is the middle of the last bin.
_REACH = 2.4
# An order of up to this many levels has a knot at each.
_FEW_LEVELS = 12


class Curve(NamedTuple):
    """A member's effect at some of its `codes`, of which one is the reference."""

    terms: Terms
    to_codes: np.ndarray
    """Turns their slopes into the effect at each of `codes`."""
    codes: np.ndarray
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
        # The rare levels share one more term, which is not shown.
        cells = Cells(feature, pooled=pooled_cells(own))
        indicators = np.eye(len(codes) + 1)[: len(codes) + rare.any()]
        table = np.delete(indicators, sizes[codes].argmax(), 0)
        described = table.T[:-1], codes, sizes[codes], typical.means[codes]
        return cls(Tabulated(cells, table), *described)

    @classmethod
    def of_numbers(
        cls,
        feature: int,
        typical: Typical,
        point_masses: int,
        n_knots: int,
        exact: bool,
    ) -> "Curve":
        """A broken line. Missing values, and a point mass at an end, stand apart.

        It goes by bins unless `exact`: a slow series moves by less than a bin.
        """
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
            ends = nearest[knots] / 2
            piece = np.clip(ends.searchsorted(means[along] / 2) - 1, 0, len(knots) - 2)
            share = (means[along] / 2 - ends[piece]) / np.diff(ends)[piece]
            # An outlier may pull the mean of an outer bin far past its knot.
            share, rows = share.clip(0, 1), codes.searchsorted(knots)
            table[:, along] = 0
            table[rows[piece], along], table[rows[piece + 1], along] = 1 - share, share
        # A slope is the step between two knots, so a ridge keeps a curve's trend.
        reference, places = codes.searchsorted(median).sum(), np.arange(len(codes))
        own, order = np.delete(places, reference), places[:, None]
        to_codes = np.where(own > reference, order >= own, order <= own)
        is_missing = ~there[codes]
        to_codes = 1.0 * np.where(
            is_missing[:, None] | is_missing[own], order == own, to_codes
        )
        binned = Tabulated(Cells(feature), to_codes.T @ table)
        terms: Terms = binned
        if exact and 1 < len(knots) < len(along):
            at_knots = to_codes.T[:, codes.searchsorted(knots)]
            terms = Interpolated(binned, at_knots, nearest[knots], is_mass | ~there)
        return cls(terms, to_codes, codes, table @ sizes, nearest[codes])


def _at_shares(codes: np.ndarray, sizes: np.ndarray, shares: list[float]) -> np.ndarray:
    below = sizes[codes].cumsum()
    return codes[below.searchsorted(np.array(shares) * below[-1] * (1 - 1e-9))]
