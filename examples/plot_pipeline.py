"""
Select, then model
==================

scikit-learn's breast cancer table has 30 measurements of 569 tumors, and many of them
say the same. This example needs no extra.
"""

# %%
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skmb import IAMB

X, y = load_breast_cancer(return_X_y=True, as_frame=True)
report = IAMB().fit(X, y).report()
print(report.sort_values(["selected", "bits"], ascending=False).round(4).to_string())

# %%
# In a pipeline the selector is refitted in each fold, so the score is a fair one.
model = make_pipeline(StandardScaler(), LogisticRegression())
for name, estimator in [("all", model), ("selected", make_pipeline(IAMB(), model))]:
    auc = cross_val_score(estimator, X, y, scoring="roc_auc").mean()
    print(f"AUC with {name} columns: {auc:.3f}")
