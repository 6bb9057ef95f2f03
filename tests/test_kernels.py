"""Kernels run the code that is installed, however and wherever they are cached."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba
import pytest

import skmb
from skmb import _jit

FIT = (
    "import skmb; y = [0, 1] * 50; X = [[1, value] for value in y]; "
    "print(skmb.IAMB(criterion='table').fit(X, y).blanket_, skmb.__file__)"
)
INNER = """
from typing import NamedTuple
from skmb._jit import kernel
class Box(NamedTuple):
    value: int
@kernel
def inner(box):
    return box.value + {}
"""
OUTER = """
from skmb._jit import kernel
from skmb.{} import Box, inner
@kernel
def outer(box):
    return inner(box)
print(outer(Box(0)), sum(outer.stats.cache_hits.values()))
"""


@pytest.fixture
def copy(tmp_path):
    skip = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(Path(skmb.__file__).parent, tmp_path / "skmb", ignore=skip)


def run(code, copy, **variables):
    return subprocess.check_output(
        [sys.executable, "-B", "-c", code],
        cwd=copy.parent,
        env=os.environ | variables,
        text=True,
    )


def test_a_change_in_a_called_kernel_or_its_name_reaches_the_caller(copy):
    def result(module, number):
        (copy / f"{module}.py").write_text(INNER.format(number))
        (copy / "_outer.py").write_text(OUTER.format(module))
        return run("import skmb._outer", copy).split()

    (copy / "__init__.py").write_text("")
    assert result("_inner", 1) == ["1", "0"]
    assert run("import skmb._outer", copy).split() == ["1", "1"]
    assert result("_inner", 2) == ["2", "0"]
    (copy / "_inner.py").unlink()
    assert result("_renamed", 3) == ["3", "0"]


def test_an_install_with_nowhere_to_write_works(copy):
    # Permissions do not bind root, but a file in a folder's place does.
    for package in list(copy.rglob("__init__.py")):
        package.with_name("__pycache__").touch()
    blocked = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(copy / "__pycache__")
    )
    assert run(FIT, copy, **blocked).startswith(f"[1] {copy}")


@pytest.mark.parametrize("name", ["skmb.zip", "program.pyz"])
def test_an_install_in_a_zip_works(copy, name):
    made = shutil.make_archive(copy.with_name("made"), "zip", copy.parent, "skmb")
    archive = str(Path(made).rename(copy.with_name(name)))
    shutil.rmtree(copy)
    printed = run(FIT, copy, PYTHONPATH=archive, XDG_CACHE_HOME=str(copy.parent / "c"))
    assert printed.startswith(f"[1] {archive}")


EVERY_KERNEL = """
import numpy as np, pandas as pd, skmb
from scipy import sparse
rng = np.random.default_rng(0)
codes = pd.DataFrame(rng.integers(0, 3, (300, 70)))
y = codes[0] + codes[69] + rng.normal(size=300) > 2
mixed = codes.iloc[:, -20:].rename(columns=str).assign(x=y + rng.normal(size=300))
mixed["id"] = pd.Categorical(np.arange(300) % 100)
table = skmb.IAMB(criterion="table")
for X, weights in (codes, None), (codes, 1 + codes[5]), (sparse.csr_array(codes), None):
    print(table.fit(X, y, weights).scores_.round(9))
print(skmb.IAMB(discrete_features=range(20)).fit(mixed, y).scores_.round(6))
tall = pd.DataFrame(rng.integers(-1, 2, (20_000, 16)))
print(table.set_params(max_features=1).fit(tall, tall[3] > 0).scores_.round(9))
print(skmb.IAMB().fit(codes > 0, (codes[1] > 0) ^ (codes[2] > 0)).blanket_)
print(skmb.BlanketSearch().fit(mixed[["69", "68", "x"]], y).blanket_)
for rule in skmb.QuantileDiscretizer, skmb.MDLPDiscretizer, skmb.OptimalDiscretizer:
    print(rule().fit(mixed[["x"]], y).bin_edges_)
"""


def test_kernels_give_the_same_results_as_plain_python(capsys):
    exec(EVERY_KERNEL)
    plain = run(EVERY_KERNEL, Path(skmb.__file__).parent, NUMBA_DISABLE_JIT="1")
    assert plain == capsys.readouterr().out


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_is_told_once_of_compiling(terminal, monkeypatch, capsys):
    def twice(number):
        return 2 * number

    twice.__module__ = "skmb._jit"
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(_jit._WhileCompiling, "told", False)
    assert numba.njit(lambda: 1)() == 1
    assert capsys.readouterr().err == ""
    compiled = numba.njit(twice)
    assert (compiled(1), compiled(1.5)) == (2, 3)
    assert capsys.readouterr().err.count("compiling") == terminal
    assert gc.isenabled()


@pytest.mark.parametrize("stream", [None, SimpleNamespace(write=len, flush=list)])
def test_stderr_need_not_be_a_file(stream, monkeypatch):
    def twice(number):
        return 2 * number

    twice.__module__ = "skmb._jit"
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(_jit._WhileCompiling, "told", False)
    assert numba.njit(twice)(1) == 2
