"""Checks the type and shape of arguments. The core checks values as it reads them."""

from __future__ import annotations

import math
import numbers
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .jobs import Jobs, container_limits

Floats = NDArray[np.float64]
Reals = NDArray[np.floating[Any]]  # float64 or float32, with any strides: what the core can view.

_VIEWABLE = (np.dtype(np.float64), np.dtype(np.float32))


def first(name: str, where: NDArray[np.bool_]) -> tuple[str, tuple[int, ...]]:
    """The first place where a condition holds, as text like "X[3, 1]" and as an index."""
    index = tuple(int(i) for i in np.unravel_index(np.argmax(where), where.shape))
    return (f"{name}{list(index)}" if index else name), index


def require_unmasked(name: str, value: ArrayLike) -> None:
    if isinstance(value, np.ndarray) and np.any(mask := getattr(value, "mask", False)):
        raise ValueError(f"{first(name, np.asarray(mask))[0]} is masked; fill it or leave it out")


def as_reals(name: str, value: ArrayLike) -> Reals:
    """The argument as real numbers, copied only if the core cannot read it as it is."""
    if type(value) is np.ndarray and value.dtype in _VIEWABLE and value.flags.aligned:
        return value
    require_unmasked(name, value)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from None
    if array.dtype in _VIEWABLE:
        return array if array.flags.aligned else array.copy()
    if array.dtype.kind not in "fiub" and array.size:
        if array.dtype.kind == "O":
            wrong = np.vectorize(lambda x: not isinstance(x, numbers.Real), otypes=[bool])(array)
        else:
            wrong = array.imag != 0 if array.dtype.kind == "c" else np.ones(array.shape, bool)
        if array.dtype.kind != "O" or wrong.any():
            label, index = first(name, wrong)
            found = "complex" if array.dtype.kind == "c" else "not a number"
            raise TypeError(f"{label} is {found} ({array[index]!r}); every value must be real")
    return array.real.astype(np.float64)


def column_names(table: Any) -> tuple[str, ...] | None:
    """Those of a data frame, if they are text."""
    names = tuple(getattr(table, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def require_columns(
    name: str, found: tuple[str, ...] | None, known: tuple[str, ...] | None
) -> None:
    """Two data frames may name their columns differently, but not give one name two places."""
    if found and known and any(a != b and a in known for a, b in zip(found, known, strict=False)):
        raise ValueError(f"{name} has the columns {found}; they must be in the order {known}")


def as_finite(name: str, value: ArrayLike) -> Floats:
    """The argument as finite, C-ordered float64. It may be the caller's own array."""
    array = np.asarray(as_reals(name, value), np.float64, order="C")
    _core.functions.require_finite(name, array, 0, Jobs(1))
    return array


def as_matrices(name: str, value: ArrayLike) -> Reals:
    array = as_reals(name, value)
    if array.ndim < 2 or array.shape[-1] != array.shape[-2] or array.shape[-1] == 0:
        raise ValueError(
            f"{name} must have shape (..., p, p); got {array.shape}. "
            "For rows of distinct entries, see spdkernel.unpack"
        )
    return array


def as_stack(name: str, value: ArrayLike) -> Reals:
    array = as_matrices(name, value)
    if array.ndim != 3 or len(array) == 0:
        raise ValueError(f"{name} must have shape (n, p, p) with n >= 1; got {array.shape}")
    return array


def require_not_negative(name: str, array: Floats, subject: str = "it") -> None:
    if (array < 0).any():
        label, index = first(name, array < 0)
        raise ValueError(f"{label} is {array[index]:g}; {subject} cannot be negative")


def as_weights(name: str, value: ArrayLike, count: int) -> Floats:
    """One weight for each of `count` samples: none negative and not all zero."""
    weights = as_finite(name, value)
    if weights.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), one per sample; got {weights.shape}")
    require_not_negative(name, weights, "a weight")
    if not weights.any():
        raise ValueError(f"{name} is all zero; at least one weight must be positive")
    return weights


def as_positive(name: str, value: ArrayLike) -> Floats:
    array = as_finite(name, value)
    if (array <= 0).any():
        label, index = first(name, array <= 0)
        raise ValueError(f"{label} is {array[index]:g}; it must be positive")
    return array


def as_number(name: str, value: Any, *, positive: bool = False) -> float:
    if type(value) is float and math.isfinite(value) and value > 0:
        return value
    array = as_positive(name, value) if positive else as_finite(name, value)
    if array.ndim:
        raise ValueError(f"{name} must be one number; got shape {array.shape}")
    return float(array)


def common_shape(**shapes: tuple[int, ...]) -> tuple[int, ...]:
    """What the leading axes of these arguments broadcast to."""
    if len(distinct := set(shapes.values())) == 1:
        return distinct.pop()
    try:
        return np.broadcast_shapes(*distinct)
    except ValueError:
        found = " and ".join(f"{name} {shape}" for name, shape in shapes.items())
        raise ValueError(f"the leading axes of {found} do not broadcast") from None


def in_place(name: str, function: Callable[[Floats], ArrayLike]) -> Callable[[Floats], None]:
    """A caller's vectorised function, in the form that the core calls."""
    if not callable(function):
        raise TypeError(f"{name} must be callable; got {function!r}")

    def apply(values: Floats) -> None:
        result = as_reals(f"{name}(values)", function(values))
        if result.shape != values.shape:
            raise ValueError(
                f"{name} must work element by element: it turned shape {values.shape} "
                f"into {result.shape}"
            )
        values[...] = result

    return apply


def allocate(shape: tuple[int, ...]) -> Floats:
    """Memory for a result. Linux grants more than it has, and would kill the process later."""
    size = 8 * math.prod(shape)
    if size > 1 << 28:
        memory = min(
            os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
            *container_limits("memory.max"),
            *container_limits("memory/memory.limit_in_bytes"),
            1 << 62,
        )
        if size > memory:
            raise MemoryError(
                f"a result of shape {shape} needs {size / 1e9:.3g} GB, and there are "
                f"{memory / 1e9:.3g} GB of memory; work in parts, give a prediction a memory map "
                "as out=, or use Dask"
            )
    return np.empty(shape)


def as_output(out: Floats | None, shape: tuple[int, ...], *inputs: Reals) -> Floats:
    """The caller's `out=` if it can take a result of this shape, or new memory."""
    if out is None:
        return allocate(shape)
    if not isinstance(out, np.ndarray) or out.dtype != np.float64:
        raise TypeError(f"out must be a float64 array; got {getattr(out, 'dtype', type(out))}")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}; got {out.shape}")
    if not (out.flags.c_contiguous and out.flags.aligned and out.flags.writeable):
        raise ValueError("out must be writeable, aligned and C-contiguous")
    if any(np.may_share_memory(out, array) for array in inputs):
        raise ValueError("out overlaps the input; give it memory of its own")
    return out
