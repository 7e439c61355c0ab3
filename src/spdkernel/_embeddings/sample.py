"""A sample as the core reads it, and the median distance between its points."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _core
from .._support.arrays import Floats, Reals
from .._support.jobs import Jobs

MOST_MEDIAN_POINTS = 65_536
_MEDIAN_CAPACITY = 1 << 20  # Distances held at once.


class Sample(NamedTuple):
    """Finite, C-ordered rows, one for each point, and the shape that a point has for the caller."""

    rows: Floats
    shape: tuple[int, ...]

    def part(self, which: slice) -> Sample:
        return Sample(self.rows[which], self.shape)

    def apart_from(self, array: Reals) -> Sample:
        """The same points, safe from later changes to the caller's array."""
        is_shared = np.may_share_memory(self.rows, array)
        return Sample(self.rows.copy(), self.shape) if is_shared else self


def require_alike(name: str, sample: Sample, other_name: str, other: Sample) -> None:
    if sample.shape != other.shape:
        raise ValueError(
            f"{name} has points of shape {sample.shape}, but {other_name} has points of shape "
            f"{other.shape}; the dimensions must be equal"
        )


def pool(*samples: Sample) -> Sample:
    if len(samples) == 1:
        return samples[0]
    return Sample(np.concatenate([sample.rows for sample in samples]), samples[0].shape)


def median_distance(sample: Sample, manhattan: bool, jobs: Jobs) -> float:
    """The median of the positive distances, or 1 if all the points are equal."""
    rows = sample.rows
    if len(rows) > MOST_MEDIAN_POINTS:
        # Evenly spaced ranks along a fixed direction do not depend on the order of the points, so
        # a permutation test with this σ is still exact.
        direction = np.cos(np.arange(rows.shape[1])) / rows.shape[1]
        order = np.argsort(np.einsum("ij,j->i", rows, direction))
        ranks = (np.arange(MOST_MEDIAN_POINTS) + 0.5) * (len(rows) / MOST_MEDIAN_POINTS)
        rows = rows[order[ranks.astype(np.intp)]]
        if (rows == rows[0]).all():  # The points that differ are too rare to have been chosen.
            return median_distance(
                Sample(np.unique(sample.rows, axis=0), sample.shape), manhattan, jobs
            )
    return _core.embeddings.median_distance(rows, manhattan, _MEDIAN_CAPACITY, jobs) or 1.0
