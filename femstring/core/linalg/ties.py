"""Rigid constraints G q = g, solved for some of their freedoms, joint by joint.

The constraints at a joint share no freedom with any others, so they make a small dense block. All the blocks of one
shape go through Gauss–Jordan elimination together.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints, Sparse
from femstring.core.linalg.matrix import joined


class Ties(NamedTuple):
    """Every solution is q = ``spread`` y + ``inverse`` g, where y are the unknowns that are no slaves.

    That holds only for the constraints that are ``solved``. The others may depend on each other, or are too many.
    """

    spread: Sparse
    inverse: Sparse
    is_slave: Array
    solved: Array


class _Blocks(NamedTuple):
    """Some of one shape. ``values`` is by block, row and column, and has a unit matrix to the right of each G."""

    rows: Ints
    columns: Ints
    values: Floats


def solve_ties(gradients: Sparse, most_rows: int) -> Ties:
    """G is in compressed rows, with each entry once. A block costs the cube of its rows, so one with more is left."""
    count, size = gradients.shape
    is_slave = np.zeros(size, bool)
    solved = np.zeros(count, bool)
    followers = []
    inverses = []
    for blocks in _blocks(gradients, most_rows):
        pivots, is_regular = _gauss_jordan(blocks.values)
        rows, columns, values = blocks.rows[is_regular], blocks.columns[is_regular], blocks.values[is_regular]
        slaves = np.take_along_axis(columns, pivots[is_regular], axis=1)
        is_slave[slaves] = solved[rows] = True
        width = columns.shape[1]
        block, row, column = values[..., :width].nonzero()
        followers.append((slaves[block, row], columns[block, column], -values[block, row, column]))
        block, row, column = values[..., width:].nonzero()
        inverses.append((slaves[block, row], rows[block, column], values[block, row, width + column]))

    slaves, masters, weights = joined(followers)
    spread = sparse.csr_array((weights, (slaves, masters)), (size, size)) + sparse.eye_array(size)
    slaves, constraints, weights = joined(inverses)
    inverse = sparse.csr_array((weights, (slaves, constraints)), (size, count))
    return Ties(sparse.csr_array(spread), inverse, is_slave, solved)


def _blocks(gradients: Sparse, most_rows: int) -> Iterator[_Blocks]:
    count, size = gradients.shape
    listed = gradients.tocoo()
    graph = sparse.csr_array((listed.data != 0, (listed.row, count + listed.col)), (count + size, count + size))
    graph.eliminate_zeros()
    total, block_of = connected_components(graph, directed=False)
    row_in_block, heights = _places(block_of[:count], total)
    column_in_block, widths = _places(block_of[count:], total)
    is_taken = (heights > 0) & (heights <= np.minimum(widths, most_rows))
    is_taken &= (heights * (heights + widths))[is_taken].sum() <= thresholds.MOST_TIED_ENTRIES

    shape_of = np.where(is_taken, heights * (size + 1) + widths, 0)
    for shape in np.unique(shape_of[is_taken]).tolist():
        height, width = divmod(shape, size + 1)
        is_alike = shape_of == shape
        number = is_alike.cumsum() - 1
        rows, columns = (
            np.flatnonzero(is_alike[blocks])[blocks[is_alike[blocks]].argsort(kind="stable")].reshape(-1, length)
            for blocks, length in ((block_of[:count], height), (block_of[count:], width))
        )
        values = np.zeros((len(rows), height, width + height))
        values[..., width:] = np.eye(height)
        within = is_alike[block_of[listed.row]] & (listed.data != 0)
        row, column = listed.row[within], listed.col[within]
        values[number[block_of[row]], row_in_block[row], column_in_block[column]] = listed.data[within]
        yield _Blocks(rows, columns, values)


def _places(block_of: Array, total: int) -> tuple[Ints, Ints]:
    """The place of each item within its block, and how many each block has."""
    counts = np.bincount(block_of, minlength=total)
    order = block_of.argsort(kind="stable")
    places = np.empty(len(order), np.int64)
    places[order] = np.arange(len(order)) - (counts.cumsum() - counts).repeat(counts)
    return places, counts


def _gauss_jordan(values: Floats) -> tuple[Ints, Array]:
    """Reduce the blocks in their place. Returns the column of each row's pivot, and which blocks have them all."""
    count, height, whole_width = values.shape
    width = whole_width - height
    every = np.arange(count)
    values /= abs(values[..., :width]).max(axis=2, keepdims=True)
    pivots = np.zeros((count, height), np.int64)
    is_regular = np.ones(count, bool)
    for k in range(height):
        pivots[:, k] = abs(values[:, k, :width]).argmax(axis=1)
        pivot = values[every, k, pivots[:, k]]
        is_regular &= abs(pivot) > thresholds.CLEARLY_INDEPENDENT
        values[:, k] /= np.where(is_regular, pivot, np.inf)[:, None]

        factors = values[every, :, pivots[:, k]]
        factors[:, k] = 0.0
        block, row = factors.nonzero()
        taken = factors[block, row, None] * values[block, k]
        left = values[block, row] - taken
        values[block, row] = left * (abs(left) > thresholds.CANCELLED_IN_TIES * abs(taken))
    return pivots, is_regular
