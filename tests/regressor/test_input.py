"""Awkward and bad input to the regressor."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spdkernel as sk
from spdkernel import color
from tests.reference.exact_means import kernel_weights, power_mean
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")

X, P = sk.datasets.load_rit_dupont()
Q = np.random.default_rng(0).uniform(-60, 60, (40, 3))
PHIS = ["geometric", "harmonic", "arithmetic", 0.5, 40]
KERNELS = ["isotropic", "matrix", "inverse"]


def fitted(**options):
    return sk.SPDRegressor(**{"kernel": "matrix", "bandwidth": 300.0, **options}).fit(X, P)


def multiples(values, p=2):
    return np.multiply.outer(values, np.eye(p))


@pytest.mark.parametrize("phi", PHIS)
@pytest.mark.parametrize("query", [50, 1e9, 1e14])
def test_every_weight_underflows(phi, query):
    model = sk.SPDRegressor(phi, "isotropic", 0.01).fit([0, 1, 2], multiples([5, 6, 7]))
    assert matrix_error(model.predict([query, -query]), multiples([7, 5])) < 1e-14
    assert model.weights(query).tolist() == [0, 0, 1]


@pytest.mark.parametrize("height", [10, 1e3, 1e4])
def test_a_distant_query_still_tells_samples_apart(height):
    points, matrices = np.array([[0.0, 0], [1, 0], [0.5, -1]]), multiples([1, 9, 99])
    model = sk.SPDRegressor("geometric", "isotropic", 0.3).fit(points, matrices)
    exact = kernel_weights(points, multiples([1, 1, 1]), [0.7, height], 0.3)
    np.testing.assert_allclose(
        model.weights([0.7, height]), np.array(exact, float), atol=1e-15 * height**2
    )


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    d=st.integers(1, 4),
    t=st.sampled_from([0, 1, -1, 0.5, 6]),
    kernel=st.sampled_from(KERNELS),
    length=st.integers(-40, 40),
    scale=st.integers(-45, 45),
    width=st.sampled_from([1e-9, 1e-2, 1, 1e9]),
    reach=st.sampled_from([1, 30, 1e6]),
)
def test_against_mpmath(seed, d, t, kernel, length, scale, width, reach):
    rng = np.random.default_rng(seed)
    points, matrices = rng.normal(size=(4, d)) * 10.0**length, random_spd(rng, 4, d) * 10.0**scale
    query = rng.normal(size=d) * reach * 10.0**length
    power = {"isotropic": 0, "matrix": 1, "inverse": -1}[kernel]
    h = width * 10.0 ** (2 * length - power * scale)
    weights = kernel_weights(points, np.linalg.matrix_power(matrices, power), query, h, 80)
    result = sk.SPDRegressor(t, kernel, h).fit(points, matrices).predict(query)
    assert matrix_error(result, power_mean(matrices, weights, t)) < 1e-11


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("stretch", "shift", "scale"),
    [
        (1e-6, 0, 1),
        (1e6, 0, 1),
        (1, 1e6, 1),
        (1, 0, 1e-12),
        (1, 0, 1e12),
        (1e-45, 0, 1),
        (1, 0, 1e45),
    ],
)
def test_units(kernel, stretch, shift, scale):
    plain = sk.SPDRegressor(kernel=kernel).fit(X, P)
    moved = sk.SPDRegressor(kernel=kernel).fit(X * stretch + shift, P * scale)
    factor = stretch**2 * {"isotropic": 1, "matrix": 1 / scale, "inverse": scale}[kernel]
    assert moved.bandwidth_ == pytest.approx(plain.bandwidth_ * factor, rel=1e-5, abs=0)
    assert moved.loo_loss() == pytest.approx(plain.loo_loss(), rel=1e-9)
    moved.set_params(bandwidth=plain.bandwidth_ * factor).fit(X * stretch + shift, P * scale)
    assert matrix_error(moved.predict(Q * stretch + shift), plain.predict(Q) * scale) < 1e-9


def test_an_array_kernel_absorbs_the_predictors_units():
    units = np.array([1e-9, 1, 1e9])
    model = sk.SPDRegressor(kernel=np.diag(units**2), bandwidth=300).fit(X * units, P)
    plain = fitted(kernel="isotropic")
    assert matrix_error(model.predict(Q * units), plain.predict(Q)) < 1e-13
    np.testing.assert_allclose(model.support(Q * units), plain.support(Q))


@pytest.mark.parametrize("kernel", [*KERNELS, np.array([[2.0, 1, 0], [1, 3, 1], [0, 1, 1]])])
@pytest.mark.parametrize(("far", "weight"), [(1e15, 0), (-1e15, 1), (1e45, 0), (1e45, 1)])
def test_a_distant_sample_costs_the_others_no_digits(kernel, far, weight):
    data = np.r_[X, [[far, 0, far]]], np.r_[P, P[:1]], [1] * 19 + [weight]
    model = sk.SPDRegressor(kernel=kernel, bandwidth=300.0).fit(*data)
    assert matrix_error(model.predict(Q), fitted(kernel=kernel).predict(Q)) < 1e-12
    if not weight:
        searched = sk.SPDRegressor(kernel=kernel).fit(*data).bandwidth_
        assert searched == pytest.approx(fitted(kernel=kernel, bandwidth="auto").bandwidth_, 1e-5)


def test_a_sample_past_the_input_range_is_refused():
    with pytest.raises(ValueError, match=r"X\[19, 1\] is 1e\+200; it must lie within"):
        sk.SPDRegressor().fit(np.r_[X, [[0, 1e200, 0]]], np.r_[P, P[:1]])


def test_a_data_frames_columns_must_keep_their_order():
    table = pd.DataFrame(X, columns=["L", "a", "b"])
    model = sk.SPDRegressor().fit(table, P)
    assert np.array_equal(model.predict(table), model.predict(X))
    for call in (model.predict, model.weights, model.support, lambda Q: model.score(Q, P)):
        with pytest.raises(ValueError, match="must be in the order"):
            call(table[["a", "b", "L"]])


@pytest.mark.parametrize(
    "groups",
    [
        ["a", "b", np.nan],
        ["a", "b", None],
        pd.Series(["a", "b", None]),
        pd.array([1, 2, None]),
        np.ma.array([1, 2, 3], mask=[0, 0, 1]),
    ],
)
def test_a_blank_group_is_refused(groups):
    with pytest.raises((ValueError, TypeError), match="groups"):
        sk.SPDRegressor().fit(X[:3], P[:3], groups=groups)


@pytest.mark.parametrize("phi", PHIS)
def test_output_feeds_input(rng, phi):
    model = sk.SPDRegressor(phi, "isotropic", 30.0).fit(X, random_spd(rng, 19, 3, 1e13))
    result = model.predict(3 * Q)
    assert np.array_equal(result, result.mT)
    assert np.isfinite(sk.logm(result)).all()


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "disguise",
    [
        lambda a: a[::-1].copy()[::-1],
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        np.asfortranarray,
        read_only,
        lambda a: a.astype(">f8"),
        lambda a: a.astype(np.float32),
        lambda a: a.astype(int),
        lambda a: a.astype(object),
        lambda a: np.frombuffer(b"_" + a.tobytes(), offset=1).reshape(a.shape),
        lambda a: a.tolist(),
        lambda a: pd.DataFrame(a) if a.ndim == 2 else a,
    ],
)
def test_memory_layout(disguise):
    clean = [np.round(X), np.round(1000 * P), np.round(Q)]
    given = [disguise(array.copy()) for array in clean]
    results = [
        sk.SPDRegressor(kernel="matrix", bandwidth=0.3).fit(points, matrices).predict(queries)
        for points, matrices, queries in (clean, given)
    ]
    assert np.array_equal(*results)
    assert all(np.array_equal(after, before) for after, before in zip(given, clean, strict=True))


def test_broadcast_input():
    model = sk.SPDRegressor().fit(X, np.broadcast_to(P[0], P.shape))
    assert (
        matrix_error(model.predict(np.broadcast_to(Q[0], (2, 5, 3))), np.tile(P[0], (2, 5, 1, 1)))
        < 1e-14
    )


def test_a_model_keeps_its_own_data():
    points, matrices, weights, kernel = X.copy(), P.copy(), np.arange(19.0), np.eye(3)
    model = sk.SPDRegressor(kernel=kernel, bandwidth=300).fit(points, matrices, weights)
    before = model.predict(Q), model.loo_loss()
    for array in (points, matrices, weights, kernel):
        array[...] = np.nan
    assert np.array_equal(model.predict(Q), before[0])
    assert model.loo_loss() == before[1]
    assert np.array_equal(model.kernel_, np.eye(3))


def test_small_sizes():
    single = sk.SPDRegressor(kernel="matrix", bandwidth=1).fit(X[:1], P[:1])
    assert matrix_error(single.predict(Q[0]), P[0]) < 1e-14
    assert single.predict(np.empty((0, 3))).shape == (0, 3, 3)
    assert single.weights(np.empty((2, 0, 3))).shape == (2, 0, 1)
    assert single.support(Q[0]).effective_size == 1
    for refused in (
        lambda: sk.SPDRegressor().fit(X[:1], P[:1]),
        single.loo_loss,
        single.loo_predict,
    ):
        with pytest.raises(ValueError, match="at least two samples"):
            refused()

    scalars = multiples([1.0, 2, 4], p=1)
    flat, column = (sk.SPDRegressor().fit(x, scalars) for x in ([0, 1, 2], [[0], [1], [2]]))
    assert [flat.predict(q).shape for q in (1, [1], [1, 2], [[1]])] == [
        (1, 1),
        (1, 1, 1),
        (2, 1, 1),
        (1, 1, 1),
    ]
    assert [column.predict(q).shape for q in ([1], [1, 2])] == [(1, 1), (2, 1, 1)]


def test_identical_centres():
    model = sk.SPDRegressor(kernel="isotropic").fit(np.ones((19, 3)), P)
    assert model.limit_ == "constant"
    assert matrix_error(model.predict(Q[0]), sk.mean(P)) < 1e-14


def spoiled(array, index, value):
    array = np.array(array, np.result_type(array, value))
    array[index] = value
    return array


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": spoiled(X, (4, 1), np.nan)}, r"X\[4, 1\] is NaN"),
        ({"X": spoiled(X, (4, 1), 1j)}, r"X\[4, 1\] is complex"),
        ({"X": np.ma.masked_equal(X, X[4, 1])}, r"X\[4, 1\] is masked"),
        ({"X": [[1, 2, None]] * 19}, r"X\[0, 2\] is not a number"),
        ({"X": X[:5]}, r"X must have shape \(19, d\)"),
        ({"P": spoiled(P, (6, 0, 2), np.inf)}, r"P\[6\] is not finite: entry \(0, 2\)"),
        ({"P": spoiled(P, 7, np.eye(3) - 1 / 3)}, r"P\[7\] is not positive definite.*subspace"),
        ({"P": spoiled(P, (2, 0, 1), 0.5)}, r"P\[2\] is not symmetric"),
        ({"P": P[:0]}, "P must have shape"),
        ({"sample_weight": spoiled(np.ones(19), 3, -1)}, r"sample_weight\[3\] is -1"),
        ({"sample_weight": np.zeros(19)}, "sample_weight is all zero"),
        ({"sample_weight": np.eye(19)[0]}, "at least two samples in X with positive weight"),
        ({"groups": np.zeros(19)}, "at least two groups"),
        ({"groups": spoiled(np.arange(19), 5, np.nan)}, r"groups\[5\] is NaN"),
        ({"groups": [1, 2]}, r"groups must have shape \(19,\)"),
    ],
)
@pytest.mark.parametrize("baseline", [None, lambda points: np.eye(3)])
def test_bad_data_leaves_the_earlier_fit(change, message, baseline):
    model = fitted(bandwidth="auto", baseline=baseline)
    before = model.predict(Q)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(**{"X": X, "P": P, **change})
    assert np.array_equal(model.predict(Q), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bandwidth": 0}, "bandwidth is 0; it must be positive"),
        ({"bandwidth": -1}, "bandwidth is -1"),
        ({"bandwidth": np.nan}, "bandwidth is NaN"),
        ({"bandwidth": "wide"}, "bandwidth is not a number"),
        ({"kernel": "round"}, "kernel must be"),
        ({"kernel": np.eye(2)}, r"a \(3, 3\) array"),
        ({"kernel": np.ones((3, 3))}, "kernel is not positive definite"),
        ({"kernel": -np.eye(3)}, "kernel is not positive definite"),
        ({"degree": 2}, "degree must be 0"),
        ({"degree": 1, "phi": "harmonic"}, "degree=1 needs"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"baseline": np.eye(3)}, "baseline must be a function"),
        ({"baseline": lambda x: np.eye(2)}, r"baseline\(X\) must have shape \(19, 3, 3\)"),
        (
            {"baseline": lambda x: spoiled(P, 4, 0)},
            r"baseline\(X\[4\]\) failed: its matrix is not positive",
        ),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fitted(**options)


def test_a_shaped_kernel_needs_d_equal_to_p():
    with pytest.raises(ValueError, match="d = 2 and p = 3"):
        sk.SPDRegressor(kernel="matrix").fit(X[:, :2], P)


@pytest.mark.parametrize("baseline", [None, lambda points: np.eye(3)])
def test_bad_queries_leave_out_untouched(baseline):
    model, out = fitted(baseline=baseline), np.zeros((4, 10, 3, 3))
    with pytest.raises(ValueError, match=r"Q\[3, 9, 2\] is infinite"):
        model.predict(spoiled(Q.reshape(4, 10, 3), (3, 9, 2), np.inf), out=out)
    assert not out.any()
    with pytest.raises(ValueError, match=r"Q must have shape \(..., 3\)"):
        model.predict(Q[:, :2])
    with pytest.raises(ValueError, match=r"axes\[1\]\[0\] is NaN"):
        model.predict_grid([1], [np.nan], [1])
    with pytest.raises(ValueError, match="axes must be 3 1-D arrays"):
        model.predict_grid([1], [1])
    with pytest.raises(ValueError, match=r"bandwidths\[1\] is 0"):
        model.loo_loss([1, 0])
    with pytest.raises(ValueError, match=r"P\[4\] is not positive"):
        model.score(X, spoiled(P, 4, 0))


def test_out_may_be_a_memory_map(tmp_path):
    model, axis = fitted(), np.arange(4.0)
    out = np.lib.format.open_memmap(tmp_path / "grid.npy", "w+", float, (4, 4, 4, 3, 3))
    assert model.predict_grid(axis, axis, axis, out=out) is out
    out.flush()
    assert np.array_equal(np.load(tmp_path / "grid.npy"), model.predict_grid(axis, axis, axis))


def test_a_wrong_out_is_refused():
    model, shared = fitted(), np.zeros((40, 3, 3))
    for queries, out, message in [
        (Q, np.empty((39, 3, 3)), r"out must have shape \(40, 3, 3\)"),
        (Q, shared.astype(np.float16), "out must be a float64 array"),
        (Q, shared.tolist(), "out must be a float64 array"),
        (Q, shared[::-1], "C-contiguous"),
        (Q, read_only(shared), "writeable"),
        (shared[:, 0], shared, "overlaps the input"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            model.predict(queries, out=out)


def test_a_result_too_large_for_memory_fails_at_once():
    axis = np.arange(10_000.0)
    with pytest.raises(MemoryError, match=r"out=.*Dask"):
        fitted().predict_grid(axis, axis, axis)
    with pytest.raises(MemoryError, match=r"out=.*Dask"):
        fitted().predict(np.broadcast_to(Q[0], (10**12, 3)))


def test_a_linear_fit_with_too_many_predictors_is_refused_at_once():
    with pytest.raises(ValueError, match="X has 20000 predictors, and degree=1 allows 256"):
        sk.SPDRegressor(degree=1).fit(np.eye(19, 20_000), P)


@pytest.mark.parametrize("estimator", [sk.SPDRegressor, sk.SPDGaussianProcess])
@pytest.mark.parametrize("baseline", [color.ciede2000_metric, color.cmc_metric])
def test_a_colour_baseline_checks_that_x_is_cielab(estimator, baseline):
    model, table = estimator(baseline=baseline), pd.DataFrame(X, columns=list("Lab"))
    for wrong in table[list("abL")], (X * [2.55, 1, 1] + [0, 128, 128]).astype(np.uint8):
        with pytest.raises(ValueError, match=r"baseline\(X\) failed"):
            model.fit(wrong, P)
    expected = model.fit(X, P).predict(Q)
    for right in table, table.set_axis(["x0", "x1", "x2"], axis=1):
        assert np.array_equal(model.fit(right, P).predict(Q), expected)
