"""Columns that matter only together."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skmb import IAMB, LambdaIAMB

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")

SHAPE = N, WIDTH = 2000, 100
A, B = 17, 62


def flipped(y, rng):
    return y ^ (rng.random(N) < 0.1)


def bits(rng):
    X = rng.integers(0, 2, SHAPE)
    return X, flipped(X[:, A] != X[:, B], rng)


def normals(rng):
    X = rng.normal(size=SHAPE)
    return X, X[:, A] * X[:, B] + rng.normal(size=N)


def genotypes(rng):
    X = rng.binomial(2, 0.5, SHAPE)
    return X, flipped((X[:, A] == 1) != (X[:, B] == 1), rng)


def labels(rng):
    X = rng.integers(0, 3, SHAPE)
    y = np.where(rng.random(N) < 0.3, rng.integers(0, 3, N), (X[:, A] + X[:, B]) % 3)
    return pd.DataFrame(X).astype("category"), y.astype(str)


def with_missing(make):
    def missing(rng):
        X, y = make(rng)
        return np.where(rng.random(SHAPE) < 0.1, np.nan, X), y

    return pytest.param(missing, id=f"{make.__name__}, missing")


SHAPES = [bits, normals, genotypes, labels]
SHAPES += map(with_missing, SHAPES[:3])


@pytest.mark.parametrize("make", SHAPES)
def test_a_pair_is_found_and_noise_is_not(make):
    extra, false = [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = make(rng)
        if seed < 4:
            blanket = IAMB().fit(X, y).blanket_
            assert {A, B} <= set(blanket)
            extra.append(len(blanket) - 2)
        false.append(len(IAMB().fit(X, rng.permutation(y)).blanket_))
    assert np.mean(extra) <= 1
    assert np.mean(false) <= 1


@pytest.mark.parametrize("make", [normals, genotypes])
def test_a_pair_is_found_beside_many_members(make):
    rng = np.random.default_rng(0)
    X, y = make(rng)
    others = rng.normal(size=(N, 20))
    y = y / y.std() + others.sum(axis=1)
    found = LambdaIAMB().fit(np.c_[X, others], y)
    assert {A, B, *range(WIDTH, WIDTH + 20)} <= set(found.blanket_)


def test_a_pair_enters_in_one_tier_and_shares_its_bits():
    X, y = bits(np.random.default_rng(0))
    found = IAMB(eps_g=0.05).fit(sparse.csr_array(X), y)
    added = found.trace_.query("action == 'add'")
    assert added[["tier", "feature"]].to_numpy().tolist() == [[1, A], [1, B]]
    # One bit, less the entropy of a flip.
    assert added["bits"].sum() == pytest.approx(1 - 0.469, abs=0.04)
    assert found.report().loc[[A, B], "reason"].tolist() == ["informative"] * 2


@pytest.mark.parametrize("settings", [{"max_features": 1}, {"exclude": [A]}])
def test_half_a_pair_is_not_taken(settings):
    X, y = bits(np.random.default_rng(0))
    assert B not in IAMB(0.01, **settings).fit(X, y).blanket_


@pytest.mark.parametrize("n_factors", [3, 4])
def test_a_product_of_more_columns_is_built_up_from_members(n_factors):
    rng = np.random.default_rng(0)
    X = rng.normal(size=SHAPE)
    y = X[:, : n_factors - 1].sum(axis=1) + X[:, :n_factors].prod(axis=1)
    found = IAMB().fit(X, y + rng.normal(size=N))
    assert sorted(found.blanket_[:n_factors]) == list(range(n_factors))


@pytest.mark.parametrize(
    ("scale", "effect"),
    [(np.exp, np.multiply), (lambda z: np.exp(z / 2), np.divide)],
    ids=["product", "ratio"],
)
def test_near_copies_do_not_enter_for_the_interaction_of_their_originals(scale, effect):
    extra = []
    for rng in map(np.random.default_rng, range(5)):
        X = rng.normal(size=(8000, 12))
        X[:, 2:8] = X[:, [0, 1] * 3] + X[:, 2:8] / 10
        X = scale(X)
        found = IAMB().fit(X, effect(X[:, 0], X[:, 1]) + rng.normal(size=8000))
        assert {0, 1} <= set(found.blanket_).union(*found.equivalents_.values())
        extra.append(len(found.blanket_) - 2)
    assert np.mean(extra) <= 0.4
