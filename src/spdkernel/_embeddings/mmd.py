"""The maximum mean discrepancy ‖m_X − m_Y‖ between two samples, and the test that it is zero."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, allocate, as_reals, column_names, require_columns
from .._support.jobs import Jobs
from ..kernels import KernelLike, _as_kernel
from .arguments import RandomState, as_count, as_seed
from .kernel import Kernel, not_negative
from .sample import Sample, pool


@dataclass(frozen=True, eq=False)
class MMDTestResult:
    """What `mmd_test` found. It unpacks and is indexed as `(statistic, pvalue)`.

    `null_distribution` holds the statistic under each permutation. `kernel` has its σ settled; of
    several kernels, it is the one that gave the statistic.
    """

    statistic: float
    pvalue: float
    null_distribution: Floats = field(repr=False)
    kernel: Kernel

    def __iter__(self) -> Iterator[float]:
        return iter((self.statistic, self.pvalue))

    def __getitem__(self, index: int) -> float:
        return tuple(self)[index]


def squared_distance(
    kernel: Kernel, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs
) -> float:
    """‖m̂_X − m̂_Y‖² for weights a and b that each add up to 1. What rounding could cause is 0."""
    of_x, of_y, across = kernel._compare(x, a, y, b, jobs)
    size = of_x.total + of_y.total
    value = not_negative(size - 2 * across, of_x.trace + of_y.trace)
    return value if value > 4 * sys.float_info.epsilon * size else 0.0


def _require_pairs(x: Sample, y: Sample) -> None:
    for name, sample in ("X", x), ("Y", y):
        if len(sample.rows) < 2:
            raise ValueError(f"{name} has one point; an unbiased estimate needs at least two")


def mmd2(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: KernelLike = None,
    unbiased: bool = True,
    *,
    n_jobs: int = -1,
) -> float:
    """Estimates ‖m_X − m_Y‖² = E k(X, X′) + E k(Y, Y′) − 2 E k(X, Y).

    X and Y have shapes (n, d) and (m, d), or are stacks of SPD matrices. `kernel` is as for
    `KernelMean`; a missing σ comes from the two samples pooled. The unbiased estimate leaves out
    the terms k(x, x), and can be negative. The biased one is ‖m̂_X − m̂_Y‖².
    """
    require_columns("Y", column_names(Y), column_names(X, may_be_row=False))
    X, jobs = as_reals("X", X), Jobs(n_jobs)
    kernel = _as_kernel(kernel, X)
    x, y = kernel._samples(X, Y, jobs)
    if unbiased:
        _require_pairs(x, y)
    kernel = kernel._for(jobs, x, y)
    n, m = len(x.rows), len(y.rows)
    a, b = np.full(n, 1 / n), np.full(m, 1 / m)
    if not unbiased:
        return squared_distance(kernel, x, a, y, b, jobs)
    of_x, of_y, across = kernel._compare(x, a, y, b, jobs)
    return of_x.off_diagonal * (n / (n - 1)) + of_y.off_diagonal * (m / (m - 1)) - 2 * across


def mmd_test(
    X: ArrayLike,
    Y: ArrayLike,
    kernel: KernelLike | Sequence[KernelLike] = None,
    n_permutations: int = 999,
    random_state: RandomState = None,
    *,
    n_jobs: int = -1,
) -> MMDTestResult:
    """Tests whether X and Y come from one distribution, by permuting the pooled sample.

    The statistic is the unbiased `mmd2`. The p-value is (1 + count) / (1 + n_permutations), where
    count is the number of permutations whose statistic is as large, ties included.

    Given a list of kernels, each one's MMD² is standardised by its mean and standard deviation
    under the same permutations, and the statistic is the largest. The level stays exact.
    """
    require_columns("Y", column_names(Y), column_names(X, may_be_row=False))
    X, Y, jobs = as_reals("X", X), as_reals("Y", Y), Jobs(n_jobs)
    given = kernel if isinstance(kernel, Sequence) and not isinstance(kernel, str) else [kernel]
    if not given:
        raise ValueError("kernel is an empty list; give at least one kernel")
    kernels = [_as_kernel(each, X) for each in given]
    statistics = allocate((len(kernels), as_count("n_permutations", n_permutations) + 1))
    rounding, seed = np.empty((len(kernels), 1)), as_seed(random_state)
    for i, each in enumerate(kernels):
        x, y = each._samples(X, Y, jobs)
        _require_pairs(x, y)
        pooled = pool(x, y)
        kernels[i] = each._for(jobs, pooled)
        rounding[i] = kernels[i]._permuted(pooled, len(X), seed, statistics[i], jobs)
    if len(kernels) > 1:
        statistics, rounding = _standardise(statistics, rounding)
    as_large = (statistics + rounding).max(0) >= (statistics[:, 0] - rounding[:, 0]).max()
    largest, best = statistics.max(0), kernels[statistics[:, 0].argmax()]
    pvalue = int(np.count_nonzero(as_large)) / len(as_large)
    return MMDTestResult(float(largest[0]), pvalue, largest[1:], best)


def _standardise(statistics: Floats, rounding: Floats) -> tuple[Floats, Floats]:
    """The observed value counts as one of the permutations, so they all stay exchangeable."""
    unit = np.maximum(rounding, sys.float_info.min)  # Keeps the squares within range.
    centred = (statistics - statistics.mean(1, keepdims=True)) / unit
    spread = centred.std(1, keepdims=True)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1)  # 0 if only rounding.
    return centred * scale, scale
