"""Call gadjid, also in a forked process.

It keeps a pool of threads. A fork copies the pool but not its threads, and a call would
wait for them forever. So there it runs in a new interpreter, with this file as script.
"""

import os
import pickle
import subprocess
import sys
from importlib import import_module
from importlib.resources import files
from typing import Any

_pool_is_lost = False


def count_mistakes(name: str, truth: Any, estimate: Any) -> int:
    if _pool_is_lost:
        source = (files("skmb") / "metrics/_gadjid.py").read_text("utf-8")
        call = pickle.dumps(sys.path) + pickle.dumps((name, truth, estimate))
        return int(subprocess.check_output([sys.executable, "-c", source], input=call))
    distance = getattr(import_module("gadjid"), name)
    return distance(truth, estimate, edge_direction="from row to column")[1]


def _note_fork() -> None:
    global _pool_is_lost
    _pool_is_lost = "gadjid" in sys.modules


if __name__ == "__main__":
    sys.path = pickle.load(sys.stdin.buffer)
    print(count_mistakes(*pickle.load(sys.stdin.buffer)))
elif hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)
