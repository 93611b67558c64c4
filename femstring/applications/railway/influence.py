"""The influence line of one reading."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from femstring.applications.railway.arguments import is_distance, labels_of, to_place
from femstring.applications.railway.gauges import Gauge, is_vector
from femstring.applications.railway.layout import Layout, section_of
from femstring.applications.railway.lines import SAME_KNOT, Lines
from femstring.applications.railway.reciprocity import Influences, Structure
from femstring.applications.railway.unit_load import nodes_at, probed
from femstring.core.analyses.operating_point import OperatingPoint
from femstring.core.arrays import Coordinates, Floats
from femstring.core.description.arguments import Unfit, checked, in_si, to_choice, to_numbers
from femstring.core.description.parts import Part, Point, PointLike, Way
from femstring.core.description.space import mismatch, normalised, to_vector
from femstring.core.description.system import System
from femstring.core.errors import ModelError
from femstring.core.model.model import Setting
from femstring.core.model.readings import LEAST_JUMP
from femstring.core.results.readings import as_target

if TYPE_CHECKING:
    import xarray

NAME = "influence_line"
UNITS = {
    "moment": "m",
    "shear": "1",
    "torsion": "m",
    "force": "1",
    "torque": "m",
    "tension": "1",
    "displacement": "m/N",
    "rotation": "rad/N",
}
"""Of each quantity, for a force of one newton."""
MOTIONS = ("displacement", "rotation")

PLACES_PER_SPAN = 200  # at least. Straight lines between them are within about 10⁻⁵ of the curve.
MOST_PLACES = 20_000
BESIDE_JUMP = (
    1e-7  # of the deck: how near to a jump its two sides are listed. A static solve can still tell them apart.
)
DECIMALS = 12  # to which the even places are rounded, so that 0.3 is found among them


def influence_line(
    system: System,
    deck: Way | str,
    quantity: str,
    target: PointLike | Part | float | str,
    *,
    side: str | None = None,
    s: Iterable[float] | float | None = None,
    plane: str | None = None,
    along: Coordinates | None = None,
) -> xarray.DataArray:
    """The ``quantity`` at ``target`` under a unit force that pulls down at ``s`` on the ``deck``, without dead load.

    It is "moment", "shear", "torsion", "force", "torque", "tension", "displacement" or "rotation", as a result gives
    it, with ``plane`` in space. Of a vector it is the upward part, or that ``along`` a direction. ``target`` is a
    point, a part, or a distance along the deck. Where a support or a joint makes it jump, give ``side``. A force right
    at the target is on its other side, and by default before it.

    By default ``s`` has at least 200 even places on a span, every support and joint, and both sides of each jump.
    """
    import xarray

    check = partial(checked, NAME)
    layout = Layout(NAME, system, deck)
    check("quantity", to_choice, quantity, UNITS)
    reading: str = quantity if plane is None else check("plane", _in_plane, plane, quantity, layout)
    direction: Coordinates | None = None if along is None else check("along", _to_direction, along, quantity, layout)
    if quantity == "torsion" and layout.is_planar:
        raise ModelError(f"{NAME}: {mismatch('torsion', 2)}", argument="quantity")
    if side is not None:
        check("side", to_choice, side, ("before", "after"))
    subject: Point | Part = check("target", _to_subject, target, quantity, layout)
    places: Floats | None = None if s is None else check("s", _to_distances, s, layout.deck)

    section = section_of(subject, side or "after") if isinstance(subject, Point) else None
    if side is not None and section is None:
        raise ModelError(
            f"{NAME}: {subject} is no point of a member, so it has no side. Leave it out.", argument="side"
        )
    nodes = nodes_at(layout, [subject]) if isinstance(subject, Point) and quantity in MOTIONS else []
    structure = Structure(layout, OperatingPoint(NAME, probed(layout, *nodes), Setting(needs_damping=False)))
    sides = [side] if side else ["after", "before"] if section else ["after"]
    influences = Influences(structure, [Gauge(reading, subject, one, along=direction) for one in sides])
    lines = influences.lines()
    (label,) = labels_of(layout, [subject])
    if lines.chosen([0]).differs_from(lines.chosen([-1]), LEAST_JUMP):
        raise ModelError(f'The {quantity} at {label} jumps there. Give side="before" or side="after".', argument="side")

    if places is None:
        places = _default_places(layout, lines, influences.stations[:1])
    attrs = {"units": UNITS[quantity], "target": label, "piers": layout.piers} | ({"side": side} if side else {})
    coords = {"s": ("s", places, {"units": "m"})}
    return xarray.DataArray(influences.at(places)[:, 0] + 0.0, coords, "s", reading, attrs)


def _in_plane(plane: object, quantity: str, layout: Layout) -> str:
    """The name of the reading."""
    if to_choice(plane, ("upright", "lateral")) == "upright" and quantity in ("moment", "shear"):
        return quantity
    if layout.is_planar or quantity not in ("moment", "shear"):
        raise Unfit("is for a moment or a shear, in a System with dimensions=3. Leave it out")
    return f"lateral_{quantity}"


def _to_direction(value: object, quantity: str, layout: Layout) -> Coordinates:
    dimensions = layout.system.dimensions
    direction = to_vector(value, "")
    if not is_vector(quantity, dimensions):
        raise Unfit(f"picks a part of a vector, but the {quantity} is a number. Leave it out")
    if len(direction) != dimensions or not any(direction):
        raise Unfit(
            f"is no direction in a System with dimensions={dimensions}. Give {dimensions} numbers, not all zero"
        )
    return normalised(direction)


def _to_subject(value: object, quantity: str, layout: Layout) -> Point | Part:
    named = layout.system[value] if isinstance(value, str) else value
    if isinstance(named, Part) and quantity not in MOTIONS:
        return as_target(named)
    return to_place(named, layout)


def _to_distances(value: object, deck: Way) -> Floats:
    distances = to_numbers([in_si(value, "m")] if is_distance(value) else value, "m")
    for extreme in (distances.min(), distances.max()):
        deck.at(extreme)  # It refuses one that is off the deck.
    return np.clip(distances, 0.0, deck.extent)


def _default_places(layout: Layout, lines: Lines, stations: Floats) -> Floats:
    extent = layout.deck.extent
    longest_step = max(float(np.diff(layout.piers).min()) / PLACES_PER_SPAN, extent / MOST_PLACES)
    decade = 10.0 ** math.floor(math.log10(longest_step))
    step = max(size * decade for size in (1, 2, 5) if size * decade <= longest_step * (1 + SAME_KNOT))
    even = np.round(np.arange(0.0, extent, step), DECIMALS - math.ceil(math.log10(extent)))

    jumps = lines.knots[abs(lines.jumps()[:, 0, 0]) > LEAST_JUMP * lines.peaks()[0]]
    beside = np.add.outer(jumps[(jumps > 0) & (jumps < extent)], np.array([-1, 1]) * BESIDE_JUMP * extent).ravel()
    own = stations[~np.isnan(stations)]
    within = own[(own == 0) | (own == extent)]
    places = np.concatenate([own, layout.piers, even, beside, abs(within - BESIDE_JUMP * extent)])

    # Of those that coincide but for round-off, the first listed is kept, so that the user's own number is found.
    order = np.argsort(places, kind="stable")
    starts = np.flatnonzero(np.diff(places[order], prepend=-extent) > SAME_KNOT * extent)
    return np.asarray(places[np.minimum.reduceat(order, starts)].clip(0.0, extent))
