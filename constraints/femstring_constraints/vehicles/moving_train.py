"""A train as forces that travel together."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY
from functools import cached_property

from femstring import plugin as fp
from femstring_constraints.loads import MovingForce
from femstring_constraints.vehicles.running_gear import total_force
from femstring_constraints.vehicles.trains import Train, to_train


class MovingTrain(fp.Part):
    """The loads of a ``train``, along -y, whose first axle follows ``travel``. They have no mass.

    `force` is their sum, on the member or off it.
    """

    member: fp.Way = fp.part_of(fp.Way)
    _: KW_ONLY
    train: Train = fp.declare(fp.Spec("value", to_train, of=Train))
    travel: fp.Travel = fp.value_of(fp.Travel)

    @cached_property
    def forces(self) -> tuple[MovingForce, ...]:
        """Its moving forces, from the front: one for each axle, or three if the axles are spread."""
        return tuple(
            MovingForce(
                self.member,
                force=(0.0, -load),
                travel=self.travel.behind(place),
                name=self.name and f"{self.name}_force{number}",
            )
            for number, (place, load) in enumerate(zip(*self.train.forces(), strict=True), 1)
        )

    def components(self) -> Iterable[fp.Part]:
        return self.forces

    def build(self, builder: fp.Builder) -> fp.Piece:
        return total_force(builder, self.forces)
