"""A run in space that ends on a rim.

Two circles in different planes have no common tangent to write down. So the angle φ at which the run touches a rim is
a freedom, with no mass, which keeps the run square to the spoke. The rest is a straight run between two points, and
it takes up l + ρ₀ φ₀ - ρ₁ φ₁, as in the plane.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from femstring import plugin as fp
from femstring_constraints.cords.kernels import greatest, reciprocal, scaled
from femstring_constraints.cords.runs import StraightRun
from femstring_constraints.cords.spinning import rigid
from femstring_constraints.cords.tangents import Circle, common_tangent, outward

LEAST_SQUARE = 1e-150  # It keeps the direction of a run of no length finite.


class Rim(NamedTuple):
    """A point of a path in a model. In space, a sheave's ``axis`` is fixed in the frame of its ``block``."""

    centre: fp.Marker
    radius: float
    sense: int
    axis: fp.Coordinates = ()
    block: fp.Frame | None = None

    @property
    def signed_radius(self) -> float:
        return self.sense * self.radius

    @property
    def circle(self) -> Circle:
        return Circle(self.centre.origin, self.signed_radius, self.axis)

    @property
    def moves(self) -> bool:
        return not (self.centre.move.is_constant and (self.block is None or self.block.angles.is_constant))

    def direction(self, builder: fp.Builder, built: fp.Coordinates) -> fp.Vector:
        """Where a direction that is fixed in its block points now."""
        assert self.block is not None
        return rigid(builder, self.block).direction(builder, built)


@fp.shape
def _off_square(p: fp.Floats, x: fp.Floats, g: fp.Floats, H: fp.Floats) -> float:
    """The angle of the line (x₀, x₁), less x₂, to the nearest half turn: the ends of a run may just have passed."""
    per_square = 1.0 / max(x[0] * x[0] + x[1] * x[1], LEAST_SQUARE)
    g[0] = -x[1] * per_square
    g[1] = x[0] * per_square
    g[2] = -1.0
    H[0, 0] = -2 * g[0] * g[1]
    H[1, 1] = 2 * g[0] * g[1]
    H[0, 1] = H[1, 0] = g[0] * g[0] - g[1] * g[1]
    angle = math.atan2(x[1], x[0]) - x[2]
    return float(angle - math.pi * math.floor(angle / math.pi + 0.5))


class _Touch:
    """Where a run touches a rim. It has gone round by ``angle`` from where it had this ``direction``."""

    def __init__(self, builder: fp.Builder, rim: Rim, direction: fp.Coordinates, *, moves: bool) -> None:
        self.builder = builder
        self.rim = rim
        self.angle = builder.freedom("angle on a rim", rotation=True) if moves else fp.ZERO
        spoke = outward(direction, rim.axis)
        self.ahead = rim.direction(builder, tuple(np.cross(rim.axis, spoke).tolist()))
        self.inward = -rim.direction(builder, spoke)
        less_cosine, self.sine = fp.turned(builder, (1.0, 0.0), self.angle, small=False)
        self.cosine = less_cosine + 1.0

        swing = scaled(builder, self.ahead, self.sine) - scaled(builder, self.inward, self.cosine) - spoke
        origin = np.add(rim.centre.origin, np.multiply(rim.signed_radius, spoke))
        self.marker = fp.Marker.of(tuple(origin.tolist()), rim.centre.move + swing * rim.signed_radius)

    def keep_square(self, line: fp.Vector) -> tuple[fp.Channel, fp.Channel]:
        """Returns the moment that this takes, and how far the run reaches along the tangent."""
        builder = self.builder
        ahead = fp.dot(builder, line, self.ahead)
        inward = fp.dot(builder, line, self.inward)
        moment = builder.constrain(builder.map(_off_square, [ahead, inward, self.angle]))
        return moment, fp.dot(builder, (ahead, inward), (self.cosine, self.sine))


class RimRun:
    """The `Run` between two points of a path in space, of which one at least has a sense."""

    def __init__(self, builder: fp.Builder, start: Rim, end: Rim) -> None:
        self.builder = builder
        self.rims = start, end
        self.swings = start.moves or end.moves
        direction = common_tangent(start.circle, end.circle).direction
        self._touches = [_Touch(builder, rim, direction, moves=self.swings) if rim.sense else None for rim in self.rims]
        first, last = (
            touch.marker if touch else rim.centre for touch, rim in zip(self._touches, self.rims, strict=True)
        )
        self._straight = StraightRun(builder, first, last)
        self.built = self._straight.built
        wound = self.turn_at(0) * start.signed_radius - self.turn_at(1) * end.signed_radius
        self.uptake = self._straight.uptake + wound

        self._moments: list[tuple[Rim, fp.Channel]] = []
        self._reaches: list[fp.Channel] = []
        for touch in self._touches:
            if touch and self.swings:
                moment, reach = touch.keep_square(last.position - first.position)
                self._moments.append((touch.rim, moment))
                self._reaches.append(reach)

    @property
    def length(self) -> fp.Channel:
        return self._straight.length

    def turn_at(self, which: int) -> fp.Channel:
        touch = self._touches[which]
        return touch.angle if touch else fp.ZERO

    def end(self, which: int) -> fp.Marker:
        return self._straight.end(which)

    def heading(self, which: int) -> fp.Vector:
        return self._straight.heading(which)

    def pull(self, which: int, tension: fp.Channel) -> fp.Vector:
        """A block that hangs on its cord hands any moment of its own to that, as a force across it."""
        builder = self.builder
        heading = self.heading(which)
        force = scaled(builder, heading, tension)
        for rim, moment in self._moments:
            size = fp.product(builder, moment, builder.map(reciprocal, [self.length]))
            force += scaled(builder, fp.cross(builder, rim.direction(builder, rim.axis), heading), size)
        return force

    def clearance(self) -> fp.Channel:
        """Falls below zero when its ends meet, or the sheaves at them touch."""
        if not self.swings:
            return self.length
        start, end = self.rims
        margins = [self._straight.clearance(), *self._reaches]
        if start.radius and end.radius:
            room = math.dist(start.centre.origin, end.centre.origin) - start.radius - end.radius
            margins.append(fp.stretch(self.builder, start.centre, end.centre) + room)
        return -self.builder.map(greatest, [-self.builder.observe(margin) for margin in margins])
