"""A fitted model: plain state, and the compiled smoother that is rebuilt from it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._matrices.generator import Phi, for_core, resolve
from .._support.arrays import Floats, Reals, as_finite
from .._support.jobs import Jobs
from .baseline import evaluate
from .field import Field
from .predictors import Predictors
from .samples import Samples

KernelShape = str | Floats

SKIPS = True  # Whether negligible samples are skipped. Only a benchmark turns it off.


SHAPES = ("isotropic", "matrix", "inverse")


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


def kernels_to_try(kernel: str | ArrayLike, d: int, p: int) -> list[KernelShape]:
    if is_auto(kernel):
        return list(SHAPES if d == p else SHAPES[:1])
    if isinstance(kernel, str) and kernel in SHAPES:
        if kernel != "isotropic" and d != p:
            raise ValueError(
                f"kernel={kernel!r} needs as many predictors as P has rows; got d = {d} and "
                f'p = {p}. Use "isotropic" or a ({d}, {d}) array'
            )
        return [kernel]
    metric = None if isinstance(kernel, str) else as_finite("kernel", kernel).copy()
    if metric is None or metric.shape != (d, d):
        raise ValueError(
            f'kernel must be "auto", one of {list(SHAPES)} or a ({d}, {d}) array; got {kernel!r}'
        )
    metric.flags.writeable = False
    return [metric]


def _smoothers(
    samples: Samples, phis: Sequence[Phi], kernels: Sequence[KernelShape], degree: int, jobs: Jobs
) -> list[_core.regression.Smoother]:
    """One for each mean and kernel; the kernel varies fastest."""
    core, jobs = _core.regression, jobs.part(0, 0)
    metric = None if isinstance(kernels[0], str) else kernels[0]
    design = core.Design(samples.X, metric, samples.weights, samples.groups, jobs)
    transforms = [core.Transform(design, for_core(phi), samples.residuals, jobs) for phi in phis]
    shapes = [
        core.Kernel(design, name if isinstance(name, str) else "isotropic", samples.P, jobs)
        for name in kernels
    ]
    return [
        core.Smoother(shape, transform, samples.residuals, degree, SKIPS)
        for transform, shape in itertools.product(transforms, shapes)
    ]


@dataclass(frozen=True, eq=False)
class Fit:
    samples: Samples
    phi: Phi
    kernel: KernelShape
    bandwidth: float
    degree: int
    limit: str | None
    smoother: _core.regression.Smoother

    @classmethod
    def choose(
        cls,
        samples: Samples,
        phis: Sequence[Phi],
        kernels: Sequence[KernelShape],
        bandwidth: float | None,
        degree: int,
        jobs: Jobs,
    ) -> Fit:
        """The best by leave-one-out, if there is anything to choose."""
        smoothers, best, limit = _smoothers(samples, phis, kernels, degree, jobs), 0, None
        if bandwidth is None or len(smoothers) > 1:
            samples.require_others('choosing phi, kernel or bandwidth ("auto")')
            best, bandwidth, limit = _core.regression.search(smoothers, bandwidth, jobs)
        phi, kernel = phis[best // len(kernels)], kernels[best % len(kernels)]
        return cls(samples, phi, kernel, bandwidth, degree, limit, smoothers[best])

    def state(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)[1:-1]}
        return {**own, "samples": self.samples.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any], jobs: Jobs) -> Fit:
        samples, phi, kernel = (
            Samples.from_state(state["samples"], jobs),
            state["phi"],
            state["kernel"],
        )
        fit = cls.choose(samples, [phi], [kernel], state["bandwidth"], state["degree"], jobs)
        return replace(fit, limit=state["limit"])

    @property
    def predictors(self) -> Predictors:
        return self.samples.predictors

    @property
    def field(self) -> Field:
        def core(Q: Reals, jobs: Jobs) -> Floats:
            out = np.empty(Q.shape[:-1] + self.samples.P.shape[1:])
            self.smoother.predict(Q, self.bandwidth, out, jobs)
            return out

        return Field(core, self.samples.P.shape[1], self.samples.baseline)

    def predict_left_out(self, out: Floats, jobs: Jobs) -> None:
        self.smoother.predict_left_out(self.bandwidth, out, jobs)
        if self.samples.baseline is not None:
            B = evaluate(self.samples.baseline, "X", (), self.samples.X, out.shape[1], jobs)
            _core.functions.rebase("R", out, "B", B, False, out, jobs)
