"""The pickled form of every public class: a public path, and plain values under a format number."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

FORMAT = 2

State = dict[str, Any]

# Pickles of format 1 name these modules. All that they took from them is at the top level.
_FORMAT_1_MODULES = (
    "_divergences",
    "_estimator",
    "_functions",
    "_generator",
    "_image",
    "_means",
    "_packing",
    "_riemann_mean",
)


def publish(module: str) -> None:
    """Makes pickles, and `help`, name this public module for the objects in its `__all__`."""
    namespace = sys.modules[module]
    for name in namespace.__all__:
        if callable(value := getattr(namespace, name)):
            value.__module__ = module
    if module == "spdkernel":
        sys.modules.update({f"{module}.{old}": namespace for old in _FORMAT_1_MODULES})


def _aligned(value: Any) -> Any:
    """An unpickled array may view the bytes of a message, at any offset."""
    if isinstance(value, dict):
        return {name: _aligned(each) for name, each in value.items()}
    return np.require(value, requirements="A") if isinstance(value, np.ndarray) else value


class Stored:
    """A subclass says what its state is, and repeats its constructor's checks on restoring it."""

    def _state(self) -> State:
        return dict(vars(self))

    def _from_format_1(self, state: State) -> State:
        return state

    def _restore(self, state: State) -> None:
        vars(self).update(state)

    def __getstate__(self) -> State:
        return {"format": FORMAT, **self._state()}

    def __setstate__(self, state: State) -> None:
        name, state = type(self).__name__, _aligned(state)
        found = state.pop("format", 1)  # Plain dataclasses were stored with no number.
        if found not in range(1, FORMAT + 1):
            raise ValueError(f"this {name} has format {found!r}; upgrade spdkernel to load it")
        try:
            self._restore(self._from_format_1(state) if found == 1 else state)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"this stored {name} is damaged: {cause}") from error
