"""What every kernel does: reads points, and has the core add up its values."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Reals, allocate, as_reals, column_names, require_columns
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from .sample import Sample, require_alike

if TYPE_CHECKING:
    from .._core.embeddings import Recipe


class SquaredNorm(NamedTuple):
    """Σ aᵢ aⱼ k(xᵢ, xⱼ) over all pairs and over i ≠ j, and Σ aᵢ k(xᵢ, xᵢ)."""

    total: float
    off_diagonal: float
    trace: float


def not_negative(value: float, size: float) -> float:
    """A squared length, made from terms of this size, that rounding may have left below zero."""
    if value < -1e-6 * size:
        raise ValueError(f"kernel is not positive definite: a squared norm came out as {value:.3g}")
    return max(value, 0.0)


def require_in_range(values: ArrayLike) -> None:
    if not np.isfinite(values).all():
        raise ValueError(
            "the kernel's values, or their sums, are outside the range of float64; "
            "rescale the points"
        )


def require_sample_columns(X: ArrayLike, Y: ArrayLike) -> None:
    require_columns("Y", column_names(Y, may_be_row=False), column_names(X, may_be_row=False))


@dataclass(frozen=True)
class Kernel(Stored, ABC):
    """A positive-definite kernel. It cannot be changed, and is compared by its parameters."""

    _is_bounded: ClassVar[bool] = False  # Whether 0 ≤ k ≤ 1.
    _least_size: ClassVar[float] = 0.0  # As in Sample.

    def __call__(
        self, X: ArrayLike, Y: ArrayLike | None = None, *, n_jobs: int | None = -1
    ) -> Floats:
        """The Gram matrix k(Xᵢ, Yⱼ), of shape (len(X), len(Y)). Y defaults to X."""
        jobs = Jobs(n_jobs)
        samples = [self._sample("X", X, jobs)] if Y is None else self._samples(X, Y, jobs)
        x, y = samples[0], samples[-1]
        out = allocate((len(x.rows), len(y.rows)))
        return self._for(jobs, *samples)._gram(x, y, out, jobs)

    def for_sample(
        self, X: ArrayLike, Y: ArrayLike | None = None, *, n_jobs: int | None = -1
    ) -> Self:
        """This kernel, with a missing σ set to the median distance within X, or X and Y pooled."""
        jobs = Jobs(n_jobs)
        samples = [self._sample("X", X, jobs)] if Y is None else self._samples(X, Y, jobs)
        return self._for(jobs, *samples)

    def _for(self, jobs: Jobs, *samples: Sample) -> Self:
        return self

    def _restore(self, state: State) -> None:
        checked = type(self)(**{field.name: state[field.name] for field in fields(self)})
        vars(self).update(vars(checked))

    @abstractmethod
    def _recipe(self, shape: tuple[int, ...], jobs: Jobs) -> Recipe:
        """This kernel as the core takes it, for points of this shape."""

    def _jobs(self, jobs: Jobs) -> Jobs:
        return jobs

    # Reading points

    def _row_length(self, shape: tuple[int, ...]) -> int:
        return math.prod(shape)

    def _point_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        if len(shape) > 2:
            raise ValueError(
                f"{name} must have shape (n, d) or (n,) for {type(self).__name__}; got {shape}. "
                "For SPD matrices, use kernels.LogEuclidean"
            )
        return shape[1:] or (1,)

    def _rows(self, name: str, array: Reals, shape: tuple[int, ...], jobs: Jobs) -> Floats:
        rows = np.asarray(array, np.float64, order="C")
        _core.functions.require_finite(name, rows, 0, jobs)
        return rows.reshape(-1, self._row_length(shape))

    def _sample(self, name: str, value: ArrayLike, jobs: Jobs) -> Sample:
        """The rows may be the caller's own memory."""
        array = as_reals(name, value)
        if array.ndim == 0:
            raise ValueError(f"{name} must be an array with one entry for each point; got a number")
        if array.size == 0:
            raise ValueError(f"{name} is empty: its shape is {array.shape}")
        shape = self._point_shape(name, array.shape)
        epsilon = float(np.finfo(array.dtype).eps)
        return Sample(self._rows(name, array, shape, jobs), shape, epsilon, self._least_size)

    def _samples(self, X: ArrayLike, Y: ArrayLike, jobs: Jobs) -> list[Sample]:
        require_sample_columns(X, Y)
        x, y = self._sample("X", X, jobs), self._sample("Y", Y, jobs)
        require_alike("Y", y, "X", x)
        return [x, y]

    def _queries(
        self, value: ArrayLike, shape: tuple[int, ...], jobs: Jobs
    ) -> tuple[Sample, tuple[int, ...]]:
        """Any array of points of this shape, and its leading axes."""
        array = as_reals("Y", value)
        if shape == (1,) and array.ndim < 2:
            leading = array.shape
        elif array.shape[-len(shape) :] == shape:
            leading = array.shape[: -len(shape)]
        else:
            raise ValueError(
                f"Y must have shape (..., {', '.join(map(str, shape))}), like the sample's points; "
                f"got {array.shape}"
            )
        return Sample(self._rows("Y", array, shape, jobs), shape), leading

    # Sums, with coefficients a on the points x and b on the points y

    def _centred(self, *samples: Sample) -> tuple[Sample, ...]:
        """The points, moved where distances between kernel means keep the most digits."""
        return samples

    def _gram(self, x: Sample, y: Sample, out: Floats, jobs: Jobs) -> Floats:
        recipe = self._recipe(x.shape, jobs)
        _core.embeddings.gram_matrix(recipe, x.rows, y.rows, out, self._jobs(jobs))
        if not self._is_bounded:
            require_in_range(out)
        return out

    def _diagonal(self, x: Sample, jobs: Jobs) -> Floats:
        blocks = (x.part(slice(start, start + 64)) for start in range(0, len(x.rows), 64))
        grams = (self._gram(each, each, np.empty((len(each.rows),) * 2), jobs) for each in blocks)
        return np.concatenate([gram.diagonal().copy() for gram in grams])

    def _evaluate(self, x: Sample, a: Floats, y: Sample, jobs: Jobs) -> Floats:
        out = allocate((len(y.rows),))
        if len(out):
            recipe = self._recipe(x.shape, jobs)
            _core.embeddings.evaluate(recipe, x.rows, a, y.rows, out, self._jobs(jobs))
            require_in_range(out)
        return out

    def _inner(self, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs) -> float:
        recipe = self._recipe(x.shape, jobs)
        inner = _core.embeddings.inner_product(recipe, x.rows, a, y.rows, b, self._jobs(jobs))
        require_in_range(inner)
        return inner

    def _squared_norm(self, x: Sample, a: Floats, jobs: Jobs) -> SquaredNorm:
        recipe = self._recipe(x.shape, jobs)
        norm = _core.embeddings.squared_norm(recipe, x.rows, a, self._jobs(jobs))
        require_in_range(norm)
        return SquaredNorm(*norm)

    def _compare(
        self, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs
    ) -> tuple[SquaredNorm, SquaredNorm, float]:
        """Both norms and the inner product, for a distance: the space's origin may be moved."""
        recipe, jobs = self._recipe(x.shape, jobs), self._jobs(jobs)
        of_x, of_y, across = _core.embeddings.compare(recipe, x.rows, a, y.rows, b, jobs)
        require_in_range((*of_x, *of_y, across))
        return SquaredNorm(*of_x), SquaredNorm(*of_y), across

    def _permuted(self, pooled: Sample, first: int, seed: int, out: Floats, jobs: Jobs) -> float:
        """Writes MMD² as observed and then under permutations; returns the rounding error."""
        recipe, jobs = self._recipe(pooled.shape, jobs), self._jobs(jobs)
        rows = self._centred(pooled)[0].rows
        rounding = _core.embeddings.permuted_mmd2(recipe, rows, first, seed, out, jobs)
        require_in_range(out)
        return rounding
