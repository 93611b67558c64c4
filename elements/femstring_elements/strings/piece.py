"""A string as built: where its points are on the sliding mesh, and how its state passes from one mesh to the next."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from typing import Self

import numpy as np

from femstring import plugin as fp
from femstring_elements.sliding import CLOSE, Layout, Node
from femstring_elements.strings import kernels
from femstring_elements.strings.stretching import neglected_stretch
from femstring_elements.strings.tension import Axis, has_inertia, tension_curve

EMPTY = 1e3 * CLOSE  # of the length: a span this short is just born or about to vanish, and its slope is round-off.
ON_STRING = 1e-15  # of the length: the round-off by which a point at an end may seem to be beyond it.
SAME_ETA = 1e-13  # of the range of η: the round-off in the place of a node at a span's end.
SHORT_SPAN = 0.1  # of the length: the slope in a shorter span that slides is judged as if it were this long.
NOTICEABLE_JUMP = 0.02  # of the string's deflection: a smaller jump at an impact draws no warning.


class StringPiece(fp.StraightPiece):
    """Its fields run over a mesh coordinate η, which has the values ``span_etas`` where s is ``span_ends``.

    On a mesh that slides, η counts the spans. On one that does not, it is s. So it is too for the axial field of a
    string that does not hang. It has one of ``deflections`` for each of its normals, all on the same mesh.
    """

    turns = False

    def __init__(
        self,
        builder: fp.Builder,
        string: fp.Member,
        axis: Axis,
        deflections: list[fp.Field],
        plan: Layout,
        span_etas: fp.Floats,
        span_ends: list[fp.Channel],
        mass_per_length: float,
        hangs: bool,
    ) -> None:
        *lateral, across = deflections
        super().__init__(builder, string, axis.field, across, lateral=lateral[0] if lateral else None)
        self.deflections = deflections
        self.axis = axis
        self.tensions = axis.tensions
        self.plan = plan
        self.span_etas = span_etas
        self.span_ends = span_ends
        self.mass_per_length = mass_per_length
        self.hangs = hangs
        self.slides = any(node.travel for node in plan.nodes)
        if hangs:  # As on a pendulum, swinging to θ adds θ² of the tension.
            self.error_of_slope = 1.0
            self.small = math.sqrt(fp.DOUBTFUL)

        # Every node of the quadratic elements, in order: its freedoms and its η. Then those that end a span.
        self.slots = np.transpose([np.append(one.slots[:, :2].ravel(), one.slots[-1, 2]) for one in deflections])
        self.etas = np.interp(np.arange(len(self.slots)) / 2, np.arange(len(across.nodes)), across.nodes)
        self.end_nodes = np.searchsorted(self.etas, span_etas - SAME_ETA * span_etas[-1])
        self.end_slots = self.slots[self.end_nodes]

        # A span that is born where another has just vanished is a new one, even between the same nodes.
        attachments = [(node.travel, {claim.by for claim in node.claims}) for node in plan.nodes]
        born_at = plan.now if self._empty_spans() else None
        self.layout = self.layout, attachments, born_at

        # A rider that has just left keeps a freedom, held at ground level, so that its drop is an ordinary impact.
        self.landed = {node: builder.freedoms(len(deflections), "ground") for node in plan.just_outside()}
        for levels in self.landed.values():
            for level in levels.tolist():
                builder.constrain(fp.Channel.of(level))

    def element_counts(self) -> list[int]:
        """How many elements each span has."""
        counts: list[int] = np.diff(self.end_nodes // 2).tolist()
        return counts

    def _span_slots(self, span: int) -> fp.Ints:
        return self.slots[self.end_nodes[span] : self.end_nodes[span + 1] + 1]

    def _empty_spans(self) -> list[fp.Ints]:
        """The freedoms of each span that has no length now."""
        is_empty = np.diff(self.plan.places()) <= EMPTY * self.member.extent
        return [self._span_slots(span) for span in np.flatnonzero(is_empty).tolist()]

    # Points

    def _eta(self, where: float | fp.Travel) -> fp.Channel:
        """η at a point. It is negative off the string, where every field is zero."""
        end = self.plan.find(where)
        if end is not None:
            return fp.ZERO + float(self.span_etas[end])
        if any(node.travel is where for node in self.plan.outside):
            return fp.ZERO - float(self.span_etas[-1])
        if not self.slides:
            return self.station(where)
        return self._mesh_place(where, derivative=False)

    def _mesh_place(self, where: float | fp.Travel, *, derivative: bool) -> fp.Channel:
        """η, or dη/ds, on a mesh that slides."""
        places = [self.station(where), *self.span_ends]
        return self.builder.map(kernels.mesh_place, places, (derivative, ON_STRING * self.member.extent))

    def distance(self, field: fp.Field, places: fp.Floats) -> fp.Floats:
        if field is self.along and not self.hangs:
            return places
        return np.interp(places, self.span_etas, self.plan.places())

    def deflection(self, where: float | fp.Travel) -> tuple[fp.Channel, ...]:
        eta = self._eta(where)
        along = self.along.at(self.builder, eta if self.hangs else self.station(where))
        for node, levels in self.landed.items():
            if node.travel is where:
                return along, *map(fp.Channel.of, levels)
        return along, *(one.at(self.builder, eta) for one in self.deflections)

    def _turn_at(self, turn: fp.Field, where: float | fp.Travel, side: str | None) -> fp.Channel:
        """A slope. Under a rider it is the mean of the two sides, unless one is asked for."""
        end = self.plan.find(where)
        if end is None:
            by_eta = turn.at(self.builder, self._eta(where), side)
            if not self.slides:
                return by_eta
            return fp.product(self.builder, by_eta, self._mesh_place(where, derivative=True))
        spans = [span for span in (end - 1, end) if 0 <= span < len(self.tensions)]
        if side is not None:
            spans = spans[:1] if side == "before" else spans[-1:]
        elif len(spans) == 2 and isinstance(where, float):
            raise self.member.fault(f'its slope may jump at s = {where:g}. Give side="before" or side="after".', "side")
        return fp.Channel.sum(self._slope_at_end(turn, span, end) / len(spans) for span in spans)

    def _slope_at_end(self, slope: fp.Field, span: int, end: int) -> fp.Channel:
        by_eta = slope.at(self.builder, self.span_etas[end], "before" if span < end else "after")
        if not self.slides:
            return by_eta
        low, high = self.span_ends[span : span + 2]
        middle = (low + high) / 2
        eta_by_s = self.builder.map(kernels.mesh_place, [middle, low, high], (True, CLOSE * self.member.extent))
        return fp.product(self.builder, by_eta, eta_by_s)

    # Tension and loads

    def reading(self, quantity: str, where: object, side: str | None) -> fp.Reading | None:
        if quantity != "tension" or not isinstance(where, float | fp.Travel):
            return None
        on_side = partial(self._hanging_tension if self.hangs else self._given_tension, where)
        is_between_spans = self.plan.find(where) not in (None, 0, len(self.tensions))
        if side is None and isinstance(where, float) and is_between_spans:
            typical = [fp.Reading.scalar(self.tensions[0][0])]
            return fp.Reading.either_side(f"tension at {self.member.at(where)}", on_side, typical)
        return on_side(side)

    def _given_tension(self, where: float | fp.Travel, side: str | None) -> fp.Reading:
        curve = tension_curve(self.member)

        def combine(s: fp.Series) -> fp.Floats:
            return curve(np.clip(s.x, 0, self.member.extent), side=-1 if side == "before" else 1)

        return fp.Reading([self.station(where)], combine)

    def _hanging_tension(self, where: float | fp.Travel, side: str | None) -> fp.Reading:
        """It is linear along each span. With no side given, it is the mean of the two."""

        def on_side(eta: fp.Floats, at_ends: fp.Floats, is_before: bool) -> fp.Floats:
            span = np.searchsorted(self.span_etas, eta, side="left" if is_before else "right") - 1
            span = np.clip(span, 0, len(self.tensions) - 1)
            fraction = np.clip((eta - self.span_etas[span]) / np.diff(self.span_etas)[span], 0, 1)
            low = np.take_along_axis(at_ends, 2 * span[None], 0)[0]
            high = np.take_along_axis(at_ends, 2 * span[None] + 1, 0)[0]
            tension: fp.Floats = low + (high - low) * fraction
            return tension

        def combine(eta: fp.Series, *ends: fp.Series) -> fp.Floats:
            at_ends = np.array([end.x for end in ends])
            if side is None:
                return (on_side(eta.x, at_ends, True) + on_side(eta.x, at_ends, False)) / 2
            return on_side(eta.x, at_ends, side == "before")

        return fp.Reading([self._eta(where), *(end for pair in self.tensions for end in pair)], combine)

    def line_load(self, load: fp.Coordinates, between: fp.Pair, history: fp.Scalar) -> bool:
        if not self.slides:
            return super().line_load(load, between, history)
        builder = self.builder
        along = float(np.dot(load, self.member.tangent))
        across = [(one, float(np.dot(load, normal))) for one, normal in self.translations[1:]]
        first, last = map(self.plan.find, between)
        for span in range(first or 0, last or 0):
            per_length = fp.Channel.sum(one.between(span, span + 1) * size for one, size in across)
            if self.hangs:
                per_length = per_length + self.along.between(span, span + 1) * along
            length = self.span_ends[span + 1] - self.span_ends[span]
            builder.force(per_length, fp.product(builder, length, history))
        if not self.hangs:
            builder.force(self.along.between(*between) * along, history)
        return True

    def varying_line_load(self, load: fp.VaryingLoad, between: fp.Pair, history: fp.Scalar) -> bool:
        """On a mesh that slides, Gauss's points slide through the load. Its corners are at the ends of spans."""
        if not self.slides:
            return self._load_fields(load, between, history)
        builder = self.builder
        first, last = map(self.plan.find, between)
        etas, weights = self.across.quadrature(load.gauss_points)
        for eta, weight in zip(etas.ravel().tolist(), weights.ravel().tolist(), strict=True):
            span = int(eta)
            if not (first or 0) <= span < (last or 0):
                continue
            length = self.span_ends[span + 1] - self.span_ends[span]
            sizes = fp.Vector(load.channels(builder, self.span_ends[span] + length * (eta - span)))
            amount = fp.product(builder, length * weight, history)
            for field, direction in self.translations if self.hangs else self.translations[1:]:
                builder.force(field.at(builder, eta), fp.product(builder, sizes.along(direction), amount))
        if not self.hangs:
            places, forces = load.quadrature(np.unique(np.clip(self.along.nodes, *between)))
            builder.force(self.along.weighted(places, forces @ self.member.tangent), history)
        return True

    # Its assumptions

    def assess(self, reached: fp.Reached) -> Iterable[fp.Neglected]:
        """Slopes count by their root mean square, since the mesh rings at a kink."""
        hessians = np.array([self._shortening(state) for state in reached.states])
        slots = np.hstack([one.slots for one in self.deflections])
        deflections = np.array([state.x[slots] for state in reached.states])
        mean_square = np.einsum("sei,seij,sej->s", deflections, hessians, deflections).max() / self.member.extent
        self.review_slope(math.sqrt(max(mean_square, 0.0)))
        is_non_dimensional = self.member.extent == 1 and self.mass_per_length == 1  # Then it is of no material.
        if self.hangs or is_non_dimensional:
            return ()
        middles = self.distance(self.across, (self.across.nodes[1:] + self.across.nodes[:-1]) / 2)
        return neglected_stretch(self, self.axis, middles, hessians, mean_square / 2, reached)

    def _shortening(self, state: fp.Snapshot) -> fp.Floats:
        """∫ Nᵢ' Nⱼ' ds on each element, for each deflection.

        A span that is nearly gone counts as longer than it is: the jump that it may hold has a warning of its own.
        """
        spans = np.searchsorted(self.span_etas, (self.across.nodes[1:] + self.across.nodes[:-1]) / 2) - 1
        lengths = np.diff([state.value(end) for end in self.span_ends])
        if self.slides:
            lengths = np.maximum(lengths, SHORT_SPAN * self.member.extent)
        by_eta = self.across.slope.product(np.ones((len(spans), 2)))
        return np.kron(np.eye(len(self.deflections)), by_eta * (np.diff(self.span_etas) / lengths)[spans, None, None])

    # The start, and the transfer from one mesh to the next

    def _mesh_speeds(self) -> fp.Floats:
        """At each node, just after now."""
        if not self.builder.moving:
            return np.zeros(len(self.etas))
        plan = self.plan
        at_ends = [float(node.curve(plan.now + plan.soon, 1)) for node in plan.nodes]
        return np.interp(self.etas, self.span_etas, at_ends)

    def _slopes(self, x: fp.Floats, end_places: fp.Floats) -> fp.Floats:
        """The slopes at each node: the mean over the elements there that have any length."""
        middles = (self.across.nodes[1:] + self.across.nodes[:-1]) / 2
        spans = np.searchsorted(self.span_etas, middles) - 1
        span_lengths = np.diff(end_places)[spans]
        s_by_eta = span_lengths / np.diff(self.span_etas)[spans]
        by_eta = self.across.slope.basis([0, 0.5, 1]) @ np.stack([x[one.slots] for one in self.deflections], axis=-1)
        has_length = span_lengths > EMPTY * self.member.extent
        slopes = by_eta[has_length] / s_by_eta[has_length, None, None]
        nodes = (self.across.slots[has_length] - self.across.slots[0, 0]).ravel()
        count = len(self.slots)
        totals = [np.bincount(nodes, one, count) for one in slopes.reshape(len(nodes), -1).T]
        return np.transpose(totals / np.maximum(np.bincount(nodes, minlength=count), 1))

    def start(self, start: fp.Start) -> None:
        """A node's rate is the material's plus what the mesh's speed makes of the slope."""
        start.v[self.slots] += self._mesh_speeds()[:, None] * self._slopes(start.x, self.plan.places())
        for slots in self._empty_spans():
            start.v[slots] = np.linspace(start.v[slots[0]], start.v[slots[-1]], len(slots))

    def resume(self, start: fp.Start, old: Self, state: fp.Snapshot) -> None:
        self._interpolate(start, old, state)
        self._keep_span_ends(start, old, state)
        for slots in self._empty_spans():
            start.ties += [(first, other) for first, *others in slots.T.tolist() for other in others]
            start.x[slots[1:-1]] = start.x[slots[0]]
            start.v[slots[1:-1]] = start.v[slots[0]]
        old_layout_has_ended = abs(old.plan.ends - self.plan.now) <= max(self.plan.soon, old.plan.soon)
        if old_layout_has_ended:
            old._warn_of_jumps(state)
            if state.coasted:
                self._take_trapped_momentum(start, old, state)

    def _interpolate(self, start: fp.Start, old: Self, state: fp.Snapshot) -> None:
        """The deflection and the material's velocity, from the old mesh."""
        old_places = np.array([state.value(end) for end in old.span_ends])
        old_speeds = np.interp(old.etas, old.span_etas, [state.value(end, 1) for end in old.span_ends])
        slopes = np.zeros(len(state.x))
        slopes[old.slots] = old._slopes(state.x, old_places)
        material_velocity = np.zeros(len(state.x))
        material_velocity[old.slots] = state.v[old.slots] - old_speeds[:, None] * slopes[old.slots]

        places = np.interp(self.etas, self.span_etas, self.plan.places())
        for slots, deflection in zip(self.slots.T, old.deflections, strict=True):
            at_nodes = partial(deflection.values, places=np.interp(places, old_places, old.span_etas))
            start.x[slots] = at_nodes(state.x)
            start.v[slots] = at_nodes(material_velocity) + self._mesh_speeds() * at_nodes(slopes)

        axial = old.along.slots[0, 0]  # The axis is rigid, so any of its freedoms will do.
        start.x[self.along.slots] = state.x[axial]
        start.v[self.along.slots] = state.v[axial]

    def _keep_span_ends(self, start: fp.Start, old: Self, state: fp.Snapshot) -> None:
        """A rider or an attachment keeps its own state, and one that comes from the ground starts level."""
        slots = dict(zip(self.plan.nodes, self.end_slots, strict=True)) | self.landed
        for node, slot in slots.items():
            sources = old.plan.sources(node)
            if sources:
                old_slots = old.end_slots[list(sources)]
                shares = np.array(list(sources.values()))
                start.x[slot] = shares @ state.x[old_slots]
                start.v[slot] = shares @ state.v[old_slots]
            elif any(other.travel is node.travel for other in old.plan.outside):
                start.x[slot] = start.v[slot] = 0.0

    def _take_trapped_momentum(self, start: fp.Start, old: Self, state: fp.Snapshot) -> None:
        """Where a span has vanished against an attachment, that takes the momentum that the span still held."""
        for pair in old.plan.meetings:
            for end in {self.plan.find(node.where) for node in pair if not node.travel}:
                if end is not None:
                    momenta = old._trapped_momentum(state, pair[0]).tolist()
                    for slot, momentum in zip(self.end_slots[end].tolist(), momenta, strict=True):
                        start.impulses[slot] = start.impulses.get(slot, 0.0) + momentum

    def _trapped_momentum(self, state: fp.Snapshot, first: Node) -> fp.Floats:
        """What the waves in the vanished span after ``first`` had not given up to its ends.

        They quicken as it shrinks, so its momentum p = ρ ∫ (ẇ - u w') ds stays finite. This is p + τ ṗ, from the last
        solved step, a time τ ago.
        """
        span = self.plan.nodes.index(first)
        start_speed, end_speed = (state.value(end, 1) for end in self.span_ends[span : span + 2])
        slots = self._span_slots(span)
        w = state.x[slots] - state.coasted**2 / 2 * state.a[slots]  # w + τ ẇ, of that step
        mean_w = _mean_by_simpson(w)
        convected = end_speed * (w[-1] - mean_w) - start_speed * (w[0] - mean_w)
        gained = (start_speed - end_speed) * state.coasted**2 * _mean_by_simpson(state.a[slots])
        return np.asarray(self.mass_per_length * (gained - convected))

    def _warn_of_jumps(self, state: fp.Snapshot) -> None:
        for pair in self.plan.meetings:
            riders = [claim.by for node in pair for claim in node.riders() if _strikes(claim)]
            one, other = (state.x[self.end_slots[self.plan.nodes.index(node)]] for node in pair)
            jump = math.dist(one, other)
            if riders and jump > NOTICEABLE_JUMP * np.linalg.norm(state.x[self.slots], axis=1).max():
                place = f"s = {float(pair[0].curve(self.plan.ends)):.4g} on {self.member}"
                fp.warn(
                    f"{riders[0]}: it reaches {place} with a deflection of {jump:.3g} still to lose, as "
                    "the linear string allows, and loses it in a rigid impact. For a smooth arrival use a Cable, which "
                    "has EA, or a MovingContact with stiffness."
                )


def _strikes(claim: fp.Claim) -> bool:
    """Whether it brings inertia rigidly. Through a spring there is no jump."""
    return has_inertia(claim) and not claim.by.arguments.get("stiffness")


def _mean_by_simpson(nodal: fp.Floats) -> fp.Floats:
    """The mean over equal quadratic elements."""
    return np.asarray(np.mean(nodal[:-1:2] + 4 * nodal[1::2] + nodal[2::2], axis=0) / 6)
