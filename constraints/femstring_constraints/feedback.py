"""Feedback: forces that a control law works out from the motion."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY
from typing import ClassVar, NamedTuple

import numpy as np

from femstring import plugin as fp
from femstring_constraints.common import refuse_ground
from femstring_constraints.user_functions import outcome, values_of, when

ROTATION = "rotation"
PROBE = 1e-6  # of a unit: the change by which the law's sensitivities at the start are found
ANGLE_OF_STATES = 0.2  # The default step is at most this share of the shortest time constant of the states,
MOST_STEPS = 50_000  # unless the run would then take more. A state that fast simply follows its input.

Law = Callable[[float, fp.Floats, fp.Floats, fp.Floats], object]


class Port(NamedTuple):
    """A place where the motion is measured, or where a force is applied."""

    point: fp.Point
    direction: fp.Coordinates | str

    def channel(self, builder: fp.Builder) -> fp.Channel:
        if isinstance(self.direction, str):
            return builder.rotation(self.point)
        return builder.marker(self.point).displacement.along(fp.normalised(self.direction))


def _to_ports(value: object) -> tuple[Port, ...]:
    example = 'a list of (point, direction), such as [(cart, (1, 0)), (arm, "rotation")]'
    if not isinstance(value, list | tuple) or not all(isinstance(one, list | tuple) and len(one) == 2 for one in value):
        raise fp.Unfit(f"must be {example}, but is {value!r:.60}")
    ports = []
    for point, direction in value:
        if isinstance(direction, str) and direction != ROTATION:
            raise fp.Unfit(f"has the direction {direction!r:.40}. Give {example}")
        if not isinstance(direction, str):
            direction = fp.to_vector(direction, "")
            if not any(direction):
                raise fp.Unfit("has a direction of no length. Give one such as (1, 0)")
        ports.append(Port(fp.to_point(point), direction))
    return tuple(ports)


def _to_law(value: object) -> object:
    if not callable(value):
        raise fp.Unfit("must be a Python function law(t, x, v, z), which a model file can't hold. Add it in Python")
    try:
        inspect.signature(value).bind(0, 0, 0, 0)
    except TypeError:
        raise fp.Unfit("must take four arguments, as in law(t, x, v, z)") from None
    except ValueError:  # It has no signature to look at.
        pass
    return value


def _to_states(value: object) -> tuple[float, ...]:
    if not isinstance(value, list | tuple | np.ndarray) or np.ndim(value) != 1:
        raise fp.Unfit(f"must list the first value of each state, such as [0], but is {value!r:.60}")
    return tuple(map(fp.to_number, value))


class Feedback(fp.Part):
    """A control law. ``law(t, x, v, z)`` returns ``(forces, rates)``: the forces at the ``outputs``, and dz/dt.

    ``inputs`` and ``outputs`` list ``(point, direction)``, where a direction is a vector or, in the plane, "rotation".
    x and v are the inputs' displacements and their rates. z are its own states, whose first values are ``states``.
    `states` reads them, and `force` and `torque` are the sums over its outputs.
    """

    law: Law = fp.declare(fp.Spec("code", _to_law))
    _: KW_ONLY
    inputs: Sequence[Port] = fp.declare(fp.Spec("other", _to_ports))
    outputs: Sequence[Port] = fp.declare(fp.Spec("other", _to_ports))
    states: Sequence[float] = fp.declare(fp.Spec("other", _to_states), ())

    dimensions: ClassVar[tuple[int, ...]] = (2, 3)

    def validate(self) -> None:
        if not (self.outputs or self.states):
            raise self.fault("it has no outputs, so it would do nothing. List one, such as (cart, (1, 0)).", "outputs")
        for port in self._ports():
            refuse_ground(self, port.point)

    def _ports(self) -> list[Port]:
        return [*self.inputs, *self.outputs]

    def check_dimensions(self, dimensions: int) -> None:
        super().check_dimensions(dimensions)
        for point, direction in self._ports():
            if isinstance(direction, str) and dimensions == 3:
                raise self.fault(f'"rotation" at {point} is for dimensions=2. In space, use a point off the axis.')
            if not isinstance(direction, str) and len(direction) != dimensions:
                raise self.fault(fp.mismatch(f"the direction at {point}", dimensions))

    def uses(self) -> list[fp.Part]:
        return [port.point.part for port in self._ports() if port.point.part]

    def claims(self) -> Iterable[fp.Claim]:
        return [fp.Claim(port.point, self, "load") for port in self._ports()]

    def build(self, builder: fp.Builder) -> fp.Piece:
        builder.resists("translation", "rotation")
        measured = [port.channel(builder) for port in self.inputs]
        driven = [port.channel(builder) for port in self.outputs]
        for port, channel in zip(self._ports(), [*measured, *driven], strict=True):
            if channel.is_constant:
                raise self.fault(f"{port.point} is not free in the direction {port.direction}. Add that to its free.")

        return Loop(builder, self, measured, driven)

    def sketch(self) -> Iterable[fp.Glyph]:
        return [
            fp.Glyph("moment", (point,), size=1.0) if isinstance(way, str) else fp.Glyph("force", (point,), way)
            for point, way in self.outputs
        ]

    def __str__(self) -> str:
        return self._title() if self.name else f"Feedback({getattr(self.law, '__name__', 'law')})"


def _answer(
    feedback: Feedback, law: Law, time: float, x: fp.Floats, v: fp.Floats, z: fp.Floats
) -> tuple[fp.Array, fp.Array]:
    """The forces and the rates, checked. ``law`` is its own, or a copy of that which takes symbols."""
    answer = outcome(feedback, "law", time, lambda: law(time, x.copy(), v.copy(), z.copy()))
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        cause = f"{when(time)} its law returned {answer!r:.40}."
        raise feedback.fault(f"{cause} Return (forces, rates), as in [force], [] if it has no states.", "law")
    forces = values_of(feedback, "law", time, answer[0], len(feedback.outputs), "forces")
    return forces, values_of(feedback, "law", time, answer[1], len(feedback.states), "rates")


class Scales(NamedTuple):
    """The solver takes every freedom for a length, and its equation for a force. These make that so in any units."""

    sizes: list[float]  # about how large each state grows with a unit of motion
    damping: float  # about the force that the loop exerts for a unit of speed


class Loop(fp.Piece):
    """Each state is a freedom with no mass, which is damped toward its rate."""

    scales: Scales  # They wait for the size of the whole system.

    def __init__(
        self, builder: fp.Builder, feedback: Feedback, measured: list[fp.Channel], driven: list[fp.Channel]
    ) -> None:
        self.builder = builder
        self.feedback = feedback
        self.freedoms = [builder.freedom("state") for _ in feedback.states]
        self.states: list[fp.Channel] = []
        self.forces: list[fp.Channel] = []
        builder.afterwards(lambda: self._add_law(measured, driven))

    def _add_law(self, measured: list[fp.Channel], driven: list[fp.Channel]) -> None:
        feedback = self.feedback
        law = feedback.law
        scales = self._scales()
        previous = self.builder.setting.previous
        if previous and previous.is_running and isinstance(old := previous.model.pieces.get(feedback), Loop):
            scales = old.scales  # So the steps go on as if they had never stopped.
        self.layout = self.scales = scales
        listed = zip(self.freedoms, scales.sizes, feedback.states, strict=True)
        self.states = [freedom * size + first for freedom, size, first in listed]
        inputs = slice(1, 1 + len(measured))
        states = slice(inputs.stop, inputs.stop + len(self.states))
        outputs = slice(states.stop, None)

        def force(x: fp.Floats, v: fp.Floats, r: fp.Floats, e: fp.Floats) -> None:
            forces, rates = _answer(feedback, law, x[0], x[inputs], v[inputs], x[states])
            r[states] = (v[states] - rates) * (scales.damping / np.square(scales.sizes))
            r[outputs] = -forces
            e[3] -= r @ v

        resisting = fp.user_law(self.builder, force, [fp.TIME, *measured, *self.states, *driven])
        self.forces = [-one for one in resisting[outputs]]

    def _scales(self) -> Scales:
        """From the law's sensitivities at the start, for a motion as quick as its states are."""
        builder = self.builder
        feedback = self.feedback
        count = len(feedback.inputs)
        first_states = np.array(feedback.states)

        def answer(values: fp.Floats) -> fp.Floats:
            x, v, z = np.split(values, [count, 2 * count])
            return np.concatenate(_answer(feedback, feedback.law, builder.time, x, v, z)).astype(float)

        start = np.concatenate([np.zeros(2 * count), first_states])
        first = answer(start)
        if not feedback.states:
            return Scales([], 1.0)
        slopes = np.array([answer(start + change) - first for change in PROBE * np.eye(len(start))]).T / PROBE
        by_place, by_speed, by_states = np.split(slopes, [count, 2 * count], axis=1)
        of_forces = slice(len(feedback.outputs))
        of_rates = slice(of_forces.stop, None)

        duration = builder.until - builder.time
        fastest = float(abs(np.linalg.eigvals(by_states[of_rates])).max())
        if fastest and duration:
            builder.pace(max(ANGLE_OF_STATES / fastest, duration / MOST_STEPS))
        omega = max(fastest, 1 / duration if duration else 0.0) or 1.0
        by_motion = abs(by_place).sum(axis=1) + omega * abs(by_speed).sum(axis=1)

        driving = by_motion[of_rates] + abs(first[of_rates]) / builder.reach
        others = abs(by_states[of_rates]) * (1 - np.eye(len(first_states)))
        sizes = np.zeros(len(first_states))
        for _ in first_states:  # One state may drive the next.
            sizes = np.maximum(abs(first_states) / builder.reach, (driving + others @ sizes) / omega)
        stiffness = (by_motion[of_forces] + abs(by_states[of_forces]) @ sizes).max(initial=0.0)
        return Scales([size or 1.0 for size in sizes.tolist()], float(stiffness / omega) or 1.0)

    def resume(self, start: fp.Start, old: Loop, state: fp.Snapshot) -> None:
        for now, before in zip(self.states, old.states, strict=True):
            ((slot, size),) = now.terms.items()
            start.x[slot] = (state.value(before) - now.constant) / size
            start.v[slot] = state.value(before, 1) / size

    def reading(self, quantity: str, where: object, side: str | None) -> fp.Reading | None:
        dimensions = self.builder.dimensions
        total = fp.Vector.zero(dimensions)
        torque = fp.Vector.zero(len(fp.turning_axes(dimensions)))
        for port, force in zip(self.feedback.outputs, self.forces, strict=True):
            if isinstance(port.direction, str):
                torque += [force]
            else:
                total += [force * share for share in fp.normalised(port.direction)]
        readings = {"force": fp.Reading.vector(*total), "torque": fp.Reading.angular(torque)}
        if self.states:
            readings["states"] = fp.Reading.vector(*self.states)
        return readings.get(quantity) if where is None else None
