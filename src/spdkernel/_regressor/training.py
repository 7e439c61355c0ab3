"""Checks what `SPDRegressor.fit` is given: its data, and the options to choose among."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._matrices.generator import Phi, resolve
from .._support.arrays import (
    Floats,
    as_finite,
    as_stack,
    as_weights,
    column_names,
    first,
    require_unmasked,
)
from .._support.jobs import Jobs
from .baseline import Baseline, pieces, rebase
from .fit import KernelShape, Samples

SHAPES = ("isotropic", "matrix", "inverse")


def is_auto(option: Any) -> bool:
    return isinstance(option, str) and option == "auto"


def means_to_try(phi: Phi, degree: int) -> list[Phi]:
    if degree not in (0, 1):
        raise ValueError(f"degree must be 0 (local constant) or 1 (local linear); got {degree!r}")
    if is_auto(phi):
        return ["geometric"] if degree else ["geometric", "harmonic", "arithmetic"]
    if resolve(phi) != 0 and degree:
        raise ValueError(
            f'degree=1 needs phi="geometric", the only mean that stays positive definite under '
            f"negative weights; got phi={phi!r}"
        )
    return [phi]


def kernels_to_try(kernel: str | ArrayLike, d: int, p: int) -> list[KernelShape]:
    if is_auto(kernel):
        return list(SHAPES if d == p else SHAPES[:1])
    if isinstance(kernel, str) and kernel in SHAPES:
        if kernel != "isotropic" and d != p:
            raise ValueError(
                f"kernel={kernel!r} needs as many predictors as P has rows; got d = {d} and "
                f'p = {p}. Use "isotropic" or a ({d}, {d}) array'
            )
        return [kernel]
    metric = None if isinstance(kernel, str) else as_finite("kernel", kernel).copy()
    if metric is None or metric.shape != (d, d):
        raise ValueError(
            f'kernel must be "auto", one of {list(SHAPES)} or a ({d}, {d}) array; got {kernel!r}'
        )
    metric.flags.writeable = False
    return [metric]


def _group_numbers(groups: ArrayLike, count: int) -> Floats:
    require_unmasked("groups", groups)
    labels = np.asarray(groups)
    if labels.dtype.kind in "SU" and not isinstance(groups, np.ndarray):
        labels = np.asarray(groups, object)  # NumPy would turn a NaN among strings into "nan".
    if labels.shape != (count,):
        raise ValueError(f"groups must have shape ({count},), one per sample; got {labels.shape}")
    try:
        if (blank := labels != labels).any():
            raise ValueError(f"{first('groups', blank)[0]} is NaN; every sample needs a label")
        return np.unique(labels, return_inverse=True)[1].astype(np.float64)
    except TypeError as error:
        raise TypeError(f"groups must be labels of one kind, with no blanks: {error}") from None


def as_samples(
    X: ArrayLike,
    P: ArrayLike,
    sample_weight: ArrayLike | None,
    groups: ArrayLike | None,
    baseline: Baseline | None,
    jobs: Jobs,
) -> Samples:
    matrices, points = np.array(as_stack("P", P), np.float64, order="C"), as_finite("X", X).copy()
    n, is_flat = len(matrices), points.ndim == 1
    if points.ndim not in (1, 2) or len(points) != n or points.size == 0:
        raise ValueError(f"X must have shape ({n}, d) or ({n},), like P; got {points.shape}")
    points = points.reshape(n, -1)
    weights = (
        None if sample_weight is None else as_weights("sample_weight", sample_weight, n).copy()
    )
    numbers = None if groups is None else _group_numbers(groups, n)
    residuals = matrices
    if baseline is not None:
        if not callable(baseline):
            raise TypeError(f"baseline must be a function of points (m, d); got {baseline!r}")
        _core.functions.require_definite("P", matrices, jobs)
        residuals = matrices.copy()
        for piece, part in pieces(matrices.shape, jobs):
            rebase(baseline, "X", piece, points[piece], residuals[piece], True, part)
    return Samples(
        points,
        matrices,
        residuals,
        weights,
        numbers,
        baseline,
        is_flat,
        column_names(X, may_be_row=False),
    )
