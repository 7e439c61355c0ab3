"""Prints the table of docs/method.md: the default fit's error beside the best fixed bandwidth's."""

import itertools

import numpy as np

from tests.reference.designs import DESIGNS, excess_error

if __name__ == "__main__":
    print("| Design | One predictor | Two | Three |\n|---|---|---|---|")
    for design in DESIGNS:
        ratios = [
            np.median([excess_error(seed, design, d, noise) for seed in range(100, 121)])
            for d, noise in itertools.product((1, 2, 3), (0.01, 0.3))
        ]
        cells = (f"{low:.2f}, {high:.2f}" for low, high in np.reshape(ratios, (3, 2)))
        print(f"| {design} |", " | ".join(cells), "|", flush=True)
