import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import entr
from scipy.stats import entropy

from skmb import QuantileDiscretizer


def bin_sizes(counts, n_bins):
    values = np.repeat(np.arange(len(counts)), counts)[:, None]
    return np.bincount(QuantileDiscretizer(n_bins).fit_transform(values).ravel())


def highest_entropy(counts, n_bins):
    """Try every last cut for every prefix."""
    shares = np.cumsum([0, *counts]) / np.sum(counts)
    best = entr(shares)
    for _ in range(n_bins - 1):
        best = np.array(
            [
                (best[: stop + 1] + entr(share - shares[: stop + 1])).max()
                for stop, share in enumerate(shares)
            ]
        )
    return best[-1]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([1, 1, 1, 2, 3, 7, 40]), min_size=1, max_size=40),
    st.integers(2, 25),
)
def test_no_partition_has_more_entropy(counts, n_bins):
    sizes = bin_sizes(counts, n_bins)
    assert np.count_nonzero(sizes) == len(sizes) == min(n_bins, len(counts))
    assert entropy(sizes) == pytest.approx(highest_entropy(counts, n_bins), abs=1e-12)


@pytest.mark.parametrize("n_bins", [2, 3, 5, 10])
def test_eight_zeros_get_a_bin_of_their_own(n_bins):
    assert bin_sizes([8, 1, 1], n_bins).tolist() == (
        [8, 1, 1] if n_bins > 2 else [8, 2]
    )


@pytest.mark.parametrize(
    ("n_rows", "n_bins"), [(10, 7), (1000, 7), (1000, 999), (50_003, 7), (30_000, 300)]
)
def test_without_ties_sizes_differ_by_one_at_most(n_rows, n_bins):
    sizes = bin_sizes(np.ones(n_rows, int), n_bins)
    assert len(sizes) == n_bins
    assert np.ptp(sizes) <= 1


@pytest.mark.parametrize("n_zeros", [3_000, 50_000, 3_000_000])
def test_many_values_beside_a_heavy_tie(n_zeros):
    counts = np.ones(5000, int)
    counts[1700] = n_zeros
    sizes = bin_sizes(counts, 5)
    assert len(sizes) == 5
    assert entropy(sizes) == pytest.approx(highest_entropy(counts, 5), abs=1e-7)
