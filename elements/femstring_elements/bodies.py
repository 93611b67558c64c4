"""Point masses and rigid bodies."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY
from typing import Any

from femstring import plugin as fp


class PointMass(fp.Centred):
    """A particle, which moves only in the coordinates that are ``free``. ``mass=0`` is allowed, and exact."""

    _: KW_ONLY
    mass: float = fp.number("kg", minimum=0)
    position: fp.Pair = fp.pair("m")
    free: Sequence[str] = fp.choices("x", "y", default=("x", "y"))

    def build(self, builder: fp.Builder) -> fp.Piece:
        return BodyPiece(builder, self)

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph("mass", (self.as_point(),), size=self.mass)]


class RigidBody(fp.Centred):
    """A body with ``inertia`` about its centre of mass, which is at ``position``. Its axes are turned by ``angle``.

    ``small_rotation`` makes its points linear in the angle, as vehicles on linear members want.
    """

    _: KW_ONLY
    mass: float = fp.number("kg", minimum=0)
    inertia: float = fp.number("kg*m**2", minimum=0)
    position: fp.Pair = fp.pair("m")
    angle: float = fp.number("rad", default=0.0)
    free: Sequence[str] = fp.choices("x", "y", "rotation", default=("x", "y", "rotation"))
    small_rotation: bool = fp.flag(default=False)

    def at(self, dx: float, dy: float) -> fp.Point:
        """The point fixed in the body at (dx, dy) from its centre, in its own axes."""
        offset = fp.checked(self, "dx", fp.to_number, dx, "m"), fp.checked(self, "dy", fp.to_number, dy, "m")
        return fp.Point(self, offset)

    def offset(self, where: fp.Pair | None) -> fp.Pair:
        """From the centre to one of its points, as built, in the axes of the plane."""
        (dx, dy), cosine, sine = where or (0.0, 0.0), math.cos(self.angle), math.sin(self.angle)
        return dx * cosine - dy * sine, dx * sine + dy * cosine

    def build(self, builder: fp.Builder) -> fp.Piece:
        return BodyPiece(builder, self)

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph("body", (self.as_point(),))]


class BodyPiece(fp.Piece):
    def __init__(self, builder: fp.Builder, body: PointMass | RigidBody) -> None:
        self.builder, self.body = builder, body
        self.turns = isinstance(body, RigidBody)
        self.linear = isinstance(body, RigidBody) and body.small_rotation
        self.carriers = [claim for claim in builder.claims() if claim.role == "carry"]
        # A contact that carries the body frees it along the member, so that the force for that can enter the member.
        moved = {axis for claim in self.carriers for axis in claim.detail.part.axes()}
        self.channels = []
        for axis, gravity in zip(("x", "y", "rotation"), (*builder.gravity, 0.0), strict=True):
            channel = fp.ZERO
            if axis in body.free or axis in moved:
                channel = builder.freedom(axis, rotation=axis == "rotation")
                builder.matrices(list(channel.terms), mass=body.inertia if axis == "rotation" else body.mass)  # type: ignore[union-attr]
                builder.weight(channel, body.mass * gravity)
            self.channels.append(channel)

    def marker(self, where: Any) -> fp.Marker | None:
        body, (x, y, angle), (dx, dy) = self.body, self.channels, (0.0, 0.0)
        if isinstance(where, tuple) and isinstance(body, RigidBody):
            dx, dy = body.offset(where)
            by_x, by_y = fp.turned(self.builder, (dx, dy), angle, small=body.small_rotation)
            x, y = x + by_x, y + by_y
        elif where is not None:
            return None
        travel = self.builder.marker(self.carriers[0].detail).travel if self.carriers else (fp.ZERO, fp.ZERO)
        station = self.builder.marker(self.carriers[0].detail).station if len(self.carriers) == 1 else None
        return fp.Marker((body.position[0] + dx, body.position[1] + dy), x, y, travel, station)

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        return self.channels[2] if self.turns else None

    def held(self) -> Sequence[fp.Channel]:
        return self.channels

    def impose(self, start: fp.Start, quantity: str, value: Any) -> bool:
        turning = quantity in ("rotation", "angular_velocity")
        if turning and not self.turns:
            return False
        state, given = (
            (start.x, start.x_given) if quantity in ("displacement", "rotation") else (start.v, start.v_given)
        )
        for i, amount in [(2, value)] if turning else enumerate(value):
            for slot in self.channels[i].terms:
                state[slot], given[slot] = amount, True
            if amount and self.channels[i].is_constant:
                axis = ("x", "y", "rotation")[i]
                raise self.body.fault(f"Initial gives it a {quantity} in {axis}, which is not free. Add that to free.")
        return True
