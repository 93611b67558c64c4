"""When a solve leaves the range of floating-point numbers, the fault names the values that drove it there."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator
from typing import ParamSpec, TypeVar

from femstring.core.collector import collecting_seldom
from femstring.core.description.arguments import brief
from femstring.core.description.system import System, all_parts
from femstring.core.errors import ModelError, keeping_warnings, listing

P = ParamSpec("P")
R = TypeVar("R")

EXTREME = 1e30  # No job, from a nanowire to a space tether, has a value in SI above this or below its reciprocal.


def system_analysis(solve: Callable[P, R]) -> Callable[P, R]:
    """Mark an analysis of a system. It keeps its warnings, and an overflow becomes a `ModelError`."""

    @functools.wraps(solve)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        system = args[0] if args else kwargs.get("system")
        try:
            with collecting_seldom(len(system.parts) if isinstance(system, System) else 0):
                return solve(*args, **kwargs)
        except ModelError:
            raise
        except (ArithmeticError, ValueError) as fault:  # SciPy raises the second for a matrix that is not finite.
            values = list(_extreme_values(system)) if isinstance(system, System) else []
            if not values:
                raise
            cause = "the solve overflows with so extreme a value"
            remedy = "Check the units, and give a real value in place of one that stands for none or for rigid."
            raise ModelError(f"{listing(values)}: {cause}. {remedy}") from fault

    return keeping_warnings(run)


def _extreme_values(system: System) -> Iterator[str]:
    if _is_extreme(system.gravity):
        yield f"gravity={brief(system.gravity)} of the System"
    for part in all_parts(system):
        for name, value in part.arguments.items():
            if _is_extreme(value):
                yield f"{name}={brief(value)} of {part}"


def _is_extreme(value: object) -> bool:
    """A vector is judged by its length, since one of its components may be round-off."""
    numbers = value if isinstance(value, tuple) else (value,)
    size = math.hypot(*(number for number in numbers if isinstance(number, float)))
    return size > EXTREME or 0 < size < 1 / EXTREME
