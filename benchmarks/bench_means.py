"""Generalized means and image smoothing, beside NumPy, SciPy and pyRiemann."""

import numpy as np
from pyriemann.geometry import mean as pyriemann
from scipy.ndimage import gaussian_filter

import spdkernel as sk
from tests.reference import regression as reference
from tests.reference.inputs import random_spd

from .harness import Case, Rival

PYRIEMANN = {
    "arithmetic": pyriemann.mean_euclid,
    "geometric": pyriemann.mean_logeuclid,
    "harmonic": pyriemann.mean_harmonic,
    0.5: lambda P: pyriemann.mean_poweuclid(P, 0.5),
}


def one_mean(rng, n, p, phi):
    P, ones = random_spd(rng, n, p), np.ones(n)
    rivals = [
        Rival("NumPy", lambda: reference.mean(P, ones, phi)),
        Rival("pyRiemann", lambda: PYRIEMANN[phi](P)),
    ]
    return Case(f"`mean`, {n:,} matrices, p = {p}, {phi}", lambda: sk.mean(P, phi=phi), rivals)


def many_means(rng, rows, n, p, phi):
    P, weights = random_spd(rng, n, p), rng.uniform(size=(rows, n))
    return Case(
        f"`mean`, {rows:,} rows of {n:,} weights, p = {p}, {phi}",
        lambda: sk.mean(P, weights, phi),
        [Rival("NumPy", lambda: reference.mean(P, weights, phi))],
    )


def filtered(P, sigma, mask, phi):
    """Only the distinct entries are filtered. The kernel is cut where it is below rounding."""
    forward, backward = reference.transforms(phi)
    rows, columns = np.tril_indices(P.shape[-1])
    planes = np.zeros((len(rows) + 1, *mask.shape))
    planes[:-1, mask], planes[-1] = forward(P[mask])[:, rows, columns].T, mask
    planes = gaussian_filter(
        planes, sigma, mode="constant", truncate=8.5, axes=range(1, planes.ndim)
    )
    sums, out = np.empty((mask.sum(), *P.shape[-2:])), P.copy()
    sums[:, rows, columns] = sums[:, columns, rows] = (planes[:-1, mask] / planes[-1, mask]).T
    out[mask] = backward(sums)
    return out


def image(rng, shape, p, sigma, phi="geometric", masked=False, target=None):
    P = random_spd(rng, 10_007, p)[rng.integers(10_007, size=shape)]
    mask = (0.2 if masked else 9) > np.square(np.indices(shape).T / shape - 0.5).sum(-1).T
    size = " × ".join(map(str, shape))
    return Case(
        f"`smooth_image`, {size}, p = {p}, σ = {sigma}, {phi}" + ", masked" * masked,
        lambda: sk.smooth_image(P, sigma, mask=mask if masked else None, phi=phi),
        [Rival("NumPy and SciPy", lambda: filtered(P, sigma, mask, phi), target)],
    )


def cases():
    rng = np.random.default_rng(3)
    for phi in PYRIEMANN:
        yield one_mean(rng, 200_000, 3, phi)
    for n, p in [(5, 3), (3000, 8), (150, 32), (20, 128)]:
        yield one_mean(rng, n, p, "geometric")
    yield many_means(rng, 100_000, 19, 3, "geometric")
    yield many_means(rng, 2000, 3000, 3, "geometric")
    yield many_means(rng, 5000, 60, 6, "harmonic")
    yield many_means(rng, 50_000, 19, 3, "arithmetic")
    yield image(rng, (128, 128, 128), 3, 1.5, target=10)
    yield image(rng, (70, 80, 45), 3, 3.0, "arithmetic", masked=True)
    yield image(rng, (500, 700), 2, 2.0)
    yield image(rng, (20_000,), 6, 10.0, "harmonic")
    yield image(rng, (10, 10, 10), 3, 1.0)
