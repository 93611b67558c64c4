"""A small vector of channels, so that a part is written once for the plane and for space."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from femstring.core.model.channel import ZERO, Channel, Scalar, combination


class Vector:
    """It adds, subtracts and scales like an array. For products of two that both vary, see `dot` and `cross`."""

    __slots__ = ("components",)
    __array_ufunc__ = None  # So that a NumPy number times a vector comes here.

    def __init__(self, components: Iterable[Scalar]) -> None:
        self.components = tuple([one if isinstance(one, Channel) else Channel(None, one) for one in components])

    @classmethod
    def zero(cls, count: int) -> Vector:
        return cls([ZERO] * count)

    @classmethod
    def combined(cls, sizes: Sequence[Channel], directions: Sequence[Sequence[float]]) -> Vector:
        """Σ size · direction."""
        return cls([combination(sizes, shares) for shares in zip(*directions, strict=True)])

    @property
    def is_constant(self) -> bool:
        return all(one.is_constant for one in self.components)

    @property
    def constant(self) -> tuple[float, ...]:
        return tuple(one.constant for one in self.components)

    def along(self, direction: Iterable[float]) -> Channel:
        """Its dot product with a fixed vector."""
        return combination(self.components, direction)

    def across(self, other: Sequence[float]) -> Vector:
        """Its cross product with a fixed vector. In the plane that has one component."""
        if len(self) == 2:
            return Vector([self[0] * other[1] - self[1] * other[0]])
        return Vector(self[i - 2] * other[i - 1] - self[i - 1] * other[i - 2] for i in range(3))

    def __len__(self) -> int:
        return len(self.components)

    def __iter__(self) -> Iterator[Channel]:
        return iter(self.components)

    def __getitem__(self, index: int) -> Channel:
        return self.components[index]

    def __add__(self, other: Iterable[Scalar]) -> Vector:
        return Vector([one + more for one, more in zip(self.components, other, strict=True)])

    __radd__ = __add__

    def __sub__(self, other: Iterable[Scalar]) -> Vector:
        return Vector([one - less for one, less in zip(self.components, other, strict=True)])

    def __mul__(self, factor: float) -> Vector:
        return Vector([one * factor for one in self.components])

    __rmul__ = __mul__

    def __neg__(self) -> Vector:
        return self * -1.0

    def __repr__(self) -> str:
        return f"Vector({list(self.components)})"
