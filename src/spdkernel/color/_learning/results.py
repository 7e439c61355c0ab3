"""From a finished fit to what a model keeps of it."""

from __future__ import annotations

import numpy as np

from ..._regressor.baseline import Baseline
from ..._support.arrays import Floats
from ..._support.storage import State
from .design import FIELD_GROUPS
from .field import LearnedField
from .laplace import Approximation, Estimate, tune
from .metric import CONTRASTS
from .responses import Differences
from .uncertainty import Uncertainty

# The prior's variance and length scale are estimates too. Taken as known, they make intervals at
# new colours too narrow, so the variance is raised by this factor.
_MARGIN = 1.3


def limit(found: Approximation) -> tuple[float, float, Floats]:
    """The response's `limit`, for the constants that the sources share."""
    constants = found.design.constants(found.estimate.unknowns)[0]
    return found.design.response.limit(constants[2], constants[3])


def ridge(found: Approximation) -> tuple[float, float]:
    size, shape = found.estimate.noise / found.estimate.variances[FIELD_GROUPS]
    return float(size), float(shape)


def own_constants(found: Approximation) -> list[tuple[Floats, float]]:
    """Each source's factors, which hold its limit, and its exponent or β."""
    response, own = found.design.response, []
    for source, constants in enumerate(found.design.constants(found.estimate.unknowns)[1]):
        seen = response.of_source(source) if isinstance(response, Differences) else response
        log_limit, steepness, _ = seen.limit(constants[2], constants[3])
        own.append((np.exp(constants[:2] @ CONTRASTS + log_limit), steepness))
    return own


def field(found: Approximation, baseline: Baseline | None, n_jobs: int | None) -> LearnedField:
    design, unknowns = found.design, found.estimate.unknowns
    assert design.basis is not None
    coefficients = design.basis.coefficients(design.weights(unknowns))
    state: State = {
        "centers": design.basis.centers,
        "length_scale": float(design.basis.prior.length_scales[0]),
        "coefficients": coefficients,
        "baseline": baseline,
        "contrasts": design.constants(unknowns)[0][:2],
        "log_limit": limit(found)[0],
        "colors": design.pairs.colors,
    }
    return LearnedField._of(state, _uncertainty(found, design.basis.whitening), n_jobs)


def _uncertainty(found: Approximation, whitening: Floats) -> Uncertainty:
    design, hyperprior, at = found.design, found.hyperprior, found.at
    if (is_bounded := found.estimate.variances >= hyperprior.largest).any():
        hyperprior = hyperprior._replace(largest=hyperprior.largest_for_error)
        start = np.maximum(found.estimate.variances, is_bounded * hyperprior.typical)
        found = tune(
            Approximation(design, hyperprior, at, found.estimate._replace(variances=start)), 2
        )
    unknowns, variances, noise, _ = found.estimate
    variances = variances.copy()
    variances[FIELD_GROUPS] *= _MARGIN
    if design.response.has_noise:
        # Large differences are the noisiest and also say most, which one variance for all hides.
        # So the noise is averaged as it enters the estimate, as in Huber's sandwich.
        scores, information = design.response.scores(
            design.rows, design.links(unknowns, design.rows)
        )
        mean = max(at.deviance / len(scores), 1e-100)
        noise *= max(1.0, float(scores @ scores / information.sum()) / mean)
    as_given = hyperprior._replace(largest=variances, is_relative=np.zeros(len(variances), bool))
    found = Approximation(design, as_given, at, Estimate(unknowns, variances, noise))
    change = np.diag(1.0 * design.is_learned)
    change[2:, 2:] = limit(found)[2]
    covariance = found.covariance()[: design.shared, : design.shared].copy()
    covariance[:4] = change @ covariance[:4]
    covariance[:, :4] = covariance[:, :4] @ change.T
    return Uncertainty(whitening, np.sqrt(variances[FIELD_GROUPS]), covariance)
