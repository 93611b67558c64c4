"""A model's channels, laws, constraints and state events as the engine's flat arrays."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby

import numpy as np

from femstring.core.arrays import Array, Floats
from femstring.core.engine.channels import AFFINE, MAP, OBSERVED, POOLED_ELSEWHERE, TRACK, Channels, PackedOperation
from femstring.core.engine.equations import LAW_HEADER, Constraints, Laws, PackedLaw, StateEvents
from femstring.core.jit.callbacks import Callbacks
from femstring.core.linalg.matrix import indices
from femstring.core.model.graph import Graph, Operation
from femstring.core.model.model import Model
from femstring.core.model.physics import LawBatch


class _Pool:
    """Arrays laid end to end. One that many operations share is there once."""

    def __init__(self) -> None:
        self._arrays: list[Array] = [np.zeros(0, np.uint32)]
        self._places: dict[int, int] = {}
        self._size = 0

    def place_of(self, array: Array) -> int:
        if id(array) not in self._places:
            self._places[id(array)] = self._size
            self._arrays.append(array)
            self._size += array.size
        return self._places[id(array)]

    def joined(self, dtype: type[np.generic]) -> Array:
        return np.concatenate(self._arrays, axis=None, dtype=dtype, casting="unsafe")


class _Merges:
    """Which entries of each gradient stand for one unknown. Through a chain of rotations they would multiply."""

    def __init__(self, graph: Graph, slots: list[int]) -> None:
        self.keys: dict[int, Sequence[Hashable]] = {}  # what each entry of a derived slot's gradient stands for
        self.places = [0]  # The first is spare, so that no operation's begin at 0.
        self.places_at: dict[int, int] = {}
        for slot in slots:
            operation = graph.operations[slot]
            if operation.kind == AFFINE and not operation.timed and self.keys.keys().isdisjoint(operation.inputs):
                self.keys[slot] = operation.inputs  # Most are such a sum of unknowns, in which each comes once.
                continue
            reaching = list(self._reaching(graph, slot)) if operation.entries else []
            self.keys[slot] = list(dict.fromkeys(reaching))
            if len(self.keys[slot]) < len(reaching):
                place_of = {key: place for place, key in enumerate(self.keys[slot])}
                self.places_at[slot] = len(self.places)
                self.places += [place_of[key] for key in reaching]

    def _reaching(self, graph: Graph, slot: int) -> Iterator[Hashable]:
        """The entries of its inputs, in turn. A track's unknowns change as it moves, so they match no other's."""
        operation = graph.operations[slot]
        for number, source in enumerate(operation.inputs):
            if source in self.keys:
                yield from self.keys[source]
            elif graph.entries(source):
                yield (slot, number) if operation.kind == TRACK and number else source


def pack_channels(
    graph: Graph,
    slots: list[int],
    callbacks: Callbacks,
    *,
    in_equations: int = 0,
    with_gradients: bool = True,
    merged: bool = False,
) -> Channels:
    """The derived ``slots``, which are in the order of evaluation. The equations need the first ``in_equations``.

    Unless they are ``merged``, a gradient has an entry for each way by which an unknown reaches it.
    """
    merges = _Merges(graph, slots if merged else [])
    operations = [graph.operations[slot] for slot in slots]
    data = _Pool()
    element_slots = _Pool()
    counts = np.array([len(one.inputs) for one in operations], np.int64)
    hessian_sizes = counts**2 * [one.kind not in (AFFINE, OBSERVED) for one in operations]
    table = np.zeros(len(slots), PackedOperation.dtype())
    table["kind"] = [one.kind for one in operations]
    table["output"] = slots
    table["inputs_at"] = counts.cumsum() - counts
    table["input_count"] = table["curved_inputs"] = counts
    table["data_at"] = [data.place_of(one.data) for one in operations]
    table["hessian_at"] = hessian_sizes.cumsum() - hessian_sizes
    table["varies"] = [one.varies for one in operations]
    table["places_at"] = [merges.places_at.get(slot, 0) for slot in slots]
    for k, operation in enumerate(operations):
        if operation.kind != AFFINE:
            _describe(graph, operation, PackedOperation.from_buffer(table.data, k * table.itemsize), element_slots)
    inputs = [slot for one in operations for slot in one.inputs]
    weights = [weight for one in operations for weight in one.weights or [0.0] * len(one.inputs)]

    lengths = _gradient_lengths(graph, slots, merges) if with_gradients else indices([])
    gradient_start = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=gradient_start[1:])
    gradient = np.zeros((gradient_start[-1], 3))
    gradient[:, 0] = 1.0  # An unknown's gradient is one, by itself.

    channels = Channels(
        operations=table,
        in_equations=in_equations,
        inputs=indices(inputs),
        slopes=np.array(weights, float),
        slope_rates=np.zeros(len(inputs)),
        slope_second_rates=np.zeros(len(inputs)),
        mapped=np.full(len(inputs), np.nan),
        hessians=np.zeros(int(hessian_sizes.sum())),
        data=data.joined(np.float64),
        element_slots=element_slots.joined(np.uint32),
        gradient_start=gradient_start,
        unknown=np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths),
        gradient=gradient,
        places=indices(merges.places),
    )
    for k, operation in enumerate(operations):
        if operation.kernel and not operation.kernel.compiled:
            call = _python_shape(channels, operation, table["inputs_at"][k], table["hessian_at"][k])
            channels.operations["callback"][k] = callbacks.address_of(call)
    return channels


def _describe(graph: Graph, operation: Operation, packed: PackedOperation, element_slots: _Pool) -> None:
    """Fill in what an affine sum has no use for."""
    packed.size = operation.size
    packed.terms = operation.terms
    # A track is linear in its element's freedoms, so it curves only if its place is unknown.
    packed.is_curved = (graph.entries(operation.inputs[0]) if operation.kind == TRACK else operation.entries) > 0
    if operation.slots is not None:
        packed.element_slots_at = element_slots.place_of(operation.slots)
    if operation.kernel:
        packed.kernel = operation.kernel.address
        packed.curved_inputs -= operation.kernel.linear_inputs


def drop_idle_hessians(channels: Channels, loaded: list[int], size: int) -> None:
    """Leave out the Hessians of all but the ``loaded`` channels. No force reaches a friction's limit, say."""
    is_reached = np.zeros(size, bool)
    is_reached[loaded] = True
    in_equations = channels.operations[: channels.in_equations]
    in_equations["is_curved"] *= is_reached[in_equations["output"]]


def pool_hessians(channels: Channels, graph: Graph) -> None:
    """Let consecutive maps of the same inputs, as the components of a swing are, share their entries of the tangent."""
    table = channels.operations[: channels.in_equations]
    curved = np.flatnonzero((table["is_curved"] != 0) & (table["kind"] == MAP)).tolist()
    slots, curved_inputs = table["output"].tolist(), table["curved_inputs"].tolist()

    def likeness(pair: tuple[int, int]) -> object:
        number, k = pair
        return k - number, curved_inputs[k], graph.operations[slots[k]].inputs

    for _, alike in groupby(enumerate(curved), likeness):
        first, *others = (k for _, k in alike)
        if others:
            table["pooled"][first] = len(others)
            table["pooled"][others] = POOLED_ELSEWHERE


def _gradient_lengths(graph: Graph, derived: list[int], merges: _Merges) -> Array:
    lengths = np.ones(graph.size, np.uint32)
    lengths[[*graph.passive, *graph.operations]] = 0
    keys = merges.keys
    lengths[derived] = [len(keys[slot]) if slot in keys else graph.operations[slot].entries for slot in derived]
    return lengths


def _python_shape(channels: Channels, operation: Operation, inputs_at: int, hessian_at: int) -> Callable[[int], float]:
    assert operation.kernel is not None
    function = operation.kernel.function
    n = len(operation.inputs)
    values = channels.mapped[inputs_at:][:n]
    gradient = channels.slopes[inputs_at:][:n]
    hessian = channels.hessians[hessian_at:][: n * n].reshape(n, n)
    return lambda _: function(operation.data, values, gradient, hessian)  # type: ignore[return-value]


def pack_laws(model: Model, callbacks: Callbacks) -> Laws:
    table = []
    inputs_at = parameters_at = 0
    for batch in model.laws:
        elements, input_count = batch.inputs.shape
        packed = PackedLaw(
            kernel=batch.kernel.address,
            callback=0,
            elements=elements,
            input_count=input_count,
            inputs_at=inputs_at,
            parameter_count=batch.parameters.shape[1],
            parameters_at=parameters_at,
            reported=batch.reported,
        )
        table.append(packed)
        inputs_at += batch.inputs.size
        parameters_at += batch.parameters.size

    n = max((batch.inputs.shape[1] for batch in model.laws), default=0)
    laws = Laws(
        batches=PackedLaw.table(table),
        inputs=np.concatenate([indices([]), *(batch.inputs for batch in model.laws)], axis=None),
        parameters=np.concatenate([np.zeros(0), *(batch.parameters for batch in model.laws)], axis=None),
        scratch=np.zeros(LAW_HEADER + 4 * n + 3 * n * n),  # x, v, a and r; then K, C and M
        loaded=indices([load.slot for load in model.applied_loads]),
        amount=indices([load.amount for load in model.applied_loads]),
        committed=indices([memory.committed for memory in model.memories]),
        trial=indices([memory.trial for memory in model.memories]),
    )
    scratch = laws.scratch
    for k, batch in enumerate(model.laws):
        if not batch.kernel.compiled:
            call = _python_law(batch, laws.parameters, scratch)
            laws.batches["callback"][k] = callbacks.address_of(call, spoil=lambda: scratch.fill(np.nan))
    return laws


def _python_law(batch: LawBatch, parameters: Floats, scratch: Floats) -> Callable[[int], float]:
    n = batch.inputs.shape[1]
    count = batch.parameters.shape[1]
    header, vectors, squares, _ = np.split(scratch, np.cumsum([LAW_HEADER, 4 * n, 3 * n * n]))
    views = (*vectors.reshape(4, n), *squares.reshape(3, n, n), header)

    def call(parameters_at: int) -> float:
        batch.kernel.function(parameters[parameters_at : parameters_at + count], *views)
        return 0.0

    return call


def pack_constraints(model: Model) -> Constraints:
    constraints = model.constraints
    return Constraints(
        gap=indices([one.gap for one in constraints]),
        force=indices([one.force for one in constraints]),
        limit=indices([one.limit for one in constraints]),
        kind=np.array([one.kind for one in constraints], dtype=np.int64),
        compliance=np.array([one.compliance for one in constraints], dtype=float),
        retardation=np.array([one.retardation for one in constraints], dtype=float),
        imposed=np.array([one.imposed for one in constraints], dtype=float),
        is_projected=np.array([not (one.compliance or one.orients) for one in constraints], dtype=bool),
    )


def pack_state_events(model: Model) -> StateEvents:
    events = model.state_events
    return StateEvents(
        slot=indices([event.slot for event in events]),
        on_rate=np.array([event.rate for event in events], dtype=bool),
        sign=np.ones(len(events)),
        margin=np.ones(len(model.constraints) + len(events)),
    )
