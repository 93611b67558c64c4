"""Kept states of one model, from which any of its channels can be read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import islice

import numpy as np

from femstring.core.arrays import Array, Floats, Ints
from femstring.core.engine.channels import replay
from femstring.core.engine.state import TIME_SLOT
from femstring.core.jit.callbacks import Callbacks
from femstring.core.linalg.matrix import indices
from femstring.core.model.channel import Channel, Scalar
from femstring.core.model.model import Checkpoint, Model
from femstring.core.model.readings import Reading, Series
from femstring.core.solvers.packing import pack_channels

BATCH = 4_000_000  # numbers gathered at a time, so that a long run is never copied whole
FEW_COLUMNS = 6  # So few are copied quicker one by one, than row by row.
ORDERS = 3  # a value, its rate and its acceleration


class NotKept(Exception):
    """A channel needs a slot that was not recorded."""


class History:
    """``x`` holds ``slots`` at each sample, and ``v`` and ``a`` the first of them: the rest have no rates.

    ``slots`` that a subclass makes on demand need only `gather`. ``nudge`` is the tiny time by which a sample that
    falls on a corner is before it.
    """

    def __init__(self, model: Model, slots: Array, x: Floats, v: Floats, a: Floats, nudge: float = 0.0) -> None:
        self.model = model
        self.slots = slots
        self.x = x
        self.v = v
        self.a = a
        self.nudge = nudge
        self.size = model.size  # Questions may derive further slots, which are never kept.
        self.column = np.full(self.size, -1)
        self.column[slots] = np.arange(len(slots))

    @classmethod
    def of(cls, states: Sequence[Checkpoint], nudge: float = 0.0) -> History:
        """Whole states of one model. Only their unknowns, time and reported forces are relied on."""
        model = states[0].source
        size = min(len(state.x) for state in states)
        is_root = np.ones(size, bool)
        is_root[[slot for slot in model.graph.operations if slot < size]] = False
        roots = is_root.nonzero()[0]
        x = np.array([state.x[roots] for state in states])
        v = np.array([state.v[roots] for state in states])
        a = np.array([state.a[roots] for state in states])
        return cls(model, roots, x, v, a, nudge)

    def __len__(self) -> int:
        return len(self.x)

    def has(self, slot: int) -> bool:
        return slot < self.size and self.column[slot] >= 0

    def gather(self, slots: Ints, samples: slice) -> tuple[Floats, Floats, Floats]:
        """x, v and a of kept slots, each with shape (samples, slots)."""
        columns = self.column[slots]
        has_rates = columns < self.v.shape[1]
        rate_columns = np.where(has_rates, columns, 0)
        v = _columns(self.v[samples], rate_columns)
        a = _columns(self.a[samples], rate_columns)
        if not has_rates.all():
            v[:, ~has_rates] = a[:, ~has_rates] = 0.0
        return _columns(self.x[samples], columns), v, a

    def read(self, readings: Sequence[Reading]) -> list[Array]:
        """The values of each, from one pass over the samples."""
        series = iter(self.series([channel for reading in readings for channel in reading.inputs]))
        return [reading.combine(*islice(series, len(reading.inputs))) for reading in readings]

    def series(self, channels: Sequence[Scalar]) -> list[Series]:
        """Each channel's value, rate and acceleration at each sample. Equal channels share their arrays."""
        every = [one if isinstance(one, Channel) else Channel(None, one) for one in channels]
        keys = [(channel.constant, *channel.terms.items()) for channel in every]
        distinct = dict(zip(keys, every, strict=True))
        by_slot = self._of_slots({slot for channel in distinct.values() for slot in channel.terms})
        by_key = {key: self._sum(channel, by_slot) for key, channel in distinct.items()}
        return [by_key[key] for key in keys]

    def _sum(self, channel: Channel, by_slot: dict[int, Floats]) -> Series:
        total = np.zeros((ORDERS, len(self)))
        if channel.constant:
            total[0] = channel.constant
        for slot, weight in channel.terms.items():
            if slot in by_slot:
                total += by_slot[slot] if weight == 1.0 else weight * by_slot[slot]
        total.flags.writeable = False
        return Series(total[0], total[1], total[2])

    def _of_slots(self, slots: set[int]) -> dict[int, Floats]:
        """Each slot's values, by order and sample. One that is always zero is left out."""
        kept = [slot for slot in slots if self.has(slot)]
        derived = [slot for slot in slots.difference(kept) if slot in self.model.graph.operations]
        self._require(slots.difference(kept, derived))
        values = np.empty((len(kept), ORDERS, len(self)))
        if kept:
            for order, gathered in enumerate(self.gather(np.array(kept), slice(None))):
                values[:, order] = gathered.T
        by_slot = dict(zip(kept, values, strict=True))
        if derived:
            by_slot.update(zip(derived, self._derive(derived), strict=True))
        return by_slot

    def _require(self, missing: Collection[int]) -> None:
        """The force through a channel that only a question made is zero. Anything else must have been kept."""
        if any(slot not in self.model.graph.passive or slot < self.model.physical_slots for slot in missing):
            raise NotKept

    def _derive(self, wanted: list[int]) -> Floats:
        """Replay the operations behind ``wanted`` on each sample. The answer is by slot, order and sample."""
        graph = self.model.graph
        outputs = graph.needed(wanted, self.has)
        sources = self._sources_of(outputs)
        callbacks = Callbacks()
        channels = pack_channels(graph, outputs, callbacks, with_gradients=False)
        scratch = np.zeros(ORDERS * self.model.size)

        found = np.zeros((len(wanted), ORDERS, len(self)))
        length = max(1, BATCH // len(sources))
        for first in range(0, len(self), length):
            samples = slice(first, first + length)
            x, v, a = map(np.ascontiguousarray, self.gather(sources, samples))
            batch = np.zeros((len(wanted), ORDERS, len(x)))
            replay(channels, scratch, indices(sources), x, v, a, indices(wanted), batch, self.nudge, first == 0)
            found[:, :, samples] = batch
        callbacks.raise_fault()
        return found

    def _sources_of(self, outputs: list[int]) -> Ints:
        """The kept slots that some derived ones rest on. A track may come to any element of its field."""
        operations = [self.model.graph.operations[slot] for slot in outputs]
        inputs = {slot for operation in operations for slot in operation.inputs}.difference(outputs)
        fields = {id(operation.slots): operation.slots for operation in operations if operation.slots is not None}
        slots = np.unique(np.concatenate([np.array([TIME_SLOT, *inputs]), *fields.values()], axis=None))
        is_kept = (slots < self.size) & (self.column[np.minimum(slots, self.size - 1)] >= 0)
        self._require(slots[~is_kept].tolist())
        kept: Ints = slots[is_kept]
        return kept


def _columns(table: Floats, columns: Ints) -> Floats:
    if len(columns) > FEW_COLUMNS or not len(columns):
        return table.take(columns, axis=1)
    return np.array([table[:, column] for column in columns.tolist()]).T
