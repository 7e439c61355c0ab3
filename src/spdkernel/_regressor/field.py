"""A field of matrices: what a fitted estimator predicts with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _core, kernels
from .._matrices.functions import expm
from .._matrices.packing import Order, pack
from .._support.arrays import Floats, Reals, as_finite, as_positive
from .._support.jobs import Jobs
from .._support.storage import State
from .baseline import Baseline, evaluate, pieces


class Field:
    def __init__(self, core: Any, p: int, baseline: Baseline | None) -> None:
        self.core, self.p, self.baseline = core, p, baseline

    def predict(self, Q: Reals, out: Reals, order: Order | None, jobs: Jobs) -> None:
        _core.functions.require_finite("Q", Q, 1, jobs.part(0, 0))
        for piece, part in pieces(Q.shape[:-1], self.p, jobs):
            result = self.core(Q[piece], part)
            if self.baseline is not None:
                B = evaluate(self.baseline, "Q", piece, Q[piece], self.p, part)
                _core.functions.rebase("R", result, "B", B, False, result, part)
            out[piece] = result if order is None else pack(result, order)

    def predict_grid(
        self, axes: Sequence[Floats], out: Reals, order: Order | None, jobs: Jobs
    ) -> None:
        self.predict(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1), out, order, jobs)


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

        def core(Q: Reals, jobs: Jobs) -> Floats:
            k = kernel(Q.reshape(-1, d) / self.length_scales, self.centers / self.length_scales)
            logs = self.mean + np.tensordot(k, self.coefficients, 1)
            return expm(logs).reshape(*Q.shape[:-1], p, p)

        super().__init__(core, p, baseline)

    def state(self) -> State:
        """The constructor's arguments."""
        names = "centers", "length_scales", "kernel", "coefficients", "mean", "baseline"
        return {name: getattr(self, name) for name in names}
