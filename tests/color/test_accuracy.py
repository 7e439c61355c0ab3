"""The claims of docs/colour-accuracy.md."""

import colour
import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from tests.reference.color_data import (
    fit_like_delta_e,
    load_combvd,
    one_blas_thread,  # noqa: F401
    outside_table,
    small_panels,
)

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def test_the_baseline_lowers_the_left_out_loss_on_the_19():
    X, P = sk.datasets.load_rit_dupont()
    model = sk.SPDRegressor(baseline=color.ciede2000_metric).fit(X, P)
    assert model.loo_loss() <= 17.85
    left_out = sk.riemann_distance(model.loo_predict(), P, squared=True).sum()
    assert left_out == pytest.approx(model.loo_loss())


def test_the_pairs_are_those_of_the_outside_table():
    table, data = outside_table("combvd.csv"), load_combvd()
    ours = np.column_stack([data.weights, data.visual, data.lab1, data.lab2, data.folds()])
    assert np.abs(ours - table.iloc[:, 2:].to_numpy()).max() < 1e-5
    assert (data.sets == table.dataset).all()


def test_held_out_cells_beat_ciede2000():
    data = load_combvd()
    formula = colour.delta_E(data.lab1, data.lab2)
    assert data.stresses(formula) == pytest.approx([29.55, 19.25, 19.47, 30.12, 27.46], abs=0.005)
    out = data.folds() < 2
    model = color.DifferenceModel().fit(*data.columns(~out))
    lab1, lab2, *truth = data.columns(out)
    assert color.stress(model.predict(lab1, lab2), *truth) < color.stress(formula[out], *truth) - 2


@pytest.mark.parametrize("name", ["BFD-P", "Leeds"])
def test_small_panels_stay_near_ciede2000(rng, name):
    excess, ratios = small_panels(load_combvd(), name, (10, 60), True, 8, rng)
    assert np.median(excess) < 0.5
    assert excess.max() < 8
    assert ratios.max() < 2


def test_the_shipped_table_is_what_a_fit_gives():
    data = load_combvd()
    fitted = fit_like_delta_e(data).predict(data.lab1, data.lab2)
    np.testing.assert_allclose(color.delta_e(data.lab1, data.lab2), fitted, rtol=2e-3)
