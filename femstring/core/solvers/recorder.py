"""Keeping the samples of a run, in one output buffer for each model that it goes through."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from femstring.core.arrays import Array, Floats
from femstring.core.engine.output import Filled, Output, keep_sample
from femstring.core.engine.state import TIME_SLOT
from femstring.core.errors import ModelError
from femstring.core.limits import memory_budget
from femstring.core.linalg.matrix import indices
from femstring.core.model.model import Model
from femstring.core.solvers.assembler import Assembler

ENERGIES = 4  # kinetic, potential, work and dissipated
SPARE = 4  # samples, so that the ends of a run and of a model seldom make the buffer grow


@dataclass(frozen=True)
class Samples:
    """What was kept of one model: x at ``slots``, v and a at the first of them, and the energies."""

    model: Model
    slots: Array
    x: Floats
    v: Floats
    a: Floats
    energies: Floats

    @property
    def times(self) -> Floats:
        return self.x[:, TIME_SLOT]  # Time is always kept, and the slots ascend.


class Recorder:
    """Begins with room for so many samples in all."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._outputs: list[tuple[Model, Output]] = []

    def __len__(self) -> int:
        return sum(output.filled.samples for _, output in self._outputs)

    def start(self, assembler: Assembler, slots: list[int] | None) -> None:
        """Begin a new output buffer, for ``slots`` or for everything."""
        if self._outputs:  # The last model has left most of its room unused.
            model, output = self._outputs[-1]
            self._outputs[-1] = model, Output(output.slots, *_filled(output), output.filled)
        derived = list(assembler.model.graph.operations)
        chosen = np.zeros(assembler.size, bool)
        if slots is None:
            chosen[:] = True
            chosen[derived] = False
            graph = assembler.model.graph
            evaluated = assembler.equations.channels.operations["output"].tolist()
            chosen[list(filter(graph.is_timed, evaluated))] = True  # A mere sum of unknowns is quickly made again.
        else:
            chosen[slots] = True
        has_rates = assembler.scale > 0
        has_rates[[TIME_SLOT, *derived]] = True
        with_rates = (chosen & has_rates).nonzero()[0]
        order = indices(np.concatenate([with_rates, (chosen & ~has_rates).nonzero()[0]]))

        self._outputs.append((assembler.model, _empty(order, len(with_rates), max(self._room - len(self), SPARE))))

    def with_room(self, samples: int) -> Output:
        """The output buffer, with room for so many more samples. It is another one if it had to grow."""
        model, output = self._outputs[-1]
        count = output.filled.samples
        if count + samples + SPARE > len(output.x):
            larger = _empty(output.slots, output.v.shape[1], max(2 * len(output.x), count + samples + SPARE))
            for source, target in zip(_arrays(output), _arrays(larger), strict=True):
                target[:count] = source[:count]
            larger.filled.samples = count
            self._outputs[-1] = model, larger
        return self._outputs[-1][1]

    @property
    def room(self) -> int:
        """How many more samples fit as it is."""
        output = self._outputs[-1][1]
        return len(output.x) - output.filled.samples - SPARE

    def keep(self, assembler: Assembler, later_by: float = 0.0) -> None:
        """Keep the present state, as if it were of a time that much later."""
        output = self.with_room(1)
        keep_sample(assembler.equations, output)
        output.x[output.filled.samples - 1, TIME_SLOT] += later_by

    def samples(self) -> list[Samples]:
        kept = ((model, output) for model, output in self._outputs if output.filled.samples)
        return [Samples(model, output.slots, *_filled(output)) for model, output in kept]


def _empty(slots: Array, with_rates: int, samples: int) -> Output:
    widths = len(slots), with_rates, with_rates, ENERGIES
    size = 8.0 * samples * (sum(widths) + 1)
    if size > memory_budget():
        cause = f"keeping {samples:,} samples of {len(slots):,} values would take {size / 1e9:.3g} GB."
        remedy = "List in record only the points and parts that you need, or keep fewer steps with every."
        raise ModelError(f"transient: {cause} {remedy}", argument="record")
    x, v, a, energies = (np.empty((samples, width)) for width in widths)
    return Output(slots, x, v, a, energies, Filled())


def _arrays(output: Output) -> tuple[Floats, Floats, Floats, Floats]:
    return output.x, output.v, output.a, output.energies


def _filled(output: Output) -> tuple[Floats, Floats, Floats, Floats]:
    """The rows in use. If they are the lesser part they are copied, so that the rest can be freed."""
    count = output.filled.samples
    x, v, a, energies = (rows[:count] if 2 * count > len(rows) else rows[:count].copy() for rows in _arrays(output))
    return x, v, a, energies
