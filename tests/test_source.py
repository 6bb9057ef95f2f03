"""Public objects have a lasting path, and tools still find their source."""

import inspect
import pickle
import subprocess
import sys

import pytest

import skmb
from tests.test_public import PUBLIC


@pytest.mark.parametrize("name", PUBLIC)
def test_inspect_finds_the_source(name):
    keyword = "class" if isinstance(PUBLIC[name], type) else "def"
    assert f"{keyword} {name.rpartition('.')[2]}" in inspect.getsource(PUBLIC[name])
    assert "._" not in PUBLIC[name].__module__


@pytest.mark.parametrize("name", PUBLIC)
def test_the_path_in_a_pickle_is_that_of_a_real_module(name):
    home = PUBLIC[name].__module__
    assert sys.modules[home].__name__ == home


def test_a_pickle_opens_before_skmb_is_imported():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    stored = pickle.dumps([skmb.IAMB(), skmb.QuantileDiscretizer])
    printed = subprocess.check_output([sys.executable, "-c", code], input=stored)
    assert printed.startswith(b"[IAMB(), <class 'skmb.discretization.")
