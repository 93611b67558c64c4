"""A channel: one scalar of a model, as parts see it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

CANCELLED = 1e-14  # A sum of weights that is this share of one of them is round-off, and is made exactly zero.


class Channel:
    """constant + Σ weight · slot. Channels add, subtract and scale like numbers; anything more takes a `shape`."""

    __slots__ = ("constant", "terms")
    __array_ufunc__ = None  # So that a NumPy number times a channel comes here.

    def __init__(self, terms: dict[int, float] | None = None, constant: float = 0.0) -> None:
        self.terms = terms or {}
        self.constant = float(constant)

    @classmethod
    def of(cls, slot: int) -> Channel:
        """The channel of one slot, such as one of the numbers that `Builder.freedoms` returns."""
        return cls({int(slot): 1.0})

    @classmethod
    def sum(cls, parts: Iterable[Scalar]) -> Channel:
        """The sum of many, in linear time."""
        terms: dict[int, float] = {}
        constant = 0.0
        for part in parts:
            if isinstance(part, Channel):
                constant += part.constant
                for slot, weight in part.terms.items():
                    total = terms.get(slot, 0.0) + weight
                    terms[slot] = total if abs(total) > CANCELLED * abs(weight) else 0.0
            else:
                constant += part
        return cls({slot: weight for slot, weight in terms.items() if weight}, constant)

    @classmethod
    def weighted(cls, slots: Iterable[int], weights: Iterable[float]) -> Channel:
        """Σ weight · slot, in which a slot may come more than once."""
        terms: dict[int, float] = {}
        for slot, weight in zip(map(int, slots), map(float, weights), strict=True):
            if weight:
                terms[slot] = terms.get(slot, 0.0) + weight
        return cls(terms)

    @property
    def is_constant(self) -> bool:
        return not self.terms

    def __add__(self, other: Scalar) -> Channel:
        if other is ZERO:
            return self
        if not isinstance(other, Channel):
            return Channel(self.terms, self.constant + other)
        if self.terms.keys().isdisjoint(other.terms):
            return Channel(self.terms | other.terms, self.constant + other.constant)
        return Channel.sum((self, other))

    __radd__ = __add__

    def __mul__(self, factor: float) -> Channel:
        factor = float(factor)
        if factor == 1.0 or self is ZERO:
            return self
        terms = {slot: weight * factor for slot, weight in self.terms.items()} if factor and self.terms else None
        return Channel(terms, self.constant * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Channel:
        return self * (1.0 / divisor)

    def __neg__(self) -> Channel:
        return self * -1.0

    def __sub__(self, other: Scalar) -> Channel:
        if other is ZERO:
            return self
        if not isinstance(other, Channel):
            return Channel(self.terms, self.constant - other)
        return combination((self, other), (1.0, -1.0))

    def __rsub__(self, other: float) -> Channel:
        return Channel.sum((-self, other))

    def __repr__(self) -> str:
        return f"Channel({self.terms}, {self.constant})"


def combination(channels: Iterable[Scalar], factors: Iterable[float]) -> Channel:
    """Σ factor · channel, in one pass."""
    terms: dict[int, float] = {}
    constant = 0.0
    for channel, factor in zip(channels, map(float, factors), strict=True):
        if not factor:
            continue
        if not isinstance(channel, Channel):
            constant += channel * factor
            continue
        constant += channel.constant * factor
        for slot, weight in channel.terms.items():
            share = weight * factor
            total = terms[slot] = terms.get(slot, 0.0) + share
            if abs(total) <= CANCELLED * abs(share):
                del terms[slot]
    return Channel(terms, constant)


Scalar: TypeAlias = Channel | float

ZERO = Channel()
TIME = Channel.of(0)
