"""Compares models of judged pairs or of verdicts, by their own held-out errors."""

from __future__ import annotations

from typing import Any

from .. import color
from ..tables import PairTable, VerdictTable
from .choice import BASELINES, Choice, formula_field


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
    print(
        f"\nThe {error} on held-out cells of colour space; lower is better.\n"
        "The process's prior was tuned on all rows, which favours it a little.\n"
    )
    choices = []
    for name, model in models.items():
        if name in baselines:
            label = f"Gaussian process, baseline {name}"
            choices.append((model.held_out_error_, label, model.field_))
            factors = "kL {:.2f}, kC {:.2f}, kH {:.2f}".format(*model.factors_)
            print(f"{label:<38}{model.held_out_error_:8.3f}   {factors}")
        if formula := BASELINES[name]:
            label = f"plain {name.upper()}, limit {model.formula_limit_:.2f}"
            print(f"{label:<38}{model.formula_error_:8.3f}")
            if name in baselines:
                field = formula_field(formula, model.formula_limit_)
                choices.append((model.formula_error_, label, field))

    _, label, field = min(choices, key=lambda choice: choice[0])
    process = min((models[name] for name in baselines), key=lambda model: model.held_out_error_)
    return Choice(label, field, process, table[0], process.held_out_)
