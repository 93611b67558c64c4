"""Plane figures. Places have shape (frames, 1) and outlines (frames, n); a direction has size one."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from femstring.core.arrays import Array
from femstring.pictures.chart import GAP, joined

CIRCLE = np.exp(2j * math.pi * np.arange(25) / 24)


def direction(vector: Any, otherwise: complex = 1j) -> Array:
    """``vector`` with size one."""
    size = np.abs(vector)
    return np.where(size > 0, vector / np.where(size > 0, size, 1.0), otherwise)


def side_by_side(*places: Any) -> Array:
    """Places and outlines, one after another."""
    arrays = [np.atleast_2d(place) for place in places]
    frames = max(map(len, arrays))
    return np.concatenate([np.broadcast_to(one, (frames, one.shape[1])) for one in arrays], axis=1)


def ground(half: float, depth: float = 0.0) -> Array:
    """A hatched line across the real axis at ``depth``, with the ground beyond it."""
    feet = depth + 1j * np.linspace(-half + 0.1, half - 0.35, max(3, round(4.5 * half)))
    return joined([depth + 1j * np.array([-half, half]), *(np.array([foot, foot + 0.4 + 0.35j]) for foot in feet)])


def coil(a: Array, b: Array, width: float) -> Array:
    """A zigzag from a to b."""
    along = np.array([0, 0.18, *np.linspace(0.18, 0.82, 17)[1::2], 0.82, 1])
    across = np.array([0, 0, *[1, -1] * 4, 0, 0])
    return a + (b - a) * along + 1j * direction(b - a) * width * across  # type: ignore[no-any-return]


def dashpot(a: Array, b: Array, width: float) -> Array:
    """A piston in its cylinder, from a to b."""
    shape = np.array(
        [0, 0.34, GAP, 0.68 + 1j, 0.34 + 1j, 0.34 - 1j, 0.68 - 1j, GAP, 0.52 + 0.6j, 0.52 - 0.6j, GAP, 0.52, 1]
    )
    return a + (b - a) * shape.real + 1j * direction(b - a) * width * shape.imag  # type: ignore[no-any-return]


def arrow(tail: Array, tip: Array, head: float) -> Array:
    """A polygon, whose shaft has no width. The head shrinks with a short arrow."""
    back = direction(tail - tip) * np.minimum(head, 0.6 * abs(tail - tip))
    return side_by_side(tail, tip + back * np.array([1, 1 + 0.33j, 0, 1 - 0.33j, 1]))


def box(low: complex, high: complex, radius: float) -> Array:
    """A rectangle with rounded corners, ``radius`` clear of the one from ``low`` to ``high``."""
    corners = np.array([high, complex(low.real, high.imag), low, complex(high.real, low.imag)])
    return (corners[:, None] + radius * np.exp(0.5j * math.pi * (np.arange(4)[:, None] + [0, 0.5, 1]))).ravel()  # type: ignore[no-any-return]


def reeved(centres: list[Array], radii: list[float]) -> Array:
    """A cord round sheaves, along their common tangents. A positive radius is wrapped anticlockwise.

    A run with direction t leaves a sheave of signed radius r at centre - i r t.
    """
    headings = []
    for i in range(len(centres) - 1):
        line = centres[i + 1] - centres[i]
        lean = np.arcsin(np.clip((radii[i + 1] - radii[i]) / np.maximum(abs(line), 1e-300), -1, 1))
        headings.append(direction(line) * np.exp(-1j * lean))
    pieces = [centres[0]]
    for centre, radius, before, after in zip(centres[1:], radii[1:], headings, headings[1:], strict=False):
        sense = math.copysign(1, radius)
        turn = sense * ((sense * np.angle(after / before) + 0.5) % (2 * math.pi) - 0.5)
        pieces.append(centre - 1j * radius * before * np.exp(1j * turn * np.linspace(0, 1, 9 if radius else 1)))
    return side_by_side(*pieces, centres[-1])
