"""Figures of a fitted model."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import Floats, allocate, as_finite, as_matrices, as_positive
from .._support.jobs import Jobs
from ._canvas import axes_or_new

_LABELS = {
    "size": "geometric mean of the semi-axes",
    "anisotropy": "longest ÷ shortest axis",
    "radius": "{percent:g}% radius (Riemannian distance)",
}


def _as_axis(name: str, given: ArrayLike) -> NDArray[Any]:
    """Dates become Python's own, which can share an array with the other predictors."""
    if np.asarray(given).dtype.kind == "M":
        return np.asarray(given, "datetime64[us]").astype(object)
    return as_finite(name, given)


def _of_ellipsoids(field: Any, points: Floats, quantity: str) -> Floats:
    if not callable(predict := field.predict if hasattr(field, "predict_grid") else field):
        raise TypeError(f"field must be an estimator or a function; got {type(field).__name__}")
    matrices = as_matrices("field", predict(points))
    eigenvalues, vectors = allocate(matrices.shape[:-1]), allocate(matrices.shape)
    _core.functions.eigenpairs("field", matrices, eigenvalues, vectors, Jobs(-1))
    if quantity == "size":
        return np.asarray(np.exp(-0.5 * np.log(eigenvalues).mean(-1)))
    return np.asarray(np.sqrt(eigenvalues[..., -1] / eigenvalues[..., 0]))


def field_map(
    field: Any,
    *axes: ArrayLike,
    quantity: Literal["size", "anisotropy", "radius"] = "size",
    level: float = 0.9,
    colorbar: bool = True,
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Maps the size or the anisotropy of a field's ellipsoids, of radius 1, over a slice.

    `field` is a fitted estimator, or a function like `color.ciede2000_metric`. Give one argument
    per predictor: two 1-D arrays, of which the first runs across, and a number for each of the
    rest, as in `field_map(model, 50, a, b)`. `style` goes to Matplotlib's `pcolormesh`.

    `quantity="radius"` maps the error of an `SPDGaussianProcess`: its `radius` at `level`.
    """
    if quantity not in _LABELS:
        raise ValueError(f"quantity must be one of {list(_LABELS)}; got {quantity!r}")
    values = [_as_axis(f"axes[{k}]", axis) for k, axis in enumerate(axes)]
    spans = [axis for axis in values if axis.ndim]
    is_slice = len(spans) == 2 and all(axis.ndim == 1 and len(axis) > 1 for axis in spans)
    if not is_slice or len(values) != getattr(field, "n_features_in_", len(values)):
        raise ValueError(
            "axes must be two 1-D arrays of at least two values, and a number for every other "
            f"predictor; got shapes {[axis.shape for axis in values]}"
        )
    points = np.stack(np.meshgrid(*values, indexing="ij"), axis=-1)
    if quantity != "radius":
        image = _of_ellipsoids(field, points, quantity)
    elif hasattr(field, "radius"):
        image = field.radius(points, level)
    else:
        raise TypeError(f'quantity="radius" needs an SPDGaussianProcess; got {field!r}')
    image = image.reshape(len(spans[0]), len(spans[1]))

    ax = axes_or_new(ax)
    mesh = ax.pcolormesh(*spans, image.T, **{"shading": "nearest", "rasterized": True, **style})
    if colorbar:
        ax.figure.colorbar(mesh, ax=ax, label=_LABELS[quantity].format(percent=100 * level))
    return ax


def loo_curve(
    model: Any, bandwidths: ArrayLike | None = None, *, ax: Axes | None = None, **style: Any
) -> Axes:
    """Draws a fitted `SPDRegressor`'s leave-one-out loss by bandwidth, and marks its own.

    By default the curve runs from a thousandth of that bandwidth to a thousand times it.
    `style` goes to Matplotlib's `plot`.
    """
    if not (hasattr(model, "bandwidth_") and hasattr(model, "loo_loss")):
        raise TypeError(f"model must be a fitted SPDRegressor; got {model!r}")
    chosen = model.bandwidth_
    if bandwidths is None:
        bandwidths = chosen * np.logspace(-3, 3, 97)
    bandwidths = np.sort(as_positive("bandwidths", bandwidths), axis=None)
    losses = model.loo_loss(np.append(bandwidths, chosen))

    ax = axes_or_new(ax)
    (line,) = ax.plot(bandwidths, losses[:-1], **style)
    ax.plot(chosen, losses[-1], "o", color=line.get_color())
    ax.set(xscale="log", xlabel="bandwidth h (a variance)", ylabel="leave-one-out loss")
    return ax
