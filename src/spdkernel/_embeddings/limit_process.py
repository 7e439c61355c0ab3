"""Draws of the centred Gaussian process whose covariance is Cov[k(X, y), k(X, y′)] in a sample.

With Dᵢⱼ = √wᵢ (k(Xᵢ, yⱼ) − m̂(yⱼ)), the covariance is DᵀD. At few points y it is formed and
factored; a smooth kernel gives it a low rank, and a draw then needs few random numbers. At many
points a draw is ξᵀD for standard normal ξ. Either way D exists only a block at a time.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._support.arrays import Floats
from .._support.jobs import Jobs
from .kernel import Kernel, require_in_range
from .sample import Sample

_POINTS = 2048  # In a block, and in the largest covariance matrix.
_DRAWS = 2048
_NUMBERS = 1 << 21  # In a block of D.


def _spans(count: int, step: int) -> Iterator[slice]:
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def _factor(covariance: Floats) -> Floats:
    """Rows F with FᵀF = covariance, within 1e-10 of each variance, however small that is.

    Cholesky's method with pivoting finds few rows where the rank is low. Where it is not, LAPACK's
    is faster.
    """
    count = len(covariance)
    variances = np.maximum(covariance.diagonal(), 1e-290)
    left = covariance.diagonal() / variances
    factor = np.empty((16 + count // 4, count))
    for rank in range(len(factor)):
        pivot = left.argmax()
        if left[pivot] <= 1e-10:
            return factor[:rank]
        if rank == 16 + count // 16 and left.mean() > 1e-2:  # Far from a low rank.
            break
        row = covariance[pivot] - factor[:rank, pivot] @ factor[:rank]
        factor[rank] = row / math.sqrt(left[pivot] * variances[pivot])
        left -= factor[rank] ** 2 / variances
    covariance[np.diag_indices(count)] += 1e-10 * variances
    return np.asarray(np.linalg.cholesky(covariance).T, np.float64)


@dataclass
class LimitProcess:
    kernel: Kernel
    sample: Sample
    weights: Floats
    queries: Sample
    mean: Floats
    jobs: Jobs

    def blocks(self, n_draws: int, seed: int) -> Iterator[tuple[slice, slice, Floats]]:
        """Which draws, at which points, and their values."""
        n, count = len(self.weights), len(self.mean)
        if 0 < count <= min(n, _POINTS):
            factor, random = self._covariance_factor(), np.random.default_rng(seed)
            for draws in _spans(n_draws, _NUMBERS // count):
                normals = random.standard_normal((draws.stop - draws.start, len(factor)))
                yield draws, slice(None), normals @ factor
            return
        for draws in _spans(n_draws, _DRAWS):
            for points in _spans(count, _POINTS):
                random = np.random.default_rng([seed, draws.start])  # The same ξ at every point.
                values = None
                for block in self._deviations(points, _NUMBERS // _POINTS):
                    term = random.standard_normal((draws.stop - draws.start, len(block))) @ block
                    values = term if values is None else np.add(values, term, out=values)
                assert values is not None
                yield draws, points, values

    def _deviations(self, points: slice, step: int) -> Iterator[Floats]:
        """These columns of D, `step` rows at a time."""
        queries = self.queries.part(points)
        for rows in _spans(len(self.weights), step):
            block = np.empty((rows.stop - rows.start, len(queries.rows)))
            self.kernel._gram(self.sample.part(rows), queries, block, self.jobs)
            block -= self.mean[points]
            block *= np.sqrt(self.weights[rows, None])
            yield block

    def _covariance_factor(self) -> Floats:
        count = len(self.mean)
        covariance = np.zeros((count, count))
        with np.errstate(over="ignore", invalid="ignore"):
            for block in self._deviations(slice(None), _NUMBERS // count):
                covariance += block.T @ block
            require_in_range(covariance.trace())
        return _factor(covariance)
