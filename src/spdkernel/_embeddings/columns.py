"""Rank tests of each column alone, under the permutations that the kernels see.

A kernel on all the columns at once dilutes a change in one of them with the noise of the others.
"""

from __future__ import annotations

import numpy as np

from .. import _core
from .._support.arrays import Floats
from .._support.jobs import Jobs

ROUNDING = 1e-9  # Squared z-scores this close are tied.
_BATCH = 1024  # Permutations held at once.


def _rank_scores(rows: Floats) -> Floats:
    """Wilcoxon's scores of each column, for location, then Ansari and Bradley's, for spread."""
    count, width = rows.shape
    scores = np.empty((2, width, count))
    for k, column in enumerate(rows.T):
        _, places, ties = np.unique(column, return_inverse=True, return_counts=True)
        scores[0, k] = (2 * ties.cumsum() - ties - count)[places]  # Twice the centred mean rank.
    scores[1] = np.abs(scores[0])
    scores -= scores.mean(2, keepdims=True)
    spreads = scores.std(2, keepdims=True)
    return (scores / np.where(spreads > 0, spreads, 1)).reshape(-1, count).T.copy()


def column_statistics(rows: Floats, first: int, seed: int, largest: Floats, jobs: Jobs) -> Floats:
    """Each column's larger squared z-score, between the first rows and the rest.

    `largest` gets the greatest of them as observed, and then under each permutation.
    """
    scores, (count, width) = _rank_scores(rows), rows.shape
    variance = first * (count - first) / (count - 1)
    for start in range(0, len(largest), _BATCH):
        batch = largest[start : start + _BATCH]
        sums = np.empty((len(batch), 2 * width))
        _core.embeddings.permuted_sums(scores, first, seed, start, sums, jobs)
        squares = np.square(sums, out=sums)
        batch[:] = squares.max(1) / variance
        if start == 0:
            observed: Floats = squares[0].reshape(2, width).max(0) / variance
    return observed


def ranked_pvalues(
    observed: Floats, largest: Floats, names: tuple[str, ...] | None
) -> dict[str | int, float]:
    """Westfall and Young: comparing each column with the largest allows for their number."""
    as_large = len(largest) - np.searchsorted(np.sort(largest), observed - ROUNDING)
    ranked = np.argsort(-observed, kind="stable").tolist()
    return {names[k] if names else k: int(as_large[k]) / len(largest) for k in ranked}
