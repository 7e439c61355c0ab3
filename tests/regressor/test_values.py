"""The regressor against published values, mpmath and the NumPy reference."""

import json
from pathlib import Path

import numpy as np
import pytest

import spdkernel as sk
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")

# Bandwidths and losses found with NumPy, and predictions at them with mpmath to 50 digits.
EXPECTED = json.loads((Path(__file__).parents[1] / "data" / "expected.json").read_text())
ROWS = [
    pytest.param(table, row, id=f"{table}-{row['kernel']}-{row['phi']}")
    for table, rows in EXPECTED.items()
    for row in rows
]
SQUARE_ROOT = sk.Generator(np.sqrt, np.square)


def load(table):
    return getattr(sk.datasets, f"load_{table}")()


@pytest.mark.parametrize(("table", "row"), ROWS)
def test_predictions_and_loss_on_the_embedded_tables(table, row):
    model = sk.SPDRegressor(row["phi"], row["kernel"], row["bandwidth"]).fit(*load(table))
    assert matrix_error(model.predict(row["queries"]), row["predictions"]) < 1e-10
    assert model.loo_loss() == pytest.approx(row["loo_loss"], rel=1e-9)


@pytest.mark.parametrize(("table", "row"), ROWS)
def test_the_search_reaches_the_listed_loss(table, row):
    model = sk.SPDRegressor(row["phi"], row["kernel"]).fit(*load(table))
    assert model.loo_loss() == pytest.approx(row["loo_loss"], abs=1e-6)
    assert model.bandwidth_ == pytest.approx(row["bandwidth"], rel=1e-4)
    assert model.limit_ is None


@pytest.mark.parametrize("table", EXPECTED)
def test_auto_chooses_the_best_mean(table):
    best = min(EXPECTED[table], key=lambda row: row["loo_loss"])
    for bandwidth in ("auto", best["bandwidth"]):
        assert (
            sk.SPDRegressor("auto", best["kernel"], bandwidth).fit(*load(table)).phi_ == best["phi"]
        )


def check_everything(rng, n, d, p, fit_options=(), **options):
    X, P, Q = rng.normal(size=(n, d)), random_spd(rng, n, p), rng.normal(size=(37, d))
    model = sk.SPDRegressor(**options).fit(X, P, **dict(fit_options))
    expected = reference.Regressor(X, P, **options, **dict(fit_options))
    assert matrix_error(model.predict(Q), expected.predict(Q)) < 1e-10
    assert matrix_error(model.predict(Q[0]), expected.predict(Q[:1])[0]) < 1e-10
    assert matrix_error(model.loo_predict(), expected.loo_predict()) < 1e-10
    np.testing.assert_allclose(model.weights(Q), expected.weights(Q), atol=1e-11)
    bandwidths = options["bandwidth"] * np.array([1, 2, 30])
    np.testing.assert_allclose(model.loo_loss(bandwidths), expected.loo_loss(bandwidths), 1e-10)


@pytest.mark.parametrize("phi", ["geometric", "harmonic", "arithmetic", 0.5, -2, 0.01, SQUARE_ROOT])
@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse", "array"])
@pytest.mark.parametrize("p", [1, 2, 3, 5])
def test_every_mean_and_kernel(rng, phi, kernel, p):
    kernel = random_spd(rng, (), p) if kernel == "array" else kernel
    check_everything(rng, 70, p, p, phi=phi, kernel=kernel, bandwidth=0.3)


@pytest.mark.parametrize(("n", "d", "p"), [(2, 1, 3), (33, 7, 2), (300, 40, 4), (20, 2, 19)])
def test_any_sizes(rng, n, d, p):
    check_everything(rng, n, d, p, kernel="isotropic", bandwidth=0.2 * d)


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse"])
@pytest.mark.parametrize("degree", [0, 1])
@pytest.mark.parametrize("d", [1, 2, 3, 5])
def test_weights_groups_and_degree(rng, kernel, degree, d):
    weights = rng.uniform(size=150) * (rng.uniform(size=150) < 0.9)
    given = {"sample_weight": weights, "groups": rng.integers(20, size=150)}
    check_everything(rng, 150, d, d, given, kernel=kernel, bandwidth=3.0 * d, degree=degree)


def tilted(points):
    return np.eye(3) + points[:, :, None] * points[:, None]


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse"])
@pytest.mark.parametrize("phi", ["geometric", "harmonic"])
def test_baseline(rng, phi, kernel):
    check_everything(rng, 40, 3, 3, phi=phi, kernel=kernel, bandwidth=0.5, baseline=tilted)


@pytest.mark.parametrize(
    "lengths", [(5,), (3, 16), (4, 3, 21), (7, 5, 1), (2, 3, 2, 40), (2, 0, 3)]
)
def test_a_grid_is_its_points(rng, lengths):
    d = len(lengths)
    model = sk.SPDRegressor(kernel=random_spd(rng, (), d), bandwidth=0.4)
    model.fit(rng.normal(size=(25, d)), random_spd(rng, 25, 2))
    axes = [rng.normal(size=length) for length in lengths]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    assert matrix_error(model.predict_grid(*axes), model.predict(points)) < 1e-13


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse", "array"])
@pytest.mark.parametrize("bandwidth", [1e-4, 0.02, 1.0])
@pytest.mark.parametrize("lengths", [(3000,), (31, 70), (3, 4, 300), (3, 3, 256)])
def test_an_even_grid_is_its_points(rng, kernel, bandwidth, lengths):
    d = len(lengths)
    kernel = random_spd(rng, (), d) if kernel == "array" else kernel
    model = sk.SPDRegressor(kernel=kernel, bandwidth=bandwidth)
    model.fit(rng.normal(size=(45, d)), random_spd(rng, 45, d), np.arange(45))
    even = np.linspace(3, -2, lengths[-1])
    for last in (even, even[::-1], even + 1e-11 * rng.normal(size=len(even)), even + 1e6):
        axes = [*(rng.normal(size=length) for length in lengths[:-1]), last]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
        assert matrix_error(model.predict_grid(*axes), model.predict(points)) < 1e-11


def test_a_baseline_is_evaluated_in_blocks(rng):
    sizes = []

    def baseline(points):
        sizes.append(len(points))
        return tilted(points)

    X, P = rng.normal(size=(5, 3)), random_spd(rng, 5, 3)
    model = sk.SPDRegressor(kernel="isotropic", bandwidth=1.0, baseline=baseline).fit(X, P)
    axes = [np.linspace(-1, 1, length) for length in (2, 300, 250)]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    expected = reference.Regressor(X, P, baseline=tilted).predict(points.reshape(-1, 3)[::97])
    for result in (model.predict_grid(*axes), model.predict(points)):
        assert matrix_error(result.reshape(-1, 3, 3)[::97], expected) < 1e-12
    assert sum(sizes) == 5 + 2 * 150_000
    assert max(sizes) < 75_000


def test_support_and_score(rng):
    X, P, Q = rng.normal(size=(500, 3)), random_spd(rng, 500, 3), 2 * rng.normal(size=(90, 3))
    weights = rng.uniform(size=500) * (np.arange(500) % 5 > 0)
    model = sk.SPDRegressor(kernel="matrix", bandwidth=0.01).fit(X, P, weights)
    expected = reference.Regressor(X, P, kernel="matrix", bandwidth=0.01, sample_weight=weights)
    size, distance = model.support(Q)
    np.testing.assert_allclose(size, 1 / (expected.weights(Q) ** 2).sum(1), 1e-9)
    np.testing.assert_allclose(distance, np.linalg.norm(Q[:, None] - X[weights > 0], axis=2).min(1))
    assert model.support([3e40, 0, 4e40]).distance == pytest.approx(5e40)

    losses = reference.squared_distance(expected.predict(Q), P[:90])
    assert model.score(Q, P[:90]) == pytest.approx(-losses.mean())
    assert model.score(Q, P[:90], weights[:90]) == pytest.approx(
        -np.average(losses, weights=weights[:90])
    )
