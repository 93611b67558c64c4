"""The graph of channels: every slot of a model, and how the derived ones follow from the rest."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from femstring.core.arrays import Array, Floats, Ints
from femstring.core.description.curves import Curve
from femstring.core.description.functions import Sine
from femstring.core.engine import layout as L
from femstring.core.model.channel import Channel, Scalar
from femstring.core.model.kernels import Kernel

NO_DATA = np.zeros(0)


@dataclass(slots=True)
class Operation:
    """How one slot is derived. ``entries`` is the length of its gradient."""

    kind: int
    inputs: Sequence[int]
    data: Floats
    entries: int
    varies: bool  # whether its gradient can change
    timed: bool  # whether it is other than affine in the unknowns
    weights: Sequence[float] = ()
    size: int = 0
    terms: int = 0
    slots: Ints | None = None
    kernel: Kernel | None = None


class Graph:
    """Hands out slots, and derives channels from channels. Slot 0 is time."""

    def __init__(self) -> None:
        self.size = 1
        self.operations: dict[int, Operation] = {}
        self.passive = {0}  # slots that are neither unknown nor derived: time, and the forces that parts report
        self._known: dict[Any, int] = {}
        self._tables: dict[int, tuple[Any, Floats]] = {}

    def allocate(self, count: int) -> int:
        """The first of ``count`` new slots."""
        self.size += count
        return self.size - count

    def reported(self, count: int) -> int:
        """The first of ``count`` new slots that the engine writes forces into."""
        first = self.allocate(count)
        self.passive.update(range(first, first + count))
        return first

    def slot(self, channel: Scalar) -> int:
        """The slot that holds ``channel``, made if need be."""
        channel = channel if isinstance(channel, Channel) else Channel(None, channel)
        terms = channel.terms
        if len(terms) == 1 and not channel.constant and 1.0 in terms.values():
            return next(iter(terms))
        key = (channel.constant, *terms.items())
        if key not in self._known:
            data = np.array([channel.constant])
            self._known[key] = self._add(L.AFFINE, list(terms), data, weights=list(terms.values()))
        return self._known[key]

    def entries(self, slot: int) -> int:
        """How many unknowns a slot depends on, counting repeats."""
        return self.operations[slot].entries if slot in self.operations else int(slot not in self.passive)

    def is_timed(self, slot: int) -> bool:
        """Whether it is anything but a constant affine function of the unknowns."""
        return self.operations[slot].timed if slot in self.operations else slot in self.passive

    def is_prescribed(self, channel: Channel) -> bool:
        """Whether it depends on no unknown."""
        return not any(map(self.entries, channel.terms))

    def _add(self, kind: int, inputs: Sequence[int], data: Floats, **more: Any) -> int:
        entries = 0 if kind == L.OBSERVED else sum(map(self.entries, inputs))
        inherited = any(self.operations[i].varies for i in inputs if i in self.operations)
        varies = entries > 0 and (kind != L.AFFINE or inherited)
        timed = kind != L.AFFINE or any(map(self.is_timed, inputs))
        out = self.allocate(1)
        self.operations[out] = Operation(kind, inputs, data, entries, varies, timed, **more)
        return out

    def _table(self, owner: Any, make: Callable[[], list[Floats]]) -> Floats:
        if id(owner) not in self._tables:
            self._tables[id(owner)] = owner, np.concatenate([part.ravel() for part in make()])
        return self._tables[id(owner)][1]

    def map(self, kernel: Kernel, inputs: Iterable[Scalar], parameters: Iterable[float] = ()) -> Channel:
        """The channel that a `shape` kernel makes of ``inputs``."""
        if not isinstance(kernel, Kernel) or kernel.is_law:
            raise TypeError(f"map takes a kernel declared with @shape, but was given {kernel!r}.")
        slots, data = [self.slot(item) for item in inputs], np.array(list(parameters), dtype=float)
        key = (kernel, *slots, data.tobytes())
        if key not in self._known:
            self._known[key] = self._add(L.MAP, slots, data, size=data.size, kernel=kernel)
        return Channel.of(self._known[key])

    def curve(self, curve: Curve | Sine, argument: Channel) -> Channel:
        """A function of one channel."""
        if isinstance(curve, Sine):
            data = np.array([curve.amplitude, 2 * math.pi * curve.hertz, curve.phase])
            return Channel.of(self._add(L.SINE, [self.slot(argument)], data))
        pieces, terms = curve.coefficients.shape
        if curve.is_constant or (pieces == 1 and not curve.coefficients[0, 2:].any()):
            slope = curve.coefficients[0, 1] if terms > 1 else 0.0
            return (argument - curve.origins[0]) * slope + curve.coefficients[0, 0]  # type: ignore[no-any-return]
        data = self._table(curve, lambda: [curve.origins, curve.coefficients])
        key = (L.CURVE, self.slot(argument), data.tobytes() if data.size < 64 else id(data))
        if key not in self._known:
            self._known[key] = self._add(L.CURVE, [key[1]], data, size=pieces, terms=terms)
        return Channel.of(self._known[key])

    def track(self, nodes: Floats, slots: Ints, shapes: Floats, place: Channel) -> Channel:
        """Σ Nⱼ(ξ) xⱼ over the element that holds ``place``, and zero beyond the ends. `pull` gives its force.

        ``slots[e, j]`` are unknowns, and ``shapes[e, j]`` the coefficients of Nⱼ in ξ, from 0 to 1 along the element.
        """
        key = (L.TRACK, id(shapes), self.slot(place))
        if key not in self._known:
            data = self._table(shapes, lambda: [nodes, shapes])
            inputs = [key[2], *slots[0].tolist()]
            self._known[key] = self._add(L.TRACK, inputs, data, size=len(slots), terms=shapes.shape[2], slots=slots)
            self.reported(1)
        return Channel.of(self._known[key])

    def pull(self, shapes: Floats, place: Channel) -> Channel:
        """The force that all parts exert through the `track` of these ``shapes``. It is for results only."""
        track = self._known.get((L.TRACK, id(shapes), self.slot(place)))
        return Channel() if track is None else Channel.of(track + 1)

    def observe(self, channel: Channel, order: int = 0) -> Channel:
        """A copy of ``channel``, or of its rate (1) or acceleration (2), that passes no force back and has no tangent.

        It is how a law may depend on a constraint's force. What its changes do to the law's energy counts as work.
        """
        return Channel.of(self._add(L.OBSERVED, [self.slot(channel)], NO_DATA, size=order))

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


class Callbacks:
    """Keeps plain-Python kernels callable from the loop. ctypes would swallow their exceptions, so they wait here."""

    def __init__(self) -> None:
        self.fault: BaseException | None = None
        self._alive: list[Any] = []

    def wrap(self, call: Callable[[int], float], spoil: Callable[[], None] = lambda: None) -> int:
        def guarded(index: int) -> float:
            try:
                if self.fault is None:
                    return float(call(index))
            except BaseException as fault:
                self.fault = fault
            spoil()
            return math.nan

        self._alive.append(ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_int64)(guarded))
        return int(ctypes.cast(self._alive[-1], ctypes.c_void_p).value or 0)


def indices(values: Any) -> Array:
    """An index array as the engine wants it."""
    return np.array(values, dtype=np.uint32)


def pack(graph: Graph, outs: list[int], callbacks: Callbacks, *, gradients: bool = True) -> L.Channels:
    """The derived slots ``outs`` as the engine's arrays."""
    operations = [graph.operations[out] for out in outs]
    table = []
    inputs: list[int] = []
    weights: list[float] = []
    blocks: dict[int, int] = {}
    data, code = [NO_DATA], [np.zeros(0, np.int64)]
    data_size = code_size = hessian_size = 0
    for out, op in zip(outs, operations, strict=True):
        if id(op.data) not in blocks:
            blocks[id(op.data)], data_size = data_size, data_size + op.data.size
            data.append(op.data)
        if op.slots is not None and id(op.slots) not in blocks:
            blocks[id(op.slots)], code_size = code_size, code_size + op.slots.size
            code.append(op.slots.ravel())
        where = op.kernel.address if op.kernel else blocks.get(id(op.slots), 0)
        bent = op.kind not in (L.AFFINE, L.OBSERVED)
        curved = bent and (graph.entries(op.inputs[0]) if op.kind == L.TRACK else op.entries) > 0
        count = len(op.inputs)
        row = [op.kind, out, len(inputs), count, blocks[id(op.data)], op.size, where, count - 1, op.terms]
        table.append([*row, hessian_size, curved, op.varies, 0])
        inputs.extend(op.inputs)
        weights.extend(op.weights or [0.0] * count)
        hessian_size += count * count * bent
    slope = np.zeros((3, len(inputs) + 1))
    slope[0, :-1] = weights
    sizes = np.ones(graph.size if gradients else 0, np.uint32)
    if gradients:
        sizes[[*graph.passive, *graph.operations]] = 0
        sizes[outs] = [op.entries for op in operations]
    start = np.zeros(sizes.size + 1, np.uint32)
    np.cumsum(sizes, out=start[1:])
    gradient = np.zeros((start[-1], 3))
    gradient[:, 0] = 1.0
    packed = L.Channels(
        np.array(table, dtype=np.int64).reshape(-1, 13),
        indices([*inputs, 0]),
        slope,
        np.zeros(hessian_size),
        np.concatenate(data),
        indices(np.concatenate(code)),
        start,
        np.repeat(np.arange(sizes.size, dtype=np.uint32), sizes),
        gradient,
        np.zeros(2 * max([len(op.inputs) for op in operations if op.kernel], default=0)),
    )
    for k, op in enumerate(operations):
        if op.kernel and not op.kernel.compiled:
            packed.table[k, L.WIDTH] = callbacks.wrap(_python_shape(packed, op, int(packed.table[k, L.HESSIAN])))
    return packed


def _python_shape(packed: L.Channels, op: Operation, at: int) -> Callable[[int], float]:
    n, kernel = len(op.inputs), op.kernel
    assert kernel is not None
    views = op.data, packed.scratch[:n], packed.scratch[n : 2 * n], packed.hessian[at : at + n * n].reshape(n, n)
    return lambda index: kernel.function(*views)
