"""What the figures share: new axes, and the screen colour of a CIELAB colour."""

from __future__ import annotations

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from .._support.arrays import Floats
from ..color._srgb import lab_to_linear_rgb


def axes_or_new(ax: Axes | None, projection: str | None = None) -> Axes:
    if ax is not None:
        return ax
    return plt.figure(layout="constrained").add_subplot(projection=projection)


def screen_colors(lab: Floats) -> Floats:
    """sRGB with the colours' white as the screen's, clipped to the gamut: for display only."""
    linear = np.clip(lab_to_linear_rgb(lab), 0, 1)
    rgb: Floats = np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
    return rgb
