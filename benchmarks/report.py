"""Turns measurements into the rows of docs/benchmarks.md, and those rows into its chart."""

import re
from pathlib import Path

from .harness import Case, race

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
FLOOR = "only writing"  # The machine's limit, not a rival.


def duration(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("µs", 1e-6)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def verdict(rival, ratio):
    """Bold marks a loss or a missed target."""
    text = f"{float(f'{ratio:.3g}'):g}× {rival.name}" + (
        f" ({rival.target:g}×)" if rival.target else ""
    )
    is_short = ratio < (rival.target or (0 if rival.name == FLOOR else 1))
    return f"**{text}**" if is_short else text


def row(case):
    if not isinstance(case, Case):
        return f"| {case.name} | | {case.measure()}{case.target and f' ({case.target})'} |"
    seconds, ratios = race(case)
    verdicts = ", ".join(map(verdict, case.rivals, ratios))
    return f"| {case.name} | {duration(seconds)} | {verdicts} |"


def listed():
    """The names of the rows that the page shows."""
    return set(re.findall(r"^\| (.*?) \|", PAGE.read_text("utf-8"), re.MULTILINE))


def publish(name, line):
    """Replaces the page's row of this name, if it has one."""
    lines = PAGE.read_text("utf-8").splitlines()
    lines = [line if old.startswith(f"| {name} |") else old for old in lines]
    PAGE.write_text("\n".join(lines) + "\n", "utf-8")
