"""The one fitting loop: Gauss and Newton's method, with Laplace's approximation to the evidence.

The unknowns have independent normal priors, whose variances come in groups. At each step the
problem is linearised. The variances and the noise then move towards their most probable values,
and the unknowns towards their mode.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpotri

from ..._support.arrays import Floats
from .design import STEEPNESS, Design, Linearised

_TYPICAL_NOISE = 0.25**2  # Of visual differences whose mean square is 1.
_MOST_STEPS = 40
_SETTLED = 0.05  # A gain in log probability that is not worth another step.


class Hyperprior(NamedTuple):
    """Each group's variance is log-normal about `typical`, and at most `largest`.

    A group with a spread of zero keeps its variance, or `typical` times the noise if `is_relative`.
    """

    typical: Floats
    spreads: Floats
    largest: Floats
    largest_for_error: Floats  # The bounds steady the estimate, but the truth may lie past them.
    is_relative: NDArray[np.bool_]


class Estimate(NamedTuple):
    unknowns: Floats
    variances: Floats  # Of the groups.
    noise: float
    # Unknowns that are fitted to verdicts also make them look sharper than they are, until a few
    # from each of many sources separate perfectly. So log β pays this much, as the evidence would
    # have it: a half for each unknown that the data decide.
    sharpness_cost: float = 0.0


class Approximation:
    """The normal posterior of the problem as linearised `at` the estimate's unknowns."""

    def __init__(
        self, design: Design, hyperprior: Hyperprior, at: Linearised, estimate: Estimate
    ) -> None:
        unknowns, variances, noise, sharpness_cost = estimate
        variances = np.minimum(variances, hyperprior.largest)
        variances = np.where(hyperprior.is_relative, hyperprior.typical * noise, variances)
        self.design, self.hyperprior, self.at = design, hyperprior, at
        self.estimate = estimate._replace(variances=variances)
        self.precisions = 1 / variances.repeat(design.group_sizes)
        precision = at.curvature / noise
        precision[np.diag_indices(design.size)] += self.precisions
        self._factor = cho_factor(precision, lower=True, overwrite_a=True, check_finite=False)
        gradient = at.gradient / noise - self.precisions * unknowns
        gradient[STEEPNESS] -= sharpness_cost
        # The step to the mode, and the log probability that it would gain.
        self.step: Floats = cho_solve(self._factor, gradient, check_finite=False)
        self.gain = float(self.step @ gradient) / 2
        self._is_free = (hyperprior.spreads > 0) & (design.group_sizes > 0)
        ratios = (variances / hyperprior.typical)[self._is_free]
        self._surprises = np.log(ratios) / hyperprior.spreads[self._is_free]

    def loss(self, unknowns: Floats, deviance: float) -> float:
        """Minus the log posterior density, but for a constant."""
        start, _, noise, sharpness_cost = self.estimate
        sharper = sharpness_cost * (unknowns - start)[STEEPNESS]
        return float((deviance / noise + self.precisions @ unknowns**2) / 2 + sharper)

    def evidence(self) -> float:
        """The log probability of the data and of the variances, but for a constant."""
        volume = np.log(self._factor[0].diagonal() / np.sqrt(self.precisions)).sum()
        volume += len(self.design.rows) * np.log(self.estimate.noise) / 2
        misfit = self.loss(self.estimate.unknowns, self.at.deviance) - self.gain
        return -float(misfit + volume + self._surprises @ self._surprises / 2)

    def covariance(self) -> Floats:
        lower = np.tril(dpotri(self._factor[0], lower=True)[0])
        covariance: Floats = lower + np.tril(lower, -1).T
        return covariance

    def retuned(self) -> tuple[Estimate, float]:
        """One step of Fisher's scoring for the log variances and the noise, and what it gains."""
        design, is_free = self.design, self._is_free
        unknowns, variances, noise, cost = self.estimate
        mode, roots = unknowns + self.step, np.sqrt(self.precisions)
        # The share of the prior's covariance that the data have removed.
        learned = np.eye(design.size) - self.covariance() * np.outer(roots, roots)
        members = np.eye(len(is_free)).repeat(design.group_sizes, axis=1)[is_free]
        spreads = self.hyperprior.spreads[is_free]
        gradient = members @ ((roots * mode) ** 2 - learned.diagonal()) / 2
        gradient -= self._surprises / spreads
        moves = (variances < self.hyperprior.largest)[is_free] | (gradient < 0)
        information = members @ learned**2 @ members.T / 2 * np.outer(moves, moves)
        step = np.linalg.solve(information + np.diag(spreads**-2.0), moves * gradient)
        variances, gain = variances.copy(), float(step @ gradient) / 2
        variances[is_free] *= np.exp(step.clip(-1.5, 1.5))
        if design.response.has_noise:
            fall = float(self.step @ (self.at.gradient + noise * self.precisions * mode))
            # Few pairs can agree by luck, so the typical noise counts as five more among ten. Its
            # weight fades, or it would swamp many precise ones.
            extra = 100 / (10 + len(design.rows))
            freedom = len(design.rows) - learned.trace() + extra
            noise = float((max(self.at.deviance - fall, 0) + extra * _TYPICAL_NOISE) / freedom)
            gain += freedom * np.log(noise / self.estimate.noise) ** 2 / 4
        else:
            cost = float(learned.diagonal()[STEEPNESS + 1 :].sum()) / 2
            doubt = (1 - learned[STEEPNESS, STEEPNESS]) / self.precisions[STEEPNESS]
            gain += doubt * (cost - self.estimate.sharpness_cost) ** 2 / 2
        return Estimate(unknowns, variances, noise, cost), gain


def linearised(design: Design, hyperprior: Hyperprior, estimate: Estimate) -> Approximation:
    at = design.linearise(estimate.unknowns, design.rows)
    return Approximation(design, hyperprior, at, estimate)


def tune(found: Approximation, most_steps: int = 4) -> Approximation:
    """Improves the variances and the noise, for the problem as it is linearised."""
    for _ in range(most_steps):
        estimate, gain = found.retuned()
        if gain < _SETTLED:
            break
        found = Approximation(found.design, found.hyperprior, found.at, estimate)
    return found


def climb(found: Approximation) -> Approximation:
    """Continues to the mode."""
    design = found.design
    for _ in range(_MOST_STEPS):
        start = found.estimate.unknowns
        loss = found.loss(start, found.at.deviance)
        # Every unknown is a logarithm, so that the linearisation cannot hold for a step beyond 1.
        for share in 0.5 ** np.arange(12) / max(1, np.abs(found.step).max()):
            unknowns = start + share * found.step
            if found.loss(unknowns, design.deviance(unknowns)) < loss - share * found.gain / 2:
                break
        estimate = found.estimate._replace(unknowns=unknowns)
        found = tune(linearised(design, found.hyperprior, estimate), 1)
        if found.gain < _SETTLED * (1 + len(design.rows) / 200):
            break
    return found
