"""Scaling and inertia of a sparse symmetric matrix that is not definite.

By Sylvester's law, the negative pivots of K - σM count the eigenvalues below σ. SciPy has no sparse LDLᵀ, and one
without pivoting would in effect form a beam's stiffness, whose round-off the mixed form is there to avoid.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import get_lapack_funcs
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from femstring.core.arrays import Array, Floats, Ints
from femstring.core.engine.compiling import compiled, inner

THRESHOLD = 0.1  # The least size of a pivot, relative to the rest of its column.
WIDEST = 24  # A wider band is left to a sparse factorization.


class Undetermined(ArithmeticError):
    """A matrix is singular. ``unknown`` is an unknown that it leaves open, or -1 if none is known."""

    def __init__(self, unknown: int = -1) -> None:
        super().__init__(f"unknown {unknown} is not determined")
        self.unknown = unknown


class Inertia(NamedTuple):
    """The number of negative eigenvalues, log |det|, and an unknown whose pivot was zero (or -1)."""

    negatives: int
    log_determinant: float
    singular: int


@compiled
def _scales(starts: Ints, columns: Ints, sizes: Floats) -> Floats:
    """s such that each row of s·|A|·s peaks near one. It starts from a unit diagonal, so units don't matter."""
    n = len(starts) - 1
    scales, peaks = np.zeros(n), np.zeros(n)
    for i in range(n):
        for k in range(starts[i], starts[i + 1]):
            if columns[k] == i and sizes[k] > 0.0:
                scales[i] = 1.0 / math.sqrt(sizes[k])
    for sweep in range(7):
        for i in range(n):
            peak = 0.0
            for k in range(starts[i], starts[i + 1]):
                peak = max(peak, sizes[k] * scales[columns[k]])
            peaks[i] = peak
        settled = True
        for i in range(n):
            if scales[i] > 0.0 and peaks[i] > 0.0:
                settled = settled and 0.25 < scales[i] * peaks[i] < 4.0
                scales[i] = math.sqrt(scales[i] / peaks[i])
            elif scales[i] == 0.0:  # With no diagonal, it takes its scale from its neighbours once they have theirs.
                settled = False
                if sweep >= 2 and peaks[i] > 0.0:
                    scales[i] = 1.0 / peaks[i]
                elif sweep >= 5:
                    scales[i] = 1.0
        if settled:
            break
    for i in range(n):  # Powers of two scale without round-off.
        scales[i] = math.ldexp(1.0, math.frexp(scales[i])[1] - 1)
    return scales


@inner
def _pivot(front: Floats, held: Ints, size: int, last: int) -> tuple[int, int]:
    """A stable 1×1 pivot (p, p) or 2×2 pivot (p, q) among the unknowns up to ``last``, or (-1, -1)."""
    for p in range(size):
        if held[p] > last:
            continue
        peak, best, q = 0.0, 0.0, -1
        for j in range(size):
            if j != p:
                peak = max(peak, abs(front[p, j]))
                if held[j] <= last and abs(front[p, j]) > best:
                    best, q = abs(front[p, j]), j
        if abs(front[p, p]) >= THRESHOLD * peak:
            return p, p
        if q >= 0:
            beside_p, beside_q = 0.0, 0.0
            for j in range(size):
                if j != p and j != q:
                    beside_p, beside_q = max(beside_p, abs(front[p, j])), max(beside_q, abs(front[q, j]))
            a, c = front[p, p], front[q, q]
            growth = max(abs(c) * beside_p + best * beside_q, best * beside_p + abs(a) * beside_q)
            if abs(a * c - best * best) > THRESHOLD * max(growth, best * best):
                return p, q
    return -1, -1


@inner
def _release(front: Floats, held: Ints, slots: Ints, size: int, p: int) -> None:
    """Give the place ``p`` in the front to its last unknown."""
    end = size - 1
    for j in range(size):
        front[p, j] = front[end, j]
    for j in range(size):
        front[j, p] = front[j, end]
    held[p] = held[end]
    slots[held[p]] = p


@compiled
def _eliminate(starts: Ints, columns: Ints, values: Floats, scales: Floats, room: int) -> tuple[int, float, int]:
    """Frontal LDLᵀ with delayed 1×1 and 2×2 pivots. It gives -1 negatives if the front outgrows ``room``."""
    n = len(scales)
    front, held, slots = np.zeros((room, room)), np.zeros(room, np.int64), np.zeros(n, np.int64)
    for i in range(n):
        slots[i] = -1
    size, negatives, singular, logarithm, product = 0, 0, -1, 0.0, 1.0
    for i in range(n):
        for k in range(starts[i], starts[i + 1]):
            j = columns[k]
            if j < i:
                continue
            if slots[j] < 0:
                if size == room:
                    return -1, 0.0, -1
                for other in range(size + 1):
                    front[size, other] = front[other, size] = 0.0
                slots[j], held[size] = size, j
                size += 1
            p, q = slots[i], slots[j]
            front[p, q] = front[q, p] = front[p, q] + values[k] * scales[i] * scales[j]
        while True:
            p, q = _pivot(front, held, size, i)
            if p < 0:
                break
            a, b, c = front[p, p], front[p, q], front[q, q]
            determinant = a if p == q else a * c - b * b
            if determinant == 0.0:
                singular = held[p]
            else:
                negatives += 1 if determinant < 0.0 else 2 if p != q and a < 0.0 else 0
                unit = scales[held[p]] * (1.0 if p == q else scales[held[q]])
                product *= abs(determinant) / (unit * unit)
                if not 1e-60 < product < 1e60:
                    logarithm, product = logarithm + math.log(product), 1.0
                for r in range(size):
                    if r in (p, q) or (front[p, r] == 0.0 and front[q, r] == 0.0):
                        continue
                    x = (front[p, r] if p == q else c * front[p, r] - b * front[q, r]) / determinant
                    y = 0.0 if p == q else (a * front[q, r] - b * front[p, r]) / determinant
                    for j in range(r + 1):
                        if j != p and j != q:
                            front[r, j] = front[j, r] = front[r, j] - x * front[p, j] - y * front[q, j]
            _release(front, held, slots, size, max(p, q))
            size -= 1
            if p != q:
                _release(front, held, slots, size, min(p, q))
                size -= 1
    return negatives, logarithm + math.log(product) if singular < 0 else -math.inf, singular


class Pattern:
    """Where a symmetric matrix has entries, in an order that keeps the front narrow.

    ``rows`` and ``columns`` list both triangles, and may repeat. `gather` sums values given in the same order.
    """

    def __init__(self, rows: Array, columns: Array, size: int) -> None:
        diagonal = np.arange(size)
        ones = np.ones(len(rows) + size, dtype=bool)
        rows, columns = np.concatenate([rows, diagonal]), np.concatenate([columns, diagonal])
        graph = sparse.csr_array((ones, (rows, columns)), shape=(size, size))
        self.order = reverse_cuthill_mckee(graph, symmetric_mode=True) if size else diagonal
        places = np.empty(size, np.int64)
        places[self.order] = diagonal
        keys, slots = np.unique(places[rows] * size + places[columns], return_inverse=True)
        self._slots = slots[: len(slots) - size]
        self._starts, self._columns = np.searchsorted(keys, np.arange(size + 1) * size), keys % max(size, 1)
        self._room = 16

    def gather(self, values: Floats, first: int = 0) -> Floats:
        """The matrix's stored entries, from the values of the listed ones from ``first`` on."""
        slots = self._slots[first : first + len(values)]
        return np.bincount(slots, values, len(self._columns)).astype(float, copy=False)

    def inertia(self, entries: Floats, sizes: Floats) -> Inertia:
        """``sizes`` are the entries' magnitudes before any cancellation, and set the scaling."""
        scales = _scales(self._starts, self._columns, sizes)
        while (found := _eliminate(self._starts, self._columns, entries, scales, self._room))[0] < 0:
            self._room *= 4
        return Inertia(found[0], found[1], int(self.order[found[2]]) if found[2] >= 0 else -1)


class Factors:
    """The pivoted LU factors of a sparse matrix, real or complex, scaled by the magnitudes ``sizes``.

    ``order`` is one that makes the band narrow. If it does so well, the band is factored, which is the quicker.
    """

    def __init__(self, matrix: Any, sizes: Any, order: Array) -> None:
        sizes, self._matrix = sparse.csr_array(sizes), sparse.csr_array(matrix)
        scales = _scales(sizes.indptr.astype(np.int64), sizes.indices.astype(np.int64), sizes.data)
        self._order, self._scales, places = order, scales[order], np.argsort(order)
        entries = self._matrix.tocoo()
        rows, columns = places[entries.row], places[entries.col]
        values = entries.data * scales[entries.row] * scales[entries.col]
        self._width = width = int(np.abs(rows - columns).max(initial=0))
        if width <= WIDEST:
            band = np.zeros((3 * width + 1, len(order)), values.dtype, order="F")
            band[2 * width + rows - columns, columns] = values
            factor, self._substitute = get_lapack_funcs(("gbtrf", "gbtrs"), (band,))
            self._band, self._swaps, zero = factor(band, width, width, overwrite_ab=True)
            if zero:
                raise Undetermined(int(order[zero - 1]))
            return
        try:
            self._sparse = splu(sparse.csc_array((values, (rows, columns)), shape=entries.shape))
        except RuntimeError:
            raise Undetermined from None

    def solve(self, loads: Array) -> Array:
        """A⁻¹ loads, for a vector or for columns."""
        scales = self._scales if loads.ndim == 1 else self._scales[:, None]
        scaled = scales * loads[self._order]
        if self._width <= WIDEST:
            scaled = self._substitute(self._band, self._width, self._width, scaled, self._swaps, overwrite_b=True)[0]
        else:
            scaled = self._sparse.solve(scaled)
        answer = np.empty(scaled.shape, scaled.dtype)
        answer[self._order] = scales * scaled
        return answer

    def refined(self, loads: Array) -> Array:
        """`solve`, with one step of iterative refinement."""
        answer = self.solve(loads)
        return answer + self.solve(loads - self._matrix @ answer)  # type: ignore[no-any-return]
