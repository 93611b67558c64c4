"""The beam as a part: its arguments, its mesh and its matrices."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY

import numpy as np

from femstring import plugin as fp
from femstring_elements.beams.sections import BeamPiece

HERMITE = np.array([[1.0, 0, -3, 2], [0, 1, -2, 1], [0, 0, 3, -2], [0, 0, -1, 1]])


class Beam(fp.Member):
    """An Euler-Bernoulli beam with small deflections: m ẅ + (EI w'')'' - N w'' + k w = load.

    ``EI`` and ``mass_per_length`` are functions of s. ``EA=None`` is the limit of a large uniform EA. Only
    ``axial_force`` N (tension positive) adds geometric stiffness. ``foundation`` is Winkler's k, per length.
    Damping is Rayleigh's, and equals ``damping_ratio`` at the two ``damping_hertz``: by default the first and third
    frequencies of the bare structure, which is the joined members and their supports.
    """

    _: KW_ONLY
    EI: fp.FunctionLike = fp.function("N*m**2", of="m", above=0)
    mass_per_length: fp.FunctionLike = fp.function("kg/m", of="m", above=0)
    EA: float | None = fp.number("N", above=0, default=None)
    axial_force: float = fp.number("N", default=0.0)
    foundation: float = fp.number("N/m**2", minimum=0, default=0.0)
    damping_ratio: float = fp.number("", minimum=0, maximum=1, default=0.0)
    damping_hertz: fp.Floats | None = fp.number_list("Hz", above=0, default=None)
    elements: int | None = fp.integer(default=None)
    self_weight: bool = fp.flag(default=True)

    def validate(self) -> None:
        if self.damping_hertz is not None and len(self.damping_hertz) != 2:
            raise self.fault("damping_hertz must be two frequencies. Give (low, high).", "damping_hertz")
        if self.damping_hertz is not None and not self.damping_ratio:
            raise self.fault("damping_hertz does nothing without damping_ratio. Give that too.", "damping_hertz")

    def build(self, builder: fp.Builder) -> fp.Piece:
        claims = builder.claims()
        places = fp.fixed_places(claims)
        if not builder.moving:  # A rider that stands still gets a node too.
            places += [float(travel(builder.time)) for _, travel in fp.travelling(claims)]
        stations = fp.distinct(self.extent, places)
        steps = [corner for name in ("EI", "mass_per_length") for corner in self._corners(name)]
        count = builder.elements(self.elements, self._default_elements(claims))
        nodes = fp.mesh(fp.distinct(self.extent, [*stations, *steps]), count)
        by_mass, by_stiffness = self._rayleigh(builder)

        across = self._hermite(builder, nodes)
        if self.EA is None:
            along, axial = fp.rigid_axis(builder, stations)
            tensions = np.array([builder.slot(force) for force in axial])[:, None]
        else:
            along = fp.Field.lagrange(builder, nodes, "along", 2, in_order=False)
            strain, weights = along.slope.basis(fp.gauss(2)[0]), along.quadrature(2)[1]
            tensions = builder.strains(along.slots, strain, self.EA * weights, lag=by_stiffness)

        at, weights = across.quadrature(2)
        curvature = across.slope.slope.basis(fp.gauss(2)[0])
        moments = builder.strains(across.slots, curvature, fp.evaluate(self, "EI", at) * weights, lag=by_stiffness)
        ones = np.ones((len(across.slots), 4))
        if self.foundation:
            builder.resists("translation", "rotation")
            bed = across.product(self.foundation * ones)
            builder.matrices(across.slots, stiffness=bed, damping=by_stiffness * bed)
        if self.axial_force:
            builder.resists("rotation")
            geometric = across.slope.product(self.axial_force * ones)
            builder.matrices(across.slots, stiffness=geometric, damping=by_stiffness * geometric)

        gravity = np.array([self.tangent, self.normal]) @ builder.gravity * self.self_weight
        density = fp.evaluate(self, "mass_per_length", across.quadrature(4)[0])
        self._add_mass(builder, across, across.product(density), across.integral(density), by_mass, gravity[1])
        self._add_mass(builder, along, *_lumped_onto(along, across, density), by_mass, gravity[0])
        pulled = math.hypot(gravity[1], gravity[0] * (self.EA is not None)) > 1e-12 * math.hypot(*builder.gravity)
        if pulled and (self.foundation or any(claim.role in ("support", "link") for claim in claims)):
            builder.releases_weight()
        damping = by_mass, by_stiffness
        return BeamPiece(builder, self, along, across, moments, tensions, stations, gravity, damping)

    def _corners(self, name: str) -> list[float]:
        """Where a property jumps or kinks. A table with many rows is taken as smooth."""
        value = getattr(self, name)
        if not callable(value):
            return []
        found = fp.as_curve(self, name, 0.0, self.extent, 16).corners
        fp.evaluate(self, name, np.clip([0.0, self.extent, *found], 0, self.extent))
        return found.tolist() if len(found) <= 200 else []

    def _default_elements(self, claims: list[fp.Claim]) -> int:
        """Enough for each span between supports, and for the decay length that a foundation or tension gives."""
        softest = float(fp.evaluate(self, "EI", np.linspace(0, self.extent, 9)).min())
        wavenumber = max((self.foundation / 4 / softest) ** 0.25, math.sqrt(abs(self.axial_force) / softest))
        spans = len(fp.distinct(self.extent, fp.fixed_places([claim for claim in claims if claim.role == "support"])))
        return max(40, 20 * (spans - 1), min(math.ceil(5 * wavenumber * self.extent), 20_000))

    def _rayleigh(self, builder: fp.Builder) -> fp.Pair:
        """α and β in C = α M + β K."""
        if not self.damping_ratio:
            return 0.0, 0.0
        hertz = builder.bare_hertz(self) if self.damping_hertz is None else self.damping_hertz
        low, high = 2 * math.pi * hertz[0], 2 * math.pi * hertz[-1]
        return 2 * self.damping_ratio * low * high / (low + high), 2 * self.damping_ratio / (low + high)

    @staticmethod
    def _hermite(builder: fp.Builder, nodes: fp.Floats) -> fp.Field:
        w, slope = builder.freedoms(len(nodes), "across"), builder.freedoms(len(nodes), "rotation", rotation=True)
        scales = np.ones((len(nodes) - 1, 4, 1))
        scales[:, 1, 0] = scales[:, 3, 0] = np.diff(nodes)
        return fp.Field(nodes, np.stack([w[:-1], slope[:-1], w[1:], slope[1:]], axis=1), HERMITE * scales)

    @staticmethod
    def _add_mass(
        builder: fp.Builder, field: fp.Field, mass: fp.Floats, shares: fp.Floats, by_mass: float, gravity: float
    ) -> None:
        builder.matrices(field.slots, mass=mass, damping=by_mass * mass if by_mass else None)
        if gravity:
            builder.weights(field.slots, shares * gravity)


def _lumped_onto(along: fp.Field, across: fp.Field, density: fp.Floats) -> tuple[fp.Floats, fp.Floats]:
    """∫ m Nᵢ Nⱼ ds and ∫ m Nⱼ ds for the axial field, whose elements may each hold many of the beam's."""
    at, weights = across.quadrature(4)
    owner = np.searchsorted(along.nodes, at[:, 0]) - 1
    xi = (at - along.nodes[owner, None]) / along.lengths[owner, None]
    basis = xi[..., None] ** np.arange(along.shapes.shape[2]) @ along.shapes[0].T
    mass = basis.transpose(0, 2, 1) @ ((density * weights)[..., None] * basis)
    mass = np.add.reduceat(mass, np.searchsorted(owner, np.arange(len(along.slots))))
    return mass, mass.sum(axis=2)
