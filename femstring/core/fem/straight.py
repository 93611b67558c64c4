"""What every straight member with small deflections shares, given its fields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from femstring.core.arrays import Coordinates, Floats, Pair
from femstring.core.description.arguments import Unfit
from femstring.core.description.parts import Member
from femstring.core.description.space import PLANE, mismatch, to_vector
from femstring.core.description.travel import Travel
from femstring.core.errors import ModelError, warn
from femstring.core.fem.fields import Field
from femstring.core.fem.travelling import schedule_ends, travelling
from femstring.core.model.assumptions import DOUBTFUL, off_by
from femstring.core.model.builder import Builder
from femstring.core.model.channel import ZERO, Channel, Scalar
from femstring.core.model.frames import Frame, SpaceFrame
from femstring.core.model.line_loads import VaryingLoad
from femstring.core.model.model import Piece, Snapshot, Start
from femstring.core.model.readings import Marker, Reading
from femstring.core.model.spins import Spin
from femstring.core.model.vectors import Vector

PURELY_AXIAL = 1e-6  # A null vector with less than this share across the member is along it, but for round-off.
NO_SHARE = 1e-9  # of the largest: a shape function that is less is zero but for round-off.


def rigid_axis(
    builder: Builder, stations: Floats, fits: ArrayLike = 0.0, *, strains: Sequence[Scalar] | None = None
) -> tuple[Field, list[Channel]]:
    """The axial field of a member that is rigid along its line, and the axial force between each pair of stations.

    Redundant supports share axial load as they would under a large uniform EA. ``fits`` gives each span's ``fit``,
    and ``strains`` what is imposed on it.
    """
    field = Field.lagrange(builder, stations, "along", 1)
    span_fits = np.full(len(field.slots), fits).tolist()
    forces = []
    spans = zip(field.slots.tolist(), field.lengths.tolist(), span_fits, strict=True)
    for number, ((low, high), length, fit) in enumerate(spans):
        elongation = Channel({high: 1.0, low: -1.0})
        if strains is not None:
            elongation -= strains[number] * length
        forces.append(builder.constrain(elongation, share=length, fit=fit))
    return field, forces


def shape_of(member: Member, quantity: str, value: object) -> Callable[[Floats], Floats]:
    """An entry of `Initial` for a member, as a function of an array of s, with its components along its last axis."""
    unit = "m" if quantity == "displacement" else "m/s"
    dimensions = len(member.ends[0])

    def what(s: float) -> str:
        return f"the {quantity} of {member} at s = {s:g}"

    def at(s: float) -> Coordinates:
        try:
            given = value(s) if callable(value) else value
        except Exception as fault:
            raise ModelError(f"Initial: calling {what(s)} raised {fault!r}.") from fault
        try:
            vector = to_vector(given, unit)
        except Unfit as fault:
            raise ModelError(f"Initial: {what(s)} {fault}.", argument="initial") from None
        if len(vector) != dimensions:
            raise ModelError(f"Initial: {mismatch(what(s), dimensions)}")
        return vector

    def shape(places: Floats) -> Floats:
        return np.array([at(s) for s in places.ravel().tolist()]).reshape(*places.shape, dimensions)

    return shape


class ArmLoad(NamedTuple):
    """A line load on a rigid ``arm`` from the axis."""

    load: VaryingLoad
    arm: Coordinates
    between: Pair
    history: Scalar


@dataclass(frozen=True)
class SectionFrame(SpaceFrame):
    """That of a member which may be free to ``spin``. Its rotation is then no answer."""

    spin: Spin | None = field(default=None, kw_only=True)

    def reading(self, quantity: str) -> Reading | None:
        if self.spin is not None and self.spin.is_arbitrary:
            raise self.spin.fault(f"so nothing determines its {quantity.replace('_', ' ')}")
        return super().reading(quantity)


class StraightPiece(Piece):
    """A straight member whose points move by ``along`` · tangent + ``across`` · normal, and turn by ``turn``.

    With this, a member carries riders, takes loads and starting shapes, and appears in results and pictures.

    In space the normal is its z axis. It may also move along y by ``lateral``, turn toward that by ``lateral_turn``,
    and ``twist`` about x. A turn that is left out is the slope. Say so if the twist ``has_polar_inertia``.
    """

    is_member = True
    linear = True
    small = 0.25  # Slopes beyond this draw a warning. It is where the error is `DOUBTFUL`.
    error_of_slope = 0.5  # times its square: what taking cos θ as 1 costs
    large_deflections = "Check its stiffness and loads, or use a Cable, which may deflect by any amount."  # the remedy

    def __init__(
        self,
        builder: Builder,
        member: Member,
        along: Field,
        across: Field,
        turn: Field | None = None,
        *,
        lateral: Field | None = None,
        lateral_turn: Field | None = None,
        twist: Field | None = None,
        has_polar_inertia: bool = False,
    ):
        self.builder = builder
        self.member = member
        self.along = along
        self.across = across
        self.turn = turn
        self.lateral = lateral
        self.twist = twist
        self.own_axes = [member.tangent, *member.normals]
        self.translations = [(along, self.own_axes[0]), (across, self.own_axes[-1])]
        """Each field of displacement, with its direction."""
        self.turnings: list[tuple[Field, Coordinates]] = [(turn or across.slope, (1.0,))]
        """Each field of rotation, with its axis."""
        if builder.dimensions != PLANE:
            self._enter_space(lateral_turn)
        self.own_turns = [one for one in (lateral_turn, turn, twist) if one is not None]
        self.spin = None if twist is None else Spin(member, twist.slots, has_polar_inertia, self._steady_spin)
        if self.spin is not None:
            builder.spins.append(self.spin)

        self._frames: dict[tuple[float | Travel, str | None], Frame] = {}
        self.layout = along.nodes.tobytes(), across.nodes.tobytes()
        self.line_loads: list[tuple[Coordinates, Coordinates, Scalar]] = []
        """Each is its size along each of `translations`, the two s that it lies between, and its history."""
        self.varying_loads: list[tuple[VaryingLoad, Coordinates, Scalar]] = []
        self.arm_loads: list[ArmLoad] = []
        extent = member.extent
        schedule_ends(builder, member, extent, extent / len(across.slots))

    def _enter_space(self, lateral_turn: Field | None) -> None:
        x, y, z = self.own_axes
        self.turnings = [(self.turn or self.across.slope, (-y[0], -y[1], -y[2]))]
        if self.lateral is not None:
            self.translations.insert(1, (self.lateral, y))
            self.turnings.insert(0, (lateral_turn or self.lateral.slope, z))
        if self.twist is not None:
            self.turnings.append((self.twist, x))

    def _steady_spin(self) -> None:
        assert self.twist is not None
        self.builder.constrain(self.twist.at(self.builder, 0.0))

    # Its points

    def station(self, where: float | Travel) -> Channel:
        """The s of a point."""
        return self.builder.travel(where) if isinstance(where, Travel) else ZERO + where

    def deflection(self, where: float | Travel) -> tuple[Channel, ...]:
        """The displacement of the member along and across itself, at a point: one for each of `translations`."""
        place = self.station(where)
        return tuple([one.at(self.builder, place) for one, _ in self.translations])

    def marker(self, where: object) -> Marker | None:
        if not isinstance(where, float | Travel):
            return None
        station = self.station(where)
        first = float(where(0.0)) if isinstance(where, Travel) else where
        return self._marker(self.deflection(where), station, first, station - first)

    def _marker(self, deflection: Sequence[Channel], station: Channel, first: float, travel: Channel) -> Marker:
        """Of a point that started at the s ``first``. ``travel`` is how much of its advance is prescribed."""
        tangent = self.own_axes[0]
        along, *across = deflection
        move = Vector.combined([station - first + along, *across], [direction for _, direction in self.translations])
        origin = tuple([start + first * share for start, share in zip(self.member.ends[0], tangent, strict=True)])
        return Marker.of(origin, move, [travel * share for share in tangent], station)

    def rotation(self, where: float | Travel, side: str | None = None) -> Channel | None:
        """In space it is the turn of its tangent toward z."""
        return self._turn_at(self.turn or self.across.slope, where, side)

    def _turn_at(self, turn: Field, where: float | Travel, side: str | None) -> Channel:
        """At a point that travels it is rounded, or its rate would jump at each node, by impulses that no step sees."""
        place = self.station(where)
        rotation = turn.at(self.builder, place, side)
        return rotation + turn.rounding.at(self.builder, place) if self._is_rounded(turn, place) else rotation

    def _is_rounded(self, turn: Field, place: Channel) -> bool:
        """A twist truly kinks under a torque, so it is left as it is under a load that has no inertia."""
        if place.is_constant or not self.builder.moving:
            return False
        is_like_twist = turn is self.twist or (self.twist is not None and not self.linear)
        return not (is_like_twist and self.builder.slot(place) in self._places_of_mere_loads)

    @cached_property
    def _places_of_mere_loads(self) -> set[int]:
        riders = travelling(self.builder.claims(self.member))
        roles = [(self.builder.slot(self.station(travel)), claim.role) for claim, travel in riders]
        return {slot for slot, _ in roles} - {slot for slot, role in roles if role != "load"}

    def frame_at(self, where: float | Travel, side: str | None = None) -> Frame | None:
        if self.builder.dimensions == PLANE:
            return super().frame_at(where, side)
        if (where, side) not in self._frames:
            turns = [self._turn_at(one, where, side) for one, _ in self.turnings]
            angles = Vector.combined(turns, [axis for _, axis in self.turnings])
            scalar = self._scalar_at(where, side)
            self._frames[where, side] = SectionFrame(angles, scalar, self._axes_as_columns, spin=self.spin)
        return self._frames[where, side]

    def _scalar_at(self, where: float | Travel, side: str | None) -> Channel | None:
        """That of its `SpaceFrame`. With zero for it, small angles are a rotation vector to second order."""
        return ZERO if self.builder.setting.buckles else None

    @cached_property
    def _axes_as_columns(self) -> Floats:
        return np.transpose(self.own_axes)

    def heading(self, where: object) -> tuple[Scalar, ...]:
        return self.own_axes[0]

    # Its loads

    def line_load(self, load: Coordinates, between: Pair, history: Scalar) -> bool:
        sizes = [float(np.dot(load, direction)) for _, direction in self.translations]
        shares = (one.between(*between) * size for (one, _), size in zip(self.translations, sizes, strict=True))
        self.builder.force(Channel.sum(shares), history)
        self.line_loads.append((tuple(sizes), between, history))
        return True

    def varying_line_load(self, load: VaryingLoad, between: Pair, history: Scalar) -> bool:
        """A member that takes uniform loads in a way of its own must say how it takes these."""
        return type(self).line_load is StraightPiece.line_load and self._load_fields(load, between, history)

    def _load_fields(self, load: VaryingLoad, between: Pair, history: Scalar) -> bool:
        for one, direction in self.translations:
            places, forces = load.quadrature(np.unique(np.clip(one.nodes, *between)))
            self.builder.force(one.weighted(places, forces @ direction), history)
        self.varying_loads.append((load, between, history))
        return True

    def arm_load(self, load: VaryingLoad, arm: Coordinates, between: Pair, history: Scalar) -> None:
        """In space, add the couples of a line load that acts on a rigid ``arm`` from the axis."""
        places, forces = load.quadrature(np.unique(np.clip(self.across.nodes, *between)))
        works = []
        for s, force in zip(places.tolist(), forces.tolist(), strict=True):
            frame = self.frame_at(s)
            assert frame is not None
            works.append(frame.swing(self.builder, arm).along(force))
        self.builder.force(Channel.sum(works), history)
        self.arm_loads.append(ArmLoad(load, arm, between, history))

    # Its state

    def is_loose(self, motion: Floats) -> bool:
        """On nothing but a foundation or springs, which act only across it, it stays put along its line.

        So it does about its axis.
        """
        along, *across = (abs(one.values(motion, one.nodes)).max() for one, _ in self.translations)
        spun = (
            0.0
            if self.spin is None
            else self.member.extent * max(abs(motion[one.slots]).max() for one in self.own_turns)
        )
        if max(across) > PURELY_AXIAL * max(along, spun):
            return True
        if spun and along <= PURELY_AXIAL * spun:
            return False
        return any(claim.role == "support" for claim in self.builder.claims(self.member))

    def impose(self, start: Start, quantity: str, value: object) -> bool:
        is_rate = quantity in ("velocity", "angular_velocity")
        values, given = (start.v, start.v_given) if is_rate else (start.x, start.x_given)
        if quantity in ("rotation", "angular_velocity") and self.twist is not None:
            self._refuse_other_tilt(quantity, np.array(value), values)
            values[self.twist.slots] = np.dot(np.array(value), self.own_axes[0])
            given[self.twist.slots] = True
            return True
        if quantity not in ("displacement", "velocity"):
            return False
        shape = shape_of(self.member, quantity, value)

        def component(one: Field, direction: Coordinates, places: Floats) -> Floats:
            return shape(self.distance(one, places)) @ np.array(direction, dtype=np.float64)

        for one, direction in self.translations:
            one.fit(values, partial(component, one, direction))
            given[one.slots] = True
        return True

    def _refuse_other_tilt(self, quantity: str, turn: Floats, values: Floats) -> None:
        """Only a turn about its own axis is news. The rest must be zero, or what the shape of its axis says."""
        tangent = np.array(self.own_axes[0])
        swing = np.cross(turn, tangent)
        rises = [
            np.diff(one.values(values, np.array(one.ends))) * direction for one, direction in self.translations[1:]
        ]
        misfit = np.linalg.norm(swing - sum(rises) / self.member.extent)
        if min(misfit, np.linalg.norm(swing)) > DOUBTFUL * np.linalg.norm(turn):
            raise self._tilt_fault(quantity)

    def _tilt_fault(self, quantity: str) -> ModelError:
        """For an entry of `Initial` that turns its sections away from its axis."""
        shape = "velocity" if quantity == "angular_velocity" else "displacement"
        cause = f"the {quantity} that Initial gives it is partly across its axis, which its {shape} does not follow."
        return self.member.fault(f"{cause} Give it that {shape} too, as a function of s.")

    def freedom_places(self) -> dict[int, float]:
        places: dict[int, float] = {}
        for one in (*(one for one, _ in self.translations), *self.own_turns):
            distances = self.distance(one, one.places())
            places.update(zip(one.slots.ravel().tolist(), distances.ravel().tolist(), strict=True))
        return places

    def distance(self, field: Field, places: Floats) -> Floats:
        """The s, at the start, of places in a field's own coordinate."""
        return places

    def resume(self, start: Start, old: Self, state: Snapshot) -> None:
        pairs = [(one, before) for (one, _), (before, _) in zip(self.translations, old.translations, strict=True)]
        if self.twist is not None and old.twist is not None:
            pairs.append((self.twist, old.twist))
        for one, before in pairs:
            one.fit(start.x, partial(before.values, state.x))
            one.fit(start.v, partial(before.values, state.v))

    # Its assumptions

    def review(self, peak: Floats) -> None:
        slope = max(self._greatest_slope(one, peak) for one, _ in self.translations[1:])
        self.review_slope(slope)
        if self.twist is not None and slope <= self.small:
            self._review_twist(float(peak[self.twist.slots].max()), slope)

    def _greatest_slope(self, across: Field, peak: Floats) -> float:
        """Where a slope is a freedom its peak is known. Elsewhere it was at least that of the deflection's envelope."""
        if not peak[across.slots].any():
            return 0.0
        deflections = abs(across.values(peak, across.nodes))
        slopes = abs(across.slope.basis([0.0, 1.0]))
        is_freedom = (slopes > NO_SHARE * slopes.max(axis=2, keepdims=True)).sum(axis=2) == 1
        at_nodes = (slopes @ peak[across.slots][..., None])[..., 0]
        return max(float(np.ptp(deflections)) / self.member.extent, float((at_nodes * is_freedom).max()))

    def review_slope(self, slope: float) -> None:
        """Warn if it is beyond what small deflections allow."""
        if slope > self.small:
            outcome = off_by(self.error_of_slope * slope * slope)
            cause = f"its slope reaches {slope:.2g}, too large for a linear member"
            remedy = f"{self.large_deflections} For what turns without bending, use a RigidBody."
            warn(f"{self.member}: {cause}, {outcome}. {remedy}")

    def _review_twist(self, twist: float, slope: float) -> None:
        """A bar that is only twisted is linear at any angle. What is bent, or joined to something, is not."""
        if twist <= self.small:
            return
        if slope > PURELY_AXIAL * twist or any(claim.role == "link" for claim in self.builder.claims(self.member)):
            cause = f"it turns about its axis by {twist:.2g} rad, too far for a linear member"
            warn(f"{self.member}: {cause}, {off_by(twist * twist / 2)}. {self.large_deflections}")
