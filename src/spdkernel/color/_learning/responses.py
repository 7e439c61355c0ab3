"""What observers report of a pair of length r: a visual difference, or a verdict.

A response has a link η, which depends on x = log r and on one constant of its own, the steepness.
Its deviance is −2 log likelihood, times the noise's variance if it has one. `rows` picks pairs.
"""

from __future__ import annotations

import copy
from typing import Any, ClassVar

import numpy as np

from ..._regressor.process.prior import Indices
from ..._support.arrays import Floats
from .._stress import stress

_LEAST_SPREAD = 0.1  # Visual differences that vary less than this share say nothing of an exponent.
TYPICAL_EXPONENT, _TYPICAL_SLOPE = 0.85, 4.0


class Differences:
    """v = unit · r^exponent + noise, with η = log(v / unit). Each source has a unit of its own."""

    has_noise: ClassVar = True
    # Prior standard deviations of log size and of the steepness, and of each among the sources.
    deviations: ClassVar = 3.0, 0.25, 1.0, 0.3
    contrast_deviations: ClassVar = 0.18, 0.1  # Of lightness against the rest, and chroma to hue.

    def __init__(
        self, visual: Floats, weights: Floats, sources: Indices, exponent: float | None
    ) -> None:
        self.weights, self._sources = weights / weights.mean(), sources
        totals = np.bincount(sources, self.weights)
        means, squares = (np.bincount(sources, self.weights * visual**k) / totals for k in (1, 2))
        self.units: Floats = np.sqrt(squares)
        self.unit = float(np.exp(np.average(np.log(self.units), weights=totals)))
        self._visual = visual / self.units[sources]
        # Pairs at one threshold would be fitted perfectly by an exponent of zero.
        self.has_free_exponent = (1 - means**2 / squares > _LEAST_SPREAD**2) & (exponent is None)
        self._given = exponent or 1.0

    def exponents(self, steepness: Floats, is_free: Any) -> tuple[Floats, Floats]:
        """Those that are free lie from 0.5 to 1.5. Their derivatives come second."""
        bent = np.tanh(steepness + np.arctanh(2 * TYPICAL_EXPONENT - 2))
        return np.where(is_free, 1 + bent / 2, self._given), is_free * (1 - bent**2) / 2

    def link(self, rows: Indices, x: Floats, steepness: Floats) -> tuple[Floats, Floats, Floats]:
        """η, and its derivatives by x and by the steepness."""
        exponents, slopes = self.exponents(steepness, self.has_free_exponent[self._sources[rows]])
        return exponents * x, exponents, slopes * x

    def deviance(self, rows: Indices, links: Floats) -> float:
        return float(self.weights[rows] @ (self._visual[rows] - np.exp(links)) ** 2)

    def scores(self, rows: Indices, links: Floats) -> tuple[Floats, Floats]:
        """Minus half the deviance's slope by each η, and half its expected curvature."""
        means = np.exp(links)
        weights = self.weights[rows] * means
        return weights * (self._visual[rows] - means), weights * means

    def predictions(self, links: Floats) -> Floats:
        predictions: Floats = self.units[self._sources] * np.exp(links)
        return predictions

    @staticmethod
    def expected(lengths: Floats, exponent: float) -> Floats:
        """The predictions for lengths in units of the limit."""
        return lengths**exponent

    def error(self, links: Floats) -> float:
        """STRESS, with each source in its own unit."""
        return stress(np.exp(links), self._visual, self.weights)

    def limit(self, size: float, steepness: Floats) -> tuple[float, float, Floats]:
        """The log of the r that is seen as 1, and the exponent.

        Last comes the Jacobian of that log and of 1 / exponent, by the two arguments.
        """
        exponent, slope = map(float, self.exponents(steepness, self.has_free_exponent.any()))
        log_unit, of_inverse = np.log(self.unit), -slope / exponent**2
        jacobian = np.array([[-1, -log_unit * of_inverse], [0, of_inverse]])
        return float(-size - log_unit / exponent), exponent, jacobian

    def of_source(self, source: int) -> Differences:
        """A copy whose `limit` is that source's."""
        own = copy.copy(self)
        own.unit, own.has_free_exponent = self.units[source], self.has_free_exponent[[source]]
        return own


class Verdicts:
    """P(reject) = 1 / (1 + exp(−η)), with η = β (r − 1). The weights count verdicts."""

    has_noise: ClassVar = False
    deviations: ClassVar = 1.5, 0.8, 0.3, 0.3
    # What is accepted varies more than what is seen: whole industries double kL.
    contrast_deviations: ClassVar = 0.4, 0.2

    def __init__(self, accepted: Floats, weights: Floats) -> None:
        self._accepted, self.weights = accepted, weights

    def link(self, rows: Indices, x: Floats, steepness: Floats) -> tuple[Floats, Floats, Floats]:
        slopes, lengths = _TYPICAL_SLOPE * np.exp(steepness), np.exp(x)
        links = slopes * (lengths - 1)
        return links, slopes * lengths, links

    def deviance(self, rows: Indices, links: Floats) -> float:
        losses = np.logaddexp(0, -links) + self._accepted[rows] * links
        return 2 * float(self.weights[rows] @ losses)

    def scores(self, rows: Indices, links: Floats) -> tuple[Floats, Floats]:
        shares, weights = self.predictions(links), self.weights[rows]
        return weights * (shares - self._accepted[rows]), weights * shares * (1 - shares)

    @staticmethod
    def predictions(links: Floats) -> Floats:
        """P(accept)."""
        return np.exp(-np.logaddexp(0, links))

    @classmethod
    def expected(cls, lengths: Floats, slope: float) -> Floats:
        return cls.predictions(slope * (lengths - 1))

    def error(self, links: Floats) -> float:
        """The mean log loss."""
        return self.deviance(np.arange(len(links)), links) / (2 * float(self.weights.sum()))

    def limit(self, size: float, steepness: Floats) -> tuple[float, float, Floats]:
        """As for differences, of the r that is accepted half of the time; β comes second."""
        return -size, _TYPICAL_SLOPE * float(np.exp(steepness)), np.diag([-1.0, 0])


Response = Differences | Verdicts
