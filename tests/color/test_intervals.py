"""What the models know of their own error: `tolerance_intervals` and `suggest`."""

import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from tests.reference.color_data import one_blas_thread  # noqa: F401
from tests.reference.panels import Panel, surface_colors

pytestmark = pytest.mark.usefixtures("one_blas_thread")


@pytest.mark.parametrize("kind", ["differences", "verdicts"])
def test_intervals_cover_the_true_tolerances(rng, kind):
    model, covered = (
        {"differences": color.DifferenceModel, "verdicts": color.VerdictModel}[kind],
        [],
    )
    for _ in range(12):
        panel, lab = Panel(rng, rng.lognormal(0, 0.25, 3), 0.17), surface_colors(rng, 40)
        fitted = model().fit(*getattr(panel, kind)(surface_colors(rng, 30).repeat(8, axis=0)))
        low, high = color.tolerance_intervals(fitted, lab)
        covered.append((low < panel.tolerances(lab)) & (panel.tolerances(lab) < high))
    assert 0.82 < np.mean(covered) < 0.96


def test_a_process_covers_left_out_ellipsoids():
    X, P = sk.datasets.load_rit_dupont()
    covered = []
    for k, truth in enumerate(color.Ellipsoids(X, P).tolerances()):
        model = sk.SPDGaussianProcess(baseline=color.ciede2000_metric)
        low, high = color.tolerance_intervals(
            model.fit(np.delete(X, k, 0), np.delete(P, k, 0)), X[k]
        )
        covered.append((low < truth) & (truth < high))
    assert 0.8 < np.mean(covered) < 0.97


@pytest.fixture(scope="module")
def reds():
    rng = np.random.default_rng(1)
    standards = rng.normal([50, 40, 20], 4, (150, 3))
    return color.DifferenceModel(400).fit(*Panel(rng, departure=0.3).differences(standards))


def test_intervals_widen_with_the_level_and_away_from_data(reds):
    lab = np.array([[[50, 40, 20]], [[70, -40, -30]]])
    low, high = color.tolerance_intervals(reds, lab, visual=[1, 2, 3])
    assert low.shape == (2, 3, 3)
    np.testing.assert_allclose(np.sqrt(low * high), reds.ellipsoids(lab, [1, 2, 3]).tolerances())
    assert (np.log(high / low)[1] > 1.5 * np.log(high / low)[0]).all()
    assert (color.tolerance_intervals(reds, lab, 0.99)[1] > high[:, :1]).all()
    assert color.tolerance_intervals(reds, np.empty((0, 3)))[0].shape == (0, 3)


def test_suggestions_go_where_nothing_was_judged(reds, rng):
    groups = np.array([[50, 40, 20], [70, -40, -30], [30, -10, 50]])
    taken = reds.suggest(rng.normal(groups.repeat(10, axis=0), 3), 2)
    assert sorted(taken // 10) == [1, 2]


def test_refusals(reds):
    grey, flat = [50, 0, 0], sk.SPDGaussianProcess().fit(*sk.datasets.load_macadam())
    for call, message in [
        (lambda: color.tolerance_intervals(reds, grey, 90), "level must be"),
        (lambda: color.tolerance_intervals(reds, [50, np.nan, 0]), r"standards\[1\] is NaN"),
        (lambda: color.tolerance_intervals(sk.SPDRegressor(), grey), "model must be"),
        (lambda: color.tolerance_intervals(color.VerdictModel(), grey), "not fitted"),
        (lambda: color.tolerance_intervals(flat, grey), "standards must have shape"),
        (lambda: color.tolerance_intervals(flat, grey, visual=2), "visual is for"),
        (lambda: color.tolerance_intervals(color.DifferenceModel.pretrained(), grey), "your own"),
        (lambda: reds.suggest([grey], 2), "n must be"),
        (lambda: reds.suggest(grey), "a list of colours"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            call()
