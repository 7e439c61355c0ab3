"""Finds the rows that repeat a point, and those that merely copy another row."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..._support.arrays import Floats
from ..samples import sites
from .observations import spreads
from .prior import Indices


def _first_alike(rows: Floats) -> Indices:
    """For each row, the first that is equal to it up to rounding."""
    if (numbers := sites(rows)) is None:
        return np.arange(len(rows))
    return np.unique(numbers, return_index=True)[1][numbers]


def _is_rounding(a: Floats, b: Floats) -> NDArray[np.bool_]:
    """Whether one of each pair of numbers is the other with fewer decimals."""
    step = 10 ** np.ceil(np.log10(np.where(a == b, 1, 1.999 * np.abs(a - b))))
    multiples = np.array([a, b]) / step
    return np.asarray((np.abs(multiples - multiples.round()) < 1e-3).any(0))


def first_at_site(X: Floats, Y: Floats) -> Indices:
    """For each row, the first at its point. A matrix's copy may have its point rounded coarsely."""
    site, matrix = _first_alike(X), _first_alike(Y)
    # Rounding crowds points together, so a matrix's least crowded point is taken for its true one.
    order = np.lexsort((np.bincount(site)[site], matrix))
    twin = order[np.searchsorted(matrix[order], matrix)]
    reach = np.where(_is_rounding(X, X[twin]), 0.25, 0.01)
    is_near = (np.abs(X - X[twin]) / spreads(X) / reach).max(1) < 1
    return _first_alike(np.where(is_near[:, None], X[twin], X))


def originals(Y: Floats, sources: Indices, first: Indices) -> Indices:
    """For each row, the one that stands for it: the first of its site, if all there are alike.

    Such copies come from a join or a resample. Taken as measurements they would prove that there is
    no noise. Among replicates that differ, equal rows may be chance, and so they all count.
    """
    differs = (np.abs(Y - Y[first]).max(1) > 3e-4 * Y.std(0).max()) | (sources != sources[first])
    return np.where(np.bincount(first, differs)[first] > 0, np.arange(len(Y)), first)
