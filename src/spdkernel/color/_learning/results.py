"""From a finished fit to what a model keeps of it."""

from __future__ import annotations

import numpy as np

from ..._regressor.baseline import Baseline
from ..._support.arrays import Floats
from ..._support.storage import State
from .design import FIELD_GROUPS
from .field import LearnedField
from .laplace import Approximation
from .metric import CONTRASTS
from .responses import Differences
from .uncertainty import Uncertainty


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
    deviations = np.sqrt(found.estimate.variances[FIELD_GROUPS])
    uncertainty = Uncertainty(design.basis.whitening, deviations, _covariance(found))
    return LearnedField._of(state, uncertainty, n_jobs)


def _covariance(found: Approximation) -> Floats:
    """That of `Uncertainty`."""
    design, estimate = found.design, found.estimate
    if design.response.has_noise:
        # Large differences are the noisiest and also say most, which one variance for all hides.
        # So the noise is averaged as it enters the estimate, as in Huber's sandwich.
        links = design.links(estimate.unknowns, design.rows)
        scores, information = design.response.scores(design.rows, links)
        mean = max(found.at.deviance / len(links), 1e-100)
        excess = max(1.0, float(scores @ scores / information.sum()) / mean)
        hyperprior = found.hyperprior._replace(is_relative=np.zeros_like(estimate.variances, bool))
        noisier = estimate._replace(noise=excess * estimate.noise)
        found = Approximation(design, hyperprior, found.at, noisier)
    change = np.diag(1.0 * design.is_learned)
    change[2:, 2:] = limit(found)[2]
    covariance = found.covariance()[: design.shared, : design.shared].copy()
    covariance[:4] = change @ covariance[:4]
    covariance[:, :4] = covariance[:, :4] @ change.T
    return covariance
