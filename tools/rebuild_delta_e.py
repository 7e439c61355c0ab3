"""Refits the table behind `color.delta_e`: `python -m tools.rebuild_delta_e`."""

from pathlib import Path

import numpy as np

import spdkernel as sk
from spdkernel import color
from tests.reference.color_data import load_combvd

TABLE = Path(__file__).parents[1] / "src" / "spdkernel" / "color" / "delta_e.csv"
HEADER = """\
# DifferenceModel() fitted to COMBVD. Written by `python -m tools.rebuild_delta_e`.
# Observers' data: Luo and Rigg (BFD-P), Kim and Nobbs (Leeds), Berns et al. (RIT-DuPont) and Witt.
# Each row is a centre and the logarithm of its departure from CIEDE2000's metric.
bandwidth,size_ridge,shape_ridge,scale,exponent
{:.6g},{:.6g},{:.6g},{:.6g},{:.6g}
L,a,b,LL,La,Lb,aa,ab,bb"""


def main():
    data = load_combvd()
    model = color.DifferenceModel().fit(data.lab1, data.lab2, data.visual, data.weights)
    header = HEADER.format(model.bandwidth_, *model.ridge_, model.scale_, model.exponent_)
    rows = np.hstack([model.centers_, sk.pack(model.departures_, "upper")])
    np.savetxt(TABLE, rows.round(4) + 0.0, "%.7g", ",", header=header, comments="")
    print(f"wrote {len(rows)} centres to {TABLE}")


if __name__ == "__main__":
    main()
