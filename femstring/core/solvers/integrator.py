"""The integrator: implicit steps of a given length by a given method, both of which `step_control` chooses.

It picks the stages that the model needs in each step, and calls the compiled loop. docs/architecture.md says where a
new method goes.
"""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from femstring.core import thresholds
from femstring.core.engine import time_loop
from femstring.core.engine.equations import FRICTION
from femstring.core.engine.generalized_alpha import Coefficients
from femstring.core.engine.local_error import ErrorControl, Verdicts
from femstring.core.engine.newton import CONVERGED, DIVERGED, Newton
from femstring.core.engine.output import Filled, Output
from femstring.core.engine.state import TIME_SLOT
from femstring.core.engine.time_loop import EnergyWatch, Iterating, Stages, Stepping
from femstring.core.jit.subnormals import FLUSH, set_flushing
from femstring.core.linalg import matrix
from femstring.core.solvers.assembler import Assembler
from femstring.core.solvers.singular_positions import regularise_linkage

_NOTHING = np.zeros((0, 0))
NO_OUTPUT = Output(matrix.indices([]), _NOTHING, _NOTHING, _NOTHING, _NOTHING, Filled())
NO_ERROR_CONTROL = ErrorControl(Verdicts(), np.zeros(0), np.zeros(0), np.zeros(0), np.zeros(0))


class Outcome(IntEnum):
    """How some steps ended."""

    DONE = CONVERGED
    EVENT = time_loop.EVENT  # The last one passed a change in the active set, or a state event.
    SINGULAR = matrix.SINGULAR
    DIVERGED = DIVERGED
    GAINED_ENERGY = time_loop.GAINED_ENERGY
    TOO_LONG = time_loop.TOO_LONG  # The last one's error was too great.
    COULD_BE_LONGER = time_loop.COULD_BE_LONGER

    @property
    def has_failed(self) -> bool:
        return self in (Outcome.SINGULAR, Outcome.DIVERGED, Outcome.GAINED_ENERGY)


class Method(NamedTuple):
    """The coefficients of `engine.generalized_alpha`."""

    alpha_m: float
    alpha_f: float
    beta: float
    gamma: float


def generalized_alpha(spectral_radius: float) -> Method:
    """Of second order, and leaving this share of a vibration that is far too fast for the step (ρ∞)."""
    alpha_m = (2 * spectral_radius - 1) / (spectral_radius + 1)
    alpha_f = spectral_radius / (spectral_radius + 1)
    gamma = 0.5 + alpha_f - alpha_m
    return Method(alpha_m, alpha_f, beta=(gamma + 0.5) ** 2 / 4, gamma=gamma)


TRAPEZOIDAL = Method(0.0, 0.5, 0.5, 1.0)  # in a form that reads no b, and leaves the step's mean acceleration in it
BACKWARD_EULER = Method(0.0, 0.0, 1.0, 1.0)  # for one step, from a and b of zero


class Integrator:
    """Steps the state of an assembler. The steps that are kept go to ``output``."""

    def __init__(self, assembler: Assembler) -> None:
        self.assembler = assembler
        self.output = NO_OUTPUT
        self.steps_taken = 0
        self.watch = EnergyWatch()
        stages = Stages(has_constant_tangent=_has_constant_tangent(assembler))
        self._stepping = Stepping(Coefficients(), stages, NO_ERROR_CONTROL)
        self._iterating = None if assembler.is_linear else Iterating(Newton(), self.watch)
        self._forces_would_ring = _forces_would_ring(assembler)
        self._stepping.stages.projects_on_curves = _projects_on_curves(assembler)
        self._stepping.stages.is_linkage = regularise_linkage(assembler)

    def control_error(self, verdicts: Verdicts) -> None:
        """From now on, judge each step as the ``verdicts`` ask."""
        assembler = self.assembler
        forces = assembler.state.f.copy()  # The next step counts work from them.
        mass = assembler.masses()
        assembler.state.f[:] = forces
        total = np.array([assembler.total_mass])
        control = ErrorControl(verdicts, mass, total, np.zeros(assembler.size), np.zeros(assembler.size))
        self._stepping = self._stepping.replace(error_control=control)

    @property
    def can_undo(self) -> bool:
        """Whether each step is saved. A linear model with nothing to watch for can't fail, and is spared that."""
        assembler = self.assembler
        model = assembler.model
        if not assembler.is_linear or assembler.has_active_set or model.state_events:
            return True
        if self._stepping.error_control is not NO_ERROR_CONTROL:
            return True
        dependent = (model.constraints[k] for found in assembler.dependencies for k in found.weights)
        return any(model.graph.is_timed(constraint.gap) for constraint in dependent)  # They may come to disagree.

    def march(
        self, method: Method, origin: float, h: float, steps: range, every: int = 0, *, cautious: bool = False
    ) -> tuple[Outcome, int]:
        """Take the ``steps``, where step k starts at origin + k·h, keeping every ``every``-th, or none if that is 0.

        Returns the outcome and the last good step. After a failure or an event, the state is that at the end of the
        step that had it. A ``cautious`` step predicts no acceleration, and searches the line.
        """
        assembler = self.assembler
        is_nonlinear = not assembler.is_linear
        is_odd_step = every == 0  # Its length may be any, and a short one magnifies round-off by 1 / h².
        stages = self._stepping.stages
        stages.can_be_undone = self.can_undo
        stages.projects = self._forces_would_ring or (is_odd_step and len(assembler.status) > 0)
        stages.watches_energy = self.watch.scale > 0 and method != BACKWARD_EULER
        stages.controls_error = self._stepping.error_control is not NO_ERROR_CONTROL and method != BACKWARD_EULER
        is_dear = is_nonlinear and assembler.varying_entries > thresholds.DEAR_TANGENT
        needs_fresh_factors = stages.projects and (stages.projects_on_curves or is_odd_step)
        stages.reuses_factors = is_dear and not cautious and not needs_fresh_factors

        if self._iterating is not None:
            newton = self._iterating.newton
            newton.starts_unaccelerated = newton.searches_line = cautious
            newton.slow_contraction = (
                thresholds.SLOW_CONTRACTION_IF_DEAR if stages.reuses_factors else thresholds.SLOW_CONTRACTION
            )
        return self._march(self._stepping, self._iterating, method, origin, h, steps, every)

    def look_ahead(self, h: float) -> Outcome:
        """One step of backward Euler with the active set as it is, solved to round-off and with no other stage."""
        iterating = Iterating(Newton(starts_unaccelerated=True, to_round_off=True), self.watch)
        stepping = Stepping(Coefficients(), Stages(), NO_ERROR_CONTROL)
        return self._march(stepping, iterating, BACKWARD_EULER, self.assembler.time, h, range(1), 0)[0]

    def _march(
        self,
        stepping: Stepping,
        iterating: Iterating | None,
        method: Method,
        origin: float,
        h: float,
        steps: range,
        every: int,
    ) -> tuple[Outcome, int]:
        assembler = self.assembler
        stepping.method.alpha_m, stepping.method.alpha_f, stepping.method.beta, stepping.method.gamma = method
        if method == BACKWARD_EULER:
            assembler.a[:] = assembler.state.b[:] = 0.0
        first = steps.start
        samples = self.output.filled.samples
        while True:
            flushing = set_flushing(FLUSH)
            assembler.parameters.is_stepping = True
            try:
                outcome, reached = time_loop.march(
                    assembler.equations, stepping, iterating, self.output, origin, h, first, steps.stop, every
                )
            finally:
                set_flushing(flushing)
                assembler.parameters.is_stepping = False
            assembler.callbacks.raise_fault()
            self.steps_taken += reached - first + (outcome not in (Outcome.DONE, Outcome.COULD_BE_LONGER))
            if outcome != matrix.NO_ROOM:
                return Outcome(outcome), reached

            # The factors have outgrown their arrays, which compiled code can't enlarge.
            assembler.equations = assembler.equations.replace(matrix=matrix.with_more_fill(assembler.equations.matrix))
            self.undo()
            if stepping.stages.can_be_undone:
                first = reached
            else:
                self.output.filled.samples = samples

    def undo(self) -> None:
        """Go back to before the last step."""
        self.assembler.restore(self.assembler.equations.previous.buffer)

    def drift(self, time: float) -> Outcome:
        """A step so short that solving for it would be all round-off: go on at the present accelerations."""
        assembler = self.assembler
        energies = assembler.energies
        h = time - assembler.time
        assembler.equations.previous.buffer[:] = assembler.state.buffer
        energies.work += h * energies.input_power
        energies.dissipated += h * energies.dissipated_power
        self.coast(time)
        assembler.energy()
        return Outcome.EVENT if (assembler.margins() < 0).any() else Outcome.DONE

    def coast(self, time: float) -> None:
        """Go on to ``time`` at the present accelerations, leaving the forces and the energy account as they are."""
        assembler = self.assembler
        freedoms = assembler.freedoms
        h = time - assembler.time
        assembler.x[freedoms] += h * (assembler.v[freedoms] + h / 2 * assembler.a[freedoms])
        assembler.v[freedoms] += h * assembler.a[freedoms]
        assembler.x[TIME_SLOT] = time
        assembler.update_channels()


def _has_constant_tangent(assembler: Assembler) -> bool:
    """Whether it is linear, with no gradient that shifts and no law that reads a function of time."""
    if not assembler.is_linear:
        return False
    graph = assembler.model.graph
    law_inputs = set(assembler.equations.laws.inputs.tolist())
    acted_on = {*law_inputs, *assembler.constraints.gap.tolist(), *assembler.constraints.limit.tolist()}
    shifts = any(graph.operations[slot].varies for slot in acted_on & graph.operations.keys())
    return not shifts and not any(graph.is_timed(slot) and not graph.entries(slot) for slot in law_inputs)


def _projects_on_curves(assembler: Assembler) -> bool:
    """Whether any gradient that the projection follows can change. If none can, old factors project exactly."""
    operations = assembler.model.graph.operations
    gaps = assembler.constraints.gap[assembler.constraints.is_projected].tolist()
    return any(operations[gap].varies for gap in gaps if gap in operations)


def _forces_would_ring(assembler: Assembler) -> bool:
    """Whether holding positions alone would leave noise in a force: it rubs, curves, moves, or gears bodies."""
    graph = assembler.model.graph

    def gears_bodies(gap: int) -> bool:
        return graph.entries(gap) > 1 and not all(map(assembler.on_members.item, graph.operations[gap].inputs))

    return any(
        one.kind == FRICTION
        or (not (one.compliance or one.orients) and (graph.is_timed(one.gap) or gears_bodies(one.gap)))
        for one in assembler.model.constraints
    )
