"""A part's laws and shapes against finite differences."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from femstring.core.arrays import Array, Floats
from femstring.core.checking.calling import Caller, Misbehaves
from femstring.core.checking.trial import Trial
from femstring.core.engine import layout as L

STEPS = 10.0 ** -np.arange(1, 10)
MOST_CALLS = 3  # How many of the elements or channels that share a kernel are tried in each state.
ROUND_OFF = 1e-15


def derivative(function: Callable[[float], Floats], scale: float, size: Floats) -> tuple[Floats, Floats]:
    """The derivative at zero, and how far off it may be. ``size`` is that of the terms summed in ``function``.

    Each entry takes the step at which it is surest. At a kink none is sure, so either side's slope is let through.
    """
    steps, middle = scale * STEPS[:, None], function(0.0)
    ahead, behind = (np.array([function(sign * step) - middle for step in steps[:, 0]]) / steps for sign in (1, -1))
    central = (ahead - behind) / 2
    doubt = abs(ahead + behind) + ROUND_OFF * (size + abs(middle)) / steps
    doubt = np.maximum(doubt[:-1], doubt[1:] / 10) + abs(np.diff(central, axis=0))
    best, entries = doubt.argmin(axis=0), np.arange(len(middle))
    return central[best, entries], 10 * doubt[best, entries] + 1e-6 * abs(central[best, entries])


def kernel_faults(trial: Trial) -> Iterator[tuple[object, str]]:
    model, machine = trial.model, trial.machine
    bearing = {model.operations[slot].kernel for slot in trial.bearing}
    for _ in trial.states():
        uses: dict[object, list[tuple[Array, Floats]]] = {}
        for operation in (model.operations[slot] for slot in trial.derived):
            if operation.kind == L.MAP:
                uses.setdefault(operation.kernel, []).append((np.array(operation.inputs), operation.data))
        for batch in trial.batches:
            uses.setdefault(batch.kernel, []).extend(zip(batch.inputs, batch.parameters, strict=True))
        for kernel, calls in uses.items():
            for i in trial.random.permutation(len(calls))[:MOST_CALLS]:
                slots, parameters = calls[i]
                caller = Caller(kernel, parameters, len(slots))  # type: ignore[arg-type]
                name = f"The {'law' if caller.kernel.is_law else 'shape'} {caller.kernel.function.__name__}"
                state = np.array([machine.x[slots], machine.v[slots], machine.a[slots]])
                unknown = np.array([model.entries(slot) > 0 for slot in slots.tolist()], dtype=bool)
                try:
                    found = list(_law(caller, state, unknown) if caller.kernel.is_law else _shape(caller, state[0]))
                except Misbehaves as fault:
                    found = [("behaviour", str(fault))]
                found = [(key, message) for key, message in found if key != "H" or kernel in bearing]
                yield from (((kernel, key), f"{name} {message}.") for key, message in found)


def _shifted(values: Floats, index: int | tuple[int, int], step: float) -> Floats:
    moved = values.copy()
    moved[index] += step
    return moved


def _mismatch(given: Floats, function: Callable[[float], Floats], at: float, size: Floats) -> dict[int, float]:
    """The right value of each wrong entry of a derivative. A step that leaves the kernel's domain is made smaller."""
    for scale in np.array([1.0, 1e-3]) * (abs(at) or 1.0):
        try:
            found, doubt = derivative(function, scale, size)
        except Misbehaves:
            continue
        return {i: found[i] for i in np.flatnonzero(abs(given - found) > doubt).tolist()}
    return {}


def _shape(caller: Caller, x: Floats) -> Iterator[tuple[str, str]]:
    def moved(j: int, step: float) -> Floats:
        value, gradient, _ = caller.shape(_shifted(x, j, step))
        return np.append(gradient, value)

    _, g, H = caller.shape(x)
    given, n = np.vstack([H, g]), len(x)
    size = abs(given) @ abs(x) + np.append(np.full(n, abs(g).max(initial=0.0)), abs(g).sum() * abs(caller.p).sum())
    for j in range(n):
        for i, right in _mismatch(given[:, j], partial(moved, j), x[j], size).items():
            entry, meaning = (f"g[{j}]", "its value") if i == n else (f"H[{i}, {j}]", f"g[{i}]")
            cause = f"sets {entry} = {given[i, j] + 0.0:.6g} at x = {x}, but the derivative of {meaning} by x[{j}]"
            yield entry[0], f"{cause} is {right:.6g}. Mend one or the other"


def _law(caller: Caller, state: Floats, unknown: Array) -> Iterator[tuple[str, str]]:
    """Tangents matter only between channels that depend on unknowns."""
    r, tangents, e = caller.law(state)
    size = abs(r).max(initial=0.0) + np.einsum("kij,kj->i", abs(tangents), abs(state))
    where = f"at x = {state[0]}"

    def moved(index: tuple[int, int], step: float) -> Floats:
        return caller.law(_shifted(state, index, step))[0]

    for k, (matrix, variable) in enumerate(zip("KCM", "xva", strict=True)):
        for j in np.flatnonzero(unknown).tolist():
            for i, right in _mismatch(tangents[k, :, j], partial(moved, (k, j)), state[k, j], size).items():
                cause = f"sets {matrix}[{i}, {j}] = {tangents[k, i, j] + 0.0:.6g} {where}, but ∂r[{i}]/∂{variable}[{j}]"
                yield from [(matrix, f"{cause} is {right:.6g}. Mend one or the other")] * bool(unknown[i])

    bare, _, energies = caller.law(state, tangent=False)
    if (abs(bare - r) > 1e-12 * size).any() or not np.allclose(energies, e, rtol=1e-9, atol=0):
        yield "early", "gives other forces or energies when e[4] is 0. Leave out only K, C and M then"
    held = 1.0 + 2 * abs(e).max()
    if not np.allclose(caller.law(state, held=held)[2], e + held, rtol=1e-9, atol=0):
        yield "adds", "overwrites the energies of other parts. Add to e, with +="
    if e[2] < -1e-9 * (size @ abs(state[1])):
        yield "loss", f"dissipates a negative power, {e[2]:.6g}, {where}. Put power that it brings in into e[3]"
    if caller.kernel.linear:
        other = caller.law(np.where(unknown, -1.7 * state, state))[1]
        if (abs(other - tangents) > 1e-9 * abs(tangents).max(axis=(1, 2), keepdims=True))[:, unknown][
            ..., unknown
        ].any():
            yield "linear", "is declared linear, but its tangents change with the state. Leave out linear=True"
    yield from _power(caller, state, r, e, size)


def _power(caller: Caller, state: Floats, r: Floats, e: Floats, size: Floats) -> Iterator[tuple[str, str]]:
    """Along any motion, r · v = d(e₀ + e₁)/dt + e₂ - e₃."""
    x, v, a = state

    def stored(t: float) -> Floats:
        return caller.law(np.array([x + t * v + t * t / 2 * a, v + t * a, a]))[2][:2].sum(keepdims=True)  # type: ignore[no-any-return]

    terms = np.array([size @ abs(x) + abs(e[:2]).sum()])
    for right in _mismatch(np.array([r @ v - e[2] + e[3]]), stored, 0.1, terms).values():
        if abs(r @ v - (account := right + e[2] - e[3])) > 1e-9 * (size @ abs(v)):
            cause = f"takes the power r · v = {r @ v:.6g} at x = {x}, but its energies account for {account:.6g}"
            yield "energy", f"{cause}. Make r · v the rate of e[0] + e[1], plus e[2], less e[3]"
