"""Colour differences learned from observers, as a smooth departure from a formula."""

from __future__ import annotations

import functools
import json
from importlib.resources import files
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._matrices.functions import expm, sqrtm
from .._regressor.regressor import SPDRegressor
from .._support.arrays import Floats, as_positive
from .._support.jobs import Jobs
from .._support.storage import State
from ._checks import as_magnitudes
from ._ciede2000 import ciede2000_metric
from ._ellipsoids import Ellipsoids
from ._learning import outliers
from ._learning.field import LearnedField
from ._learning.metric import Factors
from ._learning.model import Auto, Baselines, ObserverModel, as_judged, as_setting
from ._learning.responses import Differences
from ._segments import as_segments

_FEWEST_PAIRS = 10


class DifferenceModel(ObserverModel):
    """Learns a colour difference, and the field of ellipsoids behind it, from judged pairs.

        difference(x, y) = (∫ √(dᵀ G d) along the segment)^exponent_,    d = y − x

    G is `field_`. It is the baseline with the panel's own `scale_` and `factors_` (kL, kC, kH),
    times a Gaussian process that departs from it as far as the evidence goes. The difference is
    symmetric, continuous, and zero only for equal colours.

    Parameters
    ----------
    bandwidth : float or "auto"
        The square of the process's length scale, in CIELAB units.
    ridge : (float, float) or "auto"
        Penalties on departures in size and in shape: the noise's variance over the prior's.
    exponent : float or "auto"
        "auto" is fitted between 0.5 and 1.5, or is 1 if the visual differences are all much alike.
    n_jobs : int
        Threads for predictions. The factorisations of `fit` run on those of SciPy's BLAS.
    baseline : callable, None, or a list of them
        A metric such as `cmc_metric`; None is plain CIELAB. Of a list, the one with the least
        held-out error is taken.
    factors : (kL, kC, kH) or "auto"
        Only their ratios count.
    """

    scale_: float
    exponent_: float
    source_scales_: dict[object, float]
    source_exponents_: dict[object, float]
    _STEEPNESS = "exponent_"

    def __init__(
        self,
        bandwidth: float | Auto = "auto",
        ridge: tuple[float, float] | Auto = "auto",
        exponent: float | Auto = "auto",
        n_jobs: int | None = -1,
        *,
        baseline: Baselines = ciede2000_metric,
        factors: tuple[float, float, float] | Auto = "auto",
    ) -> None:
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.exponent = exponent
        self.n_jobs = n_jobs
        self.baseline = baseline
        self.factors = factors

    @classmethod
    def pretrained(cls, n_jobs: int | None = -1) -> Self:
        """The model behind `delta_e`, fitted to all of COMBVD."""
        stored = json.loads((files(__package__) / "delta_e.json").read_text("utf-8"))
        arrays = {
            name: np.array(stored[name], float) for name in ("centers", "coefficients", "colors")
        }
        numbers = {name: stored[name] for name in ("length_scale", "log_limit")}
        arguments = arrays | numbers | {"baseline": ciede2000_metric, "contrasts": np.zeros(2)}
        model = cls(n_jobs=n_jobs, factors=(1, 1, 1))
        model.field_ = field = LearnedField._of(arguments, None, n_jobs)
        model.baseline_, model.ridge_ = ciede2000_metric, tuple(stored["ridge"])
        model.exponent_ = stored["exponent"]
        limits = np.full(3, np.exp(field._fit.log_limit))
        model.scale_, model.factors_ = _scale_and_factors(limits, model.exponent_)
        vars(model).update(field._description())
        return model

    def fit(
        self,
        lab1: ArrayLike,
        lab2: ArrayLike,
        visual: ArrayLike,
        sample_weight: ArrayLike | None = None,
        sources: ArrayLike | None = None,
    ) -> Self:
        """Fits CIELAB pairs (..., 3) to their visual differences (...). Needs SciPy.

        `visual` may be one number, for pairs at a threshold. Pairs of equal colours are left out,
        and so are those that look mistyped, which `outliers_` marks.
        Each label in `sources`, such as an observer or a laboratory, gets its own unit, exponent
        and factors, and the model keeps what they share.

        `held_out_` predicts each pair without its cell of colour space, under the prior that all
        the pairs chose. `held_out_error_` is its STRESS, and `formula_error_` the baseline's own.
        """
        exponent = as_setting("exponent", self.exponent, (), 0.1, 2.0)
        segments = as_segments("lab1", lab1, "lab2", lab2)
        judged = as_judged(segments, sample_weight, sources, _FEWEST_PAIRS)
        visual = as_magnitudes("visual", visual, segments.shape)
        if not (totals := np.bincount(judged.pairs.sources, visual[judged.kept])).all():
            which = (
                f"of source {judged.labels[totals.argmin()]!r}" if totals.any() else "that counts"
            )
            raise ValueError(f"visual is zero for every pair {which}")
        judged = judged.without(
            outliers.among_differences(judged.pairs, visual[judged.kept], exponent)
        )
        observed = visual[judged.kept], judged.weights, judged.pairs.sources
        learned = self._learn(judged, Differences(*observed, exponent), Differences(*observed, 1.0))
        scale, factors = _scale_and_factors(learned.factors, learned.steepness)
        own = {label: _scale_and_factors(*each) for label, each in learned.of_sources.items()}
        vars(self).update(
            learned.attributes,
            scale_=scale,
            factors_=factors,
            exponent_=learned.steepness,
            source_scales_={label: each[0] for label, each in own.items()},
            source_factors_={label: each[1] for label, each in own.items()},
            source_exponents_={label: each[1] for label, each in learned.of_sources.items()},
        )
        return self

    def predict(self, lab1: ArrayLike, lab2: ArrayLike) -> Floats:
        """The difference, in the units of `visual`, of CIELAB colours (..., 3) that broadcast."""
        self._field()
        return self._lengths(as_segments("lab1", lab1, "lab2", lab2), self.exponent_)

    def ellipsoids(self, lab: ArrayLike, visual: ArrayLike = 1.0) -> Ellipsoids:
        """Around each colour, the ellipsoid of the samples that differ from it by `visual`.

        This takes G at the standard, where `predict` takes it on the way to the sample.
        """
        self._field()
        return self._ellipsoids(lab, as_positive("visual", visual) ** (1 / self.exponent_))

    def _from_format_1(self, state: State) -> State:
        """Its field was a kernel-weighted mean of the departures, and did not hold the scale."""
        state = type(self)().get_params() | state
        if "centers_" in state:
            roots, size = sqrtm(ciede2000_metric(state["centers_"])), 2 / state["exponent_"]
            matrices = state["scale_"] ** size * roots @ expm(state["departures_"]) @ roots
            field = SPDRegressor(
                kernel="isotropic",
                bandwidth=state["bandwidth_"],
                baseline=ciede2000_metric,
                n_jobs=state["n_jobs"],
            ).fit(state["centers_"], matrices)
            state.update(field_=field, baseline_=ciede2000_metric, factors_=Factors(1.0, 1.0, 1.0))
        return state


def delta_e(lab1: ArrayLike, lab2: ArrayLike, *, n_jobs: int | None = -1) -> Floats:
    """The colour difference of CIELAB colours (..., 3), as learned from the COMBVD observers.

    The colours are surfaces under D65, for the CIE 1964 10° observer. The unit is COMBVD's, in
    which RIT-DuPont's median tolerance is 1.02. The observers' differences run from about 0.2 to 4.
    Larger ones are lengths along the segment, which no observer has checked.
    """
    return _pretrained(Jobs(n_jobs).n_jobs).predict(lab1, lab2)


_pretrained = functools.lru_cache(maxsize=8)(DifferenceModel.pretrained)


def _scale_and_factors(limits: Floats, exponent: float) -> tuple[float, Factors]:
    """A scale and three factors are one number too many. As in CMC(l:c), kH is 1."""
    return float(limits[2] ** -exponent), Factors(*(limits / limits[2]).tolist())
