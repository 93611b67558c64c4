"""The lowest eigenvalues of K x = ω² M x, for a `Pencil`: by shift-and-invert Lanczos, checked by a Sturm count."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Sparse
from femstring.core.errors import SolverError
from femstring.core.linalg.condensed import CondensedFactors
from femstring.core.linalg.factoring import Factors
from femstring.core.linalg.pencil import Pencil


class MasslessInstability(ArithmeticError):
    """Freedoms without mass have a negative stiffness, so that an eigenvalue is minus infinity."""


class Slice(NamedTuple):
    """One run of Lanczos: its shift, how many eigenvalues it seeks, and the size of its basis."""

    shift: float
    sought: int
    basis: int


def lowest(stiffness: Sparse, mass: Sparse, is_freedom: Array, count: int) -> tuple[Floats, Floats]:
    """The ``count`` lowest ω², ascending, and their vectors over all the unknowns as columns, with unit modal mass.

    There are fewer if the system has fewer. An unstable mode has a negative ω², and a free one exactly zero.
    It raises `Undetermined` for a motion with neither mass nor stiffness, and `MasslessInstability`.
    """
    return lowest_of(Pencil(stiffness, mass, is_freedom), count)


def lowest_of(pencil: Pencil, count: int) -> tuple[Floats, Floats]:
    """`lowest`, for a pencil that is at hand."""
    if (condensed := pencil.condensed) and _ample_basis(count) + count < condensed.massive_count:
        vectors = _lanczos(pencil, condensed.factors, condensed.shift, count, condensed.massive_count)
        return _polish(pencil, condensed.factors, condensed.shift, vectors)
    free_or_unstable = pencil.below(pencil.floor)
    if free_or_unstable > 0 and pencil.below(-pencil.ceiling) > 0:
        raise MasslessInstability
    total = min(pencil.below(pencil.ceiling), len(pencil.massive))
    if min(count, total) <= 0:
        return np.zeros(0), np.zeros((len(pencil.is_freedom), 0))
    wanted = min(total, max(count, free_or_unstable + 1))
    shift = _shift(pencil, wanted)
    factors = pencil.factors(shift)
    if len(pencil.massive) <= thresholds.DENSE_IS_QUICKER or total < wanted + _ample_basis(wanted):
        vectors = _dense(pencil, factors, wanted)
    else:
        vectors = _lanczos(pencil, factors, shift, wanted, total)
    values, vectors = _polish(pencil, factors, shift, vectors)
    return values[:count], vectors[:, :count]


def with_signs(vectors: Array, weights: Floats) -> Array:
    """The columns, each turned so that the first of its heaviest entries is real and positive."""
    sizes = np.abs(vectors) * np.sqrt(np.abs(weights))[:, None]
    first_heavy = np.argmax(sizes >= thresholds.AMONG_HEAVIEST * sizes.max(axis=0), axis=0)
    leading = vectors[first_heavy, np.arange(vectors.shape[1])]
    return np.asarray(vectors * np.conj(np.sign(np.where(leading == 0, 1, leading))))


# The shift


def _shift(pencil: Pencil, wanted: int) -> float:
    """A shift below every eigenvalue, and small beside the highest one wanted, but not so small as to drown it."""
    free_or_unstable = pencil.below(pencil.floor)
    if free_or_unstable < wanted:
        shift = -max(thresholds.SHIFT * _just_below(pencil, wanted), pencil.floor)
    else:
        shift = -thresholds.SHIFT_IF_ALL_FREE * pencil.ceiling
    while free_or_unstable > 0 and pencil.below(shift / 2) > 0:
        shift *= thresholds.SHIFT_GROWTH
    return shift


def _just_below(pencil: Pencil, number: int) -> float:
    """The lower end of a bracket round the eigenvalue of this number, by bisection of its logarithm."""
    low = pencil.floor
    high = pencil.ceiling
    in_a_beam = thresholds.BEAM_EIGENVALUES * pencil.typical * (number / len(pencil.massive)) ** 4
    reach = math.sqrt(thresholds.EIGENVALUE_BRACKET) / thresholds.OFF_ROUND_NUMBERS
    guesses = [in_a_beam * reach, in_a_beam / reach]
    while high > thresholds.EIGENVALUE_BRACKET * low:
        trial = guesses.pop() if guesses else low
        if not low < trial < high:
            trial = thresholds.OFF_ROUND_NUMBERS * math.sqrt(low) * math.sqrt(high)
        if pencil.below(trial) >= number:
            high = trial
        else:
            low = trial
    return low


# The vectors


def _loads(pencil: Pencil, on_masses: Floats) -> Floats:
    loads = np.zeros((len(pencil.is_freedom), *on_masses.shape[1:]))
    loads[pencil.massive] = on_masses
    return loads


def _dense(pencil: Pencil, factors: Factors | CondensedFactors, wanted: int) -> Floats:
    """With M = L Lᵀ, the largest eigenvalues of Lᵀ (K - σM)⁻¹ L are the 1 / (ω² - σ) that are wanted."""
    root = _cholesky(pencil.mass[pencil.massive][:, pencil.massive].toarray())
    rank = root.shape[1]
    responses = factors.solve(_loads(pencil, root))
    flexibility = root.T @ responses[pencil.massive]
    _, mixes = linalg.eigh(flexibility + flexibility.T, subset_by_index=(max(rank - wanted, 0), rank - 1))
    return np.asarray(responses @ mixes[:, ::-1])


def _cholesky(mass: Floats) -> Floats:
    """L, with as many columns as M has rank."""
    scales = np.sqrt(mass.diagonal())
    packed, order, rank, _ = linalg.lapack.dpstrf(mass / np.outer(scales, scales), tol=thresholds.ZERO_MASS, lower=1)
    root = np.empty((len(scales), rank))
    root[order - 1] = np.tril(packed)[:, :rank]
    return np.asarray(root * scales[:, None])


def _ample_basis(count: int) -> int:
    return 2 * count + thresholds.SPARE_VECTORS_IF_CROWDED


def _lanczos(pencil: Pencil, factors: Factors | CondensedFactors, shift: float, wanted: int, total: int) -> Floats:
    """Shift-and-invert Lanczos, repeated beside the modes found until the count confirms that none is missing.

    It stalls where eigenvalues crowd, as a rail's do on its foundation. The shift is then moved up among them.
    """
    size = len(pencil.massive)
    mass = pencil.mass[pencil.massive][:, pencil.massive]
    values = np.zeros(0)
    found = np.zeros((size, 0))
    shifted = factors

    def deflated_solve(load: Floats) -> Floats:
        response = shifted.solve(_loads(pencil, load))[pencil.massive]
        return response - found @ (found.T @ (mass @ response)) if len(values) else response

    inverse = LinearOperator((size, size), deflated_solve, dtype=float)
    random = np.random.default_rng(0)
    missing = wanted
    checked_up_to = math.inf
    is_crowded = False
    while missing > 0:
        if is_crowded:
            run = _slice(pencil, shift, values, missing)
            shifted = pencil.factors(run.shift)
        else:
            run = Slice(shift, missing, 2 * missing + max(thresholds.SPARE_VECTORS, thresholds.LEAST_SPARE - missing))
        try:
            more, shapes = eigsh(
                inverse,
                run.sought,
                mass,
                run.shift,
                OPinv=inverse,
                v0=random.standard_normal(size),
                ncv=min(run.basis, total - len(values)),
                tol=thresholds.LANCZOS_TOLERANCE,
                maxiter=thresholds.LANCZOS_RESTARTS_IF_CROWDED if is_crowded else thresholds.LANCZOS_RESTARTS,
            )
        except ArpackError:
            if not is_crowded:
                is_crowded = True
                continue
            if size > thresholds.LARGEST_DENSE:
                raise SolverError("The eigenvalues are too crowded to converge. Ask for more modes.") from None
            return _dense(pencil, factors, wanted)
        if more.min() > checked_up_to:  # None was missing: the count was off by round-off.
            break

        values = np.append(values, more)
        kept = np.argsort(values)[:wanted]
        values = values[kept]
        found = np.hstack([found, shapes])[:, kept]
        missing = wanted - len(values)
        if not missing:
            checked_up_to = values[-1] - thresholds.SAME_EIGENVALUE * (values[-1] - shift)
            missing = min(pencil.below(checked_up_to) - int((values < checked_up_to).sum()), wanted)
    return _loads(pencil, found)


def _slice(pencil: Pencil, shift: float, known: Floats, missing: int) -> Slice:
    """Spectrum slicing: a run from so near the lowest eigenvalue not ``known`` that few others are about as near."""

    def unknown_below(value: float) -> int:
        found = known < value + thresholds.NARROWEST_SLICE * (value - shift)
        return pencil.below(min(value, pencil.ceiling)) - int(found.sum())

    low = shift / 2
    high = pencil.ceiling
    few = _ample_basis(missing)

    def within(widths: float) -> int:
        return unknown_below(low + widths * (high - low))

    def is_narrow_enough() -> bool:
        if high - low > low - shift:
            return False
        return high - low <= thresholds.NARROWEST_SLICE * (high - shift) or within(thresholds.SLICE_RIVALS) <= few

    while not is_narrow_enough():
        middle = shift + math.sqrt((low - shift) * (high - shift))
        if unknown_below(middle) > 0:
            high = middle
        else:
            low = middle
    count = min(max(within(thresholds.SLICE_SOUGHT), 1), missing)
    rivals = max(min(within(thresholds.SLICE_RIVALS), few), count)
    basis = rivals + count + thresholds.SPARE_VECTORS_IF_CROWDED
    return Slice(low - thresholds.SLICE_STANDOFF * (high - low), count, basis)


# The values


def _quadratic_forms(matrix: Sparse, vectors: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", vectors, matrix @ vectors))


def _polish(
    pencil: Pencil, factors: Factors | CondensedFactors, shift: float, vectors: Floats
) -> tuple[Floats, Floats]:
    """Fill in the multipliers by one more solve, and take each ω² from its energy, which keeps a small one exact."""
    vectors = factors.refined(pencil.mass @ vectors)
    vectors /= np.sqrt(_quadratic_forms(pencil.mass, vectors))
    upper = linalg.cholesky(vectors.T @ (pencil.mass @ vectors))  # The solve magnifies any trace of a lower mode.
    vectors = vectors @ linalg.inv(upper)
    values = _quadratic_forms(pencil.energy, vectors)

    for share in thresholds.FAR_BELOW_SHIFT:  # Such modes were told apart poorly, so Rayleigh-Ritz does it again.
        is_low = np.abs(values) < share * abs(shift)
        if is_low.sum() > 1:
            low = vectors[:, is_low]
            _, mixes = linalg.eigh(low.T @ (pencil.energy @ low))
            vectors[:, is_low] = low @ mixes
            values[is_low] = _quadratic_forms(pencil.energy, vectors[:, is_low])

    values[np.abs(values) <= _round_off(pencil, shift, values, vectors)] = 0.0
    order = np.argsort(values, kind="stable")
    return values[order], with_signs(vectors[:, order], pencil.mass.diagonal())


def _round_off(pencil: Pencil, shift: float, values: Floats, vectors: Floats) -> Floats:
    """What each mode's ω² could come to if it were free."""
    terms = _quadratic_forms(abs(pencil.energy), np.abs(vectors))
    of_sum = np.where(values < 0, thresholds.NEUTRAL_ENERGY, thresholds.ROUND_OFF) * terms
    of_solve = thresholds.ZERO_BESIDE_SHIFT * abs(shift)
    return np.asarray(of_sum + of_solve + pencil.round_off_strain_energy(vectors))
