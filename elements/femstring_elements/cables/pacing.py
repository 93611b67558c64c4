"""How finely a cable is meshed and stepped, and when what slides on it is too fast for it."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from femstring import plugin as fp
from femstring_elements.cables.basis import P
from femstring_elements.cables.frame import Frame
from femstring_elements.cables.hanging import Hanging
from femstring_elements.cables.knots import Knots
from femstring_elements.cables.mesh import Grid, graded

if TYPE_CHECKING:
    from femstring_elements.cables.cable import Cable


def element_count(builder: fp.Builder, cable: Cable, lie: Hanging) -> int:
    """The user's count, or a default that grows with the sharpness of its bends and the number of its spans."""
    turn = float(np.diff(lie.turn(np.array([-lie.extra, lie.length])))[0])
    rides = any(claim.role == "run" or isinstance(claim.point.where, fp.Travel) for claim in builder.claims(cable))
    return builder.elements(cable.elements, (24 if rides else 16) + 4 * len(lie.guides) + int(3 * turn), per_mode=2)


def make_grid(builder: fp.Builder, cable: Cable, lie: Hanging, knots: Knots, elements: int) -> Grid:
    """Each span gets elements by the greatest length that it reaches, and one that slides never gets few."""
    paid = 0.0
    if callable(cable.payout):
        payouts = fp.evaluate(cable, "payout", np.linspace(builder.time, builder.until, 65))
        paid = float(payouts.max() - payouts[0])
    reaches, tension = knots.reaches(paid), max(lie.tension, _applied(builder, cable))
    layer = math.sqrt(cable.EI / tension) if cable.EI and tension else math.inf
    fractions: list[fp.Floats | None] = []
    for (one, other), reach in zip(pairwise(knots.order), reaches, strict=True):
        kinds = {one.kind, other.kind}
        least = 0.0 if kinds == {"fixed"} else 1 / 4 if "trolley" in kinds else 1 / 8
        count = max(math.ceil(elements * max(reach / sum(reaches), least) - 1e-6), 1)
        if knots.is_arc(one, other):
            fractions.append(None)
        elif one.rides or other.rides:
            fractions.append(np.linspace(0, 1, count + 1))
        else:
            fractions.append(graded(lie, one.s, other.s, count, layer))
    return Grid(fractions)


def _carried(builder: fp.Builder) -> float:
    """The mass of all the bodies and riders in the system: no more can hang on the cable."""
    return sum(mass for part in builder.parts if isinstance(mass := getattr(part, "mass", None), float))


def _applied(builder: fp.Builder, cable: Cable) -> float:
    """The weights and forces that may act on it, apart from its own."""
    forces = [claim.detail for claim in builder.claims(cable) if claim.role == "load" and claim.detail]
    return _carried(builder) * math.hypot(*builder.gravity) + sum(math.hypot(*force) for force in forces)


def typical_force(builder: fp.Builder, cable: Cable, lie: Hanging) -> float:
    return max(lie.tension, _applied(builder, cable) + lie.weight * lie.length)


def pace(builder: fp.Builder, cable: Cable, lie: Hanging, knots: Knots, elements: int) -> None:
    """A wave should cross about half the gap between two nodes in a step. On a light cable waves matter less."""
    density = cable.mass_per_length + 0.1 * _carried(builder) / lie.length
    tension = max(lie.tension, 4 * (_applied(builder, cable) + lie.weight * lie.length)) or 1e-3 * cable.EA
    builder.pace(lie.length * math.sqrt(density / tension) / (2 * P * elements))
    for claim in (claim for knot in knots.order for claim in knot.claims if claim.role == "run" and claim.detail):
        builder.pace(lie.length / abs(claim.detail) / (4 * P * elements), part=claim.by)


def watch_speeds(frame: Frame, knots: Knots, passed: list[fp.Channel], nil: float) -> None:
    """With no bending stiffness, no wave is faster than √(T / ρ). Cable that passes a pulley faster than that lifts
    off it, and a rider that is faster meets cable that has had no warning of it.

    ``passed`` is the length that has gone over each pulley, and ``nil`` a force too small to count.
    """
    builder, cable = frame.builder, frame.cable
    for k, knot in enumerate(knots.order):
        if knot.kind in ("fixed", "winch"):
            continue
        slide = passed[knot.key[0]] if isinstance(knot.key, tuple) else frame.shifts[k]
        speed, margins = builder.observe(slide, 1), []
        for side in (0, 1):
            if not frame.grid.is_arc[element := frame.beside(k, side)]:
                tension = (frame.tension(element, 1) + frame.tension(element, P - 2)) / 2
                margins.append(tension + nil - fp.product(builder, speed, speed) * cable.mass_per_length)
        margin = (
            margins[0] if len(margins) == 1 else (sum(margins) - fp.magnitude(builder, margins[0] - margins[1])) / 2
        )
        if knot.rides:
            message = f"it outruns the waves on {cable}, and what follows may not converge. Slow it, or give EI."
            builder.watch(margin, "outrun", part=knot.claims[0].by, message=message, once=True)
        else:
            message = f"it runs so fast that it lifts off {knot.name}, so the run ends. Slow it, or raise its tension."
            builder.watch(margin, "lift_off", terminal=True, message=message)
