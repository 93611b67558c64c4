"""A beam that shears. It states its fields and matrices, and `StraightPiece` makes it carry loads and riders."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from femstring import plugin as fp

HERMITE = np.array([[1.0, 0, -3, 2], [0, 1, -2, 1], [0, 0, 3, -2], [0, 0, -1, 1]])
NAMES = "slope", "shear", "shear gradient"


class TimoshenkoBeam(fp.Member):
    """A uniform beam, rigid along its line, whose sections turn by θ = w' - γ.

    Per length it stores ½ (EI θ'² + GA γ²), and its kinetic energy is ½ (m ẇ² + J θ̇²). ``GA`` includes the shear
    coefficient, and J is ``rotary_inertia``: the density times the second moment of area.
    """

    _: KW_ONLY
    EI: float = fp.number("N*m**2", above=0)
    GA: float = fp.number("N", above=0)
    mass_per_length: float = fp.number("kg/m", above=0)
    rotary_inertia: float = fp.number("kg*m", above=0)
    elements: int | None = fp.integer(default=None)
    self_weight: bool = fp.flag(default=True)

    def build(self, builder: fp.Builder) -> fp.Piece:
        claims = builder.claims()
        places = fp.fixed_places(claims)
        if not builder.moving:  # A rider that stands still gets a station too.
            places += [float(travel(builder.time)) for _, travel in fp.travelling(claims)]
        stations = fp.distinct(self.extent, places)
        across, shear, turn = _fields(builder, stations, fp.mesh(stations, builder.elements(self.elements, 40)))
        along, _ = fp.rigid_axis(builder, stations)

        for field, modulus, points in ((turn.slope, self.EI, 3), (shear, self.GA, 4)):
            builder.strains(field.slots, field.basis(fp.gauss(points)[0]), modulus * field.quadrature(points)[1])
        builder.matrices(turn.slots, mass=turn.product(np.full((len(turn.slots), 4), self.rotary_inertia)))
        for field, direction in ((along, self.tangent), (across, self.normal)):
            density = np.full((len(field.slots), 4), self.mass_per_length)
            builder.matrices(field.slots, mass=field.product(density))
            builder.weights(
                field.slots, field.integral(density) * np.dot(direction, builder.gravity) * self.self_weight
            )
        if self.self_weight and abs(np.dot(self.normal, builder.gravity)) > 1e-12 * np.hypot(*builder.gravity):
            builder.releases_weight()

        for s in stations[1:-1].tolist():  # The beam may kink here, but its section is whole, and a rider feels a jolt.
            builder.constrain(turn.at(builder, s, "before") - turn.at(builder, s, "after"))
            for _, travel in fp.travelling(claims):
                for time in travel.curve.crossings(s, builder.time, builder.until):
                    builder.schedule(time, restart=True)
        _pace(builder, self.extent, len(across.slots))
        return TimoshenkoPiece(builder, self, stations, along, across, shear, turn)


def _pace(builder: fp.Builder, length: float, count: int) -> None:
    """Under a mass the beam bends sharply within one element, so the mass must take many steps to cross each."""
    for claim, travel in fp.travelling(builder.claims()):
        speed = max(map(abs, travel.curve.derivative().extent(builder.time, builder.until)))
        if speed and claim.role != "load":
            step = length / count**1.5 / speed
            builder.pace(step / 2, coarse=2 * step, why="its travel over a beam that shears", part=claim.by)


def _fields(builder: fp.Builder, stations: fp.Floats, nodes: fp.Floats) -> tuple[fp.Field, fp.Field, fp.Field]:
    """w, γ and θ. The first two are Hermite's cubics. Only at a station, where a force may act, can w' and γ jump."""
    count, spans = len(nodes) - 1, len(stations) - 1
    ends = np.arange(count)[:, None] + np.arange(2)
    broken = ends + np.searchsorted(stations, (nodes[:-1] + nodes[1:]) / 2)[:, None] - 1
    w = builder.freedoms(count + 1, "across")[ends]
    slope, gamma, change = (builder.freedoms(count + spans, name, rotation=True)[broken] for name in NAMES)
    scales = np.ones((count, 4, 1))
    scales[:, 1, 0] = scales[:, 3, 0] = np.diff(nodes)
    across = fp.Field(nodes, np.stack([w, slope], axis=2).reshape(count, 4), HERMITE * scales)
    scales[:, 1::2] /= stations[-1]  # So that the freedom, γ' times the length, is an angle too.
    shear = fp.Field(nodes, np.stack([gamma, change], axis=2).reshape(count, 4), HERMITE * scales)
    tilt = np.pad(across.slope.shapes, ((0, 0), (0, 0), (0, 1)))
    return across, shear, fp.Field(nodes, np.hstack([across.slots, shear.slots]), np.hstack([tilt, -shear.shapes]))


class TimoshenkoPiece(fp.StraightPiece):
    """The moment is EI θ' and the shear -GA γ. Their peaks under a travelling load are rounded over an element."""

    def __init__(self, builder: fp.Builder, beam: TimoshenkoBeam, stations: fp.Floats, *fields: fp.Field) -> None:
        along, across, self.shear, turn = fields
        super().__init__(builder, beam, along, across, turn)
        self.joints = stations[1:-1]
        self.resultants = {"moment": (turn.slope, beam.EI), "shear": (self.shear, -beam.GA)}

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if quantity not in self.resultants or not isinstance(where, float | fp.Travel):
            return None
        field, modulus = self.resultants[quantity]

        def on(side: str | None) -> fp.Reading:
            return fp.Reading.scalar(field.at(self.builder, self.station(where), side) * modulus)

        if side is None and isinstance(where, float) and np.isclose(self.joints, where, rtol=1e-12, atol=0).any():
            return fp.Reading.either_side(f"{quantity} at {fp.Point(self.member, where)}", on)
        return on(side)

    def resume(self, start: fp.Start, old: Any, state: fp.Snapshot) -> None:
        super().resume(start, old, state)
        self.shear.fit(start.x, lambda s: old.shear.values(state.x, s))
        self.shear.fit(start.v, lambda s: old.shear.values(state.v, s))
