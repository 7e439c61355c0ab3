"""Scales taken from a sample: the median distance between its points, and each column's spread.

None of them depends on the order of the points, so a permutation test that takes them from the
pooled sample is still exact.
"""

from __future__ import annotations

import math

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.jobs import Jobs
from .sample import Sample

MOST_MEDIAN_POINTS = 2048  # Their two million distances settle σ to about one part in a hundred.


def merge_ties(sample: Sample) -> Floats:
    """The rows, with the values in each column that differ only by rounding made equal.

    Otherwise 0.3 and 0.1 + 0.2 would be 6e-17 apart, and a scale could be as small as that.
    """
    columns = sample.rows.T.copy()
    columns.sort()
    gaps = np.diff(columns)
    largest = np.maximum(-columns[:, :1], columns[:, -1:])
    if largest.max() > 1e50 or 0 < largest.max() < 1e-50:
        raise ValueError(
            f"the largest coordinate of the points is {largest.max():.3g}; rescale them to "
            "between 1e-50 and 1e50"
        )
    suspects = ((gaps > 0) & (gaps <= _rounding(sample, largest, np.inf))).any(1)
    rows = sample.rows.copy() if suspects.any() else sample.rows
    for k in np.flatnonzero(suspects):
        values, places = np.unique(rows[:, k], return_inverse=True)
        # A number near zero, such as 0.1 + 0.2 − 0.3, has the error of those that it came from.
        typical = np.sort(np.abs(values))[3 * len(values) // 4]
        error = _rounding(sample, np.maximum(np.abs(values), typical), np.ptp(values))
        starts = np.r_[True, np.diff(values) > error[1:]]
        run = np.cumsum(starts) - 1
        low, high = values[starts][run], values[np.roll(starts, -1)][run]
        # A long run of small steps is dense data, not one number.
        rows[:, k] = np.where(high - low <= error, low, values)[places]
    return rows


def _rounding(sample: Sample, size: Floats, extent: float) -> Floats:
    """How far apart numbers of this size may be and still be the same, in a column this wide."""
    relative = max(4 * sample.epsilon, 1e-14)
    return relative * np.maximum(size, sample.least_size) + 1e-10 * np.minimum(size, extent)


def median_distance(sample: Sample, manhattan: bool, jobs: Jobs) -> float:
    """The median distance between distinct points, or 1 if all the points are equal."""
    rows = merge_ties(sample)
    chosen = _evenly_ranked(rows)
    if len(chosen) < len(rows) and (chosen == chosen[0]).all():
        chosen = _evenly_ranked(np.unique(rows, axis=0))  # The others were too rare to be chosen.
    distances = np.empty(math.comb(len(chosen), 2))
    metric = "manhattan" if manhattan else "squared distance"
    _core.embeddings.gram_triangle((metric,), chosen, distances, jobs)
    positive = np.count_nonzero(distances > 0)
    if not positive:
        return 1.0
    rank = len(distances) - (positive + 1) // 2
    distances.partition(rank)
    middle = np.array(
        [distances[rank], distances[rank] if positive % 2 else distances[:rank].max()]
    )
    return float((middle if manhattan else np.sqrt(middle)).sum() / 2)


def _evenly_ranked(rows: Floats) -> Floats:
    """At most MOST_MEDIAN_POINTS of the points, evenly spaced in rank along a fixed direction."""
    if len(rows) <= MOST_MEDIAN_POINTS:
        return rows
    order = np.argsort(np.einsum("ij,j->i", rows, np.cos(np.arange(rows.shape[1]))))
    ranks = (np.arange(MOST_MEDIAN_POINTS) + 0.5) * (len(rows) / MOST_MEDIAN_POINTS)
    return rows[order[ranks.astype(np.intp)]]


def column_spreads(rows: Floats) -> Floats:
    """Standard deviations, with the outer 2% at each end drawn in so that outliers do not count.

    A constant column gets its own size, in which any rounding is negligible.
    """
    columns = np.sort(rows, axis=0)
    size = np.maximum(np.abs(columns[0]), 1.0)
    columns -= columns[len(rows) // 2].copy()  # So that a constant's deviation is exactly zero.
    outer = len(rows) // 50
    spreads: Floats = columns.clip(columns[outer], columns[-1 - outer]).std(0)
    # A column that is nearly always the same has nothing but its outliers.
    spreads = np.where(spreads > 0, spreads, columns.std(0))
    return np.where(spreads > 0, spreads, size)
