"""A model of a discrete child whose parents may be numbers: the multinomial logit."""

from collections.abc import Sequence

import numpy as np

from skmb._stats import Multinomial, Point, gram_schmidt, minimize
from skmb._structure._design import VALUES, Design
from skmb._structure._stepwise import Selection, select
from skmb._structure._variables import Variable

MOST_CLASSES = 8
"""A fit's time grows with them, so the rarer ones are pooled."""

# A fit ends when it has less than this to gain, which is little beside an edge's cost.
_CONVERGED = 0.02


class Logit:
    """Fits each family. What further terms would add comes from a score test."""

    def __init__(
        self,
        design: Design,
        variables: Sequence[Variable],
        classes: dict[int, np.ndarray],
    ) -> None:
        """`classes` has the class of each level, for the children that it serves."""
        self._design, self._n = design, float(design.weights.sum())
        self._targets = {
            child: _Target(own[variables[child].codes], design.weights)
            for child, own in classes.items()
            if np.ptp(own) > 0
        }
        self.serves = np.isin(np.arange(len(variables)), [*self._targets])

    def gains(
        self, children: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> np.ndarray:
        families = zip(children.tolist(), parents, extras, strict=True)
        return np.array([self._gains(self._targets[c], *rest) for c, *rest in families])

    def _gains(
        self, target: "_Target", parents: np.ndarray, extras: np.ndarray
    ) -> np.ndarray:
        terms = self._design.terms
        silent = np.zeros((target.n_free, len(terms)))
        lines = self._select(silent, parents, extras[:0])
        if lines.costs[0] == np.inf:
            return np.full(1 + len(extras), -np.inf)
        gain, residuals = target.fit(self._design, lines.terms[lines.terms >= 0])
        found = self._select(residuals @ terms.T / self._n, parents, extras)
        gain -= lines.costs[0]
        if found.costs[0] > lines.costs[0]:
            curved, _ = target.fit(self._design, found.terms[found.terms >= 0])
            gain = max(gain, curved - found.costs[0])
        return found.gains[0] - found.gains[0, 0] + gain

    def _select(
        self, cross: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> Selection:
        design, responses = self._design, np.array([[0, len(cross)]])
        family = parents[None], extras[None]
        entries = design.entries[VALUES]
        return select(design.layout, entries, cross, responses, *family, self._n)


class _Target:
    def __init__(self, classes: np.ndarray, weights: np.ndarray) -> None:
        sizes = np.bincount(classes, weights)
        self._n, self._weights, self._shares = sizes.sum(), weights, sizes / sizes.sum()
        self._likelihood = Multinomial(classes, len(sizes), weights)
        self._means = (
            (classes == np.arange(len(sizes))[:, None]) * weights / sizes[:, None]
        )
        self.n_free = len(sizes) - 1

    def fit(self, design: Design, places: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the nats that these terms gain, and the residuals, made white."""
        whitener = gram_schmidt(design.layout.gram[places[:, None], places], 1e-9)
        x = np.ones((len(places) + 1, len(self._weights)))
        x[1:] = whitener.astype(np.float32) @ design.terms[places]
        residuals, inverse = np.empty(0), None

        def evaluate(slopes: np.ndarray) -> Point:
            nonlocal residuals, inverse
            loss, residuals, _ = self._likelihood.derivatives(slopes @ x)
            if inverse is None:
                inverse = np.linalg.inv(self._spread(residuals))
            pull = Multinomial.ridge * slopes
            pull[:, 0] = 0
            loss += np.vdot(pull, slopes) / 2
            return Point(loss, pull - residuals @ x.T, inverse.__matmul__, False)

        _, loss = minimize(evaluate, self._discriminant(x[1:]), _CONVERGED)
        white = gram_schmidt(self._spread(residuals) / self._n, 0)[: self.n_free]
        gain = -self._n * self._shares @ np.log(self._shares) - loss
        return gain, (white @ residuals).astype(np.float32)

    def _discriminant(self, x: np.ndarray) -> np.ndarray:
        """Return the slopes if each class were normal, which are a close start."""
        means = self._means @ x.T
        within = np.eye(len(x)) - (1 - self._n**-0.5) * means.T * self._shares @ means
        slopes = np.linalg.solve(within, means.T).T
        found = np.column_stack(
            [np.log(self._shares) - np.vecdot(slopes, means) / 2, slopes]
        )
        return found[1:] - found[0] if self.n_free == 1 else found - found.mean(axis=0)

    def _spread(self, residuals: np.ndarray) -> np.ndarray:
        """Return their products, which estimate the curvature, with a ridge."""
        return residuals / self._weights @ residuals.T + np.eye(len(residuals))
