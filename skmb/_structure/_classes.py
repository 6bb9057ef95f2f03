"""A model of a discrete child whose parents may be numbers: the multinomial logit."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from skmb._stats import Multinomial, Point, gram_schmidt, minimize, softmax_residuals
from skmb._structure._design import VALUES, Design
from skmb._structure._stepwise import Selection, select
from skmb._structure._variables import Variable

MOST_CLASSES = 8
"""A fit's time grows with them, so the rarer ones are pooled."""

# A fit ends when it has less than this to gain, which is little beside an edge's cost.
_CONVERGED = 0.1
# Classes that lie far apart are seldom normal, and a fit from steeper slopes stalls.
_STEEPEST = 3.0
# Within so many nats a row of a fit, its curvature gives a fair estimate.
_NEAR = 0.05
# Bounds the memory of the fits that are kept.
_N_KEPT = 2048


class Logit:
    """Fits each family. What further terms would add comes from a score test."""

    def __init__(
        self,
        design: Design,
        variables: Sequence[Variable],
        classes: dict[int, np.ndarray],
    ) -> None:
        """`classes` has the class of each level, for the children that it serves."""
        self._design, self._near = design, _NEAR * design.weights.sum()
        self._targets = {
            child: _Target(own[variables[child].codes], design.weights)
            for child, own in classes.items()
            if np.ptp(own) > 0
        }
        self.serves = np.isin(np.arange(len(variables)), [*self._targets])
        # A family comes up again whenever its child has new candidates.
        self._fit = lru_cache(_N_KEPT)(partial(_fit, design))

    def gains(
        self,
        children: np.ndarray,
        parents: np.ndarray,
        extras: np.ndarray,
        anchors: np.ndarray | None = None,
    ) -> np.ndarray:
        """A family that gains about as much as its anchor is estimated from that."""
        found = np.full((len(children), 1 + extras.shape[1]), -np.inf)
        for task, own in enumerate(parents):
            target = self._targets[children[task]]
            for family in [own] if anchors is None else [anchors[task], own]:
                fit = self._fit(target, *np.sort(family[family >= 0]))
                if fit.gain > -np.inf:
                    (gains,) = _select(self._design, fit.cross, own, extras[task]).gains
                    found[task] = fit.gain + gains - fit.promised
                    if abs(gains[0] - fit.promised) < self._near:
                        break
        return found


class _Fit(NamedTuple):
    gain: float
    cross: np.ndarray
    """Of the working responses, predictors plus residuals, with all terms."""
    promised: float
    """What least squares gains on those with the family's own terms."""


def _fit(design: Design, target: "_Target", *family: int) -> _Fit:
    parents, nobody = np.array(family, np.int64), np.empty(0, np.int64)
    silent = np.zeros((target.n_free, len(design.terms)))
    lines = _select(design, silent, parents, nobody)
    if lines.costs[0] == np.inf:
        return _Fit(-np.inf, silent, 0.0)
    gain, cross = target.fit(design, lines.terms[lines.terms >= 0])
    gain, found = gain - lines.costs[0], _select(design, cross, parents, nobody)
    if found.costs[0] > lines.costs[0]:
        curved, _ = target.fit(design, found.terms[found.terms >= 0])
        gain = max(gain, curved - found.costs[0])
    return _Fit(gain, cross, found.gains.item())


def _select(
    design: Design, cross: np.ndarray, parents: np.ndarray, extras: np.ndarray
) -> Selection:
    responses, n = np.array([[0, len(cross)]]), float(design.weights.sum())
    family = parents[None], extras[None]
    return select(design.layout, design.entries[VALUES], cross, responses, *family, n)


class _Target:
    """Rows are in single precision, since passes over them are most of a search."""

    def __init__(self, classes: np.ndarray, weights: np.ndarray) -> None:
        sizes = np.bincount(classes, weights)
        self._n, self._shares = sizes.sum(), sizes / sizes.sum()
        self._classes = classes.astype(np.int32)
        self._weights = weights.astype(np.float32)
        self._observed = (classes == np.arange(len(sizes))[:, None]) * self._weights
        self.n_free = len(sizes) - 1

    def fit(self, design: Design, places: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the nats that these terms gain, and `_Fit.cross`."""
        whitener = gram_schmidt(design.layout.gram[places[:, None], places], 1e-9)
        x = np.ones((len(places) + 1, len(self._weights)), np.float32)
        np.matmul(whitener.astype(np.float32), design.terms[places], out=x[1:])
        residuals, inverse = np.empty_like(self._observed), None

        def evaluate(slopes: np.ndarray) -> Point:
            nonlocal inverse
            np.matmul(slopes.astype(np.float32), x, out=residuals)
            loss = softmax_residuals(residuals, self._classes, self._weights)
            if inverse is None:
                inverse = np.linalg.inv(self._spread(residuals))
            pull = Multinomial.ridge * slopes
            pull[:, 0] = 0
            loss += np.vdot(pull, slopes) / 2
            return Point(loss, pull - (x @ residuals.T).T, inverse.__matmul__, False)

        slopes, loss = minimize(evaluate, self._discriminant(x[1:]), _CONVERGED)
        spread = self._spread(residuals) / self._n
        white = gram_schmidt(spread, 0)[: self.n_free]
        signal = white @ spread @ slopes[:, 1:]
        cross = (design.terms @ (white.astype(np.float32) @ residuals).T).T / self._n
        cross = cross + signal @ whitener @ design.layout.gram[places]
        gain = -self._n * self._shares @ np.log(self._shares) - loss
        return gain, cross / np.sqrt(1 + np.vdot(signal, signal) / self.n_free)

    def _discriminant(self, x: np.ndarray) -> np.ndarray:
        """Return the slopes if each class were normal, which are a close start."""
        means = self._observed @ x.T / (self._n * self._shares[:, None])
        within = np.eye(len(x)) - (1 - self._n**-0.5) * means.T * self._shares @ means
        slopes = np.linalg.solve(within, means.T).T
        slopes /= np.maximum(np.linalg.norm(slopes, axis=1) / _STEEPEST, 1)[:, None]
        found = np.c_[np.log(self._shares) - np.vecdot(slopes, means) / 2, slopes]
        return found - found.mean(axis=0)

    def _spread(self, residuals: np.ndarray) -> np.ndarray:
        """Return their products, which estimate the curvature, with a ridge."""
        return residuals / self._weights @ residuals.T + np.eye(len(residuals))
