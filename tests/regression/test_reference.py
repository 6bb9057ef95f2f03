"""The default's p-values are those of the method page."""

import numpy as np
import pandas as pd
import pytest

from skmb import IAMB
from tests.regression import reference


def table(seed, n=600):
    """Members a, b and kind, and candidates that bear on y in each way, or in none."""
    rng = np.random.default_rng(seed)
    a, b, line, curve, product, noise = rng.normal(size=(6, n))
    kind, label = (rng.choice(4, n, p=[0.05, 0.15, 0.3, 0.5]) for _ in range(2))
    y = a + np.abs(b) + a * b / 2 + (kind == 1) + rng.logistic(size=n) * np.exp(a / 4)
    y += 0.3 * line + 0.3 * curve**2 + 0.4 * a * product + (label == 0)
    X = pd.DataFrame({"a": a, "b": np.exp(b), "kind": kind.astype(str), "line": line})
    X = X.assign(curve=curve, product=product, label=label.astype(str))
    return X.assign(proxy=a * b + noise, skewed=np.exp(2 * (noise + b))), y


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("members", [["a"], ["a", "b"], ["kind", "a"]], ids=" ".join)
@pytest.mark.parametrize("target", ["classes", "rare class", "quantity", "amounts"])
def test_candidates_get_the_references_p_values(target, members, seed):
    X, y = table(seed)
    amounts = (y > 1) * np.exp(2 * y + X["curve"].to_numpy())
    targets = {"classes": y > 1, "rare class": y > 6, "quantity": np.exp(y)}
    y = (targets | {"amounts": amounts})[target]
    report = IAMB(include=members, max_features=len(members)).fit(X, y).report()
    columns = {name: np.array(X[name].tolist()) for name in X}
    given = [columns.pop(name) for name in members]
    expected = [reference.p_value(x, given, y) for x in columns.values()]
    found = report.loc[list(columns), "pvalue"]
    np.testing.assert_allclose(np.log(found), np.log(expected), rtol=0.01, atol=0.02)
