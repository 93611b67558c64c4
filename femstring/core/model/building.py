"""Building a model, in phases: gather the claims, let each part state its physics, add the holds, and finish."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from femstring.core.arrays import Coordinates, Floats
from femstring.core.collector import collecting_seldom
from femstring.core.description.parts import Claim, Member, Part
from femstring.core.description.space import unit_axes
from femstring.core.model.builder import Builder, LoadedModes, finish
from femstring.core.model.model import Model, Piece, Reports, Setting
from femstring.core.model.readings import Reading, Series
from femstring.core.model.vectors import Vector

COINCIDENT = 1e-9  # of an arm: the round-off, and much more, between points of two bodies that are meant to meet


def build_model(
    parts: Sequence[Part],
    gravity: Coordinates,
    setting: Setting,
    bare_hertz: Callable[[Part], Floats],
    loaded_modes: Callable[[Part], LoadedModes | None],
    may_move_rigidly: Callable[[Part], bool],
) -> Model:
    """The functions tell of the modes that set a member's damping, and that check it. That is a solver's job."""
    builder = Builder(parts, gravity, setting)
    builder.bare_hertz = bare_hertz
    builder.loaded_modes = loaded_modes
    builder.may_move_rigidly = may_move_rigidly
    claims = _gather_claims(builder)
    with collecting_seldom(len(parts)):
        for part in parts:
            builder.piece(part)
        holds = {part: _hold(builder, part) for part in setting.hold}
        return finish(builder, _length_scale(builder, claims), holds)


def _gather_claims(builder: Builder) -> list[Claim]:
    """Tell each part who acts on it, so that a member knows its attachments and riders before it meshes itself."""
    claims = [claim for part in builder.parts for claim in part.claims()]
    for claim in claims:  # The list grows as routes and bodies pass claims on.
        if claim.point.part is not None:
            builder.claimed[claim.point.part].append(claim)
            claims.extend(claim.point.part.forward(claim))
    return claims


def _hold(builder: Builder, part: Part) -> Piece:
    """Keep a body or a trolley where it was built. Returns what reports the force that this takes."""
    builder.part = part
    piece = builder.piece(part)
    channels = piece.held()
    if not channels:
        raise part.fault("it is in hold, but only a body or a trolley can be held. Use a Pin or a Clamp instead.")
    forces = [channel if channel.is_constant else -builder.constrain(channel, held=True) for channel in channels]
    if len(forces) == 1:  # A trolley is held along its member.
        heading = piece.heading(None) or unit_axes(builder.dimensions)[0]
        return Reports(force=Reading([*forces, *heading], _along))
    push = forces[: builder.dimensions]
    return Reports(force=Reading.vector(*push), torque=Reading.angular(Vector(forces[builder.dimensions :])))


def _along(size: Series, *direction: Series) -> Floats:
    return np.stack([size.x * share.x for share in direction], axis=-1)


def _length_scale(builder: Builder, claims: list[Claim]) -> float:
    """The diagonal of the box round every member and every point in use.

    If those all coincide it is the longest arm from a body's centre to one of them; or else 1.
    """
    places = [end for part in builder.parts if isinstance(part, Member) for end in part.ends]
    places += [marker.origin for marker in builder.markers.values()]
    for claim in claims:
        if claim.point.part is None and isinstance(claim.point.where, tuple):
            places.append(claim.point.where)
    diagonal = math.hypot(*np.ptp(places, axis=0)) if places else 0.0
    arms = [math.hypot(*point.where) for point in builder.markers if isinstance(point.where, tuple)]
    longest_arm = max(arms, default=0.0)
    return diagonal if diagonal > COINCIDENT * longest_arm else longest_arm or 1.0
