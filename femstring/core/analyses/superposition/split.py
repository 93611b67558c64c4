"""A model in two: the structure, which has modes, and the riders, which touch it only where they travel."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from femstring.core.arrays import Array
from femstring.core.engine import layout as L
from femstring.core.errors import ModelError, listing
from femstring.core.model.builder import Builder


class Split:
    """``structure`` and ``riders`` share the slots of ``model``, and each has its own part of the physics.

    ``timed`` marks the slots that depend on time, and ``riding`` those that move with a rider or a moving force.
    """

    def __init__(self, analysis: str, model: Builder) -> None:
        self.analysis, self.model = analysis, model
        self.timed, self.riding = np.zeros((2, model.size), bool)
        self.timed[0] = True
        self.tracks = [out for out, operation in model.operations.items() if operation.kind == L.TRACK]
        self.riding[self.tracks] = True
        self._spread(self.timed)
        self._spread(self.riding)
        self.coupled = any(self.riding[slots].any() for slots in self._joints())
        if self.coupled:
            self.riding |= self._joined_to_tracks()
            self._spread(self.riding)
        self.structure, self.riders = self._view(False), self._view(True)
        self._refuse_what_has_no_modes()

    def _spread(self, marks: Array) -> None:
        for out, operation in self.model.operations.items():
            marks[out] |= any(marks[slot] for slot in operation.inputs)

    def _joints(self) -> Iterator[Array]:
        """Arrays whose rows are slots that some physics joins."""
        model = self.model
        yield from (batch.inputs for batch in model.batches)
        yield np.array([(row.force, row.gap, row.limit) for row in model.rows], int).reshape(-1, 3)
        yield from (slots for _, slots, _ in model.constants)
        yield from (np.hstack([one.slots, one.stresses]) for one in model.strain_sets)
        yield from (np.reshape(slots, (-1, 1)) for slots, _ in model.dead_loads)

    def _joined_to_tracks(self) -> Array:
        model, joints = self.model, list(self._joints())
        for out in model.needed(np.concatenate(joints, axis=None).tolist()):
            if model.operations[out].kind != L.TRACK:
                joints.append(np.array([[out, *model.operations[out].inputs]]))
        live = np.array([model.entries(slot) > 0 for slot in range(model.size)])
        hubs = [np.take_along_axis(one, live[one].argmax(axis=1)[:, None], 1).repeat(one.shape[1]) for one in joints]
        one, other = np.concatenate(hubs), np.concatenate(joints, axis=None)
        one, other = one[live[other]], other[live[other]]
        graph = sparse.csr_array((np.ones(len(one)), (one, other)), shape=(model.size, model.size))
        groups = connected_components(graph, directed=False)[1]
        return np.isin(groups, groups[self.tracks])

    def _view(self, riders: bool) -> Builder:
        model, view = self.model, copy.copy(self.model)

        def ours(slots: Any) -> bool:
            return bool(self.riding[slots].any()) == riders

        blocks = [replace(block, slots=block.slots[self.riding[block.slots] == riders]) for block in model.blocks]
        view.blocks = [block for block in blocks if len(block.slots)]
        view.constants = [one for one in model.constants if ours(one[1])]
        view.strain_sets = [one for one in model.strain_sets if ours(one.slots)]
        loads = [(np.array(slots, int), np.array(forces)) for slots, forces in model.dead_loads]
        view.dead_loads = [(at[self.riding[at] == riders], forces[self.riding[at] == riders]) for at, forces in loads]
        view.applied = [one for one in model.applied if ours(one[1])]
        view.batches = [one for one in model.batches if ours(one.inputs)]
        view.rows = [one for one in model.rows if ours(one.gap)]
        view.watches = [one for one in model.watches if ours(one.slot)]
        return view

    def terms(self, slot: int, weight: float = 1.0) -> Iterator[tuple[int, float]]:
        """A slot as a weighted sum of those that are not sums themselves, leaving out a constant."""
        operation = self.model.operations.get(slot)
        if operation is None or operation.kind != L.AFFINE:
            yield slot, weight
        else:
            for one, share in zip(operation.inputs, operation.weights, strict=True):
                yield from self.terms(one, weight * share)

    def refusal(self, parts: Sequence[object], cause: str) -> ModelError:
        return ModelError(f"{listing(parts)}: {cause}, which {self.analysis} can't follow. Use transient.")

    def _refuse_what_has_no_modes(self) -> None:
        model, structure = self.model, self.structure
        changing = [batch.part for batch in structure.batches if self.timed[batch.inputs].any()]
        changing += [one.part for one in model.schedules if one.rebuild]
        for row in structure.rows:
            if any(self.timed[slot] and (row.lag or model.entries(slot)) for slot, _ in self.terms(row.gap)):
                changing.append(row.part)
        for operation in map(model.operations.__getitem__, self.tracks):
            assert operation.slots is not None
            if model.entries(operation.inputs[0]) or self.riding[operation.slots].any():
                changing += [block.part for block in model.blocks if operation.slots[0, 0] in block.slots]
        if changing:
            claims = [claim for part in changing for claim in model.claims(part) if claim.role != "load"]
            riders = [claim.by for claim in claims if not isinstance(claim.point.where, float)]
            cause = f"with {listing(riders)} on it, " if riders else ""
            raise self.refusal(changing, f"{cause}its modes change as it moves")
        switches = [row.part for row in structure.rows if row.kind != L.TWO_SIDED]
        if switches := switches + [watch.part for watch in structure.watches]:
            raise self.refusal(switches, "it may go slack, lift off or slip")
