"""From a composed system to the matrices of the generalized model."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy import linalg

from femstring.core.arrays import Array, Floats
from femstring.core.description.parts import Member
from femstring.core.description.system import System
from femstring.core.errors import ModelError
from femstring.references.exact.network import Network, matrix_of
from femstring.references.exact.reading import read_network
from femstring.references.green.problem import BodiesOnBeam


class Derived(NamedTuple):
    """``basis`` @ q gives the network's coordinates, other than the beam's deflections and slopes."""

    problem: BodiesOnBeam
    network: Network
    beam: Member
    basis: Floats


def _only_beam(network: Network) -> Member:
    if not network.stretches:
        raise ModelError("green_modes: the system has no Beam. Use exact_modes or modes.")
    first = network.stretches[0]
    for stretch in network.stretches:
        causes = {
            "it is a second member": stretch.member is not first.member,
            "it has an EA": stretch.kind == "axial",
            "it is not a Beam": stretch.kind != "bending",
            "it has an axial_force": stretch.force != 0,
            "it has a foundation": stretch.foundation != 0,
            "it is stepped": (stretch.rigidity, stretch.density) != (first.rigidity, first.density),
        }
        for cause in (cause for cause, holds in causes.items() if holds):
            raise stretch.member.fault(
                f"{cause}, but green_modes takes one uniform beam that only bends. Use exact_modes or modes."
            )
    return first.member


def _allowed(constraints: Floats) -> Floats:
    """A basis of the motions that meet the constraints, in which each free coordinate stands for itself."""
    size, constraints = constraints.shape[1], constraints[constraints.any(axis=1)]
    if not constraints.size:
        return np.eye(size)
    unit_rows = constraints / np.linalg.norm(constraints, axis=1, keepdims=True)
    _, upper, order = linalg.qr(unit_rows, pivoting=True, mode="economic")
    rank = int((np.abs(upper.diagonal()) > 1e-11).sum())
    basis = np.zeros((size, size - rank))
    basis[order] = np.vstack([-linalg.solve_triangular(upper[:rank, :rank], upper[:rank, rank:]), np.eye(size - rank)])
    basis[np.abs(basis) < 1e-13] = 0.0
    return basis[:, np.argsort(order[rank:])]


def derive(system: System) -> Derived:
    """A spring with one end on the beam is one of the model's springs. Whatever else touches the beam, such as an
    attached mass or a support inside the span, acts on a coordinate of its own that is tied to the beam rigidly.
    """
    network = read_network(system, "green_modes")
    beam, size = _only_beam(network), len(network.owners)
    station, turns = np.full(size, np.nan), np.zeros(size, bool)
    for s, node in network.nodes[beam].items():
        station[node.across] = station[node.turn] = s
        turns[node.turn] = True
    on_beam = np.isfinite(station)

    rigid = matrix_of([row.form for row in network.rows if not row.compliance], size).toarray()
    held, dropped, ends = np.asarray(~_allowed(rigid).any(axis=1)), np.zeros(size, bool), []
    for s in (0.0, beam.extent):
        node = network.nodes[beam][s]
        dropped[node.across], dropped[node.turn] = held[node.across], held[node.across] & held[node.turn]
        ends.append("clamped" if dropped[node.turn] else "hinged" if dropped[node.across] else "free")

    elastic: Array = matrix_of([row.form for row in network.rows if row.compliance], size).toarray() * ~dropped
    stiffnesses = np.array([1 / row.compliance for row in network.rows if row.compliance])
    direct = (elastic[:, on_beam] != 0).sum(axis=1) == 1
    mass, stiffness = (network.quadratic(terms, size).toarray() for terms in (network.masses, network.stiffnesses))
    stiffness += elastic[~direct].T * stiffnesses[~direct] @ elastic[~direct]
    tied = on_beam & ~dropped & np.vstack([rigid, mass, stiffness]).any(axis=0)
    basis = _allowed(np.vstack([rigid, np.eye(size)[on_beam & ~tied]]))

    springs = elastic[direct]
    feet = np.argmax((springs != 0) & on_beam, axis=1)
    levers = springs[np.arange(len(feet)), feet]
    D = np.vstack([-(springs * ~on_beam) / levers[:, None] @ basis, basis[tied]])
    A, B, feet = basis.T @ mass @ basis, basis.T @ stiffness @ basis, np.r_[feet, np.flatnonzero(tied)]
    used = np.vstack([A, B, D]).any(axis=0)
    problem = BodiesOnBeam(
        length=beam.extent,
        EI=network.stretches[0].rigidity,
        mass_per_length=network.stretches[0].density,
        ends=(ends[0], ends[1]),
        stations=station[feet],
        stiffnesses=np.r_[stiffnesses[direct] * levers**2, np.full(tied.sum(), np.inf)],
        A=(A + A.T)[np.ix_(used, used)] / 2,
        B=(B + B.T)[np.ix_(used, used)] / 2,
        D=D[:, used] + 0.0,
        torsional=turns[feet],
    )
    return Derived(problem, network, beam, basis[:, used])
