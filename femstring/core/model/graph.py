"""The graph of channels: every slot of a model, and how the derived ones follow from the rest."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from femstring.core.arrays import Floats, Ints
from femstring.core.description.curves import Curve
from femstring.core.description.functions import Sine
from femstring.core.engine.channels import AFFINE, CURVE, MAP, OBSERVED, SINE, TRACK
from femstring.core.engine.state import TIME_SLOT
from femstring.core.model.channel import Channel, Scalar
from femstring.core.model.kernels import Kernel

NO_DATA = np.zeros(0)
NO_CONSTANT = np.zeros(1)
SHORT_CURVE = 64  # Curves of fewer numbers are told apart by them, and longer ones by identity, which is quicker.


@dataclass(slots=True)
class Operation:
    """How one slot is derived. The kinds are those of `engine.channels`."""

    kind: int
    inputs: Sequence[int]
    data: Floats
    weights: Sequence[float] = ()  # of an affine sum
    size: int = 0  # pieces of a curve; elements of a track; parameters of a map; which rate is observed
    terms: int = 0  # of each polynomial
    slots: Ints | None = None  # of each element of a track
    kernel: Kernel | None = None
    entries: int = field(init=False)  # the length of its gradient
    varies: bool = field(init=False)  # whether its gradient can change
    timed: bool = field(init=False)  # whether it is other than affine in the unknowns


class _Identity:
    """A key that stands for one very object, and keeps it alive."""

    __slots__ = ("thing",)

    def __init__(self, thing: object) -> None:
        self.thing = thing

    def __hash__(self) -> int:
        return id(self.thing)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and other.thing is self.thing

    def __reduce__(self) -> tuple[object, ...]:
        return _Identity, (self.thing,)


class Graph:
    """Hands out slots, and derives channels from channels. Asked twice for the same one, it derives it once."""

    def __init__(self) -> None:
        self.size = 1
        self.operations: dict[int, Operation] = {}
        self.passive = {TIME_SLOT}  # slots that are neither unknown nor derived: time, and forces that parts report
        self._derived: dict[Hashable, int] = {}
        self._tables: dict[_Identity, Floats] = {}

    # Slots

    def allocate(self, count: int) -> int:
        """The first of ``count`` new slots."""
        self.size += count
        return self.size - count

    def reported(self, count: int) -> int:
        """The first of ``count`` new slots that the engine writes forces into."""
        first = self.allocate(count)
        self.passive.update(range(first, first + count))
        return first

    def define(self, slot: int, operation: Operation) -> int:
        """Say how a slot is derived, from slots that are defined already. Returns the slot."""
        entries = 0
        varies = timed = operation.kind != AFFINE
        for source in operation.inputs:
            if derived := self.operations.get(source):
                entries += derived.entries
                varies |= derived.varies
                timed |= derived.timed
            elif source in self.passive:
                timed = True
            else:
                entries += 1
        operation.entries = 0 if operation.kind == OBSERVED else entries
        operation.varies = varies and operation.entries > 0
        operation.timed = timed
        self.operations[slot] = operation
        return slot

    def _add(self, operation: Operation) -> int:
        return self.define(self.allocate(1), operation)

    def slot(self, channel: Scalar) -> int:
        """The slot that holds ``channel``, made if need be."""
        channel = channel if isinstance(channel, Channel) else Channel(None, channel)
        terms = channel.terms
        if len(terms) == 1 and not channel.constant and 1.0 in terms.values():
            return next(iter(terms))
        key = (channel.constant, *terms.items())
        if key not in self._derived:
            constant = np.array([channel.constant]) if channel.constant else NO_CONSTANT
            operation = Operation(AFFINE, tuple(terms), constant, tuple(terms.values()))
            self._derived[key] = self._add(operation)
        return self._derived[key]

    # Questions

    def entries(self, slot: int) -> int:
        """How many unknowns a slot depends on, counting repeats."""
        if slot in self.operations:
            return self.operations[slot].entries
        return 0 if slot in self.passive else 1

    def is_timed(self, slot: int) -> bool:
        """Whether it is anything but a constant affine function of the unknowns."""
        return self.operations[slot].timed if slot in self.operations else slot in self.passive

    def is_prescribed(self, channel: Channel) -> bool:
        """Whether it depends on no unknown."""
        return not any(map(self.entries, channel.terms))

    def needed(self, roots: Iterable[int], have: Callable[[int], bool] = lambda slot: False) -> list[int]:
        """The derived slots that ``roots`` need, in the order of evaluation, stopping at those that we ``have``."""
        found: set[int] = set()
        waiting = [root for root in roots if root in self.operations]
        while waiting:
            slot = waiting.pop()
            if slot in self.operations and slot not in found and not have(slot):
                found.add(slot)
                waiting.extend(self.operations[slot].inputs)
        return sorted(found)

    # Derived channels

    def _table(self, owner: object, *arrays: Floats) -> Floats:
        """The arrays end to end. All the operations of one owner share them."""
        key = _Identity(owner)
        if key not in self._tables:
            self._tables[key] = np.concatenate(arrays, axis=None)
        return self._tables[key]

    def map(self, kernel: Kernel, inputs: Iterable[Scalar], parameters: Iterable[float] = ()) -> Channel:
        """The channel that a `shape` kernel makes of ``inputs``."""
        if not isinstance(kernel, Kernel) or kernel.is_law:
            raise TypeError(f"map takes a kernel declared with @shape, but was given {kernel!r}.")
        slots = [self.slot(item) for item in inputs]
        data = np.array(list(parameters), dtype=float)
        kernel = kernel.sized(len(slots), data.size)
        key = (kernel, *slots, data.tobytes())
        if key not in self._derived:
            self._derived[key] = self._add(Operation(MAP, slots, data, size=data.size, kernel=kernel))
        return Channel.of(self._derived[key])

    def curve(self, curve: Curve | Sine, argument: Channel) -> Channel:
        """A function of one channel."""
        if isinstance(curve, Sine):
            data = np.array([curve.amplitude, 2 * math.pi * curve.hertz, curve.phase])
            return Channel.of(self._add(Operation(SINE, [self.slot(argument)], data)))
        pieces, terms = curve.coefficients.shape
        is_straight = pieces == 1 and not curve.coefficients[0, 2:].any()
        if curve.is_constant or is_straight:
            slope = float(curve.coefficients[0, 1]) if terms > 1 else 0.0
            return (argument - float(curve.origins[0])) * slope + float(curve.coefficients[0, 0])
        data = self._table(curve, curve.origins, curve.coefficients)
        slot = self.slot(argument)
        key = (CURVE, slot, data.tobytes() if data.size < SHORT_CURVE else _Identity(data))
        if key not in self._derived:
            self._derived[key] = self._add(Operation(CURVE, [slot], data, size=pieces, terms=terms))
        return Channel.of(self._derived[key])

    def track(self, nodes: Floats, slots: Ints, shapes: Floats, place: Channel) -> Channel:
        """Σ Nⱼ(ξ) xⱼ over the element that holds ``place``, and zero beyond the ends. `pull` gives its force.

        ``slots[e, j]`` are unknowns, and ``shapes[e, j]`` the coefficients of Nⱼ in ξ, from 0 to 1 along the element.
        """
        key = self._track_key(shapes, place)
        if key not in self._derived:
            data = self._table(shapes, nodes, shapes)
            inputs = [self.slot(place), *slots[0].tolist()]
            operation = Operation(TRACK, inputs, data, size=len(slots), terms=shapes.shape[2], slots=slots)
            self._derived[key] = self._add(operation)
            self.reported(1)  # for its force, in the slot after it
        return Channel.of(self._derived[key])

    def pull(self, shapes: Floats, place: Channel) -> Channel:
        """The force that all parts exert through the `track` of these ``shapes``. It is for results only."""
        track = self._derived.get(self._track_key(shapes, place))
        return Channel() if track is None else Channel.of(track + 1)

    def _track_key(self, shapes: Floats, place: Channel) -> Hashable:
        return TRACK, _Identity(shapes), self.slot(place)

    def observe(self, channel: Channel, order: int = 0) -> Channel:
        """A copy of ``channel``, or of its rate (1) or acceleration (2), that passes no force back and has no tangent.

        It is how a law may depend on a constraint's force. What its changes do to the law's energy counts as work.
        """
        return Channel.of(self._add(Operation(OBSERVED, [self.slot(channel)], NO_DATA, size=order)))
