"""The claims of docs/colour-accuracy.md."""

import colour
import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from tests.reference.color_data import load_combvd, one_blas_thread, outside_table  # noqa: F401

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


def test_held_out_cells_beat_ciede2000_on_every_set():
    data = load_combvd()
    formula = data.stresses(colour.delta_E(data.lab1, data.lab2))
    assert formula == pytest.approx([29.55, 19.25, 19.47, 30.12, 27.46], abs=0.005)
    ours = data.stresses(data.held_out(data.folds()))
    assert ours[-1] <= 24.0
    assert (ours < formula).all()


def test_the_shipped_table_is_what_a_fit_gives():
    data = load_combvd()
    model = color.DifferenceModel().fit(data.lab1, data.lab2, data.visual, data.weights)
    shipped = color.delta_e(data.lab1, data.lab2)
    np.testing.assert_allclose(shipped, model.predict(data.lab1, data.lab2), rtol=1e-3)
