"""The connection graph of a mesh, and the straight runs in it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from femstring.core.arrays import Floats, Ints

Run: TypeAlias = tuple[int, ...]
"""The nodes along a straight line of cells, in order."""

CLOSE = 1e-6
"""Relative to the size of the mesh: nodes this close coincide, and a node this close to a line is on it."""


def coincident(nodes: Floats, used: Ints, tolerance: float) -> Ints:
    """For each node, the first of the ``used`` nodes at its place, or itself if there is none."""
    from scipy.spatial import KDTree

    tree, first = KDTree(nodes[used]), np.arange(len(nodes))
    for node in np.flatnonzero(tree.query(nodes, k=2)[0][:, 1] <= tolerance).tolist():
        first[node] = first[used[min(tree.query_ball_point(nodes[node], tolerance))]]
    loose = np.setdiff1d(np.arange(len(nodes)), used)
    distance, nearest = tree.query(nodes[loose])
    first[loose[distance <= tolerance]] = first[used[nearest[distance <= tolerance]]]
    return first


def straight_runs(graph: Any, nodes: Floats, stops: Collection[int], tolerance: float) -> list[Run]:
    """The graph cut at its branches, its corners, ``stops``, and wherever the edges' ``groups`` change.

    Runs go left to right, or upward, and are sorted by place, so the numbering of the file does not show.
    """

    def is_end(node: int) -> bool:
        labels = [edge["groups"] for edge in graph[node].values()]
        return len(labels) != 2 or labels[0] != labels[1] or node in stops

    def place(node: int) -> tuple[int, ...]:
        return tuple(round(x / tolerance) for x in nodes[node].tolist())

    seen: set[frozenset[int]] = set()
    runs = []
    for start in sorted(graph, key=lambda node: (not is_end(node), place(node))):  # Closed rings come last.
        for second in graph[start]:
            if frozenset((start, second)) not in seen:
                chain = [start, second]
                while chain[-1] != start and not is_end(chain[-1]):
                    chain.append(next(node for node in graph[chain[-1]] if node != chain[-2]))
                seen.update(map(frozenset, pairwise(chain)))
                runs += [
                    run if place(run[0]) < place(run[-1]) else run[::-1] for run in _split(chain, nodes, tolerance)
                ]
    return sorted(runs, key=lambda run: (place(run[0]), place(run[-1])))


def _split(chain: list[int], nodes: Floats, tolerance: float) -> Iterator[Run]:
    """From each corner, the longest piece that keeps within ``tolerance`` of its chord and never turns back."""

    def is_straight(first: int, last: int) -> bool:
        offsets = nodes[chain[first : last + 1]] - nodes[chain[first]]
        (x, y), along = offsets[-1], offsets @ offsets[-1]
        return bool((np.diff(along) > 0).all() and (abs(offsets @ (y, -x)) <= tolerance * np.hypot(x, y)).all())

    first, end = 0, len(chain) - 1
    while first < end:
        good, bad = first + 1, first + 2
        while bad <= end and is_straight(first, bad):
            good, bad = bad, 2 * bad - first
        bad = min(bad, end + 1)
        while bad - good > 1:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if is_straight(first, middle) else (good, middle)
        yield tuple(chain[first : good + 1])
        first = good


def in_line(runs: Iterable[Run], nodes: Floats, tolerance: float) -> list[Run] | None:
    """``runs`` end to end from the left (or lower) end, each turned to follow the last. None if not one line."""
    import networkx as nx

    graph = nx.MultiGraph([(run[0], run[-1], {"run": run}) for run in runs])
    ends = [node for node, degree in graph.degree if degree != 2]
    if len(ends) != 2 or any(graph.degree[end] != 1 for end in ends) or not nx.is_connected(graph):
        return None
    start = min(ends, key=lambda node: np.round(nodes[node] / tolerance).tolist())
    found = [(a, graph[a][b][0]["run"]) for a, b in nx.dfs_edges(graph, start)]
    return [run if run[0] == first else run[::-1] for first, run in found]
