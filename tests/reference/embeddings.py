"""Oracles for kernels and kernel means: whole Gram matrices, and the exact Gaussian case."""

import numpy as np
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import pairwise

from spdkernel import kernels


def rational_quadratic(A, B):
    return 1 / (1 + ((A[:, None] - B[None]) ** 2).sum(-1))


# Each of our kernels, beside an independent function for its Gram matrix.
KERNELS = {
    "gaussian": (kernels.Gaussian(2.0), lambda A, B: pairwise.rbf_kernel(A, B, gamma=1 / 8)),
    "laplace": (kernels.Laplace(4.0), lambda A, B: pairwise.laplacian_kernel(A, B, gamma=1 / 4)),
    "matern 1/2": (kernels.Matern(2.0, 0.5), Matern(2.0, nu=0.5)),
    "matern 3/2": (kernels.Matern(2.0), Matern(2.0, nu=1.5)),
    "matern 5/2": (kernels.Matern(2.0, 2.5), Matern(2.0, nu=2.5)),
    "polynomial": (
        kernels.Polynomial(5, 0.5, 0.1),
        lambda A, B: pairwise.polynomial_kernel(A, B, degree=5, coef0=0.5, gamma=0.1),
    ),
    "linear": (kernels.Linear(), pairwise.linear_kernel),
    "custom": (kernels.Custom(rational_quadratic), rational_quadratic),
}


def mmd2_of_gram(K, first, unbiased=True):
    """MMD² between the points where the mask `first` holds and the rest."""
    xx, yy, xy = K[first][:, first], K[~first][:, ~first], K[first][:, ~first]
    if not unbiased:
        return xx.mean() + yy.mean() - 2 * xy.mean()
    within = [block[~np.eye(len(block), dtype=bool)].mean() for block in (xx, yy)]
    return sum(within) - 2 * xy.mean()


def mmd2(X, Y, gram, unbiased=True):
    Z = np.concatenate([X, Y])
    return mmd2_of_gram(gram(Z, Z), np.arange(len(Z)) < len(X), unbiased)


class GaussianCase:
    """X ~ N(mean, covariance) under the Gaussian kernel, where everything has a closed form."""

    mean = np.array([0.5, -1.0])
    covariance = np.array([[1.0, 0.4], [0.4, 0.5]])
    sigma = 1.2
    kernel = kernels.Gaussian(sigma)

    def draw(self, rng, n):
        return self.mean + rng.standard_normal((n, 2)) @ np.linalg.cholesky(self.covariance).T

    def kernel_mean(self, Y, variance=sigma**2):
        offset = Y - self.mean
        precision = np.linalg.inv(self.covariance + variance * np.eye(2))
        height = np.linalg.det(np.eye(2) + self.covariance / variance) ** -0.5
        return height * np.exp(-0.5 * ((offset @ precision) * offset).sum(-1))

    @property
    def squared_norm(self):
        return np.linalg.det(np.eye(2) + 2 * self.covariance / self.sigma**2) ** -0.5

    def section_covariance(self, Y):
        """Cov[k(X, y), k(X, y′)]: the product is a Gaussian at the midpoint."""
        apart = ((Y[:, None] - Y) ** 2).sum(-1)
        product = self.kernel_mean((Y[:, None] + Y) / 2, self.sigma**2 / 2)
        m = self.kernel_mean(Y)
        return np.exp(-apart / (4 * self.sigma**2)) * product - np.outer(m, m)

    def squared_error(self, estimate, X, weights=None):
        """‖m̂ − m‖², by ⟨m̂, m⟩ = Σ wᵢ m(Xᵢ)."""
        across = np.average(self.kernel_mean(X), weights=weights)
        return estimate.norm() ** 2 - 2 * across + self.squared_norm
