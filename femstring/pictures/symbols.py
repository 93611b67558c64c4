"""The symbol for each kind of glyph, in every frame of a pose at once."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from femstring.core.arrays import Array
from femstring.core.description.functions import evaluate
from femstring.core.description.parts import Glyph, Part, Way
from femstring.core.description.points import Point
from femstring.core.description.travel import Travel
from femstring.pictures.chart import AMBER, BLUE, GAP, GREEN, GREY, INK, PALE, RED, WHITE, Mark, Style
from femstring.pictures.outlines import CIRCLE, arrow, box, coil, dashpot, direction, ground, reeved, side_by_side
from femstring.pictures.survey import WHEEL, Pose

BEAM, STRING = Style(BLUE, 3.0, layer=4), Style(BLUE, 1.7, layer=4)
GHOST = Style(PALE, 1.1, dashed=True, layer=0)
EARTH, SUPPORT = Style(GREY, 0.9, layer=1), Style(GREY, 1.0, "#e9ecef", layer=2)
ROAD, ZONE = Style(PALE, 1.5, layer=0), Style("#f3b9b4", 7.0, layer=1)
SPRING, ROD = Style(GREEN, 1.2, layer=5), Style(INK, 1.8, layer=5)
CORD, SLACK = Style("#8a5a2b", 1.4, layer=5), Style("#8a5a2b", 1.0, dashed=True, layer=5)
BODY, MASS = Style("#8a6100", 1.0, "#fbe3a6", 0.85, layer=3), Style("#8a6100", 1.0, AMBER, layer=7)
SHEAVE, JOINT, SOLID = (
    Style(GREY, 1.0, "#c3cad1", 0.45, layer=4),
    Style(INK, 1.0, WHITE, layer=8),
    Style(INK, 0.5, INK, layer=8),
)
LOAD, LOAD_LINE = Style(RED, 1.3, RED, layer=9), Style(RED, 1.3, layer=9)
DRIVE, OTHER = Style("#8659b5", 1.2, "#8659b5", layer=9), Style("#8659b5", 1.3, dashed=True, layer=5)
TRIANGLE = np.array([0, 1.25 + 0.75j, 1.25 - 0.75j])
SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


class Symbols:
    """``marks`` draw the whole system, and ``anchors`` say where each part's name belongs."""

    def __init__(self, pose: Pose) -> None:
        self.pose, self.survey, self.unit = pose, pose.survey, pose.survey.unit
        self.marks: list[Mark] = []
        self.travelling: list[Mark] = []
        self.anchors: dict[Part, complex] = {}
        self.is_spaced = any(abs(lift) > self.unit for lift in self.survey.lifts.values())
        self._largest: dict[str, float] = defaultdict(float)
        self._sheaves: dict[Part, list[Glyph]] = defaultdict(list)
        self._pulls: dict[Point, complex] = defaultdict(complex)
        glyphs = list(self._with_radii())
        for part, glyph in glyphs:
            self._note(part, glyph)
        self._roads()
        drawn: set[Glyph] = set()
        for part, glyph in glyphs:
            is_pulley = glyph.kind == "pulley"
            self.part, self.glyph = part, Glyph("pulley", glyph.points[:1], size=glyph.size) if is_pulley else glyph
            places = [pose.at(point) for point in self.glyph.points]
            if not is_pulley or self.glyph not in drawn:  # Equal sheaves on one axle are drawn once.
                drawn.add(self.glyph)
                getattr(self, f"draw_{glyph.kind}", self.draw_other)(*places)
            self.anchors.setdefault(part, complex(np.mean([place[0, 0] for place in places[:2]])))

    def _with_radii(self) -> Iterator[tuple[Part, Glyph]]:
        """Sheaves of no radius get one to be seen by: each on an axle a larger one, so that their runs stand apart."""
        counts: Counter[tuple[Part, Point]] = Counter()
        for part, glyph in self.survey.glyphs:
            if glyph.kind == "pulley" and not glyph.size:
                glyph = replace(glyph, size=self.unit * (1.15 + 0.45 * counts[part, glyph.points[0]]))
                counts[part, glyph.points[0]] += 1
            yield part, glyph

    def _note(self, part: Part, glyph: Glyph) -> None:
        """What other symbols must know: the largest of each kind, a cord's sheaves, and how points are pulled."""
        kind, size = glyph.kind, abs(complex(*glyph.vector or (glyph.size,)))
        if kind == "body":
            kind, size = "mass", part.arguments.get("mass", 0.0)
        self._largest[kind] = max(self._largest[kind], size)
        self._sheaves[part] += [glyph] * (kind == "pulley")
        for a, b in pairwise(glyph.points if kind in ("cord", "spring", "link") else ()):
            pull = complex(direction(self.pose.at(b)[0, 0] - self.pose.at(a)[0, 0], 0j))
            self._pulls[a] += pull
            self._pulls[b] -= pull

    def anchor(self, part: Part) -> complex | None:
        """Where a part's name belongs. A composite part is named at the first of its components that is drawn."""
        places = (self.anchor(one) for one in part.components())
        return self.anchors.get(part, next((place for place in places if place is not None), None))

    def add(self, style: Style, places: Array) -> None:
        places = np.atleast_2d(places)
        is_still = not (abs(places - places[:1]) > 1e-6 * self.unit).any() and not np.ptp(np.isnan(places) * 1, 0).any()
        if not all(self.survey.tracks[point].is_known for point in self.glyph.points) and style.layer > 2:
            style = replace(style, colour=PALE, fill=style.fill and WHITE)
        self.marks.append(Mark(places[:1] if is_still else places, style))
        if any(map(self.survey.travels, self.glyph.points)):
            self.travelling.append(self.marks[-1])

    def _roads(self) -> None:
        """The level ground on which riders come and go."""
        reader, times = self.survey.reader, self.survey.reader.times[self.survey.rows]
        for way in {at.part for at in self.survey.reader.claimed_directly if isinstance(at.where, Travel)}:
            assert isinstance(way, Way)
            s = np.array([at.where(times) for at in reader.claimed[way] if isinstance(at.where, Travel)])
            legs = getattr(way, "legs", [(way, 0.0, 1)])
            for is_used, (member, _, sense), end in ((s.min() < 0, legs[0], 0), (s.max() > way.extent, legs[-1], -1)):
                if is_used and member in self.survey.lines:
                    line = self.survey.lines[member].base[0, :: sense * (-1 if end else 1)]
                    outward = direction(line[0] - line[np.argmax(line != line[0])])
                    self.marks.append(Mark(line[None, :1] + outward * [0, self.survey.size], ROAD))
                    self.travelling.append(self.marks[-1])

    def _inward(self, point: Point) -> complex:
        """The direction in which a member leaves a point at its end, or cords and springs pull; else zero."""
        if point.part not in self.survey.lines or not isinstance(point.part, Way):
            return complex(direction(self._pulls[point], 0j))
        if point.where not in (0.0, point.part.extent):
            return 0j
        line = self.survey.lines[point.part].base[0, :: -1 if point.where else 1]
        return complex(direction(line[np.argmax(line != line[0])] - line[0]))

    @cached_property
    def _bulk(self) -> float:
        """The measure of a mass's symbol: less than the unit, where it would hide a short link or cord."""
        tracks, ties = self.survey.tracks, [glyph for _, glyph in self.survey.glyphs if glyph.kind in ("link", "cord")]
        ends = [(a, b) for glyph in ties for a, b in pairwise(glyph.points) if a.where is None or b.where is None]
        gaps = [gap for a, b in ends if (gap := abs(tracks[a].base[0] - tracks[b].base[0]))]
        return float(np.clip(min(gaps, default=math.inf) / 3, 0.4 * self.unit, self.unit))

    def _radius(self, mass: float) -> float:
        return self._bulk * (0.35 + 0.55 * (mass / self._largest["mass"]) ** (1 / 3) if mass else 0.28)

    @cached_property
    def _clearance(self) -> dict[Point, float]:
        """How far the symbol of each body reaches from its centre."""
        glyphs = [glyph for _, glyph in self.survey.glyphs if glyph.kind in ("mass", "body")]
        return {glyph.points[0]: self._radius(glyph.size) if glyph.kind == "mass" else self.unit for glyph in glyphs}

    def _anchor(self, point: Point, place: Array, toward: Array) -> None:
        """A patch of ground, where something ends on it."""
        if point.part is None:
            self.add(EARTH, place + direction(place - toward)[:1] * self.unit * ground(0.8))

    def draw_member(self, *_: Array) -> None:
        line = self.pose.line(self.part)
        style = BEAM if self.part.arguments.get("EI") and len(self.survey.lines) <= 40 else STRING
        self.add(style if self.survey.lines[self.part].is_known else replace(style, colour=PALE), line)
        self.anchors[self.part] = complex(line[0, round(0.4 * line.shape[1])])
        if self.part.arguments.get("foundation"):
            tops = line[:, :: max(1, line.shape[1] // 24)]
            feet = self.survey.lines[self.part].base[:1, :: max(1, line.shape[1] // 24)]
            down = -1j * direction(feet[0, -1] - feet[0, 0])
            down = down * (-1 if down.imag > 0 else 1)
            feet = feet + down * (2 * self.unit + max(0.0, ((tops - feet) / down).real.max()))
            self.add(EARTH, feet)
            for i in range(tops.shape[1]):
                self.add(replace(EARTH, colour=PALE), coil(tops[:, i, None], feet[:, i, None], 0.25 * self.unit))

    def draw_mass(self, place: Array) -> None:
        self.add(MASS if self.glyph.size else JOINT, place + self._radius(self.glyph.size) * CIRCLE)

    def draw_probe(self, place: Array) -> None:
        if not self.survey.is_whole:
            self.add(Style(BLUE, 1.0, BLUE, layer=8), place + 0.3 * self.unit * CIRCLE)

    def draw_body(self, centre: Array) -> None:
        own = [at for at in self.survey.reader.claimed[self.part] if isinstance(at.where, tuple)]
        arms = np.array([0, *(complex(*at.where) for at in own)])  # type: ignore[misc]
        longest = own[int(abs(arms).argmax()) - 1] if abs(arms).max() else None
        axis = self.pose.turn(self.glyph.points[0])
        if longest in self.survey.tracks:  # Then the outline keeps to its points, however they are magnified.
            axis = (self.pose.at(longest) - centre) / arms[abs(arms).argmax()]
        arms = np.concatenate([arms, [-0.9 * self.unit, 0.9 * self.unit] if abs(arms).max() < self.unit else []])
        low, high = complex(arms.real.min(), arms.imag.min()), complex(arms.real.max(), arms.imag.max())
        self.add(BODY, centre + axis * box(low, high, 0.6 * self.unit))
        self.add(JOINT, centre + 0.28 * self.unit * CIRCLE)
        for quarter in (CIRCLE[:7], CIRCLE[12:19]):
            self.add(SOLID, centre + 0.28 * self.unit * direction(axis) * np.append(quarter, 0))

    def draw_pin(self, place: Array) -> None:
        down = 1j if self._inward(self.glyph.points[0]).imag < -0.75 else -1j
        self.add(SUPPORT, place + down * self.unit * TRIANGLE)
        self.add(EARTH, place + down * self.unit * ground(1.15, 1.25))
        self.add(JOINT, place + 0.2 * self.unit * CIRCLE)

    def draw_roller(self, place: Array) -> None:
        point, down = self.glyph.points[0], -1j * complex(direction(complex(*self.glyph.vector or (1, 0))))
        facing = (self._inward(point) / down).real
        down *= self.unit * (-1 if (facing > 0.75 if abs(facing) > 0.75 else down.imag > 0) else 1)
        if point in self._clearance:  # A block, on a slope as long as its slide.
            slide = ((place - place[0]) / down).imag
            middle, half = place[:1] + 0.5j * down * (slide.max() + slide.min()), float(np.ptp(slide)) / 2 + 3
            self.add(EARTH, middle + down * ground(half, self._clearance[point] / self.unit))
            return
        self.add(SUPPORT, place + down * 0.7 * TRIANGLE)
        for side in (-0.3j, 0.3j):
            self.add(SUPPORT, place + down * (1.06 + side + 0.19 * CIRCLE))
        self.add(EARTH, place + down * ground(1.15, 1.25))
        self.add(JOINT, place + 0.2 * self.unit * CIRCLE)

    def draw_clamp(self, place: Array) -> None:
        if inward := self._inward(self.glyph.points[0]):
            self.add(replace(EARTH, width=1.2), place - inward * self.unit * ground(1.5))
        else:
            self.add(SUPPORT, place + 0.6 * self.unit * SQUARE)
            self.add(EARTH, place - 1j * self.unit * ground(1.15, 0.6))

    def draw_drive(self, place: Array) -> None:
        self.add(replace(DRIVE, fill=WHITE), place + 0.3 * self.unit * SQUARE)
        for name, way in (("x", 1), ("y", 1j)):
            if self.part.arguments.get(name) is not None:
                for sense in (way, -way):
                    self.add(
                        DRIVE, arrow(place + 0.5 * self.unit * sense, place + 1.9 * self.unit * sense, 0.6 * self.unit)
                    )
        if self.part.arguments.get("rotation") is not None:
            self._swirl(place, np.ones((1, 1)), DRIVE)

    def draw_hinge(self, a: Array, b: Array) -> None:
        self.add(ROD, side_by_side(a, b))
        self._anchor(self.glyph.points[0], a, b + 1e-9j * self.unit)
        self._anchor(self.glyph.points[1], b, a + 1e-9j * self.unit)
        self.add(JOINT, b + 0.32 * self.unit * CIRCLE)

    def draw_weld(self, a: Array, b: Array) -> None:
        self.add(ROD, side_by_side(a, b))
        if len(self.survey.lines) <= 12:  # In a mesh, they would hide the members.
            self.add(SOLID, b + 0.2 * self.unit * SQUARE)

    def draw_link(self, a: Array, b: Array) -> None:
        self.add(ROD, side_by_side(a, b))
        for point, place, other in zip(self.glyph.points, (a, b), (b, a), strict=True):
            self._anchor(point, place, other)
            if point not in self._clearance:
                self.add(JOINT, place + 0.2 * self.unit * CIRCLE)

    def draw_spring(self, a: Array, b: Array) -> None:
        first, second = self.glyph.points
        if self.glyph.vector and first.part is None:
            a = a + self.survey.room(second, first, self.glyph, -1)
        elif self.glyph.vector and second.part is None:
            b = b + self.survey.room(first, second, self.glyph, -1)
        self._anchor(first, a, b)
        self._anchor(second, b, a)
        way, length = direction(b - a), abs(b - a)
        lead = max(0.0, float(length[0, 0]) - 7 * self.unit) / 2 / max(float(length[0, 0]), self.unit)
        start, end = a + (b - a) * lead, b - (b - a) * lead
        has_damper, has_coil = bool(self.part.arguments.get("damping")), self.part.arguments.get("stiffness") != 0
        aside = 0.45j * self.unit * way * (has_damper and has_coil)
        if has_damper and has_coil:
            start, end = start + (end - start) * 0.15, end - (end - start) * 0.15
        if has_coil or not has_damper:
            self.add(SPRING, side_by_side(a, start, coil(start + aside, end + aside, 0.32 * self.unit), end, b))
        if has_damper:
            self.add(SPRING, side_by_side(a, start, dashpot(start - aside, end - aside, 0.3 * self.unit), end, b))

    def draw_torsion(self, a: Array, b: Array) -> None:
        turns = np.linspace(0, 1, 50)
        place = b if self.glyph.points[0].part is None else a
        self.add(SPRING, place + self.unit * (0.15 + 0.9 * turns) * np.exp(5j * math.pi * turns))
        if all(point.part is not None for point in self.glyph.points):
            self.add(SPRING, side_by_side(a, b))

    def draw_wheel(self, under: Array, point: Array) -> None:
        hub = under + WHEEL * self.unit * direction(point - under)[:1]
        self.add(replace(ROD, width=1.2), side_by_side(hub, point))
        self.add(replace(SUPPORT, colour=INK, layer=6), hub + WHEEL * self.unit * CIRCLE)

    def draw_pulley(self, axle: Array) -> None:
        radius, point = self.glyph.size, self.glyph.points[0]
        self.add(SHEAVE, axle + radius * CIRCLE)
        self.add(SOLID, axle + 0.12 * self.unit * CIRCLE)
        if point.part is None:
            away = -(self._inward(point) or -1j)
            self.add(replace(ROD, colour=GREY), axle + away * np.array([0, radius + 0.8 * self.unit]))
            self.add(EARTH, axle + away * self.unit * ground(0.8, radius / self.unit + 0.8))

    def draw_cord(self, *places: Array) -> None:
        sheaves, radii, sense = self._sheaves[self.part], [0.0], -1.0
        for i, sheave in enumerate(sheaves if len(sheaves) == len(places) - 2 else [None] * (len(places) - 2), 1):
            before, after = (complex(direction(places[j + 1][0, 0] - places[j][0, 0])) for j in (i - 1, i))
            bend = (after / before).imag
            if sheave and sheave.vector:
                bend = sheave.vector[0]
            elif sheave and len(sheave.points) > 1:  # A cord that arrives to the right of the axle turns left.
                axle, rim = (self.survey.tracks[point].base[0] for point in sheave.points)
                arrival = axle - self.survey.tracks[self.glyph.points[i - 1]].base[0]
                bend = -complex(direction(rim - axle) / direction(arrival)).imag
            sense = math.copysign(1, bend) if abs(bend) > 1e-6 else sense
            radii.append(sense * sheave.size if sheave else 0.0)
        line, reader = reeved(list(places), [*radii, 0.0]), self.survey.reader
        tension = None if reader.is_linear else reader.maybe("tension", self.part)
        is_slack = np.zeros((1, 1), bool)
        if tension is not None and tension.any():
            is_slack = abs(tension[self.survey.rows[self.pose.rows]]).max(axis=1)[:, None] <= 1e-9 * abs(tension).max()
        self.add(CORD, np.where(is_slack, GAP, line))
        if is_slack.any():
            self.add(SLACK, np.where(is_slack, line, GAP))
        for end, inner in ((0, 1), (-1, -2)):
            if not any(sheave.points[0] == self.glyph.points[end] for sheave in sheaves):
                self._anchor(self.glyph.points[end], places[end], places[inner])

    def _strength(self) -> Array:
        """A load in each frame, against the largest of its kind. Small ones are drawn larger, to be seen."""
        size = abs(complex(*self.glyph.vector or (self.glyph.size,))) / (self._largest[self.glyph.kind] or 1.0)
        reader, history = self.survey.reader, np.ones(1)
        if reader.result.axis == "time" and self.part.arguments.get("history") is not None:
            history = evaluate(self.part, "history", reader.times[self.survey.rows])
            history = history[self.pose.rows] / (abs(history).max() or 1.0)
        return (max(size, 0.4) if size else 0.0) * history[:, None]

    def draw_force(self, place: Array) -> None:
        point = self.glyph.points[0]
        push = 3.6 * self.unit * self._strength() * direction(complex(*self.glyph.vector or (0, 0)))
        tail = place + direction(push) * self._clearance[point] if point in self._clearance else place - push
        self.add(LOAD, arrow(tail, tail + push, 0.8 * self.unit))
        self.anchors.setdefault(self.part, complex((tail + push * (point in self._clearance))[0, 0]))

    def draw_line_load(self, *places: Array) -> None:
        push = 2.0 * self.unit * self._strength() * direction(complex(*self.glyph.vector or (0, 0)))
        for place in places:
            self.add(replace(LOAD, width=0.8), arrow(place - push, place, 0.55 * self.unit))
        self.add(replace(LOAD_LINE, width=0.8), side_by_side(*places) - push)
        self.anchors[self.part] = complex((places[len(places) // 2] - push)[0, 0])

    def draw_moment(self, place: Array) -> None:
        self._swirl(place, np.sign(self._strength() * self.glyph.size), LOAD)

    def _swirl(self, place: Array, sense: Array, style: Style) -> None:
        arc = place + 1.5j * self.unit * np.exp(1j * sense * np.linspace(-2.1, 2.1, 22))
        self.add(replace(style, fill=None), arc[:, :-1])
        self.add(style, arrow(arc[:, -5:-4], arc[:, -1:], 0.7 * self.unit)[:, 1:])

    def draw_zone(self, *places: Array) -> None:
        self.add(ZONE, side_by_side(*places))
        self.anchors[self.part] = complex(places[len(places) // 2][0, 0])

    def draw_stop(self, place: Array) -> None:
        self.add(LOAD, place + self.unit * (0.12 * SQUARE.real + 0.7j * SQUARE.imag))

    def draw_other(self, *places: Array) -> None:
        self.add(OTHER, side_by_side(*places))
        for place in places:
            self.add(replace(DRIVE, fill=WHITE), place + 0.45 * self.unit * CIRCLE[:24:6])
