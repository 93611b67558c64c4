"""A cable's mesh, and the state in which all its freedoms are zero. Places and vectors are x + iy.

The mesh coordinate η is a span's number plus the fraction of that span. The state is the exact shape as built, or
after a change of layout the state at that moment, so that neither starts with an error of interpolation in its strain.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables import basis
from femstring_elements.cables.basis import GAUSS, GAUSS_WEIGHTS, NODES, B, N, P
from femstring_elements.cables.hanging import Hanging, wrapped

CHORD = np.zeros((N, N))
CHORD[0, :2], CHORD[-1, 1] = (1, -1), 1
"""The shape functions of the one element that stands for the arc on a sheave. It has only its two end nodes."""


def graded(lie: Hanging, low: float, high: float, count: int, layer: float) -> fp.Floats:
    """The fractions of a span at which its elements end: closer where it curves sharply as built, and with more of
    them where bending stiffness makes a boundary layer of width ``layer`` at its ends."""
    fractions = np.linspace(0, 1, 4001 if lie.weight else 2)
    turn = lie.turn(low + (high - low) * fractions)
    effort = fractions + (turn - turn[0]) / max(turn[-1] - turn[0], 4.0) * (turn[-1] - turn[0] > 1)
    ends = np.interp(np.linspace(0, effort[-1], count + 1), effort, fractions)
    halvings = min(math.ceil(math.log2(max((high - low) / count / (2 * layer), 1))), 5)
    steps = 0.5 ** np.arange(1, halvings + 1)
    return np.unique(np.concatenate([ends, ends[1] * steps, 1 - (1 - ends[-2]) * steps]))


class Grid:
    """Which elements there are. ``fractions`` gives their ends in each span, or None for an arc."""

    def __init__(self, fractions: Sequence[fp.Floats | None]) -> None:
        spans = [np.array([0.0, 1.0]) if ends is None else ends for ends in fractions]
        counts = [len(ends) - 1 for ends in spans]
        self.span = np.repeat(np.arange(len(spans)), counts)
        self.low, self.high = (np.concatenate([ends[part] for ends in spans]) for part in (slice(-1), slice(1, None)))
        self.is_arc = np.array([ends is None for ends in fractions])[self.span]
        self.breaks = np.append(self.span + self.low, len(spans))  # η at the ends of the elements
        self.first = np.cumsum([0, *counts])  # the element that begins at each knot
        self.corners = np.concatenate([[0], np.cumsum(np.where(self.is_arc, 1, P))])  # the node at each break
        self.nodes = self.corners[:-1, None] + np.where(self.is_arc[:, None], np.arange(N) // P, np.arange(N))
        self.joints = self.corners[self.first]  # the node at each knot
        self.shapes = np.where(self.is_arc[:, None, None], CHORD, basis.SHAPES)

    def spread(self, values: fp.Floats, xi: fp.Floats) -> fp.Floats:
        """What is given at the knots, at each ξ of each element: s, say, or the speed of the mesh."""
        fraction = self.low[:, None] + (self.high - self.low)[:, None] * xi
        return values[self.span, None] + np.diff(values)[self.span, None] * fraction

    def by_node(self, values: fp.Array) -> fp.Array:
        """One value for each node, from one for each node of each element: the mean, where elements meet."""
        real, total = ~self.is_arc, np.zeros(self.corners[-1] + 1, values.dtype)
        np.add.at(total, self.nodes[real], values[real])
        return total / np.bincount(self.nodes[real].ravel())

    def locate(self, eta: fp.Floats) -> tuple[fp.Ints, fp.Floats]:
        """The element at each η, and ξ there."""
        element = np.clip(np.searchsorted(self.breaks, eta, side="right") - 1, 0, len(self.span) - 1)
        return element, np.clip((eta - self.breaks[element]) / np.diff(self.breaks)[element], 0, 1)


@dataclass(frozen=True, eq=False)
class Mesh:
    """A grid in one state: the knots' s, the nodes' places, the unit tangents and strains at Gauss's points, and the
    direction at each break."""

    grid: Grid
    knots: fp.Floats
    places: fp.Array
    tangents: fp.Array
    strains: fp.Floats
    angles: fp.Floats

    @classmethod
    def as_built(cls, grid: Grid, knots: fp.Floats, lie: Hanging) -> Mesh:
        places = lie.at(grid.by_node(grid.spread(knots, NODES)))[0]
        _, tangents, strains = lie.at(grid.spread(knots, GAUSS))
        return cls(grid, knots, places, tangents, strains, directions(lie, np.interp(grid.breaks, *_marks(knots))))

    @cached_property
    def lengths(self) -> fp.Floats:
        return np.diff(self.knots)[self.grid.span] * (self.grid.high - self.grid.low)

    @cached_property
    def breaks(self) -> fp.Floats:
        """The s at the ends of the elements."""
        return np.asarray(np.interp(self.grid.breaks, *_marks(self.knots)))

    @cached_property
    def vectors(self) -> fp.Array:
        """dr/dξ at Gauss's points."""
        return self.tangents * (1 + self.strains) * self.lengths[:, None]

    @cached_property
    def slopes(self) -> fp.Array:
        """dr/ds at each node of each element."""
        return (self.tangents * (1 + self.strains)) @ basis.GAUSS_TO_NODES.T

    def moved(self, knots: fp.Floats, moves: fp.Array, turns: fp.Floats) -> Mesh:
        """The state in which the knots are at ``knots``, and nodes and breaks have moved and turned by so much."""
        vectors = self.vectors + moves[self.grid.nodes] @ B.T
        there = replace(self, knots=knots, places=self.places + moves, angles=self.angles + turns)
        size = np.maximum(abs(vectors), 1e-300)
        strains = np.where(self.grid.is_arc[:, None], self.strains, size / there.lengths[:, None] - 1)
        return replace(there, tangents=vectors / size, strains=strains)

    def locate(self, s: fp.Floats) -> tuple[fp.Ints, fp.Floats]:
        """The element at each s, and ξ there."""
        return self.grid.locate(np.interp(s, *_marks(self.knots)[::-1]))

    def interpolate(self, values: fp.Array, s: fp.Floats) -> fp.Array:
        """What is given at each node of each element, at each s."""
        element, xi = self.locate(s)
        weights = np.einsum("...jk,...k->...j", self.grid.shapes[element], xi[..., None] ** np.arange(N))
        return (weights * values[element]).sum(axis=-1)  # type: ignore[no-any-return]

    def remeshed(self, grid: Grid, knots: fp.Floats) -> Mesh:
        """The same state on another grid. Directions and strains carry over, since a stiff cable would magnify any
        error in the places; the small gap that this leaves in each span is closed at the least cost in energy."""
        element, xi = self.locate(grid.spread(knots, GAUSS))
        weights = basis.from_gauss(xi)
        tangents, strains = ((weights * values[element]).sum(axis=-1) for values in (self.tangents, self.strains))
        places = self.interpolate(self.places[self.grid.nodes], grid.by_node(grid.spread(knots, NODES)))
        breaks = np.interp(grid.breaks, *_marks(knots))
        nearest = np.interp(breaks, self.breaks, self.angles)
        new = Mesh(grid, knots, places, tangents / abs(tangents), strains, nearest)
        for first, last in pairwise(grid.first):
            if not grid.is_arc[first]:
                new._close(slice(first, last))
        new = replace(new)
        along = np.angle(grid.by_node(new.slopes / new.lengths[:, None])[grid.corners])  # The shorter is the stiffer.
        return replace(new, angles=nearest + wrapped(along - nearest))

    def _close(self, span: slice) -> None:
        nodes, lengths = self.grid.nodes[span], self.lengths[span, None]
        tangents, strains, weights = self.tangents[span], self.strains[span], lengths * GAUSS_WEIGHTS
        start, end = self.places[nodes[0, 0]], self.places[nodes[-1, -1]]
        for _ in range(8):
            gap = end - start - (weights * tangents * (1 + strains)).sum()
            give = 1 / np.maximum(abs(strains), max(0.1 * abs(strains).max(), 1e-9))  # across; along it is 1
            pulls = [(weights * tangents * (f.real + 1j * give * f.imag)).sum() for f in (1 / tangents, 1j / tangents)]
            force = complex(*np.linalg.solve([np.real(pulls), np.imag(pulls)], [gap.real, gap.imag])) / tangents
            turn = give * force.imag
            share = min(1.0, 0.1 / max(abs(turn).max(), 1e-300))
            strains += share * force.real
            tangents *= np.exp(1j * share * turn / (1 + strains))
        steps = (tangents * (1 + strains) * lengths) @ basis.INTEGRAL.T
        self.places[nodes] = start + steps + (np.cumsum(steps[:, -1]) - steps[:, -1])[:, None]
        self.places[nodes[-1, -1]] = end


def _marks(knots: fp.Floats) -> tuple[fp.Floats, fp.Floats]:
    return np.arange(len(knots), dtype=float), knots


def directions(lie: Hanging, s: fp.Floats) -> fp.Floats:
    """The direction as built at each s in turn, with no jumps of 2π. At a kink it is the mean of the two sides."""
    before, after = (lie.at(s + side * 1e-13 * lie.length)[1] for side in (-1, 1))
    return np.unwrap(np.angle(before) + np.angle(after / before) / 2)


def polynomials(breaks: fp.Floats, terms: fp.Array, beyond: fp.Array) -> tuple[fp.Curve, fp.Curve]:
    """The x and y of polynomials in ξ between ``breaks``. ``beyond`` has the value and slope past each end."""
    scaled = terms / np.diff(breaks)[:, None] ** np.arange(terms.shape[1])
    ends = np.zeros((2, terms.shape[1]), complex)
    ends[:, :2] = beyond
    whole, origins = np.vstack([ends[:1], scaled, ends[1:]]), np.concatenate([breaks[:1], breaks])
    return fp.Curve(origins, whole.real.copy(), np.zeros(0)), fp.Curve(origins, whole.imag.copy(), np.zeros(0))
