"""The string as a part: its arguments, its tension and its elements."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from itertools import pairwise

import numpy as np

from femstring import plugin as fp
from femstring_elements.sliding import CLOSE, Layout
from femstring_elements.strings import kernels
from femstring_elements.strings.piece import StringPiece


class String(fp.Member):
    """A string with small deflections across its line, rigid along it: m ẅ - (T w')' = load.

    ``tension`` is a function of s, and loads whatever its ends join. ``None`` means that it hangs: the tension then
    follows from the weight below, riders included. A node slides along under each rider that has inertia.
    """

    _: KW_ONLY
    mass_per_length: float = fp.number("kg/m", above=0)
    tension: fp.FunctionLike | None = fp.function("N", of="m", minimum=0, default=None)
    elements: int | None = fp.integer(default=None)
    self_weight: bool = fp.flag(default=True)

    def validate(self) -> None:
        if self.tension == 0:
            raise self.fault("tension must be positive. Leave it out for a string that hangs.", "tension")

    def build(self, builder: fp.Builder) -> fp.Piece:
        builder.resists("rotation")  # by its tension
        along, across = np.array([self.tangent, self.normal]) @ builder.gravity
        claims = builder.claims()
        fixed = [claim for claim in claims if isinstance(claim.point.where, float)]
        if self.tension is not None:
            fixed += [fp.Claim(self.at(s), self, "load") for s in self._tension_steps()]
        moving = [claim for claim, _ in fp.travelling(claims) if self._needs_node(builder, claim)]
        layout = Layout(builder, self.extent, fixed, moving)
        layout.schedule(self)
        counts = self._counts(builder, layout)
        ends = [
            builder.travel(node.travel) if node.travel else fp.ZERO + float(node.curve(0.0)) for node in layout.nodes
        ]
        marks = np.arange(len(ends), dtype=float) if any(node.travel for node in layout.nodes) else layout.places()
        nodes = np.interp(np.arange(sum(counts) + 1), np.cumsum([0, *counts]), marks)
        field = fp.Field.lagrange(builder, nodes, "across", 2)
        builder.starts_singular |= bool(np.diff(layout.places()).min() <= 1e3 * CLOSE * self.extent)

        if self.tension is None:
            self._check_hanging(builder, along, across)
            self._check_jolts(builder, along)
            axis, tensions = self._hang(builder, marks, ends, along * self.self_weight)
        else:
            axis, tensions = self._pull(builder, fixed, ends, along * self.self_weight)
        self._add_elements(builder, field, ends, counts, tensions, across * self.self_weight)
        if builder.moving:
            self._watch(builder, layout, tensions, abs(along))
            self._pace(builder, claims, sum(counts), abs(along))
        if self.self_weight and abs(across) > 1e-12 * abs(along) and any(claim.role != "load" for claim in fixed):
            builder.releases_weight()
        return StringPiece(builder, self, axis, field, layout, marks, ends, tensions)

    def _counts(self, builder: fp.Builder, layout: Layout) -> list[int]:
        """The elements of each span. A layout that goes on from an earlier model keeps its mesh."""
        elements, state = builder.elements(self.elements, 200), builder.setting.previous
        old = state.model.pieces.get(self) if state else None
        old = old if isinstance(old, StringPiece) and layout.continues(old.plan) else None
        if old and old.builder.elements(self.elements, 200) == elements:
            return np.diff(old.joints // 2).tolist()  # type: ignore[no-any-return]
        return layout.counts(elements)

    def _needs_node(self, builder: fp.Builder, claim: fp.Claim) -> bool:
        """A moving force has no inertia, so it needs no node and may go at any speed, unless it adds to the tension."""
        if claim.role != "load" or not builder.moving:
            return True
        force = claim.detail or (0.0, 0.0)
        return self.tension is None and abs(np.dot(force, self.tangent)) > 1e-12 * math.hypot(*force)

    def _tension_steps(self) -> list[float]:
        found = fp.corners(self.tension)
        inside = found[(found > 0) & (found < self.extent)]
        fp.evaluate(self, "tension", [*np.linspace(0, self.extent, 65), *inside])
        return inside.tolist() if len(inside) <= 200 else []

    def _pull(
        self, builder: fp.Builder, fixed: list[fp.Claim], ends: list[fp.Channel], gravity: float
    ) -> tuple[fp.Field, list[tuple[fp.Channel, fp.Channel]]]:
        """The axial field of a taut string, with its prestress; and the tension at both ends of each span."""
        stations = fp.distinct(self.extent, fp.fixed_places(fixed))
        curve = fp.as_curve(self, "tension", 0.0, self.extent, 64)
        first, last = curve(stations[:-1]), curve(stations[1:], side=-1)
        joined = [fp.support_at(builder, self, s) != "rigid" and self._is_linked(fixed, s) for s in (0.0, self.extent)]
        fits = np.zeros(len(first))
        fits[-1] = last[-1] * joined[1]
        if joined[0] and (not joined[1] or any(claim.role == "support" for claim in fixed)):
            fits[0] = first[0]
        axis, _ = fp.rigid_axis(builder, stations, fits)
        density = np.full((len(first), 2), self.mass_per_length)
        builder.matrices(axis.slots, mass=axis.product(density))
        builder.weights(axis.slots, np.stack([first, -last], axis=1))
        if curve.is_constant:  # A tension that varies already stands for the string's weight along it.
            builder.weights(axis.slots, axis.integral(density) * gravity)
        at = [builder.curve(curve, end) for end in ends]
        return axis, list(pairwise(at))

    def _is_linked(self, fixed: list[fp.Claim], s: float) -> bool:
        return any(claim.role == "link" and claim.point.where == s for claim in fixed)

    def _check_hanging(self, builder: fp.Builder, along: float, across: float) -> None:
        if not along or abs(across) > 1e-9 * abs(along):
            cause = "with no tension it must hang along gravity, which it does not."
            raise self.fault(f"{cause} Give it a tension, or use a Cable.", "tension")
        top = 0.0 if along > 0 else self.extent
        claims = builder.claims()
        if not any(claim.role in ("support", "link") and claim.point.where == top for claim in claims):
            raise self.fault(f"it hangs, but nothing holds its top. Add a Pin at {self.at(top)}.")
        if any(claim.role in ("link", "load") and claim.point.where != top for claim in claims):
            return  # What those bring is known only in the solve, where the tension is watched.
        masses = [(claim, claim.point.where) for claim in claims if claim.role == "mass"]
        curves = [at.curve if isinstance(at, fp.Travel) else fp.Curve.polynomial([at]) for _, at in masses]
        marks = [curve.landmarks(builder.time, builder.until) for curve in curves]
        times = np.unique(np.concatenate([np.linspace(builder.time, builder.until, 2001 if masses else 1), *marks]))
        depths = np.array(
            [abs(curve(times) - top) * (abs(curve(times) / self.extent - 0.5) <= 0.5) for curve in curves]
        )
        pulls = [
            claim.detail * (abs(along) - np.sign(along) * at(times, 2) * builder.moving)
            for (claim, _), at in zip(masses, curves, strict=True)
        ]
        for (claim, _), curve, depth in zip(masses, curves, depths, strict=True):
            rope = self.mass_per_length * abs(along) * self.self_weight * (self.extent - depth)
            slack = (depth > 0) & (
                rope + (np.array(pulls) * (depths >= depth)).sum(axis=0) < -1e-12 * abs(along) * claim.detail
            )
            if slack.any():
                time = times[np.argmax(slack)]
                cause = f"at t = {time:.4g} and s = {float(curve(time)):.4g} it would leave {self} slack above it."
                raise claim.by.fault(f"{cause} Keep its downward acceleration below gravity.", "travel")

    def _check_jolts(self, builder: fp.Builder, along: float) -> None:
        """A jump in a rider's speed is an impulse in the tension above it, which can only pull."""
        for claim, travel in fp.travelling(builder.claims()) if builder.moving else ():
            if claim.role == "load" or claim.detail == 0:
                continue
            curve, margin = travel.curve, 1e-9 * (builder.until - builder.time)
            times = curve.corners[(curve.corners > builder.time + margin) & (curve.corners < builder.until - margin)]
            before, after = curve(times, 1, -1), curve(times, 1)
            jolts = abs(after - before) > 1e-9 * max(map(abs, curve.derivative().extent(builder.time, builder.until)))
            jolts &= abs(curve(times) / self.extent - 0.5) < 0.5 + CLOSE
            jolts &= abs(curve(times) - (0.0 if along > 0 else self.extent)) > CLOSE * self.extent
            remedy = "Give a travel whose speed changes smoothly."
            for time in times[jolts & ((after - before) * along > 0)][:1]:
                cause = f"at t = {time:.4g} and s = {float(curve(time)):.4g} its speed jumps, which would leave"
                raise claim.by.fault(f"{cause} {self} slack above it. {remedy}", "travel")
            message = f"its speed jumps, and the sideways motion leaves out that jerk in the tension. {remedy}"
            for time in times[jolts].tolist():
                mass = fp.mass_behind(builder, self, claim)
                builder.schedule(time, "impact", part=claim.by, restart=True, mass=mass, message=message)

    def _hang(
        self, builder: fp.Builder, marks: fp.Floats, ends: list[fp.Channel], gravity: float
    ) -> tuple[fp.Field, list[tuple[fp.Channel, fp.Channel]]]:
        """The axial field of a hanging string, and the tension at both ends of each span.

        The force in each span's rigid constraint is its tension at mid-length, whatever hangs below.
        """
        axis, forces = fp.rigid_axis(builder, marks)
        felt = (gravity - builder.observe(fp.Channel.of(axis.slots[0, 0]), 2)) * (self.mass_per_length / 2)
        tensions = []
        for slots, (low, high), force in zip(axis.slots, pairwise(ends), forces, strict=True):
            builder.law(kernels.axial_mass, [*map(fp.Channel.of, slots), high - low], (self.mass_per_length, gravity))
            middle, half = builder.observe(force), fp.product(builder, felt, high - low)
            tensions.append((middle + half, middle - half))
        nil = 1e-9 * self.mass_per_length * self.extent * math.hypot(*builder.gravity)
        message = (
            "it goes slack, which a String can't do. Hold it by its top alone, or give it a tension, or use a Cable."
        )
        for pair in tensions:
            for tension in pair:
                builder.watch(tension + nil, "slack", error=True, message=message)
        return axis, tensions

    def _add_elements(
        self,
        builder: fp.Builder,
        field: fp.Field,
        ends: list[fp.Channel],
        counts: list[int],
        tensions: list[tuple[fp.Channel, fp.Channel]],
        gravity: float,
    ) -> None:
        slots, parameters = np.zeros((sum(counts), 7), int), np.zeros((sum(counts), 7))
        slots[:, :3] = field.slots
        parameters[:, :2], parameters[:, 6] = (
            (self.mass_per_length, self.mass_per_length * gravity),
            1e-12 * self.extent,
        )
        curve = fp.as_curve(self, "tension", 0.0, self.extent, 64) if callable(self.tension) else None
        for first, count, (low, high), pair in zip(
            np.cumsum([0, *counts]), counts, pairwise(ends), tensions, strict=False
        ):
            span, fractions = slice(first, first + count), np.linspace(0, 1, count + 1)
            slots[span, 3:] = [builder.slot(channel) for channel in (low, high, *pair)]
            parameters[span, 2], parameters[span, 3] = fractions[:-1], fractions[1:]
            parameters[span, 4], parameters[span, 5] = fractions[:-1], 1 / count
            if curve is not None:  # Each element takes the line through the tension at its two Gauss points.
                at = fractions[:-1, None] + fp.gauss(2)[0] / count
                slots[span, 5:] = [
                    [builder.slot(builder.curve(curve, low + (high - low) * f)) for f in two] for two in at
                ]
                parameters[span, 4:6] = 0.5 - math.sqrt(3) / 2, math.sqrt(3)
        builder.laws(kernels.element, slots, parameters)

    def _watch(
        self, builder: fp.Builder, layout: Layout, tensions: list[tuple[fp.Channel, fp.Channel]], gravity: float
    ) -> None:
        """End the run where a rider outruns the waves on either side of it."""
        nil = 1e-9 * self.mass_per_length * self.extent * gravity * (self.tension is None)
        message = f"it outruns the waves on {self}, where the linear model fails, so the run ends. Slow it down."
        for node, (_, before), (after, _) in zip(layout.nodes[1:], tensions, tensions[1:], strict=False):
            if node.travel:
                speed = builder.curve(node.curve.derivative(), fp.TIME)
                needed = fp.product(builder, speed, speed) * (self.mass_per_length * (1 + 1e-12)) - nil
                for tension in (before, after):
                    builder.watch(tension - needed, "outrun", part=node.claims[0].by, terminal=True, message=message)

    def _pace(self, builder: fp.Builder, claims: list[fp.Claim], elements: int, gravity: float) -> None:
        """Waves should cross about one element in a step; on a light string they matter less, and may go further."""
        own = self.mass_per_length * self.extent
        masses = sum(claim.detail for claim in claims if claim.role == "mass")
        tension = (
            (own + masses) * gravity
            if self.tension is None
            else fp.evaluate(self, "tension", np.linspace(0, self.extent, 9)).max()
        )
        if tension > 0:
            builder.pace(
                self.extent * math.sqrt((self.mass_per_length + 0.1 * masses / self.extent) / tension) / elements / 2
            )
