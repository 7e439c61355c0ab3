import pickle

import numpy as np
import pytest
from scipy.special import expit
from sklearn.base import clone

from spdkernel import color
from tests.reference.color_data import one_blas_thread  # noqa: F401
from tests.reference.panels import Panel, surface_colors

pytestmark = pytest.mark.usefixtures("one_blas_thread")
close = np.testing.assert_allclose
FACTORS = 1.8, 0.7, 1.1


@pytest.fixture(scope="module")
def panel():
    return Panel(np.random.default_rng(5), FACTORS)


@pytest.fixture(scope="module")
def data(panel):
    return panel.verdicts(surface_colors(panel.rng, 120).repeat(5, axis=0))


@pytest.fixture(scope="module")
def model(data):
    return color.VerdictModel().fit(*data)


def test_five_verdicts_at_each_standard_give_the_tolerances(model, panel, rng):
    lab = surface_colors(rng, 200)
    errors = np.log(model.ellipsoids(lab).tolerances() / panel.tolerances(lab))
    assert np.median(np.abs(errors)) < 0.1
    close([*model.factors_, model.slope_], [*FACTORS, 5], rtol=0.25)
    assert model.held_out_error_ < 0.9 * model.formula_error_


def test_verdicts_probabilities_and_ellipsoids_agree(model, data):
    standards, batches, accepted = data
    distances, chances = model.distance(standards, batches), model.predict_proba(standards, batches)
    close(chances, expit(np.outer(model.slope_ * (distances - 1), [1, -1])))
    assert (model.predict(standards, batches) == chances.argmax(1)).all()
    close(model.ellipsoids((standards + batches) / 2).distance(batches), distances / 2, 0.03)
    losses = -np.log(np.where(accepted, model.held_out_, 1 - model.held_out_))
    assert model.held_out_error_ == pytest.approx(losses.mean())
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.predict_proba(standards, batches) == chances).all()
    assert repr(clone(model)) == "VerdictModel()"


def test_shares_with_counts_are_repeated_verdicts(rng):
    standards, batches, first = Panel(rng).verdicts(surface_colors(rng, 40))
    verdicts = np.stack([first, first, first ^ (rng.random(40) < 0.3)])
    each = color.VerdictModel().fit(standards, np.stack([batches] * 3), verdicts)
    shares = color.VerdictModel().fit(standards, batches, verdicts.mean(0), np.full(40, 3))
    close(shares.distance(standards, batches), each.distance(standards, batches), rtol=0.02)


def test_each_inspector_has_a_limit(rng):
    parts = [Panel(rng, (k, k, k)).verdicts(surface_colors(rng, 300)) for k in (0.6, 1.5)]
    stacked = (np.stack(each) for each in zip(*parts, strict=True))
    model = color.VerdictModel().fit(*stacked, sources=np.repeat([["strict"], ["lax"]], 300, 1))
    close(model.source_factors_["strict"], 0.6, rtol=0.2)
    close(model.source_factors_["lax"], 1.5, rtol=0.2)
    close(model.factors_, (0.6 * 1.5) ** 0.5, rtol=0.2)


def test_an_axis_barely_sampled_keeps_the_baselines_tolerance(rng):
    standard = np.array([50.0, 20, 10])
    truth = color.Ellipsoids(standard, color.ciede2000_metric(standard))
    batches = standard + rng.normal(0, [0.05, 1.3, 1.3], (200, 3))
    accepted = truth.distance(batches) + rng.logistic(0, 0.15, 200) < 1
    model = color.VerdictModel().fit(standard, batches, accepted)
    close(model.ellipsoids(standard).tolerances(), truth.tolerances(), rtol=0.2)
    widths = np.log(np.divide(*color.tolerance_intervals(model, standard)[::-1]))
    assert widths[0] > 2 * widths[1:].max()


@pytest.mark.parametrize("seed", range(10))
def test_few_noisy_verdicts_give_a_fit(seed):
    rng = np.random.default_rng(seed)
    standards, batches, accepted = Panel(rng).verdicts(surface_colors(rng, 8), slope=1)
    accepted[:2] = True, False
    model = color.VerdictModel().fit(standards, batches, accepted)
    assert np.abs(np.log(model.factors_)).max() < np.log(4)


def test_separable_verdicts_are_separated(rng):
    standards, batches, accepted = Panel(rng, FACTORS).verdicts(surface_colors(rng, 300), 1e9)
    model = color.VerdictModel().fit(standards, batches, accepted)
    assert np.mean(model.predict(standards, batches) == accepted) > 0.98
    close(model.factors_, FACTORS, rtol=0.1)


def test_refusals(data):
    standards, batches, accepted = data
    for arguments, message in [
        ((~accepted,), "true must mean accepted"),
        ((np.ones(600),), "both kinds"),
        ((2.0 * accepted,), "a verdict or a share"),
        ((accepted, np.full(600, 1e-9)), "count verdicts"),
    ]:
        with pytest.raises(ValueError, match=message):
            color.VerdictModel().fit(standards, batches, *arguments)
    with pytest.raises(ValueError, match=r"batches\[1\] is NaN"):
        color.VerdictModel().fit(standards, [50, np.nan, 0], accepted)
    with pytest.raises(ValueError, match="not fitted"):
        color.VerdictModel().predict(standards, batches)
