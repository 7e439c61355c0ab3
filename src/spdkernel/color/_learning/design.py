"""The judged pairs as a function of one vector of unknowns, and that function's Jacobian.

The unknowns are, in order:

- four constants: the two contrasts of kL, kC and kH, log size, and the response's steepness;
- the process's weights, m for each of the six components of Y;
- with sources, each one's departures from the four constants, and its own size in each cell of
  colour space. These absorb the quirks of a laboratory, and are no part of the field.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.sparse import csr_array

from ..._regressor.process.prior import Basis, Indices
from ..._support.arrays import Floats
from .metric import StepLengths, norms
from .pairs import Pairs
from .responses import Response

STEEPNESS = 3  # Its place among the unknowns, and among their groups.
# Places among the groups of unknowns that share a prior variance.
CONTRAST_GROUPS, FIELD_GROUPS, SOURCE_CONTRAST_GROUPS = slice(0, 2), slice(4, 6), slice(6, 8)

_ROWS_AT_ONCE = 2048


class Linearised(NamedTuple):
    """The deviance, minus half its gradient, and the lower triangle of half its curvature."""

    deviance: float
    gradient: Floats
    curvature: Floats

    def without(self, part: Linearised) -> Linearised:
        return Linearised(
            self.deviance - part.deviance,
            self.gradient - part.gradient,
            self.curvature - part.curvature,
        )


class Design:
    """`metrics` is the baseline at the pieces. `contrasts` are given, or None to learn them.

    Without a `basis` there is no process, and only the constants are unknown.
    """

    def __init__(
        self,
        pairs: Pairs,
        response: Response,
        metrics: Floats,
        contrasts: Floats | None,
        basis: Basis | None = None,
    ) -> None:
        self.pairs, self.response, self.metrics = pairs, response, metrics
        self.contrasts, self.basis, self.rows = contrasts, basis, np.arange(len(pairs.sources))
        self.is_learned = np.array([contrasts is None] * 2 + [True] * 2)
        # Log size starts from the mean log length, which keeps it apart from the steepness.
        logs = np.log(np.add.reduceat(norms(metrics, pairs.steps), pairs.starts[:-1]))
        size = -np.average(logs, weights=response.weights)
        self._offsets = np.append([0, 0] if contrasts is None else contrasts, [size, 0])
        # The shared size and steepness are the weighted means of the sources' own. The shared
        # contrasts are what the sources' own are drawn around, so that a prior can hold them back.
        shares = np.bincount(pairs.sources, response.weights) / response.weights.sum()
        self.source_count = count = len(shares) if len(shares) > 1 else 0
        own = np.eye(len(shares))
        self._coding = np.stack([own, own, own - shares, own - shares], axis=1)[..., :count]
        m = len(basis.centers) if basis else 0
        cells = pairs.cells.max() + 1 if count and basis else 0
        self.group_sizes = np.array([1, 1, 1, 1, m, 5 * m, count, count, count, count, cells])
        self.size, self.shared = int(self.group_sizes.sum()), 4 + 6 * m
        self._cells = self.shared + 4 * count

    def weights(self, unknowns: Floats) -> Floats:
        """The process's, (m, 6)."""
        return unknowns[4 : self.shared].reshape(6, -1).T

    def constants(self, unknowns: Floats) -> tuple[Floats, Floats]:
        """The shared four, and each source's own."""
        shared = self._offsets + self.is_learned * unknowns[:4]
        departures = unknowns[self.shared : self._cells].reshape(4, -1)
        return shared, shared + np.vecdot(self._coding, departures)

    def own_scales(self, sources: Indices) -> Indices:
        """The places of these sources' size and steepness among the unknowns."""
        return np.concatenate([self.shared + k * self.source_count + sources for k in (2, 3)])

    def links(self, unknowns: Floats, rows: Indices) -> Floats:
        return np.concatenate([self._evaluate(unknowns, part, False)[0] for part in _parts(rows)])

    def deviance(self, unknowns: Floats) -> float:
        return self.response.deviance(self.rows, self.links(unknowns, self.rows))

    def linearise(self, unknowns: Floats, rows: Indices) -> Linearised:
        deviance, gradient = 0.0, np.zeros(self.size)
        curvature = np.zeros((self.size, self.size), order="F")
        for part in _parts(rows):
            links, jacobian = self._evaluate(unknowns, part, True)
            scores, information = self.response.scores(part, links)
            deviance += self.response.deviance(part, links)
            gradient += scores @ jacobian
            # The floor changes no digit, and keeps products clear of slow subnormal numbers.
            jacobian *= np.sqrt(np.maximum(information, 1e-60))[:, None]
            curvature = dsyrk(1.0, jacobian.T, 1.0, curvature, lower=True, overwrite_c=True)
        return Linearised(deviance, gradient, curvature)

    def _evaluate(self, unknowns: Floats, rows: Indices, derive: bool) -> tuple[Floats, Floats]:
        """η for these pairs, and its Jacobian if that is asked for."""
        pairs, (pieces, starts) = self.pairs, self.pairs.pieces_of(rows)
        counts, lab, sources = np.diff(starts), pairs.midpoints[pieces], pairs.sources[rows]
        features = self.basis.features(lab) if self.basis else np.empty((len(lab), 0))
        constants = self.constants(unknowns)[1][sources]
        if has_cells := self._cells < self.size:
            constants[:, 2] += unknowns[self._cells + pairs.cells[rows]]
        components, contrasts = (
            features @ self.weights(unknowns),
            constants[:, :2].repeat(counts, 0),
        )
        steps = StepLengths(self.metrics[pieces], lab, pairs.steps[pieces], components, contrasts)
        lengths = np.add.reduceat(steps.values, starts[:-1])
        x = np.log(lengths) + constants[:, 2]
        links, of_x, of_steepness = self.response.link(rows, x, constants[:, 3])
        jacobian = np.zeros((len(rows), self.size if derive else 0))
        if not derive:
            return links, jacobian
        slopes = steps.slopes() * (of_x / lengths).repeat(counts)[:, None]
        of_contrasts = np.add.reduceat(slopes[:, 6:], starts[:-1])
        of_constants = np.column_stack([of_contrasts, of_x, of_steepness])
        jacobian[:, :4] = of_constants * self.is_learned
        for k, columns in enumerate(np.split(jacobian[:, 4 : self.shared], 6, axis=1)):
            sum_by_pair = csr_array((slopes[:, k], np.arange(len(pieces)), starts))
            columns[...] = np.asarray(sum_by_pair @ features)
        of_sources = of_constants[:, :, None] * self._coding[sources]
        jacobian[:, self.shared : self._cells] = of_sources.reshape(len(rows), -1)
        if has_cells:
            jacobian[np.arange(len(rows)), self._cells + pairs.cells[rows]] = of_x
        return links, jacobian


def _parts(rows: Indices) -> list[Indices]:
    return np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
