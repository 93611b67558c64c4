"""The physics of a cord.

Runs that ideal pulleys join share one tension, and make one segment. A sheave with inertia, losses or friction parts
two segments, and has a freedom: the length of cord that has passed it. Each segment is one constraint, that its path
is no longer than the cord in it, and the multiplier of that is its tension.

Losses and friction keep the ratio of two tensions finite, so segments with no inertia between them go slack together.
They make one reach, whose slack is a freedom that they share and that can't be negative.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from femstring import plugin as fp
from femstring_constraints.cords.pulley import Pulley
from femstring_constraints.cords.reeving import Reeving
from femstring_constraints.cords.runs import TOUCHING, Run

if TYPE_CHECKING:
    from femstring_constraints.cords.cord import Cord

SLACK = 1e-9  # of the length: this much slack is no round-off
GIVE = 1e-6  # of an elastic reach's flexibility lies in its slack, so that taking that up is no rigid impact
ONE_SIDED: dict[str, Any] = {"one_sided": True, "events": ("slack", "taut"), "remedy": "EA"}
HALF_TURNED = 3.0  # Only a run in time can count the turns beyond this.
FAR_TURNED = 2.5  # A run that has turned this far is built anew, to count its angle from there.


@fp.shape
def _power(p: fp.Floats, x: fp.Floats, g: fp.Floats, H: fp.Floats) -> float:
    """(1 + x / p₀) ^ p₁, rounded off where that base is within 10⁻⁵ of zero."""
    base = p[0] + x[0]
    square = base * base + 1e-10 * p[0] * p[0]
    value = (square / (p[0] * p[0] * (1 + 1e-10))) ** (p[1] / 2)
    g[0], H[0, 0] = p[1] * value * base / square, p[1] * value * (1 + (p[1] - 2) * base * base / square) / square
    return float(value)


@fp.shape
def _grip(p: fp.Floats, x: fp.Floats, g: fp.Floats, H: fp.Floats) -> float:
    """tanh(μ θ / 2), where θ = |x| + p₁ and μ = p₀. If p₂, the cord bends the short way, so |x| is at most π."""
    angle = x[0] - p[2] * 2 * math.pi * math.floor(x[0] / (2 * math.pi) + 0.5)
    value = math.tanh(p[0] * (abs(angle) + p[1]) / 2)
    slope = p[0] / 2 * (1 - value * value)
    g[0], H[0, 0] = math.copysign(slope, angle), -p[0] * value * slope
    return value


def _parts_the_cord(pulley: Pulley | None) -> bool:
    return pulley is not None and bool(pulley.inertia or pulley.efficiency < 1 or pulley.friction)


@dataclass(frozen=True)
class Segment:
    """The runs from point ``first`` of the path. ``entered`` is the cord that has come in there since it was built."""

    first: int
    built: float
    uptake: fp.Channel
    entered: fp.Channel
    stretch: fp.Channel
    tension: fp.Channel


class CordPiece(fp.Piece):
    """``runs`` and ``segments`` go by run, and ``arcs`` (the lengths wrapped as built) by point of the path."""

    def __init__(self, builder: fp.Builder, cord: Cord) -> None:
        self.builder, self.cord, self.path = builder, cord, list(map(fp.to_point, cord.path))
        markers = [builder.marker(point) for point in self.path]
        self.reeving = reeving = Reeving(cord, self.path, [marker.origin for marker in markers])
        # The end of a plain tether may fall past its anchor. Anything else that is drawn into a pulley stops there.
        meets = len(markers) > 2 or cord.payout is not None
        self.runs = [
            Run(builder, start, end, radii, turned=self._turned(i), meets=meets)
            for i, ((start, end), radii) in enumerate(zip(pairwise(markers), pairwise(reeving.radii), strict=True))
        ]
        self.wraps = reeving.wraps([run.direction for run in self.runs])
        self.whole_turns = [2 * math.pi * pulley.turns if pulley else 0.0 for pulley in reeving.pulleys]
        self.arcs = [
            size * (abs(wrap) + more)
            for size, wrap, more in zip(reeving.sizes, self.wraps, self.whole_turns, strict=True)
        ]
        self.built = math.fsum([*(run.built for run in self.runs), *self.arcs])
        self.length = cord.length or self.built
        if abs(self.length - self.built) <= 1e-14 * self.built:
            self.length = self.built

        self.passed = {0: builder.function("payout", 0.0)}
        for i, pulley in enumerate(reeving.pulleys):
            if _parts_the_cord(pulley):
                self.passed[i] = builder.freedom(f"length passed over {pulley}")
        self.passed[len(self.runs)] = fp.ZERO
        self.segments: list[Segment] = []
        if cord.EA is None and builder.is_prescribed(fp.Channel.sum(run.uptake for run in self.runs)):
            cause = "nothing on its path is free to move, so its tension can't be found."
            raise cord.fault(f"{cause} Tie it to a body or a member, or give EA.", "path")
        places = [0]
        for i in list(self.passed)[1:]:
            places.append(i)
            if (pulley := reeving.pulleys[i]) is None or pulley.inertia:
                self._reach(places)
                places = [i]
        for i, pulley in enumerate(reeving.pulleys):
            if pulley is not None:
                builder.shared.setdefault(("sheaves", pulley), []).append(Sheave(self, i, pulley))
        if meets:
            self._watch_the_runs()

    def _turned(self, i: int) -> float:
        """How far run i had turned in the model before this one."""
        state = self.builder.setting.previous
        old = state.model.pieces.get(self.cord) if state else None
        return state.value(old.runs[i].turn) if state and isinstance(old, CordPiece) and self._winds(i) else 0.0

    def _winds(self, i: int) -> bool:
        """Whether it matters how many times run i has gone round."""
        return any(self.reeving.senses[i : i + 2])

    def _built(self, first: int, last: int) -> float:
        """The length of the path between two of its points, as built, to the middle of each wrap."""
        arcs = self.arcs[first : last + 1]
        return math.fsum([*(run.built for run in self.runs[first:last]), *arcs, -arcs[0] / 2, -arcs[-1] / 2])

    def _reach(self, places: list[int]) -> None:
        """The segments between ``places``, which go slack together since no sheave among them has inertia."""
        builder, cord, whole = self.builder, self.cord, self._built(places[0], places[-1])
        is_split, slack = len(places) > 2, fp.ZERO
        if is_split:
            spare = whole * (self.length / self.built - 1)
            spare += float(fp.evaluate(cord, "payout", 0.0)) if cord.payout is not None and not places[0] else 0.0
            slack = builder.freedom("slack") + (spare if cord.EA is None else max(spare, 0.0))
        for first, last in pairwise(places):
            built = self._built(first, last)
            self.segments += [self._segment(first, last, built, slack * (built / whole))] * (last - first)
        if is_split:
            stiffness = cord.EA and cord.EA / (GIVE * whole * self.length / self.built)
            builder.constrain(-slack, stiffness=stiffness, **ONE_SIDED)
        if not cord.slack:
            message = "it would have to push, but has slack=False. Let it go slack, or use a Link."
            stretch = -slack if is_split else self.segments[-1].stretch
            builder.watch(stretch + SLACK * self.length, "slack", error=True, message=message)

    def _segment(self, first: int, last: int, built: float, slack: fp.Channel) -> Segment:
        """``slack`` is its share of the slack of its reach, or zero if it is a reach by itself."""
        builder, cord, is_alone = self.builder, self.cord, slack.is_constant
        uptake = fp.Channel.sum(run.uptake for run in self.runs[first:last])
        gained, surplus = self.passed[first] - self.passed[last], built * (self.length - self.built) / self.built
        stretch, material = uptake - gained - surplus, built + surplus
        if gained.is_constant and (material := material + gained.constant) <= 0:
            raise cord.fault(f"payout takes in more than its whole length of {self.length:g}. Take in less.", "payout")
        gap, scale, stiffness, damping = stretch + slack, fp.ZERO + 1.0, None, 0.0
        if cord.EA is not None:
            # The energy is EA stretch² / 2 m, with m the unstretched length in the segment now.
            stiffness = cord.EA / material / (1 if is_alone else 1 - GIVE)
            damping = cord.damping * self.length / material
            if not gained.is_constant:
                scale = builder.map(_power, [gained], (material, -0.5))
                gap = fp.product(builder, gap, scale)
        options = {"driven": cord.payout is not None and not first, **(ONE_SIDED if is_alone else {})}
        force = builder.constrain(gap, stiffness=stiffness, damping=damping, **options)
        return Segment(first, built, uptake, self.passed[first], stretch, fp.product(builder, force, scale))

    def wrap(self, i: int) -> fp.Channel:
        """The anticlockwise angle through which it bends at point i of its path, less any whole ``turns``."""
        return self.runs[i].turn - self.runs[i - 1].turn + self.wraps[i]

    def _watch_the_runs(self) -> None:
        builder, sizes = self.builder, self.reeving.sizes
        for i, run in enumerate(self.runs):
            kind = "collision" if sizes[i] and sizes[i + 1] else "arrival"
            # In a run this is an ordinary end. At rest it is a fault, which needs words.
            message = None if builder.moving else f"run {i + 1} is drawn in to nothing. Shorten the motion or the load."
            # Elastic cord that is drawn out of a segment leaves it ever stiffer, so it stops just short.
            drains = self.cord.EA is not None and not run.swings and any(one.terms for one in self.passed.values())
            builder.watch(run.clearance() - TOUCHING * run.built * drains, kind, terminal=True, message=message)
            if run.swings and self._winds(i):
                turned = fp.magnitude(builder, run.turn - run.turned)
                if builder.moving:
                    builder.watch(FAR_TURNED - turned, None, rebuild=True)
                else:
                    message = f"run {i + 1} turns by half a turn from as built. Build it nearer to that position."
                    builder.watch(HALF_TURNED - turned, "half a turn", terminal=True, message=message)
            if sizes[i] and (run.swings or self.runs[i - 1].swings):
                message = f"it comes off {self.path[i]}, and is not followed further. Give that pulley no radius."
                angle = self.wrap(i) * self.reeving.senses[i] + self.whole_turns[i]
                builder.watch(angle + 1e-6, "unwrap", terminal=True, message=message)

    def marker(self, where: Any) -> fp.Marker | None:
        named = re.fullmatch(r"(start|end)_of_run_([1-9]\d*)", str(where))
        if named is None or int(named[2]) > len(self.runs):
            return None
        return self.runs[int(named[2]) - 1].end(named[1] == "end")

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if where is None and quantity == "tension":
            tensions = fp.Reading.vector(*(segment.tension for segment in self.segments))
            return fp.Reading.joined([tensions], lambda values: np.maximum(values, 0.0))  # Slack leaves round-off.
        if where is None and quantity in ("run_lengths", "run_rates"):
            return fp.Reading.vector(*(run.length for run in self.runs), order=quantity == "run_rates")
        return None


class Sheave(fp.Piece):
    """One listing of a pulley, at point i of a cord's path."""

    def __init__(self, cord: CordPiece, i: int, pulley: Pulley) -> None:
        self.cord, self.i, self.pulley, self.radius = cord, i, pulley, cord.reeving.radii[i]
        self.tensions = cord.segments[i - 1].tension, cord.segments[i].tension
        self.resistance = fp.ZERO
        builder = cord.builder
        if pulley.inertia:
            builder.matrices(list(cord.passed[i].terms), mass=pulley.inertia / pulley.radius**2)
        if pulley.friction or pulley.efficiency < 1:
            events = ("slip", "stick") if pulley.friction else ("turn", "stop")
            slide = cord.passed[i] - self._carrier() * self.radius
            if self._carrier().is_constant:
                builder.resists("rotation")  # The axle keeps its angle to the ground.
            self.resistance = builder.friction(slide, self._limit(), events=events)

    def _carrier(self) -> fp.Channel:
        """The rotation of whatever the axle is fixed in."""
        builder, point = self.cord.builder, fp.to_point(self.pulley.point)
        while isinstance(point.part, Pulley):
            point = fp.to_point(point.part.point)
        turns = self.radius and point.part is not None and builder.piece(point.part).turns
        return (builder.piece(point.part).rotation(point.where) or fp.ZERO) if turns and point.part else fp.ZERO

    def _limit(self) -> fp.Channel:
        """Tensions in the ratio R differ by (R - 1) / (R + 1) times their sum."""
        cord, builder, pulley, total = self.cord, self.cord.builder, self.pulley, self.tensions[0] + self.tensions[1]
        if cord.cord.EA is not None:  # Stretched cord carries its energy over the sheave, and rubs over more length.
            total = fp.product(builder, total, total / (2 * cord.cord.EA) + 1.0)
        if not pulley.friction:
            return total * ((1 - pulley.efficiency) / (1 + pulley.efficiency))
        wrap, more, sense = cord.wrap(self.i), cord.whole_turns[self.i], cord.reeving.senses[self.i]
        if wrap.is_constant:
            return total * math.tanh(pulley.friction * (abs(wrap.constant) + more) / 2)
        inputs, data = ([wrap + sense * more], (0.0, 0.0)) if sense else ([wrap], (more, 1.0))
        return fp.product(builder, total, builder.map(_grip, inputs, (pulley.friction, *data)))

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        cord, builder, i = self.cord, self.cord.builder, self.i
        if self.pulley.friction is not None or not self.radius:
            return self._carrier() if self.radius else None
        if i in cord.passed:
            return cord.passed[i] / self.radius
        # An ideal sheave turns with the cord, whose stretch or slack is spread evenly along the segment.
        segment = cord.segments[i]
        before, arcs = cord.runs[segment.first : i], cord.arcs[segment.first : i + 1]
        uptake = fp.Channel.sum(run.uptake for run in before)
        built = sum(run.built for run in before) + sum(arcs) - (arcs[0] + arcs[-1]) / 2
        share = fp.product(builder, uptake + built, builder.map(_power, [segment.uptake], (segment.built, -1.0)))
        spread = fp.product(builder, segment.stretch, share / segment.built) + built * (cord.length / cord.built - 1)
        return (segment.entered - uptake + spread) / self.radius

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        runs = self.cord.runs[self.i - 1 : self.i + 1]

        def force(before: fp.Series, after: fp.Series, *turns: fp.Series) -> fp.Floats:
            arriving, leaving = (
                complex(*run.direction) * np.exp(1j * turn.x) for run, turn in zip(runs, turns, strict=True)
            )
            pull = after.x * leaving - before.x * arriving
            return np.stack([pull.real, pull.imag], axis=-1)

        if quantity == "force":
            return fp.Reading([*self.tensions, *(run.turn for run in runs)], force)
        return fp.Reading.scalar(self.resistance * self.radius) if quantity == "torque" else None
