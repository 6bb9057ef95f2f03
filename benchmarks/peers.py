"""Run the peers that live in R. BNLEARN_RSCRIPT and PRAZNIK_RSCRIPT locate each."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd


def _rscript(package: str) -> str:
    return os.environ.get(f"{package.upper()}_RSCRIPT", "Rscript")


@cache
def installed(package: str) -> bool:
    """Return whether an R package can be run, and say so once if it cannot."""
    probe = [_rscript(package), "-e", f"library({package})"]
    found = shutil.which(probe[0])
    if found and subprocess.run(probe, capture_output=True).returncode == 0:
        return True
    print(f"Skipping {package}: point {package.upper()}_RSCRIPT at an R that has it.")
    return False


def run(package: str, script: str, data: pd.DataFrame, *arguments: str) -> str:
    """Return what a script in this folder prints, given the data as a CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        data.to_csv(path, index=False)
        command = [_rscript(package), Path(__file__).with_name(script), path]
        return subprocess.check_output([*command, *arguments], text=True)


def bnlearn(
    method: str, data: pd.DataFrame, discrete: bool, targets: Sequence[str] = ()
) -> tuple[list[tuple[str, str]], float]:
    """Return the pairs that bnlearn.R prints, and its seconds without reading data."""
    output = run("bnlearn", "bnlearn.R", data, method, str(discrete), *targets)
    seconds, *lines = output.splitlines()
    return [(a, b) for a, b in (line.split("\t") for line in lines)], float(seconds)
