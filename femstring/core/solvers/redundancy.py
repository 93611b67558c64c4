"""Rigid constraints that depend on each other.

One of each dependent set is marked redundant, and its equation is replaced by one that shares the load. Constraints
are taken in ranks, and the load on the last rank in a set is made least. So supports come first, then one-sided
constraints, friction and holds; and last the axis of a rigid member, which shares as a large uniform EA would.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints
from femstring.core.engine.channels import differentiate
from femstring.core.engine.equations import CLOSED, FRICTION, LOAD_SHARING, ONE_SIDED, REDUNDANT, TWO_SIDED
from femstring.core.errors import ModelError, listing, warn
from femstring.core.linalg.elimination import Equation, dependent_sets
from femstring.core.linalg.matrix import indices
from femstring.core.model.physics import Constraint
from femstring.core.solvers.assembler import Assembler, Dependency

# The ranks that follow the three kinds of constraint
HELD = FRICTION + 1
SHARING = FRICTION + 2


def rank(constraint: Constraint) -> int:
    if constraint.share:
        return SHARING
    return HELD if constraint.held else constraint.kind


def dependencies(assembler: Assembler, among: Array, still: Array | None = None) -> list[Dependency]:
    """Every dependency among the constraints marked, with the ``still`` freedoms fixed."""
    chosen = among.nonzero()[0].tolist()
    if len(chosen) > thresholds.MANY_CONSTRAINTS:
        chosen = _suspects(assembler, among.nonzero()[0], still).tolist()
    if not chosen:
        return []
    constraints = [assembler.model.constraints[k] for k in chosen]
    found = dependent_sets(_gradients(assembler, constraints, still), [rank(one) for one in constraints])
    return [
        Dependency(chosen[redundant], {chosen[i]: weight for i, weight in weights.items()})
        for redundant, weights in found.items()
    ]


def _suspects(assembler: Assembler, chosen: Ints, still: Array | None) -> Ints:
    """Those that are not clearly independent."""
    from femstring.core.linalg.ties import solve_ties  # It needs SciPy, which is slow to import.

    gradients = assembler.gradients(assembler.constraints.gap[chosen].tolist())
    gradients.data *= _per_length(assembler, still)[gradients.indices]
    gradients.data[abs(gradients.data) <= _zero_slope(assembler)] = 0.0
    return chosen[~solve_ties(gradients, thresholds.TIES_OF_JOINT).solved]


def _per_length(assembler: Assembler, still: Array | None) -> Floats:
    """Makes a slope by any freedom one by a length. It is zero for what is no freedom, or is ``still``."""
    scale = assembler.scale if still is None else assembler.scale * ~still
    return np.divide(1.0, scale, out=np.zeros_like(scale), where=scale > 0)


def _zero_slope(assembler: Assembler) -> float:
    return thresholds.ZERO_SLOPE / max(assembler.model.length_scale, 1.0)


def _gradients(assembler: Assembler, constraints: list[Constraint], still: Array | None) -> list[Equation]:
    """Each gap's gradient by the freedoms, taken as lengths, without the entries that are round-off."""
    channels = assembler.equations.channels
    differentiate(channels, channels.in_equations, False)
    slots = channels.unknown
    slopes = channels.gradient[:, 0] * _per_length(assembler, still)[slots]
    zero_slope = _zero_slope(assembler)

    gradients = []
    for constraint in constraints:
        low, high = channels.gradient_start[constraint.gap : constraint.gap + 2].tolist()
        gradient: Equation = defaultdict(float)
        for slot, slope in zip(slots[low:high].tolist(), slopes[low:high].tolist(), strict=True):
            gradient[slot] += slope
        least = max(thresholds.CANCELLED * max(map(abs, gradient.values()), default=0.0), zero_slope)
        gradients.append({slot: slope for slot, slope in gradient.items() if abs(slope) > least})
    return gradients


def mark_redundant(assembler: Assembler) -> None:
    """Find the dependencies in the active set, and give one constraint of each the equation that shares the load."""
    status = assembler.status
    constraints = assembler.model.constraints
    status[status == REDUNDANT] = CLOSED
    assembler.dependencies = dependencies(assembler, (status == CLOSED) & assembler.is_rigid)
    rows = []
    columns = []
    values = []
    for dependency in assembler.dependencies:
        status[dependency.redundant] = REDUNDANT
        redundant = constraints[dependency.redundant]
        for k, weight in dependency.weights.items():
            if rank(constraints[k]) == rank(redundant):
                flexibility = constraints[k].share / redundant.share if redundant.share else 1.0
                rows.append(redundant.force)
                columns.append(constraints[k].force)
                values.append(weight * flexibility)
    assembler.set_extra_entries("load sharing", (indices(rows), indices(columns), np.array(values)), LOAD_SHARING)


def parts_in(assembler: Assembler, dependency: Dependency) -> str:
    return listing(assembler.model.constraints[k].part for k in sorted(dependency.weights))


def refuse_locked(assembler: Assembler, kinds: tuple[int, ...] = (TWO_SIDED,)) -> None:
    """A member that may turn but not stretch can't bend between ends that constraints of these ``kinds`` hold apart."""
    model = assembler.model
    operations = model.graph.operations
    for dependency in assembler.dependencies:
        involved = [model.constraints[k] for k in dependency.weights]
        axes = [one.part for one in involved if one.share and one.gap in operations and operations[one.gap].varies]
        if axes and all(one.kind in kinds for one in involved):
            cause = "it can't stretch and its ends can't draw together, so with nonlinear=True it can't bend."
            raise ModelError(f"{listing(axes)}: {cause} Give it EA, or let one end slide freely.", argument="EA")


def review_sharing(assembler: Assembler, touching: Array) -> None:
    """Say where forces are not unique. One-sided constraints that could shift their load to each other are refused."""
    constraints = assembler.model.constraints
    active = assembler.active()
    found = assembler.dependencies
    if (touching & ~active).any():
        found = dependencies(assembler, (active | touching) & assembler.is_rigid)
    loaded = abs(assembler.forces()) > thresholds.TOUCHING * assembler.parameters.zero_force

    for dependency in found:
        last_rank = rank(constraints[dependency.redundant])
        if last_rank == ONE_SIDED:
            _refuse_shifting_load(assembler, dependency, loaded & (assembler.forces() > 0))
        elif last_rank == TWO_SIDED and len(dependency.weights) > 1:
            cause = "hold the same motion, so their forces are not unique, and are shared evenly here."
            warn(f"{parts_in(assembler, dependency)} {cause} Remove one of them, or make one elastic.")
        elif last_rank == HELD:
            held = {constraints[k].part for k in dependency.weights if constraints[k].held and loaded[k]}
            if len(held) > 1:
                cause = "are tied rigidly and held at both ends, so their forces are not unique."
                warn(f"{parts_in(assembler, dependency)} {cause} Take one out of hold, or make the tie elastic.")


def _refuse_shifting_load(assembler: Assembler, dependency: Dependency, loaded: Array) -> None:
    """The load can shift if all the legs on one side of the dependency have some to give up."""
    constraints = assembler.model.constraints
    legs = {k: weight for k, weight in dependency.weights.items() if constraints[k].kind == ONE_SIDED}
    for sign in (1, -1):
        relieved = [k for k, weight in legs.items() if sign * weight < 0]
        if 0 < len(relieved) < len(legs) and loaded[relieved].all():
            parts = listing(constraints[k].part for k in sorted(legs))
            cause = "are more than statics can determine: being rigid, they may share their load in any way."
            raise ModelError(f"{parts} {cause} Give them {constraints[dependency.redundant].remedy}.")
