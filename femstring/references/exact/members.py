"""Members as uniform stretches between their stations."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np

from femstring.core.description.functions import Polynomial, Table, evaluate
from femstring.core.description.parts import Member, Part
from femstring.core.errors import ModelError, warn
from femstring.references.exact.network import SAME, Network, Node, Term
from femstring.references.exact.stretches import HasDynamicStiffness, Stretch
from femstring_elements import Beam, String


def no_exact_form(part: Part, analysis: str, why: str = "it") -> ModelError:
    return part.fault(f"{why} has no exact form in {analysis}. Use modes, which meshes the system.")


def has_exact_form(part: Part) -> bool:
    """A subclass that builds itself in its own way may have other physics, so it must state its own exact form."""
    if isinstance(part, Member) and isinstance(part, HasDynamicStiffness):
        return True
    return any(isinstance(part, kind) and type(part).build is kind.build for kind in (Beam, String))


def _steps(member: Member, name: str, analysis: str) -> list[float]:
    """Where a property changes. It must be constant in between."""
    value = getattr(member, name)
    if value is None:
        raise no_exact_form(member, analysis, "a hanging string, whose tension varies along it,")
    if not callable(value) or (isinstance(value, Polynomial) and not value.coefficients[1:].any()):
        return []
    if isinstance(value, Table):
        edges = np.unique(np.clip([0.0, *value.x, member.extent], 0, member.extent))
        samples = value(edges[:-1, None] + np.diff(edges)[:, None] * [0.2, 0.4, 0.6, 0.8])  # Four fix a cubic.
        if not np.ptp(samples, axis=1).any():
            return edges[1:-1][np.diff(samples[:, 0]) != 0].tolist()  # type: ignore[no-any-return]
    raise no_exact_form(member, analysis, f'{name} that varies along it, other than by a Table of kind="step",')


def add_member(network: Network, member: Any, places: list[float], analysis: str) -> None:
    """Give the member a node at each of ``places`` and at each of its steps."""
    plugin, taut = isinstance(member, HasDynamicStiffness), isinstance(member, String)
    names = () if plugin else ("tension" if taut else "EI", "mass_per_length")
    stations = [0.0]
    for s in sorted([*places, *(step for name in names for step in _steps(member, name, analysis))]):
        if min(s - stations[-1], member.extent - s) > SAME * member.extent:
            stations.append(s)
    stations.append(member.extent)
    if getattr(member, "damping_ratio", 0):
        warn(f"{member}: {analysis} gives undamped modes, and leaves out its damping_ratio. Use modes to include it.")

    stretches = plugin or (not taut and member.EA is not None)
    axis = None if stretches else network.coordinate(member)
    nodes = [
        Node(
            network.coordinate(member) if axis is None else axis,
            network.coordinate(member),
            None if taut and not plugin else network.coordinate(member),
        )
        for _ in stations
    ]
    network.nodes[member] = dict(zip(stations, nodes, strict=True))
    network.stations[member] = stations
    middles = (np.array(stations[1:]) + stations[:-1]) / 2
    properties = [evaluate(member, name, middles).tolist() for name in names]
    for i, (span, (left, right)) in enumerate(zip(pairwise(stations), pairwise(nodes), strict=True)):
        ends: list[Any] = [left, right]
        if plugin:
            network.stretches.append(Stretch(member, "plugin", *span, *ends))
            continue
        rigidity, density = properties[0][i], properties[1][i]
        if taut and rigidity <= 0:
            raise no_exact_form(member, analysis, "a string without tension")
        if taut:
            network.stretches.append(Stretch(member, "string", *span, left[1:2], right[1:2], rigidity, density))
        else:
            section = rigidity, density, member.axial_force, member.foundation
            network.stretches.append(Stretch(member, "bending", *span, ends[0][1:], ends[1][1:], *section))
        if axis is None:
            network.stretches.append(Stretch(member, "axial", *span, left[:1], right[:1], member.EA, density))
    if axis is not None and (mass := float(np.diff(stations) @ properties[1])):
        network.masses.append(Term({axis: 1.0}, mass, member, member.tangent))
