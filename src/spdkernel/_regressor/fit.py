"""A fitted kernel regression: plain state, and the compiled model that is rebuilt from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._matrices.generator import Phi, for_core, resolve
from .._support.arrays import Floats, as_finite, as_number, as_reals
from .._support.jobs import Jobs
from .._support.storage import State
from .field import Field
from .predictors import Predictors
from .samples import Samples, sites

KernelShape = str | Floats

KERNELS = ("isotropic", "diagonal", "matrix", "inverse")
_MOST_LINEAR_PREDICTORS = 256


def is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def means_to_try(phi: Phi, degree: int) -> list[Phi]:
    if degree not in (0, 1):
        raise ValueError(f"degree must be 0 (local constant) or 1 (local linear); got {degree!r}")
    if is_auto(phi):
        return ["geometric"] if degree else ["geometric", "harmonic", "arithmetic"]
    if resolve(phi) != 0 and degree:
        raise ValueError(
            f'degree=1 needs phi="geometric", the only mean that stays positive definite under '
            f"negative weights; got phi={phi!r}"
        )
    return [phi]


def kernels_to_try(kernel: str | ArrayLike, d: int, p: int, h: float | None) -> list[KernelShape]:
    """The first is the one to beat."""
    if is_auto(kernel):
        # A bandwidth that is given is in the units of X, which "diagonal" would rescale.
        return ["diagonal" if d > 1 and h is None else "isotropic", *KERNELS[2:] * (d == p)]
    if isinstance(kernel, str) and kernel in KERNELS:
        if kernel in KERNELS[2:] and d != p:
            raise ValueError(
                f"kernel={kernel!r} needs as many predictors as P has rows; got d = {d} and "
                f'p = {p}. Use "diagonal", "isotropic" or a ({d}, {d}) array'
            )
        return [kernel]
    metric = None if isinstance(kernel, str) else as_finite("kernel", kernel).copy()
    if metric is None or metric.shape != (d, d):
        raise ValueError(
            f'kernel must be "auto", one of {list(KERNELS)} or a ({d}, {d}) array; got {kernel!r}'
        )
    metric.flags.writeable = False
    return [metric]


def _are_levels(site_numbers: Floats, weights: Floats | None) -> bool:
    """Whether there are so few sites, so often repeated, that they are the levels of a factor."""
    used = site_numbers if weights is None else site_numbers[weights > 0]
    count = len(np.unique(used))
    return count <= 2 or count**3 <= len(used)


@dataclass(frozen=True, eq=False)
class Fit:
    samples: Samples  # Its groups are those that are left out together, given or not.
    phi: Phi
    kernel: KernelShape
    scales: list[float]  # Of the diagonal kernel, with a geometric mean of 1.
    bandwidth: float
    degree: int
    radius: float
    limit: str | None
    field: Field

    @classmethod
    def choose(
        cls,
        samples: Samples,
        phis: Sequence[Phi],
        kernels: Sequence[KernelShape],
        bandwidth: float | None,
        degree: int,
        radius: float,
        jobs: Jobs,
    ) -> Fit:
        """The best by leave-one-out, if there is anything to choose."""
        numbers, are_levels = sites(samples.X), False
        site_numbers = None if numbers is None else numbers.astype(np.float64)
        if site_numbers is not None:
            are_levels = _are_levels(site_numbers, samples.weights)
            if samples.groups is None and not are_levels:
                # A new point has no twin among the samples, so a left-out one must have none.
                samples = replace(samples, groups=site_numbers)
        if bandwidth is None or str(kernels[0]) == "diagonal":
            samples.require_others('choosing the bandwidth ("auto") or the scales ("diagonal")')
        elif not samples.has_others():
            phis, kernels = phis[:1], kernels[:1]
        return cls._build(
            samples, phis, kernels, [], bandwidth, degree, radius, jobs, site_numbers, are_levels
        )

    @classmethod
    def _build(
        cls,
        samples: Samples,
        phis: Sequence[Phi],
        kernels: Sequence[KernelShape],
        scales: list[float],
        bandwidth: float | None,
        degree: int,
        radius: float,
        jobs: Jobs,
        site_numbers: Floats | None = None,
        are_levels: bool = False,
    ) -> Fit:
        if degree and (d := samples.X.shape[1]) > _MOST_LINEAR_PREDICTORS:
            raise ValueError(
                f"X has {d} predictors, and degree=1 allows {_MOST_LINEAR_PREDICTORS}: it solves "
                "a system of that size at every query"
            )
        covariance = None if isinstance(kernels[0], str) else kernels[0]
        model, best, name, scales, bandwidth, limit = _core.regression.fit(
            *(samples.X, samples.P, samples.residuals, samples.weights, samples.groups),
            *(site_numbers, are_levels, radius, [for_core(phi) for phi in phis]),
            [kernel if isinstance(kernel, str) else "isotropic" for kernel in kernels],
            *(covariance, scales, bandwidth, degree, jobs),
        )
        field = Field(model, samples.P.shape[1], samples.baseline)
        kernel = name if covariance is None else covariance
        return cls(samples, phis[best], kernel, scales, bandwidth, degree, radius, limit, field)

    @property
    def predictors(self) -> Predictors:
        return self.samples.predictors

    def state(self) -> State:
        plain = {name: value for name, value in vars(self).items() if name != "field"}
        return {**plain, "samples": self.samples.state()}

    @classmethod
    def from_state(cls, state: State, jobs: Jobs) -> Fit:
        samples = Samples.from_state(state["samples"], jobs)
        h, degree = as_number("bandwidth", state["bandwidth"], positive=True), state["degree"]
        (phi,), d = means_to_try(state["phi"], degree), samples.X.shape[1]
        (kernel,) = kernels_to_try(state["kernel"], d, samples.P.shape[1], h)
        scales = as_reals("scales", state["scales"])
        if scales.shape != (d * (str(kernel) == "diagonal"),) or not (scales > 0).all():
            raise ValueError("scales must hold a positive number for each predictor")
        radius = as_number("leave_out_radius", state["radius"])
        fit = cls._build(samples, [phi], [kernel], scales.tolist(), h, degree, radius, jobs)
        return replace(fit, limit=state["limit"])
