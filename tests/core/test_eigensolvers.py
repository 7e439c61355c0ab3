"""Every eigensolver against Eigen's, on matrices chosen to be hard."""

import numpy as np
import pytest

import spdkernel as sk
from spdkernel import _core
from spdkernel._support.jobs import Jobs
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

pytestmark = pytest.mark.usefixtures("instruction_set")

EPS = np.finfo(float).eps


def eigenpairs(P):
    values, vectors = np.empty(P.shape[:-1]), np.empty(P.shape)
    _core.functions.eigenpairs("P", P, values, vectors, Jobs(1))
    return values, vectors


def hard_matrices(rng, p, repeats):
    ones, steps, band = np.ones(p), np.arange(p), np.eye(p, k=1) + np.eye(p, k=-1)
    spectra = [
        ones,
        np.r_[ones[1:], 1 + 1e-9],
        np.r_[ones[1:], 1e-9],
        np.r_[1e-12 * ones[1:], 1],
        1 + steps * EPS,
        1 + steps * 1e-8,
        1.0 + steps,
        1.0 + steps // 2,
        1.0 + 99 * (steps % 2),
        np.geomspace(1e-12, 1, p),
    ]
    rotated = with_eigenvalues(rng, np.repeat(spectra, repeats, axis=0))
    grades = np.geomspace(1e-5, 1, p)
    graded = random_spd(rng, (), p) * np.outer(grades, grades)
    structured = [
        2 * np.eye(p),
        np.eye(p) + 1,
        1e-10 * np.eye(p) + 1,
        2 * np.eye(p) + band,
        np.diag(2 + np.abs(steps - p // 2)) + band,  # Wilkinson's, with pairs of close eigenvalues.
        np.diag(2 + np.abs(steps % 7 - 3))
        + band * np.where(np.maximum.outer(steps, steps) % 7, 1, 1e-13),
        graded,
        graded[::-1, ::-1],
        *(1.9 * np.eye(p) + size * EPS * band for size in (0.2, 0.4, 0.9, 1.9, 2.1, 5)),
        *(
            np.diag(np.resize([3, 7, 3], p)) + tiny * (1 - np.eye(p))
            for tiny in (1e-16, 1e-150, 1e-310)
        ),
    ]
    return np.concatenate([rotated, structured])


@pytest.mark.parametrize(
    ("p", "repeats"), [(2, 100), (3, 500), (4, 50), (5, 20), (8, 10), (19, 2), (50, 1), (101, 1)]
)
def test_hard_matrices_are_solved_as_well_as_by_eigen(rng, p, repeats):
    P = hard_matrices(rng, p, repeats)
    standard = np.array([eigenpairs(one)[0] for one in P])  # A single matrix goes to Eigen.
    bound = (12 + 5 * np.sqrt(p)) * EPS
    stacks = [slice(None)] + [slice(k, k + 1) for k in range(0, len(P), repeats) if 3 < p < 100]
    for part in stacks:
        values, vectors = eigenpairs(P[part])
        norms = values[:, -1:]
        assert (np.abs(values - standard[part]) / norms).max() < 2 * bound
        assert np.abs(vectors.mT @ vectors - np.eye(p)).max() < bound + p * EPS
        assert (np.abs(P[part] @ vectors - vectors * values[:, None]).max(1) / norms).max() < bound


@pytest.mark.parametrize("p", [2, 3, 4, 9, 60])
def test_a_result_does_not_depend_on_its_neighbours(rng, p):
    P = hard_matrices(rng, p, 1)
    order = rng.permutation(len(P))
    np.testing.assert_array_equal(sk.logm(P[order]), sk.logm(P)[order])
    H = P[::-1]
    if p < 60:
        np.testing.assert_array_equal(
            sk.riemann_distance(P[order], H[order]), sk.riemann_distance(P, H)[order]
        )


@pytest.mark.parametrize("p", [2, 3, 4, 20])
@pytest.mark.parametrize("count", [1, 5])
def test_diagonal_matrices_stay_exact(rng, p, count):
    roots = rng.integers(1, 1000, (count, p, 1)) * np.eye(p)
    np.testing.assert_array_equal(sk.sqrtm(roots**2), roots)


def test_a_matrix_large_enough_for_a_thread_of_its_own(rng):
    P = random_spd(rng, (), 520)
    root = sk.sqrtm(P)
    assert matrix_error(root @ root, P) < 1e-13
    assert matrix_error(sk.powm(P, -1), np.linalg.inv(P)) < 1e-13
