"""One ellipsoid from observations around one colour.

Both fits work in coordinates where the differences have the identity as their second moment. The
optimisers then meet a well-scaled problem, whatever the colour space.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._matrices.definite import as_definite
from .._support.arrays import Floats, as_finite, as_matrices, first
from .._support.jobs import Jobs
from ._checks import as_magnitudes, as_points, pair_weights

# The least eigenvalue of a fit that had to be constrained, relative to the best sphere's.
_FLOOR = 0.01
# Ratios of eigenvalues of moment matrices below which directions count as missing.
_FLAT, _DEGENERATE = 1e-12, 1e-10
# The weak priors of a fit to verdicts: on the ellipsoid, and a log-normal one on the slope.
_PRIOR_WEIGHT, _PRIOR_WIDTH, _SLOPE, _SLOPE_SPREAD = 2.0, 1.2, 4.0, 1.5
_MIXED_UNITS = 100.0  # Differences that spread this much more one way than another.
_STRONG_EVIDENCE = 6.0  # In log probability: more than any eight verdicts can give.

_LOWER = {p: np.tril_indices(p) for p in (2, 3)}
_PACKED = {p: np.array([[0, 1, 3], [1, 2, 4], [3, 4, 5]])[:p, :p] for p in (2, 3)}


def fit_ellipsoid(
    differences: ArrayLike,
    visual: ArrayLike = 1.0,
    weights: ArrayLike | None = None,
    *,
    criterion: Literal["squares", "stress"] = "squares",
) -> Floats:
    """The SPD matrix G for which √(dᵀGd) best matches the visual size of each difference d.

    `differences` is (n, 2) or (n, 3). Leave `visual` at 1 for threshold vectors. The criterion
    "squares" minimises Σ w (dᵀGd − v²)², the classic linear fit. "stress" minimises
    Σ w (√(dᵀGd) − v)², which suits visual differences of mixed sizes.

    Where noise leaves some direction unbounded, or nearly so, this warns and returns the best fit
    with no axis longer than ten times the spread of the data. Such long axes, and "stress", need
    SciPy.
    """
    if criterion not in ("squares", "stress"):
        raise ValueError(f'criterion must be "squares" or "stress"; got {criterion!r}')
    design = _Design(differences, weights)
    visual = as_magnitudes("visual", visual, design.shape).ravel()[design.counted]
    unit = float(visual.max())
    visual, w = visual / (unit or 1), design.weights
    if not (sphere := float(w @ (design.lengths * visual**2) / (w @ design.lengths**2))):
        raise ValueError("visual is zero for every difference that counts; nothing bounds the fit")

    def squares(q: Floats) -> tuple[float, Floats]:
        residual = q - visual**2
        return float(w @ residual**2), 2 * w * residual

    def stress(q: Floats) -> tuple[float, Floats]:
        length = _root(q)
        return float(w @ (length - visual) ** 2), w * (1 - visual / length)

    loss = squares if criterion == "squares" else stress
    if criterion == "squares":
        G = design.least_squares(visual**2)
    else:
        G = design.minimise(loss, sphere, 0.0)
    if (least := np.linalg.eigvalsh(G)[0] / sphere) >= _FLOOR:
        return design.restore(G, unit)
    # A very long axis stands only if the data put it two standard errors beyond the limit.
    limited, spare = design.minimise(loss, sphere, _FLOOR), len(w) - len(_LOWER[len(G)][0])
    is_ellipsoid = least > (1e-10 if criterion == "squares" else 1e-6)
    excess = loss(design.forms(limited))[0] - (best := loss(design.forms(G))[0])
    if is_ellipsoid and (spare == 0 or excess * spare > 4 * best):
        return design.restore(G, unit)
    warnings.warn(
        "the differences do not bound the ellipsoid in every direction, so its longest axis "
        "was limited; observe more differences along that axis",
        RuntimeWarning,
        stacklevel=2,
    )
    return design.restore(limited, unit)


def fit_verdicts(
    differences: ArrayLike,
    accepted: ArrayLike,
    weights: ArrayLike | None = None,
    *,
    prior: ArrayLike | None = None,
) -> Floats:
    """The SPD matrix G whose surface dᵀGd = 1 is accepted half of the time.

    `differences` is (n, 2) or (n, 3). `accepted` holds verdicts, true or false, or the share of
    verdicts that accepted each difference; `weights` then count those verdicts. The fit is the
    logistic regression P(reject) = 1 / (1 + exp(−β (√(dᵀGd) − 1))). Needs SciPy.

    Along a direction of which the verdicts say little, G stays near the matrix `prior`, such as
    `ciede2000_metric(standard)`. Without one it stays near a sphere of whatever size suits; or near
    the shape of the differences, if that is so flat that their columns must be in different units.
    """
    design = _Design(differences, weights)
    rejected = 1 - as_verdicts(accepted, design.shape).ravel()[design.counted]
    require_informative(rejected, "weights", design.total_weight)
    p = design.dimension
    if prior is not None and (shape := as_matrices("prior", prior).shape) != (p, p):
        raise ValueError(f"prior must have shape ({p}, {p}), to suit differences; got {shape}")
    frame = design.frame(1.0)
    if prior is not None:
        _core.functions.require_definite("prior", as_matrices("prior", prior), Jobs(1))
        frame = np.linalg.solve(np.linalg.cholesky(as_finite("prior", prior)), frame)
    elif np.linalg.cond(frame) > _MIXED_UNITS:
        frame = np.eye(p)
    G, loss = _logistic_fit(design, rejected, frame, prior is None)
    # A fit can bend to suit reversed verdicts, so where they look reversed both ways are tried.
    trend = design.weights * (rejected - design.weights @ rejected)
    if min(trend @ _root(forms) for forms in (design.forms(G), design.lengths)) <= 0:
        require_not_reversed(loss, _logistic_fit(design, 1 - rejected, frame, prior is None)[1])
    return design.restore(G, 1.0)


def as_verdicts(accepted: ArrayLike, shape: tuple[int, ...]) -> Floats:
    shares = as_magnitudes("accepted", accepted, shape)
    if (shares > 1).any():
        label, index = first("accepted", shares > 1)
        raise ValueError(f"{label} is {shares[index]:g}; it must be a verdict or a share of 1")
    return shares


def require_informative(shares: Floats, weights_name: str, total_weight: float) -> None:
    if not (shares > 0).any() or not (shares < 1).any():
        raise ValueError("accepted must hold both kinds of verdict: some accepted, some rejected")
    if not 1 - 1e-9 <= total_weight <= 1e15:
        raise ValueError(
            f"the sum of {weights_name} is {total_weight:g}; they count verdicts, from 1 to 1e15"
        )


def require_not_reversed(loss: float, loss_if_reversed: float) -> None:
    """The losses are minus log probabilities."""
    if loss - loss_if_reversed > _STRONG_EVIDENCE:
        raise ValueError(
            "accepted differences are clearly larger than rejected ones; true must mean accepted"
        )


def _logistic_fit(
    design: _Design, rejected: Floats, frame: Floats, is_size_free: bool
) -> tuple[Floats, float]:
    """G, and minus its log probability. The prior expects frame G frameᵀ to be the identity."""
    p, w, per_verdict = design.dimension, design.weights, 1 / design.total_weight

    def loss(parameters: Floats) -> tuple[float, Floats]:
        factor, slope = design.triangle(parameters[:-1]), np.exp(parameters[-1])
        length = _root(design.forms(factor @ factor.T))
        logit = slope * (length - 1)
        # NumPy's exp and log1p are vectorised; its logaddexp and SciPy's expit are not.
        softplus = np.maximum(logit, 0) + np.log1p(np.exp(-np.abs(logit)))
        excess = w * (np.exp(logit - softplus) - rejected)
        penalty, of_penalty = _distance_from_prior(frame @ factor, is_size_free)
        surprise = (parameters[-1] - np.log(_SLOPE)) / _SLOPE_SPREAD
        of_factor = design.gradient(excess * slope / length) @ factor
        of_factor += per_verdict * frame.T @ of_penalty
        of_slope = excess @ logit + per_verdict * surprise / _SLOPE_SPREAD
        value = w @ (softplus - rejected * logit) + per_verdict * (penalty + surprise**2 / 2)
        return value, np.append(of_factor[_LOWER[p]], of_slope)

    start = np.append(np.eye(p)[_LOWER[p]] / np.sqrt(p), np.log(_SLOPE))
    best = _minimise(loss, start, [(None, None)] * (len(start) - 1) + [(-9, 9)])
    factor = design.triangle(best[:-1])
    return factor @ factor.T, loss(best)[0] / per_verdict


def _distance_from_prior(root: Floats, is_size_free: bool) -> tuple[float, Floats]:
    """Minus the log prior of the eigenvalues of root rootᵀ, and its gradient by `root`.

    Their logarithms follow Student's law, so that verdicts can outweigh a prior that is far out.
    """
    left, values, right = np.linalg.svd(root)
    values = np.maximum(values, 1e-100)
    logs = 2 * np.log(values)
    logs -= is_size_free * logs.mean()
    slopes = 2 * _PRIOR_WEIGHT * logs / (_PRIOR_WIDTH + logs**2)
    slopes -= is_size_free * slopes.mean()
    penalty = _PRIOR_WEIGHT * np.log1p(logs**2 / _PRIOR_WIDTH).sum()
    return penalty, left * (2 * slopes / values) @ right


class _Design:
    """The differences of positive weight, whitened, as the linear map from G to each dᵀGd."""

    def __init__(self, differences: ArrayLike, weights: ArrayLike | None) -> None:
        d = as_finite("differences", as_points("differences", differences, 2, 3))
        self.shape, p = d.shape[:-1], d.shape[-1]
        self.dimension, (rows, columns) = p, _LOWER[p]
        w = pair_weights("weights", weights, self.shape)
        self.counted = slice(None) if w.all() else w > 0
        d, w = d.reshape(-1, p)[self.counted].T, w[self.counted]
        too_few = ValueError(
            f"differences has too few directions: an ellipsoid in {p}-D needs {len(rows)} that do "
            f"not all lie {'on two lines' if p == 2 else 'in two planes, or on one cone,'} through "
            "its centre (d and −d count once)"
        )
        if len(w) < len(rows) or not (unit := float(np.abs(d).max())):
            raise too_few
        largest = float(w.max())
        d, w = np.divide(d, unit, order="C"), w / largest
        self.total_weight, self.weights = largest * float(w.sum()), w / w.sum()
        values, vectors = np.linalg.eigh((d * self.weights) @ d.T)
        if values[0] <= _FLAT * values[-1]:
            raise too_few
        self._unit, self._whitener = unit, vectors / np.sqrt(values)
        d = self._whitener.T @ d
        self.lengths: Floats = np.einsum("ij,ij->j", d, d)
        self._products = np.empty((len(rows), len(w)))
        for product, row, column in zip(self._products, rows, columns, strict=True):
            np.multiply(d[row], d[column], out=product)
        self._multiplicity = 2.0 - (rows == columns)
        self._normal = np.linalg.eigh((self._products * self.weights) @ self._products.T)
        if self._normal.eigenvalues[0] <= _DEGENERATE * self._normal.eigenvalues[-1]:
            raise too_few

    def triangle(self, entries: Floats) -> Floats:
        lower = np.zeros((self.dimension, self.dimension))
        lower[_LOWER[self.dimension]] = entries
        return lower

    def forms(self, G: Floats) -> Floats:
        forms: Floats = (G[_LOWER[self.dimension]] * self._multiplicity) @ self._products
        return forms

    def gradient(self, of_forms: Floats) -> Floats:
        """Σ of_forms d dᵀ."""
        gradient: Floats = (self._products @ of_forms)[_PACKED[self.dimension]]
        return gradient

    def least_squares(self, targets: Floats) -> Floats:
        values, vectors = self._normal
        entries = vectors / values @ (self._products @ (self.weights * targets) @ vectors)
        G: Floats = (entries / self._multiplicity)[_PACKED[self.dimension]]
        return G

    def minimise(
        self, loss: Callable[[Floats], tuple[float, Floats]], sphere: float, floor: float
    ) -> Floats:
        """The least loss over G = sphere · (L Lᵀ + floor · I). Both losses are convex in G."""
        identity, lower = np.eye(self.dimension), _LOWER[self.dimension]

        def matrix(entries: Floats) -> Floats:
            factor = self.triangle(entries)
            return sphere * (factor @ factor.T + floor * identity)

        unit = loss(0 * self.lengths)[0]

        def of_factor(entries: Floats) -> tuple[float, Floats]:
            value, slope = loss(self.forms(matrix(entries)))
            gradient = 2 * sphere / unit * self.gradient(slope) @ self.triangle(entries)
            return value / unit, gradient[lower]

        return matrix(_minimise(of_factor, identity[lower]))

    def frame(self, unit: float) -> Floats:
        """The F of F G Fᵀ, which is `restore`."""
        frame: Floats = self._whitener * (unit / self._unit)
        return frame

    def restore(self, G: Floats, unit: float) -> Floats:
        """G in the caller's coordinates, for visual differences `unit` times as large."""
        with np.errstate(all="ignore"):
            frame = self.frame(unit)
            G = frame @ G @ frame.T
        if not (np.isfinite(G).all() and G.diagonal().min() >= np.finfo(np.float64).tiny):
            raise ValueError("the fit lies outside the range of float64; rescale the differences")
        return as_definite("the fit", G, Jobs(1))


def _root(forms: Floats) -> Floats:
    """Never zero, so that a difference of zero has a gradient of zero instead of NaN."""
    return np.sqrt(np.maximum(forms, 1e-200))


def _minimise(
    loss: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    bounds: list[tuple[float | None, float | None]] | None = None,
) -> Floats:
    from scipy.optimize import minimize

    options: Any = {"ftol": 1e-14, "gtol": 1e-9, "maxiter": 1000}
    best: Floats = minimize(
        loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return best
