"""Fits the 19 RIT-DuPont ellipsoids, and predicts the ellipsoid at every point of a CIELAB grid."""

from __future__ import annotations

import argparse
import importlib.util
import sys
import time
from pathlib import Path

import numpy as np

from . import SPDRegressor, _core, color, datasets
from ._matrices.generator import NAMED_POWERS
from ._regressor.fit import SHAPES
from ._support.arrays import Floats, allocate
from ._support.jobs import usable_cpus

LOWEST, HIGHEST = (0, -128, -128), (100, 127, 127)
MAGNIFICATION = 2


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m spdkernel", description=__doc__)
    add = parser.add_argument
    add("--size", type=int, default=128, help="points along each of L*, a* and b* (default: 128)")
    add("--output", type=Path, metavar="FILE.npy", help="write the grid, (size, size, size, 3, 3)")
    add("--picture", type=Path, default=Path("ellipses.png"), help="default: ellipses.png")
    add("--baseline", action="store_true", help="smooth the departure from CIEDE2000")
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        default=sys.stderr.isatty(),
        help="show a progress bar (default: on a terminal)",
    )
    options = parser.parse_args(arguments)
    if options.size < 1:
        parser.error(f"--size must be at least 1; got {options.size}")
    for module in ("matplotlib", "tqdm") if options.progress else ("matplotlib",):
        if importlib.util.find_spec(module) is None:
            parser.error(f'{module} is missing; install "spdkernel[plot,progress]"')
    return options


def choose(X: Floats, P: Floats, with_baseline: bool) -> SPDRegressor:
    """Prints the leave-one-out table, and returns its best model."""
    baseline = color.ciede2000_metric if with_baseline else None
    print(f"Leave-one-out loss (and bandwidth) on the {len(X)} RIT-DuPont ellipsoids\n")
    print(f"{'mean':<12}" + "".join(f"{kernel:>22}" for kernel in SHAPES))
    models = []
    for phi in NAMED_POWERS:
        row = [SPDRegressor(phi, kernel, baseline=baseline).fit(X, P) for kernel in SHAPES]
        cells = [f"{m.loo_loss():.4f} ({m.limit_ or format(m.bandwidth_, '.6g')})" for m in row]
        print(f"{phi:<12}" + "".join(f"{cell:>22}" for cell in cells))
        models += row
    best = min(models, key=lambda model: float(model.loo_loss()))
    print(f"\nBest: {best.phi_} mean, {best.kernel_} kernel, bandwidth {best.bandwidth_:.6g}")
    return best


def predict(model: SPDRegressor, size: int, output: Path | None) -> None:
    shape = (size, size, size, 3, 3)
    out = (
        allocate(shape) if output is None else np.lib.format.open_memmap(output, "w+", float, shape)
    )
    start = time.perf_counter()
    model.predict_grid(*np.linspace(LOWEST, HIGHEST, size).T, out=out)
    seconds = time.perf_counter() - start
    print(
        f"Predicted {size}^3 = {size**3:,} ellipsoids in {seconds:.3f} s: "
        f"{size**3 / seconds / 1e6:.3g} million a second "
        f"({_core.instruction_set}, CPUs: {usable_cpus()})"
    )
    if isinstance(out, np.memmap):
        out.flush()
        print(f"Wrote {output}: L* from 0 to 100, then a* and b* from -128 to 127")


def draw(model: SPDRegressor, X: Floats, P: Floats, path: Path) -> None:
    from matplotlib.figure import Figure

    from . import plot

    figure = Figure(figsize=(9, 6.5), layout="constrained")
    field, check = figure.subplots(1, 2, sharex=True, sharey=True)
    a, b = np.meshgrid(np.arange(-42, 43, 14), np.arange(-42, 85, 14))
    lattice = np.stack([np.full(a.shape, 55), a, b], axis=-1)
    predicted = color.Ellipsoids(lattice, model.predict(lattice))
    plot.ellipses(predicted, magnification=MAGNIFICATION, ax=field)
    field.set_title("Predicted at L* = 55", loc="left")

    measured, left_out = color.Ellipsoids(X, P), color.Ellipsoids(X, model.loo_predict())
    plot.ellipses(measured, magnification=MAGNIFICATION, ax=check, label="measured")
    label = "predicted from the other 18"
    plot.ellipses(
        left_out,
        magnification=MAGNIFICATION,
        fill=False,
        ax=check,
        color="k",
        linestyle="--",
        label=label,
    )
    check.set_title("The RIT-DuPont centres", loc="left")
    check.legend(loc="lower right", fontsize="small")
    figure.savefig(path, dpi=100, format=path.suffix[1:] or "png")
    print(f"Saved {path}")


def main(arguments: list[str] | None = None) -> None:
    options = parse(arguments)
    X, P = datasets.load_rit_dupont()
    model = choose(X, P, options.baseline)
    try:
        predict(model.set_params(progress=options.progress), options.size, options.output)
        draw(model.set_params(progress=False), X, P, options.picture)
    except MemoryError:
        sys.exit("error: the grid is too large for memory; give a smaller --size, or --output")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
