"""Which CIELAB colours an RGB display can show, taking their white as the display's own, D65."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import Floats
from ..color._srgb import uncompressed, xyz_to_lab

# The xy chromaticities of red, green and blue.
PRIMARIES = {
    "srgb": ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)),
    "display-p3": ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)),
    "adobe-rgb": ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)),
    "rec2020": ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)),
}
_WHITE = 0.3127, 0.3290
_ROUNDING = 1e-9  # Keeps black and white inside.


class Gamut:
    def __init__(self, name: str) -> None:
        self.name = name
        x, y = np.array([*PRIMARIES[name], _WHITE]).T
        xyz = np.array([x, y, 1 - x - y])
        relative = xyz[:, :3] / xyz[:, 3:]
        # From linear RGB to XYZ over the white's XYZ, in which the white is (1, 1, 1).
        self._to_xyz = relative * np.linalg.solve(relative, np.ones(3))
        self._to_rgb = np.linalg.inv(self._to_xyz)

    def contains(self, L: ArrayLike, a: ArrayLike, b: ArrayLike) -> NDArray[np.bool_]:
        """The coordinates broadcast."""
        fy = (np.asarray(L) + 16) / 116
        X, Y, Z = map(uncompressed, (fy + np.asarray(a) / 500, fy, fy - np.asarray(b) / 200))
        # X and Y do not depend on b*, and each channel's range from 0 to 1 is an interval of Z.
        # So a point of a grid costs only two comparisons.
        ends = np.array(
            [
                [(level - x * X - y * Y) / z for level in (-_ROUNDING, 1 + _ROUNDING)]
                for x, y, z in self._to_rgb
            ]
        )
        low, high = ends.min(axis=1).max(axis=0), ends.max(axis=1).min(axis=0)
        inside: NDArray[np.bool_] = (low <= Z) & (high >= Z)
        return inside

    def bounds(self) -> Floats:
        """The least and the greatest L*, a* and b*, in whole numbers: (2, 3)."""
        corners = np.indices((2, 2, 2)).reshape(3, -1)  # Of the RGB cube, where the extremes are.
        lab = xyz_to_lab((self._to_xyz @ corners).T).round(6)
        return np.array([np.floor(lab.min(axis=0)), np.ceil(lab.max(axis=0))])
