"""
Let cross-validation choose eps
===============================

:class:`~skmb.IAMB` keeps every feature that adds significant information, however
little. :class:`~skmb.IAMBCV` raises the threshold ``eps`` for as long as a model
predicts as well from what is left.
"""

# %%
from sklearn.datasets import load_breast_cancer

from skmb import IAMB, IAMBCV
from skmb.plot import BitsDisplay, EpsDisplay

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
selector = IAMBCV().fit(X, y)
print("IAMB keeps", IAMB().fit(X, y).blanket_)
print(f"IAMBCV keeps, at {selector.eps_:.3f} bits,", selector.blanket_)

# %%
# As the threshold rises, features go. At first the score does not follow.
EpsDisplay.from_estimator(selector)

# %%
# The report gives a reason for each column, and so does its picture.
BitsDisplay.from_estimator(selector, top=15)
