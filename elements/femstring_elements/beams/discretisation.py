"""A beam's freedoms, and the physics that it states on them. What is ever nonlinear is in `rod`."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from femstring import plugin as fp
from femstring_elements.beams.damping import Anchoring, rayleigh
from femstring_elements.beams.description import BeamDescription, Rigidities
from femstring_elements.beams.fields import Fields, Plane, SamplingPoints, hermite_field
from femstring_elements.beams.linear import LinearBeamPiece
from femstring_elements.beams.mesh import Mesh, greatest_wavenumber
from femstring_elements.beams.nonlinear import NonlinearBeamPiece
from femstring_elements.beams.piece import BeamPiece
from femstring_elements.beams.properties import Properties, Stresses
from femstring_elements.beams.rod import Rod
from femstring_elements.imposed import imposed_on, strain_at

STRAIN_POINTS = 2  # Gauss points that integrate the square of a linear strain exactly.
MASS_POINTS = 4  # The same for the square of a cubic.
NO_GRAVITY = 1e-12  # of gravity: a component this small is the round-off of the beam's direction.

LEAST_ROTARY_INERTIA = 1e-6
"""Of m h². Sections that shear turn by themselves, and without inertia a run's first accelerations would have no value.
In space a nonlinear beam's do so about its axis; and about the others, its mass matrix could lose its pivots.

It lowers a frequency by this times (k h)² / 2, which is less than the mesh's own error wherever that shows.
"""

UPRIGHT = ("across", "slope", "rotation")
LATERAL = ("lateral", "lateral slope", "lateral rotation")


class Discretisation:
    def __init__(self, builder: fp.Builder, beam: BeamDescription) -> None:
        self.builder = builder
        self.beam = beam
        self.mesh = Mesh(builder, beam)
        self.damping = rayleigh(builder, beam)
        self.rigidities = beam.planes()
        self.in_space = builder.dimensions == 3
        self.gravity = self._local_gravity()
        self.inertias = self._inertias()
        self.imposed = imposed_on(builder, beam)

    def piece(self) -> BeamPiece:
        builder = self.builder
        beam = self.beam
        fields, stresses = self._add_rod() if beam.nonlinear else self._add_linear_stiffness()
        for plane in fields.planes:
            self._add_foundation_and_prestress(plane.across)
        anchoring = Anchoring(builder, beam, self.damping.by_mass, fields, self._add_mass_and_weight(fields))
        if self._sags():
            builder.releases_weight()
        if builder.moving:
            self._follow_riders_over_kinks()

        properties = Properties(
            mass_per_length=partial(fp.evaluate, beam, "mass_per_length"),
            inertias=self.inertias,
            axial_force=beam.axial_force,
            foundation=beam.foundation,
            EA=beam.EA,
            gravity=self.gravity,
            damping=self.damping,
            imposed=self.imposed,
            wavenumber=partial(greatest_wavenumber, beam),
        )
        built = builder, beam, fields, stresses, self.mesh.stations, properties, anchoring
        return NonlinearBeamPiece(*built).with_runners() if beam.nonlinear else LinearBeamPiece(*built)

    def _labels(self) -> list[tuple[str, str, str]]:
        """Of the deflection, the slope and the rotation in each plane."""
        return [LATERAL, UPRIGHT] if self.in_space else [UPRIGHT]

    def _turn_field(self, label: str) -> fp.Field:
        """It is quadratic, as the slope of the axis is, so that the two can be one in a slender beam."""
        return fp.Field.lagrange(self.builder, self.mesh.nodes, label, 2, in_order=False, rotation=True)

    # The nonlinear beam

    def _add_rod(self) -> tuple[Fields, Stresses]:
        builder = self.builder
        beam = self.beam
        mesh = self.mesh
        along = hermite_field(builder, mesh.nodes, ("along", "stretch"), mesh.kinks)
        planes = [
            Plane(hermite_field(builder, mesh.nodes, (across, slope), mesh.kinks), self._turn_field(rotation))
            for across, slope, rotation in self._labels()
        ]
        fields = Fields(along, planes, *map(self._turn_field, ("twist", "rw") if self.in_space else ()))
        points = SamplingPoints(mesh.nodes, mesh.kinks)
        rod = Rod(builder, fields, points, self.imposed, self.damping.by_stiffness)
        GA = [fp.evaluate(beam, plane.GA, points.places) if plane.GA else None for plane in self.rigidities]
        forces = rod.add_stretch_and_shear(beam.EA, GA)
        self._give_scales(fields)
        moduli = self._moduli(fields)
        if self.in_space:
            moments = rod.add_curvatures(moduli)
            rod.add_inertia(
                np.array([self._inertia(turn, points.places, points.weights) for turn in range(len(moduli))])
            )
        else:
            moments = self._add_bending_stiffness(fields, moduli)
        return fields, Stresses(moments, moduli, forces[points.of_elements[:, 1]])

    def _give_scales(self, fields: Fields) -> None:
        """Those that bending gives to the freedoms of a linear beam."""
        places, _ = fields.along.quadrature(STRAIN_POINTS)
        EI = fp.evaluate(self.beam, "EI", places)
        for turn in (*(field.slope for field in fields.moves), *fields.of_sections):
            self.builder.typical_stiffness(turn.slots, np.einsum("eii->ei", turn.slope.product(EI)))

    # The linear beam

    def _add_linear_stiffness(self) -> tuple[Fields, Stresses]:
        planes = [self._linear_plane(*one) for one in zip(self.rigidities, self._labels(), strict=True)]
        along, tensions = self._add_axial_stiffness()
        fields = Fields(along, planes, self._turn_field("twist") if self.in_space else None)
        moduli = self._moduli(fields)
        return fields, Stresses(self._add_bending_stiffness(fields, moduli), moduli, tensions)

    def _linear_plane(self, rigidities: Rigidities, labels: tuple[str, str, str]) -> Plane:
        mesh = self.mesh
        deflection, slope, rotation = labels
        if rigidities.GA is None:
            across = hermite_field(self.builder, mesh.nodes, (deflection, rotation), np.zeros_like(mesh.kinks))
            return Plane(across, across.slope)
        across = hermite_field(self.builder, mesh.nodes, (deflection, slope), mesh.kinks)
        turn = self._turn_field(rotation)
        self._add_shear_stiffness(across, turn, rigidities.GA)
        return Plane(across, turn)

    def _add_shear_stiffness(self, across: fp.Field, turn: fp.Field, GA: str) -> None:
        """The shear is w' - θ."""
        points = SamplingPoints(self.mesh.nodes, self.mesh.kinks)
        slope_slots, slopes = points.rows(across.slope)
        turn_slots, turns = points.rows(turn)
        modulus = fp.evaluate(self.beam, GA, points.places) * points.weights
        rows = np.hstack([slopes, -turns])[:, None]
        slots = np.hstack([slope_slots, turn_slots])
        self.builder.strains(slots, rows, modulus[:, None], lag=self.damping.by_stiffness)

    def _add_axial_stiffness(self) -> tuple[fp.Field, fp.Ints]:
        builder = self.builder
        EA = self.beam.EA
        if EA is None:
            stations = self.mesh.stations
            middles = (stations[1:] + stations[:-1]) / 2
            free = [strain_at(self.imposed, s) for s in middles.tolist()] if self.imposed else None
            along, forces = fp.rigid_axis(builder, stations, strains=free)
            if len(stations) > 2:  # Only the axis holds those within, so a trace of a spring must not set their scale.
                bending = fp.evaluate(self.beam, "EI", stations[1:-1]) / self.beam.extent**3
                builder.typical_stiffness(along.slots[1:, 0], bending)
            return along, np.array([[builder.slot(force)] for force in forces])
        along = fp.Field.lagrange(builder, self.mesh.nodes, "along", 2, in_order=False)
        _, weights = along.quadrature(STRAIN_POINTS)
        return along, self._add_stiffness(along.slope, EA * weights, [one.strain for one in self.imposed])

    # What is linear in either kind

    def _moduli(self, fields: Fields) -> list[fp.Floats]:
        """Those of `Stresses`."""
        places, weights = fields.planes[0].turn.quadrature(STRAIN_POINTS)
        names = [plane.EI for plane in self.rigidities] + ["GJ"] * self.in_space
        return [fp.evaluate(self.beam, name, places) * weights for name in names]

    def _add_bending_stiffness(self, fields: Fields, moduli: list[fp.Floats]) -> list[fp.Ints]:
        """And that of torsion. Returns the slots of the moments of `Stresses`."""
        return [
            self._add_stiffness(turn.slope, modulus, [one.curvature * (k == fields.upright) for one in self.imposed])
            for k, (turn, modulus) in enumerate(zip(fields.turns, moduli, strict=True))
        ]

    def _add_stiffness(self, strain: fp.Field, moduli: fp.Floats, free: list[float]) -> fp.Ints:
        """``free`` is how much of this ``strain`` each imposed one has. It acts as the forces that would cause it."""
        builder = self.builder
        rows = strain.basis(fp.gauss(STRAIN_POINTS)[0])
        for one, size in zip(self.imposed, free, strict=True):
            if size:
                covered = one.covers(strain.nodes[:-1] + strain.lengths / 2)
                forces = size * np.einsum("eg,egj->ej", moduli, rows)[covered]
                builder.prestress(fp.Channel.weighted(strain.slots[covered].ravel(), forces.ravel()), one.history)
        return builder.strains(strain.slots, rows, moduli, lag=self.damping.by_stiffness)

    def _add_foundation_and_prestress(self, across: fp.Field) -> None:
        """∫ k Nᵢ Nⱼ ds, and the geometric stiffness ∫ N Nᵢ' Nⱼ' ds."""
        builder = self.builder

        def add(field: fp.Field, modulus: float) -> None:
            stiffness = field.product(np.full((len(field.slots), MASS_POINTS), modulus))
            builder.matrices(field.slots, stiffness=stiffness, damping=self.damping.by_stiffness * stiffness)

        if self.beam.foundation:
            builder.resists("translation", "rotation")
            add(across, self.beam.foundation)
        if self.beam.axial_force:
            builder.resists("rotation")
            add(across.slope, self.beam.axial_force)

    def _local_gravity(self) -> fp.Coordinates:
        """The gravity that acts on its own mass, in its own axes."""
        gravity = self.builder.gravity
        if not (self.beam.self_weight and any(gravity)):
            return (0.0,) * len(gravity)
        return tuple(sum(map(operator.mul, axis, gravity)) for axis in (self.beam.tangent, *self.beam.normals))

    def _inertias(self) -> list[Callable[[fp.Floats], fp.Floats] | None]:
        """Those of `Properties`."""
        beam = self.beam
        rotary = [
            partial(_rotary_inertia, beam, plane.EI) if beam.rotary_inertia else None for plane in self.rigidities
        ]
        polar = partial(fp.evaluate, beam, "polar_inertia") if beam.polar_inertia else None
        return [*rotary, polar] if self.in_space else [*rotary]

    def _inertia(self, turn: int, places: fp.Floats, lengths: fp.Floats) -> fp.Floats:
        """That of one of `Fields.turns`, per length, at places in elements of these ``lengths``."""
        given = self.inertias[turn]
        inertia = np.zeros(places.shape) if given is None else given(places)
        is_quaternion = self.in_space and self.beam.nonlinear and self.builder.moving
        turns_alone = turn < len(self.rigidities) and bool(given or self.rigidities[turn].GA)
        if not (is_quaternion or turns_alone):
            return inertia
        density = fp.evaluate(self.beam, "mass_per_length", places)
        return np.maximum(inertia, LEAST_ROTARY_INERTIA * density * lengths**2)

    def _add_mass_and_weight(self, fields: Fields) -> dict[fp.Field, fp.Floats]:
        """The consistent mass matrices of the fields, which are returned, and their consistent loads from gravity."""
        builder = self.builder
        along = fields.along
        across = fields.planes[0].across
        places, weights = across.quadrature(MASS_POINTS)
        density = fp.evaluate(self.beam, "mass_per_length", places)
        axial_mass = along.product(density) if self.beam.nonlinear else _axial_mass(along, places, density * weights)
        across_mass = across.product(density)
        masses = {along: axial_mass} | {plane.across: across_mass for plane in fields.planes}
        slopes = {plane.across.slope: plane.across for plane in fields.planes}
        for k, turn in enumerate(fields.turns):
            inertia = self._inertia(k, places, across.lengths[:, None])
            if inertia.any():
                field = slopes.get(turn, turn)
                masses[field] = masses.get(field, 0.0) + turn.product(inertia)
        for field in masses if fields.scalar is None else fields.moves:  # The sections of a `Rod` in space have theirs.
            builder.matrices(field.slots, mass=masses[field])

        gravity_along, *gravity_across = self.gravity
        for plane, gravity in zip(fields.planes, gravity_across, strict=True):
            if gravity:
                builder.weights(plane.across.slots, across.integral(density) * gravity)
        if gravity_along:
            shares = along.integral(density) if self.beam.nonlinear else axial_mass.sum(axis=2)
            builder.weights(along.slots, shares * gravity_along)
        return masses

    def _sags(self) -> bool:
        """Whether its own weight deforms it. One that nothing holds just falls."""
        deforming = math.hypot(*(self.gravity[1:] if self.beam.EA is None else self.gravity))
        if deforming <= NO_GRAVITY * math.hypot(*self.builder.gravity):
            return False
        return bool(self.beam.foundation) or any(claim.role in ("support", "link") for claim in self.builder.claims())

    def _follow_riders_over_kinks(self) -> None:
        """Where a force acts, a beam that shears kinks, and the stretch of a nonlinear one jumps. Either jolts a mass.

        A mass also carries a kink of its own along. That one is rounded within an element, so the finer the mesh, the
        more steps the mass needs to cross each.
        """
        builder = self.builder
        shears = any(plane.GA for plane in self.rigidities)
        if not (shears or (self.beam.nonlinear and self.beam.EA)):
            return
        kinks = self.mesh.nodes[:-1][self.mesh.kinks].tolist()
        for claim, travel in fp.travelling(builder.claims()):
            speed = max(map(abs, travel.curve.derivative().extent(builder.time, builder.until)))
            if not speed or claim.role == "load":
                continue
            if shears:
                step = self.beam.extent / len(self.mesh.kinks) ** 1.5 / speed
                builder.pace(step / 2, coarse=2 * step, why="its travel over a beam that shears", part=claim.by)
            for s in kinks:
                for time in travel.curve.crossings(s, builder.time, builder.until):
                    builder.schedule(time, part=claim.by, restart=True)


def _rotary_inertia(beam: BeamDescription, EI: str, places: fp.Floats) -> fp.Floats:
    """In the plane whose stiffness has the name ``EI``. Both are in proportion to the second moment of area."""
    inertia = fp.evaluate(beam, "rotary_inertia", places)
    return inertia if EI == "EI" else inertia * fp.evaluate(beam, EI, places) / fp.evaluate(beam, "EI", places)


def _axial_mass(along: fp.Field, places: fp.Floats, masses: fp.Floats) -> fp.Floats:
    """∫ m Nᵢ Nⱼ ds for the axial field, from the ``masses`` at the Gauss ``places`` of each bending element.

    An element of a rigid axis reaches from one station to the next, so it sums over many bending elements.
    """
    owner = along.nodes.searchsorted(places[:, 0]) - 1
    xi = (places - along.nodes[:-1, None][owner]) / along.lengths[:, None][owner]
    shapes = along.shapes[0]
    powers = np.vander(xi.ravel(), len(shapes), increasing=True)
    basis = (powers @ shapes.T).reshape(*xi.shape, -1)
    mass = basis.transpose(0, 2, 1) @ (masses[..., None] * basis)
    first_of_each = owner.searchsorted(np.arange(len(along.slots)))
    return np.add.reduceat(mass, first_of_each)
