"""What `DifferenceModel` and `VerdictModel` share: the arguments, the fit and what is stored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..._embeddings.arguments import as_count
from ..._regressor.baseline import Baseline
from ..._regressor.process.prior import Indices
from ..._regressor.regressor import SPDRegressor
from ..._regressor.samples import as_labels
from ..._support.arrays import Floats, as_finite, as_number, require_unmasked
from ..._support.estimator import Estimator, NotFittedError
from ..._support.jobs import Jobs
from ..._support.storage import State, Stored
from .._checks import as_lab, pair_weights
from .._ellipsoids import Ellipsoids
from .._segments import Segments, metrics_of
from .field import LearnedField
from .metric import CONTRASTS, Factors, baseline_metrics
from .pairs import Pairs
from .responses import Response

Auto = Literal["auto"]
Baselines = Baseline | Sequence[Baseline | None] | None

_MOST_SOURCES, _MOST_SUGGESTIONS = 300, 1000


class Judged(NamedTuple):
    """The arguments of a fit. `kept` marks the pairs of distinct colours and positive weight."""

    segments: Segments
    kept: NDArray[np.bool_]
    pairs: Pairs
    weights: Floats
    labels: list[Any]
    outliers: NDArray[np.bool_]

    def without(self, outliers: NDArray[np.bool_]) -> Judged:
        """Sets aside these of the kept pairs, but never all of a source's."""
        sources = self.pairs.sources
        outliers = outliers & (np.bincount(sources, ~outliers) > 0)[sources]
        if not outliers.any():
            return self
        marked = np.zeros_like(self.kept)
        marked[self.kept] = outliers
        kept = self.kept & ~marked
        pairs = Pairs(self.segments.select(kept), sources[~outliers])
        return Judged(self.segments, kept, pairs, self.weights[~outliers], self.labels, marked)


def as_judged(
    segments: Segments, sample_weight: ArrayLike | None, sources: ArrayLike | None, fewest: int
) -> Judged:
    shape = segments.shape
    segments.require_in_range()
    weights = pair_weights("sample_weight", sample_weight, shape).reshape(shape)
    steps = np.subtract(segments.end, segments.start, dtype=np.float64)
    kept = (weights > 0) & (np.linalg.norm(steps, axis=-1) > 0)
    if kept.sum() < fewest:
        raise ValueError(
            f"{' and '.join(segments.names)} hold {kept.sum()} pairs of distinct colours with "
            f"positive weight; at least {fewest} are needed"
        )
    labels, numbers = [], np.zeros(kept.sum(), np.intp)
    if sources is not None:
        require_unmasked("sources", sources)
        if len(shape) > 1 and np.shape(sources) == shape:
            sources = np.ravel(sources)
        names, numbers = as_labels("sources", sources, kept.size)
        present, numbers = np.unique(numbers[kept.ravel()], return_inverse=True)
        labels = names[present].tolist()
    if len(labels) > _MOST_SOURCES:
        raise ValueError(f"sources has {len(labels)} labels; at most {_MOST_SOURCES} are allowed")
    pairs = Pairs(segments.select(kept), numbers)
    return Judged(segments, kept, pairs, weights[kept], labels, np.zeros_like(kept))


def as_setting(name: str, value: Any, shape: tuple[int, ...], least: float, most: float) -> Any:
    """None for "auto"; otherwise a number or a tuple of them."""
    if isinstance(value, str) and value == "auto":
        return None
    if not isinstance(value, str) and np.shape(value) == shape:
        numbers = tuple(as_number(name, each) for each in np.ravel(value))
        if least <= min(numbers) and max(numbers) <= most:
            return numbers if shape else numbers[0]
    kind = f"{('two', 'three')[shape[0] - 2]} numbers" if shape else "a number"
    raise ValueError(f'{name} must be "auto" or {kind} from {least:g} to {most:g}; got {value!r}')


class Learned(NamedTuple):
    """What the two models report differently. `factors` hold the limit."""

    attributes: State
    factors: Floats
    steepness: float
    of_sources: dict[Any, tuple[Floats, float]]


class ObserverModel(Estimator, Stored):
    """A subclass's `fit` sets all that it learns in one step, so a failure changes nothing."""

    bandwidth: float | Auto
    ridge: tuple[float, float] | Auto
    baseline: Baselines
    factors: tuple[float, float, float] | Auto
    n_jobs: int | None

    _STEEPNESS: ClassVar[str]  # The name of the attribute that holds it.

    field_: LearnedField | SPDRegressor  # The latter only if an earlier version stored the model.
    factors_: Factors
    source_factors_: dict[Any, Factors]
    baseline_: Baseline | None
    baseline_errors_: tuple[float, ...]
    bandwidth_: float
    ridge_: tuple[float, float]
    centers_: Floats
    departures_: Floats
    outliers_: NDArray[np.bool_]
    held_out_: Floats
    held_out_error_: float
    formula_error_: float
    formula_limit_: float

    def suggest(self, candidates: ArrayLike, n: int = 1) -> Indices:
        """The indices of n different colours, of (m, 3), where more judgements would teach most.

        Each in turn is the one that most lowers the field's variance summed over the candidates.
        """
        field = self._uncertain_field("suggest")
        lab = as_finite("candidates", as_lab("candidates", candidates, measured=False))
        if lab.ndim != 2 or not len(lab):
            raise ValueError(f"candidates must be a list of colours, (m, 3); got {lab.shape}")
        return field._suggest(lab, as_count("n", n, min(len(lab), _MOST_SUGGESTIONS)))

    def _learn(self, judged: Judged, response: Response, plain: Response) -> Learned:
        """Fits each baseline, and keeps the best. `plain` is the response to a formula as it is."""
        from . import results
        from .design import Design
        from .search import fit_field, fit_formula
        from .validation import held_out_links

        bandwidth = as_setting("bandwidth", self.bandwidth, (), 1e-6, 1e12)
        ridge = as_setting("ridge", self.ridge, (2,), 1e-6, 1e12)
        factors = as_setting("factors", self.factors, (3,), 0.1, 10)
        contrasts = None if factors is None else CONTRASTS @ np.log(factors)
        jobs, pairs, errors = Jobs(self.n_jobs), judged.pairs, []
        for candidate in _as_baselines(self.baseline):
            metrics = baseline_metrics(candidate, "midpoints", pairs.midpoints, jobs)
            design = Design(pairs, response, metrics, contrasts)
            trial = fit_field(design, bandwidth, ridge, jobs.threads())
            links = held_out_links(trial)
            errors.append(response.error(links))
            if errors[-1] < min(errors[:-1], default=np.inf):
                best = candidate, metrics, trial, links
        baseline, metrics, found, links = best
        formula = fit_formula(pairs, plain, metrics)
        field = results.field(found, baseline, self.n_jobs)
        log_limit, steepness, _ = results.limit(found)
        held_out = np.empty(judged.kept.shape)
        held_out[judged.kept] = response.predictions(links)
        idle = judged.segments.select(~judged.kept)
        lengths = idle.lengths(metrics_of(field, jobs), 1, jobs)
        held_out[~judged.kept] = response.expected(lengths, steepness)
        attributes = {
            "field_": field,
            "baseline_": baseline,
            "baseline_errors_": tuple(errors),
            "ridge_": results.ridge(found),
            "outliers_": judged.outliers,
            "held_out_": held_out,
            "held_out_error_": min(errors),
            "formula_error_": plain.error(held_out_links(formula)),
            "formula_limit_": float(np.exp(results.limit(formula)[0])),
            **field._description(),
        }
        own = dict(zip(judged.labels, results.own_constants(found), strict=False))
        return Learned(attributes, field._fit.factors * np.exp(log_limit), steepness, own)

    def _lengths(self, segments: Segments, exponent: float) -> Floats:
        jobs = Jobs(self.n_jobs)
        return segments.lengths(metrics_of(self._field(), jobs), exponent, jobs)

    def _ellipsoids(self, lab: ArrayLike, radius: ArrayLike) -> Ellipsoids:
        field, points = self._field(), as_finite("lab", as_lab("lab", lab))
        matrices = metrics_of(field, Jobs(self.n_jobs))(points)
        return Ellipsoids(lab, matrices, radius, coordinates="Lab", n_jobs=self.n_jobs)

    def _field(self) -> LearnedField | SPDRegressor:
        if not hasattr(self, "field_"):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.field_

    def _uncertain_field(self, purpose: str) -> LearnedField:
        field = self._field()
        if not isinstance(field, LearnedField) or field._uncertainty is None:
            raise ValueError(
                f"{purpose} needs a model's uncertainty, which the pretrained one and those stored "
                "by spdkernel 0.1 do not hold; fit a model to your own pairs"
            )
        return field

    def _restore(self, state: State) -> None:
        if missing := type(self)().get_params().keys() - state.keys():
            raise KeyError(min(missing))
        if "field_" in state:
            fit = state["field_"]._fitted()
            if (fit.predictors.count, fit.field.p) != (3, 3):
                raise ValueError("its field is not one of colours")
            as_number(self._STEEPNESS, state[self._STEEPNESS], positive=True)
        vars(self).update(state)


def _as_baselines(given: Any) -> list[Baseline | None]:
    baselines = list(given) if isinstance(given, list | tuple) else [given]
    if not baselines or not all(each is None or callable(each) for each in baselines):
        raise TypeError(
            f"baseline must be a function of colours (m, 3), None, or a list of them; got {given!r}"
        )
    return baselines
