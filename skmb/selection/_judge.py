"""Score subsets of the features by a model's predictions on held-out rows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring, r2_score

from skmb._columns import DISCRETE, Table, encode, read_table
from skmb._sklearn import take_metadata
from skmb.selection._default_models import (
    Hazards,
    agreement,
    boosting,
    neg_brier_score,
    numbers,
)
from skmb.selection._problem import Problem

Subset = tuple[int, ...]
_MOST_REPEATED = 5000


class Verdict(NamedTuple):
    score: float
    z: float
    """The `agreement` of a default model's predictions with y, where it is known."""


@dataclass(frozen=True)
class Judge:
    """A model and a scorer. Without an `estimator`, the model takes any column."""

    problem: Problem
    estimator: Any
    scorer: Callable[..., float]
    y: np.ndarray
    classifies: bool
    fit_params: dict[str, Any]
    score_params: dict[str, Any]

    def verdicts(
        self, subsets: Collection[Subset], train: np.ndarray, test: np.ndarray
    ) -> dict[Subset, Verdict]:
        """Fit on each subset of the features in the rows `train`, and score `test`."""
        table = self.problem.table
        train, fit_params = self._training(train)
        y = self.y[train]
        score_params = take_metadata(self.y, self.score_params, test)
        if not np.any(score_params.get("sample_weight", 1)):
            raise ValueError(
                "sample_weight is 0 in all test rows of a fold, which leaves nothing "
                "to score. Drop those rows, or shuffle the folds in cv."
            )
        coded = cache(lambda feature: numbers(table.column(feature), train))

        def score(model: Any, X: Table, fitting: Any, scoring: Any) -> float:
            model.fit(X.take_rows(train).native, y, **fitting)
            return self.scorer(model, X.take_rows(test).native, self.y[test], **scoring)

        found, z = {}, {}
        for subset in subsets:
            if not subset or (self.estimator is None and (y == y[0]).all()):
                blank = read_table(np.zeros((len(self.y), 1)))
                found[subset] = score(
                    self._dummy(), blank, _weights(fit_params), score_params
                )
            elif self.estimator is None:
                labels = [table.column(j).kind == "label" for j in subset]
                X = read_table(np.column_stack([*map(coded, subset)]))
                model = boosting(y, self.classifies, labels, table.shape[1])
                found[subset] = score(model, X, fit_params, score_params)
                z[subset] = self._agreement(model, X, test)
            else:
                X, model = table.take_columns(np.array(subset)), clone(self.estimator)
                try:
                    found[subset] = score(model, X, fit_params, score_params)
                except (TypeError, ValueError) as error:
                    error.add_note(
                        f"IAMBCV gave its estimator the columns {X.names or [*subset]} "
                        "as they are in X. If it cannot take text, dates or NaN, put "
                        "an encoder before it in a Pipeline, or use estimator=None."
                    )
                    raise
        # A survival model may score by a loss, which no concordance can stand beside.
        if self.problem.survival and () in found and min(found.values()) < 0:
            found[()] = min(found.values())
        return {each: Verdict(found[each], z.get(each, 0.0)) for each in found}

    @property
    def strata(self) -> np.ndarray | None:
        """What folds should share out evenly, if anything."""
        if self.problem.survival:
            return self.problem.target.column(0).values
        return self.y if self.classifies and self.problem.target_kind is None else None

    def _training(self, rows: np.ndarray) -> tuple[np.ndarray, dict[str, Any]]:
        if (weights := self.problem.weights) is not None:
            rows = rows[weights[rows] > 0]
            whole = self.problem.weight_type == "repeats" and not (weights % 1).any()
            # The default model counts a leaf's rows, whatever they weigh.
            if self.estimator is None and whole and weights.sum() <= _MOST_REPEATED:
                return np.repeat(rows, weights[rows].astype(np.int64)), {}
        return rows, take_metadata(self.y, self.fit_params, rows)

    def _agreement(self, model: Any, X: Table, rows: np.ndarray) -> float:
        weights, groups = self.problem.weights, self.problem.groups
        if self.problem.survival:
            return 0.0
        return agreement(
            model,
            X.take_rows(rows).native,
            self.y[rows],
            np.ones(len(rows)) if weights is None else weights[rows],
            rows if groups is None else groups[rows],
        )

    def _dummy(self) -> Any:
        if self.problem.survival:
            return Hazards()
        return DummyClassifier() if self.classifies else DummyRegressor()


def judges_of(
    problem: Problem,
    estimator: Any,
    scoring: Any,
    fit_params: dict[str, Any],
    score_params: dict[str, Any],
) -> list[Judge]:
    """Return one judge; but for the default model, one for each of several targets."""
    target, scorer = problem.target, scorer_of(estimator, scoring)
    judge = Judge(
        problem, estimator, scorer, target.native, False, fit_params, score_params
    )
    if problem.survival:
        return [judge]
    if estimator is not None:
        y = _labels(target) if target.shape[1] == 1 else target.export("default")
        return [replace(judge, y=y, classifies=is_classifier(estimator))]
    judges = []
    for j in range(target.shape[1]):
        own = target.take_columns(np.array([j]))
        classes = _holds_classes(own, problem.declared_target)
        if not classes or (scoring and _scores_numbers(scorer)):
            judges.append(replace(judge, y=own.column(0).floats()))
        elif scoring is None:
            # Codes serve labels of any type. A user's scorer may name a label, though.
            codes = pd.factorize(_labels(own))[0]
            judges.append(
                replace(judge, scorer=neg_brier_score, y=codes, classifies=True)
            )
        else:
            judges.append(replace(judge, y=_labels(own), classifies=True))
    return judges


def scorer_of(estimator: Any, scoring: Any) -> Callable[..., float]:
    """Without `scoring`, it calls the ``score`` of whichever model it is given."""
    return check_scoring(Hazards() if estimator is None else estimator, scoring)


def _weights(params: dict[str, Any]) -> dict[str, Any]:
    return {name: params[name] for name in params.keys() & {"sample_weight"}}


def _labels(target: Table) -> np.ndarray:
    return pd.Series(target.export("default")[:, 0]).infer_objects().to_numpy()


def _holds_classes(target: Table, declared: int) -> bool:
    """Whether y is discrete, and not just a few rows of a quantity."""
    column = target.column(0)
    if declared == DISCRETE or not column.ordered:
        return True
    discrete = encode(target, np.array([declared]), None, 2).discrete[0]
    n_values = len(np.unique(column.values))
    return bool(discrete) and n_values <= max(2, len(column.values) // 5)


def _scores_numbers(scorer: Any) -> bool:
    """Whether it is one of scikit-learn's for regression, which no public tag says."""
    metric = getattr(scorer, "_score_func", None)
    return getattr(metric, "__module__", None) == r2_score.__module__
