"""Four panels: the data, a check on held-out rows, the field in the gamut, and its uncertainty."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from .. import plot
from .._support.arrays import Floats
from .._support.files import replacing
from ..color import Ellipsoids
from ..plot._canvas import screen_colors
from ..tables import EllipsoidTable, PairTable, VerdictTable
from .choice import Choice
from .gamut import Gamut

Table = EllipsoidTable | PairTable | VerdictTable

_NEAR = 10  # Colours whose L* is this close to the slice's are marked on it.


def draw(
    path: Path, choice: Choice, table: Table, title: str, gamut: str | None, level: float
) -> None:
    figure = Figure(figsize=(10, 9), layout="constrained")
    figure.suptitle(f"{title}: {choice.name}", parse_math=False)
    (data, check), (field, doubt) = figure.subplots(2, 2)
    if isinstance(table, EllipsoidTable):
        _ellipsoids(data, check, choice, table)
    else:
        _observations(data, check, choice, table)

    lightness = float(np.median(choice.colors[:, 0]).round().clip(10, 90))
    section = _Section(Gamut(gamut or "srgb"), lightness)
    _field(field, choice, section)
    _uncertainty(doubt, choice, section, level)
    with replacing(path) as new:
        figure.savefig(new, dpi=100, format=path.suffix[1:].lower() or "png")


class _Section:
    """The part of a gamut at one lightness."""

    def __init__(self, gamut: Gamut, lightness: float) -> None:
        self.gamut, self.lightness = gamut, lightness
        # The edge is found along each hue, by bisection of the chroma.
        hues = np.linspace(0, 2 * np.pi, 721)
        directions, chroma = np.array([np.cos(hues), np.sin(hues)]), np.zeros(len(hues))
        for step in 128 / 2.0 ** np.arange(14):
            chroma += step * gamut.contains(lightness, *(chroma + step) * directions)
        self.edge = (chroma * directions).T
        self.low, self.high = self.edge.min(axis=0), self.edge.max(axis=0)

    def lattice(self, count: int) -> tuple[Floats, float]:
        """Colours (rows, columns, 3) that cover it, a grey among them, and their spacing."""
        step = (self.high - self.low).max() / count
        a, b = map(np.arange, np.floor(self.low / step), np.ceil(self.high / step) + 1)
        return np.stack(np.broadcast_arrays(self.lightness, step * a, step * b[:, None]), -1), step

    def outline(self, ax: Axes) -> Polygon:
        ax.add_patch(patch := Polygon(self.edge, fill=False, edgecolor="0.4", linewidth=0.8))
        xlim, ylim = zip(self.low - 10, self.high + 10, strict=True)
        ax.set(xlabel="a*", ylabel="b*", xlim=xlim, ylim=ylim, aspect="equal")
        return patch


def _magnification(ellipsoids: Ellipsoids, length: float) -> float:
    """A round factor that makes a long semi-axis about this long."""
    return float(f"{length / np.quantile(ellipsoids.section().semi_axes[:, 0], 0.9):.1g}")


def _ellipsoids(data: Axes, check: Axes, choice: Choice, table: EllipsoidTable) -> None:
    measured = Ellipsoids(table.lab, table.matrices, coordinates="Lab")
    held_out = Ellipsoids(table.lab, choice.held_out, coordinates="Lab")
    room = max(np.ptp(table.lab[:, 1:], axis=0).max(), 10) / np.sqrt(len(table.lab))
    times = _magnification(measured, 0.35 * room)
    plot.ellipses(measured, magnification=times, ax=data)
    plot.ellipses(held_out, magnification=times, fill=False, ax=data, color="k", linestyle="--")
    data.set_aspect("equal", adjustable="datalim")
    data.set_title("Measured, and (dashed) held-out predictions", loc="left")

    for x, y, name, marker in zip(
        held_out.tolerances().T, measured.tolerances().T, "LCH", "os^", strict=True
    ):
        check.plot(x, y, marker, markersize=4, alpha=0.7, label=f"Δ{name}*")
    check.legend(loc="upper left", fontsize="small")
    _against_prediction(check, "tolerance")


def _observations(data: Axes, check: Axes, choice: Choice, table: PairTable | VerdictTable) -> None:
    colors, counts = np.unique(table[0].round(), axis=0, return_counts=True)
    areas = 6 + 150 * counts / max(counts.max(), 10) / max(1, len(colors) / 100) ** 0.5
    data.scatter(
        colors[:, 1], colors[:, 2], areas, screen_colors(colors), edgecolors="0.2", linewidths=0.4
    )
    data.set(xlabel="a*", ylabel="b*")
    data.set_aspect("equal", adjustable="datalim")
    data.set_title("The judged colours, at all L*", loc="left")
    if isinstance(table, PairTable):
        check.plot(choice.held_out, table.visual, ".", markersize=4, alpha=0.6)
        _against_prediction(check, "visual difference")
        return
    shares, labels = [table.accepted, 1 - table.accepted], ["accepted", "rejected"]
    check.hist(
        [choice.held_out] * 2, 10, range=(0, 1), weights=shares, label=labels, color=["C0", "C3"]
    )
    check.set(xlabel="predicted chance of acceptance", ylabel="verdicts")
    check.set_title("Held-out predictions", loc="left")
    check.legend(loc="upper center", fontsize="small")


def _against_prediction(ax: Axes, quantity: str) -> None:
    limits = 0, 1.05 * max(ax.dataLim.max)
    ax.axline((0, 0), slope=1, color="0.6", linewidth=0.8, zorder=0)
    ax.set(xlabel=f"predicted {quantity}", ylabel=f"measured {quantity}", xlim=limits, ylim=limits)
    ax.set_title("Held-out predictions", loc="left")


def _field(ax: Axes, choice: Choice, section: _Section) -> None:
    lattice, step = section.lattice(11)
    ellipsoids = choice.ellipsoids(lattice[section.gamut.contains(*np.moveaxis(lattice, -1, 0))])
    plot.ellipses(ellipsoids, magnification=_magnification(ellipsoids, 0.45 * step), ax=ax)
    section.outline(ax)
    ax.set_title(
        f"Tolerances at L* = {section.lightness:g}, in the {section.gamut.name} gamut", loc="left"
    )


def _uncertainty(ax: Axes, choice: Choice, section: _Section, level: float) -> None:
    lattice, _ = section.lattice(24)
    low, high = choice.intervals(lattice, level)
    percent = 100 * (np.sqrt(high / low).max(axis=-1) - 1)
    # From zero, or an even uncertainty would be painted as sure in one place and unsure in another.
    levels = MaxNLocator(12, steps=[1, 2, 5, 10]).tick_values(0, percent.max())
    shading = ax.contourf(lattice[0, :, 1], lattice[:, 0, 2], percent, levels, cmap="YlOrRd")
    shading.set_clip_path(section.outline(ax))
    ax.figure.colorbar(shading, format="±%g%%", shrink=0.8)
    near = choice.colors[np.abs(choice.colors[:, 0] - section.lightness) <= _NEAR]
    ax.plot(*near[:, 1:].T, "k.", markersize=4, label=f"data within {_NEAR} of this L*")
    ax.legend(loc="lower left", fontsize="small")
    ax.set_title(f"Uncertainty: the widest {level:.0%} interval", loc="left")
