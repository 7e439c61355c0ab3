"""What a release stored opens whole, and gives the outputs that it gave then."""

import pickle
import pickletools
from pathlib import Path

import numpy as np
import pytest

from tests.support.released import objects

STORED = pickle.loads(
    (Path(__file__).parents[1] / "data" / "released_format_1.pickle").read_bytes()
)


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


@pytest.mark.parametrize("name", STORED)
def test_new_pickles_name_public_paths_only(name):
    words = [word for _, word, _ in pickletools.genops(pickle.dumps(objects()[name][0]()))]
    paths = [word for word in words if isinstance(word, str) and word.startswith("spdkernel")]
    assert paths
    assert not [path for path in paths if "._" in path]
