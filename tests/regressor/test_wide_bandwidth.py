"""Log-weights from a matrix product, on both sides of the bandwidth where that sets in."""

import numpy as np
import pytest

import spdkernel as sk
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")


def arithmetic_means(X, P, S, weights, h, Q, kept=True):
    """From differences, in extended precision."""
    steps = Q.astype(np.longdouble)[:, None] - X
    squares = np.einsum("qia,iab,qib->qi", steps, np.linalg.inv(S), steps)
    logs = np.where(
        kept, np.log(weights) - np.linalg.slogdet(S)[1] / 2 - squares / (2 * h), -np.inf
    )
    w = np.exp(logs - logs.max(1, keepdims=True))
    return np.tensordot(w / w.sum(1, keepdims=True), P, 1)


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse"])
@pytest.mark.parametrize(("n", "d"), [(2, 4), (34, 1), (33, 2), (97, 3), (65, 5), (40, 9)])
def test_against_differences(rng, kernel, n, d):
    X, P = 1e6 + rng.uniform(size=(n, d)), random_spd(rng, n, d, 3.0)
    Q, weights = 1e6 + rng.uniform(-0.2, 1.2, (17, d)), rng.lognormal(0, 3, n)
    S = {"isotropic": 0 * P + np.eye(d), "matrix": P, "inverse": np.linalg.inv(P)}[kernel]
    groups = np.arange(n) % (n // 3 + 2)
    for h in d * np.geomspace(1e-3, 1, 9):
        model = sk.SPDRegressor("arithmetic", kernel, h).fit(X, P, weights, groups)
        expected = arithmetic_means(X, P, S, weights, h, Q)
        assert matrix_error(model.predict(Q), expected) < 2e-13
        assert matrix_error(model.predict(Q[0]), expected[0]) < 2e-13
        left_out = arithmetic_means(X, P, S, weights, h, X, groups[:, None] != groups)
        assert matrix_error(model.loo_predict(), left_out) < 2e-13


def test_one_query_gives_what_it_gives_in_a_batch(rng):
    X, P = rng.uniform(size=(203, 3)), random_spd(rng, 203, 3)
    model = sk.SPDRegressor(kernel="matrix", bandwidth=1.0).fit(X, P)
    assert matrix_error([model.predict(x) for x in X[:20]], model.predict(X[:20])) < 1e-14
