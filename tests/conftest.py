import numpy as np
import pytest

from spdkernel import _core


@pytest.fixture(params=_core.available)
def instruction_set(request):
    """Runs a test on each compiled module that this CPU can run."""
    before = _core.instruction_set
    _core.use(request.param)
    yield request.param
    _core.use(before)


@pytest.fixture
def rng():
    return np.random.default_rng(20)
