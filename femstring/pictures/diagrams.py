"""Quantities along members: diagrams at one instant, envelopes over all, and space-time maps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from femstring.core.arrays import Array, Floats, Ints
from femstring.core.description.parts import Member, Way
from femstring.core.errors import ModelError, listing
from femstring.files.results.series import SIDED, VECTORS, extent_of
from femstring.pictures.chart import BLUE, INK, RED, Chart, Label, Mark, Shading, Style, amount, curve, joined
from femstring.pictures.drawings import on_structure
from femstring.pictures.outlines import direction
from femstring.pictures.reading import MOST_KINKS, Reader, in_plane

STATIONS, COLUMNS = 101, 500
_FRAME_NOTES = {"moment": "Moment, drawn on the side that it stretches", "tension": "Tension blue, compression red"}


@dataclass(frozen=True)
class Leg:
    """A member, whose s is at ``begins`` + ``sense`` × s on the chart's axis."""

    way: Way
    begins: float = 0.0
    sense: int = 1


def in_line(ways: Sequence[Way]) -> list[Leg] | None:
    """The members along one axis, if they lie on one line without overlapping. It runs to the right, or upward."""
    if len(ways) == 1:
        return [Leg(ways[0])]
    members = [way for way in ways if isinstance(way, Member) and way.extent == way.chord]
    if len(members) < len(ways):
        return None
    axis = complex(*members[0].tangent)
    axis *= 1 if (round(axis.real, 9), axis.imag) > (0, 0) else -1
    ends = np.array([[complex(*end) for end in member.ends] for member in members]) / axis
    places = ends.real - ends.real.min()
    order, slack = np.argsort(places.min(axis=1)), 1e-9 * places.max()
    if np.ptp(ends.imag) > slack or (places.min(axis=1)[order[1:]] < places.max(axis=1)[order[:-1]] - slack).any():
        return None
    return [Leg(members[i], float(places[i, 0]), 1 if places[i, 1] > places[i, 0] else -1) for i in order]


class Along:
    """One quantity on some members, as one number at each station."""

    def __init__(self, reader: Reader, ways: Sequence[Way], quantity: str, component: str | None, since: str) -> None:
        if component and quantity not in VECTORS:
            raise ModelError(f"plot: {quantity} has no component {component}. Leave it out.", argument="component")
        self.reader, self.ways, self.quantity, self.line = reader, ways, quantity, in_line(ways)
        self.legs = self.line or [Leg(way) for way in ways]
        self.from_start = since == "start" and quantity == "displacement"
        first = next(iter(getattr(ways[0], "legs", ())), ways)[0]
        x, y = first.tangent if isinstance(first, Member) else (1, 0)
        self.component = component or ("" if quantity not in VECTORS else "y" if abs(x) >= abs(y) else "x")
        self.heading = reader.heading(quantity, self.component)
        names = listing(map(reader.name, ways), 3)
        self.xlabel = f"{'distance' if self.line and len(ways) > 1 else 's'} along {names} [m]"

    def scalar(self, values: Array, leg: Leg) -> Array:
        """Along a line, a member that was drawn backward shows sagging as positive too."""
        values = values[..., "xy".index(self.component)] if self.component else values
        return values * leg.sense if self.quantity == "moment" else values

    def columns(self, leg: Leg, stations: Iterable[tuple[float, str | None]]) -> Iterable[Array]:
        for column in self.reader.columns(leg.way, self.quantity, stations):
            yield self.scalar(column - column[0] if self.from_start else column, leg)

    def at(self, leg: Leg, rows: Ints) -> tuple[Floats, Array]:
        """s and the values, each with shape (rows, stations)."""
        count = self.reader.share(leg.way, 2 * STATIONS if self.reader.is_linear else STATIONS)
        s, values = self.reader.along(leg.way, [self.quantity], rows, count)
        values = self.scalar(values, leg)
        if self.from_start:
            start = self.reader.along(leg.way, [self.quantity], rows[:1] * 0, count)
            values = values - np.interp(s, start[0][0], self.scalar(start[1][0], leg))
        return s, values

    def crests(self, leg: Leg) -> list[float]:
        """Where the value under each rider is greatest and least. A peak there would fall between even stations."""
        reader, found = self.reader, []
        riders = {} if reader.is_linear else reader.riders(leg.way)
        for point, s in riders.items() if len(riders) <= MOST_KINKS else ():
            is_on = (s > 0) & (s < extent_of(reader.result, leg.way))
            if (values := reader.maybe(self.quantity, point, "after" if self.quantity in SIDED else None)) is not None:
                under = self.scalar(values, leg)[is_on]
                found += s[is_on][[under.argmin(), under.argmax()]].tolist()
        return found

    def chart(self, curves: dict[str, list[tuple[Floats, Floats]]], colours: Sequence[str | None]) -> Chart:
        """``curves`` has, by name, s and the values on each leg. Those with a colour are filled."""
        if self.line is None and self.quantity not in VECTORS and None not in colours:
            return self._on_frame(list(curves.values()), colours)  # type: ignore[arg-type]
        chart, unit = Chart("", self.xlabel, self.heading), self.reader.unit(self.quantity)
        for (name, parts), colour in zip(curves.items(), colours, strict=True):
            lines = [
                (leg.begins + leg.sense * s + 1j * v)[:: leg.sense]
                for leg, (s, v) in zip(self.legs, parts, strict=True)
            ]
            if self.line is None:
                names = [", ".join(filter(None, [self.reader.name(way), name])) for way in self.ways]
                chart.marks += [Mark(line[None], Style(), label) for line, label in zip(lines, names, strict=True)]
                continue
            chart.marks.append(Mark(joined(lines)[None], Style(colour, 1.6), name))
            if colour and self.quantity != "position":
                for i, (leg, line) in enumerate(zip(self.legs, lines, strict=True)):
                    outline = np.r_[
                        line, (line.real + 1j * _floor([one[i][1] for one in curves.values()])[:: leg.sense])[::-1]
                    ]
                    chart.marks.append(Mark(outline[None], Style(colour, 0, colour, 0.13, layer=0)))
        if self.line and None not in colours:
            every = np.concatenate([mark.at(0) for mark in chart.marks if mark.style.width > 1])
            for i, sign in _extremes(every.imag):
                share = (every[i].real - np.nanmin(every.real)) / (np.nanmax(every.real) - np.nanmin(every.real))
                side = complex(int(share < 0.08) - int(share > 0.92), sign)
                chart.labels.append(Label(every[i], amount(every[i].imag, unit, 4), side))
        return chart

    def _on_frame(self, curves: list[list[tuple[Floats, Floats]]], colours: Sequence[str]) -> Chart:
        """Each member's diagram stands on the member. A moment is drawn on the side that it stretches."""
        reader, places = self.reader, []
        for leg, (s, _) in zip(self.legs, curves[0], strict=True):
            known, position, move = reader.along(leg.way, ("position", "displacement"), np.zeros(1, np.int64), 21)
            known, first = np.unique(known[0], return_index=True)
            line = in_plane(position if reader.is_linear else position - move)[0, first]
            places.append((np.interp(s, known, line), 1j * direction(np.interp(s, known, np.gradient(line, known)))))
        every = np.concatenate([line for line, _ in places])
        peak = max(abs(values).max() for parts in curves for _, values in parts) or 1.0
        size = max(np.ptp(every.real), np.ptp(every.imag))
        height = min(0.14 * size, 0.35 * float(np.median([abs(line[-1] - line[0]) for line, _ in places])))
        is_band = self.quantity == "tension"
        factor = height / peak * {"moment": -1, "tension": 0.4}.get(self.quantity, 1)
        marks, wanted, unit = [], [], reader.unit(self.quantity)
        for parts, colour in zip(curves, colours, strict=True):
            for (line, normal), (_, values) in zip(places, parts, strict=True):
                pieces = [(values.clip(min=0), BLUE), (values.clip(max=0), RED)] if is_band else [(values, colour)]
                for piece, shade in (one for one in pieces if one[0].any()):
                    rise = factor * piece * normal
                    outline = np.r_[line + rise, (line - is_band * rise)[::-1]]
                    marks.append(Mark(outline[None], Style(shade, 0.8, shade, 0.35 if is_band else 0.16, layer=1)))
                edge = line + factor * values * normal * (not is_band)
                wanted += [(values[i], edge[i]) for i, _ in _extremes(values)]
        chosen: list[tuple[float, complex]] = []
        for value, place in sorted(wanted, key=lambda item: -abs(item[0])):
            is_new = all(value * other < 0 or abs(place - there) > size / 6 for other, there in chosen)
            chosen += [(value, place)] * bool(is_new and abs(value) > 0.02 * peak and len(chosen) < 10)
        chart = on_structure(reader, marks, [Label(place, amount(value, unit)) for value, place in chosen])
        name = self.quantity.replace("_", " ").capitalize()
        return replace(
            chart, note=_FRAME_NOTES.get(self.quantity, f"{name}, drawn positive to the left of each member")
        )


def _floor(curves: list[Floats]) -> Floats:
    """What a fill stands on: zero, or between the two curves of an envelope, the value nearest to zero."""
    return np.clip(0.0, curves[1], curves[0]) if len(curves) == 2 else 0 * curves[0]


def _extremes(values: Floats) -> list[tuple[int, int]]:
    """Where the greatest positive and the least negative value are, each with its sign, unless it is a trifle."""
    if np.nanmax(values) - np.nanmin(values) <= 1e-6 * np.nanmax(abs(values)):  # Its middle stands for a constant.
        return [(len(values) // 2, 1 if values[0] > 0 else -1)] * bool(
            np.isfinite(values[len(values) // 2]) and values[0]
        )
    found = [(int(np.nanargmax(sign * values)), sign) for sign in (1, -1)]
    return [(i, sign) for i, sign in found if sign * values[i] > 1e-3 * np.nanmax(abs(values))]


def diagram(along: Along, rows: Ints) -> Chart:
    """At some instants, modes or frequencies. A complex mode is turned to be most real; a response gives amplitudes."""
    reader, parts = along.reader, [along.at(leg, rows) for leg in along.legs]
    curves = {}
    for i, row in enumerate(rows.tolist()):
        every = np.concatenate([values[i] for _, values in parts])
        turn = np.exp(-0.5j * np.angle((every * every).sum())) if np.iscomplexobj(every) else 1.0
        is_amplitude = reader.result.axis == "hertz"
        own = [(s[i], abs(values[i]) if is_amplitude else (values[i] * turn).real) for s, values in parts]
        curves[reader.caption(row) if len(rows) > 1 else ""] = own
    chart = along.chart(curves, [BLUE] if len(rows) == 1 else [None] * len(curves))
    title = reader.caption(int(rows[0])) if len(rows) == 1 else ""
    return replace(chart, title=("Amplitude" + ", " * bool(title)) * (reader.result.axis == "hertz") + title)


def envelope(along: Along) -> Chart:
    """The greatest and least value at each station, over every sample."""
    reader = along.reader
    curves: dict[str, list[tuple[Floats, Floats]]] = {"greatest": [], "least": []}
    for leg in along.legs:
        stations = reader.stations(leg.way, reader.share(leg.way, STATIONS // 2), along.crests(leg))
        columns = (abs(one) if reader.is_linear else one for one in along.columns(leg, stations))
        ranges = np.array([(one.max(), one.min()) for one in columns])
        for parts, values in zip(curves.values(), ranges.T, strict=True):
            parts.append((np.array([s for s, _ in stations]), values))
    return replace(along.chart(curves, [BLUE, RED]), title=f"Envelope of {along.quantity.replace('_', ' ')}")


def space_time(along: Along) -> Chart:
    """The quantity as a colour, over time (or frequency) and s, with the path of each rider."""
    reader = along.reader
    if along.line is None:
        cause = f"a map shows one line, and {listing(map(reader.name, along.ways))} are not in one"
        raise ModelError(f"plot: {cause}. Give one member, or a Route.")
    axis = reader.hertz if reader.is_linear else reader.times
    order = np.argsort(axis, kind="stable")
    axis = axis[order]
    if axis[0] == axis[-1]:
        raise ModelError("plot: a map needs more than one sample. Use kind='diagram'.", argument="kind")
    extents = [extent_of(reader.result, leg.way) for leg in along.legs]
    length = max(leg.begins + extent * (leg.sense > 0) for leg, extent in zip(along.legs, extents, strict=True))
    places, values = (np.arange(STATIONS) + 0.5) * length / STATIONS, np.zeros((STATIONS, COLUMNS))
    edges = np.linspace(axis[0], axis[-1], COLUMNS + 1)
    marks = []
    for leg, extent in zip(along.legs, extents, strict=True):
        s = (places - leg.begins) * leg.sense
        inside = np.flatnonzero((s >= 0) & (s <= extent))
        for i, column in zip(inside, along.columns(leg, [(float(s[i]), None) for i in inside]), strict=True):
            values[i] = _binned(axis, abs(column[order]) if reader.is_linear else column[order], edges)
        for path in [] if reader.is_linear else list(reader.riders(leg.way).values())[: 4 * MOST_KINKS]:
            on = np.where((path >= 0) & (path <= extent), leg.begins + leg.sense * path, np.nan)
            step = len(axis) // COLUMNS + 1
            marks.append(curve(axis[::step], on[::step], style=Style(INK, 0.5, dashed=True)))
    xlabel = "frequency [Hz]" if reader.is_linear else "time [s]"
    view = {"xlim": (float(axis[0]), float(axis[-1])), "ylim": (0.0, length)}
    return Chart("", xlabel, along.xlabel, marks, shading=Shading(values, along.heading), **view)  # type: ignore[arg-type]


def _binned(axis: Floats, values: Floats, edges: Floats) -> Floats:
    """A value between each two edges: the largest in size where there are several, so that no peak is lost."""
    first = np.searchsorted(axis, edges[:-1])
    high, low = np.maximum.reduceat(values, first), np.minimum.reduceat(values, first)
    middle = np.interp((edges[1:] + edges[:-1]) / 2, axis, values)
    return np.where(np.diff(first, append=len(axis)) > 1, np.where(high >= -low, high, low), middle)
