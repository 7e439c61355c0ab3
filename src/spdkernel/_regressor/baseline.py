"""Smoothing relative to a known field B(x): R = B^(-1/2) P B^(-1/2), and back."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Reals, as_reals
from .._support.jobs import Jobs

Baseline = Callable[[Floats], ArrayLike]
Piece = tuple[int | slice, ...]

# `color` lists its ciede2000_metric here, with the function that checks its options.
COMPILED: list[tuple[Baseline, Callable[..., tuple[float, ...]]]] = []

_NUMBERS_AT_ONCE = 1 << 19  # Of matrix entries: a call's overhead vanishes, and they stay in cache.


def ciede2000_factors(baseline: Baseline | None) -> tuple[float, ...] | None:
    """kL, kC and kH if this is `color.ciede2000_metric` or a partial of it, which the core runs."""
    options: dict[str, Any] = {}
    if isinstance(baseline, functools.partial) and not baseline.args:
        options, baseline = baseline.keywords, baseline.func
    for function, read_factors in COMPILED:
        if baseline is function:
            return read_factors(**options)
    return None


def pieces(shape: tuple[int, ...], p: int, jobs: Jobs) -> Iterator[tuple[Piece, Jobs]]:
    """Cuts an array of p x p matrices into contiguous pieces, each with its share of progress."""
    if not shape:
        yield (), jobs
        return
    if not math.prod(shape):
        return
    limit, axis = max(1, _NUMBERS_AT_ONCE // p**2), 0
    while math.prod(shape[axis + 1 :]) > limit:
        axis += 1
    step = limit // math.prod(shape[axis + 1 :])
    counts = (*shape[:axis], -(-shape[axis] // step))
    total = math.prod(counts)
    for done, (*outer, k) in enumerate(np.ndindex(counts)):
        run = slice(k * step, min((k + 1) * step, shape[axis]))
        yield (*outer, run), jobs.part(done / total, (done + 1) / total)
        jobs.report((done + 1) / total)


def grid_points(axes: Sequence[Floats], piece: Piece) -> Floats:
    """The points of `grid[piece]`, with their coordinates on a last axis."""
    views = np.meshgrid(*axes, indexing="ij", copy=False)
    return np.stack([view[piece] for view in views], axis=-1)


def evaluate(
    baseline: Baseline, name: str, piece: Piece, points: Reals, p: int, jobs: Jobs
) -> Reals:
    """The checked matrices (m, p, p) at `points`, which are `name[piece]`."""
    rows = points.reshape(-1, points.shape[-1])

    def call(begin: int, end: int) -> ArrayLike:
        # A copy, so that the baseline cannot change the caller's points.
        return baseline(np.array(rows[begin:end], np.float64, order="C"))

    def check(begin: int, end: int) -> None:
        own = matrices[begin] if end - begin == 1 else matrices[begin:end]
        _core.functions.require_definite("its matrix", own, jobs.part(0, 0))

    def whole(attempt: Callable[[int, int], Any]) -> Any:
        try:
            return attempt(0, len(rows))
        except Exception as error:
            row, cause = _first_failure(attempt, len(rows), error)
        place = f"{name}{_index(piece, points.shape[:-1], row) or ''}" if row >= 0 else name
        if type(cause) is ValueError:
            raise ValueError(f"baseline({place}) failed: {cause}") from cause
        cause.add_note(f"baseline({place}) failed")
        raise cause

    with jobs.confining():
        matrices, shape = as_reals(f"baseline({name})", whole(call)), (len(rows), p, p)
    if matrices.shape not in (shape, shape[1:]):
        raise ValueError(f"baseline({name}) must have shape {shape}; got {matrices.shape}")
    matrices = np.broadcast_to(matrices, shape)
    whole(check)
    return matrices


def _first_failure(
    attempt: Callable[[int, int], object], count: int, error: Exception
) -> tuple[int, Exception]:
    """By bisection, the first row that fails alone, and how; row -1 if only many together do."""
    begin, end, cause = 0, count, error
    while end - begin > 1:
        middle = (begin + end) // 2
        for half in (begin, middle), (middle, end):
            try:
                attempt(*half)
            except Exception as found:
                (begin, end), cause = half, found
                break
        else:
            return -1, error
    return begin, cause


def _index(piece: Piece, shape: tuple[int, ...], row: int) -> list[int]:
    """The caller's index of a row of the piece, whose own leading axes are `shape`."""
    inner = [int(i) for i in np.unravel_index(row, shape)]
    return [k.start + inner.pop(0) if isinstance(k, slice) else k for k in piece] + inner


def rebase(baseline: Baseline, X: Floats, P: Floats, remove: bool, jobs: Jobs) -> Floats:
    """The matrices P at the samples X, with the baseline removed or restored."""
    if not callable(baseline):
        raise TypeError(f"baseline must be a function of points (m, d); got {baseline!r}")
    result, p = np.empty_like(P), P.shape[-1]
    for piece, part in pieces(P.shape[:1], p, jobs.part(0, 0)):
        B = evaluate(baseline, "X", piece, X[piece], p, part)
        _core.functions.rebase("P", P[piece], "baseline(X)", B, remove, result[piece], part)
    return result
