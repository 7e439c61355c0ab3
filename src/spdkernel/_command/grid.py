"""Predicts a CIELAB grid a few megabytes at a time, and writes it as .npy, .npz or .zarr."""

from __future__ import annotations

import io
import json
import math
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import cycle, product
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._matrices.packing import Order, pack
from .._regressor.estimator import FieldEstimator
from .._regressor.separable import grid_roots
from .._support.arrays import Floats
from .._support.files import replacing
from .._support.jobs import Jobs
from .gamut import Gamut

SUFFIXES = ".npy", ".npz", ".zarr"

_WHOLE_SPACE = (0, -128, -128), (100, 127, 127)
_DIMENSIONS = "L", "a", "b"
_BAND_BYTES = 2 << 20  # Small enough to stay in the cache until it is written.
_MOST_AT_ONCE = 4  # Of pieces being predicted. More threads than this share them.


class Variable(NamedTuple):
    """An array that arrives in consecutive pieces, each within one plane of L* if it has planes."""

    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    pieces: Iterable[NDArray[Any]]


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
        return cls(
            np.linspace(low, high, size).T.copy(), Gamut(gamut or "srgb"), np.dtype(dtype), order
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return (*map(len, self.axes), *((6,) if self.order else (3, 3)))

    def file_size(self, path: Path) -> int:
        """In bytes, but for the small arrays."""
        mask = 0 if path.suffix.lower() == ".npy" else math.prod(self.shape[:3])
        return math.prod(self.shape) * self.dtype.itemsize + mask

    @property
    def bands(self) -> list[slice]:
        """The rows of a* into which each plane of L* is cut."""
        size = self.shape[1]
        count = math.ceil(math.prod(self.shape[1:]) * self.dtype.itemsize / _BAND_BYTES)
        rows = math.ceil(size / count)
        return [slice(start, start + rows) for start in range(0, size, rows)]

    def pieces(self, estimator: FieldEstimator) -> Iterator[NDArray[Any]]:
        """Each band of each plane. Later ones are predicted meanwhile.

        A piece stays valid while the next one is in use, and no longer.
        """
        (L, a, b), bands = self.axes, self.bands
        field, threads = estimator._fitted().field, Jobs(estimator.n_jobs).threads()
        workers = min(threads, _MOST_AT_ONCE)
        jobs, ahead = Jobs(threads // workers), 2 * workers
        roots = grid_roots(field.baseline, [L, a, b], jobs)
        buffers = np.empty((ahead + 2, len(a[bands[0]]), *self.shape[2:]), self.dtype)

        def predict(out: NDArray[Any], k: int, rows: slice) -> NDArray[Any]:
            axes, out = [L[k : k + 1], a[rows], b], out[None, : len(a[rows])]
            field.predict_grid(axes, out, self.order, jobs, roots=roots and roots.band(k, rows))
            return out

        coming: deque[Future[NDArray[Any]]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for out, (k, rows) in zip(cycle(buffers), product(range(len(L)), bands)):
                coming.append(pool.submit(predict, out, k, rows))
                if len(coming) > ahead:
                    yield coming.popleft().result()
            for each in coming:
                yield each.result()

    def write(self, path: Path, pieces: Iterable[NDArray[Any]], model: str) -> None:
        """`model` describes what made the pieces."""
        inner = ("entry",) if self.order else ("row", "column")
        matrices = Variable(_DIMENSIONS + inner, self.shape, self.dtype, pieces)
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
    for piece in variable.pieces:
        file.write(piece.data)


class _WritingBehind(io.BufferedWriter):
    """Writes on another thread, so that `zipfile` can take the next piece's checksum meanwhile.

    Data must stay unchanged until the next call returns.
    """

    def __init__(self, path: Path, pool: ThreadPoolExecutor) -> None:
        super().__init__(io.FileIO(path, "w"))
        self._pool, self._last = pool, pool.submit(int)

    def write(self, data: Any) -> int:
        self._last.result()
        self._last = self._pool.submit(super().write, data)
        return memoryview(data).nbytes

    def tell(self) -> int:
        self._last.result()
        return super().tell()

    def seek(self, offset: int, whence: int = 0) -> int:
        self._last.result()
        return super().seek(offset, whence)

    def flush(self) -> None:
        self._last.result()
        super().flush()


def _write_npz(path: Path, variables: dict[str, Variable]) -> None:
    with (
        ThreadPoolExecutor(1) as pool,
        _WritingBehind(path, pool) as behind,
        zipfile.ZipFile(behind, "w") as archive,
    ):
        for name, variable in variables.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                _write_npy(file, variable)


def _write_zarr(path: Path, variables: dict[str, Variable], attributes: dict[str, str]) -> None:
    """Zarr format 2, uncompressed: a file of plain bytes for each chunk, described in JSON.

    The zarr package would copy each chunk, and take more memory than the pieces do.
    """
    documents: dict[str, Any] = {".zgroup": {"zarr_format": 2}, ".zattrs": attributes}
    for name, variable in variables.items():
        (path / name).mkdir(parents=True)
        shape = variable.shape
        chunk = (1, *shape[1:]) if len(shape) > 1 else shape
        pieces, size = iter(variable.pieces), math.prod(chunk)
        for k in range(shape[0] // chunk[0]):
            with (path / name / (str(k) + ".0" * (len(shape) - 1))).open("wb") as file:
                while file.tell() < size * variable.dtype.itemsize:
                    file.write(next(pieces).data)
        next(pieces, None)  # Lets the generator finish.
        documents[f"{name}/.zattrs"] = {"_ARRAY_DIMENSIONS": variable.dimensions}  # For xarray.
        documents[f"{name}/.zarray"] = {
            "zarr_format": 2,
            "shape": shape,
            "chunks": chunk,
            "dtype": variable.dtype.str,
            "order": "C",
            **dict.fromkeys(("compressor", "filters", "fill_value")),
        }
    consolidated = {"zarr_consolidated_format": 1, "metadata": documents}
    for name, document in {**documents, ".zmetadata": consolidated}.items():
        (path / name).write_text(json.dumps(document), "utf-8")
