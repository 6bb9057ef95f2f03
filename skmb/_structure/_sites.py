"""A site or condition: a label that may shift the mean and the spread of any number."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from skmb._stats import common_levels
from skmb._structure._design import Design, gram_of
from skmb._structure._regressions import Regression
from skmb._structure._stepwise import block_cost
from skmb._structure._variables import Variable


@dataclass(frozen=True)
class Within:
    """The design standardized within each site, and what that alone gains."""

    site: int
    design: Design
    gains: np.ndarray
    """By term, in nats."""
    n_sites: int

    @classmethod
    def of(
        cls, design: Design, variables: list[Variable], site: int
    ) -> "Within | None":
        """Return None if the site's indicators can say all that this would."""
        codes, sizes, weights = variables[site].codes, variables[site].sizes, design.weights
        n, entries = sizes.sum(), (weights / sizes[codes], (codes, np.arange(len(codes))))
        means = sparse.csr_array(entries)
        terms = design.terms - (means @ design.terms.T).T.astype(np.float32)[:, codes]
        gains = np.zeros(len(terms))
        for line in np.unique(design.lines[:, [not v.discrete for v in variables]]):
            spreads, n_free = _spreads(terms[line].astype(float) ** 2, means, sizes)
            squares = weights @ terms[line] ** 2, weights @ (terms[line] / spreads[codes]) ** 2
            gain = -sizes @ np.log(spreads) - block_cost(n_free, n)
            if gain + n / 2 * np.log((squares[0] + 1e-9) / (squares[1] + 1e-9)) > 1e-6:
                terms[line] /= spreads[codes]
                gains[line] = gain
        if not gains.any() and common_levels(sizes).all():
            return None
        gram = gram_of(terms, weights)
        # Of a term that is constant within sites, only rounding is left.
        left = gram.diagonal().copy()
        scales = np.where(left > 1e-9, left, np.inf) ** -0.5
        gains -= n / 2 * np.log(np.maximum(left, 1e-9))
        # Each mean takes a row's worth of the variance, whatever the sites do.
        gains -= block_cost(len(sizes) - 1, n) * n / max(n - len(sizes), 1e-9)
        terms *= scales[:, None]
        layout = design.layout._replace(gram=gram * scales * scales[:, None])
        return cls(site, replace(design, terms=terms, layout=layout), gains, len(sizes))


@dataclass(frozen=True)
class Stratified:
    """A regression within sites, for the families that have the site as a parent."""

    within: Within
    regression: Regression

    @classmethod
    def of(cls, within: Within, pooled: Regression) -> "Stratified":
        n_fitted = within.n_sites - 1
        return cls(within, replace(pooled, design=within.design, n_fitted=n_fitted))

    @property
    def serves(self) -> np.ndarray:
        return self.regression.serves

    def gains(
        self, children: np.ndarray, parents: np.ndarray, extras: np.ndarray
    ) -> np.ndarray:
        site, lines = self.within.site, self.within.design.lines[self.regression.scale]
        has_site = (parents == site).any(axis=1)
        others = np.where(parents == site, -1, parents)
        found = self.regression.gains(children, others, np.where(has_site[:, None], extras, -1))
        found += self.within.gains[lines[children], None]
        found[:, 1:] = np.where(extras == site, found[:, :1], found[:, 1:])
        found[~has_site, 0] = -np.inf
        return found

    def residuals(self, child: int, parents: np.ndarray) -> np.ndarray:
        return self.regression.residuals(child, parents[parents != self.within.site])


def _spreads(
    squares: np.ndarray, means: sparse.csr_array, sizes: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return each site's deviation over the pooled one, and their degrees of freedom.

    The variances are shrunk towards 1, as far as chance explains their scatter.
    """
    free = np.maximum(sizes - 1, 1e-9)
    pooled = sizes @ (means @ squares) / free.sum() + 1e-30
    ratios = means @ squares * sizes / free / pooled
    noise = max(sizes @ (means @ squares**2) / sizes.sum() / pooled**2 - 1, 2) / free
    scatter = max(free @ ((ratios - 1) ** 2 - noise) / free.sum(), 0)
    kept = scatter / (scatter + noise)
    return np.sqrt(1 + kept * (ratios - 1)), float(kept.sum())
