"""Each constraint's force and its equation, which depends on its status; and how near each is to a change of that."""

from femstring.core import thresholds
from femstring.core.engine.entries import add_entry, add_outer_product
from femstring.core.engine.equations import (
    BACKWARD,
    BY_DAMPING,
    BY_MULTIPLIER,
    BY_STIFFNESS,
    CLOSED,
    FORWARD,
    FRICTION,
    ONE_SIDED,
    OPEN,
    REDUNDANT,
    TWO_SIDED,
    Equations,
)
from femstring.core.jit.compiling import hot, inlined, inner


@inlined
def _gap(equations: Equations, k: int) -> float:
    """How far a constraint is from being met."""
    imposed = equations.parameters.load_factor * equations.constraints.imposed[k]
    return float(equations.state.x[equations.constraints.gap[k]] - equations.state.offset[k] - imposed)


@inlined
def _add_energies(equations: Equations, k: int, gap: float, rate: float, force: float) -> None:
    """No loss is negative. One may seem so just past an event, where what has no mass can have any speed."""
    constraints = equations.constraints
    energies = equations.state.energies
    compliance = constraints.compliance[k]
    if compliance:
        stretch = max(gap, 0.0) if constraints.kind[k] == ONE_SIDED else gap
        energies.potential += 0.5 * stretch * stretch / compliance
        energies.dissipated_power += max((force - stretch / compliance) * rate, 0.0)
    elif constraints.kind[k] == FRICTION:
        energies.dissipated_power += max(force * rate, 0.0)


@inlined
def _add_limit_entries(equations: Equations, filled: int, k: int, direction: float) -> int:
    """How a sliding friction's force follows its limit, which may depend on freedoms and on multipliers."""
    channels = equations.channels
    limit = equations.constraints.limit[k]
    for j in range(channels.gradient_start[limit], channels.gradient_start[limit + 1]):
        unknown = channels.unknown[j]
        weight = equations.weights[BY_STIFFNESS if equations.scale[unknown] else BY_MULTIPLIER]
        value = -direction * weight * channels.gradient[j, 0]
        filled = add_entry(equations.matrix, filled, equations.constraints.force[k], unknown, value)
    return filled


@inner
def apply_constraints(equations: Equations, filled: int, with_tangent: bool, level: int) -> int:
    """Add Gᵀλ to the residual, and put each constraint's equation in the slot of its λ. Returns the entries filled.

    The entries are in the same places whatever the status, so that the tangent keeps its pattern.
    """
    constraints = equations.constraints
    state = equations.state
    weights = equations.weights
    unit = weights[BY_MULTIPLIER]
    for k in range(len(constraints.gap)):
        gap_slot = constraints.gap[k]
        force_slot = constraints.force[k]
        status = state.status[k]
        gap = _gap(equations, k)
        rate = state.v[gap_slot]
        force = state.x[force_slot]

        # The equation's derivatives: by λ, by the gap, and by the rate of the gap's gradient.
        by_force = by_gap = by_rate = 0.0
        direction = 0.0
        if status == OPEN:  # λ = 0
            state.f[force_slot] = force
            by_force = unit
        elif status == FORWARD or status == BACKWARD:  # noqa: SIM109  λ = ± limit
            direction = 1.0 if status == FORWARD else -1.0
            state.f[force_slot] = force - direction * state.x[constraints.limit[k]]
            by_force = unit
        elif status == CLOSED and constraints.compliance[k]:  # g + τ ġ = C λ
            retardation = constraints.retardation[k]
            state.f[force_slot] = gap + retardation * rate - constraints.compliance[k] * force
            by_force = -constraints.compliance[k] * unit
            by_gap = weights[BY_STIFFNESS] + retardation * weights[BY_DAMPING]
            by_rate = retardation * weights[BY_STIFFNESS]
        elif status == CLOSED:  # g = 0, or one of its rates
            state.f[force_slot] = (gap, rate, state.a[gap_slot])[level]
            by_gap = unit
        # A redundant constraint's equation is among the extra entries.

        if status != OPEN:
            state.f[gap_slot] += force
        _add_energies(equations, k, gap, rate, force)

        if with_tangent:
            channels = equations.channels
            matrix = equations.matrix
            acting = 0.0 if status == OPEN else unit
            if by_force or constraints.kind[k] != TWO_SIDED:  # A zero here would fill the factors of merged freedoms.
                filled = add_entry(matrix, filled, force_slot, force_slot, by_force)
            filled = add_outer_product(channels, matrix, filled, gap_slot, force_slot, acting, 0.0, 0.0)
            filled = add_outer_product(channels, matrix, filled, force_slot, gap_slot, by_gap, by_rate, 0.0)
            if constraints.kind[k] == FRICTION:
                filled = _add_limit_entries(equations, filled, k, direction)
    return filled


@inlined
def _margin(equations: Equations, k: int) -> float:
    """Positive so long as the constraint's status suits the state."""
    constraints = equations.constraints
    state = equations.state
    parameters = equations.parameters
    status = state.status[k]
    rate = float(state.v[constraints.gap[k]])
    force = float(state.x[constraints.force[k]])

    if status == REDUNDANT and abs(_gap(equations, k)) > thresholds.TOUCHING * parameters.zero_gap:
        return -1.0  # The others no longer imply it.
    if constraints.kind[k] == ONE_SIDED:
        if status != OPEN:  # It opens when λ would be negative: a cord would push, or a contact pull.
            return parameters.zero_force + force
        gap = _gap(equations, k)  # It closes once it touches, and its damper lets it press.
        return parameters.zero_gap - min(gap, gap + float(constraints.retardation[k]) * rate)
    if constraints.kind[k] == FRICTION:
        if status == CLOSED or status == REDUNDANT:  # noqa: SIM109  It slips when its force reaches the limit.
            return parameters.zero_force + abs(float(state.x[constraints.limit[k]])) - abs(force)
        return parameters.zero_rate + (rate if status == FORWARD else -rate)  # It may stick when it turns back.
    return 1.0


@inner
def is_active_set_due(equations: Equations) -> bool:
    """Fill in how far each constraint is from a change of its status. Returns whether any is past that."""
    is_due = False
    for k in range(len(equations.constraints.gap)):
        equations.events.margin[k] = _margin(equations, k)
        is_due |= equations.events.margin[k] < 0.0
    return is_due


@inner
def is_state_event_due(equations: Equations) -> bool:
    """The same for the state events, whose margins follow those of the constraints."""
    events = equations.events
    state = equations.state
    count = len(equations.constraints.gap)
    is_due = False
    for k in range(len(events.slot)):
        value = state.v[events.slot[k]] if events.on_rate[k] else state.x[events.slot[k]]
        events.margin[count + k] = events.sign[k] * value
        is_due |= events.margin[count + k] < 0.0
    return is_due


@hot
def measure_margins(equations: Equations) -> None:
    is_active_set_due(equations)
    is_state_event_due(equations)
