"""What happens at the ends of any member that is travelled on."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from femstring.core.arrays import Floats
from femstring.core.description.parts import Claim, Member
from femstring.core.description.travel import Travel
from femstring.core.model.builder import Builder

SAME_PLACE = 1e-12  # of the length: two values of s that differ only by round-off.
PARALLEL = 1e-9  # A unit vector with less than this across the member lies along it.
OVERRUN = 1e-9  # of the run: a rider is followed this far past it, to see one that leaves at the last instant.

# The default step resolves both the elements that a rider passes, and the crossing as a whole.
STEPS_PER_ELEMENT = 2
STEPS_PER_CROSSING = 2000
FEWEST_STEPS_PER_CROSSING = 20  # Fewer draw a warning: even the first mode's load would be a coarse polygon.


def fixed_places(claims: list[Claim]) -> list[float]:
    """The s of every claim that stays where it is."""
    return [claim.point.where for claim in claims if isinstance(claim.point.where, float)]


def travelling(claims: list[Claim]) -> list[tuple[Claim, Travel]]:
    """Every claim that travels, with its travel."""
    return [(claim, claim.point.where) for claim in claims if isinstance(claim.point.where, Travel)]


def mass_behind(builder: Builder, member: Member, claim: Claim) -> float:
    """The whole mass of the rider that makes a claim, over all its contacts."""
    return float(sum(other.mass for other in builder.claims(member) if other.by is claim.by))


def _claims_at(builder: Builder, member: Member, place: float) -> list[Claim]:
    return [
        claim
        for claim in builder.claims(member)
        if isinstance(claim.point.where, float) and math.isclose(claim.point.where, place, rel_tol=SAME_PLACE)
    ]


def support_at(builder: Builder, member: Member, place: float) -> str | None:
    """ "rigid" if a support holds the member there, "elastic" if it rests on the ground or a member, else None."""
    claims = _claims_at(builder, member, place)
    if any(claim.role == "support" for claim in claims):
        return "rigid"
    if member.bears_itself or any(claim.role == "link" and _links_to_structure(claim) for claim in claims):
        return "elastic"
    return None


def _links_to_structure(claim: Claim) -> bool:
    far_ends = [other.point for other in claim.by.claims() if other.point != claim.point]
    return any(point.part is None or point.part.structural for point in far_ends)


def _holds_across(claim: Claim, member: Member) -> bool:
    """Whether the claim is of a support that keeps the member from deflecting."""
    if claim.role != "support":
        return False
    return all(abs(np.dot(free, normal)) < PARALLEL for free in claim.free_directions for normal in member.normals)


class _End(NamedTuple):
    """One end of a member, as a rider meets it."""

    s: float
    outward: int  # -1 at the start, and 1 at the end
    is_supported: bool
    is_held_across: bool  # so that a load comes on to it without a jump


def _end(builder: Builder, member: Member, claimed_at: float, s: float, outward: int) -> _End:
    is_supported = support_at(builder, member, claimed_at) is not None
    is_held_across = any(_holds_across(claim, member) for claim in _claims_at(builder, member, claimed_at))
    return _End(s, outward, is_supported, is_held_across)


def schedule_ends(builder: Builder, member: Member, extent: float, element: float) -> None:
    """Log riders entering and leaving, end the run where a mass runs off a free end, and pace the step.

    ``element`` is the length of a typical element. A point that is never on the member is refused.
    """
    riders = travelling(builder.claims(member))
    if not riders:
        return
    ends = _end(builder, member, 0.0, 0.0, -1), _end(builder, member, member.extent, extent, 1)
    for claim, travel in riders:
        passage = _Passage(builder, member, extent, claim, travel)
        for end, onward in zip(ends, claim.onward, strict=True):
            passage.schedule_crossings(end, onward)
        matters = passage.enters() or passage.approaches() or (passage.is_heavy and not passage.rides())
        builder.riders[claim.by] = matters or builder.riders.get(claim.by, False)
        if builder.moving and passage.enters():
            passage.limit_step(element)


class _Passage:
    """One travelling point on one member, during the run. Its s is monotone from each of ``times`` to the next."""

    def __init__(self, builder: Builder, member: Member, extent: float, claim: Claim, travel: Travel) -> None:
        self.builder = builder
        self.member = member
        self.extent = extent
        self.claim = claim
        self.travel = travel
        self.is_heavy = claim.role != "load"
        self.slack = SAME_PLACE * extent
        duration = builder.until - builder.time
        self.times = travel.curve.landmarks(builder.time, builder.until + OVERRUN * duration)
        self.places = travel.curve(self.times)

    def rides(self) -> bool:
        """Whether it is ever on the member."""
        return bool(self.places.min() <= self.extent + self.slack and self.places.max() >= -self.slack)

    def enters(self) -> bool:
        """Whether it is ever within the member. One that sets off outward from an end is not."""
        return bool(self.places.min() < self.extent - self.slack and self.places.max() > self.slack)

    def approaches(self) -> bool:
        """Whether it ends no further from the member than it began."""
        return bool(self._from_middle(self.places[-1:]) <= self._from_middle(self.places[:1]))

    def _from_middle(self, places: Floats) -> Floats:
        return np.abs(places - self.extent / 2)

    def schedule_crossings(self, end: _End, onward: bool) -> None:
        """The events at one end. ``onward`` is whether a route goes on beyond it."""
        builder = self.builder
        rider = self.claim.by
        overhang = end.outward * (self.places - end.s)
        beyond = overhang > self.slack
        only_touches = beyond[:-2] & beyond[2:] & (overhang[1:-1] >= -self.slack)
        beyond[1:-1] |= only_touches
        is_free = not (end.is_supported or onward)
        if is_free and beyond[0] and (self.is_heavy or not builder.moving or beyond.all()):
            where = f"s = {self.places[0]:g}, beyond the free end of {self.member}"
            raise rider.fault(f"it is at {where}. Start it on the member, or support that end.", "travel")

        for i in np.flatnonzero(beyond[1:] != beyond[:-1]).tolist():
            crossings = self.travel.curve.crossings(end.s, self.times[i], self.times[i + 1], self.slack)
            time = crossings[0] if crossings else float(self.times[i])
            leaves = bool(beyond[i + 1])
            if leaves and is_free and self.is_heavy:
                message = f"it runs off the free end of {self.member}, so the run ends. Stop it sooner to go on."
                builder.schedule(time, "run_off", part=rider, terminal=True, message=message)
                return
            kind = "leave" if leaves else "enter"
            jolts = self.is_heavy or not end.is_held_across
            mass = mass_behind(builder, self.member, self.claim)
            builder.schedule(time, None if onward else kind, part=rider, restart=jolts, mass=mass)

    def limit_step(self, element: float) -> None:
        speed = self._top_speed()
        if not speed:
            return
        extent = self.extent
        good = min(element / STEPS_PER_ELEMENT, extent / STEPS_PER_CROSSING) / speed
        coarse = extent / FEWEST_STEPS_PER_CROSSING / speed
        why = f"its travel: at a speed of {speed:.3g} it crosses {self.member} in {extent / speed:.3g}"
        self.builder.pace(good, coarse=coarse, why=why, part=self.claim.by)

    def _top_speed(self) -> float:
        """The greatest while it is on the member."""
        curve = self.travel.curve
        at_ends: list[float] = []
        if self.travel.acceleration:
            for end in (0.0, self.extent):
                at_ends += curve.crossings(end, self.builder.time, self.builder.until)
        midway = (self.times[1:] + self.times[:-1]) / 2
        times = np.concatenate([self.times, midway, at_ends])
        on_member = self._from_middle(curve(times)) <= self.extent / 2 + self.slack
        if on_member.any():
            times = times[on_member]
        return float(abs(curve(times, 1)).max())
