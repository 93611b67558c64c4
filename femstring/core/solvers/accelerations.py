"""The accelerations, the forces and the active set that go with the present positions and velocities."""

from __future__ import annotations

import math
from itertools import count

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array
from femstring.core.engine.equations import ACCELERATION, BACKWARD, CLOSED, FORWARD, OPEN
from femstring.core.errors import SolverError, listing
from femstring.core.solvers.active_set import Trial, find_active_set
from femstring.core.solvers.assembler import largest
from femstring.core.solvers.mass_matrix import MassMatrix
from femstring.core.solvers.massless import MasslessFriction, balance
from femstring.core.solvers.newton import Correction, newton
from femstring.core.solvers.projection import resting


def find_accelerations(mass: MassMatrix, friction: MasslessFriction) -> None:
    """Solve for them, and with them for the status of every constraint that is at its bound and at rest."""
    assembler = mass.assembler
    sliding = friction.sliding
    if sliding:
        _stick_if_turned(mass, sliding.constraints)
    undecided = _decide_by_motion(mass, left_out=sliding.constraints if sliding else None)

    def solve() -> Trial:
        return find_active_set(assembler, undecided, lambda: solve_accelerations(mass))

    trial = solve()
    if sliding:
        friction.settle(sliding)
        is_slack = ~assembler.is_rigid & (abs(assembler.forces()) <= thresholds.TOUCHING * trial.zero_force)
        trial = solve()
        # Artificial masses leave a trace of tension in a slack cord. Its geometric stiffness would seem to hold a body.
        assembler.x[assembler.constraints.force[is_slack]] = 0.0
        assembler.a[assembler.freedoms] -= mass.massless_share(assembler.a)[assembler.freedoms]
        assembler.update_channels()
    elif len(mass.massless):
        balance(mass)
        trial = solve()
    assembler.parameters.zero_force = thresholds.HYSTERESIS * trial.zero_force
    assembler.state.b[:] = assembler.a * (assembler.scale > 0)


def _stick_if_turned(mass: MassMatrix, among: Array) -> None:
    """The first guess for a friction that has no sense yet, or has just turned back, is that it sticks."""
    assembler = mass.assembler
    status = assembler.status
    rates = assembler.gap_rates()
    has_turned = ((status == FORWARD) & (rates < 0)) | ((status == BACKWARD) & (rates > 0))
    status[among & assembler.is_frictional & (has_turned | (status == OPEN))] = CLOSED


def _decide_by_motion(mass: MassMatrix, left_out: Array | None) -> Array:
    """Set each status that positions and velocities decide. Close the rest, and return which they are."""
    assembler = mass.assembler
    switching = assembler.is_one_sided | assembler.is_frictional
    if not assembler.has_active_set:
        return np.asarray(switching)
    if left_out is not None:
        switching &= ~left_out
    gaps = assembler.gaps()
    rates = assembler.gap_rates()
    undecided = assembler.is_rigid & resting(mass) & (assembler.touching() | assembler.is_frictional)
    stretched = ~assembler.is_rigid & (np.minimum(gaps, gaps + assembler.constraints.retardation * rates) >= 0)

    assembler.slide(switching & assembler.is_frictional, rates)
    assembler.status[switching & assembler.is_one_sided] = OPEN
    assembler.status[switching & (undecided | stretched)] = CLOSED
    assembler.grip_here(assembler.is_frictional)
    return np.asarray(switching & undecided)


def solve_accelerations(mass: MassMatrix) -> Trial:
    """The accelerations and forces, with the active set as it is."""
    assembler = mass.assembler
    model = assembler.model
    # Where the supports take every load, redundant ones disagree by the round-off of those loads alone.
    round_off_per_force = thresholds.ZERO_STRAIN / assembler.total_mass if assembler.dependencies else 0.0

    passes = count(1)

    def correct() -> Correction:
        is_second = next(passes) == 2  # That mostly only refines, and is the last, so the first's factors will do.
        if is_second and not assembler.is_frictional.any():
            assembler.assemble(ACCELERATION, tangent=False)
        else:
            mass.factor()
        change = assembler.solve(assembler.state.f)
        assembler.a[assembler.freedoms] += change[assembler.freedoms]
        assembler.x[assembler.multipliers] += change[assembler.multipliers]
        assembler.update_channels()
        size = assembler.length_of(assembler.a)
        tolerance = thresholds.ACCELERATION_TOLERANCE * size
        settled = largest(change[assembler.multipliers]) <= thresholds.ZERO_FORCE * assembler.force_scale()
        return Correction(assembler.length_of(change), tolerance, settled, thresholds.ACCELERATION_ROUND_OFF * size)

    # The equations are linear in what is sought but for the limits of friction, so further passes only refine.
    is_exact = assembler.is_linear and not model.starts_singular
    newton(correct, 1 if is_exact else thresholds.ACCELERATION_ITERATIONS)
    if not np.isfinite(assembler.a).all():
        parts = listing(assembler.movers(1.0 * ~np.isfinite(assembler.state.f)))
        cause = f"at t = {assembler.time:.6g} its forces are not finite."
        raise SolverError(f"{parts}: {cause} Check its properties and its place.")

    swing = assembler.length_of(assembler.v) ** 2 / model.length_scale
    typical = assembler.length_of(assembler.a) + math.hypot(*model.gravity) + swing
    return Trial(
        force=assembler.forces(),
        motion=assembler.gap_accelerations(),
        friction_limit=assembler.friction_limits(),
        zero_force=thresholds.ZERO_FORCE * assembler.force_scale(),
        zero_motion=thresholds.ZERO_MOTION * typical + round_off_per_force * assembler.force_scale() + thresholds.TINY,
    )
