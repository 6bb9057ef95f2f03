"""
Let cross-validation choose eps
===============================

:class:`~skmb.IAMB` keeps every feature that adds significant information, however
little. :class:`~skmb.IAMBCV` raises the threshold ``eps`` for as long as a model
predicts as well from what is left.
"""

# %%
# Each of these 15 features matters a third less than the one before it.
import numpy as np
import pandas as pd

from skmb import IAMB, IAMBCV
from skmb.plot import BitsDisplay, EpsDisplay

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(5000, 15))).add_prefix("x")
y = X @ (2 / 3) ** np.arange(15) + 0.3 * rng.normal(size=5000)
selector = IAMBCV().fit(X, y)
print("IAMB keeps", IAMB().fit(X, y).blanket_)
print(f"IAMBCV keeps, at {selector.eps_:.3f} bits,", selector.blanket_)

# %%
# As the threshold rises, features go. At first the score does not follow.
EpsDisplay.from_estimator(selector)

# %%
# The report gives a reason for each column, and so does its picture.
BitsDisplay.from_estimator(selector)
