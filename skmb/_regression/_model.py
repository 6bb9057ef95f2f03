"""A fitted model of one target, given some members."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skmb._regression._design import Design
from skmb._regression._outcomes import Outcome
from skmb._regression._sample import Part, Sample
from skmb._regression._terms import Intercept, Terms
from skmb._stats import Derivatives, Point, gram_schmidt, minimize, solver

# A fit ends within this many nats a row, and in all: far below what a test can tell.
_TOLERANCE_A_ROW, _TOLERANCE = 1e-5, 1.0
# Of an intercept: enough to keep its Hessian invertible.
_LEAST_RIDGE = 1e-6
# A quantity that has no more than this share of its variance left is known exactly.
_EXACT = 1e-10
# An exact Hessian saves steps. In memory it pays up to this many products.
_MOST_PRODUCTS = 1e6


@dataclass(frozen=True, eq=False)
class Model:
    outcome: Outcome
    n: float
    ridge: float
    has_dispersion: bool
    factors: dict[int, Terms | None]
    """For each member in order, the one term that stands for it in products."""
    terms: tuple[Terms, ...]
    coefficients: np.ndarray
    """By output and term."""
    gram: np.ndarray
    """The terms' weighted products. A fit adds those of new terms."""
    state: Hashable = None
    """Equal for models whose predictors are."""
    loss: float = np.nan
    """With the ridge's penalty, so that more terms never raise it."""
    curvatures: np.ndarray | float = np.nan
    """Of each output, for a row of weight 1 on average."""
    n_settled: int = 1
    """So many first terms keep the likelihood's own ridge, whatever `ridge` is."""

    @classmethod
    def empty(cls, sample: Sample, outcome: Outcome) -> "Model":
        start, n = outcome.intercepts[:, None], sample.n
        kind = outcome.kind.ridge, outcome.kind.has_dispersion
        gram = np.full((1, 1), n)
        model = cls(outcome, n, *kind, {}, (Intercept(),), start, gram)
        return model.at(start).fit(sample)

    @property
    def n_outputs(self) -> int:
        return len(self.coefficients)

    @property
    def is_exact(self) -> bool:
        return self.has_dispersion and self.loss < _EXACT * self.n + 10 * self.ridge

    @cached_property
    def whitener(self) -> np.ndarray:
        """Makes the terms orthonormal, in their order."""
        return gram_schmidt(self.gram, 1e-9 * self.gram.diagonal())

    def slopes(self, products: np.ndarray) -> np.ndarray:
        """Return the least squares slopes of variables that have these `products`."""
        return products @ self.whitener.T @ self.whitener

    def design(self, part: Part) -> Design:
        return part.keep_latest("design", self.terms, lambda: Design(self.terms, part))

    def predictors(self, part: Part) -> np.ndarray:
        return self._evaluated(part)[0]

    def derivatives(self, part: Part) -> Derivatives:
        return self._evaluated(part)[1]

    def _evaluated(self, part: Part) -> tuple[np.ndarray, Derivatives]:
        def evaluate() -> tuple[np.ndarray, Derivatives]:
            # A whole table borrows the designs of its pieces.
            designs = map(self.design, part.pieces)
            predictors = np.hstack([own.combined(self.coefficients) for own in designs])
            return predictors, self.outcome.likelihood(part).derivatives(predictors)

        return part.keep_latest("evaluated", self.state, evaluate)

    def at(self, coefficients: np.ndarray, **changes: Any) -> "Model":
        """Return this model with other coefficients."""
        own = vars(self) | changes
        state = own["outcome"], own["terms"], coefficients.tobytes()
        return replace(self, coefficients=coefficients, state=state, **changes)

    def fit(self, sample: Sample) -> "Model":
        """Return the best coefficients of these terms, found from the present ones."""
        (q, d), trial = self.coefficients.shape, self
        gram, curvatures = self.gram, self.curvatures
        ridges = np.append(_LEAST_RIDGE, np.full(d - 1, self.ridge))
        ridges[1 : self.n_settled] = self.outcome.kind.ridge
        most = max(_MOST_PRODUCTS / self.n, sample.cheap_size)
        exact = not self.has_dispersion and (q * d) ** 2 <= most
        solve: Callable[[np.ndarray], np.ndarray] | None = None

        def evaluate(coefficients: np.ndarray) -> Point:
            nonlocal trial, gram, curvatures, solve
            if coefficients is not trial.coefficients:
                trial = self.at(coefficients, gram=gram)
            loss, products, totals, hessian = sample.total(_point, trial, exact)
            if len(new := products[q:]):
                gram = np.vstack([np.hstack([gram, new[:, : len(gram)].T]), new])
            curvatures = totals / self.n
            if exact:
                solve = solver(hessian + np.diag(np.tile(ridges, q)))
            elif solve is None:
                solve = _rough_solver(gram, curvatures, ridges)
            pull = ridges * coefficients
            loss += np.vdot(pull, coefficients) / 2
            return Point(loss, pull - products[:q], solve, exact)

        tolerance = min(_TOLERANCE_A_ROW * self.n, _TOLERANCE)
        if self.has_dispersion:  # It ends after one step, and its loss has any scale.
            tolerance = _EXACT * self.n / 100
        best, loss = minimize(evaluate, self.coefficients, tolerance)
        trial = trial if best is trial.coefficients else self.at(best)
        return replace(trial, gram=gram, loss=loss, curvatures=curvatures)

    def least_loss(self, sample: Sample, outcome: Outcome) -> float:
        """Return that of these terms for another standardized quantity, in one pass."""
        products = sample.total(_products_with, self, outcome)
        return (self.n - np.vdot(products, self.slopes(products))) / 2

    def with_terms(self, terms: Sequence[Terms]) -> "Model":
        """Return the model with these too, still to be fitted."""
        zeros = np.zeros((self.n_outputs, sum(each.size for each in terms)))
        start = np.hstack([self.coefficients, zeros])
        return replace(self, terms=(*self.terms, *terms), coefficients=start)

    def places_of(self, features: set[int], alone: bool = False) -> np.ndarray:
        """Return where the terms of `features` are; if `alone`, but for products."""
        involved = [
            bool(each.features & features) and not (alone and each.features - features)
            for each in self.terms
        ]
        return np.flatnonzero(np.repeat(involved, [each.size for each in self.terms]))

    def without(self, features: set[int]) -> "Model":
        """Return the model of the other members, still to be fitted."""
        kept = np.delete(np.arange(len(self.gram)), self.places_of(features))
        rest = replace(
            self,
            factors={m: f for m, f in self.factors.items() if m not in features},
            terms=tuple(each for each in self.terms if not each.features & features),
            gram=self.gram[np.ix_(kept, kept)],
        )
        # The start is the nearest predictor: from afar, Newton overshoots rare levels.
        return rest.at(rest.slopes(self.coefficients @ self.gram[:, kept]))

    def unique(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what the terms at `places` alone span, and their effects along it.

        The first are orthonormal combinations of all terms. The second go by output.
        """
        inverse = self.whitener[:, places].T @ self.whitener
        own = inverse[:, places]
        whitener = gram_schmidt(own, 1e-9 * own.diagonal())
        return whitener @ inverse, self.coefficients[:, places] @ whitener.T

    def wald(self, places: np.ndarray) -> np.ndarray:
        """Return the deviance of the first of these terms, and of all of them.

        It takes all rows to have one curvature.
        """
        directions, effects = self.unique(places)
        first = directions @ self.gram[:, places[:1]]
        along = effects @ first / (np.linalg.norm(first) or 1)
        rises = [(self.curvatures @ each**2).sum() / 2 for each in (along, effects)]
        return self.deviance_to(self.loss + np.array(rises))

    def attainable(self, deviances: np.ndarray) -> np.ndarray:
        """Bend the deviances that score tests promise toward all that is left."""
        if self.has_dispersion:  # Unlike a class, a number has no end of bits.
            return deviances
        return -2 * self.loss * np.expm1(-deviances / (2 * self.loss))

    def deviance_to(self, loss: Any) -> Any:
        """Return the deviance of this model against one with a greater `loss`."""
        if self.has_dispersion:
            least = _EXACT * self.n
            return self.n * np.log((loss + least) / (self.loss + least))
        return 2 * (loss - self.loss)


def _point(
    model: Model, with_hessian: bool, part: Part
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray | float]:
    """Return the loss, the terms' products with the residuals and with the new terms,
    the sum of each output's curvatures, and the Hessian."""
    (loss, residuals, curvatures), design = model.derivatives(part), model.design(part)
    if len(model.gram) < model.coefficients.shape[1]:
        residuals = np.vstack([residuals, design.rows(len(model.gram)) * part.weights])
    hessian: np.ndarray | float = 0.0
    if with_hessian:
        rows = design.rows(), model.predictors(part), curvatures
        hessian = model.outcome.likelihood(part).hessian(*rows)
    return loss, design.times(residuals), curvatures.sum(axis=1), hessian


def _products_with(model: Model, outcome: Outcome, part: Part) -> np.ndarray:
    zeros = np.zeros((1, len(part.weights)))
    residuals = outcome.likelihood(part).derivatives(zeros).residuals
    return model.design(part).times(residuals)


def _rough_solver(
    gram: np.ndarray, curvatures: np.ndarray, ridges: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Solve as if all rows had the same curvature, which in least squares they have."""
    solve = solver(curvatures.mean() * gram + np.diag(ridges))
    sizes = curvatures * gram[0, 0] + ridges[-1]
    scales = (sizes.mean() / sizes)[:, None]
    return lambda gradient: solve(gradient) * scales
