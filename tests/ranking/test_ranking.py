from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from skmb import IAMB, LambdaIAMB
from skmb._ranking._tree import grow_tree
from skmb._search import FeatureGroups, fill
from skmb.exceptions import EmptyWarning


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def best(k, X, y, *args, **parameters):
    return IAMB(n_features_to_select=k, **parameters).fit(X, y, *args).blanket_


def fading(rng, n_rows=600):
    X = pd.DataFrame(rng.normal(size=(n_rows, 12))).add_prefix("x")
    return X, X[["x7", "x2", "x9"]] @ [3, 2, 1] + rng.normal(size=n_rows)


@pytest.mark.parametrize("kind", [IAMB, LambdaIAMB])
@pytest.mark.parametrize("criterion", ["auto", "gaussian"])
def test_the_best_come_first_and_the_report_tells_which_passed(rng, kind, criterion):
    selector = kind(n_features_to_select=5, criterion=criterion, alpha=1e-4)
    selector.fit(*fading(rng))
    assert selector.blanket_[:3] == ["x7", "x2", "x9"]
    reasons = selector.report().loc[selector.blanket_, "reason"].tolist()
    assert reasons == ["informative"] * 3 + ["n_features_to_select"] * 2
    assert (
        selector.trace_.query("phase == 'fill'")["feature"].tolist()
        == selector.blanket_[3:]
    )


def test_a_column_that_passes_may_be_outranked(rng):
    report = IAMB(n_features_to_select=2).fit(*fading(rng)).report()
    assert report.loc["x9", "reason"] == "outranked"


def test_constants_and_excluded_columns_never_count_and_copies_come_last(rng):
    X, y = fading(rng)
    X = X[["x7", "x2", "x0", "x9"]].assign(one=1, copy=lambda X: 2 * X["x7"])
    assert best(9, X, y, exclude=["x9"]) == ["x7", "x2", "x0", "copy"]
    assert best(3, X, y, include=["one", "copy"]) == ["one", "copy", "x2"]


@pytest.mark.parametrize(
    "parameters",
    [
        {"min_features": 1},
        {"max_features": 9},
        {"eps_g": 0.1},
        {"eps_s": 0.1},
        {"include": [0, 1, 2]},
    ],
)
def test_other_bounds_are_refused(rng, parameters):
    with pytest.raises(ValueError, match=f"{next(iter(parameters))}"):
        best(2, *fading(rng), **parameters)


def test_with_few_rows_a_repeated_signal_fills_up_before_noise(rng):
    y = rng.integers(0, 2, 60)
    X = rng.normal(size=(60, 1000))
    X[:, :30] += 2 * y[:, None]
    assert len(IAMB().fit(X, y).blanket_) < 10
    assert np.mean(np.array(best(15, X, y)) < 30) > 0.9
    assert np.mean(np.array(IAMB(min_features=15).fit(X, y).blanket_) < 30) > 0.8


def test_with_many_rows_a_weak_column_beats_a_near_copy(rng):
    X, y = fading(rng, 4000)
    X["near"] = X["x7"] + 0.05 * rng.normal(size=4000)
    assert {"x2", "x9"} < set(best(3, X, y))


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_matter_only_together(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (2000, 100))
    y = X[:, 17] ^ X[:, 71] ^ (rng.random(2000) < 0.1)
    selector = IAMB(n_features_to_select=2).fit(X, y)
    assert selector.report().query("selected")["reason"].to_dict() == {
        17: "informative",
        71: "informative",
    }


def test_labels_and_gaps_count_and_an_identifier_does_not(rng):
    X = pd.DataFrame(rng.normal(size=(3000, 8))).add_prefix("x")
    town = rng.integers(0, 100, 3000)
    X["town"], X["id"] = (
        pd.Categorical(town),
        pd.Categorical(rng.integers(0, 400, 3000)),
    )
    X.loc[rng.random(3000) < 0.2, "x1"] = np.nan
    y = town % 2 + X["x1"].isna() + 0.25 * X["x2"] + rng.normal(size=3000)
    assert set(best(3, X, y)) == {"town", "x1", "x2"}


def test_classes_whose_codes_mean_nothing(rng):
    y = rng.integers(0, 12, 900)
    X = rng.normal(size=(900, 60))
    X[:, :12] += 2 * np.eye(12)[y]
    assert sum(j < 12 for j in best(12, X, y)) >= 11


def test_sparse_words(rng):
    X = rng.poisson(0.03, (2000, 600))
    y = X[:, :5].sum(axis=1) + 0.4 * rng.normal(size=2000)
    assert set(best(5, sparse.csr_array(X), y)) == set(range(5))


def test_survival_times_and_several_targets(rng):
    X = rng.normal(size=(800, 20))
    times = rng.exponential(np.exp(X[:, 3] - X[:, 8]))
    y = np.rec.fromarrays([times < 2, times.clip(max=2)], names="event,time")
    assert set(best(2, X, y)) == {3, 8}
    y = pd.DataFrame({"size": X[:, 5] + rng.normal(size=800), "sign": X[:, 11] > 0})
    assert set(best(2, X, y)) == {5, 11}


def test_weights_are_repeats_and_no_order_matters(rng):
    X, y = fading(rng, 300)
    weights = rng.integers(0, 4, 300)
    rows = rng.permutation(np.repeat(np.arange(300), weights))
    repeated = X.iloc[rows, rng.permutation(12)], y.iloc[rows]
    assert best(8, X, y, weights) == best(8, *repeated)


def test_feature_groups_enter_whole_and_the_count_is_met(rng):
    X, y = fading(rng)
    groups = {"a": ["x7", "x0"], "b": ["x2", "x1", "x3"]}
    assert set(best(3, X, y, feature_groups=groups)) == {"x7", "x0", "x9"}


def test_fill_meets_any_count_that_whole_groups_can(rng):
    for _ in range(50):
        stops = rng.integers(1, 5, 4).cumsum()
        units = [
            tuple(own.tolist()) for own in np.split(np.arange(stops[-1]), stops[:-1])
        ]
        groups = FeatureGroups({j: unit for unit in units for j in unit})
        sizes = {
            sum(map(len, some)) for n in range(5) for some in combinations(units, n)
        }
        k = int(rng.integers(1, 12))
        taken = fill(range(stops[-1]), groups, k, k)
        assert taken == groups.whole(taken)
        assert len(taken) == max(size for size in sizes if size <= k)


def test_a_tree_splits_as_scikit_learns_does(rng):
    from sklearn.tree import DecisionTreeRegressor

    codes = rng.integers(0, 8, (500, 4), dtype=np.uint8)
    y = np.sin(codes[:, 0]) * codes[:, 2] + rng.normal(size=500)
    inside = np.column_stack([y, np.ones(500), np.ones(500), y**2])
    credits = np.zeros(4)
    layout = codes, np.arange(4), np.arange(5) * 8, np.zeros(4, np.int64)
    room, settings = np.empty((10, 32, 4)), (4.9, 1e-9, 0.0, 1e-6, 1.0, 0.0, 0.0)
    leaves = grow_tree(*layout, inside, np.zeros(500), room, settings, credits)
    tree = DecisionTreeRegressor(max_leaf_nodes=10, min_samples_leaf=5).fit(codes, y)
    assert np.array_equal(pd.factorize(leaves)[0], pd.factorize(tree.apply(codes))[0])


def test_the_complement_of_a_flag_comes_last(rng):
    X, y = fading(rng, 100)
    flag = rng.random(100) < 0.4
    X, y = X.assign(yes=flag, no=~flag), y + 8 * flag
    assert set(best(3, X, y)) == {"yes", "x7", "x2"}


def test_with_no_usable_column_the_list_is_empty():
    with pytest.warns(EmptyWarning):
        assert best(1, np.zeros((100, 3)), np.arange(100) % 2) == []


@pytest.mark.parametrize("k", [np.int8(100), 2**62])
def test_a_number_past_the_width_keeps_all(rng, k):
    assert len(best(k, *fading(rng))) == 12


def test_a_pair_among_hundreds_goes_behind_a_stronger_column(rng):
    X = rng.normal(size=(1000, 500))
    y = 1.5 * X[:, 70] + np.sign(X[:, 5] * X[:, 9]) + rng.normal(size=1000) / 2
    found = best(5, X, y)
    assert (found[0], set(found[1:3])) == (70, {5, 9})
    assert best(2, X, y)[0] == 70


def test_a_column_of_many_levels_is_not_screened_out_with_rare_words(rng):
    X = (rng.random((3000, 301)) < 0.02) * 1
    X[:, 300] = rng.integers(100, size=3000)
    y = (X[:, 300] > 50) + rng.normal(0, 0.5, 3000)
    selector = IAMB(n_features_to_select=3, discrete_features=True).fit(X, y)
    assert selector.get_support()[300]


@pytest.mark.parametrize(("n_rows", "n_flagged"), [(3000, 12), (20_000, 15)])
def test_a_strong_flag_too_rare_for_a_leaf_beats_noise(rng, n_rows, n_flagged):
    X, y = fading(rng, n_rows)
    X["flag"] = np.arange(n_rows) < n_flagged
    assert set(best(4, X, y + 15 * X["flag"])) == {"x7", "x2", "x9", "flag"}


def test_words_of_a_few_rows_do_not_crowd_out_faint_common_ones(rng):
    X = (rng.random((3000, 400)) < np.repeat([0.2, 0.002], [10, 390])) * 1.0
    y = rng.integers(20, size=3000)
    X[:, :10] *= rng.random((3000, 10)) < 0.6 + 0.4 * rng.integers(2, size=(20, 10))[y]
    selector = IAMB(n_features_to_select=10).fit(sparse.csr_array(X), y.astype(str))
    assert selector.get_support()[:10].all()


@pytest.mark.parametrize(("n_rows", "n_classes"), [(200, 10), (300, 20)])
def test_with_many_small_classes_a_flag_beats_noise(rng, n_rows, n_classes):
    X = rng.normal(size=(n_rows, 8))
    X[:, 1] = rng.random(n_rows) < 1 / 3
    y = pd.qcut(2 * X[:, 0] + 2 * X[:, 1] + rng.normal(size=n_rows), n_classes)
    assert set(best(2, X, y.astype(str))) == {0, 1}


def test_values_that_do_not_occur_change_nothing(rng):
    X, y = fading(rng)
    steps = rng.integers(4, size=600)
    assert best(9, X.assign(n=steps), y) == best(9, X.assign(n=3 * steps), y)
