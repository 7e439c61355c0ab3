"""The samples as the process sees them: vectors Yᵢ whose length is the Frobenius norm of log Pᵢ.

Up to an amplitude that they all share, each component has the covariance

    k(xᵢ, xⱼ) + shared · [i and j in one group] + noise / wᵢ · [i = j].
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._matrices.functions import expm, logm
from ..._matrices.packing import pack, unpack
from ..._support.arrays import Floats
from .prior import Indices, Prior

LEAST_NOISE = 1e-10  # Above the rounding in the Cholesky factor of a few thousand samples.


@dataclass(frozen=True)
class Hyperparameters:
    prior: Prior
    noise: float
    shared: float = 0.0

    @property
    def error(self) -> float:
        """The variance of a new measurement about the field."""
        return max(self.noise, LEAST_NOISE) + self.shared

    def variances(self, weights: Floats) -> Floats:
        """Of each sample's own error. A weight of zero gives one too large to leave any trace."""
        return np.maximum(max(self.noise, LEAST_NOISE) / np.maximum(weights, 1e-40), LEAST_NOISE)


@dataclass(frozen=True)
class Observations:
    """The positive weights have a mean of 1. Groups and sources are numbers."""

    X: Floats
    Y: Floats
    weights: Floats
    groups: Indices
    sources: Indices

    def take(self, rows: Indices) -> Observations:
        return Observations(*(column[rows] for column in vars(self).values()))

    @property
    def can_leave_out(self) -> bool:
        return bool(np.ptp(self.groups[self.weights > 0]))

    @property
    def size_direction(self) -> Floats:
        """The unit vector along which Y moves when a matrix is multiplied by a number."""
        is_diagonal = _is_diagonal(self.Y.shape[1])
        return is_diagonal / math.sqrt(is_diagonal.sum())

    def contrasts(self) -> Floats:
        """An indicator column for each source but the first, whose size is in the constant mean."""
        return np.equal.outer(self.sources, np.unique(self.sources)[1:]).astype(np.float64)

    def batches(self, rows: int) -> Iterator[Indices]:
        """Indices of shape (groups, members): whole groups of one size, about so many rows."""
        sizes = np.bincount(self.groups)[self.groups]
        order = np.lexsort((self.groups, sizes))
        for size in np.unique(sizes):
            alike, step = order[sizes[order] == size].reshape(-1, size), max(1, rows // size)
            yield from (alike[start : start + step] for start in range(0, len(alike), step))


def _is_diagonal(components: int) -> NDArray[np.bool_]:
    return np.arange(components) < math.isqrt(2 * components)


def _lengths(components: int) -> Floats:
    return np.where(_is_diagonal(components), 1.0, math.sqrt(2))


def to_vectors(P: Floats, n_jobs: int) -> Floats:
    entries = pack(logm(P, n_jobs=n_jobs), "diagonal", n_jobs=n_jobs)
    return entries * _lengths(entries.shape[-1])


def to_logarithms(Y: Floats, n_jobs: int) -> Floats:
    return unpack(Y / _lengths(Y.shape[-1]), "diagonal", n_jobs=n_jobs)


def to_matrices(Y: Floats, n_jobs: int) -> Floats:
    return expm(to_logarithms(Y, n_jobs), n_jobs=n_jobs)


def spreads(X: Floats) -> Floats:
    """Each column's standard deviation, unless a few wild values make it.

    That of a constant column is infinite, so that its differences divide to zero.
    """
    rounding, middle = 1e-14 * np.abs(X).max(0), np.ptp(np.quantile(X, [0.1, 0.9], axis=0), axis=0)
    robust = np.minimum(X.std(0), np.where(middle > 1e6 * rounding, middle, np.inf))
    return np.where(np.ptp(X, axis=0) > rounding, robust, np.inf)


def cluster_spreads(X: Floats) -> Floats:
    """Each column's spread within clusters, which end at gaps far wider than most.

    Study sites make such clusters, and so does a code such as −9999 among real values.
    """
    within = spreads(X)
    for k in np.flatnonzero(np.isfinite(within)):
        values = np.unique(X[:, k])
        gaps = np.diff(values)
        ends = np.flatnonzero(gaps > 10 * np.quantile(gaps, 0.8, method="lower"))
        clusters = [each for each in np.split(values, ends + 1) if len(each) > 1]
        within[k] = np.concatenate([each - each.mean() for each in clusters]).std()
    return within
