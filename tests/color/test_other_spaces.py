"""Ellipsoids that are not CIELAB, and conversions to and from them."""

import pickle

import colour
import numpy as np
import pandas as pd
import pytest

import spdkernel as sk
from spdkernel.color import Ellipsoids
from tests.reference.inputs import matrix_error

X, P = sk.datasets.load_rit_dupont()
MEASURED = sk.datasets.load_rit_dupont(as_ellipsoids=True)
close = np.testing.assert_allclose


def to_xy(lab):
    return colour.XYZ_to_xy(colour.Lab_to_XYZ(lab))


def to_bytes(lab):
    return 255 * colour.XYZ_to_sRGB(colour.Lab_to_XYZ(lab))


@pytest.mark.parametrize("convert", [colour.Lab_to_XYZ, to_xy, to_bytes])
def test_convert_takes_the_surface_to_the_surface(convert):
    small = Ellipsoids(X, P, 1e-3)
    moved = small.convert(convert)
    reach = moved[:, None, None].distance(convert(small.boundary(61))) / 1e-3
    close(reach.max((1, 2)), 1, rtol=2e-3)
    if moved.dimension == 3:
        close(reach, 1, rtol=2e-3)


def test_there_and_back():
    back = MEASURED[:, None].convert(colour.Lab_to_XYZ).convert(colour.XYZ_to_Lab)
    assert matrix_error(back.matrices[:, 0], P) < 1e-6
    close(back.tolerances()[:, 0], MEASURED.tolerances(), 1e-6)
    assert MEASURED[3].convert(to_xy).shape == ()
    assert MEASURED[:0].convert(np.copy).shape == (0,)


@pytest.mark.parametrize(
    ("convert", "message"),
    [
        (colour.Lab_to_LCHab, r"no usable derivative at centers\[1\]"),  # Hue wraps at 0.
        (lambda lab: np.where(lab > 55, np.nan, lab), r"derivative at centers\[1\]"),
        (lambda lab: lab.clip(None, 60), r"derivative at centers\[1\]"),
        (np.round, r"derivative at centers\[0\]"),
        (lambda lab: lab[:, :1], "from 2 to 3 coordinates"),
    ],
)
def test_conversions_without_a_derivative_are_refused(convert, message):
    with pytest.raises(ValueError, match=message):
        Ellipsoids([[50, 10, 10], [60, 20, 0]], np.eye(3)).convert(convert)


@pytest.mark.parametrize(
    "other",
    [
        sk.datasets.load_macadam(as_ellipsoids=True),
        Ellipsoids(*sk.datasets.load_macadam()),
        Ellipsoids(np.uint8([[200, 128, 128]]), np.eye(3), coordinates="RGB"),
        Ellipsoids(pd.DataFrame([[200, 128, 128]], columns=["R", "G", "B"]), np.eye(3)),
        Ellipsoids.from_axes([[0.2, 0.5, 0.9]], [0.05, 0.02, 0.01]),
        MEASURED.convert(to_bytes),
        MEASURED.convert(to_bytes, "RGB").projection("GR"),
    ],
)
def test_chroma_and_hue_need_cielab(other):
    other = pickle.loads(pickle.dumps(Ellipsoids.concatenate([other, other])))[0]
    assert other.contains(other.centers)
    close(other.box("bounding") ** 2, np.linalg.inv(other.matrices).diagonal())
    for call in other.tolerances, lambda: other.blame(other.centers), lambda: other.box(axes="LCH"):
        with pytest.raises(ValueError, match="needs CIELAB"):
            call()
    if other.dimension == 3:
        with pytest.raises(ValueError, match="plane must be"):
            other.section("ab")


def test_greys_and_differences_are_still_cielab():
    close(Ellipsoids([0.3, 0.4], 4 * np.eye(2)).tolerances(), 0.5)
    close(Ellipsoids([0, 0, 0], np.eye(3), 0.2).tolerances(), 0.2)
    close(Ellipsoids([0, 0], np.eye(2), 0.01, coordinates="ab").tolerances(), 0.01)


@pytest.mark.parametrize("columns", [["L", "a", "b"], ["R", "G", "B"], ["c1", "c2", "c3"]])
def test_samples_keep_the_order_of_the_centres(columns):
    table = pd.DataFrame(X, columns=columns)
    batch, shuffled = Ellipsoids(table, P), table[[*columns[1:], columns[0]]]
    assert batch.contains(table).all()
    for samples in shuffled, shuffled.iloc[0]:
        with pytest.raises(ValueError, match="samples has the columns"):
            batch[0].contains(samples)


def test_a_plane_keeps_the_order_of_its_axes():
    table, mirrored = pd.DataFrame(X, columns=["L", "a", "b"]), MEASURED.section("ba")
    assert mirrored.contains(table[["b", "a"]]).all()
    with pytest.raises(ValueError, match="samples has the columns"):
        mirrored.contains(table[["a", "b"]])
    with pytest.raises(ValueError, match="needs CIELAB"):
        mirrored.components(mirrored.centers)  # ΔH* would have the wrong sign.


@pytest.mark.parametrize(
    ("colors", "message"),
    [
        (pd.Series([10, 20, 50], ["a*", "b*", "L*"]), "has the columns"),
        (np.uint8([80, 100, 90]), "coded as unsigned"),
        ([200, 131, 128], "coded as unsigned"),
    ],
)
def test_what_is_not_plain_cielab_is_refused(colors, message):
    for call in lambda x: Ellipsoids(x, np.eye(3)), MEASURED.distance, MEASURED.components:
        with pytest.raises(ValueError, match=message):
            call(colors)
