"""What is particular to IAMB and λ-IAMB."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

from skmb import IAMB, EquispacedDiscretizer, LambdaIAMB
from skmb._search import Remembering
from skmb.datasets import make_discrete_network
from tests.criteria.reference import cmi


@pytest.mark.parametrize("alpha", [None, "auto"])
@pytest.mark.parametrize("kind", [IAMB, LambdaIAMB])
def test_the_classic_example(kind, alpha):
    values = np.random.RandomState(211104).rand(1000, 4)
    X = pd.DataFrame(values[:, :3], columns=["x_1", "x_2", "x_3"])
    y = X["x_2"] > 0.5
    steps = EquispacedDiscretizer(10), kind(eps_g=0.01, alpha=alpha)
    selector = make_pipeline(*steps).set_output(transform="pandas").fit(X, y)[-1]
    assert selector.blanket_ == ["x_2"]
    assert entropy(y.value_counts(), base=2) == pytest.approx(0.99971, abs=5e-6)
    # With a test, what chance gives ten bins is taken off.
    chance, error = (0, 5e-6) if alpha is None else (9 / (2000 * np.log(2)), 1e-4)
    assert selector.scores_[1] == pytest.approx(0.99971 - chance, abs=error)
    steps = selector.trace_[["phase", "tier", "action"]].to_numpy().tolist()
    assert steps == [["grow", 1, "add"], ["grow", 2, "reject"]]


def plain_iamb(X, y, eps_g, eps_s):
    def bits(feature, given):
        return cmi(
            X[feature], y, [X[j] for j in given if j != feature], np.ones(len(y))
        )

    kept = []
    while gains := {j: bits(j, kept) for j in X if j not in kept}:
        if max(gains.values()) <= eps_g:
            break
        kept.append(max(gains, key=gains.get))
    while kept and min(losses := [bits(j, kept) for j in kept]) <= eps_s:
        del kept[np.argmin(losses)]
    return kept


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_alone_are_the_textbook_algorithm(seed):
    X, _ = make_discrete_network(3000, 8, n_levels=2, mean_parents=3, random_state=seed)
    X = X.astype(int)
    y = X.pop("X0")
    found = IAMB(0.005, 0.02, alpha=None).fit(X, y)
    assert found.blanket_ == plain_iamb(X, y, 0.005, 0.02)
    assert (found.criterion_, found.alpha_) == ("table", None)
    same = LambdaIAMB(0.005, 0.02, alpha=None, lam=1).fit(X, y)
    pd.testing.assert_frame_equal(same.trace_, found.trace_)


def test_a_summary_enters_first_and_leaves_once_its_parts_are_in(capsys):
    rng = np.random.default_rng(0)
    a, b, flip = rng.random((3, 4000)) < [[0.5], [0.5], [0.1]]
    X = pd.DataFrame({"a": a, "b": b, "summary": (1 * a + b + flip) % 3})
    selector = IAMB(0.01, verbose=1).fit(X, 1 * a + b)
    assert selector.trace_["action"].tolist() == ["add"] * 3 + ["remove"]
    assert selector.report().loc["summary", "reason"] == "redundant"
    log = capsys.readouterr().out
    assert "grow tier 1: add summary, CMI" in log
    assert "shrink tier 1: remove summary, CMI 0.00000 bits (threshold 0.01)" in log


def test_a_real_effect_below_eps_is_reported_so():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 2, (20_000, 2))
    y = rng.random(20_000) < 0.1 + 0.7 * X[:, 0] + 0.05 * X[:, 1]
    assert IAMB(0.05).fit(X, y).report()["reason"].tolist()[1] == "below eps"


@pytest.mark.filterwarnings("ignore:No features were selected")
@pytest.mark.parametrize(
    ("n_rows", "width", "alpha"),
    [(100, 10, 0.01), (100, 500, 0.0002), (1000, 500, 0.0002), (4000, 500, 0.00005)],
)
def test_the_automatic_level_falls_with_candidates_and_rows(n_rows, width, alpha):
    X = np.random.default_rng(0).integers(0, 2, (n_rows, width + 1))
    found = IAMB(criterion="table").fit(X[:, 1:], X[:, 0])
    assert found.alpha_ == pytest.approx(alpha)


def test_blas_leaves_the_cores_to_the_threads_of_a_fit(monkeypatch):
    def blas_threads():
        return {i["num_threads"] for i in threadpool_info() if i["user_api"] == "blas"}

    seen, scan = set(), Remembering.scan

    def watched(*arguments, **named):
        seen.update(blas_threads())
        return scan(*arguments, **named)

    monkeypatch.setattr(Remembering, "scan", watched)
    X = np.random.default_rng(0).normal(size=(200, 3))
    with threadpool_limits(2):
        before = blas_threads()
        IAMB(n_jobs=2).fit(X[:, 1:], X.sum(axis=1))
        assert (seen, blas_threads()) == ({1}, before)
