"""Sorting entries into compressed rows, and slots into an order that factors with little fill."""

import numpy as np

from femstring.core.arrays import Array, Floats
from femstring.core.engine.compiling import compiled, inner

HUB = 48  # A slot with more neighbours than this is ordered last, as a border.


@compiled
def compress(size: int, rows: Array, columns: Array, values: Floats) -> tuple[Array, Array, Floats]:
    """Compressed rows (starts, columns, values), with repeated entries summed and zeros left out."""
    start, sorted_at = np.zeros(size + 2, np.uint32), np.zeros(len(rows), np.uint32)
    for k in range(len(rows)):
        start[rows[k] + 2] += 1
    for i in range(size):
        start[i + 2] += start[i + 1]
    for k in range(len(rows)):
        sorted_at[start[rows[k] + 1]] = k
        start[rows[k] + 1] += 1
    column, value, after = np.zeros(len(rows), np.uint32), np.zeros(len(rows)), np.zeros(size, np.uint32)
    filled = low = 0
    for i in range(size):
        high, top = start[i + 1] + 0, filled
        for p in range(low, high):
            j = columns[sorted_at[p]]
            if values[sorted_at[p]] != 0.0:
                if after[j] <= top:
                    column[filled], after[j] = j, filled + 1
                    filled += 1
                value[after[j] - 1] += values[sorted_at[p]]
        start[i + 1], low = filled, high
    return start[: size + 1], column[:filled], value[:filled]


@inner
def _flood(start: Array, neighbour: Array, visits: Array, queue: Array, head: int, seed: int) -> int:
    """List the seed's component breadth first, from ``queue[head]`` on. Returns where the list ends."""
    seen, tail, queue[head] = visits[seed], head + 1, seed
    visits[seed] += 1
    while head < tail:
        for p in range(start[queue[head]], start[queue[head] + 1]):
            if visits[neighbour[p]] == seen:
                visits[neighbour[p]] += 1
                queue[tail] = neighbour[p]
                tail += 1
        head += 1
    return tail


@compiled
def narrow_order(start: Array, neighbour: Array) -> tuple[Array, Array]:
    """The slots of a graph in reverse Cuthill-McKee order, and the size of each one's component (all, for a hub)."""
    size = len(start) - 1
    visits, queue, group = np.zeros(size, np.uint32), np.zeros(size, np.uint32), np.zeros(size, np.uint32)
    head = size - size
    for i in range(size):
        if start[i + 1] - start[i] > HUB:
            visits[i], queue[head], group[head] = 9, i, size
            head += 1
    for i in range(size):
        if not visits[i]:
            tail = _flood(start, neighbour, visits, queue, head, i)
            _flood(start, neighbour, visits, queue, head, queue[tail - 1] + 0)
            for p in range(head, tail):
                group[p] = tail - head
            head = tail
    return queue[::-1], group[::-1]
