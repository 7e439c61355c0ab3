"""The command's options, and the checks that need no file to be read."""

from __future__ import annotations

import argparse
import functools
import importlib.util
import math
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, get_args

from .. import __version__
from .._matrices.packing import Order
from ..tables import _write
from . import grid
from .choice import BASELINES
from .gamut import PRIMARIES

_PICTURE_SUFFIXES = ".png", ".pdf", ".svg", ".eps", ".ps", ".jpg", ".jpeg", ".tif", ".tiff", ".webp"
_LARGEST_SIZE = 2048  # 206 GB at the least.

_DESCRIPTION = """\
Learns colour tolerances from a table of ellipsoids, judged pairs or verdicts,
with the model that has the least held-out error."""
_EPILOG = """\
columns (CSV or xlsx; name a sheet as book.xlsx#Sheet):
  ellipsoids    L a b g11 g12 g13 g22 g23 g33
                L a b semi_major semi_minor semi_L angle
  judged pairs  L1 a1 b1 L2 a2 b2 dV
  verdicts      L1 a1 b1 L2 a2 b2 verdict
                (each of these may also have source and sample_weight)
  --standards   name L a b
  --judge       name L1 a1 b1 L2 a2 b2, the standard first
                name standard L a b, if --standards lists the standards

examples:
  spdkernel --examples ex
  spdkernel ex/ellipsoids.csv --standards ex/standards.csv --report limits.csv
  spdkernel ex/verdicts.csv --judge ex/batches.csv --report verdicts.xlsx
  spdkernel ex/pairs.csv --size 256 --gamut srgb --output field.zarr"""


class Input(NamedTuple):
    path: Path
    sheet: str | None


def parse(arguments: list[str] | None) -> argparse.Namespace:
    """`size` is None if no grid is wanted, and `picture` if no picture is."""
    parser = _parser()
    options = parser.parse_args(arguments)
    inputs = [each.path for each in (options.table, options.standards, options.judge) if each]
    if options.report and not (options.standards or options.judge):
        parser.error("--report needs --standards or --judge")
    if options.report and options.report.exists():
        for path in filter(options.report.samefile, inputs):
            parser.error(f"--report would overwrite the input {path}")
    if options.size is None and (options.output or not inputs):
        options.size = 128
    if options.output and options.output.suffix.lower() != ".npy":
        options.order = options.order or "upper"
    options.baselines = ["none", "ciede2000"] if options.baseline == "auto" else [options.baseline]

    files = [*inputs, options.report] if options.report else inputs
    needs = {
        "scipy": not options.examples,
        "matplotlib": options.picture and not options.examples,
        "tqdm": options.progress and not options.examples,
        "pandas": inputs,
        "openpyxl": any(path.suffix.lower() in (".xlsx", ".xlsm") for path in files),
    }
    for module, is_needed in needs.items():
        if is_needed and importlib.util.find_spec(module) is None:
            parser.error(f'{module} is missing; install "spdkernel[all]"')
    return options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="spdkernel",
        usage="%(prog)s [TABLE] [options]",
        description=_DESCRIPTION,
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("table", nargs="?", type=_input, metavar="TABLE", help="default: the RIT-DuPont ellipsoids")
    add("--encoding", default="utf-8-sig", type=_encoding, help="of CSV files (default: UTF-8)")
    add("--examples", type=Path, metavar="FOLDER", help="make a folder of example tables, and stop")
    add("--version", action="version", version=__version__)
    add(
        "--progress",
        action=argparse.BooleanOptionalAction,
        default=sys.stderr.isatty(),
        help="show progress bars (default: on a terminal)",
    )

    add = parser.add_argument_group("model").add_argument
    add(
        "--baseline",
        nargs="?",
        choices=["auto", *BASELINES],
        default="auto",
        const="ciede2000",
        type=str.lower,
        help="the formula to depart from (default: ciede2000 or, for verdicts, cmc; "
        "none if clearly better)",
    )
    add(
        "--visual",
        type=functools.partial(_between, float, 0, math.inf, "a positive number"),
        metavar="DV",
        help="for judged pairs, the visual difference that is just tolerated (default: 1)",
    )

    add = parser.add_argument_group("reports").add_argument
    add("--standards", type=_input, metavar="FILE", help="give the tolerances of these colours")
    add("--judge", type=_input, metavar="FILE", help="pass or fail these batches")
    add("--report", type=_ending(*_write.SUFFIXES), metavar="FILE", help=".csv or .xlsx")
    add(
        "--level",
        type=functools.partial(_between, float, 0, 1, "between 0 and 1"),
        default=0.9,
        help="of the tolerances' intervals (default: 0.9)",
    )

    add = parser.add_argument_group("grid").add_argument
    add("--output", type=_ending(*grid.SUFFIXES), metavar="FILE", help=".npy, .npz or .zarr")
    add(
        "--size",
        type=functools.partial(_between, int, 0, _LARGEST_SIZE + 1, f"from 1 to {_LARGEST_SIZE}"),
        help="points along each of L*, a* and b* (default: 128)",
    )
    add("--gamut", type=str.lower, choices=PRIMARIES, help="span this gamut, not all of CIELAB")
    add("--dtype", choices=["float64", "float32"], default="float64", help="default: float64")
    add("--order", choices=get_args(Order), help="of six entries (default: upper; 3 x 3 in .npy)")

    add = parser.add_argument_group("picture").add_argument
    picture = _ending(*_PICTURE_SUFFIXES, "")
    add(
        "--picture",
        type=picture,
        default="ellipses.png",
        metavar="FILE",
        help="default: %(default)s",
    )
    add("--no-picture", dest="picture", action="store_const", const=None, help="draw none")
    return parser


def _input(text: str) -> Input:
    book, mark, sheet = text.partition(".xlsx#")
    return Input(Path(f"{book}.xlsx"), sheet) if mark else Input(Path(text), None)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name} is not a known encoding") from None
    return name


def _ending(*suffixes: str) -> Callable[[str], Path]:
    def path(text: str) -> Path:
        if Path(text).suffix.lower() not in suffixes:
            known = ", ".join(filter(None, suffixes))
            raise argparse.ArgumentTypeError(f"{text} must end in one of {known}")
        return Path(text)

    return path


def _between(kind: Callable[[str], float], low: float, high: float, rule: str, text: str) -> float:
    try:
        if low < (number := kind(text)) < high:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"it must be {rule}; got {text}")
