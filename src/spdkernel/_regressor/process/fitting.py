"""From checked samples to a fitted process. This and the modules it calls are what need SciPy."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._matrices.divergences import riemann_distance
from ..._support.arrays import Floats
from ..._support.jobs import Jobs
from ..field import ProcessField
from ..samples import Samples
from . import exact, sparse
from .fit import ENDLESS, ProcessFit
from .observations import Hyperparameters, Observations, to_logarithms, to_matrices, to_vectors
from .options import Options
from .prior import Indices
from .repeats import first_at_site, originals
from .solution import Solution
from .tuning import tune

EXACT_UP_TO = 4000
_MOST_INDICATORS = 20_000_000  # Samples times sources: the solvers hold a few such arrays.


def fit_process(
    samples: Samples, options: Options, labels: NDArray[Any], sources: Indices, jobs: Jobs
) -> ProcessFit:
    """`sources` gives each sample's place among `labels`, which is empty if there are none."""
    n, p, threads = *samples.P.shape[:2], jobs.threads()
    Y = to_vectors(samples.residuals, threads)
    center, first = Y.mean(0), first_at_site(samples.X, Y)
    kept, position = np.unique(originals(Y, sources, first), return_inverse=True)
    weights = np.zeros(len(kept))
    np.maximum.at(weights, position, 1.0 if samples.weights is None else samples.weights)
    counted = np.flatnonzero(weights)
    unit = float(weights[counted].mean())
    groups = first if samples.groups is None else samples.groups.astype(np.intp)
    data = Observations(
        samples.X[kept], Y[kept] - center, weights / unit, groups[kept], sources[kept]
    )
    _require_sizes(labels, data.sources[counted])

    options = options._replace(noise=options.noise and options.noise / unit)
    chosen = tune(data.take(counted), options, n / len(kept), jobs.part(0, 0.4))
    if samples.groups is None and not chosen.shared:  # The replicates are independent.
        data = replace(data, groups=kept)
    solution, sizes, amplitude = _solve(data, chosen, jobs.part(0.4, 1))

    left_out, scores = None, np.empty(0)
    if data.can_leave_out:
        left_out = to_matrices(center + solution.left_out, threads)
        measured = samples.residuals[kept[counted]]
        distances = riemann_distance(left_out[counted], measured, n_jobs=threads)
        scores = np.sort(distances / np.sqrt(solution.left_out_variances[counted] + chosen.error))
        if options.scales is None or options.noise is None:
            # The tuning saw the left-out samples, so their errors are too small. In simulation
            # they fall short by a factor of about 2 with five samples, and 1.06 with twenty.
            scores *= 1 + (5 / len(scores)) ** 2

    basis = solution.posterior.basis
    field = ProcessField(
        basis.centers,
        np.minimum(chosen.prior.length_scales, ENDLESS),
        chosen.prior.kernel,
        to_logarithms(solution.coefficients, threads),
        to_logarithms(center + solution.mean, threads),
        samples.baseline,
    )
    factors = np.exp(sizes / math.sqrt(p)).tolist()
    return ProcessFit(
        field=field,
        predictors=samples.predictors,
        whitening=basis.whitening,
        root=solution.posterior.root,
        amplitude=amplitude,
        noise=chosen.noise * unit,
        shared=chosen.shared,
        error=chosen.error,
        source_scales=dict(zip(labels.tolist(), factors, strict=False)),
        X=samples.X,
        left_out=None if left_out is None else left_out[position],
        scores=scores,
    )


def _require_sizes(labels: NDArray[Any], sources: Indices) -> None:
    if len(labels) * len(sources) > _MOST_INDICATORS:
        raise ValueError(
            f"sources has {len(labels):,} labels; {len(sources):,} samples may have at most "
            f"{_MOST_INDICATORS // len(sources):,}. For many small sets of samples, use groups"
        )
    counts = np.bincount(sources, minlength=len(labels))
    if not counts.all():
        label = labels.tolist()[counts.argmin()]
        raise ValueError(f"sources has {label!r}, but no sample of it has a positive weight")
    if len(labels) > 1 and counts.max() < 2:
        raise ValueError("sources gives every sample its own size; some must share a source")


def _solve(
    data: Observations, chosen: Hyperparameters, jobs: Jobs
) -> tuple[Solution, Floats, float]:
    """The field at the size of the average sample, each source's offset from it, and the amplitude.

    A solution is linear in the data. So the sources' indicators are fitted as further columns, and
    their share, found by generalised least squares, is taken out afterwards.
    """
    q, size, contrasts = data.Y.shape[1], data.size_direction, data.contrasts()
    columns = np.hstack([data.Y, contrasts])
    if len(columns) <= EXACT_UP_TO:
        solution = exact.solve(data, chosen, columns)
    else:
        solution = sparse.solve(data, chosen, columns, jobs)
    normal = contrasts.T @ solution.duals
    offsets = np.append(0, np.linalg.solve(normal[:, q:], normal[:, :q] @ size))
    mixing = np.vstack([np.eye(q), -np.outer(offsets[1:], size)])
    average = np.average(offsets[data.sources], weights=data.weights)
    solution = solution._replace(
        coefficients=solution.coefficients @ mixing,
        mean=solution.mean @ mixing + average * size,
        duals=solution.duals @ mixing,
        left_out=solution.left_out @ mixing + np.outer(offsets[data.sources], size),
    )
    freedom = (np.count_nonzero(data.weights) - 1) * q - contrasts.shape[1]
    squares = max(float(np.vdot(columns @ mixing, solution.duals)), 0.0)
    return solution, offsets - average, squares / max(int(freedom), 1)
