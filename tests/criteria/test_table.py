from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.stats import chi2

from skmb._columns import DISCRETE, encode, read_table, read_vector
from skmb._criteria._table import TableCriterion, _tiles
from skmb._stats import log_tail
from tests.criteria.reference import cmi, permutation_mean

LAYOUTS = {
    "bytes": lambda X: X.astype(np.uint8),
    "column-major": np.asfortranarray,
    "shifted floats": lambda X: X - 7.0,
    "fractions": lambda X: X / 7,
    "frame": pd.DataFrame,
    "categories": lambda X: pd.DataFrame(X).astype("category"),
    "sparse": sparse.csr_array,
}


def table_criterion(X, y, weights=None, n_threads=1):
    def encoded(table):
        return encode(table, np.full(table.shape[1], DISCRETE), weights, 3, n_threads)

    columns, target = encoded(read_table(X)), encoded(read_vector(y))
    with patch.object(_tiles, "_LEAST_PACKED_CELLS", 0):
        return TableCriterion(columns, target, n_threads, net=False)


@settings(max_examples=120)
@given(
    seed=st.integers(0, 2**16),
    n_rows=st.sampled_from([2, 9, 250, 1100]),
    width=st.sampled_from([4, 17, 64, 65, 300]),
    n_levels=st.sampled_from([2, 3, 4, 5, 16, 17, 70]),
    n_given=st.integers(0, 3),
    layout=st.sampled_from(list(LAYOUTS)),
    weighted=st.booleans(),
    n_threads=st.integers(1, 3),
)
def test_every_kernel_gives_the_reference_bits(
    seed, n_rows, width, n_levels, n_given, layout, weighted, n_threads
):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.integers(1, n_levels + 1, width), (n_rows, width))
    y = (X[:, -1] + rng.integers(0, 2, n_rows)) % 3
    weights = rng.uniform(0.1, 3, n_rows) if weighted else np.ones(n_rows)
    criterion = table_criterion(
        LAYOUTS[layout](X), y, weights if weighted else None, n_threads
    )
    members = rng.choice(width - 1, n_given, replace=False).tolist()

    def expected(feature, others):
        found = cmi(X[:, feature], y, [X[:, j] for j in others], weights)
        return pytest.approx(found, abs=1e-9)

    together = criterion.scan(np.arange(width), members).bits
    for feature in [0, width - 1, rng.integers(width)]:
        bits = expected(feature, members)
        assert together[feature] == bits
        assert criterion.scan(np.array([feature]), members).bits[0] == bits
    blanket = [*members, width - 1]
    assert criterion.leave_one_out(blanket).bits.tolist() == [
        expected(member, set(blanket) - {member}) for member in blanket
    ]


def test_counters_do_not_overflow_in_a_long_run_of_one_level():
    y = np.repeat([0, 1], 70_000)
    X = np.tile(y[:, None], 20).astype(np.uint8)
    assert table_criterion(X, y).scan(np.arange(20), []).bits == pytest.approx(1)


@pytest.mark.parametrize(("n_rows", "n_given"), [(30, 0), (120, 2), (3000, 1)])
def test_the_degrees_of_freedom_are_the_permutation_mean(n_rows, n_given):
    rng = np.random.default_rng(n_rows)
    X, y = rng.integers(0, 3, (n_rows, 20)), rng.integers(0, 3, n_rows)
    members = list(range(n_given))
    found = table_criterion(X, y).scan(np.arange(2, 20), members)
    dof = permutation_mean(X[:, 19], y, [X[:, j] for j in members])
    g = 2 * n_rows * np.log(2) * found.bits[-1]
    assert found.log_p[-1] == pytest.approx(chi2.logsf(g, dof), abs=0.01)


def test_the_tail_goes_on_where_p_underflows():
    # With 2 degrees of freedom, p is exactly exp(-statistic / 2).
    statistics = np.array([1.0, 1000, 1500, 1e7])
    assert log_tail(statistics, np.full(4, 2.0)) == pytest.approx(-statistics / 2)
