import functools
import pickle

import colour
import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from tests.reference.color import forms, random_colors

GRID = np.linspace(0, 100, 11), *[np.linspace(-128, 128, 17)] * 2
CUBE = np.stack(np.meshgrid(*GRID, indexing="ij"), -1)


def cam16_ucs(lab):
    return colour.XYZ_to_CAM16UCS(colour.Lab_to_XYZ(lab))


def oklab(lab):
    return 100 * colour.XYZ_to_Oklab(colour.Lab_to_XYZ(lab))


def clipped_on_the_way(lab):
    rgb = colour.XYZ_to_sRGB(colour.Lab_to_XYZ(lab)).clip(0, 1)
    return oklab(colour.XYZ_to_Lab(colour.sRGB_to_XYZ(rgb)))


BASELINES = {
    "CMC": color.cmc_metric,
    "CMC(1:1)": functools.partial(color.cmc_metric, l=1),
    "CIE94": color.cie94_metric,
    "CAM16-UCS": color.metric_from(cam16_ucs),
    "Oklab": color.metric_from(oklab),
    "clipped": color.metric_from(clipped_on_the_way),
}


@pytest.mark.parametrize(
    ("metric", "method", "options"),
    [
        (color.cmc_metric, "CMC", {}),
        (color.cmc_metric, "CMC", {"l": 1.4, "c": 0.8}),
        (color.cie94_metric, "CIE 1994", {}),
        (color.cie94_metric, "CIE 1994", {"textiles": True}),
    ],
)
def test_formulas_against_colour_science(rng, metric, method, options):
    lab, step = random_colors(rng, 5000), 1e-4 * rng.standard_normal((5000, 3))
    lab[:1000, 1:] *= 0.1
    expected = colour.delta_E(lab, lab + step, method, **options)
    np.testing.assert_allclose(np.sqrt(forms(metric(lab, **options), step)), expected, rtol=1e-4)


@pytest.mark.parametrize("convert", [cam16_ucs, oklab, colour.Lab_to_DIN99])
def test_uniform_spaces_against_colour_science_over_display_p3(rng, convert):
    lab = colour.XYZ_to_Lab(colour.RGB_to_XYZ(rng.uniform(0.05, 1, (5000, 3)) ** 2.2, "Display P3"))
    step = 1e-5 * rng.standard_normal(lab.shape)
    expected = np.linalg.norm(convert(lab + step) - convert(lab - step), axis=1) / 2
    found = np.sqrt(forms(color.metric_from(convert)(lab), step))
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@pytest.mark.parametrize("name", BASELINES)
def test_impossible_colours_get_sensible_tolerances(name):
    matrices = BASELINES[name](CUBE)
    assert (matrices == matrices.mT).all()
    semi_axes = np.linalg.eigvalsh(matrices) ** -0.5
    assert 0.1 < semi_axes.min() < semi_axes.max() < 40
    far = [[-20, 300, -300], [150, -300, 300], [400, 0, 0], [0, 0, 0]]
    assert np.isfinite(sk.logm(BASELINES[name](far))).all()


@pytest.mark.parametrize("name", BASELINES)
def test_they_serve_as_baselines_and_pickle_by_public_paths(name):
    model = sk.SPDRegressor(baseline=BASELINES[name]).fit(*sk.datasets.load_rit_dupont())
    stored = pickle.dumps(model)
    assert b"spdkernel.color._" not in stored
    assert (pickle.loads(stored).predict_grid(*GRID) == model.predict_grid(*GRID)).all()


@pytest.mark.parametrize("name", BASELINES)
def test_shapes(name):
    metric, lab = BASELINES[name], np.array([[50.0, 20, 10], [30, -90, 90]])
    assert metric(np.empty((0, 3))).shape == (0, 3, 3)
    np.testing.assert_allclose([metric(each) for each in lab], metric(lab), 1e-6, 1e-9)
    with pytest.raises(ValueError, match=r"lab\[1, 2\] is NaN"):
        metric([[50, 0, 0], [50, 0, np.nan]])


@pytest.mark.parametrize(
    ("convert", "message"),
    [(lambda lab: lab[:, :2], "three Cartesian"), (lambda lab: lab.T, "a row for each colour")],
)
def test_what_is_no_uniform_space_is_refused(convert, message):
    with pytest.raises(ValueError, match=message):
        color.metric_from(convert)([50, 10, 10])
