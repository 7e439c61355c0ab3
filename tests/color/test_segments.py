import tracemalloc

import numpy as np
import pandas as pd
import pytest

import spdkernel as sk
from spdkernel import color
from tests.reference.color import ciede2000_metric, forms, length, random_colors

close = np.testing.assert_allclose


def test_a_formula_against_fine_quadrature(rng, instruction_set):
    lab1 = random_colors(rng, 200)
    lab2 = lab1 + rng.standard_normal((200, 3)) * rng.lognormal(2, 1, (200, 1))
    found = color.segment_length(color.ciede2000_metric, lab1, lab2)
    close(found, length(ciede2000_metric, lab1, lab2, 500), rtol=0.01)
    assert (found == color.segment_length(color.ciede2000_metric, lab2, lab1)).all()


def test_a_constant_metric_is_exact_at_every_length(instruction_set):
    G, ends = np.diag([1.0, 4, 9]), np.geomspace(1e-9, 1e5, 500)[:, None] * [1, -2, 2]
    close(color.segment_length(lambda _: G, [0, 0, 0], ends), np.sqrt(forms(G, ends)), 1e-12)


def test_lengths_are_continuous_where_the_number_of_pieces_changes():
    halves = np.arange(0.5, 12, 0.001)[:, None] * [0, 1, 0]
    grey = np.array([50, 0, 0])
    lengths = color.segment_length(color.ciede2000_metric, grey - halves, grey + halves)
    assert 0 < np.diff(lengths).min() <= np.diff(lengths).max() < 0.004


@pytest.mark.parametrize("estimator", [sk.SPDRegressor, sk.SPDGaussianProcess])
@pytest.mark.parametrize("load", [sk.datasets.load_rit_dupont, sk.datasets.load_macadam])
def test_any_fitted_field_in_any_units(estimator, load):
    X, P = load()
    field = estimator().fit(X, P)
    close(color.segment_length(field, X, X[::-1]), length(field.predict, X, X[::-1], 400), 0.005)
    whole = color.segment_length(field, X, X[::-1], step=1000)
    close(whole, length(field.predict, X, X[::-1], 1))


def test_two_images_take_little_memory_beyond_the_result(rng):
    first = rng.uniform(20, 60, (700, 700, 3)).astype(np.float32)
    second = first + np.float32(1)
    tracemalloc.start()
    result = color.segment_length(color.ciede2000_metric, first, second)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.shape == (700, 700)
    assert peak - result.nbytes < 20e6  # All the matrices would take 35 MB.


def test_refusals():
    X, P = sk.datasets.load_rit_dupont()
    field, frame = sk.SPDRegressor().fit(X, P), pd.DataFrame(X, columns=["L", "a", "b"])
    for arguments, message in [
        ((P[0], X, X), "field must be"),
        ((sk.SPDRegressor(), X, X), "not fitted"),
        ((sk.SPDRegressor().fit(X[:, :2], P), X, X), "cannot measure steps in 2-D"),
        ((field, X, X[:, :2]), "lab2 must have shape"),
        ((field, frame, frame[["a", "b", "L"]]), "order"),
        ((field, np.array([200, 128, 128], np.uint8), X), "unsigned integers"),
        ((color.ciede2000_metric, X, [50, 0, 1e7]), "lab2 has a coordinate beyond"),
    ]:
        with pytest.raises((ValueError, TypeError), match=message):
            color.segment_length(*arguments)
    with pytest.raises(ValueError, match="step is 0"):
        color.segment_length(field, X, X, step=0)
