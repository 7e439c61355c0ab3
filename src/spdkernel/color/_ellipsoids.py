"""The geometry of tolerance ellipses and ellipsoids."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import (
    Floats,
    allocate,
    as_finite,
    as_matrices,
    as_number,
    as_reals,
    common_shape,
)
from .._support.jobs import Jobs
from . import _axes, _components
from ._batch import Batch, as_radius, frozen
from ._checks import as_points
from ._jacobian import Conversion, linearise
from ._planes import Plane, basis
from ._space import UNNAMED, space_of

_TIE = 1e-10  # A distance this share beyond the radius is still on the limit.
_LIMITS = "intercepts", "inscribed", "bounding"  # In the order of the core's `Limit`.


class Ellipsoids(Batch):
    """The sets {x : (x − center)ᵀ matrix (x − center) ≤ radius²}, in two or three dimensions.

    `centers` (..., p), `matrices` (..., p, p) and `radius` (...) broadcast to one `shape`, and are
    kept as read-only copies. The batch is indexed like an array, and an estimator's `fit` takes it
    in place of X and P.

    `coordinates` names the axes, as in "xy" or "RGB". By default they are L*, a*, b*, or a*, b*,
    unless the centres' column names or a scale of 0 to 1 show that they are not.
    """

    @classmethod
    def from_axes(
        cls,
        centers: ArrayLike,
        semi_axes: ArrayLike,
        angle: ArrayLike | None = None,
        *,
        directions: ArrayLike | None = None,
        radius: ArrayLike = 1.0,
        **options: Any,
    ) -> Ellipsoids:
        """Builds ellipsoids from `semi_axes` (..., p), which need not be in order of length.

        The first semi-axis lies at `angle` (...) degrees from +a* towards +b*, the second across
        it, and a third along L*. For any other orientation give `directions` (..., p, p) instead,
        whose orthonormal columns go with the semi-axes. With neither, the angle is 0.
        `options` are the constructor's `coordinates` and `n_jobs`.
        """
        p, radius = as_points("centers", centers, 2, 3).shape[-1], as_radius(radius)
        matrices = _axes.matrices_from_axes(semi_axes, angle, directions, radius, p)
        return cls(centers, matrices, radius, **options)

    @classmethod
    def from_covariances(
        cls,
        centers: ArrayLike,
        covariances: ArrayLike,
        radius: ArrayLike | None = None,
        *,
        level: float | None = None,
        **options: Any,
    ) -> Ellipsoids:
        """The ellipsoids of `covariances` (..., p, p), whose `distance` is Mahalanobis's.

        They reach `radius` standard deviations, 1 by default. Or they hold the share `level` of a
        normal distribution, which needs SciPy. `options` are as for `from_axes`.
        """
        covariances = as_matrices("covariances", covariances)
        as_points("centers", centers, covariances.shape[-1])
        if level is not None:
            if radius is not None:
                raise ValueError("give radius or level, not both")
            if not 0 < as_number("level", level) < 1:
                raise ValueError(f"level is {level:g}; it must lie between 0 and 1")
            from scipy.special import chdtri

            radius = math.sqrt(chdtri(covariances.shape[-1], 1 - level))
        matrices, jobs = allocate(covariances.shape), Jobs(options.get("n_jobs", -1))
        _core.functions.powers("covariances", covariances, -1.0, matrices, jobs)
        return cls(centers, matrices, 1.0 if radius is None else radius, **options)

    @cached_property
    def _eigenpairs(self) -> tuple[Floats, Floats]:
        values, vectors = allocate(self.centers.shape), allocate(self.matrices.shape)
        jobs = Jobs(self.n_jobs)
        _core.functions.eigenpairs("matrices", self.matrices, values, vectors, jobs)
        return values, frozen(vectors, vectors.shape)

    @property
    def semi_axes(self) -> Floats:
        """The lengths radius/√λ, longest first: (..., p)."""
        lengths = np.sqrt(self._eigenpairs[0])
        return np.divide(self.radius[..., None], lengths, out=lengths)

    @property
    def directions(self) -> Floats:
        """Unit vectors along the semi-axes, as columns and with arbitrary signs: (..., p, p)."""
        return self._eigenpairs[1]

    @property
    def angle(self) -> Floats:
        """The major axis's angle from +a* towards +b*, in degrees on [0, 180); 0 for a circle.

        In three dimensions it is that of the section by the a*b* plane.
        """
        return _axes.major_angle(self.matrices)

    @property
    def volume(self) -> Floats:
        """The volume, or in two dimensions the area: (...)."""
        axes = self.semi_axes
        area = np.pi * axes[..., 0] * axes[..., -1]
        return area if self.dimension == 2 else 4 / 3 * area * axes[..., 1]

    def boundary(self, count: int = 73) -> Floats:
        """Surface points: closed curves (..., count, 2), or meshes (..., count, count, 3)."""
        if operator.index(count) < 3:
            raise ValueError(f"count is {count}; it must be at least 3")
        return _axes.surface(self.centers, self.semi_axes, self.directions, count)

    def distance(self, samples: ArrayLike) -> Floats:
        """√(dᵀ matrix d) for d = sample − center. `samples` (..., p) broadcast with the batch."""
        samples = self._space.points("samples", samples)
        out = allocate(common_shape(ellipsoids=self.shape, samples=samples.shape[:-1]))
        _core.color.distances(self.matrices, self.centers, samples, out, Jobs(self.n_jobs))
        return out[()]

    def contains(self, samples: ArrayLike) -> NDArray[np.bool_]:
        """Pass or fail: whether each sample's `distance` is at most the radius, within rounding."""
        return self.distance(samples) * (1 - _TIE) <= self.radius

    def __contains__(self, sample: object) -> bool:
        raise TypeError("use Ellipsoids.contains(samples), which gives a verdict for each")

    def components(self, samples: ArrayLike) -> Floats:
        """The CIE's signed ΔL*, ΔC* and ΔH* from the centre to each sample: (..., p)."""
        return _components.components(self.centers, self._colors("components()", samples))

    def blame(self, samples: ArrayLike) -> NDArray[np.str_]:
        """Which of a sample's `components`, alone, is at the greatest distance: "L", "C" or "H".

        It is "" for a sample that equals the centre.
        """
        samples = self._colors("blame()", samples)
        return _components.largest_component(self.centers, self.matrices, samples)

    def _colors(self, action: str, samples: ArrayLike) -> Floats:
        self._space.require_cielab(action, plain=True)
        samples = as_finite("samples", self._space.points("samples", samples))
        common_shape(ellipsoids=self.shape, samples=samples.shape[:-1])
        return samples

    def tolerances(self) -> Floats:
        """The ΔL*, ΔC* and ΔH* that each reach the surface when the other two are zero: (..., 3).

        In two dimensions, ΔC* and ΔH*. Steps are straight, and a neutral centre has hue 0.
        """
        self._space.require_cielab("tolerances()")
        return self._limits("intercepts", turn_with_hue=True)

    def box(
        self,
        kind: Literal["inscribed", "bounding"] = "inscribed",
        axes: Literal["LCH", "Lab"] | None = None,
    ) -> Floats:
        """The ± limits of a box about each centre, for a specification sheet: (..., p).

        All that is inside the "inscribed" box passes: it is `tolerances()`, shrunk alike until
        its corners fit. All that is outside the "bounding" box fails. In CIELAB the `axes` are
        "LCH" by default, or "Lab"; in any other space they are its own coordinates.
        """
        if kind not in _LIMITS[1:]:
            raise ValueError(f'kind must be "inscribed" or "bounding"; got {kind!r}')
        if axes not in (None, "LCH", "Lab"):
            raise ValueError(f'axes must be "LCH" or "Lab"; got {axes!r}')
        if axes:
            self._space.require_cielab(f'axes="{axes}"', plain=axes == "Lab")
        return self._limits(kind, turn_with_hue=self.is_cielab and axes != "Lab")

    def _limits(self, kind: str, turn_with_hue: bool) -> Floats:
        out, sets = allocate(self.centers.shape), (self.matrices, self.centers, self.radius)
        _core.color.limits(*sets, _LIMITS.index(kind), turn_with_hue, out, Jobs(self.n_jobs))
        return out

    def section(self, plane: Plane = None) -> Ellipsoids:
        """The ellipses in which a plane through each centre cuts the ellipsoids.

        `plane` names the result's two coordinates, by default the last two: letters of "Lab" or
        "LCH", such as "CL"; two of `coordinates`; two axis numbers; or two orthonormal vectors.
        """
        return self._in_plane(plane, image=False)

    def projection(self, plane: Plane = None) -> Ellipsoids:
        """The ellipsoids' shadows on a plane, named as for `section`. They enclose the sections."""
        return self._in_plane(plane, image=True)

    def convert(self, function: Conversion, coordinates: Sequence[str] | None = None) -> Ellipsoids:
        """The ellipsoids in the space to which `function` takes colours (n, p), to first order.

        If it gives two coordinates for three, the result is the shadow. `coordinates` names them.
        """
        sizes = self._limits("intercepts", turn_with_hue=False)
        return self.transport(*linearise(function, self.centers, sizes), coordinates)

    def transport(
        self, centers: ArrayLike, jacobian: ArrayLike, coordinates: Sequence[str] | None = None
    ) -> Ellipsoids:
        """As `convert`, given the Jacobian J: the new matrices are (J P⁻¹ Jᵀ)⁻¹.

        `centers` (..., k) are the centres in the new space, and `jacobian` (..., k, p) holds
        ∂new[i]/∂old[j] there. What leaves CIELAB is not CIELAB, unless `coordinates` says so.
        """
        points = as_finite("centers", as_points("centers", centers, *range(2, self.dimension + 1)))
        jacobian = as_reals("jacobian", jacobian)
        k, p = points.shape[-1], self.dimension
        if jacobian.shape[-2:] != (k, p):
            raise ValueError(f"jacobian must have shape (..., {k}, {p}); got {jacobian.shape}")
        if coordinates is None and self.is_cielab:
            coordinates = UNNAMED[:k]
        matrices = self._mapped("jacobian", jacobian, image=True)
        space = space_of(centers, coordinates, points, matrices, self.radius)
        return self._derived(points.copy(), matrices, self.radius, space)

    def _in_plane(self, plane: Plane, image: bool) -> Ellipsoids:
        if self.dimension != 3:
            raise ValueError("these are ellipses already: only ellipsoids have a plane to choose")
        rows, space = basis(plane, self.centers, self._space)
        if rows.ndim == 2:
            centers = self.centers @ np.ascontiguousarray(rows.T)
        else:
            centers = np.einsum("...ij,...j->...i", rows, self.centers)
        return self._derived(centers, self._mapped("plane", rows, image), self.radius, space)

    def _mapped(self, name: str, maps: Any, image: bool) -> Floats:
        shape = common_shape(ellipsoids=self.shape, **{name: maps.shape[:-2] or self.shape})
        out = allocate((*shape, maps.shape[-2], maps.shape[-2]))
        _core.color.map_ellipsoids(self.matrices, name, maps, image, out, Jobs(self.n_jobs))
        return out
