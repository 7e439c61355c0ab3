import pickle
import subprocess
import sys

import colour
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm, sqrtm

import spdkernel as sk
from spdkernel import color
from tests.reference import color as color_reference
from tests.reference.color import forms, random_colors
from tests.reference.color_data import one_blas_thread  # noqa: F401
from tests.reference.inputs import matrix_error

pytestmark = pytest.mark.usefixtures("one_blas_thread")
close = np.testing.assert_allclose
COLOR = st.lists(st.floats(-150, 150), min_size=3, max_size=3)
DEPARTURE = np.array([[0.5, 0.2, 0.0], [0.2, -0.3, 0.1], [0.0, 0.1, 0.1]])


def two_clusters(rng, count, noise=0.03):
    """Observers who depart from CIEDE2000 one way among reds and the other way among blues."""
    side = np.arange(count) % 2
    midpoints = np.array([[50, 55, 40], [40, 0, -55]])[side] + rng.uniform(-5, 5, (count, 3))
    steps = rng.standard_normal((count, 3)) * rng.uniform(0.3, 2, (count, 1))
    roots = sqrtm(color_reference.ciede2000_metric(midpoints))
    G = roots @ np.array([expm(DEPARTURE), expm(-DEPARTURE)])[side] @ roots
    visual = 3 * forms(G, steps) ** 0.4 * rng.lognormal(0, noise, count)
    return midpoints - steps / 2, midpoints + steps / 2, visual


@pytest.fixture(scope="module")
def data():
    return two_clusters(np.random.default_rng(3), 400)


@pytest.fixture(scope="module")
def model(data):
    return color.DifferenceModel().fit(*data)


def test_it_learns_a_known_field(model, rng):
    lab1, lab2, truth = two_clusters(rng, 300, noise=0)
    assert color.stress(colour.delta_E(lab1, lab2), truth) > 10
    assert np.abs(model.predict(lab1, lab2) / truth - 1).mean() < 0.015  # Half the noise.
    assert model.exponent_ == pytest.approx(0.8, abs=0.01)


def test_the_fit_minimises_its_stated_loss(data, rng):
    lab1, lab2, visual = data
    w = rng.uniform(0, 2, len(visual))
    model = color.DifferenceModel(100, (0.3, 0.1)).fit(*data, w)
    state = model.__getstate__()

    def loss(**changes):
        other = color.DifferenceModel()
        other.__setstate__(state | changes)
        S = other.departures_
        size = np.trace(S, axis1=1, axis2=2) ** 2 / 3
        lightness = (2 * S[:, 0, 0] - S[:, 1, 1] - S[:, 2, 2]) ** 2 / 6
        penalty = 0.3 * size + 0.1 * ((S**2).sum((1, 2)) - size + 3 * lightness)
        residuals = other.predict(lab1, lab2) - visual
        return len(w) * (w @ residuals**2) / (w @ visual**2) + penalty.sum()

    free = model.departures_.any((1, 2), keepdims=True)
    for name in "scale_", "exponent_", *["departures_"] * 4:
        step = sk.unpack(rng.standard_normal((len(free), 6)), "upper") * free if "d" in name else 1
        assert min(loss(**{name: state[name] + t * step}) for t in (-1e-4, 1e-4)) > loss()


def test_the_difference_is_that_of_its_field(model, data, instruction_set):
    lab1, lab2, _ = data
    assert isinstance(model.field_, sk.SPDRegressor)
    G = model.field_.predict((lab1 + lab2) / 2)
    close(
        model.predict(lab1, lab2),
        model.scale_ * forms(G, lab2 - lab1) ** (model.exponent_ / 2),
        1e-12,
    )
    tolerance = model.ellipsoids(lab1[0], visual=0.5)
    steps = tolerance.boundary(7) - lab1[0]
    close(model.predict(lab1[0] - steps / 2, lab1[0] + steps / 2), 0.5)


def test_far_from_data_it_is_the_baseline(rng, data):
    far = rng.standard_normal((2000, 3))
    far *= rng.uniform(220, 2000, (2000, 1)) / np.linalg.norm(far, axis=1, keepdims=True)
    between = [45, 27, -8]
    local = color.DifferenceModel(bandwidth=64).fit(*data)
    for model, points in (local, [between, *far]), (color.DifferenceModel.pretrained(), far):
        assert matrix_error(model.field_.predict(points), color.ciede2000_metric(points)) < 1e-6


@settings(derandomize=True, deadline=None, max_examples=100)
@given(COLOR, COLOR)
def test_delta_e_is_symmetric_and_zero_only_for_equal_colours(x, y):
    assert color.delta_e(x, y) == color.delta_e(y, x)
    assert color.delta_e(x, x) == 0
    assert color.delta_e(x, y) > 0 or np.abs(np.subtract(x, y)).max() < 1e-300


def test_tiny_differences_keep_their_digits(instruction_set):
    exponent = color.DifferenceModel.pretrained().exponent_
    small, tiny = color.delta_e([50, 0, 0], [[50, 1e-20, 0], [50, 1e-300, 0]])
    assert tiny == pytest.approx(small * 1e-280**exponent, rel=1e-12, abs=0)


def test_delta_e_is_continuous_where_ciede2000_jumps():
    hues = np.radians(143 + 180) + np.array([-1e-9, 1e-9])
    standard = [50, 30 * np.cos(np.radians(143)), 30 * np.sin(np.radians(143))]
    opposite = np.stack([[50, 50], 3 * np.cos(hues), 3 * np.sin(hues)], -1)
    assert np.ptp(colour.delta_E(standard, opposite)) > 1
    assert np.ptp(color.delta_e(standard, opposite)) < 1e-7


def test_delta_e_against_numpy_over_blocks_layouts_and_threads(rng, instruction_set):
    lab1 = random_colors(rng, 700).astype(np.float32)[::-2, None]
    lab2 = random_colors(rng, 401)
    result = color.delta_e(lab1, lab2, n_jobs=3)
    assert result.shape == (350, 401)
    assert (result == color.delta_e(lab1.astype(float), lab2, n_jobs=1)).all()
    model = color.DifferenceModel.pretrained()
    close(result[-1], color_reference.difference(model)(lab1[-1].astype(float), lab2), 1e-11)
    assert color.delta_e(np.empty((0, 3)), [0, 0, 0]).shape == (0,)


@pytest.mark.parametrize(("unit", "weight"), [(1e-150, 1e150), (1e150, 1e-150)])
def test_units_threads_and_idle_pairs_do_not_matter(model, data, unit, weight):
    lab1, lab2, visual = data
    scaled = color.DifferenceModel(n_jobs=1).fit(
        [*lab1, [90, 0, 0], [10, 0, 0]],
        [*lab2, [90, 0, 0], [20, 0, 0]],
        np.append(visual, [5, 5]) * unit,
        np.append(np.ones(401), 0) * weight,
    )
    close(scaled.predict(lab1, lab2) / unit, model.predict(lab1, lab2), 1e-6)


def test_threshold_pairs_around_one_colour():
    truth = color.Ellipsoids(*sk.datasets.load_rit_dupont())[0]
    steps = truth.boundary(9).reshape(-1, 3) - truth.centers
    model = color.DifferenceModel().fit(truth.centers - steps / 2, truth.centers + steps / 2, 1.0)
    assert model.exponent_ == 1
    close(model.ellipsoids(truth.centers).semi_axes, truth.semi_axes, rtol=0.01)


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.integers(10, 30), st.integers(-12, 3), st.integers(-100, 3), st.integers(0, 3))
def test_awkward_data_give_a_usable_model(count, spread, step, kind):
    rng = np.random.default_rng(count)
    lab1 = rng.standard_normal((count, 3)) * 10.0**spread * (step > -12)
    steps = rng.standard_normal((count, 3)) * 10.0**step * ([1, 0, 0] if kind == 0 else 1)
    lengths = np.linalg.norm(steps, axis=1)
    visual = [rng.lognormal(0, 5, count), np.arange(count) == 0, 1 / lengths, lengths**3][kind]
    model = color.DifferenceModel().fit(lab1, lab1 + steps, visual)
    assert 0.5 <= model.exponent_ <= 1.5
    predicted = model.predict(lab1, lab1 + steps)
    assert (predicted > 0).all()
    assert np.hypot.reduce(predicted - visual) < np.hypot.reduce(1.0 * visual)
    assert np.isfinite(model.ellipsoids(lab1).semi_axes).all()


def test_pickle(model, data):
    stored = pickle.dumps(model)
    assert b"spdkernel._core" not in stored
    assert (pickle.loads(stored).predict(*data[:2]) == model.predict(*data[:2])).all()
    assert pickle.loads(pickle.dumps(color.DifferenceModel(9.0))).bandwidth == 9
    with pytest.raises(ValueError, match="format 3"):
        color.DifferenceModel().__setstate__(model.__getstate__() | {"format": 3})


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"bandwidth": 0}, {}, 'bandwidth must be "auto" or a number'),
        ({"bandwidth": 0.01}, {}, "more than 300 centres"),
        ({"ridge": 1.0}, {}, "two numbers"),
        ({"exponent": "fit"}, {}, "exponent must be"),
        ({"n_jobs": 0}, {}, "n_jobs must be"),
        ({}, {"lab2": [50, np.nan, 0]}, r"lab2\[1\] is NaN"),
        ({}, {"lab2": np.zeros((7, 3))}, "do not broadcast"),
        ({}, {"visual": 0}, "visual is zero"),
        ({}, {"visual": 1e-310}, "range of float64"),
        ({}, {"visual": [1, 2]}, r"visual must have shape \(400,\)"),
        ({}, {"sample_weight": 1 - np.arange(400)}, r"sample_weight\[2\] is -1"),
        ({}, {"sample_weight": np.arange(400) < 9}, "at least 10"),
    ],
)
def test_a_refused_fit_leaves_the_earlier_one(model, data, options, change, message):
    copy = pickle.loads(pickle.dumps(model)).set_params(**options)
    with pytest.raises(ValueError, match=message):
        copy.fit(**dict(zip(["lab1", "lab2", "visual"], data, strict=True)) | change)
    assert (copy.set_params(n_jobs=1).predict(*data[:2]) == model.predict(*data[:2])).all()


def test_refused_predictions():
    with pytest.raises(ValueError, match="not fitted"):
        color.DifferenceModel().predict([0, 0, 0], [1, 1, 1])
    lab = np.zeros((400, 400, 3))
    lab[399, 5, 2] = np.inf
    with pytest.raises(ValueError, match=r"lab2\[399, 5, 2\] is infinite"):
        color.delta_e([0, 0, 0], lab)


def test_only_fits_need_scipy():
    program = (
        "import sys; sys.modules.update(scipy=None, matplotlib=None); from spdkernel import color; "
        "print(color.DifferenceModel.pretrained().ellipsoids([50, 0, 0]).contains([50, 0, 0]), "
        "color.stress(color.delta_e([50, 0, 0], [[51, 0, 0]]), [1]) < 1e-9)"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).split() == [b"True"] * 2
