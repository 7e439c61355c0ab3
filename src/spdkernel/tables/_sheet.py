"""A table's cells as columns of numbers, verdicts and labels, with errors that name the cell."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats
from ._headings import column_of

_VERDICTS = {
    **dict.fromkeys(("pass", "passed", "accept", "accepted", "yes", "y", "true", "ok"), 1.0),
    **dict.fromkeys(("fail", "failed", "reject", "rejected", "no", "n", "false", "nok"), 0.0),
}
_SUMMARIES = {"total", "totals", "sum", "mean", "average", "median"}


def folded(label: str) -> str:
    """One text for the spellings of a label that differ in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


class Sheet:
    """The rows below a header, but for empty ones. `place` names the file in messages."""

    def __init__(self, place: str, rows: list[list[str]], header: int) -> None:
        self.place, self.header_number, self.headings = place, header + 1, rows[header]
        self.columns = [column_of(heading) for heading in self.headings]
        self.row_numbers = [k + 1 for k in range(header + 1, len(rows)) if any(rows[k])]
        self.rows = [rows[number - 1] for number in self.row_numbers]
        self._first_with_mark: dict[str, str] = {}
        if not self.rows:
            self.refuse_header("there are no rows below these headings")
        for k, row in enumerate(self.rows):
            label = next(filter(None, row))
            if label.casefold().rstrip(":") in _SUMMARIES:
                self._refuse(k, row.index(label), "marks a summary, not data; delete the row")

    def has(self, *columns: str) -> bool:
        return all(column in self.columns for column in columns)

    def heading(self, column: str) -> str:
        return self.headings[self._position(column)]

    def refuse_header(self, cause: str) -> NoReturn:
        raise ValueError(f"{self.place}, row {self.header_number}: {cause}")

    def require(self, holds: ArrayLike, column: str, cause: str) -> None:
        """Refuses the column's cell in the first row where `holds` is false."""
        if not np.all(holds):
            self._refuse(int(np.argmin(holds)), self._position(column), cause)

    def require_aligned(self) -> None:
        """In a text file, a separator inside a value pushes the rest of its row to the right."""
        end = max(k for k, heading in enumerate(self.headings) if heading) + 1
        for k, row in enumerate(self.rows):
            if extra := next(filter(None, row[end:]), None):
                cause = "has no heading; add one, or quote any value that holds the separator"
                self._refuse(k, row.index(extra, end), cause)

    def numbers(self, column: str) -> Floats:
        return self._converted(column, _number, "is not a number")

    def verdicts(self, column: str) -> Floats:
        """1 for accepted and 0 for rejected, or the share of observers who accepted."""
        cause = "is not a verdict; write pass or fail, yes or no, or 1 or 0"
        shares = self._converted(column, _verdict, cause)
        self.require((shares >= 0) & (shares <= 1), column, cause)
        return shares

    def texts(self, columns: Sequence[str]) -> list[str] | None:
        """The first of these columns that is there and is not wholly empty."""
        found = (self._cells(column) for column in columns if self.has(column))
        return next(filter(any, found), None)

    def _converted(self, column: str, convert: Callable[[str], float], cause: str) -> Floats:
        cells = self._cells(column)
        values = np.array([convert(cell) for cell in cells])
        self.require(np.isfinite(values), column, cause)
        # Beside decimal points a comma may separate thousands, and so may a point beside commas.
        for mark, other in ".,", ",.":
            marked = (k for k, cell in enumerate(cells) if mark in cell and cell[-1].isdigit())
            if (k := next(marked, None)) is not None:
                self._first_with_mark.setdefault(mark, f"{cells[k]} in row {self.row_numbers[k]}")
                if example := self._first_with_mark.get(other):
                    cause = f"is ambiguous beside {example}; use one decimal mark throughout"
                    self._refuse(k, self._position(column), cause)
        return values

    def _cells(self, column: str) -> list[str]:
        position = self._position(column)
        return [row[position] for row in self.rows]

    def _position(self, column: str) -> int:
        positions = [k for k, each in enumerate(self.columns) if each == column]
        if not positions:
            self.refuse_header(f"the column {column} is missing")
        if len(positions) > 1:
            both = " and ".join(map(self._column_name, positions))
            self.refuse_header(f"columns {both} each mean {column}; rename or delete one")
        return positions[0]

    def _column_name(self, position: int) -> str:
        heading = self.headings[position]
        return f"{position + 1} ({' '.join(heading.split())})" if heading else f"{position + 1}"

    def _refuse(self, k: int, position: int, cause: str) -> NoReturn:
        cell = self.rows[k][position]
        where = f"{self.place}, row {self.row_numbers[k]}, column {self._column_name(position)}"
        raise ValueError(f"{where}: {cell!r} {cause}" if cell else f"{where}: the cell is empty")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-").replace("_", " "))
    except ValueError:
        return math.nan


def _verdict(cell: str) -> float:
    word = folded(cell).rstrip(".")
    return _VERDICTS[word] if word in _VERDICTS else _number(cell)
