"""The sweep's figures at a fixed size, by the protocol of SelectArena.

Each method keeps a third of the columns. *Validity* is the share of real columns among
those kept when a shuffled copy of each is added. *Stability* is Nogueira's index over
three samples of 63% of the rows.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import f_classif, f_regression

from benchmarks.sweep_tables import Task, for_lightgbm, lightgbm_of, score, split
from skmb import IAMB

MOST_ROWS = 3000


def _numbers(task: Task) -> pd.DataFrame:
    X = for_lightgbm(task).X
    X = X.apply(lambda c: c.cat.codes if c.dtype == "category" else c).astype(float)
    X = X.mask(np.isinf(X))
    return X.fillna(X.median()).fillna(0)


def _skmb(task: Task, k: int) -> np.ndarray:
    return IAMB(n_features_to_select=k, time=None).fit(task.X, task.y).get_support()


def _gain(task: Task, k: int) -> np.ndarray:
    return lightgbm_of(task).fit(*for_lightgbm(task)[1:]).feature_importances_


def _forest(task: Task, k: int) -> np.ndarray:
    kind = RandomForestClassifier if task.has_classes else RandomForestRegressor
    forest = kind(max_features="sqrt", random_state=0)
    return forest.fit(_numbers(task), for_lightgbm(task).y).feature_importances_


def _f(task: Task, k: int) -> np.ndarray:
    test = f_classif if task.has_classes else f_regression
    return np.nan_to_num(test(_numbers(task), task.y)[0])


METHODS = {"skmb": _skmb, "LightGBM's gain": _gain, "forest": _forest, "F": _f}


def _kept(method: str, task: Task, k: int) -> np.ndarray:
    return np.sort(np.argsort(-1.0 * METHODS[method](task, k), kind="stable")[:k])


def measure(task: Task) -> list[dict]:
    rng, (n, width) = np.random.default_rng(0), task.X.shape
    task = task.take(np.sort(rng.permutation(n)[:MOST_ROWS]))
    n, k, found = len(task.y), width // 3, []
    shuffled = task.X.apply(lambda column: column.array[rng.permutation(n)])
    doubled = task._replace(X=task.X.join(shuffled.add_suffix(" shuffled")))
    samples = [np.sort(rng.permutation(n)[: round(0.63 * n)]) for _ in range(3)]
    for method in METHODS:
        masks = [np.isin(range(width), _kept(method, task.take(s), k)) for s in samples]
        by_chance = k / width * (1 - k / width)
        figures = {
            "score": score(task, _kept(method, task.take(split(task)[0]), k)),
            "validity": np.mean(_kept(method, doubled, k) < width),
            "stability": 1 - np.var(masks, axis=0, ddof=1).mean() / by_chance,
        }
        found.append({"table": task.name, "method": method} | figures)
    return found


def show(runs: pd.DataFrame) -> None:
    runs = runs.assign(rank=runs.groupby("table")["score"].rank(ascending=False))
    figures = runs.drop(columns="table").groupby("method", sort=False)
    print(f"\nAt a fixed size\n{figures.agg(['mean', 'sem']).round(3).to_string()}")
