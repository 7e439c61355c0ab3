"""The process on every sample: one Cholesky factor, its restricted likelihood, and its solution.

Matrices go to LAPACK transposed, which for a symmetric one is free. All large products use SciPy's
BLAS: NumPy has another copy, and the idle threads of each would slow the other.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
from scipy.linalg import blas, lapack, qr

from ..._support.arrays import Floats
from ...kernels import Gaussian, Matern
from .observations import Hyperparameters, Observations
from .posterior import Posterior
from .prior import Basis, Prior
from .solution import Solution


def _factor(data: Observations, chosen: Hyperparameters) -> Floats:
    covariance = chosen.prior.gram(data.X, data.X)
    if chosen.shared:
        covariance += chosen.shared * np.equal.outer(data.groups, data.groups)
    covariance.flat[:: len(covariance) + 1] += chosen.variances(data.weights)
    factor, failed = lapack.dpotrf(covariance.T, lower=1, overwrite_a=1)
    if failed:
        raise ValueError(f"noise is {chosen.noise:g}, too little to tell these samples apart")
    return np.asarray(factor)


def _slopes(prior: Prior, X: Floats) -> Floats:
    """−k′(r)/r, so that ∂k/∂log ℓₖ is this times (Δxₖ/ℓₖ)². For Matérn's kernel it has ν − 1."""
    if isinstance(prior.kernel, Gaussian):
        return prior.gram(X, X)
    if (nu := prior.kernel.nu) == 0.5:
        gram = prior.gram(X, X).clip(1e-300)
        gram /= np.where(gram < 1 - 1e-7, -np.log(gram), np.inf)
        return gram
    slopes = replace(prior, kernel=Matern(math.sqrt(1 - 1 / nu), nu - 1)).gram(X, X)
    slopes *= nu / (nu - 1)
    return slopes


def _closed_up(X: Floats, scales: Floats) -> Floats:
    """X over its scales, with gaps that no kernel reaches across shortened, to keep the digits."""
    order, Z = X.argsort(0), np.zeros(X.shape)
    gaps = np.diff(np.take_along_axis(X, order, 0), axis=0) / scales
    np.put_along_axis(Z, order[1:], np.minimum(gaps, 100).cumsum(0), 0)
    return Z


class Likelihood:
    """`loss` is minus the logarithm of the restricted likelihood, up to a constant.

    The mean and the sources' sizes are integrated out, and the amplitude takes its best value.
    """

    def __init__(self, data: Observations, chosen: Hyperparameters) -> None:
        self._data, self._chosen, self._factor = data, chosen, _factor(data, chosen)
        (n, q), size = data.Y.shape, data.size_direction
        columns = np.column_stack([np.ones(n), data.contrasts(), data.Y])
        whitened = blas.dtrsm(1.0, self._factor, columns, lower=1)
        fixed, triangle = qr(whitened[:, :-q], mode="economic", check_finite=False)
        effects = blas.dgemm(1.0, fixed, whitened[:, -q:], trans_a=1)
        effects[1:] = np.outer(effects[1:] @ size, size)  # A source changes nothing but the size.
        residuals = whitened[:, -q:] - blas.dgemm(1.0, fixed, effects)
        counts = np.append(q, np.ones(len(effects) - 1))  # The components that each effect is in.
        freedom = n * q - counts.sum()
        amplitude = (residuals**2).sum() / freedom + 1e-30  # All the matrices may be equal.
        self.loss = float(
            freedom / 2 * math.log(amplitude)
            + q * np.log(self._factor.diagonal()).sum()
            + counts @ np.log(np.abs(triangle.diagonal()))
        )
        self._low_rank = np.hstack([fixed * np.sqrt(counts), residuals / math.sqrt(amplitude)])

    def gradient(self) -> Floats:
        """With respect to the logarithms of the length scales, the noise and the shared error.

        Each is tr(W ∂K) / 2, with W = q K⁻¹ less a term of low rank. This uses up the factor.
        """
        data, chosen = self._data, self._chosen
        low_rank = blas.dtrsm(1.0, self._factor, self._low_rank, lower=1, trans_a=1)
        inverse, _ = lapack.dpotri(self._factor, lower=1, overwrite_c=1)
        W = blas.dsyrk(-1.0, low_rank, data.Y.shape[1], inverse, lower=1, overwrite_c=1)
        by_noise, by_shared = W.diagonal() @ chosen.variances(data.weights) / 2, 0.0
        if chosen.shared:  # The upper triangle of W holds zeros.
            together = W.T.sum(where=np.equal.outer(data.groups, data.groups))
            by_shared = chosen.shared * (together - W.trace() / 2)
        W *= _slopes(chosen.prior, data.X).T
        np.fill_diagonal(W, 0)
        Z = _closed_up(data.X, chosen.prior.length_scales)
        sums = blas.dsymm(1.0, W, np.column_stack([np.ones(len(Z)), Z]), lower=1)
        return np.append((Z * (Z * sums[:, :1] - sums[:, 1:])).sum(0), [by_noise, by_shared])


def solve(data: Observations, chosen: Hyperparameters, columns: Floats) -> Solution:
    """Fits each of these columns as a component of the field."""
    whitening, _ = lapack.dtrtri(_factor(data, chosen), lower=1, overwrite_c=1)
    ones = whitening.sum(1)
    root = np.append(-ones, 1)[None] / np.linalg.norm(ones)
    to_mean = blas.dtrmv(whitening, -root[0, :-1], lower=1, trans=1)
    mean = to_mean @ columns * root[0, -1]
    whitened = blas.dtrmm(1.0, whitening, columns - mean, lower=1)
    coefficients = blas.dtrmm(1.0, whitening, whitened, lower=1, trans_a=1)

    # A group's errors when left out are its coefficients times the inverse of its block of the
    # precision, and that inverse is their covariance.
    errors, variances = np.empty_like(columns), np.empty(len(columns))
    for rows in data.batches(256):
        own = whitening.T[rows]
        precision = own @ own.mT - to_mean[rows][:, :, None] * to_mean[rows][:, None]
        covariance = np.linalg.inv(precision) if data.can_leave_out else 0 * precision
        errors[rows] = covariance @ coefficients[rows]
        variances[rows] = covariance.diagonal(axis1=1, axis2=2)
    variances = np.maximum(variances - chosen.variances(data.weights) - chosen.shared, 0)
    posterior = Posterior(Basis(chosen.prior, data.X, whitening), root)
    return Solution(posterior, coefficients, mean, coefficients, columns - errors, variances)
