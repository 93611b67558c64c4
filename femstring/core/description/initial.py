"""A starting state that the user spells out."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Any

from femstring.core.description.arguments import Description, Spec, Unfit, declare, is_quantity, to_number, to_pair
from femstring.core.description.parts import Part, Way


def _by_part(unit: str, convert: Callable[[Any, str], Any]) -> Any:
    def convert_all(given: Any) -> dict[Part, Any]:
        if not isinstance(given, Mapping) or not all(isinstance(part, Part) for part in given):
            raise Unfit(f"must map bodies and members to their values, but is {given!r:.60}")
        values = {}
        for part, value in given.items():
            try:
                is_shape = isinstance(part, Way) and convert is to_pair and callable(value) and not is_quantity(value)
                values[part] = value if is_shape else convert(value, unit)
            except Unfit as fault:
                raise Unfit(f"of {part} {fault}") from None
        return values

    return declare(Spec("other", convert_all, unit), None)


class Initial(Description):
    """Where things start and how fast, measured from as built.

    Each argument maps a body to its value. ``displacement`` and ``velocity`` also map a member to a callable of s
    that gives (x, y). Whatever is left out follows from the constraints.
    """

    _: KW_ONLY
    displacement: Mapping[Any, Any] | None = _by_part("m", to_pair)
    velocity: Mapping[Any, Any] | None = _by_part("m/s", to_pair)
    rotation: Mapping[Any, float] | None = _by_part("rad", to_number)
    angular_velocity: Mapping[Any, float] | None = _by_part("rad/s", to_number)
