"""A string as built: where its points are on the sliding mesh, and how its state passes from one mesh to the next."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from femstring import plugin as fp
from femstring_elements.sliding import CLOSE, Layout, Node
from femstring_elements.strings import kernels

if TYPE_CHECKING:
    from femstring_elements.strings.string import String


class StringPiece(fp.StraightPiece):
    """Its fields run over a mesh coordinate η, which has the values ``marks`` at the ends of the spans."""

    turns = False
    small = 0.25

    def __init__(
        self,
        builder: fp.Builder,
        string: String,
        along: fp.Field,
        across: fp.Field,
        plan: Layout,
        marks: fp.Floats,
        ends: list[fp.Channel],
        tensions: list[tuple[fp.Channel, fp.Channel]],
    ) -> None:
        super().__init__(builder, string, along, across)
        self.string, self.plan, self.marks, self.ends, self.tensions = string, plan, marks, ends, tensions
        self.slides = any(node.travel for node in plan.nodes)
        self.slots = np.append(across.slots[:, :2].ravel(), across.slots[-1, 2])
        self.etas = np.interp(np.arange(len(self.slots)) / 2, np.arange(len(across.nodes)), across.nodes)
        self.joints = np.searchsorted(self.etas, marks - 1e-13 * marks[-1])  # the node at each end of a span
        nodes = [(node.travel, {claim.by for claim in node.claims}) for node in plan.nodes]
        # A span that is born where another has just vanished is a new one, even between the same nodes.
        self.layout = self.layout, nodes, plan.now if self._empty_spans() else None
        # A rider that has just left keeps a freedom, held at ground level, so that its drop is an ordinary impact.
        self.landed = {node: builder.freedom("ground") for node in plan.just_outside()}
        for level in self.landed.values():
            builder.constrain(level)

    def _coordinate(self, where: float | fp.Travel, derivative: bool = False) -> fp.Channel:
        """η at a point, or dη/ds."""
        node = None if derivative else self.plan.find(where)
        if node is not None:
            return fp.ZERO + self.marks[node]  # type: ignore[no-any-return]
        if not derivative and any(node.travel is where for node in self.plan.outside):
            return fp.ZERO - self.marks[-1]  # type: ignore[no-any-return]
        if not self.slides:
            return fp.ZERO + 1.0 if derivative else self.station(where)
        places = [self.station(where), *self.ends]
        return self.builder.map(kernels.mesh_place, places, (derivative, 1e-15 * self.string.extent))

    def deflection(self, where: float | fp.Travel) -> tuple[fp.Channel, fp.Channel]:
        eta = self._coordinate(where)
        along = self.along.at(self.builder, eta if self.string.tension is None else self.station(where))
        landed = [level for node, level in self.landed.items() if node.travel is where]
        return along, landed[0] if landed else self.across.at(self.builder, eta)

    def rotation(self, where: Any, side: str | None = None) -> fp.Channel | None:
        """The slope. Under a rider it is the mean of the two sides, unless one is asked for."""
        builder, node = self.builder, self.plan.find(where)
        if node is None:
            slope = self.across.slope.at(builder, self._coordinate(where), side)
            return fp.product(builder, slope, self._coordinate(where, derivative=True))
        spans = [span for span in (node - 1, node) if 0 <= span < len(self.ends) - 1]
        if side is not None:
            spans = spans[:1] if side == "before" else spans[-1:]
        elif len(spans) == 2 and isinstance(where, float):
            raise self.string.fault(f'its slope may jump at s = {where:g}. Give side="before" or side="after".', "side")
        total = fp.ZERO
        for span in spans:
            slope = self.across.slope.at(builder, self.marks[node], "before" if span < node else "after")
            if self.slides:
                low, high = self.ends[span : span + 2]
                per = builder.map(kernels.mesh_place, [(low + high) / 2, low, high], (1, CLOSE * self.string.extent))
                slope = fp.product(builder, slope, per)
            total = total + slope / len(spans)
        return total

    def reading(self, quantity: str, where: Any, side: str | None) -> fp.Reading | None:
        if quantity != "tension" or not isinstance(where, float | fp.Travel):
            return None
        node = self.plan.find(where)
        if side is None and isinstance(where, float) and node not in (None, 0, len(self.ends) - 1):
            what, typical = f"tension at {self.string.at(where)}", [fp.Reading.scalar(self.tensions[0][0])]
            return fp.Reading.either_side(what, lambda side: self._tension(where, side), typical)
        return self._tension(where, side)

    def _tension(self, where: float | fp.Travel, side: str | None) -> fp.Reading:
        string = self.string
        if string.tension is not None:
            curve, way = fp.as_curve(string, "tension", 0.0, string.extent, 64), -1 if side == "before" else 1
            return fp.Reading([self.station(where)], lambda s: curve(np.clip(s.x, 0, string.extent), side=way))

        def combine(eta: fp.Series, *ends: fp.Series) -> fp.Floats:
            values, found = np.array([end.x for end in ends]), []
            for way in ("left", "right") if side is None else ("left" if side == "before" else "right",):
                span = np.clip(np.searchsorted(self.marks, eta.x, side=way) - 1, 0, len(self.tensions) - 1)
                share = np.clip((eta.x - self.marks[span]) / np.diff(self.marks)[span], 0, 1)
                low, high = (np.take_along_axis(values, 2 * span[None] + k, 0)[0] for k in (0, 1))
                found.append(low + (high - low) * share)
            return np.mean(found, axis=0)  # type: ignore[no-any-return]

        return fp.Reading([self._coordinate(where), *(end for pair in self.tensions for end in pair)], combine)

    def line_load(self, load: fp.Pair, between: fp.Pair, history: fp.Scalar) -> bool:
        if not self.slides:
            return super().line_load(load, between, history)
        builder, (first, last) = self.builder, map(self.plan.find, between)
        along, across = float(np.dot(load, self.string.tangent)), float(np.dot(load, self.string.normal))
        for span in range(first or 0, last or 0):
            spread = self.across.between(span, span + 1) * across
            if self.string.tension is None:
                spread = spread + self.along.between(span, span + 1) * along
            builder.force(spread, fp.product(builder, self.ends[span + 1] - self.ends[span], history))
        if self.string.tension is not None:
            builder.force(self.along.between(*between) * along, history)
        return True

    def distance(self, field: fp.Field, places: fp.Floats) -> fp.Floats:
        if field is self.along and self.string.tension is not None:
            return places
        return np.interp(places, self.marks, self.plan.places())

    def _mesh_speeds(self) -> fp.Floats:
        plan = self.plan
        speeds = [float(node.curve(plan.now + plan.soon, 1)) * self.builder.moving for node in plan.nodes]
        return np.interp(self.etas, self.marks, speeds)

    def _slopes(self, x: fp.Floats, places: fp.Floats) -> fp.Floats:
        """The slope at each node: the mean over the elements there that have any length."""
        spans = np.searchsorted(self.marks, (self.across.nodes[1:] + self.across.nodes[:-1]) / 2) - 1
        stretch = (np.diff(places) / np.diff(self.marks))[spans]
        real = (np.diff(places)[spans] > 1e3 * CLOSE * self.string.extent)[:, None] * np.ones(3)
        local = (self.across.slope.basis([0, 0.5, 1]) @ x[self.across.slots][..., None])[..., 0]
        local = local * real / np.where(real[:, 0], stretch, 1.0)[:, None]
        index = (self.across.slots - self.slots[0]).ravel()
        return np.bincount(index, local.ravel()) / np.maximum(np.bincount(index, real.ravel()), 1)

    def _empty_spans(self) -> list[fp.Ints]:
        """The freedoms of each span that has no length now."""
        empty = np.flatnonzero(np.diff(self.plan.places()) <= 1e3 * CLOSE * self.string.extent)
        return [self.slots[self.joints[span] : self.joints[span + 1] + 1] for span in empty]

    def start(self, start: fp.Start) -> None:
        """A node's rate is the material's plus what the mesh's speed makes of the slope."""
        start.v[self.slots] += self._mesh_speeds() * self._slopes(start.x, self.plan.places())
        for slots in self._empty_spans():
            start.v[slots] = np.linspace(start.v[slots[0]], start.v[slots[-1]], len(slots))

    def resume(self, start: fp.Start, old: Any, state: fp.Snapshot) -> None:
        were, speeds = (np.array([state.value(end, order) for end in old.ends]) for order in (0, 1))
        at = np.interp(np.interp(self.etas, self.marks, self.plan.places()), were, old.marks)
        slopes, material = np.zeros((2, len(state.x)))
        slopes[old.slots] = old._slopes(state.x, were)
        material[old.slots] = state.v[old.slots] - np.interp(old.etas, old.marks, speeds) * slopes[old.slots]
        start.x[self.slots] = old.across.values(state.x, at)
        start.v[self.slots] = old.across.values(material, at) + self._mesh_speeds() * old.across.values(slopes, at)
        start.x[self.along.slots], start.v[self.along.slots] = (
            state.x[old.along.slots[0, 0]],
            state.v[old.along.slots[0, 0]],
        )
        own = dict(zip(self.plan.nodes, self.slots[self.joints], strict=True))  # Nodes keep their own state.
        for node, slot in (own | {node: self.builder.slot(level) for node, level in self.landed.items()}).items():
            if befores := old.plan.sources(node):
                sources, shares = old.slots[old.joints[list(befores)]], list(befores.values())
                start.x[slot], start.v[slot] = state.x[sources] @ shares, state.v[sources] @ shares
            elif any(other.travel is node.travel for other in old.plan.outside):
                start.x[slot] = start.v[slot] = 0.0
        for slots in self._empty_spans():
            start.ties += [(int(slots[0]), int(slot)) for slot in slots[1:]]
            start.x[slots[1:-1]], start.v[slots[1:-1]] = start.x[slots[0]], start.v[slots[0]]
        if abs(old.plan.ends - self.plan.now) <= max(self.plan.soon, old.plan.soon):
            old.warn_of_jumps(state)
            for pair in old.plan.meetings if state.coasted else ():
                for station in {self.plan.find(node.where) for node in pair if not node.travel} - {None}:
                    slot = int(self.slots[self.joints[station]])
                    start.impulses[slot] = start.impulses.get(slot, 0.0) + old.trapped_momentum(state, pair[0])

    def trapped_momentum(self, state: fp.Snapshot, first: Node) -> float:
        """What the waves in the vanished span after ``first`` had not given up to its ends.

        They quicken as it shrinks, so its momentum p = ρ ∫ (ẇ - u w') ds stays finite. This is p + τ ṗ, from the last
        solved step, a time τ ago.
        """
        span = self.plan.nodes.index(first)
        slots = self.slots[self.joints[span] : self.joints[span + 1] + 1]
        low, high = (state.value(end, 1) for end in self.ends[span : span + 2])
        w, a = (values[slots] for values in (state.x, state.a))
        mean_w, mean_a = (float(np.mean(y[:-1:2] + 4 * y[1::2] + y[2::2])) / 6 for y in (w, a))
        carried = high * (w[-1] - mean_w) - low * (w[0] - mean_w)
        return float(self.string.mass_per_length * ((low - high) * state.coasted**2 * mean_a - carried))

    def warn_of_jumps(self, state: fp.Snapshot) -> None:
        for pair in self.plan.meetings:
            one, other = (state.x[self.slots[self.joints[self.plan.nodes.index(node)]]] for node in pair)
            claims = [claim for node in pair for claim in node.riders() if claim.role != "load" and claim.detail != 0]
            riders = [claim.by for claim in claims if not getattr(claim.by, "stiffness", None)]  # A spring has no jump.
            if riders and abs(one - other) > 0.02 * abs(state.x[self.slots]).max():
                place = f"s = {float(pair[0].curve(self.plan.ends)):.4g} on {self.string}"
                fp.warn(
                    f"{riders[0]}: it reaches {place} with a deflection of {abs(one - other):.3g} still to lose, as "
                    "the linear string allows, and loses it in a rigid impact. For a smooth arrival use a Cable, which "
                    "has EA, or a MovingContact with stiffness."
                )
