"""Every motion from those given, by the constraints alone.

With g(x, t) = 0 for the constraints and the given motions together, G v = -ġ and G a = -g̈, where the right sides are
taken at v = 0 and a = 0. Positions are followed from as built by continuation, so that they stay on its branch.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from femstring.core.analyses.given import ANGULAR, LINEAR, Angles, Given, Vectors, read_given
from femstring.core.analyses.linkage import Linkage, Tie
from femstring.core.arrays import Floats
from femstring.core.collector import collecting_seldom
from femstring.core.description.arguments import checked, to_number
from femstring.core.description.parts import Part
from femstring.core.description.points import Point
from femstring.core.description.space import AXIS_NAMES
from femstring.core.description.system import System
from femstring.core.errors import ModelError, listing
from femstring.core.linalg.elimination import Elimination, changes
from femstring.core.model.model import Checkpoint
from femstring.core.results.history import History
from femstring.core.results.result import MOTIONS, Result
from femstring.core.results.solution import Solution
from femstring.core.solvers.newton import Correction, newton

ORDERS = {
    "velocity": 1,
    "angular_velocity": 1,
    "run_rates": 1,
    "speed": 1,
    "acceleration": 2,
    "angular_acceleration": 2,
}
LONGEST_STRIDE = 1 / 16  # of the way from as built, so that even a whole turn is followed in steps of 0.4 rad
SHORTEST_STRIDE = 1e-7  # If even this fails, the linkage is at a limit position.
STRIDE_CUT = 4  # after a stride that fails; one that succeeds doubles the next
CLOSING_CONTRACTION = 0.25  # A stride is too long if Newton's corrections shrink less: it might end on another branch.
CLOSING_ITERATIONS = 12  # Twice what quadratic convergence takes from that contraction.
ZERO_RATE = 1e-13  # of the largest rate that is asked for: a smaller misfit is round-off
ZERO_IMPLIED = 1e-12  # of a value given. One implied that is smaller is shown as 0.


def kinematics(
    system: System,
    *,
    velocity: Vectors = None,
    acceleration: Vectors = None,
    displacement: Vectors = None,
    angular_velocity: Angles = None,
    angular_acceleration: Angles = None,
    rotation: Angles = None,
    time: float = 0.0,
) -> Result:
    """Every motion from those given, with cords inextensible and members rigid. Masses and forces play no part.

    ``velocity``, ``acceleration`` and ``displacement`` map a point to (x, y), with None for a component not known.
    The angular three map a body or a pulley to a number. In space each is a triple, as results give it, but a pulley
    with an axis may still take a number. Winches, drives and travels move as they do at ``time``.
    Where more is needed, what has a velocity is as built and steady; with no velocity, what is named is at rest.
    """
    time = checked("kinematics", "time", to_number, time, "s")
    arguments = (displacement, rotation), (velocity, angular_velocity), (acceleration, angular_acceleration)
    with collecting_seldom(len(getattr(system, "parts", ()))):
        return _solve(system, time, arguments)


def _solve(system: System, time: float, arguments: Sequence[tuple[object, object]]) -> Result:
    """``arguments`` has the linear and the angular motions that are given, for each order."""
    linkage = Linkage(system, time)
    linkage.refuse_limp_members("kinematics", linkage.model.parts)
    given = [read_given("kinematics", system, linkage.model, order, *pair) for order, pair in enumerate(arguments)]
    solver = Solver(linkage, given[1] or given[0] + given[2])
    solver.place(given[0])
    unknown: dict[int, str] = {}
    for order in (1, 2):
        try:
            solver.move(order, given[order])
        except ModelError as fault:
            if any(given[order:]) or (order == 1 and not given[0]):
                raise
            unknown = dict.fromkeys(range(order, 3), str(fault))  # Nobody has asked for these yet.
            break
    return Kinematic(system, linkage.assembler.snapshot(), unknown)


class Solver:
    """Finds positions, then velocities, then accelerations. What is ``named`` is zero where nothing settles it."""

    def __init__(self, linkage: Linkage, named: list[Given]) -> None:
        self.linkage = linkage
        self.assembler = linkage.assembler
        self._last: tuple[list[int], Floats, Elimination] | None = None
        self.defaults = [list({one.slots: one.at_rest(order) for one in named}.values()) for order in range(3)]
        self.ties = [tie for tie in linkage.ties if linkage.is_closed(tie)]

    def _eliminate(self, rows: Sequence[Tie | Given]) -> Elimination:
        """The last is kept until anything moves, since velocities and accelerations mostly share it."""
        slots = [row.slot for row in rows]
        if self._last is None or self._last[0] != slots or not np.array_equal(self._last[1], self.assembler.x):
            elimination = Elimination(self.linkage.equations(slots), self.linkage.blocks)
            self._last = slots, self.assembler.x.copy(), elimination
        return self._last[2]

    def _unsettled(self, elimination: Elimination, spare: Sequence[Tie | Given]) -> list[Tie | Given]:
        """Those of ``spare`` that could still move."""
        if not elimination.free or not spare:
            return []
        motion = elimination.motion()
        equations = self.linkage.equations([row.slot for row in spare])
        return [row for row, equation in zip(spare, equations, strict=True) if changes(equation, motion)]

    def _add(self, order: int, change: Mapping[int, float]) -> None:
        values = (self.assembler.x, self.assembler.v, self.assembler.a)[order]
        values[list(change)] += [amount / self.linkage.scales[slot] for slot, amount in change.items()]
        self.assembler.update_channels()

    def move(self, order: int, given: list[Given]) -> None:
        """Find the velocities (1) or the accelerations (2)."""
        values = (self.assembler.v, self.assembler.a)[order - 1]
        rows: list[Tie | Given] = [*self.ties, *given]
        elimination = self._eliminate(rows)

        def solve(elimination: Elimination, rows: list[Tie | Given]) -> tuple[dict[int, float], dict[int, float]]:
            wanted = [(row.value if isinstance(row, Given) else 0.0) - float(values[row.slot]) for row in rows]
            return elimination.solve(wanted, ZERO_RATE * max(map(abs, wanted), default=0.0))

        change, misfits = solve(elimination, rows)
        if misfits:
            raise self._contradiction(order, rows, elimination, misfits)
        if more := self._unsettled(elimination, self.defaults[order]):
            fuller = self._eliminate(rows + more)
            change, misfits = solve(fuller, rows + more)
            if not misfits:
                rows = rows + more
                elimination = fuller
        if elimination.free:
            raise self._shortfall(order, rows, elimination)
        self._add(order, change)
        if not abs(values).max() < float("inf"):
            raise ModelError(f"kinematics: a {LINEAR[order]} is too large for a number. Check the sizes and units.")

    def place(self, given: list[Given]) -> None:
        """Find the positions. A slack cord is drawn taut if they need that to be settled, or would overstretch it."""
        linkage = self.linkage
        x = self.assembler.x
        if not given and all(abs(linkage.gap(tie)) <= linkage.zero_gap for tie in self.ties):
            return
        built = x.copy()
        slack = [tie for tie in linkage.ties if not linkage.is_closed(tie)]
        rows: list[Tie | Given] = [*self.ties, *given]
        for spare in (slack, self.defaults[0]):
            rows += self._unsettled(self._eliminate(rows), spare)
        while True:
            self._follow(rows)
            if not (overstretched := [tie for tie in slack if linkage.gap(tie) > linkage.zero_gap]):
                break
            rows += overstretched
            x[:] = built
            self.assembler.update_channels()
        if (elimination := self._eliminate(rows)).free:
            raise self._shortfall(0, rows, elimination)
        self.ties = [tie for tie in linkage.ties if linkage.is_closed(tie)]

    def _errors(self, rows: Sequence[Tie | Given]) -> list[float]:
        x = self.assembler.x.tolist()
        return [x[row.slot] - row.value - (x[row.travel] if isinstance(row, Given) else 0.0) for row in rows]

    def _follow(self, rows: list[Tie | Given]) -> None:
        """Take the errors as built away by degrees, in strides short enough for Newton's method to close at once."""
        x = self.assembler.x
        operations = self.linkage.model.graph.operations
        curved = any(operations[row.slot].varies for row in rows if row.slot in operations)
        errors = self._errors(rows)
        done = 0.0
        longest = LONGEST_STRIDE if curved else 1.0
        stride = longest
        while done < 1:
            before = x.copy()
            share = min(done + stride, 1.0)
            if self._close(rows, [(1 - share) * error for error in errors], last=share == 1):
                self._refuse_end_of_run()
                done = share
                stride = min(2 * stride, longest)
                continue
            x[:] = before
            stride = stride / STRIDE_CUT
            self.assembler.update_channels()
            if stride < SHORTEST_STRIDE:
                parts = listing(row.part for row in rows if isinstance(row, Tie))
                cause = f"{parts} can follow only {done:.1%} of the way from as built to that position."
                raise ModelError(f"kinematics: {cause} Ask for a smaller displacement.", argument="displacement")

    def _close(self, rows: list[Tie | Given], left: list[float], *, last: bool) -> bool:
        zero_gap = self.linkage.zero_gap
        solved: list[tuple[Elimination, dict[int, float]]] = []

        def correct() -> Correction:
            elimination = self._eliminate(rows)
            wanted = [allowed - error for allowed, error in zip(left, self._errors(rows), strict=True)]
            change, misfits = elimination.solve(wanted, zero_gap)
            solved.append((elimination, misfits))
            self._add(0, change)
            return Correction(max(map(abs, change.values()), default=0.0), zero_gap)

        if not newton(correct, CLOSING_ITERATIONS, contraction=CLOSING_CONTRACTION):
            return False
        elimination, misfits = solved[-1]
        if misfits and last:  # On the way, equations that repeat each other may disagree: only their ends were given.
            raise self._contradiction(0, rows, elimination, misfits)
        return True

    def _refuse_end_of_run(self) -> None:
        for event in self.linkage.model.state_events:
            if event.terminal and not event.rate and self.assembler.x[event.slot] < 0:
                raise event.part.fault(event.message or f"that position is beyond its {event.kind}. Move it less far.")

    def _contradiction(
        self, order: int, rows: list[Tie | Given], elimination: Elimination, misfits: dict[int, float]
    ) -> ModelError:
        repeat, misfit = next(iter(misfits.items()))
        weights = elimination.combination(repeat)
        parts = [row.part for i in weights if isinstance(row := rows[i], Tie)]
        given = {i: row for i in weights if isinstance(row := rows[i], Given)}
        if not given:
            cause = f"{listing(parts)} can't {'all ' * (len(set(parts)) > 1)}stay taut and whole in this motion."
            return ModelError(f"kinematics: {cause} Check lengths, winches and drives, or free a body to follow them.")
        index, last = given.popitem()
        name = (ANGULAR if last.is_angular else LINEAR)[order]
        implied = last.value - misfit / weights[index]
        implied *= abs(implied) > ZERO_IMPLIED * abs(last.value)
        others = [str(one) for one in given.values()]
        if parts or others:
            sources = " with ".join(filter(None, [listing(parts, 12), listing(others)]))
            cause = f"but {sources} would make it {implied + 0:.10g}. Leave it out, or make them agree."
        else:
            cause = "but it is not free to move so. Give None for that, or free it."
        return ModelError(f"kinematics: {last} is given as {last.value:.10g}, {cause}", argument=name)

    def _shortfall(self, order: int, rows: list[Tie | Given], elimination: Elimination) -> ModelError:
        linkage = self.linkage
        motion = elimination.motion()
        free = set(elimination.free)
        clauses = []
        for network in linkage.networks(linkage.equations([row.slot for row in rows])):
            if count := len(free.intersection(network)):
                blocks = [linkage.blocks[slot] for slot in network if motion[slot]]
                bodies = [f"{b.part} in {b.label}" for b in blocks if linkage.model.pieces[b.part].held()]
                clauses.append(f"{count} for {listing(bodies or [block.part for block in blocks])}")
        name = LINEAR[order]
        count = len(free)
        needed = f"{count} more {name} {'component is' if count == 1 else 'components are'} needed"
        still = "; ".join([*clauses[:6], *["and more"] * (len(clauses) > 6)])
        slack = listing(tie.part for tie in linkage.ties if not linkage.is_closed(tie))
        note = f" What is slack or apart ties nothing: {slack}." * bool(slack)
        upright = AXIS_NAMES[linkage.model.dimensions - 1]
        remedy = f'Give more in {name}, or keep a body to one line with free=("{upright}",) or a Roller.'
        return ModelError(f"kinematics: {needed}. Still free are {still}.{note} {remedy}", argument=name)


class Kinematic(Solution):
    """Motions only. ``unknown`` says why the velocities (1) or accelerations (2) could not be found, if so."""

    def __init__(self, system: System, state: Checkpoint, unknown: dict[int, str]) -> None:
        super().__init__(system, "kinematics", [History.of([state])], state.time)
        self._unknown = unknown

    def _histories_of(self, quantity: str, target: Point | Part) -> Sequence[History]:
        if quantity not in (*MOTIONS, *ORDERS, "run_lengths", "station"):
            raise ModelError(
                f"{target}: kinematics finds no {quantity}, since it knows no forces. Use static or transient."
            )
        if (order := ORDERS.get(quantity, 0)) in self._unknown:
            raise ModelError(self._unknown[order])
        return self.histories
