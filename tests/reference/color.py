"""The colour formulas in plain NumPy, for tests and benchmarks."""

import numpy as np


def ciede2000_metric(lab, kL=1.0, kC=1.0, kH=1.0):
    """The CIE's formula for two colours that nearly coincide, with hue as an angle."""
    L, a, b = np.moveaxis(np.asarray(lab, float), -1, 0)
    seventh = np.hypot(a, b) ** 7
    stretch = 1.5 - 0.5 * np.sqrt(seventh / (seventh + 25.0**7))
    C, h = np.hypot(stretch * a, b), np.arctan2(b, stretch * a)
    T = (
        1
        - 0.17 * np.cos(h - np.radians(30))
        + 0.24 * np.cos(2 * h)
        + 0.32 * np.cos(3 * h + np.radians(6))
        - 0.20 * np.cos(4 * h - np.radians(63))
    )
    from_blue = (np.degrees(h) - 95) % 360 - 180
    seventh = C**7
    rotation = -np.sin(np.radians(60) * np.exp(-((from_blue / 25) ** 2)))
    rotation *= np.sqrt(seventh / (seventh + 25.0**7))
    SL = kL * (1 + 0.015 * (L - 50) ** 2 / np.sqrt(20 + (L - 50) ** 2))
    SC, SH = kC * (1 + 0.045 * C), kH * (1 + 0.015 * C * T)
    cosine, sine = np.cos(h), np.sin(h)
    Ca, Cb, Ha, Hb = stretch * cosine / SC, sine / SC, -stretch * sine / SH, cosine / SH
    metric = np.zeros((*L.shape, 3, 3))
    metric[..., 0, 0] = 1 / SL**2
    metric[..., 1, 1] = Ca * Ca + Ha * Ha + 2 * rotation * Ca * Ha
    metric[..., 2, 2] = Cb * Cb + Hb * Hb + 2 * rotation * Cb * Hb
    metric[..., 1, 2] = metric[..., 2, 1] = Ca * Cb + Ha * Hb + rotation * (Ca * Hb + Cb * Ha)
    return metric


def forms(P, steps):
    """dᵀPd."""
    return np.einsum("...i,...ij,...j->...", steps, P, steps)


def random_colors(rng, count):
    return rng.uniform([5, -80, -80], [95, 80, 80], (count, 3))


def length(metric, start, end, count=2001):
    """∫ √(dᵀ G d) along each segment, in many equal pieces."""
    start, end = np.broadcast_arrays(start, end)
    shares = ((np.arange(count) + 0.5) / count).reshape(-1, *[1] * start.ndim)
    return np.sqrt(forms(metric(start + shares * (end - start)), end - start)).mean(0)
