"""
Pooled experiments
==================

Twelve labs measure a pathway, each on its own scale. In some samples an inhibitor set
the level of the kinase. The data are generated, so the true graph is known.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skmb import BlanketGraph
from skmb.graph import Knowledge
from skmb.plot import GraphDisplay

rng, n = np.random.default_rng(0), 3000
inhibited = rng.random(n) < 0.3
receptor = rng.normal(size=n)
kinase = np.where(inhibited, -1, receptor) + rng.normal(size=n)
factor = kinase + rng.normal(size=n)
growth = factor + rng.normal(size=n)
levels = pd.DataFrame(
    {"receptor": receptor, "kinase": kinase, "factor": factor, "growth": growth}
)
lab = rng.integers(12, size=n)
data = levels * rng.uniform(0.6, 1.6, (12, 4))[lab] + rng.normal(size=(12, 4))[lab]
data["lab"] = pd.Categorical(lab)

# %%
# Pooled as they are, the labs tie everything together. With the lab in the first tier,
# the chain comes out, and the intervention says which way it runs.
naive = BlanketGraph().fit(data.drop(columns="lab"))
model = BlanketGraph(knowledge=Knowledge(tiers=[["lab"], [*levels]]))
model.fit(data, interventions=pd.DataFrame({"kinase": inhibited}))

_, (left, right) = plt.subplots(1, 2, figsize=(9, 4.5), layout="constrained")
GraphDisplay.from_estimator(naive, ax=left)
GraphDisplay.from_graph(model.graph_, ax=right)
model.edges_.query("selected and source != 'lab'").round(2)
