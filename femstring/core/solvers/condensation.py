"""A model's constant linear terms, packed for the residual and for the tangent.

A stress σ = D B x may stay an unknown of its own, which is the mixed form, or be condensed into the stiffness BᵀDB.
Condensing makes a smaller system but loses digits, so it is done only where a time step's inertia hides that loss.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array
from femstring.core.engine.equations import (
    BY_DAMPING,
    BY_MASS,
    BY_MULTIPLIER,
    BY_STIFFNESS,
    BY_STRAIN,
    Diagonals,
    LinearTerms,
    StressSet,
)
from femstring.core.linalg.matrix import Entries, Fixed, element_entries, joined
from femstring.core.linalg.storage import compress, diagonal_runs
from femstring.core.model.model import Model
from femstring.core.model.physics import Strains

T = TypeVar("T")

NO_DIAGONALS = Diagonals(np.zeros((0, 3), np.int64), np.zeros(0))


def pack_linear_terms(model: Model, size: int, step: float | None) -> tuple[LinearTerms, Fixed]:
    """The terms, and their entries of the tangent. With no ``step``, every stress stays an unknown."""
    elements: dict[int, list[Entries]] = defaultdict(list)
    for alike in _grouped(model.matrices, lambda one: (one.term, one.slots.shape[1])):
        slots, values = (_stacked(arrays) for arrays in zip(*(one[1:] for one in alike), strict=True))
        elements[alike[0].term].append(element_entries(slots, values))
    constant = {term: _summed(size, listed) for term, listed in elements.items()}
    mass, damping, stiffness = (_diagonals(constant.get(term)) for term in (BY_MASS, BY_DAMPING, BY_STIFFNESS))
    tangent = defaultdict(list, {term: [_listed(summed)] for term, summed in constant.items()})

    weight = np.zeros(size)
    for loads in model.dead_loads:
        np.add.at(weight, loads.slots, loads.forces)

    rows, columns, values = joined(tangent.get(BY_MASS, []))
    masses = np.bincount(rows, values * (rows == columns), size)
    modulus = np.zeros(size)
    is_unknown = np.zeros(size, bool)
    fixed: Fixed = []
    strain_entries = []
    for strains in batched_strains(model):
        too_stiff = _too_stiff(strains, masses, step)
        modulus[strains.stresses] = strains.modulus
        is_unknown[strains.stresses] = too_stiff
        strain_entries.append(_strain_entries(strains))
        if too_stiff.any():
            fixed += _mixed(strains, too_stiff, strain_entries[-1])
        if not too_stiff.all():
            for term, entries in _condensed(strains, ~too_stiff):
                tangent[term].append(entries)
    for term, listed in tangent.items():
        is_summed = term in constant and len(listed) == 1
        fixed.append((term, listed[0] if is_summed else _listed(_summed(size, listed))))

    stress_sets = []
    for strains in model.strains:
        first = strains.stresses[0, 0]
        any_unknown = bool(is_unknown[first : first + strains.stresses.size].any())
        stress_sets.append(StressSet(first, strains.stresses.size, strains.retardation, any_unknown))

    terms = LinearTerms(
        mass=mass,
        damping=damping,
        stiffness=stiffness,
        strain=_diagonals(_summed(size, strain_entries) if strain_entries else None),
        stress_sets=StressSet.table(stress_sets),
        is_viscous=int(any(strains.retardation for strains in model.strains)),
        modulus=modulus,
        is_unknown=is_unknown,
        weight=weight,
    )
    return terms, fixed


def batched_strains(model: Model) -> list[Strains]:
    """Its strains, with all that are alike as one."""
    return list(map(_as_one, _grouped(model.strains, lambda one: (one.retardation, one.rows.shape[1:]))))


def _grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """A frame has thousands of small batches, which take far less time as a few large ones."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _stacked(arrays: Sequence[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)


def _as_one(alike: list[Strains]) -> Strains:
    return Strains(
        slots=_stacked([one.slots for one in alike]),
        rows=_stacked([one.rows for one in alike]),
        modulus=_stacked([one.modulus for one in alike]),
        retardation=alike[0].retardation,
        stresses=_stacked([one.stresses for one in alike]),
    )


def _too_stiff(strains: Strains, masses: Array, step: float | None) -> Array:
    """Which stresses must stay unknowns, judged by the highest frequency that each could give."""
    if not step:
        return np.ones(strains.modulus.shape, bool)
    mobility = 1 / (masses[strains.slots] + thresholds.TINY)
    omega_squared = strains.modulus * (strains.rows**2 * mobility[:, None]).sum(axis=2)
    return np.asarray(omega_squared * (step * (step + strains.retardation)) > thresholds.STIFFEST_CONDENSED)


def _strain_entries(strains: Strains) -> Entries:
    """B, with a row for each stress."""
    _, per_element, n = strains.rows.shape
    return strains.stresses.repeat(n), strains.slots.repeat(per_element, axis=0).ravel(), strains.rows.ravel()


def _mixed(strains: Strains, chosen: Array, strain: Entries) -> Fixed:
    """Bᵀσ in the freedoms' equations, and B x + τ B v - σ / D = 0 in those of the ``chosen`` stresses."""
    rows, columns, values = (array[chosen.repeat(strains.rows.shape[2])] for array in strain)
    stresses = strains.stresses[chosen]
    fixed: Fixed = [
        (BY_MULTIPLIER, (columns, rows, values)),
        (BY_MULTIPLIER, (stresses, stresses, -1 / strains.modulus[chosen])),
        (BY_STRAIN, (rows, columns, values)),
    ]
    if strains.retardation:
        fixed.append((BY_DAMPING, (rows, columns, values * strains.retardation)))
    return fixed


def _condensed(strains: Strains, chosen: Array) -> Fixed:
    """BᵀDB of the ``chosen`` stresses, and τ times that as damping."""
    stiffness = strains.rows.transpose(0, 2, 1) @ (strains.rows * (strains.modulus * chosen)[..., None])
    fixed: Fixed = [(BY_STIFFNESS, element_entries(strains.slots, stiffness))]
    if strains.retardation:
        fixed.append((BY_DAMPING, element_entries(strains.slots, stiffness * strains.retardation)))
    return fixed


def _summed(size: int, listed: list[Entries]) -> Entries:
    """Compressed rows: where each row starts, the columns and the values."""
    return compress(size, *joined(listed))


def _listed(compressed: Entries) -> Entries:
    start, columns, values = compressed
    rows = np.arange(len(start) - 1, dtype=np.uint32).repeat(start[1:] - start[:-1])
    return rows, columns, values


def _diagonals(compressed: Entries | None) -> Diagonals:
    if compressed is None:
        return NO_DIAGONALS
    segments, values = diagonal_runs(*compressed)
    return Diagonals(segments.copy(), values)
