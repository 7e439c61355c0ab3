"""The `spdkernel` command: reads the tables, chooses a model, and writes what was asked for."""

from __future__ import annotations

import argparse
import io
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from . import _core, datasets, tables
from ._command import compare_ellipsoids, compare_observations, reports
from ._command.choice import Choice
from ._command.grid import Grid
from ._command.options import Input, parse
from ._support.files import require_writable
from ._support.jobs import usable_cpus

T = TypeVar("T")


def main(arguments: list[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name need not be in its code page.
    # Being told to end is treated as Ctrl-C, so that a half-written file is removed.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _run(parse(arguments))
    except OSError as error:
        sys.exit(f"error: {f'{error.filename}: {error.strerror}' if error.filename else error}")
    except ValueError as error:
        sys.exit(f"error: {error}")
    except MemoryError:
        sys.exit("error: there is not enough memory")
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _run(options: argparse.Namespace) -> None:
    if options.examples:
        tables.write_examples(options.examples)
        print(f"Wrote simulated tables to {options.examples}")
        return

    def read(reader: Callable[..., T], given: Input, *more: Any) -> T:
        return reader(given.path, *more, sheet=given.sheet, encoding=options.encoding)

    def shown(steps: Iterable[T], title: str, total: int) -> Iterable[T]:
        if not options.progress:
            return steps
        from tqdm import tqdm

        bar: Iterable[T] = tqdm(steps, title, total)
        return bar

    # Whatever can be refused is refused before the fit, which may take a while.
    grid = options.size and Grid.spanning(options.size, options.gamut, options.dtype, options.order)
    if options.output:
        require_writable(options.output, grid.file_size(options.output))
    for path in filter(None, (options.report, options.picture)):
        require_writable(path)
    if options.table:
        table, title = read(tables.read_table, options.table), options.table.path.name
    else:
        table, title = tables.EllipsoidTable(*datasets.load_rit_dupont()), "RIT-DuPont"
    standards = options.standards and read(tables.read_standards, options.standards)
    batches = options.judge and read(tables.read_batches, options.judge, standards)
    if options.baseline == "auto" and isinstance(table, tables.VerdictTable):
        options.baselines.append(
            "cmc"
        )  # Many inspectors follow it, and few verdicts cannot learn it.

    try:
        if isinstance(table, tables.PairTable):
            table = compare_observations.in_tolerances(table, options.visual)
        elif options.visual:
            raise ValueError("--visual is only for a table of judged pairs")
        if isinstance(table, tables.EllipsoidTable):
            choice = compare_ellipsoids.choose(table, title, options.baselines, shown)
        else:
            choice = compare_observations.choose(table, title, options.baselines)
    except ValueError as error:
        raise ValueError(f"{title}: {error}") from error
    print(f"\nBest: {choice.name}\n")
    if standards:
        tolerances = reports.tolerances(choice, standards, options.level)
        reports.deliver(tolerances, None if batches else options.report)
    if batches:
        reports.deliver(reports.verdicts(choice, batches), options.report)
    if grid:
        count = options.size * len(grid.bands)
        _predict(choice, grid, options, shown(grid.pieces(choice.field), "predict", count))
    if options.picture:
        from ._command.picture import draw

        draw(options.picture, choice, table, title, options.gamut, options.level)
        print(f"Saved {options.picture}")


def _predict(
    choice: Choice, grid: Grid, options: argparse.Namespace, pieces: Iterable[Any]
) -> None:
    start = time.perf_counter()
    if options.output:
        grid.write(options.output, pieces, choice.name)
    else:
        deque(pieces, maxlen=0)
    seconds, size = time.perf_counter() - start, options.size
    print(
        f"Predicted {size}^3 = {size**3:,} ellipsoids in {seconds:.3f} s: "
        f"{size**3 / seconds / 1e6:.3g} million a second "
        f"({_core.instruction_set}, CPUs: {usable_cpus()})"
    )
    spans = "L* from {:g} to {:g}, a* from {:g} to {:g}, b* from {:g} to {:g}"
    if options.output:
        print(f"Wrote {options.output}: {spans.format(*grid.axes[:, [0, -1]].flat)}")
    else:
        print("To keep the grid, give --output")


if __name__ == "__main__":
    main()
