"""The kinds of table, told apart by their columns."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._matrices.definite import is_spd
from .._matrices.packing import unpack
from .._support.arrays import Floats
from ..color import Ellipsoids
from ._files import open_sheet
from ._headings import AXES, DIFFERENCE, ENTRIES, FIRST, LAB, SECOND
from ._sheet import Sheet, folded

# Wide enough for fluorescent colours and laser primaries. Byte-coded L* and most typing slips fall
# outside.
_RANGES = (0, 120), (-200, 200), (-200, 200)

_STANDARD_NAMES = "standard", "standardname", "standardid", "std"
_BATCH_NAMES = "batch", "batchname", "batchid", "lot", "sample", "samplename", "sampleid"
_OTHER_NAMES = "centrename", "centername", "colourname", "colorname", "colour", "color", "id"


class EllipsoidTable(NamedTuple):
    """CIELAB centres (n, 3) and their matrices (n, 3, 3)."""

    lab: Floats
    matrices: Floats
    sample_weight: Floats | None = None
    sources: list[str] | None = None


class PairTable(NamedTuple):
    """Pairs of CIELAB colours, (n, 3) each, and their visual differences (n,)."""

    lab1: Floats
    lab2: Floats
    visual: Floats
    sample_weight: Floats | None = None
    sources: list[str] | None = None


class VerdictTable(NamedTuple):
    """CIELAB standards and batches, (n, 3) each. `accepted` (n,) is 1, 0 or a share between."""

    standards: Floats
    batches: Floats
    accepted: Floats
    sample_weight: Floats | None = None
    sources: list[str] | None = None


class StandardTable(NamedTuple):
    """Named CIELAB colours (n, 3)."""

    names: list[str]
    lab: Floats


class BatchTable(NamedTuple):
    """Named batches (n, 3) and their standards (n, 3), in CIELAB."""

    names: list[str]
    standards: Floats
    batches: Floats
    standard_names: list[str] | None = None


def read_table(
    path: str | PathLike[str], *, sheet: str | None = None, encoding: str = "utf-8-sig"
) -> EllipsoidTable | PairTable | VerdictTable:
    """Reads observers' data. The result's fields are in the order of the arguments of `fit`.

    - Ellipsoids: L, a, b, and g11, g12, g13, g22, g23, g33 or semi_major, semi_minor, semi_L, angle
    - Judged pairs: L1, a1, b1, L2, a2, b2, dV
    - Verdicts: L1, a1, b1, L2, a2, b2, verdict

    Each may have the columns `source` and `sample_weight`. `sheet` is needed only if several sheets
    of a workbook hold tables, and `encoding` only for text that is not UTF-8.
    """
    table = open_sheet(Path(path), sheet, encoding)
    has_ellipsoids = table.has(*ENTRIES) or table.has(*AXES)
    if table.has("dV", "verdict") and not has_ellipsoids:
        table.refuse_header(
            f"the columns {table.heading('dV')} and {table.heading('verdict')} make this a table "
            "of judged pairs and of verdicts; rename the one that should not be used"
        )
    if table.has("dV") and not has_ellipsoids:
        visual = table.numbers("dV")
        table.require(visual >= 0, "dV", "is negative; a visual difference is a size")
        return PairTable(*_pairs(table), visual, _weights(table), _sources(table))
    if table.has("verdict") and not has_ellipsoids:
        accepted = table.verdicts("verdict")
        return VerdictTable(*_pairs(table), accepted, _weights(table), _sources(table))
    if not any(map(table.has, ENTRIES + AXES)):
        table.refuse_header(
            f"ellipsoids need the columns {' '.join(ENTRIES)} or {' '.join(AXES)}, judged pairs "
            "need dV, and verdicts need verdict; none of these is here"
        )
    lab = _colors(table, LAB)
    entries, axes = (np.mean(list(map(table.has, form))) for form in (ENTRIES, AXES))
    matrices = _from_entries(table) if entries >= axes else _from_axes(table, lab)
    return EllipsoidTable(lab, matrices, _weights(table), _sources(table))


def read_standards(
    path: str | PathLike[str], *, sheet: str | None = None, encoding: str = "utf-8-sig"
) -> StandardTable:
    """Reads the columns name, L, a, b. Without names, a standard is called by its row."""
    table = open_sheet(Path(path), sheet, encoding)
    lab = _colors(table, FIRST if table.has(*FIRST) else LAB)
    return StandardTable(_names(table, _STANDARD_NAMES + _OTHER_NAMES + _BATCH_NAMES), lab)


def read_batches(
    path: str | PathLike[str],
    standards: StandardTable | None = None,
    *,
    sheet: str | None = None,
    encoding: str = "utf-8-sig",
) -> BatchTable:
    """Reads the columns name, L1, a1, b1 (the standard) and L2, a2, b2 (the batch).

    With `standards`, the columns may be name, standard, L, a, b instead, where `standard` is one of
    their names.
    """
    table = open_sheet(Path(path), sheet, encoding)
    names, labels = _names(table, _BATCH_NAMES + _OTHER_NAMES), table.texts(_STANDARD_NAMES)
    if standards is None or table.has(*FIRST) or table.has(*LAB, *SECOND):
        return BatchTable(names, *_pairs(table), labels)
    if labels is None:
        table.refuse_header("the column standard, which names each batch's standard, is missing")
    known: dict[str, set[tuple[float, ...]]] = {}
    for name, lab in zip(*standards, strict=True):
        known.setdefault(folded(name), set()).add(tuple(lab))
    found = [list(known.get(folded(label), ())) for label in labels]
    column = next(name for name in _STANDARD_NAMES if table.texts([name]))
    table.require([len(each) > 0 for each in found], column, "is not among the standards")
    table.require([len(each) < 2 for each in found], column, "names two different standards")
    batches = _colors(table, SECOND if table.has(*SECOND) else LAB)
    return BatchTable(names, np.array(found)[:, 0], batches, labels)


def _colors(table: Sheet, columns: Sequence[str]) -> Floats:
    lab = np.column_stack([table.numbers(column) for column in columns])
    for values, column, (low, high) in zip(lab.T, columns, _RANGES, strict=True):
        cause = f"is not CIELAB, where this coordinate lies from {low} to {high}"
        table.require((values >= low) & (values <= high), column, cause)
    return lab


def _pairs(table: Sheet) -> tuple[Floats, Floats]:
    """Plain L, a, b stand for the colour that has no columns of its own."""
    has_first, has_second = (any(map(table.has, columns)) for columns in (FIRST, SECOND))
    has_plain, has_difference = table.has(*LAB), table.has(*DIFFERENCE)
    first_is_plain = has_plain and not has_first and (has_second or has_difference)
    first = _colors(table, LAB if first_is_plain else FIRST)
    if not has_second and has_plain and not first_is_plain:
        return first, _colors(table, LAB)
    if not has_second and has_difference:
        return first, first + np.column_stack([table.numbers(column) for column in DIFFERENCE])
    return first, _colors(table, SECOND)


def _from_entries(table: Sheet) -> Floats:
    matrices = unpack(np.column_stack([table.numbers(entry) for entry in ENTRIES]), "upper")
    for k in range(3):
        table.require(matrices[:, k, k] > 0, f"g{k + 1}{k + 1}", "must be positive")
    is_definite = is_spd(matrices)
    # The entry to blame is the largest one beside its diagonal.
    wrong = matrices[np.argmin(is_definite)]
    correlations = wrong / np.sqrt(np.outer(wrong.diagonal(), wrong.diagonal()))
    blamed = ("g12", "g13", "g23")[np.abs(correlations[np.triu_indices(3, 1)]).argmax()]
    cause = "is too large for an ellipsoid; halve g12, g13 and g23 if the table doubles them"
    table.require(is_definite, blamed, cause)
    return matrices


def _from_axes(table: Sheet, lab: Floats) -> Floats:
    *lengths, angle = map(table.numbers, AXES)
    for values, column in zip(lengths, AXES, strict=False):
        table.require(values > 0, column, "must be positive")
    says_degrees = any(unit in table.heading("angle").lower() for unit in ("deg", "°"))
    if np.abs(angle).max() <= 2 * np.pi and not says_degrees:
        cause = "may be in radians, like the whole column; give degrees, headed angle_deg"
        table.require(angle == angle.round(), "angle", cause)
    return Ellipsoids.from_axes(lab, np.column_stack(lengths), angle).matrices.copy()


def _weights(table: Sheet) -> Floats | None:
    if table.texts(["sample_weight"]) is None:
        return None
    weights = table.numbers("sample_weight")
    table.require(weights > 0, "sample_weight", "must be positive; to leave a row out, delete it")
    return weights


def _sources(table: Sheet) -> list[str] | None:
    if (labels := table.texts(["source"])) is None:
        return None
    table.require([bool(label) for label in labels], "source", "is empty")
    spellings: dict[str, str] = {}
    return [spellings.setdefault(folded(label), label) for label in labels]


def _names(table: Sheet, columns: Sequence[str]) -> list[str]:
    names = table.texts(["name", *columns]) or [""] * len(table.rows)
    return [name or f"row {number}" for name, number in zip(names, table.row_numbers, strict=True)]
