"""The memory that a call needs, measured in a process of its own (Linux)."""

import subprocess
import sys

PROGRAM = """
import re, pathlib
import numpy as np
import spdkernel as sk
rng = np.random.default_rng(0)
def status(key):
    text = pathlib.Path("/proc/self/status").read_text()
    return 1024 * int(re.search(key + r":\\s*(\\d+)", text)[1])
{setup}
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = status("VmRSS")
result = {call}
print(status("VmHWM") - before - getattr(result, "nbytes", 0))
"""


def extra_megabytes(setup: str, call: str) -> float:
    """The peak resident memory of the expression `call`, beyond its input and its result."""
    program = PROGRAM.format(setup=setup, call=call)
    return max(0, int(subprocess.check_output([sys.executable, "-c", program]))) / 1e6
