"""What the report says of each kind of result."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from femstring.core.description.system import System
from femstring.core.errors import ModelError
from femstring.files.results.archive import provenance
from femstring.files.results.series import both_sides
from femstring.pictures.chart import Chart
from femstring.pictures.drawings import film, system_drawing
from femstring.pictures.pages import player, tag
from femstring.pictures.reading import Reader
from femstring.pictures.request import Request
from femstring.pictures.svg import svg_of
from femstring.pictures.tables import events_table, modes_table, parts_table, peaks_table

FRAMES, MOST_ROWS, MOST_MODES, MOST_FILMS = 121, 200, 12, 4


def opening(system: System, warnings: list[str], model_text: str) -> Iterator[tuple[str, str]]:
    """The sections that every report begins with."""
    yield "Warnings", "".join(tag("p", message, 'class="warning"') for message in warnings)
    listings = _folded("Parts", parts_table(system, MOST_ROWS)) + _folded("Model file", tag("pre", model_text))
    yield "Model", _figure([system_drawing(system)]) + listings


def sections(reader: Reader, warnings: list[str], model_text: str | None) -> Iterator[tuple[str, str]]:
    """Each heading with its HTML, which is empty if the result has nothing for it."""
    result = reader.result
    yield from opening(result.system, warnings, provenance(result)["model"] if model_text is None else model_text)
    if result.axis == "time":
        yield from _transient(reader)
    elif result.axis == "mode":
        yield from _modes(reader)
    elif result.axis == "hertz":
        yield "Response", _plot(reader)
        yield "Motion", player(film(reader, 40, row=reader.peak_row()))
        yield "Peaks", peaks_table(reader, MOST_ROWS)
        yield "Members", _plot(reader, kind="diagram", quantity="moment")
    else:
        yield "Shape", _plot(reader)
        yield "Values", peaks_table(reader, MOST_ROWS)
        quantities = ("displacement", "moment", "shear", "tension")
        yield "Members", "".join(_plot(reader, kind="diagram", quantity=quantity) for quantity in quantities)
    yield "Accuracy", tag("p", _accuracy(reader))


def _transient(reader: Reader) -> Iterator[tuple[str, str]]:
    history, moving = _charts(reader), reader.in_motion
    beneath = "".join(svg_of(chart, 190, cursor=True) for chart in history)
    yield "Motion", player(film(moving, FRAMES), 20, moving.times[moving.frame_rows(FRAMES)].tolist(), beneath)
    yield "Peaks", peaks_table(reader, MOST_ROWS)
    yield "Events", events_table(reader, MOST_ROWS)
    shown = " ".join(chart.ylabel for chart in history)
    others = [name for name in ("speed", "acceleration", "force", "tension") if name not in shown]
    plots = [_plot(reader, kind="history", quantity=name) for name in others]
    yield "Histories", "".join(plots) + _plot(reader, kind="spectrum", quantity="acceleration")
    inner = [name for name in ("moment", "shear", "tension") if _varies(reader, name)]
    envelopes = [_plot(reader, kind="envelope", quantity=name) for name in inner]
    yield "Members", _plot(moving, kind="map") + "".join(envelopes)
    if charts := _charts(reader, kind="energy"):
        energy = reader.result.energy()
        swing = max(np.ptp(one) for one in (energy.kinetic, energy.potential, energy.work, energy.dissipated))
        share = abs(energy.balance).max() / (swing or 1.0)
        meaning = "The balance is the change in kinetic and potential energy, plus what was dissipated, less the work."
        verdict = f"It is zero in an exact solution. Here it reaches {share:.1e} of the largest change in any of them."
        yield "Energy", tag("p", f"{meaning} {verdict}") + _figure(charts)


def _modes(reader: Reader) -> Iterator[tuple[str, str]]:
    count = len(reader.hertz)
    yield "Frequencies", modes_table(reader, MOST_ROWS)
    yield "Shapes", _plot(reader, mode=range(1, min(count, MOST_MODES) + 1))
    films = [(reader.caption(row), player(film(reader, 24, row=row), 20)) for row in range(min(count, MOST_FILMS))]
    yield "Motion", films[0][1] + "".join(_folded(*one) for one in films[1:])


def _accuracy(reader: Reader) -> str:
    result = reader.result
    if result.error is not None:
        of = "each frequency" if result.axis == "mode" else "the peak of the recorded displacements"
        return f"The error is estimated at {result.error:.1e} of {of}, by refining the model until it settled."
    if result.analysis in ("transient", "modes"):
        return f"The error was not estimated. Give {result.analysis} a tolerance, and it refines until that is met."
    return f"{result.analysis} gives no estimate of its error."


def _charts(reader: Reader, **options: Any) -> list[Chart]:
    """The charts of a plot, or none if the result doesn't have it, or if nothing but constants would be seen."""
    try:
        charts = Request(reader, (), options).charts()
    except ModelError:
        return []
    return [] if options.get("kind") == "history" and all(map(_is_level, charts)) else charts


def _varies(reader: Reader, quantity: str) -> bool:
    """Whether it changes with time at either end of some member, or in its middle."""
    points = (at for way in reader.whole for at in (reader.middle(way), way.at(0.0), way.end))
    found = (values for at in points for values in both_sides(reader.result, quantity, at).values())
    return any(np.ptp(values) > 1e-9 * abs(values).max() for values in found)


def _is_level(chart: Chart) -> bool:
    heights = [mark.places.imag for mark in chart.marks if mark.label]
    return bool(heights) and all(np.nanmax(one) - np.nanmin(one) <= 1e-9 * np.nanmax(abs(one)) for one in heights)


def _plot(reader: Reader, **options: Any) -> str:
    return _figure(_charts(reader, **options))


def _figure(charts: list[Chart]) -> str:
    pictures = "".join(svg_of(chart, 130 if i else 220) for i, chart in enumerate(charts))
    return f"<figure>{pictures}</figure>" if charts else ""


def _folded(summary: str, html: str) -> str:
    return f"<details>{tag('summary', summary)}{html}</details>"
