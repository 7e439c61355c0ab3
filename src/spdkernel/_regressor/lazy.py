"""Predictions as Dask arrays. Dask runs chunks side by side, so each uses one thread."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._support.arrays import Floats

if TYPE_CHECKING:
    from .regressor import SPDRegressor


def is_lazy(value: Any) -> bool:
    module = sys.modules.get("dask.array")  # Whoever holds a Dask array has imported it.
    return module is not None and isinstance(value, module.Array)


def _predict(points: Floats, model: SPDRegressor) -> Floats:
    return model.predict(points)


def _predict_grid(model: SPDRegressor, *axes: Floats) -> Floats:
    return model.predict_grid(*axes)


def _shared(model: SPDRegressor) -> Any:
    """One node of the graph, so that a worker receives the model once and not with each chunk."""
    import dask

    return dask.delayed(model, pure=False, traverse=False)


def predict(model: SPDRegressor, Q: Any, p: int) -> Any:
    """`model` is a copy that nobody else will refit; Q has shape (..., d)."""
    import dask.array as da

    leading = tuple(f"axis {k}" for k in range(Q.ndim - 1))
    return da.blockwise(
        _predict,
        (*leading, "row", "column"),
        *(Q.rechunk({Q.ndim - 1: -1}), (*leading, "predictor")),
        *(_shared(model), None),
        new_axes={"row": p, "column": p},
        concatenate=True,
        meta=np.empty((0,) * (Q.ndim + 1)),
    )


def predict_grid(model: SPDRegressor, axes: Sequence[Any], p: int) -> Any:
    import dask.array as da

    leading = [f"axis {k}" for k in range(len(axes))]
    indexed = [part for k, axis in enumerate(axes) for part in (da.asarray(axis), (leading[k],))]
    return da.blockwise(
        _predict_grid,
        (*leading, "row", "column"),
        *(_shared(model), None),
        *indexed,
        new_axes={"row": p, "column": p},
        meta=np.empty((0,) * (len(axes) + 2)),
    )
