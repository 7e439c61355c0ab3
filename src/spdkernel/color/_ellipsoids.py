"""Batches of tolerance ellipses and ellipsoids."""

from __future__ import annotations

import math
import operator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import (
    Floats,
    allocate,
    as_finite,
    as_matrices,
    as_number,
    as_positive,
    as_reals,
    common_shape,
    first,
)
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from ._checks import as_points
from ._planes import Plane, basis

_TIE = 1e-10  # A distance this share beyond the radius is still on the limit.


class Ellipsoids(Stored):
    """The sets {x : (x − center)ᵀ matrix (x − center) ≤ radius²}, in two or three dimensions.

    `centers` (..., p), `matrices` (..., p, p) and `radius` (...) broadcast to one `shape`, and are
    kept as read-only copies. The batch is indexed like an array. Wherever lightness, chroma or hue
    is named, three coordinates mean L*, a*, b*, and two mean a*, b*.
    """

    _is_tilted = False  # Whether these are ellipses in a plane of CIELAB other than a*b*.

    def __init__(
        self, centers: ArrayLike, matrices: ArrayLike, radius: ArrayLike = 1.0, *, n_jobs: int = -1
    ) -> None:
        centers = as_points("centers", centers, 2, 3)
        matrices = as_matrices("matrices", matrices)
        p = centers.shape[-1]
        if matrices.shape[-1] != p:
            raise ValueError(
                f"matrices must have shape (..., {p}, {p}) to suit centers; got {matrices.shape}"
            )
        checked = allocate(matrices.shape)
        _core.color.copy_definite("matrices", matrices, checked, Jobs(n_jobs))
        radius = _as_radius(radius)
        self._hold(as_finite("centers", centers).copy(), checked, radius, n_jobs)

    def _hold(self, centers: Floats, matrices: Floats, radius: Floats, n_jobs: int) -> Ellipsoids:
        """Takes arrays that are checked already, and that no caller can change."""
        shapes = {"centers": centers.shape[:-1], "matrices": matrices.shape[:-2]}
        self.shape = common_shape(**shapes, **({"radius": radius.shape} if radius.ndim else {}))
        self.dimension: int = centers.shape[-1]
        self.centers = _frozen(centers, (*self.shape, self.dimension))
        self.matrices = _frozen(matrices, (*self.centers.shape, self.dimension))
        self.radius = _frozen(radius, self.shape)
        self.n_jobs = n_jobs
        return self

    @classmethod
    def from_axes(
        cls,
        centers: ArrayLike,
        semi_axes: ArrayLike,
        angle: ArrayLike | None = None,
        *,
        directions: ArrayLike | None = None,
        radius: ArrayLike = 1.0,
        n_jobs: int = -1,
    ) -> Ellipsoids:
        """Builds ellipsoids from `semi_axes` (..., p), which need not be in order of length.

        The first semi-axis lies at `angle` (...) degrees from +a* towards +b*, the second across
        it, and a third along L*. For any other orientation give `directions` (..., p, p) instead,
        whose orthonormal columns go with the semi-axes. With neither, the angle is 0.
        """
        centers = as_finite("centers", as_points("centers", centers, 2, 3)).copy()
        p = centers.shape[-1]
        semi_axes = as_positive("semi_axes", as_points("semi_axes", semi_axes, p))
        radius = _as_radius(radius)
        if directions is None:
            frames = _turned(as_finite("angle", 0.0 if angle is None else angle), p)
        elif angle is not None:
            raise ValueError("give angle or directions, not both")
        elif (frames := as_finite("directions", directions)).shape[-2:] != (p, p):
            raise ValueError(f"directions must have shape (..., {p}, {p}); got {frames.shape}")
        shape = common_shape(
            semi_axes=semi_axes.shape[:-1],
            radius=radius.shape,
            **{"angle" if directions is None else "directions": frames.shape[:-2]},
        )
        matrices = allocate((*shape, p, p))
        _core.color.from_axes(semi_axes, frames, radius, matrices, Jobs(n_jobs))
        return cls.__new__(cls)._hold(centers, matrices, radius, n_jobs)

    @cached_property
    def _eigenpairs(self) -> tuple[Floats, Floats]:
        values, vectors = allocate(self.centers.shape), allocate(self.matrices.shape)
        jobs = Jobs(self.n_jobs)
        _core.functions.eigenpairs("matrices", self.matrices, False, values, vectors, jobs)
        return values, _frozen(vectors, vectors.shape)

    @property
    def semi_axes(self) -> Floats:
        """The lengths radius/√λ, longest first: (..., p)."""
        with np.errstate(over="ignore", under="ignore"):
            lengths = np.sqrt(self._eigenpairs[0])
            return _in_range("semi_axes", np.divide(self.radius[..., None], lengths, out=lengths))

    @property
    def directions(self) -> Floats:
        """Unit vectors along the semi-axes, as columns and with arbitrary signs: (..., p, p)."""
        return self._eigenpairs[1]

    @property
    def angle(self) -> Floats:
        """The major axis's angle from +a* towards +b*, in degrees on [0, 180); 0 for a circle.

        In three dimensions it is that of the section by the a*b* plane.
        """
        P = self.matrices
        skew, gap = P[..., -1, -2], 0.5 * (P[..., -1, -1] - P[..., -2, -2])
        is_oval = np.maximum(np.abs(skew), np.abs(gap)) > 1e-14 * P[..., -1, -1]
        half = np.arctan2(skew, gap) * (-90 / np.pi) * is_oval
        angle: Floats = half + 180.0 * (half < -1e-13)  # Anything nearer zero would round to 180.
        return np.abs(angle)

    @property
    def volume(self) -> Floats:
        """The volume, or in two dimensions the area: (...)."""
        axes = self.semi_axes
        with np.errstate(over="ignore", under="ignore"):
            area = np.pi * axes[..., 0] * axes[..., -1]
            return _in_range("volume", area if self.dimension == 2 else 4 / 3 * area * axes[..., 1])

    def distance(self, samples: ArrayLike) -> Floats:
        """√(dᵀ matrix d) for d = sample − center. `samples` (..., p) broadcast with the batch."""
        samples = as_points("samples", samples, self.dimension)
        out = allocate(common_shape(ellipsoids=self.shape, samples=samples.shape[:-1]))
        _core.color.distances(self.matrices, self.centers, samples, out, Jobs(self.n_jobs))
        return out[()]

    def contains(self, samples: ArrayLike) -> NDArray[np.bool_]:
        """Pass or fail: whether each sample's `distance` is at most the radius, within rounding."""
        return self.distance(samples) * (1 - _TIE) <= self.radius

    def __contains__(self, sample: object) -> bool:
        raise TypeError("use Ellipsoids.contains(samples), which gives a verdict for each")

    def tolerances(self) -> Floats:
        """The ΔL*, ΔC* and ΔH* that each reach the surface when the other two are zero: (..., 3).

        In two dimensions, ΔC* and ΔH*. Steps are straight, and a neutral centre has hue 0.
        """
        if self._is_tilted:
            raise ValueError(
                "these ellipses are not in the a*b* plane; take tolerances() of their ellipsoids"
            )
        out = allocate(self.centers.shape)
        _core.color.tolerances(self.matrices, self.centers, self.radius, out, Jobs(self.n_jobs))
        return out

    def section(self, plane: Plane = "ab") -> Ellipsoids:
        """The ellipses in which a plane through each centre cuts the ellipsoids.

        `plane` names the result's two coordinates: letters of "Lab" or "LCH", such as "ab" or
        "CL"; two axis numbers; or two orthonormal vectors.
        """
        return self._in_plane(plane, image=False)

    def projection(self, plane: Plane = "ab") -> Ellipsoids:
        """The ellipsoids' shadows on a plane, named as for `section`. They enclose the sections."""
        return self._in_plane(plane, image=True)

    def transport(self, centers: ArrayLike, jacobian: ArrayLike) -> Ellipsoids:
        """The ellipsoids in another space, to first order: their matrices are (J P⁻¹ Jᵀ)⁻¹.

        `centers` (..., k) are the centres in that space, and `jacobian` (..., k, p) holds
        ∂new[i]/∂old[j] there. With k = 2 and p = 3, the result is the shadow.
        """
        centers = as_points("centers", centers, *range(2, self.dimension + 1))
        jacobian = as_reals("jacobian", jacobian)
        k, p = centers.shape[-1], self.dimension
        if jacobian.shape[-2:] != (k, p):
            raise ValueError(f"jacobian must have shape (..., {k}, {p}); got {jacobian.shape}")
        return self._mapped(as_finite("centers", centers).copy(), "jacobian", jacobian, image=True)

    def boundary(self, count: int = 73) -> Floats:
        """Surface points: closed curves (..., count, 2), or meshes (..., count, count, 3)."""
        if operator.index(count) < 3:
            raise ValueError(f"count is {count}; it must be at least 3")
        p = self.dimension
        out = allocate((*self.shape, count ** (p - 1), p))
        turn = np.linspace(0, 2 * np.pi, count)
        unit = [np.cos(turn), np.sin(turn)]
        if p == 3:
            tilt = turn[:, None] / 2
            unit = [np.cos(tilt) * np.ones(count), *(np.sin(tilt) * each for each in unit)]
        # With a coordinate of one, a single product both stretches and moves the unit sphere.
        sphere = np.stack([*unit, np.ones_like(unit[0])], axis=-1)
        axes = self.directions.mT * self.semi_axes[..., None]
        frames = np.concatenate([axes, self.centers[..., None, :]], axis=-2)
        np.matmul(sphere.reshape(-1, p + 1), frames, out=out)
        return out.reshape(*self.shape, *sphere.shape[:-1], p)

    def _in_plane(self, plane: Plane, image: bool) -> Ellipsoids:
        if self.dimension != 3:
            raise ValueError("these are ellipses already: only ellipsoids have a plane to choose")
        rows = basis(plane, self.centers)
        if rows.ndim == 2:
            centers = self.centers @ np.ascontiguousarray(rows.T)
        else:
            centers = np.einsum("...ij,...j->...i", rows, self.centers)
        ellipses = self._mapped(centers, "plane", rows, image)
        ellipses._is_tilted = "L" in plane if isinstance(plane, str) else bool(rows[:, 0].any())
        return ellipses

    def _mapped(self, centers: Floats, name: str, maps: Any, image: bool) -> Ellipsoids:
        leading = maps.shape[:-2] or self.shape
        shape = common_shape(ellipsoids=self.shape, **{name: leading})
        out = allocate((*shape, maps.shape[-2], maps.shape[-2]))
        _core.color.map_ellipsoids(self.matrices, name, maps, image, out, Jobs(self.n_jobs))
        return Ellipsoids.__new__(Ellipsoids)._hold(centers, out, self.radius, self.n_jobs)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single ellipsoid has no length")
        return self.shape[0]

    def __getitem__(self, key: Any) -> Ellipsoids:
        key, whole = key if isinstance(key, tuple) else (key,), slice(None)
        radius = np.asarray(self.radius[key])
        centers, matrices = self.centers[*key, whole], self.matrices[*key, whole, whole]
        part = Ellipsoids.__new__(Ellipsoids)._hold(centers, matrices, radius, self.n_jobs)
        part._is_tilted = self._is_tilted
        return part

    def __repr__(self) -> str:
        return f"<{math.prod(self.shape)} Ellipsoids in {self.dimension}-D, shape {self.shape}>"

    def _state(self) -> State:
        names = "centers", "matrices", "radius", "n_jobs", "_is_tilted"
        return {name: getattr(self, name) for name in names}

    def _restore(self, state: State) -> None:
        self._hold(state["centers"], state["matrices"], state["radius"], state["n_jobs"])
        self._is_tilted = state["_is_tilted"]


def _as_radius(value: ArrayLike) -> Floats:
    if isinstance(value, float):
        return np.array(as_number("radius", value, positive=True))
    return as_positive("radius", value).copy()


def _frozen(array: Floats, shape: tuple[int, ...]) -> Floats:
    if array.ndim == 0:  # A tenth of the time of broadcast_to, which small batches would notice.
        array = np.ndarray(shape, np.float64, array, strides=(0,) * len(shape))
    elif array.shape != shape:
        return np.broadcast_to(array, shape)
    array.flags.writeable = False
    return array


def _turned(degrees: Floats, p: int) -> Floats:
    """Frames whose first two columns are turned in the a*b* plane, and whose third is L*."""
    frames, radians = np.zeros((*degrees.shape, p, p)), np.radians(degrees)
    frames[..., -2, 0] = frames[..., -1, 1] = np.cos(radians)
    frames[..., -1, 0] = sine = np.sin(radians)
    frames[..., -2, 1] = -sine
    frames[..., 0, 2:] = 1
    return frames


def _in_range(name: str, values: Floats) -> Floats:
    tiny = np.finfo(np.float64).tiny
    if values.size and not tiny <= values.min() <= values.max() < np.inf:
        label, _ = first(name, np.asarray((values < tiny) | (values == np.inf)))
        raise ValueError(f"{label} lies outside the range of float64; rescale the ellipsoids")
    return values
