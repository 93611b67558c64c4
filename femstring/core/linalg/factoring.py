"""Solving with a sparse matrix, real or complex, outside the time loop: in a band if it has one, or else by SuperLU."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints, Sparse
from femstring.core.jit.compiling import hot
from femstring.core.linalg.band_lu import BandLU
from femstring.core.linalg.ldlt import Undetermined
from femstring.core.linalg.matrix import joined_indices
from femstring.core.linalg.ordering import band_order, graph_of
from femstring.core.linalg.scaling import symmetric_scales


def narrowest_order(pattern: Sparse) -> Array:
    """The order that makes a band of some compressed rows, if any does. The pattern need not be symmetric."""
    size = pattern.shape[0]
    rows = np.arange(size).repeat(np.diff(pattern.indptr))
    both_ways = joined_indices([rows, pattern.indices]), joined_indices([pattern.indices, rows])
    return band_order(graph_of(size, *both_ways)).order


class _SuperLU:
    """SciPy's sparse LU, which orders the columns by minimum degree. It can't be pickled, so a copy factors anew."""

    def __init__(self, matrix: Sparse) -> None:
        self._matrix = matrix
        try:
            self.solve = splu(matrix, relax=1, panel_size=1).solve  # Members have no dense blocks worth gathering.
        except RuntimeError:
            raise Undetermined from None

    def __reduce__(self) -> tuple[object, ...]:
        return _SuperLU, (self._matrix,)


class Factors:
    """The factors of ``matrix``, scaled by the magnitudes ``sizes``. Its `narrowest_order` may be given, if known."""

    def __init__(self, matrix: Sparse, sizes: Sparse, order: Array | None = None) -> None:
        sizes = sizes.tocsr()
        order = narrowest_order(sizes) if order is None else order
        scales = symmetric_scales(sizes.indptr, sizes.indices, sizes.data)
        self._matrix = matrix = matrix.tocsr()
        self._order = order.astype(np.int64)
        self._scales = scales[order]

        matrix.sum_duplicates()
        size = len(order)
        place = np.empty(size, np.int64)
        place[order] = np.arange(size)
        counts = np.diff(matrix.indptr)
        rows = place.repeat(counts)
        columns = place[matrix.indices]
        values = matrix.data * scales.repeat(counts) * scales[matrix.indices]
        width = int(np.abs(rows - columns).max(initial=0))
        self._lu: BandLU | _SuperLU
        if width > thresholds.WIDEST_STORED_BAND:
            self._lu = _SuperLU(sparse.csc_array((values, (rows, columns)), shape=matrix.shape))
            return
        try:
            self._lu = BandLU(rows, columns, values, size, width)
        except Undetermined as fault:
            raise Undetermined(int(order[fault.unknown])) from None

    def solve(self, loads: Array) -> Array:
        """A⁻¹ loads, for a vector or for columns."""
        if np.iscomplexobj(loads) and not np.iscomplexobj(self._matrix.data):
            return self.solve(loads.real) + 1j * self.solve(loads.imag)
        x = np.array(loads[:, None] if loads.ndim == 1 else loads, self._matrix.dtype, order="C")
        scaled = np.empty_like(x)
        _gather(x, self._order, self._scales, scaled)
        _scatter(np.ascontiguousarray(self._lu.solve(scaled)), self._order, self._scales, x)
        return x[:, 0] if loads.ndim == 1 else x

    def refined(self, loads: Array) -> Array:
        """`solve`, with one step of iterative refinement."""
        answer = self.solve(loads)
        return answer + self.solve(loads - self._matrix @ answer)


@hot
def _gather(source: Array, order: Ints, scales: Floats, target: Array) -> None:
    """Reorder and scale rows in one pass, which NumPy would do in several."""
    for i in range(len(order)):
        for k in range(source.shape[1]):
            target[i, k] = source[order[i], k] * scales[i]


@hot
def _scatter(source: Array, order: Ints, scales: Floats, target: Array) -> None:
    for i in range(len(order)):
        for k in range(source.shape[1]):
            target[order[i], k] = source[i, k] * scales[i]


class Sums:
    """Weighted sums of some real sparse matrices, on one pattern."""

    def __init__(self, terms: Sequence[Sparse]) -> None:
        size = terms[0].shape[0]
        row_keys = np.arange(size + 1) * size  # Entry (i, j) has the key i · size + j.
        keys_by_term = [row_keys[:-1].repeat(np.diff(term.indptr)) + term.indices for term in terms]
        keys = np.sort(np.concatenate(keys_by_term), kind="stable")  # It merges sorted runs in linear time.
        keys = keys[np.diff(keys, prepend=-1) > 0]
        self._values = np.zeros((len(terms), len(keys)))
        for k, term in enumerate(terms):
            self._values[k] = np.bincount(np.searchsorted(keys, keys_by_term[k]), term.data, len(keys))
        starts = np.searchsorted(keys, row_keys)
        self._pattern = sparse.csr_array((self._values[0], keys % size, starts), shape=(size, size))
        self._order = narrowest_order(self._pattern)

    def factors(self, *weights: complex) -> Factors:
        """The factors of one sum."""
        matrix = self._with_values(np.array(weights) @ self._values)
        sizes = self._with_values(np.abs(weights) @ np.abs(self._values))
        return Factors(matrix, sizes, self._order)

    def _with_values(self, values: Array) -> Sparse:
        matrix = copy.copy(self._pattern)
        matrix.data = values
        return matrix
