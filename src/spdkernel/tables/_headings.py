"""The columns that tables may have, and the headings that people give them."""

from __future__ import annotations

import re
import unicodedata

LAB = "L", "a", "b"
FIRST = "L1", "a1", "b1"
SECOND = "L2", "a2", "b2"
DIFFERENCE = "dL", "da", "db"
ENTRIES = "g11", "g12", "g13", "g22", "g23", "g33"
AXES = "semi_major", "semi_minor", "semi_L", "angle"

# Words that say nothing of which column is meant, as in "CIE L* (D65/10°)" or "angle [deg]".
_FILLER = re.compile(r"cie(lab)?|star|axis|deg(rees?)?|d(50|65)(\W*(10|2)\b)?|[\W_]")

_ROLES = {
    "1": ("1", "std", "standard", "ref", "reference", "target"),
    "2": ("2", "bat", "batch", "sample", "trial"),
}
_OTHER_HEADINGS = {
    **{letter: [] for letter in LAB},
    **{
        letter + number: [text for role in roles for text in (letter + role, role + letter)]
        for letter in LAB
        for number, roles in _ROLES.items()
    },
    **{"d" + letter: ["delta" + letter, "Δ" + letter] for letter in LAB},
    **{entry: [entry.translate(str.maketrans("123", "Lab"))] for entry in ENTRIES},
    "semi_major": ["major"],
    "semi_minor": ["minor"],
    "semi_L": ["semi_lightness"],
    "angle": ["theta", "θ"],
    "dV": ["ΔV", "deltaV", "visual", "visual difference"],
    "verdict": ["accepted", "accept", "pass", "passed", "passes", "pass/fail", "decision"],
    "sample_weight": [],
    "source": ["sources"],
}


def simplified(heading: str) -> str:
    """The heading without its case, spaces, punctuation and filler words."""
    text = unicodedata.normalize("NFKC", heading).replace("\N{INCREMENT}", "Δ")
    return _FILLER.sub("", text.casefold())


_COLUMNS = {
    simplified(heading): column
    for column, others in _OTHER_HEADINGS.items()
    for heading in (column, *others)
}


def column_of(heading: str) -> str:
    """The usual name of the column that has this heading."""
    text = simplified(heading)
    return _COLUMNS.get(text, text)


def is_header(row: list[str]) -> bool:
    """Whether the row names three coordinates. A title like "Limits in L*, a*, b*" names two."""
    return len({*map(column_of, row)} & {*LAB, *FIRST, *SECOND, *ENTRIES}) >= 3
