"""Error rates and power over seeded repeats, and closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skmb import IAMB

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")

DRAWS = {
    "skewed": lambda rng, size: rng.lognormal(size=size),
    "heavy-tailed": lambda rng, size: rng.standard_t(3, size),
    "zero-inflated": lambda rng, size: (
        rng.exponential(size=size) * (rng.random(size) < 0.2)
    ),
    "rare class": lambda rng, size: 1.0 * (rng.random(size) < 0.05),
}


@pytest.mark.parametrize("kind", DRAWS)
@pytest.mark.parametrize("criterion", ["table", "gaussian", "additive", "combined"])
def test_false_positives_come_at_about_the_level(criterion, kind):
    rng, pvalues = np.random.default_rng(0), []
    for _ in range(10):
        X, y = DRAWS[kind](rng, (1000, 200)), DRAWS[kind](rng, 1000)
        X[:, 0] = (y > np.median(y)) ^ (rng.random(1000) < 0.3)
        selector = IAMB(criterion=criterion, include=[0], max_features=1).fit(X, y)
        pvalues.extend(selector.pvalues_[1:])
    # The best of several tests pays for the choice in full, and so errs less often.
    least = 0.25 if criterion in ("table", "gaussian") else 0.1
    for alpha in (0.05, 0.01):
        assert least * alpha < np.mean(np.array(pvalues) < alpha) < 2 * alpha


def share_of_finds(draw, feature, **parameters):
    tables = (draw(np.random.default_rng(seed)) for seed in range(10))
    return np.mean([feature in IAMB(**parameters).fit(*t).blanket_ for t in tables])


def test_the_default_finds_a_u_shape():
    def draw(rng):
        X = rng.normal(size=(500, 30))
        return X, X[:, 0] + 0.4 * X[:, 1] ** 2 + rng.normal(size=500) > 0.5

    assert share_of_finds(draw, 1) >= 0.9
    assert share_of_finds(draw, 1, criterion="gaussian") <= 0.2


def test_the_default_finds_a_weak_effect_among_20_real_ones():
    def draw(rng):
        X = rng.normal(size=(1000, 40))
        return X, X[:, :20].sum(axis=1) + 0.15 * X[:, 20] + rng.normal(size=1000)

    assert share_of_finds(draw, 20) >= 0.9
    assert share_of_finds(draw, 20, criterion="table") <= 0.2


@pytest.mark.parametrize("discrete", [False, True])
def test_the_default_finds_an_interaction_with_a_member(discrete):
    def draw(rng):
        X = rng.normal(size=(1000, 30))
        X = np.sign(X) if discrete else X
        return X, X[:, 0] + 0.3 * X[:, 0] * X[:, 1] + rng.normal(size=1000)

    assert share_of_finds(draw, 1) >= 0.9
    assert share_of_finds(draw, 1, criterion="gaussian") <= 0.2


def test_a_pure_xor_shows_only_once_a_part_is_included():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (100, 1))
    assert IAMB(criterion="table").fit(X, X[:, 0] ^ X[:, 1]).blanket_ == []
    assert IAMB(include=[0]).fit(X, X[:, 0] ^ X[:, 1]).blanket_ == [0, 1]


def test_gaussian_bits_are_those_of_the_partial_correlation():
    rng = np.random.default_rng(0)
    data = rng.normal(size=(200, 5)) @ rng.normal(size=(5, 5)) + rng.normal(
        size=(200, 5)
    )
    precision = np.linalg.inv(np.cov(data.T))
    r = precision[0, 1:] / np.sqrt(precision[0, 0] * precision.diagonal()[1:])
    selector = IAMB(criterion="gaussian", min_features=4).fit(data[:, 1:], data[:, 0])
    plain = IAMB(criterion="gaussian", alpha=None).fit(data[:, 1:], data[:, 0])
    assert plain.scores_ == pytest.approx(-np.log2(1 - r**2) / 2)
    net = np.maximum(plain.scores_ - 1 / (400 * np.log(2)), 0)
    assert selector.scores_ == pytest.approx(net, rel=0.02, abs=1e-4)
    t = np.abs(r) * np.sqrt(195 / (1 - r**2))
    assert selector.pvalues_ == pytest.approx(2 * stats.t.sf(t, 195), rel=0.02)


@pytest.mark.parametrize("criterion", ["gaussian", "additive"])
def test_a_category_is_one_feature_as_in_an_analysis_of_variance(criterion):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 6, 3000)
    # The additive criterion works on normal scores, so y is made to equal its own.
    ranks = stats.rankdata(0.3 * (codes % 2) + rng.normal(size=3000))
    y = pd.Series(stats.norm.ppf((ranks - 0.5) / 3000))
    r2 = y.groupby(codes).transform("mean").var() / y.var()
    X = pd.DataFrame({"group": pd.Categorical(codes)})
    bits = IAMB(criterion=criterion).fit(X, y).scores_
    assert bits == pytest.approx([-np.log2(1 - r2) / 2 - 5 / (6000 * np.log(2))])
