"""What the figures share: new axes, and the screen colour of a CIELAB colour."""

from __future__ import annotations

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .._support.arrays import Floats

# From XYZ relative to the white, to linear sRGB (IEC 61966-2-1).
_TO_RGB = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
) * [0.9505, 1.0, 1.0890]


def axes_or_new(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    return plt.figure(layout="constrained").add_subplot(projection=projection)


def screen_colors(lab: Floats) -> Floats:
    """sRGB with the colours' white as the screen's, clipped to the gamut: for display only."""
    lab = np.clip(lab, -1e3, 1e3)
    f = (lab[..., :1] + 16) / 116 + lab[..., [1, 0, 2]] * [1 / 500, 0, -1 / 200]
    xyz = np.where(f > 6 / 29, f**3, 3 * (6 / 29) ** 2 * (f - 4 / 29))
    linear = np.clip(xyz @ _TO_RGB.T, 0, 1)
    rgb: Floats = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return rgb
