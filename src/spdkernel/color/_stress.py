"""How well colour differences agree with visual ones.

STRESS is due to García, Huertas, Melgosa and Cui (2007), JOSA A 24(7).
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import as_reals
from ._checks import as_magnitudes, pair_weights


class StressTest(NamedTuple):
    """`statistic` is F = (first / second)², so a value below 1 favours the first predictor."""

    statistic: float
    pvalue: float
    first: float
    second: float


def stress(
    predicted: ArrayLike, visual: ArrayLike, weights: ArrayLike | None = None, *, n_jobs: int = -1
) -> float:
    """STRESS, from 0 (proportional) to 100: 100 √(min over f of Σ w (f e − v)² / Σ w v²).

    `predicted`, `visual` and `weights` have one shape, and no unit of theirs affects the result.
    `visual` may be one number, as for pairs that all lie at a threshold. `n_jobs` has no effect.
    """
    return _stress("predicted", predicted, visual, weights)


def stress_test(
    first: ArrayLike,
    second: ArrayLike,
    visual: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    n_jobs: int = -1,
) -> StressTest:
    """The two-sided F-test of whether two predictors of the same pairs differ in STRESS.

    Both sides have n − 1 degrees of freedom, for n pairs of positive weight. This is the field's
    customary test. It takes all residuals as independent and the weights as not affecting n.
    Needs SciPy.
    """
    from scipy.special import fdtr

    first, second = as_reals("first", first), as_reals("second", second)
    if first.shape != second.shape:
        raise ValueError(
            f"first has shape {first.shape} and second {second.shape}; they must agree"
        )
    of_first = _stress("first", first, visual, weights)
    of_second = _stress("second", second, visual, weights)
    counted = True if weights is None or np.ndim(weights) == 0 else np.asarray(weights) != 0
    freedom = (first.size if counted is True else int(np.count_nonzero(counted))) - 1
    if freedom < 1:
        raise ValueError("the test needs at least two pairs of positive weight")
    if of_first == of_second:
        return StressTest(1.0, 1.0, of_first, of_second)
    smaller, larger = sorted((of_first, of_second))
    pvalue = min(1.0, 2 * float(fdtr(freedom, freedom, (smaller / larger) ** 2)))
    ratio = of_first / of_second if of_second else math.inf
    return StressTest(ratio * ratio, pvalue, of_first, of_second)


def _stress(name: str, predicted: ArrayLike, visual: ArrayLike, weights: ArrayLike | None) -> float:
    predicted = as_reals(name, predicted)
    shape = predicted.shape
    if not predicted.size:
        raise ValueError(f"{name} is empty; STRESS needs at least one pair")
    e = as_magnitudes(name, predicted, shape).ravel()
    v = as_magnitudes("visual", visual, shape).ravel()
    if weights is not None:
        roots = np.sqrt(pair_weights("weights", weights, shape))
        e, v = roots * e, roots * v
    with np.errstate(over="ignore"):
        ee, vv = e @ e, v @ v
    if math.inf in (ee, vv):
        raise ValueError(f"{name}, visual or weights holds a value beyond 1e50; change its units")
    if not (ee and vv):
        raise ValueError(
            f"{name} or visual is zero for every pair that counts; STRESS is undefined"
        )
    factor = e @ v / ee
    squared = 1 - factor * factor * ee / vv
    if squared < 1e-3:  # The subtraction has lost digits, so sum the residuals themselves.
        residuals = factor * e - v
        squared = residuals @ residuals / vv
    return 100 * math.sqrt(squared)
