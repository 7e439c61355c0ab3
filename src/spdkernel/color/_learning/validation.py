"""What a fit would predict for pairs that it had not seen. Each takes one Newton step from it."""

from __future__ import annotations

import numpy as np
from scipy.linalg.blas import dsymv

from ..._regressor.process.prior import Indices
from ..._support.arrays import Floats
from .design import CONTRAST_GROUPS, FIELD_GROUPS, Linearised
from .laplace import Approximation, Estimate, climb

_SOURCE_FOLDS = 6
_SHRINK, _MOST_SHRINKS = 5.0, 5
_CLEAR_GAIN = 2.0  # In log probability of the pairs left out.


def held_out_links(found: Approximation) -> Floats:
    """η for each pair, without its fold of cells. The prior's variances stay as they are."""
    design, estimate = found.design, found.estimate
    links = np.empty(len(design.rows))
    for fold in np.unique(design.pairs.folds):
        rows = np.flatnonzero(design.pairs.folds == fold)
        rest = found.at.without(design.linearise(estimate.unknowns, rows))
        step = Approximation(design, found.hyperprior, rest, estimate).step
        links[rows] = design.links(estimate.unknowns + step / max(1, np.abs(step).max()), rows)
    return links


def confirmed_by_sources(found: Approximation) -> Approximation:
    """Narrows the prior for as long as that clearly predicts a source better from the others.

    The evidence takes the pairs as independent, so it would credit one large experiment's quirks
    to every observer. The field is narrowed first, and then kL, kC and kH.
    """
    design, hyperprior, estimate = found.design, found.hyperprior, found.estimate
    folds = np.arange(design.source_count) % _SOURCE_FOLDS
    parts = [
        (
            design.own_scales(np.flatnonzero(folds == fold)),
            design.linearise(
                estimate.unknowns, np.flatnonzero(folds[design.pairs.sources] == fold)
            ),
        )
        for fold in np.unique(folds)
    ]
    least = sum(_left_out_loss(found, estimate, *part) for part in parts)
    for groups in FIELD_GROUPS, CONTRAST_GROUPS:
        is_given = hyperprior.is_relative if groups is FIELD_GROUPS else ~design.is_learned
        for _ in range(0 if is_given[groups].any() else _MOST_SHRINKS):
            trial = estimate._replace(variances=estimate.variances.copy())
            trial.variances[groups] /= _SHRINK
            loss = sum(_left_out_loss(found, trial, *part) for part in parts)
            if loss > least - _CLEAR_GAIN:
                break
            least, estimate = loss, trial
    if estimate is found.estimate:
        return found
    is_narrowed = estimate.variances < found.estimate.variances
    hyperprior = hyperprior._replace(
        largest=np.where(is_narrowed, estimate.variances, hyperprior.largest)
    )
    return climb(Approximation(design, hyperprior, found.at, estimate))


def _left_out_loss(
    found: Approximation, estimate: Estimate, scales: Indices, part: Linearised
) -> float:
    """Minus the log probability of `part`, whose own `scales` alone are fitted to it."""
    rest = Approximation(found.design, found.hyperprior, found.at.without(part), estimate)
    gradient = part.gradient - dsymv(1.0, part.curvature, rest.step, lower=True)
    deviance = part.deviance - rest.step @ (part.gradient + gradient)
    block = part.curvature[np.ix_(scales, scales)]
    block = block + np.tril(block, -1).T + np.diag(estimate.noise * rest.precisions[scales])
    deviance -= gradient[scales] @ np.linalg.solve(block, gradient[scales])
    return float(deviance) / (2 * estimate.noise)
