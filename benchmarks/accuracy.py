"""Prints the tables of docs/accuracy.md: `python -m benchmarks.accuracy`."""

import numpy as np

import spdkernel as sk
from tests.reference import exact_matrices as exact
from tests.reference import matrices as reference
from tests.reference.exact_matrices import mp
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

CONDITIONS = (1e1, 1e4, 1e7, 1e10, 1e13)
UNIT_CONDITIONS = (1e4, 1e7, 1e13, 1e20, 1e30)
COUNTS = {2: 100, 3: 100, 6: 30, 16: 10}


def rotated(rng, count, p, condition):
    exponents = rng.uniform(-0.5, 0.5, (count, p))
    exponents[:, :2] = -0.5, 0.5
    return with_eigenvalues(rng, condition**exponents)


def mixed_units(rng, count, p, condition):
    units = rng.permuted(np.geomspace([1] * count, (condition / 4) ** 0.5, p).T, axis=1)
    return random_spd(rng, count, p, condition=4) * (units[:, :, None] * units[:, None, :])


def function_errors(ours, scalar, precise):
    def errors(P, _):
        expected = exact.funm(P, precise)
        return matrix_error(ours(P), expected), matrix_error(reference.funm(P, scalar), expected)

    return errors


def pair_errors(ours, lapack, precise):
    def errors(G, H):
        expected = precise(G, H)
        return [np.abs(measure(G, H) / expected - 1).max() for measure in (ours, lapack)]

    return errors


ERRORS = {
    "logm": function_errors(sk.logm, np.log, mp.log),
    "logm, one at a time": function_errors(lambda P: list(map(sk.logm, P)), np.log, mp.log),
    "expm": lambda P, _: function_errors(sk.expm, np.exp, mp.exp)(sk.logm(P), None),
    "sqrtm": function_errors(sk.sqrtm, np.sqrt, mp.sqrt),
    "invsqrtm": function_errors(sk.invsqrtm, lambda s: s**-0.5, lambda s: s**-0.5),
    "riemann_distance": pair_errors(
        lambda G, H: sk.riemann_distance(G, H, squared=True),
        reference.squared_distance,
        exact.squared_distance,
    ),
    "bregman": pair_errors(
        sk.bregman, lambda G, H: reference.bregman(G, H, 0), lambda G, H: exact.bregman(G, H, 0)
    ),
}


def table(make, names, conditions):
    print("| Call | p |", " | ".join(f"κ = {condition:.0e}" for condition in conditions), "|")
    print("|---" * (2 + len(conditions)) + "|")
    for name in names:
        for p, count in COUNTS.items():
            cells = []
            for condition in conditions:
                rng = np.random.default_rng([p, int(condition)])
                with np.errstate(invalid="ignore", divide="ignore"):
                    errors = ERRORS[name](*(make(rng, count, p, condition) for _ in "GH"))
                cells.append(" / ".join(f"{e:.0e}" if np.isfinite(e) else "NaN" for e in errors))
            print(
                "| `{}`{}{}".format(*name.partition(",")),
                f"| {p} |",
                " | ".join(cells),
                "|",
                flush=True,
            )
    print()


if __name__ == "__main__":
    table(rotated, ERRORS, CONDITIONS)
    table(mixed_units, ["logm"], UNIT_CONDITIONS)
