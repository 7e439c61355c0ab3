"""The prior, and the order of a fit: the constants first, then the length scale, then the field."""

from __future__ import annotations

import numpy as np

from ..._regressor.process.prior import Basis, Prior
from ..._support.arrays import Floats
from ...kernels import Gaussian
from .design import CONTRAST_GROUPS, FIELD_GROUPS, SOURCE_CONTRAST_GROUPS, STEEPNESS, Design
from .laplace import Approximation, Estimate, Hyperprior, climb, linearised, tune
from .pairs import Pairs
from .responses import Response
from .validation import confirmed_by_sources

Ridge = tuple[float, float]

_LENGTH_SCALES = 60.0, 40.0, 27.0, 18.0, 12.0  # In CIELAB units.
_TYPICAL_LENGTH, _LENGTH_SPREAD = 27.0, 0.5
_MOST_CENTERS, _UNEXPLAINED = 200, 0.02

# Typical standard deviations of the unknowns, and the spread of each group's log variance.
_FIELD, _SOURCE_CONTRASTS, _CELL_SIZE = (0.2, 0.2), (0.15, 0.1), 0.1
_SPREAD = 2.0

# A small panel's quirks look like strong evidence. So variances stay at most typical up to this
# many cells of colour space and this many pairs, and may then grow in proportion to either.
_FEW_CELLS, _FEW_PAIRS = 6, 100

# The field's standard deviations in size and shape are at most these shares of its length scale.
# Where experiments with different habits judged neighbouring colours, the evidence favours a field
# steep enough to tell them apart, and that predicts new colours badly.
_STEEPEST = np.array([1 / 40, 1 / 52])
_LOOSER_FOR_ERROR = 4.0


def fit_formula(pairs: Pairs, response: Response, metrics: Floats) -> Approximation:
    """The baseline as it stands: only the size and the steepness are learned."""
    prior = _hyperprior(pairs, response, None, np.inf)
    prior.typical[SOURCE_CONTRAST_GROUPS], prior.spreads[SOURCE_CONTRAST_GROUPS] = 1e-12, 0
    return _from_zero(Design(pairs, response, metrics, np.zeros(2)), prior)


def fit_field(
    plain: Design, bandwidth: float | None, ridge: Ridge | None, n_jobs: int
) -> Approximation:
    """Shortens the length scale for as long as the evidence rises. `plain` has no process."""
    pairs, response = plain.pairs, plain.response
    best = _from_zero(plain, _hyperprior(pairs, response, None, np.inf))
    constants, most = best.estimate.unknowns, -np.inf
    for length in _LENGTH_SCALES if bandwidth is None else [bandwidth**0.5]:
        process = Prior(Gaussian(1.0), np.full(3, length), n_jobs)
        basis = Basis.covering(process, pairs.midpoints, _MOST_CENTERS, _UNEXPLAINED)
        design = Design(pairs, response, plain.metrics, plain.contrasts, basis)
        unknowns = np.zeros(design.size)
        unknowns[:4], unknowns[design.shared :][: plain.size - 4] = constants[:4], constants[4:]
        start = best.estimate._replace(unknowns=unknowns)
        found = tune(linearised(design, _hyperprior(pairs, response, ridge, length), start))
        evidence = found.evidence() - (np.log(length / _TYPICAL_LENGTH) / _LENGTH_SPREAD) ** 2 / 2
        if evidence < most:
            break
        best, most = found, evidence
    best = climb(best)
    return confirmed_by_sources(best) if plain.source_count else best


def _from_zero(design: Design, prior: Hyperprior) -> Approximation:
    noise = 0.1 if design.response.has_noise else 1.0
    return climb(linearised(design, prior, Estimate(np.zeros(design.size), prior.typical, noise)))


def _hyperprior(pairs: Pairs, response: Response, ridge: Ridge | None, length: float) -> Hyperprior:
    shared, own = (*response.contrast_deviations, *response.deviations[:2]), response.deviations[2:]
    typical = np.array([*shared, *_FIELD, *_SOURCE_CONTRASTS, *own, _CELL_SIZE]) ** 2
    spreads, largest = np.full(len(typical), _SPREAD), np.full(len(typical), np.inf)
    is_relative = np.zeros(len(typical), bool)
    spreads[2:4] = 0
    breadth = max(1, pairs.cell_count / _FEW_CELLS, float(response.weights.sum()) / _FEW_PAIRS)
    if response.has_noise:
        typical[STEEPNESS] *= min(breadth, 10)
    largest[CONTRAST_GROUPS] = breadth * typical[CONTRAST_GROUPS]
    largest[FIELD_GROUPS] = np.minimum(breadth * typical[FIELD_GROUPS], (_STEEPEST * length) ** 2)
    if ridge is not None:
        typical[FIELD_GROUPS], spreads[FIELD_GROUPS] = 1 / np.array(ridge), 0
        is_relative[FIELD_GROUPS] = True
    return Hyperprior(typical, spreads, largest, _LOOSER_FOR_ERROR * largest, is_relative)
