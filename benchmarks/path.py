"""Time IAMBCV against the GridSearchCV that computes the same scores.

Both get the same 20 thresholds, five folds, model and scorer, on one thread.
Run as ``python -m benchmarks.path [--quick]``.
"""

import argparse
import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks import networks, real_tables
from skmb import IAMB, IAMBCV

MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "boosting": HistGradientBoostingClassifier(max_iter=30, random_state=0),
}
JUDGING = {
    "cv": StratifiedKFold(5, shuffle=True, random_state=0),
    "scoring": "neg_log_loss",
}


def load(name):
    if name != "alarm":
        return real_tables.load(name)
    data = networks.load(name).sample(5000, seed=0)
    return data.drop(columns="HR"), data["HR"]


def timed(estimator, X, y):
    start = time.process_time()
    estimator.fit(X, y)
    return time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one table, one model")
    quick = parser.parse_args().quick
    tables = ["breast_cancer", "alarm", "cells", "Caravan", "hypercube"]

    totals = np.zeros(2)
    for name in tables[:1] if quick else tables:
        X, y = load(name)
        IAMB().fit(X, y)  # Compile the kernels.
        for label in list(MODELS)[:1] if quick else MODELS:
            # A pipeline cannot score an empty selection.
            path = IAMBCV(MODELS[label], min_features=1, **JUDGING)
            ours = timed(path, X, y)
            search = GridSearchCV(
                Pipeline([("select", IAMB(min_features=1)), ("model", MODELS[label])]),
                {"select__eps_g": path.cv_results_["eps"]},
                error_score="raise",
                **JUDGING,
            )
            theirs = timed(search, X, y)
            scores = (each.cv_results_["mean_test_score"] for each in (path, search))
            totals += ours, theirs
            print(
                f"{name:14}{label:9} IAMBCV {ours:5.2f} s, GridSearchCV {theirs:6.2f} s, "
                f"ratio {theirs / ours:4.1f}, same scores: {np.allclose(*scores)}",
                flush=True,
            )
    print(f"All together: ratio {totals[1] / totals[0]:.1f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
