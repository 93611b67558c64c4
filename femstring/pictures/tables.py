"""The tables that notebooks and the report share, as HTML."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

from femstring.core.description.arguments import brief
from femstring.core.description.parts import Part, Way
from femstring.core.description.points import Point
from femstring.core.description.system import System
from femstring.core.errors import ModelError
from femstring.files.models.writing import Names
from femstring.files.results.series import label_of, peaks_of, series_of, targets_of
from femstring.pictures.chart import plain, pretty
from femstring.pictures.pages import table, tag
from femstring.pictures.reading import Reader, shortened

MOST_TARGETS = 40
_RARELY_WANTED = ("position", "angular_velocity", "angular_acceleration", "run_lengths", "run_rates")


def parts_table(system: System, most: int) -> str:
    """Each part, with the arguments that it was given."""
    labels: dict[Any, str] = {part: part.name or "" for part in system}
    with suppress(ModelError):
        labels = (names := Names(system)).of | names.hidden

    def spelt(value: Any) -> str:
        if isinstance(value, tuple) and any(isinstance(item, Point | Part) for item in value):
            return f"[{', '.join(map(spelt, value))}]"
        if isinstance(value, Point | Part):
            return label_of(value, labels) if labels.get(value, True) and value not in unlisted else str(value)
        return brief(value)

    unlisted = {part for part in labels if isinstance(part, Part) and part.implicit and not part.name}
    rows = []
    for part in system.parts[:most]:
        given = [(key, value) for key, value in part.arguments.items() if value is not part.defaults.get(key)]
        text = ", ".join(f"{key} = {spelt(value)}" for key, value in given if key != "name")
        rows.append((plain(labels[part]), type(part).__name__, plain(text, 400)))
    return table(("part", "type", "arguments"), rows + [("", "", "")] * (len(system.parts) - most), most)


def modes_table(reader: Reader, most: int) -> str:
    result: Any = reader.result
    columns = {"frequency [Hz]": result.hertz, "ω [rad/s]": result.omega}
    columns |= {"damping ratio": result.damping_ratio} if result.damping_ratio.any() else {}
    with suppress(ModelError):
        mass = result.effective_mass
        mass = mass * (mass > 1e-12 * mass.max())
        columns |= {f"effective mass {axis} [kg]": mass[:, i] for i, axis in enumerate("xy") if mass[:, i].any()}
    rows = np.column_stack(list(columns.values())).tolist()
    return table(("mode", *columns), [(i, *row) for i, row in enumerate(rows, 1)], most)


def peaks_table(reader: Reader, most: int) -> str:
    """The values of one state, or the extremes over time or frequency, leaving out what is zero but for round-off."""
    result = reader.result
    targets = list(reader.record or reader.names.written)
    note = tag("p", f"Of {len(targets)} points and parts, {MOST_TARGETS} are shown.") * (len(targets) > MOST_TARGETS)
    if note and not reader.record:  # Bodies, supports and loads come before members, and members before their joints.
        targets.sort(key=lambda part: isinstance(part, Way) + 2 * (isinstance(part, Part) and len(part.uses()) > 1))
    targets = targets[:MOST_TARGETS]
    series = series_of(result, targets, reader.names, strict=False)
    points = [item for item in targets_of(result, targets, reader.names) if isinstance(item, Point)]
    fixed = {label_of(at, reader.names.of | reader.names.hidden) for at in points if isinstance(at.where, float)}
    peaks = peaks_of([one for one in series if one.quantity not in _RARELY_WANTED], result.axis)
    largest: dict[str, float] = defaultdict(float)
    for peak in peaks:
        largest[peak.unit] = max(largest[peak.unit], -peak.least, peak.greatest)
    axis = reader.hertz if reader.is_linear else reader.times
    rows: list[tuple[Any, ...]] = []
    for peak in peaks:
        least, greatest = (value * (abs(value) > 1e-9 * largest[peak.unit]) for value in (peak.least, peak.greatest))
        if (least or greatest) and not (peak.quantity == "station" and peak.target in fixed):
            what = (
                shortened(peak.target),
                f"{peak.quantity.replace('_', ' ')} {peak.component}".strip(),
                pretty(peak.unit),
            )
            rows.append((*what, least, float(axis[peak.least_row]), greatest, float(axis[peak.greatest_row])))
    if result.axis is None:
        return table(("of", "quantity", "unit", "value"), [row[:4] for row in rows], most) + note
    at, size = ("at [Hz]", " amplitude") if reader.is_linear else ("at t [s]", "")
    return table(("of", "quantity", "unit", f"least{size}", at, f"greatest{size}", at), rows, most) + note


def events_table(reader: Reader, most: int) -> str:
    events = reader.result.events
    count = 3 + any(event.impulse for event in events)
    rows = [
        (float(one.time), one.kind + ", which ends the run" * one.terminal, reader.name(one.part), float(one.impulse))
        for one in events
    ]
    return table(("t [s]", "event", "part", "impulse [N·s]")[:count], [row[:count] for row in rows], most)
