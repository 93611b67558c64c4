"""A heavy cable over a pulley or a saddle."""

from __future__ import annotations

import cmath
import math
from typing import Any

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables import shapes
from femstring_elements.cables.frame import RAMP, Frame, Vector, pair, plus
from femstring_elements.cables.hanging import Arc, Hanging


class Sheave(fp.Piece):
    """Entry i of ``via``, at the knot numbered ``knot``; with a radius, at that and the next.

    The cable on the rim keeps the strain that it was built with. The place where it leaves the rim turns with the next
    radius of cable, since the tangent alone would chase every ripple. An error there changes the length to third order.
    """

    def __init__(self, frame: Frame, lie: Hanging, i: int, knot: int) -> None:
        self.frame, self.builder, self.guide, self.arc, self.knot = (
            frame,
            frame.builder,
            lie.guides[i],
            lie.arcs[i],
            knot,
        )
        builder, guide, axle = self.builder, self.guide, frame.builder.marker(self.guide.point)
        self.knots = knot, knot + (self.arc is not None)
        self.sense, self.resistance = lie.senses[i], fp.ZERO
        self.swings = [builder.freedom("rim", rotation=True) for _ in range(2 if self.arc else 0)]
        self.passed = lie.stations[i][0] - frame.stations[knot]  # the length that has gone over it
        self.leads = -lie.lead(i, 0), lie.lead(i, 1)
        self.freedoms = list(self.swings)
        if self.arc:
            centre = builder.freedom("axle"), builder.freedom("axle")
            self.freedoms += centre
            self.passed = self.passed * (1 + self.arc.strain) + self.swings[0] * self.arc.radius
            self.wrap = (self.swings[1] - self.swings[0] + (self.arc.last - self.arc.first)) * self.sense
            self._carry(self.arc, centre)
        else:
            centre = self._node(0)
            self.wrap = self._bend(*(leg.at(np.array([s]))[1][0] for leg, s in _meeting(lie, i)))
        self.force = builder.constrain(centre[0] - axle.x), builder.constrain(centre[1] - axle.y)
        if guide.inertia:
            fp.lumped(builder, self.passed, mass=guide.inertia / guide.radius**2)
        if guide.friction or guide.efficiency < 1:
            slide = self.passed - self._carrier() * (self.sense * guide.radius)
            events = ("slip", "stick") if guide.friction else ("turn", "stop")
            self.resistance = builder.friction(slide, self._limit(), events=events)
        if self.sense:
            message = (
                f"it lifts off {guide.point}, so the run ends. Move that pulley, or leave out its wrap and radius."
            )
            builder.watch(self.wrap + 1e-6, "unwrap", terminal=True, message=message)
        builder.shared.setdefault(("sheaves", guide.point.part), []).append(self)

    def _node(self, side: int) -> Vector:
        """Where the cable meets it (0) or leaves it (1), from its centre as built."""
        node = self.frame.grid.joints[self.knots[side]]
        return plus(self.frame.node(node), self.frame.mesh.places[node] - self.guide.centre)

    def _bend(self, arriving: complex, leaving: complex) -> fp.Channel:
        """The angle of wrap round a point."""
        frame, built = self.frame, cmath.phase(leaving / arriving)
        built += 2 * math.pi * self.sense * (self.sense * built < -math.pi / 2)
        if not (self.sense or self.guide.friction):
            return fp.ZERO
        before, after = (frame.bearing(frame.end_slope(self.knot, k), t) for k, t in enumerate((arriving, leaving)))
        bend = after - before + built
        return (bend * self.sense if self.sense else fp.magnitude(self.builder, bend)) + 2 * math.pi * self.guide.turns

    def _spoke(self, arc: Arc, direction: float, swing: fp.Channel) -> Vector:
        """From the centre to the rim, where the cable's direction is ``direction`` + ``swing``."""
        spoke = -1j * arc.radius * cmath.exp(1j * direction)
        return plus(fp.turned(self.builder, pair(spoke), swing, small=False), spoke)

    def _carry(self, arc: Arc, centre: Vector) -> None:
        """Keep the two nodes on the rim, and give the cable between them its inertia and weight."""
        builder, frame, stretch = self.builder, self.frame, 1 + arc.strain
        self.spokes = [self._spoke(arc, *given) for given in zip((arc.first, arc.last), self.swings, strict=True)]
        for side, spoke in enumerate(self.spokes):
            for node, middle, arm in zip(self._node(side), centre, spoke, strict=True):
                builder.constrain(node - middle - arm)
        length = frame.stations[self.knot + 1] - frame.stations[self.knot]
        builder.constrain(length - self.wrap * (self.guide.radius / stretch))
        density, chord = frame.cable.mass_per_length, [last - first for first, last in zip(*self.spokes, strict=True)]
        for moving in (*centre, self.passed):
            builder.law(shapes.kinetic, [length, moving, moving], [density / 2])
        for across, middle in zip(chord, centre, strict=True):
            builder.law(shapes.kinetic, [across, middle, self.passed], [density / stretch])
        (wx, wy), (x, y) = pair(frame.weight), plus(centre, self.guide.centre - frame.origin)
        builder.weight(fp.product(builder, length, x * wx + y * wy), 1.0)
        builder.weight(chord[1] * wx - chord[0] * wy, arc.radius / stretch)

    def align(self, swung: list[float]) -> None:
        """Turn each spoke with the cable beside it, from the state of the mesh, in which they had ``swung``."""
        frame, mesh = self.frame, self.frame.mesh
        for side, (swing, knot, lead) in enumerate(zip(self.swings, self.knots, self.leads, strict=False)):
            node, (x, y) = frame.grid.joints[knot], frame.place(frame.eta(frame.stations[knot] + lead))
            rim, there = mesh.places[node], mesh.interpolate(mesh.places[frame.grid.nodes], mesh.knots[knot] + lead)
            line = plus((x - frame.node(node)[0], y - frame.node(node)[1]), frame.origin - rim)
            self.builder.constrain(frame.bearing(line, complex(there - rim)) - swing + swung[side])

    def bulge(self, eta: fp.Channel) -> Vector:
        """From the chord of the arc to the rim at η, and nothing off the sheave."""
        if self.arc is None:
            return fp.ZERO, fp.ZERO
        builder, share = self.builder, self.builder.curve(RAMP, eta - self.knot)
        rim = self._spoke(self.arc, self.arc.first, self.swings[0] + fp.product(builder, share, self.wrap) * self.sense)
        x, y = (on - a - fp.product(builder, share, b - a) for on, a, b in zip(rim, *self.spokes, strict=True))
        return x, y

    def _carrier(self) -> fp.Channel:
        """The rotation of whatever the axle is fixed in."""
        point = self.guide.point
        while hasattr(point.part, "efficiency"):
            point = fp.to_point(point.part.point)  # type: ignore[union-attr]
        piece = self.builder.piece(point.part) if self.arc and point.part else None
        return (piece.rotation(point.where) if piece and piece.turns else None) or fp.ZERO

    def _limit(self) -> fp.Channel:
        """Tensions in the ratio R differ by (R - 1) / (R + 1) times their sum, of which ρ v² each does not press."""
        builder, frame, guide = self.builder, self.frame, self.guide
        total = frame.end_tension(self.knots[0], 0) + frame.end_tension(self.knots[1], 1)
        speed = builder.observe(self.passed, 1)
        pressing = total - fp.product(builder, speed, speed) * (2 * frame.cable.mass_per_length)
        if not self.arc:  # The force on s includes the elastic energy that the cable carries over.
            pressing = fp.product(builder, pressing, total / (2 * frame.cable.EA) + 1.0)
        pressing = (pressing + fp.magnitude(builder, pressing)) / 2
        if guide.friction:
            return fp.product(builder, pressing, builder.map(shapes.capstan, [self.wrap], [guide.friction]))
        return pressing * ((1 - guide.efficiency) / (1 + guide.efficiency))

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        if self.arc is None:
            return None
        return self.passed / self.arc.radius if self.guide.friction is None else self._carrier()

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if quantity == "force":
            return fp.Reading.vector(*self.force)
        return fp.Reading.scalar(self.resistance * (self.sense * self.guide.radius)) if quantity == "torque" else None


def _meeting(lie: Hanging, i: int) -> list[tuple[Any, float]]:
    """The spans on either side of guide i, each with the s of its end there."""
    return [(lie.spans[i], lie.spans[i].length), (lie.spans[i + 1], 0.0)]
