"""Checks the constructor's arguments of `SPDGaussianProcess`."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..._support.arrays import Floats, as_number, as_positive, as_reals
from ...kernels import Gaussian, Matern

_KERNELS = Gaussian(1.0), Matern(1.0, 2.5), Matern(1.0, 1.5), Matern(1.0, 0.5)  # Smoothest first.


class Options(NamedTuple):
    """None stands for a value to be learned."""

    kernels: tuple[Gaussian | Matern, ...]
    scales: Floats | None
    noise: float | None


def _is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def as_options(kernel: Any, length_scales: Any, noise: Any, predictors: int) -> Options:
    kernels: tuple[Gaussian | Matern, ...] = _KERNELS
    if not _is_auto(kernel):
        nu = getattr(kernel, "nu", None)
        kernels = tuple(
            k for k in kernels if isinstance(kernel, type(k)) and getattr(k, "nu", None) == nu
        )
        if not kernels:
            raise ValueError(
                'kernel must be "auto", kernels.Gaussian() or kernels.Matern(nu=...) with nu of '
                f"0.5, 1.5 or 2.5; got {kernel!r}"
            )
        if kernel.sigma not in (None, 1):
            raise ValueError(f"kernel has sigma={kernel.sigma:g}; give its width as length_scales")

    scales = None
    if not _is_auto(length_scales):
        given = as_reals("length_scales", length_scales)
        as_positive("length_scales", np.where(given == np.inf, 1, given))
        if given.shape not in ((), (predictors,)):
            raise ValueError(
                f"length_scales must be one number or {predictors}, one per predictor; "
                f"got shape {given.shape}"
            )
        scales = np.full(predictors, given, np.float64)

    level = None if _is_auto(noise) else as_number("noise", noise)
    if level is not None and level < 0:
        raise ValueError(f"noise is {level:g}; a variance cannot be negative")
    return Options(kernels, scales, level)
