"""Simulated observers, whose true tolerances are known."""

import numpy as np

from spdkernel import color
from tests.reference.color import ciede2000_metric, forms, length
from tests.reference.matrices import funm


def surface_colors(rng, count):
    return rng.uniform([20, -50, -50], [90, 50, 50], (count, 3))


class Panel:
    """CIEDE2000 with its own kL, kC and kH, and a smooth random departure from that.

    Each component of the departure's logarithm has the standard deviation `departure`, and a
    length scale of 25 CIELAB units.
    """

    def __init__(self, rng, factors=(1, 1, 1), departure=0.0):
        self.rng, self.factors, waves = rng, factors, 60
        self._frequencies = rng.normal(0, 1 / 25, (3, waves))
        self._phases = rng.uniform(0, 2 * np.pi, waves)
        amplitudes = rng.normal(0, departure * (2 / waves) ** 0.5, (waves, 3, 3))
        self._amplitudes = (amplitudes + amplitudes.mT) / 2

    def metric(self, lab):
        waves = np.cos(lab @ self._frequencies + self._phases)
        root = funm(ciede2000_metric(lab, *self.factors), np.sqrt)
        return root @ funm(np.tensordot(waves, self._amplitudes, 1), np.exp) @ root

    def tolerances(self, lab):
        return color.Ellipsoids(lab, self.metric(lab)).tolerances()

    def batches(self, standards, sizes):
        """In random directions, about `sizes` tolerances away."""
        steps = self.rng.standard_normal(standards.shape)
        return standards + steps * (sizes / np.sqrt(forms(self.metric(standards), steps)))[:, None]

    def lengths(self, lab1, lab2):
        return length(self.metric, lab1, lab2, 3)

    def differences(self, standards, exponent=0.8, noise=0.15):
        """Pairs, and visual differences whose noise is in proportion to them."""
        batches = self.batches(standards, self.rng.uniform(0.3, 2.5, len(standards)))
        errors = 1 + noise * self.rng.standard_normal(len(standards)).clip(-3, 3)
        return standards, batches, errors * self.lengths(standards, batches) ** exponent

    def verdicts(self, standards, slope=5.0):
        batches = self.batches(standards, self.rng.uniform(0.2, 2, len(standards)))
        noise = self.rng.logistic(0, 1 / slope, len(standards))
        return standards, batches, self.lengths(standards, batches) + noise < 1
