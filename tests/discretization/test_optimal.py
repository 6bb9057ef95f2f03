from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.tree import DecisionTreeClassifier

from skmb import OptimalDiscretizer

# The signs of the steps before the turn, and after it.
SIGNS = {
    None: [(0, 0)],
    "increasing": [(1, 1)],
    "decreasing": [(-1, -1)],
    "auto": [(1, 1), (-1, -1)],
    "peak": [(1, -1)],
    "valley": [(-1, 1)],
}


def loss(codes, y, weights, continuous):
    """The sum of squares, or the nats, that are left in y within the bins."""
    total = 0.0
    for code in set(codes):
        own, w = y[codes == code], weights[codes == code]
        if continuous:
            total += w @ (own - np.average(own, weights=w)) ** 2
        else:
            total += w.sum() * entropy(np.bincount(own, w))
    return total


def within_bounds(codes, y, weights, least, monotonic):
    sizes = np.bincount(codes, weights)
    steps = np.diff(np.bincount(codes, weights * y) / sizes)
    trend = any(
        (np.where(np.arange(len(steps)) < turn, *signs) * steps >= -1e-12).all()
        for signs in SIGNS[monotonic]
        for turn in range(len(sizes))
    )
    return len(sizes) == 1 or (trend and sizes.min() >= least)


def fitted_codes(x, y, weights=None, **parameters):
    fitted = OptimalDiscretizer(alpha=None, weight_type="repeats", **parameters)
    fitted.fit(np.c_[x], y, weights)
    return fitted.transform(np.c_[x]).ravel()


@settings(max_examples=200)
@given(
    seed=st.integers(0, 10**6),
    max_bins=st.integers(1, 5),
    least=st.integers(0, 20),
    monotonic=st.sampled_from(list(SIGNS)),
    n_levels=st.sampled_from([2, 2, 3, 6, 50]),
)
def test_it_equals_brute_force(seed, max_bins, least, monotonic, n_levels):
    rng = np.random.default_rng(seed)
    x, y = rng.integers(0, 8, 30), rng.integers(0, n_levels, 30)
    weights = rng.integers(1, 9, 30) / 2
    continuous = n_levels == 50 or (n_levels > 2 and monotonic is not None)
    allowed = (
        codes
        for n_cuts in range(max_bins)
        for cuts in combinations(np.unique(x)[1:], n_cuts)
        if within_bounds(codes := np.digitize(x, cuts), y, weights, least, monotonic)
    )
    best = min(loss(codes, y, weights, continuous) for codes in allowed)
    found = fitted_codes(
        x,
        y,
        weights,
        max_bins=max_bins,
        min_bin_size=least,
        monotonic=monotonic,
        target_type="continuous" if continuous else "discrete",
    )
    assert found.max() < max_bins
    assert within_bounds(found, y, weights, least, monotonic)
    assert loss(found, y, weights, continuous) == pytest.approx(best, abs=1e-8)


@given(
    seed=st.integers(0, 10**6),
    max_bins=st.integers(2, 30),
    share=st.sampled_from([0.0, 0.01, 0.07, 0.3]),
    monotonic=st.sampled_from(list(SIGNS)),
    continuous=st.booleans(),
)
def test_every_bound_holds_on_many_values(seed, max_bins, share, monotonic, continuous):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=1000) * (rng.random(1000) < 0.7)
    y = np.sin(2 * x) + rng.normal(size=1000)
    y = y if continuous else y > 0.5
    x[:30], x[30:60], x[60:100], x[100:150] = np.inf, -np.inf, np.nan, 9
    bounds = {"max_bins": max_bins, "min_bin_size": share, "monotonic": monotonic}
    codes = fitted_codes(x, y, special_values=[9], **bounds)
    binned = codes >= 0
    assert codes.max() < max_bins
    least = round(1000 * share)
    assert within_bounds(codes[binned], y[binned], np.ones(910), least, monotonic)


def test_a_sharp_threshold_is_found_between_quantiles():
    x = np.arange(20_000)
    fitted = OptimalDiscretizer().fit(np.c_[x], (x >= 3333) & (x < 12_345))
    assert fitted.bin_edges_[0].tolist() == [0, 3332.5, 12_344.5, 19_999]


@pytest.mark.parametrize("seed", range(5))
def test_it_keeps_at_least_what_a_tree_does(seed):
    rng = np.random.default_rng(seed)
    X, ones = rng.integers(0, 10**5, (3000, 1)), np.ones(3000)
    y = (np.sin(X[:, 0] / 9000) + rng.normal(size=3000) > 0).astype(int)
    tree = DecisionTreeClassifier(max_leaf_nodes=6, min_samples_leaf=150).fit(X, y)
    ours = loss(fitted_codes(X, y), y, ones, False)
    assert ours <= loss(tree.apply(X), y, ones, False)


def test_a_share_is_met_exactly_and_counts_missing_rows():
    x = np.append(np.arange(50.0), [np.nan] * 50)
    assert np.bincount(fitted_codes(x, x < 7, min_bin_size=0.07)[:50]).tolist() == [
        7,
        43,
    ]
    assert np.bincount(fitted_codes(x, x < 7, min_bin_size=0.08)[:50]).tolist() == [
        8,
        42,
    ]


@pytest.mark.parametrize("min_bin_size", [0.51, 1.0, 51, 1000])
def test_a_size_that_cannot_be_met_gives_one_bin(min_bin_size):
    x = np.arange(100)
    assert not fitted_codes(x, x < 50, min_bin_size=min_bin_size).any()


def test_no_bin_is_made_that_gains_nothing():
    x = np.repeat(np.arange(10), 10)
    assert not fitted_codes(x, np.arange(100) % 2).any()
    assert not fitted_codes(x, np.full(100, 0.1), target_type="continuous").any()
    assert not fitted_codes(x, x > 4, monotonic="decreasing").any()


def test_the_event_is_the_later_label():
    x = np.arange(100)
    y = np.where(x < 50, "yes", "no")
    assert fitted_codes(x, y, monotonic="decreasing").max() == 1
    assert fitted_codes(x, y, monotonic="increasing").max() == 0


@pytest.mark.parametrize(("offset", "scale"), [(1e9, 1), (0, 1e-300), (0, 1e300)])
def test_the_scale_of_a_quantity_changes_nothing(offset, scale):
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    y = x + noise
    assert (fitted_codes(x, offset + scale * y) == fitted_codes(x, y)).all()


@pytest.mark.parametrize("y", [[0, 1, 2], list("abc")])
def test_a_trend_needs_two_classes(y):
    with pytest.raises(ValueError, match=r"monotonic='auto' .* y has 3 classes"):
        fitted_codes([1, 2, 3], y, monotonic="auto")


def test_numbers_read_as_text_are_too_many_classes():
    x = np.arange(2000.0)
    with pytest.raises(ValueError, match=r"y has 2,000 classes.*pass it as numbers"):
        OptimalDiscretizer().fit(x[:, None], x.astype(str))


@pytest.mark.parametrize(
    ("low", "high", "edge"),
    [
        (-0.7131384159277568, -0.7105384159277568, -0.712),
        (-0.31, 0.52, 0),
        (0.1, 0.2, 0.15),
        (39, 40, 39.5),
        (1730, 2410, 2000),
    ],
)
def test_an_edge_is_a_short_decimal_near_the_middle(low, high, edge):
    fitted = OptimalDiscretizer().fit([[low], [high]], [0, 1])
    assert fitted.bin_edges_[0].tolist() == [low, edge, high]


@settings(deadline=None)
@given(st.data(), st.sampled_from([16, 32, 64]), st.booleans())
def test_a_short_edge_parts_its_neighbors(data, width, adjacent):
    floats = st.floats(width=width, allow_nan=False, allow_infinity=False)
    pair = data.draw(st.lists(floats, min_size=2, max_size=2, unique=True))
    x = np.sort(np.array(pair, f"float{width}"))
    if adjacent:
        x[1] = np.nextafter(*x)
    assert fitted_codes(x, [0, 1]).tolist() == [0, 1]
