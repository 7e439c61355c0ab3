"""A colour formula on a grid, computed once for each L* and once for each a*, b*.

Its matrix is block diagonal: one entry that depends on L* alone, and a 2 × 2 block that depends on
a* and b* alone. So is its square root.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs
from .baseline import Baseline, evaluate, grid_points

FORMULAS: list[Baseline] = []  # `color` lists its own here.

_ROWS_AT_ONCE = 32  # Of a*, so that a plane's whole matrices are never held.
_LARGEST_CONDITION, _LARGEST_SIZE = 1e4, 1e8  # Up to these, the core may work in float32.


@dataclass(frozen=True)
class Separable:
    """Marks another function as of this form."""

    function: Baseline

    def __call__(self, lab: Floats) -> ArrayLike:
        return self.function(lab)


def is_separable(baseline: Baseline | None) -> bool:
    if isinstance(baseline, functools.partial) and not baseline.args:
        baseline = baseline.func
    return isinstance(baseline, Separable) or any(baseline is each for each in FORMULAS)


class Roots(NamedTuple):
    lightness: Floats  # The entry ll, for each L*.
    plane: Floats  # The entries aa, ab and bb: (3, a*, b*).

    def band(self, plane: int, rows: slice) -> Roots:
        return Roots(self.lightness[plane : plane + 1], self.plane[:, rows])


def grid_roots(baseline: Baseline | None, axes: Sequence[Floats], jobs: Jobs) -> Roots | None:
    """None unless the baseline is separable and, all over this grid, well conditioned."""
    if baseline is None or not is_separable(baseline) or not all(map(len, axes)):
        return None

    def matrices(*piece: int | slice) -> Reals:
        return evaluate(baseline, "grid", piece, grid_points(axes, piece), 3, jobs.part(0, 0))

    lightness, plane = matrices(slice(0, None), 0, 0)[:, 0, 0], np.empty((3, *map(len, axes[1:])))
    if not 1 / _LARGEST_SIZE < lightness.min() <= lightness.max() < _LARGEST_SIZE:
        return None
    for start in range(0, len(axes[1]), _ROWS_AT_ONCE):
        B = matrices(0, rows := slice(start, start + _ROWS_AT_ONCE))
        aa, ab, bb = B[:, 1, 1], B[:, 1, 2], B[:, 2, 2]
        trace, determinant = aa + bb, aa * bb - ab * ab
        if not 1 / _LARGEST_SIZE < trace.min() <= trace.max() < _LARGEST_SIZE:
            return None
        if (trace**2 > _LARGEST_CONDITION * determinant).any():
            return None
        # With s = √det M, the root of a 2 × 2 matrix M is (M + sI) / √(tr M + 2s).
        s = np.sqrt(determinant)
        roots = np.array([aa + s, ab, bb + s]) / np.sqrt(trace + 2 * s)
        plane[:, rows] = roots.reshape(3, -1, len(axes[2]))
    return Roots(np.sqrt(lightness, dtype=np.float64), plane)
