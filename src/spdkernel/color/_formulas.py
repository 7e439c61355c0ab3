"""CMC(l:c) and CIE94 as fields of ellipsoids."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .. import _core
from .._regressor.separable import FORMULAS
from .._support.arrays import Floats, allocate
from .._support.jobs import Jobs
from ._checks import as_factor, as_lab


def cmc_metric(
    lab: ArrayLike,
    l: float = 2.0,  # noqa: E741
    c: float = 1.0,
    *,
    n_jobs: int | None = -1,
) -> Floats:
    """The metric tensor B of CMC(l:c) at CIELAB standards: (..., 3) -> (..., 3, 3).

    For a small difference d, ΔE(x, x + d)² = dᵀ B(x) d. 2:1 is customary for acceptability, and
    1:1 for perceptibility. As a baseline with other factors, use `functools.partial`.
    """
    lab = as_lab("lab", lab, measured=False)
    out = allocate((*lab.shape, 3))
    _core.color.cmc_metrics(lab, as_factor("l", l), as_factor("c", c), out, Jobs(n_jobs))
    return out


def cie94_metric(lab: ArrayLike, *, textiles: bool = False, n_jobs: int | None = -1) -> Floats:
    """The metric tensor B of CIE94 at CIELAB standards: (..., 3) -> (..., 3, 3).

    For a small difference d, ΔE94(x, x + d)² = dᵀ B(x) d. The constants are those for graphic arts
    (kL = 1, K1 = 0.045, K2 = 0.015), or for `textiles` (2, 0.048, 0.014).
    """
    lab = as_lab("lab", lab, measured=False)
    out = allocate((*lab.shape, 3))
    _core.color.cie94_metrics(lab, bool(textiles), out, Jobs(n_jobs))
    return out


FORMULAS.extend([cmc_metric, cie94_metric])
