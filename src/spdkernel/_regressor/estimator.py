"""What every estimator of a matrix field does once it is fitted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .. import _core
from .._matrices.divergences import riemann_distance
from .._matrices.packing import Order
from .._support.arrays import (
    Reals,
    as_dtype,
    as_finite,
    as_matrices,
    as_output,
    as_weights,
    is_lazy,
)
from .._support.estimator import Estimator, NotFittedError
from .._support.jobs import Jobs
from .._support.storage import Stored
from . import lazy
from .field import Field
from .predictors import Predictors
from .samples import points_and_matrices

T = TypeVar("T")


class Fitted(Protocol):
    """The immutable result of a fit."""

    @property
    def field(self) -> Field: ...
    @property
    def predictors(self) -> Predictors: ...


class FieldEstimator(Estimator, Stored):
    """A subclass's `fit` sets `_fit` in one step, so that a failure leaves the earlier one."""

    n_jobs: int | None
    progress: bool
    _fit: Any = None  # Fitted

    @property
    def n_features_in_(self) -> int:
        """The number of predictors, d."""
        return self._fitted().predictors.count

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the predictors, if X was a data frame."""
        if (columns := self._fitted().predictors.columns) is None:
            raise AttributeError("feature_names_in_ exists only if X had named columns")
        return np.array(columns, object)

    def predict(
        self,
        Q: ArrayLike,
        out: Reals | None = None,
        dtype: DTypeLike | None = None,
        order: Order | None = None,
    ) -> Reals:
        """The matrices (..., p, p) at points Q, (..., d). A Dask array gives a Dask array.

        `dtype` is float64 or float32. With an `order`, as in `pack`, each matrix is a row of its
        p(p + 1)/2 distinct entries. `out` is a C-contiguous array to write to, such as a memory
        map.
        """
        fit = self._fitted()
        points = fit.predictors.points("Q", Q)
        item, dtype = _item(fit.field.p, out, dtype, order)
        if is_lazy(points):
            return lazy.predict(self._worker(out), points, item, dtype, order)
        out = as_output(out, points.shape[:-1] + item, points, dtype=dtype)
        self._run("predict", fit.field.predict, points, out, order)
        return out

    def predict_grid(
        self,
        *axes: ArrayLike,
        out: Reals | None = None,
        dtype: DTypeLike | None = None,
        order: Order | None = None,
    ) -> Reals:
        """The matrices at every combination of one 1-D axis per predictor: (n₁, ..., p, p).

        The options are those of `predict`. If an axis is a Dask array, the result is one too.
        """
        fit = self._fitted()
        arrays = fit.predictors.axes(axes)
        item, dtype = _item(fit.field.p, out, dtype, order)
        if any(map(is_lazy, arrays)):
            return lazy.predict_grid(self._worker(out), arrays, item, dtype, order)
        out = as_output(out, (*map(len, arrays), *item), *arrays, dtype=dtype)
        self._run("predict", fit.field.predict_grid, arrays, out, order)
        return out

    def score(
        self,
        X: ArrayLike,
        P: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        y: ArrayLike | None = None,
    ) -> float:
        """Minus the mean squared Riemannian distance from the predictions at X to P."""
        fit, jobs = self._fitted(), Jobs(self.n_jobs)
        X, P = points_and_matrices(X, P, y)
        points = as_finite("X", fit.predictors.points("X", X))
        P = as_matrices("P", P)
        shape = (*points.shape[:-1], fit.field.p, fit.field.p)
        if P.shape != shape or not P.size:
            raise ValueError(f"P must have shape {shape}, and not be empty; got {P.shape}")
        predicted = as_output(None, shape)
        self._run("score", fit.field.predict, points, predicted, None)
        try:
            losses = np.ravel(riemann_distance(predicted, P, squared=True, n_jobs=jobs.n_jobs))
        except ValueError:
            _core.functions.require_definite("P", P, jobs)  # Names the argument.
            raise
        if sample_weight is None:
            return -float(losses.mean())
        weights = as_weights("sample_weight", sample_weight, len(losses))
        return -float(np.average(losses, weights=weights / weights.max()))

    def _fitted(self) -> Fitted:
        if self._fit is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        fit: Fitted = self._fit
        return fit

    def _run(self, title: str, work: Callable[..., T], *arguments: Any) -> T:
        """Returns work(*arguments, jobs), under a progress bar if one was asked for."""
        if not self.progress:
            return work(*arguments, Jobs(self.n_jobs))
        with Jobs(self.n_jobs).shown(title) as jobs:
            return work(*arguments, jobs)

    def _worker(self, out: Reals | None) -> FieldEstimator:
        """A copy for Dask's chunks, which nobody will refit."""
        if out is not None:
            raise ValueError("out cannot be used with Dask arrays; use the result's store method")
        worker = object.__new__(type(self))
        vars(worker).update(vars(self), n_jobs=1, progress=False)
        return worker

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None


def _item(p: int, out: Any, dtype: Any, order: Order | None) -> tuple[tuple[int, ...], Any]:
    """The shape and the type of one prediction."""
    if dtype is None and getattr(out, "dtype", None) == np.float32:
        dtype = np.float32
    return (p, p) if order is None else (p * (p + 1) // 2,), as_dtype(dtype)
