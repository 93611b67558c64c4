"""Painting charts on Matplotlib axes. Users' text is never read as mathematics."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.ticker import MaxNLocator

from femstring.core.errors import ModelError
from femstring.pictures.chart import GREY, Chart, Mark, joined

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
_PANEL = "femstring panel"


def fresh_axes(size: tuple[float, float] = (8.0, 4.5)) -> Any:
    """The axes of a new pyplot figure, whose size is in inches."""
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def _size_for(charts: Sequence[Chart]) -> tuple[float, float]:
    """A figure that suits the charts, in inches."""
    chart = charts[0]
    if not chart.is_drawing or chart.xlim is None or chart.ylim is None:
        return 8.0, 2.8 + 1.4 * len(charts)
    tall = float(np.ptp(chart.ylim) / np.ptp(chart.xlim))
    return min(max(5.4 / tall + 1, 6.0), 8.0), min(max(7.2 * tall + 1.0, 2.6), 6.6)


def paint(charts: Sequence[Chart], ax: Any, owner: str) -> Any:
    """Paint charts one above the other, in the space of ``ax`` or on as many axes. Returns the first."""
    given = [fresh_axes(_size_for(charts))] if ax is None else list(np.ravel(np.array(ax, dtype=object)))
    if len(given) not in (1, len(charts)) or not all(isinstance(one, Axes) for one in given):
        wanted = "Matplotlib axes" + f", or {len(charts)} of them" * (len(charts) > 1)
        raise ModelError(f"{owner}: ax is {ax!r:.60}. Give {wanted}, or leave it out.", argument="ax")
    panels = given if len(given) == len(charts) else _split(given[0], len(charts))
    for chart, panel in zip(charts, panels, strict=True):
        _paint_one(chart, panel)
    if len(given) < len(charts):
        for panel in panels[:-1]:
            panel.set_xlabel("")
            panel.tick_params(labelbottom=False, which="both")
    return panels[0]


def _split(ax: Any, count: int) -> list[Any]:
    """Stack more axes under ``ax``, within its space. A second plot on the same axes finds them again."""
    siblings = ax.get_shared_x_axes().get_siblings(ax)
    found = [one for one in ax.figure.axes if one in siblings and one.get_label() == f"{_PANEL} {id(ax)}"]
    if len(found) >= count - 1:
        return [ax, *found[: count - 1]]
    box = ax.get_position()
    place = ax.get_subplotspec() or ax.figure.add_gridspec(left=box.x0, right=box.x1, bottom=box.y0, top=box.y1)[0]
    grid = place.subgridspec(count, 1, hspace=0.08, height_ratios=[1.5] + [1] * (count - 1))
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[i], sharex=ax, label=f"{_PANEL} {id(ax)}") for i in range(1, count))]


def _paint_one(chart: Chart, ax: Any) -> None:
    for marks in chart.batches():
        _artist(ax, marks)
    for time in chart.events:
        ax.axvline(time, color=GREY, linewidth=0.7, linestyle="--", zorder=1.8)
    for label in chart.labels:
        x, y = int(label.side.real), int(label.side.imag)
        align = {"ha": ("right", "center", "left")[x + 1], "va": ("top", "center", "bottom")[y + 1]}
        text = {"color": label.colour, "fontsize": 8.5, "zorder": 20, "textcoords": "offset points"}
        ax.annotate(label.text, (label.place.real, label.place.imag), (3 * x, 3 * y), **align, **text, **LITERAL)
    if chart.shading is not None:
        colours, low, high = chart.shading.palette()
        shades = {"cmap": LinearSegmentedColormap.from_list("shades", colours), "vmin": low, "vmax": high}
        extent = (*(chart.xlim or ()), *(chart.ylim or ()))
        image = ax.imshow(chart.shading.values, origin="lower", aspect="auto", extent=extent, **shades)
        ax.figure.colorbar(image, ax=ax, pad=0.02).set_label(chart.shading.label, **LITERAL)
    _frame(chart, ax)
    if chart.has_legend and any(mark.label for mark in chart.marks):
        crowded = sum(len(line.get_xdata()) for line in ax.lines) > 50_000
        columns = 1 + sum(bool(mark.label) for mark in chart.marks) // 7
        legend = ax.legend(loc="upper right" if crowded else "best", fontsize=8.5, ncols=columns, edgecolor="none")
        for text in legend.get_texts():
            text.set(text=text.get_text().replace(r"\$", "$").removeprefix("\u200b"), **LITERAL)


def _artist(ax: Any, marks: list[Mark]) -> Any:
    style, label = marks[0].style, marks[0].label.replace("$", r"\$")  # Safe in a legend of the user's own, too.
    common = {"linewidth": style.width, "zorder": 2 + style.layer / 10, "linestyle": "--" if style.dashed else "-"}
    if label:
        common["label"] = "\u200b" * label.startswith("_") + label  # A legend leaves out what starts with "_".
    if style.fill is None:
        dots = {"marker": "o", "markersize": 3.5} if style.dots else {}
        places = joined(mark.at(0) for mark in marks)
        return ax.plot(places.real, places.imag, color=style.colour, solid_capstyle="round", **common, **dots)[0]
    colours = {"facecolors": to_rgba(style.fill, style.opacity), "edgecolors": style.colour}
    outlines = [np.stack([one.real, one.imag], axis=1) for mark in marks if np.isfinite(one := mark.at(0)).all()]
    return ax.add_collection(PolyCollection(outlines, joinstyle="round", **colours, **common))  # type: ignore[arg-type]


def _frame(chart: Chart, ax: Any) -> None:
    """The titles, scales and limits."""
    ax.set_xlabel(chart.xlabel, **LITERAL)
    ax.set_ylabel(chart.ylabel, **LITERAL)
    if chart.title:
        ax.set_title(chart.title, fontsize=11, pad=16 if chart.note else 6, **LITERAL)
    if chart.note:
        where = {"xycoords": "axes fraction", "textcoords": "offset points", "ha": "center", "va": "bottom"}
        for earlier in [text for text in ax.texts if text.get_gid() == "note"]:
            earlier.remove()
        ax.annotate(chart.note, (0.5, 1), (0, 3), color=GREY, fontsize=8, gid="note", **where, **LITERAL)
    for name, is_log, limits in (("x", chart.xlog, chart.xlim), ("y", chart.ylog, chart.ylim)):
        if is_log:
            ax.set(**{f"{name}scale": "log"})
        elif hasattr(formatter := getattr(ax, f"{name}axis").get_major_formatter(), "set_powerlimits"):
            formatter.set_powerlimits((-4, 5))
        if limits is not None:
            ax.set(**{f"{name}lim": limits})
    if chart.is_angle:
        ax.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 1.8, 4.5, 9, 10]))
    if chart.is_drawing:
        ax.set_aspect("equal", adjustable="box")
    elif chart.shading is None:
        ax.grid(True, color="#e6e9ec", linewidth=0.7)
        ax.margins(x=0, y=0.1 if chart.labels else 0.05)
    ax.spines[["top", "right"]].set_visible(chart.shading is not None)
    ax.spines[:].set_color(GREY)
    ax.tick_params(labelsize=9, color=GREY)
    if chart.is_bare:
        ax.set_axis_off()
