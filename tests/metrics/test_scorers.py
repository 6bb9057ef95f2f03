import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, SelectorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.validation import validate_data

from skmb import IAMB
from skmb.datasets import load_asia
from skmb.graph import Graph, to_cpdag
from skmb.metrics import make_blanket_scorer, make_graph_scorer

# The blanket of T is {a, b}. In the whole graph, the collider at a directs a → T → b.
TRUTH = Graph.from_edges([("c", "a"), ("d", "a"), ("a", "T"), ("T", "b")])
X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4)), columns=list("dcba"))
y = pd.Series(X["a"] + X["b"] > 0, name="T")
ROWS = np.arange(len(X))


class Learner(BaseEstimator):
    """Reports the given arcs between positions, where -1 is the target."""

    def __init__(self, arcs=()):
        self.arcs = arcs

    def fit(self, X, y=None, sample_weight=None):
        validate_data(self, X)
        nodes = list(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        if isinstance(self, SelectorMixin):
            self.target_name_ = getattr(y, "name", "y")
            nodes.append(self.target_name_)
        arcs = [(nodes[i], nodes[j]) for i, j in self.arcs]
        self.graph_ = Graph.from_edges(arcs, nodes=nodes)
        return self


class Selector(SelectorMixin, Learner):
    def _get_support_mask(self):
        return np.isin(range(self.n_features_in_), self.arcs)


PERFECT = ((3, -1), (-1, 2))
FALSE_PARENT = (*PERFECT, (0, 2))


@pytest.mark.parametrize("truth", [TRUTH, ["a", "b"], {"a", "b"}, np.array(["a", "b"])])
@pytest.mark.parametrize("table", [X, pl.from_pandas(X)])
def test_membership_metrics(truth, table):
    selector = SelectKBest(k=3).fit(table, y)
    expected = {"f1": 0.8, "precision": 2 / 3, "recall": 1, "jaccard_distance": -1 / 3}
    for metric, value in expected.items():
        assert make_blanket_scorer(truth, "T", metric)(selector, table) == value


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_an_array_goes_by_position_or_by_feature_names(output):
    array = X.to_numpy()
    pipeline = make_pipeline(StandardScaler(), Selector(PERFECT))
    pipeline.set_output(transform=output).fit(array, y.to_numpy())
    names = {"feature_names": X.columns}
    assert make_blanket_scorer([2, 3])(pipeline, array) == 1
    assert make_blanket_scorer(TRUTH, "T", **names)(pipeline, array) == 1
    assert make_graph_scorer(TRUTH, "T", **names)(pipeline, array) == 0
    assert make_graph_scorer([(3, 4), (4, 2)], 4)(pipeline, array) == 0
    for make in make_blanket_scorer, make_graph_scorer:
        with pytest.raises(ValueError, match="truth does not know"):
            make(TRUTH, "T")(pipeline, array)
        # Dropping a target from the middle of an array shifts the later positions.
        with pytest.raises(ValueError, match="target 1 is also"):
            make([(3, 1), (1, 2)], 1)(pipeline, array)
        with pytest.raises(ValueError, match="2 names, but Selector has 4"):
            make(TRUTH, "T", feature_names=["a", "b"])(pipeline, array)


def test_integer_column_labels_are_labels():
    table = X.set_axis([3, 2, 1, 0], axis=1)
    selector = Selector(PERFECT).fit(table, y)
    assert make_blanket_scorer([0, 1])(selector, table) == 1
    assert make_graph_scorer([(0, "T"), ("T", 1)])(selector, table) == 0


def test_names_are_followed_through_nested_steps_to_the_last_selector():
    first = make_pipeline(StandardScaler(), SelectKBest(k=3))
    pipeline = make_pipeline(
        first, "passthrough", SelectKBest(k=1), LogisticRegression()
    )
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, y)
    assert make_blanket_scorer(TRUTH, "T")(search, X) == 2 / 3


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_an_unknown_name_raises_and_is_never_a_miss(output):
    scale = make_column_transformer((StandardScaler(), list(X)))
    pipeline = make_pipeline(scale, Selector(PERFECT)).set_output(transform=output)
    pipeline.fit(X, y)
    for make, truth, best in (
        (make_blanket_scorer, TRUTH, 1),
        (make_blanket_scorer, ["a", "b"], 1),
        (make_graph_scorer, TRUTH, 0),
    ):
        with pytest.raises(ValueError, match=r"standardscaler__a.*feature_names"):
            make(truth, "T")(pipeline, X)
        assert make(truth, "T", feature_names=list(X))(pipeline, X) == best
    with pytest.raises(ValueError, match=r"\['z'\] are not among"):
        make_blanket_scorer(["a", "z"])(Selector(PERFECT).fit(X, y), X)


def test_an_unknown_column_does_no_harm_while_it_is_left_out():
    wider = X.assign(noise=1.0)
    selector = Selector(PERFECT).fit(wider, y)
    assert make_blanket_scorer(TRUTH, "T")(selector, wider) == 1
    assert make_graph_scorer(TRUTH, "T")(selector, wider) == 0


def test_estimators_that_cannot_be_scored():
    model = LogisticRegression().fit(X, y)
    with pytest.raises(ValueError, match="needs a feature selector"):
        make_blanket_scorer(TRUTH, "T")(model, X)
    with pytest.raises(ValueError, match="no graph_ on LogisticRegression"):
        make_graph_scorer(TRUTH)(model, X)
    with pytest.raises(ValueError, match="'y', is not a node"):
        make_graph_scorer(TRUTH)(Selector().fit(X, y.to_numpy()), X)
    opaque = make_pipeline(FunctionTransformer(np.asarray), Selector()).fit(X, y)
    with pytest.raises(ValueError, match="through FunctionTransformer"):
        make_blanket_scorer(TRUTH, "T")(opaque, X)


@pytest.mark.parametrize(
    ("make", "arguments", "message"),
    [
        (make_blanket_scorer, {"target": None}, "target must name"),
        (make_blanket_scorer, {"target": "Z"}, "'Z' is not a node"),
        (make_blanket_scorer, {"metric": "shd"}, "make_graph_scorer"),
        (make_blanket_scorer, {"feature_names": ["a", "Z"]}, r"holds \['Z'\]"),
        (make_blanket_scorer, {"feature_names": ["a", "a"]}, "'a' twice"),
        (make_blanket_scorer, {"feature_names": ["a", "T"]}, "target 'T' is also"),
        (make_blanket_scorer, {"truth": [True, False]}, "is a mask"),
        (make_blanket_scorer, {"truth": ["a", "T"]}, "its own true features"),
        (make_blanket_scorer, {"truth": ["a"], "feature_names": ["b"]}, "not among"),
        (make_graph_scorer, {"target": "Z"}, "'Z' is not a node"),
        (make_graph_scorer, {"metric": "jaccard_distance"}, "make_blanket_scorer"),
        (make_graph_scorer, {"metric": "sid"}, "parent_aid"),
        (make_graph_scorer, {"feature_names": ["Z"]}, r"holds \['Z'\]"),
        (make_graph_scorer, {"truth": [("T", 1), (1, 2), (2, "T")]}, "cycle"),
    ],
)
def test_mistakes_fail_when_the_scorer_is_built(make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**{"truth": TRUTH, "target": "T", **arguments})


@pytest.mark.parametrize("truth", [TRUTH, to_cpdag(TRUTH)])
@pytest.mark.parametrize("metric", ["shd", "parent_aid"])
def test_a_perfect_local_fit_has_distance_zero(truth, metric):
    backwards = Selector(((2, -1), (-1, 3))).fit(X, y)
    assert make_graph_scorer(truth, metric=metric)(backwards, X) == 0
    assert make_graph_scorer(truth, metric=metric, cpdag=False)(backwards, X) < 0


def test_a_local_graph_is_scored_on_the_union_of_the_blankets():
    # The false spouse d brings d → b, and the true d → a that the selector lacks.
    selector = Selector(FALSE_PARENT).fit(X, y)
    expected = {"shd": -2, "additions": -1, "deletions": -1, "tp": 2, "f1": 2 / 3}
    for metric, value in expected.items():
        assert make_graph_scorer(TRUTH, "T", metric, cpdag=False)(selector, X) == value


def test_a_whole_graph_is_converted_first_and_cut_after():
    # The truth, less d → a: without the collider, no edge keeps its direction.
    table = X.assign(T=y)
    learner = Learner(((1, 3), (3, 4), (4, 2)))
    for data, names in (table, None), (table.to_numpy(float), table.columns):
        learner.fit(data)
        scores = [
            make_graph_scorer(TRUTH, target, cpdag=cpdag, feature_names=names)(learner)
            for target in (None, "T")
            for cpdag in (True, False)
        ]
        assert scores == [-4, -1, -2, 0]
    with pytest.raises(ValueError, match=r"Only in the truth: \['T'\]"):
        make_graph_scorer(TRUTH)(Learner().fit(X), X)


SCORING = {
    "f1": make_blanket_scorer(TRUTH, "T"),
    "shd": make_graph_scorer(TRUTH, "T", cpdag=False),
}


@pytest.mark.parametrize("model", [[], [("model", LogisticRegression())]])
def test_in_searches_with_arrays_between_steps(model):
    pipeline = Pipeline([("scale", StandardScaler()), ("select", Selector()), *model])
    grid = {"select__arcs": [PERFECT[:1], PERFECT, FALSE_PARENT]}
    options = {"scoring": SCORING, "error_score": "raise"}
    search = GridSearchCV(pipeline, grid, cv=[(ROWS, ROWS)], refit="f1", **options)
    search.fit(X, y)
    assert search.cv_results_["mean_test_f1"].tolist() == [2 / 3, 1, 0.8]
    assert search.cv_results_["mean_test_shd"].tolist() == [-1, 0, -2]
    scores = cross_validate(search.best_estimator_, X, y, cv=2, **options)
    assert (scores["test_f1"].tolist(), scores["test_shd"].tolist()) == ([1, 1], [0, 0])


@pytest.mark.parametrize("model", [[], [("model", LogisticRegression())]])
def test_in_parallel(model):
    # A local class travels to the workers by value.
    class Parents(SelectKBest):
        def fit(self, X, y):
            super().fit(X, y)
            self.target_name_ = "y"
            arcs = [(i, "y") for i in self.get_support(indices=True)]
            self.graph_ = Graph.from_edges(arcs, nodes=[*range(X.shape[1]), "y"])
            return self

    pipeline = Pipeline([("scale", StandardScaler()), ("select", Parents()), *model])
    options = {"scoring": SCORING, "n_jobs": 2, "error_score": "raise", "cv": 2}
    search = GridSearchCV(pipeline, {"select__k": [1, 2]}, refit="f1", **options)
    assert search.fit(X, y).cv_results_["mean_test_f1"].tolist() == [2 / 3, 1]
    scores = cross_validate(search.best_estimator_, X, y, **options)
    # Both members are found, but b as a parent.
    assert (scores["test_f1"].tolist(), scores["test_shd"].tolist()) == (
        [1, 1],
        [-1, -1],
    )


def test_tunes_the_thresholds_of_iamb():
    data, truth = load_asia(5000, random_state=0)
    rows = np.arange(len(data))
    search = GridSearchCV(
        IAMB(alpha=None),
        {"eps_g": [0, 0.005, 0.1]},
        scoring=make_blanket_scorer(truth, "bronc"),
        cv=[(rows, rows)],
        error_score="raise",
    ).fit(data.drop(columns="bronc"), data["bronc"])
    assert (search.best_params_, search.best_score_) == ({"eps_g": 0.005}, 1)
    assert set(search.best_estimator_.blanket_) == {"smoke", "dysp", "either"}


def test_in_searches_with_weights_or_without_y():
    grid = {"arcs": [PERFECT[:1], PERFECT]}
    search = GridSearchCV(Selector(), grid, scoring=SCORING, refit="shd", cv=2)
    weights = np.ones(len(X))
    with warnings.catch_warnings(action="error"):
        assert search.fit(X, y, sample_weight=weights).best_params_["arcs"] == PERFECT
        assert search.fit(X).best_score_ == 0
        with sklearn.config_context(enable_metadata_routing=True):
            search.estimator.set_fit_request(sample_weight=True)
            assert search.fit(X, y, sample_weight=weights).best_score_ == 0


def test_a_pickle_names_only_public_paths():
    stored = pickle.dumps(SCORING)
    assert b"skmb.metrics._" not in stored
    assert b"skmb.graph._" not in stored
    selector = Selector(FALSE_PARENT).fit(X, y)
    assert [scorer(selector, X) for scorer in pickle.loads(stored).values()] == [
        0.8,
        -2,
    ]
