"""A large frame in its usual form: rigid constraints are solved for their slaves, and stresses are condensed.

A frame in space has wide fronts, and in mixed form they hold its forces too. In this form it needs no pivoting, so one
factorization both counts eigenvalues and solves. That costs digits. See docs/theory/linear-algebra.md.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Sparse
from femstring.core.linalg.supernodal import SupernodalFactors
from femstring.core.linalg.ties import solve_ties


class Condensed(NamedTuple):
    """A ``matrix`` over freedoms and forces, and what is ``formed`` of it over the masters."""

    matrix: Sparse
    formed: Sparse
    spread: Sparse  # gives every freedom from the masters
    imposing: Sparse  # gives the slaves that meet the right sides of the rigid constraints
    stiffnesses: Floats  # the inverse of the diagonal, for each force that is not rigid; and zero for all else

    def formed_of(self, on_freedoms: Sparse) -> Sparse:
        """Another matrix over the masters."""
        return self.spread.T.tocsr() @ (on_freedoms @ self.spread)


def condense(matrix: Sparse, is_freedom: Array) -> Condensed | None:
    """None if forces act on each other, as a friction's do; or if the rigid constraints can't all be solved."""
    forces = np.flatnonzero(~is_freedom)
    diagonal = matrix.diagonal() * ~is_freedom
    if matrix[forces][:, forces].count_nonzero() > np.count_nonzero(diagonal):
        return None
    rigid = forces[diagonal[forces] == 0]
    gradients = matrix[rigid]
    skew = abs(gradients - matrix[:, rigid].T)
    if skew.nnz and (skew > thresholds.SKEW_OF_SYMMETRIC * abs(gradients)).nnz:
        return None
    ties = solve_ties(gradients, thresholds.TIES_OF_STOREY)
    masters = np.flatnonzero(is_freedom & ~ties.is_slave)
    if not (ties.solved.all() and len(masters)):
        return None

    spread = ties.spread[:, masters]
    stiffnesses = np.divide(1.0, diagonal, out=np.zeros(len(diagonal)), where=diagonal != 0)
    response = matrix @ spread
    if stiffnesses.any():
        response = response - matrix @ (sparse.diags_array(stiffnesses) @ response)
    imposing = sparse.csr_array((ties.inverse.data, rigid[ties.inverse.indices], ties.inverse.indptr), matrix.shape)
    return Condensed(matrix, spread.T.tocsr() @ response, spread, imposing, stiffnesses)


class CondensedFactors:
    """Those of a matrix, plus any ``inertia`` on its freedoms.

    ``negatives`` counts the negative pivots. It is None if one is round-off, and they can't be used then.
    """

    def __init__(self, condensed: Condensed, inertia: Sparse | None = None) -> None:
        self._condensed = condensed
        self._matrix = condensed.matrix if inertia is None else condensed.matrix + inertia
        self._gathering = condensed.spread.T.tocsr()
        self._reacting = condensed.imposing.T.tocsr()
        self.has_stresses = bool(condensed.stiffnesses.any())
        formed = condensed.formed if inertia is None else condensed.formed + condensed.formed_of(inertia)
        self.of_masters = SupernodalFactors(formed)
        pivots = self.of_masters.pivots
        is_clear = abs(pivots) > thresholds.LEAST_CONDENSED_PIVOT * abs(condensed.formed.diagonal())
        self.negatives = int((pivots < 0).sum()) if is_clear.all() else None

    def solve(self, loads: Floats) -> Floats:
        """A⁻¹ loads, for a vector or for columns."""
        answer = self._condensed.imposing @ loads
        unbalanced = self._after_stresses(answer, loads)
        answer += self._condensed.spread @ self.of_masters.solve(self._gathering @ unbalanced)
        answer += self._reacting @ self._after_stresses(answer, loads)
        return np.asarray(answer)

    def _after_stresses(self, answer: Floats, loads: Floats) -> Floats:
        """Bring the stresses in an ``answer`` up to date with its freedoms, and return what is left of the loads."""
        if self.has_stresses:
            answer += (self._condensed.stiffnesses * (loads - self._matrix @ answer).T).T
        return np.asarray(loads - self._matrix @ answer)

    def refined(self, loads: Floats) -> Floats:
        """`solve`, with one step of iterative refinement in mixed form."""
        answer = self.solve(loads)
        return answer + self.solve(loads - self._matrix @ answer)

    def are_accurate(self) -> bool:
        """After a pivot that is nearly round-off, refining a solution changes it by as much as it is."""
        if self.negatives is None:
            return False
        loads = np.random.default_rng(0).standard_normal(self._matrix.shape[0])
        answer = self.solve(loads)
        change = self.solve(loads - self._matrix @ answer)
        return bool(abs(change).max() < thresholds.REFINEMENT_OF_REGULAR * abs(answer).max())


class CondensedPencil:
    """K - σM, with its ``factors`` at the least ``shift`` that round-off allows, and no less than the ``floor``."""

    def __init__(self, stiffness: Condensed, mass: Sparse, floor: float) -> None:
        self._stiffness = stiffness
        self._mass = mass
        masses = stiffness.formed_of(mass).diagonal()
        self.massive_count = int((masses > 0).sum())
        highest = (stiffness.formed.diagonal()[masses > 0] / masses[masses > 0]).max(initial=0.0)
        self.shift = max(float(highest / thresholds.CONDENSED_IN_ROUGH_COUNT), floor)
        """Round-off blurs an eigenvalue by a thousandth of this, at most."""
        self.factors = CondensedFactors(stiffness, -self.shift * mass)

    def below(self, shift: float) -> int | None:
        """How many eigenvalues lie below ``shift``, given that none lies below its own; or None, if it can't tell."""
        return 0 if shift <= self.shift else CondensedFactors(self._stiffness, -shift * self._mass).negatives
