"""Sprung vehicles: one mass, a body on two axles, and a body on two bogies."""

from __future__ import annotations

from dataclasses import KW_ONLY, MISSING
from typing import Any

import numpy as np

from femstring import plugin as fp
from femstring_constraints.vehicles.running_gear import Gear, Vehicle
from femstring_elements import RigidBody


def _by_axle(unit: str, *, minimum: float | None = None, above: float | None = None, default: Any = MISSING) -> Any:
    """One number for both axles, or the front's and the rear's."""

    def convert(value: Any) -> float | tuple[float, ...]:
        if not isinstance(value, list | tuple) and not np.ndim(getattr(value, "magnitude", value)):
            return fp.to_number(value, unit, minimum, above)
        if len(value) != 2:
            raise fp.Unfit(f"must be one number or a pair (front, rear), but has {len(value)} entries")
        return tuple(fp.to_number(item, unit, minimum, above) for item in value)

    return fp.declare(fp.Spec("other", convert, unit, minimum, above), default)


class SprungMass(Vehicle):
    """A ``mass`` on a spring and a damper that travel along a member: the quarter car.

    Under the spring is a wheel of ``wheel_mass``, which touches the member rigidly or through ``contact_stiffness``.
    With ``lift_off`` the contact never pulls. ``roughness`` of s is the height of the profile, upward.
    It is built at rest on its spring, so its displacement starts at zero. `force` is what it exerts on the member.
    """

    _: KW_ONLY
    stiffness: float = fp.number("N/m", above=0)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)
    wheel_mass: float = fp.number("kg", minimum=0, default=0.0)
    contact_stiffness: float | None = fp.number("N/m", above=0, default=None)
    contact_damping: float = fp.number("N*s/m", minimum=0, default=0.0)

    def assemble(self, gear: Gear) -> None:
        body = gear.body("body", self.mass, None, 0.0, gear.length / 15)
        tyre = self.contact_stiffness, self.contact_damping
        gear.axle(body, 0.0, self.mass, (self.stiffness, self.damping), self.wheel_mass, tyre)


class HalfCar(Vehicle):
    """A body of ``mass`` and pitch ``inertia`` on two axles, ``wheelbase`` apart. ``travel`` is its centre of mass's.

    That is ``centre`` behind the front axle, by default midway. Each axle is as the one of a `SprungMass`, and takes
    one number for both or a pair (front, rear). It pitches through small angles, and not from braking.
    """

    _: KW_ONLY
    inertia: float = fp.number("kg*m**2", above=0)
    wheelbase: float = fp.number("m", above=0)
    centre: float | None = fp.number("m", above=0, default=None)
    stiffness: float | fp.Pair = _by_axle("N/m", above=0)
    damping: float | fp.Pair = _by_axle("N*s/m", minimum=0, default=0.0)
    wheel_mass: float | fp.Pair = _by_axle("kg", minimum=0, default=0.0)
    contact_stiffness: float | fp.Pair | None = _by_axle("N/m", above=0, default=None)
    contact_damping: float | fp.Pair = _by_axle("N*s/m", minimum=0, default=0.0)

    def assemble(self, gear: Gear) -> None:
        front = self.wheelbase / 2 if self.centre is None else self.centre
        if front >= self.wheelbase:
            raise self.fault(
                "its centre is not between its axles, so it would tip. Give less than wheelbase.", "centre"
            )
        body = gear.body("body", self.mass, self.inertia, 0.0, self.wheelbase / 3)
        given = self.stiffness, self.damping, self.wheel_mass, self.contact_stiffness, self.contact_damping
        for i, ahead in enumerate((front, front - self.wheelbase)):
            own: list[Any] = [value[i] if isinstance(value, tuple) else value for value in given]
            bears = self.mass * (1 - abs(ahead) / self.wheelbase)
            gear.axle(body, ahead, bears, (own[0], own[1]), own[2], (own[3], own[4]))


class Coach(Vehicle):
    """A body of ``mass`` and pitch ``inertia`` on two bogies, ``bogie_spacing`` apart. ``travel`` is its centre's.

    ``stiffness`` and ``damping`` are the secondary suspension, between the body and each bogie. A bogie has two
    wheelsets, ``wheelbase`` apart, each with the primary suspension and otherwise as the axle of a `SprungMass`.
    """

    _: KW_ONLY
    inertia: float = fp.number("kg*m**2", above=0)
    bogie_spacing: float = fp.number("m", above=0)
    stiffness: float = fp.number("N/m", above=0)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)
    bogie_mass: float = fp.number("kg", above=0)
    bogie_inertia: float = fp.number("kg*m**2", above=0)
    wheelbase: float = fp.number("m", above=0)
    primary_stiffness: float = fp.number("N/m", above=0)
    primary_damping: float = fp.number("N*s/m", minimum=0, default=0.0)
    wheel_mass: float = fp.number("kg", minimum=0, default=0.0)
    contact_stiffness: float | None = fp.number("N/m", above=0, default=None)
    contact_damping: float = fp.number("N*s/m", minimum=0, default=0.0)

    @property
    def bogies(self) -> tuple[RigidBody, ...]:
        """The front bogie and the rear one."""
        return tuple(self._gear.bogies)

    def assemble(self, gear: Gear) -> None:
        if self.wheelbase >= self.bogie_spacing:
            cause = "wheelbase is that of one bogie, so its bogies would overlap."
            raise self.fault(f"{cause} Give less than bogie_spacing.", "wheelbase")
        body = gear.body("body", self.mass, self.inertia, 0.0, self.wheelbase)
        primary, tyre = (self.primary_stiffness, self.primary_damping), (self.contact_stiffness, self.contact_damping)
        for ahead in (self.bogie_spacing / 2, -self.bogie_spacing / 2):
            bogie = gear.body("bogie", self.bogie_mass, self.bogie_inertia, ahead, self.wheelbase / 2)
            gear.suspend(body, ahead, bogie, self.stiffness, self.damping, self.mass / 2)
            for axle in (self.wheelbase / 2, -self.wheelbase / 2):
                gear.axle(bogie, axle, self.mass / 4 + self.bogie_mass / 2, primary, self.wheel_mass, tyre)
