"""What `Ellipsoids` holds, and how it is checked, indexed, joined and stored."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._matrices.definite import as_definite
from .._support.arrays import (
    Floats,
    as_finite,
    as_matrices,
    as_positive,
    common_shape,
    first,
)
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from ._checks import as_points
from ._space import UNNAMED, Space, by_scale, named, space_of


class Batch(Stored):
    def __init__(
        self,
        centers: ArrayLike,
        matrices: ArrayLike,
        radius: ArrayLike = 1.0,
        *,
        coordinates: Sequence[str] | None = None,
        n_jobs: int | None = -1,
    ) -> None:
        self._check_and_hold(centers, matrices, radius, n_jobs)
        self._space = space_of(centers, coordinates, self.centers, self.matrices, self.radius)

    def _check_and_hold(
        self, centers: ArrayLike, matrices: ArrayLike, radius: ArrayLike, n_jobs: int | None
    ) -> None:
        centers = as_finite("centers", as_points("centers", centers, 2, 3)).copy()
        matrices, p = as_matrices("matrices", matrices), centers.shape[-1]
        if matrices.shape[-1] != p:
            raise ValueError(
                f"matrices must have shape (..., {p}, {p}) to suit centers; got {matrices.shape}"
            )
        checked = as_definite("matrices", matrices, Jobs(n_jobs))
        self._hold(centers, checked, as_radius(radius), n_jobs)

    def _hold(self, centers: Floats, matrices: Floats, radius: Floats, n_jobs: int | None) -> None:
        """Takes arrays that are checked already, and that no caller can change."""
        shapes = {"centers": centers.shape[:-1], "matrices": matrices.shape[:-2]}
        self.shape = common_shape(**shapes, **({"radius": radius.shape} if radius.ndim else {}))
        self.dimension: int = centers.shape[-1]
        self.centers = frozen(centers, (*self.shape, self.dimension))
        self.matrices = frozen(matrices, (*self.centers.shape, self.dimension))
        self.radius = frozen(radius, self.shape)
        self.n_jobs = n_jobs

    def _derived(self, centers: Floats, matrices: Floats, radius: Floats, space: Space) -> Self:
        result = object.__new__(type(self))
        result._hold(centers, matrices, radius, self.n_jobs)
        result._space = space
        return result

    @classmethod
    def concatenate(cls, batches: Iterable[Self]) -> Self:
        """Joins batches, or single ellipsoids, along the first axis. Each keeps its own radius."""
        parts = list(batches)
        if not parts:
            raise ValueError("batches is empty; give at least one Ellipsoids")
        for k, part in enumerate(parts):
            if not isinstance(part, cls):
                raise TypeError(f"batches[{k}] must be an Ellipsoids; got {type(part).__name__}")
            if (part.coordinates, part.shape[1:]) != (parts[0].coordinates, parts[0].shape[1:]):
                raise ValueError(f"batches[{k}], {part!r}, does not go with {parts[0]!r}")
        parts = [part if part.shape else part[None] for part in parts]
        centers, matrices, radius = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("centers", "matrices", "radius")
        )
        return parts[0]._derived(centers, matrices, radius, parts[0]._space)

    @property
    def coordinates(self) -> tuple[str, ...]:
        """The names of the axes."""
        return self._space.coordinates

    @property
    def is_cielab(self) -> bool:
        """Whether these lie in CIELAB or its a*b* plane, so that chroma and hue have a meaning."""
        return self._space.is_cielab

    def _as_samples(self) -> tuple[Floats, Floats]:
        """What an estimator is fitted to: centres (n, p), and matrices (n, p, p) for radius 1."""
        p, matrices = self.dimension, self.matrices / self.radius[..., None, None] ** 2
        return self.centers.reshape(-1, p), matrices.reshape(-1, p, p)

    @property
    def _columns(self) -> tuple[str, ...]:
        """The names against which an estimator fitted to these checks its queries' order."""
        return self._space.columns or self._space.headings

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single ellipsoid has no length")
        return self.shape[0]

    def __getitem__(self, key: Any) -> Self:
        key, whole = key if isinstance(key, tuple) else (key,), slice(None)
        radius = np.asarray(self.radius[key])
        centers, matrices = self.centers[*key, whole], self.matrices[*key, whole, whole]
        return self._derived(centers, matrices, radius, self._space)

    def __repr__(self) -> str:
        names = ", ".join(self.coordinates)
        return f"<{math.prod(self.shape)} Ellipsoids in {names}, shape {self.shape}>"

    def _state(self) -> State:
        names = "centers", "matrices", "radius", "n_jobs"
        return {name: getattr(self, name) for name in names} | self._space._asdict()

    def _from_format_1(self, state: State) -> State:
        space = by_scale(state["centers"], state["matrices"], state["radius"])
        return state | (Space(UNNAMED[:2], False) if state["_is_tilted"] else space)._asdict()

    def _restore(self, state: State) -> None:
        centers, matrices, radius = state["centers"], state["matrices"], state["radius"]
        if not centers.shape[:-1] == matrices.shape[:-2] == radius.shape:
            raise ValueError("its centers, matrices and radius differ in number")
        self._check_and_hold(centers, matrices, radius, state["n_jobs"])
        space = named(state["coordinates"], self.dimension, state["columns"])
        self._space = space._replace(is_cielab=bool(state["is_cielab"]))


def as_radius(value: ArrayLike) -> Floats:
    if isinstance(value, float) and 1e-50 <= value <= 1e50:
        return np.array(value)
    radius = as_positive("radius", value).copy()
    if (is_extreme := np.asarray((radius < 1e-50) | (radius > 1e50))).any():
        raise ValueError(f"{first('radius', is_extreme)[0]} must lie between 1e-50 and 1e50")
    return radius


def frozen(array: Floats, shape: tuple[int, ...]) -> Floats:
    if array.ndim == 0:  # A tenth of the time of broadcast_to, which small batches would notice.
        array = np.ndarray(shape, np.float64, array, strides=(0,) * len(shape))
    elif array.shape != shape:
        return np.broadcast_to(array, shape)
    array.flags.writeable = False
    return array
