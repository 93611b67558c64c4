"""Newton's method for the end of an implicit step, and the line search.

It serves any integrator. One has predicted the state, and has said how the rest follows a correction of x: v and a in
`Equations.weights`, and its own auxiliary b in `Parameters.db_dx`, which is zero if it has none.
"""

import math

from femstring.core import thresholds
from femstring.core.engine.assembly import LINEAR_FORCES, RESIDUAL, TANGENT, assemble, update_channels
from femstring.core.engine.equations import BY_DAMPING, BY_MASS, POSITION, Equations, SlotRange
from femstring.core.jit.bundles import Record, record
from femstring.core.jit.calls import vector
from femstring.core.jit.compiling import hot, inlined, inner
from femstring.core.linalg.matrix import REGULAR
from femstring.core.linalg.sparse_lu import factorize, substitute

# Outcomes, beside the failures of `factorize`
CONVERGED = REGULAR
DIVERGED = 10


@record
class Newton(Record):
    """How it iterates, and what the last solve found."""

    starts_unaccelerated: bool = False  # The predicted accelerations are zero, so the first residual has no inertia.
    searches_line: bool = False
    to_round_off: bool = False  # It has no other tolerance.
    slow_contraction: float = 0.0  # A correction above this share of the last calls for a new tangent.
    iterations: int = 0
    flat_steps_left: int = 0  # for which a linkage may yet keep its forces, in passing a singular position
    acceleration: float = 0.0  # the largest, as a length over time squared
    acceleration_jump: float = 0.0  # the largest change in one over the step


@inner
def _move(equations: Equations, share: float, multipliers_too: bool) -> None:
    """Add a share of the last correction to the state. It is zero on every slot that is not an unknown."""
    state = equations.state
    dv_dx = equations.weights[BY_DAMPING]
    da_dx = equations.weights[BY_MASS]
    db_dx = equations.parameters.db_dx
    for k in range(len(equations.ranges)):
        slots: SlotRange = equations.ranges[k]
        change = vector(equations.change, slots.first, slots.count)
        x = vector(state.x, slots.first, slots.count)
        if slots.are_freedoms:
            v = vector(state.v, slots.first, slots.count)
            a = vector(state.a, slots.first, slots.count)
            b = vector(state.b, slots.first, slots.count)
            for i in range(len(x)):
                dx = share * change[i]
                x[i] += dx
                v[i] += dv_dx * dx
                a[i] += da_dx * dx
                b[i] += db_dx * dx
        elif multipliers_too:
            for i in range(len(x)):
                x[i] += share * change[i]


@inner
def _slope(equations: Equations) -> float:
    """The derivative of the energy along the last correction: the work of the residual on it."""
    update_channels(equations)
    assemble(equations, RESIDUAL, POSITION)
    slope = 0.0
    for i in range(len(equations.change)):
        if equations.scale[i]:
            slope += equations.state.f[i] * equations.change[i]
    return slope


@hot
def line_search(equations: Equations, seeks_minimum: bool) -> float:
    """Bring the freedoms back along the last correction, by bisection. Returns the share of it that is kept.

    They come back until every law has a value; and if it ``seeks_minimum``, until Wolfe's curvature condition holds.
    """
    first = 0.0
    if seeks_minimum:
        _move(equations, -1.0, False)
        first = _slope(equations)
        _move(equations, 1.0, False)
    flat_enough = -thresholds.LINE_SEARCH_SLOPE * first if first < 0.0 else math.inf

    low = 0.0
    high = share = 1.0
    for _ in range(thresholds.LINE_SEARCH_BISECTIONS):
        slope = _slope(equations)
        still_falls = share == 1.0 and slope < 0.0
        if math.isfinite(slope) and (still_falls or abs(slope) <= flat_enough):
            break
        if slope < 0.0:
            low = share
        else:
            high = share
        _move(equations, (low + high) / 2 - share, False)
        share = (low + high) / 2
    return share


@inlined
def _measure(equations: Equations, newton: Newton) -> tuple[float, float]:
    """The largest correction, or NaN if any is; and the largest displacement before the step. Both are lengths."""
    state = equations.state
    correction = displacement = acceleration = jump = total = 0.0
    for i in range(len(state.x)):
        scale = equations.scale[i]
        total += equations.change[i]
        correction = max(correction, abs(equations.change[i]) * scale)
        displacement = max(displacement, abs(equations.previous.x[i]) * scale)
        acceleration = max(acceleration, abs(state.a[i]) * scale)
        jump = max(jump, abs(state.a[i] - equations.previous.a[i]) * scale)
    newton.acceleration = acceleration
    newton.acceleration_jump = jump
    return correction if math.isfinite(total) else math.nan, displacement


@inner
def correct(equations: Equations, with_inertia: bool, new_tangent: bool) -> int:
    """One of Newton's corrections, which is all that a linear step needs. Returns the outcome of `factorize`."""
    include = RESIDUAL if with_inertia else LINEAR_FORCES
    update_channels(equations)
    assemble(equations, include | TANGENT if new_tangent else include, POSITION)
    if new_tangent:
        outcome = factorize(equations.matrix, equations.weights, thresholds.SINGULAR_PIVOT_IN_STEP)
        if outcome != REGULAR:
            return outcome
    substitute(equations.matrix, equations.state.f, equations.change)
    _move(equations, 1.0, True)
    return REGULAR


@inner
def solve_step(equations: Equations, newton: Newton, h: float, new_tangent: bool) -> int:
    """Correct the predicted state until it is in balance. Returns `CONVERGED`, or why it failed.

    The factors are kept for as long as the corrections shrink quickly: it is a modified Newton method.
    """
    length_scale = equations.parameters.length_scale
    most = thresholds.NEWTON_ITERATIONS_SEARCHING if newton.searches_line else thresholds.NEWTON_ITERATIONS
    runaway = thresholds.RUNAWAY_SEARCHING if newton.searches_line else thresholds.RUNAWAY
    last_correction = math.inf

    for iteration in range(most):
        outcome = correct(equations, iteration > 0 or not newton.starts_unaccelerated, new_tangent)
        if outcome != REGULAR:
            return outcome
        newton.iterations = iteration + 1

        correction, displacement = _measure(equations, newton)
        if not correction < runaway * (length_scale + displacement):
            return DIVERGED
        contraction = correction / last_correction
        has_stalled = contraction >= thresholds.STALLED
        error = correction
        if iteration > 0 and not has_stalled and not newton.searches_line:
            error *= contraction / (1 - contraction)  # the sum of the corrections still to come
        tolerance = max(
            thresholds.STEP_TOLERANCE * newton.acceleration,
            thresholds.STEP_TOLERANCE_ON_JUMP * newton.acceleration_jump,
        )
        if newton.to_round_off:
            tolerance = 0.0
        round_off = thresholds.ROUND_OFF_OF_PLACE * (length_scale + displacement)
        if error <= tolerance * h * h + round_off:
            return CONVERGED
        if has_stalled and correction < thresholds.STALLED_NEAR_ROUND_OFF * round_off:
            return CONVERGED

        new_tangent = contraction > newton.slow_contraction
        last_correction = correction
        if newton.searches_line:
            share = line_search(equations, contraction > 1.0)
            new_tangent |= share < 1.0
            last_correction *= share
    return DIVERGED
