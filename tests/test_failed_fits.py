"""A fit that fails or is interrupted leaves the old fit whole, or none."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

import skmb
from tests.test_sklearn_checks import ESTIMATORS

X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=[*"abc"])
y = X["a"] + X["b"] / 9 > 0
every = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)


def interrupt(monkeypatch, estimator, after):
    """Interrupt `estimator` as soon as it has set that many fitted attributes."""
    names = []

    def set_and_count(self, name, value):
        object.__setattr__(self, name, value)
        if self is estimator and name.endswith("_"):
            names.append(name)
            if len(names) == after:
                raise KeyboardInterrupt

    monkeypatch.setattr(type(estimator), "__setattr__", set_and_count)
    return names


def test_every_estimator_is_tried():
    public = {name for name in skmb.__all__ if hasattr(getattr(skmb, name), "fit")}
    assert public == {type(each).__name__ for each in ESTIMATORS}


@every
def test_an_interrupted_refit_leaves_the_old_fit_whole(estimator, monkeypatch):
    estimator = clone(estimator)
    names = interrupt(monkeypatch, estimator, None)
    before = pickle.dumps(estimator.fit(X, y))
    for after in 1, len(names) // 2, len(names):
        interrupt(monkeypatch, estimator, after)
        with pytest.raises(KeyboardInterrupt):
            estimator.fit(2 * X[[*"cba"]], y)
        assert pickle.dumps(estimator) == before


@every
def test_a_first_fit_that_fails_leaves_none(estimator):
    estimator = clone(estimator)
    with pytest.raises(ValueError, match="weight"):
        estimator.fit(X, y, sample_weight=-np.ones(len(X)))
    with pytest.raises(NotFittedError):
        check_is_fitted(estimator)


def test_transform_returns_the_blanket_after_a_refit_that_raised():
    selector = skmb.IAMB(max_features=1).fit(X, y)
    with pytest.raises(ValueError, match="inconsistent numbers"):
        selector.fit(X[[*"cba"]], y[:-1])
    assert selector.blanket_ == selector.get_feature_names_out().tolist() == ["a"]
    np.testing.assert_array_equal(selector.transform(X), X[["a"]])
