"""What a release stored opens whole, and gives the outputs that it gave then."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.released import objects

STORED = pickle.loads((Path(__file__).parent / "data" / "released_format_1.pickle").read_bytes())


def assert_same(name, found):
    outputs = objects()[name][1]
    for actual, expected in zip(outputs(found), STORED[name][1], strict=True):
        np.testing.assert_allclose(actual, expected, 1e-9, 1e-12 * np.max(np.abs(expected)))


@pytest.mark.parametrize("name", STORED)
def test_format_1_opens(name):
    assert_same(name, pickle.loads(STORED[name][0]))


@pytest.mark.parametrize("name", STORED)
def test_it_is_stored_again_whole(name):
    assert_same(name, pickle.loads(pickle.dumps(pickle.loads(STORED[name][0]))))
