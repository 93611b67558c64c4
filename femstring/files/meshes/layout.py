"""A mesh laid in the plane: its nodes, its lines, and its groups by name."""

from __future__ import annotations

import unicodedata

import numpy as np

from femstring.core.arrays import Floats, Pair
from femstring.core.errors import ModelError, listing, nearest, warn
from femstring.files.meshes.cells import Cells
from femstring.files.meshes.graph import CLOSE, coincident
from femstring.files.meshes.groups import PLANES

EVERY_LINE = "all"


class Layout:
    """``lines`` holds each cell once, as its two nodes in ascending order. A line group is a set of such pairs."""

    def __init__(self, name: str, cells: Cells, scale: float, plane: str, merge: bool | None) -> None:
        self.name = name
        if not cells.lines:
            found = f", only {listing(sorted(cells.other_kinds))}" if cells.other_kinds else ""
            raise self.fault(f"the mesh has no line cells{found}. Mesh its curves, and in Gmsh put them in a group.")
        if cells.other_kinds:
            warn(f"{name}: only line cells are read, not {listing(sorted(cells.other_kinds))}. Remove those cells.")
        ends = np.array(cells.lines)
        used = np.unique(ends)
        self.nodes = self._flatten(cells.nodes * scale, used, plane)
        lengths = np.hypot(*(self.nodes[ends[:, 0]] - self.nodes[ends[:, 1]]).T)
        size = float(np.ptp(self.nodes[used], axis=0).max())
        if lengths.min() <= 1e-12 * size:
            place = self.spell(int(ends[lengths.argmin(), 0]))
            raise self.fault(f"the mesh is corrupt: the cell at {place} has no length. Remove it.")
        self.tolerance = min(CLOSE * size, 0.01 * float(lengths.min()))
        same = np.arange(len(self.nodes)) if merge is False else coincident(self.nodes, used, self.tolerance)
        if merge is None and (doubled := used[same[used] != used]).size:
            places = listing(self.spell(node) for node in doubled[:7].tolist())
            warn(f"{name}: different nodes lie at {places}, and were joined. Say merge=True, or False to keep a gap.")
        pairs = [(a, b) for a, b in np.sort(same[ends], axis=1).tolist()]
        self.lines = set(pairs)
        self.line_groups = {group: {pairs[row] for row in rows} for group, rows in cells.line_groups.items() if rows}
        self.line_groups.setdefault(EVERY_LINE, self.lines)
        self.point_groups = {
            group: set(same[list(rows)].tolist()) for group, rows in cells.point_groups.items() if rows
        }

    def fault(self, cause: str, argument: str = "path") -> ModelError:
        return ModelError(f"{self.name}: {cause}", argument=argument)

    def place(self, node: int) -> Pair:
        x, y = self.nodes[node].tolist()
        return x, y

    def spell(self, node: int) -> str:
        return "({:g}, {:g})".format(*self.place(node))

    def _flatten(self, nodes: Floats, used: np.ndarray, plane: str) -> Floats:
        nodes = np.pad(nodes, ((0, 0), (0, 3 - nodes.shape[1])))
        spread = np.ptp(nodes[used], axis=0)
        flat = [name for name, across in zip(PLANES, spread[::-1], strict=True) if across <= CLOSE * spread.max()]
        if plane not in flat:
            remedy = f'It lies in {flat[0]}, so give plane = "{flat[0]}"' if flat else f"Draw it in the {plane} plane"
            across = 2 - PLANES.index(plane)
            raise self.fault(f"the mesh is not planar: its {'xyz'[across]} varies by {spread[across]:g}. {remedy}.")
        return nodes[:, ["xyz".index(axis) for axis in plane]]

    def group_name(self, name: str, of_lines: bool) -> str:
        """The file's own name for a group. Case is free, and VTK's "material=2" is also "2", as "deck=1" is "deck"."""
        groups, others = (self.line_groups, self.point_groups)[:: 1 if of_lines else -1]
        if name in groups:
            return name
        word = _folded(name)
        found = [
            own for own in groups if word in (_folded(own), own.partition("=")[2], _folded(own).removesuffix("=1"))
        ]
        if len(found) == 1:
            return found[0]
        what, other = ("lines", "points")[:: 1 if of_lines else -1]
        if found:
            raise self.fault(f"{name!r} can be {listing(found)}. Give one of those in full.", name)
        if name in others:
            raise self.fault(f"the group {name!r} holds {other}, but its type needs {what}. Check its type.", name)
        remedy = nearest(name, groups) if groups else "Name one in the mesher, or give the places with at."
        raise self.fault(f"the mesh has no group of {what} named {name!r}. {remedy}", name)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
