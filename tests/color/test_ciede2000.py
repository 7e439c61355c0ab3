import colour
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spdkernel as sk
from spdkernel import color
from tests.reference import color as color_reference
from tests.reference.color import random_colors
from tests.reference.inputs import matrix_error

pytestmark = pytest.mark.usefixtures("instruction_set")


@pytest.mark.parametrize("textiles", [False, True])
def test_it_is_the_limit_of_the_formula(rng, textiles):
    lab, step = random_colors(rng, 2000), 1e-4 * rng.standard_normal((2000, 3))
    lab[:500, 1:] *= 0.05
    B = color.ciede2000_metric(lab, kL=2 if textiles else 1)
    ours = np.sqrt(np.einsum("ni,nij,nj->n", step, B, step))
    theirs = colour.difference.delta_E_CIE2000(lab - step / 2, lab + step / 2, textiles=textiles)
    error = np.abs(ours / theirs - 1)
    # Just past hue 0 the formula drops a term that the metric keeps, to stay continuous.
    past_the_wrap = (lab[:, 1] > 0) & (lab[:, 2] > 0) & (lab[:, 2] < lab[:, 1])
    assert error[~past_the_wrap].max() < 1e-7
    assert error.max() < 5e-6


def test_it_matches_the_angle_form_to_rounding(rng):
    lab = random_colors(rng, 5001)
    factors = {"kL": 2.0, "kC": 0.7, "kH": 1.3}
    expected = color_reference.ciede2000_metric(lab, **factors)
    assert matrix_error(color.ciede2000_metric(lab, **factors), expected) < 2e-14


def test_its_score_on_the_19():
    X, P = sk.datasets.load_rit_dupont()
    loss = sk.riemann_distance(color.ciede2000_metric(X), P, squared=True).sum()
    assert loss == pytest.approx(23.93, abs=0.005)


@pytest.mark.parametrize("chroma", [0.0, -0.0, 5e-324, 1e-160, 1e-139, 1e-12])
def test_the_neutral_axis(chroma):
    hue = np.linspace(0, 2 * np.pi, 13)
    lab = np.stack([50 + 0 * hue, chroma * np.cos(hue), chroma * np.sin(hue)], -1)
    assert np.abs(color.ciede2000_metric(lab) - np.diag([1, 2.25, 1])).max() < 1e-12


@pytest.mark.parametrize("hue", [0, 95, 180, 275])
def test_no_jump_where_an_angle_would_wrap(hue):
    angles = np.radians(hue) + np.array([-1e-12, 0, 1e-12])
    B = color.ciede2000_metric(np.stack([[50] * 3, 60 * np.cos(angles), 60 * np.sin(angles)], -1))
    assert np.abs(B - B[1]).max() < 1e-11


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.floats(-1e6, 1e6), min_size=3, max_size=3))
def test_every_accepted_colour_gives_a_matrix_that_our_checks_accept(lab):
    B = color.ciede2000_metric(lab)
    assert (B == B.T).all()
    assert np.isfinite(sk.logm(B)).all()
    assert matrix_error(B, color_reference.ciede2000_metric(lab)) < 1e-9


def test_layouts_and_threads(rng):
    lab = random_colors(rng, 30000).astype(np.float32).reshape(100, 300, 3)[::-1, ::2]
    expected = color.ciede2000_metric(lab.astype(float), n_jobs=1)
    assert expected.shape == (100, 150, 3, 3)
    assert (color.ciede2000_metric(lab, n_jobs=3) == expected).all()
    assert color.ciede2000_metric(np.empty((0, 3))).shape == (0, 3, 3)


@pytest.mark.parametrize(
    ("lab", "options", "message"),
    [
        ([[50, 0, 0], [50, np.nan, 0]], {}, r"lab\[1, 1\] is NaN"),
        ([[50, 0, 0], [50, 0, 1e150]], {}, r"lab\[1\] is not a CIELAB colour"),
        ([50, 0], {}, r"lab must have shape \(..., 3\)"),
        ([50, 0, 0], {"kC": 0}, "kC is 0"),
    ],
)
def test_refusals(lab, options, message):
    with pytest.raises(ValueError, match=message):
        color.ciede2000_metric(lab, **options)
