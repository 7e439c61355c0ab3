"""The checked training data of an estimator."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._matrices.definite import as_definite
from .._support.arrays import Floats, as_stack, as_weights, first, require_unmasked
from .._support.jobs import Jobs
from .._support.storage import State
from .baseline import Baseline, ciede2000_factors, rebase
from .predictors import Predictors
from .separable import is_separable


@dataclass(frozen=True, eq=False)
class Samples:
    """Arrays that nobody else holds."""

    X: Floats
    P: Floats
    residuals: Floats  # What is smoothed: P, relative to the baseline if there is one.
    weights: Floats | None
    groups: Floats | None  # Numbered from 0.
    baseline: Baseline | None
    predictors: Predictors

    def has_others(self) -> bool:
        """Whether leaving out one sample's group leaves something."""
        labels = np.arange(len(self.X)) if self.groups is None else self.groups
        return bool(np.ptp(labels if self.weights is None else labels[self.weights > 0]))

    def require_others(self, purpose: str) -> None:
        if not self.has_others():
            what = "samples in X" if self.groups is None else "groups"
            raise ValueError(f"{purpose} needs at least two {what} with positive weight; got one")

    def state(self) -> State:
        return {**vars(self), "predictors": dict(vars(self.predictors))}

    @classmethod
    def from_state(cls, state: State, jobs: Jobs) -> Samples:
        """Repeats the checks of `as_samples`, without calling the baseline."""
        P, residuals = state["P"], state["residuals"]
        own = as_samples(state["X"], P, state["weights"], state["groups"], None, jobs)
        predictors = Predictors(**state["predictors"])
        if np.shape(residuals) != own.P.shape or predictors.count != own.X.shape[1]:
            raise ValueError("its arrays disagree in shape")
        if ciede2000_factors(state["baseline"]) and not predictors.count == own.P.shape[1] == 3:
            raise ValueError("its baseline needs three predictors and 3 x 3 matrices")
        residuals = own.P if state["baseline"] is None else _as_definite(residuals, jobs)
        return cls(own.X, own.P, residuals, own.weights, own.groups, state["baseline"], predictors)


def _as_definite(P: ArrayLike, jobs: Jobs) -> Floats:
    return as_definite("P", as_stack("P", P), jobs.part(0, 0))


def points_and_matrices(X: Any, P: ArrayLike | None, y: ArrayLike | None) -> tuple[Any, ArrayLike]:
    """scikit-learn calls the matrices y, and `color.Ellipsoids` hold their own."""
    if P is None and y is None and hasattr(X, "_as_samples"):
        centers, matrices = X._as_samples()
        return centers, matrices
    if P is not None and y is None:
        return X, P
    if P is None and y is not None:
        return X, y
    raise TypeError("give the matrices once, as P (or as y, scikit-learn's name for them)")


def as_labels(name: str, given: ArrayLike, count: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct labels, sorted, and each sample's place among them."""
    require_unmasked(name, given)
    labels = np.asarray(given)
    if labels.dtype.kind in "SU" and not isinstance(given, np.ndarray):
        labels = np.asarray(given, object)  # NumPy would turn a NaN among strings into "nan".
    if labels.shape != (count,):
        raise ValueError(f"{name} must have shape ({count},), one per sample; got {labels.shape}")
    try:
        if (blank := labels != labels).any():
            raise ValueError(f"{first(name, blank)[0]} is NaN; every sample needs a label")
        return np.unique(labels, return_inverse=True)
    except TypeError as error:
        raise TypeError(f"{name} must be labels of one kind, with no blanks: {error}") from None


def as_samples(
    X: Any,
    P: ArrayLike | None,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
    baseline: Baseline | None,
    jobs: Jobs,
    y: ArrayLike | None = None,
) -> Samples:
    columns = getattr(X, "_columns", None) if hasattr(X, "_as_samples") else None
    X, P = points_and_matrices(X, P, y)
    matrices = _as_definite(P, jobs)
    n = len(matrices)
    predictors, points = Predictors.read(X, n)
    predictors = replace(predictors, columns=columns) if columns else predictors
    weights = (
        None if sample_weight is None else as_weights("sample_weight", sample_weight, n).copy()
    )
    numbers = None if groups is None else as_labels("groups", groups, n)[1].astype(np.float64)
    if baseline is not None and is_separable(baseline):
        # A colour formula checks column names and byte coding, which `points` no longer shows.
        try:
            baseline(X)
        except ValueError as error:
            raise ValueError(f"baseline(X) failed: {error}") from None
    residuals = matrices if baseline is None else rebase(baseline, points, matrices, True, jobs)
    return Samples(points, matrices, residuals, weights, numbers, baseline, predictors)


def sites(X: Floats) -> NDArray[np.intp] | None:
    """A number for each row, shared by rows that are equal up to rounding; None if no two are."""
    n, numbers = len(X), np.zeros(len(X), np.intp)
    for column in X.T:
        values = np.sort(column)
        gaps = np.diff(values)
        # A column that is constant but for rounding has no spread of its own to compare with.
        noise = 1e-15 * max(-values[0], values[-1])
        spread = values[-1 - n // 10] - values[n // 10]
        spread = spread if spread > noise else values[-1] - values[0]
        # Gaps as wide as float32's rounding are ties only if there are too many for chance.
        tied = gaps <= max(noise, spread * min(1e-6, 1e-3 / n))
        if tied.sum() < max(2, 0.01 * n):
            tied = gaps <= max(noise, 1e-11 * spread)
        if not tied.any():
            return None
        levels = np.searchsorted(values[1:][~tied], column, side="right")
        distinct, numbers = np.unique(numbers * n + levels, return_inverse=True)
        if len(distinct) == n:
            return None
    return numbers
