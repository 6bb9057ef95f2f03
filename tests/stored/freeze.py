"""Store one of everything that users pickle: python -m tests.stored.freeze FILE

Run it at a release, with the oldest dependencies, whose pickles all later ones read.
`FILE` holds each object's pickle with its outputs, and the table that they came from.
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import skmb
from skmb import datasets, graph, metrics, plot
from skmb.graph import Graph, Knowledge
from skmb.metrics import compare, make_blanket_scorer, make_graph_scorer

ARCS = [("age", "ill"), ("town", "ill"), ("ill", "fever"), ("season", "fever")]


def table(n_rows=300):
    rng = np.random.default_rng(0)
    age, noise = rng.normal(size=(2, n_rows)).round(2)
    town, season = rng.integers(0, 3, (2, n_rows))
    ill = 2 * age + 2 * (town == 1) + rng.logistic(size=n_rows) > 0.5
    fever = (2 * ill + season + rng.normal(size=n_rows)).round(2)
    columns = {
        "age": age,
        "town": np.array(["east", "north", "south"])[town],
        "season": season,
        "fever": np.where(rng.random(n_rows) < 0.05, np.nan, fever),
        "noise": noise,
        "months": 12 * age,
        "ill": ill,
    }
    return {name: values.tolist() for name, values in columns.items()}


def fit(name, estimator, X, y):
    """Fit in the study design with which the name ends, if it ends with one."""
    rows = np.arange(len(X))
    times = np.rec.fromarrays([rows % 4 > 0, np.exp(-X["age"]) + rows % 7 / 7])
    designs = {
        "repeats": {"sample_weight": 1 + rows % 3},
        "importance": {"sample_weight": 0.5 + rows % 3},
        "groups": {"groups": rows // 5},
        "survival": {"y": np.asarray(times)},
        "targets": {"y": pd.DataFrame({"ill": y, "late": times["f1"]})},
        "quantity": {"y": times["f1"]},
        "time": {"y": np.sin(rows / 9) + np.sin(rows / 23) + X["age"] / 5},
    }
    return estimator.fit(X, **{"y": y} | designs.get(name.split()[-1], {}))


def objects(X, y):
    knowledge = Knowledge([("age", "ill")], [("noise", "ill")], [["age"], ["fever"]])
    among_columns = Knowledge(tiers=[["season"], ["fever"]])
    estimators = {
        "IAMB": skmb.IAMB(learn_graph=True),
        "IAMB classic": skmb.IAMB(0.05, alpha=None, exclude=["noise"]),
        "IAMB gaussian": skmb.IAMB(criterion="gaussian", min_features=5),
        "IAMB additive": skmb.IAMB(criterion="additive", include=["noise"]),
        "LambdaIAMB": skmb.LambdaIAMB(lam=0.3).set_output(transform="pandas"),
        "IAMBCV": skmb.IAMBCV(eps=3, cv=2),
        "StableBlanket": skmb.StableBlanket(n_resamples=4),
        "StableBlanket of IAMB": skmb.StableBlanket(
            skmb.IAMB(learn_graph=True), n_resamples=4
        ),
        "BlanketSearch": skmb.BlanketSearch(),
        "BlanketGraph": skmb.BlanketGraph(),
        "BlanketGraph of IAMB": skmb.BlanketGraph(skmb.IAMB()),
        "ManualDiscretizer": skmb.ManualDiscretizer({"age": [-9, 0, 1, 9]}),
        "EquispacedDiscretizer": skmb.EquispacedDiscretizer(4),
        "QuantileDiscretizer": skmb.QuantileDiscretizer(3, variables=["age", "fever"]),
        "MDLPDiscretizer": skmb.MDLPDiscretizer(),
        "IAMB with repeats": skmb.IAMB(),
        "IAMB with importance": skmb.IAMB(),
        "IAMB with groups": skmb.IAMB(),
        "IAMB of survival": skmb.IAMB(),
        "IAMB of targets": skmb.IAMB(),
        "IAMB of a quantity": skmb.IAMB(),
        "IAMB best k": skmb.IAMB(n_features_to_select=4),
        "IAMB feature_groups": skmb.IAMB(feature_groups={"at": ["town", "season"]}),
        "LambdaIAMB with importance": skmb.LambdaIAMB(n_features_to_select=2),
        "IAMBCV with groups": skmb.IAMBCV(eps=2, cv=2),
        "IAMBCV of survival": skmb.IAMBCV(eps=2, cv=2),
        "StableBlanket with groups": skmb.StableBlanket(n_resamples=3),
        "BlanketSearch with repeats": skmb.BlanketSearch(knowledge=knowledge),
        "BlanketGraph with importance": skmb.BlanketGraph(knowledge=among_columns),
        "OptimalDiscretizer": skmb.OptimalDiscretizer(monotonic="auto"),
        "OptimalDiscretizer woe": skmb.OptimalDiscretizer(3, encode="woe"),
        "OptimalDiscretizer of a quantity": skmb.OptimalDiscretizer(3),
        "QuantileDiscretizer with repeats": skmb.QuantileDiscretizer(
            3, special_values={"season": [0]}, encode="labels"
        ),
        "IAMB adjusted": skmb.IAMB(fdr=0.05, adjust_for=["town"]),
        "IAMB in time": skmb.IAMB(time="rows"),
        "IAMBCV in time": skmb.IAMBCV(eps=2, cv=2, time="rows"),
        "BlanketGraph with lags": skmb.BlanketGraph(time="rows", max_lag=1),
        "BlanketGraph with hidden causes": skmb.BlanketGraph(hidden=True),
        "OptimalDiscretizer of all": skmb.OptimalDiscretizer(alpha=None),
    }
    truth = Graph.from_edges(ARCS, nodes=[*X.columns, y.name])
    estimate = Graph.from_edges(ARCS[:2], ARCS[2:], nodes=truth.var_names)
    return {name: fit(name, each, X, y) for name, each in estimators.items()} | {
        "graph": truth,
        "partially directed graph": estimate,
        "comparison": compare(truth, estimate, per_node=True),
        "blanket scorer": make_blanket_scorer(truth, "ill"),
        "graph scorer": make_graph_scorer(truth, "ill"),
        "comparison of classes": compare(truth, estimate, cpdag=True),
        "scorer of a list": make_blanket_scorer(["age", "town"], metric="recall"),
        "knowledge": knowledge,
        "partial ancestral graph": graph.to_pag(truth, ["season"]),
        "public names": [
            getattr(module, name)
            for module in (skmb, datasets, graph, metrics, plot)
            for name in module.__all__
        ],
    }


def outputs(stored, selector, X, y):
    """Return what an object gives its user, as built-in types."""
    if callable(stored):
        return {"score": stored(selector, X, y)}
    if isinstance(stored, list):
        return {"names": [each.__name__ for each in stored]}
    found = {}
    if hasattr(stored, "transform"):
        found["transform"] = pd.DataFrame(stored.transform(X)).to_dict("list")
    if hasattr(stored, "report"):
        found["report"] = stored.report().to_dict("list")
    if hasattr(stored, "trace_"):
        found["trace_"] = stored.trace_.to_dict("list")
    if hasattr(stored, "graph_"):
        found["graph_"] = stored.graph_.edges
    if hasattr(stored, "dag_"):
        found["dag_"] = stored.dag_.edges
    if hasattr(stored, "edges_"):
        found["edges_"] = stored.edges_.to_dict("list")
    if hasattr(stored, "to_dataframe"):
        found["to_dataframe"] = stored.to_dataframe().to_dict("list")
    names = ["blanket_", "blankets_", "roles_", "equivalents_", "eps_", "edges"]
    names += ["var_names", "comparative", "g1_descriptive"]
    names += ["required", "forbidden", "tiers", "weight_type_", "target_type_"]
    names += ["min_features_", "time_"]
    return found | {n: getattr(stored, n) for n in names if hasattr(stored, n)}


def split(columns):
    X = pd.DataFrame(columns)
    return X.drop(columns="ill"), X["ill"]


if __name__ == "__main__":
    X, y = split(table())
    made = objects(X, y)
    entries = {
        name: (pickle.dumps(each), outputs(each, made["BlanketSearch"], X, y))
        for name, each in made.items()
    }
    Path(sys.argv[1]).write_bytes(gzip.compress(pickle.dumps((table(), entries))))
