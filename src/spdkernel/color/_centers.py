"""Where a learned field keeps its matrices: centres among the data, and anchors around them.

A kernel-weighted mean tends, far from every sample, to the nearest one. Anchors hold the baseline
and enclose each cluster of centres, so that far from the data the nearest sample is an anchor.
"""

from __future__ import annotations

import itertools

import numpy as np

from .._support.arrays import Floats

# In standard deviations of the kernel: the furthest that data lie from a centre, and the distance
# of the anchors from the centres.
REACH, _MARGIN = 1.25, 3.0

_STEPS = np.array([step for step in itertools.product(range(-2, 3), repeat=3) if 2 in np.abs(step)])
_DIRECTIONS = _STEPS / np.linalg.norm(_STEPS, axis=1, keepdims=True)


def cover(points: Floats, radius: float, most: int) -> tuple[Floats, float]:
    """Takes the furthest point until all lie within `radius` of one taken, or `most` are taken.

    Returns those points and the radius that they achieve.
    """
    columns = np.ascontiguousarray(points.T)

    def squares_from(point: Floats) -> Floats:
        squares: Floats = ((columns - point[:, None]) ** 2).sum(0)
        return squares

    taken = [squares_from(points.mean(0)).argmin()]
    squares = squares_from(points[taken[0]])
    while squares.max() > radius**2 and len(taken) < most:
        taken.append(squares.argmax())
        np.minimum(squares, squares_from(points[taken[-1]]), out=squares)
    return points[taken], float(np.sqrt(squares.max()))


def anchors(centers: Floats, sigma: float) -> Floats:
    """A thin cover of the surface that lies one margin from the nearest centre."""
    from scipy.spatial import KDTree

    margin = _MARGIN * sigma
    candidates = (centers[:, None] + margin * _DIRECTIONS).reshape(-1, 3)
    surface = candidates[KDTree(centers).query(candidates)[0] > 0.999 * margin]
    return cover(surface, margin, len(surface))[0]
