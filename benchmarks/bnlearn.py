"""Run bnlearn's learners in R, which BNLEARN_RSCRIPT locates."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

RSCRIPT = os.environ.get("BNLEARN_RSCRIPT", "Rscript")


@cache
def installed() -> bool:
    """Return whether bnlearn can be run, and say so once if it cannot."""
    probe = [RSCRIPT, "-e", "library(bnlearn)"]
    if (
        shutil.which(RSCRIPT)
        and not subprocess.run(probe, capture_output=True).returncode
    ):
        return True
    print("Skipping bnlearn: not installed. Point BNLEARN_RSCRIPT at an R that has it.")
    return False


def learn(
    method: str, data: pd.DataFrame, discrete: bool, targets: Sequence[str] = ()
) -> tuple[list[tuple[str, str]], float]:
    """Return the pairs that bnlearn.R prints, and its seconds without reading data."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        data.to_csv(path, index=False)
        script = Path(__file__).with_suffix(".R")
        command = [RSCRIPT, str(script), method, str(path), str(discrete), *targets]
        output = subprocess.check_output(command, text=True)
    seconds, *lines = output.splitlines()
    return [(a, b) for a, b in (line.split("\t") for line in lines)], float(seconds)
