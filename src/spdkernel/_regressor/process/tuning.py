"""Chooses the kernel, the length scales and the noise by the restricted likelihood.

The search is over logarithms, with each length scale in units of its column's spread, so that units
cannot matter.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.spatial import KDTree

from ..._support.arrays import Floats
from ..._support.jobs import Jobs
from ...kernels import Gaussian, Matern
from .exact import Likelihood
from .observations import LEAST_NOISE, Hyperparameters, Observations, cluster_spreads, spreads
from .options import Options
from .prior import Prior, origin, subset
from .sparse import CENTERS

_SCATTER = 0.7  # The prior's standard deviation of each log length scale about their mean.
_EXTENT = 3.0  # Of a column, in its spreads.
_SCALE_BOUNDS = math.log(1e-6), math.log(1e3)
_NOISE_BOUNDS = math.log(10 * LEAST_NOISE), math.log(1e4)

# The gains in log likelihood that a rougher kernel must bring, a noise that replicates lack, and
# a change of units.
_FOR_ROUGHNESS, _FOR_HIDDEN_NOISE, _FOR_UNITS = 0.2, 3.0, 1.0


class _Optimum(NamedTuple):
    loss: float
    logs: Floats  # Of the length scales, the noise and the shared error; −inf if there is none.
    search: _Search


@dataclass(frozen=True)
class _Search:
    """`scales` and `noise` are None if they are to be learned."""

    data: Observations
    kernel: Gaussian | Matern
    scales: Floats | None
    noise: float | None
    units: Floats
    log_gap: float  # The usual distance between distinct neighbours, in those units.

    @property
    def learned(self) -> np.ndarray:
        return np.isfinite(self.units) & (self.scales is None)

    def hyperparameters(self, logs: Floats, threads: int = 1) -> Hyperparameters:
        """In the search, more threads for the kernel would only wait for those of the BLAS."""
        *relative, noise, shared = np.exp(logs).tolist()
        scales = self.units * relative if self.scales is None else self.scales
        prior = Prior(self.kernel, scales, threads)
        return Hyperparameters(prior, noise if self.noise is None else self.noise, shared)

    def penalty(self, logs: Floats) -> tuple[float, Floats]:
        """Minus the log prior, and its gradient.

        Scales far below the gaps between samples would fit any noise as well as noise does, and
        give a field of spikes. So their mean is kept from falling much below the usual gap.
        Scales far above the samples' extent make the field a polynomial of huge amplitude, which
        the likelihood of a few samples cannot rule out. So the mean is held from above too.
        """
        gradient = np.zeros(len(logs))
        if not (own := logs[:-2][self.learned]).size:
            return 0.0, gradient
        log_extent = math.log(_EXTENT * math.sqrt(len(own)))
        departures = own - own.mean()
        beyond = min(own.mean() - self.log_gap, 0) + max(own.mean() - log_extent, 0)
        gradient[:-2][self.learned] = (departures + beyond / len(own)) / _SCATTER**2
        return (departures @ departures + beyond**2) / (2 * _SCATTER**2), gradient

    def start(self, noise: float, shared: float = -np.inf) -> Floats:
        """The best of a few common scales, from the gaps between samples to their whole extent."""
        commons = np.linspace(min(self.log_gap + 0.7, 0), 1.2, 4 if self.learned.any() else 1)
        starts = [np.append(np.full(len(self.units), each), [noise, shared]) for each in commons]
        return min(starts, key=lambda logs: Likelihood(self.data, self.hyperparameters(logs)).loss)

    def descend(self, start: Floats, to_beat: float = np.inf) -> _Optimum:
        """By L-BFGS. It gives up once ten times its last three steps would not reach `to_beat`."""
        free = np.append(self.learned, [self.noise is None, np.isfinite(start[-1])])
        # The loss is taken per number, since the search's first step is as long as the gradient.
        logs, count, losses = start.copy(), self.data.Y.size, []

        def objective(values: Floats) -> tuple[float, Floats]:
            logs[free] = values
            likelihood = Likelihood(self.data, self.hyperparameters(logs))
            penalty, slope = self.penalty(logs)
            slope += likelihood.gradient()
            return (likelihood.loss + penalty) / count, slope[free] / count

        def after_step(intermediate_result: Any) -> None:
            losses.append(loss := intermediate_result.fun * count)
            if len(losses) > 3 and loss - 10 * (losses[-4] - loss) > to_beat:
                raise StopIteration

        if not free.any():
            return _Optimum(objective(logs[free])[0] * count, logs, self)
        settings: dict[str, Any] = {
            "bounds": np.array([_SCALE_BOUNDS] * len(self.units) + [_NOISE_BOUNDS] * 2)[free],
            "options": {"ftol": 3e-3 / count, "gtol": 5e-2 / count, "maxfun": 200},
            "callback": after_step,
        }
        found = minimize(objective, start[free], jac=True, **settings)
        logs[free] = found.x
        return _Optimum(found.fun * count, logs, self)


def _first_optimum(data: Observations, options: Options, units: Floats) -> _Optimum:
    """With the smoothest kernel and no shared error."""
    points = np.unique(((data.X - origin(data.X)) / units).round(6), axis=0)
    log_gap = math.log(np.median(KDTree(points).query(points, [2])[0])) if len(points) > 1 else 0
    search = _Search(data, options.kernels[0], options.scales, options.noise, units, log_gap)
    return search.descend(search.start(noise=-1.5))


def tune(data: Observations, options: Options, copies: float, jobs: Jobs) -> Hyperparameters:
    """`data` has no weights of zero. `copies` is how many equal rows each one stands for.

    Of many samples it sees as many as there are centres. Detail that such a subset takes for noise
    is also too fine for the centres to carry.
    """
    smoothest, *rougher = options.kernels
    if not rougher and options.scales is not None and options.noise is not None:
        return Hyperparameters(Prior(smoothest, options.scales, jobs.threads()), options.noise)
    if len(data.X) < 2:
        raise ValueError(
            "X needs at least two different samples with positive weight to learn from; got one. "
            "Otherwise give kernel, length_scales and noise"
        )
    wide, data = spreads(data.X), data.take(subset(len(data.X), CENTERS))
    best = _first_optimum(data, options, wide)

    # The field may change within a column's clusters, or only between them. The clustered columns
    # are tried at their narrow spreads all together, and then each is tried the other way.
    narrow = cluster_spreads(data.X)
    clustered = (narrow < wide / 4) & (options.scales is None)
    changes = np.vstack([clustered, np.diag(clustered)])
    for change in np.unique(changes[changes.any(1)], axis=0)[::-1]:
        is_narrow = (best.search.units < wide) ^ change
        other = _first_optimum(data, options, np.where(is_narrow, narrow, wide))
        best = other if other.loss < best.loss - _FOR_UNITS else best
    search = best.search

    # Replicates may agree better with each other than with the field. But where the likelihood
    # cannot tell, as with a few levels of a factor, they are believed.
    if options.noise is None and np.bincount(data.groups).max() > 1:
        other = search.descend(search.start(noise=min(best.logs[-2], -2), shared=-2))
        best = other if other.loss < best.loss - _FOR_HIDDEN_NOISE else best
    elif options.noise is None and copies >= 3:
        noiseless = replace(search, noise=10 * LEAST_NOISE)
        other = noiseless.descend(noiseless.start(noise=0))
        best = best if best.loss < other.loss - _FOR_HIDDEN_NOISE else other

    for done, kernel in enumerate(rougher, 1):
        jobs.report(done / len(options.kernels))
        # A rougher kernel fits the same field with longer scales, and so a greater amplitude.
        start = best.logs + np.append(np.full(len(wide), 0.5), [-0.7, -0.7])
        other = replace(best.search, kernel=kernel).descend(start, best.loss)
        if other.loss > best.loss - _FOR_ROUGHNESS:
            break
        best = other
    return best.search.hyperparameters(best.logs, jobs.threads())
