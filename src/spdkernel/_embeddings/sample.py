"""A sample as the core reads it."""

from __future__ import annotations

import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._support.arrays import Floats, Reals


class Sample(NamedTuple):
    """Finite, C-ordered rows, one for each point, and the shape that a point has for the caller.

    Rounding may have moved a coordinate x by about `epsilon` times the larger of |x| and
    `least_size`.
    """

    rows: Floats
    shape: tuple[int, ...]
    epsilon: float = sys.float_info.epsilon
    least_size: float = 0.0

    def part(self, which: slice | NDArray[np.bool_]) -> Sample:
        return self._replace(rows=self.rows[which])

    def apart_from(self, array: Reals) -> Sample:
        """The same points, safe from later changes to the caller's array."""
        is_shared = np.may_share_memory(self.rows, array)
        return self._replace(rows=self.rows.copy()) if is_shared else self


def require_alike(name: str, sample: Sample, other_name: str, other: Sample) -> None:
    if sample.shape != other.shape:
        raise ValueError(
            f"{name} has points of shape {sample.shape}, but {other_name} has points of shape "
            f"{other.shape}; the dimensions must be equal"
        )


def pool(*samples: Sample) -> Sample:
    if len(samples) == 1:
        return samples[0]
    coarsest = max(samples, key=lambda sample: sample.epsilon)
    return coarsest._replace(rows=np.concatenate([sample.rows for sample in samples]))
