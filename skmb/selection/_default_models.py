"""The models and scores by which IAMBCV judges, unless it is given others."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from skmb._columns import Column, SurvivalTable
from skmb._stats import Cox

# The most categories that scikit-learn's boosting takes in one column.
_MOST_LEVELS = 255
# Concordance compares at most this many events with all rows.
_MOST_EVENTS = 2000
# A table is wide with fewer training rows than this, in all and for each column.
_FEW_ROWS, _FEW_ROWS_A_COLUMN = 400, 5


def boosting(y: np.ndarray, classifies: bool, labels: list[bool], width: int) -> Any:
    """Return a model for this y, of columns from `numbers`, some of them `labels`.

    `width` is that of the whole table, so that all its subsets get the same model.
    """
    # Few, small trees: the model only has to rank subsets, and is fitted often.
    # Each class gets trees of its own, so with many they must be smaller still.
    n_classes = len(pd.unique(y)) if classifies else 2
    kind = (
        HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
    )
    model = kind(
        learning_rate=0.2,
        max_iter=30,
        max_leaf_nodes=max(32 // n_classes, 4),
        min_samples_leaf=int(np.clip(len(y) // 20, 1, 20)),
        l2_regularization=1.0,
        categorical_features=labels,
        early_stopping=False,
        random_state=0,
    )
    if y.dtype.names:
        # An event says far less than a number does.
        return Hazards(model.set_params(loss="poisson", max_leaf_nodes=4))
    if len(y) < min(_FEW_ROWS, _FEW_ROWS_A_COLUMN * width):
        # Trees that all take the same few columns cannot gain from a longer list.
        model.set_params(
            max_features=0.25,
            learning_rate=0.15,
            max_leaf_nodes=min(model.max_leaf_nodes, 8),
            min_samples_leaf=min(model.min_samples_leaf, 5),
        )
    return model


def numbers(column: Column, train: np.ndarray) -> np.ndarray:
    """Return floats. Labels are ranked by their count in `train`; the rarest pooled."""
    if column.kind == "label":
        seen = pd.Series(column.values[train]).value_counts(sort=False)
        commonest = seen.sort_values(ascending=False, kind="stable").index
        return commonest[: _MOST_LEVELS - 1].get_indexer(column.values) + 1.0
    floats = column.floats()
    missing = np.isnan(floats)
    seen = np.sort(floats[train][~missing[train]])
    if len(seen) == 0:  # The boosting fails on a column of nothing but missing values.
        return np.zeros_like(floats)
    # The boosting would bin as finely, but is many times slower at it with weights.
    edges = np.unique(seen)
    if len(edges) >= _MOST_LEVELS:
        edges = seen[np.linspace(0, len(seen) - 1, _MOST_LEVELS - 1).astype(int)]
    return np.where(missing, np.nan, edges.searchsorted(floats))


def neg_brier_score(
    model: Any, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None
) -> float:
    """scikit-learn's scorer of this name refuses a fold that lacks a class."""
    truth = y[:, None] == model.classes_
    errors = ((model.predict_proba(X) - truth) ** 2).sum(axis=1) + ~truth.any(axis=1)
    return -np.average(errors, weights=sample_weight) / 2


def agreement(
    model: Any, X: np.ndarray, y: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> float:
    """Return the z statistic of the covariance of y and its predictions.

    Unlike a score, it does not hold it against a model that it is too sure of itself.
    """
    if is_classifier(model):
        truth, guess = y[:, None] == model.classes_, model.predict_proba(X)
    else:
        truth, guess = y[:, None], model.predict(X)[:, None]
    shares = weights / (weights.sum() or 1)
    products = ((truth - shares @ truth) * (guess - shares @ guess)).sum(axis=1)
    totals = np.bincount(groups, shares * products)
    return totals.sum() / (np.linalg.norm(totals) or 1) if np.ptp(guess, 0).any() else 0


class Hazards(BaseEstimator):
    """Relative risks from a Poisson `regressor`; without one, the same for all rows.

    A row's exposure is the cumulative hazard of all rows, up to its own time.
    """

    def __init__(self, regressor: Any = None) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> Self:
        if self.regressor is not None:
            events, times, weights = _survival(y, sample_weight)
            found = Cox(times, events, weights).derivatives(np.zeros((1, len(y))))
            expected = found.curvatures[0]
            rates = events * weights / np.where(events, expected, 1)
            self.regressor.fit(X, rates, sample_weight=expected)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.ones(len(X)) if self.regressor is None else self.regressor.predict(X)

    def score(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
        """Return Harrell's concordance, or a half if no two rows can be compared."""
        events, times, weights = _survival(y, sample_weight)
        risks, right, total = self.predict(X), 0.0, 0.0
        for row in np.flatnonzero(events)[:: events.sum() // _MOST_EVENTS + 1]:
            later = (times > times[row]) | ((times == times[row]) & ~events)
            pairs = weights[row] * weights[later]
            right += pairs @ np.sign(risks[row] - risks[later])
            total += pairs.sum()
        return 0.5 + right / (total or 1) / 2


def _survival(y: np.ndarray, weights: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    events, times = (SurvivalTable(y).column(j).values for j in range(2))
    return events, times, np.ones(len(y)) if weights is None else weights
