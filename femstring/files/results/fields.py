"""Quantities along the members."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from femstring.core.arrays import Array, Floats
from femstring.core.description.arguments import checked, to_integer
from femstring.core.description.parts import Member
from femstring.core.errors import ModelError
from femstring.core.limits import memory_budget
from femstring.core.results.result import Result
from femstring.files.models.writing import Names
from femstring.files.results.series import SIDED, both_sides, extent_of

QUANTITIES = ("position", "displacement", "velocity", "acceleration", "rotation", "moment", "shear", "tension")


@dataclass(frozen=True)
class Field:
    """Quantities at the stations ``s`` of one member, each with shape (first axis, station, ...).

    A station where something is attached comes twice: just before it, and just after.
    """

    label: str
    s: Floats
    values: dict[str, Array]


def fields_of(
    result: Result,
    names: Names,
    stations: int | None,
    quantities: Iterable[str] = QUANTITIES,
    rows: Any = slice(None),
) -> list[Field]:
    """Every member that the result has kept whole, at ``rows`` of its first axis."""
    members = [part for part in names.all if isinstance(part, Member)]
    count = checked("result", "stations", to_integer, stations, 2) if stations is not None else None
    count = count or max(3, min(101, 2000 // max(1, len(members)) | 1))
    samples = np.arange(np.size(getattr(result, "hertz", result.time)))[rows].size
    if (size := 8.0 * 12 * 2 * count * len(members) * samples) > memory_budget():
        cause = f"the members at {count} stations would take {size / 1e9:.3g} GB"
        raise ModelError(f"result: {cause}. Give fewer stations, or the points to keep in record.", argument="stations")
    attached: dict[Any, set[float]] = {member: set() for member in members}
    for claim in (claim for part in names.all for claim in part.claims()):
        if claim.point.part in attached and isinstance(claim.point.where, float):
            attached[claim.point.part].add(claim.point.where)
    fields = []
    for member in members:
        extent = extent_of(result, member)
        jumps = [s for s in attached[member] if 0 < s < extent]
        even = np.linspace(0, extent, count)
        s = np.sort([*(x for x in even if all(abs(x - jump) > 1e-9 * extent for jump in jumps)), *jumps, *jumps])
        values = {quantity: _along(result, member, quantity, s, rows) for quantity in quantities}
        if kept := {quantity: array for quantity, array in values.items() if array is not None}:
            fields.append(Field((names.of | names.hidden)[member], s, kept))
    return fields


def _along(result: Result, member: Member, quantity: str, s: Floats, rows: Any) -> Array | None:
    columns = []
    for i, place in enumerate(s.tolist()):
        sides = both_sides(result, quantity, member.at(place))
        if not sides:
            return None
        is_before = quantity in SIDED and i + 1 < len(s) and s[i + 1] == place
        columns.append(sides[None if None in sides else "before" if is_before else "after"][rows])
    return np.stack(columns, axis=1)
