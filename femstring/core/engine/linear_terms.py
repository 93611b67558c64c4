"""The forces and energies of the constant linear terms.

Bending goes through the strains, as Bᵀ (D (B x)), and never through a formed stiffness, which would lose n⁴ in
round-off. The residual's slots of the stresses serve as room for the strains.
"""

from femstring.core.arrays import Floats
from femstring.core.engine.equations import Diagonals, Equations, LinearTerms, SlotRange, StressSet
from femstring.core.engine.state import State
from femstring.core.jit.calls import vector
from femstring.core.jit.compiling import hot, inner, summing


@inner
def _add_product(matrix: Diagonals, x: Floats, f: Floats, transposed: bool) -> None:
    """f += A x, or Aᵀ x."""
    at = 0
    for k in range(len(matrix.segments)):
        row = matrix.segments[k, 1 if transposed else 0]
        column = matrix.segments[k, 0 if transposed else 1]
        length = matrix.segments[k, 2]
        target = vector(f, row, length)
        source = vector(x, column, length)
        value = vector(matrix.value, at, length)
        for i in range(length):
            target[i] += value[i] * source[i]
        at += length


@summing
def _quadratic_form(matrix: Diagonals, x: Floats) -> float:
    """xᵀ A x for a symmetric A, from its upper triangle."""
    at = 0
    form = 0.0
    for k in range(len(matrix.segments)):
        row = matrix.segments[k, 0]
        column = matrix.segments[k, 1]
        length = matrix.segments[k, 2]
        if row <= column:
            left = vector(x, row, length)
            right = vector(x, column, length)
            value = vector(matrix.value, at, length)
            total = 0.0
            for i in range(length):
                total += value[i] * left[i] * right[i]
            form += total if row == column else 2.0 * total
        at += length
    return form


@inner
def _set_strains(terms: LinearTerms, values: Floats, f: Floats) -> None:
    """Put B · ``values`` in the stresses' slots of ``f``."""
    for k in range(len(terms.stress_sets)):
        stresses: StressSet = terms.stress_sets[k]
        strain = vector(f, stresses.first, stresses.count)
        for i in range(len(strain)):
            strain[i] = 0.0
    _add_product(terms.strain, values, f, False)


@inner
def _set_viscous_strains(terms: LinearTerms, state: State) -> None:
    """Put B x + τ B v in the stresses' slots of the residual."""
    _set_strains(terms, state.v, state.f)
    for k in range(len(terms.stress_sets)):
        stresses: StressSet = terms.stress_sets[k]
        strain = vector(state.f, stresses.first, stresses.count)
        retardation = stresses.retardation
        for i in range(len(strain)):
            strain[i] *= retardation
    _add_product(terms.strain, state.x, state.f, False)


@inner
def apply_linear_terms(terms: LinearTerms, state: State, with_inertia: bool) -> None:
    if with_inertia:
        _add_product(terms.mass, state.a, state.f, False)
    _add_product(terms.damping, state.v, state.f, False)
    _add_product(terms.stiffness, state.x, state.f, False)
    if not len(terms.stress_sets):
        return
    if terms.is_viscous:
        _set_viscous_strains(terms, state)
    else:
        _set_strains(terms, state.x, state.f)

    for k in range(len(terms.stress_sets)):
        stresses: StressSet = terms.stress_sets[k]
        stress = vector(state.x, stresses.first, stresses.count)
        strain = vector(state.f, stresses.first, stresses.count)
        modulus = vector(terms.modulus, stresses.first, stresses.count)
        if stresses.any_unknown:
            for i in range(len(stress)):
                if not terms.is_unknown[stresses.first + i]:
                    stress[i] = modulus[i] * strain[i]
                strain[i] -= stress[i] / modulus[i]  # What is left is the residual of the stress's own equation.
        else:
            for i in range(len(stress)):
                stress[i] = modulus[i] * strain[i]
    _add_product(terms.strain, state.x, state.f, True)


@summing
def _viscous_power(terms: LinearTerms, state: State) -> float:
    """The power that the strains dissipate. It leaves their rates in the residual."""
    _set_strains(terms, state.v, state.f)
    power = 0.0
    for k in range(len(terms.stress_sets)):
        stresses: StressSet = terms.stress_sets[k]
        rate = vector(state.f, stresses.first, stresses.count)
        modulus = vector(terms.modulus, stresses.first, stresses.count)
        retardation = stresses.retardation
        for i in range(len(rate)):
            power += retardation * modulus[i] * rate[i] * rate[i]
    return power


@summing
def _mixed_strain_energy(terms: LinearTerms, state: State, stresses: StressSet) -> float:
    """That of the stresses that are unknowns. The others are set to their viscous share."""
    stress = vector(state.x, stresses.first, stresses.count)
    rate = vector(state.f, stresses.first, stresses.count)
    modulus = vector(terms.modulus, stresses.first, stresses.count)
    retardation = stresses.retardation
    energy = 0.0
    for i in range(len(stress)):
        viscous = retardation * modulus[i] * rate[i] if retardation else 0.0
        if terms.is_unknown[stresses.first + i]:
            energy += 0.5 * (stress[i] - viscous) * (stress[i] - viscous) / modulus[i]
        else:
            stress[i] = viscous
    return energy


@summing
def _strain_energy(terms: LinearTerms, state: State) -> float:
    """It also brings the condensed stresses up to date. Where there is damping, `_viscous_power` must come first."""
    energy = 0.0
    for k in range(len(terms.stress_sets)):
        stresses: StressSet = terms.stress_sets[k]
        if stresses.any_unknown or stresses.retardation:
            energy += _mixed_strain_energy(terms, state, stresses)

    _set_strains(terms, state.x, state.f)
    for k in range(len(terms.stress_sets)):  # The elastic share of those that are condensed
        stresses = terms.stress_sets[k]
        stress = vector(state.x, stresses.first, stresses.count)
        strain = vector(state.f, stresses.first, stresses.count)
        modulus = vector(terms.modulus, stresses.first, stresses.count)
        if stresses.any_unknown:
            for i in range(len(stress)):
                if terms.is_unknown[stresses.first + i]:
                    strain[i] = 0.0
        has_other_share = stresses.any_unknown != 0 or stresses.retardation != 0.0
        for i in range(len(stress)):
            elastic = modulus[i] * strain[i]
            stress[i] = stress[i] + elastic if has_other_share else elastic
            energy += 0.5 * elastic * strain[i]
    return energy


@summing
def _work_of_weight(equations: Equations) -> float:
    work = 0.0
    for k in range(len(equations.ranges)):
        slots: SlotRange = equations.ranges[k]
        x = vector(equations.state.x, slots.first, slots.count)
        weight = vector(equations.linear_terms.weight, slots.first, slots.count)
        for i in range(len(x)):
            work += weight[i] * x[i]
    return work


@hot
def add_linear_energies(equations: Equations, stored_too: bool) -> None:
    """Add the power that the linear terms dissipate to the account, and if asked the energy that they hold."""
    terms = equations.linear_terms
    state = equations.state
    energies = state.energies
    energies.dissipated_power += _quadratic_form(terms.damping, state.v)
    if terms.is_viscous:
        energies.dissipated_power += _viscous_power(terms, state)
    if stored_too:
        elastic = 0.5 * _quadratic_form(terms.stiffness, state.x)
        if len(terms.stress_sets):
            elastic += _strain_energy(terms, state)
        energies.potential += elastic - _work_of_weight(equations)
        energies.kinetic += 0.5 * _quadratic_form(terms.mass, state.v)
