"""Predictions as Dask arrays. Dask runs chunks side by side, so each uses one thread."""

from __future__ import annotations

import functools
import math
import pickle
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._support.arrays import Reals, allocate, as_finite, as_reals
from .._support.jobs import Jobs


class _Task:
    """Computes chunks. A process that is sent it with each chunk rebuilds the model only once."""

    def __init__(self, model: Any, item: tuple[int, ...], dtype: Any, order: Any) -> None:
        self.model, self.item, self.dtype, self.order = model, item, dtype, order

    @functools.cached_property
    def _pickled(self) -> bytes:
        import cloudpickle  # Dask's own, which also takes a lambda for a baseline.

        return bytes(cloudpickle.dumps((self.model, self.item, self.dtype, self.order)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load, (self._pickled,)

    def shared(self) -> Any:
        """One node of the graph, so that a cluster's worker receives it once."""
        import dask

        return dask.delayed(self, pure=False, traverse=False)

    def run(self, method: str, queries: Any, shape: tuple[int, ...]) -> Reals:
        out = allocate(shape + self.item, dtype=self.dtype)
        getattr(self.model._fit.field, method)(queries, out, self.order, Jobs(1))
        return out


@functools.lru_cache(maxsize=2)
def _load(pickled: bytes) -> _Task:
    return _Task(*pickle.loads(pickled))


def _predict(task: _Task, blocks: list[Any]) -> Reals:
    (points,) = blocks  # The predictors are in one chunk.
    return task.run("predict", as_reals("Q", points), points.shape[:-1])


def _predict_grid(task: _Task, *axes: Any) -> Reals:
    checked = [as_finite(f"axes[{k}]", axis) for k, axis in enumerate(axes)]
    return task.run("predict_grid", checked, tuple(map(len, axes)))


def _fitting(chunks: Sequence[tuple[int, ...]], task: _Task) -> list[tuple[int, ...]]:
    """The leading axes' chunks, cut from the first axis on until a result's chunk is not huge."""
    import dask

    limit = dask.utils.parse_bytes(dask.config.get("array.chunk-size"))
    size, chunks = math.prod(task.item) * np.dtype(task.dtype).itemsize, list(chunks)
    for k in range(len(chunks)):
        longest = max(1, limit // max(1, size * math.prod(map(max, chunks[k + 1 :]))))
        if max(chunks[k]) > longest:
            cut = (min(longest, n - at) for n in chunks[k] for at in range(0, n, longest))
            chunks[k] = tuple(cut)
        size *= max(chunks[k])
    return chunks


def _labels(axes: int) -> list[str]:
    return [f"axis {k}" for k in range(axes)]


def _blockwise(function: Any, task: _Task, axes: int, *indexed: Any) -> Any:
    import dask.array as da

    item = {f"item {k}": length for k, length in enumerate(task.item)}
    meta = np.empty((0,) * (axes + len(item)), task.dtype)
    options = {"new_axes": item, "meta": meta}
    return da.blockwise(function, (*_labels(axes), *item), task.shared(), None, *indexed, **options)


def predict(model: Any, Q: Any, item: tuple[int, ...], dtype: Any, order: Any) -> Reals:
    task, axes = _Task(model, item, dtype, order), Q.ndim - 1
    if not math.isnan(Q.size):
        Q = Q.rechunk(dict(enumerate(_fitting(Q.chunks[:-1], task))))
    result: Reals = _blockwise(_predict, task, axes, Q.rechunk({axes: -1}), (*_labels(axes), "d"))
    return result


def predict_grid(
    model: Any, axes: Sequence[Any], item: tuple[int, ...], dtype: Any, order: Any
) -> Reals:
    import dask.array as da

    task, arrays = _Task(model, item, dtype, order), [da.asarray(axis) for axis in axes]
    chunks = _fitting([axis.chunks[0] for axis in arrays], task)
    indexed = [
        part
        for k, axis in enumerate(arrays)
        for part in (axis.rechunk((chunks[k],)), (f"axis {k}",))
    ]
    result: Reals = _blockwise(_predict_grid, task, len(axes), *indexed)
    return result
