"""Step control: by which method each step is taken, and how short ones get to a time within a whole step.

`step_size` chooses the length of the whole steps. They are of generalized-α wherever they can be. That method carries
an auxiliary acceleration b from step to step. `find_accelerations` sets b = a, which is how a restart is known here.

After a start, an impact or a short step, b holds vibrations too fast for the step, and the method would overshoot in
velocity. Repeated, that would add energy. So the first step then is trapezoidal, which adds none.

A step that fails is undone, and then these are tried in turn.

1. If the user gave no step, `Run` halves it and keeps the method, for as long as `step_size` allows.
2. `short_steps` crosses it in steps that are cut at each failure. Either the prediction was on the wrong side of a
   corner in a law, or there is a vibration too fast for the step. So for a while the steps of a nonlinear model are
   *cautious*: they have ρ∞ = 0, predict no acceleration, and search the line.
3. If a cautious step fails, or any step makes energy, the next is backward Euler's. That can't make any, so long as
   the energy is convex.
4. If that fails at `SHORTEST_STEP`, the run does.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array
from femstring.core.solvers.assembler import largest
from femstring.core.solvers.integrator import BACKWARD_EULER, TRAPEZOIDAL, Integrator, Outcome, generalized_alpha


class StepControl:
    """``step`` is the run's base step. Within any step, a corner in time is seen from ``nudge`` before it."""

    def __init__(self, integrator: Integrator, step: float, nudge: float, spectral_radius: float) -> None:
        self.integrator = integrator
        self.assembler = integrator.assembler
        self.step = step
        self.nudge = nudge
        self.spectral_radius = spectral_radius
        previous = self.assembler.model.setting.previous
        self.b_suits = previous.longest if previous else math.inf  # steps up to this length; 0 if it suits none
        self.coasted = 0.0  # the time that has been gone through unsolved
        self.has_damped = False  # whether any step has been rejected for a safer method
        self._cautious_until = -math.inf
        self._needs_euler = False

    @property
    def instant(self) -> float:
        return thresholds.INSTANT * self.step

    # The method

    def march(self, origin: float, h: float, steps: range, every: int = 0) -> tuple[Outcome, int]:
        """`Integrator.march`, by the method that suits. It may take fewer steps than it is given."""
        assembler = self.assembler
        integrator = self.integrator
        assembler.parameters.nudge = -self.nudge
        if self._needs_euler:
            return self._euler_step(origin, h, steps[:1], every)
        if not assembler.is_linear and not integrator.watch.scale:
            integrator.watch.scale = self._energy_scale()

        b = assembler.state.b[assembler.freedoms]
        has_restarted = (b == assembler.a[assembler.freedoms]).all()  # Only finding the accelerations makes them so.
        is_fresh = has_restarted or h > self.b_suits
        self.b_suits = thresholds.SMOOTH_GROWTH * h
        if assembler.time < self._cautious_until:
            damped = generalized_alpha(0.0)
            return integrator.march(damped, origin, h, steps[: thresholds.CAUTIOUS_STEPS], every, cautious=True)
        if is_fresh and b.any():
            outcome, reached = integrator.march(TRAPEZOIDAL, origin, h, steps[:1], every)
            if outcome not in (Outcome.DONE, Outcome.COULD_BE_LONGER):
                self.b_suits = 0.0
            if outcome != Outcome.DONE or len(steps) == 1:
                return outcome, reached
            steps = steps[1:]
        return integrator.march(generalized_alpha(self.spectral_radius), origin, h, steps, every)

    def _energy_scale(self) -> float:
        """What a gain in energy is first measured against."""
        assembler = self.assembler
        weight = assembler.total_mass * math.hypot(*assembler.model.gravity)
        forces = max(largest(assembler.x[assembler.multipliers]), weight)
        assembler.energy()
        least = thresholds.LEAST_ENERGY * forces * assembler.model.length_scale
        return max(assembler.energies.kinetic, least, thresholds.TINY)

    def _euler_step(self, origin: float, h: float, step: range, every: int) -> tuple[Outcome, int]:
        assembler = self.assembler
        energies = assembler.energies
        watch = self.integrator.watch
        watch.excess = 0.0
        self.b_suits = 0.0  # No step can go on from its b.
        held = math.inf
        if assembler.time < self._cautious_until:
            assembler.v[self._massless] = 0.0  # Their rates only serve to predict, and may be wild.
            assembler.update_channels()
            held = assembler.energy()
        work = energies.work
        ending = self.integrator.march(BACKWARD_EULER, origin, h, step, every, cautious=True)
        gain = energies.kinetic + energies.potential - held
        if gain > watch.scale + thresholds.DOUBT_OF_EULERS_WORK * abs(energies.work - work):
            return Outcome.GAINED_ENERGY, step.start  # Newton's method has found another solution, far away.
        return ending

    @cached_property
    def _massless(self) -> Array:
        return np.asarray(self.assembler.on_members & (self.assembler.masses() == 0))

    def reject(self, outcome: Outcome) -> None:
        """Go back to before a step that failed, and choose a safer method for the next."""
        self.integrator.undo()
        now = self.assembler.time
        if not self.assembler.is_linear:
            self.has_damped = True
            was_first_after_restart = not self.b_suits
            was_safe = now < self._cautious_until or was_first_after_restart
            self._needs_euler = outcome == Outcome.GAINED_ENERGY or was_safe
            # It is an instant short, or round-off would decide whether the step that starts then is cautious.
            self._cautious_until = now + thresholds.CAUTIOUS_STEPS * self.step - self.instant

    def accept(self) -> None:
        """The last step stands."""
        self._needs_euler = False

    def rescale(self, factor: float) -> None:
        """The next step is ``factor`` times the last. b is the acceleration at a time that is a share of a step off."""
        assembler = self.assembler
        b = assembler.state.b
        freedoms = assembler.freedoms
        b[freedoms] += (factor - 1) * (b[freedoms] - assembler.a[freedoms])

    # The length

    def step_to(self, time: float, *, must_solve: bool = False) -> Outcome:
        """One step of any length, which is not kept. One of under an instant drifts, unless it ``must_solve``."""
        now = self.assembler.time
        if must_solve or time - now > self.instant:
            return self.march(now, time - now, range(1))[0]
        self.assembler.parameters.nudge = -self.nudge
        return self.integrator.drift(time)

    def short_steps(self, target: float, *, longest: float, vanishing: float, near_enough: float) -> Outcome:
        """Steps to ``near_enough`` a time in the next whole step, or until one is too long or passes an event.

        They are cut if they fail, and shrink toward the time when a span of a member is ``vanishing``.
        """
        assembler = self.assembler
        while (left := target - assembler.time) > near_enough:
            until_vanishing = vanishing - assembler.time
            if until_vanishing <= thresholds.COASTED_STEP * self.step:
                self.coasted += left
                assembler.parameters.nudge = -self.nudge
                self.integrator.coast(target)
                break
            h = min(longest, left, thresholds.GRADING * until_vanishing)
            if h > left / 3:  # Share out the rest evenly, so that the last step is no sliver.
                h = left / math.ceil(left / h - thresholds.WHOLE_STEPS)
            is_last = h >= left
            outcome = self.step_to(target if is_last else assembler.time + h, must_solve=not is_last)

            if outcome == Outcome.DONE:
                self.accept()
                longest *= thresholds.STEP_GROWTH
                continue
            is_last_resort = self._needs_euler or assembler.is_linear
            if not outcome.has_failed or (is_last_resort and h < thresholds.SHORTEST_STEP * self.step):
                return outcome
            self.reject(outcome)
            longest = thresholds.STEP_CUT * h
        return Outcome.DONE

    def leave_singular_start(self, span: float) -> Outcome:
        """Two steps of backward Euler, which find the rates within a span of a member that starts with no length."""
        self._needs_euler = True
        for _ in range(2):
            outcome = self.step_to(self.assembler.time + span / 2, must_solve=True)
            if outcome.has_failed:
                break
        self.accept()
        return outcome
