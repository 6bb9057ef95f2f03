"""
Would the selection survive another sample?
===========================================

:class:`~skmb.StableBlanket` refits a selector on halves of the rows and counts its
picks. Here a pump fails with age and heat, and four sensors read the heat almost
equally well.
"""

# %%
import numpy as np
import pandas as pd

from skmb import StableBlanket
from skmb.plot import FrequencyDisplay

rng = np.random.default_rng(0)
heat, age = rng.normal(size=(2, 1000))
X = pd.DataFrame({"age": age})
for i in range(4):
    X[f"sensor {i}"] = heat + 0.02 * rng.normal(size=1000)
for i in range(20):
    X[f"noise {i}"] = rng.normal(size=1000)
fails = heat + age + rng.normal(size=1000) > 1

stable = StableBlanket(threshold=0.8).fit(X, fails)
print(stable.blanket_, stable.equivalents_)

# %%
# Each half needs one sensor, and which one it picks is chance. None reaches the
# threshold alone, so the most frequent is kept on the votes of all four.
FrequencyDisplay.from_estimator(stable)
