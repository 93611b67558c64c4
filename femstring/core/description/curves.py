"""Piecewise polynomials: the one form in which tables, travels and callables reach the compiled loop."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from femstring.core.arrays import Floats, Ints

DEGREE = 5  # of the pieces fitted to a callable
MOST_PIECES = 200_000


@dataclass(frozen=True, eq=False)
class Curve:
    """f(x) = Σ coefficients[i, k] (x - origins[i])^k, where piece i starts at ``origins[i]``.

    The first piece covers all that lies before the second, and the last has no end.
    ``corners`` are the places where the value or one of its first two derivatives jumps.
    """

    origins: Floats
    coefficients: Floats
    corners: Floats

    @classmethod
    def polynomial(cls, coefficients: Any) -> Curve:
        return cls(np.zeros(1), np.array([coefficients], dtype=float), np.zeros(0))

    @classmethod
    def held(cls, knots: Floats, coefficients: Floats, last: float, corners: Floats) -> Curve:
        """Pieces between ``knots``, keeping its first value before them and ``last`` after them."""
        ends = np.zeros((2, coefficients.shape[1]))
        ends[:, 0] = coefficients[0, 0], last
        return cls(np.concatenate([knots[:1], knots]), np.vstack([ends[:1], coefficients, ends[1:]]), corners)

    def __call__(self, x: Any, derivative: int = 0, side: int = 1) -> Floats:
        """The value or a derivative. At a corner, ``side`` picks the limit from below (-1) or above (1)."""
        piece = self._piece(x, side) if len(self.origins) > 1 else 0
        local = np.asarray(x, dtype=float) - self.origins[piece]
        total = np.zeros(local.shape)
        for k in range(self.coefficients.shape[1] - 1, derivative - 1, -1):
            total = total * local + math.perm(k, derivative) * self.coefficients[piece, k]
        return total

    def _piece(self, x: Any, side: int) -> Ints:
        return self.origins[1:].searchsorted(x, side="right" if side > 0 else "left")  # type: ignore[no-any-return]

    @cached_property
    def is_constant(self) -> bool:
        return not self.coefficients[:, 1:].any() and not np.ptp(self.coefficients[:, 0])

    def mapped(self, scale: float, offset: float) -> Curve:
        """scale f + offset."""
        coefficients = self.coefficients * scale
        coefficients[:, 0] += offset
        return Curve(self.origins, coefficients, self.corners)

    def derivative(self) -> Curve:
        powers = np.arange(1, self.coefficients.shape[1])
        slopes = self.coefficients[:, 1:] * powers if powers.size else np.zeros_like(self.coefficients)
        return Curve(self.origins, slopes, self.corners)

    def __sub__(self, other: Curve) -> Curve:
        knots = np.union1d(self.origins[1:], other.origins[1:])
        origins = np.concatenate([knots[:1] if knots.size else [0.0], knots])
        terms = []
        for k in range(max(self.coefficients.shape[1], other.coefficients.shape[1])):
            term = self(origins, k) - other(origins, k)
            term[0] = self(origins[0], k, -1) - other(origins[0], k, -1)
            terms.append(term / math.factorial(k))
        return Curve(origins, np.stack(terms, axis=1), np.union1d(self.corners, other.corners))

    def landmarks(self, low: float, high: float) -> Floats:
        """The two bounds, and the knots and turning points between. The curve is monotone from each to the next."""
        knots = self.origins[1:]
        edges = np.concatenate([[low], knots[(knots > low) & (knots < high)], [high]])
        if not self.coefficients[:, 2:].any():
            return edges
        pieces = self._piece(edges[:-1], 1)
        slopes = self.derivative().coefficients[pieces]
        left, right = edges[:-1] - self.origins[pieces], edges[1:] - self.origins[pieces]
        with np.errstate(invalid="ignore", over="ignore"):
            reach = np.maximum(abs(left), abs(right))[:, None] ** np.arange(1, slopes.shape[1])
            may_turn = slopes[:, 1:].any(axis=1) & ~((abs(slopes[:, 1:]) * reach).sum(axis=1) < abs(slopes[:, 0]))
        turns = [
            self.origins[pieces[i]] + root.real
            for i in np.flatnonzero(may_turn)
            for root in np.roots(slopes[i, ::-1])
            if root.imag == 0 and left[i] < root.real < right[i]
        ]
        return np.union1d(edges, turns)

    def extent(self, low: float, high: float) -> tuple[float, float]:
        """The least and greatest value between two finite bounds."""
        marks = self.landmarks(low, high)
        values = np.concatenate([self(marks[:-1]), self(marks[1:], side=-1)]) if high > low else self(marks)
        return float(values.min()), float(values.max())

    def crossings(self, level: float, low: float, high: float, tolerance: float = 0.0) -> list[float]:
        """Where a continuous curve reaches ``level`` or leaves it, between two finite bounds, in order."""
        marks = self.landmarks(low, high)
        gap = self(marks) - level
        gap[abs(gap) <= tolerance] = 0.0
        found = []
        for i in np.flatnonzero((gap[:-1] * gap[1:] <= 0) & (gap[:-1] != gap[1:])):
            if gap[i] == 0 or gap[i + 1] == 0:
                found.append(float(marks[i if gap[i] == 0 else i + 1]))
            else:
                found.append(self._root(level, float(marks[i]), float(marks[i + 1]), rising=bool(gap[i] < 0)))
        return sorted(set(found))

    def _root(self, level: float, low: float, high: float, rising: bool) -> float:
        piece = int(self._piece(low, 1))
        origin, terms = float(self.origins[piece]), self.coefficients[piece].tolist()
        if not any(terms[2:]):
            return float(origin + (level - terms[0]) / terms[1])
        while low < (middle := 0.5 * (low + high)) < high:
            value = 0.0
            for term in reversed(terms):
                value = value * (middle - origin) + term
            low, high = (middle, high) if (value < level) == rising else (low, middle)
        return high

    def period(self, low: float, high: float) -> float:
        """The period of a sine with the same swing and the same sharpest bend, corners aside."""
        marks = self.landmarks(low, high)
        wide = np.diff(marks) > 1e-6 * (high - low)
        if not wide.any():
            return math.inf
        bend = float(abs(self((marks[:-1] + marks[1:])[wide] / 2, 2)).max())
        swing = float(np.ptp(self(marks)))
        return 2 * math.pi * math.sqrt(swing / 2 / bend) if bend > 0 and swing > 0 else math.inf


def fit(function: Callable[[Floats], Floats], low: float, high: float, panels: int) -> tuple[Curve, float]:
    """Quintic pieces through ``function``, halved until they match it, and the worst relative misfit that is left.

    A jump or kink is cornered to 1e-11 of the range, so nothing rings.
    """
    nodes = (1 - np.cos(np.pi * np.arange(DEGREE + 1) / DEGREE)) / 2
    places = np.concatenate([nodes, (nodes[:-1] + nodes[1:]) / 2])
    solve = np.linalg.inv(np.vander(nodes, increasing=True))
    check = np.vander(places[DEGREE + 1 :], DEGREE + 1, increasing=True)
    left, width = np.linspace(low, high, panels + 1)[:-1], (high - low) / panels
    origins, terms, corners, scale, misfit, count = [], [], [], 1e-300, 0.0, 0
    while left.size:
        values = function(np.minimum(left[:, None] + width * places, high).ravel()).reshape(left.size, -1)
        scale = max(scale, float(abs(values).max()))
        rise = values - values[:, :1]
        local = rise[:, : DEGREE + 1] @ solve.T
        error = abs(local @ check.T - rise[:, DEGREE + 1 :]).max(axis=1) / scale
        done = error <= 1e-12
        narrow = width < 1e-11 * max(high - low, abs(low), abs(high))
        if narrow:
            corners.append(left[~done] + width)
            local[~done], done[:] = 0.0, True
        elif count + 2 * left.size > MOST_PIECES:
            misfit, done[:] = float(error.max()), True
        if width < 1e-7 * (high - low):  # Only round-off would be left in the higher terms.
            local[:, 1], local[:, 2:] = local[:, 1:].sum(axis=1), 0.0
            corners.append(left[done] + width / 2)
        local[:, 0] = values[:, 0]
        origins.append(left[done])
        terms.append(local[done] / width ** np.arange(DEGREE + 1))
        count += int(done.sum())
        width /= 2
        left = np.concatenate([left[~done], left[~done] + width])
    order = np.argsort(np.concatenate(origins))
    return Curve(np.concatenate(origins)[order], np.vstack(terms)[order], _centres(corners, high - low)), misfit


def _centres(corners: list[Floats], span: float) -> Floats:
    """One corner for each cluster of narrow pieces: the last found, which is the most exact."""
    found = np.concatenate([np.zeros(0), *corners])
    order = np.argsort(found)
    clusters = np.split(order, np.flatnonzero(np.diff(found[order]) > 1e-6 * span) + 1)
    return np.array([found[cluster.max()] for cluster in clusters if cluster.size])
