"""A fitted model: plain state, and the compiled smoother that is rebuilt from it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from .. import _core
from .._matrices.generator import Phi, for_core
from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs
from .baseline import Baseline, Piece, pieces, rebase

KernelShape = str | Floats

SKIPS = True  # Whether negligible samples are skipped. Only a benchmark turns it off.


@dataclass(frozen=True, eq=False)
class Samples:
    """Checked training data that nobody else holds."""

    X: Floats
    P: Floats
    residuals: Floats  # What is smoothed: P, relative to the baseline if there is one.
    weights: Floats | None
    groups: Floats | None
    baseline: Baseline | None
    is_flat: bool  # Whether X was given as 1-D.
    columns: tuple[str, ...] | None  # The names of the predictors, if X was a data frame.

    def require_others(self, purpose: str) -> None:
        """Leaving out needs something to be left."""
        labels = np.arange(len(self.X)) if self.groups is None else self.groups
        if np.ptp(labels if self.weights is None else labels[self.weights > 0]) == 0:
            what = "samples in X" if self.groups is None else "groups"
            raise ValueError(f"{purpose} needs at least two {what} with positive weight; got one")

    def smoothers(
        self, phis: Sequence[Phi], kernels: Sequence[KernelShape], degree: int, jobs: Jobs
    ) -> list[_core.regression.Smoother]:
        """One for each mean and kernel; the kernel varies fastest."""
        core, jobs = _core.regression, jobs.part(0, 0)
        metric = None if isinstance(kernels[0], str) else kernels[0]
        design = core.Design(self.X, metric, self.weights, self.groups, jobs)
        transforms = [core.Transform(design, for_core(phi), self.residuals, jobs) for phi in phis]
        shapes = [
            core.Kernel(design, name if isinstance(name, str) else "isotropic", self.P, jobs)
            for name in kernels
        ]
        return [
            core.Smoother(shape, transform, self.residuals, degree, SKIPS)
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
    smoother: _core.regression.Smoother = field(repr=False)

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
        smoothers, best, limit = samples.smoothers(phis, kernels, degree, jobs), 0, None
        if bandwidth is None or len(smoothers) > 1:
            samples.require_others('choosing phi, kernel or bandwidth ("auto")')
            best, bandwidth, limit = _core.regression.search(smoothers, bandwidth, jobs)
        phi, kernel = phis[best // len(kernels)], kernels[best % len(kernels)]
        return cls(samples, phi, kernel, bandwidth, degree, limit, smoothers[best])

    def state(self) -> dict[str, Any]:
        own = {each.name: getattr(self, each.name) for each in fields(self)[1:-1]}
        return {**own, "samples": dict(vars(self.samples))}

    @classmethod
    def from_state(cls, state: dict[str, Any], jobs: Jobs) -> Fit:
        samples, phi, kernel = Samples(**state["samples"]), state["phi"], state["kernel"]
        fit = cls.choose(samples, [phi], [kernel], state["bandwidth"], state["degree"], jobs)
        return replace(fit, limit=state["limit"])

    def predict(self, Q: Reals, out: Floats, jobs: Jobs) -> None:
        if self.samples.baseline is None:
            return self.smoother.predict(Q, self.bandwidth, out, jobs)
        _core.functions.require_finite("Q", Q, 1, jobs.part(0, 0))
        for piece, part in pieces(out.shape, jobs):
            self.smoother.predict(Q[piece], self.bandwidth, out[piece], part)
            rebase(self.samples.baseline, "Q", piece, Q[piece], out[piece], False, part)

    def predict_grid(self, axes: Sequence[Floats], out: Floats, jobs: Jobs) -> None:
        if self.samples.baseline is None:
            return self.smoother.predict_grid(axes, self.bandwidth, out, jobs)
        for piece, part in pieces(out.shape, jobs):
            own = _part_of_grid(axes, piece)
            self.smoother.predict_grid(own, self.bandwidth, out[piece], part)
            points = np.stack(np.meshgrid(*own, indexing="ij", copy=False), axis=-1)
            rebase(self.samples.baseline, "grid", piece, points, out[piece], False, part)

    def predict_left_out(self, out: Floats, jobs: Jobs) -> None:
        self.smoother.predict_left_out(self.bandwidth, out, jobs)
        X, baseline = self.samples.X, self.samples.baseline
        if baseline is not None:
            for piece, part in pieces(out.shape, jobs.part(1, 1)):
                rebase(baseline, "X", piece, X[piece], out[piece], False, part)


def _part_of_grid(axes: Sequence[Floats], piece: Piece) -> list[Floats]:
    cut = [np.atleast_1d(axis[k]) for axis, k in zip(axes, piece, strict=False)]
    return [*cut, *axes[len(cut) :]]
