"""Room for the tangent and its factors, with the unknowns in an order that makes little fill."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints, Sparse
from femstring.core.engine.channels import AFFINE, TRACK, Channels
from femstring.core.engine.equations import BY_MASS, BY_STIFFNESS, BY_STRAIN, FRICTION, TWO_SIDED
from femstring.core.linalg.matrix import Fixed, Matrix, indices, joined_indices, new_matrix
from femstring.core.linalg.merging import GROUND, Equality, Merger, as_equality, merge
from femstring.core.linalg.ordering import Bands, band_order, graph_of, minimum_degree_order
from femstring.core.model.model import Model
from femstring.core.solvers.condensation import batched_strains


class Pairs(NamedTuple):
    """Slots ``one[k]`` and ``other[k]`` go together."""

    one: Array
    other: Array


class Links(NamedTuple):
    """What joins the slots, derived ones too.

    What travels is joined to nothing here, so that a vehicle is eliminated before its deck, wherever it is.
    """

    is_live: Array  # whether a slot is an unknown or depends on any
    couplings: Pairs
    inputs: Pairs
    curved: Array  # the slots that are not affine in their inputs


class Tangent(NamedTuple):
    matrix: Matrix
    is_large_frame: bool  # whether it is best factored in condensed form


def new_tangent(model: Model, channels: Channels, is_unknown: Array, fixed: Fixed, scale: Floats) -> Tangent:
    """An empty one over the slots marked, with room for all that `varying_entries` counts and more."""
    is_live = _gradient_lengths(channels) > 0
    links = Links(is_live, _couplings(model, is_live, fixed), _inputs(model, channels), _curved(channels))
    is_mixed = any(kind == BY_STRAIN for kind, _ in fixed)
    equalities = list(_equalities(model))
    merger = merge(len(scale), equalities)
    bands = _bands(links, merger)
    weights = np.full(len(scale), thresholds.COMPLIANCE_WEIGHT)
    if is_mixed:
        _weigh_down_stiff_strains(model, scale, weights)
    is_large = _is_large_frame(model, bands) and bool(weights.min() >= thresholds.LEAST_CONDENSED_WEIGHT)
    if is_large and len(merger.slaves_and_multipliers) == 2 * len(model.constraints):
        weights[:] = 1.0
        masters = _order_of_large_frame(links, merger, is_unknown, scale)
    else:
        if is_mixed and bands.is_wide.any():
            merger = _merged_supports(len(scale), equalities)
            bands = _bands(links, merger)
        masters = _order_of_masters(links, merger, bands, is_unknown)
    merged = merger.slaves_and_multipliers
    order = joined_indices([merged, masters])
    room = varying_entries(model, channels) + min(2 * len(order) + 2, thresholds.SPARE_ENTRIES)
    least = np.zeros(len(scale))
    for slots, stiffness in model.typical_stiffnesses:  # As in mixed form, a compliance is to count for less.
        np.maximum.at(least, slots, thresholds.COMPLIANCE_WEIGHT**2 * stiffness)
    matrix = new_matrix(
        order,
        len(merged),
        fixed,
        room,
        mass_kind=BY_MASS,
        stiffness_kind=BY_STIFFNESS,
        compliance_weight=np.where(scale > 0, 0.0, weights),
        least_stiffness=least,
    )
    return Tangent(matrix, is_large)


def _weigh_down_stiff_strains(model: Model, scale: Floats, weights: Floats) -> None:
    """Have a very short or stiff element scaled as a softer one is, so that its compliance counts as next to none.

    Whether a structure is a mechanism does not depend on how stiff its elements are, and neither should its pivots.
    """
    batches = batched_strains(model)
    stiffnesses = []
    for strains in batches:
        per_length = strains.rows / np.maximum(scale[strains.slots], thresholds.TINY)[:, None, :]
        stiffnesses.append((strains.modulus * np.einsum("esj,esj->es", per_length, per_length)).ravel())
    stiffness = np.maximum(np.concatenate(stiffnesses), thresholds.TINY)
    stiffest = thresholds.UNEQUAL_IN_SCALING * stiffness.min(initial=np.inf, where=stiffness > thresholds.TINY)
    if stiffness.max() > stiffest:
        stresses = np.concatenate([strains.stresses.ravel() for strains in batches])
        weights[stresses] *= np.sqrt(np.minimum(stiffest, stiffness) / stiffness)


def varying_entries(model: Model, channels: Channels) -> int:
    """How many entries the laws, the constraints and the curved channels can make."""
    lengths = _gradient_lengths(channels)
    of_laws = sum(int((lengths[batch.inputs].sum(axis=1) ** 2).sum()) for batch in model.laws)
    of_constraints = sum(1 + 2 * int(lengths[one.gap]) + int(lengths[one.limit]) for one in model.constraints)
    operations = channels.operations[: channels.in_equations]
    curved = operations[operations["is_curved"] != 0]
    so_far = np.concatenate([[0], lengths[channels.inputs].cumsum()])
    of_inputs = so_far[curved["inputs_at"] + curved["input_count"]] - so_far[curved["inputs_at"]]
    return of_laws + of_constraints + int((of_inputs**2).sum())  # A Hessian's entries are not merged.


def _gradient_lengths(channels: Channels) -> Ints:
    return np.diff(channels.gradient_start).astype(np.int64)


def _curved(channels: Channels) -> Array:
    operations = channels.operations[: channels.in_equations]
    return np.asarray(operations["output"][operations["is_curved"] != 0])


def _equalities(model: Model) -> Iterator[Equality]:
    """The constraints that always hold, and only equate two freedoms or prescribe one."""
    graph = model.graph
    multipliers = {constraint.force for constraint in model.constraints}
    rubbing = {constraint.part for constraint in model.constraints if constraint.kind == FRICTION}
    for constraint in model.constraints:
        may_be_redundant = constraint.held and constraint.part in rubbing  # Its row could then not be the pivot.
        if constraint.kind != TWO_SIDED or constraint.compliance or may_be_redundant:
            continue
        operation = graph.operations.get(constraint.gap)
        if operation is None:
            terms = {constraint.gap: 1.0}
        elif operation.kind == AFFINE:
            terms = dict(zip(operation.inputs, operation.weights, strict=True))
        else:
            continue
        slots = [slot for slot in terms if graph.entries(slot)]
        if any(slot in graph.operations or slot in multipliers for slot in slots):
            continue
        if equality := as_equality(constraint.force, slots, [terms[slot] for slot in slots]):
            yield equality


def _merged_supports(size: int, equalities: list[Equality]) -> Merger:
    """A frame in mixed form keeps the multipliers of its welds.

    Pivoting on its stresses is avoided, so a cut through it must hold forces as well as freedoms, and those multipliers
    make the narrowest cuts.
    """
    return merge(size, [equality for equality in equalities if equality.other == GROUND])


def _is_large_frame(model: Model, bands: Bands) -> bool:
    """Whether it is a frame that needs no pivoting, and is too wide to be worth the digits of the mixed form."""
    if bands.is_wide.sum() < thresholds.LARGE_FRAME:
        return False
    has_friction = any(one.kind == FRICTION for one in model.constraints)
    has_cables = any(batch.smoothing is not None for batch in model.laws)  # A slack one has no stiffness to pivot on.
    is_finely_meshed = any(len(one.slots) > thresholds.MOST_CONDENSED_ELEMENTS for one in model.strains)
    return not (has_friction or has_cables or is_finely_meshed)


def _order_of_large_frame(links: Links, merger: Merger, is_unknown: Array, scale: Floats) -> Array:
    """Any stresses first, which forms the stiffness. That is definite, so its pivots are on the diagonal."""
    is_master = is_unknown & (merger.master == np.arange(len(is_unknown)))
    stresses = np.flatnonzero(is_master & (scale == 0))
    freedoms = np.flatnonzero(is_master & (scale > 0))
    pattern = _pattern(links, _nodes(links, merger))
    strains = pattern[stresses][:, freedoms]
    formed = pattern[freedoms][:, freedoms] + strains.T @ strains
    return joined_indices([stresses, freedoms[minimum_degree_order(formed, symmetric=True)]])


def _nodes(links: Links, merger: Merger) -> Array:
    """The slot that stands for each slot in a graph. It is one past the last for those that have no part in it."""
    return indices(np.where(links.is_live & (merger.master != GROUND), merger.master, len(merger.master)))


def _edges(links: Links, merger: Merger) -> Pairs:
    """Those of the graph that is ordered, both ways round."""
    node = _nodes(links, merger)
    one = node.take(joined_indices([links.couplings.one, links.inputs.one, links.inputs.other]))
    other = node.take(joined_indices([links.couplings.other, links.inputs.other, links.inputs.one]))
    counts = np.maximum(one, other) < len(node)
    return Pairs(one[counts], other[counts])


def _bands(links: Links, merger: Merger) -> Bands:
    return band_order(graph_of(len(merger.master), *_edges(links, merger)), from_both_ends=True)


def _with_hubs_in_turn(order: Array, hubs: Array, edges: Pairs) -> Array:
    """Move each hub to just after its last neighbour. Left to the end, all those along a chain would fill in."""
    place = np.empty(len(order))
    place[order] = np.arange(len(order))
    place[hubs] = -1.0
    latest = np.full(len(order), -1.0)
    np.maximum.at(latest, edges.one, place[edges.other])
    place[hubs] = np.where(latest[hubs] < 0, len(order), latest[hubs] + 0.5)
    return np.asarray(place.argsort(kind="stable"))


def _order_of_masters(links: Links, merger: Merger, bands: Bands, is_unknown: Array) -> Array:
    """Small components first, then each chain from both ends, and last the hubs and whatever has no narrow band."""
    is_master = is_unknown & (merger.master == np.arange(len(is_unknown)))
    by_size = bands.component_size.argsort(kind="stable")
    order = bands.order[by_size]
    if not bands.is_wide.any():
        if bands.is_hub.sum() > thresholds.FEW_HUBS:
            order = _with_hubs_in_turn(order, bands.order[bands.is_hub], _edges(links, merger))
        return np.asarray(order[is_master[order]])
    is_wide = (bands.is_wide | bands.is_hub)[by_size]
    narrow = order[is_master[order] & ~is_wide]
    wide = np.sort(order[is_master[order] & is_wide])
    pattern = _pattern(links, _nodes(links, merger))
    return joined_indices([narrow, wide[minimum_degree_order(pattern[wide][:, wide])]])


def _couplings(model: Model, is_live: Array, fixed: Fixed) -> Pairs:
    """Every pair of slots that a linear term, a constraint or a law joins, both ways round."""
    of_constraints = [(one.force, slot) for one in model.constraints for slot in (one.gap, one.limit)]
    forces, channels = indices(of_constraints).reshape(-1, 2).T
    ones = [*(rows for _, (rows, _, _) in fixed), forces, channels]
    others = [*(columns for _, (_, columns, _) in fixed), channels, forces]

    by_input_count: dict[int, list[Array]] = defaultdict(list)
    for batch in model.laws:
        by_input_count[batch.inputs.shape[1]].append(batch.inputs)
    for inputs in by_input_count.values():
        slots = np.concatenate(inputs)
        slots = slots[:, is_live[slots].any(axis=0)]
        ones.append(slots.repeat(slots.shape[1]))
        others.append(slots.repeat(slots.shape[1], axis=0).ravel())
    return Pairs(joined_indices(ones), joined_indices(others))


def _inputs(model: Model, channels: Channels) -> Pairs:
    """Each derived slot, with each of its inputs. A travelling point is left out."""
    pairs = []
    for output in channels.operations["output"][: channels.in_equations].tolist():
        operation = model.graph.operations[output]
        if operation.entries and operation.kind != TRACK:
            pairs += [(output, slot) for slot in operation.inputs]
    return Pairs(*indices(pairs).reshape(-1, 2).T)


def _pattern(links: Links, node: Array) -> Sparse:
    """Where the merged tangent has entries: the couplings, taken through the derived slots down to the unknowns."""
    from scipy import sparse  # It is slow to import, and a chain needs none of it.

    shape = len(node) + 1, len(node) + 1

    def matrix(one: Array, other: Array) -> Sparse:
        is_live = np.maximum(node[one], node[other]) < len(node)
        return sparse.csr_array((np.ones(is_live.sum(), bool), (node[one][is_live], node[other][is_live])), shape)

    direct = matrix(*links.inputs)
    depends_on = deeper = sparse.eye_array(shape[0], dtype=bool, format="csr")
    while (deeper := deeper @ direct).nnz:
        depends_on = depends_on + deeper
    coupled = matrix(*links.couplings) + matrix(links.curved, links.curved)
    return sparse.csr_array(depends_on.T @ coupled @ depends_on)
