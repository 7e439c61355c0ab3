"""The pairs that a fit learns from, cut into pieces and grouped by source and by colour."""

from __future__ import annotations

import numpy as np

from ..._regressor.process.prior import Indices
from ..._support.arrays import Floats
from .._segments import Segments

_CELL = 10.0  # In CIELAB units: about the reach of the samples made around one colour centre.
_MOST_CELLS = 400
_FOLDS = 5


class Pairs:
    """No pair's colours are equal. `sources` run from 0, with none missing."""

    def __init__(self, segments: Segments, sources: Indices) -> None:
        self.sources, self.colors = sources, np.add(segments.start, segments.end, dtype=float) / 2
        batches = [
            (midpoints.copy(), steps.copy(), np.diff(ends, prepend=0))
            for midpoints, steps, ends in segments.cut()
        ]
        self.midpoints, self.steps, counts = map(np.concatenate, zip(*batches, strict=True))
        self.starts: Indices = np.append(0, counts.cumsum())
        clusters = _clusters(self.colors, max(1, _MOST_CELLS // (sources.max() + 1)))
        self.cells = np.unique(clusters * (sources.max() + 1) + sources, return_inverse=True)[1]
        clusters = _clusters(self.colors, _MOST_CELLS)
        self.cell_count = int(clusters.max()) + 1
        # Whole cells take turns at being held out, or single pairs if there are too few cells.
        is_spread = self.cell_count >= 2 * _FOLDS
        self.folds = (clusters if is_spread else np.arange(len(clusters))) % _FOLDS

    def pieces_of(self, rows: Indices) -> tuple[Indices, Indices]:
        """The indices of these pairs' pieces, and where each pair starts among them."""
        counts = self.starts[rows + 1] - self.starts[rows]
        starts = np.append(0, counts.cumsum())
        return np.arange(starts[-1]) + (self.starts[rows] - starts[:-1]).repeat(counts), starts


def _clusters(colors: Floats, most: int) -> Indices:
    """The nearest to each colour of some that lie far apart. A grid would split colour centres."""
    columns = np.ascontiguousarray(colors.T)
    squares, labels = np.full(len(colors), np.inf), np.zeros(len(colors), np.intp)
    farthest = ((colors - colors.mean(0)) ** 2).sum(1).argmax()
    for label in range(most):
        new = ((columns - colors[farthest, :, None]) ** 2).sum(0)
        labels[new < squares] = label
        farthest = np.minimum(squares, new, out=squares).argmax()
        if squares[farthest] <= _CELL**2:
            break
    return labels
