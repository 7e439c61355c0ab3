"""CIEDE2000 as a field of ellipsoids."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .. import _core
from .._regressor.baseline import COMPILED
from .._regressor.separable import FORMULAS
from .._support.arrays import Floats, allocate
from .._support.jobs import Jobs
from ._checks import as_factor, as_lab


def ciede2000_metric(
    lab: ArrayLike, *, kL: float = 1.0, kC: float = 1.0, kH: float = 1.0, n_jobs: int = -1
) -> Floats:
    """The metric tensor B of CIEDE2000 at CIELAB colours: (..., 3) -> (..., 3, 3).

    For a small difference d, ΔE00(x, x + d)² = dᵀ B(x) d. With kC = kH, B is continuous everywhere,
    the neutral axis and hue 0 included, so it can be the `baseline` of an `SPDRegressor`. kL, kC
    and kH are the formula's parametric factors, each from 0.01 to 100; textiles use kL = 2.
    """
    lab = as_lab("lab", lab, measured=False)
    out = allocate((*lab.shape, 3))
    _core.color.ciede2000_metrics(lab, *_factors(kL, kC, kH), out, Jobs(n_jobs))
    return out


def _factors(
    kL: float = 1.0, kC: float = 1.0, kH: float = 1.0, n_jobs: int = -1
) -> tuple[float, float, float]:
    return as_factor("kL", kL), as_factor("kC", kC), as_factor("kH", kH)


COMPILED.append((ciede2000_metric, _factors))
FORMULAS.append(ciede2000_metric)
