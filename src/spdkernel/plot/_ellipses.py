"""Figures of `color.Ellipsoids`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cbook import normalize_kwargs
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba_array
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from numpy.typing import ArrayLike

from .._support.arrays import Floats, as_number
from ..color import Ellipsoids
from ..color._axes import surface
from ..color._planes import Plane, basis
from ..color._space import UNNAMED
from ._canvas import axes_or_new, screen_colors


def ellipses(
    field: Ellipsoids,
    plane: Plane = None,
    *,
    view: Literal["section", "projection"] = "section",
    magnification: float = 1.0,
    fill: bool = True,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws ellipses, or the sections or projections of ellipsoids, enlarged about their centres.

    `plane` is as for `Ellipsoids.section`, and is not used for ellipses. Those of CIELAB
    ellipsoids take their centre's colour. A note in a corner states the view and the magnification.
    `style` goes to Matplotlib's `PolyCollection`: `color`, `facecolor`,
    `edgecolor`, `linestyle`, `label` and so on.
    """
    _require_ellipsoids("field", field)
    magnification = as_number("magnification", magnification, positive=True)
    if view not in ("section", "projection"):
        raise ValueError(f'view must be "section" or "projection"; got {view!r}')
    flat = field if field.dimension == 2 else getattr(field, view)(plane)
    outlines: Any = _magnified(flat, magnification, 73)
    style = normalize_kwargs(style, PolyCollection)
    color = style.pop("color", _own_colors(field))
    defaults = {"facecolor": color if fill else "none", "edgecolor": "0.15" if fill else color}

    ax = axes_or_new(ax)
    ax.add_collection(PolyCollection(outlines, **{"linewidth": 0.8, **defaults, **style}))
    ax.autoscale_view()
    ax.set_aspect("equal")
    _label(ax, flat.coordinates)
    _state(ax, f"{'ellipse' if field.dimension == 2 else view}s ×{magnification:g}")
    return ax


def ellipsoids(
    field: Ellipsoids, *, magnification: float = 1.0, ax: Any = None, **style: Any
) -> Any:
    """Draws ellipsoids on 3-D axes: those of CIELAB in their own colours, with L* upwards.

    `style` goes to Matplotlib's `Poly3DCollection`; `color` is one colour, or one per ellipsoid.
    """
    _require_ellipsoids("field", field)
    if field.dimension != 3 or not math.prod(field.shape):
        raise ValueError(f"field must hold ellipsoids in three dimensions; got {field!r}")
    if ax is not None and ax.name != "3d":
        raise ValueError('ax must be 3-D axes, made with projection="3d"')
    magnification = as_number("magnification", magnification, positive=True)
    mesh = _magnified(field, magnification, 17)
    # A face is lit by the surface's own normal, which does not depend on the order of its corners.
    faces = np.stack([mesh[:, :-1, :-1], mesh[:, 1:, :-1], mesh[:, 1:, 1:], mesh[:, :-1, 1:]], -2)
    outward = faces.mean(-2) - field.centers.reshape(-1, 1, 1, 3)
    normals = outward @ field.matrices.reshape(-1, 1, 3, 3)
    order = [1, 2, 0] if field.is_cielab else [0, 1, 2]
    light = normals[..., order] @ [0.0, -0.6, 0.8] / np.linalg.norm(normals, axis=-1)
    own = to_rgba_array(style.pop("color", _own_colors(field)))
    if len(own) not in (1, len(light)):
        raise ValueError(f"color must be one colour, or {len(light)}, one each; got {len(own)}")
    colors = np.broadcast_to(own[:, None, None], (*light.shape, 4)).copy()
    colors[..., :3] *= 0.75 + 0.25 * light[..., None]
    corners = faces[..., order].reshape(-1, 4, 3)
    defaults = {"facecolor": colors.reshape(-1, 4), "linewidth": 0, "antialiased": False}

    ax = axes_or_new(ax, "3d")
    had_data = ax.has_data()
    ax.add_collection3d(
        Poly3DCollection(corners, **defaults | normalize_kwargs(style, PolyCollection))
    )
    ax.auto_scale_xyz(*corners.reshape(-1, 3).T, had_data)  # Older Matplotlibs leave this to us.
    ax.set_aspect("equal")
    _label(ax, [field.coordinates[axis] for axis in order])
    ax.locator_params(nbins=4)
    _state(ax, f"ellipsoids ×{magnification:g}")
    return ax


def verdicts(
    standard: Ellipsoids, samples: ArrayLike, plane: Plane = None, *, ax: Axes | None = None
) -> Axes:
    """Draws one standard's tolerance, with its passing and failing samples as differences from it.

    An ellipsoid is drawn as its projection, which holds every passing sample, and its section.
    A sample inside both can still fail, by its distance from the plane.
    """
    _require_ellipsoids("standard", standard)
    if math.prod(standard.shape) != 1:
        raise ValueError(f"standard must be one ellipsoid; got shape {standard.shape}, so index it")
    standard = standard[(0,) * len(standard.shape)]
    passed = np.ravel(standard.contains(samples))
    steps = (np.asarray(samples, float) - standard.centers).reshape(-1, standard.dimension)
    outlines = [("tolerance", "-", standard)]
    if standard.dimension == 3:
        steps = steps @ basis(plane, standard.centers, standard._space)[0].T
        outlines = [
            ("projection", "-", standard.projection(plane)),
            ("section", "--", standard.section(plane)),
        ]

    ax = axes_or_new(ax)
    for label, linestyle, outline in outlines:
        points = outline.boundary(181) - outline.centers
        ax.plot(*points.T, color="0.2", linestyle=linestyle, linewidth=1, label=label)
    ax.plot(0, 0, "+", color="0.2")
    for label, chosen, marker, color in ("pass", passed, "o", "C0"), ("fail", ~passed, "x", "C3"):
        ax.plot(*steps[chosen].T, marker, color=color, ms=5, label=f"{label} ({chosen.sum()})")
    _label(ax, outlines[0][2].coordinates, "Δ")
    # A square view leaves a corner for the legend. Shared axes cannot widen their own limits.
    reach = np.abs(ax.dataLim.get_points()).max()
    ax.update_datalim([[-reach, -reach], [reach, reach]])
    ax.autoscale_view()
    ax.set_aspect("equal")
    ax.legend(fontsize="small")
    return ax


def _require_ellipsoids(name: str, value: object) -> None:
    if not isinstance(value, Ellipsoids):
        raise TypeError(f"{name} must be a color.Ellipsoids; got {type(value).__name__}")


def _magnified(field: Ellipsoids, magnification: float, count: int) -> Floats:
    axes = magnification * field.semi_axes
    points = surface(field.centers, axes, field.directions, count)
    return points.reshape(-1, *points.shape[len(field.shape) :])


def _own_colors(field: Ellipsoids) -> Floats | str:
    has_color = field.is_cielab and field.dimension == 3
    return screen_colors(field.centers.reshape(-1, 3)) if has_color else "C0"


def _label(ax: Axes, names: Sequence[str], prefix: str = "") -> None:
    if names[0] not in UNNAMED:
        ax.set(**{f"{axis}label": prefix + name for axis, name in zip("xyz", names, strict=False)})


def _state(ax: Axes, note: str) -> None:
    """Adds a note to a corner of the axes, beside those of earlier layers that differ."""
    label = next((text for text in ax.texts if text.get_gid() == "magnification"), None)
    if label is None:
        label = ax.annotate("", (1, 1), (-2, -2), "axes fraction", "offset points")
        label.set(gid="magnification", ha="right", va="top", fontsize="small")
    earlier = [text for text in label.get_text().split(", ") if text and text != note]
    label.set_text(", ".join([*earlier, note]))
