import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import spdkernel as sk
from spdkernel.color import Ellipsoids
from tests.reference.color import forms, random_colors
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")
close = np.testing.assert_allclose


@pytest.fixture
def batch(rng):
    return Ellipsoids(random_colors(rng, 37), random_spd(rng, 37, 3), rng.uniform(0.5, 2, 37))


@pytest.mark.parametrize(
    ("matrix", "semi_axes", "angle"),
    [
        (np.diag([4, 1]), [1, 0.5], 90),
        (np.diag([1, 4]), [1, 0.5], 0),
        (np.eye(2), [1, 1], 0),
        ([[7 / 4, -(27**0.5) / 4], [-(27**0.5) / 4, 13 / 4]], [1, 0.5], 30),
        ([[7 / 4, 27**0.5 / 4], [27**0.5 / 4, 13 / 4]], [1, 0.5], 150),
        ([[1, 1e-17], [1e-17, 4]], [1, 0.5], 0),
    ],
)
def test_ellipse_angle(matrix, semi_axes, angle):
    ellipse = Ellipsoids([3, 4], matrix)
    close(ellipse.semi_axes, semi_axes)
    assert ellipse.angle == pytest.approx(angle, abs=1e-12)
    assert ellipse.volume == pytest.approx(np.pi * np.prod(semi_axes))
    close(Ellipsoids.from_axes([3, 4], semi_axes, angle).matrices, matrix, atol=1e-14)
    close(forms(matrix, Ellipsoids([3, 4], matrix, 2).boundary() - [3, 4]), 4)


def test_macadams_table_comes_back():
    first = Ellipsoids(*sk.datasets.load_macadam())[0]
    close([*first.semi_axes, first.angle], [0.85e-3, 0.35e-3, 62.5])


def test_axes_in_three_dimensions(batch):
    close(batch.semi_axes, batch.radius[:, None] / np.sqrt(np.linalg.eigvalsh(batch.matrices)))
    close(batch.volume, 4 / 3 * np.pi * batch.radius**3 / np.sqrt(np.linalg.det(batch.matrices)))
    rebuilt = Ellipsoids.from_axes(
        batch.centers, batch.semi_axes, directions=batch.directions, radius=batch.radius
    )
    assert matrix_error(rebuilt.matrices, batch.matrices) < 1e-13
    close(batch.angle, batch.section("ab").angle)
    upright = Ellipsoids.from_axes([50, 20, 0], [3, 2, 1], 90)
    close(upright.tolerances(), [1, 2, 3])
    assert upright.angle == pytest.approx(90)


def test_the_surface_divides_pass_from_fail(batch):
    column, center = batch[:, None, None], batch.centers[:, None, None]
    steps = batch.boundary(9) - center
    close(column.distance(center + steps) / column.radius, 1)
    assert column.contains(center + 0.999 * steps).all()
    assert not column.contains(center + 1.001 * steps).any()
    assert Ellipsoids([0, 0], np.eye(2), 5).contains([3, 4])


def test_tolerances_reach_the_surface(batch):
    hue = np.arctan2(batch.centers[:, 2], batch.centers[:, 1])
    zero, cosine, sine = 0 * hue, np.cos(hue), np.sin(hue)
    units = np.array([[zero + 1, zero, zero], [zero, cosine, sine], [zero, -sine, cosine]]).mT
    steps = units * batch.tolerances().T[..., None]
    close(forms(batch.matrices, steps) / batch.radius**2, 1)
    close(batch.section("ab").tolerances(), batch.tolerances()[:, 1:])
    neutral = Ellipsoids([50, -0.0, 0], np.diag([1, 4, 16]))
    close(neutral.tolerances(), [1, 0.5, 0.25])
    close(neutral.section("CH").matrices, np.diag([4, 16]))


@pytest.mark.parametrize(("plane", "axes"), [("ab", [1, 2]), ("bL", [2, 0]), ((0, 1), [0, 1])])
def test_sections_and_projections(batch, plane, axes):
    section, projection = batch.section(plane), batch.projection(plane)
    assert (section.centers == batch.centers[:, axes]).all()
    assert (section.matrices == batch.matrices[:, axes][:, :, axes]).all()
    reach = projection[:, None, None].distance(batch.boundary(91)[..., axes]).max((1, 2))
    assert (reach <= batch.radius * (1 + 1e-12)).all()
    close(reach, batch.radius, rtol=1e-3)
    assert (projection.volume > section.volume).all()


def test_planes_that_turn(batch):
    section = batch.section("CL")
    close(section.centers.T, [np.hypot(*batch.centers.T[1:]), batch.centers[:, 0]])
    close(
        batch.radius[:, None] / np.sqrt(section.matrices[:, [1, 0], [1, 0]]),
        batch.tolerances()[:, :2],
    )
    oblique = np.array([[0.6, 0.8, 0], [0, 0, 1]])
    close(batch.section(oblique).matrices, oblique @ batch.matrices @ oblique.T)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    mutually_broadcastable_shapes(num_shapes=4, max_dims=3, min_side=0, max_side=5),
    st.sampled_from([2, 3]),
    st.integers(-20, 20),
    st.integers(-20, 20),
    st.floats(0, 12),
)
def test_any_shape_scale_and_condition(shapes, p, of_points, of_matrices, digits):
    rng, (first, second, third, fourth) = np.random.default_rng(0), shapes.input_shapes
    centers, samples = rng.standard_normal((*first, p)), rng.standard_normal((*fourth, p))
    P, radius = random_spd(rng, second, p, 10**digits), rng.uniform(1, 2, third)
    unit, size, tolerance = 10.0**of_points, 10.0**of_matrices, 1e-13 * 10**digits
    batch = Ellipsoids(centers * unit, P * size, radius, coordinates="uvw"[:p])
    distance = batch.distance(samples * unit)
    assert distance.shape == shapes.result_shape
    expected = np.broadcast_to(np.sqrt(forms(P, samples - centers)), distance.shape)
    close(distance / unit / size**0.5, expected, rtol=10 * tolerance)
    expected = radius[..., None] / np.sqrt(np.linalg.eigvalsh(P))
    close(batch.semi_axes * size**0.5, np.broadcast_to(expected, batch.centers.shape), tolerance)
    moved = batch.transport(centers, np.eye(p) * size**0.5)
    assert matrix_error(moved.matrices, np.broadcast_to(P, moved.matrices.shape)) < tolerance


def test_layouts_and_threads(rng):
    X, P = random_colors(rng, 60000).astype(np.float32), random_spd(rng, 60000, 3).astype("f4")
    odd = Ellipsoids(X[::-2], P[::-2], n_jobs=3)
    clean = Ellipsoids(X[::-2].astype(float), P[::-2].astype(float), n_jobs=1)
    assert (odd.distance(X[::2]) == clean.distance(X[::2].astype(float))).all()
    assert (odd.projection().matrices == clean.projection().matrices).all()


def test_it_holds_copies_and_indexes_like_an_array():
    X, P = sk.datasets.load_rit_dupont()
    batch, before = Ellipsoids(X, P), X.copy()
    X[:] = P[:] = 0
    assert (batch.centers == before).all()
    assert batch.matrices.any()
    with pytest.raises(ValueError, match="read-only"):
        batch.matrices[0] = 0
    assert [each.shape for each in batch] == [()] * len(batch) == [()] * 19
    assert (batch[before[:, 0] > 60].centers == before[before[:, 0] > 60]).all()
    assert batch[..., None][2:5].shape == (3, 1)


def test_a_circle_has_angle_zero(batch):
    assert Ellipsoids.from_axes([0, 0], [1, 1], 30).angle == 0
    assert not Ellipsoids(batch.centers, np.eye(3)).section("CH").angle.any()


def test_a_sample_on_the_limit_passes(batch):
    ball = Ellipsoids([50, 10, 0], np.eye(3), 0.3)
    assert ball.contains([[50, 10.3, 0], [50.3, 10, 0], [50, 10.300001, 0]]).tolist() == [1, 1, 0]
    assert batch[:, None, None].contains(batch.boundary(9)).all()
    with pytest.raises(TypeError, match="use Ellipsoids"):
        _ = [50, 10, 0] in ball


def test_only_the_chromatic_plane_has_tolerances(batch):
    for plane in ("ab", "CH", "HC", (2, 1)):
        np.testing.assert_allclose(batch.section(plane).tolerances(), batch.tolerances()[:, 1:])
    for plane in ("CL", "La", (0, 2)):
        with pytest.raises(ValueError, match="needs CIELAB"):
            pickle.loads(pickle.dumps(batch.section(plane)))[0].tolerances()


def test_pickle(batch):
    assert (pickle.loads(pickle.dumps(batch)).semi_axes == batch.semi_axes).all()
    with pytest.raises(ValueError, match="format 3"):
        batch.__setstate__(batch.__getstate__() | {"format": 3})


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: {"matrices": 0 * state["matrices"]},
        lambda state: {"matrices": state["matrices"][:1]},
        lambda state: {"centers": state["centers"][:, :2]},
        lambda state: {"centers": state["centers"] * np.nan},
        lambda state: {"radius": -state["radius"]},
        lambda state: {"radius": None},
        lambda state: {"coordinates": ("x", "y")},
        lambda state: {"n_jobs": "all"},
    ],
)
def test_damaged_state_is_refused(batch, damage):
    state = batch.__getstate__()
    with pytest.raises(ValueError, match="damaged"):
        Ellipsoids.__new__(Ellipsoids).__setstate__(state | damage(state))


def test_concatenate(batch):
    joined = Ellipsoids.concatenate([batch[:5], batch[5], batch[6:]])
    for name in "centers", "matrices", "radius":
        assert (getattr(joined, name) == getattr(batch, name)).all()
    assert Ellipsoids.concatenate([batch[0], batch[1]]).shape == (2,)


@pytest.mark.parametrize("p", [2, 3])
def test_from_covariances_holds_its_share_of_a_normal_sample(rng, p):
    center, covariance = [50, 10, -5][-p:], random_spd(rng, (), p, 10)
    samples = rng.multivariate_normal(center, covariance, 40000)
    region = Ellipsoids.from_covariances(center, covariance, level=0.9)
    assert region.contains(samples).mean() == pytest.approx(0.9, abs=0.006)
    deviations = np.sqrt(covariance.diagonal())
    close(Ellipsoids.from_covariances(center, covariance, 2).box("bounding", "Lab"), 2 * deviations)


def test_an_estimator_takes_them_at_radius_one(batch):
    unit = batch.matrices / batch.radius[:, None, None] ** 2
    expected = sk.SPDRegressor().fit(batch.centers, unit).predict(batch.centers)
    close(sk.SPDRegressor().fit(batch[:, None]).predict(batch.centers), expected)


BALL = Ellipsoids([0, 0, 0], np.eye(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Ellipsoids([0, 0], [np.eye(2), -np.eye(2)]), r"matrices\[1\] is not positive"),
        (lambda: Ellipsoids([0, np.nan], np.eye(2)), r"centers\[1\] is NaN"),
        (lambda: Ellipsoids([0, 0], np.eye(3)), "to suit centers"),
        (lambda: Ellipsoids([0] * 4, np.eye(4)), r"\(..., 2\) or \(..., 3\)"),
        (lambda: Ellipsoids([0, 0], np.eye(2), [1, 0]), r"radius\[1\] is 0"),
        (lambda: Ellipsoids(np.zeros((3, 2)), np.eye(2), [1, 1]), "do not broadcast"),
        (lambda: Ellipsoids.from_axes([0, 0], [1, 0]), r"semi_axes\[1\] is 0"),
        (lambda: Ellipsoids.from_axes([0, 0], [1, 2], directions=np.ones((2, 2))), "orthonormal"),
        (lambda: Ellipsoids.from_axes([0, 0], [1, 2], 0, directions=np.eye(2)), "not both"),
        (lambda: BALL.distance([[0, 0, 0], [0, np.inf, 0]]), r"samples\[1, 1\] is infinite"),
        (lambda: BALL.contains([0, 0]), "samples must have shape"),
        (lambda: BALL.section("aC"), "plane must be"),
        (lambda: BALL.section((1, 1)), "plane must be"),
        (lambda: BALL.projection([[1, 1, 0], [0, 0, 1]]), "plane must be"),
        (lambda: BALL.section().section(), "ellipses already"),
        (
            lambda: BALL.transport([0, 0, 0], [np.eye(3), np.ones((3, 3))]),
            r"jacobian\[1\] flattens",
        ),
        (lambda: BALL.transport([0, 0], np.full((2, 3), np.nan)), "jacobian is not finite"),
        (lambda: BALL.transport([0, 0], np.eye(3)), "jacobian must have shape"),
        (lambda: BALL.boundary(2), "count is 2"),
        (lambda: Ellipsoids([0, 0], np.eye(2), [1, 1e60]), r"radius\[1\] must lie"),
        (lambda: BALL.box("inner"), "kind must be"),
        (lambda: BALL.box(axes="LC"), "axes must be"),
        (lambda: BALL.blame([0, np.nan, 0]), r"samples\[1\] is NaN"),
        (lambda: Ellipsoids.concatenate([BALL, BALL.section()]), r"batches\[1\].*does not go"),
        (lambda: Ellipsoids.concatenate([]), "batches is empty"),
        (lambda: Ellipsoids.from_covariances([0, 0], np.ones((2, 2))), "covariances is "),
        (lambda: Ellipsoids.from_covariances([0, 0], np.eye(2), level=95), "level is 95"),
        (lambda: Ellipsoids.from_covariances([0, 0], np.eye(2), 2, level=0.9), "not both"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
