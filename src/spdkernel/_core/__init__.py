"""Chooses the compiled module that suits this CPU, and exposes its topics."""

import importlib.util
import os

from . import cpu

_TOPICS = ("functions", "means", "regression", "embeddings", "color")

# Importing a module that the CPU cannot run kills the process.
available = [
    name for name in cpu.instruction_sets.split() if importlib.util.find_spec(f".{name}", __name__)
]


def use(name: str) -> None:
    """Sends later calls to the module built for one of the `available` instruction sets."""
    if name not in available:
        raise ValueError(f"the instruction set must be one of {available} here; got {name!r}")
    module = importlib.import_module(f".{name}", __name__)
    globals().update({topic: getattr(module, topic) for topic in _TOPICS}, instruction_set=name)


use(os.environ.get("SPDKERNEL_INSTRUCTION_SET") or available[-1])
