"""Finds the table in a CSV file or a workbook."""

from __future__ import annotations

import io
import warnings
from pathlib import Path
from typing import Any

from ._headings import is_header
from ._sheet import Sheet

_TITLE_ROWS = 100  # The header is looked for this far down.
_NO_HEADER = "no row has the headings of a table, such as L, a and b"

Rows = list[list[str]]


def open_sheet(path: Path, sheet: str | None, encoding: str) -> Sheet:
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _from_workbook(path, sheet)
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise ValueError(f"{path}: this format is not read; save the table as .xlsx or .csv")
    if sheet is not None:
        raise ValueError(f"{path}: only a workbook has sheets")
    return _from_text(path, encoding)


def _header(rows: Rows) -> int | None:
    return next((k for k, row in enumerate(rows[:_TITLE_ROWS]) if is_header(row)), None)


def _cells(frame: Any) -> Rows:
    return [[str(cell).strip() for cell in row] for row in frame.to_numpy(object).tolist()]


def _from_workbook(path: Path, wanted: str | None) -> Sheet:
    import pandas as pd

    content = io.BytesIO(path.read_bytes())
    try:
        # openpyxl warns of styles and extensions that it would lose if it saved the workbook.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            frames = pd.read_excel(
                content, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
    except ImportError:
        raise
    except Exception as error:  # Damage shows as an error of zipfile, zlib, XML or openpyxl.
        raise ValueError(f"{path}: this is not a whole xlsx workbook ({error})") from error
    if wanted is not None and wanted not in frames:
        raise ValueError(f"{path}: there is no sheet {wanted!r}, only {list(frames)}")
    tables = {}
    for name in frames if wanted is None else [wanted]:
        rows = _cells(frames[name].fillna("#ERROR"))  # pandas reads #DIV/0! and its kind as NaN.
        if (header := _header(rows)) is not None:
            tables[name] = rows, header
    if not tables:
        raise ValueError(f"{path}: {_NO_HEADER}")
    name, *others = tables
    if others:
        raise ValueError(f"{path}: the sheets {list(tables)} each hold a table; name one of them")
    return Sheet(f"{path}, sheet {name!r}" if len(frames) > 1 else str(path), *tables[name])


def _from_text(path: Path, encoding: str) -> Sheet:
    try:
        text = path.read_text(encoding)
    except UnicodeDecodeError as error:
        row = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"{path}, row {row}: the text is not {error.encoding}; save the file as CSV UTF-8, or "
            "give its encoding, such as cp1252 or utf-16"
        ) from None
    top = text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]
    for separator in ",;\t":
        # A plain split finds the separator. A parser could trip over quotes with the wrong one.
        if _header([line.split(separator) for line in top]) is not None:
            rows = _parse(path, text, separator)
            if (header := _header(rows)) is not None:
                sheet = Sheet(str(path), rows, header)
                sheet.require_aligned()
                return sheet
    raise ValueError(f"{path}: {_NO_HEADER}, between commas, semicolons or tabs")


def _parse(path: Path, text: str, separator: str) -> Rows:
    import pandas as pd

    width = 1 + max(line.count(separator) for line in text.split("\n"))  # A title is narrower.
    try:
        frame = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            names=range(width),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,  # Rows keep the numbers that a spreadsheet shows.
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise ValueError(f"{path}: a quotation mark is not closed ({str(error).strip()})") from None
    return _cells(frame)
