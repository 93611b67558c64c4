"""Springs and dampers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY

from femstring import plugin as fp
from femstring_constraints.common import Connector, exerts, unit


class Spring(Connector):
    """Its tension is ``preload`` + ``stiffness`` × stretch + ``damping`` × its rate, and pulls a along -d.

    d points from b to a, or is the fixed ``direction``, with stretch (u_a - u_b)·d. `force` is what it exerts on b.
    """

    _: KW_ONLY
    stiffness: float = fp.number("N/m", minimum=0)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)
    direction: fp.Pair | None = fp.pair("", default=None)
    preload: float = fp.number("N", default=0.0)

    def validate(self) -> None:
        super().validate()
        if self.direction is not None:
            unit(self, "direction")

    def build(self, builder: fp.Builder) -> fp.Piece:
        a, b = builder.marker(self.a), builder.marker(self.b)
        if self.direction is None:
            stretch = self._distance(builder, "Give direction, such as (0, 1).")
            self._refuse_left_behind(builder, a, b)
        else:
            dx, dy = unit(self, "direction")
            builder.resists("rotation")  # Its direction is fixed in the ground.
            stretch = a.along((dx, dy)) - b.along((dx, dy))
        tension = fp.lumped(builder, stretch, damping=self.damping, stiffness=self.stiffness, preload=self.preload)
        if self.stiffness:
            builder.elastic(stretch)
        if self.direction is None:
            return self._pull(builder, tension)
        return fp.Reports(tension=fp.Reading.scalar(tension), force=fp.Reading.vector(tension * dx, tension * dy))

    def _refuse_left_behind(self, builder: fp.Builder, a: fp.Marker, b: fp.Marker) -> None:
        """A body that is not free along a travel stays put, while the spring from its wheel tilts ever flatter."""
        for moving, other, point in ((a, b, self.b), (b, a, self.a)):
            locked = [
                not go.is_constant and at.is_constant for go, at in zip(moving.travel, (other.x, other.y), strict=True)
            ]
            if any(locked) and isinstance(fp.to_point(point).part, fp.Centred):
                cause = f"one end travels, but {point} is not free to follow, so the spring would tilt."
                raise self.fault(f"{cause} Give direction, such as (0, 1).", "direction")

    def sketch(self) -> Iterable[fp.Glyph]:
        return self._glyph("spring", self.direction)


class TorsionSpring(Connector):
    """Resists the turning of a against b, with ``stiffness`` × twist + ``damping`` × its rate. `torque` acts on b."""

    _: KW_ONLY
    stiffness: float = fp.number("N*m/rad", minimum=0)
    damping: float = fp.number("N*m*s/rad", minimum=0, default=0.0)

    def build(self, builder: fp.Builder) -> fp.Piece:
        twist = builder.rotation(self.a) - builder.rotation(self.b)
        if self.stiffness:
            builder.elastic(twist)
        return exerts(0.0, 0.0, fp.lumped(builder, twist, damping=self.damping, stiffness=self.stiffness))

    def sketch(self) -> Iterable[fp.Glyph]:
        return self._glyph("torsion")
