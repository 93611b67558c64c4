"""Where every glyph of a system is, in some rows of a result, and how large its symbols should be."""

from __future__ import annotations

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from femstring.core.arrays import Array, Ints
from femstring.core.description.parts import Centred, Glyph, Member, Part, Way
from femstring.core.description.points import Point
from femstring.core.description.travel import Travel
from femstring.core.errors import ModelError
from femstring.files.results.series import extent_of
from femstring.pictures.chart import bounds
from femstring.pictures.reading import Reader, in_plane

LOADS = ("force", "moment", "line_load")
WHEEL = 0.55  # The radius of a wheel, in symbol units.


@dataclass(frozen=True)
class Track:
    """Some points in each row: they are drawn at ``base`` + Re(factor × ``move``), where ``move`` ends in (x, y)."""

    base: Array
    move: Array
    is_known: bool = True  # If not, the result did not keep it, and it stays as built.


class Survey:
    """Reads a result once, for any number of poses."""

    def __init__(self, reader: Reader, rows: Ints, stations: int = 101) -> None:
        self.reader, self.rows = reader, rows
        self.glyphs = [(part, self._spread(glyph)) for part in reader.parts for glyph in _glyphs(part, reader)]
        if reader.result.axis == "mode":
            self.glyphs = [(part, glyph) for part, glyph in self.glyphs if glyph.kind not in LOADS]
        self.glyphs += [(at.part, Glyph("probe", (at,))) for at in reader.result.record or () if _is_probe(at)]  # type: ignore[misc, union-attr, arg-type]
        self.lines: dict[Part, Track] = {}
        self.tracks: dict[Point, Track] = {}
        for part, glyph in self.glyphs:
            if glyph.kind == "member" and isinstance(part, Way):
                self.lines[part] = self._line(part, reader.share(part, stations))
            for point in glyph.points:
                if point not in self.tracks and (track := self._track(point)):
                    self.tracks[point] = track
        self.is_whole = all(track.is_known for track in self.lines.values())
        self.glyphs = [item for item in self.glyphs if all(point in self.tracks for point in item[1].points)]
        bodies = [glyph.points[0] for _, glyph in self.glyphs if glyph.kind == "body"]
        self.turns = {at: turn[rows] for at in bodies if (turn := reader.maybe("rotation", at)) is not None}

        fixed = [track.base[:1] for point, track in self.tracks.items() if not self.travels(point)]
        fixed += [track.base[:1] for track in self.lines.values()]
        self.low, self.high = bounds(fixed or [track.base for track in self.tracks.values()])
        moved = [] if reader.is_linear else [self._true(at) for at in self.tracks if not self.travels(at)]
        low, high = bounds([np.array([self.low, self.high]), *moved])
        self.size = max((high - low).real, 1.5 * (high - low).imag) or 1.0
        crowd = sum(glyph.kind in ("mass", "body") and not self.travels(glyph.points[0]) for _, glyph in self.glyphs)
        self.unit = self.size / 52 * min(1.0, max(0.3, math.sqrt(12 / max(crowd, 1))))
        """The length by which symbols are measured."""

    def _true(self, point: Point) -> Array:
        return self.tracks[point].base + in_plane(self.tracks[point].move)

    def _spread(self, glyph: Glyph) -> Glyph:
        """A glyph that covers a stretch of a member gets points all along it."""
        way = glyph.points[0].part if glyph.kind in ("line_load", "zone") else None
        if not isinstance(way, Way):
            return glyph
        try:
            extent = extent_of(self.reader.result, way)
        except ModelError:
            extent = extent_of(self._built.result, way)
        low, high = (min(point.where, extent) for point in glyph.points)  # type: ignore[type-var]
        count = max(3, round(self.reader.share(way, 21) * abs(high - low) / extent))  # type: ignore[operator]
        return replace(glyph, points=tuple(map(way.at, np.linspace(low, high, count).tolist())))  # type: ignore[arg-type]

    @cached_property
    def _built(self) -> Reader:
        from femstring.pictures.built import AsBuilt

        return Reader(AsBuilt(self.reader.result.system))

    def _from(self, position: Array, move: Array) -> Track:
        return Track(in_plane(position if self.reader.is_linear else position - move), move)

    def _still(self, position: Array) -> Track:
        base = np.repeat(in_plane(position), len(self.rows), axis=0)
        return Track(base, np.zeros((*base.shape, 2)), is_known=False)

    def _line(self, way: Way, count: int) -> Track:
        with suppress(ModelError):
            return self._from(*self.reader.along(way, ("position", "displacement"), self.rows, count)[1:])
        return self._still(self._built.along(way, ("position",), np.zeros(1, np.int64), count)[1])

    def _track(self, point: Point) -> Track | None:
        if point.part is None:
            return replace(self._still(np.array([point.where])), is_known=True)
        position, move = (self.reader.maybe(name, point) for name in ("position", "displacement"))
        if position is not None:
            return self._from(position[self.rows], (0 * position if move is None else move)[self.rows])
        if self.travels(point) or (position := self._built.maybe("position", point)) is None:
            return None
        return self._still(position)

    @cached_property
    def _travellers(self) -> set[Part | None]:
        parts = self.reader.parts
        found = [part for part in parts if any(isinstance(value, Travel) for value in part.arguments.values())]
        found += [c.point.part for part in parts for c in part.claims() if c.role == "carry" and c.point.part]
        for part in found:
            found += part.components()
        return set(found)

    def travels(self, point: Point) -> bool:
        """Whether a prescribed travel carries it, perhaps far beyond the structure."""
        return isinstance(point.where, Travel) or point.part in self._travellers

    @cached_property
    def lifts(self) -> dict[Part | None, complex]:
        """How far each body is drawn from its place, so that a spring too short to be seen has room."""
        ties = defaultdict(list)
        for _, glyph in self.glyphs:
            if glyph.kind == "wheel" or (glyph.kind == "spring" and glyph.vector):
                for near, far in (glyph.points, glyph.points[::-1]):
                    ties[near.part].append((near, far, glyph))
        queue = [part for part in ties if part is not None and not _is_body(part)]
        lifts: dict[Part | None, complex] = dict.fromkeys(queue, 0j)
        waiting = iter(list(ties))
        while queue or (queue := [part for part in [next((p for p in waiting if p and p not in lifts), None)] if part]):
            part = queue.pop(0)
            lifts.setdefault(part, 0j)
            for near, far, glyph in ties[part]:
                if far.part is not None and far.part not in lifts:
                    lifts[far.part] = lifts[part] + self.room(near, far, glyph)
                    queue.append(far.part)
        return lifts

    def room(self, near: Point, far: Point, glyph: Glyph, sense: int = 1) -> complex:
        """How far the end ``far`` of a spring must move for the spring to be seen: up, or with ``sense`` -1 down."""
        direction = complex(*glyph.vector) if glyph.vector else 1j
        direction /= abs(direction) * sense * (1 if (direction.imag, direction.real) > (0, 0) else -1)
        gap = ((self.tracks[far].base[0] - self.tracks[near].base[0]) / direction).real
        least = self.unit * (WHEEL if glyph.kind == "wheel" else 3.4)
        return 0j if abs(gap) > 0.8 * least else complex(direction * ((least if gap > -1e-9 * least else -least) - gap))

    def reach(self, rows: Ints | slice) -> tuple[float, complex]:
        """The largest movement in some of the survey's rows, and the phase that makes its largest part positive."""
        moves = [track.move[rows].ravel() for track in (*self.lines.values(), *self.tracks.values())]
        moves += [0.25 * self.size * turn[rows] for turn in self.turns.values()]
        every = np.concatenate([np.zeros(1), *moves])
        largest = every[np.argmax(abs(every) >= (1 - 1e-6) * abs(every).max())]
        return float(abs(largest)), complex(abs(largest) / largest) if largest else 1.0

    def largest_move(self) -> float:
        """The largest displacement of anything drawn."""
        tracks = (*self.lines.values(), *self.tracks.values())
        return max((float(np.linalg.norm(track.move, axis=-1).max()) for track in tracks), default=0.0)

    def safe_factor(self, rows: Ints | slice) -> float:
        """The magnification beyond which some spring would be drawn inside out."""
        limit = math.inf
        for _, glyph in self.glyphs:
            if glyph.kind == "spring" and all(point.part is not None for point in glyph.points):
                (a, b), lifts = (
                    (self.tracks[at] for at in glyph.points),
                    [self.lifts.get(p.part, 0) for p in glyph.points],
                )
                if line := a.base[0] - b.base[0] + lifts[0] - lifts[1]:
                    stretch = (a.move[rows] - b.move[rows]) @ [line.real, line.imag] / abs(line) ** 2
                    worst = (abs(stretch) if self.reader.is_linear else -stretch).max()
                    limit = min(limit, 0.6 / worst) if worst > 0 else limit
        return limit


@dataclass(frozen=True)
class Pose:
    """The frames of a drawing: frame i shows the survey's row ``rows[i]``, its movement times ``factors[i]``."""

    survey: Survey
    rows: Ints
    factors: Array

    def _drawn(self, track: Track) -> Array:
        move = track.move[self.rows]
        return track.base[self.rows] + in_plane(move * self.factors.reshape(-1, *[1] * (move.ndim - 1)))

    def at(self, point: Point) -> Array:
        """With shape (frames, 1)."""
        return self._drawn(self.survey.tracks[point])[:, None] + self.survey.lifts.get(point.part, 0j)

    def line(self, member: Part) -> Array:
        """With shape (frames, stations)."""
        return self._drawn(self.survey.lines[member])

    def turn(self, centre: Point) -> Array:
        """A body's axis as a complex number, with shape (frames, 1)."""
        turn = self.survey.turns.get(centre, np.zeros(len(self.survey.rows)))[self.rows] * self.factors
        built = centre.part.arguments.get("angle", 0.0) if centre.part else 0.0
        return np.exp(1j * (built + turn.real))[:, None]  # type: ignore[no-any-return]


def _is_body(part: Part) -> bool:
    return isinstance(part, Centred) and not part.uses()


def _is_probe(item: Point | Part) -> bool:
    return isinstance(item, Point) and isinstance(item.part, Way)


def _glyphs(part: Part, reader: Reader) -> list[Glyph]:
    """A part that has no sketch is still shown where it acts, unless it is the inner working of another."""
    is_inner = part.implicit or part in reader.names.hidden
    if (glyphs := list(part.sketch())) or is_inner or any(True for _ in part.components()):
        return [glyph for glyph in glyphs if glyph.points]
    points = [part.as_point()] if isinstance(part, Centred) else [claim.point for claim in part.claims()]
    return [Glyph("other", tuple(points))] if points and not isinstance(part, Member) else []
