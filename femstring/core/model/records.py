"""What parts tell the builder, as plain records."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from femstring.core.arrays import Array, Floats, Ints
from femstring.core.description.parts import Part
from femstring.core.model.channel import Channel
from femstring.core.model.kernels import Kernel

if TYPE_CHECKING:
    from femstring.core.model.builder import Builder


@dataclass(frozen=True)
class Setting:
    """What a model is built for."""

    time: float = 0.0
    until: float = 0.0  # the end of the run; the same as ``time`` where nothing moves
    step: float | None = None
    refinement: float = 1.0  # a factor on every member's count of elements
    modes: int = 0  # how many modes the default meshes must resolve
    hold: tuple[Part, ...] = ()
    harmonic: bool = False  # whether loads and imposed displacements are amplitudes, and no part of the state
    previous: Snapshot | None = None
    memo: dict[Any, Any] = field(default_factory=dict)  # shared by all the models of one analysis


@dataclass(frozen=True)
class Snapshot:
    """One state of a model: every slot's value, rate and acceleration, and the state of every switch."""

    model: Builder
    x: Floats
    v: Floats
    a: Floats
    b: Floats
    status: Ints
    rest: Floats
    longest: float = math.inf  # the longest step that may follow without a fresh start
    coasted: float = 0.0
    """How long it has gone on at fixed accelerations, unsolved, through the last instant of a span that vanishes."""

    @property
    def time(self) -> float:
        return float(self.x[0])

    def value(self, channel: Channel, order: int = 0) -> float:
        """A channel that its model used; or its rate (1) or acceleration (2)."""
        values = (self.x, self.v, self.a)[order]
        return channel.constant * (not order) + sum(
            weight * float(values[slot]) for slot, weight in channel.terms.items()
        )


@dataclass(frozen=True)
class Block:
    """Slots that one part took: freedoms (with the length that one unit stands for), or multipliers (lever 0)."""

    part: Part
    label: str
    slots: Ints
    lever: float


@dataclass(frozen=True)
class Batch:
    """One kernel on each of some elements. ``forces`` is the first slot that receives r, or 0."""

    part: Part
    kernel: Kernel
    inputs: Array
    parameters: Floats
    forces: int
    blur: int | None = None


@dataclass(frozen=True)
class Strains:
    """Rows of B, element by element, with σ = modulus (B x + lag B v) in the slots ``stresses``."""

    slots: Ints
    rows: Floats
    modulus: Floats
    lag: float
    stresses: Ints


@dataclass(frozen=True)
class Row:
    """One constraint. See `Builder.constrain` and `Builder.friction`."""

    part: Part
    kind: int
    gap: int
    force: int
    limit: int = 0
    compliance: float = 0.0
    lag: float = 0.0
    imposed: float = 0.0
    share: float = 0.0
    fit: float = 0.0
    held: bool = False
    driven: bool = False
    events: tuple[str, str] = ("lift_off", "contact")
    remedy: str = "stiffness"


@dataclass(frozen=True)
class Happening:
    """Something that the run must notice. See `Builder.schedule` and `Builder.watch`."""

    part: Part
    kind: str | None = None
    time: float = 0.0
    restart: bool = False
    rebuild: bool = False
    singular: bool = False
    terminal: bool = False
    once: bool = False
    error: bool = False
    message: str | None = None
    mass: float = 0.0
    slot: int = 0
    rate: bool = False


@dataclass(frozen=True)
class Pace:
    """A ``good`` time step for one part, and the step beyond which the answer is in doubt, because of ``why``."""

    part: Part
    good: float
    coarse: float
    why: str
