"""The inertia of a sparse symmetric matrix that is not definite, by a multifrontal LDLᵀ with delayed pivots.

By Sylvester's law, the negative pivots of K - σM count the eigenvalues below σ. SciPy has no sparse LDLᵀ, and one
without pivoting would in effect form a beam's stiffness, whose round-off the mixed form is there to avoid. Only the
pivots are wanted, so L is not kept.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import depth_first_order

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints
from femstring.core.jit.compiling import compiled, inner
from femstring.core.linalg.matrix import joined_indices
from femstring.core.linalg.ordering import Graph, band_order, graph_of, minimum_degree_order
from femstring.core.linalg.scaling import symmetric_scales

NONE = -1  # in place of an unknown, or of a place in the front
FIRST_ROOM = 32  # unknowns in the front. It is doubled whenever that is too little.
WIDEST_PRODUCT = 1e60  # A product of pivots beyond this or its inverse moves into a logarithm, before it can overflow.


class Undetermined(ArithmeticError):
    """A matrix is singular. ``unknown`` is an unknown that it leaves open, or -1 if none is known."""

    def __init__(self, unknown: int = NONE) -> None:
        super().__init__(f"unknown {unknown} is not determined")
        self.unknown = unknown


class Inertia(NamedTuple):
    """The number of negative eigenvalues, log |det|, and an unknown whose pivot was zero (or -1)."""

    negatives: int
    log_determinant: float
    singular: int


class Pattern:
    """Where a symmetric matrix has entries, and the ``order`` in which its unknowns are eliminated.

    ``rows`` and ``columns`` list both triangles, and may repeat. `gather` sums values given in the same order.
    """

    def __init__(self, rows: Array, columns: Array, size: int) -> None:
        diagonal = np.arange(size)
        rows = joined_indices([rows, diagonal])
        columns = joined_indices([columns, diagonal])
        graph = graph_of(size, rows, columns)
        bands = band_order(graph)
        self.is_band = not (bands.is_wide | bands.is_hub).any()
        if self.is_band:  # One front is handed along it.
            self.order = bands.order.astype(np.int64)
            self._parents = diagonal + 1
        else:
            self.order, self._parents = _assembly_tree(graph, has_hubs=bool(bands.is_hub.any()))
        place = np.empty(size, np.uint32)
        place[self.order] = diagonal
        self._starts, self._columns, stored_at = _compressed(place.take(rows), place.take(columns), size)
        self._stored_at = stored_at[: len(stored_at) - size]
        self._room = FIRST_ROOM

    def gather(self, values: Floats, first: int = 0) -> Floats:
        """The matrix's stored entries, from the values of the listed ones from ``first`` on."""
        places = self._stored_at[first : first + len(values)]
        return np.bincount(places, values, len(self._columns)).astype(float, copy=False)

    def inertia(self, entries: Floats, sizes: Floats) -> Inertia:
        """``sizes`` are the entries' magnitudes before any cancellation, and set the scaling."""
        scales = symmetric_scales(self._starts, self._columns, sizes)
        while True:
            found = Inertia(*_factor(self._starts, self._columns, entries, scales, self._parents, self._room))
            if found.negatives != NONE:
                return found if found.singular == NONE else found._replace(singular=int(self.order[found.singular]))
            self._room *= 2


# The order


def _assembly_tree(graph: Graph, *, has_hubs: bool) -> tuple[Ints, Ints]:
    """An order with children before parents; and each place's parent, whose front takes over what it leaves."""
    size = len(graph.start) - 1
    pattern = sparse.csr_array((np.ones(len(graph.neighbours), bool), graph.neighbours, graph.start), (size, size))
    order = minimum_degree_order(pattern, symmetric=not has_hubs)
    parents = elimination_tree(graph.start, graph.neighbours, order, np.argsort(order))
    again, parents = postorder(parents, np.arange(size))
    return order[again], parents


def postorder(parents: Ints, keys: Ints) -> tuple[Ints, Ints]:
    """Each subtree in one run, and the child with the least key last; and the parents, by their new places."""
    size = len(parents)
    by_key = np.append(keys.argsort(kind="stable"), size)
    rank = by_key.argsort()
    tree = sparse.csr_array((np.ones(size), (rank[parents], rank[:-1])), (size + 1, size + 1))
    order = by_key[depth_first_order(tree, size, return_predecessors=False)[::-1]]
    return order[:-1], order.argsort()[parents[order[:-1]]]


@compiled
def elimination_tree(start: Array, neighbours: Array, order: Ints, place: Ints) -> Ints:
    """The parent of each place: the first later one in its column of L. A root's is one past the last place."""
    size = len(order)
    parents = np.zeros(size, np.int64)
    ancestors = np.zeros(size, np.int64)  # short cuts toward the root
    for i in range(size):
        parents[i] = ancestors[i] = size
        for p in range(start[order[i]], start[order[i] + 1]):
            j = place[neighbours[p]]
            while j < i:
                above = ancestors[j]
                ancestors[j] = i
                if above == size:
                    parents[j] = i
                j = above
    return parents


@compiled
def _compressed(rows: Array, columns: Array, size: int) -> tuple[Ints, Ints, Ints]:
    """The starts and columns of compressed rows with each entry once, and the place there of every entry listed."""
    latest_in_row = np.zeros(size, np.int64)  # These three count from one, so that zero means none.
    previous_in_row = np.zeros(len(rows), np.int64)
    latest_in_column = np.zeros(size, np.int64)
    for k in range(len(rows)):
        previous_in_row[k] = latest_in_row[rows[k]]
        latest_in_row[rows[k]] = k + 1

    starts = np.zeros(size + 1, np.int64)
    kept_columns = np.zeros(len(rows), np.int64)
    stored_at = np.zeros(len(rows), np.int64)
    filled = 0
    for i in range(size):
        k = latest_in_row[i] - 1
        while k >= 0:
            if latest_in_column[columns[k]] <= starts[i]:
                kept_columns[filled] = columns[k]
                filled += 1
                latest_in_column[columns[k]] = filled
            stored_at[k] = latest_in_column[columns[k]] - 1
            k = previous_in_row[k] - 1
        starts[i + 1] = filled
    return starts, kept_columns[:filled], stored_at


# The front: a dense matrix over the first ``size`` unknowns of ``held``. ``place`` is where each unknown is in it.


@inner
def _admit(front: Floats, held: Ints, place: Ints, size: int, unknown: int) -> int:
    """Give an unknown a place, if it has none. Returns the new size."""
    if place[unknown] != NONE:
        return size
    for j in range(size + 1):
        front[size, j] = front[j, size] = 0.0
    place[unknown] = size
    held[size] = unknown
    return size + 1


@inner
def _release(front: Floats, held: Ints, place: Ints, size: int, p: int) -> int:
    """Give the place ``p`` to the last unknown. Returns the new size."""
    last = size - 1
    for j in range(size):
        front[p, j] = front[last, j]
    for j in range(size):
        front[j, p] = front[j, last]
    held[p] = held[last]
    place[held[p]] = p
    return last


@inner
def _suspend(front: Floats, held: Ints, place: Ints, size: int, stack: Floats, top: int) -> int:
    """Move the front onto the stack, as its lower triangle, its unknowns and its size. Returns the new top."""
    for p in range(size):
        for q in range(p + 1):
            stack[top] = front[p, q]
            top += 1
    for p in range(size):
        stack[top + p] = held[p]
        place[held[p]] = NONE
    stack[top + size] = size
    return top + size + 1


@inner
def _resume(front: Floats, held: Ints, place: Ints, size: int, stack: Floats, top: int) -> tuple[int, int]:
    """Take the last front off the stack, and add it to this one. Returns the new size and the new top."""
    count = int(stack[top - 1])
    unknowns_at = top - 1 - count
    bottom = entry = unknowns_at - count * (count + 1) // 2
    for k in range(count):
        unknown = int(stack[unknowns_at + k])
        size = _admit(front, held, place, size, unknown)
        p = place[unknown]
        for earlier in range(k + 1):
            q = place[int(stack[unknowns_at + earlier])]
            front[p, q] = front[q, p] = front[p, q] + stack[entry]
            entry += 1
    return size, bottom


@inner
def _is_stable_pair(front: Floats, size: int, p: int, q: int, threshold: float) -> bool:
    """Whether the 2×2 pivot on ``p`` and ``q`` makes no entry of L larger than 1 / ``threshold``."""
    beside_p = beside_q = 0.0
    for j in range(size):
        if j != p and j != q:
            beside_p = max(beside_p, abs(front[p, j]))
            beside_q = max(beside_q, abs(front[q, j]))
    coupling = abs(front[p, q])
    growth = max(abs(front[q, q]) * beside_p + coupling * beside_q, coupling * beside_p + abs(front[p, p]) * beside_q)
    determinant = front[p, p] * front[q, q] - coupling * coupling
    return bool(abs(determinant) > threshold * max(growth, coupling * coupling))


@inner
def _choose_pivot(front: Floats, held: Ints, size: int, last_summed: int, is_rigid: Array) -> tuple[int, int]:
    """The places of a stable 1×1 pivot (p, p) or 2×2 pivot (p, q) among the unknowns up to ``last_summed``, or NONE.

    A freedom in a rigid constraint goes only with such a constraint. Alone, one that has next to no stiffness would
    put the same huge flexibility into all of its constraints, and drown what tells them apart.
    """
    for p in range(size):
        if held[p] > last_summed:
            continue
        largest = largest_summed = largest_rigid = 0.0
        summed = rigid = NONE
        for j in range(size):
            if j == p:
                continue
            entry = abs(front[p, j])
            largest = max(largest, entry)
            if entry > largest_summed and held[j] <= last_summed:
                largest_summed = entry
                summed = j
            if entry > largest_rigid and is_rigid[held[j]] and front[j, j] == 0.0:
                largest_rigid = entry
                rigid = j

        diagonal = abs(front[p, p])
        if largest_rigid > thresholds.IN_RIGID_CONSTRAINT * max(largest, diagonal):
            if held[rigid] <= last_summed and _is_stable_pair(front, size, p, rigid, thresholds.LEAST_RIGID_PIVOT):
                return p, rigid
        elif diagonal >= thresholds.LEAST_PIVOT * largest:
            return p, p
        elif summed != NONE and _is_stable_pair(front, size, p, summed, thresholds.LEAST_PIVOT):
            return p, summed
    return NONE, NONE


@inner
def _eliminate(front: Floats, size: int, p: int, q: int, determinant: float) -> None:
    """Leave the pivot's Schur complement in the rest of the front."""
    for r in range(size):
        if r == p or r == q or (front[p, r] == 0.0 and front[q, r] == 0.0):  # noqa: SIM109
            continue
        if p == q:
            times_p = front[p, r] / determinant
            times_q = 0.0
        else:
            times_p = (front[q, q] * front[p, r] - front[p, q] * front[q, r]) / determinant
            times_q = (front[p, p] * front[q, r] - front[p, q] * front[p, r]) / determinant
        for j in range(r + 1):
            if j != p and j != q:
                front[r, j] = front[j, r] = front[r, j] - times_p * front[p, j] - times_q * front[q, j]


@compiled
def _factor(
    starts: Ints, columns: Ints, values: Floats, scales: Floats, parents: Ints, room: int
) -> tuple[int, float, int]:
    """The fields of `Inertia`. The count is NONE if the front or the stack outgrows its ``room``."""
    n = len(scales)
    front = np.zeros((room, room))
    stack = np.zeros(room * room)
    held = np.zeros(room, np.int64)
    place = np.zeros(n, np.int64)
    suspended_children = np.zeros(n + 1, np.int64)
    is_rigid = np.zeros(n, np.bool_)
    for i in range(n):
        place[i] = NONE
        for k in range(starts[i], starts[i + 1]):
            is_rigid[i] |= columns[k] == i and values[k] == 0.0

    size = top = negatives = 0
    singular = NONE
    logarithm = 0.0
    product = 1.0  # of the pivots that are not yet in the logarithm
    for i in range(n):
        # Sum row i: what its children left, and its own entries.
        for _ in range(suspended_children[i]):
            if size + stack[top - 1] > room:
                return NONE, 0.0, NONE
            size, top = _resume(front, held, place, size, stack, top)
        if size + starts[i + 1] - starts[i] > room:
            return NONE, 0.0, NONE
        size = _admit(front, held, place, size, i)
        for k in range(starts[i], starts[i + 1]):
            j = columns[k]
            if j >= i:
                size = _admit(front, held, place, size, j)
                p = place[i]
                q = place[j]
                front[p, q] = front[q, p] = front[p, q] + values[k] * scales[i] * scales[j]

        # Eliminate all that has a stable pivot. The rest is delayed.
        while True:
            p, q = _choose_pivot(front, held, size, i, is_rigid)
            if p == NONE and parents[i] == n:  # With nothing left to wait for, any stable pivot will do.
                for j in range(size):
                    is_rigid[held[j]] = False
                p, q = _choose_pivot(front, held, size, i, is_rigid)
            if p == NONE:
                break
            determinant = front[p, p] if p == q else front[p, p] * front[q, q] - front[p, q] * front[p, q]
            if determinant == 0.0:
                singular = held[p]
            else:
                if determinant < 0.0:
                    negatives += 1
                elif front[p, p] < 0.0:
                    negatives += 2
                unit = scales[held[p]] * (1.0 if p == q else scales[held[q]])
                product *= abs(determinant) / (unit * unit)
                if not 1 / WIDEST_PRODUCT < product < WIDEST_PRODUCT:
                    logarithm += math.log(product)
                    product = 1.0
                _eliminate(front, size, p, q, determinant)
            size = _release(front, held, place, size, max(p, q))
            if p != q:
                size = _release(front, held, place, size, min(p, q))

        if parents[i] != i + 1:
            if top + (size + 1) * (size + 2) // 2 > len(stack):
                return NONE, 0.0, NONE
            if size:
                top = _suspend(front, held, place, size, stack, top)
                suspended_children[parents[i]] += 1
            size = 0
    return negatives, logarithm + math.log(product) if singular == NONE else -math.inf, singular
