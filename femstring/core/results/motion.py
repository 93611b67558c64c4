"""The result of a run: what it kept at its steps, read at even samples."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import groupby

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats
from femstring.core.description.parts import Part, Point
from femstring.core.description.system import System
from femstring.core.model.model import Model
from femstring.core.model.readings import Reading
from femstring.core.results.history import History
from femstring.core.results.resampling import Resampling, spacing_for_peaks
from femstring.core.results.solution import Solution
from femstring.core.solvers.recorder import Samples
from femstring.core.solvers.run import Run


class Motion(Solution):
    """A transient result. ``step`` is the spacing of its samples, before ``every`` thins them."""

    def __init__(self, system: System, run: Run) -> None:
        kept = run.sampler.recorder.samples()
        nudge = run.dynamics.nudge
        histories = [History(one.model, one.slots, one.x, one.v, one.a, nudge) for one in kept]
        energies = kept[0].energies if len(kept) == 1 else np.concatenate([one.energies for one in kept])
        spacing = run.size.allowed.base
        self._resampling: Resampling | None = None
        if run.sampler.keeps_every_step:
            steps = np.concatenate([one.times for one in kept])
            spacing = _spacing(run, kept, steps)
            time = _even_times(run.grid.origin, spacing, run.last_time, run.grid.same_time)
            if len(time) != len(steps) or abs(time - steps).max() > run.grid.same_time:
                self._resampling = Resampling(steps, time, run.grid.same_time)
                energies = self._resampling(energies)
        else:
            time = run.grid.origin + np.arange(len(energies)) * (run.sampler.plan.every * spacing)
            time[-1] = run.last_time if run.final_state else time[-1]

        super().__init__(system, "transient", histories, time, energies, run.final_state)
        self.events = sorted(dict.fromkeys(run.events), key=lambda event: (event.time, event.terminal))
        self.step = spacing
        self.steps_taken = run.steps_taken
        """How many steps were solved for, the rejected ones included."""
        if run.sampler.frames:
            by_model = groupby(run.sampler.frames, key=lambda state: state.source)
            whole = [History.of(list(states), nudge) for _, states in by_model]
            self.frames = Solution(system, "transient", whole, np.array([state.time for state in run.sampler.frames]))

    def _replay(
        self,
        quantity: str,
        targets: Sequence[Point | Part],
        reading_for: Callable[[Model, Point | Part], Reading | None],
    ) -> list[Array]:
        at_steps = super()._replay(quantity, targets, reading_for)
        return at_steps if self._resampling is None else list(map(self._resampling, at_steps))


def _even_times(origin: float, spacing: float, last: float, same_time: float) -> Floats:
    """From ``origin`` to ``last``, which is among them even if a whole spacing doesn't lead to it."""
    whole = math.ceil((last - same_time - origin) / spacing)
    return np.append(origin + np.arange(whole) * spacing, last)


def _spacing(run: Run, kept: list[Samples], steps: Floats) -> float:
    """The base step, halved if the peaks need that; or doubled if they allow it, and there are very many samples."""
    base = run.size.allowed.base
    if not run.size.has_varied:
        return base
    firsts = np.cumsum([0, *(len(one.x) for one in kept)])
    needed = min(_for_peaks(one, steps[first : first + len(one.x)]) for one, first in zip(kept, firsts, strict=False))
    level_for_peaks = math.floor(math.log2(np.clip(needed / base, thresholds.TINY, 1 / thresholds.TINY)))
    level_for_count = math.ceil(math.log2(run.grid.duration / base / thresholds.MANY_SAMPLES))
    level = min(level_for_peaks, max(level_for_count, 0), run.size.allowed.highest)
    return math.ldexp(base, max(level, run.size.lowest_used, min(level_for_count, 0)))


def _for_peaks(samples: Samples, steps: Floats) -> float:
    """The peaks that count are those of the constraints' forces, and of the bodies' accelerations."""
    model = samples.model
    forces = np.isin(samples.slots, [constraint.force for constraint in model.constraints])
    of_bodies = [block.slots for block in model.blocks if block.are_freedoms and not model.pieces[block.part].is_member]
    bodies = np.isin(samples.slots[: samples.a.shape[1]], np.concatenate([np.zeros(0, int), *of_bodies]))
    groups = samples.x[:, forces], samples.a[:, bodies]
    return min(
        spacing_for_peaks(steps, values, thresholds.LESSER_PEAK * abs(values).max(initial=0.0)) for values in groups
    )
