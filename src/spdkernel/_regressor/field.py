"""A field of matrices: what a fitted estimator predicts with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from .. import _core, kernels
from .._matrices.packing import Order, order_number
from .._support.arrays import Floats, Reals, as_finite, as_positive
from .._support.jobs import Jobs
from .._support.storage import State
from .baseline import Baseline, ciede2000_factors, evaluate, grid_points, pieces
from .separable import Roots, grid_roots

if TYPE_CHECKING:
    from .._core.regression import Model, Report

_FEWEST_PLANES = 4  # That pay for a table of a separable baseline's roots.


class Field:
    """A compiled model and its baseline. The methods return the core's report of how it worked.

    `strategy` forces one way of finding the weights, for tests and benchmarks.
    """

    def __init__(self, model: Model, p: int, baseline: Baseline | None) -> None:
        self.model, self.p, self.baseline = model, p, baseline
        self._factors = ciede2000_factors(baseline)
        self._callable = baseline if self._factors is None else None

    def predict(
        self, Q: Reals, out: Reals, order: Order | None, jobs: Jobs, strategy: str | None = None
    ) -> Report | None:
        packing, report = -1 if order is None else order_number(order), None
        if self._callable is None:
            return self.model.predict(Q, out, packing, self._factors, strategy, jobs)
        _core.functions.require_finite("Q", Q, 1, jobs.part(0, 0))
        for piece, part in pieces(Q.shape[:-1], self.p, jobs):
            B = evaluate(self._callable, "Q", piece, Q[piece], self.p, part)
            report = self.model.predict(Q[piece], out[piece], packing, B, strategy, part)
        return report

    def predict_grid(
        self,
        axes: Sequence[Floats],
        out: Reals,
        order: Order | None,
        jobs: Jobs,
        strategy: str | None = None,
        roots: Roots | None = None,
    ) -> Report | None:
        """A caller that predicts a grid in parts can compute the baseline's `roots` just once."""
        packing, report = -1 if order is None else order_number(order), None
        if roots is None and len(axes[0]) >= _FEWEST_PLANES:
            roots = grid_roots(self._callable, axes, jobs)
        if roots is not None:
            tables = [roots.lightness, *roots.plane]
            return self.model.predict_grid(axes, out, packing, tables, strategy, jobs)
        if self._callable is None:
            return self.model.predict_grid(axes, out, packing, self._factors, strategy, jobs)
        for piece, part in pieces(out.shape[: len(axes)], self.p, jobs):
            own = [np.atleast_1d(axis[k]) for axis, k in zip(axes, piece, strict=False)]
            own += axes[len(own) :]
            B = evaluate(self._callable, "grid", piece, grid_points(axes, piece), self.p, part)
            report = self.model.predict_grid(own, out[piece], packing, B, strategy, part)
        return report


class ProcessField(Field):
    """B^(1/2) exp(mean + Σ k(x, centersⱼ) coefficientsⱼ) B^(1/2), with symmetric coefficients.

    k is a Gaussian or Matérn kernel with σ = 1, of the differences divided by `length_scales`.
    """

    def __init__(
        self,
        centers: Floats,
        length_scales: Floats,
        kernel: kernels.Gaussian | kernels.Matern,
        coefficients: Floats,
        mean: Floats,
        baseline: Baseline | None,
    ) -> None:
        self.centers = as_finite("centers", centers)
        self.length_scales = as_positive("length_scales", length_scales)
        self.coefficients = as_finite("coefficients", coefficients)
        self.mean, self.kernel = as_finite("mean", mean), kernel
        m, d, p = len(self.centers), len(self.length_scales), len(self.mean)
        arrays = self.centers, self.length_scales, self.coefficients, self.mean
        if [array.shape for array in arrays] != [(m, d), (d,), (m, p, p), (p, p)] or not m * d * p:
            raise ValueError("centers, length_scales, coefficients and mean disagree in shape")
        if not isinstance(kernel, kernels.Gaussian | kernels.Matern) or kernel.sigma != 1:
            raise ValueError(f"kernel must be Gaussian or Matern, with sigma=1; got {kernel!r}")
        nu = getattr(kernel, "nu", np.inf)
        if nu not in (0.5, 1.5, 2.5, np.inf):
            raise ValueError(f"a Matern kernel must have nu 0.5, 1.5 or 2.5; got {nu}")
        scales = self.length_scales.tolist()
        model = _core.regression.process(
            self.centers, scales, nu, self.coefficients, self.mean, Jobs(1)
        )
        super().__init__(model, p, baseline)

    def state(self) -> State:
        """The constructor's arguments."""
        names = "centers", "length_scales", "kernel", "coefficients", "mean", "baseline"
        return {name: getattr(self, name) for name in names}
