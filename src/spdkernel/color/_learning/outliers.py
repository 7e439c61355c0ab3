"""Finds the pairs that look mistyped, before a fit: one of them can outweigh all the rest.

Such a pair is far from what CIEDE2000 leads one to expect, and alone in that. The formula is only a
rough guide here, and is the same for every baseline so that all are scored on the same pairs.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Floats
from .._ciede2000 import ciede2000_metric
from .metric import norms
from .pairs import Pairs
from .responses import TYPICAL_EXPONENT

_LEAST_LOG_RATIO = 1.0
_MEDIAN_DEVIATIONS = 7.0  # Nearly five standard deviations, if the noise is normal.
_NEIGHBOURS, _WITNESSES = 8, 2


def among_differences(pairs: Pairs, visual: Floats, exponent: float | None) -> NDArray[np.bool_]:
    """Every source has a positive visual difference, and keeps one."""
    expected, ratios = _lengths(pairs) ** (exponent or TYPICAL_EXPONENT), np.empty(len(visual))
    for source in range(pairs.sources.max() + 1):
        own = pairs.sources == source
        seen, guess = visual[own], expected[own]
        unit = np.quantile((seen / guess)[seen > 0], 0.5, method="lower")
        floor = np.median(guess) / 2  # The ratio of two barely visible differences is only noise.
        ratios[own] = np.log((seen / unit + floor) / (guess + floor))
    limit = max(_LEAST_LOG_RATIO, _MEDIAN_DEVIATIONS * float(np.median(np.abs(ratios))))
    return _isolated(pairs, ratios, limit)


def among_verdicts(pairs: Pairs, accepted: Floats) -> NDArray[np.bool_]:
    """Batches accepted far past the limit. No rejection can weigh as much, since r ≥ 0."""
    lengths, passed = _lengths(pairs), accepted > 0.5
    if passed.all() or not passed.any():
        return np.zeros(len(passed), bool)
    limit = max(np.median(lengths[~passed]), np.quantile(lengths[passed], 0.9, method="lower"))
    return _isolated(pairs, passed * np.log(lengths / limit).clip(0), _LEAST_LOG_RATIO)


def _lengths(pairs: Pairs) -> Floats:
    pieces = norms(ciede2000_metric(pairs.midpoints, n_jobs=1), pairs.steps)
    return np.add.reduceat(pieces, pairs.starts[:-1])


def _isolated(pairs: Pairs, log_ratios: Floats, limit: float) -> NDArray[np.bool_]:
    """Those past the limit, unless pairs of nearby colours err the same way and half as far."""
    found = np.abs(log_ratios) > limit
    for k in np.flatnonzero(found):
        squares = ((pairs.colors - pairs.colors[k]) ** 2).sum(1)
        squares[k] = np.inf
        nearest = squares.argsort(kind="stable")[: min(_NEIGHBOURS, len(squares) - 1)]
        found[k] = np.count_nonzero(log_ratios[nearest] / log_ratios[k] > 0.5) < _WITNESSES
    return found
