"""Kernel regression of SPD matrices on points."""

from __future__ import annotations

import math
from datetime import timedelta
from typing import NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from .._matrices.generator import Phi
from .._support.arrays import (
    Floats,
    allocate,
    as_number,
    as_positive,
    as_reals,
)
from .._support.jobs import Jobs
from .._support.storage import State
from .baseline import Baseline, rebase
from .estimator import FieldEstimator
from .fit import Fit, KernelShape, is_auto, kernels_to_try, means_to_try
from .predictors import as_days
from .samples import as_samples


class Support(NamedTuple):
    """How well the samples support each prediction."""

    effective_size: Floats
    distance: Floats


class SPDRegressor(FieldEstimator):
    """Predicts the SPD matrix at x as a generalized mean of the samples' matrices Pᵢ.

    The weights are πᵢ(x) ∝ sample_weightᵢ · N(x; xᵢ, h Sᵢ) (Eguchi, Nakamoto and Nishii). Each of
    `phi`, `kernel` and `bandwidth` that is "auto" is chosen by leave-one-out.

    Parameters
    ----------
    phi : "geometric", "harmonic", "arithmetic", a power, a Generator, or "auto"
        The mean; see `spdkernel.mean`. "auto" tries the three named ones.
    kernel : "diagonal", "isotropic", "matrix", "inverse", a (d, d) array, or "auto"
        Sᵢ: a learned scale for each predictor, the identity, Pᵢ, Pᵢ⁻¹, or that array. "matrix" and
        "inverse" need d = p. "auto" is "diagonal" ("isotropic" for one predictor or a given
        bandwidth) unless one of those two is clearly better.
    bandwidth : float or "auto"
        h, a variance and not a standard deviation.
    degree : 0 or 1
        A local constant, or a local linear fit to log Pᵢ (geometric mean only).
    baseline : callable, optional
        A known field B, from points (m, d) to SPD matrices (m, p, p). What is smoothed is then
        B^(-1/2) P B^(-1/2).
    n_jobs : int or None
        Threads; -1 for every usable CPU. Results do not depend on it.
    progress : bool
        Whether fits and predictions show a tqdm bar.
    leave_out_radius : float or duration
        Leave-one-out also leaves out the samples within this Euclidean distance, in the units of
        X. It is for samples that share their noise, such as overlapping windows.
    """

    def __init__(
        self,
        phi: Phi = "geometric",
        kernel: str | ArrayLike = "auto",
        bandwidth: float | str = "auto",
        degree: int = 0,
        baseline: Baseline | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
        leave_out_radius: float | timedelta | np.timedelta64 = 0.0,
    ) -> None:
        self.phi = phi
        self.kernel = kernel
        self.bandwidth = bandwidth
        self.degree = degree
        self.baseline = baseline
        self.n_jobs = n_jobs
        self.progress = progress
        self.leave_out_radius = leave_out_radius

    def fit(
        self,
        X: ArrayLike,
        P: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        y: ArrayLike | None = None,
    ) -> Self:
        """Learns from points X, (n, d) or (n,), and their matrices P, (n, p, p).

        Samples with equal labels in `groups` are left out together; by default, those at
        the same point. A fit that fails or is interrupted leaves the earlier fit whole.
        """
        phis = means_to_try(self.phi, self.degree)
        h = (
            None
            if is_auto(self.bandwidth)
            else as_number("bandwidth", self.bandwidth, positive=True)
        )
        radius = as_number("leave_out_radius", as_days(self.leave_out_radius))
        if radius < 0:
            raise ValueError(f"leave_out_radius is {radius:g}; it cannot be negative")
        samples = as_samples(X, P, sample_weight, groups, self.baseline, Jobs(self.n_jobs), y)
        kernels = kernels_to_try(self.kernel, samples.X.shape[1], samples.P.shape[1], h)
        options = phis, kernels, h, int(self.degree), radius
        self._fit = self._run("fit", Fit.choose, samples, *options)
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
    def length_scales_(self) -> Floats | None:
        """The kernel's standard deviation along each predictor, if it is diagonal or isotropic."""
        fit = self._fitted()
        if str(fit.kernel) not in ("diagonal", "isotropic"):
            return None
        return np.multiply(fit.scales or [1.0] * fit.predictors.count, math.sqrt(fit.bandwidth))

    @property
    def limit_(self) -> str | None:
        """ "nearest" or "constant" if the search was best at its floor or as h → ∞; or None."""
        return self._fitted().limit

    def weights(self, Q: ArrayLike) -> Floats:
        """The weights (..., n) of the samples at points Q. Some are negative if `degree=1`."""
        fit = self._fitted()
        Q = as_reals("Q", fit.predictors.points("Q", Q))
        out = allocate((*Q.shape[:-1], len(fit.samples.X)))
        self._run("weights", fit.field.model.weights, Q, out)
        return out

    def support(self, Q: ArrayLike) -> Support:
        """The effective sample size 1/Σπᵢ² at points Q, and the distance to the nearest sample.

        The distance is Euclidean, or Mahalanobis if `kernel` is an array. Samples of weight zero
        do not count.
        """
        fit = self._fitted()
        Q = as_reals("Q", fit.predictors.points("Q", Q))
        sizes, distances = allocate(Q.shape[:-1]), allocate(Q.shape[:-1])
        is_euclidean = bool(fit.scales)
        self._run("support", fit.field.model.support, Q, is_euclidean, sizes, distances)
        return Support(sizes[()], distances[()])

    def loo_loss(self, bandwidths: ArrayLike | None = None) -> Floats:
        """Σ sample_weightᵢ · D_R(prediction without i, Pᵢ) at each bandwidth, or at `bandwidth_`.

        D_R is the squared affine-invariant distance. The mean and kernel are `phi_` and `kernel_`.
        """
        fit = self._fitted()
        fit.samples.require_others("loo_loss")
        h = as_positive("bandwidths", fit.bandwidth if bandwidths is None else bandwidths)
        out = allocate(h.shape)
        self._run("leave-one-out", fit.field.model.losses, h, out)
        return out[()]

    def loo_predict(self) -> Floats:
        """The prediction (n, p, p) at each sample, made without that sample's group."""
        fit = self._fitted()
        fit.samples.require_others("loo_predict")
        out = allocate(fit.samples.P.shape)
        self._run("leave-one-out", fit.field.model.predict_left_out, out, None)
        baseline, X = fit.samples.baseline, fit.samples.X
        return out if baseline is None else rebase(baseline, X, out, False, Jobs(self.n_jobs))

    def _fitted(self) -> Fit:
        return cast(Fit, super()._fitted())

    def _state(self) -> State:
        return {**vars(self), "_fit": self._fit and self._fit.state()}

    def _from_format_1(self, state: State) -> State:
        if state["_fit"]:
            samples = state["_fit"]["samples"]
            layout = {name: samples.pop(name) for name in ("is_flat", "columns")}
            samples["predictors"] = {"count": np.shape(samples["X"])[1], **layout}
            state["_fit"].update(scales=[], radius=0.0)
        return {**state, "leave_out_radius": 0.0}

    def _restore(self, state: State) -> None:
        stored = state.pop("_fit")
        vars(self).update(state, _fit=stored and Fit.from_state(stored, Jobs(state["n_jobs"])))
