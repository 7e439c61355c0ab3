"""Inputs and comparisons that tests and benchmarks share."""

import numpy as np


def with_eigenvalues(rng, values):
    """Randomly rotated symmetric matrices with these eigenvalues, given as (..., p)."""
    values = np.asarray(values, float)
    p = values.shape[-1]
    rotation = np.linalg.qr(rng.standard_normal((*values.shape, p))).Q
    matrices = (rotation * values[..., None, :]) @ rotation.mT
    return 0.5 * matrices + 0.5 * matrices.mT


def random_spd(rng, shape, p, condition=30.0):
    """SPD matrices whose eigenvalues lie around 1, within a factor `condition` of each other."""
    shape = (shape,) if np.ndim(shape) == 0 else shape
    return with_eigenvalues(rng, condition ** rng.uniform(-0.5, 0.5, (*shape, p)))


def matrix_error(actual, expected):
    """The worst error of any matrix, relative to that matrix's largest entry."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape
    errors = np.abs(actual - expected).max((-2, -1)) / np.abs(expected).max((-2, -1))
    return errors.max(initial=0.0)
