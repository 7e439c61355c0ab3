"""Argument checks that the colour functions share."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import (
    Floats,
    Reals,
    as_finite,
    as_number,
    as_reals,
    as_weights,
    column_names,
    require_columns,
    require_not_negative,
)

Names = tuple[str, ...]

# The initials of the columns of other colour spaces, in any order.
_OTHER_SPACES = "lch", "luv", "xyz", "xyy", "rgb", "hsv", "hsl", "xy", "uv", "ch", "la", "lb", "lc"


def as_points(name: str, value: ArrayLike, *sizes: int) -> Reals:
    array = as_reals(name, value)
    if array.ndim == 0 or array.shape[-1] not in sizes:
        shapes = " or ".join(f"(..., {size})" for size in sizes)
        raise ValueError(f"{name} must have shape {shapes}; got {array.shape}")
    return array


def as_lab(
    name: str, value: ArrayLike, known: Names | None = None, *, measured: bool = True, size: int = 3
) -> Reals:
    """CIELAB colours (..., 3), refused if their columns, type or values show that they are not.

    `known` are the column names of the colours that these go with. Values tell nothing unless they
    are `measured`: a grid's corners are no real colours either. With `size` 2 they are a* and b*.
    Whether they are finite is left to the code that reads them.
    """
    array, found = as_points(name, value, size), column_names(value)
    require_columns(name, found, known)
    if found:
        expected, initials = "Lab"[-size:], _initials(found)
        is_shuffled = initials != list(expected.lower()) and set(initials) == set(expected.lower())
        if is_shuffled or names_another_space(found):
            raise ValueError(
                f"{name} has the columns {found}; they must be CIELAB's, in the order "
                f"{tuple(expected)}"
            )
    # The first colour clears nearly every call, at no cost.
    one = array[(0,) * (array.ndim - 1)].tolist() if array.size else [-1.0]
    may_be_unsigned = min(one) >= 0 and all(number.is_integer() for number in one)
    may_be_offset = measured and size == 3 and sum(one[1:]) > 130
    if (may_be_unsigned and np.asarray(value).dtype.kind == "u") or (
        may_be_offset and _has_offset_chroma(array)
    ):
        raise ValueError(
            f"{name} looks like CIELAB coded as unsigned integers, with grey at a = b = 128 (or "
            "32768); decode it first. For OpenCV's 8 bits: lab * [100 / 255, 1, 1] - [0, 128, 128]"
        )
    return array


def as_lab_pair(
    name1: str, value1: ArrayLike, name2: str, value2: ArrayLike
) -> tuple[Reals, Reals]:
    return as_lab(name1, value1), as_lab(name2, value2, column_names(value1))


def names_another_space(columns: Names) -> bool:
    return sorted(_initials(columns)) in map(sorted, _OTHER_SPACES)


def _initials(columns: Names) -> list[str]:
    """["l", "a", "b"] for "L*", "a*", "b*", and as well for "LAB_L", "LAB_A", "LAB_B"."""
    shared = next(
        (k for k, same in enumerate(zip(*columns, strict=False)) if len(set(same)) > 1), 0
    )
    return [column[shared : shared + 1].lower() for column in columns]


def _has_offset_chroma(lab: Reals) -> bool:
    """Whether most of these are too light or too vivid to be real, and all are positive."""
    lightness, a, b = np.moveaxis(lab, -1, 0)
    unreal = ((lightness > 105) & (a + b > 130)) | ((a > 110) & (b > 110))
    return bool(lab.min() >= 0 and lab.max() < 1 << 16 and unreal.mean() > 0.5)


def as_factor(name: str, value: float) -> float:
    """A formula's parametric factor, such as kL."""
    if not 0.01 <= (factor := as_number(name, value)) <= 100:
        raise ValueError(f"{name} is {factor:g}; it must lie between 0.01 and 100")
    return factor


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
