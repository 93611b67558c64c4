"""The compiled time loop. It takes equal steps until they run out, fail, pass an event or should change length."""

from femstring.core import thresholds
from femstring.core.engine.assembly import REPORTS_ONLY, assemble, update_channels
from femstring.core.engine.channels import OBSERVED, PackedOperation
from femstring.core.engine.constraints import is_active_set_due, is_state_event_due
from femstring.core.engine.equations import POSITION, Equations
from femstring.core.engine.extremes import keep_extremes
from femstring.core.engine.generalized_alpha import Coefficients, predict, set_weights
from femstring.core.engine.laws import commit_memory
from femstring.core.engine.linear_terms import add_linear_energies
from femstring.core.engine.linkage import finish_linkage_step
from femstring.core.engine.local_error import ErrorControl, is_too_long
from femstring.core.engine.newton import CONVERGED, DIVERGED, Newton, correct, solve_step
from femstring.core.engine.output import Output, keep_sample
from femstring.core.engine.projection import project
from femstring.core.engine.state import TIME_SLOT, copy_state
from femstring.core.jit.bundles import Bundle, Record, record
from femstring.core.jit.compiling import hot, inlined

# Outcomes, beside those of Newton's method
EVENT = 11
GAINED_ENERGY = 12
TOO_LONG = 13
COULD_BE_LONGER = 14


@record
class Stages(Record):
    """Which stages a step has. They follow from the model's equations, and none loosens the answer."""

    has_constant_tangent: bool = False  # It is factored once.
    projects_on_curves: bool = True  # Then a change in the velocities changes what the accelerations must be.
    reuses_factors: bool = False  # The tangent is dear, so the last step's factors are tried first.
    projects: bool = False
    is_linkage: bool = False  # It projects, and may pass a singular position.
    can_be_undone: bool = (
        False  # It may fail or pass an event, so the state is saved before it and the margins read after.
    )
    watches_energy: bool = False
    controls_error: bool = False


@record
class EnergyWatch(Record):
    excess: float = 0.0  # the energy that the steps have made out of nothing
    scale: float = 0.0  # what that is measured against: the greatest kinetic energy so far
    recent_acceleration: float = 0.0


class Stepping(Bundle):
    """How steps are taken."""

    method: Coefficients
    stages: Stages
    error_control: ErrorControl


class Iterating(Bundle):
    """What only a nonlinear step has. With None in its place, the loop is compiled without all that goes with it."""

    newton: Newton
    watch: EnergyWatch


@inlined
def _work_on_observers(equations: Equations) -> float:
    """What the changes in observed channels have done to the energy of the laws that depend on them."""
    state = equations.state
    previous = equations.previous
    work = 0.0
    for k in range(equations.channels.in_equations):
        operation: PackedOperation = equations.channels.operations[k]
        if operation.kind == OBSERVED:
            slot = operation.output
            work += 0.5 * (state.f[slot] + previous.f[slot]) * (state.x[slot] - previous.x[slot])
    return work


@inlined
def _has_gained_energy(equations: Equations, iterating: Iterating) -> bool:
    """Whether the steps have made energy, and hold a vibration too fast for them, which is where it would go."""
    watch = iterating.watch
    newton = iterating.newton
    now = equations.state.energies
    before = equations.previous.energies
    work = now.work - before.work
    held = now.kinetic - before.kinetic + now.potential - before.potential
    gain = held + now.dissipated - before.dissipated - work
    watch.excess = max(watch.excess + gain - thresholds.DOUBT_OF_WORK * abs(work), 0.0)
    watch.recent_acceleration = max(newton.acceleration, thresholds.FADING * watch.recent_acceleration)
    is_rough = newton.acceleration_jump > thresholds.ROUGH_ACCELERATION * watch.recent_acceleration
    if is_rough and watch.excess > thresholds.EXCESS_ENERGY * watch.scale:
        return True
    watch.scale = max(watch.scale, now.kinetic)
    return False


@hot
def march(
    equations: Equations,
    stepping: Stepping,
    iterating: Iterating | None,
    output: Output,
    origin: float,
    h: float,
    first: int,
    last: int,
    every: int,
) -> tuple[int, int]:
    """Step from time origin + first·h to origin + last·h, keeping every ``every``-th step, or none if that is 0.

    Returns the outcome, and the last good step. If it ends early, ``equations.previous`` is the state at that step;
    or at step ``first``, where steps can't be undone.
    """
    state = equations.state
    energies = state.energies
    stages = stepping.stages
    set_weights(equations, stepping.method, h)
    new_tangent = True

    for step in range(first, last):
        if stages.can_be_undone or step == first:
            copy_state(state, equations.previous)
        commit_memory(equations)
        keep_extremes(equations)
        input_power = energies.input_power
        dissipated_power = energies.dissipated_power

        predict(equations, stepping.method, h, True if iterating is None else iterating.newton.starts_unaccelerated)
        state.x[TIME_SLOT] = origin + (step + 1) * h
        if iterating is None:
            outcome = correct(equations, False, new_tangent)
        else:
            outcome = solve_step(equations, iterating.newton, h, new_tangent)
            if stages.is_linkage:
                outcome = finish_linkage_step(equations, iterating.newton, h, outcome)
        if outcome != CONVERGED:
            return outcome, step
        if not stages.is_linkage:
            update_channels(equations)
        if stages.projects and not stages.is_linkage:
            project(equations, iterating is None or not stages.projects_on_curves)
            update_channels(equations)

        # The energy account, with work and losses by the trapezoidal rule
        is_kept = every > 0 and (step + 1) % every == 0
        assemble(equations, REPORTS_ONLY, POSITION)
        add_linear_energies(equations, is_kept or step + 1 == last or stages.watches_energy or stages.controls_error)
        energies.dissipated += 0.5 * h * (dissipated_power + energies.dissipated_power)
        energies.work += 0.5 * h * (input_power + energies.input_power)
        if iterating is not None:
            energies.work += _work_on_observers(equations)

        if not abs(energies.work + energies.kinetic + energies.potential) < thresholds.OVERFLOW:
            return DIVERGED, step
        if stages.controls_error and is_too_long(equations, stepping.error_control, h, step):
            return TOO_LONG, step
        if stages.can_be_undone and is_active_set_due(equations):  # The energy is then of the wrong active set.
            return EVENT, step
        if iterating is not None and stages.watches_energy and _has_gained_energy(equations, iterating):
            return GAINED_ENERGY, step
        if stages.can_be_undone and is_state_event_due(equations):  # A step that has gone wild would seem to pass one.
            return EVENT, step
        if is_kept:
            keep_sample(equations, output)
        is_easy = stages.controls_error and stepping.error_control.verdicts.easy_steps >= thresholds.EASY_STEPS
        if is_easy and step % 2 == 1:  # It has ended where a step of twice the length would.
            return COULD_BE_LONGER, step + 1
        new_tangent = not stages.has_constant_tangent
        if iterating is not None and stages.reuses_factors:
            new_tangent = iterating.newton.iterations > thresholds.QUICK_ITERATIONS
    return CONVERGED, last
