"""Every call that takes CIELAB refuses what shows that it is something else."""

import numpy as np
import pandas as pd
import pytest

from spdkernel import color
from spdkernel.color._checks import as_lab, as_lab_pair

METRICS = [color.ciede2000_metric, color.cmc_metric, color.cie94_metric, color.metric_from(np.copy)]


def frame(columns):
    return pd.DataFrame([[50.0, 10, 20]], columns=columns.split())


@pytest.mark.parametrize("call", METRICS)
@pytest.mark.parametrize(
    "columns", ["a b L", "L* b* a*", "LAB_A LAB_B LAB_L", "a1 b1 L1", "L C h", "red green blue"]
)
def test_other_columns_are_refused(call, columns):
    with pytest.raises(ValueError, match="has the columns"):
        call(frame(columns))


@pytest.mark.parametrize("columns", ["L a b", "L* a* b*", "std_L std_a std_b", "c1 c2 c3"])
def test_usual_columns_are_accepted(columns):
    assert as_lab_pair("x", frame("L a b"), "y", frame(columns))[1].tolist() == [[50, 10, 20]]


def test_unknown_names_must_keep_their_order():
    with pytest.raises(ValueError, match="y has the columns"):
        as_lab_pair("x", frame("c1 c2 c3"), "y", frame("c2 c3 c1"))


@pytest.mark.parametrize("call", METRICS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_unsigned_types_are_refused(call, dtype):
    for value in np.array([200, 128, 128], dtype), frame("L a b").astype(dtype):
        with pytest.raises(ValueError, match="coded as unsigned"):
            call(value)


@pytest.mark.parametrize(
    "lab", [[200, 128, 128], [60.3, 131.2, 124.9], [[224, 42, 211]], [51400, 32896, 32896]]
)
def test_coded_values_are_refused_in_any_type(lab):
    with pytest.raises(ValueError, match="coded as unsigned"):
        as_lab("lab", lab)


@pytest.mark.parametrize(
    "lab", [[58, 117, 100], [97, -22, 94], [250, 5, 20], [[100, 128, 128], [100, -128, 128]]]
)
def test_vivid_colours_highlights_and_grids_are_accepted(lab):
    assert as_lab("lab", lab).tolist() == lab
