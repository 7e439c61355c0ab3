"""Differences of any size, as lengths along straight segments in a field of metrics."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._regressor.baseline import Baseline, evaluate
from .._regressor.estimator import FieldEstimator
from .._support.arrays import (
    Floats,
    Reals,
    allocate,
    as_number,
    as_reals,
    common_shape,
    require_same_columns,
)
from .._support.jobs import Jobs
from ._checks import as_lab, as_lab_pair

_LAB_STEP = 4.0  # Up to this ΔE*ab, a difference takes the metric at its midpoint alone.
_LARGEST_LAB, _LARGEST = 1e6, 1e50
_STEPS_ACROSS_SAMPLES = 32
_PIECES_AT_ONCE = 1 << 16  # Enough to pay for starting threads. Their matrices take 5 MB.


class Pieces(NamedTuple):
    """Those of consecutive segments. Segment i's end before `ends[i]`."""

    midpoints: Floats
    steps: Floats
    ends: NDArray[np.int64]


@dataclass(frozen=True)
class Segments:
    """From `start` to `end`, which broadcast. `names` are the caller's for them."""

    names: tuple[str, str]
    start: Reals
    end: Reals
    step: float = _LAB_STEP
    largest: float = _LARGEST_LAB

    @property
    def shape(self) -> tuple[int, ...]:
        shapes = self.start.shape[:-1], self.end.shape[:-1]
        return common_shape(**dict(zip(self.names, shapes, strict=True)))

    def select(self, mask: NDArray[np.bool_]) -> Segments:
        """A list of those that are marked."""
        start, end = np.broadcast_arrays(self.start, self.end)
        return replace(self, start=start[mask], end=end[mask])

    def require_in_range(self) -> None:
        """Cutting checks every point, and names the caller's index of a bad one."""
        for _ in self.cut():
            pass

    def cut(self) -> Iterator[Pieces]:
        """The pieces, a batch at a time. Each batch overwrites the one before."""
        whole, done = np.broadcast_to(0.0, self.shape), 0
        room = min(_PIECES_AT_ONCE, 4 * whole.size + 256)
        midpoints, steps = np.empty((2, room, self.start.shape[-1]))
        ends = np.empty(room, np.int64)
        points = self.names[0], self.start, self.names[1], self.end, whole
        while done < whole.size:
            count = _core.color.cut_segments(
                *points, done, self.step, self.largest, midpoints, steps, ends
            )
            done, used = done + count, ends[count - 1]
            yield Pieces(midpoints[:used], steps[:used], ends[:count])

    def lengths(self, metrics: Callable[[Floats], Floats], exponent: float, jobs: Jobs) -> Floats:
        """length^exponent. `metrics` must give C-ordered SPD matrices."""
        out, done = allocate(self.shape), 0
        for midpoints, steps, ends in self.cut():
            part = out.reshape(-1)[done : done + len(ends)]
            _core.color.segment_lengths(metrics(midpoints), steps, ends, exponent, part, jobs)
            done += len(ends)
        return out[()]


def as_segments(name1: str, value1: ArrayLike, name2: str, value2: ArrayLike) -> Segments:
    """Between CIELAB colours."""
    return Segments((name1, name2), *as_lab_pair(name1, value1, name2, value2))


def metrics_of(field: FieldEstimator, jobs: Jobs) -> Callable[[Floats], Floats]:
    """The field's `predict`, on these threads and with no progress bar."""
    fitted = field._fitted().field

    def metrics(points: Floats) -> Floats:
        out = allocate((*points.shape[:-1], fitted.p, fitted.p))
        fitted.predict(points, out, None, jobs)
        return out

    return metrics


def segment_length(
    field: FieldEstimator | Baseline,
    lab1: ArrayLike,
    lab2: ArrayLike,
    *,
    step: float | None = None,
    n_jobs: int | None = -1,
) -> Floats:
    """∫ √(dᵀ G d) along the straight segments from `lab1` to `lab2`, (..., d), which broadcast.

    `field` is G: a fitted `SPDRegressor` or `SPDGaussianProcess`, a model's `field_`, or a function
    of CIELAB colours such as `ciede2000_metric`. Memory beyond the result is bounded.

    A segment up to `step` long takes G at its midpoint, and a longer one is cut into pieces a third
    as long. The default is 1/32 of the extent of the field's samples, and otherwise 4.
    """
    jobs, step = Jobs(n_jobs), step if step is None else as_number("step", step, positive=True)
    if isinstance(field, FieldEstimator):
        fit, metrics = field._fitted(), metrics_of(field, jobs)
    elif callable(field):
        fit, metrics = None, functools.partial(_checked, field, jobs)
    else:
        raise TypeError(
            f"field must be a fitted field, such as a model's field_, or a function; got {field!r}"
        )
    # A model's own field is in CIELAB, like a function, and has no samples.
    X = getattr(getattr(fit, "samples", fit), "X", None)
    if X is None:
        segments = as_segments("lab1", lab1, "lab2", lab2)
    else:
        segments = _in_space_of(fit, X, lab1=lab1, lab2=lab2)
    return replace(segments, step=step or segments.step).lengths(metrics, 1, jobs)


def _checked(function: Baseline, jobs: Jobs, lab: Floats) -> Floats:
    return np.ascontiguousarray(evaluate(function, "midpoints", (), lab, 3, jobs), np.float64)


def _in_space_of(fit: Any, X: Floats, **given: Any) -> Segments:
    if (d := fit.predictors.count) != (p := fit.field.p):
        raise ValueError(f"field has {p} × {p} matrices, which cannot measure steps in {d}-D")
    require_same_columns(**given)
    start, end = (as_reals(name, fit.predictors.points(name, x)) for name, x in given.items())
    if d == 3 and X.min() < 0:  # Unlike RGB or XYZ, this space is not one of unsigned integers.
        for name, points in given.items():
            as_lab(name, np.asarray(points))
    step = float(np.linalg.norm(np.ptp(X, axis=0))) / _STEPS_ACROSS_SAMPLES
    return Segments(("lab1", "lab2"), start, end, step or _LAB_STEP, _LARGEST)
