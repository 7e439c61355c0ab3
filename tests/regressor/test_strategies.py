"""Each way of finding the weights is forced, is seen to run, and gives the reference's result."""

import functools

import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from spdkernel._regressor.field import ProcessField
from spdkernel._support.jobs import Jobs
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error, random_spd
from tests.reference.matrices import funm

pytestmark = pytest.mark.usefixtures("instruction_set")

COLOURS = list(np.linspace([0, -100, -100], [100, 100, 100], 256).T.copy())


def on_grid(field, axes, strategy=None, dtype=float):
    out = np.empty((*map(len, axes), field.p, field.p), dtype)
    report = field.predict_grid(axes, out, None, Jobs(-1), strategy)
    return out.reshape(-1, field.p, field.p), *report


def at_points(field, Q, strategy=None):
    out = np.empty((len(Q), field.p, field.p))
    return out, field.predict(Q, out, None, Jobs(-1), strategy)[0]


def points_of(axes):
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))


@pytest.mark.parametrize("strategy", ["pruned", "dense", "grid"])
@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse", "array", "diagonal array"])
@pytest.mark.parametrize(("n", "lengths", "phi"), [(19, (2, 3, 77), 0), (70, (5, 300), -1)])
def test_each_strategy_runs(rng, strategy, kernel, n, lengths, phi):
    d = len(lengths)
    arrays = {"array": random_spd(rng, (), d, 3.0), "diagonal array": np.diag(rng.uniform(1, 2, d))}
    options = {"phi": phi, "kernel": arrays.get(kernel, kernel), "bandwidth": 0.2}
    data = rng.random((n, d)), random_spd(rng, n, d, 3.0)
    field = sk.SPDRegressor(**options).fit(*data)._fit.field
    axes = [np.linspace(1.1, -0.1, length) for length in lengths]
    expected = reference.Regressor(*data, **options)
    result, used, _ = on_grid(field, axes, strategy)
    assert used == strategy
    assert matrix_error(result, expected.predict(points_of(axes))) < 1e-12
    if strategy != "grid":
        left_out = np.empty_like(data[1])
        assert field.model.predict_left_out(left_out, strategy, Jobs(1))[0] == strategy
        assert matrix_error(left_out, expected.loo_predict()) < 1e-12


def test_the_choice_of_strategy(rng):
    X, P = rng.random((3000, 2)), random_spd(rng, 3000, 2)
    even, uneven = np.linspace(0, 1, 70), np.sort(rng.random(70))

    def chosen(kernel, bandwidth, last, degree=0):
        model = sk.SPDRegressor(kernel=kernel, bandwidth=bandwidth, degree=degree).fit(X, P)
        return on_grid(model._fit.field, [even[:9], last])[1]

    assert chosen("isotropic", 0.1, uneven) == chosen("matrix", 0.1, even) == "grid"
    assert chosen("matrix", 0.1, uneven) == chosen("isotropic", 0.1, even[:3]) == "dense"
    assert chosen("isotropic", 1e-4, even) == chosen("isotropic", 0.1, even, 1) == "pruned"


@pytest.mark.parametrize(
    "kernel", [sk.kernels.Gaussian(1.0), *(sk.kernels.Matern(1.0, nu) for nu in (0.5, 1.5, 2.5))]
)
@pytest.mark.parametrize("width", [0.02, 0.3])
def test_weights_that_are_not_normalised(rng, kernel, width):
    centers, scales = 1e4 + rng.random((45, 3)), width * np.array([1, 2, 1.5])
    coefficients, mean = (
        0.2 * sk.logm(random_spd(rng, 45, 3)),
        sk.logm(1e9 * random_spd(rng, (), 3)),
    )
    field = ProcessField(centers, scales, kernel, coefficients, mean, None)
    axes = [1e4 + np.linspace(-0.3, 1.3, length) for length in (3, 4, 90)]
    weights = kernel((points_of(axes) - 1e4) / scales, (centers - 1e4) / scales)
    expected = funm(mean + np.tensordot(weights, coefficients, 1), np.exp)
    result, used, _ = on_grid(field, axes)
    assert used == ("dense" if hasattr(kernel, "nu") else "grid")
    assert matrix_error(result, expected) < 1e-11
    assert matrix_error(at_points(field, points_of(axes))[0], expected) < 1e-11
    assert matrix_error(at_points(field, points_of(axes)[500:501])[0], expected[500:501]) < 1e-11
    assert matrix_error(on_grid(field, axes, dtype="f")[0], expected) < 1e-5


@pytest.mark.parametrize("kernel", ["diagonal", "isotropic", "matrix"])
@pytest.mark.parametrize("baseline", [None, color.ciede2000_metric])
def test_the_colour_grid_is_computed_in_float32(kernel, baseline):
    model = sk.SPDRegressor(kernel=kernel, baseline=baseline).fit(*sk.datasets.load_rit_dupont())
    axes = [COLOURS[0][::51].copy(), COLOURS[1][::17].copy(), COLOURS[2]]
    result, used, in_float32 = on_grid(model._fit.field, axes, dtype="f")
    assert (used, in_float32) == ("grid", True)
    assert matrix_error(result, model.predict(points_of(axes))) < 1e-5
    assert sk.is_spd(result).all()


@pytest.mark.parametrize("lengths", [(5, 7, 45), (2, 3, 4), (9, 20, 3)])
def test_the_compiled_baseline_is_the_callable_one(monkeypatch, lengths):
    baseline = functools.partial(color.ciede2000_metric, kL=2, kH=0.8)
    data, options = sk.datasets.load_rit_dupont(), {"kernel": "isotropic", "bandwidth": 300}
    compiled = sk.SPDRegressor(**options, baseline=baseline).fit(*data)
    called = sk.SPDRegressor(**options, baseline=lambda lab: baseline(lab)).fit(*data)
    axes = [np.linspace(-100, 100, length) for length in lengths]
    expected = reference.Regressor(*data, **options, baseline=baseline).predict(points_of(axes))
    assert matrix_error(on_grid(called._fit.field, axes)[0], expected) < 1e-12
    monkeypatch.setattr("spdkernel._regressor.field.evaluate", None)  # It must not be reached.
    assert matrix_error(on_grid(compiled._fit.field, axes)[0], expected) < 1e-12
    assert matrix_error(compiled.predict(points_of(axes)), expected) < 1e-12


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse", "array"])
@pytest.mark.parametrize(
    ("d", "phi"), [(1, "harmonic"), (2, "arithmetic"), (3, "geometric"), (5, 0.5)]
)
def test_skipping_changes_no_result(rng, kernel, d, phi):
    n = 1500
    X, P = rng.normal(size=(n, d)), random_spd(rng, n, d, 100.0) * rng.lognormal(0, 2, (n, 1, 1))
    given = {
        "sample_weight": rng.lognormal(0, 8, n) * (rng.uniform(size=n) < 0.9),
        "groups": np.floor(8 * X[:, 0]),
    }
    kernel = random_spd(rng, (), d) if kernel == "array" else kernel
    options = {"phi": phi, "kernel": kernel, "bandwidth": 1e-3}
    model, Q = sk.SPDRegressor(**options).fit(X, P, **given), 2 * rng.normal(size=(500, d))
    expected = reference.Regressor(X, P, **options, **given)
    result, used = at_points(model._fit.field, Q)
    assert used == "pruned"
    assert matrix_error(result, expected.predict(Q)) < 1e-8  # The reference's own rounding.
    assert matrix_error(model.loo_predict(), expected.loo_predict()) < 1e-8


def test_a_huge_matrix_counts_despite_a_tiny_weight():
    x = np.arange(200.0)
    P = np.multiply.outer(np.where(x == 150, 1e49, 1e-31), np.eye(2))
    model = sk.SPDRegressor("arithmetic", "isotropic", 9.0).fit(x, P)
    Q = np.linspace(90, 100, 30)
    expected = reference.Regressor(x[:, None], P, "arithmetic", bandwidth=9.0).predict(Q[:, None])
    assert matrix_error(model.predict(Q), expected) < 1e-11


@pytest.mark.parametrize(("bandwidth", "degree"), [(1e-3, 0), (1e-3, 1), (1.0, 0), (1.0, 1)])
def test_more_samples_than_the_cache_holds(rng, bandwidth, degree):
    X, P, Q = rng.uniform(size=(6000, 2)), random_spd(rng, 6000, 2), rng.uniform(size=(50, 2))
    options = {"kernel": "inverse", "bandwidth": bandwidth, "degree": degree}
    result, used = at_points(sk.SPDRegressor(**options).fit(X, P)._fit.field, Q, "pruned")
    assert used == "pruned"
    assert matrix_error(result, reference.Regressor(X, P, **options).predict(Q)) < 1e-11


def test_tied_neighbours_at_a_tiny_bandwidth(rng):
    x, P = np.arange(5000.0), random_spd(rng, 5000, 2)
    model = sk.SPDRegressor("arithmetic", "isotropic", 1e-30).fit(x, P)
    assert matrix_error(model.loo_predict()[1:-1], (P[:-2] + P[2:]) / 2) < 1e-15
