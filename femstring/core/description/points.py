"""Points: the places where parts meet, and where results are read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import MISSING, dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

from femstring.core.description.arguments import Spec, Unfit, declare, is_quantity, to_list, to_pair
from femstring.core.description.travel import Travel

if TYPE_CHECKING:
    from femstring.core.description.parts import Part


@dataclass(frozen=True)
class Point:
    """A point of ``part``, or of the ground if that is None.

    ``where`` is what the part makes of it: coordinates on the ground, a distance or a `Travel` along a member,
    an offset in a body, a word for a named point such as "front", or None for the part's centre.
    """

    part: Part | None
    where: float | Travel | tuple[float, float] | str | None = None

    def spell(self, name: Callable[[Any], str] = str) -> str:
        """As it is written in a program, with ``name`` giving the names of its part and its travel."""
        where = self.where
        if isinstance(where, tuple):
            inner = f"({where[0]:.15g}, {where[1]:.15g})"
            return inner if self.part is None else f"{name(self.part)}.at{inner}"
        if where is None or isinstance(where, str):
            return name(self.part) + (f".{where}" if where else "")
        if isinstance(where, Travel):
            return f"{name(self.part)}.at({name(where)})"
        ends = {0.0: "start", getattr(self.part, "extent", None): "end"}
        return f"{name(self.part)}.{ends.get(where, f'at({where:.15g})')}"

    def __str__(self) -> str:
        return self.spell()


PointLike: TypeAlias = "Point | Part | tuple[float, float]"


def to_point(value: Any) -> Point:
    """Whatever stands for a point, as a `Point`."""
    if isinstance(value, Point):
        return value
    if hasattr(value, "as_point"):
        point: Point = value.as_point()
        return point
    if isinstance(value, str) or not (hasattr(value, "__len__") or is_quantity(value)):
        raise Unfit(f"must be a point, but is {value!r:.60}. Give (x, y), a body, or a place such as beam.at(s)")
    return Point(None, to_pair(value, "m"))


def point(*, role: str = "link", default: Any = MISSING) -> Any:
    """A point, kept as a `Point`. ``role`` tells its owner what acts there: see `Claim`."""
    return declare(Spec("point", to_point, "m", role=role), default)


def point_list(*, role: str = "link", default: Any = MISSING) -> Any:
    """A list of points, kept as a tuple."""
    spec = Spec("points", lambda value: tuple(map(to_point, to_list(value, "a list of points"))), "m", role=role)
    return declare(spec, default)
