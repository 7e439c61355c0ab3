"""What is still unknown about a fitted field. It needs NumPy alone.

The covariance of one component at two points, in units of the prior's variance, is

    k(x, y) − φ(x)ᵀφ(y) + u(x)ᵀu(y),      u(x) = U [φ(x), 1].

The first two terms are what the centres cannot express. The last is the doubt about the weights and
the constant mean: UᵀU is their posterior covariance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..._support.arrays import Floats
from .prior import Basis, Indices, blocks, subset

_DRAWN_JOINTLY = 1500  # Their covariance is diagonalised, which takes about a second.
_CANDIDATES = 3000


@dataclass(frozen=True)
class Posterior:
    """`root` is U, of shape (any, m + 1). Its last column belongs to the constant mean."""

    basis: Basis
    root: Floats

    def _factors(self, X: Floats) -> tuple[Floats, Floats]:
        features = self.basis.features(X)
        return features, features @ self.root[:, :-1].T + self.root[:, -1]

    def variance(self, X: Floats) -> Floats:
        out = np.empty(len(X))
        for rows in blocks(len(X)):
            explained, doubt = (np.vecdot(each, each) for each in self._factors(X[rows]))
            out[rows] = np.maximum(1 - explained, 0) + doubt
        return out

    def covariance(self, X: Floats) -> Floats:
        features, doubt = self._factors(X)
        return self.basis.prior.gram(X, X) - features @ features.T + doubt @ doubt.T

    def draws(self, X: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Departures from the posterior mean, of shape (len(X), count).

        Of many points, a subset is drawn jointly and the others given that subset. What it leaves
        open is drawn independently, so that every point has its exact variance.
        """
        anchors = X[subset(len(X), _DRAWN_JOINTLY)]
        values, vectors = np.linalg.eigh(self.covariance(anchors))
        kept = values > max(1e-12 * values[-1], 1e-13)  # The rest is rounding.
        whitening = vectors[:, kept] / np.sqrt(values[kept])
        anchor_features, anchor_doubt = self._factors(anchors)
        shared, out = rng.standard_normal((kept.sum(), count)), np.empty((len(X), count))
        for rows in blocks(len(X)):
            features, doubt = self._factors(X[rows])
            across = self.basis.prior.gram(X[rows], anchors)
            loadings = (across - features @ anchor_features.T + doubt @ anchor_doubt.T) @ whitening
            rest = np.maximum(self.variance(X[rows]) - np.vecdot(loadings, loadings), 0)
            own = np.sqrt(rest)[:, None] * rng.standard_normal((len(rest), count))
            out[rows] = loadings @ shared + own
        return out

    def suggest(self, candidates: Floats, count: int, noise: float) -> Indices:
        """Distinct candidates whose measurement, with this variance of noise, would teach most.

        Each in turn is the one that most lowers the variance summed over the candidates. Taking
        the greatest variance instead would spend the measurements on the corners.
        """
        pool = subset(len(candidates), max(_CANDIDATES, count))
        covariance, taken = self.covariance(candidates[pool]), np.empty(count, np.intp)
        for k in range(count):
            variances = np.maximum(covariance.diagonal(), 0) + noise
            gains = np.vecdot(covariance, covariance) / variances
            gains[taken[:k]] = -1
            taken[k] = best = gains.argmax()
            covariance -= np.outer(covariance[best], covariance[best] / variances[best])
        return pool[taken]
