"""Predicts a CIELAB grid one plane of L* at a time, and writes it as .npy, .npz or .zarr."""

from __future__ import annotations

import json
import math
import zipfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._matrices.packing import Order, pack
from .._regressor.estimator import FieldEstimator
from .._support.arrays import Floats
from .._support.files import replacing
from .gamut import Gamut

SUFFIXES = ".npy", ".npz", ".zarr"

_WHOLE_SPACE = (0, -128, -128), (100, 127, 127)
_DIMENSIONS = "L", "a", "b"


class Variable(NamedTuple):
    """An array that arrives in equal chunks along its first axis."""

    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    chunks: Iterable[NDArray[Any]]


@dataclass
class Grid:
    axes: Floats  # (3, size): L*, a* and b*.
    gamut: Gamut
    dtype: np.dtype[Any]
    order: Order | None  # None for whole 3 × 3 matrices.

    @classmethod
    def spanning(cls, size: int, gamut: str | None, dtype: str, order: Order | None) -> Grid:
        """Without a gamut it spans all of CIELAB, and its mask marks sRGB."""
        low, high = Gamut(gamut).bounds() if gamut else _WHOLE_SPACE
        return cls(np.linspace(low, high, size).T, Gamut(gamut or "srgb"), np.dtype(dtype), order)

    @property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.axes), *((6,) if self.order else (3, 3)))

    def file_size(self, path: Path) -> int:
        """In bytes, but for the small arrays."""
        mask = 0 if path.suffix.lower() == ".npy" else math.prod(self.shape[:3])
        return math.prod(self.shape) * self.dtype.itemsize + mask

    def planes(self, field: FieldEstimator) -> Iterator[NDArray[Any]]:
        """Each plane is valid until the next is asked for. That one is predicted meanwhile."""
        L, a, b = self.axes
        buffers = np.empty((2, 1, *self.shape[1:]), self.dtype)

        def predict(k: int) -> Any:
            out = buffers[k % 2]
            return field.predict_grid(L[k : k + 1], a, b, out=out, order=self.order)

        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(predict, 0)
            for k in range(1, len(L)):
                plane, coming = coming.result(), pool.submit(predict, k)
                yield plane
            yield coming.result()

    def write(self, path: Path, planes: Iterable[NDArray[Any]], model: str) -> None:
        """`model` describes what made the planes."""
        inner = ("entry",) if self.order else ("row", "column")
        matrices = Variable(_DIMENSIONS + inner, self.shape, self.dtype, planes)
        L, a, b = self.axes
        masks = (self.gamut.contains(each, a[:, None], b)[None] for each in L)
        variables = {
            "matrices": matrices,
            "in_gamut": Variable(_DIMENSIONS, self.shape[:3], np.dtype(bool), masks),
            **{name: _whole(axis, name) for name, axis in zip(_DIMENSIONS, self.axes, strict=True)},
        }
        if self.order:
            numbers = pack([[11, 12, 13], [12, 22, 23], [13, 23, 33]], self.order)
            variables["entry"] = _whole([f"g{number:.0f}" for number in numbers], "entry")
        attributes = {"order": str(self.order), "gamut": self.gamut.name, "model": model}
        with replacing(path) as new:
            if path.suffix.lower() == ".zarr":
                _write_zarr(new, variables, attributes)
            elif path.suffix.lower() == ".npz":
                _write_npz(new, variables | {key: _whole(text) for key, text in attributes.items()})
            else:
                with new.open("wb") as file:
                    _write_npy(file, matrices)


def _whole(values: Any, *dimensions: str) -> Variable:
    array = np.array(values, order="C")
    return Variable(dimensions, array.shape, array.dtype, [array])


def _write_npy(file: IO[bytes], variable: Variable) -> None:
    # Plain writes, because the pages of a memory map count as the process's memory, and a full
    # disk then ends it with a bus error.
    header = {"descr": variable.dtype.str, "fortran_order": False, "shape": variable.shape}
    np.lib.format.write_array_header_1_0(file, header)
    for chunk in variable.chunks:
        file.write(chunk.data)


def _write_npz(path: Path, variables: dict[str, Variable]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, variable in variables.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                _write_npy(file, variable)


def _write_zarr(path: Path, variables: dict[str, Variable], attributes: dict[str, str]) -> None:
    """Zarr format 2, uncompressed: a file of plain bytes for each chunk, described in JSON.

    The zarr package would copy each chunk, and take more memory than the planes do.
    """
    documents: dict[str, Any] = {".zgroup": {"zarr_format": 2}, ".zattrs": attributes}
    for name, variable in variables.items():
        (path / name).mkdir(parents=True)
        for k, chunk in enumerate(variable.chunks):
            (path / name / (str(k) + ".0" * (chunk.ndim - 1))).write_bytes(chunk.data)
        documents[f"{name}/.zattrs"] = {"_ARRAY_DIMENSIONS": variable.dimensions}  # For xarray.
        documents[f"{name}/.zarray"] = {
            "zarr_format": 2,
            "shape": variable.shape,
            "chunks": chunk.shape,
            "dtype": variable.dtype.str,
            "order": "C",
            **dict.fromkeys(("compressor", "filters", "fill_value")),
        }
    consolidated = {"zarr_consolidated_format": 1, "metadata": documents}
    for name, document in {**documents, ".zmetadata": consolidated}.items():
        (path / name).write_text(json.dumps(document), "utf-8")
