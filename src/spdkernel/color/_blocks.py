"""Runs NumPy code over many colours in blocks, whose temporary arrays stay in cache."""

from __future__ import annotations

from collections.abc import Callable

from numpy.typing import ArrayLike

from .._support.arrays import Floats, allocate, as_finite
from ._checks import as_lab

_BLOCK = 4096


def metric_in_blocks(lab: ArrayLike, metric: Callable[[Floats], Floats]) -> Floats:
    """Checks colours (..., 3), and applies a `metric` that takes (n, 3) to (n, 3, 3)."""
    lab = as_finite("lab", as_lab("lab", lab, measured=False))
    out = allocate((*lab.shape, 3))
    colors, matrices = lab.reshape(-1, 3), out.reshape(-1, 3, 3)
    for start in range(0, len(colors), _BLOCK):
        matrices[start : start + _BLOCK] = metric(colors[start : start + _BLOCK])
    return out
