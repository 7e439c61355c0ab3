"""The field of ellipsoids that a `DifferenceModel` or a `VerdictModel` has learned."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..._regressor.baseline import Baseline
from ..._regressor.estimator import FieldEstimator
from ..._regressor.field import ProcessField
from ..._regressor.predictors import Predictors
from ..._regressor.process.prior import Basis, Indices, Prior
from ..._regressor.regressor import SPDRegressor, Support
from ..._regressor.separable import Separable, is_separable
from ..._support.arrays import Floats, as_finite, as_number, as_reals
from ..._support.jobs import Jobs
from ..._support.storage import State
from ...kernels import Gaussian
from .._checks import as_lab
from .._planes import chroma_and_hue
from .metric import COMPONENTS, CONTRASTS, StepLengths, baseline_metrics, with_factors
from .uncertainty import Uncertainty

_COLORS_AT_ONCE = 512
_NOISE_OF_A_SESSION = 1.0  # Judging one colour is taken to halve the prior's variance there.


class _Fit:
    """The constructor's arguments are what is stored. `colors` are those that were judged.

    G = A^(1/2) exp(Σ k(x, centersⱼ) coefficientsⱼ · COMPONENTS) A^(1/2) / limit²
    """

    predictors = Predictors(3, columns=("L", "a", "b"))

    def __init__(
        self,
        centers: Floats,
        length_scale: float,
        coefficients: Floats,
        baseline: Baseline | None,
        contrasts: Floats,
        log_limit: float,
        colors: Floats,
    ) -> None:
        self.baseline, self.coefficients = baseline, coefficients
        self.contrasts, self.colors = as_finite("contrasts", contrasts), as_finite("colors", colors)
        self.log_limit = as_number("log_limit", log_limit)
        self.factors: Floats = np.exp(self.contrasts @ CONTRASTS)
        self.prior = Prior(Gaussian(1.0), np.full(3, length_scale), 1)
        scaled: Baseline = self._with_factors
        if baseline is None or is_separable(baseline):
            scaled = Separable(scaled)
        self.field = ProcessField(
            centers,
            self.prior.length_scales,
            self.prior.kernel,
            np.tensordot(coefficients, COMPONENTS, 1),
            -2 * self.log_limit * np.eye(3),
            scaled if self.contrasts.any() else baseline,
        )

    def _with_factors(self, lab: Floats) -> Floats:
        metrics = np.eye(3) if self.baseline is None else self.baseline(lab.copy())
        return with_factors(as_reals("baseline", metrics), lab, self.factors, Jobs(-1))

    @cached_property
    def neighbours(self) -> SPDRegressor:
        """A smoother of nothing in particular, for its weights and its search for the nearest."""
        model = SPDRegressor(kernel="isotropic", bandwidth=self.prior.length_scales[0] ** 2)
        return model.fit(self.colors, np.ones((len(self.colors), 1, 1)))


class LearnedField(FieldEstimator):
    """The `field_` of a `DifferenceModel` or a `VerdictModel`, which predicts as `SPDRegressor`.

    dᵀGd = 1 is a visual difference of 1, or the limit that is accepted half of the time.
    """

    _fit: _Fit
    _arguments: State
    _uncertainty: Uncertainty | None

    def __init__(self, n_jobs: int | None = -1, progress: bool = False) -> None:
        self.n_jobs = n_jobs
        self.progress = progress

    @classmethod
    def _of(
        cls, arguments: State, uncertainty: Uncertainty | None, n_jobs: int | None
    ) -> LearnedField:
        field = cls(n_jobs)
        field._fit, field._arguments, field._uncertainty = _Fit(**arguments), arguments, uncertainty
        return field

    def support(self, Q: ArrayLike) -> Support:
        """How many judged pairs weigh on each colour, and its ΔE*ab from the nearest of them."""
        self._fitted()
        Q = as_lab("Q", Q, measured=False)
        return self._fit.neighbours.set_params(n_jobs=self.n_jobs).support(Q)

    def _description(self) -> State:
        """The attributes by which a model describes its field."""
        prior, field = self._fit.prior, self._fit.field
        gram = prior.gram(field.centers, field.centers)
        return {
            "bandwidth_": float(prior.length_scales[0] ** 2),
            "centers_": field.centers.copy(),
            "departures_": np.tensordot(gram, field.coefficients, 1),
        }

    def _log_tolerance_deviations(self, lab: Floats, log_visual: Floats) -> Floats:
        """The posterior standard deviations of log ΔL*, log ΔC* and log ΔH* at colours (n, 3)."""
        fit, (uncertainty, basis), jobs = self._fit, self._known(), Jobs(self.n_jobs)
        metrics, out = baseline_metrics(fit.baseline, "standards", lab, jobs), np.empty(lab.shape)
        for start in range(0, len(lab), _COLORS_AT_ONCE):
            rows = slice(start, start + _COLORS_AT_ONCE)
            colors = lab[rows]
            features = basis.features(colors)
            components = fit.prior.gram(colors, basis.centers) @ fit.coefficients
            _, cosine, sine = chroma_and_hue(colors)
            zero, one = np.zeros(len(colors)), np.ones(len(colors))
            for k, axis in enumerate(
                [(one, zero, zero), (zero, cosine, sine), (zero, -sine, cosine)]
            ):
                step = StepLengths(
                    metrics[rows], colors, np.stack(axis, 1), components, fit.contrasts
                )
                # log tolerance = log limit + log visual / exponent − log length.
                slopes = -step.slopes() / step.values[:, None]
                of_constants = np.column_stack([slopes[:, 6:], one, log_visual[rows]])
                out[rows, k] = uncertainty.variances(features, of_constants, slopes[:, :6])
        return np.sqrt(out)

    def _suggest(self, candidates: Floats, count: int) -> Indices:
        uncertainty, basis = self._known()
        return uncertainty.posterior(basis).suggest(candidates, count, _NOISE_OF_A_SESSION)

    def _known(self) -> tuple[Uncertainty, Basis]:
        assert self._uncertainty is not None
        fit = self._fit
        return self._uncertainty, Basis(fit.prior, fit.field.centers, self._uncertainty.whitening)

    def _state(self) -> State:
        uncertainty = self._uncertainty and tuple(self._uncertainty)
        return {**self.get_params(), "arguments": self._arguments, "uncertainty": uncertainty}

    def _restore(self, state: State) -> None:
        uncertainty, m = None, len(state["arguments"]["centers"])
        if state["uncertainty"] is not None:
            uncertainty = Uncertainty(*(as_finite("uncertainty", a) for a in state["uncertainty"]))
            if [a.shape for a in uncertainty] != [(m, m), (2,), (4 + 6 * m, 4 + 6 * m)]:
                raise ValueError("its uncertainty and its centres disagree in shape")
        field = self._of(state["arguments"], uncertainty, state["n_jobs"])
        vars(self).update(vars(field), progress=state["progress"])
