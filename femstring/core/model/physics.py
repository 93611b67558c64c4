"""The physics that parts state, as plain records. Numbers that name a channel are its slot."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from femstring.core.arrays import Array, Floats, Ints
from femstring.core.description.curves import Curve
from femstring.core.description.parts import Part
from femstring.core.model.kernels import Kernel


class Block(NamedTuple):
    """Unknowns that one part took. ``scale`` is the length that a unit of a freedom stands for; 0 for a force."""

    part: Part
    label: str
    slots: Ints
    scale: float
    is_angle: bool = False  # Then its scale is the size of the whole system.

    @property
    def are_freedoms(self) -> bool:
        return self.scale != 0


class ElementMatrices(NamedTuple):
    """Constant matrices, one for each row of ``slots``. ``term`` is `BY_MASS`, `BY_DAMPING` or `BY_STIFFNESS`."""

    term: int
    slots: Ints
    values: Floats


class Strains(NamedTuple):
    """Rows of B, element by element, with σ = modulus (B x + retardation B v) in the slots ``stresses``."""

    slots: Ints
    rows: Floats
    modulus: Floats
    retardation: float
    stresses: Ints


class DeadLoads(NamedTuple):
    """Constant forces, counted as potential energy."""

    slots: Ints
    forces: Floats


class AppliedLoad(NamedTuple):
    """A force on the channel ``slot``, whose size is the channel ``amount``."""

    part: Part
    slot: int
    amount: int


@dataclass(frozen=True)
class LawBatch:
    """One kernel on each of some elements, with a row of ``inputs`` and of ``parameters`` for each."""

    part: Part
    kernel: Kernel
    inputs: Array
    parameters: Floats
    reported: int = 0  # the first slot that receives its forces, or 0
    smoothing: int | None = None  # the parameter by which a static solve may soften it


class RotaryInertia(NamedTuple):
    """A tensor, as built, on a frame that may turn by any amount in space. ``slots`` are its quaternion's channels."""

    part: Part
    slots: Ints
    tensor: Floats


class Memory(NamedTuple):
    """One number that a law remembers: as of the last accepted step, and as it would be after the present state."""

    part: Part
    committed: int
    trial: int


class ConstraintOptions(TypedDict, total=False):
    """The further arguments of `Builder.constrain`. Each is explained at `Constraint`."""

    imposed: float
    share: float
    fit: float
    held: bool
    driven: bool
    orients: bool
    events: tuple[str, str]
    remedy: str


class Constraint(NamedTuple):
    """gap + retardation · (its rate) = compliance · force, while it is closed."""

    part: Part
    kind: int  # `TWO_SIDED`, `ONE_SIDED` or `FRICTION`
    gap: int
    force: int
    limit: int = 0  # of a friction
    compliance: float = 0.0
    retardation: float = 0.0
    imposed: float = 0.0  # a constant at which to hold the gap, which counts as a load
    share: float = 0.0  # Redundant rigid constraints share their load as springs of this flexibility would.
    fit: float = 0.0  # It is closed only after a tension of this size has pulled the structure into shape.
    held: bool = False  # It comes from an analysis's ``hold``.
    driven: bool = False  # A winch or a drive sets it, so it may make the motion that static's ``moving`` speaks of.
    orients: bool = False  # It only turns something of little or no mass, so its force can't ring.
    events: tuple[str, str] = ("lift_off", "contact")  # the names of its opening and of its closing
    switches_late: bool = False  # A friction sticks or slips at the end of a step: see `solvers.late_friction`.
    remedy: str = "stiffness"  # the argument that would soften an impact


class Spring(NamedTuple):
    """The channel of a part's elastic stretch."""

    part: Part
    slot: int


@dataclass(frozen=True)
class StepLimit:
    """A ``good`` time step for one part, and the step beyond which the answer is in doubt, because of ``why``."""

    part: Part
    good: float
    coarse: float
    why: str
    curve: Curve | None = None  # If it is for a function of time, it holds only while that changes quickly.
