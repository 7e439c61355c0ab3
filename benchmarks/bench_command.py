"""The command: a grid to a file beside only writing its bytes, its memory, and whole runs."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import spdkernel as sk
from spdkernel import color, tables
from spdkernel._command.grid import SUFFIXES, Grid

from .harness import Case, Figure, Rival, timed

SIZE = 512
EXAMPLES = Path(tables.__file__).parent / "examples"
COMMAND = """
import re, pathlib, spdkernel.__main__
spdkernel.__main__.main()
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


def in_new_folder(work):
    """Each round writes new files and deletes them, so that none waits for an earlier one's."""
    with tempfile.TemporaryDirectory() as folder:
        return work(Path(folder))


def only_writing(count, path):
    block = np.ones(1 << 20, np.uint8)
    with path.open("wb") as file:
        for _ in range(count // len(block)):
            file.write(block)


def grid_speeds(field, dtype):
    grid = Grid.spanning(SIZE, "srgb", dtype, "upper")

    def speed(suffix):
        """In GB a second, apart from the deleting. With no suffix, of only writing bytes."""
        with tempfile.TemporaryDirectory() as folder:
            size = grid.file_size(path := Path(folder, f"grid{suffix}"))
            if suffix:
                return size / timed(lambda: grid.write(path, grid.pieces(field), ""))[1] / 1e9
            return size / timed(lambda: only_writing(size, path))[1] / 1e9

    def measure():
        # The first to use so much page cache is slowed by it, so each gets its best of three.
        plain, *speeds = np.max([list(map(speed, ("", *SUFFIXES))) for _ in range(3)], axis=0)
        ratios = (f"{name} {own / plain:.2f}×" for name, own in zip(SUFFIXES, speeds, strict=True))
        return f"{', '.join(ratios)} the speed of only writing the bytes ({plain:.1f} GB/s)"

    return Figure(f"{SIZE}³ {dtype} grid, process with the CIEDE2000 baseline", measure, "≥ 0.5×")


def whole_run(line, target=""):
    """The time and the peak memory of the process, with its imports, comparison and picture."""

    def run(folder):
        shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
        command = [sys.executable, "-c", COMMAND, *line.split()]
        printed, seconds = timed(lambda: subprocess.check_output(command, cwd=folder))
        return f"{seconds:.1f} s, {1024 * int(printed.split()[-1]) / 1e6:.0f} MB"

    return Figure(f"`spdkernel {line}`", lambda: in_new_folder(run), target)


def cases():
    field = sk.SPDGaussianProcess(baseline=color.ciede2000_metric)
    field.fit(*sk.datasets.load_rit_dupont())
    yield grid_speeds(field, "float32")
    yield grid_speeds(field, "float64")
    yield whole_run(f"ellipsoids.csv --size {SIZE} --dtype float32 --output grid.zarr", "≤ 200 MB")
    yield whole_run("--size 128")
    yield whole_run("pairs.csv --standards standards.csv --report tolerances.csv")
    yield whole_run("verdicts.csv --judge batches.csv --report verdicts.xlsx")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pairs.csv")
        frame = pd.read_csv(EXAMPLES / "pairs.csv", skiprows=1)
        frame.sample(100_000, replace=True, random_state=0).to_csv(path, index=False)
        yield Case(
            "`read_table`, 100,000 pairs",
            lambda: tables.read_table(path).visual,
            [Rival("pandas, with no checks", lambda: pd.read_csv(path)["dV"].to_numpy())],
        )
