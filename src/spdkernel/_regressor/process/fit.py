"""A fitted process: its field, and its error. It needs NumPy alone."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ... import _core
from ..._support.arrays import Floats, allocate, as_finite, require_not_negative
from ..._support.jobs import Jobs
from ..._support.storage import State
from ..baseline import evaluate, pieces
from ..field import ProcessField
from ..predictors import Predictors
from .observations import to_logarithms
from .posterior import Posterior
from .prior import Basis, Prior

ENDLESS = 1e50  # The length scale of a predictor that is ignored: the core takes no infinity.


@dataclass(frozen=True, eq=False)
class ProcessFit:
    """Variances are in units of `amplitude`, the prior's variance of each component."""

    field: ProcessField
    predictors: Predictors
    whitening: Floats  # As in `Basis`.
    root: Floats  # As in `Posterior`.
    amplitude: float
    noise: float  # Of a sample of weight 1.
    shared: float  # Of the error that a group has in common.
    error: float  # Both together, for a sample of the mean weight.
    source_scales: dict[Any, float]
    X: Floats
    left_out: Floats | None  # Relative to the baseline; None if nothing would be left.
    scores: Floats  # Left-out distances over their predicted standard deviations, sorted.

    def posterior(self, jobs: Jobs) -> Posterior:
        prior = Prior(self.field.kernel, self.field.length_scales, jobs.threads())
        return Posterior(Basis(prior, self.field.centers, self.whitening), self.root)

    def require_others(self, purpose: str) -> Floats:
        if self.left_out is None:
            raise ValueError(
                f"{purpose} needs at least two different samples, or two groups, with positive "
                "weight; got one"
            )
        return self.left_out

    def predict_left_out(self, jobs: Jobs) -> Floats:
        out = self.require_others("loo_predict").copy()
        self._restore_baseline("X", self.X, out[None], jobs)
        return out

    def radius(self, Q: Floats, level: float, jobs: Jobs) -> Floats:
        """A new score falls below the k-th of n with probability k / (n + 1).

        Past the greatest, the tail is taken to fall as exp(−c score²).
        """
        self.require_others("radius")
        n = len(self.scores)
        score = np.interp(level * (n + 1), np.arange(n + 1), np.append(0, self.scores))
        score *= math.sqrt(max(1, -math.log(1 - level) / math.log(n + 1)))
        variances = self.posterior(jobs).variance(Q.reshape(-1, Q.shape[-1]))
        radii: Floats = score * np.sqrt(variances + self.error).reshape(Q.shape[:-1])
        return radii[()]

    def draw(
        self, Q: Floats, count: int, rng: np.random.Generator, measured: bool, jobs: Jobs
    ) -> Floats:
        """Of the field, jointly; or of a new measurement, at each point independently."""
        field, posterior, points = self.field, self.posterior(jobs), Q.reshape(-1, Q.shape[-1])
        out, q = allocate((count, *Q.shape[:-1], field.p, field.p)), field.p * (field.p + 1) // 2
        if not out.size:
            return out
        if measured:
            deviations = np.sqrt(posterior.variance(points) + self.error)
            draws = deviations[:, None] * rng.standard_normal((len(points), count * q))
        else:
            draws = posterior.draws(points, count * q, rng)
        draws *= math.sqrt(self.amplitude)
        logs = to_logarithms(draws.reshape(-1, count, q).swapaxes(0, 1), jobs.threads())
        logs += field.mean + posterior.basis.expand(points, field.coefficients)
        _core.functions.exponentials("draws", logs.reshape(out.shape), out, jobs.part(1, 1))
        self._restore_baseline("Q", Q, out, jobs.part(1, 1))
        return out

    def _restore_baseline(self, name: str, points: Floats, stacks: Floats, jobs: Jobs) -> None:
        """In place, in each of several stacks with one matrix for each point."""
        if (baseline := self.field.baseline) is None:
            return
        for piece, part in pieces(points.shape[:-1], self.field.p, jobs):
            B = evaluate(baseline, name, piece, points[piece], self.field.p, part)
            for stack in [stacks] if points.ndim == 1 else stacks:  # One point needs one call.
                own = stack[piece].reshape(-1, *B.shape[1:])
                each = np.broadcast_to(B, own.shape)
                _core.functions.rebase("prediction", own, "baseline", each, False, own, part)

    def state(self) -> State:
        return {**vars(self), "field": self.field.state(), "predictors": {**vars(self.predictors)}}

    @classmethod
    def from_state(cls, state: State, jobs: Jobs) -> ProcessFit:
        field, predictors = ProcessField(**state["field"]), Predictors(**state["predictors"])
        fit = cls(**{**state, "field": field, "predictors": predictors})
        for name in "whitening", "root", "X":
            as_finite(name, state[name])
        for name in "amplitude", "noise", "shared", "error", "scores":
            require_not_negative(name, as_finite(name, state[name]))
        (m, d), n = field.centers.shape, len(fit.X)
        shapes = [fit.whitening.shape, fit.root.shape[1:], fit.X.shape, predictors.count]
        if shapes != [(m, m), (m + 1,), (n, d), d] or (fit.whitening.diagonal() <= 0).any():
            raise ValueError("its arrays disagree")
        if fit.left_out is not None:
            _core.functions.require_definite("left_out", fit.left_out, jobs)
            if fit.left_out.shape != (n, field.p, field.p) or not 2 <= len(fit.scores) <= n:
                raise ValueError("its arrays disagree")
        return fit
