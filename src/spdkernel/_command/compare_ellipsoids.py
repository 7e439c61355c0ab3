"""Compares models of a table of ellipsoids on the same held-out colours."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import SPDGaussianProcess, SPDRegressor, riemann_distance
from .._matrices.generator import NAMED_POWERS
from .._support.arrays import Floats
from ..tables import EllipsoidTable
from .choice import BASELINES, Candidate, Choice, best, formula_field

# The source's estimators, and then what `SPDRegressor` does by default.
_REGRESSORS = [
    *itertools.product(NAMED_POWERS, ("isotropic", "matrix", "inverse")),
    ("geometric", "diagonal"),
]
_PROCESS = "Gaussian process"
_FEWEST_COLORS = 4  # With one held out, the rest must be enough to tune on.
_FOLDS_OF_ONE = 30  # With more colours than this, each fold holds out a fifth of them.


def choose(
    table: EllipsoidTable, title: str, baselines: list[str], shown: Callable[..., Iterable[Any]]
) -> Choice:
    """Prints the comparison. `shown(steps, title, total)` may add a progress bar."""
    X, P, weights, sources = table
    # Rows at one colour are held out together, or a replicate would give the answer away.
    groups = np.unique(X.round(2), axis=0, return_inverse=True)[1].ravel()
    if (count := groups.max() + 1) < _FEWEST_COLORS:
        raise ValueError(f"ellipsoids at {_FEWEST_COLORS} colours are needed; there are {count}")
    folds = (
        groups
        if count <= _FOLDS_OF_ONE
        else np.random.default_rng(0).permutation(count)[groups] % 5
    )
    weights = np.ones(len(X)) if weights is None else weights / weights.mean()
    print(f"{title}: {len(X)} ellipsoids at {count} colours")

    if sources is not None and len(set(sources)) > 1:
        # Only the process can learn these sizes, so every model is given the table without them.
        fits = [
            SPDGaussianProcess(baseline=BASELINES[name]).fit(X, P, weights, groups, sources)
            for name in baselines
        ]
        scales = min(fits, key=lambda fit: weights @ _losses(fit.loo_predict(), P)).source_scales_
        P = P / np.array([scales[source] for source in sources])[:, None, None]
        sizes = ", ".join(f"{source} {scale**-0.5:.2f}" for source, scale in scales.items())
        print(f"Each source's relative tolerance, divided out before the comparison: {sizes}")

    def scored(name: str, baseline: str, model: Any, held_out: Any) -> Candidate:
        losses, process = weights * _losses(held_out, P), model if name == _PROCESS else None
        return Candidate(name, baseline, model, losses.sum(), held_out, losses, process)

    models = list(_models(baselines))
    candidates = [
        scored(name, baseline, model, _fit_and_hold_out(model, X, P, weights, groups, folds))
        for name, baseline, model in shown(models, "compare", len(models))
    ]
    for name in dict.fromkeys(["ciede2000", *baselines]):
        if formula := BASELINES[name]:
            field = formula_field(formula)
            candidates.append(scored(f"plain {name.upper()}", name, field, field.predict(X)))
    _print(
        candidates, baselines, "each colour" if count <= _FOLDS_OF_ONE else "a fifth of the colours"
    )
    return best(candidates, baselines, X)


def _losses(predicted: Floats, measured: Floats) -> Floats:
    return riemann_distance(predicted, measured, squared=True)


def _models(baselines: list[str]) -> Iterator[tuple[str, str, Any]]:
    for name in baselines:
        for phi, kernel in _REGRESSORS:
            model = SPDRegressor(phi, kernel, baseline=BASELINES[name])
            yield f"{phi} mean, {kernel} kernel", name, model
        yield _PROCESS, name, SPDGaussianProcess(baseline=BASELINES[name])


def _fit_and_hold_out(
    model: Any, X: Floats, P: Floats, weights: Floats, groups: NDArray[Any], folds: NDArray[Any]
) -> Floats:
    """Fits the model to all rows. Returns each fold's predictions by a copy that never saw it."""
    predicted = np.empty_like(P)
    for fold in np.unique(folds):
        kept = folds != fold
        fitted = copy.copy(model).fit(X[kept], P[kept], weights[kept], groups[kept])
        predicted[~kept] = fitted.predict(X[~kept])
    model.fit(X, P, weights, groups)
    return predicted


def _print(candidates: list[Candidate], baselines: list[str], fold: str) -> None:
    print(
        "\nSums of squared Riemannian distances; lower is better.\n"
        f"held out: {fold} in turn is hidden from the fit and from its tuning\n"
        "leave-one-out: the loss that chose the bandwidth, which saw every colour\n"
    )
    rows = {"": [f"baseline {name}" for name in baselines]}
    rows["model"] = ["held out  leave-one-out (h)"] * len(baselines)
    for each in candidates:
        cell, model = f"{each.error:8.2f}", each.field
        if each.name.startswith("plain"):
            rows[each.name] = [""] * (len(baselines) - 1)
        elif isinstance(model, SPDRegressor):
            cell += f"  {model.loo_loss():.4f} ({model.limit_ or format(model.bandwidth_, '.6g')})"
        rows.setdefault(each.name, []).append(cell)
    for name, cells in rows.items():
        print(f"{name:<35}{''.join(f'{cell:<31}' for cell in cells)}".rstrip())
