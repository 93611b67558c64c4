"""The assembler: one model's equations, packed for the engine, and one state of them. Every solver works on one."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints, Sparse
from femstring.core.description.parts import Part
from femstring.core.description.space import SPACE
from femstring.core.engine.assembly import REPORTS_ONLY, RESIDUAL, TANGENT, assemble
from femstring.core.engine.channels import OBSERVED, Channels, differentiate, evaluate
from femstring.core.engine.constraints import measure_margins
from femstring.core.engine.equations import (
    BACKWARD,
    CLOSED,
    FORWARD,
    FRICTION,
    MOST_DEFLECTED,
    MOST_LOADED,
    ONE_SIDED,
    POSITION,
    REDUNDANT,
    TANGENT_ONLY,
    Equations,
    ExtraEntries,
    Extremes,
    Parameters,
    SlotRange,
)
from femstring.core.engine.linear_terms import add_linear_energies
from femstring.core.engine.state import TIME_SLOT, new_state
from femstring.core.errors import listing
from femstring.core.jit.callbacks import Callbacks
from femstring.core.linalg.matrix import (
    NO_ENTRIES,
    Entries,
    diagonal,
    entries,
    joined,
    undetermined,
    unknowns,
    with_room,
    without_factors,
)
from femstring.core.linalg.sparse_lu import factorized, substitute
from femstring.core.model.model import Checkpoint, Model
from femstring.core.model.physics import Block
from femstring.core.solvers.condensation import pack_linear_terms
from femstring.core.solvers.packing import (
    drop_idle_hessians,
    pack_channels,
    pack_constraints,
    pack_laws,
    pack_state_events,
    pool_hessians,
)
from femstring.core.solvers.sparsity import new_tangent, varying_entries

if TYPE_CHECKING:
    from femstring.core.solvers.large_frames import StandIn

REGULARISATION = "regularisation"  # the name of the extra entries that `factor_regularised` adds
NO_EXTRA_ENTRIES = ExtraEntries(*NO_ENTRIES, np.zeros(0, np.int64))


@dataclass(frozen=True)
class Dependency:
    """Σ weights[k] · Gₖ = 0 over constraints k. The weight of the one that counts as ``redundant`` is one."""

    redundant: int
    weights: dict[int, float]


class Assembler:
    """The state starts as built and at rest, with time standing still.

    With a ``step``, stresses are condensed where that step allows it. ``wanted`` are further slots to evaluate.
    """

    def __init__(self, model: Model, step: float | None = None, wanted: Iterable[int] = ()) -> None:
        self.model = model
        self.size = model.size
        self.callbacks = Callbacks()
        self._step = step
        self._wanted = tuple(wanted)
        self._stand_in: StandIn | None = None  # of a large frame

        # The state. These are views of its one buffer, which solvers write into and never replace.
        self.state = new_state(self.size, len(model.constraints))
        self.x = self.state.x
        self.v = self.state.v
        self.a = self.state.a
        self.status = self.state.status
        self.energies = self.state.energies
        self.x[TIME_SLOT] = model.time

        self.scale = np.zeros(self.size)  # the length that a unit of each freedom stands for; zero on other slots
        for block in model.blocks:
            self.scale[block.slots] = block.scale
        self.parameters = Parameters(
            load_factor=0.0 if model.setting.harmonic else 1.0,
            length_scale=model.length_scale,
            zero_gap=thresholds.ZERO_GAP * model.length_scale,
        )
        self.constraints = pack_constraints(model)
        self.equations = self._pack(step, self._wanted)
        self.varying_entries = varying_entries(model, self.equations.channels)
        self._extra: dict[str, tuple[Entries, int]] = {}

        # Slots
        self.unknowns = unknowns(self.equations.matrix)
        self.freedoms: Ints = self.scale.nonzero()[0]
        self.multipliers: Ints = self.unknowns[self.scale[self.unknowns] == 0]

        # Constraints
        self.is_rigid: Array = self.constraints.compliance == 0
        self.is_one_sided: Array = self.constraints.kind == ONE_SIDED
        self.is_frictional: Array = self.constraints.kind == FRICTION
        self.has_active_set = bool(self.is_one_sided.any() or self.is_frictional.any())
        self.dependencies: list[Dependency] = []  # among the active rigid ones, as `mark_redundant` last found them

        channels = self.equations.channels
        in_equations = channels.operations[: channels.in_equations]
        is_curved = self._has_curved_channels or (in_equations["kind"] == OBSERVED).any()
        self.is_linear = not is_curved and all(batch.kernel.linear for batch in model.laws)
        self.update_channels()
        differentiate(channels, len(channels.operations), True)

    def _pack(self, step: float | None, wanted: Iterable[int]) -> Equations:
        model = self.model
        laws = pack_laws(model, self.callbacks)
        events = pack_state_events(model)
        linear_terms, fixed = pack_linear_terms(model, self.size, step)
        forced = [laws.inputs, laws.loaded, linear_terms.weight.nonzero()[0], self.constraints.gap]
        loaded = self._derived_for(forced)
        channels = self._pack_channels([*forced, laws.amount, events.slot, self.constraints.limit], loaded, wanted)
        self._has_curved_channels = bool(channels.operations["is_curved"][: channels.in_equations].any())
        if self._has_curved_channels:
            drop_idle_hessians(channels, loaded, self.size)
            pool_hessians(channels, model.graph)

        is_condensed = (linear_terms.modulus != 0) & ~linear_terms.is_unknown
        is_unknown = np.zeros(self.size, bool)
        for block in model.blocks:
            is_unknown[block.slots] = True
        is_unknown &= ~is_condensed
        matrix, is_large_frame = new_tangent(model, channels, is_unknown, fixed, self.scale)
        if is_large_frame:
            from femstring.core.solvers.large_frames import StandIn  # It needs SciPy, which is slow to import.

            self._stand_in = StandIn(self)
            matrix = matrix.replace(stand_in=self.callbacks.address_of(self._stand_in))
        return Equations(
            channels=channels,
            laws=laws,
            constraints=self.constraints,
            events=events,
            linear_terms=linear_terms,
            extra=NO_EXTRA_ENTRIES,
            state=self.state,
            previous=new_state(self.size, len(model.constraints)),
            matrix=matrix,
            weights=np.ones(5),
            parameters=self.parameters,
            scale=self.scale,
            ranges=_slot_ranges(self.scale > 0, is_condensed),
            change=np.zeros(self.size),
            extremes=self._no_extremes(for_steps=step is not None),
        )

    def _no_extremes(self, *, for_steps: bool) -> Extremes:
        profiles = []
        for block in self.model.blocks if for_steps else ():
            piece = self.model.pieces[block.part]
            if piece.is_member and piece.linear and block.are_freedoms and not block.is_angle:
                profiles.append(SlotRange(block.slots[0], len(block.slots), 1))
        records = np.zeros(len((MOST_DEFLECTED, MOST_LOADED)))
        return Extremes(
            least=np.full(self.size, np.inf),
            greatest=np.full(self.size, -np.inf),
            profiles=SlotRange.table(profiles),
            records=records,
            states=np.zeros(len(records) * len(self.state.buffer) if profiles else 0),
        )

    def _derived_for(self, slots: list[Array]) -> list[int]:
        """The derived slots that some others need, in the order of evaluation."""
        graph = self.model.graph
        is_derived = np.zeros(self.size, bool)
        is_derived[list(graph.operations)] = True
        roots = np.concatenate(slots, dtype=np.int64, casting="unsafe")
        return graph.needed(roots[is_derived[roots]].tolist())

    def _pack_channels(self, acted_on: list[Array], loaded: list[int], wanted: Iterable[int]) -> Channels:
        graph = self.model.graph
        in_equations = self._derived_for(acted_on)
        for_output = graph.needed(wanted, have=set(in_equations).__contains__)
        slots = in_equations + for_output
        # In the plane most chains are short, and merging would only take time.
        is_long = any(graph.operations[slot].entries > thresholds.LONG_GRADIENT for slot in loaded)
        merged = is_long or self.model.dimensions == SPACE
        return pack_channels(graph, slots, self.callbacks, in_equations=len(in_equations), merged=merged)

    def __reduce__(self) -> tuple[object, ...]:
        """The packed equations hold addresses, so another process packs its own, with any slots derived since."""
        return Assembler, (self.model, self._step, self._wanted), (self.snapshot(), self.parameters, self.dependencies)

    def __setstate__(self, state: tuple[Checkpoint, Parameters, list[Dependency]]) -> None:
        snapshot, parameters, self.dependencies = state
        for name in Parameters.dtype().names or ():
            setattr(self.parameters, name, getattr(parameters, name))
        self.load(snapshot)

    # The state

    @property
    def time(self) -> float:
        return float(self.x[TIME_SLOT])

    def save(self) -> Floats:
        """A copy of the whole state, for `restore`."""
        return self.state.buffer.copy()

    def restore(self, saved: Floats) -> None:
        self.state.buffer[:] = saved

    def snapshot(self) -> Checkpoint:
        """The state as parts and results see it."""
        state = self.state
        x, v, a, b, offset = (values.copy() for values in (state.x, state.v, state.a, state.b, state.offset))
        return Checkpoint(self.model.directory, x, v, a, b, state.status.copy(), offset, source=self.model)

    def load(self, snapshot: Checkpoint) -> None:
        """Take on a snapshot of the same model, which may have had fewer or more channels derived from it."""
        n = min(self.size, len(snapshot.x))
        self.x[:n] = snapshot.x[:n]
        self.v[:n] = snapshot.v[:n]
        self.a[:n] = snapshot.a[:n]
        self.state.b[:n] = snapshot.b[:n]
        self.status[:] = snapshot.status
        self.state.offset[:] = snapshot.rest
        self.update_channels()

    def stand_still(self) -> None:
        """Stop all motion, and time."""
        self.v[:] = 0.0
        self.a[:] = 0.0
        self.update_channels()

    def update_channels(self) -> None:
        """Bring every derived channel up to date with the unknowns."""
        channels = self.equations.channels
        evaluate(channels, self.x, self.v, self.a, self.parameters.nudge, 0, len(channels.operations))
        self.callbacks.raise_fault()

    # The constraints, one value for each

    def gaps(self) -> Floats:
        """How far each is from being met."""
        imposed = self.parameters.load_factor * self.constraints.imposed
        return np.asarray(self.x[self.constraints.gap] - self.state.offset - imposed)

    def gap_rates(self) -> Floats:
        return self.v[self.constraints.gap]

    def gap_accelerations(self) -> Floats:
        return self.a[self.constraints.gap]

    def forces(self) -> Floats:
        return self.x[self.constraints.force]

    def friction_limits(self) -> Floats:
        return self.x[self.constraints.limit]

    def active(self) -> Array:
        """The active set: those that are neither open nor sliding."""
        return np.asarray((self.status == CLOSED) | (self.status == REDUNDANT))

    def touching(self) -> Array:
        """The one-sided ones that are at their bound, or past it."""
        return np.asarray(self.is_one_sided & (self.gaps() > -thresholds.TOUCHING * self.parameters.zero_gap))

    def slide(self, which: Array, rates: Floats) -> None:
        """Set some frictions sliding, each the way that its entry of ``rates`` says."""
        self.status[which] = np.where(rates[which] > 0, FORWARD, BACKWARD)

    def grip_here(self, which: Array) -> None:
        """Make the place at which some frictions would stick the place where they are."""
        self.state.offset[which] = self.x[self.constraints.gap[which]]

    def margins(self) -> Floats:
        """For each constraint, and then each state event, a number that is negative if it is due to change."""
        measure_margins(self.equations)
        return self.equations.events.margin.copy()

    # The residual and the tangent

    def weigh(self, *, K: float = 0.0, C: float = 0.0, M: float = 0.0, unit: float = 1.0, strain: float = 0.0) -> None:
        """Make the tangent this sum of stiffness, damping and mass, with ``unit`` times the multipliers' terms.

        ``strain`` is a further weight on the strains whose stresses are unknowns.
        """
        self.equations.weights[:] = K, C, M, unit, K + strain

    def assemble(self, level: int = POSITION, *, tangent: bool = True) -> Floats:
        """The residual, from the channels as they are, with rigid constraints stated at ``level``."""
        assemble(self.equations, RESIDUAL | TANGENT if tangent else RESIDUAL, level)
        self.callbacks.raise_fault()
        return self.state.f

    def energy(self) -> float:
        """Kinetic plus potential energy. It brings the account, the stresses and reported forces up to date."""
        assemble(self.equations, REPORTS_ONLY, POSITION)
        self.callbacks.raise_fault()
        add_linear_energies(self.equations, True)
        return self.energies.kinetic + self.energies.potential

    def set_extra_entries(self, name: str, added: Entries = NO_ENTRIES, role: int = TANGENT_ONLY) -> None:
        """Add entries to the tangent, in place of any that had this name. With none given, those are only removed."""
        if len(added[0]):
            self._extra[name] = added, role
        elif self._extra.pop(name, None) is None:
            return
        extra = _extra_entries(list(self._extra.values()))
        matrix = with_room(self.equations.matrix, self.varying_entries + len(extra.row))
        self.equations = self.equations.replace(extra=extra, matrix=matrix)

    def factor(self, zero_pivot: float = thresholds.SINGULAR_PIVOT) -> Array:
        """Factor the tangent last assembled. Returns the slots that it leaves undetermined."""
        matrix = factorized(self.equations.matrix, self.equations.weights, zero_pivot)
        self.callbacks.raise_fault()
        if matrix is not self.equations.matrix:
            self.equations = self.equations.replace(matrix=matrix)
        return undetermined(matrix)

    def free_factors(self) -> None:
        """Give back their memory, since they are no longer needed."""
        if self._stand_in is not None:
            self._stand_in.free()
        if self.size > thresholds.WORTH_FREEING:
            self.equations = self.equations.replace(matrix=without_factors(self.equations.matrix))

    def factor_regularised(self, added: Callable[[Array], Floats], level: int = POSITION) -> Array:
        """Assemble and factor. Slots that are undetermined get ``added(slots)`` on the diagonal, and are returned."""
        self.set_extra_entries(REGULARISATION)
        self.assemble(level)
        slots = self.factor()
        if len(slots):
            self.set_extra_entries(REGULARISATION, (slots, slots, added(slots)))
            self.assemble(level)
            self.factor()
        return slots

    def solve(self, residual: Floats) -> Floats:
        """The change, by slot, that cancels a residual."""
        change = np.zeros(self.size)
        substitute(self.equations.matrix, residual, change)
        self.callbacks.raise_fault()
        return change

    def entries(self) -> Entries:
        """The tangent last assembled, as rows, columns and values by slot, with repeats."""
        return entries(self.equations.matrix, self.equations.weights)

    def gradients(self, slots: Iterable[int]) -> Sparse:
        """∂slot/∂unknown, with a row for each of ``slots`` and a column for every slot."""
        from scipy import sparse  # It is slow to import, and a plain run needs none of it.

        channels = self.equations.channels
        differentiate(channels, len(channels.operations), False)
        stored = channels.gradient[:, 0], channels.unknown, channels.gradient_start
        chosen = sparse.csr_array(stored, shape=(self.size, self.size), copy=True)[np.fromiter(slots, np.int64)]
        chosen.sum_duplicates()
        return chosen

    # Sizes, against which a solver judges what is small

    def masses(self) -> Floats:
        """The diagonal of the mass matrix, by slot."""
        self.weigh(M=1.0, unit=0.0)
        self.assemble()
        return np.where(self.scale > 0, diagonal(self.equations.matrix, self.equations.weights), 0.0)

    @cached_property
    def total_mass(self) -> float:
        """About the mass of the whole system; or 1, if it has none."""
        weights = self.equations.weights.copy()
        total = float((self.masses()[self.freedoms] / self.scale[self.freedoms] ** 2).sum())
        self.equations.weights[:] = weights
        return total or 1.0

    @cached_property
    def _force_per_amount(self) -> Floats:
        """The force that a unit of each applied load's amount stands for."""
        operations = [self.model.graph.operations.get(load.slot) for load in self.model.applied_loads]
        return np.array([max(map(abs, one.weights), default=1.0) if one else 1.0 for one in operations])

    @property
    def dead_loads(self) -> Floats:
        """Weights and prestress, by slot."""
        return self.equations.linear_terms.weight

    def force_scale(self) -> float:
        """The size of the forces at hand: those of constraints, weights and loads."""
        loads = self.x[self.equations.laws.amount] * self._force_per_amount
        return largest(self.forces(), self.dead_loads, loads)

    def length_of(self, values: Array) -> float:
        """The largest of some values by slot over the freedoms, as a length."""
        return float((abs(values[self.freedoms]) * self.scale[self.freedoms]).max(initial=0.0))

    # Who owns what, for messages

    @cached_property
    def on_members(self) -> Array:
        """Which slots are freedoms of members."""
        found = np.zeros(self.size, bool)
        for block in self.model.blocks:
            found[block.slots] = block.are_freedoms and self.model.pieces[block.part].is_member
        return found

    @property
    def on_bodies(self) -> Array:
        """Which slots are freedoms of anything else."""
        return np.asarray((self.scale > 0) & ~self.on_members)

    def block_of(self, slot: int) -> Block:
        firsts = [block.slots[0] for block in self.model.blocks]
        return self.model.blocks[int(np.searchsorted(firsts, slot, side="right")) - 1]

    def movers(self, motion: Array) -> list[Part]:
        """The parts that take a large share in a motion, the largest first."""
        sizes = np.nan_to_num(abs(motion) * self.scale)
        shares = [(float(sizes[block.slots].max()), block.part) for block in self.model.blocks if block.are_freedoms]
        shares.sort(key=lambda share: -share[0])
        return list(dict.fromkeys(part for size, part in shares if size >= thresholds.SHARE_NAMED * shares[0][0]))

    def owners(self, slots: Iterable[int]) -> str:
        """The parts that own some unknowns, with the unknowns' labels."""
        blocks = map(self.block_of, list(slots)[: thresholds.MOST_NAMED])
        return listing(f"{block.part} ({block.label})" for block in blocks)


def largest(*arrays: Array) -> float:
    """The greatest magnitude in any of them, or 0."""
    return float(abs(np.concatenate(arrays)).max(initial=0.0))


def _extra_entries(sets: list[tuple[Entries, int]]) -> ExtraEntries:
    """From some lists of entries, each with its role."""
    if not sets:
        return NO_EXTRA_ENTRIES
    rows, columns, values = joined([listed for listed, _ in sets])
    roles = np.array([role for _, role in sets], np.int64).repeat([len(listed[0]) for listed, _ in sets])
    return ExtraEntries(rows, columns, values, roles)


def _slot_ranges(is_freedom: Array, is_condensed: Array) -> Array:
    kind = is_freedom + 2 * is_condensed
    edges = [0, *((kind[1:] != kind[:-1]).nonzero()[0] + 1).tolist(), len(kind)]
    ranges = [
        SlotRange(low, high - low, int(is_freedom[low])) for low, high in pairwise(edges) if not is_condensed[low]
    ]
    return SlotRange.table(ranges)
