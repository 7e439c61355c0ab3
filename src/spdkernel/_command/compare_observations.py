"""Compares models of judged pairs or of verdicts, by their own held-out errors."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import color
from .._support.arrays import Floats
from ..tables import PairTable, VerdictTable
from .choice import BASELINES, Candidate, Choice, best, formula_field

_MOST_NAMED = 10
_FAR_FROM_ONE = 5.0


def in_tolerances(table: PairTable, tolerated: float | None) -> PairTable:
    """Divides by the tolerated visual difference, which must be given if 1 is not plausible."""
    if tolerated is None and table.visual.any():
        median = np.median(table.visual[table.visual > 0])
        if not 1 / _FAR_FROM_ONE <= median <= _FAR_FROM_ONE:
            raise ValueError(
                f"the median dV is {median:g}, so the limit is unlikely to be 1; "
                "give the dV that is just tolerated with --visual"
            )
    return table._replace(visual=table.visual / (tolerated or 1.0))


def choose(table: PairTable | VerdictTable, title: str, baselines: list[str]) -> Choice:
    """Prints the comparison."""
    kind: Any
    if isinstance(table, PairTable):
        kind, rows, error = color.DifferenceModel, "judged pairs", "STRESS"
    else:
        kind, rows, error = color.VerdictModel, "verdicts", "mean log loss"
    sources = f" from {len(set(table.sources))} sources" if table.sources else ""
    print(f"{title}: {len(table[0]):,} {rows}{sources}")

    names = dict.fromkeys([*baselines, "ciede2000"])
    models = {name: kind(baseline=BASELINES[name]).fit(*table) for name in names}
    outliers = models["ciede2000"].outliers_  # They do not depend on the baseline.
    _print_outliers(table, outliers)
    print(
        f"\nThe {error} on held-out cells of colour space; lower is better.\n"
        "The process's prior was tuned on all rows, which favours it a little.\n"
    )
    candidates = []
    for name, model in models.items():
        if name in baselines:
            losses = _losses(table, model.held_out_) * ~outliers
            scores = model.held_out_error_, model.held_out_, losses
            candidates.append(Candidate("Gaussian process", name, model.field_, *scores, model))
            factors = "kL {:.2f}, kC {:.2f}, kH {:.2f}".format(*model.factors_)
            print(f"Gaussian process, baseline {name:<11}{model.held_out_error_:8.3f}   {factors}")
        if formula := BASELINES[name]:
            label = f"plain {name.upper()}, limit {model.formula_limit_:.2f}"
            field = formula_field(formula, model.formula_limit_)
            candidates.append(Candidate(label, name, field, model.formula_error_))
            print(f"{label:<38}{model.formula_error_:8.3f}")
    return best(candidates, baselines, table[0])


def _print_outliers(table: PairTable | VerdictTable, outliers: NDArray[np.bool_]) -> None:
    if outliers.any():
        print(f"\nLeft out as probably mistyped, {outliers.sum()} in all:")
    for k in np.flatnonzero(outliers)[:_MOST_NAMED]:
        print("  ({:g}, {:g}, {:g}) against ({:g}, {:g}, {:g})".format(*table[0][k], *table[1][k]))


def _losses(table: PairTable | VerdictTable, predicted: Floats) -> Floats:
    if isinstance(table, PairTable):
        losses = (predicted - table.visual) ** 2
    else:
        chance = predicted.clip(1e-12, 1 - 1e-12)
        losses = -table.accepted * np.log(chance) - (1 - table.accepted) * np.log1p(-chance)
    return losses if table.sample_weight is None else losses * table.sample_weight
