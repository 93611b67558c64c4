"""The output buffer: what is kept of each sample."""

from femstring.core.arrays import Array, Floats
from femstring.core.engine.channels import evaluate
from femstring.core.engine.equations import Equations
from femstring.core.jit.bundles import Bundle, Record, record
from femstring.core.jit.compiling import hot


@record
class Filled(Record):
    samples: int = 0


class Output(Bundle):
    """By sample: x at ``slots``, v and a at the first of them, and four energies."""

    slots: Array
    x: Floats
    v: Floats
    a: Floats
    energies: Floats  # kinetic, potential, work and dissipated
    filled: Filled


@hot
def keep_sample(equations: Equations, output: Output) -> None:
    channels = equations.channels
    state = equations.state
    nudge = equations.parameters.nudge
    if channels.in_equations < len(channels.operations):
        evaluate(channels, state.x, state.v, state.a, nudge, channels.in_equations, len(channels.operations))
    sample = output.filled.samples
    slots = output.slots
    for i in range(output.x.shape[1]):
        output.x[sample, i] = state.x[slots[i]]
    for i in range(output.v.shape[1]):
        output.v[sample, i] = state.v[slots[i]]
        output.a[sample, i] = state.a[slots[i]]
    output.energies[sample, 0] = state.energies.kinetic
    output.energies[sample, 1] = state.energies.potential
    output.energies[sample, 2] = state.energies.work
    output.energies[sample, 3] = state.energies.dissipated
    output.filled.samples += 1
