"""A sheave on a point."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar

import numpy as np

from femstring import plugin as fp

SHEAVE = "sheave"
"""The ``detail`` of the claim of a cord that runs over a pulley, rather than ending at its axle."""


class Pulley(fp.Centred):
    """A sheave on ``point``. Each listing in a path is a sheave of its own, and they share the axle.

    As it turns, the tension on the load's side is ``efficiency`` times that on the hauled side. ``friction`` locks it
    to whatever carries it, and the cord slips once the tensions differ by the factor exp(friction · angle of wrap).
    ``wrap`` is the sense in which the path goes round it, and ``turns`` adds whole turns to the angle of wrap.
    As a point it is its axle, its `rotation` is the sheave's, and its `force` is what it exerts on the axle.
    """

    point: fp.PointLike = fp.point()
    _: KW_ONLY
    radius: float = fp.number("m", minimum=0, default=0.0)
    inertia: float = fp.number("kg*m**2", minimum=0, default=0.0)
    efficiency: float = fp.number("", above=0, maximum=1, default=1.0)
    friction: float | None = fp.number("", minimum=0, default=None)
    wrap: str | None = fp.choice("clockwise", "anticlockwise", default=None)
    turns: int = fp.integer(minimum=0, default=0)

    implicit: ClassVar[bool] = True

    def validate(self) -> None:
        for name, given in (("inertia", self.inertia), ("efficiency", self.efficiency < 1)):
            if given and self.friction is not None:
                raise self.fault(f"friction locks it, so its {name} would do nothing. Leave one of them out.", name)
        if self.inertia and not self.radius:
            raise self.fault("it has inertia but no radius, so it would spin infinitely fast. Give radius.", "inertia")

    def forward(self, claim: fp.Claim) -> Iterable[fp.Claim]:
        return [replace(claim, point=fp.to_point(self.point))]

    def build(self, builder: fp.Builder) -> fp.Piece:
        if not any(claim.detail == SHEAVE for claim in builder.claims()) and not any(
            isinstance(part, fp.Member) and self in part.uses() for part in builder.parts
        ):
            raise self.fault("nothing runs over it. List it inside the path of a Cord, or in the via of a Cable.")
        return PulleyPiece(builder, self)

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph("pulley", (fp.to_point(self.point),), size=self.radius)]


class PulleyPiece(fp.Piece):
    """Sums what runs over the pulley.

    Each cord or cable appends one piece for each sheave to ``builder.shared["sheaves", pulley]``. That piece offers
    the readings "force" and "torque" on the axle, and the sheave's `rotation`, as far as it knows them.
    """

    turns = False

    def __init__(self, builder: fp.Builder, pulley: Pulley) -> None:
        self.builder, self.pulley = builder, pulley
        self.sheaves: list[fp.Piece] = builder.shared.setdefault(("sheaves", pulley), [])

    def marker(self, where: Any) -> fp.Marker | None:
        return self.builder.marker(self.pulley.point) if where is None else None

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        return self.sheaves[0].rotation(None) if len(self.sheaves) == 1 else None

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        readings = [reading for sheave in self.sheaves if (reading := sheave.reading(quantity, None, None))]
        whole = readings and len(readings) == len(self.sheaves)
        return fp.Reading.joined(readings, lambda *values: np.sum(values, axis=0)) if whole else None
