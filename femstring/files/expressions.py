"""Numbers as people write them: "2.303 t/m", "span / 2", "210 GPa * 8356 cm^4".

This is arithmetic on floats and nothing else, so no text can run code or take long.
"""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache
from itertools import islice

from femstring.core.description.arguments import Unfit
from femstring.core.errors import nearest
from femstring.files.units import NONE, ONE, Amount, is_everyday, named_unit

LONGEST = 300
_TOKEN = re.compile(r"(\s*)((?:[0-9][0-9_]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[^\W\d]\w*|\*\*|\S)")
_RAISED = re.compile("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_SIGNS = str.maketrans({"−": "-", "–": "-", "·": "*", "⋅": "*", "×": "*", "^": "**"})
_OF_ANGLE: dict[str, Callable[[float], float]] = {"sin": math.sin, "cos": math.cos, "tan": math.tan}
RESERVED = (*_OF_ANGLE, "sqrt", "pi")


def evaluate(text: str, parameters: Mapping[str, Amount] | None = None) -> Amount:
    """The value of ``text``. A name that follows a number is a unit, and any other name is a parameter."""
    if len(text) > LONGEST:
        raise Unfit(f"is longer than {LONGEST} characters. Shorten it, with [parameters] if need be")
    if re.search(r"\d[,'’]\d|\d\s\d{3}", text):
        cause = "a comma or gap in a number can be a decimal or a thousands mark"
        raise Unfit(f"is {text!r}, and {cause}. Write it like 2303.5")
    try:
        amount = _Parser(text, parameters or {}).whole()
        if math.isfinite(amount.value):
            return amount
    except (ArithmeticError, ValueError):
        pass
    except RecursionError:
        raise Unfit("nests too deeply. Use fewer brackets") from None
    raise Unfit(f"is {text!r}, which is not a finite number. Check it")


def in_unit(amount: Amount, unit: str | None, text: object) -> float:
    """``amount`` as a number of the SI ``unit`` (of any, if that is None). ``text`` is how it was written."""
    if unit is None or amount.powers is None:
        return amount.value
    wanted, powers = _powers(unit), amount.powers
    if not _alike(powers, wanted):
        remedy = f"Give it in a unit like {unit.replace('**', '^')}" if unit else "Give a plain number"
        raise Unfit(f"is {text!r}, which has the wrong dimension. {remedy}")
    if wanted[3] and not powers[3] and "Hz" in str(text) and "pi" not in str(text):
        raise Unfit(f"is {text!r}, but it counts radians, not cycles. Give it in {unit} or rpm")
    return amount.value / (2 * math.pi) if unit == "Hz" and powers[3] == 1 else amount.value


@cache
def _powers(unit: str) -> tuple[float, ...]:
    return evaluate(f"1 {unit}").powers or NONE


def _alike(a: tuple[float, ...], b: tuple[float, ...]) -> bool:
    """Whether two dimensions agree. A radian is a pure number."""
    return all(abs(x - y) < 1e-9 for x, y in zip(a[:3], b[:3], strict=True))


class _Parser:
    """sum = product {± product}; product = factor {*/ factor}; factor = [±] atom [** factor]; atom = number [unit]."""

    def __init__(self, text: str, parameters: Mapping[str, Amount]) -> None:
        plain = unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text)).translate(_SIGNS)
        found = _TOKEN.findall(plain.strip())
        self.text, self.parameters = text, parameters
        self.tokens: list[str] = [token for _, token in found] + [""] * 4
        self.spaced = [bool(gap) for gap, _ in found] + [True] * 4
        self.at = 0
        self.has_units = False

    def whole(self) -> Amount:
        if len(self.tokens) > 150:
            raise Unfit("has too many terms. Shorten it, with [parameters] if need be")
        amount = self.sum()
        if self.tokens[self.at]:
            raise self.stuck()
        if amount.powers and re.search(r"/\(?(2\*)?pi\b", "".join(self.tokens)):  # Radians made cycles by hand.
            amount = Amount(amount.value, (*amount.powers[:3], 0))
        return amount if self.has_units else Amount(amount.value)

    def stuck(self) -> Unfit:
        token = self.tokens[self.at]
        where = f"at {token!r}" if token else "to its end"
        return Unfit(f'is {self.text!r}, which can\'t be read {where}. Write it like 1e3, "1 kN" or "span / 2"')

    def take(self, *options: str) -> str:
        token = self.tokens[self.at]
        if token not in options:
            return ""
        self.at += 1
        return token

    def closed(self, amount: Amount) -> Amount:
        if not self.take(")"):
            raise self.stuck()
        return amount

    def sum(self) -> Amount:
        total = self.product()
        while sign := self.take("+", "-"):
            term = self.product()
            known = [powers for powers in (total.powers, term.powers) if powers is not None]
            if len(known) == 2 and not _alike(*known):
                raise Unfit(f"is {self.text!r}, which adds terms of different dimension. Give each its unit")
            total = Amount(total.value + (term.value if sign == "+" else -term.value), known[0] if known else None)
        return total

    def product(self) -> Amount:
        total = self.factor()
        while sign := self.take("*", "/"):
            total = total.times(self.factor(), 1 if sign == "*" else -1)
        return total

    def factor(self) -> Amount:
        if sign := self.take("+", "-"):
            return self.factor().times(Amount(1.0 if sign == "+" else -1.0, NONE))
        base = self.atom()
        if not self.take("**"):
            return base
        power = self.factor()
        if power.powers is not None and any(power.powers):
            raise Unfit(f'is {self.text!r}, which has a unit in a power. Write it like "1e3 kN"')
        return ONE.times(base, power.value)

    def atom(self) -> Amount:
        token = self.tokens[self.at]
        if self.take("("):
            return self.closed(self.sum())
        if re.match(r"\.?[0-9]", token):
            self.at += 1
            if self.tokens[self.at : self.at + 2] == ["1", "/"]:
                self.at += 1
            return self.units(Amount(float(token), NONE), follows_unit=False)
        if not token.isidentifier():
            raise self.stuck()
        self.at += 1
        if token in self.parameters:
            self.has_units |= self.parameters[token].powers is not None
            return self.parameters[token]
        if token == "pi":
            return Amount(math.pi, NONE)
        if token in RESERVED and self.take("("):
            inner = self.closed(self.sum())
            if token == "sqrt":
                return ONE.times(inner, 0.5)
            return Amount(_OF_ANGLE[token](in_unit(inner, "", self.text)), NONE)
        remedy = nearest(token, islice(self.parameters, 2000)) if self.parameters else 'Write it like 1e3 or "1 kN"'
        raise Unfit(f"is {self.text!r}, but {token!r} is neither a number nor one of the [parameters]. {remedy}")

    def units(self, total: Amount, follows_unit: bool) -> Amount:
        """``total`` times all the units that come next."""
        while True:
            sign = self.tokens[self.at] if self.tokens[self.at] in ("*", "/") else ""
            if not self.is_unit(self.at + bool(sign), sign, follows_unit):
                return total
            self.at += bool(sign)
            self.has_units = follows_unit = True
            if self.take("("):
                inner = self.closed(self.units(ONE, follows_unit=True))
                unit = ONE.times(inner, self.power())
            else:
                name, digit = re.fullmatch(r"(.+?)([1-9]?)", self.tokens[self.at]).groups()  # type: ignore[union-attr]
                self.at += 1
                unit = named_unit(name, float(digit) if digit else self.power())
            total = total.times(unit, -1 if sign == "/" else 1)

    def is_unit(self, at: int, sign: str, follows_unit: bool) -> bool:
        bracket = self.tokens[at] == "("
        name = self.tokens[at + bracket]
        if not (name.isidentifier() or name in ("%", "°")) or name in RESERVED:
            return False
        if name not in self.parameters:
            return not sign or follows_unit or is_everyday(name)
        if not sign and not is_everyday(name):
            raise Unfit(f"is {self.text!r}, which lacks a sign before the parameter {name!r}. Write * there")
        if sign and follows_unit and is_everyday(name) and (self.spaced[at] or self.spaced[at - 1]):
            raise Unfit(f"is {self.text!r}, in which {name!r} can be a unit or your parameter. Rename the parameter")
        return not sign or (follows_unit and is_everyday(name))

    def power(self) -> float:
        if not self.take("**"):
            return 1.0
        bracket, sign = self.take("("), -1 if self.take("-") else 1
        if not re.match("[0-9]", self.tokens[self.at]):
            raise self.stuck()
        power = Amount(sign * float(self.tokens[self.at]))
        self.at += 1
        return (self.closed(power) if bracket else power).value
