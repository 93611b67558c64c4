"""A piece: a part as built into one model. It says where the part's points are, and answers for it in results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from femstring.core.arrays import Array, Floats, Pair
from femstring.core.errors import ModelError
from femstring.core.model.channel import ZERO, Channel, Scalar
from femstring.core.model.records import Snapshot


@dataclass(frozen=True)
class Marker:
    """A point in a model: it is at ``origin`` + (``x``, ``y``).

    ``travel`` is the share of (x, y) that is a prescribed `Travel`. ``station`` is its s, if it is on a member.
    """

    origin: Pair
    x: Channel = ZERO
    y: Channel = ZERO
    travel: tuple[Channel, Channel] = (ZERO, ZERO)
    station: Channel | None = None

    def along(self, direction: Pair) -> Channel:
        """Its displacement in a direction."""
        return self.x * direction[0] + self.y * direction[1]


class Series(NamedTuple):
    """A channel's value, rate and acceleration at each sample."""

    x: Floats
    v: Floats
    a: Floats


@dataclass(frozen=True)
class Reading:
    """A quantity of a result: ``combine`` makes it, samples first, from one `Series` for each of ``inputs``."""

    inputs: Sequence[Scalar]
    combine: Callable[..., Array]

    @classmethod
    def scalar(cls, channel: Scalar, order: int = 0) -> Reading:
        """One channel's value, or its rate (1) or acceleration (2)."""
        return cls([channel], lambda series: series[order])

    @classmethod
    def vector(cls, *channels: Scalar, order: int = 0) -> Reading:
        """Several channels side by side."""
        return cls(channels, lambda *series: np.stack([one[order] for one in series], axis=-1))

    @classmethod
    def joined(cls, readings: Sequence[Reading], combine: Callable[..., Array]) -> Reading:
        """``combine`` of the values of other readings."""

        def together(*series: Series) -> Array:
            queue = iter(series)
            return combine(*(reading.combine(*islice(queue, len(reading.inputs))) for reading in readings))

        return cls([channel for reading in readings for channel in reading.inputs], together)

    @classmethod
    def either_side(
        cls, what: str, on: Callable[[str], Reading], typical: Sequence[Reading] = (), lever: float = 1.0
    ) -> Reading:
        """The value that both sides of a point agree on; an error if it jumps there.

        ``lever`` times the ``typical`` readings gives the size against which a jump is mere round-off.
        """

        def agreed(before: Array, after: Array, *others: Array) -> Array:
            size = max(abs(before).max(), abs(after).max(), *(lever * abs(other).max() for other in others))
            if abs(after - before).max() > 1e-5 * size:
                raise ModelError(f'The {what} jumps there. Give side="before" or side="after".', argument="side")
            return (before + after) / 2  # type: ignore[no-any-return]

        return cls.joined([on("before"), on("after"), *typical], agreed)


@dataclass
class Start:
    """The state that a run is about to start from, by slot. Freedoms marked as given are kept; others may adjust."""

    x: Floats
    v: Floats
    x_given: Array
    v_given: Array
    ties: list[tuple[int, int]] = field(default_factory=list)
    """Pairs of freedoms that have just met, and must be brought together with their momentum kept."""
    impulses: dict[int, float] = field(default_factory=dict)
    """Momentum for freedoms to take up, from what has vanished between two models."""


class Piece:
    """The base of every piece. Each method has a default that offers nothing.

    ``where`` is the ``where`` of a `Point` on the part, and ``side`` is "before", "after" or None.
    Methods may be called after the solve, and may derive new channels then, but must add no physics.
    """

    layout: Any = None
    """Compares equal between two models if the freedoms mean the same in both. Otherwise `resume` is called."""

    is_member = False
    """A member starts at rest, and must not be left a mechanism."""

    linear = False
    """Whether its points are linear in its freedoms, so that what is joined to it should be too."""

    turns = True
    """Whether its points can carry a moment."""

    named: tuple[Any, ...] = ()
    """The ``where`` of its named points, which `record` keeps along with the part."""

    def marker(self, where: Any) -> Marker | None:
        """One of its points."""
        return None

    def rotation(self, where: Any, side: str | None = None) -> Channel | None:
        """How far it has turned at one of its points."""
        return None

    def heading(self, where: Any) -> tuple[Scalar, Scalar] | None:
        """The unit tangent at a point of a member."""
        return None

    def reading(self, quantity: str, where: Any, side: str | None) -> Reading | None:
        """A quantity other than a point's motion, such as "force" or "tension"."""
        return None

    def line_load(self, load: Pair, between: Pair, history: Scalar) -> bool:
        """Apply a force per length, times ``history``, from one s to another. False if it can't take one."""
        return False

    def is_loose(self, motion: Floats) -> bool:
        """Whether a motion, by slot, that nothing resists or drives shows that it lacks a support."""
        return self.is_member and self.linear

    def held(self) -> Sequence[Channel]:
        """The channels that ``hold`` keeps as built."""
        return ()

    def freedom_places(self) -> dict[int, float]:
        """The s of each of a member's freedoms, by slot, to label the matrices with."""
        return {}

    def start(self, start: Start) -> None:
        """Set the velocities that it has from the first instant, once positions are known."""

    def impose(self, start: Start, quantity: str, value: Any) -> bool:
        """Take one entry of an `Initial`. False if it has no such quantity."""
        return False

    def resume(self, start: Start, old: Any, state: Snapshot) -> None:
        """Take over the state of ``old``, the same part's piece in a model with another `layout`."""
        raise NotImplementedError(f"{type(self).__name__} changes its layout, so it must define resume.")

    def review(self, peak: Floats) -> None:
        """Warn of anything amiss, given the largest magnitude that each slot reached."""


class Reports(Piece):
    """A piece that only offers readings, by quantity: ``Reports(tension=Reading.scalar(force))``."""

    def __init__(self, **readings: Reading) -> None:
        self._readings = readings

    def reading(self, quantity: str, where: Any, side: str | None) -> Reading | None:
        return self._readings.get(quantity) if where is None else None
