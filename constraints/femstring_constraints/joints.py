"""Rigid joints between two points. `force` and `torque` are what each exerts on b."""

from __future__ import annotations

from collections.abc import Iterable

from femstring import plugin as fp
from femstring_constraints.common import Connector, exerts, reaction


class Hinge(Connector):
    """Two points move together, keeping their offset as built, and turn freely."""

    def build(self, builder: fp.Builder) -> fp.Piece:
        a, b = builder.marker(self.a), builder.marker(self.b)
        if a.origin != b.origin:
            builder.resists("rotation")
        return exerts(reaction(builder, b.x - a.x), reaction(builder, b.y - a.y))

    def sketch(self) -> Iterable[fp.Glyph]:
        return self._glyph("hinge")


class Weld(Connector):
    """Two points move and turn together. Any offset between them is a rigid arm."""

    def build(self, builder: fp.Builder) -> fp.Piece:
        a, b = builder.marker(self.a), builder.marker(self.b)
        turn_a, turn_b = builder.rotation(self.a), builder.rotation(self.b)
        arm = b.origin[0] - a.origin[0], b.origin[1] - a.origin[1]
        x, y = fp.turned(builder, arm, turn_a, small=any(builder.piece(part).linear for part in self.uses()))
        return exerts(*(reaction(builder, gap) for gap in (b.x - a.x - x, b.y - a.y - y, turn_b - turn_a)))

    def sketch(self) -> Iterable[fp.Glyph]:
        return self._glyph("weld")


class Link(Connector):
    """A massless rod, which keeps two points at their distance as built. Its `tension` is negative when it pushes."""

    def build(self, builder: fp.Builder) -> fp.Piece:
        return self._pull(builder, builder.constrain(self._distance(builder, "Use a Hinge.")))

    def sketch(self) -> Iterable[fp.Glyph]:
        return self._glyph("link")
