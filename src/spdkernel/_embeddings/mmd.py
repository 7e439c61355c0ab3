"""The maximum mean discrepancy ‖m_X − m_Y‖ between two samples, and the test that it is zero."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, Reals, allocate, as_finite, as_number, as_reals, column_names
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from .arguments import RandomState, as_count, as_seed
from .columns import ROUNDING, column_statistics, ranked_pvalues
from .families import Gaussian, KernelLike, LogEuclidean, as_kernel
from .kernel import Kernel, not_negative, require_sample_columns
from .sample import Sample, pool
from .scales import column_spreads, median_distance, merge_ties

_WIDTHS = (0.25, 0.5, 1.0)  # The default test's σ, as multiples of the median distance.


@dataclass(frozen=True, eq=False)
class MMDTestResult(Stored):
    """What `mmd_test` found. It unpacks and is indexed as `(statistic, pvalue)`.

    `null_distribution` holds the statistic under each permutation. `kernel` has its σ settled; of
    several kernels, it is the one with the highest score.

    `columns` maps each column's name or index to its own p-value, which allows for the number of
    columns. The one that differs most is first. It is empty for matrices or a given kernel.
    """

    statistic: float
    pvalue: float
    null_distribution: Floats = field(repr=False)
    kernel: Kernel
    columns: dict[str | int, float] = field(default_factory=dict, repr=False)

    def _from_format_1(self, state: State) -> State:
        return {**state, "columns": {}}

    def _restore(self, state: State) -> None:
        pvalue = as_number("pvalue", state["pvalue"], positive=True)
        null = as_finite("null_distribution", state["null_distribution"])
        if pvalue > 1 or null.ndim != 1 or not isinstance(state["kernel"], Kernel):
            raise ValueError(
                "it needs a p-value of at most 1, a 1-D null_distribution and a kernel"
            )
        statistic, columns = as_number("statistic", state["statistic"]), dict(state["columns"])
        vars(self).update(vars(MMDTestResult(statistic, pvalue, null, state["kernel"], columns)))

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
    n_jobs: int | None = -1,
) -> float:
    """Estimates ‖m_X − m_Y‖² = E k(X, X′) + E k(Y, Y′) − 2 E k(X, Y).

    X and Y have shapes (n, d) and (m, d), or are stacks of SPD matrices. `kernel` is as for
    `KernelMean`; a missing σ comes from the two samples pooled. The unbiased estimate leaves out
    the terms k(x, x), and can be negative. The biased one is ‖m̂_X − m̂_Y‖².
    """
    require_sample_columns(X, Y)
    X, jobs = as_reals("X", X), Jobs(n_jobs)
    kernel = as_kernel(kernel, X)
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
    n_jobs: int | None = -1,
) -> MMDTestResult:
    """Tests whether X and Y come from one distribution, by permuting the pooled sample.

    The points must be independent. The p-value is (1 + count) / (1 + n_permutations), where count
    is the number of permutations whose statistic is as large, ties included.

    With one kernel, the statistic is the unbiased `mmd2`. Given a list, each one's MMD² is
    standardised by its mean and standard deviation under the same permutations, and the statistic
    is the highest of these scores. The level stays exact.

    The default is such a list: Gaussians of three widths, on the columns as they are and on columns
    of equal spread, and with them a rank test of each column. For matrices, it is LogEuclidean of
    three widths.
    """
    require_sample_columns(X, Y)
    names = column_names(X, may_be_row=False) or column_names(Y, may_be_row=False)
    X, Y, jobs = as_reals("X", X), as_reals("Y", Y), Jobs(n_jobs)
    count, seed = as_count("n_permutations", n_permutations) + 1, as_seed(random_state)
    if kernel is None:
        kernels = _default_kernels(X, Y, jobs)
    elif isinstance(kernel, Sequence) and not isinstance(kernel, str):
        kernels = [as_kernel(each, X) for each in kernel]
    else:
        kernels = [as_kernel(kernel, X)]
    if not kernels:
        raise ValueError("kernel is an empty list; give at least one kernel")

    values, rounding = allocate((len(kernels), count)), np.empty((len(kernels), 1))
    for i, each in enumerate(kernels):
        pooled = _pooled(each, X, Y, jobs)
        kernels[i] = each._for(jobs, pooled)
        rounding[i] = kernels[i]._permuted(pooled, len(X), seed, values[i], jobs)
    columns = {}
    if kernel is None and X.ndim < 3:
        largest, rows = allocate((count,)), merge_ties(_pooled(Gaussian(), X, Y, jobs))
        observed = column_statistics(rows, len(X), seed, largest, jobs)
        columns = ranked_pvalues(observed, largest, names)
        values, rounding = np.vstack([values, largest]), np.vstack([rounding, ROUNDING])
    if len(values) > 1:
        values, rounding = _standardise(values, rounding)
    as_large = (values + rounding).max(0) >= (values[:, 0] - rounding[:, 0]).max()
    statistics, best = values.max(0), kernels[values[: len(kernels), 0].argmax()]
    pvalue = int(np.count_nonzero(as_large)) / count
    return MMDTestResult(float(statistics[0]), pvalue, statistics[1:], best, columns)


def _pooled(kernel: Kernel, X: Reals, Y: Reals, jobs: Jobs) -> Sample:
    x, y = kernel._samples(X, Y, jobs)
    _require_pairs(x, y)
    return pool(x, y)


def _default_kernels(X: Reals, Y: Reals, jobs: Jobs) -> list[Kernel]:
    family = LogEuclidean() if X.ndim == 3 else Gaussian()
    pooled = _pooled(family, X, Y, jobs)
    medians = [(family, median_distance(pooled, False, jobs))]
    if X.ndim == 2 and X.shape[1] > 1:
        rows = merge_ties(pooled)
        spreads = column_spreads(rows)
        scaled = Sample(rows / spreads, pooled.shape)
        medians += [(Gaussian(scales=tuple(spreads)), median_distance(scaled, False, jobs))]
    return [replace(each, sigma=width * sigma) for each, sigma in medians for width in _WIDTHS]


def _standardise(statistics: Floats, rounding: Floats) -> tuple[Floats, Floats]:
    """The observed value counts as one of the permutations, so they all stay exchangeable."""
    unit = np.maximum(rounding, sys.float_info.min)  # Keeps the squares within range.
    centred = (statistics - statistics.mean(1, keepdims=True)) / unit
    spread = centred.std(1, keepdims=True)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1)  # 0 if only rounding.
    return centred * scale, scale
