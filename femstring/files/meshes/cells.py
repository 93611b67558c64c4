"""What a mesh file holds for us: nodes, two-node cells, and named groups of each."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from femstring.core.arrays import Floats, Ints

MOST_CELLS = 1_000_000


class Corrupt(Exception):
    """The file is not what its format asks for."""


class Unsupported(Exception):
    """The file is sound, but uses something that is not read. The text gives the cause and a remedy."""


def check_count(cells: int) -> None:
    if cells > MOST_CELLS:
        raise Unsupported(f"it counts {cells:,} cells, and the limit is {MOST_CELLS:,}. Mesh it more coarsely")


@dataclass
class Cells:
    """``lines`` holds pairs of rows of ``nodes``. A line group holds rows of ``lines``, a point group of ``nodes``."""

    nodes: Floats
    lines: list[tuple[int, int]] = field(default_factory=list)
    line_groups: dict[str, set[int]] = field(default_factory=dict)
    point_groups: dict[str, set[int]] = field(default_factory=dict)
    other_kinds: set[str] = field(default_factory=set)

    def add(self, kind: str, rows: Ints, groups: Iterable[tuple[str, Ints | slice]] = ()) -> None:
        """Add cells of one of meshio's kinds. ``groups`` pairs a name with those of the ``rows`` that belong to it."""
        if kind != "vertex" and not kind.startswith("line"):
            self.other_kinds.add(kind)
            return
        rows = np.asarray(rows).astype(np.int64)
        if rows.size and not 0 <= rows.min() <= rows.max() < len(self.nodes):
            raise Corrupt("a cell has a node that is not in the file")
        if kind == "vertex":
            for name, chosen in groups:
                self.point_groups.setdefault(name, set()).update(rows[chosen].ravel().tolist())
            return
        along = np.hstack([rows[:, :1], rows[:, 2:], rows[:, 1:2]])  # A curved cell lists its two ends first.
        starts, ends = along[:, :-1], along[:, 1:]
        numbers = len(self.lines) + np.arange(starts.size).reshape(starts.shape)
        self.lines += zip(starts.ravel().tolist(), ends.ravel().tolist(), strict=True)
        for name, chosen in groups:
            self.line_groups.setdefault(name, set()).update(numbers[chosen].ravel().tolist())
