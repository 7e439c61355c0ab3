"""A process of unit variance, and the same process on m centres as a linear model.

With K = L Lᵀ the Gram matrix of the centres, the features φ(x) = L⁻¹ k(x) make the field φ(x)ᵀw,
with independent standard normal weights w. The centres leave out the variance 1 − ‖φ(x)‖².
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Floats
from ...kernels import Gaussian, Matern

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Prior:
    """`kernel` has σ = 1, and sees each predictor divided by its length scale."""

    kernel: Gaussian | Matern
    length_scales: Floats
    n_jobs: int = -1

    def gram(self, A: Floats, B: Floats) -> Floats:
        a, b = ((each - origin(B)) / self.length_scales for each in (A, B))
        return self.kernel(a, b, n_jobs=self.n_jobs)


@dataclass(frozen=True)
class Basis:
    """`whitening` is L⁻¹, which is lower triangular."""

    prior: Prior
    centers: Floats
    whitening: Floats

    @classmethod
    def covering(cls, prior: Prior, X: Floats, most: int, tolerance: float = 1e-8) -> Basis:
        """Takes the worst explained row of X, until `tolerance` is left or `most` are taken.

        That is a pivoted Cholesky factorisation. Of many rows it sees a sample, and the outlying
        ones that a sample would miss.
        """
        from scipy.linalg.lapack import dpstrf, dtrtri

        if len(X) > 2 * most:
            outlying = _farthest_first((X - origin(X)) / prior.length_scales, most // 2)
            X = X[np.union1d(outlying, subset(len(X), 2 * most - len(outlying)))]
        factor, order, rank, _ = dpstrf(prior.gram(X, X).T, tolerance, lower=1, overwrite_a=1)
        count = min(rank, most)
        whitening, _ = dtrtri(np.tril(factor[:count, :count]), lower=1)
        return cls(prior, X[order[:count] - 1], whitening)

    def features(self, X: Floats) -> Floats:
        """φ(x) for each row, of shape (n, m)."""
        return self.prior.gram(X, self.centers) @ self.whitening.T

    def coefficients(self, weights: Floats) -> Floats:
        """The c for which k(x)ᵀc = φ(x)ᵀw, for weights of shape (m, ...)."""
        return self.whitening.T @ weights

    def expand(self, X: Floats, coefficients: Floats) -> Floats:
        """k(x)ᵀc for each row, for coefficients of shape (m, ...)."""
        grams = (self.prior.gram(X[rows], self.centers) for rows in blocks(len(X)))
        return np.concatenate([np.tensordot(gram, coefficients, 1) for gram in grams])


def origin(X: Floats) -> Floats:
    """A shift that keeps the digits of predictors far from zero, such as dates.

    It is the point of their range nearest zero. A row would not do: it may hold a code like 1e20.
    """
    return np.asarray(np.clip(0, X.min(0), X.max(0)))


def blocks(count: int) -> list[slice]:
    """Rows whose kernel values against all the centres are few enough to hold at once."""
    return [slice(start, start + 1024) for start in range(0, count, 1024)]


def subset(count: int, most: int) -> Indices:
    """At most so many of `count` indices, in order: at random, but the same every time."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def _farthest_first(points: Floats, count: int) -> Indices:
    columns, squares = np.ascontiguousarray(points.T), np.full(len(points), np.inf)
    taken = np.zeros(count, np.intp)
    for k in range(1, count):
        np.minimum(squares, ((columns - points[taken[k - 1], :, None]) ** 2).sum(0), out=squares)
        taken[k] = squares.argmax()
    return taken
