"""Fits the matrices of a `DifferenceModel` jointly, through the smoother.

    minimise  Σ w (scale · (zᵀ exp(S) z)^(exponent/2) − v)² + Σⱼ ridge · Sⱼ²,   S = Σⱼ πⱼ(m) Sⱼ

A pair has midpoint m, visual difference v and step z in the baseline's units. Sⱼ is the logarithm
of centre j's departure from the baseline, and πⱼ are the smoother's weights. Size and shape have a
ridge each, because experiments disagree far more about size.

Tuning uses the problem linearised at the baseline. One pass over the pairs then gives each fold's
normal equations, and a trial costs one Cholesky factorisation per fold. The same matrix
preconditions the final, exact fit.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.linalg.blas import dsymv, dsyrk
from scipy.optimize import minimize, minimize_scalar

from .._regressor.regressor import SPDRegressor
from .._support.arrays import Floats
from ._centers import REACH, anchors, cover

Ridge = tuple[float, float]

_FOLDS, _CELL = 5, 10.0
_MOST_CENTERS = 300
_SIGMAS = np.array([8.0, 12.0, 18.0, 27.0])
_FIRST_RIDGE, _RIDGE_STEP, _RIDGE_STEPS = (0.05, 0.5), 2.0, 10
# The held-out error is nearly flat in the ridge on size, and what a small ridge learns is mostly
# how experiments differ. So that ridge is raised until it costs this share of the error.
_TOLERANCE = 0.02
# Lightness against chroma also varies between experiments: its ridge is this many of shape's.
_LIGHTNESS = 4.0
_EXPONENTS = 0.5, 1.5
_LEAST_SPREAD = 0.1  # Visual differences that vary less than this share say nothing of an exponent.
_LARGEST_LOG = 8.0  # Keeps every matrix far inside the limit on condition numbers.
_BLOCK = 2048

# An orthonormal basis of symmetric matrices: size, lightness against chroma, the rest of shape.
_BASIS = np.zeros((6, 3, 3))
_BASIS[:3, range(3), range(3)] = [[1, 1, 1], [2, -1, -1], [0, 1, -1]]
_BASIS[[3, 4, 5], [0, 0, 1], [1, 2, 2]] = _BASIS[[3, 4, 5], [1, 2, 2], [0, 0, 1]] = 1
_BASIS /= np.linalg.norm(_BASIS, axis=(1, 2), keepdims=True)


@dataclass
class Pairs:
    """Pairs that count: no step is zero, `weights` average 1, and so do the weighted visual²."""

    midpoints: Floats
    directions: Floats  # z / |z|
    log_lengths: Floats  # log |z|
    visual: Floats
    weights: Floats


@dataclass
class Learned:
    centers: Floats  # The anchors are last.
    logarithms: Floats
    bandwidth: float
    ridge: Ridge
    log_scale: float
    exponent: float


@dataclass
class _Power:
    """The baseline's prediction: exp(log_scale + exponent · log |z|)."""

    log_scale: float
    exponent: float
    is_free: bool


@dataclass
class _Normal:
    """JᵀJ, in its upper triangle, Jᵀr and rᵀr, for the residuals r of the baseline."""

    gram: Floats
    moment: Floats
    squares: float


def learn(
    pairs: Pairs, bandwidth: float | None, ridge: Ridge | None, exponent: float | None, n_jobs: int
) -> Learned:
    """Each of the settings that is None is chosen from these pairs alone."""
    power, folds = _fit_power(pairs, exponent), _folds(pairs.midpoints)
    best: tuple[float, Ridge, _Problem] | None = None
    for sigma in _sigmas(pairs.midpoints, bandwidth):
        problem = _Problem(pairs, power, folds, sigma, n_jobs)
        if ridge is None:
            error, chosen = problem.tune(best[1] if best else _FIRST_RIDGE)
        else:
            error, chosen = problem.held_out_error(ridge) if bandwidth is None else 0.0, ridge
        if best is None or error < best[0]:
            best = error, chosen, problem
    assert best is not None
    error, chosen, problem = best
    if ridge is None:
        chosen = problem.shrink(chosen, (1 + _TOLERANCE) * error)
    while True:
        learned = problem.solve(chosen)
        bounded = float(np.clip(learned.exponent, *_EXPONENTS))
        if power.is_free and bounded != learned.exponent:
            return learn(pairs, learned.bandwidth, chosen, bounded, n_jobs)
        if np.abs(np.linalg.eigvalsh(learned.logarithms)).max() <= _LARGEST_LOG:
            return learned
        chosen = 4 * chosen[0], 4 * chosen[1]


def _fit_power(pairs: Pairs, exponent: float | None) -> _Power:
    v, w = pairs.visual, pairs.weights

    def squares(exponent: float) -> tuple[float, float]:
        """The least sum of squares, and the log scale that gives it."""
        largest = exponent * pairs.log_lengths.max()
        e = np.exp(exponent * pairs.log_lengths - largest)
        factor = max((w * e) @ v / ((w * e) @ e), 1e-100)
        return float(w @ (factor * e - v) ** 2), np.log(factor) - largest

    if exponent is None and 1 - np.average(v, weights=w) ** 2 < _LEAST_SPREAD**2:
        exponent = 1.0  # Pairs at one threshold are fitted perfectly by an exponent of zero.
    is_free = exponent is None
    if exponent is None:
        found = minimize_scalar(lambda x: squares(x)[0], bounds=_EXPONENTS, method="bounded")
        exponent = float(found.x)
    return _Power(squares(exponent)[1], exponent, is_free)


def _folds(midpoints: Floats) -> NDArray[np.intp]:
    """Whole cells of colour space take turns, or single pairs if there are too few cells."""
    corners = ((midpoints - midpoints.min(0)) // _CELL).astype(np.int64)
    cells = np.unique(corners @ [1 << 40, 1 << 20, 1], return_inverse=True)[1]
    turns = cells if cells.max() + 1 >= 2 * _FOLDS else np.arange(len(midpoints))
    return turns % _FOLDS


def _sigmas(midpoints: Floats, bandwidth: float | None) -> list[float]:
    """The kernel widths to try, widest first. None needs more centres than the limit."""
    finest = _SIGMAS[0] if bandwidth is None else bandwidth**0.5
    least = cover(midpoints, REACH * finest, _MOST_CENTERS)[1] / REACH
    if bandwidth is None:
        return [float(sigma) for sigma in _SIGMAS[::-1] * max(1.0, least / finest)]
    if least > finest * (1 + 1e-9):
        raise ValueError(
            f"bandwidth is {bandwidth:g}, which needs more than {_MOST_CENTERS} centres for these "
            f"colours; it must be at least {1.001 * least**2:.4g}"
        )
    return [finest]


class _Problem:
    """The fit at one kernel width. Its unknowns: six for each centre, log scale, and exponent."""

    def __init__(
        self, pairs: Pairs, power: _Power, folds: NDArray[np.intp], sigma: float, n_jobs: int
    ) -> None:
        self.pairs, self.power, self.bandwidth = pairs, power, sigma**2
        free = cover(pairs.midpoints, REACH * sigma, _MOST_CENTERS)[0]
        self.count, self.centers = len(free), np.vstack([free, anchors(free, sigma)])
        self.smoother = SPDRegressor(kernel="isotropic", bandwidth=self.bandwidth, n_jobs=n_jobs)
        self.smoother.fit(self.centers, np.ones((len(self.centers), 1, 1)))
        # Measuring lengths from their mean keeps the exponent apart from the scale.
        self.pivot = float(np.average(pairs.log_lengths, weights=pairs.weights))
        self.size = 6 * self.count + 2
        self.parts = [self._normal_equations(np.flatnonzero(folds == k)) for k in range(_FOLDS)]
        self.gram = functools.reduce(np.add, (part.gram for part in self.parts))
        self.moment = functools.reduce(np.add, (part.moment for part in self.parts))

    def _blocks(self, chosen: NDArray[np.intp]) -> Iterator[tuple[NDArray[np.intp], Floats]]:
        for start in range(0, len(chosen), _BLOCK):
            block = chosen[start : start + _BLOCK]
            yield block, self.smoother.weights(self.pairs.midpoints[block])[:, : self.count]

    def _predict(self, block: NDArray[np.intp], S: Floats, shifts: Floats) -> tuple[Floats, Floats]:
        """Predictions, and their derivatives by the six entries of S and by the two shifts."""
        values, vectors = np.linalg.eigh(np.tensordot(S, _BASIS, 1))
        values = values.clip(-2 * _LARGEST_LOG, 2 * _LARGEST_LOG)
        y = np.einsum("nij,ni->nj", vectors, self.pairs.directions[block]) * np.exp(values / 2)
        form = np.einsum("ni,ni->n", y, y)
        # The derivative of exp in the eigenbasis (Daleckii and Krein), without cancellation.
        gaps = np.abs(values[:, :, None] - values[:, None, :]) / 2 + 1e-100
        of_S = vectors @ (y[:, :, None] * y[:, None, :] * np.sinh(gaps) / gaps) @ vectors.mT
        length = self.pairs.log_lengths[block] + np.log(form) / 2
        of_exponent = (length - self.pivot) * self.power.is_free
        logarithm = self.power.log_scale + self.power.exponent * length
        predicted = np.exp(np.minimum(logarithm + shifts[0] + shifts[1] * of_exponent, 100))
        slope = (self.power.exponent + shifts[1] * self.power.is_free) / (2 * form)
        of_log = [np.einsum("nij,kij,n->nk", of_S, _BASIS, slope), np.ones(len(block)), of_exponent]
        return predicted, np.column_stack(of_log) * predicted[:, None]

    def _normal_equations(self, chosen: NDArray[np.intp]) -> _Normal:
        part = _Normal(np.zeros((self.size, self.size), order="F"), np.zeros(self.size), 0.0)
        for block, shares in self._blocks(chosen):
            predicted, slopes = self._predict(block, np.zeros((len(block), 6)), np.zeros(2))
            root = np.sqrt(self.pairs.weights[block])
            slopes *= root[:, None]
            # A share this small changes no digit, and its products would be slow denormals.
            shares[shares < 1e-30] = 0
            jacobian = (slopes[:, :6, None] * shares[:, None, :]).reshape(len(block), -1)
            jacobian = np.hstack([jacobian, slopes[:, 6:]])
            residual = root * (self.pairs.visual[block] - predicted)
            part.gram = dsyrk(1.0, jacobian.T, 1.0, part.gram, overwrite_c=True)
            part.moment += np.einsum("n,nk->k", residual, jacobian)
            part.squares += float(residual @ residual)
        return part

    def _penalties(self, ridge: Ridge) -> Floats:
        (size, shape), n = ridge, self.count
        # The last two only keep the equations solvable when a fold says nothing of them.
        return np.repeat([size, _LIGHTNESS * shape, shape, 1e-6], [n, n, 4 * n, 2])

    def held_out_error(self, ridge: Ridge) -> float:
        """The sum of squares with each fold held out."""
        total = 0.0
        for part in self.parts:
            others = self.gram - part.gram
            others[np.diag_indices(self.size)] += self._penalties(ridge)
            factor = cho_factor(others, overwrite_a=True, check_finite=False)
            step = cho_solve(factor, self.moment - part.moment, check_finite=False)
            total += part.squares + float(step @ (dsymv(1.0, part.gram, step) - 2 * part.moment))
        return total

    def tune(self, ridge: Ridge) -> tuple[float, Ridge]:
        """Walks downhill from `ridge` on a grid, along one of its two numbers at a time."""
        error = functools.cache(self.held_out_error)
        while True:
            start = ridge
            for k, factor in itertools.product(range(2), (_RIDGE_STEP, 1 / _RIDGE_STEP)):
                while True:
                    moved = (
                        (ridge[0] * factor, ridge[1]) if k == 0 else (ridge[0], ridge[1] * factor)
                    )
                    steps = abs(np.log(moved[k] / _FIRST_RIDGE[k]) / np.log(_RIDGE_STEP))
                    if round(steps) > _RIDGE_STEPS or error(moved) >= error(ridge):
                        break
                    ridge = moved
            if ridge == start:
                return error(ridge), ridge

    def shrink(self, ridge: Ridge, allowed: float) -> Ridge:
        """The largest ridge on size whose held-out error is still allowed."""
        for _ in range(2 * _RIDGE_STEPS):
            moved = ridge[0] * _RIDGE_STEP**0.5, ridge[1]
            if self.held_out_error(moved) > allowed:
                break
            ridge = moved
        return ridge

    def solve(self, ridge: Ridge) -> Learned:
        penalties = self._penalties(ridge)
        root = cholesky(self.gram + np.diag(penalties), check_finite=False)

        def unknowns(whitened: Floats) -> Floats:
            return solve_triangular(root, whitened, check_finite=False)

        def loss(whitened: Floats) -> tuple[float, Floats]:
            x = unknowns(whitened)
            value, gradient = x @ (penalties * x), penalties * x
            for block, shares in self._blocks(np.arange(len(self.pairs.visual))):
                predicted, slopes = self._predict(block, shares @ x[:-2].reshape(6, -1).T, x[-2:])
                residual = predicted - self.pairs.visual[block]
                weighted = self.pairs.weights[block] * residual
                value += weighted @ residual
                slopes *= weighted[:, None]
                gradient += np.append(slopes[:, :6].T @ shares, slopes[:, 6:].sum(0))
            return float(value) / 2, solve_triangular(root, gradient, trans="T", check_finite=False)

        found = minimize(
            loss,
            np.zeros(self.size),
            jac=True,
            method="L-BFGS-B",
            options={"ftol": 1e-13, "gtol": 1e-6, "maxiter": 200},
        )
        x = unknowns(found.x)
        logarithms = np.zeros((len(self.centers), 3, 3))
        logarithms[: self.count] = np.tensordot(x[:-2].reshape(6, -1).T, _BASIS, 1)
        shift = float(x[-1]) * self.power.is_free
        log_scale = self.power.log_scale + x[-2] - shift * self.pivot
        exponent = self.power.exponent + shift
        return Learned(self.centers, logarithms, self.bandwidth, ridge, log_scale, exponent)
