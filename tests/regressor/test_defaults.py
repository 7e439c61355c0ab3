"""Default fits against the true field, on data as users have it."""

import datetime

import numpy as np
import pandas as pd
import pytest

import spdkernel as sk
from spdkernel import color
from tests.reference import designs
from tests.reference.inputs import matrix_error, random_spd


def scalars(y):
    return np.multiply.outer(np.exp(y), np.eye(2))


def error(model, Q, logs):
    return -model.score(Q, sk.expm(logs))


@pytest.mark.parametrize("design", designs.DESIGNS)
@pytest.mark.parametrize("d", [1, 2, 3])
@pytest.mark.parametrize("noise", [0.01, 0.3])
def test_the_default_is_near_the_best_fixed_bandwidth(design, d, noise):
    assert np.median([designs.excess_error(seed, design, d, noise) for seed in range(5)]) < 1.5


def test_even_spacing_gives_no_staircase():
    x = np.arange(11.0)
    predicted = sk.SPDRegressor().fit(x, scalars(x / 5)).predict([4.25, 4.75])
    np.testing.assert_allclose(predicted[:, 0, 0], [2.340, 2.586], rtol=0.01)


@pytest.mark.parametrize("jitter", [0, 1e-4])
def test_a_field_that_varies_along_one_axis_of_a_lattice(rng, jitter):
    X = np.stack(np.meshgrid(*[np.arange(11.0)] * 2), axis=-1).reshape(-1, 2)
    X += rng.normal(0, jitter, X.shape)
    predicted = sk.SPDRegressor().fit(X, scalars(X[:, 0] / 5)).predict([[4.25, 3], [4.75, 7.5]])
    np.testing.assert_allclose(predicted[:, 0, 0], [2.340, 2.586], rtol=0.01)


@pytest.mark.parametrize("repeats", ["twice", "resample", "a fifth"])
@pytest.mark.parametrize("rounding", [np.float64, np.float32])
def test_repeated_rows_are_left_out_together(rng, repeats, rounding):
    X, Q, field = rng.random((300, 2)), rng.random((300, 2)), designs.smooth_logs(rng, 2)
    P = designs.noisy(rng, field(X), 0.3)
    rows = {
        "twice": np.r_[:300, :300],
        "resample": rng.integers(300, size=300),
        "a fifth": np.r_[:300, :60],
    }[repeats]
    points = X[rows]
    points[::7] = points[::7].astype(rounding)
    plain, grouped = (
        sk.SPDRegressor().fit(points, P[rows], groups=groups) for groups in (None, rows)
    )
    assert error(plain, Q, field(Q)) == pytest.approx(error(grouped, Q, field(Q)), rel=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_ties_up_to_rounding_are_ties(seed):
    rng, x = np.random.default_rng(seed), np.repeat(np.arange(5.0), 10)
    P = scalars(np.sin(x) + rng.normal(0, 0.3, 50))
    exact, jittered = (sk.SPDRegressor().fit(x + rng.normal(0, size, 50), P) for size in (0, 1e-12))
    assert jittered.bandwidth_ == pytest.approx(exact.bandwidth_, rel=1e-4)


@pytest.mark.parametrize("levels", [2, 3])
def test_the_levels_of_a_factor_keep_their_own_means(rng, levels):
    x = np.repeat(np.arange(levels), 200)
    P = scalars(x % 2 + rng.normal(0, 0.3, len(x)))
    means = [sk.mean(P[x == level]) for level in range(levels)]
    assert matrix_error(sk.SPDRegressor().fit(x, P).predict(range(levels)), means) < 0.003


def test_detail_within_distant_clusters_is_kept(rng):
    def campaigns(n):
        days = 365 * rng.integers(4, size=n) + rng.uniform(0, 7, n)
        return np.c_[days, rng.random(n)], np.multiply.outer(np.sin(2 * days), np.eye(2))

    X, logs = campaigns(400)
    for columns in ([0], [0, 1]):
        model, (Q, truth) = (
            sk.SPDRegressor().fit(X[:, columns], designs.noisy(rng, logs, 0.1)),
            campaigns(300),
        )
        assert error(model, Q[:, columns], truth) < 0.03


def test_a_linear_fit_with_little_support_is_a_local_constant(rng):
    model = sk.SPDRegressor(degree=1, baseline=color.ciede2000_metric).fit(
        *sk.datasets.load_rit_dupont()
    )
    tolerances = color.Ellipsoids([70, -20, 0], model.predict([70, -20, 0])).tolerances()
    np.testing.assert_allclose(tolerances, [1.07, 1.89, 1.61], rtol=0.15)
    for noise in (0.001, 0.03, 0.3):
        x = np.r_[rng.uniform(0, 4, 60), rng.uniform(6, 10, 60)]
        y = np.sin(2 * x) + rng.normal(0, noise, 120)
        predicted = sk.SPDRegressor(degree=1).fit(x, scalars(y)).predict(np.linspace(-5, 15, 2000))
        assert np.abs(np.log(predicted[:, 0, 0])).max() < np.abs(y).max() + np.log(3)


def test_one_sample():
    model = sk.SPDRegressor(bandwidth=1).fit([[50, 0, 0]], [np.diag([1, 2, 3])])
    assert matrix_error(model.predict([0, 90, -9]), np.diag([1, 2, 3])) < 1e-15


def test_mixed_units(rng):
    (X, logs), (Q, truth) = designs.mixed_units(rng, 300), designs.mixed_units(rng, 500)
    P, units = designs.noisy(rng, logs, 0.2), np.array([365, 1e-6, 100, 1e9])
    model, rescaled = sk.SPDRegressor().fit(X, P), sk.SPDRegressor().fit(X * units + 7, P)
    assert error(model, Q, truth) < 0.04
    assert matrix_error(rescaled.predict(Q * units + 7), model.predict(Q)) < 1e-4
    assert model.length_scales_[3] > 3  # The column of noise.
    again = sk.SPDRegressor(kernel=model.kernel_, bandwidth=model.bandwidth_).fit(X, P)
    np.testing.assert_array_equal(again.length_scales_, model.length_scales_)


def test_one_predictor_of_many_and_a_constant_one(rng):
    X = np.c_[rng.random((3000, 6)), 0.1 + 0.2 * np.ones(3000)]
    logs = np.multiply.outer(np.sin(25 * X[:, 2]), np.eye(2))
    model = sk.SPDRegressor().fit(X[:2500], designs.noisy(rng, logs[:2500], 0.2))
    assert error(model, X[2500:] + np.eye(7)[6], logs[2500:]) < 0.01
    assert model.length_scales_[6] == np.inf


@pytest.mark.parametrize("seed", range(20))
def test_column_order_does_not_matter(seed):
    rng = np.random.default_rng(seed)
    X, Q = rng.random((60, 3)), rng.random((20, 3))
    P = designs.noisy(rng, designs.smooth_logs(rng, 3, 3)(X), 0.3)
    first, second = (
        sk.SPDRegressor().fit(X[:, order], P).predict(Q[:, order])
        for order in ([0, 1, 2], [2, 0, 1])
    )
    assert matrix_error(first, second) < 1e-4


def test_a_shaped_kernel_is_chosen_where_it_is_clearly_better(rng):
    X = rng.random((500, 2))
    along, across = np.array([1, 1]) / np.sqrt(2), np.array([1, -1]) / np.sqrt(2)
    P = np.outer(along, along) * np.exp(5 + np.sin(20 * X @ across))[:, None, None]
    P += np.outer(across, across)
    assert sk.SPDRegressor().fit(X, P).kernel_ == "matrix"


def test_overlapping_windows(rng):
    returns = np.lib.stride_tricks.sliding_window_view(rng.normal(size=(1000, 2)), 20, axis=0)
    P, days = returns @ returns.mT / 20, np.arange(981)
    model = sk.SPDRegressor("arithmetic", leave_out_radius=19).fit(days, P)
    assert -model.score(days, np.broadcast_to(np.eye(2), P.shape)) < 0.03
    far = np.abs(days - 500) > 19
    alone = sk.SPDRegressor("arithmetic", model.kernel_, model.bandwidth_).fit(days[far], P[far])
    assert matrix_error(model.loo_predict()[500], alone.predict(500)) < 1e-12
    with pytest.raises(ValueError, match="leave_out_radius leaves some sample no other"):
        sk.SPDRegressor(leave_out_radius=500).fit(days, P)


@pytest.mark.parametrize(
    "convert",
    [
        lambda dates: dates,
        lambda dates: dates.to_numpy("datetime64[s]"),
        lambda dates: dates.tz_localize("UTC").tz_convert(
            datetime.timezone(datetime.timedelta(hours=9))
        ),
        lambda dates: list(dates.date),
    ],
)
def test_dates_are_days(rng, convert):
    dates, P = pd.date_range("2024-01-01", periods=40), scalars(np.sin(np.arange(40) / 5))
    model = sk.SPDRegressor(leave_out_radius=np.timedelta64(48, "h")).fit(convert(dates), P)
    plain = sk.SPDRegressor(leave_out_radius=2).fit(np.arange(40), P)
    assert matrix_error(model.predict(convert(dates[3:9])), plain.predict(np.arange(3, 9))) < 1e-6
    assert matrix_error(model.predict_grid(convert(dates)), plain.predict(np.arange(40))) < 1e-6
    with pytest.raises(TypeError, match="Q must hold dates for predictor 0"):
        model.predict([3.0])


def test_dates_beside_numbers(rng):
    table = pd.DataFrame({"depth": rng.random(50), "when": pd.date_range("2024-01-01", periods=50)})
    P, numbers = random_spd(rng, 50, 3), np.c_[table.depth, np.arange(50)]
    model = sk.SPDRegressor().fit(table, P)
    assert (
        matrix_error(model.predict(table), sk.SPDRegressor().fit(numbers, P).predict(numbers))
        < 1e-6
    )
    assert matrix_error(model.predict(table.iloc[4]), model.predict(table)[4]) < 1e-12
    table.loc[7, "when"] = pd.NaT
    with pytest.raises(ValueError, match=r"X\[7, 1\] is NaN"):
        model.fit(table, P)


@pytest.mark.parametrize("shape", [(40, 5), (12, 12, 4)])
def test_a_shaped_kernel_gains_nothing_from_an_uneven_lattice(rng, shape):
    d = len(shape)
    X = np.stack(np.meshgrid(*(np.linspace(0, 1, n) for n in shape)), axis=-1).reshape(-1, d)
    for _ in range(3):
        P = designs.noisy(rng, designs.smooth_logs(rng, d, d)(X), 0.02)
        assert sk.SPDRegressor().fit(X, P).kernel_ == "diagonal"


def test_a_linear_fit_takes_no_slope_from_useless_predictors(rng):
    X = rng.random((500, 20))
    logs = designs.smooth_logs(rng, 2)(X[:, :2])
    P = designs.noisy(rng, logs[:200], 0.15)
    constant, linear = (sk.SPDRegressor(degree=degree).fit(X[:200], P) for degree in (0, 1))
    assert error(linear, X[200:], logs[200:]) < 1.1 * error(constant, X[200:], logs[200:])
    weak = X[:, :3] @ [1, 1, 0.01]
    exact = sk.SPDRegressor(degree=1).fit(X[:200, :3], scalars(weak[:200]))
    assert matrix_error(exact.predict(X[200:, :3]), scalars(weak[200:])) < 1e-9


def test_text_is_refused_with_advice():
    with pytest.raises(TypeError, match=r"X\[1, 1\] is not a number but text.*0/1 column"):
        sk.SPDRegressor().fit([[1, 2], [3, "hill"]], scalars([0, 1]))
