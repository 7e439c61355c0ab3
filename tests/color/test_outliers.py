import numpy as np
import pytest

from spdkernel import color
from tests.reference.color_data import one_blas_thread  # noqa: F401
from tests.reference.panels import Panel, surface_colors

pytestmark = pytest.mark.usefixtures("one_blas_thread")


def assert_left_out(kind, data, row):
    model = kind().fit(*data)
    clean = kind().fit(*(np.delete(column, row, 0) for column in data))
    assert np.flatnonzero(model.outliers_).tolist() == [row]
    assert not clean.outliers_.any()
    np.testing.assert_allclose(model.field_.predict(data[0]), clean.field_.predict(data[0]))
    assert model.held_out_error_ == pytest.approx(clean.held_out_error_)


@pytest.mark.parametrize("count", [11, 60])
@pytest.mark.parametrize("slip", ["visual", "colour"])
def test_a_mistyped_pair_is_left_out(rng, count, slip):
    lab1, lab2, visual = Panel(rng, (2, 1, 1), 0.15).differences(surface_colors(rng, count))
    row = visual.argsort()[count // 2]
    if slip == "visual":
        visual[row] *= 10
    else:
        lab2[row, 1] += 40
    assert_left_out(color.DifferenceModel, (lab1, lab2, 25 * visual), row)


def test_a_mistyped_batch_that_was_accepted_is_left_out(rng):
    standards, batches, accepted = Panel(rng, (2, 1, 1), 0.15).verdicts(surface_colors(rng, 40))
    batches[accepted.argmax(), 1] += 40
    assert_left_out(color.VerdictModel, (standards, batches, accepted), accepted.argmax())


def test_what_neighbours_or_a_source_share_is_no_mistake(rng):
    lab = surface_colors(rng, 12).repeat(5, axis=0)
    lab1, lab2, visual = Panel(rng, (1, 1, 1), 0).differences(lab)
    visual[:5] *= 6
    visual[[20, 40]] *= 100
    sources = np.isin(np.arange(60), [20, 40])
    assert not color.DifferenceModel().fit(lab1, lab2, visual, sources=sources).outliers_.any()
