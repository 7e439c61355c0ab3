"""Smoothing relative to a known field B(x): R = B^(-1/2) P B^(-1/2), and back."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Reals, as_reals
from .._support.jobs import Jobs

Baseline = Callable[[Floats], ArrayLike]
Piece = tuple[int | slice, ...]

_NUMBERS_AT_ONCE = 1 << 19  # Of matrix entries: a call's overhead vanishes, and they stay in cache.


def pieces(shape: tuple[int, ...], jobs: Jobs) -> Iterator[tuple[Piece, Jobs]]:
    """Cuts a stack of this shape into contiguous pieces, each with its share of the progress."""
    leading = shape[:-2]
    if not leading:
        yield (), jobs
        return
    limit, axis = max(1, _NUMBERS_AT_ONCE // shape[-1] ** 2), 0
    while math.prod(leading[axis + 1 :]) > limit:
        axis += 1
    if not math.prod(leading):
        return
    step = limit // math.prod(leading[axis + 1 :])
    counts = (*leading[:axis], -(-leading[axis] // step))
    total = math.prod(counts)
    for done, (*outer, k) in enumerate(np.ndindex(counts)):
        run = slice(k * step, min((k + 1) * step, leading[axis]))
        yield (*outer, run), jobs.part(done / total, (done + 1) / total)
        jobs.report((done + 1) / total)


def rebase(
    baseline: Baseline,
    name: str,
    piece: Piece,
    points: Reals,
    stack: Floats,
    remove: bool,
    jobs: Jobs,
) -> None:
    """Removes or restores the baseline in `stack`, in place. `points` are `name[piece]`."""
    index = ", ".join(f"{k.start}:{k.stop}" if isinstance(k, slice) else str(k) for k in piece)
    label = f"baseline({name}[{index}])" if piece else f"baseline({name})"
    # A copy, so that the baseline cannot change the caller's points.
    rows = np.array(points, np.float64, order="C").reshape(-1, points.shape[-1])
    matrices, expected = as_reals(label, baseline(rows)), (len(rows), *stack.shape[-2:])
    if matrices.shape not in (expected, expected[1:]):
        raise ValueError(f"{label} must have shape {expected}; got {matrices.shape}")
    matrices = np.broadcast_to(matrices, expected).reshape(stack.shape)
    _core.functions.rebase("prediction", stack, label, matrices, remove, stack, jobs.part(1, 1))
