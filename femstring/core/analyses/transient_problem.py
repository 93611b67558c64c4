"""One run of `transient`, from its checked arguments to its result; and the coarser run that checks it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from femstring.core import thresholds
from femstring.core.analyses.companion import REMEDY, check_by, companion_model
from femstring.core.description.parts import Part, Point
from femstring.core.description.system import System
from femstring.core.errors import ModelError, SolverError, listing, warn
from femstring.core.model.model import Model, Setting
from femstring.core.results.checking import Check
from femstring.core.results.motion import Motion
from femstring.core.results.readings import recorded_slots
from femstring.core.results.result import Energy
from femstring.core.results.solution import Solution
from femstring.core.solvers.building import build
from femstring.core.solvers.default_step import fixed_step, longest_step, variable_step
from femstring.core.solvers.dynamics import Dynamics
from femstring.core.solvers.initial_state import EarlierState, InitialCondition, begin
from femstring.core.solvers.run import Run
from femstring.core.solvers.sampling import Plan
from femstring.core.solvers.step_size import StepRange

S = TypeVar("S", bound=Solution)


@dataclass(frozen=True)
class Problem:
    """The checked arguments of `transient`, which can be solved on any mesh and with any step."""

    system: System
    duration: float
    initial: InitialCondition
    record: tuple[Point | Part, ...] | None
    every: int
    frames: int
    spectral_radius: float

    def model(self, refinement: float, step: float | None) -> Model:
        return build(self.system, setting_of_run(self.initial, self.duration, step, refinement))

    def solve(self, refinement: float, step: float | None) -> tuple[Motion, Run]:
        """With ``refinement`` times the elements, and with this step or else one chosen by its error."""
        model = self.model(refinement, step)
        _warn_if_riders_leave(model)
        dynamics = self._begun(model, min(step or longest_step(model), self.duration))
        if step is None:
            steps = variable_step(dynamics.assembler, may_lengthen=self.every == 1)
        else:
            steps = fixed_step("transient", self.duration, step)
        result, run = self._run(dynamics, steps)
        _review_energy(result.energy(), run)
        return result, run

    def _begun(self, model: Model, longest: float) -> Dynamics:
        kept = recorded_slots(model, self.record)
        dynamics = Dynamics(model, longest, self.duration, self.spectral_radius, kept)
        begin(dynamics, self.initial)
        return dynamics

    def _run(self, dynamics: Dynamics, steps: StepRange) -> tuple[Motion, Run]:
        run = Run(dynamics, Plan(partial(recorded_slots, record=self.record), self.every, self.frames), steps)

        def result_so_far() -> Motion:
            result = Motion(self.system, run)
            result.record = self.record
            return result

        return finished(run, result_so_far), run

    def check_of(self, run: Run) -> Check:
        """Solve the companion of a run: with steps twice as long, on a mesh that is half as fine."""
        steps = run.size.allowed
        coarse = replace(self, frames=0, every=self.every if self.every % 2 else self.every // 2)
        if isinstance(self.initial, EarlierState) and self.initial.companion is not None:
            coarse = replace(coarse, initial=EarlierState(self.initial.companion))
        model = companion_model(run.first_model, coarse.model)
        doubled = replace(steps, base=2 * steps.base, coarseness=2 * steps.coarseness)
        longest = min(math.ldexp(doubled.base, doubled.highest), self.duration)
        companion, _ = coarse._run(coarse._begun(model, longest), doubled)
        return check_by(companion, run, REMEDY)


def setting_of_run(initial: InitialCondition, duration: float, step: float | None, refinement: float = 1.0) -> Setting:
    previous = initial.snapshot if isinstance(initial, EarlierState) else None
    start = previous.time if previous else 0.0
    return Setting(start, start + duration, step, refinement, previous=previous)


def finished(run: Run, result_so_far: Callable[[], S]) -> S:
    """Take a run to its end. Whatever stops it early carries what it has kept."""
    try:
        run.go()
    except (SolverError, ModelError, KeyboardInterrupt) as fault:
        vars(fault)["partial"] = result_so_far() if len(run.sampler.recorder) else None
        raise
    return result_so_far()


def _warn_if_riders_leave(model: Model) -> None:
    previous = model.setting.previous
    goes_on = previous is not None and previous.is_running
    if model.riders and not any(model.riders.values()) and not goes_on:
        warn(f"{listing(model.riders)}: its travel leads away from its member. Check the signs of start and speed.")


def _review_energy(energy: Energy, run: Run) -> None:
    """A run that makes much energy has not been resolved. Nor has one that was kept from that by damping it away."""
    accounts = energy.kinetic, energy.potential, energy.work, energy.dissipated
    ranges = [(float(account.min()), float(account.max())) for account in accounts]
    in_play = max(high - low for low, high in ranges)
    greatest = max(max(-low, high) for low, high in ranges)
    work_of_round_off = thresholds.ZERO_MOTION * run.assembler.force_scale() * run.assembler.model.length_scale
    round_off = max(thresholds.LEAST_GAIN * greatest, work_of_round_off)
    if run.assembler.on_bodies.any():  # A steady spin is in play too, though its energy doesn't change.
        in_play = max(in_play, thresholds.SPIN_IN_PLAY * energy.kinetic.max())
    balance = energy.balance
    gain = balance.max()
    loss = -balance.min()
    has_struggled = run.has_damped or run.size.lowest_used < 0
    if gain > max(thresholds.MOST_GAIN * in_play, round_off):
        cause = f"{gain / in_play:.0%} of the energy in play comes from nowhere, so the answer can't be trusted."
        warn(f"transient: {cause} Shorten the step, or lower spectral_radius.")
    elif has_struggled and loss > max(thresholds.MOST_LOSS * in_play, round_off):
        cause = f"{loss / in_play:.0%} of the energy in play was damped away, in vibrations too fast for mesh and step."
        remedy = "Give more elements and a shorter step; or give the damping that takes it in reality, as damping_time."
        warn(f"transient: {cause} What follows that is in doubt. {remedy}")
