"""CMC(l:c) and CIE94 as fields of ellipsoids.

Both are ΔE² = (ΔL* / S_L)² + (ΔC* / S_C)² + (ΔH* / S_H)², with the three S taken at the standard.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats
from ._blocks import metric_in_blocks
from ._checks import as_factor
from ._planes import chroma_and_hue


def cmc_metric(lab: ArrayLike, l: float = 2.0, c: float = 1.0) -> Floats:  # noqa: E741
    """The metric tensor B of CMC(l:c) at CIELAB standards: (..., 3) -> (..., 3, 3).

    For a small difference d, ΔE(x, x + d)² = dᵀ B(x) d. 2:1 is customary for acceptability, and
    1:1 for perceptibility. As a baseline with other factors, use `functools.partial`.
    """
    lightness_factor, chroma_factor = as_factor("l", l), as_factor("c", c)

    def metric(colors: Floats) -> Floats:
        lightness, (chroma, cosine, sine) = colors[:, 0], chroma_and_hue(colors)

        def towards(degrees: float) -> Floats:
            return cosine * math.cos(math.radians(degrees)) + sine * math.sin(math.radians(degrees))

        is_cool = towards(254.5) >= math.cos(math.radians(90.5))  # Hues from 164° to 345°.
        t = np.where(is_cool, 0.56 + 0.2 * abs(towards(-168)), 0.36 + 0.4 * abs(towards(-35)))
        fourth = np.square(chroma * chroma)
        f = np.sqrt(fourth / (fourth + 1900))
        s_l = np.where(lightness < 16, 0.511, 0.040975 * lightness / (1 + 0.01765 * abs(lightness)))
        s_c = 0.0638 * chroma / (1 + 0.0131 * chroma) + 0.638
        s_h = s_c * (f * t + 1 - f)
        return _from_semi_axes(lightness_factor * s_l, chroma_factor * s_c, s_h, cosine, sine)

    return metric_in_blocks(lab, metric)


def cie94_metric(lab: ArrayLike, *, textiles: bool = False) -> Floats:
    """The metric tensor B of CIE94 at CIELAB standards: (..., 3) -> (..., 3, 3).

    For a small difference d, ΔE94(x, x + d)² = dᵀ B(x) d. The constants are those for graphic arts
    (kL = 1, K1 = 0.045, K2 = 0.015), or for `textiles` (2, 0.048, 0.014).
    """
    k_l, k_1, k_2 = (2.0, 0.048, 0.014) if textiles else (1.0, 0.045, 0.015)

    def metric(colors: Floats) -> Floats:
        chroma, cosine, sine = chroma_and_hue(colors)
        return _from_semi_axes(k_l, 1 + k_1 * chroma, 1 + k_2 * chroma, cosine, sine)

    return metric_in_blocks(lab, metric)


def _from_semi_axes(
    s_l: Floats | float, s_c: Floats, s_h: Floats, cosine: Floats, sine: Floats
) -> Floats:
    along, across = 1 / (s_c * s_c), 1 / (s_h * s_h)
    matrices = np.zeros((len(cosine), 3, 3))
    matrices[:, 0, 0] = 1 / (s_l * s_l)
    matrices[:, 1, 1] = along * cosine * cosine + across * sine * sine
    matrices[:, 2, 2] = along * sine * sine + across * cosine * cosine
    matrices[:, 1, 2] = matrices[:, 2, 1] = (along - across) * cosine * sine
    return matrices
