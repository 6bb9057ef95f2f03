"""A slice of the calibration grid, at the automatic level."""

import numpy as np
import pytest

from benchmarks import calibration, designs

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")

# Each shape of column meets one of target, and each size both.
CELLS = [
    ("normal", "balanced", 50),
    ("skewed", "mostly zero", 500),
    ("heavy-tailed", "rare", 5000),
    ("sparse", "many classes", 500),
    ("rare counts", "counts", 50),
    ("many levels", "rare", 500),
    ("missing", "normal", 500),
    ("skewed", "skewed noise", 500),
    ("sparse", "heavy-tailed noise", 500),
    ("rare counts", "size", 500),
]


def mean(figure, *cell, n_seeds):
    return np.mean([calibration.measure(*cell, s)[figure] for s in range(n_seeds)])


@pytest.mark.parametrize("cell", CELLS, ids=str)
@pytest.mark.parametrize("criterion", calibration.CRITERIA)
def test_noise_gives_at_most_one_false_member(criterion, cell):
    # The table's level allows about .7, so its mean has to be more exact.
    n_seeds = 60 if criterion == "table" else 12
    assert mean("false", criterion, *cell, 0, n_seeds=n_seeds) <= 1


@pytest.mark.parametrize("target", ["counts", "normal"])
def test_a_member_with_one_nonzero_row_lets_no_noise_in(target):
    assert mean("false", "combined", "sparse", target, 500, 3, n_seeds=24) <= 1


@pytest.mark.parametrize("target", ["balanced", "counts", "normal", "spread"])
@pytest.mark.parametrize("columns", ["skewed", "missing"])
def test_true_members_are_found(columns, target):
    assert mean("found", "combined", columns, target, 500, 3, n_seeds=4) >= 0.9


@pytest.mark.parametrize(
    "cell",
    [
        "class weights, 1%",
        "survey weights, log spread 1, classes",
        "20 groups, between, quantity",
        "100 groups, within, classes",
        "50% censored",
        "2 targets",
    ],
)
def test_a_design_gives_at_most_one_false_member(cell):
    assert designs.false_members(cell, "rare counts", 12) <= 1


@pytest.mark.parametrize("cell", ["class weights, 3%", "100 groups, between, quantity"])
def test_a_design_keeps_the_textbooks_power(cell):
    figures = designs.power(cell, 20)
    assert figures["found"] >= 0.9 * figures["textbook"]
