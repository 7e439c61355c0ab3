"""The mean of a distribution in a kernel's Hilbert space, with its error and its limit law.

Numbers of theorems are those of Fukumizu, Introduction to Kernel Methods, section 8.1.
"""

from __future__ import annotations

import functools
import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, allocate, as_number, as_reals, as_weights, column_names
from .._support.jobs import Jobs
from .._support.storage import State
from .arguments import RandomState, as_confidence, as_count, as_seed
from .expansion import KernelExpansion
from .families import KernelLike, as_kernel
from .kernel import not_negative, require_in_range
from .limit_process import LimitProcess
from .mmd import squared_distance


class Interval(NamedTuple):
    """The ends of a confidence interval, or of a band at each point."""

    low: float | Floats
    high: float | Floats


class KernelMean(KernelExpansion):
    """The estimate m̂ = Σ wᵢ k(·, Xᵢ) of the kernel mean m(y) = E k(X, y).

    X has shape (n, d), (n,), or (n, p, p) for SPD matrices. `kernel` is one of `spdkernel.kernels`
    or a function k(A, B) that returns a Gram matrix. By default it is Gaussian, or LogEuclidean for
    matrices, with the median distance as σ.

    `weights` are scaled to add up to 1, and points of weight zero are left out. The error and the
    limit law take the weights as fixed and the points as independent draws, with 1/Σ wᵢ² as n.
    """

    def __init__(
        self,
        X: ArrayLike,
        kernel: KernelLike = None,
        weights: ArrayLike | None = None,
        *,
        n_jobs: int | None = -1,
    ) -> None:
        self._columns = column_names(X, may_be_row=False)
        X, jobs = as_reals("X", X), Jobs(n_jobs)
        kernel = as_kernel(kernel, X)
        sample = kernel._sample("X", X, jobs)
        if weights is None:
            shares = np.full(len(X), 1 / len(X))
        else:
            shares = as_weights("weights", weights, len(X))
            shares = shares / shares.max()
            shares /= shares.sum()
            if not shares.all():
                sample, shares = sample.part(shares > 0), shares[shares > 0]
        self._set(kernel._for(jobs, sample), sample.apart_from(X), shares, n_jobs)

    def _restore(self, state: State) -> None:
        super()._restore(state)
        shares = as_weights("weights", self._coefficients, len(self._rows))
        if not math.isclose(shares.sum(), 1):
            raise ValueError(f"its weights add up to {shares.sum():g}, not 1")

    @functools.cached_property
    def _same_point(self) -> float:
        """Σ wᵢ²: the chance that two draws from the sample are the same point."""
        shares = self._coefficients
        return float(shares[0]) if (shares == shares[0]).all() else _dot(shares, shares)

    @property
    def effective_size(self) -> float:
        """1/Σ wᵢ²: the number of points, if the weights are equal."""
        return 1 / self._same_point

    def _distinct_points(self, purpose: str) -> float:
        """Σ wᵢ wⱼ over i ≠ j, where `_same_point` is the sum over i = j."""
        if (distinct := 1 - self._same_point) < 1e-8:
            found = "one point" if len(self._rows) == 1 else "nearly all its weight on one point"
            raise ValueError(f"X has {found}; {purpose} needs at least two")
        return distinct

    def inner(self, other: KernelExpansion, unbiased: bool = False) -> float:
        """⟨m̂, other⟩, which is the weighted sample mean of the function `other` (Lemma 8.2).

        With `unbiased`, `other` must be a KernelMean. If it has the same sample, the terms
        k(Xᵢ, Xᵢ) are left out, which estimates ‖m‖² = E k(X, X′). Any other sample is taken to be
        independent, and the plug-in value is unbiased as it is.
        """
        if not unbiased:
            return super().inner(other)
        self._require_same_space("other", other)
        if not isinstance(other, KernelMean):
            raise TypeError("other must be a KernelMean for an unbiased inner product")
        if other is not self and not np.array_equal(self._rows, other._rows):
            return super().inner(other)
        if other is not self and not np.allclose(self._coefficients, other._coefficients, 1e-12, 0):
            raise ValueError("other has the same points but other weights; use unbiased=False")
        distinct = self._distinct_points("an unbiased estimate")
        return self._squared_norm().off_diagonal / distinct

    def distance(self, other: KernelExpansion) -> float:
        """The norm of `self - other`. Between two kernel means, it is the plug-in MMD."""
        if not isinstance(other, KernelMean):
            return super().distance(other)
        self._require_same_space("other", other)
        terms = self._sample, self._coefficients, other._sample, other._coefficients
        return math.sqrt(squared_distance(self._kernel, *terms, self._jobs))

    def squared_error(self) -> float:
        """An unbiased estimate of E ‖m̂ − m‖² = (E k(X, X) − E k(X, X′)) / n (Theorem 8.3)."""
        distinct = self._distinct_points("an unbiased estimate")
        (centred,) = self._kernel._centred(self._sample)
        total, _, trace = self._kernel._squared_norm(centred, self._coefficients, self._jobs)
        # trace − total is half of Σ wᵢ wⱼ ‖k(·, Xᵢ) − k(·, Xⱼ)‖², in which i = j adds nothing.
        return self._same_point * not_negative(trace - total, trace) / distinct

    def error_bound(self, confidence: float = 0.95, *, kernel_bound: float | None = None) -> float:
        """A number that ‖m̂ − m‖ stays below with at least this probability, for any n.

        ‖m̂ − m‖ is the worst error of a sample mean over all f with ‖f‖ ≤ 1 (Corollary 8.4). By
        Theorem 8.3 its expectation is at most √(C/n), where C ≥ k(x, x) wherever X can fall.
        McDiarmid's inequality adds √(2 C log(1/δ) / n), and the 2 drops out if k is never negative.
        Give C as `kernel_bound` for Linear, Polynomial and your own kernels.
        """
        tail = -math.log1p(-as_confidence(confidence))
        if self._kernel._is_bounded:
            if kernel_bound is not None:
                raise ValueError(f"kernel_bound is not needed: it is 1 for {self._kernel!r}")
            return math.sqrt(self._same_point) * (1 + math.sqrt(tail))
        if kernel_bound is None:
            raise ValueError(
                f"kernel_bound is needed for {self._kernel!r}: give the largest k(x, x) that the "
                "distribution allows"
            )
        bound = as_number("kernel_bound", kernel_bound, positive=True)
        if (seen := self._kernel._diagonal(self._sample, self._jobs).max()) > bound * (1 + 1e-9):
            raise ValueError(
                f"kernel_bound is {bound:g}, but k(x, x) reaches {seen:g} in the sample"
            )
        return math.sqrt(bound * self._same_point) * (1 + math.sqrt(2 * tail))

    def _deviations(self, name: str, f: KernelExpansion) -> tuple[float, Floats]:
        """The mean of f(X), and a vector whose length is its standard deviation."""
        self._require_same_space(name, f)
        distinct = self._distinct_points("a covariance")
        values = f._at(self._sample)
        mean = _dot(values, self._coefficients)
        return mean, (values - mean) * np.sqrt(self._coefficients / distinct)

    def covariance(self, f: KernelExpansion, g: KernelExpansion | None = None) -> float:
        """An unbiased estimate of R(f, g) = Cov[f(X), g(X)] (Theorem 8.5). g defaults to f."""
        of_f = self._deviations("f", f)[1]
        return _dot(of_f, of_f if g is None or g is f else self._deviations("g", g)[1])

    def confidence_interval(self, f: KernelExpansion, confidence: float = 0.95) -> Interval:
        """The large-sample normal interval for E f(X), for an f chosen without this sample."""
        quantile = -NormalDist().inv_cdf((1 - as_confidence(confidence)) / 2)
        mean, deviations = self._deviations("f", f)
        radius = quantile * math.sqrt(_dot(deviations, deviations) * self._same_point)
        return Interval(mean - radius, mean + radius)

    def _limit_process(self, Y: ArrayLike) -> tuple[LimitProcess, tuple[int, ...]]:
        weights = self._coefficients / self._distinct_points("the limit law")
        queries, leading = self._queries(Y)
        mean = self._at(queries)
        return LimitProcess(self._kernel, self._sample, weights, queries, mean, self._jobs), leading

    def sample_limit(
        self, Y: ArrayLike, n_draws: int = 1000, random_state: RandomState = None
    ) -> Floats:
        """Draws, at the points Y, of the Gaussian process that √n (m̂ − m) tends to (Theorem 8.5).

        Its covariance is that of k(X, y) and k(X, y′) in the sample. The shape is (n_draws, ...).
        """
        n_draws, seed = as_count("n_draws", n_draws), as_seed(random_state)
        process, leading = self._limit_process(Y)
        out = allocate((n_draws, len(process.mean)))
        for draws, points, values in process.blocks(n_draws, seed):
            out[draws, points] = values
        return out.reshape(n_draws, *leading)

    def confidence_band(
        self,
        Y: ArrayLike,
        confidence: float = 0.95,
        n_draws: int = 2000,
        random_state: RandomState = None,
    ) -> Interval:
        """A large-sample band that holds m(y) at all the points Y at once, with this probability.

        It has one width, from the largest absolute value in each draw of the limit process. A width
        that followed the standard deviation would fail where few points are near y.
        """
        confidence = as_confidence(confidence)
        n_draws, seed = as_count("n_draws", n_draws), as_seed(random_state)
        rank = math.ceil(confidence * (n_draws + 1))
        if rank > n_draws:
            raise ValueError(f"n_draws is {n_draws}, too few for a confidence of {confidence}")
        process, leading = self._limit_process(Y)
        largest = allocate((n_draws,))
        largest.fill(0)
        for draws, _, values in process.blocks(n_draws, seed):
            np.maximum(largest[draws], np.abs(values, out=values).max(1), out=largest[draws])
        radius = np.partition(largest, rank - 1)[rank - 1] * math.sqrt(self._same_point)
        mean = process.mean.reshape(leading)
        return Interval(mean - radius, mean + radius)


def _dot(a: Floats, b: Floats) -> float:
    """Not BLAS, whose sum depends on its threads."""
    total = float(np.einsum("i,i->", a, b))
    require_in_range(total)
    return total
