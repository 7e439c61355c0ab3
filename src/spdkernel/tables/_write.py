"""Writes tables that a spreadsheet opens as they were meant."""

from __future__ import annotations

import csv
import shutil
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from .._support.files import replacing

SUFFIXES = ".csv", ".xlsx"


def write_table(path: str | PathLike[str], columns: Mapping[str, Iterable[Any]]) -> None:
    """Writes columns of equal length to a .csv or .xlsx file, which appears whole or not at all.

    Text is never taken for a formula. In a workbook its cell is marked as text. CSV has no types,
    so there an apostrophe goes before a leading =, +, - or @.
    """
    path = Path(path)
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path}: the name must end in {' or '.join(SUFFIXES)}")
    rows = [tuple(columns), *zip(*columns.values(), strict=True)]
    with replacing(path) as new:
        (_write_csv if path.suffix.lower() == ".csv" else _write_workbook)(new, rows)


def write_examples(folder: str | PathLike[str]) -> None:
    """Makes a folder with a small example of each kind of table."""
    shutil.copytree(Path(__file__).parent / "examples", folder, copy_function=shutil.copyfile)


def _write_csv(path: Path, rows: list[tuple[Any, ...]]) -> None:
    def as_text(value: Any) -> Any:
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula else value

    # Without the byte-order mark, Excel reads UTF-8 as the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


def _write_workbook(path: Path, rows: list[tuple[Any, ...]]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    workbook = Workbook()
    sheet = workbook.worksheets[0]
    for i, row in enumerate(rows, 1):
        for j, value in enumerate(row, 1):
            if isinstance(value, str):
                cell = sheet.cell(i, j, ILLEGAL_CHARACTERS_RE.sub(" ", value))
                cell.data_type, cell.quotePrefix = "s", True  # It stays text when edited, too.
            else:
                sheet.cell(i, j, value)
    sheet.freeze_panes = "A2"
    workbook.save(path)
