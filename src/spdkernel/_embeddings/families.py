"""The kernels that the core computes pair by pair."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Reals, allocate, as_finite, as_number, as_positive
from .._support.jobs import Jobs
from .._support.storage import State
from .arguments import as_count
from .kernel import Kernel
from .sample import Sample, pool
from .scales import median_distance

if TYPE_CHECKING:
    from .._core.embeddings import Recipe

KernelLike = Kernel | Callable[[Floats, Floats], ArrayLike] | None


@dataclass(frozen=True)
class _Radial(Kernel):
    """A function of the distance between two points, in units of σ."""

    sigma: float | None = None

    _is_bounded: ClassVar[bool] = True
    _name: ClassVar[str]

    def __post_init__(self) -> None:
        if self.sigma is not None:
            vars(self)["sigma"] = sigma = as_number("sigma", self.sigma, positive=True)
            if not 1e-150 <= sigma <= 1e150:
                raise ValueError(f"sigma is {sigma:g}, and its square is out of range; rescale")

    def _for(self, jobs: Jobs, *samples: Sample) -> Self:
        if self.sigma is not None:
            return self
        return replace(self, sigma=median_distance(pool(*samples), self._name == "laplace", jobs))

    def _recipe(self, shape: tuple[int, ...], jobs: Jobs) -> tuple[str, *tuple[float, ...]]:
        assert self.sigma is not None
        return self._name, self.sigma


@dataclass(frozen=True, repr=False)
class Gaussian(_Radial):
    """exp(−‖x − y‖² / 2σ²): scikit-learn's `rbf_kernel` with gamma = 1/2σ².

    With `scales`, each column is first divided by its own number.
    """

    scales: tuple[float, ...] | None = field(default=None, kw_only=True)

    _name: ClassVar[str] = "gaussian"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scales is not None:
            scales = as_positive("scales", self.scales)
            if scales.ndim != 1:
                raise ValueError(f"scales must have one number a column; got shape {scales.shape}")
            vars(self)["scales"] = tuple(scales.tolist())

    def __repr__(self) -> str:
        scales = "" if self.scales is None else f", scales={self.scales}"
        return f"Gaussian(sigma={self.sigma}{scales})"

    def _from_format_1(self, state: State) -> State:
        return {**state, "scales": None}

    def _rows(self, name: str, array: Reals, shape: tuple[int, ...], jobs: Jobs) -> Floats:
        rows = super()._rows(name, array, shape, jobs)
        if self.scales is None:
            return rows
        if shape != (len(self.scales),):
            raise ValueError(f"{name} has {shape[0]} columns, and scales has {len(self.scales)}")
        return rows / self.scales


class Laplace(_Radial):
    """exp(−Σ |xₖ − yₖ| / σ): scikit-learn's `laplacian_kernel` with gamma = 1/σ.

    The default σ is the median of the same distance. For the Euclidean one, use `Matern(nu=0.5)`.
    """

    _name = "laplace"


@dataclass(frozen=True)
class Matern(_Radial):
    """The Matérn kernel 2^(1−ν) s^ν K_ν(s) / Γ(ν), with s = √(2ν) ‖x − y‖ / σ.

    ν is one of 0.5, 1.5, ..., 20.5, where this is exp(−s) times a polynomial: 1 for 0.5, 1 + s for
    1.5, and 1 + s + s²/3 for 2.5. σ is scikit-learn's `length_scale`.
    """

    nu: float = 1.5

    _name: ClassVar[str] = "matern"

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["nu"] = nu = as_number("nu", self.nu, positive=True)
        if nu % 1 != 0.5 or nu > 20.5:
            raise ValueError(
                f"nu must be one of 0.5, 1.5, ..., 20.5; got {nu:g}. "
                "For any other, pass your own function as the kernel"
            )

    def _recipe(self, shape: tuple[int, ...], jobs: Jobs) -> tuple[str, *tuple[float, ...]]:
        return *super()._recipe(shape, jobs), int(self.nu)


class LogEuclidean(_Radial):
    """exp(−‖log P − log Q‖² / 2σ²) in the Frobenius norm, for SPD matrices of shape (n, p, p).

    The same function of the affine-invariant distance would not be positive definite.
    """

    _name = "gaussian"
    _least_size = 1.0  # A relative error in P is an absolute one in log P.

    def _row_length(self, shape: tuple[int, ...]) -> int:
        return shape[0] * (shape[0] + 1) // 2

    def _point_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        if len(shape) != 3 or shape[1] != shape[2]:
            raise ValueError(f"{name} must have shape (n, p, p) for LogEuclidean; got {shape}")
        return shape[1:]

    def _rows(self, name: str, array: Reals, shape: tuple[int, ...], jobs: Jobs) -> Floats:
        logarithms = allocate(array.shape)
        _core.functions.logarithms(name, array, logarithms, jobs)
        entries, factors = _isometry(shape[0])
        rows = logarithms.reshape(-1, shape[0] ** 2).take(entries, axis=1)
        rows *= factors
        return rows


@functools.lru_cache(maxsize=8)
def _isometry(p: int) -> tuple[np.ndarray, Floats]:
    """The distinct entries of a symmetric matrix, and the factors that keep its Frobenius norm."""
    rows, columns = np.triu_indices(p)
    return rows * p + columns, np.where(rows == columns, 1.0, math.sqrt(2))


@dataclass(frozen=True)
class Polynomial(Kernel):
    """(scale x·y + offset)^degree. scikit-learn calls `scale` gamma, and `offset` coef0."""

    degree: int = 3
    offset: float = 1.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        vars(self).update(
            degree=as_count("degree", self.degree, 1000),
            offset=as_number("offset", self.offset),
            scale=as_number("scale", self.scale, positive=True),
        )
        if self.offset < 0:
            raise ValueError(f"offset is {self.offset:g}; a negative one is not positive definite")

    def _recipe(self, shape: tuple[int, ...], jobs: Jobs) -> Recipe:
        return "polynomial", self.degree, self.offset, self.scale


@dataclass(frozen=True)
class Custom(Kernel):
    """Your own symmetric, positive-definite kernel. A bare function is wrapped in this for you.

    `function(A, B)` gets two float64 arrays of at most 256 points each, and returns their Gram
    matrix. Points may have any shape, and numbers arrive as shape (n, 1). It runs on the calling
    thread.
    """

    function: Callable[[Floats, Floats], ArrayLike]

    def __post_init__(self) -> None:
        if not callable(self.function) or isinstance(self.function, type):
            raise TypeError(
                "kernel must be a kernel, such as kernels.Gaussian(1.0), or a function k(A, B); "
                f"got {self.function!r}"
            )

    def _point_shape(self, name: str, shape: tuple[int, ...]) -> tuple[int, ...]:
        return shape[1:] or (1,)

    def _jobs(self, jobs: Jobs) -> Jobs:
        return Jobs(1)

    def _recipe(self, shape: tuple[int, ...], jobs: Jobs) -> Recipe:
        def block(a: Floats, b: Floats) -> Floats:
            with jobs.confining():
                values = self.function(a.reshape(-1, *shape), b.reshape(-1, *shape))
            values = as_finite("kernel(A, B)", values)
            if values.shape != (len(a), len(b)):
                raise ValueError(
                    f"kernel(A, B) must have shape (len(A), len(B)) = {len(a), len(b)}; "
                    f"got {values.shape}"
                )
            return values

        return block


def as_kernel(kernel: KernelLike, X: Reals) -> Kernel:
    if kernel is None:
        return LogEuclidean() if X.ndim == 3 else Gaussian()
    return kernel if isinstance(kernel, Kernel) else Custom(kernel)
