"""LU with partial pivoting on a narrow band, real or complex. LAPACK and SuperLU are both slow on a chain's band."""

from __future__ import annotations

import numpy as np

from femstring.core.arrays import Array, Ints
from femstring.core.jit.compiling import hot, inlined
from femstring.core.linalg.ldlt import NONE, Undetermined


class BandLU:
    """The factors of a matrix whose entries are each listed once, and are at most ``width`` from the diagonal.

    Entry (i, j) is stored at [i, j - i + width]. U takes its place, with inverse pivots, and with room for the rows
    that are swapped. Column i of L is stored at [i, :width].
    """

    def __init__(self, rows: Ints, columns: Ints, values: Array, size: int, width: int) -> None:
        self._band = np.zeros((size, 3 * width + 1), values.dtype)
        self._band[rows, columns - rows + width] = values
        self._pivot_rows = np.zeros(size, np.int64)
        self._row_ends = np.zeros(size, np.int64)  # Row i of U ends before this column.
        lacking = _factor(self._band, self._pivot_rows, self._row_ends, width)
        if lacking != NONE:
            raise Undetermined(lacking)

    def solve(self, loads: Array) -> Array:
        """A⁻¹ times some columns, in their place."""
        _substitute(self._band, self._pivot_rows, self._row_ends, loads)
        return loads


@hot
def _factor(band: Array, pivot_rows: Ints, row_ends: Ints, width: int) -> int:
    """Returns the first column that has no pivot, or NONE."""
    n = len(band)
    end = 0
    for i in range(n):
        past_column = min(i + width + 1, n)
        best = i
        for r in range(i + 1, past_column):
            if abs(band[r, i - r + width]) > abs(band[best, i - best + width]):
                best = r
        if band[best, i - best + width] == 0:
            return i

        end = max(end, min(best + width + 1, n))
        pivot_rows[i] = best
        row_ends[i] = end
        for j in range(i, end):
            band[i, j - i + width], band[best, j - best + width] = band[best, j - best + width], band[i, j - i + width]

        band[i, width] = 1 / band[i, width]
        for r in range(i + 1, past_column):
            factor = band[r, i - r + width] * band[i, width]
            band[i, r - i - 1] = factor
            if factor != 0:
                for j in range(i + 1, end):
                    band[r, j - r + width] -= factor * band[i, j - i + width]
    return NONE


@inlined
def _sweep(band: Array, pivot_rows: Ints, row_ends: Ints, x: Array, count: int) -> None:
    """Replace ``count`` columns by U⁻¹ L⁻¹ times them. They go side by side, so that none waits on its own sums."""
    n = len(band)
    width = band.shape[1] // 3
    for i in range(n):
        pivot_row = pivot_rows[i]
        for k in range(count):
            value = x[pivot_row, k]
            x[pivot_row, k] = x[i, k]
            x[i, k] = value
            for r in range(min(width, n - i - 1)):
                x[i + 1 + r, k] -= band[i, r] * value
    for i in range(n - 1, -1, -1):
        row = i
        for k in range(count):
            value = x[row, k]
            for j in range(row_ends[row] - 1, i, -1):
                value -= band[row, j - i + width] * x[j, k]
            x[row, k] = value * band[row, width]


@hot
def _substitute(band: Array, pivot_rows: Ints, row_ends: Ints, x: Array) -> None:
    if x.shape[1] == 1:  # The usual case is compiled without its loop over the columns.
        _sweep(band, pivot_rows, row_ends, x, 1)
    else:
        _sweep(band, pivot_rows, row_ends, x, x.shape[1])
