"""The model that a comparison chose, whatever the kind of table, and the rule that chooses."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import color
from .._regressor import SPDRegressor
from .._regressor.baseline import Baseline
from .._regressor.estimator import FieldEstimator
from .._support.arrays import Floats

BASELINES: dict[str, Baseline | None] = {
    "ciede2000": color.ciede2000_metric,
    "cmc": color.cmc_metric,
    "cie94": color.cie94_metric,
    "none": None,
}


@dataclass
class Candidate:
    name: str
    baseline: str
    field: FieldEstimator
    error: float
    held_out: Floats | None = None  # Each row's matrix, visual difference or chance of acceptance.
    losses: Floats | None = None  # What each row adds to the error.
    process: Any = None  # The model, if it knows its own uncertainty.


@dataclass
class Choice:
    name: str
    field: FieldEstimator
    process: Any  # The best model that knows its own error. It need not be the chosen one.
    colors: Floats  # Where the data lie, (n, 3).
    held_out: Floats

    def ellipsoids(self, lab: Floats) -> color.Ellipsoids:
        return color.Ellipsoids(lab, self.field.predict(lab), coordinates="Lab")

    def intervals(self, lab: Floats, level: float) -> tuple[Floats, Floats]:
        """The process's intervals for the tolerances, widened if they miss the chosen model's."""
        low, high = color.tolerance_intervals(self.process, lab, level=level)
        tolerances = self.ellipsoids(lab).tolerances()
        return np.minimum(low, tolerances), np.maximum(high, tolerances)


def best(candidates: list[Candidate], baselines: list[str], colors: Floats) -> Choice:
    """The candidate with the least error, of those with one of these baselines.

    Away from the data a model without a formula is far off, and held-out rows cannot show that. So
    where it competes with a formula, it must win by more than chance.
    """
    ranked = sorted((c for c in candidates if c.baseline in baselines), key=lambda c: c.error)
    others = [each for each in ranked if each.baseline != "none"]
    if ranked[0].baseline == "none" and others:
        own, rival = (
            next(c.losses for c in some if c.losses is not None) for some in (ranked, others)
        )
        if not _is_clearly_positive(rival - own, colors):
            print("\nBaseline none is ahead, but by no more than chance, so it is not used.")
            ranked = others
    first = ranked[0]
    process = next(each for each in ranked if each.process and each.baseline == first.baseline)
    held_out = next(each.held_out for each in (first, process) if each.held_out is not None)
    name = (
        first.name if first.name.startswith("plain") else f"{first.name}, baseline {first.baseline}"
    )
    return Choice(name, first.field, process.process, colors, held_out)


def _is_clearly_positive(gains: Floats, colors: Floats) -> bool:
    """A one-sided sign test at 2.5%, over 10-unit cells, since neighbouring rows err alike."""
    from scipy.special import bdtr

    sums = np.bincount(np.unique(colors // 10, axis=0, return_inverse=True)[1].ravel(), gains)
    return bool(bdtr(np.count_nonzero(sums <= 0), len(sums), 0.5) <= 0.025)


def formula_field(baseline: Baseline, limit: float = 1.0) -> SPDRegressor:
    """The formula alone, as a fitted field whose tolerance is `limit` of its units."""
    grey = np.array([[50.0, 0, 0]])
    model = SPDRegressor(kernel="isotropic", bandwidth=1.0, baseline=baseline)
    return model.fit(grey, np.asarray(baseline(grey)) / limit**2)
