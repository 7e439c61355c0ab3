"""Runs NumPy code over many colours in blocks, whose temporary arrays stay in cache."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from numpy.typing import ArrayLike

from .._support.arrays import Floats, allocate, as_finite
from ._checks import as_lab

_BLOCK = 4096


def blocks(count: int) -> Iterator[slice]:
    return (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK))


def metric_in_blocks(lab: ArrayLike, metric: Callable[[Floats], Floats]) -> Floats:
    """Checks colours (..., 3), and applies a `metric` that takes (n, 3) to (n, 3, 3)."""
    lab = as_finite("lab", as_lab("lab", lab, measured=False))
    out = allocate((*lab.shape, 3))
    colors, matrices = lab.reshape(-1, 3), out.reshape(-1, 3, 3)
    for block in blocks(len(colors)):
        matrices[block] = metric(colors[block])
    return out
