"""A cable as built into one model."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables import motion, pacing, shapes
from femstring_elements.cables.basis import NODE_WEIGHTS
from femstring_elements.cables.frame import Frame, Vector, pair, plus
from femstring_elements.cables.hanging import Guide, Hanging
from femstring_elements.cables.knots import Knot, Knots
from femstring_elements.cables.mesh import Mesh
from femstring_elements.cables.sections import Sections
from femstring_elements.cables.sheaves import Sheave

if TYPE_CHECKING:
    from femstring_elements.cables.cable import Cable


def _hanging(builder: fp.Builder, cable: Cable, time: float) -> Hanging:
    """The cable between its places as built, with what has been paid out by ``time``."""
    extra = 0.0 if cable.payout is None else float(fp.evaluate(cable, "payout", time))
    memo, key = builder.setting.memo, (cable, extra)
    if key not in memo:
        memo[key] = Hanging(builder, cable, [Guide.of(builder, place) for place in cable.via], extra)
    lie: Hanging = memo[key]
    return lie


class CablePiece(fp.Piece):
    """Besides an s or a travel, ``where`` may be a part that runs on it freely, such as a trolley.

    Such a part claims the point where it starts, with the role "run" and its first speed as the detail.
    """

    is_member = True

    def __init__(self, builder: fp.Builder, cable: Cable) -> None:
        self.builder, self.cable, self.turns = builder, cable, bool(cable.EI)
        state = builder.setting.previous
        old: Any = state.model.pieces.get(cable) if state else None
        self.built: Hanging = old.built if old else _hanging(builder, cable, 0.0)
        self.lie: Hanging = old.lie if old else _hanging(builder, cable, builder.time)

        def was(key: Hashable) -> float | None:
            return state.value(old.stations[key]) if old and state and key in old.stations else None

        self.knots = knots = Knots(builder, cable, self.lie, was)
        elements = pacing.element_count(builder, cable, self.built)
        self.plan = elements, [knot.key for knot in knots.order], [guest.key for _, guest in knots.guests]
        is_same = old is not None and old.plan == self.plan
        mesh: Mesh = old.frame.mesh if is_same else self._mesh(elements, old, state)
        self.layout, self.is_built = mesh, old is None or (is_same and old.is_built)

        self.drives: dict[Hashable, fp.Channel] = {}
        self.bases: dict[Hashable, float] = old.bases if is_same else {knot.key: knot.s for knot in knots.every}
        shifts = {knot: self._shift(knot) for knot in knots.every}
        self.stations = {knot.key: knot.station for knot in knots.every}
        self.frame = frame = Frame(builder, cable, mesh, self.built, [shifts[knot] for knot in knots.order])
        self.datum: float = old.datum if old else frame.stored()
        frame.add_elements(self.datum, pacing.typical_force(builder, cable, self.lie))
        self.sections = Sections(frame)
        keys = self.plan[1]
        self.sheaves = [Sheave(frame, self.lie, i, keys.index((i, 0))) for i in range(len(cable.via))]
        self.swung: list[list[float]] = old.swung if is_same else self._swings(old, state)
        for sheave, swung in zip(self.sheaves, self.swung, strict=True):
            sheave.align(swung)
        if cable.payout is not None:
            builder.law(shapes.feed, [frame.shifts[0], *frame.node(0)], [cable.mass_per_length])
        self._announce(elements)

    def _mesh(self, elements: int, old: Any, state: fp.Snapshot | None) -> Mesh:
        before: Mesh | None = old.frame.state(state.x) if old and state else None
        grid = pacing.make_grid(self.builder, self.cable, self.lie, self.knots, elements)
        stations = np.array([knot.s for knot in self.knots.order])
        return before.remeshed(grid, stations) if before else Mesh.as_built(grid, stations, self.lie)

    def _swings(self, old: Any, state: fp.Snapshot | None) -> list[list[float]]:
        if old is None or state is None:
            return [[0.0, 0.0] for _ in self.sheaves]
        return [[state.value(swing) for swing in sheave.swings] for sheave in old.sheaves]

    def _shift(self, knot: Knot) -> fp.Channel:
        """The freedom in a knot's s. One that is prescribed is held by a constraint, whose force is what drives it."""
        builder = self.builder
        shift = fp.ZERO if knot.kind == "fixed" else builder.freedom("station")
        knot.station = shift + self.bases[knot.key]
        if isinstance(knot.key, fp.Travel):
            self.drives[knot.key] = -builder.constrain(knot.station - builder.travel(knot.key))
        elif knot.kind == "winch":
            self.drives[knot.key] = -builder.constrain(knot.station + builder.function("payout"))
        return shift

    def _announce(self, elements: int) -> None:
        builder, cable, lie = self.builder, self.cable, self.lie
        self.knots.announce()
        fp.schedule_ends(builder, cable, lie.length, lie.length / (4 * elements))
        if builder.moving:
            self.knots.watch_passing(self.frame)
            builder.starts_singular |= self.knots.has_sliver()
            pacing.pace(builder, cable, lie, self.knots, elements)
            if not cable.EI:
                passed = [sheave.passed for sheave in self.sheaves]
                pacing.watch_speeds(self.frame, self.knots, passed, 0.02 * pacing.typical_force(builder, cable, lie))
        held = all(fp.support_at(builder, cable, s) == "rigid" for s in (0.0, cable.extent))
        if lie.weight and (lie.is_unstressed or lie.is_bowed or not held):
            builder.releases_weight()

    # Its points

    def _knot(self, where: Any) -> tuple[Knot | None, int | None]:
        """The knot that a point stays on, and that knot's number if it has a node."""
        knot = self.knots.find(where)
        return knot, self.knots.order.index(knot) if knot in self.knots.order else None

    def _first(self, where: Any) -> float:
        """The s of a point as built."""
        if isinstance(where, fp.Part):
            return self.knots.starts[where]
        return float(where(0.0)) if isinstance(where, fp.Travel) else self.knots.distance(where) or -self.built.extra

    def _station(self, where: Any) -> fp.Channel:
        if knot := self.knots.find(where):
            return knot.station
        return self.builder.travel(where) if isinstance(where, fp.Travel) else fp.ZERO + self.knots.distance(where)

    def _eta(self, where: Any) -> fp.Channel:
        number = self._knot(where)[1]
        return self.frame.eta(self._station(where)) if number is None else fp.ZERO + number

    def _has(self, where: Any) -> bool:
        return isinstance(where, float | fp.Travel) or (isinstance(where, fp.Part) and where in self.stations)

    def _offset(self, moved: Vector, offset: complex) -> Vector:
        """A constant that is more than round-off goes in a slot, where a weight's potential will count it."""
        if abs(offset) <= 1e-14 * (self.built.length + abs(self.frame.origin)):
            return moved
        x, y = (fp.Channel.of(self.builder.slot(channel)) for channel in plus(moved, offset))
        return x, y

    def marker(self, where: Any) -> fp.Marker | None:
        if not self._has(where):
            return None
        builder, frame, number, eta = self.builder, self.frame, self._knot(where)[1], self._eta(where)
        origin = complex(self.built.at(self._first(where))[0])
        if number is not None:
            node = frame.grid.joints[number]
            moved = self._offset(frame.node(node), frame.mesh.places[node] - origin)
        elif eta.is_constant and self.is_built:
            moved = frame.fields[0].at(builder, eta), frame.fields[1].at(builder, eta)
        else:
            parts = frame.place(eta), *(sheave.bulge(eta) for sheave in self.sheaves)
            total = fp.Channel.sum(x for x, _ in parts), fp.Channel.sum(y for _, y in parts)
            moved = self._offset(total, frame.origin - origin)
        gone = fp.ZERO, fp.ZERO
        if isinstance(where, fp.Travel):
            x, y = (builder.curve(curve, builder.travel(where)) for curve in frame.as_built)
            gone = plus((x, y), -complex(*(float(curve(self._first(where))) for curve in frame.as_built)))
        return fp.Marker(pair(origin), *moved, gone, self._station(where))

    def _direction(self, where: Any) -> complex:
        return complex(self.built.at(self._first(where))[1])

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        """How far its tangent has turned. Under a rider it is the mean of the two sides, unless one is asked for."""
        if not self._has(where):
            return None
        frame, direction, (knot, number) = self.frame, self._direction(where), self._knot(where)
        if number is None or knot is None:
            return frame.bearing(frame.slope(self._eta(where)), direction)
        if self.cable.EI:
            corner = frame.grid.first[number]
            return fp.Channel.of(frame.turns[corner]) + self._turned(frame.mesh.angles[corner], self._first(where))
        sides = [k for k in (0, 1) if 0 <= number - 1 + k < len(self.knots.order) - 1]
        if side is not None:
            sides = sides[:1] if side == "before" else sides[-1:]
        elif len(sides) == 2 and not knot.rides:
            raise self.cable.fault(f'it may kink at s = {where:g}. Give side="before" or side="after".', "side")
        return fp.Channel.sum(frame.bearing(frame.end_slope(number, k), direction) for k in sides) / len(sides)

    def _turned(self, angle: float, s: float) -> float:
        """From the direction at s as built to ``angle``, which counts its turns from the start of the cable."""
        path = np.unwrap(np.angle(self.built.at(np.linspace(-self.built.extra, s, 257))[1]))
        turn = float(angle - path[-1])
        return turn if abs(turn) > 1e-10 else 0.0

    def heading(self, where: Any) -> tuple[fp.Scalar, fp.Scalar] | None:
        turn = self.rotation(where, "after" if isinstance(where, float) else None)
        if turn is None:
            return None
        direction = self._direction(where)
        return plus(fp.turned(self.builder, pair(direction), turn, small=False), direction)

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if not self._has(where):
            return None
        knot, number = self._knot(where)
        if quantity == "driving_force":
            return fp.Reading.scalar(self.drives[knot.key]) if knot and knot.key in self.drives else None
        if quantity != "tension" and not (self.cable.EI and quantity in ("moment", "shear")):
            return None
        eta = self._eta(where)

        def on(side: str | None) -> fp.Reading:
            return self.sections.reading(quantity, eta, side)

        if knot is not None and knot.is_end:
            return on(None)
        if side is not None or knot is None or number is None:
            return on(side)
        if knot.rides:
            return fp.Reading.joined([on("before"), on("after")], lambda before, after: (before + after) / 2)
        typical = fp.Reading.scalar(pacing.typical_force(self.builder, self.cable, self.lie))
        lever = self.lie.length * 1e-3 if quantity == "moment" else 1.0
        return fp.Reading.either_side(f"{quantity} at {self.cable.at(where)}", on, [typical], lever)

    def line_load(self, load: fp.Pair, between: fp.Pair, history: fp.Scalar) -> bool:
        builder, frame, knots = self.builder, self.frame, self.knots
        first, last = (knots.order.index(knots.host_of(knots.find(s) or knots.order[0])) for s in between)
        works = []
        for element in range(frame.grid.first[first], frame.grid.first[last]):
            middle = frame.mesh.places[frame.grid.nodes[element]] @ NODE_WEIGHTS - frame.origin
            weights = frame.grid.shapes[element] @ (1 / np.arange(1, len(NODE_WEIGHTS) + 1))
            x, y = plus(frame.blend(element, weights), middle)
            length = frame.growth(element) + frame.mesh.lengths[element]
            works.append(fp.product(builder, length, x * load[0] + y * load[1]))
        builder.force(fp.Channel.sum(works), history)
        return True

    # Its state

    def _prescribed_speed(self, knot: Knot) -> float:
        builder, cable = self.builder, self.cable
        if knot.kind == "winch" and callable(cable.payout):
            curve = builder.setting.memo.get((cable, "payout"), cable.payout)
            return -float(curve(builder.time, 1))
        return float(knot.curve(builder.time, 1)) if knot.curve else 0.0

    def start(self, start: fp.Start) -> None:
        frame = self.frame
        for knot in self.knots.every:
            runs = [claim.detail for claim in knot.claims if claim.role == "run"]
            for slot in knot.station.terms:
                start.v[slot] = (runs[0] if runs else self._prescribed_speed(knot)) * self.builder.moving
        more = motion.sliding(frame.state(start.x), frame.at_knots(start.v))
        more[0] *= start.v_given[frame.slots[0, 0]]  # The cable at a winch is not at rest, unless it is told to be.
        motion.put(start.v, frame.slots, frame.at_nodes(start.v) + more)

    def impose(self, start: fp.Start, quantity: str, value: Any) -> bool:
        if quantity not in ("displacement", "velocity"):
            return False
        motion.impose(self.frame, start, quantity, fp.shape_of(self.cable, quantity, value))
        return True

    def resume(self, start: fp.Start, old: Any, state: fp.Snapshot) -> None:
        for knot in self.knots.every:
            before = old.stations.get(knot.key)
            for slot in knot.station.terms:
                start.x[slot], start.v[slot] = 0.0, 0.0 if before is None else state.value(before, 1)
        for sheave, before in zip(self.sheaves, old.sheaves, strict=True):
            for new, was in zip(sheave.freedoms, before.freedoms, strict=True):
                for slot in new.terms:
                    start.x[slot], start.v[slot] = state.value(was), state.value(was, 1)
        kept = {k: old.plan[1].index(key) for k, key in enumerate(self.plan[1]) if key in old.plan[1]}
        motion.carry_velocities(self.frame, start, old.frame, state, kept)
