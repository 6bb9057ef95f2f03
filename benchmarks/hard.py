"""Who chooses the best k columns of a hard table? python -m benchmarks.hard

Each method selects on the training rows, on one thread. A model is fitted on what it
kept, and scored on the test rows. "all" and "IAMBCV" are not bound to k columns.
"""

import argparse
import itertools
import time
import warnings
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import skmb
from benchmarks.features import f_test, numeric
from benchmarks.hard_tables import KIND_OF, KINDS, load

PEER = "LightGBM"


def holds_classes(y: pd.Series) -> bool:
    return y.dtype == "category"


def take(X: Any, rows: Any = np.s_[:], columns: Any = np.s_[:]) -> Any:
    return X[rows][:, columns] if sparse.issparse(X) else X.iloc[rows, columns]


def boosting(X: Any, y: pd.Series) -> Any:
    """Return LightGBM fitted with its defaults, but for few rows or many classes."""
    settings: dict[str, Any] = {"importance_type": "gain", "n_jobs": 1, "verbose": -1}
    if len(y) < 400:
        settings |= {"min_child_samples": 5, "num_leaves": 8, "max_bin": 31}
        settings |= {"colsample_bytree": 0.5}
    if not holds_classes(y):
        return lightgbm.LGBMRegressor(**settings).fit(X, y)
    rounds = 20 if y.nunique() > 10 else 100
    return lightgbm.LGBMClassifier(n_estimators=rounds, **settings).fit(X, y)


def numbers(X: Any) -> Any:
    return X if sparse.issparse(X) else np.nan_to_num(numeric(X))


def f_statistics(values: Any, y: pd.Series) -> np.ndarray:
    return np.nan_to_num(f_test(holds_classes(y))(values, y)[0], posinf=1e30)


def top(scores: np.ndarray, k: int) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:k]


def mrmr(X: Any, y: pd.Series, k: int) -> list[int]:
    """The F statistic over the mean absolute correlation with the columns chosen."""
    values = numbers(X)
    relevance = f_statistics(values, y)
    values = StandardScaler().fit_transform(
        values.toarray() if sparse.issparse(values) else values
    )
    kept, overlap = [], np.zeros(len(relevance))
    for _ in range(k):
        quotients = relevance / (overlap if kept else 1)
        quotients[kept] = -1
        kept.append(quotients.argmax())
        overlap += np.abs(values[:, kept[-1]] @ values / len(y)).clip(0.001)
    return kept


def support(selector: Any, X: Any, y: pd.Series) -> np.ndarray:
    return selector.fit(X, y).get_support(indices=True)


METHODS = {
    "IAMB": lambda X, y, k: support(skmb.IAMB(n_features_to_select=k), X, y),
    PEER: lambda X, y, k: top(boosting(X, y).feature_importances_, k),
    "F": lambda X, y, k: top(f_statistics(numbers(X), y), k),
    "mRMR": mrmr,
    "all": lambda X, y, k: np.arange(X.shape[1]),
    "IAMBCV": lambda X, y, k: support(skmb.IAMBCV(), X, y),
}


def folds(
    y: pd.Series, repeats: int, seed: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Four folds, repeated; with 1,000 rows or more, the first two alone."""
    kind = RepeatedStratifiedKFold if holds_classes(y) else RepeatedKFold
    splits = kind(n_splits=4, n_repeats=repeats, random_state=seed).split(y, y)
    return itertools.islice(splits, 2 if len(y) >= 1000 else None)


def score(X: Any, y: pd.Series, kind: str, train: Any, test: Any) -> float:
    """Return the AUC or R² of LightGBM; for "classes", a linear model's accuracy."""
    if X.shape[1] == 0:  # LightGBM needs a column, and a constant says as little.
        X = pd.DataFrame({"constant": np.zeros(len(y))})
    if kind == "classes":
        X = numbers(X)
        model = make_pipeline(StandardScaler(), LogisticRegression(C=0.3))
        return model.fit(X[train], y.iloc[train]).score(X[test], y.iloc[test])
    model = boosting(take(X, train), y.iloc[train])
    scorer = metrics.get_scorer("roc_auc_ovr" if holds_classes(y) else "r2")
    return scorer(model, take(X, test), y.iloc[test])


def measure(name: str, methods: list[str], repeats: int, seed: int) -> Iterator[dict]:
    X, y = load(name)
    X = X.astype(float) if sparse.issparse(X) else X  # LightGBM refuses sparse counts.
    kind = KIND_OF[name]
    for (train, test), method in itertools.product(folds(y, repeats, seed), methods):
        rows = take(X, train), y.iloc[train]
        start = time.process_time()
        kept = np.sort(METHODS[method](*rows, KINDS[kind].k))
        seconds = time.process_time() - start
        yield {
            "kind": kind,
            "table": name,
            "method": method,
            "score": score(take(X, columns=kept), y, kind, train, test),
            "columns": len(kept),
            "seconds": seconds,
        }


def show(title: str, table: pd.DataFrame) -> None:
    print(f"\n{title}\n{table.to_string(float_format='{:.3f}'.format)}")


def summarize(runs: pd.DataFrame) -> None:
    scores, columns, seconds = (
        runs.pivot_table(figure, ["kind", "table"], "method", sort=False)
        for figure in ["score", "columns", "seconds"]
    )
    show("Score", scores)
    show("CPU seconds", seconds)
    if "IAMBCV" in columns:
        show("Columns", columns)
    by_kind = scores.groupby("kind", sort=False).mean()
    by_kind.loc["mean"] = by_kind.mean()
    show("Score by kind", by_kind)
    if PEER in scores:
        show(f"Lead over {PEER}", by_kind.sub(by_kind[PEER], axis=0))
        ratios = seconds.div(seconds[PEER], axis=0)
        spread = {"geometric mean": np.exp(np.log(ratios).mean()), "most": ratios.max()}
        show(f"Time over that of {PEER}", pd.DataFrame(spread).T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="three tables, one repeat")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=[*METHODS][:4])
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=[*KINDS])
    parser.add_argument("--tables", nargs="+", choices=KIND_OF, default=[*KIND_OF])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0, help="of the folds")
    if parser.parse_args().quick:
        parser.set_defaults(tables=["meats", "tissue", "friedman"], repeats=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # The peers warn of constant columns.

    for name in ["ad_data", "tate_text", "chem_proc_yield"]:  # to load the kernels
        METHODS["IAMB"](*load(name), 5)
    names = [name for name in options.tables if KIND_OF[name] in options.kinds]
    runs = (
        measure(name, options.methods, options.repeats, options.seed) for name in names
    )
    summarize(pd.DataFrame(itertools.chain.from_iterable(runs)))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
