"""Chooses the width for `smooth_image` by Stein's unbiased estimate of the error (SURE).

For Y = log P, smoothed with weights S, the squared error is about ‖SY − Y‖² + 2 v trace S, less a
constant, where v is the noise of a voxel. Leave-one-out would smooth too much: it finds the best
width for a voxel that is missing, whereas here each voxel is its own best witness.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from .._matrices.functions import logm
from .._support.arrays import Floats, Reals

# From an image, its widths in voxels, a mask or None, and a power, to the smoothed matrices inside.
Smooth = Callable[[Reals, Floats, NDArray[np.bool_] | None, float], Floats]

_FINEST = 0.3  # In voxels. A neighbour then has 0.4% of the voxel's own weight.


def _noise(logs: Floats, mask: NDArray[np.bool_]) -> float | None:
    """The variance left by a second difference along every axis, which removes a smooth field.

    A difference is skipped where the mask is too thin to leave many voxels with one. If all are,
    the result is None.
    """
    values = np.full((*mask.shape, logs[0].size), np.nan)
    values[mask] = logs.reshape(len(logs), -1)
    orders = [0] * mask.ndim
    for axis in [*range(mask.ndim)] * 2:
        differences = np.diff(values, axis=axis)
        if np.isfinite(differences[..., 0]).sum() > 0.1 * len(logs):
            values = differences
            orders[axis] += 1
    gain = math.prod(math.comb(2 * order, order) for order in orders)
    return float(np.nanmean(np.vecdot(values, values))) / gain if any(orders) else None


def _own_weights(smooth: Smooth, sigmas: Floats, mask: NDArray[np.bool_]) -> Floats:
    """Sᵢᵢ: one over the sum of the Gaussian on the whole image, times the mask's share of it."""
    sums = []
    for length, sigma in zip(mask.shape, sigmas, strict=True):
        one_side = np.exp(-0.5 * (np.arange(length) / sigma) ** 2).cumsum()
        sums.append(one_side + one_side[::-1] - 1)
    totals: Floats = functools.reduce(np.multiply.outer, sums)[mask]
    if not mask.all():
        totals *= smooth(1.0 + mask[..., None, None], sigmas, None, 1)[mask.ravel(), 0, 0] - 1
    return 1 / totals


def best_sigmas(
    smooth: Smooth, P: Reals, mask: NDArray[np.bool_], spacing: Floats, n_jobs: int
) -> Floats:
    """One width in the units of `spacing`, returned in voxels for each axis."""

    def smoothed_logs(sigmas: Floats) -> Floats:
        return logm(smooth(P, sigmas, None if mask.all() else mask, 0), n_jobs=n_jobs)

    logs = smoothed_logs(np.zeros(mask.ndim))
    finest = spacing[np.greater(mask.shape, 1)].min(initial=np.inf)

    def widths(octave: float) -> Floats:
        return np.asarray(_FINEST * finest * 2**octave / spacing)

    def squares(octave: float) -> float:
        changes = smoothed_logs(widths(octave)) - logs
        return float(np.vdot(changes, changes))

    def freedom(octave: float) -> float:
        """‖I − S‖², or `squares` for noise of v = 1. A squared Gaussian is half an octave finer."""
        own, finer = (_own_weights(smooth, widths(each), mask) for each in (octave, octave - 0.5))
        return float(np.sum(1 - 2 * own + own**2 / finer))

    start, noise = 0.0, _noise(logs, mask)
    if noise is None and len(logs) > 1:
        # Few voxels touch. The noise is what the least width that joins many of them removes.
        joined = next(each for each in itertools.count(0.0, 0.5) if freedom(each) > 0.1 * len(logs))
        start, noise = joined - 1, squares(joined) / freedom(joined)
    if not noise:
        return np.zeros(mask.ndim)

    @functools.cache
    def risk(octave: float) -> float:
        return squares(octave) + 2 * noise * float(_own_weights(smooth, widths(octave), mask).sum())

    best = next(
        octave
        for octave in itertools.count(start, 0.5)
        if (widths(octave) > mask.shape).all() or risk(octave + 0.5) >= risk(octave)
    )
    for step in 0.25, 0.125:
        best = min(best, best - step, best + step, key=risk)
    return widths(best) if risk(best) < 2 * noise * len(logs) else np.zeros(mask.ndim)
