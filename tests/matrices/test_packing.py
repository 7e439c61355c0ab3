import numpy as np
import pytest

import spdkernel as sk
from tests.reference.inputs import random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")

MATRIX = [[10, 1, 2], [1, 20, 3], [2, 3, 30]]
ROWS = {
    "upper": [10, 1, 2, 20, 3, 30],
    "lower": [10, 1, 20, 2, 3, 30],
    "diagonal": [10, 20, 30, 1, 2, 3],
}


@pytest.mark.parametrize("order", ROWS)
def test_six_numbers(order):
    assert sk.pack(MATRIX, order).tolist() == ROWS[order]
    assert sk.unpack(ROWS[order], order).tolist() == MATRIX


@pytest.mark.parametrize("shape", [(), (0,), (3, 13)])
@pytest.mark.parametrize("p", [1, 2, 3, 4, 9, 97])
def test_any_size_agrees_with_indexing(rng, p, shape):
    S = rng.standard_normal((*shape, p, p))
    S += S.mT
    above = np.triu_indices(p, 1)
    for order, (rows, columns) in {
        "upper": np.triu_indices(p),
        "lower": np.tril_indices(p),
        "diagonal": (np.r_[:p, above[0]], np.r_[:p, above[1]]),
    }.items():
        np.testing.assert_array_equal(sk.pack(S, order), S[..., rows, columns])
        np.testing.assert_array_equal(sk.unpack(S[..., rows, columns], order), S)


def test_a_blank_background_passes_both_ways(rng):
    v = rng.standard_normal((40, 6)).astype(np.float32)
    v[3], v[20, 1], v[21, 0], v[22] = np.nan, np.inf, -np.inf, 0
    np.testing.assert_array_equal(sk.pack(sk.unpack(v, "lower"), "lower"), v)


def test_pack_refuses_to_drop_half_of_an_asymmetric_matrix(rng):
    P = random_spd(rng, 9, 3)
    P[2], P[7, 0, 2] = np.nan, 5
    with pytest.raises(ValueError, match=r"P\[7\] is not symmetric: entry \(0, 2\) is 5"):
        sk.pack(P, "upper")


@pytest.mark.parametrize("shape", [(), (0,), (5,), (4, 9)])
def test_unpack_refuses_a_length_that_is_no_triangle(shape):
    with pytest.raises(ValueError, match="v must have shape"):
        sk.unpack(np.ones(shape), "upper")


@pytest.mark.parametrize("order", ["row", None, 0, ["upper"]])
def test_the_order_must_be_named(order):
    with pytest.raises(ValueError, match="order must be one of"):
        sk.unpack(ROWS["upper"], order)
