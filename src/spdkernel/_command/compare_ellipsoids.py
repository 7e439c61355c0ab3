"""Compares models of a table of ellipsoids on the same held-out colours."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import SPDGaussianProcess, SPDRegressor, riemann_distance
from .._matrices.generator import NAMED_POWERS
from .._support.arrays import Floats
from ..tables import EllipsoidTable
from .choice import BASELINES, Choice, formula_field

_KERNELS = "isotropic", "matrix", "inverse"
_PROCESS = "Gaussian process"
_FEWEST_COLORS = 4  # With one held out, the rest must be enough to tune on.
_FOLDS_OF_ONE = 30  # With more colours than this, each fold holds out a fifth of them.


@dataclass
class _Entry:
    """A fitted model, its predictions of held-out rows, and their loss."""

    model: Any
    held_out: Floats
    loss: float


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

    if sources is not None:
        # Only the process can learn these sizes, so every model is given the table without them.
        process = SPDGaussianProcess(baseline=BASELINES[baselines[-1]])
        scales = process.fit(X, P, weights, groups, sources).source_scales_
        P = P / np.array([scales[source] for source in sources])[:, None, None]
        sizes = ", ".join(f"{source} {scale**-0.5:.2f}" for source, scale in scales.items())
        print(f"Each source's relative tolerance, divided out before the comparison: {sizes}")

    def scored(model: Any, held_out: Any) -> _Entry:
        return _Entry(model, held_out, float(weights @ riemann_distance(held_out, P, squared=True)))

    models = _candidates(baselines)
    entries = {
        key: scored(model, _fit_and_hold_out(model, X, P, weights, groups, folds))
        for key, model in shown(models.items(), "compare", len(models))
    }
    for name in dict.fromkeys(["ciede2000", *baselines]):
        if formula := BASELINES[name]:
            field = formula_field(formula)
            entries[f"plain {name.upper()}", name] = scored(field, field.predict(X))
    _print(
        entries, baselines, "each colour" if count <= _FOLDS_OF_ONE else "a fifth of the colours"
    )

    ranked = sorted((key for key in entries if key[1] in baselines), key=lambda k: entries[k].loss)
    process = next(entries[key].model for key in ranked if key[0] == _PROCESS)
    name, baseline = ranked[0]
    best = entries[name, baseline]
    name += "" if name.startswith("plain") else f", baseline {baseline}"
    return Choice(name, best.model, process, X, best.held_out)


def _candidates(baselines: list[str]) -> dict[tuple[str, str], Any]:
    models: dict[tuple[str, str], Any] = {}
    for name in baselines:
        for phi in NAMED_POWERS:
            for kernel in _KERNELS:
                model = SPDRegressor(phi, kernel, baseline=BASELINES[name])
                models[f"{phi} mean, {kernel} kernel", name] = model
        models[_PROCESS, name] = SPDGaussianProcess(baseline=BASELINES[name])
    return models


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


def _print(entries: dict[tuple[str, str], _Entry], baselines: list[str], fold: str) -> None:
    print(
        "\nSums of squared Riemannian distances; lower is better.\n"
        f"held out: {fold} in turn is hidden from the fit and from its tuning\n"
        "leave-one-out: the loss that chose the bandwidth, which saw every colour\n"
    )

    def cell(name: str, baseline: str) -> str:
        entry = entries[name, baseline]
        if name == _PROCESS:
            return f"{entry.loss:8.2f}"
        bandwidth = entry.model.limit_ or f"{entry.model.bandwidth_:.6g}"
        return f"{entry.loss:8.2f}  {entry.model.loo_loss():.4f} ({bandwidth})"

    rows = [
        ["", *(f"baseline {name}" for name in baselines)],
        ["", *["held out  leave-one-out (h)"] * len(baselines)],
    ]
    for (name, baseline), entry in entries.items():
        if name.startswith("plain"):
            rows.append([name, *[""] * (len(baselines) - 1), f"{entry.loss:8.2f}"])
        elif baseline == baselines[0]:
            rows.append([name, *(cell(name, each) for each in baselines)])
    for name, *cells in rows:
        print(f"{name:<35}{''.join(f'{text:<31}' for text in cells)}".rstrip())
