"""Refits the table behind `color.delta_e`: `python -m tools.rebuild_delta_e`."""

import json
from pathlib import Path

import numpy as np

from tests.reference.color_data import fit_like_delta_e, load_combvd

TABLE = Path(__file__).parents[1] / "src" / "spdkernel" / "color" / "delta_e.json"
ABOUT = [
    "A DifferenceModel fitted to COMBVD. Written by `python -m tools.rebuild_delta_e`.",
    "Data: Luo and Rigg (BFD-P), Kim and Nobbs (Leeds), Berns et al. (RIT-DuPont), Witt.",
    "The colors are not theirs, but the multiples of 4 that lie nearest to them.",
]


def main():
    model = fit_like_delta_e(load_combvd())
    field = model.field_._arguments
    table = {
        "about": ABOUT,
        "exponent": round(model.exponent_, 6),
        "ridge": np.round(model.ridge_, 3).tolist(),
        "length_scale": field["length_scale"],
        "log_limit": round(field["log_limit"], 6),
        "centers": field["centers"].round(4).tolist(),
        "coefficients": field["coefficients"].round(7).tolist(),
        "colors": np.unique(4 * np.rint(field["colors"] / 4).astype(int), axis=0).tolist(),
    }
    lines = (f"{json.dumps(name)}: {json.dumps(value)}" for name, value in table.items())
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
    print(f"wrote {len(model.centers_)} centres to {TABLE}")


if __name__ == "__main__":
    main()
