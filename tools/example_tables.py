"""Simulates the example tables that ship in `spdkernel.tables`."""

import csv
from pathlib import Path

import numpy as np

import spdkernel as sk
from spdkernel import color

FOLDER = Path(__file__).parent.parent / "src/spdkernel/tables/examples"
PAIR = "L1 a1 b1 L2 a2 b2"
STANDARDS = {
    "Brick": (42, 31, 24),
    "Slate": (48, -3, -10),
    "Sage": (66, -14, 13),
    "Sand": (76, 5, 21),
    "Plum": (38, 24, -17),
    "Signal red": (53.24, 80.09, 67.2),
}
rng = np.random.default_rng(0)


def panel(lab):
    """A panel that is lenient on lightness, strict on hue, and stricter on reds."""
    strictness = np.exp(0.6 * np.tanh(lab[:, 1] / 30))[:, None, None]
    return strictness * color.ciede2000_metric(lab, kL=1.6, kC=1.1, kH=0.8)


def colors(count):
    return rng.normal([56, 3, 6], [13, 18, 20], (count, 3)).round(2)


def judged(standards):
    """A batch near each standard, and the difference that the panel sees."""
    steps = rng.normal(size=standards.shape)
    steps *= (rng.uniform(0.3, 1.8, len(steps)) / np.linalg.norm(steps, axis=1))[:, None]
    tolerance = color.Ellipsoids(standards, panel(standards))
    batches = standards + np.einsum("nij,nj->ni", sk.invsqrtm(tolerance.matrices), steps)
    return batches.round(2), tolerance.distance(batches) * rng.lognormal(0, 0.15, len(steps))


def write(name, title, header, *columns):
    with (FOLDER / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([[f"Simulated data: {title}"], header.split()])
        writer.writerows(zip(*columns, strict=True))


def main():
    lab = colors(30)
    root, noise = sk.sqrtm(panel(lab)), sk.expm(sk.unpack(rng.normal(0, 0.12, (30, 6)), "upper"))
    sources = np.resize(["Plant A", "Plant B"], 30)
    matrices = root @ noise @ root * np.where(sources == "Plant A", 1.2, 1 / 1.2)[:, None, None]
    entries = sk.pack(matrices, "upper").round(4)
    header = "L a b g11 g12 g13 g22 g23 g33 source"
    write("ellipsoids.csv", "ellipsoids from two plants", header, *lab.T, *entries.T, sources)

    measured = color.Ellipsoids(lab, root @ noise @ root)[:20]
    axes = np.c_[measured.section().semi_axes, measured.tolerances()[:, 0], measured.angle].round(2)
    header = "L a b semi_major semi_minor semi_L angle"
    write("semi_axes.csv", "ellipsoids as semi-axes", header, *lab[:20].T, *axes.T)

    lab1 = colors(20).repeat(6, axis=0)
    lab2, seen = judged(lab1)
    write("pairs.csv", "judged pairs", f"{PAIR} dV", *lab1.T, *lab2.T, seen.round(2))

    lab1 = colors(60).repeat(5, axis=0)
    lab2, seen = judged(lab1)
    verdicts = np.where(seen < 1, "pass", "fail")
    write("verdicts.csv", "past verdicts", f"{PAIR} verdict", *lab1.T, *lab2.T, verdicts)

    standards = np.array(list(STANDARDS.values()))
    write("standards.csv", "new standards", "name L a b", STANDARDS, *standards.T)

    lab1, labels = standards[:4].repeat(2, axis=0), np.repeat(list(STANDARDS)[:4], 2)
    names = [f"Lot {number}" for number in range(101, 109)]
    columns = names, labels, *lab1.T, *judged(lab1)[0].T
    write("batches.csv", "batches to judge", f"name standard {PAIR}", *columns)


if __name__ == "__main__":
    main()
