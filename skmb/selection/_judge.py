"""Score subsets of the features by a model's predictions on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.metrics import check_scoring, r2_score

from skmb._columns import DISCRETE, Column, Table, encode, read_table
from skmb.selection._problem import Problem

# The most categories that scikit-learn's boosting takes in one column.
_MOST_LEVELS = 255


@dataclass(frozen=True)
class Judge:
    """A model and a scorer. Without an `estimator`, the model takes any column."""

    problem: Problem
    estimator: Any
    scorer: Callable[..., float]
    y: np.ndarray
    classifies: bool

    @classmethod
    def of(cls, problem: Problem, estimator: Any, scoring: Any) -> "Judge":
        y = pd.Series(problem.target.export("default")[:, 0]).infer_objects().to_numpy()
        if estimator is not None:
            scorer = check_scoring(estimator, scoring)
            return cls(problem, estimator, scorer, y, is_classifier(estimator))
        scorer = check_scoring(None, scoring or "r2")
        if not _holds_classes(problem) or (scoring and _scores_numbers(scorer)):
            return cls(problem, None, scorer, problem.target.column(0).floats(), False)
        if scoring is None:
            # Codes serve labels of any type. A user's scorer may name a label, though.
            return cls(problem, None, _neg_brier_score, pd.factorize(y)[0], True)
        return cls(problem, None, scorer, y, True)

    def score(
        self, subset: tuple[int, ...], train: np.ndarray, test: np.ndarray
    ) -> float:
        """Fit on the `subset` of the features in the rows `train`, and score `test`."""
        if self.problem.weights is not None:
            train = train[self.problem.weights[train] > 0]
        model, X = self._model_and_input(subset, train)
        try:
            model.fit(X.take_rows(train).native, self.y[train], **self._weights(train))
        except (TypeError, ValueError) as error:
            error.add_note(
                f"IAMBCV gave its estimator the columns "
                f"{[self.problem.table.label(j) for j in subset]} as they are in X. If "
                "it cannot take text, dates or gaps, put an encoder before it in a "
                "Pipeline, or use estimator=None."
            )
            raise
        held_out = X.take_rows(test).native
        return float(self.scorer(model, held_out, self.y[test], **self._weights(test)))

    def _model_and_input(
        self, subset: tuple[int, ...], train: np.ndarray
    ) -> tuple[Any, Table]:
        table = self.problem.table
        if not subset:
            dummy = DummyClassifier() if self.classifies else DummyRegressor()
            return dummy, read_table(np.zeros((table.shape[0], 1)))
        if self.estimator is not None:
            return clone(self.estimator), table.take_columns(np.array(subset))
        columns = [table.column(feature) for feature in subset]
        numbers = np.column_stack([_numbers(column, train) for column in columns])
        boosting = (
            HistGradientBoostingClassifier
            if self.classifies
            else HistGradientBoostingRegressor
        )
        # Few, small trees: the model only has to rank subsets, and is fitted often.
        # Each class gets trees of its own, so with many they must be smaller still.
        n_classes = len(pd.unique(self.y[train])) if self.classifies else 2
        model = boosting(
            learning_rate=0.2,
            max_iter=30,
            max_leaf_nodes=max(32 // n_classes, 4),
            min_samples_leaf=int(np.clip(len(train) // 20, 1, 20)),
            l2_regularization=1.0,
            categorical_features=[column.kind == "label" for column in columns],
            early_stopping=False,
            random_state=0,
        )
        return model, read_table(numbers)

    def _weights(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        weights = self.problem.weights
        return {} if weights is None else {"sample_weight": weights[rows]}


def _holds_classes(problem: Problem) -> bool:
    """Whether y is discrete, and not just a few rows of a quantity."""
    column = problem.target.column(0)
    if problem.declared_target == DISCRETE or not column.ordered:
        return True
    target = encode(problem.target, np.array([problem.declared_target]), None, 2)
    n_values = len(np.unique(column.values))
    return bool(target.discrete[0]) and n_values <= max(2, len(column.values) // 5)


def _scores_numbers(scorer: Any) -> bool:
    """Whether it is one of scikit-learn's for regression, which no public tag says."""
    metric = getattr(scorer, "_score_func", None)
    return getattr(metric, "__module__", None) == r2_score.__module__


def _numbers(column: Column, train: np.ndarray) -> np.ndarray:
    """Return floats. Labels are ranked by their count in `train`; the rarest pooled."""
    if column.kind != "label":
        floats = column.floats()
        # The boosting fails on a column of nothing but gaps.
        return np.zeros_like(floats) if np.isnan(floats[train]).all() else floats
    seen = pd.Series(column.values[train]).value_counts(sort=False)
    commonest = seen.sort_values(ascending=False, kind="stable").index
    return commonest[: _MOST_LEVELS - 1].get_indexer(column.values) + 1.0


def _neg_brier_score(
    model: Any, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None
) -> float:
    """scikit-learn's scorer of this name refuses a fold that lacks a class."""
    truth = y[:, None] == model.classes_
    errors = ((model.predict_proba(X) - truth) ** 2).sum(axis=1) + ~truth.any(axis=1)
    return -np.average(errors, weights=sample_weight) / 2
