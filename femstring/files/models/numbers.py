"""Numbers and lists of numbers in a model file, with its named parameters."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from femstring.core.description.arguments import Unfit, to_integer, to_number
from femstring.core.errors import nearest
from femstring.files.expressions import RESERVED, evaluate, in_unit
from femstring.files.models.source import MOST_NESTING, UNREADABLE, Key, Reported, Source
from femstring.files.units import Amount

MOST_IN_RANGES = 1_000_000


class Numbers(Mapping[str, Amount]):
    """Reads numbers, and is the mapping of the parameters. ``settings`` replace the file's own values."""

    def __init__(self, source: Source, given: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
        self._source, self._given, self._settings = source, given, settings
        self._values: dict[str, Amount | None] = {}
        self._open: list[str] = []
        self._room = MOST_IN_RANGES
        self.used: set[str] = set()
        for name in given:
            try:
                if not name.isidentifier() or name in RESERVED:
                    raise source.fault(("parameters", name), "this can't name a parameter. Use a word such as span")
                self.value_of(name)
            except Reported:
                pass
        for name in settings.keys() - given.keys():
            remedy = nearest(str(name), given) if given else "Add it under [parameters]."
            source.fault(("parameters",), f"there is no parameter {name!r:.60} to set. {remedy}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)

    def __contains__(self, name: object) -> bool:
        return name in self._given

    def __getitem__(self, name: str) -> Amount:
        self.used.add(name)
        return self.value_of(name)

    def value_of(self, name: str) -> Amount:
        """A parameter's value, without counting this as a use of it."""
        key = ("parameters", name)
        if name in self._open or len(self._open) > MOST_NESTING:
            raise self._source.fault(key, "it depends on itself, or on too long a chain of others. Give it a value")
        if name not in self._values:
            self._values[name] = None
            self._open.append(name)
            try:
                amount = self.amount(self._given[name], key)
                if name in self._settings:
                    amount = self.like(amount, self._settings[name], key)
                self._values[name] = amount
            finally:
                self._open.pop()
        if (value := self._values[name]) is None:
            raise Reported
        return value

    def like(self, usual: Amount, raw: Any, key: Key) -> Amount:
        """Another value for a parameter, which must have the dimension of its ``usual`` one."""
        amount = self.amount(raw, key)
        if usual.powers is None:
            return amount
        with self._source.blame(key):
            return Amount(in_unit(amount, usual.unit, raw), usual.powers)

    def amount(self, raw: Any, key: Key) -> Amount:
        if isinstance(raw, Amount):
            return raw
        if isinstance(raw, str) and raw == UNREADABLE:
            raise Reported
        with self._source.blame(key):
            if isinstance(raw, str):
                return evaluate(raw, self)
            if hasattr(raw, "units"):
                return evaluate(f"{raw.magnitude} {raw.units:D}")
            return Amount(to_number(raw))

    def number(self, raw: Any, unit: str | None, key: Key) -> float:
        """One number in the SI ``unit``."""
        if type(raw) is float and abs(raw) < 1e99:
            return raw
        amount = self.amount(raw, key)
        with self._source.blame(key):
            return in_unit(amount, unit, raw)

    def length(self, text: str) -> float:
        """A distance inside a reference, as in "deck.at(span / 2)"."""
        return in_unit(evaluate(text, self), "m", text)

    def numbers(self, raw: Any, unit: str | None, key: Key) -> list[float]:
        """A list in the SI ``unit``: [1, "2 kN"], {values = [1, 2], unit = "kN"}, or {from, to, and count or step}."""
        if isinstance(raw, list):
            return [self.number(item, unit, (*key, i)) for i, item in enumerate(raw)]
        if not isinstance(raw, dict):
            return [self.number(raw, unit, key)]
        if raw.keys() == {"values", "unit"} and isinstance(raw["unit"], str):
            scale = self.number(f"1 {raw['unit']}", unit, (*key, "unit"))
            values = self.numbers(raw["values"], "", (*key, "values"))
            return [scale * value for value in values]
        if raw.keys() not in ({"from", "to", "count"}, {"from", "to", "step"}):
            forms = 'a list, {values = [1, 2], unit = "kN"}, or {from = 1, to = 2, count = 5} (or step for count)'
            raise self._source.fault(key, f"it has the keys {', '.join(raw):.80}. Give {forms}")
        first, last = (self.number(raw[end], unit, (*key, end)) for end in ("from", "to"))
        with self._source.blame(key):
            if "count" in raw:
                count = to_integer(self.number(raw["count"], "", (*key, "count")), 2)
                step = (last - first) / (count - 1)
            else:
                step = self.number(raw["step"], unit, (*key, "step"))
                if not step or (last - first) / step < 0:
                    raise Unfit("never reaches its end. Check the sign of step")
                count = math.floor(min((last - first) / step, MOST_IN_RANGES) + 1e-9) + 1
            if count > self._room:
                raise Unfit(f"takes the file's ranges over {MOST_IN_RANGES:,} values, which is the limit. Give fewer")
            self._room -= count
            return [
                last if abs(first + step * i - last) <= 1e-9 * abs(step) else first + step * i for i in range(count)
            ]
