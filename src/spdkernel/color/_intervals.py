"""How well a model knows its tolerances."""

from __future__ import annotations

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from .._regressor.process.estimator import SPDGaussianProcess
from .._support.arrays import Floats, as_finite, as_number, as_positive
from ._checks import as_lab
from ._difference import DifferenceModel
from ._ellipsoids import Ellipsoids
from ._verdicts import VerdictModel

_DRAWS = 2000


def tolerance_intervals(
    model: DifferenceModel | VerdictModel | SPDGaussianProcess,
    standards: ArrayLike,
    level: float = 0.9,
    *,
    visual: ArrayLike | None = None,
) -> tuple[Floats, Floats]:
    """The low and the high ΔL*, ΔC* and ΔH*, each (..., 3), at CIELAB `standards` (..., 3).

    Each tolerance lies in its own interval with probability `level`. For a `DifferenceModel` or a
    `VerdictModel` that is the observers' true tolerance, and `visual` is as in the former's
    `ellipsoids`. For an `SPDGaussianProcess` it is the tolerance of a newly measured ellipsoid.
    """
    if not 0 < (level := as_number("level", level)) < 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.9; got {level:g}")
    if not isinstance(model, DifferenceModel | VerdictModel | SPDGaussianProcess):
        raise TypeError(
            "model must be a DifferenceModel, a VerdictModel or an SPDGaussianProcess, which know "
            f"their own error; got {model!r}"
        )
    if visual is not None and not isinstance(model, DifferenceModel):
        raise ValueError(f"visual is for a DifferenceModel; a {type(model).__name__} has one limit")
    lab = as_finite("standards", as_lab("standards", standards))
    if isinstance(model, SPDGaussianProcess):
        model._points("standards", standards)
        return _from_draws(model, lab, level)
    field = model._uncertain_field("tolerance_intervals")
    visual = as_positive("visual", 1.0 if visual is None else visual)
    around = (
        model.ellipsoids(lab, visual)
        if isinstance(model, DifferenceModel)
        else model.ellipsoids(lab)
    )
    logs = np.log(np.broadcast_to(visual, around.shape)).ravel()
    deviations = field._log_tolerance_deviations(around.centers.reshape(-1, 3), logs)
    ratios = np.exp(NormalDist().inv_cdf((1 + level) / 2) * deviations).reshape(*around.shape, 3)
    tolerances = around.tolerances()
    return tolerances / ratios, tolerances * ratios


def _from_draws(model: SPDGaussianProcess, lab: Floats, level: float) -> tuple[Floats, Floats]:
    if (p := model._fitted().field.p) != 3:
        raise ValueError(f"model predicts {p} × {p} matrices; tolerances in CIELAB need 3 × 3")
    colors = lab.reshape(-1, 3)
    bounds = np.empty((2, *colors.shape))
    for k, color in enumerate(colors):
        # The same random numbers for each, so that no interval depends on the other standards.
        draws = model._measurements(color, _DRAWS, np.random.default_rng(0))
        tolerances = Ellipsoids(color, draws, coordinates="Lab").tolerances()
        bounds[:, k] = np.quantile(tolerances, [(1 - level) / 2, (1 + level) / 2], axis=0)
    return bounds[0].reshape(lab.shape), bounds[1].reshape(lab.shape)
