"""The matrix [[M, Gᵀ], [G, 0]], with which a state is made consistent.

Positions, velocities and accelerations are all solved for with it, so each change is the least in the sense of
kinetic energy. Where that sense is not wanted, or there is no mass, the matrix is given artificial mass.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats
from femstring.core.description.space import SPACE
from femstring.core.engine.equations import ACCELERATION, CLOSED
from femstring.core.linalg.matrix import Entries, element_entries, indices, undetermined
from femstring.core.solvers.assembler import Assembler

Pairs: TypeAlias = Sequence[tuple[int, int]]  # of freedoms that have just met, and must be brought together


class MassMatrix:
    """``instant`` is a time far shorter than any that is resolved."""

    def __init__(self, assembler: Assembler, instant: float) -> None:
        self.assembler = assembler
        self.instant = instant
        self.massless: Array = indices([])  # one slot for each motion that had no mass when it was last factored

    def artificial(self, slots: Array, share: float | Floats) -> Floats:
        """Masses for some freedoms: ``share`` times that of the whole system."""
        return np.asarray(share * self.assembler.total_mass * self.assembler.scale[slots] ** 2)

    def _light(self, slots: Array) -> Floats:
        return self.artificial(slots, thresholds.LIGHT)

    def factor(self) -> None:
        """Assemble at the level of accelerations, and factor. Motions with no mass are given a little."""
        assembler = self.assembler
        assembler.weigh(M=1.0, strain=(thresholds.STRAIN_TIME * self.instant) ** 2)
        self.massless = assembler.factor_regularised(self._light, ACCELERATION)
        if len(self.massless) and assembler.model.dimensions == SPACE:
            # Only constraints that repeat each other can still lack a pivot. Any other is small, but true: it is that
            # of a twist with no inertia, or of a weld on one.
            repeating = {assembler.model.constraints[k].force for one in assembler.dependencies for k in one.weights}
            if not repeating.issuperset(undetermined(assembler.equations.matrix).tolist()):
                assembler.factor(zero_pivot=0.0)

    def least_change(self, misfits: Floats, momentum: Floats) -> Floats:
        """The change, with its multipliers, that cancels the closed rigid constraints' ``misfits`` and a momentum."""
        assembler = self.assembler
        residual = momentum.copy()
        residual[assembler.constraints.force] = misfits * (assembler.is_rigid & (assembler.status == CLOSED))
        self.factor()
        return assembler.solve(residual)

    def massless_share(self, change: Floats) -> Floats:
        """The motion without mass that agrees with ``change`` on the `massless` slots."""
        residual = np.zeros(self.assembler.size)
        residual[self.massless] = -self._light(self.massless) * change[self.massless]
        return self.assembler.solve(residual)

    @contextmanager
    def _with(self, entries: Entries) -> Iterator[None]:
        self.assembler.set_extra_entries("artificial mass", entries)
        try:
            yield
        finally:
            self.assembler.set_extra_entries("artificial mass")

    @contextmanager
    def heavier(self, shares: Floats) -> Iterator[None]:
        """Add ``shares`` of the whole mass to the freedoms, by slot, so that others move in their place."""
        slots = shares.nonzero()[0]
        with self._with((slots, slots, self.artificial(slots, shares[slots]))):
            yield

    @contextmanager
    def joining(self, pairs: Pairs) -> Iterator[None]:
        """Make the difference within each pair of freedoms very heavy, so that `pull_together` closes it."""
        difference = np.array([[1.0, -1.0], [-1.0, 1.0]])
        masses = np.multiply.outer([thresholds.HEAVY * self.assembler.total_mass for _ in pairs], difference)
        with self._with(element_entries(indices(pairs).reshape(-1, 2), masses)):
            yield

    def pull_together(self, values: Floats, pairs: Pairs) -> Floats:
        """The momentum, by slot, of the differences in ``values`` while `joining` the pairs."""
        momentum = np.zeros(self.assembler.size)
        for one, other in pairs:
            pull = thresholds.HEAVY * self.assembler.total_mass * (values[one] - values[other])
            momentum[one] += pull
            momentum[other] -= pull
        return momentum
