"""A trolley that runs freely on a cable, and what slows it. Forces along the cable do work on its s."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from femstring import plugin as fp


class Trolley(fp.Centred):
    """A mass that runs freely on ``cable``. `force` is what it exerts on the cable.

    The run ends, with an event, when it reaches an anchor, a pulley or another mass.

    - ``mass`` [kg]: its own. A load that swings is a body on a `Link` or a `Cord` from it.
    - ``start`` [m]: its first s.
    - ``speed`` [m/s]: the rate of its s at the first instant, positive toward the cable's end.
    - ``friction``: rolling resistance, as a share of the force with which it and its load press on the cable.
    - ``drag`` [kg/m]: still air resists with ``drag`` × v².
    - ``drive`` [N]: a function of time, the traction of its wheels on the cable, positive toward greater s.
    """

    cable: fp.Member = fp.part_of(fp.Member)
    _: KW_ONLY
    mass: float = fp.number("kg", above=0)
    start: float = fp.number("m", minimum=0)
    speed: float = fp.number("m/s", default=0.0)
    friction: float = fp.number("", minimum=0, default=0.0)
    drag: float = fp.number("kg/m", minimum=0, default=0.0)
    drive: fp.FunctionLike = fp.function("N", of="s", default=0.0)

    def validate(self) -> None:
        _place(self, self.cable, "start", self.start)

    def claims(self) -> Iterable[fp.Claim]:
        return [fp.Claim(self.cable.at(self.start), self, "run", self.speed)]

    def build(self, builder: fp.Builder) -> fp.Piece:
        return TrolleyPiece(builder, self)

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph("mass", (self.as_point(),), size=self.mass)]


def _place(part: fp.Part, cable: fp.Member, name: str, s: float, length: float | None = None) -> None:
    length = cable.extent if length is None else length
    if s > length * (1 + 1e-12):
        raise part.fault(f"{name} is at s = {s:g}, which is off {cable}. Give an s from 0 to {length:.15g}.", name)


@fp.law
def _air(
    p: fp.Floats,
    x: fp.Floats,
    v: fp.Floats,
    a: fp.Floats,
    r: fp.Floats,
    K: fp.Floats,
    C: fp.Floats,
    M: fp.Floats,
    e: fp.Floats,
) -> None:
    """The drag p₀ |v| v on a point."""
    speed = math.sqrt(v[0] * v[0] + v[1] * v[1])
    for i in range(2 if speed else 0):
        r[i] = p[0] * speed * v[i]
        for j in range(2):
            C[i, j] = p[0] * (v[i] * v[j] / speed + speed * (i == j))
    e[2] += p[0] * speed**3


class TrolleyPiece(fp.Piece):
    """It has freedoms of its own, tied to the cable's node, so that the force between the two is known."""

    turns = False

    def __init__(self, builder: fp.Builder, trolley: Trolley) -> None:
        self.builder, self.trolley, self.cable = builder, trolley, builder.piece(trolley.cable)
        under = self.cable.marker(trolley)
        if under is None or under.station is None:
            remedy = "Use a Cable, or a MovingMass with a Travel."
            raise trolley.fault(f"nothing can run freely on {trolley.cable}. {remedy}", "cable")
        self.under, self.station = under, under.station
        self.moves = builder.freedom("x"), builder.freedom("y")
        for move, gravity in zip(self.moves, builder.gravity, strict=True):
            builder.matrices(list(move.terms), mass=trolley.mass)
            builder.weight(move, trolley.mass * gravity)
        self.force = builder.constrain(self.moves[0] - under.x), builder.constrain(self.moves[1] - under.y)
        if trolley.drag:
            builder.law(_air, self.moves, [trolley.drag])
        self.drive = builder.function("drive")
        if trolley.drive:
            builder.force(self.station, self.drive)
        brakes = [claim.by for claim in builder.claims() if isinstance(claim.by, Brake)]
        self.braking = [brake for brake in brakes if brake.between[0] <= self.place_soon() <= brake.between[1]]
        self.limit = self._rolling() + sum(brake.force for brake in self.braking)
        self.resistance = fp.ZERO
        if trolley.friction or any(brake.force for brake in self.braking):
            self.resistance = builder.friction(self.station, self.limit, events=("roll", "stall"))

    def place_soon(self) -> float:
        """Its s, or at the edge of a zone, a hair further the way that it is going."""
        state = self.builder.setting.previous
        old: Any = state.model.pieces.get(self.trolley) if state else None
        s = state.value(old.station) if state and old else self.trolley.start
        speed = state.value(old.station, 1) if state and old else 0.0
        return s + self.hair * float(np.sign(speed or self.trolley.speed))

    @property
    def length(self) -> float:
        end = self.builder.marker(self.trolley.cable.end).station
        return end.constant if end else self.trolley.cable.extent

    @property
    def hair(self) -> float:
        return 1e-8 * self.length

    def _rolling(self) -> fp.Channel:
        if not self.trolley.friction:
            return fp.ZERO
        builder, (tx, ty), (fx, fy) = self.builder, self.heading(None) or (1.0, 0.0), self.force
        return fp.magnitude(builder, fp.product(builder, fy, tx) - fp.product(builder, fx, ty)) * self.trolley.friction

    def marker(self, where: Any) -> fp.Marker | None:
        return fp.Marker(self.under.origin, *self.moves, station=self.station) if where is None else None

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        return self.cable.rotation(self.trolley, side)

    def heading(self, where: Any) -> tuple[fp.Scalar, fp.Scalar] | None:
        return self.cable.heading(self.trolley)

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if quantity == "force":
            return fp.Reading.vector(*self.force)
        if quantity == "driving_force":
            return fp.Reading.scalar(self.drive)
        return self.cable.reading(quantity, self.trolley, side)

    def along(self, force: fp.Reading) -> fp.Reports:
        """The readings of a part that pushes it back along the cable with this force."""
        heading = fp.Reading.vector(*self.heading(None) or (1.0, 0.0))
        return fp.Reports(force=fp.Reading.joined([force, heading], lambda size, line: -size[:, None] * line))

    def held(self) -> Sequence[fp.Channel]:
        return [fp.Channel(self.station.terms)]

    def start(self, start: fp.Start) -> None:
        for own, node in zip(self.moves, (self.under.x, self.under.y), strict=True):
            start.v[list(own.terms)] = sum(weight * start.v[slot] for slot, weight in node.terms.items())


class Brake(fp.Part):
    """Slows ``trolley`` in a zone, either way. `force` is what it exerts on the trolley, against the cable.

    - ``between`` [m]: the values of s at which the zone begins and ends, the smaller first.
    - ``force`` [N]: the size of a dry friction, which can also hold the trolley still.
    - ``damping`` [N·s/m]: it resists with this times the rate of s.
    """

    trolley: Trolley = fp.part_of(Trolley)
    _: KW_ONLY
    between: fp.Pair = fp.pair("m")
    force: float = fp.number("N", minimum=0, default=0.0)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)

    def validate(self) -> None:
        if not 0 <= self.between[0] < self.between[1]:
            raise self.fault(f"between is {self.between}. Give two values of s, the smaller first.", "between")
        _place(self, self.trolley.cable, "between", self.between[0])
        if not (self.force or self.damping):
            raise self.fault("it has neither force nor damping, so it would do nothing. Give one or both.", "force")

    def claims(self) -> Iterable[fp.Claim]:
        return [fp.Claim(self.trolley.as_point(), self, "load")]

    def build(self, builder: fp.Builder) -> fp.Piece:
        piece: Any = builder.piece(self.trolley)
        _place(self, self.trolley.cable, "between", self.between[0], piece.length)
        (low, high), s, is_on = self.between, piece.station, self in piece.braking
        margins = [s - low, high - s] if is_on else [low - s if piece.place_soon() < low else s - high]
        for margin in margins if builder.moving else ():
            builder.watch(margin + 2 * piece.hair, "leave" if is_on else "enter", rebuild=True)
        viscous = fp.lumped(builder, s, damping=self.damping * is_on)

        def total(viscous: fp.Series, dry: fp.Series, limit: fp.Series) -> fp.Floats:
            return viscous.x + dry.x * (self.force / limit.x if is_on and self.force else 0.0)

        reports: fp.Piece = piece.along(fp.Reading([viscous, piece.resistance, piece.limit], total))
        return reports

    def sketch(self) -> Iterable[fp.Glyph]:
        cable = self.trolley.cable
        return [fp.Glyph("zone", tuple(cable.at(min(s, cable.extent)) for s in self.between))]


class EndStop(fp.Part):
    """A buffer on the cable of ``trolley``. It never pulls. `force` is what it exerts on the trolley.

    - ``at`` [m]: the s at which the trolley meets it, from the side on which it starts.
    - ``stiffness`` [N/m], ``damping`` [N·s/m]: it pushes back with these times its compression and the rate of that.
    """

    trolley: Trolley = fp.part_of(Trolley)
    _: KW_ONLY
    at: float = fp.number("m", minimum=0)
    stiffness: float = fp.number("N/m", above=0)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)

    def validate(self) -> None:
        _place(self, self.trolley.cable, "at", self.at)

    def build(self, builder: fp.Builder) -> fp.Piece:
        piece: Any = builder.piece(self.trolley)
        _place(self, self.trolley.cable, "at", self.at, piece.length)
        sense = math.copysign(1.0, self.at - self.trolley.start or self.at - piece.length / 2)
        push = builder.constrain(
            (piece.station - self.at) * sense,
            stiffness=self.stiffness,
            damping=self.damping,
            one_sided=True,
            events=("rebound", "contact"),
        )
        if builder.moving:
            builder.resolve(2 * math.pi * math.sqrt(self.trolley.mass / self.stiffness) * 4, "spring")
        reports: fp.Piece = piece.along(fp.Reading.scalar(push * sense))
        return reports

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph("stop", (self.trolley.cable.at(self.at),))]
