"""The pencil K - σM, in mixed form.

The unknowns are freedoms and multipliers, with K = [[K0, Gᵀ], [G, -C]] for a compliance C, and M zero in the
multipliers' rows. The stiffness K0 + Gᵀ C⁻¹ G is never formed, since for a beam its condition grows as n⁴.
"""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np
from scipy import sparse

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints, Sparse
from femstring.core.linalg.condensed import CondensedPencil, condense
from femstring.core.linalg.factoring import Factors, Sums
from femstring.core.linalg.matrix import Entries
from femstring.core.linalg.merging import merge
from femstring.core.linalg.ordering import band_order, graph_of
from femstring.core.linalg.sturm import SturmCount, equalities_in


class Pencil:
    """K - σM, for counting its eigenvalues and for solving with it.

    A multiplier whose row was replaced by one in the multipliers alone (an open or a redundant constraint) does no
    work, so it takes no part in a count or in an energy.
    """

    def __init__(self, stiffness: Sparse, mass: Sparse, is_freedom: Array) -> None:
        self.stiffness = sparse.csr_array(stiffness, dtype=float)
        self.mass = sparse.csr_array(mass, dtype=float)
        self.is_freedom = np.asarray(is_freedom, dtype=bool)
        size = len(self.is_freedom)
        working, idle = _without_idle(_entries(self.stiffness), self.is_freedom)
        rows, columns, values = working

        on_freedom = self.is_freedom[rows]
        is_alike = on_freedom == self.is_freedom[columns]
        energies = np.where(on_freedom, values, -values)[is_alike]
        self.energy = sparse.csr_array((energies, (rows[is_alike], columns[is_alike])), shape=(size, size))
        """[[K0, 0], [0, C]]: a solution's stiffness energy is its quadratic form, and suffers no cancellation."""

        # The size of each freedom's stiffness: directly in K0, and through the compliances.
        compliance = np.abs(self.energy.diagonal())[columns]
        is_compliant = on_freedom & ~is_alike & (compliance > 0)
        direct = np.bincount(rows[is_alike], np.abs(energies), size) * self.is_freedom
        through = np.bincount(rows[is_compliant], values[is_compliant] ** 2 / compliance[is_compliant], size)
        whole = direct + through
        masses = self.mass.diagonal()
        usual_mass = float(np.median(masses[masses > 0])) if (masses > 0).any() else 0.0
        masses = np.where(masses > thresholds.NO_MASS * usual_mass, masses, 0.0)
        self.massive = np.flatnonzero(masses)
        """The unknowns that have mass."""
        self.typical = float(np.median(whole[self.massive] / masses[self.massive])) if len(self.massive) else 0.0
        """About the highest eigenvalue, if the freedoms are alike."""

        masses = np.where(masses > 0, masses, masses.sum() or 1.0)
        highest = float(whole.max(initial=0.0) / masses.min(initial=math.inf))
        self.ceiling = thresholds.BEYOND_EIGENVALUES * highest or 1.0
        """An eigenvalue above this belongs to the round-off of a mass that is zero."""
        if not math.isfinite(self.ceiling):
            raise OverflowError("stiffness over mass is beyond the range of floating-point numbers")
        masses = np.where(masses > thresholds.TRACE_OF_MASS * usual_mass, masses, masses.sum())
        squares = through / masses
        most = thresholds.UNEQUAL_IN_MODES * squares.min(initial=math.inf, where=squares > 0)
        self._is_unequal = bool((squares > most).any())
        self.floor = _floor(direct / masses, np.minimum(squares, most))
        """An eigenvalue below this may belong to the round-off of a stiffness that is zero."""
        self._working = working
        self._idle = idle
        self._counts: dict[float, int] = {}

    @cached_property
    def _sturm(self) -> SturmCount:
        merger = merge(len(self.is_freedom), equalities_in(self._working, self.is_freedom))
        return SturmCount(self._working, _entries(self.mass), self.is_freedom, self._idle, self.typical, merger)

    @cached_property
    def condensed(self) -> CondensedPencil | None:
        """That of a large frame, if its eigenvalues are all above the least shift of that form."""
        if len(self.is_freedom) < thresholds.LARGE_FRAME or len(self._idle) or self._is_unequal:
            return None
        rows, columns, _ = self._working
        bands = band_order(graph_of(len(self.is_freedom), rows, columns))
        if bands.is_wide.sum() < thresholds.LARGE_FRAME or bands.is_hub.any():
            return None
        stiffness = condense(self.stiffness, self.is_freedom)
        if stiffness is None or (stiffness.stiffnesses > 0).any():
            return None
        pencil = CondensedPencil(stiffness, self.mass, self.floor)
        return pencil if pencil.factors.negatives == 0 else None

    def below(self, shift: float) -> int:
        """How many eigenvalues lie below ``shift``."""
        if shift not in self._counts:
            count = self.condensed.below(shift) if self.condensed else None
            self._counts[shift] = self._sturm.below(shift) if count is None else count
        return self._counts[shift]

    def round_off_strain_energy(self, vectors: Floats) -> Floats:
        """For each column, a bound on the energy in those strains that are nothing beside their own terms.

        It is what `floor` leaves out, so it is zero unless some elements are far stiffer than others.
        """
        if not self._is_unequal:
            return np.zeros(vectors.shape[1])
        compliance = self.energy.diagonal() * ~self.is_freedom
        stressed = compliance.nonzero()[0]
        stresses = vectors[stressed]
        strains = compliance[stressed, None] * stresses
        terms = abs(self.stiffness[stressed]) @ np.abs(vectors)
        is_round_off = np.abs(strains) < thresholds.ROUND_OFF_STRAIN * terms
        return np.asarray(2 * (strains * stresses * is_round_off).sum(axis=0))  # Twice, to be clearly above it.

    def factors(self, shift: float) -> Factors:
        """The factors of K - σM."""
        return self._sums.factors(1.0, -shift)

    @cached_property
    def _sums(self) -> Sums:
        return Sums([self.stiffness, self.mass])


def _entries(matrix: Sparse) -> Entries:
    """Those that are not zero, row by row."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    is_filled = matrix.data != 0
    return rows[is_filled], matrix.indices[is_filled].astype(np.int64), matrix.data[is_filled]


def _without_idle(stiffness: Entries, is_freedom: Array) -> tuple[Entries, Ints]:
    """The entries without those of the multipliers that do no work, and those multipliers.

    One that neither acts on a freedom nor feels any still works, if it is coupled to one that does.
    """
    rows, columns, values = stiffness

    def among(unknowns: Array) -> Array:
        return np.bincount(unknowns, minlength=len(is_freedom)) > 0

    feels = is_freedom | among(rows[is_freedom[columns]])
    if feels.all():
        return stiffness, np.zeros(0, np.int64)
    acts = among(columns[is_freedom[rows]])
    is_idle = ~feels & (acts | ~among(rows[feels[columns]]))
    is_kept = ~is_idle[rows] & ~is_idle[columns]
    return (rows[is_kept], columns[is_kept], values[is_kept]), is_idle.nonzero()[0]


def _floor(direct: Floats, through: Floats) -> float:
    """From each freedom's stiffness over its mass.

    Round-off in K0 gives a free motion an energy in proportion. Round-off in G gives it a strain, whose energy goes
    with the square of that. A very stiff element mostly passes such a strain on to softer ones.
    """
    round_off = thresholds.ZERO_STRAIN * direct + thresholds.ZERO_STRAIN**2 * through
    return float(round_off.max(initial=0.0)) or thresholds.ZERO_STRAIN**2
