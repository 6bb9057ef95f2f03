"""
The classic recipe
==================

Cut the features into bins, then grow and shrink by a threshold alone. The example is
from Mathlas: of three random features, only ``x_2`` decides the target.
"""

# %%
import numpy as np
import pandas as pd
from sklearn.pipeline import make_pipeline

from skmb import IAMB, EquispacedDiscretizer, LambdaIAMB

values = np.random.RandomState(211104).rand(1000, 4)
X = pd.DataFrame(values[:, :3], columns=["x_1", "x_2", "x_3"])
y = X["x_2"] > 0.5

# %%
# Tier 1 finds ``x_2``, tier 2 adds nothing, and shrinking removes nothing.
for kind in (IAMB, LambdaIAMB):
    selector = kind(eps_g=0.01, alpha=None, verbose=1)
    pipeline = make_pipeline(EquispacedDiscretizer(10), selector)
    pipeline.set_output(transform="pandas").fit(X, y)
    print(f"{kind.__name__}: {selector.blanket_}, {selector.scores_[1]:.5f} bits\n")

# %%
# ``x_2`` holds 0.99971 bits, which is all of the target's entropy. Mathlas prints
# 0.97086; ten equal bins do not give that.
