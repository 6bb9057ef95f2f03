"""What earlier releases pickled opens whole, and can be used in every way."""

import gzip
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from tests.stored.freeze import fit, outputs, split

FILES = {v: Path(__file__).with_name(f"version_{v}.pkl.gz") for v in (1, 2, 3)}
TABLES, ENTRIES = {}, {}
for version, file in FILES.items():
    TABLES[version], entries = pickle.loads(gzip.decompress(file.read_bytes()))
    ENTRIES |= {(version, name): entry for name, entry in entries.items()}
ESTIMATORS = [key for key in ENTRIES if key[1][0].isupper()]
INVERTIBLE = [k for k in ESTIMATORS if "Discretizer" in k[1] and "woe" not in k[1]]
OPEN_ALL = """
import gzip, pickle, sys
_, entries = pickle.load(gzip.open(sys.argv[1]))
assert "skmb" not in sys.modules
print(len([pickle.loads(stored) for stored, _ in entries.values()]))
"""


def opened(version, name):
    return pickle.loads(ENTRIES[version, name][0])


def assert_holds(found, expected):
    """A later release may give more keys, but none may go or change."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value)
    elif isinstance(expected, list) and None in expected:
        # pandas 2 spells an empty cell of text None, and pandas 3 NaN.
        assert [None if each != each else each for each in found] == expected
    else:
        np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("version", FILES)
def test_all_open_before_skmb_is_imported(version):
    printed = subprocess.check_output([sys.executable, "-c", OPEN_ALL, FILES[version]])
    assert int(printed) == sum(own == version for own, _ in ENTRIES)


@pytest.mark.parametrize(("version", "name"), ENTRIES)
def test_it_gives_what_it_gave(version, name):
    stored = opened(version, name)
    assert repr(stored)
    found = outputs(stored, opened(version, "BlanketSearch"), *split(TABLES[version]))
    assert_holds(found, ENTRIES[version, name][1])


@pytest.mark.parametrize(("version", "name"), ESTIMATORS)
def test_it_clones_and_fits_as_a_new_one_would(version, name):
    """Methods change between releases, so a refit need not give what was stored."""
    stored, (X, y) = opened(version, name), split(TABLES[version])
    fresh = clone(stored)
    assert fresh.get_params().keys() == stored.get_params().keys()
    assert stored._repr_html_()
    expected = outputs(fit(name, fresh, X, y), None, X, y)
    assert_holds(outputs(fit(name, stored, X, y), None, X, y), expected)


@pytest.mark.parametrize(("version", "name"), INVERTIBLE)
def test_a_discretizer_inverts_its_codes(version, name):
    stored = opened(version, name).set_output(transform="pandas")
    codes = stored.transform(split(TABLES[version])[0])
    assert stored.transform(stored.inverse_transform(codes)).equals(codes)
