"""Colour differences learned from observers, as a smooth departure from CIEDE2000."""

from __future__ import annotations

import functools
from importlib.resources import files
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._matrices.functions import expm
from .._matrices.packing import unpack
from .._regressor.regressor import SPDRegressor
from .._support.arrays import Floats, Reals, allocate, as_number, as_positive, common_shape
from .._support.estimator import Estimator, NotFittedError
from .._support.jobs import Jobs
from .._support.storage import State, Stored
from ._checks import as_magnitudes, as_points, pair_weights
from ._ciede2000 import ciede2000_metric
from ._ellipsoids import Ellipsoids

_SETTINGS = "bandwidth", "ridge", "exponent", "n_jobs"
_LEARNED = "centers_", "departures_", "bandwidth_", "ridge_", "scale_", "exponent_"
_FEWEST_PAIRS = 10
_BLOCK = 1 << 17  # Pairs whose matrices are held at once: enough to pay for starting threads.


class DifferenceModel(Estimator, Stored):
    """Learns a colour difference, and the field of ellipsoids behind it, from judged pairs.

        difference(x, y) = scale_ · (dᵀ G(m) d)^(exponent_ / 2),   d = y − x,   m = (x + y) / 2

    G is `field_`, an `SPDRegressor` with CIEDE2000 as its baseline. Its matrices, at centres chosen
    among the data, are fitted jointly. Far from the data G is CIEDE2000's metric. The difference is
    symmetric, continuous, and zero only for equal colours.

    `bandwidth` is the kernel's variance in CIELAB units. `ridge` is a pair of penalties, on
    departures in size and in shape. With "auto", each is chosen by holding out cells of colour
    space inside the training data. `exponent="auto"` is fitted between 0.5 and 1.5, or is 1 if the
    visual differences are all much the same.
    """

    centers_: Floats
    departures_: Floats  # log(B^(−1/2) G B^(−1/2)) at each centre.
    bandwidth_: float
    ridge_: tuple[float, float]
    scale_: float
    exponent_: float
    field_: SPDRegressor
    _smoother: SPDRegressor

    def __init__(
        self,
        bandwidth: float | Literal["auto"] = "auto",
        ridge: tuple[float, float] | Literal["auto"] = "auto",
        exponent: float | Literal["auto"] = "auto",
        n_jobs: int = -1,
    ) -> None:
        self.bandwidth = bandwidth
        self.ridge = ridge
        self.exponent = exponent
        self.n_jobs = n_jobs

    @classmethod
    def pretrained(cls, n_jobs: int = -1) -> DifferenceModel:
        """The model behind `delta_e`, fitted to all of COMBVD."""
        lines = (files(__package__) / "delta_e.csv").read_text("utf-8").splitlines()
        lines = [line for line in lines if not line.startswith("#")]
        bandwidth, size, shape, scale, exponent = map(float, lines[1].split(","))
        table = np.loadtxt(lines[3:], delimiter=",")
        departures = unpack(table[:, 3:], "upper")
        model = cls(n_jobs=n_jobs)
        return model._adopt(
            table[:, :3].copy(), departures, bandwidth, (size, shape), scale, exponent
        )

    def fit(
        self,
        lab1: ArrayLike,
        lab2: ArrayLike,
        visual: ArrayLike,
        sample_weight: ArrayLike | None = None,
    ) -> DifferenceModel:
        """Fits CIELAB pairs (..., 3) to their visual differences (...), by weighted least squares.

        `visual` may be one number, for pairs at a threshold. Pairs of equal colours are left out.
        Needs SciPy.
        """
        from ._learning import Pairs, learn

        bandwidth = _setting("bandwidth", self.bandwidth, (), 1e-6, 1e12)
        ridge = _setting("ridge", self.ridge, (2,), 1e-6, 1e12)
        exponent = _setting("exponent", self.exponent, (), 0.1, 2.0)
        lab1, lab2, lengths = _as_pairs(lab1, lab2)
        visual = as_magnitudes("visual", visual, lengths.shape).ravel()
        weights = pair_weights("sample_weight", sample_weight, lengths.shape)
        midpoints, steps = allocate((2, lengths.size, 3))
        _core.color.split_pairs(lab1, lab2, lengths, 0, midpoints, steps, Jobs(self.n_jobs))
        lengths = np.hypot.reduce(steps, axis=1)
        kept = (weights > 0) & (lengths > 0)
        if kept.sum() < _FEWEST_PAIRS:
            raise ValueError(
                f"lab1 and lab2 hold {kept.sum()} pairs of distinct colours with positive weight; "
                f"at least {_FEWEST_PAIRS} are needed"
            )
        lengths, visual, weights = lengths[kept], visual[kept], weights[kept] / weights[kept].max()
        if not (unit := visual.max()):
            raise ValueError("visual is zero for every pair that counts")
        unit *= np.sqrt(np.average((visual / unit) ** 2, weights=weights))
        directions = steps[kept] / lengths[:, None]
        pairs = Pairs(
            midpoints[kept], directions, np.log(lengths), visual / unit, weights / weights.mean()
        )
        found = learn(pairs, bandwidth, ridge, exponent, self.n_jobs)
        log_scale = found.log_scale + np.log(unit)
        if not -700 < log_scale < 650:
            raise ValueError(
                "visual is outside the range of float64 beside these pairs; rescale it"
            )
        scale = float(np.exp(log_scale))
        return self._adopt(
            found.centers, found.logarithms, found.bandwidth, found.ridge, scale, found.exponent
        )

    def predict(self, lab1: ArrayLike, lab2: ArrayLike) -> Floats:
        """The difference, in the units of `visual`, of CIELAB colours (..., 3) that broadcast."""
        self._require_fitted()
        lab1, lab2, out = _as_pairs(lab1, lab2)
        jobs, flat = Jobs(self.n_jobs), out.reshape(-1)
        self._smoother.n_jobs = self.n_jobs
        size = min(_BLOCK, len(flat))
        buffers = np.empty((size, 3)), np.empty((size, 3)), np.empty((size, 3, 3))
        for start in range(0, len(flat), _BLOCK):
            block = flat[start : start + _BLOCK]
            midpoints, steps, departures = (buffer[: len(block)] for buffer in buffers)
            _core.color.split_pairs(lab1, lab2, out, start, midpoints, steps, jobs)
            self._smoother.predict(midpoints, out=departures)
            _core.color.pair_differences(
                departures, steps, self.scale_, self.exponent_, block, jobs
            )
        return out[()]

    def ellipsoids(self, lab: ArrayLike, visual: ArrayLike = 1.0) -> Ellipsoids:
        """Around each colour, the ellipsoid of the samples that differ from it by `visual`.

        This takes G at the standard, where `predict` takes it halfway to the sample.
        """
        self._require_fitted()
        radius = (as_positive("visual", visual) / self.scale_) ** (1 / self.exponent_)
        lab = as_points("lab", lab, 3)
        return Ellipsoids(lab, self.field_.predict(lab), radius, n_jobs=self.n_jobs)

    def _adopt(self, *learned: Any) -> DifferenceModel:
        """Takes the values of _LEARNED. Nothing changes until everything has been built."""
        centers, departures, bandwidth = learned[:3]
        options: Any = {"kernel": "isotropic", "bandwidth": bandwidth, "n_jobs": self.n_jobs}
        relative, matrices = expm(departures), np.empty_like(departures)
        baselines = ciede2000_metric(centers)
        _core.functions.rebase("R", relative, "B", baselines, False, matrices, Jobs(1))
        field = SPDRegressor(baseline=ciede2000_metric, **options).fit(centers, matrices)
        # The same field without its baseline, which a difference applies to d instead.
        smoother = SPDRegressor(**options).fit(centers, relative)
        vars(self).update(zip(_LEARNED, learned, strict=True), field_=field, _smoother=smoother)
        return self

    def _require_fitted(self) -> None:
        if not hasattr(self, "field_"):
            raise NotFittedError("this DifferenceModel is not fitted yet; call fit first")

    def _state(self) -> State:
        plain = {name: value for name, value in vars(self).items() if name in _SETTINGS + _LEARNED}
        return plain

    def _restore(self, state: State) -> None:
        vars(self).update({name: state[name] for name in _SETTINGS})
        if "centers_" in state:
            self._adopt(*(state[name] for name in _LEARNED))


def delta_e(lab1: ArrayLike, lab2: ArrayLike, *, n_jobs: int = -1) -> Floats:
    """The colour difference of CIELAB colours (..., 3), as learned from the COMBVD observers.

    The unit is COMBVD's, in which RIT-DuPont's median tolerance is 1.02. It holds for surface
    colours and for results from about 0.2 to 5. It is not meant for large differences.
    """
    return _pretrained(Jobs(n_jobs).n_jobs).predict(lab1, lab2)


_pretrained = functools.lru_cache(maxsize=8)(DifferenceModel.pretrained)


def _as_pairs(lab1: ArrayLike, lab2: ArrayLike) -> tuple[Reals, Reals, Floats]:
    """Both arguments, and memory for one number per pair."""
    lab1, lab2 = as_points("lab1", lab1, 3), as_points("lab2", lab2, 3)
    return lab1, lab2, allocate(common_shape(lab1=lab1.shape[:-1], lab2=lab2.shape[:-1]))


def _setting(name: str, value: Any, shape: tuple[int, ...], least: float, most: float) -> Any:
    """None for "auto"; otherwise a number or a tuple of them."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, str) and np.shape(value) == shape:
        numbers = tuple(as_number(name, each) for each in np.ravel(value))
        if least <= min(numbers) and max(numbers) <= most:
            return numbers if shape else numbers[0]
    kind = "two numbers" if shape else "a number"
    raise ValueError(f'{name} must be "auto" or {kind} from {least:g} to {most:g}; got {value!r}')
