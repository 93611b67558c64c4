"""The Sturm sequence check: how many eigenvalues of K x = ω² M x lie below a shift σ.

They are the negative pivots of K - σM, less one for each multiplier.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints
from femstring.core.linalg.ldlt import NONE, Pattern, Undetermined
from femstring.core.linalg.matrix import Entries, indices
from femstring.core.linalg.merging import GROUND, Equality, Merger, as_equality


class SturmCount:
    """K and M are symmetric, with their entries listed row by row. The ``idle`` multipliers have none, and don't count.

    Freedoms that are equated are one unknown here, and those that are fixed are none. The highest eigenvalue is
    about ``typical``.
    """

    def __init__(
        self, stiffness: Entries, mass: Entries, is_freedom: Array, idle: Ints, typical: float, merger: Merger
    ) -> None:
        self._typical = typical
        self._rough_counts: dict[float, int] = {}
        size = len(is_freedom)
        is_kept = merger.master == np.arange(size)
        is_kept[idle] = False
        self._unknowns = is_kept.nonzero()[0]
        self._multipliers = int((is_kept & ~is_freedom).sum())
        place = np.where(merger.master == GROUND, GROUND, np.cumsum(is_kept)[merger.master] - 1)

        mass_rows, mass_columns, masses = _merged(*mass, place, merger.sign)
        rows, columns, values = _merged(*stiffness, place, merger.sign)
        self._pattern = Pattern(np.append(mass_rows, rows), np.append(mass_columns, columns), len(self._unknowns))
        self._mass = self._pattern.gather(masses)
        self._stiffness = self._pattern.gather(values, len(masses))

    def below(self, shift: float) -> int:
        """It raises `Undetermined` if some motion has neither mass nor stiffness.

        A band is counted in mixed form throughout. A frame can't be, since the stresses in each of its closed loops
        would have no pivot until the very end. So there a stiffness is formed wherever the inertia σM hides its
        round-off. A small shift hides little, but a rough count at a larger one mostly shows that nothing lies below.
        """
        if self._pattern.is_band:
            return self._count(shift, 1.0)
        if shift * thresholds.CONDENSED_IN_COUNT < self._typical:
            larger = max(2 * shift, self._typical * thresholds.LEAST_ROUGH_SHIFT)
            if larger not in self._rough_counts:
                self._rough_counts[larger] = self._count(larger, thresholds.CONDENSED_IN_ROUGH_COUNT)
            if self._rough_counts[larger] == 0:
                return 0
        return self._count(shift, thresholds.CONDENSED_IN_COUNT)

    def _count(self, shift: float, condensed: float) -> int:
        """The scaling takes the inertia as ``condensed`` times itself, so a stiffness up to that is a stable pivot."""
        for nudged in (shift, shift * (1 + thresholds.OFF_EIGENVALUE)):
            inertial = nudged * self._mass
            sizes = abs(self._stiffness) + condensed * abs(inertial)
            found = self._pattern.inertia(self._stiffness - inertial, sizes)
            if found.singular == NONE:
                return found.negatives - self._multipliers
        raise Undetermined(int(self._unknowns[found.singular]))


def equalities_in(stiffness: Entries, is_freedom: Array) -> Iterator[Equality]:
    """The multipliers' rows that have no compliance, and only equate two freedoms or fix one."""
    rows, columns, values = stiffness
    counts = np.bincount(rows, minlength=len(is_freedom))
    ends = np.cumsum(counts)
    is_candidate = ~is_freedom & (counts <= 2)
    is_candidate[rows[~is_freedom[columns]]] = False
    for row in is_candidate.nonzero()[0].tolist():
        entries = slice(ends[row] - counts[row], ends[row])
        if equality := as_equality(row, columns[entries].tolist(), values[entries].tolist()):
            yield equality


def _merged(rows: Array, columns: Array, values: Floats, place: Ints, sign: Floats) -> Entries:
    """The entries of Tᵀ A T, where T gives every unknown from the masters."""
    new_rows, new_columns = place[rows], place[columns]
    kept = (new_rows != GROUND) & (new_columns != GROUND)
    return indices(new_rows[kept]), indices(new_columns[kept]), (values * sign[rows] * sign[columns])[kept]
