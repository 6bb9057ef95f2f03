"""Test all candidates in one pass, from the sums within their levels."""

from itertools import pairwise

import numpy as np

from skmb._regression._bases import Bases, TableBatch, ValueBatch
from skmb._regression._design import Store
from skmb._regression._groups import design_effects, intraclass_of
from skmb._regression._model import Model
from skmb._regression._null import Null
from skmb._regression._sample import Part, Sample
from skmb._regression._statistic import Scores, p_values
from skmb._regression._terms import Terms
from skmb._stats import as_lines, gram_schmidt

# To bound memory: the new terms of one pass, and the features of one call to test.
_TERMS_A_PASS, _FEATURES_A_TEST = 32, 4096


class Screen:
    """Has each score exactly, and its variance as if the members left a term's shape.

    It keeps the products of all candidates' terms with all that a model has had, so
    that taking the members out of them needs no rows. Its arrays list the terms of
    one batch after another.
    """

    def __init__(self, sample: Sample, bases: Bases) -> None:
        self._sample, self._batches = sample, bases.batches
        ends = np.cumsum([0, *(batch.components.size for batch in self._batches)])
        self._spans = [slice(*span) for span in pairwise(ends)]
        self._products = Store(ends[-1])
        self._terms: tuple[Terms, ...] = ()
        self._null: Null | None = None
        self._intraclass = np.zeros(len(sample.columns.n_levels))
        for batch in self._batches if sample.target.study.groups is not None else []:
            self._intraclass[batch.features] = sample.total(intraclass_of, batch)

    def scan(self, null: Null, features: np.ndarray) -> np.ndarray:
        """Return the deviance and ln p of each of the sorted `features`."""
        chunks = np.array_split(features, len(features) // _FEATURES_A_TEST + 1)
        return np.hstack(
            [self.without(null, each, np.empty(0, int)) for each in chunks]
        )

    def without(self, null: Null, features: np.ndarray, gone: np.ndarray) -> np.ndarray:
        """Do as `scan`, about as if the model lacked its terms at the places `gone`."""
        self._update(null)
        model, pieces = null.model, []
        if len(gone):
            directions, effects = model.unique(gone)
            effects = effects.T * model.curvatures
        for batch, span, left in zip(
            self._batches, self._spans, self._unexplained, strict=True
        ):
            at = np.searchsorted(features, batch.features) % len(features)
            if not len(places := np.flatnonzero(features[at] == batch.features)):
                continue
            shape, left = batch.components.shape, left[places]
            terms = np.arange(span.start, span.stop).reshape(shape)[places]
            scores = self._scores[terms]
            if len(gone):
                shared = directions @ self._cross(model, terms.ravel())
                shared = shared.T.reshape(*terms.shape, -1)
                left = left + shared @ shared.mT / model.n
                scores = scores[..., : model.n_outputs] + shared @ effects
            whitener = gram_schmidt(left, null.collinear)
            kept = whitener.any(axis=2)
            owners = at[places][kept.nonzero()[0]]
            own = batch.components[places][kept], batch.ratios[:, places][:, kept].T
            pieces.append((owners, *own, (whitener @ scores)[kept], terms[kept]))
        if not pieces:
            return np.zeros((2, len(features)))
        joined = map(np.concatenate, zip(*pieces, strict=True))
        owners, components, ratios, scores, terms = joined

        used = slice(scores.shape[1] // model.n_outputs)
        sums = self._inflations[terms, None] * self._expected
        variances = null.variances(sums, self._expected)
        variances *= 1 + self._intraclass[features[owners], None, None] * self._excess
        if len(gone) and model.has_dispersion:
            variances *= 1 + (effects * effects).sum() / (2 * model.loss)
        variances = variances[:, used]
        ratios = ratios.T[..., None, None] * null.ratios[:, None, used]
        scores = scores.reshape(variances.shape)
        found = Scores(owners, components, scores, variances, ratios)
        return p_values(null, found, len(features))

    def overlap(self, model: Model, features: np.ndarray, first: Terms) -> np.ndarray:
        """Return the share of a member's `first` terms that each feature's hold."""
        found = np.zeros(len(self._intraclass))
        squares = (self._products.take(self._products.places([first])) / model.n) ** 2
        for batch, span in zip(self._batches, self._spans, strict=True):
            own = squares[:, span].mean(axis=0).reshape(batch.components.shape)
            found[batch.features] += own.sum(axis=1)
        return found[features]

    def _cross(self, model: Model, terms: np.ndarray) -> np.ndarray:
        return self._products.take(self._products.places(model.terms), terms)

    def _update(self, null: Null) -> None:
        """Take the sums under this null, and the members out of them."""
        if null is self._null:
            return
        self._null, model, q = null, null.model, null.model.n_outputs
        lacking = self._products.lacking(model.terms)
        passes = np.cumsum([0, *(each.size for each in lacking)])[1:] // _TERMS_A_PASS
        for i in range(passes.max(initial=0), -1, -1):
            new = [each for each, own in zip(lacking, passes, strict=True) if own == i]
            if new or not i:
                arguments = None if i else null, new, self._batches
                sums, self._expected = self._sample.total(_sums, *arguments)
            for each in reversed(new):
                self._products.add(each, sums[:, -each.size :].T)
                sums = sums[:, : -each.size]

        places = self._products.places(model.terms)
        if not self._terms or model.terms[: len(self._terms)] != self._terms:
            self._terms, self._unexplained = (
                (),
                [
                    np.eye(batch.components.shape[1]) * (batch.components >= 0)[:, None]
                    for batch in self._batches
                ],
            )
        # What the members explain of a candidate only grows as terms are added.
        directions = model.whitener[sum(each.size for each in self._terms) :]
        self._terms, n_responses = model.terms, len(null.slopes)
        both = self._products.combined(places, np.vstack([null.slopes, directions])).T
        for left, span in zip(self._unexplained, self._spans, strict=True):
            shared = both[span, n_responses:].reshape(*left.shape[:2], len(directions))
            left -= shared @ shared.mT / model.n
        self._scores = sums[:, q:] - both[:, :n_responses]
        self._inflations = sums[:, :q] / (self._expected[0] + 1e-300)
        self._excess: np.ndarray | float = 0.0
        if self._sample.target.study.groups is not None:
            self._excess = np.maximum(self._sample.total(design_effects, null) - 1, 0)


def _sums(
    null: Null | None,
    new: list[Terms],
    batches: list[TableBatch | ValueBatch],
    part: Part,
) -> tuple[np.ndarray, np.ndarray | float]:
    """Return each term's variances, scores and products with the `new` terms."""
    stacked = [each.evaluate(part) * part.weights for each in new]
    expected: np.ndarray | float = 0.0
    q = 0
    if null is not None:
        responses, variances, expected = null.rows(part)
        stacked = [variances[0], responses.reshape(-1, len(part.weights)), *stacked]
        q = null.model.n_outputs
    variables, width = as_lines(np.concatenate(stacked).T), sum(map(len, stacked))
    sums = [batch.sums(variables, q, part) for batch in batches]
    flat = [each.reshape(-1, each.shape[2])[:, :width] for each in sums]
    return np.concatenate([np.empty((0, width)), *flat]), expected
