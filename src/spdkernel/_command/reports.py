"""The tolerances of standards, and the verdicts on batches."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from .._support.arrays import Floats
from ..tables import BatchTable, StandardTable, write_table
from .choice import Choice

Columns = dict[str, Any]

# A colour is inside the data if it lies within _SLACK of the convex hull of the measured colours
# that are within _REACH of it. So a wide gap between two clusters is outside. In CIELAB units.
_SLACK, _REACH = 5.0, 40.0


def tolerances(choice: Choice, standards: StandardTable, level: float) -> Columns:
    columns: Columns = {"name": standards.names, **dict(zip("Lab", standards.lab.T, strict=True))}
    values = choice.ellipsoids(standards.lab).tolerances()
    low, high = choice.intervals(standards.lab, level)
    names = "dL", "dC", "dH"
    columns |= dict(zip(names, values.T.round(3), strict=True))
    for k, name in enumerate(names):
        columns |= {f"{name}_low": low[:, k].round(3), f"{name}_high": high[:, k].round(3)}
    return columns | {"outside_data": outside(choice.colors, standards.lab)}


def verdicts(choice: Choice, table: BatchTable) -> Columns:
    limits = choice.ellipsoids(table.standards)
    distances = limits.distance(table.batches)
    dL, dC, dH = limits.components(table.batches).T.round(3) + 0.0  # Adding zero turns −0 into 0.
    return {
        "name": table.names,
        **({"standard": table.standard_names} if table.standard_names else {}),
        "distance": distances.round(3),
        "verdict": np.where(limits.contains(table.batches), "pass", "fail").tolist(),
        "blame": [letter and f"d{letter}" for letter in limits.blame(table.batches).tolist()],
        "dL": dL,
        "dC": dC,
        "dH": dH,
        "outside_data": outside(choice.colors, table.standards),
    }


def outside(measured: Floats, colors: Floats) -> list[bool]:
    from scipy.optimize import nnls

    def is_outside(color: Floats) -> bool:
        offsets = measured - color
        distances = np.linalg.norm(offsets, axis=1)
        if distances.min() <= _SLACK or distances.min() > _REACH:
            return bool(distances.min() > _SLACK)
        # The hull's nearest point is a mean with weights ≥ 0, which the heavy last row makes sum
        # to one. Unlike a triangulation, this works for colours that lie in a plane or on a line.
        near, heavy = offsets[distances <= _REACH], 100 * _REACH
        system = np.vstack([near.T, np.full(len(near), heavy)])
        return bool(nnls(system, [0, 0, 0, heavy])[1] > _SLACK)

    distinct, places = np.unique(colors, axis=0, return_inverse=True)
    found = list(map(is_outside, distinct))
    return [found[k] for k in places.ravel()]


def deliver(columns: Columns, path: Path | None) -> None:
    """Writes the report, or prints it."""
    if path:
        write_table(path, columns)
        print(f"Wrote {path}: {len(columns['name'])} rows")
        return
    texts = [[name, *map(_printed, column)] for name, column in columns.items()]
    widths = [max(map(len, column)) for column in texts]
    for name, *cells in zip(*texts, strict=True):
        print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
    print()


def _printed(value: Any) -> str:
    return f"{value:.2f}" if isinstance(value, float) else " ".join(str(value).split())
