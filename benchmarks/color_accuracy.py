"""Prints the tables of docs/colour-accuracy.md: `python -m benchmarks.color_accuracy [PART]`."""

import sys

import colour
import numpy as np
from scipy.optimize import least_squares

import spdkernel as sk
from spdkernel import color
from tests.reference.color_data import (
    SETS,
    experiments,
    fit_like_delta_e,
    load_combvd,
    small_panels,
)
from tests.reference.panels import Panel, surface_colors

# Offset, cell and multipliers. The first is the one that `Combvd.folds` takes by default.
PARTITIONS = [
    *(((0, 0, 0), cell, (1, 2, 3)) for cell in (10, 7, 15, 20, 30)),
    *((offset, 10, (1, 2, 3)) for offset in ((5, 5, 5), (3, 1, 9), (8, 6, 2))),
    ((5, 5, 5), 10, (2, 1, 3)),
    ((2, 7, 3), 10, (3, 2, 1)),
    ((7, 3, 8), 10, (1, 3, 2)),
    ((4, 8, 6), 10, (2, 3, 1)),
]
PANEL_SIZES, DRAWS = (10, 20, 40, 60, 100), 25


def with_exponent(data, differences, folds):
    """scale · differences^exponent, both fitted without the pair's fold."""
    predicted = np.empty(len(folds))
    for fold in np.unique(folds):
        e, v, w = (each[folds != fold] for each in (differences, data.visual, data.weights))
        fit = least_squares(
            lambda x, e, v, w: w**0.5 * (x[0] * e ** x[1] - v), [1, 1], args=(e, v, w)
        )
        predicted[folds == fold] = fit.x[0] * differences[folds == fold] ** fit.x[1]
    return predicted


def cam16_ucs():
    """Under each experiment's white, adapting luminance and background, as vsl-ial gives them."""
    parts = []
    for _, record, pairs, _ in experiments():
        seen = colour.XYZ_to_CAM16(
            100 * record.xyz,
            100 * record.illuminant,
            record.L_A,
            record.Y_b,
            colour.VIEWING_CONDITIONS_CAM16["Average"],
        )
        ucs = colour.JMh_CAM16_to_CAM16UCS(np.stack([seen.J, seen.M, seen.h], -1))
        parts.append(colour.difference.delta_E_CAM16UCS(*ucs[pairs.T]))
    return np.concatenate(parts)


def table(title, columns, rows, digits=2):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for label, *values in rows:
        print(f"| {label} | {' | '.join(f'{value:.{digits}f}' for value in values)} |", flush=True)


def panels():
    data, rng, kinds = load_combvd(), np.random.default_rng(1), ("random", "clustered")
    results = {
        (name, kind): small_panels(data, name, PANEL_SIZES, kind == "clustered", DRAWS, rng)
        for name in SETS
        for kind in kinds
    }
    rows = (
        (f"{name}, {kind}", *np.median(excess, axis=1), excess.max(), ratios.max())
        for (name, kind), (excess, ratios) in results.items()
    )
    columns = ["Panel", *map(str, PANEL_SIZES), "Worst", "Size out by"]
    table("Small panels: STRESS less CIEDE2000's", columns, rows, 1)
    print(f"median of all: {np.median([excess for excess, _ in results.values()]):.1f}")


def cells():
    data = load_combvd()
    ciede2000, cam16 = colour.delta_E(data.lab1, data.lab2), cam16_ucs()
    predictors = {
        "CIEDE2000": lambda _: ciede2000,
        "CIEDE2000 with a fitted exponent": lambda folds: with_exponent(data, ciede2000, folds),
        "CAM16-UCS with a fitted exponent": lambda folds: with_exponent(data, cam16, folds),
        "`DifferenceModel()`": data.held_out,
    }
    scores = {
        label: np.array([data.stresses(predict(data.folds(*each))) for each in PARTITIONS])
        for label, predict in predictors.items()
    }
    rows = ((label, *each.mean(0)) for label, each in scores.items())
    table("Cells held out, the mean of the partitions", ["Predictor", *SETS, "All, weighted"], rows)
    print("each partition:", scores["`DifferenceModel()`"][:, -1].round(2))


def sets():
    data = load_combvd()
    ciede2000 = colour.delta_E(data.lab1, data.lab2)

    def excess(fit):
        for name in SETS:
            model, out = fit(data.sets != name), data.sets == name
            lab1, lab2, visual, _ = data.columns(out)
            rival = ciede2000[out] ** model.exponent_
            yield color.stress(model.predict(lab1, lab2), visual) - color.stress(rival, visual)

    fits = {
        "without `sources`": lambda k: color.DifferenceModel().fit(*data.columns(k)),
        "with `sources`": lambda k: color.DifferenceModel().fit(
            *data.columns(k), data.experiments[k]
        ),
        **{
            f"as `delta_e`, length scale {scale}": lambda k, s=scale: fit_like_delta_e(data, k, s)
            for scale in (18, 27, 40, 60)
        },
    }
    rows = ((label, *(each := [*excess(fit)]), np.mean(each)) for label, fit in fits.items())
    table("Sets left out: STRESS less CIEDE2000's", ["Fit", *SETS, "Mean"], rows)


def simulated():
    def scores(model, kind, standards, departure):
        """The median log error, that of CIEDE2000, and the share of intervals that cover."""
        rng, errors, plain, covered = np.random.default_rng(2), [], [], []
        for _ in range(DRAWS):
            panel, lab = Panel(rng, rng.lognormal(0, 0.3, 3), departure), surface_colors(rng, 100)
            model.fit(*getattr(panel, kind)(surface_colors(rng, standards).repeat(5, axis=0)))
            truth, (low, high) = panel.tolerances(lab), color.tolerance_intervals(model, lab)
            formula = color.Ellipsoids(lab, color.ciede2000_metric(lab), model.formula_limit_)
            errors.append(np.log(model.ellipsoids(lab).tolerances() / truth))
            plain.append(np.log(formula.tolerances() / truth))
            covered.append((low < truth) & (truth < high))
        return np.median(np.abs(errors)), np.median(np.abs(plain)), np.mean(covered)

    studies = {
        "5 verdicts at each of 120 standards": (color.VerdictModel(), "verdicts", 120),
        "5 visual differences at each of 20": (color.DifferenceModel(), "differences", 20),
    }
    rows = (
        (f"{label} | {departure}", *scores(*study, departure))
        for label, study in studies.items()
        for departure in (0, 0.15, 0.3)
    )
    table("Simulated panels", ["Data", "Departure", "Model", "CIEDE2000", "Covered"], rows, 3)


def rit_dupont():
    data, (X, P) = load_combvd(), sk.datasets.load_rit_dupont()
    lab1, lab2, *_ = data.columns(data.sets == "RIT-DuPont")
    centers = np.linalg.norm(lab1[:, None] - X, axis=-1).argmin(1)

    def process(k, baseline):
        return sk.SPDGaussianProcess(baseline=baseline).fit(np.delete(X, k, 0), np.delete(P, k, 0))

    def scores(fit):
        """The share of the tolerances that their intervals cover, and the median high / low."""
        bounds = [color.tolerance_intervals(fit(k), X[k]) for k in range(len(X))]
        (low, high), truth = np.stack(bounds, axis=1), color.Ellipsoids(X, P).tolerances()
        return np.mean((low < truth) & (truth < high)), np.median(high / low)

    fits = {
        "`DifferenceModel()`, from the threshold pairs": lambda k: color.DifferenceModel().fit(
            lab1[centers != k], lab2[centers != k], 1.0
        ),
        "`SPDGaussianProcess(baseline=ciede2000_metric)`": lambda k: process(
            k, color.ciede2000_metric
        ),
        "`SPDGaussianProcess()`": lambda k: process(k, None),
    }
    rows = ((label, *scores(fit)) for label, fit in fits.items())
    table("90% intervals at a left-out centre", ["Model", "Covered", "High / low"], rows)

    # The RIT-DuPont pairs are behind the 19 ellipsoids, so they cannot test these.
    fields = {"CIEDE2000's metric": color.ciede2000_metric}
    for label, baseline in ("with the baseline", color.ciede2000_metric), ("without", None):
        fields[f"`SPDGaussianProcess`, {label}"] = sk.SPDGaussianProcess(baseline=baseline).fit(
            X, P
        )
    rows = (
        (label, *data.stresses(color.segment_length(field, data.lab1, data.lab2))[[0, 1, 3]])
        for label, field in fields.items()
    )
    table("From the 19 ellipsoids", ["Field", "BFD-P", "Leeds", "Witt"], rows)


def ranges():
    data, model = load_combvd(), color.DifferenceModel.pretrained()
    colors, shipped = np.vstack([data.lab1, data.lab2]), color.delta_e(data.lab1, data.lab2)
    print("\nL*, a*, b* from", colors.min(0).round(), "to", colors.max(0).round())
    print("delta_e, 1st and 99th percentiles:", np.percentile(shipped, [1, 99]).round(2))
    print(f"scale {model.scale_:.2f}, exponent {model.exponent_:.2f}")
    formula = model.scale_ * colour.delta_E(data.lab1, data.lab2) ** model.exponent_
    print("over CIEDE2000 with those:", np.percentile(shipped / formula, [1, 99]).round(2))


if __name__ == "__main__":
    parts = {f.__name__: f for f in (panels, cells, sets, simulated, rit_dupont, ranges)}
    for name in sys.argv[1:] or parts:
        parts[name]()
