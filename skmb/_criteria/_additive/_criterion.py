"""The additive criterion: a score test in an additive model of y."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from skmb._columns import Columns
from skmb._criteria._additive._basis import Bases, exact_scores
from skmb._criteria._additive._model import Model
from skmb._criteria._additive._score_test import score_statistics
from skmb._criteria._chi2 import evidence, log_tail
from skmb._criteria._levels import map_level_sums
from skmb._search import Evidence, each_given_the_rest

# How α is shared by the nested tests of the line, the curves and all levels.
_NESTED_SHARES = np.array([0.6, 0.3, 0.1])
_INTERACTION_SHARE = 0.1
# The observed variance's part in a test's variance. With none, one rare class in one
# rare level looks like a discovery; with all, small levels lose their power.
_OBSERVED_SHARE = 0.15
_OBSERVED_SHARE_IN_INTERACTIONS = 0.5
# Sums that a scan may spend on interactions, in each level of each candidate.
_INTERACTION_SUMS = 40
EXACT = 1
RAW = 1


class AdditiveCriterion:
    """Keeps its power with dozens of members, and sees curves but no interactions.

    With `interactions`, it also tests each candidate's product with the first members.
    """

    n_bins = 63

    def __init__(
        self,
        columns: Columns,
        target: Columns,
        n_threads: int = 1,
        interactions: bool = False,
    ) -> None:
        self._columns, self._n_threads = columns, n_threads
        self._n = columns.row_weights.sum()
        self._shares = columns.row_weights / self._n
        self._bases = Bases(columns, n_threads)
        self._members: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        self._entropy = None
        self._raw = None if target.discrete[0] else target.standardized(np.array([0]))
        if target.discrete[0]:
            self._responses = Bases(target, 1).values(0)
            self._entropy = entr(np.bincount(target.codes(0), self._shares)).sum()
        else:
            self._responses = self._standardized(exact_scores(target, 0)[:, None])
        n_sums = 1 + self._responses.shape[1]
        self._n_partners = max(_INTERACTION_SUMS // n_sums, 1) if interactions else 0

    def scan(self, candidates: np.ndarray, given: Sequence[int]) -> Evidence:
        nothing = Evidence(*np.zeros((2, len(candidates))))
        if self._responses.size == 0:
            return nothing
        members = [self._member(feature) for feature in given]
        design = np.hstack([self._responses[:, :0], *(terms for terms, _ in members)])
        model = Model(design, self._responses, self._shares)
        if RAW and self._raw is not None and len(given):
            other = Model(design, self._raw, self._shares)
            if RAW == 2 or other.variance_left < model.variance_left: model = other
        if model.residuals.size == 0:
            return nothing
        partners = [self._partner(feature) for feature in given[: self._n_partners]]
        found = self._statistics(candidates, model, members, partners)
        return self._best_test(model, *found)

    def leave_one_out(self, members: Sequence[int]) -> Evidence:
        return each_given_the_rest(self, members)

    def _member(self, feature: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a member's terms, and their products with every candidate's."""
        if feature not in self._members:
            terms = self._bases.values(feature)
            if EXACT and not self._columns.discrete[feature]:
                # Or a near copy would be kept for telling the place within a bin.
                exact = self._columns.standardized(np.array([feature]))
                terms = np.hstack([terms, exact])
            products = self._bases.products(terms * self._shares[:, None])
            self._members[feature] = terms, products
        return self._members[feature]

    def _partner(self, feature: int) -> np.ndarray:
        """Return one column for a member: its line, or a category's effect on y."""
        terms, _ = self._member(feature)
        if self._columns.ordered[feature] and terms.size:
            return terms[:, :1]
        effects = terms.T @ (self._responses * self._shares[:, None])
        return terms @ np.linalg.svd(effects, full_matrices=False)[0][:, :1].sum(axis=1, keepdims=True)

    def _standardized(self, values: np.ndarray) -> np.ndarray:
        centered = values - self._shares @ values
        return centered / np.maximum(np.sqrt(self._shares @ centered**2), 1e-9)

    def _statistics(self, candidates, model, members, partners):
        residuals, n_links = model.residuals, model.link.shape[1]
        n_blocks, n_responses = 1 + len(partners), residuals.shape[1]
        observed = (residuals**2).mean(axis=1, keepdims=True)
        robust = 1 + _OBSERVED_SHARE_IN_INTERACTIONS * (observed - 1)
        values = np.hstack(
            [
                np.ones_like(observed),
                1 + _OBSERVED_SHARE * (observed - 1),
                *(robust * partner**2 for partner in partners),
                model.link,
                residuals,
                *(model.unexplained(residuals * partner) for partner in partners),
            ]
        )
        values *= self._shares[:, None]

        def test(batch: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, ...]:
            functions, places = self._bases.padded(batch), self._bases.places(batch)
            scores = functions @ sums[..., 1 + n_blocks :]
            products = [scores[..., :0], *(products[places] for _, products in members)]
            shared = np.concatenate(products, axis=2) @ model.whitener
            shared = np.concatenate([shared, scores[..., :n_links]], axis=2)
            scores = scores[..., n_links:].reshape(*places.shape, n_blocks, n_responses)
            nested = self._bases.ranks[batch]
            ranks = np.zeros(nested.shape)
            explained, inflations = np.zeros((2, *nested.shape, n_blocks))
            score_statistics(functions, nested, shared @ shared.mT, scores.copy(), sums, ranks, explained, inflations)
            return batch, ranks, explained, inflations

        tested = map_level_sums(test, self._columns, candidates, values, self._n_threads)
        order, *found = map(np.concatenate, zip(*tested, strict=True))
        return [part[np.argsort(order)] for part in found]

    def _best_test(self, model, ranks, explained, inflations) -> Evidence:
        n_responses, ranks = model.residuals.shape[1], ranks[..., None]
        # As if the variance explained were spread evenly over canonical correlations.
        spread = np.clip(ranks, 1, n_responses)
        nats = -spread * np.log(np.maximum(1 - explained / spread, 1e-12))
        free = self._n - model.rank
        factor = (free - (ranks + n_responses + 1) / 2) * (free > ranks + n_responses)
        log_p = log_tail(factor * nats / np.maximum(inflations, 1e-12), ranks * n_responses)

        distinct = np.diff(ranks[..., 0], prepend=0) > 0
        shares = np.zeros_like(log_p)
        shares[..., 0] = distinct * _NESTED_SHARES
        shares /= np.maximum(shares.sum(axis=1, keepdims=True).sum(axis=2, keepdims=True), 1e-300)
        each = np.arange(len(ranks))
        if n_partners := shares.shape[2] - 1:
            shares *= 1 - _INTERACTION_SHARE
            shares[each, distinct.argmax(axis=1), 1:] = _INTERACTION_SHARE / n_partners
        log_p = np.where(shares > 0, log_p - np.log(np.maximum(shares, 1e-300)), np.inf)
        best = log_p.reshape(len(each), -1).argmin(axis=1)
        nats, log_p = (a.reshape(len(each), -1)[each, best] for a in (nats, log_p))
        if self._entropy is not None:
            left = 2 * self._entropy * model.variance_left
            nats = -left * np.expm1(-nats / left)
        return evidence(self._n * nats, np.minimum(log_p, 0), self._n)
