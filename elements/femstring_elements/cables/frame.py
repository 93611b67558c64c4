"""A mesh with its freedoms: the elements' laws, and the channels that say where any point of it is."""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables import basis, kernels, shapes
from femstring_elements.cables.basis import GAUSS_WEIGHTS, NODE_WEIGHTS, B, P
from femstring_elements.cables.hanging import Hanging
from femstring_elements.cables.mesh import Mesh, polynomials

if TYPE_CHECKING:
    from femstring_elements.cables.cable import Cable

Vector = tuple[fp.Channel, fp.Channel]
RAMP = fp.Curve(np.array([0.0, 0.0, 1.0]), np.array([[0.0, 0.0], [0.0, 1.0], [1.0, 0.0]]), np.zeros(0))


def pair(value: Any) -> fp.Pair:
    return float(value.real), float(value.imag)


def plus(vector: Vector, constant: Any) -> Vector:
    return vector[0] + float(constant.real), vector[1] + float(constant.imag)


class Frame:
    """``shifts`` say how far each knot's s is from that of the ``mesh``."""

    def __init__(self, builder: fp.Builder, cable: Cable, mesh: Mesh, built: Hanging, shifts: list[fp.Channel]) -> None:
        self.builder, self.cable, self.mesh, self.grid, self.built = builder, cable, mesh, mesh.grid, built
        self.shifts, self.stations = shifts, [shift + s for shift, s in zip(shifts, mesh.knots.tolist(), strict=True)]
        self.slots = builder.freedoms(2 * len(mesh.places), "place").reshape(-1, 2)
        self.turns = builder.freedoms(len(mesh.angles), "direction", rotation=True) if cable.EI else np.zeros(0, int)
        self.thermal = builder.function("thermal_strain", 0.0)
        self.origin = complex(*cable.ends[0])
        self.weight = complex(*builder.gravity) * cable.mass_per_length * cable.self_weight
        self.columns = [np.ascontiguousarray(self.slots[self.grid.nodes, axis]) for axis in (0, 1)]
        self.heights = -((mesh.places[self.grid.nodes] - self.origin) @ NODE_WEIGHTS * self.weight.conjugate()).real

    def stored(self) -> float:
        """The potential energy of the elements when all their freedoms are zero."""
        mesh = self.mesh
        strains = mesh.strains if self.cable.EI else np.maximum(mesh.strains, 0)
        density = self.heights + 0.5 * self.cable.EA * strains**2 @ GAUSS_WEIGHTS
        return float((mesh.lengths * density)[~self.grid.is_arc].sum())

    def add_elements(self, datum: float, force: float) -> None:
        """``datum`` is the potential energy that counts as none, and ``force`` the size of the forces to expect."""
        builder, cable, mesh, grid, k = self.builder, self.cable, self.mesh, self.grid, kernels
        real, count = ~grid.is_arc, len(grid.span)
        ends = np.array([builder.slot(shift) for shift in self.shifts])
        moves = np.array([not shift.is_constant for shift in self.shifts])
        inputs = [self.slots[grid.nodes].reshape(count, -1), ends[grid.span], ends[grid.span + 1]]
        inputs += [np.full(count, builder.slot(self.thermal)), *([self.turns[:-1], self.turns[1:]] if cable.EI else [])]
        p = np.zeros((count, k.PARAMETERS))
        p[:, : k.FIRST] = cable.mass_per_length, cable.EA, cable.damping_time, cable.EI, cable.drag, *pair(self.weight)
        p[:, k.FIRST], p[:, k.LAST], p[:, k.SLIDES] = grid.low, grid.high, (moves[:-1] | moves[1:])[grid.span]
        p[:, k.LENGTH], p[:, k.HEIGHT], p[:, k.FORCE] = mesh.lengths, self.heights, force or 1e-6 * cable.EA
        p[:, k.DATUM] = datum / real.sum() - mesh.lengths * self.heights
        p[:, k.ANGLES], p[:, k.ANGLES + 1] = mesh.angles[:-1], mesh.angles[1:]
        p[:, k.AT_NODES : k.AT_GAUSS] = (mesh.slopes * mesh.lengths[:, None]).view(float)
        p[:, k.AT_GAUSS : k.STRAINS], p[:, k.STRAINS :] = mesh.vectors.view(float), mesh.strains
        builder.laws(k.element, np.column_stack(inputs)[real], p[real], blur=k.BLUR)

    def state(self, x: fp.Floats) -> Mesh:
        """The mesh in the state ``x``."""
        turns = x[self.turns] if self.cable.EI else np.zeros(len(self.mesh.angles))
        return self.mesh.moved(self.mesh.knots + self.at_knots(x), self.at_nodes(x), turns)

    def at_nodes(self, values: fp.Floats) -> fp.Array:
        return np.asarray(values[self.slots] @ np.array([1, 1j]))

    def at_knots(self, values: fp.Floats) -> fp.Floats:
        return np.array([sum(values[slot] for slot in shift.terms) for shift in self.shifts], dtype=float)

    # Channels within one element

    def blend(self, element: int, weights: fp.Floats) -> Vector:
        """A weighted sum of how far the element's nodes have moved."""
        x, y = (fp.Channel.weighted(column[element], weights) for column in self.columns)
        return x, y

    def node(self, node: int) -> Vector:
        """How far a node has moved."""
        return fp.Channel.of(self.slots[node, 0]), fp.Channel.of(self.slots[node, 1])

    def growth(self, element: int) -> fp.Channel:
        """How much its unstretched length has grown."""
        span, share = int(self.grid.span[element]), float(self.grid.high[element] - self.grid.low[element])
        return (self.shifts[span + 1] - self.shifts[span]) * share

    def beside(self, knot: int, side: int) -> int:
        """The element before (0) or after (1) a knot."""
        return int(self.grid.first[knot]) - 1 + side

    def tension(self, element: int, g: int) -> fp.Channel:
        """The elastic tension at one of Gauss's points, for a limit or a watch."""
        inputs = [*self.blend(element, B[g]), self.growth(element), self.thermal]
        data = *pair(self.mesh.vectors[element, g]), self.mesh.lengths[element], self.cable.EA
        return self.builder.map(shapes.tension, inputs, data)

    def end_tension(self, knot: int, side: int) -> fp.Channel:
        """The same just before (0) or after (1) a knot."""
        weights = basis.from_gauss(1.0 - side)
        return fp.Channel.sum(self.tension(self.beside(knot, side), g) * weights[g] for g in range(P))

    def end_slope(self, knot: int, side: int) -> Vector:
        """dr/dξ just before (0) or after (1) a knot."""
        element, node = self.beside(knot, side), 0 if side else P
        return plus(self.blend(element, basis.D[node]), self.mesh.slopes[element, node] * self.mesh.lengths[element])

    def bearing(self, vector: Vector, direction: Any) -> fp.Channel:
        """The angle from a direction to a vector."""
        return fp.bearing(self.builder, plus(vector, -direction), pair(direction))

    # Channels at any s

    def eta(self, s: fp.Channel) -> fp.Channel:
        """The mesh coordinate of the place s."""
        builder, (fixed, runs) = self.builder, self._fixed_share
        total = [fp.ZERO + float(fixed(s.constant)) if s.is_constant else builder.curve(fixed, s)]
        for low, high, spans in runs:
            if s.is_constant and not low < s.constant < high:
                total.append(fp.ZERO + len(spans) * (s.constant >= high))
            else:
                total += [builder.curve(RAMP, builder.map(shapes.fraction, [s, *ends], [])) for ends in spans]
        return fp.Channel.sum(total)

    @cached_property
    def _fixed_share(self) -> tuple[fp.Curve, list[tuple[float, float, list[Vector]]]]:
        """What the fixed spans, and the ground beyond the ends, add to η. Then each run of sliding spans: the fixed s
        on either side of it, and the ends of its spans. Only curves know from which side a corner is approached."""
        knots, fixed = self.mesh.knots.tolist(), [k for k, shift in enumerate(self.shifts) if shift.is_constant]
        origins, terms, runs, count = [knots[fixed[0]]], [[0.0, float(fixed[0] == 0)]], [], 0.0
        for low, high in pairwise([0, *fixed] if fixed[0] else fixed):
            is_fixed = high == low + 1 and low in fixed
            if low in fixed:
                origins.append(knots[low])
                terms.append([count, is_fixed / (knots[high] - knots[low])])
            if not is_fixed:
                spans = list(pairwise(self.stations[low : high + 1]))
                runs.append((knots[low] if low in fixed else -np.inf, knots[high], spans))
            count += is_fixed
        return fp.Curve(np.array([*origins, knots[-1]]), np.array([*terms, [count, 1.0]]), np.zeros(0)), runs

    def _field(self, eta: fp.Channel, fields: list[fp.Field], curves: tuple[fp.Curve, fp.Curve]) -> Vector:
        builder = self.builder
        x, y = (
            field.at(builder, eta) + (float(curve(eta.constant)) if eta.is_constant else builder.curve(curve, eta))
            for field, curve in zip(fields, curves, strict=True)
        )
        return x, y

    @cached_property
    def fields(self) -> list[fp.Field]:
        """How far the nodes have moved in x and in y, over η."""
        return [fp.Field(self.grid.breaks, column, self.grid.shapes.copy()) for column in self.columns]

    @cached_property
    def _places(self) -> tuple[fp.Curve, fp.Curve]:
        terms = np.einsum("ej,ejk->ek", self.mesh.places[self.grid.nodes] - self.origin, self.grid.shapes)
        return polynomials(self.grid.breaks, terms, self._ground())

    def _ground(self) -> fp.Array:
        place, tangent, strain = self.built.at([-self.built.extra, self.built.length])
        return np.stack([place - self.origin, tangent * (1 + strain)], axis=1)

    def place(self, eta: fp.Channel) -> Vector:
        """Where η is, from the start as built. On a sheave it is on the chord; beyond the ends, on the ground."""
        return self._field(eta, self.fields, self._places)

    @cached_property
    def _slopes(self) -> tuple[list[fp.Field], tuple[fp.Curve, fp.Curve]]:
        mesh, grid = self.mesh, self.grid
        terms = (mesh.slopes * np.diff(mesh.knots)[grid.span, None]) @ basis.SHAPES
        terms[grid.is_arc] = np.diff(mesh.places[grid.corners])[grid.is_arc, None] * np.eye(P + 1)[0]
        return [field.slope for field in self.fields], polynomials(grid.breaks, terms, self._ground()[:, ::-1] * (1, 0))

    def slope(self, eta: fp.Channel) -> Vector:
        """dr/dη, which is along the cable."""
        return self._field(eta, *self._slopes)

    @cached_property
    def as_built(self) -> tuple[fp.Curve, fp.Curve]:
        """Where each s was as built, from the start."""
        built = self.built
        ends = [*built.begins, built.length]
        breaks = np.unique([np.linspace(low, high, 129) for low, high in pairwise(ends)])
        places = built.at(breaks[:-1, None] + np.diff(breaks)[:, None] * basis.NODES)[0]
        return polynomials(breaks, (places - self.origin) @ basis.SHAPES, self._ground())
