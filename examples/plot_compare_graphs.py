"""
Compare two graphs blanket by blanket
=====================================

One number for a whole graph does not say where an estimate went wrong. Comparing the
Markov blanket of each node does.
"""

# %%
# The truth is the Asia network. The estimate misses one edge, reverses one and invents
# one.
from skmb.datasets import load_asia
from skmb.graph import Graph, markov_blanket, to_cpdag
from skmb.metrics import blanket_jaccard_distance, blanket_shd, compare, shd

_, truth = load_asia(random_state=0)
estimate = Graph.from_edges(
    [
        ("tub", "either"),
        ("lung", "either"),
        ("either", "xray"),
        ("either", "dysp"),
        ("bronc", "dysp"),
        ("smoke", "bronc"),
        ("lung", "smoke"),  # reversed
        ("smoke", "xray"),  # invented
    ],
    nodes=truth.var_names,  # keeps "asia", whose only edge is missing
)
print("SHD of the DAGs:", shd(truth, estimate))

# %%
# Data cannot tell the direction between ``smoke`` and ``lung``. Comparing the CPDAGs
# forgives that reversal.
print("SHD of the CPDAGs:", shd(to_cpdag(truth), to_cpdag(estimate)))

# %%
# One blanket
# -----------
# The invented edge gives ``smoke`` a false child, and with it a false spouse.
print("true: ", markov_blanket(truth, "smoke").var_names)
print("found:", markov_blanket(estimate, "smoke").var_names)
print("Jaccard distance:", blanket_jaccard_distance(truth, estimate, "smoke"))

# %%
# The structural error counts the wrong edges among the members of either blanket.
# Within the true blanket alone, the invented edge goes unseen.
for scope in ("union", "truth"):
    print(f"blanket SHD, {scope=}:", blanket_shd(truth, estimate, "smoke", scope=scope))

# %%
# Every blanket
# -------------
# Only the blankets of ``bronc`` and ``dysp`` are free of errors. That of ``lung`` has
# the right members, but a wrong edge among them.
result = compare(truth, estimate, per_node=True)
columns = ["node_name", "shd", "f1", "blanket_jaccard_distance", "blanket_f1"]
print(result.to_dataframe()[columns].round(2).to_string(index=False))
