"""How far off a reading may be, from its difference to a second, coarser solution: the *companion*.

Whole histories are compared, since peaks that have no limit often agree between meshes by chance.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats
from femstring.core.description.parts import Part, Point
from femstring.core.errors import ModelError
from femstring.core.model.events import Shock
from femstring.core.model.model import Checkpoint
from femstring.core.results.differences import mismatch, resample, shared_times, sizes

Target: TypeAlias = Point | Part

ACCELERATIONS = ("acceleration", "angular_acceleration")
FORCES = ("force", "torque", "tension", "shear", "driving_force")
PRESTRESS = 0.9  # of its peak. A force that is so great from the start is mostly a prestress.

_is_reviewing: ContextVar[bool] = ContextVar("is_reviewing", default=True)


@contextmanager
def unreviewed() -> Iterator[None]:
    """Let this thread's readings draw no warnings. It is for an output that reads everything, and shows the doubts."""
    token = _is_reviewing.set(False)
    try:
        yield
    finally:
        _is_reviewing.reset(token)


def is_reviewing() -> bool:
    """False within `unreviewed`."""
    return _is_reviewing.get()


class Question(NamedTuple):
    """Which reading it is. One that is ``from_start`` has its first value taken off."""

    quantity: str
    target: Target
    side: str | None = None
    from_start: bool = False


class Estimate(NamedTuple):
    """The error of a reading, relative to its peak, and the ``time`` at which that is greatest."""

    uncertainty: float
    time: float
    has_converged: bool


class Verdict(NamedTuple):
    """What a table or a file says of a reading. ``advice`` is what to change, or None if nothing is in doubt."""

    uncertainty: float | None  # None if the companion doesn't give the reading
    advice: str | None


@dataclass(frozen=True)
class Check:
    """The companion's ``time`` and its way to ``read``; and what is needed to explain a reading that is off."""

    time: Floats
    read: Callable[[str, Target, str | None], Array]
    typical: Mapping[str, float]  # the size of each quantity in this system, beside which a reading may be round-off
    remedy: str  # in which {quantity} stands for the one that is off
    safety: float = thresholds.SAFETY_OF_CHECK  # the factor on the difference
    shocks: Sequence[Shock] = ()
    kinked: Sequence[Part] = ()  # the members that have no bending stiffness
    last_state: Checkpoint | None = None  # the companion's
    excused: Sequence[str] = ()  # quantities whose truncation the user has asked for
    _reviewed: set[Question] = field(default_factory=set)

    def estimate(self, question: Question, time: Floats, values: Array) -> Estimate:
        """For the reading that has these ``values``."""
        quantity = question.quantity
        companion = self.read(quantity, question.target, question.side)
        if question.from_start:
            companion = companion - companion[0]
        quiet = max(thresholds.QUIET * self.typical.get(quantity, 0.0), thresholds.TINY)
        whole = self._compared(time, values, companion, quiet)
        if quantity != "force" or not whole.has_converged or sizes(values)[0] < PRESTRESS * sizes(values).max():
            return whole

        # A string's tension dwarfs the force across it, which is what a support is read for.
        prestress = values[0] / max(sizes(values)[0], thresholds.TINY)
        ours, theirs = (one - np.outer(one @ prestress, prestress) for one in (values, companion))
        across = self._compared(time, ours, theirs, max(quiet, float(np.ptp(values @ prestress))))
        return whole if across.has_converged else across

    def _compared(self, time: Floats, values: Array, companion: Array, least_peak: float) -> Estimate:
        shared = shared_times(time, self.time)
        ours = resample(time, values, shared)
        theirs = resample(self.time, companion, shared)
        differences = mismatch(ours, theirs)
        own_peak = sizes(values).max()
        peak = max(own_peak, least_peak)
        allowed = thresholds.UNCONVERGED * peak / self.safety
        histories_agree = differences.max() <= allowed or _difference_but_for_timing(ours, theirs) <= allowed
        peaks_agree = abs(own_peak - sizes(companion).max()) <= thresholds.PEAKS_DIFFER * peak
        has_converged = histories_agree and (peaks_agree or differences.max() <= thresholds.PEAKS_DIFFER * peak)
        worst = int(differences.argmax())
        return Estimate(float(self.safety * differences[worst] / peak), float(shared[worst]), bool(has_converged))

    def verdict(self, question: Question, time: Floats, values: Array) -> Verdict:
        """For an output that shows the doubt beside the reading, in place of a warning."""
        quantity, target, _, _ = question
        try:
            estimate = self.estimate(question, time, values)
        except ModelError:
            return Verdict(None, "Where the coarser run doesn't give a reading, compare it with a finer run.")
        if estimate.has_converged or quantity in self.excused:
            return Verdict(estimate.uncertainty, None)
        return Verdict(estimate.uncertainty, self._advice(quantity, target, estimate.time))

    def new_doubt(self, question: Question, time: Floats, values: Array) -> str | None:
        """The warning for a reading that has not converged, the first time that it is asked for."""
        quantity, target, _, _ = question
        if question in self._reviewed or quantity in self.excused or not _is_reviewing.get():
            return None
        self._reviewed.add(question)
        try:
            estimate = self.estimate(question, time, values)
        except ModelError as fault:
            return f"{target}: its {quantity} is unchecked, since the coarser run doesn't give it. {fault}"
        return None if estimate.has_converged else self._warning(quantity, target, estimate)

    def _warning(self, quantity: str, target: Target, estimate: Estimate) -> str:
        share = f"{estimate.uncertainty:.0%} of" if estimate.uncertainty < 1 else "more than"
        name = quantity.replace("_", " ")
        verdict = f"{target}: its {name} has not converged, and may be off by {share} its peak"
        return f"{verdict}, most at t = {estimate.time:.4g}. {self._advice(quantity, target, estimate.time)}"

    def _advice(self, quantity: str, target: Target, time: float) -> str:
        return self.why_no_limit(quantity, target, time) or self._remedy(quantity, time)

    def why_no_limit(self, quantity: str, target: Target, time: float) -> str | None:
        """If the model gives the quantity no limit, so that no refinement would help: why, and what would."""
        owner = target.part if isinstance(target, Point) else target
        for shock in reversed(self.shocks):
            is_struck = shock.is_impact and quantity in (*ACCELERATIONS, *FORCES)
            is_jolted = quantity in ACCELERATIONS and owner in shock.jolted
            if shock.time <= time and (is_struck or is_jolted):
                return f"The model gives it no limit, since {shock}. {shock.remedy}"
        if quantity in ACCELERATIONS and owner in self.kinked:
            cause = f"{owner} has no bending stiffness, and a point load puts kinks into it"
            return f"The model may give it no limit, since {cause}. A Cable with EI and damping_time has one."
        return None

    def _remedy(self, quantity: str, time: float) -> str:
        remedy = self.remedy.format(quantity=quantity)
        earlier = [shock for shock in self.shocks if shock.time <= time]
        return f"{remedy} It follows a shock, since {earlier[-1]}. {earlier[-1].remedy}" if earlier else remedy


def _difference_but_for_timing(one: Array, other: Array) -> float:
    """How far either history gets outside the range that the other covers at about the same time.

    A brief pulse that comes a trifle late, at the end of a long run, differs by much and is no wrong answer.
    """
    reach = int(thresholds.HARMLESS_DELAY * len(one))
    if not reach:
        return math.inf
    from scipy.ndimage import maximum_filter1d, minimum_filter1d  # It is slow to import, and seldom needed.

    def outside(values: Array, reference: Array) -> float:
        low = minimum_filter1d(reference, 2 * reach + 1, axis=0)
        high = maximum_filter1d(reference, 2 * reach + 1, axis=0)
        return float(sizes(values - np.clip(values, low, high)).max())

    return max(outside(one, other), outside(other, one))


def typical_sizes(length: float, displacement: float, force: float, mass: float, duration: float) -> dict[str, float]:
    """Of each quantity, in a system of this ``length`` and ``mass`` with these peaks."""
    acceleration = force / mass + displacement / duration**2
    speed = float(np.sqrt(acceleration * displacement))
    return {
        **dict.fromkeys(("position", "station", "run_lengths"), length),
        **dict.fromkeys(("velocity", "speed", "run_rates"), speed),
        **dict.fromkeys(("force", "shear", "lateral_shear", "tension", "driving_force"), force),
        **dict.fromkeys(("moment", "lateral_moment", "torsion", "torque"), force * length),
        "orientation": 1.0,
        "states": 0.0,
        "displacement": displacement,
        "acceleration": acceleration,
        "rotation": displacement / length,
        "angular_velocity": speed / length,
        "angular_acceleration": acceleration / length,
    }
