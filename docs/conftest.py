"""Run the manual's pages as doctests, but not those that Sphinx writes."""

import os

os.environ["MPLBACKEND"] = "Agg"

collect_ignore = ["_build", "_templates", "conf.py", "gallery", "generated"]
