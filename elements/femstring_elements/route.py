"""Members end to end."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from femstring import plugin as fp


class Route(fp.Way):
    """Members end to end, each in either direction, for `at` and for whatever takes a member to travel on.

    It only says where riders go. What holds the members together is a `Weld`, a `Hinge`, or nothing.
    """

    members: Sequence[fp.Member] = fp.part_list(fp.Member)

    implicit: ClassVar[bool] = True

    def validate(self) -> None:
        if not self.members or len(set(self.members)) < len(self.members):
            raise self.fault("it needs at least one member, and none twice. List them in order.", "members")
        for member in self.members:
            if member.extent != member.chord:
                raise self.fault(f"{member} is not straight as built, so it can't be in a route. Travel on it alone.")
        _ = self.legs

    @cached_property
    def legs(self) -> list[tuple[fp.Member, float, int]]:
        """Each member, the route's s where it begins, and 1 or -1 as it runs with the route or against it."""
        first, *others = self.members
        slack = 1e-9 * sum(member.extent for member in self.members)
        gaps = [min(math.dist(end, place) for place in others[0].ends) for end in first.ends] if others else [1, 0]
        place, begins = first.ends[int(gaps[0] < gaps[1])], 0.0
        legs: list[tuple[fp.Member, float, int]] = []
        for member in self.members:
            gaps = [math.dist(place, end) for end in member.ends]
            if min(gaps) > slack:
                cause = f"{member} starts {min(gaps):.3g} from the end of {legs[-1][0]}."
                raise self.fault(f"{cause} List members that meet, in order.", "members")
            legs.append((member, begins, 1 if gaps[0] <= gaps[1] else -1))
            place, begins = member.ends[int(gaps[0] <= gaps[1])], begins + member.extent
        return legs

    @cached_property
    def extent(self) -> float:
        return self.legs[-1][1] + self.legs[-1][0].extent

    @property
    def start(self) -> fp.Point:
        return self.at(0.0)

    @property
    def end(self) -> fp.Point:
        return self.at(self.extent)

    def axes(self) -> set[str]:
        return {axis for member in self.members for axis in member.axes()}

    def _leg(self, s: float, side: str | None = None) -> tuple[fp.Point, int]:
        """A fixed place as a point of one member, and that member's sense."""
        slack = 1e-12 * self.extent * (-1 if side == "before" else 1)
        member, begins, sense = [self.legs[0], *(leg for leg in self.legs if leg[1] <= s + slack)][-1]
        local = min(max(s - begins, 0.0), member.extent)
        return member.at(local if sense > 0 else member.extent - local), sense

    @cached_property
    def _split(self) -> dict[fp.Travel, list[fp.Point]]:
        return {}

    def _travelling(self, travel: fp.Travel) -> list[fp.Point]:
        """The same travel on every member. Each joint is moved back by a hair, so that a rider at rest on it is on
        one member only."""
        if travel not in self._split:
            points = []
            for member, begins, sense in self.legs:
                low, high = begins - 2e-13 * self.extent * (begins > 0), begins + member.extent
                high -= 2e-13 * self.extent * (member is not self.members[-1])
                scale = sense * member.extent / (high - low)
                points.append(member.at(travel.mapped(scale, -scale * (low if sense > 0 else high))))
            self._split[travel] = points
        return self._split[travel]

    def forward(self, claim: fp.Claim) -> Iterable[fp.Claim]:
        where = claim.point.where
        if not isinstance(where, fp.Travel):
            return [replace(claim, point=self._leg(where)[0])]  # type: ignore[arg-type]
        claims = []
        for i, (point, (_, _, sense)) in enumerate(zip(self._travelling(where), self.legs, strict=True)):
            before, after = i > 0, i < len(self.legs) - 1
            claims.append(replace(claim, point=point, onward=(before, after) if sense > 0 else (after, before)))
        return claims

    def build(self, builder: fp.Builder) -> fp.Piece:
        return RoutePiece(builder, self)


class RoutePiece(fp.Piece):
    def __init__(self, builder: fp.Builder, route: Route) -> None:
        self.builder, self.route = builder, route
        self.pieces = [builder.piece(member) for member in route.members]
        self.turns = all(piece.turns for piece in self.pieces)
        self.linear = all(piece.linear for piece in self.pieces)
        self.begins = np.array([begins for _, begins, _ in route.legs])
        self.tangents = np.array([np.multiply(member.tangent, sense) for member, _, sense in route.legs])
        corners = np.array([member.ends[sense < 0] for member, _, sense in route.legs])
        self.straight = bool(np.ptp(self.tangents, axis=0).max() < 1e-12)
        legs = slice(1 if self.straight else None)
        self.line = [
            fp.Curve(self.begins[legs], np.stack([corners[legs, i], self.tangents[legs, i]], axis=1), self.begins[1:])
            for i in (0, 1)
        ]

    def marker(self, where: Any) -> fp.Marker | None:
        builder = self.builder
        if isinstance(where, float):
            return replace(builder.marker(self.route._leg(where)[0]), station=fp.ZERO + where)
        if not isinstance(where, fp.Travel):
            return None
        station, markers = builder.travel(where), [builder.marker(point) for point in self.route._travelling(where)]
        x0, y0 = (float(curve(where(0.0))) for curve in self.line)
        dx, dy = builder.curve(self.line[0], station) - x0, builder.curve(self.line[1], station) - y0
        x = fp.Channel.sum([dx, *(marker.x - marker.travel[0] for marker in markers)])
        y = fp.Channel.sum([dy, *(marker.y - marker.travel[1] for marker in markers)])
        return fp.Marker((x0, y0), x, y, (dx, dy), station)

    def _points(self, where: Any, side: str | None) -> list[tuple[fp.Piece, Any, int, str | None]]:
        """The members that a point may be on: each one's piece, the place, its sense, and the side as it sees it."""
        if isinstance(where, fp.Travel):
            found = zip(self.route._travelling(where), (sense for *_, sense in self.route.legs), strict=True)
        else:
            found = iter([self.route._leg(where, side)])  # type: ignore[assignment]
        other = {"before": "after", "after": "before", None: None}[side]
        return [(self.builder.piece(at.part), at.where, sense, side if sense > 0 else other) for at, sense in found]  # type: ignore[arg-type]

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        return fp.Channel.sum(piece.rotation(at, side) or fp.ZERO for piece, at, _, side in self._points(where, side))

    def heading(self, where: Any) -> tuple[fp.Scalar, fp.Scalar]:
        if self.straight:
            return float(self.tangents[0, 0]), float(self.tangents[0, 1])
        station = self.builder.travel(where) if isinstance(where, fp.Travel) else fp.ZERO + where
        return self.builder.curve(self.line[0].derivative(), station), self.builder.curve(
            self.line[1].derivative(), station
        )

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if where is None:
            return None
        if side is None and isinstance(where, float) and np.any(abs(self.begins[1:] - where) <= 1e-12 * where):
            typical = [found for s in (0.0, where) if (found := self.reading("shear", s, "after"))]
            if self.reading(quantity, where, "before") and self.reading(quantity, where, "after"):
                what, lever = (
                    f"{quantity} at {fp.Point(self.route, where)}",
                    self.route.extent ** (quantity == "moment"),
                )
                return fp.Reading.either_side(what, lambda side: self.reading(quantity, where, side), typical, lever)  # type: ignore[arg-type, return-value]
        points = self._points(where, side)
        readings = [found for piece, at, _, side in points if (found := piece.reading(quantity, at, side))]
        if len(readings) < len(points):
            return None
        signs = [sense if quantity == "moment" else 1 for _, _, sense, _ in points]

        def total(*values: fp.Floats) -> fp.Floats:
            return np.tensordot(signs, values, 1)

        return fp.Reading.joined(readings, total)

    def line_load(self, load: fp.Pair, between: fp.Pair, history: fp.Scalar) -> bool:
        for piece, (member, begins, sense) in zip(self.pieces, self.route.legs, strict=True):
            low, high = (min(max(s - begins, 0.0), member.extent) for s in between)
            span = (low, high) if sense > 0 else (member.extent - high, member.extent - low)
            if high > low and not piece.line_load(load, span, history):
                return False
        return True
