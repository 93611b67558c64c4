"""A cable's state at the start of a run, and how it passes from one mesh to the next.

A node's velocity is that of the material there, plus the speed of the mesh times dr/ds.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables.basis import NODES
from femstring_elements.cables.frame import Frame
from femstring_elements.cables.hanging import wrapped
from femstring_elements.cables.mesh import Mesh


def put(values: fp.Floats, slots: fp.Ints, vectors: fp.Array) -> None:
    values[slots] = np.stack([vectors.real, vectors.imag], axis=-1)


def sliding(mesh: Mesh, speeds: fp.Floats) -> fp.Array:
    """The velocity that the knots' ``speeds`` give each node. At a kink, it is that which stretches neither side."""
    grid = mesh.grid
    velocities = grid.by_node(grid.spread(speeds, NODES) * mesh.slopes)
    for knot in np.flatnonzero(speeds[1:-1]) + 1:
        before, after = mesh.slopes[grid.first[knot] - 1, -1], mesh.slopes[grid.first[knot], 0]
        velocities[grid.joints[knot]] *= 2 / max(1 + np.cos(np.angle(after / before)), 0.5)
    return velocities


def impose(frame: Frame, start: fp.Start, quantity: str, shape: Callable[[fp.Floats], fp.Floats]) -> None:
    """Give every node the displacement or velocity of the material there."""
    grid, mesh = frame.grid, frame.mesh
    values, given = (start.x, start.x_given) if quantity == "displacement" else (start.v, start.v_given)
    values[frame.slots], given[frame.slots] = shape(grid.by_node(grid.spread(mesh.knots, NODES))), True
    if frame.cable.EI and quantity == "displacement":
        along = np.angle(grid.by_node(frame.state(values).slopes)[grid.corners])
        values[frame.turns] = np.unwrap(wrapped(along - mesh.angles))


def carry_velocities(frame: Frame, start: fp.Start, old: Frame, state: fp.Snapshot, kept: dict[int, int]) -> None:
    """``kept`` maps each knot that the old frame had too to its number there. Those keep their own velocity."""
    before, grid, velocities = old.state(state.x), frame.grid, old.at_nodes(state.v)
    material = velocities[old.grid.nodes] - old.grid.spread(old.at_knots(state.v), NODES) * before.slopes
    new = before.interpolate(material, grid.by_node(grid.spread(frame.mesh.knots, NODES)))
    new += sliding(frame.mesh, frame.at_knots(start.v))
    new[grid.joints[list(kept)]] = velocities[old.grid.joints[list(kept.values())]]
    put(start.v, frame.slots, new)
    start.x[frame.slots] = start.x[frame.turns] = 0.0
    if frame.cable.EI:
        start.v[frame.turns] = np.interp(frame.mesh.breaks, before.breaks, state.v[old.turns])
