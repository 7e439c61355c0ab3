"""Gaussian process regression of SPD matrices on points."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._embeddings.arguments import RandomState, as_count, as_seed
from ..._support.arrays import Floats, as_finite, as_number
from ..._support.jobs import Jobs
from ..._support.storage import State
from ...kernels import Gaussian, Matern
from ..baseline import Baseline
from ..estimator import FieldEstimator
from ..samples import as_labels, as_samples
from .fit import ENDLESS, ProcessFit
from .options import as_options

_MOST_SUGGESTIONS = 1000


class SPDGaussianProcess(FieldEstimator):
    """Predicts the SPD matrix at x, and says how far to trust it. Fitting needs SciPy.

    With Yᵢ = log Pᵢ, the prediction is exp(μ + k(x)ᵀ (K + λI)⁻¹ (Y − μ)). All entries of Y share
    the kernel k, which has a length scale for each predictor. What is "auto" is learned by the
    restricted likelihood.

    Parameters
    ----------
    kernel : kernels.Gaussian(), kernels.Matern(nu=0.5, 1.5 or 2.5), or "auto"
        "auto" is the Gaussian, unless the data call for a rougher field.
    length_scales : float, one float per predictor, or "auto"
        In the predictors' own units; in days for dates.
    noise : float or "auto"
        λ, the variance of a measurement's error over that of the field.
    baseline : callable, optional
        A known field B, from points (m, d) to SPD matrices (m, p, p). What is fitted is then
        B^(-1/2) P B^(-1/2).
    n_jobs : int
        Threads for kernels and predictions; -1 for every usable CPU. The matrix products of `fit`,
        `radius`, `sample` and `suggest` run on the threads of the BLAS, which this does not limit.
    progress : bool
        Whether fits and predictions show a tqdm bar.
    """

    def __init__(
        self,
        kernel: Gaussian | Matern | str = "auto",
        length_scales: ArrayLike | str = "auto",
        noise: float | str = "auto",
        baseline: Baseline | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> None:
        self.kernel = kernel
        self.length_scales = length_scales
        self.noise = noise
        self.baseline = baseline
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self,
        X: ArrayLike,
        P: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        sources: ArrayLike | None = None,
        *,
        y: ArrayLike | None = None,
    ) -> Self:
        """Learns from points X, (n, d) or (n,), and their matrices P, (n, p, p).

        A sample's noise is λ over its weight. Samples with equal labels in `groups` may share an
        error, and are left out together. Each label in `sources`, such as a laboratory, gets its
        own overall size. A fit that fails or is interrupted leaves the earlier fit whole.
        """
        from .fitting import fit_process

        samples = as_samples(X, P, sample_weight, groups, self.baseline, Jobs(self.n_jobs), y)
        n, d = samples.X.shape
        options = as_options(self.kernel, self.length_scales, self.noise, d)
        if groups is not None:
            samples.require_others("groups")
        labels, numbers = np.empty(0), np.zeros(n, np.intp)
        if sources is not None:
            labels, numbers = as_labels("sources", sources, n)
        self._fit = self._run("fit", fit_process, samples, options, labels, numbers)
        return self

    @property
    def kernel_(self) -> Gaussian | Matern:
        """The kernel in use. Its σ is 1, since `length_scales_` give its width."""
        return self._fitted().field.kernel

    @property
    def length_scales_(self) -> Floats:
        """One for each predictor, in its units. That of a constant column is infinite."""
        scales = self._fitted().field.length_scales
        return np.where(scales < ENDLESS, scales, np.inf)

    @property
    def noise_(self) -> float:
        """λ: the variance of the error in a sample of weight 1, over that of the field."""
        return self._fitted().noise

    @property
    def shared_noise_(self) -> float:
        """The same for the error that a group, or a point's replicates, have in common."""
        return self._fitted().shared

    @property
    def mean_(self) -> Floats:
        """μ, a symmetric matrix. Far from the data, the logarithm of the prediction tends to it."""
        return self._fitted().field.mean.copy()

    @property
    def source_scales_(self) -> dict[Any, float]:
        """For each source, the factor from the predicted matrices to its own."""
        return dict(self._fitted().source_scales)

    def loo_predict(self) -> Floats:
        """The prediction (n, p, p) at each sample without its group, at the size of its source.

        What was learned from all the samples is kept: the kernel, the scales and the noise.
        """
        return self._run("leave-one-out", self._fitted().predict_left_out)

    def radius(self, Q: ArrayLike, level: float = 0.9) -> Floats:
        """A new measurement at Q lies within this `riemann_distance` of `predict(Q)`.

        It does so with probability `level`, as calibrated on the left-out samples.
        """
        if not 0 < (level := as_number("level", level)) < 1:
            raise ValueError(f"level must be between 0 and 1, such as 0.9; got {level:g}")
        return self._run("radius", self._fitted().radius, self._points("Q", Q), level)

    def sample(self, Q: ArrayLike, n_draws: int, random_state: RandomState = None) -> Floats:
        """Fields that the data allow, at points Q: (n_draws, ..., p, p). They have no noise."""
        rng = np.random.default_rng(as_seed(random_state))
        points, count = self._points("Q", Q), as_count("n_draws", n_draws)
        return self._run("sample", self._fitted().draw, points, count, rng, False)

    def suggest(self, candidates: ArrayLike, n: int = 1) -> NDArray[np.intp]:
        """The indices of n different candidates, (m, d), where measurements would teach most.

        Each in turn is the one that most lowers the variance summed over all the candidates.
        """
        fit, points = self._fitted(), self._points("candidates", candidates)
        if points.ndim != 2 or not len(points):
            raise ValueError(f"candidates must be a list of points, (m, d); got {points.shape}")
        count = as_count("n", n, min(len(points), _MOST_SUGGESTIONS))
        return fit.posterior(Jobs(self.n_jobs)).suggest(points, count, fit.error)

    def _measurements(self, Q: ArrayLike, n_draws: int, rng: np.random.Generator) -> Floats:
        """As `sample`, but of a new measurement, and at each point independently."""
        return self._fitted().draw(self._points("Q", Q), n_draws, rng, True, Jobs(self.n_jobs))

    def _points(self, name: str, given: ArrayLike) -> Floats:
        return as_finite(name, self._fitted().predictors.points(name, given))

    def _fitted(self) -> ProcessFit:
        fit = super()._fitted()
        assert isinstance(fit, ProcessFit)
        return fit

    def _state(self) -> State:
        return {**vars(self), "_fit": self._fit and self._fit.state()}

    def _restore(self, state: State) -> None:
        stored = state.pop("_fit")
        vars(self).update(state, _fit=stored and ProcessFit.from_state(stored, Jobs(1)))
