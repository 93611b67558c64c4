"""``tolerance=``: halve the mesh and the step together until the estimated error is met.

If each halving divides the error by r, the error left after a change d is d / (r - 1). The rate r is read from the
last changes, since it runs from 1.6 where a kink crosses a point of a string to 16 for the frequencies of a beam.
At a kink the largest change comes at another instant on each mesh, so the changes don't add up to the whole series.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np

from femstring.core.arrays import Floats
from femstring.core.description.arguments import checked, to_number
from femstring.core.description.parts import Centred, Member, Part
from femstring.core.description.points import Point
from femstring.core.description.system import System, all_parts
from femstring.core.errors import ModelError, SolverError, held_warnings, warn
from femstring.core.results.differences import resample, shared_times, sizes
from femstring.core.results.modes import Modes
from femstring.core.results.result import Result

R = TypeVar("R", bound=Result)
M = TypeVar("M", bound=Modes)

COARSEST = -5  # The level, as a power of two times the default mesh, that a run starts from if the user chose none.
MOST_LEVELS = 16
PROBE = -3  # The level whose default step is taken for the default mesh's.
SLOWEST = 1.25  # The least rate that an estimate trusts.
STEADY = 1.4  # At this mean rate or more, the error is at most FRONT times the last change.
FRONT = 1.7
NOISE = 1e-11  # A change this small is round-off.
QUIET = 1e-3  # A point that moves less than this share of the liveliest one is measured against that share.


@dataclass(frozen=True)
class _Change:
    """How much each thing watched changed between two levels, relative to its size, and where it changed most."""

    amounts: Floats
    where: Callable[[int], str]


@dataclass(frozen=True)
class _Rules:
    """``fastest`` caps the rate and ``safety`` multiplies the estimate. Each level costs ``growth`` times the last."""

    analysis: str
    fastest: float
    safety: float
    growth: float
    most_work: float
    remedy: str


_TRANSIENT = _Rules(
    "transient", 3.5, 1.4, 4.0, 6e8, "Loosen tolerance, or keep that place or time out of record and duration."
)
_MODES = _Rules("modes", 14.0, 1.2, 2.0, 5e6, "Loosen tolerance, ask for fewer modes, or use exact_modes.")


def refine_transient(
    solve: Callable[[float, float | None], R],
    freedoms: Callable[[float], int],
    record: Iterable[Point | Part] | None,
    tolerance: float,
    step: float | None,
    shaped: bool,
) -> R:
    """The first ``solve(mesh_factor, step)`` with displacements in ``record`` within ``tolerance`` of their peak.

    ``freedoms(mesh_factor)`` counts those of the members. ``step`` is the user's, if any. The result is never coarser
    than the step and the elements that the user gave. ``shaped`` says that the run starts from a given state.
    """
    tolerance = _checked_tolerance("transient", tolerance)
    with held_warnings():
        try:
            probe: Any = solve(2.0**PROBE, None)
        except SolverError:
            probe = solve(1.0, None)
    first, least = _first_levels(probe.system, step is not None, shaped)
    groups = _watched(probe, record)
    base, lead = step or probe.step, _lead(freedoms, max(first + 1, least - 1))

    def run(level: int) -> R:
        return solve(2.0 ** (level + lead), base / 2.0**level)

    def work(result: Any) -> float:
        return float((result.unknowns + 20) * (result.time[-1] - result.time[0]) / result.step)

    return _refine(run, lambda old, new: _moved(old, new, groups), work, tolerance, first, least, _TRANSIENT)  # type: ignore[no-any-return]


def refine_modes(solve: Callable[[float], M], tolerance: float, system: System | None = None) -> M:
    """The first of ``solve(mesh_factor)`` whose frequencies are each within ``tolerance`` of themselves.

    With ``system`` it may start coarser than the default mesh, but it never ends coarser than the user's own.
    """
    tolerance = _checked_tolerance("modes", tolerance)
    first, least = (0, 0) if system is None else _first_levels(system, False, False)

    def work(result: Any) -> float:
        return float(result.unknowns * len(result.omega))

    return _refine(lambda level: solve(2.0**level), _retuned, work, tolerance, first, least, _MODES)


def _checked_tolerance(analysis: str, tolerance: Any) -> float:
    return float(checked(analysis, "tolerance", to_number, tolerance, "", minimum=1e-10, maximum=1))


def _first_levels(system: System, step_given: bool, shaped: bool) -> tuple[int, int]:
    """The level to start from, and the least to end on. No mesh gets so coarse that halving it would change nothing."""
    members = [part for part in all_parts(system) if isinstance(part, Member)]
    given = [count for member in members if (count := getattr(member, "elements", None))]
    if not given and not step_given:  # The coarsest meshes could all miss a narrow feature of a function of s.
        shaped |= any(callable(getattr(member, field.name)) for member in members for field in fields(member))
        return (PROBE, PROBE) if shaped else (COARSEST, COARSEST)
    return -min(2, max(0, int(math.log2(min(given, default=16) / 4)))), 0


def _lead(freedoms: Callable[[float], int], level: int) -> int:
    """By how many levels the mesh must be ahead of the step, if attachments are not to set most of its nodes."""
    with held_warnings(), suppress(ModelError, SolverError):
        coarse = freedoms(2.0**level)
        for lead in range(10 if coarse else 0):
            fine = freedoms(2.0 ** (level + lead + 1))
            if fine >= 1.4 * coarse:
                return lead
            coarse = fine
    return 0


def _refine(
    run: Callable[[int], R],
    measure: Callable[[R, R], _Change | None],
    work: Callable[[R], float],
    tolerance: float,
    first: int,
    least: int,
    rules: _Rules,
) -> R:
    result: R | None = None
    doubts: list[str] = []
    changes: list[_Change] = []
    obstacle, budget = "it has been refined as far as it may be", rules.most_work
    for level in range(first, MOST_LEVELS):
        try:
            with held_warnings() as new_doubts:
                finer = run(level)
        except (SolverError, ModelError) as fault:
            if level < (1 if isinstance(fault, SolverError) else 0):
                result, changes = None, []
                continue
            if result is None or not changes:
                raise
            obstacle = f"a finer run failed ({str(fault).rstrip('.')})"
            break
        change = None if result is None else measure(result, finer)
        result, doubts, changes = finer, new_doubts, [] if change is None else [*changes, change]
        if level == 0:
            budget = max(budget, rules.growth**2 * work(result))
        if not changes:
            continue
        errors, rates = _estimate(changes, rules)
        result.error = float(errors.max())
        proven = level >= 0 or (len(changes) > 1 and not doubts)
        if result.error <= tolerance and level >= least and proven:
            break
        worst = int(np.argmax(errors))
        levels_left = math.log(max(result.error / tolerance, 1)) / math.log(rates[worst])
        hopeless = len(changes) > 2 and levels_left > math.log(300 * budget / work(result), rules.growth)
        if level >= 0 and (rules.growth * work(result) > budget or (hopeless and work(result) > budget / 40)):
            obstacle = "it changes too slowly for more work to help" if hopeless else "more would take too long"
            break
    if result is None or result.error is None:
        raise SolverError(f"{rules.analysis}: no two meshes gave answers that can be compared. {rules.remedy}", result)
    for doubt in doubts:
        warn(doubt)
    if result.error > tolerance:
        where = changes[-1].where(int(np.argmax(_estimate(changes, rules)[0])))
        verdict = f"{rules.analysis} does not converge to the tolerance of {tolerance:g}"
        warn(f"{verdict}: the error is about {result.error:.2g} {where}, and {obstacle}. {rules.remedy}")
    return result


def _estimate(changes: list[_Change], rules: _Rules) -> tuple[Floats, Floats]:
    """The error of each thing watched at the last level, and the rate behind it: the worse of the last two."""
    amounts = np.maximum([change.amounts for change in changes[-3:]], 1e-300)
    rates = (amounts[:-1] / amounts[1:]).min(axis=0) if len(amounts) > 1 else np.zeros(amounts.shape[1])
    rates = np.clip(rates, SLOWEST, rules.fastest)
    last = amounts[-1]
    if len(amounts) > 1:  # A change that fell faster than the method can is luck.
        last = np.maximum(last, amounts[-2] / (4 * rules.fastest))
    factors = rules.safety / (rates - 1)
    if len(amounts) > 2:
        factors = np.where(amounts[0] >= STEADY**2 * amounts[-1], np.minimum(factors, FRONT), factors)
    return np.where(amounts[-1] < NOISE, amounts[-1], factors * last) * (last > 1e-300), rates


def _watched(result: Result, record: Iterable[Point | Part] | None) -> list[list[Point]]:
    """The points whose displacement is controlled. Those of one member share a peak."""
    for targets in (record or (), result.system.parts):
        groups = []
        for target in targets:
            if isinstance(target, Member):
                points = [target.at(s) for s in np.linspace(0, target.extent, 13).tolist()]
            else:
                points = [target] if isinstance(target, Point) else [Point(target)] * isinstance(target, Centred)
            groups.append([point for point in points if _answers(result, point)])
        if any(groups):
            return [group for group in groups if group]
    cause = "tolerance controls displacements, but record holds none. Add a point or a body to record."
    raise ModelError(f"transient: {cause}", argument="record")


def _answers(result: Result, point: Point) -> bool:
    try:
        result.displacement(point)
    except ModelError:
        return False
    return True


def _moved(old: Result, new: Result, groups: list[list[Point]]) -> _Change:
    time = shared_times(old.time, new.time)
    peaks, worst = [], []
    for group in groups:
        found, peak = [], 0.0
        for point in group:
            history = new.displacement(point)
            gaps = sizes(resample(new.time, history, time) - resample(old.time, old.displacement(point), time))
            found.append((float(gaps.max()), float(time[np.argmax(gaps)]), point))
            peak = max(peak, float(sizes(history).max()))
        worst.append(max(found, key=lambda each: each[0]))
        peaks.append(peak)

    def where(index: int) -> str:
        _, when, point = worst[index]
        try:
            stations = new.station(point)
            place = f", where it is at s = {np.interp(when, new.time, stations):.6g}" * bool(np.ptp(stations))
        except ModelError:
            place = ""
        return f"of the peak for {point} at t = {when:.6g}{place}"

    scales = np.maximum(peaks, max(QUIET * max(peaks), 1e-300))
    return _Change(np.array([gap for gap, _, _ in worst]) / scales, where)


def _retuned(old: Modes, new: Modes) -> _Change | None:
    """Each eigenvalue's change relative to itself. Those of free motions are relative to the highest."""
    if len(old.omega) != len(new.omega):
        return None
    coarse, fine = (getattr(each, "_member_freedoms", 0) for each in (old, new))
    if fine < 1.4 * coarse:  # Attachments set most of the nodes, so the mesh was not really halved.
        return None
    highest = max(new.omega.max(), 1e-300)
    scales = np.where(new.omega > 1e-7 * highest, new.omega, highest)
    return _Change(
        abs(new.eigenvalues - old.eigenvalues) / scales, lambda index: f"in the frequency of mode {index + 1}"
    )
