"""The units that files may name.

pint knows every unit, but takes a third of a second to start. So the everyday ones are listed here, and pint is asked
only for the rest. A test holds this list against pint.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

from femstring.core.description.arguments import Unfit
from femstring.core.errors import nearest

Powers: TypeAlias = tuple[float, ...]
"""Of kilogram, metre, second and radian."""

BASE = ("kg", "m", "s", "rad")
NONE: Powers = (0, 0, 0, 0)


@dataclass(frozen=True)
class Amount:
    """A value in SI. ``powers`` is None if it came with no unit: it is then in SI whatever its use."""

    value: float
    powers: Powers | None = None

    @property
    def unit(self) -> str:
        """Its SI unit, in pint's spelling."""
        terms = zip(BASE, self.powers or NONE, strict=True)
        return "*".join(name if power == 1 else f"{name}**{power:g}" for name, power in terms if power)

    def times(self, other: Amount, power: float = 1) -> Amount:
        """self · other ** power."""
        value = self.value / other.value if power == -1 else self.value * math.pow(other.value, power)
        if self.powers is None or other.powers is None:
            return Amount(value)
        return Amount(value, tuple(a + power * b for a, b in zip(self.powers, other.powers, strict=True)))


ONE = Amount(1.0, NONE)


def _family(symbol: str, powers: Powers, prefixes: str, scale: float = 1.0) -> dict[str, Amount]:
    factors = {"G": 1e9, "M": 1e6, "k": 1e3, "c": 1e-2, "m": 1e-3}
    return {symbol: Amount(scale, powers)} | {p + symbol: Amount(scale * factors[p], powers) for p in prefixes}


EVERYDAY = {
    **_family("m", (0, 1, 0, 0), "kcm"),
    **_family("g", (1, 0, 0, 0), "k", 1e-3),
    **_family("t", (1, 0, 0, 0), "", 1e3),
    **_family("s", (0, 0, 1, 0), "m"),
    **_family("min", (0, 0, 1, 0), "", 60),
    **_family("h", (0, 0, 1, 0), "", 3600),
    **_family("N", (1, 1, -2, 0), "kMG"),
    **_family("Pa", (1, -1, -2, 0), "kMG"),
    **_family("Hz", (0, 0, -1, 0), "k"),
    **_family("rad", (0, 0, 0, 1), "m"),
    **_family("deg", (0, 0, 0, 1), "", math.pi / 180),
    **_family("%", NONE, "", 0.01),
}

RUN_TOGETHER = {
    **_family("Nm", (1, 2, -2, 0), "kMG"),
    **_family("Ns", (1, 1, -1, 0), "kM"),
    **_family("Nms", (1, 2, -1, 0), "kM"),
    "Nmm": Amount(1e-3, (1, 2, -2, 0)),
    "kgm": Amount(1.0, (1, 1, 0, 0)),
    "°": EVERYDAY["deg"],
}
"""Products as engineers write them. A power belongs to the last factor, so kNm2 is kN·m²."""

_LAST_FACTOR = {"Nmm": "mm", "°": "deg"}
_DOUBTFUL = {"ton": "t (1000 kg), short_ton or long_ton", "tons": "t (1000 kg), short_ton or long_ton"}


@cache
def registry() -> Any:
    import pint

    return pint.UnitRegistry()


def is_everyday(name: str) -> bool:
    return name in EVERYDAY or name in RUN_TOGETHER


def named_unit(name: str, power: float = 1) -> Amount:
    """The unit ``name`` raised to ``power``. Only a bare name ever reaches pint, whose parser evaluates arithmetic."""
    if name in RUN_TOGETHER:
        return RUN_TOGETHER[name].times(EVERYDAY[_LAST_FACTOR.get(name, name[-1])], power - 1)
    return ONE.times(EVERYDAY.get(name) or from_pint(name), power)


def from_pint(name: str) -> Amount:
    if name in _DOUBTFUL:
        raise Unfit(f"has the unit {name!r}, which differs from place to place. Write {_DOUBTFUL[name]}")
    try:
        base = registry().Quantity(1.0, registry().get_name(name)).to_base_units()
    except Exception:
        raise Unfit(f"has the unknown unit {name!r:.40}. {nearest(name, [*EVERYDAY, *RUN_TOGETHER])}") from None
    items = dict(base.unit_items())
    powers = tuple(items.pop(known, 0) for known in ("kilogram", "meter", "second", "radian"))
    if items:
        raise Unfit(f"has the unit {name!r}, which has the wrong dimension for mechanics. Check its spelling")
    return Amount(float(base.magnitude), powers)
