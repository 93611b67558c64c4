"""Bending moment, shear and axial force at any section of a beam, from the equilibrium of its element.

The mesh gives the moment's best linear fit on each element. What is left comes from the loads within the element,
weighted by the influence line of a clamped span: v = φ - Iφ, where φ = (x - s)₊ for the moment, φ = -(x > s) for the
shear, and I is Hermite's interpolation. So the kink under a travelling load is exact, wherever it is.
"""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from femstring import plugin as fp

if TYPE_CHECKING:
    from femstring_elements.beams.beam import Beam


def _hermite(xi: fp.Floats, h: fp.Floats, derivative: bool = False) -> list[fp.Floats]:
    if derivative:
        return [6 * xi * (xi - 1) / h, (1 - xi) * (1 - 3 * xi), 6 * xi * (1 - xi) / h, xi * (3 * xi - 2)]
    return [1 - xi**2 * (3 - 2 * xi), h * xi * (1 - xi) ** 2, xi**2 * (3 - 2 * xi), h * xi**2 * (xi - 1)]


def _influence(shear: bool, cut: fp.Floats, xi: fp.Floats, h: fp.Floats, past: Any, derivative: bool = False) -> Any:
    """v or v' at ξ, for the section at ξ = ``cut``. ``past`` is 1 where ξ is beyond the section."""
    _, _, deflection, slope = _hermite(xi, h, derivative)
    if shear:
        return deflection - (0.0 if derivative else past)
    return past * (1.0 if derivative else (xi - cut) * h) - (1 - cut) * h * deflection - slope


def _quadrature(cut: fp.Floats) -> tuple[fp.Floats, fp.Floats, fp.Floats]:
    """Gauss points on each side of the section, along a first axis: ξ, the weights, and 1 for those beyond it."""
    at, weights = (np.tile(one, 2)[:, None] for one in fp.gauss(4))
    past = np.repeat([0.0, 1.0], 4)[:, None]
    width = np.where(past, 1 - cut, cut)
    return past * cut + width * at, weights * width, past


def _at(values: fp.Floats, rows: fp.Ints) -> fp.Floats:
    """Some samples of what may be one number for all."""
    return values if len(values) == 1 else values[rows]


class BeamPiece(fp.StraightPiece):
    def __init__(
        self,
        builder: fp.Builder,
        beam: Beam,
        along: fp.Field,
        across: fp.Field,
        moments: fp.Ints,
        tensions: fp.Ints,
        stations: fp.Floats,
        gravity: fp.Floats,
        damping: fp.Pair,
    ) -> None:
        super().__init__(builder, beam, along, across)
        self.beam, self.moments, self.tensions = beam, moments, tensions
        self.stations, self.gravity, self.damping = stations, gravity, damping

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if quantity not in ("moment", "shear", "tension") or not isinstance(where, float | fp.Travel):
            return None
        place = self.station(where)

        def on(side: str | None) -> fp.Reading:
            return self._tension(place, side) if quantity == "tension" else self._bending(place, side, quantity)

        inside, near = self.stations[1:-1], fp.NEAR * self.beam.extent
        if side is None and isinstance(where, float) and len(inside) and abs(inside - where).min() <= near:
            lever = self.beam.extent if quantity == "moment" else 1.0
            typical = [self._bending(fp.ZERO + s, "after", "shear") for s in (0.0, where)]
            return fp.Reading.either_side(f"{quantity} at {fp.Point(self.beam, where)}", on, typical, lever)
        return on(side)

    def _element(self, field: fp.Field, place: fp.Channel, side: str | None, slots: fp.Ints) -> list[fp.Channel]:
        """The number of the element that holds a place, then each of its ``slots``."""
        if place.is_constant:
            element = field.locate(place.constant, side)[0]
            return [fp.Channel(None, element), *[fp.Channel({slot: 1.0}) for slot in slots[element].tolist()]]
        numbers = fp.Curve(field.nodes[:-1], np.arange(len(slots), dtype=float)[:, None], np.zeros(0))
        picks = [np.broadcast_to(row[:, None], (*slots.shape, 1)) for row in np.eye(slots.shape[1])]
        tracks = [self.builder.track(field.nodes, slots, pick, place) for pick in picks]
        return [self.builder.curve(numbers, place), *tracks]

    @cached_property
    def _travels(self) -> list[fp.Channel]:
        """Where travelling loads act. One that stands still is on a node, so it needs no care here."""
        places = (self.station(travel) for _, travel in fp.travelling(self.builder.claims(self.beam)))
        return list({self.builder.slot(place): place for place in places if not place.is_constant}.values())

    def _pulls(self, field: fp.Field) -> list[fp.Channel]:
        return [self.builder.pull(field.shapes, place) for place in self._travels]

    def _spread(self, axis: int, at: fp.Floats, histories: list[fp.Series], acceleration: Any, velocity: Any) -> Any:
        """The load per length at the places ``at``, with inertia and damping."""
        load = fp.evaluate(self.beam, "mass_per_length", at)
        load = load * (self.gravity[axis] - acceleration - self.damping[0] * velocity)
        for (size, (low, high), _), history in zip(self.line_loads, histories, strict=True):
            load = load + size[axis] * history.x * ((low <= at) & (at <= high))
        return load

    def _inputs(self, place: fp.Channel, *groups: list[fp.Channel]) -> tuple[list[fp.Scalar], Any]:
        """All the channels that a section needs, and a function that sorts their series into the same groups."""
        every: list[Any] = [[place], [history for *_, history in self.line_loads], self._travels, *groups]
        ends = list(accumulate(map(len, every), initial=0))
        return [item for group in every for item in group], lambda got: [got[a:b] for a, b in pairwise(ends)]

    def _cut(self, field: fp.Field, s: fp.Series, number: fp.Series) -> tuple[Any, ...]:
        rows = slice(None if np.ptp(s.x) else 1)  # A section that stands still is placed once.
        element, place = np.rint(number.x[rows]).astype(int), s.x[rows]
        left, h = field.nodes[element], field.lengths[element]
        return left, h, np.clip((place - left) / h, 0, 1), abs(place / self.beam.extent - 0.5) <= 0.5 + 1e-12

    def _point_loads(self, travels: Any, left: Any, h: Any, s: fp.Series, side: str | None) -> Any:
        """For each travelling load: the samples with it in the element, its ξ then, and if it is past the section."""
        slack = 1e-12 * self.beam.extent
        for travel in travels:
            rows = np.flatnonzero((travel.x >= left - slack) & (travel.x <= left + h + slack))
            place = travel.x[rows]
            gap = place - s.x[rows]
            past = np.where(abs(gap) <= slack, {"before": 1.0, "after": 0.0, None: 0.5}[side], gap > 0)
            yield rows, (place - _at(left, rows)) / _at(h, rows), past

    def _bending(self, place: fp.Channel, side: str | None, quantity: str) -> fp.Reading:
        field, beam, shear = self.across, self.beam, quantity == "shear"
        local = self._element(field, place, side, field.slots)
        stresses = self._element(field, place, side, self.moments)[1:]
        inputs, sort = self._inputs(place, local, stresses, self._pulls(field), self._pulls(field.slope))

        def combine(*series: fp.Series) -> fp.Floats:
            (s,), histories, travels, (number, *nodal), (first, second), forces, couples = sort(series)
            left, h, cut, on = self._cut(field, s, number)
            gradient = 2 * (second.x - first.x) / h * np.sqrt(3)
            value = gradient / h if shear else (first.x + second.x) / h + gradient * (cut - 0.5)
            xi, weights, past = _quadrature(cut)
            basis = _hermite(xi, h)
            w, v, a = (sum(n * q[k] for n, q in zip(basis, nodal, strict=True)) for k in range(3))
            load = self._spread(1, left + xi * h, histories, a, v) - beam.foundation * (w + self.damping[1] * v)
            value = value + (weights * h * _influence(shear, cut, xi, h, past) * load).sum(axis=0)
            if beam.axial_force:
                tilt = beam.axial_force * self._tilt(xi, h, nodal)
                value = value - (weights * h * _influence(shear, cut, xi, h, past, True) * tilt).sum(axis=0)
            if shear and beam.axial_force:
                value = value + beam.axial_force * self._tilt(cut, h, nodal)
            loads = self._point_loads(travels, left, h, s, side)
            for (rows, xi, past), force, couple in zip(loads, forces, couples, strict=True):
                there = shear, _at(cut, rows), xi, _at(h, rows), past
                value[rows] += force.x[rows] * _influence(*there) + couple.x[rows] * _influence(*there, True)
            return value * on  # type: ignore[no-any-return]

        return fp.Reading(inputs, combine)

    def _tilt(self, xi: fp.Floats, h: fp.Floats, nodal: list[fp.Series]) -> Any:
        return sum(n * (q.x + self.damping[1] * q.v) for n, q in zip(_hermite(xi, h, True), nodal, strict=True))

    def _tension(self, place: fp.Channel, side: str | None) -> fp.Reading:
        """The element's mean axial force, plus the loads within it weighted by (x > s) - ξ."""
        field = self.along
        local = self._element(field, place, side, field.slots)
        stresses = self._element(field, place, side, self.tensions)[1:]
        inputs, sort = self._inputs(place, local, stresses, self._pulls(field))

        def combine(*series: fp.Series) -> fp.Floats:
            (s,), histories, travels, (number, *nodal), stress, forces = sort(series)
            left, h, cut, on = self._cut(field, s, number)
            value = self.beam.axial_force + sum(one.x for one in stress) / (1.0 if self.beam.EA is None else h)
            xi, weights, past = _quadrature(cut)
            basis = [np.polynomial.polynomial.polyval(xi, terms) for terms in field.shapes[0]]
            v, a = (sum(n * q[k] for n, q in zip(basis, nodal, strict=True)) for k in (1, 2))
            value = value + (weights * h * (past - xi) * self._spread(0, left + xi * h, histories, a, v)).sum(axis=0)
            for (rows, xi, past), force in zip(self._point_loads(travels, left, h, s, side), forces, strict=True):
                value[rows] += force.x[rows] * (past - xi)
            return value * on  # type: ignore[no-any-return]

        return fp.Reading(inputs, combine)
