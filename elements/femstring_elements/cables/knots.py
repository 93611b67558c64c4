"""The knots of a cable: the places where it may kink, between which its spans stretch their meshes evenly.

A knot is an end, a fixed station, a pulley, a trolley or a prescribed rider. When two meet, the run either ends or
one of them gives up its node for the moment, and acts through the mesh as a *guest* of the other.
"""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from femstring import plugin as fp

if TYPE_CHECKING:
    from femstring_elements.cables.cable import Cable
    from femstring_elements.cables.frame import Frame
    from femstring_elements.cables.hanging import Hanging

NEAR = 1e-5  # of the length: the shortest that a span may become
SMOOTH = 1e-3  # The same where a rider passes on a cable with bending stiffness, which needs no node under it.
ABEAM = 1e-2  # of the length: a trolley that draws level with an anchor nearer than this has reached it
FAR = 1e9  # Meshes look this far ahead, so that they don't depend on the duration of a run.


@dataclass(eq=False)
class Knot:
    """``key`` names it from one model to the next. It is now at ``s``, and follows ``curve`` if that is known."""

    key: Any
    kind: str  # "fixed", "travel", "trolley", "pulley", "rim" (of a sheave with a radius) or "winch"
    s: float
    name: object
    curve: fp.Curve | None = None
    claims: list[fp.Claim] = field(default_factory=list)
    is_end: bool = False
    station: fp.Channel = fp.ZERO
    lead: float = 0.0  # of a rim: the free cable that it needs beside it

    def has(self, *roles: str) -> bool:
        return any(claim.role in roles for claim in self.claims)

    @property
    def rides(self) -> bool:
        return self.kind in ("trolley", "travel")

    @property
    def is_heavy(self) -> bool:
        """Whether it is something solid that another can run into."""
        return self.kind == "trolley" or (self.has("mass", "link") if self.kind == "travel" else self.has("mass"))

    @property
    def rank(self) -> int:
        """Of two that meet, the lower keeps its node."""
        tests = self.is_end, self.kind in ("pulley", "rim"), self.has("support"), self.kind == "trolley", self.is_heavy
        return [*tests, self.kind == "fixed", True].index(True)


def _obstacle(host: Knot, other: Knot) -> str | None:
    """The event that ends the run when two knots meet, or None if ``other``, of higher rank, can pass."""
    if host.kind == other.kind == "fixed":
        return None
    if host.kind in ("winch", "rim"):
        return "arrival"
    if host.is_end:
        if other.kind == "travel":
            return None
        return "arrival" if other.kind != "trolley" or host.has("support", "link", "mass") else "run_off"
    if host.kind == "pulley":
        return None if other.kind == "travel" or other.rank > 4 else "arrival"
    if host.has("support"):
        return "arrival" if other.kind == "trolley" or other.has("support") else None
    return "collision" if host.is_heavy and other.is_heavy else None


def same_travel(one: fp.Curve, other: fp.Curve, length: float) -> bool:
    gap = one - other
    return gap.is_constant and abs(float(gap(0.0))) <= 1e-12 * length


class Knots:
    """The knots in order, as they are now. ``was`` gives the s that a knot had in the model before, if any."""

    def __init__(
        self, builder: fp.Builder, cable: Cable, lie: Hanging, was: Callable[[Hashable], float | None]
    ) -> None:
        self.builder, self.cable, self.length = builder, cable, lie.length
        self.near = NEAR * lie.length
        self.guests: list[tuple[Knot, Knot]] = []
        self.every = self._gather(lie)
        self.starts = {knot.key: knot.s for knot in self.every}
        for knot in self.every:
            if knot.curve is None and (s := was(knot.key)) is not None:
                knot.s = s
        self.order = self.every[:2]
        for knot in sorted(self.every[2:], key=lambda knot: knot.rank):
            self._place(knot)

    def distance(self, where: float, by: object = None) -> float:
        """The s of a fixed point, which is checked here if only the build could tell the length."""
        if self.length * (1 + 1e-9) < where < math.inf:
            cause = f"the point at s = {where:g}{f' that {by} uses' if by else ''} is off the member."
            raise self.cable.fault(f"{cause} Give an s from 0 to {self.length:.15g}, or use its end.", "s")
        return min(where, self.length)

    def _fixed(self, s: float, **more: Any) -> Knot:
        return Knot(s, "fixed", s, self.cable.at(s), fp.Curve.polynomial([s]), **more)

    def _gather(self, lie: Hanging) -> list[Knot]:
        cable, now = self.cable, self.builder.time
        knots = [self._fixed(0.0, is_end=True), self._fixed(self.length, is_end=True)]
        knots[1].name = cable.end
        if cable.payout is not None:
            knots[0] = Knot("winch", "winch", -lie.extra, f"the winch of {cable}", is_end=True)
        for i, (guide, stations) in enumerate(zip(lie.guides, lie.stations, strict=True)):
            for side, s in enumerate(stations[: 2 if guide.radius else 1]):
                knots.append(
                    Knot((i, side), "rim" if guide.radius else "pulley", s, guide.point, lead=lie.lead(i, side))
                )
        self.every = knots
        for claim in self.builder.claims(cable):
            where: Any = claim.point.where
            if claim.role == "run":
                s = min(max(self.distance(where, claim.by), 2 * self.near - lie.extra), self.length - 2 * self.near)
                knots.append(Knot(claim.by, "trolley", s, claim.by))
                knot = knots[-1]
            elif (found := self.find(where, claim.by)) is not None:
                knot = found
            elif isinstance(where, fp.Travel):
                knots.append(knot := Knot(where, "travel", float(where(now)), claim.by, where.curve))
            else:
                knots.append(knot := self._fixed(where))
            knot.claims.append(claim)
        return knots

    def find(self, where: Any, by: object = None) -> Knot | None:
        """The knot that a point always stays on: a fixed s, a travel, or a trolley."""
        if isinstance(where, fp.Part):
            return next((knot for knot in self.every if knot.key is where), None)
        if isinstance(where, fp.Travel):
            riders = (knot for knot in self.every if knot.kind == "travel" and knot.curve)
            return next((k for k in riders if k.key is where or same_travel(k.curve, where.curve, self.length)), None)  # type: ignore[arg-type]
        s, slack = self.distance(where, by), 1e-12 * self.length
        fixed = (knot for knot in self.every if knot.kind == "fixed" and abs(knot.s - s) <= slack)
        return self.every[0] if s == 0 else next(fixed, None)

    def _place(self, knot: Knot) -> None:
        at = min(max(bisect(self.order, knot.s, key=lambda other: other.s), 1), len(self.order) - 1)
        before, after = self.order[at - 1 : at + 1]
        gap, host = min((knot.s - before.s, before), (after.s - knot.s, after), key=lambda pair: pair[0])
        on_sheave = self.is_arc(before, after)
        is_blocked = _obstacle(host, knot) is not None
        if self.is_arc(before, knot) or (
            gap > self._least(host, knot) * (0.5 if is_blocked else 1.5) and not on_sheave
        ):
            self.order.insert(at, knot)
        elif is_blocked:
            cause = f"{knot.name} is at {host.name}, at s = {knot.s:.6g}, and the two can't pass."
            raise self.cable.fault(f"{cause} Start them further apart.")
        else:
            self.guests.append((host, knot))

    def _least(self, one: Knot, other: Knot) -> float:
        """The shortest span between two knots. In bending, round-off would swamp a very short one."""
        passes = _obstacle(*sorted((one, other), key=lambda knot: knot.rank)) is None and (one.rides or other.rides)
        return SMOOTH * self.length if passes and self.cable.EI else self.near

    @staticmethod
    def is_arc(one: Knot, other: Knot) -> bool:
        """Whether the cable between two knots lies on a sheave."""
        return one.kind == other.kind == "rim" and one.key[0] == other.key[0]

    def host_of(self, knot: Knot) -> Knot:
        return next((host for host, guest in self.guests if guest is knot), knot)

    def _limits(self) -> list[tuple[Knot, Knot, float]]:
        """This order holds for as long as the second knot's s, less the first's, stays above the number."""
        limits = [
            (one, other, max(self._least(one, other), one.lead, other.lead))
            for one, other in pairwise(self.order)
            if not self.is_arc(one, other)
        ]
        for host, guest in self.guests:
            limits += [(host, guest, -2 * self._least(host, guest))] if host is not self.order[0] else []
            limits += [(guest, host, -2 * self._least(host, guest))] if host is not self.order[-1] else []
        return [limit for limit in limits if not limit[0].kind == limit[1].kind == "fixed"]

    def _when(self, one: Knot, other: Knot, least: float) -> float:
        """When a limit is reached, if that is known beforehand."""
        if one.curve is None or other.curve is None:
            return math.inf
        gap, now = other.curve - one.curve, self.builder.time
        return next((time for time in gap.crossings(least, now, now + FAR) if time > now), math.inf)

    def has_sliver(self) -> bool:
        """Whether a span beside a trolley is so short that no step will resolve its vibrations."""
        spans = [other.s - one.s for one, other in pairwise(self.order) if "trolley" in (one.kind, other.kind)]
        return min(spans, default=math.inf) < 10 * self.near

    def reaches(self, paid: float) -> list[float]:
        """The greatest length that each span can be expected to have, if a winch lets out ``paid`` more."""
        now = self.builder.time
        until = min([now + FAR, *(self._when(*limit) for limit in self._limits())])
        lengths = []
        for one, other in pairwise(self.order):
            if one.curve and other.curve and (one.rides or other.rides):
                lengths.append(min((other.curve - one.curve).extent(now, until)[1], self.length))
            else:
                lengths.append(self.length if one.rides or other.rides else other.s - one.s)
        lengths[0] += paid
        return lengths

    def announce(self) -> None:
        """Tell the builder what ends this order, once every knot has its ``station``."""
        builder = self.builder
        for one, other, least in self._limits():
            host, mover = sorted((one, other), key=lambda knot: knot.rank)
            kind = _obstacle(host, mover) if least > 0 else None
            effects: dict[str, Any] = {"rebuild": True} if kind is None else self._ending(kind, host, mover)
            if one.curve is None or other.curve is None:
                if kind or builder.moving:
                    builder.watch(other.station - one.station - least, kind, **effects)
            elif builder.moving and math.isfinite(time := self._when(one, other, least)):
                builder.schedule(time, kind, singular=least > 0, **effects)

    def watch_passing(self, frame: Frame) -> None:
        """A cable longer than its chord leads a trolley round its anchor, not into it. If that is close, it arrives."""
        builder, close = self.builder, ABEAM * self.length
        for k, (one, other) in enumerate(pairwise(self.order)):
            host, mover = sorted((one, other), key=lambda knot: knot.rank)
            if mover.kind != "trolley" or _obstacle(host, mover) != "arrival":
                continue
            ends = self.starts[one.key], self.starts[other.key]
            if ends[1] - ends[0] <= close:
                continue
            span, nodes = other.station - one.station, frame.grid.joints[k : k + 2]
            way = np.exp(1j * np.angle(np.diff(frame.built.at(ends)[0])[0]))
            (x0, y0), (x1, y1) = map(frame.node, nodes)
            ahead = (x1 - x0) * way.real + (y1 - y0) * way.imag
            ahead += float((np.diff(frame.mesh.places[nodes])[0] / way).real)
            margin = (ahead + span - close + fp.magnitude(builder, ahead - span + close)) / 2
            builder.watch(margin, "arrival", **self._ending("arrival", host, mover))

    def _ending(self, kind: str, host: Knot, mover: Knot) -> dict[str, Any]:
        if host.rides and not mover.rides:
            host, mover = mover, host
        part = mover.claims[0].by if mover.rides else self.cable
        if kind == "arrival" and mover.kind == "trolley" and host.kind == "fixed":
            return {"part": part, "terminal": True}
        what = (
            f"it runs off {host.name}"
            if kind == "run_off"
            else f"{'it' if mover.rides else mover.name} meets {host.name}"
        )
        return {"part": part, "terminal": True, "message": f"{what}, so the run ends. Keep them apart to go on."}
