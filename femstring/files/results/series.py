"""What there is to tabulate in a result: every quantity that it has for each point and part."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from femstring.core.arrays import Array
from femstring.core.description.arguments import checked, to_list
from femstring.core.description.parts import Member, Part, Way
from femstring.core.description.points import Point, to_point
from femstring.core.description.travel import Travel
from femstring.core.errors import ModelError
from femstring.core.results.result import MOTIONS, UNITS, Result
from femstring.files.models.writing import Names

VECTORS = (*MOTIONS[:4], "force")
SIDED = (*MOTIONS[4:], "moment", "shear", "tension")
SIDES = ("before", "after")
_NEVER_A_SHAPE = ("position", "station", "run_lengths")


@dataclass(frozen=True)
class Series:
    """One quantity of one target. ``values`` has the result's first axis, of length one for a single state."""

    label: str
    quantity: str
    side: str | None
    values: Array

    @property
    def place(self) -> str:
        return f"{self.label} {self.side}" if self.side else self.label

    @property
    def components(self) -> list[str]:
        """A word for each column."""
        if self.values.ndim == 1:
            return [""]
        return ["x", "y"] if self.quantity in VECTORS else [f"run {i + 1}" for i in range(self.values.shape[1])]

    def columns(self) -> Iterator[tuple[str, Array]]:
        return zip(self.components, self.values.reshape(len(self.values), -1).T, strict=True)


def unit_of(quantity: str, axis: str | None) -> str:
    """The SI unit. A mode's shape has unit modal mass, which takes away m·√kg."""
    is_shape = axis == "mode" and quantity not in _NEVER_A_SHAPE
    return f"{UNITS[quantity]}/(m*kg**0.5)" if is_shape else UNITS[quantity]


def read(result: Result, quantity: str, target: Any, side: str | None = None) -> Array:
    """A quantity, always with the first axis."""
    values = np.asarray(getattr(result, quantity)(target, *[side] * (side is not None)))
    return values if result.axis else values[None]


def both_sides(result: Result, quantity: str, target: Any) -> dict[str | None, Array]:
    """The values by side: one if it is smooth there, two at a jump, and none if the result lacks the quantity."""
    with suppress(ModelError):
        return {None: read(result, quantity, target)}
    with suppress(ModelError):
        if quantity in SIDED:
            return {side: read(result, quantity, target, side) for side in SIDES}
    return {}


def label_of(target: Point | Part, names: dict[Any, str]) -> str:
    """As a model file writes it. A travel is told by its values."""

    def name(item: Any) -> str:
        if not isinstance(item, Travel):
            return names.get(item) or str(item)
        if item.times is None or item.positions is None:
            return repr(Travel(**{key: value for key, value in item.arguments.items() if value}))
        return f"table {zlib.crc32(np.array([item.times, item.positions]).tobytes() + item.kind.encode()):08x}"

    return target.spell(name) if isinstance(target, Point) else name(target)


def extent_of(result: Result, member: Way) -> float:
    return member.extent if math.isfinite(member.extent) else float(read(result, "station", member.at(math.inf))[0])


def targets_of(result: Result, record: Iterable[Any] | None, names: Names) -> list[Point | Part]:
    """The points and parts in ``record``, or else those that the analysis recorded, or else all.

    A member stands for its ends and its middle.
    """
    given = result.record if record is None else checked("result", "record", _to_targets, record)
    targets: list[Point | Part] = []
    for item in [part for part in names.of if isinstance(part, Part)] if given is None else given:
        item = result.system[item] if isinstance(item, str) else item
        if isinstance(item, Member) or (isinstance(item, Way) and given is not None):
            extent = extent_of(result, item)
            targets += [item.at(0.0), item.at(extent / 2), getattr(item, "end", None) or item.at(extent)]
        elif not isinstance(item, Way):
            targets.append(item if isinstance(item, Part) else checked("result", "record", to_point, item))
            if isinstance(item, Part):
                own = (getattr(item, word, None) for word in ("rear", "front") if item.arguments.get("half_spacing"))
                targets += [point for point in own if isinstance(point, Point)]
    return targets


def _to_targets(record: Any) -> list[Any]:
    return [record] if isinstance(record, str | Point | Part) else to_list(record, "a list of points and parts")


def series_of(result: Result, record: Iterable[Any] | None, names: Names, strict: bool = True) -> list[Series]:
    """With ``strict``, an item of ``record`` about which the result knows nothing is an error."""
    labels = names.of | names.hidden
    found: dict[str, list[Series]] = {}
    for target in targets_of(result, record, names):
        label = label_of(target, labels)
        is_point = isinstance(target, Point) or type(target).as_point is not Part.as_point
        found[label] = [
            Series(label, quantity, side, values)
            for quantity in UNITS
            if is_point or quantity not in MOTIONS
            for side, values in both_sides(result, quantity, target).items()
            if values.size
        ]
        if strict and record is not None and not found[label]:
            read(result, "displacement" if is_point else "force", target)  # Says why there is nothing.
    return [series for some in found.values() for series in some]


@dataclass(frozen=True)
class Peak:
    """The least and greatest value of one column, and the rows in which they lie. Of a complex one, its modulus."""

    target: str
    quantity: str
    component: str
    unit: str
    least: float
    least_row: int
    greatest: float
    greatest_row: int


def peaks_of(series: Iterable[Series], axis: str | None) -> list[Peak]:
    peaks = []
    for one in series:
        for component, column in one.columns():
            values = abs(column) if np.iscomplexobj(column) else column + 0.0
            low, high = int(values.argmin()), int(values.argmax())
            extremes = float(values[low]), low, float(values[high]), high
            peaks.append(Peak(one.place, one.quantity, component, unit_of(one.quantity, axis), *extremes))
    return peaks
