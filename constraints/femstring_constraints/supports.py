"""Supports and prescribed motion. `force` and `torque` are what each exerts on the structure."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, replace
from typing import ClassVar

from femstring import plugin as fp
from femstring_constraints.common import exerts, reaction, refuse_ground, unit


class Support(fp.Part):
    """Holds a point to the ground. On a travelling point it slides along, and holds the member under it."""

    point: fp.PointLike = fp.point(role="support")

    structural: ClassVar[bool] = True

    def validate(self) -> None:
        refuse_ground(self, self.point)

    def _slides(self) -> list[fp.Pair]:
        """The unit directions in which it lets the point move."""
        return []

    def claims(self) -> Iterable[fp.Claim]:
        return [replace(claim, detail=tuple(self._slides())) for claim in super().claims()]

    def _displacement(self, builder: fp.Builder) -> tuple[fp.Channel, fp.Channel]:
        marker = builder.marker(self.point)
        return marker.x - marker.travel[0], marker.y - marker.travel[1]

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph(type(self).__name__.lower(), (fp.to_point(self.point),), getattr(self, "along", None))]


class Pin(Support):
    """Holds a point in place, leaving it free to turn."""

    def build(self, builder: fp.Builder) -> fp.Piece:
        x, y = self._displacement(builder)
        return exerts(reaction(builder, x), reaction(builder, y))


class Clamp(Support):
    """Holds a point in place, and keeps it from turning."""

    def build(self, builder: fp.Builder) -> fp.Piece:
        x, y = self._displacement(builder)
        return exerts(reaction(builder, x), reaction(builder, y), reaction(builder, builder.rotation(self.point)))


class Roller(Support):
    """Lets a point move only ``along`` a line, against Coulomb ``friction``. On a body it is a block on an incline."""

    _: KW_ONLY
    along: fp.Pair = fp.pair("", default=(1, 0))
    friction: float = fp.number("", minimum=0, default=0.0)

    def validate(self) -> None:
        super().validate()
        unit(self, "along")

    def _slides(self) -> list[fp.Pair]:
        return [unit(self, "along")]

    def build(self, builder: fp.Builder) -> fp.Piece:
        (x, y), (tx, ty) = self._displacement(builder), unit(self, "along")
        across, slide = y * tx - x * ty, x * tx + y * ty
        normal, grip = reaction(builder, across), fp.ZERO
        if self.friction and across.is_constant:
            raise self.fault(f"{self.point} can't press on it, so there is no friction. Leave the body's x and y free.")
        if self.friction and not slide.is_constant:
            grip = -builder.friction(slide, fp.magnitude(builder, normal) * self.friction)
        return exerts(grip * tx - normal * ty, grip * ty + normal * tx)


class Drive(Support):
    """Prescribes a point's displacement in ``x``, ``y`` or ``rotation``, each a function of time, or free if None."""

    _: KW_ONLY
    x: fp.FunctionLike | None = fp.function("m", of="s", default=None)
    y: fp.FunctionLike | None = fp.function("m", of="s", default=None)
    rotation: fp.FunctionLike | None = fp.function("rad", of="s", default=None)

    def validate(self) -> None:
        super().validate()
        if self.x is None and self.y is None and self.rotation is None:
            raise self.fault("it drives nothing. Give x, y or rotation.")

    def _slides(self) -> list[fp.Pair]:
        return [axis for axis, given in (((1.0, 0.0), self.x), ((0.0, 1.0), self.y)) if given is None]

    def build(self, builder: fp.Builder) -> fp.Piece:
        moves = [*self._displacement(builder), fp.ZERO if self.rotation is None else builder.rotation(self.point)]
        forces = []
        for name, move in zip(("x", "y", "rotation"), moves, strict=True):
            given = getattr(self, name)
            if given is not None and given != 0 and move.is_constant:
                raise self.fault(f"{self.point} is not free in {name}. Add that to the body's free.", name)
            if (
                builder.moving
                and isinstance(given, fp.Table)
                and given.kind in ("linear", "step")
                and len(given.x) > 400
            ):
                cause = "so its speed jumps at every row, and accelerations and forces leave those jolts out."
                fp.warn(f'{self}: {name} is a long {given.kind} table, {cause} Give the table kind="cubic".')
            if callable(given):
                forces.append(reaction(builder, move - builder.function(name), driven=True))
            else:
                forces.append(fp.ZERO if given is None else reaction(builder, move, given, driven=True))
        return exerts(*forces)
