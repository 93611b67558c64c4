"""A cable, as its user describes it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY

from femstring import plugin as fp
from femstring_elements.cables.piece import CablePiece


class Cable(fp.Member):
    """An elastic cable that may deflect by any amount. Its tension is ``EA`` (ε + ``damping_time`` dε/dt).

    ε is the stretch per unstretched length, less ``thermal_strain``, a function of time. With no bending stiffness
    ``EI`` it goes slack rather than carry compression. Air resists with ``drag`` × v² per length, across the cable.

    At most one of unstretched ``length``, midspan ``sag`` below the chord and horizontal ``tension`` sets it up,
    hanging under its own weight, before any thermal strain. With none it is straight and unstressed.
    ``via`` lists the pulleys or points that it runs over. ``payout`` of time is the length that a winch at its start
    has let out; `start` is then the mouth of the winch. Each of its ``elements`` is of degree four.
    """

    _: KW_ONLY
    mass_per_length: float = fp.number("kg/m", above=0)
    EA: float = fp.number("N", above=0)
    length: float | None = fp.number("m", above=0, default=None)
    sag: float | None = fp.number("m", above=0, default=None)
    tension: float | None = fp.number("N", above=0, default=None)
    EI: float = fp.number("N*m**2", minimum=0, default=0.0)
    via: Sequence[fp.PointLike] = fp.point_list(default=())
    payout: fp.FunctionLike | None = fp.function("m", of="s", default=None)
    elements: int | None = fp.integer(default=None)
    self_weight: bool = fp.flag(default=True)
    damping_time: float = fp.number("s", minimum=0, default=0.0)
    drag: float = fp.number("kg/m**2", minimum=0, default=0.0)
    thermal_strain: fp.FunctionLike | None = fp.function("", of="s", above=-1, default=None)

    def validate(self) -> None:
        given = [name for name in ("length", "sag", "tension") if getattr(self, name) is not None]
        if len(given) > 1:
            raise self.fault(f"{fp.listing(given)} each set it up, so they conflict. Give only one.", given[-1])
        if self.via and given and self.length is None:
            raise self.fault(f"with via it has several spans, so {given[0]} is ambiguous. Give length.", given[0])

    @property
    def extent(self) -> float:
        if self.length is not None:
            return self.length
        return math.inf if self.via or self.sag or self.tension else self.chord

    def at(self, s: float | fp.Travel) -> fp.Point:
        """The point at the unstretched distance ``s``. If that is infinite, the end, wherever the build puts it."""
        return fp.Point(self, s) if isinstance(s, float) and s == self.extent else super().at(s)

    def axes(self) -> set[str]:
        return {"x", "y"}

    def build(self, builder: fp.Builder) -> fp.Piece:
        return CablePiece(builder, self)
