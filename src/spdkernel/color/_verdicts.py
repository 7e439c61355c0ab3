"""Tolerances learned from a history of accepted and rejected batches."""

from __future__ import annotations

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._support.arrays import Floats
from ._ciede2000 import ciede2000_metric
from ._ellipsoids import Ellipsoids
from ._fits import as_verdicts, require_informative, require_not_reversed
from ._learning import outliers
from ._learning.metric import Factors
from ._learning.model import Auto, Baselines, ObserverModel, as_judged
from ._learning.responses import Verdicts
from ._segments import as_segments


class VerdictModel(ObserverModel):
    """Learns a tolerance at every colour from verdicts, of which each standard may have only a few.

        P(reject) = 1 / (1 + exp(−slope_ · (r − 1))),    r = ∫ √(dᵀ G d) along the segment

    G is `field_`. It is the baseline with the panel's own `factors_` (kL, kC, kH), times a Gaussian
    process that departs from it as far as the evidence goes. The parameters are those of
    `DifferenceModel`; a ridge is 1 over the prior's variance.
    """

    slope_: float
    source_slopes_: dict[object, float]
    _STEEPNESS = "slope_"

    def __init__(
        self,
        bandwidth: float | Auto = "auto",
        ridge: tuple[float, float] | Auto = "auto",
        n_jobs: int | None = -1,
        *,
        baseline: Baselines = ciede2000_metric,
        factors: tuple[float, float, float] | Auto = "auto",
    ) -> None:
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.n_jobs = n_jobs
        self.baseline = baseline
        self.factors = factors

    def fit(
        self,
        standards: ArrayLike,
        batches: ArrayLike,
        accepted: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sources: ArrayLike | None = None,
    ) -> Self:
        """Fits CIELAB standards and batches (..., 3) to their verdicts (...). Needs SciPy.

        `accepted` is true or false, or the share of verdicts that accepted; `sample_weight` then
        counts those verdicts. Each label in `sources`, such as an inspector or a customer, gets its
        own factors and slope, and the model keeps what they share. A lone batch that was accepted
        far past the limit is left out as mistyped, and `outliers_` marks it.

        `held_out_` is each P(accept) without that cell of colour space, under the prior that all
        the verdicts chose. `held_out_error_` is its mean log loss, and `formula_error_` that of the
        baseline with one limit for all colours.
        """
        from ._learning.search import fit_formula

        segments = as_segments("standards", standards, "batches", batches)
        judged = as_judged(segments, sample_weight, sources, 2)
        shares = as_verdicts(accepted, segments.shape)
        judged = judged.without(outliers.among_verdicts(judged.pairs, shares[judged.kept]))
        shares = shares[judged.kept]
        require_informative(shares, "sample_weight", float(judged.weights.sum()))
        response, opposite = Verdicts(shares, judged.weights), Verdicts(1 - shares, judged.weights)
        metrics = ciede2000_metric(judged.pairs.midpoints, n_jobs=1)
        fits = (fit_formula(judged.pairs, each, metrics) for each in (response, opposite))
        require_not_reversed(*(fit.at.deviance / 2 for fit in fits))
        learned = self._learn(judged, response, response)
        own = learned.of_sources.items()
        vars(self).update(
            learned.attributes,
            factors_=Factors(*learned.factors.tolist()),
            slope_=learned.steepness,
            source_factors_={label: Factors(*each[0].tolist()) for label, each in own},
            source_slopes_={label: each[1] for label, each in own},
        )
        return self

    def distance(self, standards: ArrayLike, batches: ArrayLike) -> Floats:
        """r, which is 1 on the limit, for CIELAB colours (..., 3) that broadcast."""
        return self._lengths(as_segments("standards", standards, "batches", batches), 1)

    def predict(self, standards: ArrayLike, batches: ArrayLike) -> NDArray[np.bool_]:
        """Whether each batch is more likely to be accepted than not."""
        return self.distance(standards, batches) <= 1

    def predict_proba(self, standards: ArrayLike, batches: ArrayLike) -> Floats:
        """The probabilities (..., 2) of rejection and of acceptance, in scikit-learn's order."""
        distances = self.distance(standards, batches)
        return np.stack([Verdicts.expected(distances, s * self.slope_) for s in (-1, 1)], axis=-1)

    def ellipsoids(self, lab: ArrayLike) -> Ellipsoids:
        """Around each standard, the batches that are accepted at least half of the time.

        This takes G at the standard, where `predict` takes it on the way to the batch.
        """
        return self._ellipsoids(lab, 1.0)
