"""A colour difference in its parts: ΔL*, ΔC* and ΔH*, as the CIE defines them.

ΔC* = C₂ − C₁ and ΔH* = 2 √(C₁ C₂) sin(Δh / 2), so that ΔC*² + ΔH*² = Δa*² + Δb*².
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats


def components(standards: Floats, samples: Floats) -> Floats:
    """Sample less standard: (..., 3), or (..., 2) for colours without L*."""
    a1, b1, a2, b2 = standards[..., -2], standards[..., -1], samples[..., -2], samples[..., -1]
    chroma1, chroma2 = np.sqrt(a1 * a1 + b1 * b1), np.sqrt(a2 * a2 + b2 * b2)
    parts = samples - standards
    parts[..., -2] = chroma2 - chroma1
    # Two forms of ΔH* without an angle. Each loses its digits where the other is used.
    dot, cross = a1 * a2 + b1 * b2, a1 * b2 - b1 * a2
    root = np.sqrt(0.5 * (chroma1 * chroma2 + np.abs(dot)))
    parts[..., -1] = np.copysign(2 * root, cross)
    np.divide(cross, root, out=parts[..., -1], where=dot > 0)
    return parts


def largest_component(standards: Floats, matrices: Floats, samples: Floats) -> NDArray[np.str_]:
    """The letter of the part that, alone, is at the greatest distance; "" for no difference."""
    parts = components(standards, samples)
    chroma, hue = parts[..., -2], parts[..., -1]
    da, db = samples[..., -2] - standards[..., -2], samples[..., -1] - standards[..., -1]
    # (Δa*, Δb*) is (ΔC*, ΔH*) turned by some angle, which gives each part its direction. Unlike
    # the standard's own hue, that angle makes sense for a grey too.
    per_square = 1 / (da * da + db * db + 1e-200)
    cosine, sine = (da * chroma + db * hue) * per_square, (db * chroma - da * hue) * per_square
    aa, ab, bb = matrices[..., -2, -2], matrices[..., -2, -1], matrices[..., -1, -1]
    along = aa * cosine * cosine + 2 * ab * cosine * sine + bb * sine * sine
    of_chroma, of_hue = along * chroma * chroma, (aa + bb - along) * hue * hue
    of_lightness = matrices[..., 0, 0] * parts[..., 0] ** 2 if parts.shape[-1] == 3 else 0.0
    chromatic = np.maximum(of_chroma, of_hue)
    choice = np.where(chromatic > of_lightness, 2 + (of_hue > of_chroma), of_lightness > 0)
    return np.array(["", "L", "C", "H"])[choice]
