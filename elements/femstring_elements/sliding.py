"""The layout of a member that kinks: a node stays under each rider, and the spans between stretch their meshes."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from femstring import plugin as fp

CLOSE = 1e-11  # of the length: nearer than this, two nodes are in one place


@dataclass(eq=False)
class Node:
    """One end of a span: a fixed station, or a place that follows ``travel``. All its ``claims`` act there."""

    curve: fp.Curve
    travel: fp.Travel | None = None
    claims: list[fp.Claim] = field(default_factory=list)

    @property
    def where(self) -> float | fp.Travel:
        return self.travel or float(self.curve(0.0))

    def riders(self) -> list[fp.Claim]:
        return [claim for claim in self.claims if isinstance(claim.point.where, fp.Travel)]

    def is_held(self) -> bool:
        """Whether a support or a mass is fixed there, so that a rider strikes it."""
        return self.travel is None and any(claim.role in ("support", "mass") for claim in self.claims)


class Layout:
    """The nodes of a member in order, from the builder's time until two of them next meet or part."""

    def __init__(self, builder: fp.Builder, extent: float, fixed: list[fp.Claim], moving: list[fp.Claim]) -> None:
        self.builder, self.extent, self.now = builder, extent, builder.time
        # Mesh and layout look far past the end of the run, so that they don't depend on its duration.
        self.far = self.now + 1e9 * max(builder.until - self.now, 1e-3)
        self.soon = 1e-9 * (builder.until - self.now)
        stations = fp.distinct(extent, fp.fixed_places(fixed))
        self.nodes = [Node(fp.Curve.polynomial([s])) for s in stations]
        for claim in fixed:
            self.nodes[int(np.argmin(abs(stations - fp.fixed_places([claim])[0])))].claims.append(claim)
        self.outside: list[Node] = []
        self.ends = math.inf
        for claim, travel in fp.travelling(moving):
            self._place(claim, travel)
        self.meetings: list[tuple[Node, Node]] = []
        if builder.moving:
            self._look_ahead()

    def compare(self, one: fp.Curve, other: fp.Curve) -> int:
        """Whether one place is before (-1) or after (1) another just after now, or stays with it (0)."""
        gap = float(one(self.now) - other(self.now))
        if abs(gap) > CLOSE * self.extent:
            return 1 if gap > 0 else -1
        span = self.builder.until - self.now
        for order in (1, 2, 3) if self.builder.moving else ():
            rate = float(one(self.now + self.soon, order) - other(self.now + self.soon, order))
            if abs(rate) * span**order > 1e-7 * self.extent:
                return 1 if rate > 0 else -1
        return 0

    def _place(self, claim: fp.Claim, travel: fp.Travel) -> None:
        low, high = 0, len(self.nodes)
        while low < high:
            middle = (low + high) // 2
            order = self.compare(travel.curve, self.nodes[middle].curve)
            if not order:
                self.nodes[middle].claims.append(claim)
                return
            low, high = (middle + 1, high) if order > 0 else (low, middle)
        if low in (0, len(self.nodes)):
            self.outside.append(Node(travel.curve, travel, [claim]))
        elif self.builder.moving and not travel.curve.is_constant:
            self.nodes.insert(low, Node(travel.curve, travel, [claim]))
        else:
            self.nodes.insert(low, Node(fp.Curve.polynomial([float(travel(self.now))]), None, [claim]))

    def _next_change(self, one: fp.Curve, other: fp.Curve) -> float:
        times = (one - other).crossings(0.0, self.now, self.far, CLOSE * self.extent)
        return next((time for time in times if time > self.now + self.soon), math.inf)

    def _look_ahead(self) -> None:
        pairs = [(one, other) for one, other in pairwise(self.nodes) if one.travel or other.travel]
        meets = [self._next_change(one.curve, other.curve) for one, other in pairs]
        others = [
            self._next_change(node.curve, end.curve)
            for node in self.outside
            for end in self.nodes[:: len(self.nodes) - 1]
        ]
        for node in self.nodes:
            others += [
                self._next_change(at.curve, node.curve) for _, at in fp.travelling(node.claims) if at is not node.travel
            ]
        self.ends = min([*meets, *others], default=math.inf)
        if math.isfinite(self.ends):
            self.meetings = [pair for pair, time in zip(pairs, meets, strict=True) if time <= self.ends + self.soon]

    def schedule(self, member: fp.Member) -> None:
        """Tell the builder when this layout ends, and what happens then."""
        if not math.isfinite(self.ends):
            return
        # Two nodes that only just touch draw level on the way, so ordinary steps do.
        speeds = [abs(float((one.curve - other.curve)(self.ends, 1, -1))) for one, other in self.meetings]
        abrupt = max(speeds, default=0.0) * (self.ends - self.now) > 1e-4 * self._greatest_gap()
        self.builder.schedule(self.ends, rebuild=True, singular=abrupt)
        for pair in self.meetings:
            heavy = [[claim for claim in node.riders() if claim.role != "load"] for node in pair]
            if all(heavy):
                message = f"it meets {heavy[1][0].by} on {member}, so the run ends. Keep riders apart to go on."
                self.builder.schedule(self.ends, "collision", part=heavy[0][0].by, terminal=True, message=message)
            for riders, other in zip(heavy, pair[::-1], strict=True):
                for claim in riders if abrupt and other.is_held() else ():
                    mass = fp.mass_behind(self.builder, member, claim)
                    self.builder.schedule(self.ends, "impact", part=claim.by, rebuild=True, mass=mass)

    def _greatest_gap(self) -> float:
        gaps = [(other.curve - one.curve).extent(self.now, self.ends)[1] for one, other in self.meetings]
        return max(gaps, default=0.0)

    def continues(self, earlier: Layout) -> bool:
        """Whether it has the nodes of an earlier layout, which has not yet ended."""
        ours, theirs = ([node.where for node in one.nodes] for one in (self, earlier))
        return ours == theirs and earlier.ends > self.now + self.soon

    def just_outside(self) -> list[Node]:
        """The riders that leave at this instant of a run."""
        middle, edge = self.extent / 2, (0.5 + CLOSE) * self.extent
        going_on = self.builder.moving and self.builder.setting.previous is not None
        return [node for node in self.outside if going_on and abs(node.curve(self.now) - middle) <= edge]

    def places(self) -> fp.Floats:
        """Where the nodes are now."""
        return np.array([float(node.curve(self.now)) for node in self.nodes])

    def counts(self, elements: int) -> list[int]:
        """Elements for each span, by the greatest length that it reaches. A short span by a rider gets more than its
        share, since waves echo within it."""
        until = min(self.ends, self.far)
        lengths, floors = [], []
        for one, other in pairwise(self.nodes):
            riding = (one.travel is not None) + (other.travel is not None)
            gap = other.curve - one.curve if riding else None
            lengths.append(gap.extent(self.now, until)[1] if gap else float(other.curve(0.0) - one.curve(0.0)))
            floors.append(max(1, math.ceil(min(0.025 * riding, 1 / len(self.nodes)) * elements - 1e-6)))
        total = sum(lengths)
        return [
            max(math.ceil(elements * size / total - 1e-6), least) for size, least in zip(lengths, floors, strict=True)
        ]

    def sources(self, later: Node) -> dict[int, float]:
        """The nodes that a node of a later layout goes on from, each with its share.

        There are two where a rider has stopped on a station. They share by mass, and failing that the rider has all.
        """
        places = [later.where, *(travel for _, travel in fp.travelling(later.claims))]
        found = {i: self.nodes[i] for where in places if (i := self.find(where)) is not None}
        masses = {i: sum(claim.detail for claim in node.claims if claim.role == "mass") for i, node in found.items()}
        if not any(masses.values()):
            masses = {max(found, key=lambda i: found[i].travel is not None): 1.0} if found else {}
        return {i: mass / sum(masses.values()) for i, mass in masses.items()}

    def find(self, where: float | fp.Travel) -> int | None:
        """The number of the node that a point stays on for as long as this layout lasts, if any."""
        for i, node in enumerate(self.nodes):
            if any(claim.point.where is where for claim in node.claims):
                return i
        curve = where.curve if isinstance(where, fp.Travel) else fp.Curve.polynomial([where])
        for i in np.flatnonzero(abs(self.places() - curve(self.now)) <= CLOSE * self.extent).tolist():
            gap = (curve - self.nodes[i].curve).extent(self.now, min(self.ends, self.builder.until))
            if max(map(abs, gap)) <= CLOSE * self.extent:
                return int(i)
        return None
