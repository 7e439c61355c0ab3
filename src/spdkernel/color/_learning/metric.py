"""The learned metric G = A^(1/2) exp(Y) A^(1/2), where A is the baseline with kL, kC and kH."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ... import _core
from ..._matrices.functions import expm, sqrtm
from ..._regressor.baseline import Baseline, evaluate
from ..._support.arrays import Floats, Reals
from ..._support.jobs import Jobs

# An orthonormal basis of symmetric matrices: size, lightness against the rest, and four more.
_BASIS = np.zeros((6, 3, 3))
_BASIS[:3, range(3), range(3)] = [[1, 1, 1], [2, -1, -1], [0, 1, -1]]
_BASIS[[3, 4, 5], [0, 0, 1], [1, 2, 2]] = _BASIS[[3, 4, 5], [1, 2, 2], [0, 0, 1]] = 1
_BASIS /= np.linalg.norm(_BASIS, axis=(1, 2), keepdims=True)

# Y is a sum of these. Lightness against the rest depends on how the samples were shown, so what it
# does at one colour seldom holds at the next. It gets half the prior spread of the other shapes.
COMPONENTS = _BASIS * np.array([1, 0.5, 1, 1, 1, 1])[:, None, None]

# log(kL, kC, kH), apart from their common size, is a sum of these.
CONTRASTS = _BASIS[1:3].diagonal(axis1=1, axis2=2)

_LARGEST_COMPONENT, _LARGEST_CONTRAST = 8.0, 4.0  # These keep a wild trial step of a fit finite.
_INCREMENT = 1e-6


class Factors(NamedTuple):
    """What the baseline's tolerances in lightness, chroma and hue are multiplied by."""

    kL: float
    kC: float
    kH: float


def baseline_metrics(baseline: Baseline | None, name: str, lab: Floats, jobs: Jobs) -> Floats:
    """B at colours (n, 3). With no baseline, it is CIELAB's own metric."""
    if baseline is None:
        return np.broadcast_to(np.eye(3), (len(lab), 3, 3))
    return np.asarray(evaluate(baseline, name, (), lab, 3, jobs), np.float64)


def with_factors(metrics: Reals, lab: Floats, factors: Floats, jobs: Jobs) -> Floats:
    """The metrics at colours (n, 3), with tolerances multiplied by `factors`, (3,) or (n, 3)."""
    out = np.empty((len(lab), 3, 3))
    _core.color.apply_factors(np.broadcast_to(metrics, out.shape), lab, factors, out, jobs)
    return out


def norms(metrics: Floats, steps: Floats) -> Floats:
    """√(dᵀGd) for each row."""
    lengths: Floats = np.sqrt(np.einsum("ni,nij,nj->n", steps, metrics, steps))
    return lengths


class StepLengths:
    """√(dᵀGd) for steps d at colours `lab`, from the six components of Y and the two contrasts."""

    def __init__(
        self, metrics: Floats, lab: Floats, steps: Floats, components: Floats, contrasts: Floats
    ) -> None:
        self._metrics, self._lab, self._steps = metrics, lab, steps
        self._contrasts = contrasts.clip(-_LARGEST_CONTRAST, _LARGEST_CONTRAST)
        components = components.clip(-_LARGEST_COMPONENT, _LARGEST_COMPONENT)
        self._logarithms = np.tensordot(components, COMPONENTS, 1)
        self._departures = expm(self._logarithms, n_jobs=1)
        self._whitened = self._whiten(self._contrasts)
        self.values = norms(self._departures, self._whitened)

    def slopes(self) -> Floats:
        """The derivatives by those eight numbers, (n, 8), as finite differences."""
        moved = [
            norms(expm(self._logarithms + _INCREMENT * each, n_jobs=1), self._whitened)
            for each in COMPONENTS
        ] + [
            norms(self._departures, self._whiten(self._contrasts + _INCREMENT * each))
            for each in np.eye(2)
        ]
        return (np.column_stack(moved) - self.values[:, None]) / _INCREMENT

    def _whiten(self, contrasts: Floats) -> Floats:
        metrics = with_factors(self._metrics, self._lab, np.exp(contrasts @ CONTRASTS), Jobs(1))
        whitened: Floats = np.einsum("nij,nj->ni", sqrtm(metrics, n_jobs=1), self._steps)
        return whitened
