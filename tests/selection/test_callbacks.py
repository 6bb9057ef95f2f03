"""Progress through scikit-learn's callbacks."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.callback import ProgressBar
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skmb import IAMB, IAMBCV, BlanketGraph, BlanketSearch, LambdaIAMB, StableBlanket

X = np.random.default_rng(0).integers(0, 2, (300, 4))
Y = X[:, 0] + X[:, 1]
ESTIMATORS = [
    IAMB(),
    LambdaIAMB(),
    IAMBCV(LinearRegression(), eps=3, cv=3),
    StableBlanket(n_resamples=4),
    BlanketSearch(),
    BlanketGraph(),
]
each_estimator = pytest.mark.parametrize(
    "estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__
)


class Recorder:
    def __init__(self):
        self.running, self.ended, self.closed = [], [], 0

    def setup(self, estimator, context):
        pass

    def on_fit_task_begin(self, estimator, context):
        self.running.append(context)

    def on_fit_task_end(self, estimator, context):
        assert self.running.pop() is context
        self.ended.append(context.task_name)

    def teardown(self, estimator, context):
        self.closed += 1


@each_estimator
def test_every_task_that_begins_ends(estimator):
    recorder = Recorder()
    clone(estimator).set_callbacks(recorder).fit(X, Y)
    assert (recorder.running, recorder.ended[-1], recorder.closed) == ([], "fit", 1)
    assert len(recorder.ended) > 1


def test_folds_and_resamples_are_tasks():
    folds, resamples = Recorder(), Recorder()
    clone(ESTIMATORS[2]).set_callbacks(folds).fit(X, Y)
    clone(ESTIMATORS[3]).set_callbacks(resamples).fit(X, Y)
    assert folds.ended == ["fold"] * 3 + ["grow"] * 3 + ["refit", "fit"]
    assert resamples.ended == ["resample"] * 4 + ["fit"]


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@each_estimator
def test_progress_bar(estimator, capsys):
    clone(estimator).set_callbacks(ProgressBar()).fit(X, Y)
    bar = capsys.readouterr().out.splitlines()[0]
    assert bar.startswith(f"{type(estimator).__name__} - fit")
    assert "100%" in bar


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.filterwarnings("ignore:The estimator LinearRegression does not support")
@pytest.mark.parametrize("selector", ESTIMATORS[:4])
def test_progress_bar_of_an_outer_search_reaches_the_selector(
    selector, capsys, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "200")
    search = GridSearchCV(make_pipeline(selector, LinearRegression()), {}, cv=2)
    search.set_callbacks(ProgressBar(max_propagation_depth=None)).fit(X, Y)
    assert f"{type(selector).__name__} - fit" in capsys.readouterr().out
