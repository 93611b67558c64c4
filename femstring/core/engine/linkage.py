"""The end of a step of a linkage, which may be near a singular position. See `solvers.singular_positions`.

At an angle d from one, an error in the velocities enters the forces over d², and one in the positions over d³.
"""

import math

from femstring.core import thresholds
from femstring.core.engine.assembly import RESIDUAL, assemble, update_channels
from femstring.core.engine.equations import ACCELERATION, BY_MASS, CLOSED, PROXIMAL, Equations
from femstring.core.engine.newton import CONVERGED, DIVERGED, Newton, solve_step
from femstring.core.engine.projection import project
from femstring.core.jit.compiling import inner
from femstring.core.linalg.sparse_lu import substitute


@inner
def _angle_to_singularity(equations: Equations) -> float:
    """About the least singular value of the joints' scaled gradients, from the forces that some misfits would take."""
    extra = equations.extra
    misfits = equations.state.f
    for i in range(len(misfits)):
        misfits[i] = 0.0
    for k in range(len(extra.row)):
        if extra.role[k] == PROXIMAL:
            misfits[extra.row[k]] = math.sqrt(-extra.value[k]) * math.cos(k * k)  # in no pattern that a linkage has
    substitute(equations.matrix, misfits, equations.change)
    response = thresholds.TINY
    for k in range(len(extra.row)):
        if extra.role[k] == PROXIMAL:
            response = max(response, math.sqrt(-extra.value[k]) * abs(equations.change[extra.row[k]]))
    return thresholds.PROXIMAL_ANGLE * math.sqrt(equations.weights[BY_MASS] / response)


@inner
def _is_small(equations: Equations) -> bool:
    """Whether Newton's last correction was."""
    longest = thresholds.CREEPING * equations.parameters.length_scale
    is_small = True
    for i in range(len(equations.change)):
        is_small &= abs(equations.change[i]) * equations.scale[i] < longest
    return is_small


@inner
def _rebalance(equations: Equations) -> None:
    """Correct the accelerations and forces once more. Projection takes the tangent for the mass, which is not exact."""
    state = equations.state
    constraints = equations.constraints
    da_dx = equations.weights[BY_MASS]
    assemble(equations, RESIDUAL, ACCELERATION)
    for k in range(len(constraints.force)):
        if state.status[k] == CLOSED and not constraints.compliance[k]:
            state.f[constraints.force[k]] /= da_dx
    substitute(equations.matrix, state.f, equations.change)
    for i in range(len(state.x)):
        if equations.scale[i]:
            state.a[i] += da_dx * equations.change[i]
            state.b[i] += equations.parameters.db_dx * equations.change[i]
    for k in range(len(constraints.force)):
        state.x[constraints.force[k]] += equations.change[constraints.force[k]]
    update_channels(equations)


@inner
def finish_linkage_step(equations: Equations, newton: Newton, h: float, outcome: int) -> int:
    """Project, with more care the nearer it is to a singular position, and bring the channels up to date.

    Returns `CONVERGED`, or why the step failed.
    ``outcome`` is that of Newton's method, which may only creep toward the double root that such a position is.
    """
    has_crept = outcome == DIVERGED and _is_small(equations)
    if outcome != CONVERGED and not has_crept:
        return outcome
    angle = _angle_to_singularity(equations)
    is_passing = angle < thresholds.FLAT and newton.flat_steps_left > 0
    if has_crept and not is_passing:
        return outcome
    if angle < thresholds.NEARLY_FLAT and not is_passing:
        starts_unaccelerated = newton.starts_unaccelerated
        newton.starts_unaccelerated = False
        newton.to_round_off = True
        for _ in range(2):  # The second leaves the factors of the position itself.
            outcome = solve_step(equations, newton, h, True)
            if outcome != CONVERGED:
                break
        newton.to_round_off = False
        newton.starts_unaccelerated = starts_unaccelerated
        if outcome != CONVERGED:
            return outcome
        angle = _angle_to_singularity(equations)

    if angle >= thresholds.FLAT:
        newton.flat_steps_left = thresholds.MOST_FLAT_STEPS
    elif newton.flat_steps_left > 0:  # It is passing through, so its forces stay as they were.
        newton.flat_steps_left -= 1
        for k in range(len(equations.extra.row)):
            if equations.extra.role[k] == PROXIMAL:
                equations.state.x[equations.extra.row[k]] = equations.previous.x[equations.extra.row[k]]
        update_channels(equations)
        return CONVERGED

    update_channels(equations)
    project(equations, False)
    update_channels(equations)
    if angle < thresholds.NEARLY_FLAT:
        for _ in range(2):
            _rebalance(equations)
    return CONVERGED
