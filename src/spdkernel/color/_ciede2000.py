"""CIEDE2000 as a field of ellipsoids."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, allocate, as_number
from .._support.jobs import Jobs
from ._checks import as_points


def ciede2000_metric(
    lab: ArrayLike, *, kL: float = 1.0, kC: float = 1.0, kH: float = 1.0, n_jobs: int = -1
) -> Floats:
    """The metric tensor B of CIEDE2000 at CIELAB colours: (..., 3) -> (..., 3, 3).

    For a small difference d, ΔE00(x, x + d)² = dᵀ B(x) d. With kC = kH, B is continuous everywhere,
    the neutral axis and hue 0 included, so it can be the `baseline` of an `SPDRegressor`. kL, kC
    and kH are the formula's parametric factors, each from 0.01 to 100; textiles use kL = 2.
    """
    lab = as_points("lab", lab, 3)
    out = allocate((*lab.shape, 3))
    factors = _as_factor("kL", kL), _as_factor("kC", kC), _as_factor("kH", kH)
    _core.color.ciede2000_metrics(lab, *factors, out, Jobs(n_jobs))
    return out


def _as_factor(name: str, value: float) -> float:
    if not 0.01 <= (factor := as_number(name, value)) <= 100:
        raise ValueError(f"{name} is {factor:g}; it must lie between 0.01 and 100")
    return factor
