"""Checks the type and shape of arguments. The core checks values as it reads them."""

from __future__ import annotations

import itertools
import math
import numbers
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .jobs import Jobs, usable_memory

Floats = NDArray[np.float64]
Reals = NDArray[np.floating[Any]]  # float64 or float32, with any strides: what the core can view.

_VIEWABLE = (np.dtype(np.float64), np.dtype(np.float32))


def first(name: str, where: NDArray[np.bool_]) -> tuple[str, tuple[int, ...]]:
    """The first place where a condition holds, as text like "X[3, 1]" and as an index."""
    index = tuple(int(i) for i in np.unravel_index(np.argmax(where), where.shape))
    return (f"{name}{list(index)}" if index else name), index


def is_lazy(value: Any) -> bool:
    module = sys.modules.get("dask.array")  # Whoever holds a Dask array has imported it.
    return module is not None and isinstance(value, module.Array)


def _computed(value: Any) -> Any:
    """`np.asarray` would compute a Dask array too, but drop its mask."""
    return value.compute() if is_lazy(value) else value


def _masks(value: Any, index: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Each mask that hides something in an array or in nested lists of arrays, with its place."""
    if isinstance(value, list | tuple):
        if not set(map(type, value)) <= {float, int}:
            for k, item in enumerate(value):
                yield from _masks(_computed(item), (*index, k))
    elif isinstance(value, np.ndarray) and hasattr(value, "mask") and value.mask.any():
        yield index, value.mask


def require_unmasked(name: str, value: ArrayLike) -> None:
    for index, mask in _masks(_computed(value)):
        place = [*index, *first(name, mask)[1]]
        raise ValueError(f"{name}{place or ''} is masked; fill it or leave it out")


def split_mask(name: str, value: ArrayLike) -> tuple[Reals, NDArray[np.bool_] | None]:
    """For a call that may ignore masked entries: the numbers, and where any are masked."""
    value = _computed(value)
    if not (masks := list(_masks(value))):
        return as_reals(name, value), None
    array = as_reals(name, np.asarray(value))
    hidden = np.zeros(array.shape, bool)
    for index, mask in masks:
        hidden[index] = mask
    return array, hidden


def as_reals(name: str, value: ArrayLike) -> Reals:
    """The argument as real numbers, copied only if the core cannot read it as it is."""
    if type(value) is np.ndarray and value.dtype in _VIEWABLE and value.flags.aligned:
        return value
    value = _computed(value)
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
    is_single = array.dtype.kind == "f" and array.itemsize <= 4  # Checks follow the precision.
    return array.real.astype(np.float32 if is_single else np.float64)


def column_names(table: Any, *, may_be_row: bool = True) -> tuple[str, ...] | None:
    """Those of a pandas, polars or pyarrow table, or of one pandas row, if they are text.

    Where a 1-D argument is a column of samples, its labels name no columns: `may_be_row=False`.
    """
    if hasattr(table, "iloc"):  # pandas would answer to any other name with a column of that name.
        labels = table.columns if table.ndim == 2 else table.index if may_be_row else ()
    else:
        labels = getattr(table, "column_names", None) or getattr(table, "columns", ())
    names = tuple(labels)
    return names if names and all(isinstance(name, str) for name in names) else None


def require_columns(
    name: str, found: tuple[str, ...] | None, known: tuple[str, ...] | None
) -> None:
    """Two tables may name their columns differently, but not give one name two places."""
    if found and known and any(a != b and a in known for a, b in zip(found, known, strict=False)):
        raise ValueError(f"{name} has the columns {found}; they must be in the order {known}")


def require_same_columns(**tables: Any) -> None:
    """`require_columns` between all the arguments of one call. Any may be a row, or an array."""
    names = {name: column_names(table) for name, table in tables.items()}
    for earlier, later in itertools.combinations(names, 2):
        require_columns(later, names[later], names[earlier])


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


def as_dtype(dtype: DTypeLike | None) -> np.dtype[Any]:
    """The number type of a result. None stands for float64."""
    if (found := np.dtype(dtype)) not in _VIEWABLE:
        raise TypeError(f"dtype must be float64 or float32; got {found}")
    return found


def allocate(shape: tuple[int, ...], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Memory for a result. Linux grants more than it has, and would kill the process later."""
    dtype = as_dtype(dtype)
    size = dtype.itemsize * math.prod(shape)
    if size > 1 << 28 and size > (memory := usable_memory()):
        raise MemoryError(
            f"a result of shape {shape} needs {size / 1e9:.3g} GB, and there are "
            f"{memory / 1e9:.3g} GB of memory; work in parts, give a prediction a memory map "
            "as out=, or use Dask"
        )
    return np.empty(shape, dtype)


def as_output(
    out: Reals | None, shape: tuple[int, ...], *inputs: Reals, dtype: DTypeLike | None = None
) -> NDArray[Any]:
    """The caller's `out=` if it can take a result of this shape and type, or new memory."""
    if out is None:
        return allocate(shape, dtype)
    dtype = as_dtype(dtype)
    if not isinstance(out, np.ndarray) or out.dtype != dtype:
        raise TypeError(f"out must be a {dtype} array; got {getattr(out, 'dtype', type(out))}")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}; got {out.shape}")
    if not (out.flags.c_contiguous and out.flags.aligned and out.flags.writeable):
        raise ValueError("out must be writeable, aligned and C-contiguous")
    if any(np.may_share_memory(out, array) for array in inputs):
        raise ValueError("out overlaps the input; give it memory of its own")
    return out
