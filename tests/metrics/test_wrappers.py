"""The scorers inside scikit-learn's own wrappers and callbacks."""

import pickle
from copy import copy

import numpy as np
import pytest
from sklearn import config_context
from sklearn.callback import ScoringMonitor
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skmb import IAMB, IAMBCV, BlanketSearch, LambdaIAMB, StableBlanket
from skmb.datasets import load_asia
from skmb.metrics import make_blanket_scorer, make_graph_scorer

DATA, TRUTH = load_asia(3000, random_state=0)
X, y = DATA.drop(columns="dysp"), DATA["dysp"]
SCORERS = {
    "f1": make_blanket_scorer(TRUTH, "dysp"),
    "arrows": make_graph_scorer(TRUTH, "dysp", "arrowhead_f1"),
}


@pytest.mark.parametrize("name", SCORERS)
def test_a_frozen_estimator_is_unwrapped(name):
    pipeline = make_pipeline(BlanketSearch(), FunctionTransformer()).fit(X, y)
    assert SCORERS[name](FrozenEstimator(pipeline), X, y) == 1
    assert SCORERS[name](make_pipeline(FrozenEstimator(pipeline[0])), X, y) == 1


@pytest.mark.parametrize("scoring", [SCORERS["f1"], {"score": SCORERS["f1"]} | SCORERS])
def test_a_scoring_monitor_logs_the_fitted_search(scoring):
    monitor = ScoringMonitor(scoring=scoring)
    BlanketSearch().set_callbacks(monitor).fit(X, y)
    assert monitor.get_logs().data_as_pandas["score"].tolist() == [1]


@pytest.mark.parametrize(
    "selector",
    [
        IAMB(max_features=1),
        LambdaIAMB(),
        IAMBCV(eps=2, cv=2),
        StableBlanket(n_resamples=3),
    ],
    ids=repr,
)
def test_a_scoring_monitor_logs_every_selector(selector):
    monitor = ScoringMonitor(scoring=SCORERS["f1"])
    selector.set_callbacks(monitor).fit(X, y)
    [logged] = monitor.get_logs().data
    assert logged["score"] == SCORERS["f1"](selector, X, y) > 0


@pytest.mark.parametrize("name", SCORERS)
def test_a_scorer_takes_the_metadata_that_it_requests(name):
    rows, scorer = list(range(len(X))), copy(SCORERS[name])
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        scorer.set_score_request(sample_weight=True)
    with config_context(enable_metadata_routing=True):
        assert scorer.set_score_request(sample_weight="cost", site=True) is scorer
        scorer = pickle.loads(pickle.dumps(scorer))
        # Metadata that nothing requests would be refused.
        params = {"cost": np.ones(len(X)), "site": np.zeros(len(X))}
        found = cross_validate(
            BlanketSearch(), X, y, scoring=scorer, cv=[(rows, rows)], params=params
        )
    assert found["test_score"] == 1


def test_several_scorers_work_under_metadata_routing():
    rows = list(range(len(X)))
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            BlanketSearch(), X, y, scoring=SCORERS, cv=[(rows, rows)]
        )
    assert found["test_f1"] == found["test_arrows"] == 1
