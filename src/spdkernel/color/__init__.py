"""Colour tolerances: from observers' data to ellipsoids, verdicts and colour differences."""

from .._support.storage import publish as _publish
from ._ciede2000 import ciede2000_metric
from ._difference import DifferenceModel, delta_e
from ._ellipsoids import Ellipsoids
from ._fits import fit_ellipsoid, fit_verdicts
from ._formulas import cie94_metric, cmc_metric
from ._intervals import tolerance_intervals
from ._learning.field import LearnedField
from ._learning.metric import Factors
from ._segments import segment_length
from ._stress import StressTest, stress, stress_test
from ._uniform_space import metric_from
from ._verdicts import VerdictModel

__all__ = [
    "DifferenceModel",
    "Ellipsoids",
    "Factors",
    "LearnedField",
    "StressTest",
    "VerdictModel",
    "cie94_metric",
    "ciede2000_metric",
    "cmc_metric",
    "delta_e",
    "fit_ellipsoid",
    "fit_verdicts",
    "metric_from",
    "segment_length",
    "stress",
    "stress_test",
    "tolerance_intervals",
]


_publish(__name__)
