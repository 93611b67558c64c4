"""Pictures of systems and results, for Matplotlib, for notebooks and as animations.

A picture is first worked out as a `Chart`, which is plain data. `axes` paints it with Matplotlib, and `svg` paints it
without, for pages and the report.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from femstring.core.description.arguments import checked, to_flag
from femstring.core.description.system import System
from femstring.core.results.result import Result
from femstring.pictures.chart import Chart, plain
from femstring.pictures.drawings import system_drawing
from femstring.pictures.movies import animate
from femstring.pictures.notebook import result_html, system_html
from femstring.pictures.reading import Reader
from femstring.pictures.request import OPTIONS, Request, refuse_unknown

__all__ = ["animate", "draw_system", "plot_result", "result_html", "system_html"]


def draw_system(system: System, *, ax: Any = None, title: str | None = None, **options: Any) -> Any:
    """Draw a system as built. ``labels`` True names every part, and False none. Returns the axes."""
    refuse_unknown("plot", options, ("ax", "title", "labels"))
    labels = None if options.get("labels") is None else checked("plot", "labels", to_flag, options["labels"])
    return _paint([system_drawing(system, labels)], ax, title)


def plot_result(result: Result, *what: Any, ax: Any = None, title: str | None = None, **options: Any) -> Any:
    """Plot some points, parts or members of a result, or else what tells the most. Returns the uppermost axes."""
    refuse_unknown("plot", options, ("ax", "title", *OPTIONS))
    return _paint(Request(Reader(result), what, options).charts(), ax, title)


def _paint(charts: list[Chart], ax: Any, title: str | None) -> Any:
    from femstring.pictures.axes import paint

    first = charts[0] if title is None else replace(charts[0], title=plain(title, 120))
    return paint([first, *charts[1:]], ax, "plot")
