"""A model in two: the structure, which has modes, and the riders, which touch it only where they travel."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from femstring.core.arrays import Array
from femstring.core.description.parts import Part
from femstring.core.engine.channels import AFFINE, TRACK
from femstring.core.engine.equations import TWO_SIDED
from femstring.core.engine.state import TIME_SLOT
from femstring.core.errors import ModelError, listing
from femstring.core.model.model import Model
from femstring.core.model.physics import DeadLoads


class Split:
    """``structure`` and ``riders`` share the slots of ``model``, and each has its own part of the physics.

    ``timed`` marks the slots that depend on time, and ``riding`` those that move with a rider or a moving force.
    It is ``coupled`` if what travels has physics of its own, and is not only a force.
    """

    def __init__(self, analysis: str, model: Model) -> None:
        self.analysis = analysis
        self.model = model
        self.graph = model.graph
        self.tracks = [slot for slot, operation in self.graph.operations.items() if operation.kind == TRACK]
        self.timed = self._derived_from([TIME_SLOT])
        self.riding = self._derived_from(self.tracks)
        self.coupled = any(self.riding[slots].any() for slots in self._joints())
        if self.coupled:
            self.riding = self._derived_from(np.flatnonzero(self.riding | self._joined_to_tracks()).tolist())
        self.riding_constraints: Array = self.riding[[constraint.gap for constraint in model.constraints]]
        self.structure = self._share(riders=False)
        self.riders = self._share(riders=True)
        self._refuse_changing_modes()
        self._refuse_switches()

    def _derived_from(self, slots: list[int]) -> Array:
        """Marks on these slots, and on all that are derived from them."""
        marks = np.zeros(self.model.size, bool)
        marks[slots] = True
        for slot, operation in self.graph.operations.items():
            marks[slot] |= any(marks[source] for source in operation.inputs)
        return marks

    def _joints(self) -> Iterator[Array]:
        """Arrays whose rows are slots that some physics joins."""
        model = self.model
        yield from (batch.inputs for batch in model.laws)
        yield np.array([(one.force, one.gap, one.limit) for one in model.constraints], int).reshape(-1, 3)
        yield from (matrices.slots for matrices in model.matrices)
        yield from (np.hstack([strains.slots, strains.stresses]) for strains in model.strains)
        yield from (loads.slots[:, None] for loads in model.dead_loads)

    def _joined_to_tracks(self) -> Array:
        """The slots that physics joins to a track, other than through the track's own field."""
        size = self.model.size
        joints = list(self._joints())
        for slot in self.graph.needed(np.concatenate(joints, axis=None).tolist()):
            operation = self.graph.operations[slot]
            if operation.kind != TRACK:
                joints.append(np.array([[slot, *operation.inputs]]))
        can_move = np.array([self.graph.entries(slot) > 0 for slot in range(size)])

        # Each row's first slot that can move is linked to all the others that can.
        firsts = [np.take_along_axis(rows, can_move[rows].argmax(axis=1)[:, None], 1) for rows in joints]
        one = np.concatenate([first.repeat(rows.shape[1]) for first, rows in zip(firsts, joints, strict=True)])
        other = np.concatenate(joints, axis=None)
        linked = can_move[other]
        links = sparse.csr_array((np.ones(linked.sum()), (one[linked], other[linked])), shape=(size, size))
        _, groups = connected_components(links, directed=False)
        return np.isin(groups, groups[self.tracks])

    def _share(self, *, riders: bool) -> Model:
        """The physics of the riders, or that of the structure."""
        model = self.model
        is_ours = self.riding == riders

        def owns(slots: Array | int) -> bool:
            return bool(self.riding[slots].any()) == riders

        blocks = (block._replace(slots=block.slots[is_ours[block.slots]]) for block in model.blocks)
        return replace(
            model,
            blocks=tuple(block for block in blocks if len(block.slots)),
            matrices=tuple(one for one in model.matrices if owns(one.slots)),
            strains=tuple(one for one in model.strains if owns(one.slots)),
            dead_loads=tuple(DeadLoads(at[is_ours[at]], forces[is_ours[at]]) for at, forces in model.dead_loads),
            applied_loads=tuple(one for one in model.applied_loads if owns(one.slot)),
            laws=tuple(one for one in model.laws if owns(one.inputs)),
            constraints=tuple(one for one in model.constraints if owns(one.gap)),
            state_events=tuple(one for one in model.state_events if owns(one.slot)),
        )

    def terms(self, slot: int, weight: float = 1.0) -> Iterator[tuple[int, float]]:
        """A slot as a weighted sum of those that are not sums themselves, leaving out a constant."""
        operation = self.graph.operations.get(slot)
        if operation is None or operation.kind != AFFINE:
            yield slot, weight
        else:
            for source, share in zip(operation.inputs, operation.weights, strict=True):
                yield from self.terms(source, weight * share)

    def refusal(self, parts: Sequence[object], cause: str) -> ModelError:
        return ModelError(f"{listing(parts)}: {cause}, which {self.analysis} can't follow. Use transient.")

    def _refuse_changing_modes(self) -> None:
        changing = list(self._changing_parts())
        if changing:
            claims = [claim for part in changing for claim in self.model.claims(part) if claim.role != "load"]
            riders = [claim.by for claim in claims if not isinstance(claim.point.where, float)]
            cause = f"with {listing(riders)} on it, " if riders else ""
            raise self.refusal(changing, f"{cause}its modes change as it moves")

    def _changing_parts(self) -> Iterator[Part]:
        graph = self.graph
        yield from (batch.part for batch in self.structure.laws if self.timed[batch.inputs].any())
        yield from (event.part for event in self.model.time_events if event.rebuild)
        for constraint in self.structure.constraints:
            timed = [slot for slot, _ in self.terms(constraint.gap) if self.timed[slot]]
            if any(constraint.retardation or graph.entries(slot) for slot in timed):
                yield constraint.part
        for track in (graph.operations[slot] for slot in self.tracks):
            assert track.slots is not None
            has_free_place = graph.entries(track.inputs[0]) > 0
            if has_free_place or self.riding[track.slots].any():
                yield from (block.part for block in self.model.blocks if track.slots[0, 0] in block.slots)

    def _refuse_switches(self) -> None:
        switching = [one.part for one in self.structure.constraints if one.kind != TWO_SIDED]
        switching += [event.part for event in self.structure.state_events]
        if switching:
            raise self.refusal(switching, "it may go slack, lift off or slip")
