"""How a cable hangs as built: an exact catenary or a straight line in each span, and an arc round each sheave."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables.catenary import Catenary, root, share_length

if TYPE_CHECKING:
    from femstring_elements.cables.cable import Cable

SENSES = {"anticlockwise": 1, "clockwise": -1, None: 0}
LONGEST = 1e3  # times the chord: a cable that sag or tension would make longer is refused


def wrapped(angle: Any) -> Any:
    """The same angle, from -π to π."""
    return (angle + math.pi) % (2 * math.pi) - math.pi


@dataclass(frozen=True)
class Guide:
    """What the cable needs to know of one entry of ``via``. A bare point is an ideal pulley."""

    point: fp.Point
    centre: complex
    radius: float = 0.0
    inertia: float = 0.0
    efficiency: float = 1.0
    friction: float | None = None
    wrap: str | None = None
    turns: int = 0

    @classmethod
    def of(cls, builder: fp.Builder, place: fp.PointLike) -> Guide:
        point, names = fp.to_point(place), ("radius", "inertia", "efficiency", "friction", "wrap", "turns")
        is_pulley = all(hasattr(point.part, name) for name in names)
        given = [getattr(point.part, name) for name in names] if is_pulley else []
        return cls(point, complex(*builder.marker(point).origin), *given)


class Leg(Protocol):
    """One stretch of a cable as built. Places and directions are x + iy."""

    @property
    def length(self) -> float: ...

    def at(self, s: fp.Floats) -> tuple[fp.Array, fp.Array, fp.Floats]:
        """The place, the unit tangent and the strain at each s from its start."""


@dataclass(frozen=True)
class Line:
    start: complex
    end: complex
    length: float

    def at(self, s: fp.Floats) -> tuple[fp.Array, fp.Array, fp.Floats]:
        line, one = self.end - self.start, np.ones_like(s)
        return self.start + line * s / self.length, line / abs(line) * one, (abs(line) / self.length - 1) * one


@dataclass(frozen=True)
class Sag:
    """A catenary whose axes are ``level`` and ``up``."""

    start: complex
    level: complex
    up: complex
    curve: Catenary

    @property
    def length(self) -> float:
        return self.curve.length

    def at(self, s: fp.Floats) -> tuple[fp.Array, fp.Array, fp.Floats]:
        (x, y), force = self.curve.place(s), self.curve.force(s) @ np.array([self.level, self.up])
        return self.start + x * self.level + y * self.up, force / abs(force), abs(force) / self.curve.EA

    def turn(self, s: fp.Floats) -> fp.Floats:
        """asinh of the slope, which grows evenly over a good mesh. A bend too sharp to matter counts as blunter."""
        curve = self.curve
        return np.arcsinh((curve.V / curve.weight + s) / max(curve.H / curve.weight, 1e-3 * curve.length))


@dataclass(frozen=True)
class Arc:
    """The cable on a sheave, from the direction ``first`` to ``last``. ``radius`` is negative if that is clockwise."""

    centre: complex
    radius: float
    first: float
    last: float
    strain: float

    @property
    def length(self) -> float:
        return self.radius * (self.last - self.first) / (1 + self.strain)

    def at(self, s: fp.Floats) -> tuple[fp.Array, fp.Array, fp.Floats]:
        tangent = np.exp(1j * (self.first + s * (1 + self.strain) / self.radius))
        return self.centre - 1j * self.radius * tangent, tangent, np.full_like(s, self.strain)


class Hanging:
    """A cable as built, with ``extra`` length paid out. Its s runs from -``extra`` to `length`."""

    def __init__(self, builder: fp.Builder, cable: Cable, guides: list[Guide], extra: float) -> None:
        self.cable, self.guides, self.extra = cable, guides, extra
        gravity, (start, end) = complex(*builder.gravity), (complex(*place) for place in cable.ends)
        self.centres = [start, *(guide.centre for guide in guides), end]
        self.weight = cable.mass_per_length * abs(gravity) * cable.self_weight
        self.has_level = bool(gravity)
        upright = abs((end - start).real) < 1e-9 * cable.chord
        self.up = -gravity / abs(gravity) if gravity else 1.0 + 0j if upright else 1j
        self.is_bowed = False  # whether a span is not as its weight would hang it
        self._check_path()

        self.senses = [SENSES[guide.wrap] for guide in guides]
        length = self._set_up()
        total = None if length is None else length + extra
        self._find_senses(total)
        spans, arcs = self._reeve(None)
        path = sum(leg.length for leg in (*spans, *arcs) if leg)
        self.length = path if length is None else length
        if self.length + extra <= 0:
            raise cable.fault(f"payout is {extra:g}, which hauls in all of it. Haul in less.", "payout")
        anchored = all(fp.support_at(builder, cable, s) == "rigid" for s in (0.0, cable.extent))
        loose = cable.length is not None and not anchored and abs(self.length + extra - path) <= 1e-9 * path
        self.is_unstressed = loose or (total is None and not extra)
        if not self.is_unstressed:
            spans, arcs = self._reeve(self.length + extra)
        self.spans, self.arcs = spans, arcs
        self.legs: list[Leg] = [leg for pair in zip(spans, [*arcs, None], strict=True) for leg in pair if leg]
        self.begins = np.cumsum([-extra, *(leg.length for leg in self.legs[:-1])])

    def _check_path(self) -> None:
        names = ["its start", *(guide.point for guide in self.guides), "its end"]
        sizes = [0.0, *(guide.radius for guide in self.guides), 0.0]
        for i, (one, other) in enumerate(pairwise(self.centres)):
            if abs(other - one) <= sizes[i] + sizes[i + 1] + 1e-9 * self.cable.chord:
                raise self.cable.fault(f"there is no room between {names[i]} and {names[i + 1]}. Part them.", "via")
        for guide in self.guides:
            if guide.radius and self.cable.EI:
                cause = f"with EI it would lift clear of the rim of {guide.point}, which is not modelled."
                raise self.cable.fault(f"{cause} Give EI=0, or a pulley with no radius.", "via")

    def _resolve(self, line: complex) -> tuple[float, float, complex]:
        """The run and the rise of a line, and the level direction in which it runs."""
        local = line / self.up * 1j
        return abs(local.real), local.imag, self.up * (-1j if local.real >= 0 else 1j)

    def _material(self) -> tuple[float, float]:
        """The weight and EA that give its shape. A weightless cable lies as a rigid heavy one would hang."""
        return (self.weight, self.cable.EA) if self.weight else (1.0, math.inf)

    def _set_up(self) -> float | None:
        """The unstretched length, unless it is straight and unstressed."""
        cable, chord = self.cable, self.cable.chord
        if cable.sag is None and cable.tension is None:
            return cable.length
        name, (run, rise, _) = "sag" if cable.sag else "tension", self._resolve(self.centres[1] - self.centres[0])
        if cable.tension and not self.has_level:
            return chord / (1 + cable.tension / cable.EA)
        if run <= 1e-9 * chord:
            what = "sag" if cable.sag else "horizontal tension"
            raise cable.fault(f"it is vertical, so it can have no {what}. Give length instead.", name)
        if cable.tension and not self.weight:
            return chord / (1 + cable.tension * chord / run / cable.EA)

        def excess(length: float) -> float:
            curve = Catenary.between(run, rise, length, *self._material())
            return curve.sag() - cable.sag if cable.sag else (cable.tension or 0.0) - curve.H

        shortest, longest = chord / 2 if self.weight else chord * (1 + 1e-15), LONGEST * chord
        if excess(shortest) > 0 or excess(longest) < 0:
            short = excess(shortest) > 0
            effect = "stretch it to over twice its length" if short else f"take over {LONGEST:g} times its chord"
            remedy = f"Give a {'larger' if short == bool(cable.sag) else 'smaller'} {name}, and check its units."
            raise cable.fault(f"a {name} of {getattr(cable, name):g} would {effect}. {remedy}", name)
        return root(excess, shortest, longest)

    def _hang(self, ends: list[tuple[complex, complex]], total: float | None) -> list[Leg]:
        """The spans between these ends, sharing the length ``total``; or if that is None, straight and unstressed."""
        chords = [abs(end - start) for start, end in ends]
        if total is None or (not self.weight and total <= sum(chords) * (1 + 1e-14)):
            scale = 1.0 if total is None else total / sum(chords)
            return [Line(*pair, chord * scale) for pair, chord in zip(ends, chords, strict=True)]
        lines = [self._resolve(end - start) for start, end in ends]
        heights = [self._resolve(start - self.centres[0])[1] for start, _ in ends]
        spans = [(run, rise, height) for (run, rise, _), height in zip(lines, heights, strict=True)]
        lengths = share_length(spans, total, *self._material())
        return [self._sag(start, end, length) for (start, end), length in zip(ends, lengths, strict=True)]

    def _sag(self, start: complex, end: complex, length: float) -> Sag:
        """A steep catenary with little slack folds back on itself. With bending stiffness it bows instead."""
        (run, rise, level), (weight, EA), chord = self._resolve(end - start), self._material(), abs(end - start)
        sag = Sag(start, level, self.up, Catenary.between(run, rise, length, weight, EA))
        first, last = sag.at(np.array([0.0, length]))[1]
        if not (self.cable.EI and length < 1.02 * chord and (last / first).real < 0):
            return sag
        along, self.is_bowed = (end - start) / chord, True
        across = -level * math.copysign(1.0, rise)
        up = 1j * along * math.copysign(1.0, (across / (1j * along)).real)
        return Sag(start, along, up, Catenary.between(chord, 0.0, length, 1e-6 * weight, EA))

    @staticmethod
    def _directions(spans: list[Leg]) -> fp.Floats:
        """The direction in which the cable arrives at each guide, and that in which it leaves."""
        tangents = np.concatenate([span.at(np.array([0.0, span.length]))[1] for span in spans])
        return np.angle(tangents[1:-1]).reshape(-1, 2)

    def _find_senses(self, total: float | None) -> None:
        """A cable goes round a sheave the way that the line of centres bends there, or else the way that it hangs."""
        ends = list(pairwise(self.centres))
        for length in (None, total):
            unknown = [i for i, guide in enumerate(self.guides) if guide.radius and not self.senses[i]]
            bends = np.sin(np.diff(self._directions(self._hang(ends, length)))[:, 0]) if unknown else np.zeros(0)
            for i in unknown:
                self.senses[i] = int(np.sign(bends[i])) if abs(bends[i]) > 1e-9 else 0
        for guide, sense in zip(self.guides, self.senses, strict=True):
            if guide.radius and not sense:
                cause = f"the wrap round {guide.point} is ambiguous, since the cable could pass it on either side."
                raise self.cable.fault(f'{cause} Give that pulley wrap="clockwise" or "anticlockwise".', "via")

    def _reeve(self, total: float | None) -> tuple[list[Leg], list[Arc | None]]:
        """The spans and the arcs. Each span must meet its sheaves on the tangent, which is found by iteration."""
        spans = self._hang(list(pairwise(self.centres)), None)
        arcs: list[Arc | None] = []
        for _ in range(200):
            directions = self._directions(spans)
            strains = [float(span.at(np.zeros(1))[2][0]) for span in spans[1:]]
            arcs = [self._arc(i, directions[i, 0], directions[i, 1], strain) for i, strain in enumerate(strains)]
            rims = [self.centres[0]]
            for guide, arc in zip(self.guides, arcs, strict=True):
                rims += arc.at(np.array([0.0, arc.length]))[0].tolist() if arc else [guide.centre] * 2
            free = None if total is None else total - sum(arc.length for arc in arcs if arc)
            if free is not None and free <= 0:
                raise self.cable.fault("it is too short to go round its pulleys. Give a greater length.", "length")
            spans = self._hang(list(zip(rims[::2], [*rims[1::2], self.centres[-1]], strict=True)), free)
            if not any(arcs) or abs(wrapped(self._directions(spans) - directions)).max() < 1e-11:
                break
        for guide, arc in zip(self.guides, arcs, strict=True):
            if arc and total is not None and arc.length <= 0:
                raise self.cable.fault(f"it hangs clear of {guide.point}. Move that pulley, or change its wrap.", "via")
        return spans, arcs

    def _arc(self, i: int, first: float, last: float, strain: float) -> Arc | None:
        guide, sense = self.guides[i], self.senses[i]
        if not guide.radius:
            return None
        wrap = (sense * (last - first) + math.pi / 2) % (2 * math.pi) - math.pi / 2 + 2 * math.pi * guide.turns
        return Arc(guide.centre, sense * guide.radius, first, first + sense * wrap, strain)

    @cached_property
    def stations(self) -> list[tuple[float, float]]:
        """The s at which it arrives at each guide, and that at which it leaves."""
        begins = [float(s) for s, leg in zip(self.begins, self.legs, strict=True) if not isinstance(leg, Arc)]
        return [(s - (arc.length if arc else 0.0), s) for s, arc in zip(begins[1:], self.arcs, strict=True)]

    def lead(self, i: int, side: int) -> float:
        """The length before (0) or after (1) sheave i whose direction says where the cable leaves the rim."""
        return min(self.guides[i].radius, self.spans[i + side].length / 4)

    def at(self, s: Any) -> tuple[fp.Array, fp.Array, fp.Floats]:
        """The place, the unit tangent and the strain at each s. Beyond its ends it goes straight on."""
        s = np.asarray(s, dtype=float)
        inside = np.clip(s, -self.extra, self.length)
        which = np.searchsorted(self.begins[1:], inside, side="right")
        place, tangent, strain = np.zeros(s.shape, complex), np.zeros(s.shape, complex), np.zeros(s.shape)
        for i in np.unique(which):
            on = which == i
            place[on], tangent[on], strain[on] = self.legs[i].at(inside[on] - self.begins[i])
        place = np.where(inside == self.length, self.centres[-1], place)
        return place + (s - inside) * tangent * (1 + strain), tangent, strain

    def turn(self, s: fp.Floats) -> fp.Floats:
        """A measure of how far it has curved by each s, for grading a mesh."""
        total = np.zeros_like(s)
        for begins, leg in zip(self.begins, self.legs, strict=True):
            if isinstance(leg, Sag):
                total += leg.turn(np.clip(s - begins, 0, leg.length))
        return total

    @cached_property
    def tension(self) -> float:
        """The greatest, as built."""
        return self.cable.EA * max(0.0, *(leg.at(np.array([0.0, leg.length]))[2].max() for leg in self.legs))
