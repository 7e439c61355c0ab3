"""Sums for k(x, y) = x·y, where Σ aᵢ k(·, xᵢ) is a single vector and no pairs are needed."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.jobs import Jobs
from .kernel import Kernel, SquaredNorm
from .sample import Sample

if TYPE_CHECKING:
    from .._core.embeddings import Recipe

_ONE = np.ones(1)


class DotProduct(Kernel):
    def _recipe(self, shape: tuple[int, ...]) -> Recipe:
        return "polynomial", 1, 0.0, 1.0

    def _slope(self, x: Sample, a: Floats, jobs: Jobs) -> tuple[Sample, SquaredNorm]:
        return _slope_about(np.zeros(x.shape), x, a, jobs)

    def _evaluate(self, x: Sample, a: Floats, y: Sample, jobs: Jobs) -> Floats:
        return super()._evaluate(self._slope(x, a, jobs)[0], _ONE, y, jobs)

    def _inner(self, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs) -> float:
        f, g = self._slope(x, a, jobs)[0], self._slope(y, b, jobs)[0]
        return super()._inner(f, _ONE, g, _ONE, jobs)

    def _squared_norm(self, x: Sample, a: Floats, jobs: Jobs) -> SquaredNorm:
        return self._slope(x, a, jobs)[1]

    def _permuted(self, pooled: Sample, first: int, seed: int, out: Floats, jobs: Jobs) -> float:
        with np.errstate(over="ignore", invalid="ignore"):  # The core refuses what overflows.
            rows = pooled.rows - _middle(pooled)  # The statistic is the same about any origin.
            lengths = np.einsum("ij,ij->i", rows, rows)
            lengths = lengths[lengths > 0]
            has_outlier = (
                len(lengths) and 1e-14 * lengths.max() > np.sort(lengths)[(len(lengths) - 1) // 2]
            )
        if has_outlier:  # Its own square would swamp the pairs, so they are taken one by one.
            return super()._permuted(Sample(rows, pooled.shape), first, seed, out, jobs)
        return _core.embeddings.permuted_linear_mmd2(rows, first, seed, out, jobs)

    def _compare(
        self, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs
    ) -> tuple[SquaredNorm, SquaredNorm, float]:
        origin = _middle(x, y)
        f, of_x = _slope_about(origin, x, a, jobs)
        g, of_y = _slope_about(origin, y, b, jobs)
        return of_x, of_y, super()._inner(f, _ONE, g, _ONE, jobs)

    def _centred_norm(self, x: Sample, a: Floats, jobs: Jobs) -> SquaredNorm:
        return _slope_about(_middle(x), x, a, jobs)[1]


def _middle(*samples: Sample) -> Floats:
    """An origin among the points that an outlier cannot move: the median of a few."""
    few = np.concatenate([each.rows[:: 1 + len(each.rows) // 9] for each in samples])
    middle: Floats = np.sort(few, axis=0)[len(few) // 2].copy()
    return middle


def _slope_about(origin: Floats, x: Sample, a: Floats, jobs: Jobs) -> tuple[Sample, SquaredNorm]:
    slope = np.empty((1, math.prod(x.shape)))
    norm = _core.embeddings.linear_squared_norm(x.rows, a, origin, slope, jobs)
    return Sample(slope, x.shape), SquaredNorm(*norm)
