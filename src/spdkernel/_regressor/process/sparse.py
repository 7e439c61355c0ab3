"""The process on m centres, in time n m² and with m² numbers in memory beside the samples.

The field is a linear model in the centres' features. The variance that they leave out is added to
each sample's noise: the fully independent training conditional (FITC).
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.linalg import blas, lapack

from ..._support.arrays import Floats
from ..._support.jobs import Jobs
from .observations import Hyperparameters, Observations
from .posterior import Posterior
from .prior import Basis, Indices
from .solution import Solution

CENTERS = 2000
_ROWS_AT_ONCE = 2048


class _Batch:
    """Whole groups, as arrays of shape (groups, members, ...)."""

    def __init__(self, data: Observations, chosen: Hyperparameters, basis: Basis, rows: Indices):
        self.rows = rows
        gram = basis.prior.gram(data.X[rows.ravel()], basis.centers)
        features = blas.dtrmm(1.0, basis.whitening, gram.T, lower=1, overwrite_b=1).T
        self.design = np.column_stack([features, np.ones(rows.size)]).reshape(*rows.shape, -1)
        self.unexplained = np.maximum(1 - np.vecdot(features, features), 0).reshape(rows.shape)
        self._roots = (self.unexplained + chosen.variances(data.weights[rows]))[..., None] ** -0.5
        self._shared = chosen.shared

    def whiten(self, values: Floats, transposed: bool = False) -> Floats:
        """Times A, or Aᵀ, where AᵀA is the inverse of the errors' covariance."""
        if not transposed:
            values = values * self._roots
        if self._shared:  # A shared error takes weight from the group's mean alone.
            total = (self._roots**2).sum(1, keepdims=True)
            shrinkage = (1 - (1 + self._shared * total) ** -0.5) / total
            values = values - shrinkage * self._roots * (self._roots.mT @ values)
        return values * self._roots if transposed else values


def solve(data: Observations, chosen: Hyperparameters, columns: Floats, jobs: Jobs) -> Solution:
    """Fits each of these columns as a component of the field."""
    basis = Basis.covering(chosen.prior, data.X[data.weights > 0], CENTERS)
    m = len(basis.centers)

    def batches(jobs: Jobs) -> Iterator[_Batch]:
        done = 0
        for rows in data.batches(_ROWS_AT_ONCE):
            yield _Batch(data, chosen, basis, rows)
            jobs.report((done := done + rows.size) / len(columns))

    precision = np.diag(np.append(np.ones(m), 0)).T  # The mean has a flat prior.
    sums = np.zeros((m + 1, columns.shape[1]))
    for batch in batches(jobs.part(0, 0.5)):
        design = batch.whiten(batch.design).reshape(-1, m + 1).T
        precision = blas.dsyrk(1.0, design, 1.0, precision, lower=1, overwrite_c=1)
        sums += blas.dgemm(1.0, design, batch.whiten(columns[batch.rows]).reshape(-1, len(sums.T)))
    factor, failed = lapack.dpotrf(precision, lower=1, overwrite_a=1)
    if failed:
        raise ValueError(f"noise is {chosen.noise:g}, too little to tell these samples apart")
    root, _ = lapack.dtrtri(factor, lower=1, overwrite_c=1)
    fitted = root @ sums  # The weights, in coordinates where their covariance is the identity.
    weights = root.T @ fitted

    duals, left_out, variances = np.empty_like(columns), columns.copy(), np.empty(len(columns))
    for batch in batches(jobs.part(0.5, 1)):
        rows = batch.rows
        loadings = blas.dtrmm(1.0, root, batch.design.reshape(-1, m + 1).T, lower=1)
        predictions = blas.dgemm(1.0, loadings, fitted, trans_a=1).reshape(*rows.shape, -1)
        loadings = loadings.T.reshape(batch.design.shape)
        residuals = batch.whiten(columns[rows] - predictions)
        duals[rows] = batch.whiten(residuals, transposed=True)
        # Without its group the weights' precision is I − TᵀT, which T's singular vectors invert.
        left, values, right = np.linalg.svd(batch.whiten(loadings), full_matrices=False)
        along, rest = loadings @ right.mT, np.maximum(1 - values**2, 1e-15)
        left_out[rows] = predictions - (along * (values / rest)[:, None]) @ (left.mT @ residuals)
        gained = np.vecdot(along**2, (values**2 / rest)[:, None])
        variances[rows] = batch.unexplained + np.vecdot(loadings, loadings) + gained
    coefficients = basis.coefficients(weights[:-1])
    return Solution(Posterior(basis, root), coefficients, weights[-1], duals, left_out, variances)
