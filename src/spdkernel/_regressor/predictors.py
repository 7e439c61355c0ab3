"""How the predictors were given to `fit`, so that later points are read the same way."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support.arrays import (
    Floats,
    Reals,
    as_finite,
    as_reals,
    column_names,
    first,
    is_lazy,
    require_columns,
)

_EPOCH, _DAY = np.datetime64(0, "D"), np.timedelta64(1, "D")
_RANGE = 1e50  # As in the core.
_TIMES = datetime.date, datetime.timedelta, np.datetime64, np.timedelta64


def as_days(time: Any) -> Any:
    """A date or a duration as a number of days; anything else as it is."""
    if not isinstance(time, _TIMES):
        return time
    if time != time:
        return np.nan
    if isinstance(time, datetime.datetime) and time.tzinfo:
        return float(time.timestamp() / 86400)
    if isinstance(time, datetime.timedelta | np.timedelta64):
        return float(np.timedelta64(time) / _DAY)
    return float((np.datetime64(time) - _EPOCH) / _DAY)


def _as_numbers(name: str, given: Any) -> tuple[Reals, Any]:
    """The argument with its dates and durations in days, and where those were."""
    try:
        return as_reals(name, given), False
    except TypeError:
        array = np.array(given)
        if array.dtype.kind == "c":
            raise
    if array.dtype.kind in "Mm":
        return np.asarray((array - _EPOCH if array.dtype.kind == "M" else array) / _DAY), True
    array = np.array(given, object)  # Or the numbers beside a string would be strings too.
    dates, text = (
        np.vectorize(lambda value, kind=kind: isinstance(value, kind), otypes=[bool])(array)
        for kind in (_TIMES, str)
    )
    if text.any():
        label, index = first(name, text)
        raise TypeError(
            f"{label} is not a number but text ({str(array[index])!r}); give a date as a "
            "datetime, and a category as one 0/1 column for each value"
        )
    array[dates] = [as_days(time) for time in array[dates]]
    return as_reals(name, array), dates


@dataclass(frozen=True)
class Predictors:
    count: int
    is_flat: bool = False  # Whether X was given as 1-D.
    columns: tuple[str, ...] | None = None  # Their names, if X was a data frame.
    dates: tuple[int, ...] = ()  # Those that were dates or durations.

    @classmethod
    def read(cls, X: Any, n: int) -> tuple[Predictors, Floats]:
        """The layout of X, and a checked copy of shape (n, d)."""
        numbers, dates = _as_numbers("X", X)
        points = as_finite("X", numbers).copy()
        if points.ndim not in (1, 2) or len(points) != n or points.size == 0:
            raise ValueError(f"X must have shape ({n}, d) or ({n},), like P; got {points.shape}")
        extent = np.ptp(points, axis=0).max()
        if (beyond := np.abs(points) > _RANGE).any():
            label, index = first("X", beyond)
            raise ValueError(f"{label} is {points[index]:g}; it must lie within ±1e50")
        if 0 < extent < 1 / _RANGE:
            raise ValueError(f"X spans only {extent:g}; rescale it to span at least 1e-50")
        dated = np.flatnonzero(np.broadcast_to(dates, points.shape).reshape(n, -1)[0])
        layout = cls(
            points.size // n,
            points.ndim == 1,
            column_names(X, may_be_row=False),
            tuple(dated.tolist()),
        )
        return layout, points.reshape(n, -1)

    def points(self, name: str, given: Any) -> Reals:
        """Points as (..., d). With one predictor, a number or a flat list stands for points too."""
        d = self.count
        if type(given) is not np.ndarray:
            require_columns(name, column_names(given), self.columns)
        Q, dates = (given, False) if is_lazy(given) else _as_numbers(name, given)
        points = Q
        if d == 1 and Q.ndim <= 1 and (self.is_flat or Q.shape != (1,)):
            points = Q[..., None]
        if points.shape[-1:] != (d,):
            raise ValueError(f"{name} must have shape (..., {d}), like the fitted X; got {Q.shape}")
        if (self.dates or dates is not False) and not is_lazy(given):
            found = np.broadcast_to(dates, Q.shape).reshape(-1, d)
            for k in range(d):
                self._require_kind(name, k, found[:, k])
        return points

    def axes(self, given: tuple[Any, ...]) -> list[Any]:
        """One checked 1-D array, or Dask array, for each predictor."""
        axes = list(given)
        for k, axis in enumerate(given):
            if not is_lazy(axis):
                numbers, dates = _as_numbers(f"axes[{k}]", axis)
                self._require_kind(f"axes[{k}]", k, dates)
                axes[k] = as_finite(f"axes[{k}]", numbers)
        if len(axes) != self.count or any(axis.ndim != 1 for axis in axes):
            raise ValueError(
                f"axes must be {self.count} 1-D arrays, one per predictor; got shapes "
                f"{[axis.shape for axis in axes]}"
            )
        return axes

    def _require_kind(self, name: str, k: int, are_dates: Any) -> None:
        if np.any(are_dates != (k in self.dates)):
            kind = "dates" if k in self.dates else "numbers"
            raise TypeError(f"{name} must hold {kind} for predictor {k}, as the fitted X did")
