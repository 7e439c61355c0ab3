"""The command: a grid to a file beside only writing its bytes, its memory, and whole runs."""

import functools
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


def only_writing(count, folder):
    block = np.ones(count // SIZE, np.uint8)
    with (folder / "bytes").open("wb") as file:
        for _ in range(SIZE):
            file.write(block)


def grid_case(field, suffix):
    grid, name = Grid.spanning(SIZE, "srgb", "float32", "upper"), Path(f"grid{suffix}")
    plain = functools.partial(only_writing, grid.file_size(name))
    return Case(
        f"{SIZE}³ grid to {suffix}, float32, process with the CIEDE2000 baseline",
        lambda: in_new_folder(lambda folder: grid.write(folder / name, grid.pieces(field), "")),
        [Rival("only writing the bytes", lambda: in_new_folder(plain), 0.5, compared=False)],
    )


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
    for suffix in SUFFIXES:
        yield grid_case(field, suffix)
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
