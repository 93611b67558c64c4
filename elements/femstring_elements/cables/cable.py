"""A cable, as its user describes it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY

from femstring import plugin as fp
from femstring_elements.cables.piece import CablePiece


class Cable(fp.Member):
    """An elastic cable that may deflect by any amount. Its tension is ``EA`` (ε + ``damping_time`` dε/dt).

    ε is the stretch per unstretched length, less ``thermal_strain``. s is the unstretched distance from the start.
    At most one of ``length``, ``sag`` and ``tension`` sets it up, hanging under its own weight, before any load,
    payout or thermal strain. With none it is straight and unstressed.

    - ``start``, ``end`` [m]: where its ends are as built. They are not supports.
    - ``mass_per_length`` [kg/m]: per unstretched length. ``self_weight=False`` leaves out its weight, not its inertia.
    - ``EA`` [N], ``EI`` [N·m²]: its axial and bending stiffness. With no ``EI`` it goes slack rather than push.
    - ``length`` [m]: unstretched. Less than the chord prestresses it.
    - ``sag`` [m]: how far it hangs below its chord, measured vertically at midspan.
    - ``tension`` [N]: the horizontal part of its tension; with no gravity, the whole.
    - ``via``: the pulleys or points that it runs over, in order. It goes with ``length`` only.
    - ``payout`` [m]: a function of time, the length that a winch at its start has let out. Negative hauls in. `start`
      is then the mouth of the winch, and what is let out has negative s.
    - ``elements``: how many elements of degree four its spans share.
    - ``damping_time`` [s]: internal damping. A vibration that only stretches it has ζ = ``damping_time`` ω / 2.
    - ``drag`` [kg/m²]: still air resists with ``drag`` × v² per length, where v is the speed across the cable.
    - ``thermal_strain``: a function of time, α ΔT. Positive lengthens it.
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
