"""Whether a part lets the system move as a rigid body."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from femstring.core.arrays import Floats
from femstring.core.checking.calling import Caller
from femstring.core.checking.trial import Trial
from femstring.core.description.parts import Member, Part
from femstring.core.description.points import Point
from femstring.core.engine import layout as L
from femstring.core.errors import ModelError
from femstring.core.model.pieces import Start

SMALL = 1e-6  # of the system's size. Each motion is tried both ways, so that what is of second order cancels.
MOTIONS = {"a shift along x": (1, 0, 0), "a shift along y": (0, 1, 0), "a small turn": (0, 0, 1)}


def rigid_faults(trial: Trial) -> Iterator[tuple[object, str]]:
    resisted = {motion for owner, motion in trial.model.resisted if owner in trial.owners}
    users = [*trial.owners, *(other for other in trial.part.uses() if other.implicit)]
    if any(claim.role == "support" or claim.point.part is None for user in users for claim in user.claims()):
        return
    for name, (dx, dy, turn) in MOTIONS.items():
        kind, size = "rotation" if turn else "translation", SMALL * trial.model.reach
        x = _freedoms(trial, complex(dx, dy) * size, turn * SMALL)
        if x is None:
            continue
        for point in _left_behind(trial, x, complex(dx, dy) * size, turn * SMALL):
            yield "points", f"Its point {point} does not follow {name} of it. Make its marker agree with impose."
        for what in () if kind in resisted else _strained(trial, x, turn * SMALL):
            remedy = f'Check their signs, or if that is meant, call builder.resists("{kind}").'
            yield (kind, what), f"Its {what} resist {name} of the whole system. {remedy}"


def _place(trial: Trial, point: Point) -> complex:
    return complex(*trial.model.marker(point).origin)


def _centre(trial: Trial) -> complex:
    """What a turn is about: a point of the part, so that a distant origin costs no digits."""
    points = [point for point, marker in trial.markers.items() if marker]
    points += [claim.point for claim in trial.part.claims()]
    return _place(trial, points[0]) if points else 0j


def _freedoms(trial: Trial, shift: complex, angle: float) -> Floats | None:
    """A rigid motion of the part and all that it uses, or None if one of them is not free to make it."""
    model, size, centre = trial.model, trial.machine.size, _centre(trial)
    start = Start(np.zeros(size), np.zeros(size), np.zeros(size, bool), np.zeros(size, bool))

    def motion(part: Part, where: float | None) -> tuple[float, float]:
        moved = shift + 1j * angle * (_place(trial, Point(part, where)) - centre)
        return moved.real, moved.imag

    parts = list(trial.owners)
    for part in parts:
        parts.extend(other for other in part.uses() if other not in parts)
        piece = model.pieces[part]
        try:
            if isinstance(part, Member):
                if not piece.impose(start, "displacement", partial(motion, part)):
                    return None
            elif piece.marker(None) is not None and piece.impose(start, "displacement", motion(part, None)):
                piece.impose(start, "rotation", angle)
        except ModelError:
            return None
    return _followed(trial, start)


def _followed(trial: Trial, start: Start) -> Floats:
    """Freedoms of its own that take no `Initial`, such as a sheave's turn, go where its constraints put them."""
    machine, gaps = trial.machine, [row.gap for row in trial.rows]
    inner = [slot for slot in machine.freedoms.tolist() if slot in trial.own and not start.x_given[slot]]
    if inner and gaps:
        from scipy.sparse.linalg import lsqr

        trial.enter(0 * start.x)
        gradients = machine.gradients(gaps)
        start.x[inner] = lsqr(gradients[:, inner], -(gradients @ start.x), atol=1e-15, btol=1e-15, iter_lim=10_000)[0]
    return start.x


def _left_behind(trial: Trial, x: Floats, shift: complex, angle: float) -> Iterator[Point]:
    if not isinstance(trial.part, Member):
        return
    for point, marker in trial.markers.items():
        if marker is not None and isinstance(point.where, float):
            turn = trial.piece.rotation(point.where) if trial.piece.turns and trial.piece.linear else None
            found = []
            for state in (0 * x, x):
                trial.enter(state)
                value = trial.machine.snapshot().value
                found.append(np.array([complex(value(marker.x), value(marker.y)), value(turn) if turn else 0.0]))
            wanted = shift + 1j * angle * (complex(*marker.origin) - _centre(trial)), angle if turn else 0.0
            if (abs(found[1] - found[0] - wanted) > 1e-3 * SMALL * np.array([trial.model.reach, 1])).any():
                yield point


def _strained(trial: Trial, x: Floats, angle: float) -> Iterator[str]:
    """What the motion strains, beside a random motion of the same size. Forces already there may turn with it."""
    rough = trial.scatter(SMALL)
    for strains in trial.strain_sets:
        yield from ["strains"] * _acts(strains.rows, x[strains.slots], rough[strains.slots])
    for kind, slots, values in trial.constants:
        yield from ["stiffness matrices"] * (kind == L.BY_K and _acts(values, x[slots], rough[slots]))
    there, back, scattered, other = (_responses(trial, state) for state in (x, -x, rough, trial.scatter(SMALL)))
    for what in there:
        usual = np.maximum(abs(scattered[what] - back[what]), abs(other[what] - back[what])).max(initial=0.0)
        allowed = 1e-5 * usual + (4 * angle + 1e-12) * abs(there[what]).max(initial=0.0)
        yield from [what] * bool((abs(there[what] - back[what]) > allowed).any())


def _acts(matrices: Floats, x: Floats, rough: Floats) -> bool:
    product = np.einsum("eij,ej->ei", matrices, x)
    return bool((abs(product) > 1e-11 * np.einsum("eij,ej->ei", abs(matrices), abs(x) + abs(rough))).any())


def _responses(trial: Trial, state: Floats) -> dict[str, Floats]:
    """At rest in a state: the gaps of its constraints, and the forces of its laws on what can move."""
    trial.enter(state)
    x, found = trial.machine.x, {"constraints": trial.machine.x[[row.gap for row in trial.rows]]}
    for batch in trial.batches:
        name, forces = f"forces from the law {batch.kernel.function.__name__}", []
        for slots, parameters in list(zip(batch.inputs, batch.parameters, strict=True))[:: 1 + len(batch.inputs) // 50]:
            r = Caller(batch.kernel, parameters, len(slots)).law(x[slots] * np.array([[1.0], [0.0], [0.0]]))[0]
            forces.append(r[[trial.model.entries(slot) > 0 for slot in slots.tolist()]])
        found[name] = np.concatenate([found.get(name, []), *forces])
    return found
