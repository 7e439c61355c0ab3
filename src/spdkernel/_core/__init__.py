"""Chooses the compiled module that suits this CPU, and exposes its topics."""

import importlib
import os

from . import baseline

_TOPICS = ("functions", "means", "regression", "embeddings", "color")

# Only the baseline module may be asked: importing one that the CPU cannot run kills the process.
available = ["baseline", "avx2"] if baseline.cpu_has_avx2() else ["baseline"]


def use(name: str) -> None:
    """Sends later calls to the module built for one of the `available` instruction sets."""
    if name not in available:
        raise ValueError(f"the instruction set must be one of {available} here; got {name!r}")
    module = importlib.import_module(f".{name}", __name__)
    globals().update({topic: getattr(module, topic) for topic in _TOPICS}, instruction_set=name)


use(os.environ.get("SPDKERNEL_INSTRUCTION_SET") or available[-1])
