"""Kernel regression of SPD matrices on points."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._matrices.divergences import riemann_distance
from .._matrices.generator import Phi
from .._support.arrays import (
    Floats,
    Reals,
    allocate,
    as_finite,
    as_matrices,
    as_number,
    as_output,
    as_positive,
    as_reals,
    as_weights,
    column_names,
    require_columns,
)
from .._support.estimator import Estimator, NotFittedError
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from . import lazy
from .baseline import Baseline
from .fit import Fit, KernelShape
from .training import as_samples, is_auto, kernels_to_try, means_to_try

T = TypeVar("T")


class Support(NamedTuple):
    """How well the samples support each prediction."""

    effective_size: Floats
    distance: Floats


class SPDRegressor(Estimator, Stored):
    """Predicts the SPD matrix at x as a generalized mean of the samples' matrices Pᵢ.

    The weights are πᵢ(x) ∝ sample_weightᵢ · N(x; xᵢ, h Sᵢ) (Eguchi, Nakamoto and Nishii). Each of
    `phi`, `kernel` and `bandwidth` that is "auto" is chosen by leave-one-out.

    Parameters
    ----------
    phi : "geometric", "harmonic", "arithmetic", a power, a Generator, or "auto"
        The mean; see `spdkernel.mean`. "auto" tries the three named ones.
    kernel : "isotropic", "matrix", "inverse", a (d, d) array, or "auto"
        Sᵢ: the identity, Pᵢ, Pᵢ⁻¹, or that array. "matrix" and "inverse" need d = p.
    bandwidth : float or "auto"
        h, a variance and not a standard deviation.
    degree : 0 or 1
        A local constant, or a local linear fit to log Pᵢ (geometric mean only).
    baseline : callable, optional
        A known field B, from points (m, d) to SPD matrices (m, p, p). What is smoothed is then
        B^(-1/2) P B^(-1/2).
    n_jobs : int
        Threads; -1 for every usable CPU. Results do not depend on it.
    progress : bool
        Whether fits and predictions show a tqdm bar.
    """

    _fit: Fit | None = None

    def __init__(
        self,
        phi: Phi = "geometric",
        kernel: str | ArrayLike = "auto",
        bandwidth: float | str = "auto",
        degree: int = 0,
        baseline: Baseline | None = None,
        n_jobs: int = -1,
        progress: bool = False,
    ) -> None:
        self.phi = phi
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.degree = degree
        self.baseline = baseline
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self,
        X: ArrayLike,
        P: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learns from points X, (n, d) or (n,), and their matrices P, (n, p, p).

        Samples with equal labels in `groups` are left out together. A fit that fails or is
        interrupted leaves the earlier fit whole.
        """
        phis = means_to_try(self.phi, self.degree)
        h = (
            None
            if is_auto(self.bandwidth)
            else as_number("bandwidth", self.bandwidth, positive=True)
        )
        samples = as_samples(X, P, sample_weight, groups, self.baseline, Jobs(self.n_jobs))
        kernels = kernels_to_try(self.kernel, samples.X.shape[1], samples.P.shape[1])
        self._fit = self._run("fit", Fit.choose, samples, phis, kernels, h, int(self.degree))
        return self

    @property
    def phi_(self) -> Phi:
        """The mean in use."""
        return self._fitted().phi

    @property
    def kernel_(self) -> KernelShape:
        """The kernel's shape in use."""
        return self._fitted().kernel

    @property
    def bandwidth_(self) -> float:
        """The bandwidth in use."""
        return self._fitted().bandwidth

    @property
    def limit_(self) -> str | None:
        """ "nearest" or "constant" if the search was best as h → 0 or h → ∞; otherwise None."""
        return self._fitted().limit

    @property
    def n_features_in_(self) -> int:
        """The number of predictors, d."""
        return int(self._fitted().samples.X.shape[1])

    def predict(self, Q: ArrayLike, out: Floats | None = None) -> Floats:
        """The matrices (..., p, p) at points Q, (..., d). A Dask array gives a Dask array.

        `out` is a C-contiguous float64 array, such as a memory map, to write to.
        """
        fit = self._fitted()
        if lazy.is_lazy(Q):
            return self._defer(
                fit, lazy.predict, _as_points(fit, "Q", Q, lambda _, array: array), out
            )
        Q = _as_points(fit, "Q", Q, as_reals)
        out = as_output(out, Q.shape[:-1] + fit.samples.P.shape[1:], Q)
        self._run("predict", fit.predict, Q, out)
        return out

    def predict_grid(self, *axes: ArrayLike, out: Floats | None = None) -> Floats:
        """The matrices at every combination of one 1-D axis per predictor: (n₁, ..., p, p).

        If an axis is a Dask array, the result is one too, with the axes' chunks.
        """
        fit = self._fitted()
        arrays: list[Any] = [
            axis if lazy.is_lazy(axis) else as_finite(f"axes[{k}]", axis)
            for k, axis in enumerate(axes)
        ]
        if len(axes) != fit.samples.X.shape[1] or any(axis.ndim != 1 for axis in arrays):
            raise ValueError(
                f"axes must be {fit.samples.X.shape[1]} 1-D arrays, one per predictor; got shapes "
                f"{[axis.shape for axis in arrays]}"
            )
        if any(map(lazy.is_lazy, arrays)):
            return self._defer(fit, lazy.predict_grid, arrays, out)
        out = as_output(out, (*map(len, arrays), *fit.samples.P.shape[1:]), *arrays)
        self._run("predict", fit.predict_grid, arrays, out)
        return out

    def weights(self, Q: ArrayLike) -> Floats:
        """The weights (..., n) of the samples at points Q. Some are negative if `degree=1`."""
        fit = self._fitted()
        Q = _as_points(fit, "Q", Q, as_reals)
        out = allocate((*Q.shape[:-1], len(fit.samples.X)))
        self._run("weights", fit.smoother.weights, Q, fit.bandwidth, out)
        return out

    def support(self, Q: ArrayLike) -> Support:
        """The effective sample size 1/Σπᵢ² at points Q, and the distance to the nearest sample.

        The distance is Euclidean, or Mahalanobis if `kernel` is an array. Samples of weight zero
        do not count.
        """
        fit = self._fitted()
        Q = _as_points(fit, "Q", Q, as_reals)
        sizes, distances = allocate(Q.shape[:-1]), allocate(Q.shape[:-1])
        self._run("support", fit.smoother.support, Q, fit.bandwidth, sizes, distances)
        return Support(sizes[()], distances[()])

    def loo_loss(self, bandwidths: ArrayLike | None = None) -> Floats:
        """Σ sample_weightᵢ · D_R(prediction without i, Pᵢ) at each bandwidth, or at `bandwidth_`.

        D_R is the squared affine-invariant distance. The mean and kernel are `phi_` and `kernel_`.
        """
        fit = self._fitted()
        fit.samples.require_others("loo_loss")
        h = as_positive("bandwidths", fit.bandwidth if bandwidths is None else bandwidths)
        out = allocate(h.shape)
        self._run("leave-one-out", fit.smoother.losses, h, out)
        return out[()]

    def loo_predict(self) -> Floats:
        """The prediction (n, p, p) at each sample, made without that sample's group."""
        fit = self._fitted()
        fit.samples.require_others("loo_predict")
        out = allocate(fit.samples.P.shape)
        self._run("leave-one-out", fit.predict_left_out, out)
        return out

    def score(self, X: ArrayLike, P: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Minus the mean of D_R between the predictions at X and P: higher is better."""
        predicted = self.predict(_as_points(self._fitted(), "X", X, as_finite))
        P = as_matrices("P", P)
        if P.shape != predicted.shape or not P.size:
            raise ValueError(
                f"P must have shape {predicted.shape}, and not be empty; got {P.shape}"
            )
        try:
            losses = np.ravel(riemann_distance(predicted, P, squared=True, n_jobs=self.n_jobs))
        except ValueError:
            _core.functions.require_definite("P", P, Jobs(self.n_jobs))  # Names the argument.
            raise
        if sample_weight is None:
            return -float(losses.mean())
        weights = as_weights("sample_weight", sample_weight, len(losses))
        return -float(np.average(losses, weights=weights / weights.max()))

    def _fitted(self) -> Fit:
        if self._fit is None:
            raise NotFittedError("this SPDRegressor is not fitted yet; call fit first")
        return self._fit

    def _run(self, title: str, work: Callable[..., T], *arguments: Any) -> T:
        if not self.progress:
            return work(*arguments, Jobs(self.n_jobs))
        with Jobs(self.n_jobs).shown(title) as jobs:
            return work(*arguments, jobs)

    def _defer(self, fit: Fit, build: Callable[..., Floats], queries: Any, out: Any) -> Floats:
        if out is not None:
            raise ValueError("out cannot be used with Dask arrays; use the result's store method")
        worker = SPDRegressor(n_jobs=1)
        worker._fit = fit
        return build(worker, queries, fit.samples.P.shape[1])

    def __sklearn_is_fitted__(self) -> bool:
        return self._fit is not None

    def _state(self) -> State:
        return {**vars(self), "_fit": self._fit and self._fit.state()}

    def _restore(self, state: State) -> None:
        stored = state.pop("_fit")
        vars(self).update(state, _fit=stored and Fit.from_state(stored, Jobs(state["n_jobs"])))


def _as_points(fit: Fit, name: str, given: Any, convert: Callable[[str, Any], Reals]) -> Reals:
    """Points as (..., d). With one predictor, a number or a flat list stands for points too."""
    require_columns(name, column_names(given), fit.samples.columns)
    d = fit.samples.X.shape[1]
    points = Q = convert(name, given)
    if d == 1 and Q.ndim <= 1 and (fit.samples.is_flat or Q.shape != (1,)):
        points = Q[..., None]
    if points.shape[-1:] != (d,):
        raise ValueError(f"{name} must have shape (..., {d}), like the fitted X; got {Q.shape}")
    return points
