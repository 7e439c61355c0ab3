import numpy as np

import spdkernel as sk


def test_rit_dupont():
    X, P = sk.datasets.load_rit_dupont()
    assert (X.shape, P.shape) == ((19, 3), (19, 3, 3))
    assert X[0].tolist() == [35.3375, -1.4025, -27.81]
    assert P[0, 1].tolist() == [-0.014444, 0.660891, 0.307999]


def test_macadams_first_ellipse_has_its_published_axes():
    X, P = sk.datasets.load_macadam()
    assert (X.shape, P.shape) == ((25, 2), (25, 2, 2))
    values, vectors = np.linalg.eigh(P[0])
    np.testing.assert_allclose(1e3 / np.sqrt(values), [0.85, 0.35])
    np.testing.assert_allclose(np.degrees(np.arctan(vectors[1, 0] / vectors[0, 0])), 62.5)
