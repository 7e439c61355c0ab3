"""Between CIELAB and linear sRGB (IEC 61966-2-1), taking the colours' white as the screen's."""

from __future__ import annotations

import numpy as np

from .._support.arrays import Floats

# From XYZ relative to the white.
_TO_RGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
) * [0.9505, 1.0, 1.0890]
# From the compressed X, Y and Z to L* + 16, a* and b*.
_TO_LAB = np.array([[0.0, 116, 0], [500, -500, 0], [0, 200, -200]])
_OFFSET = np.array([16.0, 0, 0])
_KNEE = 6 / 29  # Below it, CIELAB's cube root gives way to a straight line.


def uncompressed(f: Floats) -> Floats:
    """Undoes CIELAB's cube root."""
    return np.where(f > _KNEE, f * f * f, 3 * _KNEE**2 * (f - 4 / 29))


def lab_to_linear_rgb(lab: Floats) -> Floats:
    rgb: Floats = uncompressed((lab + _OFFSET) @ np.linalg.inv(_TO_LAB).T) @ _TO_RGB.T
    return rgb


def linear_rgb_to_lab(rgb: Floats) -> Floats:
    return xyz_to_lab(rgb @ np.linalg.inv(_TO_RGB).T)


def xyz_to_lab(xyz: Floats) -> Floats:
    """`xyz` is relative to the white."""
    f = np.where(xyz > _KNEE**3, np.cbrt(xyz), xyz / (3 * _KNEE**2) + 4 / 29)
    lab: Floats = f @ _TO_LAB.T - _OFFSET
    return lab
