"""The model that a comparison chose, whatever the kind of table."""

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
class Choice:
    name: str
    field: FieldEstimator
    process: Any  # The best model that knows its own error. It need not be the chosen one.
    colors: Floats  # Where the data lie, (n, 3).
    held_out: Floats  # For each row, a matrix, a visual difference or the chance of acceptance.

    def ellipsoids(self, lab: Floats) -> color.Ellipsoids:
        return color.Ellipsoids(lab, self.field.predict(lab), coordinates="Lab")

    def intervals(self, lab: Floats, level: float) -> tuple[Floats, Floats]:
        """The process's intervals for the tolerances, widened if they miss the chosen model's."""
        low, high = color.tolerance_intervals(self.process, lab, level=level)
        tolerances = self.ellipsoids(lab).tolerances()
        return np.minimum(low, tolerances), np.maximum(high, tolerances)


def formula_field(baseline: Baseline, limit: float = 1.0) -> SPDRegressor:
    """The formula alone, as a fitted field whose tolerance is `limit` of its units."""
    grey = np.array([[50.0, 0, 0]])
    model = SPDRegressor(kernel="isotropic", bandwidth=1.0, baseline=baseline)
    return model.fit(grey, np.asarray(baseline(grey)) / limit**2)
