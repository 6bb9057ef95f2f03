"""
Search the thresholds against a known graph
===========================================

With ``alpha=None``, :class:`~skmb.IAMB` is the classic algorithm: a feature enters if
it adds more than ``eps_g`` bits, and stays if it adds more than ``eps_s``. When the
true graph is known, a scorer tells which thresholds recover the blanket.
"""

# %%
import numpy as np
import pandas as pd
from sklearn.model_selection import GridSearchCV

from skmb import IAMB
from skmb.datasets import load_asia
from skmb.graph import markov_blanket
from skmb.metrics import make_blanket_scorer

data, truth = load_asia(5000, random_state=0)
X, y = data.drop(columns="bronc"), data["bronc"]
print("bronc and its true blanket:", markov_blanket(truth, "bronc").var_names)

# %%
# The scorers look at the selection and not at rows, so nothing needs to be held out.
# ``error_score="raise"`` keeps a mistake, such as a wrong column name, from turning
# into a silent NaN.
rows = np.arange(len(X))
thresholds = [0, 0.001, 0.01, 0.05, 0.1]
metrics = ["f1", "precision", "recall"]
search = GridSearchCV(
    IAMB(alpha=None),
    {"eps_g": thresholds, "eps_s": thresholds},
    scoring={name: make_blanket_scorer(truth, "bronc", name) for name in metrics},
    refit="f1",
    cv=[(rows, rows)],
    error_score="raise",
).fit(X, y)
print("best:", search.best_params_, search.best_estimator_.blanket_)

# %%
# With both thresholds at 0, noise gets in and precision falls. With either one high,
# true members are lost and recall falls.
results = pd.DataFrame(search.cv_results_["params"])
for name in metrics:
    results[name] = search.cv_results_[f"mean_test_{name}"]
    table = results.pivot(index="eps_g", columns="eps_s", values=name)
    print(f"\n{name}\n{table.round(2)}")
