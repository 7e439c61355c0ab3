"""The held-out losses and coverage on the real tables, with all tuning left out too."""

import numpy as np
import pytest

import spdkernel as sk
from spdkernel import color


@pytest.mark.parametrize(
    ("load", "baseline", "most"),
    [
        (sk.datasets.load_rit_dupont, None, 22.5),
        (sk.datasets.load_rit_dupont, color.ciede2000_metric, 17.4),
        (sk.datasets.load_macadam, None, 21),
    ],
)
def test_held_out(load, baseline, most):
    (X, P), distances, radii = load(), [], []
    for i in range(len(X)):
        model = sk.SPDGaussianProcess(baseline=baseline).fit(np.delete(X, i, 0), np.delete(P, i, 0))
        distances.append(sk.riemann_distance(model.predict(X[i]), P[i]))
        radii.append(model.radius(X[i]))
    assert np.square(distances).sum() <= most
    assert 0.84 <= np.less(distances, radii).mean() <= 0.96
