"""A straight run of cord, along the common tangent of two circles whose centres move.

A circle's radius ρ is signed: positive if the cord goes round it anticlockwise, and zero for a point. With d from one
centre to the next and Δ the step in ρ, the run is l = √(d² - Δ²) long. When it turns by φ it winds ρ φ of cord on to
one circle and off the other, so it takes up l - Δ φ in all. The gradient of that is the run's own direction.

The kernels take x, the change in d along and across the run as built, and p = (l as built, Δ, the turn that φ is to
stay within half a turn of, whether the run's length goes negative when its ends pass through each other).
"""

from __future__ import annotations

import math
from functools import cached_property

from femstring import plugin as fp

IN_LINE = 1e-9  # of the run as built: ends that are less out of line than this meet head on
TOUCHING = 1e-3  # ends that swing have met once they are this near,
PASSING = 2e-2  # or when they pass each other this near


@fp.inner
def _tangent(p: fp.Floats, x: fp.Floats) -> tuple[float, float, float, float]:
    """The length, its growth without cancellation, and the direction."""
    along, across, step = p[0] + x[0], p[1] + x[1], p[1]
    if p[3] and along <= 0.0 and abs(x[1]) < IN_LINE * p[0]:
        return min(along, -1e-12 * p[0]), x[0], 1.0, 0.0
    aside = x[1] * (step + across)
    length = math.sqrt(max(along * along + aside, 1e-24 * p[0] * p[0]))
    growth = (x[0] * (p[0] + along) + aside) / (length + p[0])
    if along == 0.0 and across == 0.0:
        return length, growth, 1.0, 0.0
    per = 1.0 / (length * length + step * step)
    return length, growth, (length * along + step * across) * per, (length * across - step * along) * per


@fp.inner
def _angle(p: fp.Floats, cosine: float, sine: float) -> float:
    angle = math.atan2(sine, cosine)
    return float(angle + 2 * math.pi * math.floor((p[2] - angle) / (2 * math.pi) + 0.5))


@fp.shape
def _uptake(p: fp.Floats, x: fp.Floats, g: fp.Floats, H: fp.Floats) -> float:
    """The growth of l - Δ φ."""
    length, growth, c, s = _tangent(p, x)
    g[0], g[1] = c, s
    H[0, 0], H[1, 1] = s * s / length, c * c / length
    H[0, 1] = H[1, 0] = -c * s / length
    return float(growth - p[1] * _angle(p, c, s) if p[1] else growth)


@fp.shape
def _turn(p: fp.Floats, x: fp.Floats, g: fp.Floats, H: fp.Floats) -> float:
    """φ, whose gradient is n / l."""
    length, _, c, s = _tangent(p, x)
    per, lean = 1.0 / (length * length), p[1] / length
    g[0], g[1] = -s / length, c / length
    H[0, 0], H[1, 1] = (2 * c * s - lean * s * s) * per, (-2 * c * s - lean * c * c) * per
    H[0, 1] = H[1, 0] = (s * s - c * c + lean * c * s) * per
    return _angle(p, c, s)


@fp.shape
def _clearance(p: fp.Floats, x: fp.Floats, g: fp.Floats, H: fp.Floats) -> float:
    """Negative once the ends have met. A step may jump past the very place, so the far side of it counts too."""
    length, _, c, s = _tangent(p, x)
    along, swings = p[0] + x[0], abs(x[1]) >= IN_LINE * p[0]
    near, passing = length - TOUCHING * p[0] * swings, length - PASSING * p[0]
    if passing < along < near:
        g[0] = 1.0
        return float(along)
    g[0], g[1] = c - p[1] * s / length, s + p[1] * c / length
    H[0, 0], H[1, 1] = (1 - g[0] * g[0]) / length, (1 - g[1] * g[1]) / length
    H[0, 1] = H[1, 0] = -g[0] * g[1] / length
    return float(near if along >= near else passing)


def tangent(start: fp.Pair, end: fp.Pair, step: float) -> tuple[float, fp.Pair]:
    """The length and direction of the run between two centres, where the signed radius grows by ``step``."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    square = dx * dx + dy * dy
    length = math.sqrt(max(square - step * step, 0.0))
    x, y = (length * dx + step * dy) / square, (length * dy - step * dx) / square
    # A run that only round-off keeps from being upright or level is exactly so, and may then be linear.
    if min(abs(x), abs(y)) < 1e-13:
        x, y = float(round(x)), float(round(y))
    return length, (x, y)


class Run:
    """The run from the circle of signed radius ``radii[0]`` about ``start`` to that of ``radii[1]`` about ``end``.

    Where its ends can move only along it, all its channels are linear. ``turned`` is how far it has turned already.
    """

    def __init__(
        self, builder: fp.Builder, start: fp.Marker, end: fp.Marker, radii: fp.Pair, *, turned: float, meets: bool
    ) -> None:
        self.builder, self.ends, self.radii, self.turned = builder, (start, end), radii, turned
        self.step = radii[1] - radii[0]
        self.built, self.direction = tangent(start.origin, end.origin, self.step)
        (tx, ty), x, y = self.direction, end.x - start.x, end.y - start.y
        self._move = x * tx + y * ty, y * tx - x * ty
        self._data = self.built, self.step, turned, float(meets)
        self.swings = not self._move[1].is_constant
        if self.swings:
            self.uptake = builder.map(_uptake, self._move, self._data)
        else:
            self.uptake = self._move[0] if meets else fp.magnitude(builder, self._move[0] + self.built) - self.built

    @cached_property
    def turn(self) -> fp.Channel:
        """How far it has turned since it was built, anticlockwise."""
        return self.builder.map(_turn, self._move, self._data) if self.swings else fp.ZERO

    @cached_property
    def length(self) -> fp.Channel:
        """Its straight length."""
        return self.uptake + (self.turn * self.step + self.built if self.step else self.built)

    def clearance(self) -> fp.Channel:
        """Falls below zero when its ends meet, or the circles at them touch."""
        if (both := self.radii[0] * self.radii[1]) > 0:
            return self.length - 2 * math.sqrt(both)
        return self.builder.map(_clearance, self._move, self._data) if self.swings else self.length

    def end(self, which: int) -> fp.Marker:
        """Where it leaves its first circle (0), or meets its second (1)."""
        centre, radius, (tx, ty) = self.ends[which], self.radii[which], self.direction
        x, y = fp.turned(self.builder, (radius * ty, -radius * tx), self.turn, small=False)
        return fp.Marker((centre.origin[0] + radius * ty, centre.origin[1] - radius * tx), centre.x + x, centre.y + y)
