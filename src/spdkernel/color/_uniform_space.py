"""The metric of a uniform colour space, in CIELAB: B = JᵀJ, for the conversion's Jacobian J.

Appearance models break down on colours that cannot exist, such as a grid's corners: they give NaN,
or pass through poles. So outside sRGB a metric is compared with that of the same colour mixed with
just enough white to bring it inside, and is replaced by it where the two are far apart.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, allocate, as_finite
from ._checks import as_lab
from ._jacobian import Conversion, blocks, neighbours
from ._srgb import lab_to_linear_rgb, linear_rgb_to_lab

_STEP = 2.0**-8  # CIELAB units: small beside any curvature, and large beside float32's rounding.
_DARKEST = 1e-3  # Of linear RGB, L* ≈ 1. Power laws have no derivative at black.
_LARGEST_RATIO = 4.0  # Of a length outside sRGB to the same inside it, and the reverse.
_FLATTEST = 1e-9  # The least det B / (tr B)³ of a sound metric.
_GREY = np.array([50.0, 0, 0])


def metric_from(convert: Conversion) -> Callable[[ArrayLike], Floats]:
    """The metric tensor of any uniform space, as a function like `ciede2000_metric`.

    `convert` takes CIELAB colours (n, 3) to that space, (n, 3), where Euclidean distance is the
    colour difference. The result is SPD at every colour: where the space breaks down, it is that
    of a real colour nearby. It can be pickled if `convert` can.
    """
    if not callable(convert):
        raise TypeError(f"convert must be callable; got {convert!r}")
    return _Metric(convert)


class _Metric:
    def __init__(self, convert: Conversion) -> None:
        self.convert = convert

    def __call__(self, lab: ArrayLike) -> Floats:
        lab = as_finite("lab", as_lab("lab", lab, measured=False))
        colors, out = lab.reshape(-1, 3), allocate((lab.size // 3, 3, 3))
        with np.errstate(all="ignore"):
            for block in blocks(len(colors)):
                out[block] = self._guarded(colors[block])
        return out.reshape(*lab.shape, 3)

    def __reduce__(self) -> tuple[Any, ...]:
        return metric_from, (self.convert,)

    def __repr__(self) -> str:
        return f"metric_from({getattr(self.convert, '__name__', self.convert)})"

    def _exact(self, lab: Floats) -> Floats:
        ahead, behind = neighbours(self.convert, lab, _STEP)
        slopes = (ahead - behind) / (2 * _STEP)
        metrics: Floats = np.einsum("nki,nkj->nij", slopes, slopes)
        return metrics

    def _guarded(self, lab: Floats) -> Floats:
        rgb = lab_to_linear_rgb(lab)
        white = np.maximum(_DARKEST - rgb.min(1), 0)
        outside = np.flatnonzero(white)
        inside = lab.copy()
        inside[outside] = linear_rgb_to_lab(rgb[outside] + white[outside, None])
        metrics = self._sound(inside)
        if len(outside):
            own = self._exact(lab[outside])
            # The traces bound the largest squared ratio of lengths, one in each direction.
            ratios = np.maximum(_trace_of_ratio(own, metrics[outside]),
                                _trace_of_ratio(metrics[outside], own))  # fmt: skip
            kept = _is_sound(own) & (ratios < 2 + _LARGEST_RATIO**2)
            metrics[outside[kept]] = own[kept]
        return metrics

    def _sound(self, lab: Floats) -> Floats:
        """A space may fail inside sRGB too, or above white. Such colours move towards grey."""
        metrics = self._exact(lab)
        failed = np.flatnonzero(~_is_sound(metrics))
        for share in 0.95, 0.8, 0.6, 0.4, 0.2, 0.0:
            if len(failed):
                metrics[failed] = self._exact(_GREY + share * (lab[failed] - _GREY))
                failed = failed[~_is_sound(metrics[failed])]
        if len(failed):
            raise ValueError(
                "convert has no finite, invertible derivative even at CIELAB (50, 0, 0); it must "
                "return three Cartesian coordinates, such as J′, a′, b′, and not a hue angle"
            )
        return metrics


def _adjugates(matrices: Floats) -> tuple[Floats, Floats]:
    """Of symmetric 3 × 3 matrices, with their determinants. Unlike LAPACK, this takes NaN."""
    adjugates = np.cross(matrices[:, [1, 2, 0]], matrices[:, [2, 0, 1]])
    return adjugates, np.einsum("ni,ni->n", matrices[:, 0], adjugates[:, 0])


def _trace_of_ratio(above: Floats, below: Floats) -> Floats:
    adjugates, determinants = _adjugates(below)
    traces: Floats = np.einsum("nij,nij->n", above, adjugates) / determinants
    return traces


def _is_sound(metrics: Floats) -> Any:
    return _adjugates(metrics)[1] > _FLATTEST * np.einsum("nii->n", metrics) ** 3
