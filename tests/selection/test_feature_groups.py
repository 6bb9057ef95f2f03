"""Columns that enter and leave together."""

import numpy as np
import pandas as pd
import pytest

from skmb import IAMB, LambdaIAMB
from tests.criteria.reference import cmi

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")

CRITERIA = ["combined", "additive", "gaussian", "table"]


def dummies(seed, effect=1.0, n_rows=1500):
    """Only the first level of `city`, and `age`, bear on y."""
    rng = np.random.default_rng(seed)
    labels = pd.DataFrame(rng.integers(0, 6, (n_rows, 3)), None, ["city", "job", "pet"])
    X = pd.get_dummies(labels.astype(str))
    groups = {name: list(X.filter(like=name)) for name in labels}
    X["age"], X["noise"] = rng.normal(size=(2, n_rows))
    y = effect * (2 * X["city_0"] + X["age"] / 2) + rng.normal(size=n_rows)
    return X, y, groups


@pytest.mark.parametrize("kind", [IAMB, LambdaIAMB])
@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_group_enters_whole_as_one_candidate(criterion, kind):
    X, y, groups = dummies(0)
    found = kind(criterion=criterion, feature_groups=groups).fit(X, y)
    assert found.blanket_ == [*groups["city"], "age"]
    assert found.trace_.query("action == 'add'")["feature"].tolist() == ["city", "age"]
    city = found.report().drop(columns="effect").loc[groups["city"]].drop_duplicates()
    assert city["reason"].tolist() == ["informative"]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_groups_of_noise_stay_out(criterion):
    sizes = []
    for X, y, groups in (dummies(seed, 0, 300) for seed in range(12)):
        found = IAMB(criterion=criterion, feature_groups=groups).fit(X, y)
        sizes.append(len(found.blanket_))
    assert np.mean(sizes) <= 1


def test_dummies_say_what_their_category_says():
    X, y, groups = dummies(0, effect=0.15)
    X, y = X[groups["city"]], y > 0
    city, together = pd.from_dummies(X, sep="_"), {"city": groups["city"]}
    table = IAMB(alpha=None, feature_groups=together).fit(X, y)
    assert table.scores_ == pytest.approx(cmi(city["city"], y, [], np.ones(len(y))))
    whole = IAMB(criterion="additive").fit(city, y)
    apart = IAMB(criterion="additive", feature_groups=together).fit(X, y)
    assert np.log(apart.pvalues_) == pytest.approx(np.log(whole.pvalues_[0]), rel=0.05)


def test_a_group_leaves_whole():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(2000, 3))
    summaries = causes.sum(axis=1, keepdims=True) + rng.normal(size=(2000, 2))
    y = causes.sum(axis=1) + rng.normal(size=2000)
    found = IAMB(fdr=0.01, feature_groups={"sums": [3, 4]})
    found.fit(np.c_[causes, summaries], y)
    assert sorted(found.blanket_) == [0, 1, 2]
    steps = found.trace_.query("feature == 'sums'")
    assert steps["action"].tolist() == ["add", "remove"]
    assert found.report()["reason"].tolist()[3:] == ["redundant"] * 2


def test_bounds_count_columns():
    X, y, groups = dummies(0)
    found = IAMB(feature_groups=groups, max_features=5).fit(X, y)
    assert found.blanket_ == ["age"]
    assert found.report().loc["city_3", "reason"] == "max_features"
    found = IAMB(feature_groups=groups, include="job_2", exclude="city_5").fit(X, y)
    assert found.blanket_ == [*groups["job"], *groups["city"][:5], "age"]


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ({"a": ["age", "noise"], "b": ["noise"]}, "'noise' is in two.*'a' and 'b'"),
        ({"a": ["height"]}, r"feature_groups\['a'\] names the column 'height'"),
        ({"a": []}, "holds no columns"),
    ],
)
def test_faulty_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        IAMB(feature_groups=groups).fit(*dummies(0)[:2])


def test_a_group_may_not_take_the_name_of_another_column():
    X = pd.DataFrame(np.eye(6)[:, :3], columns=["a", "b", "c"])
    with pytest.raises(ValueError, match=r"\['a'\].*Rename"):
        IAMB(feature_groups={"a": ["b", "c"]}).fit(X, np.arange(6) % 2)


def test_bounds_that_no_groups_meet_get_a_warning():
    X = np.random.default_rng(0).normal(size=(100, 4))
    groups = {"first": [0, 1], "second": [2, 3]}
    selector = IAMB(feature_groups=groups, min_features=3, max_features=3)
    with pytest.warns(UserWarning, match="fewer than min_features=3"):
        assert selector.fit(X, X[:, 0]).blanket_ == [0, 1]
