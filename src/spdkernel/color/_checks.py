"""Argument checks that the colour functions share."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Reals, as_finite, as_reals, as_weights, require_not_negative


def as_points(name: str, value: ArrayLike, *sizes: int) -> Reals:
    array = as_reals(name, value)
    if array.ndim == 0 or array.shape[-1] not in sizes:
        shapes = " or ".join(f"(..., {size})" for size in sizes)
        raise ValueError(f"{name} must have shape {shapes}; got {array.shape}")
    return array


def as_magnitudes(name: str, value: ArrayLike, shape: tuple[int, ...]) -> Floats:
    """A number that is not negative for each pair, or one for them all."""
    array = as_finite(name, value)
    if array.ndim and array.shape != shape:
        raise ValueError(f"{name} must have shape {shape}, one per pair; got {array.shape}")
    require_not_negative(name, array)
    return array if array.shape == shape else np.full(shape, array)


def pair_weights(name: str, value: ArrayLike | None, shape: tuple[int, ...]) -> Floats:
    """One weight for each pair, flattened."""
    if value is None:
        return np.ones(math.prod(shape))
    return as_weights(name, as_magnitudes(name, value, shape).ravel(), math.prod(shape))
