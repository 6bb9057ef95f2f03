import os

from hypothesis import HealthCheck, settings

os.environ["MPLBACKEND"] = "Agg"

# Seeded, and with no deadline because a first example may compile a kernel.
settings.register_profile(
    "skmb",
    derandomize=True,
    deadline=None,
    max_examples=50,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("skmb")
