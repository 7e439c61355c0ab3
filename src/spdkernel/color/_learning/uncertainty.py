"""What is still unknown about a learned field, by Laplace's approximation. It needs NumPy alone."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..._regressor.process.posterior import Posterior
from ..._regressor.process.prior import Basis
from ..._support.arrays import Floats


class Uncertainty(NamedTuple):
    whitening: Floats  # As in `Basis`.
    deviations: Floats  # The prior's, of size and of each component of shape.
    # Of the two contrasts, the log limit, 1 / exponent, and m weights for each of six components.
    covariance: Floats

    def variances(self, features: Floats, of_constants: Floats, of_components: Floats) -> Floats:
        """Of quantities with these slopes, (n, 4) and (n, 6), at colours with these features."""
        of_weights = of_components[:, :, None] * features[:, None]
        slopes = np.hstack([of_constants, of_weights.reshape(len(features), -1)])
        unexplained = np.maximum(1 - np.vecdot(features, features), 0)
        beyond_centers = unexplained * (of_components**2 @ self._prior_variances())
        variances: Floats = np.vecdot(slopes @ self.covariance, slopes) + beyond_centers
        return variances

    def posterior(self, basis: Basis) -> Posterior:
        """That of an average component."""
        m = len(basis.centers)
        blocks = self.covariance[4:, 4:].reshape(6, m, 6, m)
        mean = np.einsum("kikj,k->ij", blocks, 1 / (6 * self._prior_variances()))
        values, vectors = np.linalg.eigh(mean)
        root = (vectors * np.sqrt(np.maximum(values, 0))).T
        return Posterior(basis, np.column_stack([root, np.zeros(m)]))

    def _prior_variances(self) -> Floats:
        return self.deviations.repeat([1, 5]) ** 2
