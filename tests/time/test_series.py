"""Lags, filters and the test of dependence, against plain references."""

import numpy as np
import pytest
from statsmodels.tsa.ar_model import AutoReg

from benchmarks.series import series
from skmb._time import Filter, Timeline, log_p_of_dependence, seasons


def test_products_are_sums_over_the_pairs_at_each_lag():
    rng = np.random.default_rng(0)
    ticks, values = rng.integers(0, 25, 60), rng.normal(size=60)
    (grid,), (i, j) = Timeline(ticks * 1.0).grids, np.triu_indices(60, 1)
    lags = np.abs(ticks[i] - ticks[j])
    assert grid.pairs.tolist() == np.bincount(lags).tolist()
    expected = np.bincount(lags, values[i] * values[j])
    assert grid.products(values[None])[0] == pytest.approx(expected, abs=1e-9)


def test_the_filter_gives_the_residuals_of_an_autoregression():
    values = series(np.random.default_rng(0), 0.8, (1, 2000))
    values -= values.mean()
    found = Filter(Timeline(np.arange(2000.0)), values)(values)[0, 1:]
    expected = AutoReg(values[0], 1, "n").fit().resid
    assert found == pytest.approx(expected / expected.std(), abs=0.01)


def test_the_inflation_is_bartletts():
    x = series(np.random.default_rng(0), 0.8, (200, 3000))
    found = Timeline(np.arange(3000.0)).inflations(x[:100], x[100:]).mean()
    assert found == pytest.approx((1 + 0.64) / (1 - 0.64), rel=0.05)


@pytest.mark.parametrize("period", [1, 7, 24])
def test_the_period_is_found_across_gaps(period):
    rng = np.random.default_rng(0)
    days = np.flatnonzero(rng.random(1500) < 0.7)
    values = series(rng, 0.9, (1, len(days))) + rng.normal(size=period)[days % period]
    assert len(seasons(Timeline(days * 1.0), values)) == period


@pytest.mark.parametrize("n_series", [1, 300])
@pytest.mark.parametrize("kind", ["normal", "rare"])
def test_independent_rows_pass_at_no_more_than_the_level(kind, n_series):
    rng, rows = np.random.default_rng(0), np.arange(900)
    values = rng.normal(size=(1000, 900))
    values = (values > 2.2) * 1.0 if kind == "rare" else values
    values += rng.normal(size=(1000, n_series))[:, rows % n_series] * (kind == "normal")
    timeline = Timeline(rng.integers(0, 3000, 900) * 1.0, rows % n_series)
    assert (log_p_of_dependence(timeline, values) < np.log(0.01)).mean() < 0.02
