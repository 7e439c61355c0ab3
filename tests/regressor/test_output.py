"""The forms that a result can take, and what a failure leaves in it."""

import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from spdkernel._support.jobs import Jobs
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")

X, P = sk.datasets.load_rit_dupont()
OPTIONS = {"kernel": "isotropic", "bandwidth": 300.0}


@pytest.mark.parametrize("order", [None, "upper", "lower", "diagonal"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("p", "n", "options"),
    [
        (3, 19, {"baseline": color.ciede2000_metric}),
        (3, 19, {"baseline": color.cmc_metric, "phi": sk.Generator(np.sqrt, np.square)}),
        (3, 900, {"baseline": color.cmc_metric, "bandwidth": 9.0}),
        (2, 19, {"phi": "harmonic"}),
        (5, 19, {"phi": 3}),
        (40, 5, {}),
    ],
)
def test_every_form_holds_the_same_matrices(rng, order, dtype, p, n, options):
    data, options = (rng.uniform(0, 80, (n, 3)), random_spd(rng, n, p)), {**OPTIONS, **options}
    model, axes = sk.SPDRegressor(**options).fit(*data), [[20, 60], [0, 9], np.linspace(0, 80, 37)]
    Q = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    expected = reference.Regressor(*data, **options).predict(Q.reshape(-1, 3))
    form = {"dtype": dtype, "order": order}
    scattered = model.predict(Q, **form)
    out = np.zeros_like(scattered)
    assert model.predict_grid(*axes, out=out, order=order) is out
    for result in (scattered, out):
        assert result.dtype == dtype
        whole = (sk.unpack(result, order) if order else result).reshape(-1, p, p)
        assert matrix_error(whole, expected) < (1e-10 if dtype is np.float64 else 1e-5)


@pytest.mark.parametrize("p", [2, 3, 8])
def test_float32_results_stay_positive_definite(rng, p):
    model = sk.SPDRegressor(bandwidth=0.01).fit(np.arange(50), random_spd(rng, 50, p, 1e12))
    result = model.predict(np.arange(50), dtype=np.float32)
    assert sk.is_spd(result).all()
    assert matrix_error(result, model.predict(np.arange(50))) < 1e-5


def test_forms_that_cannot_be():
    model = sk.SPDRegressor(**OPTIONS).fit(X, P * 1e45)
    for form, message in [
        ({"dtype": np.float32}, "outside the range of float32"),
        ({"dtype": int}, "dtype must be"),
        ({"order": "row"}, "order must be one of"),
        ({"dtype": np.float32, "out": np.empty((19, 3, 3))}, "out must be a float32"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            model.predict(X, **form)


@pytest.mark.parametrize("fault", ["raises", "is singular"])
def test_a_failing_baseline_writes_no_wrong_number(fault):
    def baseline(points):
        bad = points[:, 0] == 777
        if fault == "raises" and bad.any():
            raise ValueError("out of gamut")
        return np.where(bad, 0, 2 + points[:, 0] / 100)[:, None, None] * np.eye(3)

    model = sk.SPDRegressor(**OPTIONS, baseline=baseline).fit(X, P)
    Q, out = np.tile(X[0] + 1, (200_000, 1)), np.zeros((200_000, 3, 3))
    Q[189_999, 0] = 777
    with pytest.raises(ValueError, match=r"baseline\(Q\[189999\]\) failed"):
        model.predict(Q, out=out)
    written = out[out.any(axis=(1, 2))]
    assert matrix_error(written, np.broadcast_to(model.predict(Q[0]), written.shape)) < 1e-13
    with pytest.raises(ValueError, match=r"baseline\(grid\[2, 0, 0\]\) failed"):
        model.predict_grid([0, 1, 777], np.arange(300), np.arange(300))


def test_a_baseline_keeps_to_the_models_threads():
    def baseline(lab):
        taken.add(Jobs(-1).threads())
        return color.ciede2000_metric(lab)

    taken = set()
    sk.SPDRegressor(**OPTIONS, baseline=baseline, n_jobs=1).fit(X, P).predict(X)
    assert taken == {1}


@pytest.mark.parametrize("p", [2, 3, 5])
def test_a_trend_followed_far_stays_positive_definite(rng, p):
    x, slope = np.linspace(0, 1, 200), 2 * sk.logm(random_spd(rng, (), p))
    for model in sk.SPDGaussianProcess(), sk.SPDRegressor(degree=1):
        model.fit(x, sk.expm(np.multiply.outer(x, slope)))
        assert sk.is_spd(model.predict(np.geomspace(1, 1e4, 200))).all()
