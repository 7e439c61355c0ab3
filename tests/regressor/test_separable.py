"""A colour formula's table on a grid gives what the formula gives at each point."""

from functools import partial

import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color
from spdkernel._regressor.separable import FORMULAS, grid_roots
from spdkernel._support.jobs import Jobs


def assert_grid_is_its_points(field, lengths):
    axes = [np.linspace(-1, 100, lengths[0]), *(np.linspace(-128, 128, n) for n in lengths[1:])]
    expected = field.predict(np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1))
    scales = np.sqrt(np.einsum("...ii,...jj->...ij", expected, expected))
    for dtype, tolerance in (np.float64, 1e-10), (np.float32, 1e-5):
        result = field.predict_grid(*axes, dtype=dtype)
        np.testing.assert_allclose(result / scales, expected / scales, rtol=0, atol=tolerance)
        assert sk.is_spd(result).all()
    return grid_roots(field._fit.field.baseline, axes, Jobs(1))


@pytest.mark.parametrize("lengths", [(5, 35, 45), (9, 3, 1), (4, 2, 64)])
@pytest.mark.parametrize("baseline", [*FORMULAS, partial(color.cmc_metric, l=1, c=3)])
def test_formulas(baseline, lengths):
    model = sk.SPDRegressor(bandwidth=900, kernel="isotropic", baseline=baseline)
    assert assert_grid_is_its_points(model.fit(*sk.datasets.load_rit_dupont()), lengths)


def tilted(lab):
    return color.cie94_metric(lab) * (2 + lab[:, :1, None] / 100)


@pytest.mark.parametrize("baseline", [tilted, partial(color.cmc_metric, c=100)])
def test_other_and_ill_conditioned_baselines_have_no_table(baseline):
    model = sk.SPDRegressor(bandwidth=900, kernel="isotropic", baseline=baseline)
    X = sk.datasets.load_rit_dupont()[0]
    assert not assert_grid_is_its_points(model.fit(X, 2 * baseline(X)), (5, 7, 45))


@pytest.mark.parametrize("baseline", [None, color.ciede2000_metric, tilted])
def test_a_learned_field_with_its_own_factors(baseline):
    rng = np.random.default_rng(0)
    standards = rng.uniform([20, -50, -50], [80, 50, 50], (60, 3))
    steps = rng.normal(size=(60, 3))
    model = color.DifferenceModel(900, (1, 1), baseline=baseline, factors=(2, 1, 0.7))
    model.fit(standards, standards + steps, np.linalg.norm(steps, axis=1))
    assert bool(assert_grid_is_its_points(model.field_, (5, 7, 45))) == (baseline is not tilted)
