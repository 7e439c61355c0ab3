"""Reads colour data from CSV and xlsx files as people save them, and writes reports.

Needs pandas and openpyxl, the `tables` extra. A file that is wrong or ambiguous raises a
`ValueError` that names the file, the row, the column and the cause.
"""

from .._support.storage import publish as _publish
from ._read import (
    BatchTable,
    EllipsoidTable,
    PairTable,
    StandardTable,
    VerdictTable,
    read_batches,
    read_standards,
    read_table,
)
from ._write import write_examples, write_table

__all__ = [
    "BatchTable",
    "EllipsoidTable",
    "PairTable",
    "StandardTable",
    "VerdictTable",
    "read_batches",
    "read_standards",
    "read_table",
    "write_examples",
    "write_table",
]

_publish(__name__)
