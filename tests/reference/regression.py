"""The estimator in NumPy alone, for tests and benchmarks: blocked, with BLAS and batched `eigh`."""

import numpy as np

from tests.reference.matrices import funm, squared_distance

POWERS = {"arithmetic": 1, "geometric": 0, "harmonic": -1}
PAIRS_AT_ONCE = 1 << 17  # Weights in a block, which then stays in cache.


def transforms(phi):
    """φ and φ⁻¹ on stacks of matrices."""
    if hasattr(phi, "inverse"):
        return (lambda P: funm(P, phi.phi)), (lambda S: funm(S, phi.inverse))
    t = POWERS.get(phi, phi)
    if t == 1:
        return np.asarray, np.asarray
    if t == -1:
        return np.linalg.inv, np.linalg.inv
    if t == 0:
        return (lambda P: funm(P, np.log)), (lambda S: funm(S, np.exp))
    return (lambda P: funm(P, lambda s: s**t)), (lambda S: funm(S, lambda s: s ** (1 / t)))


def mean(P, weights, phi="geometric"):
    forward, backward = transforms(phi)
    return backward(np.tensordot(weights, forward(P), 1) / weights.sum(-1)[..., None, None])


class Regressor:
    """Squared distances are one matrix product: monomials of x times the coefficients."""

    def __init__(
        self, X, P, phi="geometric", kernel="isotropic", bandwidth=1.0, degree=0, baseline=None,
        sample_weight=None, groups=None,
    ):  # fmt: skip
        n, d = X.shape
        self.origin = X.mean(0)
        self.X, self.P, self.h = X - self.origin, P, bandwidth
        self.degree, self.baseline, self.groups = degree, baseline, groups
        self.sample_weight = np.ones(n) if sample_weight is None else np.asarray(sample_weight)
        with np.errstate(divide="ignore"):
            self.amplitude = np.log(self.sample_weight)

        self.is_isotropic = isinstance(kernel, str) and kernel == "isotropic"
        if self.is_isotropic:
            quadratic, linear = np.ones((n, 1)), self.X
        else:
            if isinstance(kernel, str):
                precision = P if kernel == "inverse" else np.linalg.inv(P)
            else:
                precision = np.broadcast_to(np.linalg.inv(kernel), (n, d, d))
            self.amplitude += 0.5 * np.linalg.slogdet(precision).logabsdet
            quadratic, linear = precision.reshape(n, -1), np.einsum("nij,nj->ni", precision, self.X)
        self.coefficients = -0.5 * np.c_[quadratic, -2 * linear, (linear * self.X).sum(1)].T.copy()
        self.is_level = np.ptp(self.amplitude) == 0

        self.residuals = P
        if baseline is not None:
            whitener = funm(baseline(X), lambda s: s**-0.5)
            self.residuals = whitener @ P @ whitener
        forward, self.backward = transforms(phi)
        self.table = forward(self.residuals).reshape(n, -1)
        if degree:
            self.design = np.c_[np.ones(n), self.X]
            self.products = (self.design[:, :, None] * self.design[:, None]).reshape(n, -1)

    def blocks(self, count):
        step = min(4096, max(64, PAIRS_AT_ONCE // len(self.X)))
        return (slice(start, min(count, start + step)) for start in range(0, count, step))

    def monomials(self, x):
        if self.is_isotropic:
            squares = (x * x).sum(1, keepdims=True)
        else:
            squares = (x[:, :, None] * x[:, None]).reshape(len(x), -1)
        return np.concatenate([squares, x, np.ones((len(x), 1))], axis=1)

    def unscaled_weights(self, x, logs):
        """Overwrites `logs`, which are -½ (x - xᵢ)ᵀ Sᵢ⁻¹ (x - xᵢ) / h."""
        if not self.is_level:
            logs += self.amplitude
        logs -= logs.max(1, keepdims=True)
        weights = np.exp(logs, out=logs)
        if self.degree:
            size = x.shape[1] + 1
            moments = (weights @ self.products).reshape(-1, size, size)
            solved = np.linalg.solve(moments, np.c_[np.ones(len(x)), x][:, :, None])[:, :, 0]
            weights *= solved @ self.design.T
        return weights

    def sums(self, x, logs):
        weights = self.unscaled_weights(x, logs)
        return (weights @ self.table / weights.sum(1, keepdims=True)).reshape(-1, *self.P.shape[1:])

    def restored(self, residuals, points):
        if self.baseline is None:
            return residuals
        root = funm(self.baseline(points), np.sqrt)
        return root @ residuals @ root

    def weights(self, Q):
        x = Q - self.origin
        weights = self.unscaled_weights(x, self.monomials(x) / self.h @ self.coefficients)
        return weights / weights.sum(1, keepdims=True)

    def predict(self, Q):
        out = np.empty((len(Q), *self.P.shape[1:]))
        for rows in self.blocks(len(Q)):
            x = Q[rows] - self.origin
            sums = self.sums(x, self.monomials(x) / self.h @ self.coefficients)
            out[rows] = self.restored(self.backward(sums), Q[rows])
        return out

    def left_out_residuals(self, bandwidths):
        """Distances are found once for all the bandwidths."""
        n = len(self.X)
        sums = np.empty((len(bandwidths), *self.P.shape))
        for rows in self.blocks(n):
            logs = self.monomials(self.X[rows]) @ self.coefficients
            if self.groups is None:
                np.fill_diagonal(logs[:, rows], -np.inf)
            else:
                logs[self.groups[rows, None] == self.groups] = -np.inf
            for k, h in enumerate(bandwidths):
                sums[k, rows] = self.sums(self.X[rows], logs / h)
        return self.backward(sums)

    def loo_predict(self):
        return self.restored(self.left_out_residuals([self.h])[0], self.X + self.origin)

    def loo_loss(self, bandwidths):
        losses = squared_distance(self.left_out_residuals(bandwidths), self.residuals)
        return losses @ self.sample_weight
