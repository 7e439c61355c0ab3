"""What the process learns from ordinary tables, judged against the true field."""

import numpy as np
import pandas as pd
import pytest

import spdkernel as sk
from spdkernel import kernels
from tests.reference.inputs import matrix_error
from tests.reference.process import Waves, spectral, symmetric_noise


def fit(*arguments, **options):
    return sk.SPDGaussianProcess().fit(*arguments, **options)


def error(model, field):
    Q = np.random.default_rng(0).uniform(0, 1, (400, field.d))
    return -model.score(Q, field(Q))


def test_mixed_units(rng):
    def people(n):
        columns = rng.uniform(20, 80, n), rng.lognormal(10.8, 0.4, n), rng.integers(0, 2, n)
        return np.column_stack([*columns, rng.normal(size=n)])

    def logs(X):
        a, b, c = np.sin(X[:, 0] / 12), 0.3 * X[:, 2], np.log(X[:, 1] / 5e4)
        return np.moveaxis([[a, b], [b, c]], -1, 0)

    X, Q = people(300), people(500)
    P = spectral(logs(X) + 0.3 * symmetric_noise(rng, 300, 2), np.exp)
    model = fit(X, P)
    assert -model.score(Q, spectral(logs(Q), np.exp)) < 0.03
    assert (model.length_scales_ / X.std(0)).argmax() == 3
    units = np.array([1e-6, 1e6, 3, 1])
    rescaled = fit(X * units + [0, 0, 1e6, 0], 1e12 * P)
    assert (
        matrix_error(rescaled.predict(Q * units + [0, 0, 1e6, 0]), 1e12 * model.predict(Q)) < 1e-6
    )


def test_the_order_of_columns_and_rows_does_not_matter(rng):
    X, P = Waves(rng, 3, 3).table(60, 0.2)
    Q, rows, columns = rng.uniform(0, 1, (20, 3)), rng.permutation(60), [2, 0, 1]
    shuffled = fit(X[rows][:, columns], P[rows])
    assert matrix_error(shuffled.predict(Q[:, columns]), fit(X, P).predict(Q)) < 1e-6


def test_even_spacing_gives_no_staircase():
    x = np.arange(11)
    model = fit(x, np.exp(x / 5)[:, None, None] * np.eye(2))
    np.testing.assert_allclose(model.predict([4.25, 4.75])[:, 0, 0], [2.340, 2.586], atol=1e-3)


@pytest.mark.parametrize(("d", "side"), [(1, 15), (2, 8), (3, 5)])
@pytest.mark.parametrize("noise", [0, 0.03, 0.4])
def test_lattices_come_near_the_best_fixed_choice(rng, d, side, noise):
    field = Waves(rng, d, 3, frequency=2)
    X = np.stack(np.meshgrid(*[np.linspace(0, 1, side)] * d), -1).reshape(-1, d)
    P = field.measure(X, noise)
    fixed = [
        error(sk.SPDGaussianProcess(kernels.Gaussian(), scale, level).fit(X, P), field)
        for scale in (0.2, 0.4, 0.8, 1.6)
        for level in (1e-6, 1e-3, 0.1, 1)
    ]
    assert error(fit(X, P), field) < 1.5 * min(fixed) + 1e-5


@pytest.mark.parametrize("jitter", [0, 1e-12, 1e-4])
@pytest.mark.parametrize("kind", ["twice", "five times", "a fifth", "bootstrap"])
def test_copies_of_rows_add_nothing(rng, kind, jitter):
    field = Waves(rng, 2, 2)
    X, P = field.table(100, 0.3)
    counts = {"twice": 200, "five times": 500, "a fifth": 120}
    rows = np.arange(counts[kind]) % 100 if kind in counts else rng.integers(0, 100, 100)
    model = fit(X[rows] + rng.normal(0, jitter, (len(rows), 2)), P[rows])
    distinct, position = np.unique(rows, return_inverse=True)
    once = fit(X[distinct], P[distinct])
    assert matrix_error(model.predict(X), once.predict(X)) < 1e-6 + 100 * jitter
    assert matrix_error(model.loo_predict(), once.loo_predict()[position]) < 1e-6 + 100 * jitter


@pytest.mark.parametrize("decimals", [1, 2])
@pytest.mark.parametrize("order", [1, -1])
def test_copies_with_rounded_points_add_nothing(rng, decimals, order):
    field = Waves(rng, 2, 2)
    X, P = field.table(100, 0.3)
    model = fit(np.vstack([X, X.round(decimals)][::order]), np.vstack([P, P]))
    assert error(model, field) < 1.3 * error(fit(X, P), field)


@pytest.mark.parametrize("repeatability", [1e-7, 1e-5, 1e-4, 1e-3, 0.05])
def test_close_replicates_do_not_switch_smoothing_off(rng, repeatability):
    field = Waves(rng, 2, 2)
    X, P = field.table(80, 0.3)
    logs = spectral(P, np.log).repeat(3, 0) + repeatability * symmetric_noise(rng, 240, 2)
    model = fit(X.repeat(3, 0), spectral(logs, np.exp))
    assert error(model, field) < 1.1 * error(fit(X, P), field)


@pytest.mark.parametrize("noise", ["none", "normal", "two values"])
def test_two_levels_keep_their_own_means(rng, noise):
    x = np.arange(400) % 2
    scatter = {"none": 0, "normal": rng.normal(0, 0.3, 400), "two values": rng.random(400) < 0.2}
    y = x + scatter[noise]
    model = fit(x, np.exp(y)[:, None, None] * np.eye(2))
    expected = [y[x == 0].mean(), y[x == 1].mean()]
    np.testing.assert_allclose(np.log(model.predict([0, 1])[:, 0, 0]), expected, atol=3e-3)


def test_a_subject_has_its_own_error(rng):
    field, subjects = Waves(rng, 2, 2), np.arange(200) // 5
    X = np.column_stack([rng.uniform(0, 1, 40)[subjects], rng.uniform(0, 1, 200)])
    noise = 0.4 * symmetric_noise(rng, 40, 2)[subjects] + 0.1 * symmetric_noise(rng, 200, 2)
    P = spectral(field.logs(X) + noise, np.exp)
    model = fit(X, P, groups=subjects)
    assert model.shared_noise_ / model.noise_ == pytest.approx(16, rel=0.4)
    assert error(model, field) < 0.5 * error(fit(X, P), field)


def test_each_source_has_its_own_size(rng):
    field = Waves(rng, 2, 3)
    X, P = field.table(90, 0.1)
    sources = np.array(["west", "middle", "east"])[
        (3 * X[:, 0] + rng.random(90) - 0.5).clip(0, 2).astype(int)
    ]
    sizes = np.select([sources == "west", sources == "east"], [100.0, 0.5], 1.0)[:, None, None]
    plain, model = fit(X, P, sources=sources), fit(X, sizes * P, sources=sources)
    scales, average = model.source_scales_, np.exp(np.log(sizes).mean())
    assert scales["west"] / scales["middle"] == pytest.approx(100, rel=0.1)
    assert scales["east"] / scales["middle"] == pytest.approx(0.5, rel=0.1)
    assert matrix_error(model.predict(X), average * plain.predict(X)) < 1e-6
    assert matrix_error(model.loo_predict(), sizes * plain.loo_predict()) < 1e-6
    assert fit(X, P).source_scales_ == {}


def test_dates(rng):
    days = np.sort(rng.choice(700, 80, replace=False))
    dates, Q = np.datetime64("2020-01-01") + days.astype("m8[D]"), np.array([100, 333])
    P = Waves(rng, 1, 2).measure(days[:, None] / 300, 0.1)
    expected, later = fit(days, P), np.datetime64("2020-01-01T00", "ns") + Q.astype("m8[D]")
    for model, queries in [
        (fit(dates, P), later),
        (fit(pd.DataFrame({"day": dates}), P), pd.DataFrame({"day": later})),
    ]:
        assert model.length_scales_ == pytest.approx(expected.length_scales_)
        assert matrix_error(model.predict(queries), expected.predict(Q)) < 1e-7
        assert model.radius(queries) == pytest.approx(expected.radius(Q))
        assert model.suggest(queries) == expected.suggest(Q)


def test_a_constant_column_is_ignored(rng):
    X, P = Waves(rng, 2, 2).table(40, 0.1)
    model = fit(np.column_stack([X, rng.choice([0.3, 0.1 + 0.2], 40)]), P)
    Q = np.column_stack([X, np.full(40, 7)])
    assert model.length_scales_[2] == np.inf
    assert matrix_error(model.predict(Q), fit(X, P).predict(X)) < 1e-7
    again = sk.SPDGaussianProcess(model.kernel_, model.length_scales_, model.noise_).fit(Q, P)
    assert matrix_error(again.predict(Q), model.predict(Q)) < 1e-10


@pytest.mark.parametrize(("count", "code"), [(10, -9999), (60, -9999), (20, 1e20)])
def test_a_code_for_missing_values_does_not_hide_its_column(rng, count, code):
    field = Waves(rng, 2, 2)
    X, P = field.table(100, 0.2)
    X[:count, 0] = code
    assert error(fit(X, P), field) < 1.5 * error(fit(X[count:], P[count:]), field)


@pytest.mark.parametrize("offset", [[1000, 0], [1000, -300]])
@pytest.mark.parametrize("sites", [2, 5])
def test_distant_sites_keep_their_detail(rng, sites, offset):
    field, places = Waves(rng, 2, 2), np.outer(np.arange(150) % sites, offset)
    X = places + rng.uniform(0, 1, (150, 2))
    P = field.measure(X, 0.15)
    given = sk.SPDGaussianProcess(length_scales=0.5).fit(X, P)
    assert error(fit(X, P), field) < 1.3 * error(given, field)


def test_settings_with_jitter_are_still_joined(rng):
    field, X = Waves(rng, 2, 2), rng.uniform(0, 1, (120, 2))
    X[:, 0] = np.arange(120) % 6 / 5
    P = field.measure(X, 0.2)
    jittered = fit(X + rng.normal(0, [1e-4, 0], X.shape), P)
    assert error(jittered, field) < 1.1 * error(fit(X, P), field)


def test_a_few_samples_give_no_wild_trend(rng):
    for n in [3, 4] * 15:
        X, P = Waves(rng, 4, 4, frequency=1).table(n, 0.1)
        far = fit(X, P).predict(rng.normal(0, 20, (50, 4)))
        assert sk.riemann_distance(far, P[0]).max() < 10


def test_one_wild_value_does_not_hide_its_column(rng):
    field = Waves(rng, 2, 2)
    X, P = field.table(100, 0.2)
    clean = error(fit(X, P), field)
    X[0, 0] = -9999
    assert error(fit(X, P), field) < 1.3 * clean


def test_noise_alone_is_smoothed_away(rng):
    X, P = rng.uniform(0, 1, (100, 2)), spectral(0.5 * symmetric_noise(rng, 100, 2), np.exp)
    assert -fit(X, P).score(X, np.broadcast_to(np.eye(2), P.shape)) < 0.05


def test_the_kernel_is_as_rough_as_the_field(rng):
    walk = spectral(0.1 * symmetric_noise(rng, 150, 3).cumsum(0), np.exp)
    assert fit(np.arange(150), walk).kernel_ == kernels.Matern(1.0, 0.5)
    assert fit(*Waves(rng, 1, 3).table(150, 0.1)).kernel_ == kernels.Gaussian(1.0)


def test_the_smallest_tables():
    P = np.array([np.eye(2), 4 * np.eye(2)])
    two = fit([0, 1], P)
    assert matrix_error(two.predict(0.5), 2 * np.eye(2)) < 1e-12
    assert matrix_error(two.loo_predict(), P[::-1]) < 1e-12
    assert 0 < two.radius(0.5) < two.radius(9) < np.inf
    assert matrix_error(fit([3, 3], P).predict([0, 3]), [2 * np.eye(2)] * 2) < 1e-12

    alike = fit([0, 1, 2], P[[1, 1, 1]])
    assert matrix_error(alike.sample([0.5], 2), [[P[1]]] * 2) < 1e-12
    assert alike.radius(0.5) < 1e-12

    one = sk.SPDGaussianProcess(kernels.Gaussian(), 1, 0).fit([[50, 0, 0]], P[1:])
    assert matrix_error(one.predict([[0, 0, 0], [50, 0, 0]]), P[[1, 1]]) < 1e-12
    with pytest.raises(ValueError, match="radius needs at least two different samples"):
        one.radius([0, 0, 0])
