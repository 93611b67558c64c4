"""A = L D⁻¹ U with no pivoting, in dense blocks. It is for the wide fronts of a large frame in condensed form.

Consecutive columns of L that have nearly the same rows make a *supernode*. It is stored whole, column after column,
so that the work on it is done in vector registers. Uᵀ has the same pattern, and is L itself if A is symmetric.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import sparse

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints, Sparse
from femstring.core.jit.bundles import Bundle
from femstring.core.jit.calls import vector
from femstring.core.jit.compiling import compiled, hot, inlined, inner, summing
from femstring.core.linalg.dissection import dissection_order
from femstring.core.linalg.ldlt import elimination_tree, postorder
from femstring.core.linalg.matrix import indices
from femstring.core.linalg.ordering import minimum_degree_order


class Supernodes(Bundle):
    """The pattern of L, by place in the order of elimination. The first three arrays end with a total."""

    first: Ints  # the first column of each
    rows_at: Ints  # where its rows start in `rows`
    values_at: Ints
    rows: Array  # ascending, so that a supernode's own columns come first
    of_column: Array  # the supernode that each column is in


class SupernodalFactors:
    """``pivots`` are by unknown. If one is zero, the solutions are not finite."""

    def __init__(self, matrix: Sparse) -> None:
        magnitudes = abs(matrix)
        pattern = sparse.csr_array(magnitudes + magnitudes.T)
        tree = _best_tree(pattern)
        self.operations = tree.operations
        self._order = tree.order
        self._nodes = nodes = _supernodes(pattern, tree)
        ordered = sparse.csr_array(matrix[self._order][:, self._order])
        self._lower = _stored(nodes, ordered)
        self._upper = self._lower if _is_symmetric(ordered) else _stored(nodes, ordered.T.tocsr())

        size = len(self._order)
        self._inverses = np.zeros(size)
        work = np.zeros(size + thresholds.WIDEST_SUPERNODE)
        is_symmetric = self._upper is self._lower
        _factor(nodes, self._lower, self._upper, is_symmetric, self._inverses, work, np.zeros(size, np.uint32))
        self.pivots = np.empty(size)
        with np.errstate(divide="ignore"):
            self.pivots[self._order] = 1 / self._inverses

    def solve(self, loads: Floats) -> Floats:
        """A⁻¹ loads, for a vector or for columns."""
        if loads.ndim > 1:
            return np.stack([self.solve(column) for column in loads.T], axis=1)
        x = loads[self._order]
        _substitute(self._nodes, self._lower, self._upper, self._inverses, x, np.empty(len(x)))
        answer = np.empty_like(x)
        answer[self._order] = x
        return answer


def _is_symmetric(matrix: Sparse) -> bool:
    skew = (matrix - matrix.T).tocoo()
    sizes = np.sqrt(abs(matrix.diagonal()))
    return bool((abs(skew.data) <= thresholds.SKEW_OF_SYMMETRIC * sizes[skew.row] * sizes[skew.col]).all())


# The pattern


class _Tree(NamedTuple):
    """An order; and by place in it, the elimination tree and how many entries each column of L has."""

    order: Ints
    parents: Ints
    heights: Ints

    @property
    def operations(self) -> float:
        """About how many multiplications and additions the factors take."""
        return float(self.heights @ self.heights)


def _best_tree(pattern: Sparse) -> _Tree:
    tree = _tree(pattern, minimum_degree_order(pattern, symmetric=True))
    if tree.operations < thresholds.DEAR_FACTORS:
        return tree
    return min(tree, _tree(pattern, dissection_order(pattern)), key=lambda one: one.operations)


def _tree(pattern: Sparse, order: Ints) -> _Tree:
    """The order is changed so that a column comes right after its tallest child, which it is most like."""
    size = len(order)
    parents = elimination_tree(indices(pattern.indptr), indices(pattern.indices), order, order.argsort())
    heights = np.zeros(size, np.int64)
    _list_rows(*_rows_of(pattern, order), np.arange(size, dtype=np.uint32), parents, heights, indices([]))
    again, parents = postorder(parents, -heights)
    return _Tree(order[again], parents, heights[again])


def _rows_of(pattern: Sparse, order: Ints) -> tuple[Array, Array]:
    rows = pattern[order]
    return indices(rows.indptr), indices(order.argsort()[rows.indices])


def _supernodes(pattern: Sparse, tree: _Tree) -> Supernodes:
    order, parents, column_heights = tree
    size = len(order)
    first = np.append(_firsts(parents, column_heights), size)
    widths = np.diff(first)
    lasts = first[1:] - 1
    heights = widths + column_heights[lasts] - 1

    of_column = np.arange(len(widths) + 1, dtype=np.uint32).repeat(np.append(widths, 1))  # A root's parent is past all.
    rows_at = np.append(0, heights.cumsum())
    rows = np.zeros(rows_at[-1], np.uint32)
    node_parents = of_column[parents[lasts]].astype(np.int64)
    _list_rows(*_rows_of(pattern, order), of_column, node_parents, rows_at[:-1].copy(), rows)
    return Supernodes(first, rows_at, np.append(0, (heights * widths).cumsum()), rows, of_column)


@compiled
def _list_rows(start: Array, columns: Array, node_of: Array, parents: Ints, ends: Ints, rows: Array) -> None:
    """Row i of L reaches from each entry of row i of A up the tree. If ``rows`` is empty they are only counted."""
    latest = np.zeros(len(parents), np.int64)  # one more than the last row that has reached each node
    for i in range(len(start) - 1):
        for p in range(start[i], start[i + 1] + 1):
            j = columns[p] + 0 if p < start[i + 1] else i  # The diagonal counts, even if it is not stored.
            node = node_of[j] + 0
            while j <= i and node <= node_of[i] and latest[node] <= i:
                latest[node] = i + 1
                if len(rows):
                    rows[ends[node]] = i
                ends[node] += 1
                node = parents[node]


@compiled
def _firsts(parents: Ints, heights: Ints) -> Ints:
    """A column joins the supernode before it, if it is its parent and that would then store few zeros."""
    firsts = np.zeros(len(parents), np.int64)
    count = width = 0
    for j in range(len(parents)):
        zeros = width * (heights[j] + 1 - heights[j - 1])
        is_dense = zeros <= thresholds.ZEROS_IN_SUPERNODE * heights[j - 1]
        if j == 0 or parents[j - 1] != j or not is_dense or width == thresholds.WIDEST_SUPERNODE:
            firsts[count] = j
            count += 1
            width = 0
        width += 1
    return firsts[:count]


def _stored(nodes: Supernodes, matrix: Sparse) -> Floats:
    """Its lower triangle, in the places of L."""
    lower = sparse.tril(matrix, format="coo")
    size = matrix.shape[0]
    heights = np.diff(nodes.rows_at)
    node = nodes.of_column[lower.col].astype(np.int64)
    keys = np.arange(len(heights)).repeat(heights) * size + nodes.rows
    row_in_node = keys.searchsorted(node * size + lower.row) - nodes.rows_at[node]
    places = nodes.values_at[node] + (lower.col - nodes.first[node]) * heights[node] + row_in_node
    return np.bincount(places, lower.data, nodes.values_at[-1]).astype(float, copy=False)


# The numbers


@inlined
def _four_columns(values: Floats, at: int, stride: int, length: int) -> tuple[Floats, Floats, Floats, Floats]:
    return (
        vector(values, at, length),
        vector(values, at + stride, length),
        vector(values, at + 2 * stride, length),
        vector(values, at + 3 * stride, length),
    )


@inner
def _subtract_columns(target: Floats, values: Floats, at: int, stride: int, weights: Floats) -> None:
    """Take away a weighted sum of columns, the first of which starts ``at``. Four at a time, they load the least."""
    length = len(target)
    whole = len(weights) - len(weights) % 4
    for k in range(0, whole, 4):
        first, second, third, fourth = _four_columns(values, at + k * stride, stride, length)
        a, b, c, d = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for i in range(length):
            target[i] = target[i] - a * first[i] - b * second[i] - c * third[i] - d * fourth[i]
    for k in range(whole, len(weights)):
        first = vector(values, at + k * stride, length)
        a = weights[k]
        for i in range(length):
            target[i] -= a * first[i]


@inlined
def _height(nodes: Supernodes, node: int) -> int:
    return int(nodes.rows_at[node + 1] - nodes.rows_at[node])


@inner
def _pass_on(
    nodes: Supernodes, node: int, row: int, own: Floats, other: Floats, inverses: Floats, work: Floats, places: Array
) -> None:
    """Update the column of one factor that a supernode's ``row`` stands for. ``places`` are its rows' places there."""
    first = nodes.first[node]
    height = _height(nodes, node)
    at = nodes.values_at[node] + row
    weights = vector(work, 0, min(row, nodes.first[node + 1] - first))
    for k in range(len(weights)):
        weights[k] = other[at + k * height] * inverses[first + k]
    column = nodes.rows[nodes.rows_at[node] + row]
    owner = nodes.of_column[column] + 0
    if owner == node:
        _subtract_columns(vector(own, at + row * height, height - row), own, at, height, weights)
        return

    update = vector(work, len(weights), height - row)
    for i in range(len(update)):
        update[i] = 0.0
    _subtract_columns(update, own, at, height, weights)
    length = _height(nodes, owner)
    target = vector(own, nodes.values_at[owner] + (column - nodes.first[owner]) * length, length)
    for i in range(len(update)):
        target[places[row + i]] += update[i]


@inlined
def _find_places(nodes: Supernodes, node: int, row: int, owner: int, places: Array) -> None:
    """Where a supernode's rows, from ``row`` on, are among those of a later one."""
    place = 0
    for i in range(row, _height(nodes, node)):
        while nodes.rows[nodes.rows_at[owner] + place] != nodes.rows[nodes.rows_at[node] + i]:
            place += 1
        places[i] = place


@hot
def _factor(
    nodes: Supernodes, lower: Floats, upper: Floats, is_symmetric: bool, inverses: Floats, work: Floats, places: Array
) -> None:
    """Right-looking: each supernode finishes its own columns, and then updates all that its rows stand for."""
    for node in range(len(nodes.first) - 1):
        height = _height(nodes, node)
        last_owner = node
        for row in range(height):
            column = nodes.rows[nodes.rows_at[node] + row]
            owner = nodes.of_column[column] + 0
            if owner != last_owner:
                _find_places(nodes, node, row, owner, places)
                last_owner = owner
            _pass_on(nodes, node, row, lower, upper, inverses, work, places)
            if not is_symmetric:
                _pass_on(nodes, node, row, upper, lower, inverses, work, places)
            if owner == node:
                inverses[column] = 1.0 / lower[nodes.values_at[node] + row * (height + 1)]


@summing
def _subtract_products(target: Floats, values: Floats, at: int, stride: int, x: Floats) -> None:
    """Take from each entry of ``target`` the product of a column with ``x``: the transpose of `_subtract_columns`."""
    length = len(x)
    whole = len(target) - len(target) % 4
    for k in range(0, whole, 4):
        first, second, third, fourth = _four_columns(values, at + k * stride, stride, length)
        a = b = c = d = 0.0
        for i in range(length):
            a += first[i] * x[i]
            b += second[i] * x[i]
            c += third[i] * x[i]
            d += fourth[i] * x[i]
        target[k] -= a
        target[k + 1] -= b
        target[k + 2] -= c
        target[k + 3] -= d
    for k in range(whole, len(target)):
        first = vector(values, at + k * stride, length)
        a = 0.0
        for i in range(length):
            a += first[i] * x[i]
        target[k] -= a


@hot
def _substitute(nodes: Supernodes, lower: Floats, upper: Floats, inverses: Floats, x: Floats, work: Floats) -> None:
    """Replace x by A⁻¹ x."""
    count = len(nodes.first) - 1
    for turn in range(2 * count):
        is_forward = turn < count
        node = turn if is_forward else 2 * count - 1 - turn
        first = nodes.first[node]
        width = nodes.first[node + 1] - first
        height = _height(nodes, node)
        at = nodes.values_at[node]
        rows_at = nodes.rows_at[node] + width
        own = vector(x, first, width)
        below = vector(work, width, height - width)
        for i in range(len(below)):
            below[i] = x[nodes.rows[rows_at + i]]

        if is_forward:  # It leaves D L⁻¹ x, in which the way back needs no division first.
            scaled = vector(work, 0, width)
            for k in range(width):
                scaled[k] = own[k] * inverses[first + k]
                for i in range(k + 1, width):
                    own[i] -= lower[at + k * height + i] * scaled[k]
            _subtract_columns(below, lower, at + width, height, scaled)
            for i in range(len(below)):
                x[nodes.rows[rows_at + i]] = below[i]
        else:
            _subtract_products(own, upper, at + width, height, below)
            for k in range(width - 1, -1, -1):
                value = own[k]
                for i in range(k + 1, width):
                    value -= upper[at + k * height + i] * own[i]
                own[k] = value * inverses[first + k]
