"""
A blanket with its roles
========================

The Markov blanket of a node holds its parents, its children and its children's other
parents, or spouses. :class:`~skmb.BlanketSearch` finds them in a table.
"""

# %%
# In the Asia network, ``either`` stands for tuberculosis or lung cancer.
from skmb import BlanketSearch
from skmb.datasets import load_asia
from skmb.plot import BlanketDisplay

data, _ = load_asia(5000, random_state=0)
selector = BlanketSearch().fit(data.drop(columns="either"), data["either"])
display = BlanketDisplay.from_estimator(selector)

# %%
# Bronchitis is in the blanket because it is the other cause of shortness of breath,
# ``dysp``: with it, that symptom says less about ``either``.
# ``display.figure_.savefig("blanket.png", dpi=150)`` saves the picture.
print(selector.roles_)
