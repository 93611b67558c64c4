"""Pictures of systems and results, for Matplotlib, for notebooks and as animations.

A picture is first worked out as a `Chart`, which is plain data. `axes` paints it with Matplotlib, for users to go on
with. Matplotlib takes longer to import than a small model to solve, so for pages, animations and the command line
`sheet` lays the chart out instead, and `svg` or `raster` paints that.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from femstring.core.description.arguments import checked, to_flag
from femstring.core.description.system import System
from femstring.core.results.result import Result
from femstring.files.atomic import atomic
from femstring.pictures.chart import Chart, plain
from femstring.pictures.drawings import system_drawing
from femstring.pictures.movies import animate
from femstring.pictures.notebook import result_html, system_html
from femstring.pictures.reading import Reader
from femstring.pictures.request import OPTIONS, Request, refuse_unknown

__all__ = ["animate", "draw_system", "plot_result", "result_html", "system_html", "write_png"]


def draw_system(system: System, *, ax: Any = None, title: str | None = None, **options: Any) -> Any:
    """Draw a system as built. ``labels`` True names every part, and False none. Returns the axes."""
    refuse_unknown("plot", options, ("ax", "title", "labels"))
    labels = None if options.get("labels") is None else checked("plot", "labels", to_flag, options["labels"])
    return _paint([system_drawing(system, labels)], ax, title)


def plot_result(result: Result, *what: Any, ax: Any = None, title: str | None = None, **options: Any) -> Any:
    """Plot some points, parts or members of a result, or else what tells the most. Returns the uppermost axes."""
    refuse_unknown("plot", options, ("ax", "title", *OPTIONS))
    return _paint(Request(Reader(result), what, options).charts(), ax, title)


def write_png(subject: System | Result, path: Path, *what: Any, title: str | None = None) -> None:
    """Save the drawing of a system, or the usual plot of a result, without Matplotlib."""
    from femstring.pictures.raster import still

    charts = [system_drawing(subject)] if isinstance(subject, System) else Request(Reader(subject), what, {}).charts()
    title = ": ".join(filter(None, [title, charts[0].title]))
    with atomic(path) as draft:
        still(_titled(charts, title)).save(draft, "png", compress_level=2)


def _titled(charts: list[Chart], title: str | None) -> list[Chart]:
    return charts if title is None else [replace(charts[0], title=plain(title, 120)), *charts[1:]]


def _paint(charts: list[Chart], ax: Any, title: str | None) -> Any:
    from femstring.pictures.axes import paint

    return paint(_titled(charts, title), ax, "plot")
