"""A contact that travels along a member."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY
from functools import cached_property
from typing import ClassVar

import numpy as np

from femstring import plugin as fp
from femstring_constraints.common import Under, exerts, refuse_ground

MOST_KINKS = 400  # A profile with more is followed by a fine step, instead of by a restart at each.


class MovingContact(fp.Centred):
    """Ties ``point`` to the member under it, keeping the gap as built: rigidly, or through a contact spring.

    The spring presses with ``preload`` + ``stiffness`` × compression + ``damping`` × its rate. With ``lift_off`` the
    contact never pulls. With ``carry`` the point advances with ``travel``, and the force for that enters the member.
    ``roughness`` of s is the height of the profile, upward. `force` is what it exerts on the member.
    """

    point: fp.PointLike = fp.point()
    member: fp.Way = fp.part_of(fp.Way)
    _: KW_ONLY
    travel: fp.Travel = fp.value_of(fp.Travel)
    stiffness: float | None = fp.number("N/m", above=0, default=None)
    damping: float = fp.number("N*s/m", minimum=0, default=0.0)
    lift_off: bool = fp.flag(default=False)
    roughness: fp.FunctionLike | None = fp.function("m", of="m", default=None)
    carry: bool = fp.flag(default=True)
    preload: float = fp.number("N", default=0.0)

    _remedy: ClassVar[str] = "stiffness"  # the argument that softens a landing

    def validate(self) -> None:
        refuse_ground(self, self.point)
        for name in ("damping", "preload"):
            if self.stiffness is None and getattr(self, name):
                raise self.fault(f"{name} does nothing on a rigid contact. Give stiffness too, or leave it out.", name)
        owner = fp.to_point(self.point).part
        if self.carry and (isinstance(owner, fp.Way) or (owner is not None and owner.uses())):
            raise self.fault(f"it can carry only a body, not {self.point}. Give carry=False.", "carry")

    @cached_property
    def _under(self) -> fp.Point:
        """The place on the member that it touches."""
        return self.member.at(self.travel)

    def claims(self) -> Iterable[fp.Claim]:
        own = fp.Claim(fp.to_point(self.point), self, "carry" if self.carry else "link", self._under)
        return [own, fp.Claim(self._under, self)]

    def build(self, builder: fp.Builder) -> fp.Piece:
        point, under = builder.marker(self.point), builder.marker(self._under)
        if point.origin != under.origin:
            builder.resists("rotation")  # The gap keeps its direction.
        heading = builder.piece(self.member).heading(self.travel)
        if heading is None or any(isinstance(share, fp.Channel) for share in heading):
            return self._tie(builder, point, under)
        tx, ty = (float(share) for share in heading)  # type: ignore[arg-type]
        offset = np.subtract(point.origin, under.origin)
        upward = next(
            (share for share in (-np.dot(builder.gravity, (-ty, tx)), offset @ (-ty, tx)) if abs(share) > 1e-12), 1.0
        )
        nx, ny = (-ty, tx) if upward > 0 else (ty, -tx)

        squeeze = under.along((nx, ny)) + self._profile(builder) - point.along((nx, ny))
        if point.along((nx, ny)).is_constant and self.stiffness is None:
            raise self.fault(f"{self.point} is not free across {self.member}. Add that direction to its free.", "point")
        if self.stiffness:
            builder.elastic(squeeze)
            squeeze = squeeze + self.preload / self.stiffness
        if self.stiffness and not self.lift_off:
            press = fp.lumped(builder, squeeze, damping=self.damping, stiffness=self.stiffness)
        else:
            press = builder.constrain(
                squeeze, stiffness=self.stiffness, damping=self.damping, one_sided=self.lift_off, remedy=self._remedy
            )
        drag = self._carry(builder, (tx, ty)) if self.carry else fp.ZERO
        return Under(builder, self._under, exerts(drag * tx - press * nx, drag * ty - press * ny))

    def _tie(self, builder: fp.Builder, point: fp.Marker, under: fp.Marker) -> fp.Piece:
        """On a member that curves there is no one direction across it, so only a rigid tie has a meaning."""
        if (
            self.stiffness
            or self.lift_off
            or self.roughness is not None
            or not self.carry
            or len(self._fellows(builder)) > 1
        ):
            cause = f"{self.member} is not straight, so a contact on it must be single, rigid, smooth and carrying."
            raise self.fault(f"{cause} Hang the body from member.at(travel) by a Spring or a Link instead.")
        return Under(
            builder, self._under, exerts(builder.constrain(point.x - under.x), builder.constrain(point.y - under.y))
        )

    def _fellows(self, builder: fp.Builder) -> list[fp.Claim]:
        return [claim for claim in builder.claims(fp.to_point(self.point).part) if claim.role == "carry"]

    def _carry(self, builder: fp.Builder, tangent: fp.Pair) -> fp.Channel:
        """The force along the member. Contacts that carry one body do so together, and share that force equally."""
        fellows, key = self._fellows(builder), (MovingContact, fp.to_point(self.point).part)
        if key not in builder.shared:
            for claim in (claim for claim in fellows if claim.detail.where is not self.travel):
                low, high = (claim.detail.where.curve - self.travel.curve).extent(0.0, max(builder.until, 1e-6))
                if claim.detail.part is self.member and high - low > 1e-9 * self.member.extent:
                    cause = f"it and {claim.by} carry one body at different speeds."
                    raise self.fault(f"{cause} Use travel.behind(distance), or carry=False on one.", "travel")
            gaps = [builder.marker(c.point).along(tangent) - builder.marker(c.detail).along(tangent) for c in fellows]
            builder.shared[key] = builder.constrain(fp.Channel.sum(gaps))
        force: fp.Channel = builder.shared[key]
        return force

    def _profile(self, builder: fp.Builder) -> fp.Channel:
        """The height of the profile under it, above that where it was built."""
        if not callable(self.roughness):
            return fp.ZERO
        travel, memo = self.travel.curve, builder.setting.memo
        low, high = travel.extent(builder.time, builder.until)
        fastest = max(map(abs, travel.derivative().extent(builder.time, builder.until))) * builder.moving
        if (self, "roughness") not in memo:
            memo[self, "roughness"] = fp.as_curve(self, "roughness", low, high, 1024)
        curve = memo[self, "roughness"]
        kinks = curve.corners[(curve.corners >= low) & (curve.corners <= high)]
        if fastest and len(kinks) > MOST_KINKS:
            spacing = float(np.median(np.diff(kinks)))
            builder.pace(
                spacing / fastest, coarse=4 * spacing / fastest, why=f"its profile, with rows {spacing:.3g} apart"
            )
            if self.stiffness is None and curve.coefficients.shape[1] <= 2:
                cause = (
                    "a rigid contact is jolted at every row of a linear table, and its force leaves those jolts out."
                )
                fp.warn(f'{self}: {cause} Give it stiffness, or give the table kind="cubic".')
        elif fastest:
            for place in kinks.tolist():
                for time in travel.crossings(place, builder.time, builder.until):
                    builder.schedule(time, restart=True)
        if fastest:
            builder.resolve(curve.period(low, high) / fastest, "profile")
        return builder.curve(curve, builder.travel(self.travel)) - float(fp.evaluate(self, "roughness", travel(0.0)))

    def sketch(self) -> Iterable[fp.Glyph]:
        return [fp.Glyph("wheel", (self._under, fp.to_point(self.point)))]
