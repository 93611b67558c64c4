"""The condensed factors of a large frame, which stand in for the engine's own LU wherever they can."""

from __future__ import annotations

import math
import weakref
from typing import Protocol

import numpy as np
from scipy import sparse

from femstring.core import thresholds
from femstring.core.arrays import Array, Sparse
from femstring.core.engine.equations import Equations
from femstring.core.linalg.condensed import CondensedFactors, condense
from femstring.core.linalg.matrix import FACTOR, Entries, entries, hand_over


class Holder(Protocol):
    """What owns the stand-in. It may replace its equations by others with more room."""

    equations: Equations


class StandIn:
    """The engine calls it: see `Matrix.stand_in`.

    It names no unknown that lacks a pivot. If its factors are not accurate it declines, and the engine's LU does that.
    """

    def __init__(self, holder: Holder) -> None:
        self._holder = weakref.proxy(holder)  # With no cycle, the factors are freed as soon as the holder is.
        self._factors: CondensedFactors | None = None
        self._factored: Entries | None = None  # the entries that those are of
        self._serves_steps = True  # until any factors have proved cheap, or those of a step have failed

    def __call__(self, request: int) -> float:
        equations: Equations = self._holder.equations
        if request == FACTOR:
            self._factor(equations)
        else:
            self._solve(equations)
        return 0.0

    def free(self) -> None:
        """Give back the memory of the factors."""
        self._factors = self._factored = None
        self._holder.equations.matrix.progress.is_handed_over = False

    def _factor(self, equations: Equations) -> None:
        """In a time step the engine redoes only what has changed, which is the quicker unless the fronts are wide."""
        matrix = equations.matrix
        matrix.progress.is_handed_over = False
        if equations.parameters.is_stepping and not self._serves_steps:
            return
        listed = entries(matrix, equations.weights)
        if self._factored is None or not all(map(np.array_equal, listed, self._factored)):
            self._factors = None
            self._factors = _accurate_factors(_by_place(equations, listed), equations.scale[matrix.order] > 0)
            self._factored = listed[0].copy(), listed[1].copy(), listed[2]
        if self._factors is not None:
            self._serves_steps = self._factors.of_masters.operations > thresholds.DEAR_FACTORS
            hand_over(matrix)
        elif equations.parameters.is_stepping:  # The next step would fare no better.
            self._serves_steps = False

    def _solve(self, equations: Equations) -> None:
        """A linear step solves only once. It keeps just those stresses whose condensing costs digits, so it refines."""
        factors = self._factors
        assert factors is not None
        solve = factors.refined if factors.has_stresses and equations.parameters.is_stepping else factors.solve
        work = equations.matrix.work
        work[:] = solve(work) if np.isfinite(work).all() else math.nan


def _by_place(equations: Equations, listed: Entries) -> Sparse:
    rows, columns, values = listed
    rank = equations.matrix.rank
    size = len(equations.matrix.order)
    kept = values != 0
    return sparse.csr_array((values[kept], (rank[rows[kept]], rank[columns[kept]])), (size, size))


def _accurate_factors(tangent: Sparse, is_freedom: Array) -> CondensedFactors | None:
    condensed = condense(tangent, is_freedom) if np.isfinite(tangent.data).all() else None
    factors = None if condensed is None else CondensedFactors(condensed)
    return factors if factors is not None and factors.are_accurate() else None
