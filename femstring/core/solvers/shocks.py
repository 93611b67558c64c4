"""Noting the changes that a model makes at once, so that a reading with no limit can be traced to its cause."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Floats
from femstring.core.description.parts import Part
from femstring.core.model.events import Shock, TimeEvent, Trigger
from femstring.core.model.model import Checkpoint
from femstring.core.solvers.assembler import Assembler
from femstring.core.solvers.impacts import Crossing


def sudden_start(assembler: Assembler) -> list[Shock]:
    """A load or a drive that acts on a member from the first instant, and that nothing balances."""
    model = assembler.model
    previous = model.setting.previous
    if (previous and previous.is_running) or not assembler.on_members.any():
        return []
    loads = [load.part for load in model.applied_loads if assembler.x[load.amount]]
    drives = [one.part for one in model.constraints if one.part in model.time_varying]
    if not loads and not drives:
        return []
    beyond_falling = np.maximum(abs(assembler.a) - 2 * math.hypot(*model.gravity), 0.0)
    least = thresholds.ZERO_PULL * assembler.force_scale() / assembler.total_mass
    jolted = _members_in(assembler, beyond_falling, least)
    if not jolted:
        return []
    if drives:
        argument = model.time_varying[drives[0]]
        cause = f"the {argument} of {drives[0]} starts at once"
        return [Shock(assembler.time, cause, _gradually(argument), False, jolted)]
    remedy = 'Give it a history that takes time to rise, or start from initial="static" with that load in place.'
    return [Shock(assembler.time, f"{loads[0]} is applied at once", remedy, False, jolted)]


def _gradually(argument: str) -> str:
    if argument == "travel":
        return "Give its travel an acceleration."
    return f'Let its {argument} take the time that it really needs to change, as in a Table with kind="monotone".'


def shocks_at(assembler: Assembler, triggers: Sequence[Trigger], before: Checkpoint, crossing: Crossing) -> list[Shock]:
    """What an event did at once. A system of bodies alone has finite peaks all the same, so nothing is noted of it."""
    if not assembler.on_members.any():
        return []
    is_impact = bool(crossing.impulses.any())
    jolted: tuple[Part, ...] = ()
    if before.source is assembler.model:
        least = thresholds.JOLT * assembler.length_of(before.a * assembler.on_members)
        jolted = _members_in(assembler, assembler.a - before.a, least)

    corners = [one for one in triggers if isinstance(one, TimeEvent) and one.argument]
    if corners and (is_impact or jolted or crossing.is_jolted):
        corner = corners[0]
        cause = f"the {corner.argument} of {corner.part} changes at once"
        return [Shock(assembler.time, cause, _gradually(str(corner.argument)), is_impact, jolted)]

    constraints = assembler.model.constraints
    struck = [constraints[k] for k in np.flatnonzero(assembler.is_one_sided & (crossing.impulses > 0))]
    if struck:
        cause = f"{struck[0].part} takes a rigid impact"
        return [Shock(assembler.time, cause, f"Give it {struck[0].remedy}.", True, jolted)]
    return []


def _members_in(assembler: Assembler, accelerations: Floats, least: float) -> tuple[Part, ...]:
    """The members that take a large share in some accelerations, if those are above ``least``."""
    on_members = accelerations * assembler.on_members
    return tuple(assembler.movers(on_members)) if assembler.length_of(on_members) > least else ()
