"""k(x, y) = x·y, where Σ aᵢ k(·, xᵢ) is the single vector Σ aᵢ xᵢ and sums need no pairs.

NumPy's `einsum` does the sums, because those of BLAS depend on its threads.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .._support.arrays import Floats
from .._support.jobs import Jobs
from .kernel import Kernel, SquaredNorm, require_in_range
from .sample import Sample

if TYPE_CHECKING:
    from .._core.embeddings import Recipe


@dataclass(frozen=True)
class Linear(Kernel):
    """x·y. Its kernel mean is the ordinary mean, and its sums are linear in the points."""

    def _recipe(self, shape: tuple[int, ...], jobs: Jobs) -> Recipe:
        return "polynomial", 1, 0.0, 1.0

    def _centred(self, *samples: Sample) -> tuple[Sample, ...]:
        # The median of a few points is among the data, and no outlier can move it.
        few = np.concatenate([each.rows[:: 1 + len(each.rows) // 9] for each in samples])
        origin = np.sort(few, axis=0)[len(few) // 2]
        return tuple(each._replace(rows=each.rows - origin) for each in samples)

    def _evaluate(self, x: Sample, a: Floats, y: Sample, jobs: Jobs) -> Floats:
        return super()._evaluate(_vector(x, a), np.ones(1), y, jobs)

    def _inner(self, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs) -> float:
        return float(self._evaluate(x, a, _vector(y, b), jobs)[0])

    def _squared_norm(self, x: Sample, a: Floats, jobs: Jobs) -> SquaredNorm:
        terms = np.einsum("ij,ij->i", x.rows, x.rows) * a
        total = float(self._diagonal(_vector(x, a), jobs)[0])
        norm = SquaredNorm(total, total - float(np.einsum("i,i->", a, terms)), float(terms.sum()))
        require_in_range(norm)
        return norm

    def _compare(
        self, x: Sample, a: Floats, y: Sample, b: Floats, jobs: Jobs
    ) -> tuple[SquaredNorm, SquaredNorm, float]:
        x, y = self._centred(x, y)
        of_x, of_y = self._squared_norm(x, a, jobs), self._squared_norm(y, b, jobs)
        return of_x, of_y, self._inner(x, a, y, b, jobs)


def _vector(x: Sample, a: Floats) -> Sample:
    return x._replace(rows=np.einsum("i,ij->j", a, x.rows)[None])
