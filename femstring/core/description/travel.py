"""A place along a member, prescribed in time."""

from __future__ import annotations

from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any

import numpy as np

from femstring.core.arrays import Floats
from femstring.core.description.arguments import Description, checked, choice, number, number_list, to_number
from femstring.core.description.curves import Curve
from femstring.core.description.functions import Table


class Travel(Description):
    """s(t) = start + speed · t + acceleration · t² / 2, until the speed is ``final_speed``, which it then keeps.

    Beyond a supported end of the member is rigid, level ground. For any other motion use `from_table`.
    """

    _: KW_ONLY
    start: float = number("m", default=0.0)
    speed: float = number("m/s", default=0.0)
    acceleration: float = number("m/s**2", default=0.0)
    final_speed: float | None = number("m/s", default=None)
    times: Floats | None = number_list("s", default=None)
    positions: Floats | None = number_list("m", default=None)
    kind: str = choice("monotone", "linear", "cubic", default="monotone")

    def validate(self) -> None:
        if self.times is None and self.positions is None:
            if self.kind != "monotone":
                raise self.fault("kind belongs to a table. Give times and positions, or leave it out.", "kind")
            gain = 0.0 if self.final_speed is None else self.final_speed - self.speed
            if gain and gain * self.acceleration <= 0:
                cause = f"an acceleration of {self.acceleration:g} never takes the speed from {self.speed:g} to"
                raise self.fault(f"{cause} final_speed {self.final_speed:g}. Check its sign.", "final_speed")
        elif self.start or self.speed or self.acceleration or self.final_speed is not None:
            raise self.fault("a table can't go with start, speed, acceleration or final_speed. Give one or the other.")
        elif self.times is None or self.positions is None or not len(self.times) == len(self.positions) > 1:
            raise self.fault("times and positions must be equally long. Give two or more of each.", "positions")
        elif (np.diff(self.times) <= 0).any():
            raise self.fault("times must ascend, with none given twice. Sort the rows.", "times")

    @classmethod
    def from_table(cls, times: Any, positions: Any, *, kind: str = "monotone") -> Travel:
        """Through ``positions`` at ``times``, at rest before and after them.

        "monotone" is smooth and never overshoots; "linear" changes speed with a jolt at each row; "cubic" is a spline.
        """
        return cls(times=times, positions=positions, kind=kind)

    def behind(self, distance: float) -> Travel:
        """The same travel, ``distance`` further back against the first direction of travel."""
        return self.mapped(1.0, -self.direction * checked("Travel.behind", "distance", to_number, distance, "m"))

    def mapped(self, scale: float, offset: float) -> Travel:
        """The travel scale · s(t) + offset."""
        if self.positions is not None:
            return self.replace(positions=scale * self.positions + offset)
        return Travel(
            start=scale * self.start + offset,
            speed=scale * self.speed,
            acceleration=scale * self.acceleration,
            final_speed=None if self.final_speed is None else scale * self.final_speed,
        )

    @property
    def direction(self) -> int:
        """The first direction of travel: 1 toward the member's end (or if it never moves), -1 toward its start."""
        moves = [self.speed, self.acceleration] if self.positions is None else np.diff(self.positions).tolist()
        return -1 if next((move for move in moves if move), 1.0) < 0 else 1

    @cached_property
    def curve(self) -> Curve:
        """s(t), exactly."""
        if self.times is not None and self.positions is not None:
            return Table(self.times, self.positions, kind=self.kind).curve
        first = [self.start, self.speed, self.acceleration / 2]
        if self.final_speed is None or not self.acceleration:
            return Curve.polynomial(first if self.acceleration else first[:2])
        time = (self.final_speed - self.speed) / self.acceleration
        place = self.start + (self.speed + self.final_speed) / 2 * time
        return Curve(np.array([0.0, time]), np.array([first, [place, self.final_speed, 0.0]]), np.array([time]))

    def __call__(self, time: Any, derivative: int = 0) -> Floats:
        """The place at ``time``, or its rate (1) or acceleration (2)."""
        return self.curve(time, derivative)
