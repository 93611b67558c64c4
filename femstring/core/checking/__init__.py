"""`check_part`: holds a part to the plugin contract."""

from __future__ import annotations

from collections.abc import Iterator

from femstring.core.checking.declarations import declaration_faults, model_faults
from femstring.core.checking.kernels import kernel_faults
from femstring.core.checking.rigid import rigid_faults
from femstring.core.checking.trial import Trial
from femstring.core.description.parts import Part
from femstring.core.description.system import System, all_parts
from femstring.core.errors import ModelError, held_warnings


def check_part(system: System, part: Part) -> None:
    """Raise a `ModelError` that lists every way in which ``part``, as built in ``system``, breaks the contract.

    Its kernels' tangents are held against finite differences, and their energies against their forces, in seeded
    random states. A rigid motion must not strain it, unless it `resists` that. What it declares must be true.
    """
    part = system[part] if isinstance(part, str) else part
    if not isinstance(part, Part):
        raise ModelError(f"check_part: part must be a part, but is {part!r:.60}. Give one of the system's parts.")
    if list(part.components()) != list(part.components()):
        raise part.fault("its components() are new parts at each call. Make them once, in a functools.cached_property.")
    if part not in all_parts(system):
        raise part.fault("it is not in the system. Add it with system.add(...).")
    with held_warnings():
        faults = dict(reversed(list(_faults(system, part))))
    if faults:
        raise part.fault("it breaks the plugin contract." + "".join(f"\n- {one}" for one in reversed(faults.values())))


def _faults(system: System, part: Part) -> Iterator[tuple[object, str]]:
    """Each message comes with a key, and only the first with that key is shown."""
    yield from ((message, message) for message in declaration_faults(part))
    for moving in (False, True):
        trial = Trial(system, part, moving)
        yield from ((message, message) for message in model_faults(trial))
        yield from (found := list(kernel_faults(trial)))
        if found:  # The engine is not to be trusted with a kernel that strays outside its arrays.
            return
        if not moving:
            yield from rigid_faults(trial)
