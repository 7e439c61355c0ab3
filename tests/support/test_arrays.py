"""Masks and column names, in every container that can carry them."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import spdkernel as sk
from spdkernel._support.arrays import as_output, as_reals, require_same_columns, split_mask

VALUES = np.arange(12.0).reshape(3, 2, 2)
CONTAINERS = {
    "array": lambda array: array,
    "list": list,
    "nested": lambda array: [tuple(matrix) for matrix in array],
    "dask": lambda array: da.from_array(array, chunks=1),
    "list of dask": lambda array: list(da.from_array(array, chunks=1)),
}


@pytest.mark.parametrize("container", CONTAINERS.values(), ids=CONTAINERS)
def test_a_hidden_value_is_never_used(container):
    masked = container(np.ma.masked_equal(VALUES, 6))
    with pytest.raises(ValueError, match=r"P\[1, 1, 0\] is masked"):
        as_reals("P", masked)
    values, hidden = split_mask("P", masked)
    assert np.array_equal(values, VALUES)
    assert np.array_equal(hidden, VALUES == 6)
    assert np.array_equal(as_reals("P", container(np.ma.masked_equal(VALUES, 99))), VALUES)


def test_a_masked_number_in_a_list():
    with pytest.raises(ValueError, match=r"w\[1\] is masked"):
        as_reals("w", [1.0, np.ma.masked])


def table(library, names):
    columns = {name: [float(ord(name)), 2.0 * ord(name)] for name in names}
    if library == "row":
        return pd.DataFrame(columns).iloc[0]
    module = pytest.importorskip(library)
    return module.table(columns) if library == "pyarrow" else module.DataFrame(columns)


@pytest.mark.parametrize("library", ["pandas", "row", "pyarrow", "polars"])
def test_columns_in_another_order_are_refused(library):
    known = table("pandas", "Lab")
    require_same_columns(X=known, Y=table(library, "Lab"), Z=table(library, "xyz"), W=[1, 2, 3])
    with pytest.raises(ValueError, match=r"Y has the columns \('a', 'b', 'L'\)"):
        require_same_columns(W=np.ones(3), X=known, Y=table(library, "abL"))
    mean = sk.KernelMean(known)
    assert np.ravel(mean(table(library, "Lab")))[0] == mean(known.to_numpy())[0]
    with pytest.raises(ValueError, match="must be in the order"):
        mean(table(library, "abL"))


def test_the_labels_of_samples_are_not_columns():
    x = pd.Series([1.0, 2.0, 4.0], index=["ann", "bo", "cy"])
    assert sk.mmd2(x, x[::-1], unbiased=False) == 0


def test_out_has_the_type_asked_for():
    assert as_output(None, (2,), dtype="float32").dtype == np.float32
    with pytest.raises(TypeError, match="out must be a float32 array; got float64"):
        as_output(np.empty(2), (2,), dtype=np.float32)
    with pytest.raises(TypeError, match="dtype must be float64 or float32; got float16"):
        as_output(None, (2,), dtype=np.float16)
