"""How a point has turned since it was built, in the plane or in space.

A part that puts a moment on a point is written against a `Frame`, and so works in both. Turns and moments have one
component in the plane, and three in space. An axis is given as built, and turns with the frame that it is asked of.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from femstring.core.arrays import Coordinates, Floats
from femstring.core.description.space import SPACE, unit_axes
from femstring.core.model import quaternions, turning
from femstring.core.model.channel import ZERO, Channel
from femstring.core.model.readings import Reading, Series
from femstring.core.model.shapes import Physics, lumped, turned
from femstring.core.model.vectors import Vector

Couple: TypeAlias = tuple[Channel, Coordinates]
"""The size of a moment, and the unit axis that it is about."""

TURNING = {"rotation": 0, "angular_velocity": 1, "angular_acceleration": 2}
"""A rotation and its two rates."""


class Frame(ABC):
    """``angles`` are its rotation: exactly in the plane, and to first order in space.

    If it is ``small``, all that follows from it is linear in those.
    """

    angles: Vector
    small: bool

    @abstractmethod
    def swing(self, builder: Physics, offset: Coordinates, *, small: bool = False) -> Vector:
        """How far it has moved the tip of an offset that is fixed in it."""

    def direction(self, builder: Physics, built: Coordinates) -> Vector:
        """Where a direction that is fixed in it points now."""
        return self.swing(builder, built) + built

    def misalignment(self, builder: Physics, other: Frame, axis: Coordinates) -> Channel:
        """A gap that is zero so long as ``other`` has not turned against it about ``axis``."""
        return other.angles.along(axis) - self.angles.along(axis)

    def twist(self, builder: Physics, other: Frame, axis: Coordinates) -> Channel:
        """How far ``other`` has turned against it about ``axis``, through any number of turns. It may add physics."""
        return (other.angles - self.angles).along(axis)

    def torque(self, other: Frame, aligning: Sequence[Couple] = (), twisting: Sequence[Couple] = ()) -> Reading:
        """The moment on ``other`` of forces that act along its `misalignment`, and along its `twist`."""
        couples = *aligning, *twisting
        if not couples:
            return Reading.angular(Vector.zero(len(self.angles)))
        return Reading.angular(Vector.combined([size for size, _ in couples], [axis for _, axis in couples]))

    def load(self, builder: Physics, moment: Coordinates, history: Channel) -> None:
        """Apply a moment that keeps its direction, times ``history``."""
        builder.force(self.angles.along(moment), history)

    @abstractmethod
    def carry(self, builder: Physics, inertia: Floats) -> Reading:
        """Fix a rotary inertia to it, given as a tensor as built. Returns the moment which that exerts."""

    def reading(self, quantity: str) -> Reading | None:
        """One of `TURNING`, or in space "orientation"."""
        return Reading.angular(self.angles, order=TURNING[quantity]) if quantity in TURNING else None


class PlaneFrame(Frame):
    """It has turned anticlockwise by ``angle``."""

    def __init__(self, angle: Channel = ZERO, *, small: bool = False) -> None:
        self.angles = Vector([angle])
        self.small = small

    def swing(self, builder: Physics, offset: Coordinates, *, small: bool = False) -> Vector:
        return Vector(turned(builder, offset, self.angles[0], small=small or self.small))

    def carry(self, builder: Physics, inertia: Floats) -> Reading:
        return Reading.scalar(-lumped(builder, self.angles[0], mass=inertia.item()))


@dataclass(frozen=True)
class SpaceFrame(Frame):
    """Its quaternion is (1 + ``scalar`` / 2, ``angles`` / 2). With no ``scalar`` it is small.

    ``axes`` has as columns the axes that `orientation` is to report, as built.
    """

    angles: Vector = field(default_factory=lambda: Vector.zero(SPACE))
    scalar: Channel | None = None
    axes: Floats = field(default_factory=lambda: np.eye(SPACE))

    @classmethod
    def free(cls, builder: Physics, axes: Floats) -> SpaceFrame:
        """One that may turn in any way: four new freedoms, and a constraint on their norm."""
        scalar, *angles = (builder.freedom(label, rotation=True) for label in ("rw", "rx", "ry", "rz"))
        builder.constrain(builder.map(turning.norm_error, [scalar, *angles]))
        return cls(Vector(angles), scalar, axes)

    @property
    def small(self) -> bool:  # type: ignore[override]
        return self.scalar is None

    @property
    def channels(self) -> list[Channel]:
        """The four that `quaternions.of_turn` takes."""
        return [self.scalar or ZERO, *self.angles]

    def swing(self, builder: Physics, offset: Coordinates, *, small: bool = False) -> Vector:
        if small or self.small or not any(offset):
            return self.angles.across(offset)
        return Vector(builder.map(turning.swing, self.channels, (*offset, *axis)) for axis in unit_axes(SPACE))

    def misalignment(self, builder: Physics, other: Frame, axis: Coordinates) -> Channel:
        assert isinstance(other, SpaceFrame)
        if (self.small and other.small) or self.angles.is_constant or other.angles.is_constant:
            return super().misalignment(builder, other, axis)
        return builder.map(turning.misalignment, [*self.channels, *other.channels], axis)

    def twist(self, builder: Physics, other: Frame, axis: Coordinates) -> Channel:
        """A quaternion doesn't count turns, so the angle is a freedom of its own, which follows it."""
        assert isinstance(other, SpaceFrame)
        if self.small and other.small:
            return super().twist(builder, other, axis)
        angle = builder.freedom("twist", rotation=True)
        builder.constrain(builder.map(turning.twist_error, [*self.channels, *other.channels, angle], axis))
        return angle

    def torque(self, other: Frame, aligning: Sequence[Couple] = (), twisting: Sequence[Couple] = ()) -> Reading:
        assert isinstance(other, SpaceFrame)
        if (self.small and other.small) or not (aligning or twisting):
            return super().torque(other, aligning, twisting)
        axes = [np.array(axis) for _, axis in (*aligning, *twisting)]
        count = len(aligning)

        def total(*series: Series) -> Floats:
            own = _quaternion(series[:4])
            relative = quaternions.product(quaternions.conjugate(own), _quaternion(series[4:8]))
            moment = np.zeros_like(own[1:])
            for number, (size, axis) in enumerate(zip(series[8:], axes, strict=True)):
                lever = _lever_of_misalignment if number < count else _lever_of_twist
                moment += size.x * lever(relative, axis)
            return np.asarray(moment + quaternions.swing(own, moment)).T

        return Reading([*self.channels, *other.channels, *(size for size, _ in (*aligning, *twisting))], total)

    def load(self, builder: Physics, moment: Coordinates, history: Channel) -> None:
        if self.small:
            super().load(builder, moment, history)
        else:
            builder.law(turning.fixed_moment, [*self.channels, history], moment)

    def carry(self, builder: Physics, inertia: Floats, radial: float = 0.0) -> Reading:
        """For ``radial``, see `turning.rotary_inertia`."""
        if self.small:
            sizes, directions = np.linalg.eigh(inertia)
            axes = directions.T.tolist()
            moments = [
                -lumped(builder, self.angles.along(axis), mass=size) for size, axis in zip(sizes, axes, strict=True)
            ]
            return Reading.angular(Vector.combined(moments, axes))
        forces = builder.law(turning.rotary_inertia, self.channels, [*inertia.ravel(), radial])

        def exerted(*series: Series) -> Floats:
            resisting = np.array([one.x for one in series[4:]])
            return -quaternions.product(resisting, quaternions.conjugate(_quaternion(series[:4])))[1:].T

        return Reading([*self.channels, *forces], exerted)

    def reading(self, quantity: str) -> Reading | None:
        if quantity == "orientation":
            return Reading(self.channels, self._orientation)
        if self.small or quantity not in TURNING:
            return super().reading(quantity)
        order = TURNING[quantity]

        def turning_of(*series: Series) -> Floats:
            q = _quaternion(series)
            if not order:
                return quaternions.rotation_vectors(q)
            return quaternions.product(np.array([one[order] for one in series]), quaternions.conjugate(q))[1:].T

        return Reading(self.channels, turning_of)

    def _orientation(self, *series: Series) -> Floats:
        return np.asarray(quaternions.matrices(_quaternion(series)) @ self.axes)


def _quaternion(series: Sequence[Series]) -> Floats:
    return quaternions.of_turn(np.array([one.x for one in series]))


def _lever_of_misalignment(relative: Floats, axis: Floats) -> Floats:
    """Its derivative by a small turn of the second frame, in the first one's axes."""
    return np.asarray(np.outer(axis, relative[0]) + quaternions.cross(relative[1:], axis))


def _lever_of_twist(relative: Floats, axis: Floats) -> Floats:
    sine = axis @ relative[1:]
    cosine = relative[0]
    return np.asarray((cosine * _lever_of_misalignment(relative, axis) + sine * relative[1:]) / (sine**2 + cosine**2))


def ground_frame(dimensions: int) -> Frame:
    """That of what can't turn."""
    return SpaceFrame() if dimensions == SPACE else PlaneFrame(small=True)


def turning_axes(dimensions: int) -> list[Coordinates]:
    """The axes that a point can turn about: one in the plane, and three in space."""
    return unit_axes(SPACE if dimensions == SPACE else 1)
