"""Turns measurements into the rows of docs/benchmarks.md, and those rows into its chart."""

import re
from pathlib import Path

import numpy as np

from .harness import Case, race

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"
HEADER = "| Work | Time | Times as fast as (target) |\n|---|--:|---|\n"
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


def publish(topic, rows):
    """Replaces the table that follows the topic's marker."""
    marker = f"<!-- {topic} -->\n"
    before, _, rest = PAGE.read_text("utf-8").partition(marker)
    table = "\n" + HEADER + "".join(f"{line}\n" for line in rows)
    PAGE.write_text(before + marker + table + re.sub(r"\A\n?(\|.*\n)*", "", rest), "utf-8")


def draw():
    """One dot for each row: its speed against that row's fastest rival."""
    from matplotlib.figure import Figure

    sections = re.findall(
        r"## (.*)\n(?:(?!## ).*\n)*?<!-- \w+ -->\n\n((?:\|.*\n)*)", PAGE.read_text("utf-8")
    )
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    ax = figure.subplots()
    for k, (_, table) in enumerate(sections):
        races = re.findall(r"\| [\d.]+ .?s \| (.*) \|\n", table)
        ratios = np.array(
            [min(map(float, re.findall(rf"([\d.]+)× (?!{FLOOR})", r))) for r in races]
        )
        heights = k + np.linspace(-0.3, 0.3, len(ratios) + 2)[1:-1]
        ax.scatter(ratios, heights, 16, np.select([ratios < 1, ratios < 2], ["C3", "C1"], "C0"))
    ax.axvline(1, color="0.2", linewidth=1)
    ax.axvline(2, color="0.6", linewidth=1, linestyle="--")
    ax.set_yticks(range(len(sections)), [title for title, _ in sections])
    ax.set(xscale="log", xlabel="times as fast as the fastest rival (lines at 1 and 2)")
    ax.xaxis.set_major_formatter("{x:g}×")
    ax.invert_yaxis()
    figure.savefig(PAGE.parent / "images" / "benchmarks.png", dpi=100)
