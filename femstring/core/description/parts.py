"""Parts, and the points where they meet. Each needs the other: a point belongs to a part, which acts at points."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, MISSING, dataclass
from typing import Any, ClassVar, TypeAlias, dataclass_transform

from femstring.core.arrays import Coordinates
from femstring.core.description import arguments as declared
from femstring.core.description import space
from femstring.core.description.arguments import (
    Declared,
    Description,
    Spec,
    Unfit,
    brief,
    checked,
    declare,
    is_quantity,
    to_list,
    to_number,
)
from femstring.core.description.functions import function
from femstring.core.description.travel import Travel

NO_SHARE = 1e-14  # A component of a unit vector that is less is round-off.
AT_END = 1e-12  # of a member's length: a place that is nearer to an end is that end, but for round-off.


@dataclass(frozen=True)
class Point:
    """A point of ``part``, or of the ground if that is None.

    ``where`` is what the part makes of it: coordinates on the ground, a distance or a `Travel` along a member,
    an offset in a body, a word for a named point such as "front", or None for the part's centre.
    """

    part: Part | None
    where: float | Travel | Coordinates | str | None = None

    def spell(self, name: Callable[[Any], str] = str) -> str:
        """As it is written in a program, with ``name`` giving the names of its part and its travel."""
        where = self.where
        if isinstance(where, tuple):
            inner = f"({', '.join(f'{number:.15g}' for number in where)})"
            return inner if self.part is None else f"{name(self.part)}.at{inner}"
        if where is None or isinstance(where, str):
            return name(self.part) + (f".{where}" if where else "")
        if isinstance(where, Travel):
            return f"{name(self.part)}.at({name(where)})"
        ends = {0.0: "start", getattr(self.part, "extent", None): "end"}
        return f"{name(self.part)}.{ends.get(where, f'at({where:.15g})')}"

    def __str__(self) -> str:
        return self.spell()


PointLike: TypeAlias = "Point | Part | Coordinates"


def to_point(value: Any) -> Point:
    """Whatever stands for a point, as a `Point`."""
    if isinstance(value, Point):
        return value
    if hasattr(value, "as_point"):
        point: Point = value.as_point()
        return point
    if isinstance(value, str) or not (hasattr(value, "__len__") or is_quantity(value)):
        raise Unfit(f"must be a point, but is {value!r:.60}. Give (x, y), a body, or a place such as beam.at(s)")
    return Point(None, space.to_vector(value, "m"))


def dimensions_at(place: PointLike) -> int:
    """Whether a point is one of the plane or of space, as far as the arguments of its owner tell."""
    places = [to_point(place)]
    for point in places:  # The list grows by whatever each owner rests on.
        if isinstance(point.where, tuple):
            return len(point.where)
        owner = point.part
        assert owner is not None
        for name, value in owner.arguments.items():
            if owner.specs[name].kind == "vector" and value is not None:
                return len(value)
            if isinstance(value, Point):
                places.append(value)
        places += map(Point, owner.uses())
    return space.PLANE


def point(*, role: str = "link", default: object = MISSING) -> Declared:
    """A point, kept as a `Point`. ``role`` tells its owner what acts there: see `Claim`."""
    return declare(Spec("point", to_point, "m", role=role), default)


def point_list(*, role: str = "link", default: object = MISSING) -> Declared:
    """A list of points, kept as a tuple."""
    spec = Spec("points", lambda value: tuple(map(to_point, to_list(value, "a list of points"))), "m", role=role)
    return declare(spec, default)


@dataclass(frozen=True)
class Claim:
    """The part ``by`` acts at ``point``. The point's owner hears of it before it is built.

    ``role`` is "support" (holds it to the ground: ``detail`` lists any directions in which it may still slide),
    "link" (joins it to something), "mass" (brings inertia: ``detail`` is the mass), "load" (only pushes: ``detail``
    is the force, if known) or "carry" (moves it along: ``detail`` is the travelling point that it follows).
    The built-in parts also use "run" (rolls freely along it), "strain" (imposes one) and "ground" (may lie under it).
    ``onward`` says whether a route goes on beyond the member's start, and beyond its end.
    A support also says whether the point still ``turns``, and which of x, y, z and rotation it makes ``driven``.
    In space one that turns may still hold or drive the rotations ``about`` some unit axes.
    """

    point: Point
    by: Part
    role: str = "link"
    detail: Any = None
    onward: tuple[bool, bool] = (False, False)
    turns: bool = False
    driven: tuple[str, ...] = ()
    about: tuple[Coordinates, ...] = ()

    @property
    def mass(self) -> float:
        """The mass that it brings, which is zero in any role but "mass"."""
        if self.role != "mass":
            return 0.0
        if self.detail is None:
            raise self.by.fault('it claims a point as a mass, but not how much. Use Claim(point, self, "mass", mass).')
        return float(self.detail)

    @property
    def force(self) -> Coordinates:
        """The force of a "load". It is (0, 0) where it is not known, and in any other role."""
        if self.role != "load" or self.detail is None:
            return 0.0, 0.0
        return tuple(self.detail)

    @property
    def free_directions(self) -> tuple[Coordinates, ...]:
        """The unit directions in which a "support" lets the point slide."""
        if self.role != "support" or self.detail is None:
            return ()
        return tuple(self.detail)

    @property
    def followed(self) -> Point:
        """The travelling point that a "carry" makes its own point follow."""
        if not isinstance(self.detail, Point):
            raise self.by.fault('it carries a point, but follows none. Use Claim(point, self, "carry", followed).')
        return self.detail


@dataclass(frozen=True)
class Glyph:
    """One symbol in a drawing.

    ``kind`` is member (``points`` are its two ends), mass, body (its centre; its outline is drawn round the
    points in use), pin, clamp, roller, hinge, weld, link, spring, torsion, drive, force, moment, line_load, wheel,
    pulley, cord, zone (two points of a member), stop, saddle, ground (of a part with a ``height``), slider, strut or
    collar (which hold one translation or one rotation), track (the two ends of a way that is off its members), or
    sheave (a pulley's point, where the run to it
    begins and ends, and another point of its rim). ``vector`` is a direction or a force, or in space the axis of what
    turns; and ``size`` is a radius or a signed moment.
    """

    kind: str
    points: tuple[Point, ...]
    vector: Coordinates | None = None
    size: float = 0.0


def _of_class(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise Unfit(f"must be a {kind.__name__.lower()}, but is {value!s:.60}")
    return value


def part_of(kind: type, *, default: object = MISSING) -> Declared:
    """Another part, of class ``kind``."""
    return declare(Spec("part", lambda value: _of_class(value, kind), of=kind), default)


def part_list(kind: type, *, default: object = MISSING) -> Declared:
    """A list of other parts, kept as a tuple."""

    def convert(value: Any) -> tuple[Any, ...]:
        return tuple(_of_class(item, kind) for item in to_list(value, f"a list of {kind.__name__.lower()}s"))

    return declare(Spec("parts", convert, of=kind), default)


@dataclass_transform(
    frozen_default=True,
    eq_default=False,
    field_specifiers=(
        declared.number,
        declared.integer,
        declared.pair,
        declared.number_list,
        declared.flag,
        declared.choice,
        declared.choices,
        declared.text,
        declared.value_of,
        space.vector,
        space.axis,
        space.angular,
        space.inertia,
        space.orientation,
        function,
        point,
        point_list,
        part_of,
        part_list,
    ),
)
class _Declared(Description):
    """Tells type checkers of every kind of declared argument."""


class Part(_Declared):
    """An immutable description of one piece of a system. A subclass declares its arguments and writes `build`."""

    _: KW_ONLY
    name: str | None = declared.text(default=None)

    implicit: ClassVar[bool] = False
    """Whether it joins a system just by being used, as a pulley or a route does."""

    structural: ClassVar[bool] = False
    """Whether it belongs to the bare structure, provided that all the parts it uses do."""

    dimensions: ClassVar[tuple[int, ...]] = (space.PLANE,)
    """Those of the systems that it works in. A class that writes its own `build` is planar unless it says so itself."""

    def check_dimensions(self, dimensions: int) -> None:
        """Refuse a system that it, or any of its arguments, is not meant for."""
        if dimensions not in _supported_dimensions(type(self)):
            if dimensions == space.PLANE:
                raise self.fault("it works only in space. Give System(dimensions=3).")
            remedy = "If it is your own and works in space, set dimensions = (2, 3) on its class."
            raise self.fault(f"it works only in the plane, but the System has dimensions=3. {remedy}")
        for name, value in vars(self)["_arguments"].items():
            if value is self.defaults.get(name, MISSING):
                continue
            kind = self.specs[name].kind
            if kind in ("point", "points"):
                points = value if kind == "points" else [value]
                found = [len(point.where) for point in points if isinstance(point.where, tuple)]
            else:
                found = [space.dimensions_of(kind, value) or dimensions]
            if any(count != dimensions for count in found):
                raise self.fault(space.mismatch(f"{name}={brief(value)}", dimensions), name)

    def build(self, builder: Any) -> Any:
        """State the part's physics to a `Builder`. The `Piece` returned, if any, answers for it in results."""
        # Those two types rest on this module, so only a subclass can name them.
        raise NotImplementedError(f"{type(self).__name__} must define build(self, builder).")

    def components(self) -> Iterable[Part]:
        """The parts that a composite part is made of. It must give the same objects every time."""
        return ()

    def claims(self) -> Iterable[Claim]:
        """Where it acts on other parts: by default, at each of its point arguments."""
        return [Claim(item, self, spec.role) for spec, item in self._items() if isinstance(item, Point)]

    def forward(self, claim: Claim) -> Iterable[Claim]:
        """The claims on other parts that follow from a claim on this one."""
        return ()

    def sketch(self) -> Iterable[Glyph]:
        """How it is drawn."""
        return ()

    def uses(self) -> list[Part]:
        """The other parts that its arguments name."""
        owners = (item.part if isinstance(item, Point) else item for _, item in self._items())
        return [owner for owner in owners if isinstance(owner, Part) and owner is not self]

    def as_point(self) -> Point:
        """The point that the part itself stands for."""
        raise Unfit(f"must be a point, but {self} is not one. Give (x, y), a body, or a place such as beam.at(s)")

    def __reduce__(self) -> tuple[object, ...]:
        list(self.components())  # They are made now, so that every process has the same ones.
        return super().__reduce__()

    def _items(self) -> list[tuple[Spec, Point | Part]]:
        """The points and the parts among its arguments."""
        found = []
        for name, value in vars(self)["_arguments"].items():
            if value is not None and type(value) is not float:
                for item in value if isinstance(value, tuple) else (value,):
                    if isinstance(item, _NAMED):
                        found.append((self.specs[name], item))
        return found

    def _title(self) -> str:
        return f"{type(self).__name__} {self.name!r}" if isinstance(self.name, str) else type(self).__name__

    def __str__(self) -> str:
        arguments = vars(self).get("_arguments", {})
        given = [(name, value) for name, value in arguments.items() if name != "name" and value is not None]
        if self.name is not None or not given:
            return self._title()
        shown = [brief(value) if isinstance(value, Point | Part) else f"{key}={brief(value)}" for key, value in given]
        return f"{type(self).__name__}({', '.join(shown[:2])})"


_NAMED = Point, Part


def _supported_dimensions(kind: type[Part]) -> tuple[int, ...]:
    """What the nearest class that speaks of it says. A part may have an argument of that name, which says nothing."""
    speaker = next(base for base in kind.__mro__ if "build" in vars(base) or "dimensions" in vars(base))
    return Part.dimensions if "dimensions" in kind.specs else vars(speaker).get("dimensions", Part.dimensions)


class Centred(Part):
    """A part that stands for its own centre wherever a point is wanted: a body, a rider or a trolley."""

    def as_point(self) -> Point:
        return Point(self)


class Way(Part):
    """Whatever can be travelled on: a member, or a route of members."""

    structural: ClassVar[bool] = True

    @property
    def extent(self) -> float:
        """The unstretched length, over which ``s`` runs. It is infinite if only the build can tell."""
        raise NotImplementedError

    def axes(self) -> set[str]:
        """The coordinates that change along it."""
        return set(space.AXIS_NAMES)

    def at(self, s: float | Travel) -> Point:
        """The point at the unstretched distance ``s`` from the start, or the one that moves with a `Travel`."""
        if isinstance(s, Travel):
            return Point(self, s)
        place = checked(self, "s", to_number, s, "m")
        extent = self.extent
        slack = AT_END * extent if math.isfinite(extent) else 0.0
        if not -slack <= place <= extent + slack:
            raise self.fault(f"the point at s = {place:g} is off the member. Give an s from 0 to {extent:.15g}.", "s")
        return Point(self, 0.0 if place <= slack else extent if place >= extent - slack else place)


class Member(Way):
    """A slender thing between two places. Its arguments ``start`` and ``end`` are coordinates, kept in `ends`.

    The attributes ``start`` and ``end`` are its end points.
    """

    start: PointLike = space.vector("m")
    end: PointLike = space.vector("m")

    bears_itself: ClassVar[bool] = False
    """Whether it stands with no supports, so that riders may come on and go off at its ends."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.ends[0]) != len(self.ends[1]):
            cause = "one of start and end is a pair and the other a triple."
            raise self.fault(f"{cause} Give pairs with dimensions=2, and triples with dimensions=3.", "end")
        if self.chord == 0:
            raise self.fault("start and end coincide. Give two different places.", "end")
        vars(self).update(start=Point(self, 0.0), end=Point(self, self.extent))

    @property
    def ends(self) -> tuple[Coordinates, Coordinates]:
        """The coordinates of the start and the end, as built."""
        given = vars(self)["_arguments"]
        return given["start"], given["end"]

    @property
    def chord(self) -> float:
        """The distance between the ends, as built."""
        return math.dist(*self.ends)

    @property
    def tangent(self) -> Coordinates:
        """The unit vector from the start toward the end."""
        chord = self.chord
        shares = [(last - first) / chord for first, last in zip(*self.ends, strict=True)]
        return tuple([share if abs(share) >= sys.float_info.min else 0.0 for share in shares])  # 1 / less overflows.

    @property
    def normals(self) -> list[Coordinates]:
        """Its other axes: in the plane y, a quarter turn anticlockwise from the tangent; in space y and z."""
        return space.normals_to(self.tangent)

    @property
    def normal(self) -> Coordinates:
        """The last of `normals`, which is upward on a level member drawn left to right."""
        return self.normals[-1]

    @property
    def extent(self) -> float:
        return self.chord

    def axes(self) -> set[str]:
        return {axis for axis, share in zip(space.AXIS_NAMES, self.tangent, strict=False) if abs(share) > NO_SHARE}

    def sketch(self) -> Iterable[Glyph]:
        return [Glyph("member", (self.at(0.0), Point(self, self.extent)))]
