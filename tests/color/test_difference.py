import pickle
import subprocess
import sys

import colour
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import spdkernel as sk
from spdkernel import color
from tests.reference import color as color_reference
from tests.reference.color import forms, random_colors
from tests.reference.color_data import one_blas_thread  # noqa: F401
from tests.reference.inputs import matrix_error
from tests.reference.panels import Panel, surface_colors

pytestmark = pytest.mark.usefixtures("one_blas_thread")
close = np.testing.assert_allclose
COLOR = st.lists(st.floats(-100, 100), min_size=3, max_size=3)


@pytest.fixture(scope="module")
def panel():
    return Panel(np.random.default_rng(3), (2, 1.3, 1), 0.3)


@pytest.fixture(scope="module")
def data(panel):
    lab1, lab2, visual = panel.differences(surface_colors(panel.rng, 400) / 2 + 20, noise=0.03)
    return lab1, lab2, 3 * visual


@pytest.fixture(scope="module")
def model(data):
    return color.DifferenceModel().fit(*data)


def test_it_learns_a_known_field(model, panel, rng):
    lab1, lab2, truth = panel.differences(surface_colors(rng, 300) / 2 + 20, noise=0)
    assert color.stress(colour.delta_E(lab1, lab2), truth) > 15
    assert np.abs(model.predict(lab1, lab2) / (3 * truth) - 1).mean() < 0.02
    assert model.exponent_ == pytest.approx(0.8, abs=0.015)
    assert model.held_out_error_ < 6 < 15 < model.formula_error_


def test_it_reports_the_panels_constants(rng):
    lab1, lab2, visual = Panel(rng, (2, 1.3, 1)).differences(surface_colors(rng, 200), 0.7, 0.05)
    model = color.DifferenceModel().fit(lab1, lab2, 40 * visual)
    close([*model.factors_, model.scale_, model.exponent_], [2, 1.3, 1, 40, 0.7], rtol=0.06)
    given = color.DifferenceModel(100, (3, 4), 0.9, factors=(4, 2, 2)).fit(lab1, lab2, visual)
    close([given.bandwidth_, *given.ridge_, given.exponent_], [100, 3, 4, 0.9])
    close(given.factors_, [2, 1, 1])


def test_the_field_the_ellipsoids_and_the_difference_are_one_answer(model, data, instruction_set):
    lab, steps = data[0], np.random.default_rng(0).uniform(-2, 2, (400, 3))
    G = model.field_.predict(lab)
    close(model.predict(lab - steps / 2, lab + steps / 2), forms(G, steps) ** (model.exponent_ / 2))
    close(model.ellipsoids(lab).semi_axes, color.Ellipsoids(lab, G).semi_axes)
    lengths = color.segment_length(model.field_, lab, lab[::-1])
    close(model.predict(lab, lab[::-1]), lengths**model.exponent_)
    steps = model.ellipsoids(lab[0], visual=0.5).boundary(7) - lab[0]
    close(model.predict(lab[0] - steps / 2, lab[0] + steps / 2), 0.5)


def test_only_judged_colours_support_the_field(model, data, rng):
    queries, judged = random_colors(rng, 50), (data[0] + data[1]) / 2
    nearest = np.linalg.norm(queries[:, None] - judged, axis=-1).min(1)
    close(model.field_.support(queries).distance, nearest)


def test_far_from_data_it_is_the_baseline_with_the_constants(data):
    model = color.DifferenceModel(100, baseline=color.cmc_metric).fit(*data)
    far = np.array([[90, -80, -60], [10, -90, 20], [95, 10, -100]])
    formula = color.Ellipsoids(far, color.cmc_metric(far)).tolerances()
    expected = formula * model.factors_ * model.scale_ ** (-1 / model.exponent_)
    close(model.ellipsoids(far).tolerances(), expected, rtol=1e-3)


def test_the_field_is_continuous_at_grey(model):
    assert abs(model.factors_.kC - 1) > 0.1
    around = model.field_.predict([[50, 0, 0], [50, 1e-4, 0], [50, 0, 1e-4]])
    assert matrix_error(around[1:], around[[0, 0]]) < 1e-3


@pytest.mark.parametrize("truth", [None, color.cmc_metric, color.ciede2000_metric])
def test_a_list_of_baselines_is_chosen_from(rng, truth):
    lab1 = surface_colors(rng, 80)
    lab2 = lab1 + rng.standard_normal(lab1.shape)
    visual = color.segment_length(truth or (lambda _: np.eye(3)), lab1, lab2)
    baselines = [color.ciede2000_metric, None, color.cmc_metric]
    model = color.DifferenceModel(baseline=baselines)
    model.fit(lab1, lab2, visual * rng.lognormal(0, 0.03, 80))
    assert model.baseline_ is truth
    assert model.held_out_error_ == model.baseline_errors_[baselines.index(truth)]
    close(pickle.loads(pickle.dumps(model)).predict(lab1, lab2), visual, rtol=0.1)


def test_held_out_predictions_are_as_good_as_new_ones(rng):
    panel = Panel(rng, departure=0.4)
    lab1, lab2, visual = panel.differences(surface_colors(rng, 1000), noise=0.1)
    model = color.DifferenceModel().fit(lab1[:200], lab2[:200], visual[:200])
    fresh = color.stress(model.predict(lab1[200:], lab2[200:]), visual[200:])
    assert model.held_out_error_ == pytest.approx(color.stress(model.held_out_, visual[:200]))
    assert model.held_out_error_ == pytest.approx(fresh, rel=0.15)
    formula = colour.delta_E(lab1[:200], lab2[:200])
    assert model.formula_error_ == pytest.approx(color.stress(formula, visual[:200]), rel=0.06)
    assert model.formula_limit_ == pytest.approx(formula @ formula / (formula @ visual[:200]), 0.01)


def test_each_source_has_its_own_constants(rng):
    habits = {"a": (1, 0.7, 1.0), "b": (50, 1.0, 1.0), "c": (2, 0.85, 2.0)}
    parts = []
    for label, (unit, exponent, kL) in habits.items():
        *pair, visual = Panel(rng, (kL, 1, 1)).differences(surface_colors(rng, 90), exponent, 0.03)
        parts.append((*pair, unit * visual, np.ones(90), np.full(90, label)))
    model = color.DifferenceModel().fit(*map(np.concatenate, zip(*parts, strict=True)))
    for label, expected in habits.items():
        own = model.source_scales_, model.source_exponents_, model.source_factors_
        close([own[0][label], own[1][label], own[2][label].kL], expected, rtol=0.05)


@pytest.mark.parametrize("is_shared", [True, False])
def test_a_departure_is_kept_only_if_the_sources_share_it(rng, is_shared):
    odd, plain, lab = Panel(rng, departure=0.4), Panel(rng), surface_colors(rng, 900) / 2 + 20
    parts = odd.differences(lab[:700]), (odd if is_shared else plain).differences(lab[700:])
    sources = np.r_[np.zeros(700), np.arange(200) % 2 + 1]
    model = color.DifferenceModel().fit(
        *map(np.concatenate, zip(*parts, strict=True)), None, sources
    )
    learned = model.ellipsoids(lab).tolerances()
    errors = [np.log(learned / each.tolerances(lab)).std() for each in (odd, plain)]
    assert errors[not is_shared] < 0.5 * errors[is_shared]
    low, high = color.tolerance_intervals(model, [20, -60, -60])
    assert (high > 1.3 * low).all()  # Sources that disagree do not show the baseline to be right.


@settings(derandomize=True, deadline=None, max_examples=100)
@given(COLOR, COLOR)
def test_delta_e_is_symmetric_and_zero_only_for_equal_colours(x, y):
    assert color.delta_e(x, y) == color.delta_e(y, x)
    assert color.delta_e(x, x) == 0
    assert color.delta_e(x, y) > 0 or np.abs(np.subtract(x, y)).max() < 1e-100


def test_delta_e_rises_along_every_ray(rng, instruction_set):
    assert (np.diff(color.delta_e([50, -40, 0], [[50, a, 0] for a in (40, 60, 80)])) > 0).all()
    starts = random_colors(rng, 20)
    # Half pass through a grey, where the metric has a cusp.
    ways = np.r_[starts[:10] * [0, -1, -1], rng.standard_normal((10, 3)) * [0.1, 1, 1]]
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    ends = starts + np.arange(0, 200, 0.7)[:, None, None] * ways
    assert (np.diff(color.delta_e(starts, ends), axis=0) > 0).all()


def test_delta_e_is_continuous_where_ciede2000_jumps():
    hues = np.radians(143 + 180) + np.array([-1e-9, 1e-9])
    standard = [50, 30 * np.cos(np.radians(143)), 30 * np.sin(np.radians(143))]
    opposite = np.stack([[50, 50], 3 * np.cos(hues), 3 * np.sin(hues)], -1)
    assert np.ptp(colour.delta_E(standard, opposite)) > 1
    assert np.ptp(color.delta_e(standard, opposite)) < 1e-7


def test_delta_e_over_blocks_layouts_and_threads(rng, instruction_set):
    lab1, lab2 = random_colors(rng, 100).astype(np.float32)[::-2, None], random_colors(rng, 41)
    result = color.delta_e(lab1, lab2, n_jobs=3)
    assert result.shape == (50, 41)
    assert (result == color.delta_e(lab1.astype(float), lab2, n_jobs=1)).all()
    model = color.DifferenceModel.pretrained()
    lengths = color_reference.length(model.field_.predict, lab1[-1].astype(float), lab2, 500)
    close(result[-1], lengths**model.exponent_, 2e-3)
    assert color.delta_e(np.empty((0, 3)), [0, 0, 0]).shape == (0,)


@pytest.mark.parametrize(("unit", "weight"), [(1e-9, 1e9), (1e9, 1e-9)])
def test_units_threads_and_idle_pairs_do_not_matter(model, data, unit, weight):
    lab1, lab2, visual = data
    scaled = color.DifferenceModel(n_jobs=1).fit(
        [*lab1, [90, 0, 0], [10, 0, 0]],
        [*lab2, [90, 0, 0], [20, 0, 0]],
        np.append(visual, [5, 5]) * unit,
        np.append(np.ones(401), 0) * weight,
    )
    close(scaled.predict(lab1, lab2) / unit, model.predict(lab1, lab2), 1e-6)
    idle = 0, model.predict([10, 0, 0], [20, 0, 0])
    close(scaled.held_out_ / unit, [*model.held_out_, *idle], 1e-5)
    widths = [np.divide(*color.tolerance_intervals(m, lab1[0], visual=v)) for m, v in
              ((scaled, unit), (model, 1))]  # fmt: skip
    close(*widths, 1e-4)


def test_threshold_pairs_around_one_colour():
    truth = color.Ellipsoids(*sk.datasets.load_rit_dupont())[0]
    steps = truth.boundary(9).reshape(-1, 3) - truth.centers
    model = color.DifferenceModel().fit(truth.centers - steps / 2, truth.centers + steps / 2, 1.0)
    assert model.exponent_ == 1
    close(model.ellipsoids(truth.centers).semi_axes, truth.semi_axes, rtol=0.02)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(10, 30), st.integers(-12, 1), st.integers(-6, 1), st.integers(0, 3))
def test_awkward_data_give_a_usable_model(count, spread, step, kind):
    rng = np.random.default_rng(count)
    lab1 = rng.standard_normal((count, 3)) * 10.0**spread + [50, 0, 0]
    steps = rng.standard_normal((count, 3)) * 10.0**step * ([1, 0, 0] if kind == 0 else 1)
    lengths = np.linalg.norm(steps, axis=1)
    visual = [rng.lognormal(0, 5, count), np.arange(count) == 0, 1 / lengths, lengths**3][kind]
    model = color.DifferenceModel().fit(lab1, lab1 + steps, visual)
    assert 0.5 <= model.exponent_ <= 1.5
    predicted = model.predict(lab1, lab1 + steps)
    assert (predicted > 0).all()
    assert np.hypot.reduce(predicted - visual) < np.hypot.reduce(1.0 * visual)
    assert np.isfinite(color.tolerance_intervals(model, lab1)).all()


def test_pickle(model, data):
    stored = pickle.dumps(model)
    copy = pickle.loads(stored)
    assert (copy.predict(*data[:2]) == model.predict(*data[:2])).all()
    assert np.array_equal(*(color.tolerance_intervals(m, data[0][:3]) for m in (copy, model)))
    assert pickle.loads(pickle.dumps(color.DifferenceModel(9.0))).bandwidth == 9


def test_damaged_state_is_refused(model):
    state, field = model.__getstate__(), model.field_.__getstate__()
    for change in {"exponent_": 0.0}, {"field_": None}, {"field_": sk.SPDRegressor()}:
        with pytest.raises(ValueError, match="damaged"):
            color.DifferenceModel().__setstate__(state | change)
    arguments = field["arguments"]
    for change in (
        {"arguments": arguments | {"centers": arguments["centers"][1:]}},
        {"arguments": arguments | {"log_limit": np.nan}},
        {"arguments": arguments | {"length_scale": 0.0}},
        {"uncertainty": (*field["uncertainty"][:2], np.eye(3))},
    ):
        with pytest.raises(ValueError, match="damaged"):
            color.LearnedField().__setstate__(field | change)


@pytest.mark.parametrize(
    ("options", "change", "message"),
    [
        ({"bandwidth": 0}, {}, 'bandwidth must be "auto" or a number'),
        ({"ridge": 1.0}, {}, "two numbers"),
        ({"factors": (2, 1)}, {}, "three numbers"),
        ({"exponent": "fit"}, {}, "exponent must be"),
        ({"n_jobs": 0}, {}, "n_jobs must be"),
        ({"baseline": "cmc"}, {}, "baseline must be a function"),
        ({"baseline": []}, {}, "baseline must be a function"),
        ({"baseline": lambda _: -np.eye(3)}, {}, "baseline.* failed"),
        ({}, {"lab2": [50, np.nan, 0]}, r"lab2\[1\] is NaN"),
        ({}, {"lab2": np.zeros((7, 3))}, "do not broadcast"),
        ({}, {"lab1": np.full((400, 3), 128, np.uint8)}, "unsigned integers"),
        ({}, {"visual": 0}, "visual is zero"),
        ({}, {"visual": [1, 2]}, r"visual must have shape \(400,\)"),
        ({}, {"sample_weight": 1 - np.arange(400)}, r"sample_weight\[2\] is -1"),
        ({}, {"sample_weight": np.arange(400) < 9}, "at least 10"),
        ({}, {"sources": [1, 2]}, r"sources must have shape \(400,\)"),
        ({}, {"sources": np.arange(400)}, "at most 300"),
        ({}, {"sources": np.arange(400) // 200, "visual": np.arange(400) < 9}, "of source 1"),
    ],
)
def test_a_refused_fit_leaves_the_earlier_one(model, data, options, change, message):
    copy = pickle.loads(pickle.dumps(model)).set_params(**options)
    with pytest.raises((ValueError, TypeError), match=message):
        copy.fit(**dict(zip(["lab1", "lab2", "visual"], data, strict=True)) | change)
    assert (copy.set_params(n_jobs=1).predict(*data[:2]) == model.predict(*data[:2])).all()


def test_refused_predictions():
    with pytest.raises(ValueError, match="not fitted"):
        color.DifferenceModel().predict([0, 0, 0], [1, 1, 1])
    lab = np.zeros((400, 400, 3))
    lab[399, 5, 2] = np.inf
    with pytest.raises(ValueError, match=r"lab2\[399, 5, 2\] is infinite"):
        color.delta_e([0, 0, 0], lab)
    frame = pd.DataFrame([[50.0, 10, -5]], columns=["L", "a", "b"])
    for shuffled in frame[["a", "b", "L"]], frame[["a", "b", "L"]].iloc[0]:
        with pytest.raises(ValueError, match="in the order"):
            color.delta_e(frame, shuffled)
    with pytest.raises(ValueError, match="unsigned integers"):
        color.delta_e(*np.array([[200, 128, 128], [200, 131, 128]], np.uint8))


def test_only_fits_need_scipy(model):
    program = (
        "import pickle, sys; sys.modules.update(scipy=None, matplotlib=None); "
        "from spdkernel import color; model = pickle.load(sys.stdin.buffer); grey = [50, 0, 0]; "
        "print(color.delta_e(grey, [51, 0, 0]) > 0, model.suggest([grey]) == 0, "
        "color.tolerance_intervals(model, grey)[0].min() > 0)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(model))
    assert output.count(b"True") == 3
