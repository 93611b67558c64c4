"""The residual r(x, v, a, t) + Gᵀλ with the constraints' equations, and its tangent."""

from femstring.core.engine.channels import POOLED_ELSEWHERE, PackedOperation, differentiate, evaluate, pass_forces_back
from femstring.core.engine.constraints import apply_constraints
from femstring.core.engine.entries import add_entry, add_outer_product
from femstring.core.engine.equations import (
    ARTIFICIAL_MASS,
    BY_MASS,
    BY_MULTIPLIER,
    BY_STIFFNESS,
    LOAD_SHARING,
    PROXIMAL,
    Equations,
    SlotRange,
)
from femstring.core.engine.laws import apply_laws, apply_loads
from femstring.core.engine.linear_terms import apply_linear_terms
from femstring.core.engine.state import TIME_SLOT
from femstring.core.jit.calls import vector
from femstring.core.jit.compiling import hot, inlined

# What `assemble` includes, as flags. With none, only the energies and the forces that parts report come out whole.
REPORTS_ONLY = 0
LINEAR_FORCES = 1  # the linear terms but for their inertia
LINEAR_INERTIA = 2
TANGENT = 4
RESIDUAL = LINEAR_FORCES | LINEAR_INERTIA


@inlined
def update_channels(equations: Equations) -> None:
    """Bring the channels that the equations need up to date with the unknowns."""
    channels = equations.channels
    state = equations.state
    evaluate(channels, state.x, state.v, state.a, equations.parameters.nudge, 0, channels.in_equations)


@inlined
def _apply_extra_entries(equations: Equations, filled: int, with_tangent: bool) -> int:
    extra = equations.extra
    state = equations.state
    for k in range(len(extra.row)):
        weight = equations.weights[BY_MULTIPLIER]
        if extra.role[k] == LOAD_SHARING:
            state.f[extra.row[k]] += extra.value[k] * state.x[extra.column[k]]
        elif extra.role[k] == ARTIFICIAL_MASS:
            state.f[extra.row[k]] += extra.value[k] * state.a[extra.column[k]]
            weight = equations.weights[BY_MASS]
        elif extra.role[k] == PROXIMAL:
            weight = 1.0 / equations.weights[BY_MASS] if equations.parameters.is_stepping else 0.0
        if with_tangent:
            filled = add_entry(equations.matrix, filled, extra.row[k], extra.column[k], weight * extra.value[k])
    return filled


@inlined
def _add_geometric_stiffness(equations: Equations, filled: int) -> int:
    """The force on each curved channel, times its Hessian."""
    channels = equations.channels
    for k in range(channels.in_equations):
        operation: PackedOperation = channels.operations[k]
        if not operation.is_curved or operation.pooled == POOLED_ELSEWHERE:
            continue
        count = operation.input_count
        for i in range(operation.curved_inputs):
            row = channels.inputs[operation.inputs_at + i]
            for j in range(operation.curved_inputs):
                column = channels.inputs[operation.inputs_at + j]
                weight = 0.0
                for alike in range(k, k + 1 + operation.pooled):
                    one: PackedOperation = channels.operations[alike]
                    weight += equations.state.f[one.output] * channels.hessians[one.hessian_at + i * count + j]
                weight *= equations.weights[BY_STIFFNESS]
                filled = add_outer_product(channels, equations.matrix, filled, row, column, weight, 0.0, 0.0)
    return filled


@hot
def assemble(equations: Equations, include: int, level: int) -> None:
    """Fill in the residual, with rigid constraints stated at ``level``. The channels must be up to date."""
    state = equations.state
    with_tangent = include & TANGENT != 0
    filled = equations.matrix.fixed

    for k in range(len(equations.ranges)):
        slots: SlotRange = equations.ranges[k]
        residual = vector(state.f, slots.first, slots.count)
        weight = vector(equations.linear_terms.weight, slots.first, slots.count)
        for i in range(len(residual)):
            residual[i] = -weight[i]
    if with_tangent:
        differentiate(equations.channels, equations.channels.in_equations, False)

    filled = apply_laws(equations, filled, with_tangent)
    apply_loads(equations)
    filled = apply_constraints(equations, filled, with_tangent, level)
    filled = _apply_extra_entries(equations, filled, with_tangent)
    pass_forces_back(equations.channels, state.x, state.f)
    # The force that reaches time is the power of whatever is prescribed: travels, drives and winches.
    state.energies.input_power += state.f[TIME_SLOT] * state.v[TIME_SLOT]
    if include & LINEAR_FORCES:
        apply_linear_terms(equations.linear_terms, state, include & LINEAR_INERTIA != 0)

    if with_tangent:
        equations.matrix.progress.filled = _add_geometric_stiffness(equations, filled)
