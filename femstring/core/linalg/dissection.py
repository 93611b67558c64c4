"""Nested dissection: cut a frame in two, order each half likewise, and the cut last.

On a block of storeys it leaves a third of the work that minimum degree does. The cuts are George and Liu's: each is a
level of a breadth-first search from a far corner.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra

from femstring.core import thresholds
from femstring.core.arrays import Array, Ints, Sparse
from femstring.core.linalg.ordering import minimum_degree_order

SEARCHES = 3  # Each starts where the last ended, so the second and the third are from opposite corners.


def dissection_order(pattern: Sparse) -> Ints:
    """For a symmetric pattern in compressed rows."""
    pieces = _pieces(pattern, np.arange(pattern.shape[0]))
    return np.concatenate(
        [piece[minimum_degree_order(pattern[piece][:, piece], symmetric=True)] for piece in pieces if len(piece)]
    )


def _pieces(pattern: Sparse, unknowns: Ints) -> Iterator[Ints]:
    """Those that are too small to be cut, and the cuts, in the order of elimination."""
    graph = pattern[unknowns][:, unknowns]
    _, component = connected_components(graph, directed=False)
    is_large = np.bincount(component) > thresholds.UNCUT
    yield unknowns[~is_large[component]]
    for number in np.flatnonzero(is_large).tolist():
        within = component == number
        is_cut = _cut(graph[within][:, within])
        yield from _pieces(pattern, unknowns[within][~is_cut])
        yield unknowns[within][is_cut]


def _cut(graph: Sparse) -> Array:
    """Which unknowns part a connected graph: the level that is least beside the product of the two sides."""
    size = graph.shape[0]
    edges = graph.tocoo()
    best = np.ones(size, bool)
    least = math.inf
    start = 0
    for _ in range(SEARCHES):
        level = dijkstra(graph, unweighted=True, indices=start).astype(int)
        start = int(level.argmax())
        leads_on = np.zeros(size, bool)
        leads_on[edges.row[level[edges.col] > level[edges.row]]] = True
        cut = np.bincount(level, leads_on)
        so_far = np.bincount(level).cumsum()
        sides = (so_far - cut) * (size - so_far)
        costs = np.divide(cut, sides, out=np.full(len(cut), math.inf), where=sides > thresholds.LOPSIDED * size**2)
        if costs.min() < least:
            least = float(costs.min())
            best = leads_on & (level == costs.argmin())
    return best
