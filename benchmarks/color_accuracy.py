"""Prints the tables of docs/colour-accuracy.md: `python -m benchmarks.color_accuracy`."""

import functools
import itertools

import colour
import numpy as np
from scipy.optimize import least_squares

import spdkernel as sk
from spdkernel import color
from tests.reference.color_data import SETS, experiments, load_combvd

# Offset, cell and multipliers. The model's design was chosen on the first four.
DESIGN_PARTITIONS = [
    ((5, 5, 5), 10, (2, 1, 3)),
    ((2, 7, 3), 10, (3, 2, 1)),
    ((7, 3, 8), 10, (1, 3, 2)),
    ((4, 8, 6), 10, (2, 3, 1)),
]
FRESH_PARTITIONS = [
    ((5, 5, 5), 10, (1, 2, 3)),
    ((3, 1, 9), 10, (1, 2, 3)),
    ((8, 6, 2), 10, (1, 2, 3)),
    ((0, 0, 0), 7, (1, 2, 3)),
    ((0, 0, 0), 15, (1, 2, 3)),
    ((0, 0, 0), 20, (1, 2, 3)),
    ((0, 0, 0), 30, (1, 2, 3)),
]
BASELINES = {
    "`SPDRegressor()`": None,
    "`SPDRegressor(baseline=ciede2000_metric)`": color.ciede2000_metric,
}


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


def table(title, columns, rows):
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for label, *values in rows:
        print(f"| {label} | {' | '.join(f'{value:.2f}' for value in values)} |", flush=True)


def on_the_19():
    X, P = sk.datasets.load_rit_dupont()
    formula = sk.riemann_distance(color.ciede2000_metric(X), P, squared=True).sum()
    yield "CIEDE2000", formula, formula
    for label, baseline in BASELINES.items():
        model = sk.SPDRegressor(baseline=baseline)
        left_out = model.fit(X, P).loo_predict()
        others = ~np.eye(len(X), dtype=bool)
        nested = [model.fit(X[k], P[k]).predict(x) for x, k in zip(X, others, strict=True)]
        yield label, *(sk.riemann_distance(G, P, squared=True).sum() for G in (left_out, nested))


def pairs_from_the_19(data):
    """The RIT-DuPont pairs are behind the 19 ellipsoids, so they cannot test these models."""
    X, P = sk.datasets.load_rit_dupont()
    for label, baseline in BASELINES.items():
        field = sk.SPDRegressor(baseline=baseline).fit(X, P).predict((data.lab1 + data.lab2) / 2)
        yield (
            label,
            *data.stresses(color.Ellipsoids(data.lab1, field).distance(data.lab2))[[0, 1, 3]],
        )


def print_ranges(data):
    colors = np.vstack([data.lab1, data.lab2])
    print("\nL*, a*, b* from", colors.min(0).round(), "to", colors.max(0).round())
    print("chroma, 99th percentile:", np.percentile(np.hypot(*colors.T[1:]), 99).round())
    shipped = color.delta_e(data.lab1, data.lab2)
    print("delta_e, 1st and 99th percentiles:", np.percentile(shipped, [1, 99]).round(2))


def main():
    data = load_combvd()
    folds, columns = data.folds(), [*SETS, "All, weighted"]
    ciede2000, cam16 = colour.difference.delta_E_CIE2000(data.lab1, data.lab2), cam16_ucs()
    linear = functools.partial(color.DifferenceModel, exponent=1.0)
    predictions = {
        "CIEDE2000": ciede2000,
        "CIEDE2000 with a fitted exponent": with_exponent(data, ciede2000, folds),
        "CAM16-UCS": cam16,
        "CAM16-UCS with a fitted exponent": with_exponent(data, cam16, folds),
        "`DifferenceModel(exponent=1)`": data.held_out(folds, linear),
        "`DifferenceModel()`": (ours := data.held_out(folds)),
    }
    rows = ((label, *data.stresses(each)) for label, each in predictions.items())
    table("Cells held out", ["Predictor", *columns], rows)
    for label in list(predictions)[:4]:
        test = color.stress_test(ours, predictions[label], data.visual, data.weights)
        print(f"against {label}: F = {test.statistic:.2f}, p = {test.pvalue:.1g}")

    edges = [0, 0.5, 1, 2, 4, np.inf]
    bands = [(ciede2000 >= low) & (ciede2000 < high) for low, high in itertools.pairwise(edges)]
    table(
        f"By ΔE00, with {[int(band.sum()) for band in bands]} pairs",
        ["Predictor", "under 0.5", "0.5 to 1", "1 to 2", "2 to 4", "over 4"],
        (
            (label, *(color.stress(each[k], data.visual[k], data.weights[k]) for k in bands))
            for label, each in predictions.items()
        ),
    )

    unseen = {
        "CIEDE2000": ciede2000,
        "CIEDE2000 with a fitted exponent": with_exponent(data, ciede2000, data.sets),
        "CAM16-UCS with a fitted exponent": with_exponent(data, cam16, data.sets),
        "`DifferenceModel()`": data.held_out(data.sets),
    }
    rows = ((label, *data.stresses(each)) for label, each in unseen.items())
    table("Sets held out", ["Predictor", *columns], rows)

    for title, partitions in ("Fresh", FRESH_PARTITIONS), ("Design", DESIGN_PARTITIONS):
        rows = (
            (" | ".join(map(str, each)), *data.stresses(data.held_out(data.folds(*each))))
            for each in partitions
        )
        table(f"{title} partitions", ["Offset", "Cell", "Multipliers", *columns], rows)
    table("The 19 ellipsoids", ["Predictor", "Left out", "Left out of the tuning too"], on_the_19())
    table("From the 19", ["Predictor", "BFD-P", "Leeds", "Witt"], pairs_from_the_19(data))
    print_ranges(data)


if __name__ == "__main__":
    main()
