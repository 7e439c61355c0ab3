"""Elements of a kernel's Hilbert space: finite sums of kernel sections."""

from __future__ import annotations

import math
import numbers
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, as_finite, as_number, as_reals, column_names, require_columns
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from .families import KernelLike, as_kernel
from .kernel import Kernel, SquaredNorm, not_negative
from .sample import Sample, pool, require_alike


class KernelExpansion(Stored):
    """The function f = Σ coefficientsᵢ k(·, Xᵢ).

    Such functions can be evaluated, added, subtracted and scaled, if their kernels are equal. They
    cannot be changed, and keep their own copy of the points.

    X has shape (n, d), (n,), or (n, p, p) for SPD matrices, and `coefficients` has shape (n,).
    `kernel` is as for `KernelMean`.
    """

    __array_ufunc__ = None  # So that a NumPy number times f is left to __rmul__.
    _columns: tuple[str, ...] | None = None  # Of X, if it was a data frame.

    def __init__(
        self,
        X: ArrayLike,
        coefficients: ArrayLike,
        kernel: KernelLike = None,
        *,
        n_jobs: int | None = -1,
    ) -> None:
        self._columns = column_names(X, may_be_row=False)
        X, jobs = as_reals("X", X), Jobs(n_jobs)
        kernel = as_kernel(kernel, X)
        sample = kernel._sample("X", X, jobs)
        coefficients = as_finite("coefficients", coefficients)
        if coefficients.shape != (len(X),):
            raise ValueError(
                f"coefficients must have shape ({len(X)},), one per point; got {coefficients.shape}"
            )
        self._set(kernel._for(jobs, sample), sample.apart_from(X), coefficients.copy(), n_jobs)

    def _set(
        self, kernel: Kernel, sample: Sample, coefficients: Floats, n_jobs: int | None
    ) -> Self:
        self._kernel, self._coefficients, self._n_jobs = kernel, coefficients, n_jobs
        self._rows, self._shape = sample.rows, sample.shape
        self._known_norm: SquaredNorm | None = None
        return self

    def _state(self) -> State:
        names = "_kernel", "_rows", "_shape", "_coefficients", "_columns", "_n_jobs"
        return {name: getattr(self, name) for name in names}

    def _restore(self, state: State) -> None:
        kernel, shape, n_jobs = state["_kernel"], tuple(state["_shape"]), state["_n_jobs"]
        rows = as_finite("X", state["_rows"])
        coefficients = as_finite("coefficients", state["_coefficients"])
        count = coefficients.size
        if not (
            rows.size
            and coefficients.shape == (count,)
            and rows.shape == (count, kernel._row_length(shape))
            and kernel._point_shape("X", (count, *shape)) == shape
        ):
            raise ValueError(
                f"its points of shape {shape} are held as {rows.shape}, with coefficients of shape "
                f"{coefficients.shape}"
            )
        sample = Sample(rows, shape)
        if kernel._for(Jobs(n_jobs), sample) is not kernel:
            raise ValueError("its kernel has no sigma")
        self._columns = state.get("_columns")
        self._set(kernel, sample, coefficients, n_jobs)

    @property
    def kernel(self) -> Kernel:
        """The kernel, with its σ settled."""
        return self._kernel

    @property
    def _sample(self) -> Sample:
        return Sample(self._rows, self._shape)

    @property
    def _jobs(self) -> Jobs:
        return Jobs(self._n_jobs)

    def __repr__(self) -> str:
        points = f"{len(self._rows)} points of shape {self._shape}"
        return f"<{type(self).__name__} of {points}, {self._kernel!r}>"

    def __call__(self, Y: ArrayLike) -> Floats:
        """The values at points of shape (..., d), or (..., p, p) for matrices: shape (...)."""
        queries, leading = self._queries(Y)
        return self._at(queries).reshape(leading)[()]

    def _queries(self, Y: ArrayLike) -> tuple[Sample, tuple[int, ...]]:
        require_columns("Y", column_names(Y), self._columns)
        return self._kernel._queries(Y, self._shape, self._jobs)

    def _at(self, queries: Sample) -> Floats:
        return self._kernel._evaluate(self._sample, self._coefficients, queries, self._jobs)

    def inner(self, other: KernelExpansion) -> float:
        """The inner product Σᵢⱼ aᵢ bⱼ k(Xᵢ, Yⱼ)."""
        if other is self:
            return self._squared_norm().total
        self._require_same_space("other", other)
        return self._kernel._inner(
            self._sample, self._coefficients, other._sample, other._coefficients, self._jobs
        )

    def norm(self) -> float:
        """The norm in the Hilbert space."""
        total, off_diagonal, _ = self._squared_norm()
        return math.sqrt(not_negative(total, abs(off_diagonal)))

    def distance(self, other: KernelExpansion) -> float:
        """The norm of `self - other`. Between two kernel means, it is the plug-in MMD."""
        self._require_same_space("other", other)
        return (self - other).norm()

    def _squared_norm(self) -> SquaredNorm:
        if self._known_norm is None:
            self._known_norm = self._kernel._squared_norm(
                self._sample, self._coefficients, self._jobs
            )
        return self._known_norm

    def _require_same_space(self, name: str, other: KernelExpansion) -> None:
        if not isinstance(other, KernelExpansion):
            raise TypeError(
                f"{name} must be a KernelMean or a KernelExpansion; got {type(other).__name__}"
            )
        if other._kernel != self._kernel:
            raise ValueError(
                f"different kernels cannot be mixed: {name} has {other._kernel!r}, not "
                f"{self._kernel!r}. Build one function with the other's .kernel"
            )
        require_alike(name, other._sample, "this function", self._sample)
        require_columns(name, other._columns, self._columns)

    def _with(self, sample: Sample, coefficients: Floats) -> KernelExpansion:
        blank = KernelExpansion.__new__(KernelExpansion)
        blank._columns = self._columns
        return blank._set(self._kernel, sample, coefficients, self._n_jobs)

    def _scaled(self, operation: np.ufunc, number: float) -> KernelExpansion:
        with np.errstate(all="ignore"):
            coefficients = operation(self._coefficients, as_number("the factor", number))
        if not np.isfinite(coefficients).all():
            raise ValueError(f"scaling by {number:g} takes a coefficient outside float64's range")
        return self._with(self._sample, coefficients)

    def __add__(self, other: KernelExpansion) -> KernelExpansion:
        if not isinstance(other, KernelExpansion):
            return NotImplemented
        self._require_same_space("the second term", other)
        coefficients = np.concatenate([self._coefficients, other._coefficients])
        return self._with(pool(self._sample, other._sample), coefficients)

    def __radd__(self, zero: int) -> KernelExpansion:
        """Lets `sum` start from 0."""
        return self if isinstance(zero, int) and zero == 0 else NotImplemented

    def __neg__(self) -> KernelExpansion:
        return self._with(self._sample, -self._coefficients)

    def __sub__(self, other: KernelExpansion) -> KernelExpansion:
        return self + -other if isinstance(other, KernelExpansion) else NotImplemented

    def __mul__(self, factor: float) -> KernelExpansion:
        if not isinstance(factor, numbers.Real):
            return NotImplemented
        return self._scaled(np.multiply, factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> KernelExpansion:
        if not isinstance(divisor, numbers.Real):
            return NotImplemented
        if divisor == 0:
            raise ZeroDivisionError("a kernel expansion cannot be divided by zero")
        return self._scaled(np.divide, divisor)
