import signal

import numpy as np
import pytest

from spdkernel import _core

# A shell starts a background job with Ctrl-C ignored, and its tests would then run for hours.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
