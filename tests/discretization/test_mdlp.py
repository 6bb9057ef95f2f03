from collections import Counter
from math import log2

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skmb import MDLPDiscretizer, QuantileDiscretizer


def entropy(pairs):
    sizes = Counter(label for _, label in pairs).values()
    return -sum(size / len(pairs) * log2(size / len(pairs)) for size in sizes)


def reference_cuts(pairs):
    """Fayyad and Irani's rule, spelled out on a list of (value, label)."""
    values, n = sorted({value for value, _ in pairs}), len(pairs)
    splits = []
    for cut in np.add(values[1:], values[:-1]) / 2:
        halves = [p for p in pairs if p[0] < cut], [p for p in pairs if p[0] > cut]
        remaining = sum(len(half) * entropy(half) for half in halves) / n
        splits.append((round(remaining, 10), cut, *halves))
    if not splits:
        return []
    remaining, cut, left, right = min(splits)
    k, k1, k2 = (len({label for _, label in part}) for part in (pairs, left, right))
    delta = log2(3**k - 2) - (
        k * entropy(pairs) - k1 * entropy(left) - k2 * entropy(right)
    )
    if entropy(pairs) - remaining <= (log2(n - 1) + delta) / n:
        return []
    return [*reference_cuts(left), cut, *reference_cuts(right)]


def cuts(x, y, **parameters):
    fitted = MDLPDiscretizer(**parameters).fit(np.c_[x], y)
    return fitted.bin_edges_[0][1:-1].tolist()


def noisy_steps(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_values, n_classes = rng.integers([10, 3, 2], [250, 60, 6])
    x = rng.integers(0, n_values, n_rows)
    y = rng.integers(0, n_classes, 6)[x * 6 // n_values]
    noisy = rng.random(n_rows) < rng.choice([0, 0.1, 0.4])
    return x, np.where(noisy, rng.integers(0, n_classes, n_rows), y)


def test_agrees_with_the_reference_on_tied_values():
    n_cuts = set()
    for seed in range(80):
        x, y = noisy_steps(seed)
        expected = reference_cuts(list(zip(x.tolist(), y.tolist(), strict=True)))
        assert cuts(x, y) == expected, seed
        n_cuts.add(len(expected))
    assert n_cuts >= {0, 1, 2, 3, 4}


@pytest.mark.parametrize("seed", range(10))
def test_row_order_and_label_names_change_nothing(seed):
    x, y = noisy_steps(seed)
    rows = np.random.default_rng(seed).permutation(len(x))
    assert cuts(x[rows], np.array(list("edcba"))[y[rows]]) == cuts(x, y)


def test_no_cut_inside_a_tie():
    # Sorted by y, the rows would split perfectly in the middle of the ones.
    x, y = np.repeat([0, 1, 2], 100), np.repeat([0, 1], 150)
    assert cuts(x, y) == [0.5, 1.5]


def test_no_useful_cut_gives_one_bin():
    rng = np.random.default_rng(0)
    x = rng.random(500)
    assert cuts(x, rng.integers(0, 2, 500)) == []
    assert cuts(x, np.zeros(500)) == []


def test_a_continuous_target_is_binned_by_quantiles_first():
    rng = np.random.default_rng(0)
    x = rng.random(500)
    prices = np.round(1000 * x + rng.normal(0, 50, 500))
    binned = QuantileDiscretizer(5).fit_transform(np.c_[prices]).ravel()
    assert cuts(x, prices) == cuts(x, binned) != []


def test_target_type_overrides():
    x = np.repeat(np.arange(40), 50)
    assert len(cuts(x, x)) == 4
    assert len(cuts(x, x, target_type="discrete", weight_type="repeats")) == 39
    assert len(cuts(x, x // 4)) == 9
    assert len(cuts(x, x // 4, target_type="continuous")) == 4


def test_thousands_of_classes_do_not_overflow():
    x = np.repeat([0, 1], 20_000)
    y = (x * 1000 + np.arange(40_000) % 1000).astype(str)
    assert_array_equal(cuts(x, y), [0.5])


@pytest.mark.parametrize(
    ("y", "target_type", "message"),
    [
        (None, "auto", "requires y"),
        ([0, 1], "auto", "inconsistent numbers"),
        ([0, None, 1], "auto", "y has missing values"),
        (list("abc"), "continuous", "y holds labels"),
    ],
)
def test_bad_targets(y, target_type, message):
    with pytest.raises(ValueError, match=message):
        cuts([1, 2, 3], y, target_type=target_type)
