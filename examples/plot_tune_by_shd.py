"""
Tune eps by the error of the graph
==================================

With ``learn_graph=True``, :class:`~skmb.IAMB` also orients its blanket. A graph scorer
then counts the edges around the target that are missing, extra or turned: the blanket's
structural Hamming distance, or SHD.
"""

# %%
import numpy as np
from sklearn.model_selection import GridSearchCV

from skmb import IAMB
from skmb.datasets import load_asia
from skmb.metrics import make_graph_scorer
from skmb.plot import BlanketDisplay

data, truth = load_asia(5000, random_state=0)
X, y = data.drop(columns="bronc"), data["bronc"]

# %%
# The truth is known, so no rows are held out. Greater is better for a scorer, so it
# gives the distance negated.
rows = np.arange(len(X))
thresholds = [0, 0.005, 0.02, 0.1]
search = GridSearchCV(
    IAMB(alpha=None, learn_graph=True),
    {"eps_g": thresholds},
    scoring=make_graph_scorer(truth, "bronc", "shd"),
    cv=[(rows, rows)],
    error_score="raise",
).fit(X, y)
for eps, score in zip(thresholds, search.cv_results_["mean_test_score"], strict=True):
    print(f"eps_g {eps}: SHD {abs(score):.0f}")

# %%
BlanketDisplay.from_estimator(search.best_estimator_)
