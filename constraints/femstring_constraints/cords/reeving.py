"""How a cord lies as built: which way, and how far, it goes round each sheave."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import pairwise

from femstring import plugin as fp
from femstring_constraints.cords.pulley import Pulley
from femstring_constraints.cords.runs import tangent

SENSES = {"anticlockwise": 1, "clockwise": -1, None: 0}
NIL = 1e-9  # an angle that is no more than round-off


def bend(arriving: fp.Pair, leaving: fp.Pair) -> float:
    """The anticlockwise angle from one direction to another, from -π to π."""
    (ax, ay), (bx, by) = arriving, leaving
    return math.atan2(ax * by - ay * bx, ax * bx + ay * by)


class Reeving:
    """A path of points, with the pulley at each (None at an end or a bare point) and the centres as built.

    ``senses`` is 1 where the cord goes anticlockwise, -1 where clockwise, and 0 where it only passes through a point.
    """

    def __init__(self, cord: fp.Part, path: Sequence[fp.Point], centres: Sequence[fp.Pair]) -> None:
        self.cord, self.path, self.centres = cord, path, centres
        inside = [point.part if isinstance(point.part, Pulley) else None for point in path[1:-1]]
        self.pulleys = [None, *inside, None]
        self.sizes = [pulley.radius if pulley else 0.0 for pulley in self.pulleys]
        self.senses = [SENSES[pulley.wrap] if pulley else 0 for pulley in self.pulleys]
        for i in range(len(path) - 1):
            self._check_run(i)
        self._find_senses([i for i, size in enumerate(self.sizes) if size and not self.senses[i]])
        self.radii = [sense * size for sense, size in zip(self.senses, self.sizes, strict=True)]

    def _check_run(self, i: int) -> None:
        (one, other), sizes = self.centres[i : i + 2], self.sizes[i : i + 2]
        distance = math.dist(one, other)
        if distance > sum(sizes) + 1e-12 * max(math.hypot(*one), *sizes):
            return
        start, end = self.path[i : i + 2]
        if all(sizes):
            cause = f"the sheaves {start} and {end} collide: their centres are {distance:g} apart."
            raise self.cord.fault(f"{cause} Put them more than {sum(sizes):g} apart, or make them smaller.", "path")
        within = ", since one is within the other's sheave" if any(sizes) else ""
        raise self.cord.fault(f"run {i + 1}, from {start} to {end}, has zero length{within}. Move them apart.", "path")

    def _bend_at(self, i: int, sense: int) -> float:
        """How far the cord would bend anticlockwise at sheave i, if it went round in this sense; 0 for its centre."""
        before, after = (self.senses[j] * self.sizes[j] for j in (i - 1, i + 1))
        own, (first, middle, last) = sense * self.sizes[i], self.centres[i - 1 : i + 2]
        return bend(tangent(first, middle, own - before)[1], tangent(middle, last, after - own)[1])

    def _find_senses(self, unknown: list[int]) -> None:
        """A cord goes round a sheave the way that it bends there.

        Where it doubles back along the line of centres, it takes the sense that its neighbours' tangents give, which
        keeps the falls of a tackle from crossing.
        """
        changed: list[int] = []
        for order in (unknown, unknown[::-1]) * 3:
            changed = []
            for i in order:
                angle = self._bend_at(i, 0)
                sense = 0 if abs(math.sin(angle)) < NIL else 1 if angle > 0 else -1
                if sense and sense != self.senses[i]:
                    self.senses[i] = sense
                    changed.append(i)
            if not changed:
                break
        for i in unknown:
            sense = self.senses[i]
            grazed = abs(self._bend_at(i, 0)) < math.pi / 2 and -sense * self._bend_at(i, -sense) > -NIL
            if not sense or grazed or i in changed:
                cause = f"the wrap round {self.path[i]} is ambiguous, since the cord could pass it on either side."
                raise self.cord.fault(f'{cause} Give that pulley wrap="clockwise" or "anticlockwise".', "path")

    def wraps(self, directions: Sequence[fp.Pair]) -> list[float]:
        """The anticlockwise angle through which the cord bends at each point, less any whole ``turns``."""
        angles = [0.0]
        for sense, (arriving, leaving) in zip(self.senses[1:], pairwise(directions), strict=False):
            angle = bend(arriving, leaving)
            angles.append(angle + 2 * math.pi * sense if sense * angle < -NIL else angle)
        return [*angles, 0.0]
