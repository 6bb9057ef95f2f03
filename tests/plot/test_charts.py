"""The displays of fitted selectors and discretizers."""

import sys
from importlib import import_module
from itertools import pairwise

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

from skmb import IAMB, IAMBCV, ManualDiscretizer, QuantileDiscretizer, StableBlanket
from skmb.plot import (
    BinsDisplay,
    BitsDisplay,
    EffectsDisplay,
    EpsDisplay,
    FrequencyDisplay,
)

PRICE = r"$\frac$ <b>'price'</b> in $"
X = pd.DataFrame(np.random.default_rng(0).integers(0, 3, (600, 100)))
X = X.add_prefix("a_rather_long_name_that_goes_on_and_on_for_a_while_longer_")
X = X.rename(columns={X.columns[0]: PRICE}).assign(copy=X.iloc[:, 0])
Y = 2 * X[PRICE] + (X.iloc[:, 1] > 0)


def labels(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


@pytest.mark.parametrize("figsize", [None, (9, 3)])
def test_bits(figsize):
    selector = IAMB(exclude=[5]).fit(X, Y)
    given = figsize and plt.subplots(figsize=figsize, layout="constrained")[1]
    display = BitsDisplay.from_estimator(selector, ax=given)
    ax = display.ax_
    assert given in (None, ax)
    assert labels(ax)[0] == PRICE
    assert ax.containers[0].datavalues[:2].tolist() == selector.scores_[:2].tolist()
    assert ax.get_ylabel() == "first 25 of 101"
    kept = [bar.get_facecolor() == ax.patches[0].get_facecolor() for bar in ax.patches]
    assert sum(kept) == 2
    display.figure_.canvas.draw()
    extents = [label.get_window_extent() for label in ax.get_yticklabels()]
    assert not any(a.overlaps(b) for a, b in pairwise(extents))
    assert min(extent.x0 for extent in extents) >= 0


def test_reasons_stay_text():
    display = BitsDisplay.from_estimator(IAMB().fit(X[[PRICE, "copy"]], Y), top=None)
    display.figure_.canvas.draw()
    assert labels(display.ax_.child_axes[0]) == [
        "50%, informative",
        f"50%, equivalent to {PRICE}"[:19] + "…" + PRICE[-19:],
    ]


def test_frequencies():
    stable = StableBlanket(n_resamples=5, threshold=0.7).fit(X, Y)
    ax = FrequencyDisplay.from_estimator(stable).ax_
    picked = stable.frequencies_[stable.frequencies_ > 0]
    shown = ax.containers[0].datavalues
    assert shown[shown > 0].tolist() == sorted(picked, reverse=True)
    assert ax.lines[0].get_xdata() == [0.7, 0.7]


@pytest.mark.filterwarnings("ignore:No features were selected")
def test_frequencies_when_nothing_was_picked():
    stable = StableBlanket(IAMB(5.0), n_resamples=2).fit(X, Y)
    assert labels(FrequencyDisplay.from_estimator(stable).ax_) == []


@pytest.mark.parametrize("eps", [[1.0, 0.0, 2.0], [0.0]])
def test_eps(eps):
    selector = IAMBCV(eps=eps, cv=2).fit(X.iloc[:, :5], Y)
    _, ax = plt.subplots()
    display = EpsDisplay.from_estimator(selector, ax=ax)
    display.figure_.canvas.draw()
    results = pd.DataFrame(selector.cv_results_).sort_values("eps")
    (score, chosen), (size,) = ax.lines, display.size_ax_.lines
    np.testing.assert_equal(
        score.get_xydata(), results[["eps", "mean_test_score"]].values
    )
    np.testing.assert_equal(
        size.get_xydata(), results[["eps", "mean_n_features"]].values
    )
    assert chosen.get_xdata()[0] == selector.eps_


@pytest.mark.parametrize("least", [0.1, 0.0033, 0.009, 5e-6])
def test_eps_ticks_stay_apart(least):
    keys = ["eps", "mean_test_score", "std_test_score", "mean_n_features"]
    display = EpsDisplay(dict.fromkeys(keys, (0, least, 0.5)), least).plot()
    display.figure_.canvas.draw()
    ticks = [t for t in display.ax_.get_xticklabels() if t.get_position()[0] >= 0]
    extents = [tick.get_window_extent().padded(3) for tick in ticks]
    assert not any(a.overlaps(b) for a, b in pairwise(extents))


def test_bins():
    frame = pd.DataFrame(
        {"text": list("abcdef"), PRICE: [0.5, 1, 2, 7, np.nan, np.inf]}
    )
    discretizer = ManualDiscretizer({PRICE: [-np.inf, 1, 5, np.inf]}).fit(frame)
    _, ax = plt.subplots()
    BinsDisplay.from_estimator(discretizer, frame, PRICE, ax=ax).figure_.canvas.draw()
    assert [line[0, 0] for line in ax.collections[0].get_segments()] == [1, 5]
    assert ax.containers[0].datavalues.sum() == 4
    assert ax.get_xlabel() == f"{PRICE}\n3 bins; 2 missing or infinite"
    with pytest.raises(ValueError, match="does not cut column 'text'"):
        BinsDisplay.from_estimator(discretizer, frame, 0)
    with pytest.raises(ValueError, match="feature names the column 'nope'"):
        BinsDisplay.from_estimator(discretizer, frame, "nope")


@pytest.mark.parametrize(
    "values", [[3.0] * 4, [np.nan] * 4, [0, 1, 60, 61], [1e17] * 4, [1e300, 0, 1, 2]]
)
def test_bins_count_every_finite_value(values):
    column = np.array(values)[:, None]
    ax = BinsDisplay.from_estimator(QuantileDiscretizer().fit(column), column, 0).ax_
    assert ax.containers[0].datavalues.sum() == np.isfinite(values).sum()


@pytest.mark.parametrize("sign", [1, -1])
def test_bins_of_a_long_tail_stay_apart(sign):
    column = sign * np.random.default_rng(0).lognormal(0, 3, (2000, 1))
    discretizer = QuantileDiscretizer().fit(column)
    ax = BinsDisplay.from_estimator(discretizer, column, 0).ax_
    ax.figure.canvas.draw()
    pixels = [ax.transData.transform((x, 0))[0] for x in discretizer.bin_edges_[0]]
    assert np.diff(pixels).min() > 20
    assert ax.containers[0].datavalues.sum() == 2000


def test_wrong_estimator():
    with pytest.raises(NotFittedError):
        BitsDisplay.from_estimator(IAMB())
    with pytest.raises(TypeError, match=r"pipeline\[0\]"):
        BitsDisplay.from_estimator(make_pipeline(IAMB()).fit(X, Y))
    with pytest.raises(TypeError, match="takes an IAMBCV"):
        EpsDisplay.from_estimator(IAMB().fit(X, Y))
    with pytest.raises(ValueError, match="top == 0"):
        BitsDisplay.from_estimator(IAMB().fit(X, Y), top=0)


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "skmb.plot")
    with pytest.raises(ImportError, match="comes with the 'plot' extra"):
        import_module("skmb.plot")


def test_eps_shows_longer_lists_to_the_left():
    results = {
        "eps": [0, 0, 0, 0.01, 0.5],
        "min_features": [20, 10, 1, 1, 1],
        "mean_test_score": [5, 4, 3, 2, 1],
        "std_test_score": [0] * 5,
        "mean_n_features": [20, 10, 4, 2, 1],
    }
    ax = EpsDisplay(results, 0.0, min_features=10).plot().ax_
    score, chosen = ax.lines
    assert (np.diff(score.get_xdata()) > 0).all()
    assert score.get_ydata().tolist() == [5, 4, 3, 2, 1]
    assert chosen.get_xdata()[0] == score.get_xdata()[1]
    assert [tick.get_text() for tick in ax.get_xticklabels()[:3]] == ["≥20", "≥10", "0"]


def test_effects_have_a_panel_each_on_one_scale():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"$x$": rng.normal(size=2000), "town": rng.choice(["$a", "b$", "c"], 2000)}
    )
    X["$x$"] = X["$x$"].mask(rng.random(2000) < 0.1)
    y = X["$x$"].fillna(3) + (X["town"] == "c") + rng.normal(size=2000)
    selector = IAMB().fit(X, y)
    display = EffectsDisplay.from_estimator(selector)
    display.figure_.canvas.draw()
    curve, levels = display.axes_
    assert (curve.get_title(), curve.get_ylim()) == ("$x$", levels.get_ylim())
    expected = selector.effects_.dropna().query("feature == '$x$'")["effect"]
    assert curve.lines[1].get_ydata().tolist() == expected.tolist()
    assert [each.get_text() for each in levels.get_xticklabels()] == ["$a", "b$", "c"]
    with pytest.raises(ValueError, match="no effects"):
        EffectsDisplay.from_estimator(IAMB(criterion="table").fit(X, y))
