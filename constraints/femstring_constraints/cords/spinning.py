"""The frame of what spins on an axis that another frame carries, in space."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from femstring import plugin as fp

# With s = θ²: 2 cos ½θ - 2, and 2 sin ½θ / θ. Up to the quarter radian that a linear part may turn by, they are exact.
SCALAR_OF_SQUARE = fp.Curve.polynomial([0.0, -1 / 4, 1 / 192, -1 / 23_040, 1 / 5_160_960])
SINE_OF_SQUARE = fp.Curve.polynomial([1.0, -1 / 24, 1 / 1920, -1 / 322_560, 1 / 92_897_280])


@dataclass(frozen=True)
class _SpunOnSteadyAxis(fp.SpaceFrame):
    """Its axis turns little or not at all. So its ``angles`` are linear in its spin, however great that is."""

    exact: fp.SpaceFrame = field(default_factory=fp.SpaceFrame)

    @property
    def channels(self) -> list[fp.Channel]:
        return self.exact.channels

    def swing(self, builder: fp.Builder, offset: fp.Coordinates, *, small: bool = False) -> fp.Vector:  # type: ignore[override]
        return self.angles.across(offset) if small else self.exact.swing(builder, offset)


def rigid(builder: fp.Builder, frame: fp.Frame) -> fp.SpaceFrame:
    """The same frame, with any small angles taken as a rotation vector. So what it carries keeps its shape."""
    assert isinstance(frame, fp.SpaceFrame)
    if not frame.small or frame.angles.is_constant or isinstance(frame, _SpunOnSteadyAxis):
        return frame
    square = fp.dot(builder, frame.angles, frame.angles)
    share = builder.curve(SINE_OF_SQUARE, square)
    angles = fp.Vector(fp.product(builder, share, angle) for angle in frame.angles)
    return fp.SpaceFrame(angles, builder.curve(SCALAR_OF_SQUARE, square))


def spun(builder: fp.Builder, carrier: fp.Frame, axis: fp.Coordinates, angle: fp.Channel) -> fp.Frame:
    """The frame that has turned by ``angle`` against the ``carrier``, about a unit ``axis`` that is fixed in that."""
    assert isinstance(carrier, fp.SpaceFrame)
    if angle.is_constant:
        return carrier
    less_cosine, sine = fp.turned(builder, (1.0, 0.0), angle / 2, small=False)
    channels = rigid(builder, carrier).channels
    doubled = fp.Vector(channels) + fp.Vector((2.0, 0.0, 0.0, 0.0))  # twice the carrier's quaternion
    by_axis = [fp.quaternions.product(unit, np.array([0.0, *axis])).tolist() for unit in np.eye(4)]
    times_axis = fp.Vector.combined(doubled.components, by_axis)
    scalar, *angles = (
        own + fp.product(builder, less_cosine, whole) + fp.product(builder, sine, crossed)
        for own, whole, crossed in zip(channels, doubled, times_axis, strict=True)
    )
    exact = fp.SpaceFrame(fp.Vector(angles), scalar)
    if carrier.small and not isinstance(carrier, _SpunOnSteadyAxis):
        return _SpunOnSteadyAxis(carrier.angles + [angle * share for share in axis], exact=exact)
    return exact
