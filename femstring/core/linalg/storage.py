"""Sparse storage: lists of entries sorted into compressed rows, and compressed rows into runs along diagonals."""

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints
from femstring.core.jit.compiling import compiled

# The columns of a table of runs
FIRST_ROW, FIRST_COLUMN, LENGTH = range(3)


@compiled
def compress(size: int, rows: Array, columns: Array, values: Floats) -> tuple[Array, Array, Floats]:
    """Compressed rows (starts, columns, values), with repeated entries summed and zeros left out."""
    # A counting sort by row. The counts are kept two places on, so that sorting leaves row i's end at start[i + 1].
    start = np.zeros(size + 2, np.uint32)
    for k in range(len(rows)):
        start[rows[k] + 2] += 1
    for i in range(size):
        start[i + 2] += start[i + 1]
    by_row = np.zeros(len(rows), np.uint32)
    for k in range(len(rows)):
        by_row[start[rows[k] + 1]] = k
        start[rows[k] + 1] += 1

    kept_columns = np.empty(len(rows), np.uint32)  # Room that is never written to takes no memory.
    sums = np.empty(len(rows))
    past_last = np.zeros(size, np.uint32)  # for each column, one more than the place of its latest entry
    filled = low = 0
    for i in range(size):
        high = start[i + 1] + 0  # The sum is signed, as `low` is.
        row_start = filled
        for p in range(low, high):
            k = by_row[p]
            if values[k] == 0.0:
                continue
            j = columns[k]
            if past_last[j] <= row_start:
                kept_columns[filled] = j
                sums[filled] = 0.0
                filled += 1
                past_last[j] = filled
            sums[past_last[j] - 1] += values[k]
        start[i + 1] = filled
        low = high
    return start[: size + 1], kept_columns[:filled], sums[:filled]


@compiled
def diagonal_runs(start: Array, columns: Array, values: Floats) -> tuple[Ints, Floats]:
    """Compressed rows as runs along diagonals: each one's first row, first column and length; and their values."""
    table = np.empty((len(values), 3), np.int64)
    run_of = np.zeros(len(values), np.uint32)
    arriving = np.zeros((2, len(start)), np.int64)  # for even and odd rows: one more than the run due at each column
    count = 0
    for i in range(len(start) - 1):
        for p in range(start[i], start[i + 1]):
            j = columns[p]
            run = arriving[1 - i % 2, j] - 1
            length = table[run, LENGTH]
            goes_on = run >= 0 and table[run, FIRST_ROW] + length == i and table[run, FIRST_COLUMN] + length == j
            if not goes_on or i % thresholds.ROWS_IN_CACHE == 0:
                run = count
                table[run, FIRST_ROW] = i
                table[run, FIRST_COLUMN] = j
                table[run, LENGTH] = 0
                count += 1
            table[run, LENGTH] += 1
            run_of[p] = run
            arriving[i % 2, j + 1] = run + 1

    next_place = np.zeros(count + 1, np.int64)
    for run in range(count):
        next_place[run + 1] = next_place[run] + table[run, LENGTH]
    by_run = np.zeros(len(values))
    for p in range(len(values)):
        by_run[next_place[run_of[p]]] = values[p]
        next_place[run_of[p]] += 1
    return table[:count], by_run
