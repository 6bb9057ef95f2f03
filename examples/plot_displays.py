"""
Pictures of graphs and bins
===========================

Each display of :mod:`skmb.plot` makes a figure of the right size, or draws on the
``ax`` that you give it.
"""

# %%
# A graph learned from only 300 rows, beside the truth. Data cannot orient every edge,
# so the fair comparison is with the truth's CPDAG.
import matplotlib.pyplot as plt
from sklearn.datasets import load_iris

from skmb import BlanketGraph, MDLPDiscretizer, QuantileDiscretizer
from skmb.datasets import load_asia
from skmb.graph import to_cpdag
from skmb.plot import BinsDisplay, GraphComparisonDisplay, NodeErrorDisplay

data, truth = load_asia(300, random_state=0)
estimate = BlanketGraph().fit(data).graph_
GraphComparisonDisplay.from_graphs(to_cpdag(truth), estimate)

# %%
# The same for one node's blanket, and the errors in each node's.
GraphComparisonDisplay.from_graphs(to_cpdag(truth), estimate, "either")
NodeErrorDisplay.from_graphs(to_cpdag(truth), estimate)

# %%
# Quantile bins hold equal numbers of rows. MDLP cuts where the species change.
X, y = load_iris(return_X_y=True, as_frame=True)
_, axes = plt.subplots(1, 2, figsize=(8, 3), layout="constrained")
for ax, discretizer in zip(
    axes, [QuantileDiscretizer(), MDLPDiscretizer()], strict=True
):
    BinsDisplay.from_estimator(discretizer.fit(X, y), X, "petal length (cm)", ax=ax)
    ax.set_title(type(discretizer).__name__)
