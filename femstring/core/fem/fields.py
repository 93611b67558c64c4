"""A field: one displacement along a member, as polynomials on elements."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from femstring.core.arrays import Floats, Ints, Pair
from femstring.core.model.builder import Builder
from femstring.core.model.channel import ZERO, Channel

NEAR = 2e-8  # Places closer than this share of the length count as one: an element between would be all round-off.
ROUND_OFF = 1e-15  # Relative: what a few sums of doubles lose.
COUNT_SLACK = 1e-6  # of an element: a span that holds a whole number of them must not get one more by round-off.
INTERPOLATES = 1e-12  # A shape function this near to 1 at a place makes its freedom the field's value there.

# Shape functions on 0 ≤ ξ ≤ 1, one to a row, as coefficients of 1, ξ, ξ², …
LINEAR = np.array([[1.0, -1.0], [0.0, 1.0]])
QUADRATIC = np.array([[1.0, -3.0, 2.0], [0.0, 4.0, -4.0], [0.0, -1.0, 2.0]])

# The cubics that vanish at both ends, and have unit slope at one end and none at the other.
SLOPE_AT_START = np.array([0.0, 1.0, -2.0, 1.0])
SLOPE_AT_END = np.array([0.0, 0.0, -1.0, 1.0])


@cache
def gauss(count: int) -> tuple[Floats, Floats]:
    """Gauss's places and weights on (0, 1)."""
    places, weights = np.polynomial.legendre.leggauss(count)
    return (places + 1) / 2, weights / 2


def _powers(xi: ArrayLike, terms: int) -> Floats:
    """1, ξ, ξ², … along a new last axis."""
    powers: Floats = np.power.outer(xi, np.arange(terms))
    return powers


@cache
def _gauss_powers(count: int, terms: int) -> Floats:
    return _powers(gauss(count)[0], terms)


def distinct(extent: float, places: Iterable[float]) -> Floats:
    """Both ends and the ``places`` between, in order, counting as one those that are `NEAR`."""
    kept = [0.0]
    for place in sorted(places):
        if place - kept[-1] > NEAR * extent and extent - place > NEAR * extent:
            kept.append(place)
    return np.array([*kept, extent])


def mesh(stations: Floats, elements: int) -> Floats:
    """Nodes at every station, and between them evenly, no further apart than ``elements`` equal ones would be."""
    places = np.asarray(stations).tolist()
    node_of_station = [0]
    for low, high in pairwise(places):
        count = math.ceil((high - low) / places[-1] * elements - COUNT_SLACK)
        node_of_station.append(node_of_station[-1] + max(count, 1))
    return np.interp(np.arange(node_of_station[-1] + 1), node_of_station, stations)


def _shape_value(terms: list[float], xi: float) -> float:
    """One shape function at ξ. Where its terms cancel it is exactly zero, so that a node depends on no other."""
    if xi == 0.0:
        value = terms[0]
    elif xi == 1.0:
        value = math.fsum(terms)
    else:
        value = math.fsum([term * xi**power for power, term in enumerate(terms)])
    if value and abs(value) > ROUND_OFF * max(map(abs, terms)):
        return value
    return 0.0


@dataclass(frozen=True, eq=False)
class Field:
    """On element e, between two ``nodes``, the value is Σⱼ Nⱼ(ξ) x[slots[e, j]], with ξ from 0 to 1.

    ``shapes[e, j]`` are the coefficients of Nⱼ, constant term first. Beyond the ends it is zero.
    """

    nodes: Floats
    slots: Ints
    shapes: Floats

    @classmethod
    def lagrange(
        cls, builder: Builder, nodes: Floats, label: str, degree: int, *, in_order: bool = True, rotation: bool = False
    ) -> Field:
        """A continuous field of degree 1 or 2, on new freedoms. Unless they must be ``in_order`` along it, those at
        the nodes come first, which makes constant matrices on it quicker."""
        count = len(nodes) - 1
        elements = np.arange(count)[:, None]
        if in_order or degree == 1:
            numbers = degree * elements + np.arange(degree + 1)
        else:
            numbers = elements + np.array([0, count + 1, 1])
        freedoms = builder.freedoms(count * degree + 1, label, rotation=rotation)
        shapes = LINEAR if degree == 1 else QUADRATIC
        return cls(nodes, freedoms[numbers], np.broadcast_to(shapes, (count, *shapes.shape)))

    @cached_property
    def ends(self) -> Pair:
        return float(self.nodes[0]), float(self.nodes[-1])

    @cached_property
    def lengths(self) -> Floats:
        return self.nodes[1:] - self.nodes[:-1]

    @cached_property
    def slope(self) -> Field:
        """Its derivative along the member."""
        powers = np.arange(1.0, self.shapes.shape[2])
        return Field(self.nodes, self.slots, self.shapes[:, :, 1:] * powers / self.lengths[:, None, None])

    @cached_property
    def rounding(self) -> Field:
        """What, added to it, takes out its kinks at the nodes and leaves its values there.

        The elements on either side of a node share the jump in slope, and the shorter takes the more.
        """
        elements = np.arange(len(self.slots))
        before = np.maximum(elements - 1, 0)
        after = np.minimum(elements + 1, elements[-1])
        end_slopes = self.slope.basis([0.0, 1.0])
        at_start = end_slopes[:, 0, :, None]
        at_end = end_slopes[:, 1, :, None]

        # The correction on an element for a unit jump in slope at its start, and at its end.
        shares = self.lengths[1:] * self.lengths[:-1] / (self.lengths[1:] + self.lengths[:-1])
        for_start = np.append(0.0, shares)[:, None, None] * SLOPE_AT_START
        for_end = np.append(shares, 0.0)[:, None, None] * SLOPE_AT_END

        own = -at_start * for_start - at_end * for_end
        shapes = np.concatenate([at_end[before] * for_start, own, at_start[after] * for_end], axis=1)
        slots = np.hstack([self.slots[before], self.slots, self.slots[after]])
        return Field(self.nodes, slots, shapes)

    def rounding_of_kink(self, node: Ints, places: Floats) -> Floats:
        """What `rounding` adds at ``places``, for a unit jump in slope at a ``node``. At an end there is none."""
        before = np.append(0.0, self.lengths)[node]
        after = np.append(self.lengths, 0.0)[node]
        past = places - self.nodes[node]
        width = np.where(past > 0, after, before)
        xi = np.divide(abs(past), width, out=np.ones_like(past), where=abs(past) < width)
        return np.asarray(-before * after / (before + after) * np.polynomial.polynomial.polyval(xi, SLOPE_AT_START))

    def basis(self, xi: ArrayLike) -> Floats:
        """Nⱼ at each ξ, with shape (elements, places, j)."""
        return _powers(xi, self.shapes.shape[2]) @ self.shapes.transpose(0, 2, 1)

    def _gauss_basis(self, count: int) -> Floats:
        return _gauss_powers(count, self.shapes.shape[2]) @ self.shapes.transpose(0, 2, 1)

    def _places_of(self, xi: Floats) -> Floats:
        """The s of each ξ on each element."""
        return self.nodes[:-1, None] + self.lengths[:, None] * xi

    def places(self) -> Floats:
        """Where each of ``slots`` is the field's value, or else its slope: at an end of its element, or midway."""
        xi = np.array([0.0, 0.5, 1.0])
        from_one = abs(abs(self.basis(xi)) - 1)
        is_value = from_one.min(axis=1) < INTERPOLATES
        steepest = abs(self.slope.basis(xi)).argmax(axis=1)
        return self._places_of(xi[np.where(is_value, from_one.argmin(axis=1), steepest)])

    def quadrature(self, count: int) -> tuple[Floats, Floats]:
        """The s and the weight of Gauss's points, each with shape (elements, count)."""
        xi, weights = gauss(count)
        return self._places_of(xi), self.lengths[:, None] * weights

    def _weighted(self, density: Floats) -> Floats:
        """A density at Gauss's points, times their weights."""
        _, weights = gauss(density.shape[1])
        return density * weights * self.lengths[:, None]

    def integral(self, density: Floats) -> Floats:
        """∫ density Nⱼ ds on each element, for a ``density`` given at the points of `quadrature`."""
        basis = self._gauss_basis(density.shape[1])
        return (self._weighted(density)[:, None, :] @ basis)[:, 0]

    def product(self, density: Floats) -> Floats:
        """∫ density Nᵢ Nⱼ ds on each element: a mass matrix, say."""
        basis = self._gauss_basis(density.shape[1])
        return basis.transpose(0, 2, 1) @ (self._weighted(density)[:, :, None] * basis)

    def between(self, low: float, high: float) -> Channel:
        """The integral of the field from one place to another."""
        xi_low, xi_high = np.clip((np.array([[low], [high]]) - self.nodes[:-1]) / self.lengths, 0, 1)
        powers = np.arange(1, self.shapes.shape[2] + 1)
        moments = (xi_high[:, None] ** powers - xi_low[:, None] ** powers) / powers * self.lengths[:, None]
        return Channel.weighted(self.slots.ravel(), np.einsum("ejk,ek->ej", self.shapes, moments).ravel())

    def weighted(self, places: Floats, weights: Floats) -> Channel:
        """The sum of its values at many ``places``, each times its weight."""
        element, powers = self._powers_at(places)
        shares = np.einsum("pjk,pk,p->pj", self.shapes[element], powers, weights)
        return Channel.weighted(self.slots[element].ravel(), shares.ravel())

    def _powers_at(self, places: Floats) -> tuple[Ints, Floats]:
        """The element that holds each place, and the powers of ξ there."""
        element = np.clip(np.searchsorted(self.nodes, places) - 1, 0, len(self.slots) - 1)
        return element, _powers((places - self.nodes[element]) / self.lengths[element], self.shapes.shape[2])

    def locate(self, place: float, side: str | None = None) -> tuple[int, float]:
        """The element that holds a place, and ξ there. At a node, ``side`` picks the element."""
        first, last = self.ends
        slack = NEAR * (last - first)
        nudged = place - slack if side == "before" else place + slack
        element = int(self.nodes.searchsorted(nudged)) - 1
        element = min(max(element, 0), len(self.slots) - 1)
        low, high = self.nodes[element : element + 2].tolist()
        if place - low <= slack:
            return element, 0.0
        if high - place <= slack:
            return element, 1.0
        return element, (place - low) / (high - low)

    def at(self, builder: Builder, place: float | Channel, side: str | None = None) -> Channel:
        """The field at a fixed place, or at one that moves."""
        if isinstance(place, Channel):
            if not place.is_constant:
                return builder.track(self.nodes, self.slots, self.shapes, place)
            place = place.constant
        low, high = self.nodes.item(0), self.nodes.item(-1)
        if place in (low, high):  # Most points of a frame are at an end.
            element, xi = (0, 0.0) if place == low else (-1, 1.0)
        elif self.covers(place):
            element, xi = self.locate(place, side)
        else:
            return ZERO
        weights = [_shape_value(terms, xi) for terms in self.shapes[element].tolist()]
        return Channel.weighted(self.slots[element].tolist(), weights)

    def covers(self, place: float) -> bool:
        low, high = self.ends
        slack = ROUND_OFF * (high - low)
        return low - slack <= place <= high + slack

    def values(self, x: Floats, places: Floats) -> Floats:
        """The field of the state ``x`` at many places."""
        element, powers = self._powers_at(places)
        values: Floats = np.einsum("...jk,...k,...j->...", self.shapes[element], powers, x[self.slots[element]])
        return values

    def fit(self, x: Floats, function: Callable[[Floats], Floats]) -> None:
        """Set its freedoms in ``x`` so that it follows ``function`` of place.

        Each element interpolates it at Chebyshev's points. A shared freedom takes the mean, weighted by length.
        """
        per_element = self.slots.shape[1]
        xi = (1 - np.cos(np.linspace(0, np.pi, per_element))) / 2
        targets = function(self._places_of(xi))
        local = np.linalg.solve(self.basis(xi), targets[..., None]).ravel()
        slots = self.slots.ravel()
        weights = np.repeat(self.lengths, per_element)
        x[slots] = np.bincount(slots, local * weights)[slots] / np.bincount(slots, weights)[slots]
