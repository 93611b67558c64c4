"""Derived channels: their values and rates forward, their gradients, and the forces on them backward.

This is automatic differentiation on a graph of scalars. For y = f(u), the rates are ẏ = f′·u̇ and ÿ = f′·ü + u̇·f″·u̇.
"""

import math

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats
from femstring.core.jit.bundles import Bundle, Record, record
from femstring.core.jit.calls import call_python, call_shape, square, vector
from femstring.core.jit.compiling import hot, inlined, inner

# The kinds of operation
AFFINE = 0  # a constant plus a weighted sum
CURVE = 1  # a piecewise polynomial of one input
SINE = 2
MAP = 3  # a part's own shape kernel
TRACK = 4  # a field on a mesh, at a place that moves: the first input is the place, and the rest are its element's
OBSERVED = 5  # a copy that passes no force back

POOLED_ELSEWHERE = -1  # of an operation whose Hessian goes into the tangent with an earlier one's


@record
class PackedOperation(Record):
    """How one channel is derived. The fields that end in ``_at`` are places in the arrays of `Channels`."""

    kind: int
    output: int  # its slot
    inputs_at: int
    input_count: int
    data_at: int
    size: int  # pieces of a curve; elements of a track; parameters of a map; which rate is observed
    terms: int  # of each polynomial
    element_slots_at: int
    hessian_at: int
    kernel: int  # the address of a compiled map
    callback: int  # the address of a map in plain Python
    is_curved: int  # whether its Hessian enters the tangent
    curved_inputs: int  # Only so many of the first are in that.
    pooled: int  # So many of the operations after it have the same inputs, and their Hessians go in with its own.
    varies: int  # whether its gradient can change
    last_piece: int  # where the search for the next piece or element begins
    last_value: float  # of a map
    places_at: int  # 0, unless its inputs share unknowns whose entries are merged


class Channels(Bundle):
    """Operations in the order of evaluation, with each slot's sparse gradient with respect to the unknowns."""

    operations: Array  # of `PackedOperation`
    in_equations: int  # The equations need only so many of them. The rest serve the output.
    inputs: Array
    slopes: Floats  # the derivative with respect to each input
    slope_rates: Floats
    slope_second_rates: Floats
    mapped: Floats  # each input of a map, as it was when its kernel was last called
    hessians: Floats
    data: Floats
    element_slots: Array
    gradient_start: Array  # where each slot's entries start in the next two
    unknown: Array
    gradient: Floats  # columns 0 to 2: the derivative with respect to that unknown, and its first two rates
    places: Array  # for each entry of a merged operation's inputs in turn, the entry of its own that it adds to


@inner
def _find_piece(data: Floats, operation: PackedOperation, place: float) -> int:
    """The piece that holds ``place``. The operation's data begin with where each piece starts."""
    piece = operation.last_piece
    while piece > 0 and place < data[operation.data_at + piece]:
        piece -= 1
    while piece < operation.size - 1 and place >= data[operation.data_at + piece + 1]:
        piece += 1
    operation.last_piece = piece
    return piece


@inner
def _horner(data: Floats, first: int, terms: int, z: float) -> tuple[float, float, float]:
    """A polynomial and its first two derivatives."""
    value = slope = curvature = 0.0
    for k in range(terms - 1, -1, -1):
        curvature = curvature * z + 2.0 * slope
        slope = slope * z + value
        value = value * z + data[first + k]
    return value, slope, curvature


@inlined
def _track(channels: Channels, operation: PackedOperation, x: Floats, v: Floats, a: Floats, nudge: float) -> float:
    """Σ Nⱼ(s) xⱼ over the element that holds s. It sets the inputs to that element's slots, and all the slopes."""
    data = channels.data
    first = operation.inputs_at
    width = operation.input_count - 1
    s = channels.inputs[first]

    seen = x[s] + nudge * v[s]
    element = _find_piece(data, operation, seen)
    start = data[operation.data_at]
    end = data[operation.data_at + operation.size]
    margin = thresholds.ROUND_OFF * (abs(start) + abs(end))
    presence = 1.0 if start - margin <= seen <= end + margin else 0.0  # Beyond the ends it is zero.
    left = data[operation.data_at + element]
    per_length = 1.0 / (data[operation.data_at + element + 1] - left)
    xi = (x[s] - left) * per_length * presence
    shapes_at = operation.data_at + operation.size + 1 + element * width * operation.terms

    value = slope = curvature = slope_rate = 0.0
    for j in range(width):
        slot = channels.element_slots[operation.element_slots_at + element * width + j]
        channels.inputs[first + 1 + j] = slot
        shape, shape_slope, shape_curvature = _horner(data, shapes_at + j * operation.terms, operation.terms, xi)
        shape *= presence
        shape_slope *= per_length * presence
        shape_curvature *= per_length * per_length * presence
        channels.slopes[first + 1 + j] = shape
        channels.slope_rates[first + 1 + j] = shape_slope * v[s]
        channels.slope_second_rates[first + 1 + j] = shape_slope * a[s] + shape_curvature * v[s] * v[s]
        channels.hessians[operation.hessian_at + 1 + j] = shape_slope
        channels.hessians[operation.hessian_at + (1 + j) * operation.input_count] = shape_slope
        value += shape * x[slot]
        slope += shape_slope * x[slot]
        curvature += shape_curvature * x[slot]
        slope_rate += shape_slope * v[slot]
    channels.slopes[first] = slope
    channels.slope_rates[first] = slope_rate + curvature * v[s]
    channels.hessians[operation.hessian_at] = curvature
    return value


@inlined
def _map(channels: Channels, operation: PackedOperation, x: Floats) -> float:
    """Call a shape kernel, which sets the gradient and the Hessian. A projection leaves its inputs as they were."""
    count = operation.input_count
    first = operation.inputs_at
    values = vector(channels.mapped, first, count)
    has_moved = count == 0
    for i in range(count):
        value = x[channels.inputs[first + i]]
        has_moved |= value != values[i]
        values[i] = value
    if operation.kernel and not has_moved:
        return operation.last_value

    gradient = vector(channels.slopes, first, count)
    hessian = vector(channels.hessians, operation.hessian_at, count * count)
    for i in range(count):
        gradient[i] = 0.0
    for i in range(len(hessian)):
        hessian[i] = 0.0
    if operation.kernel:
        parameters = vector(channels.data, operation.data_at, operation.size)
        operation.last_value = call_shape(operation.kernel, (parameters, values, gradient, square(hessian, 0, count)))
    else:
        operation.last_value = call_python(operation.callback, (0,))
    return operation.last_value


@inlined
def _function(channels: Channels, operation: PackedOperation, argument: float, seen: float) -> float:
    """A sine or a curve, with its two derivatives. ``seen`` picks the curve's piece."""
    data = channels.data
    at = operation.data_at
    if operation.kind == SINE:
        amplitude = data[at]
        omega = data[at + 1]
        angle = omega * argument + data[at + 2]
        value = amplitude * math.sin(angle)
        slope = amplitude * omega * math.cos(angle)
        curvature = -value * omega * omega
    else:
        piece = _find_piece(data, operation, seen)
        terms_at = at + operation.size + piece * operation.terms
        value, slope, curvature = _horner(data, terms_at, operation.terms, argument - data[at + piece])
    channels.slopes[operation.inputs_at] = slope
    channels.hessians[operation.hessian_at] = curvature
    return float(value)


@inlined
def _rates_of_slopes(channels: Channels, operation: PackedOperation, v: Floats, a: Floats) -> None:
    """f″·u̇, and f″·ü for the second rate. That leaves out the third derivative, which only the tangent misses."""
    count = operation.input_count
    first = operation.inputs_at
    curved = operation.curved_inputs
    hessian_at = operation.hessian_at
    for i in range(curved):
        rate = second_rate = 0.0
        for j in range(curved):
            entry = channels.hessians[hessian_at + i * count + j]
            slot = channels.inputs[first + j]
            rate += entry * v[slot]
            second_rate += entry * a[slot]
        channels.slope_rates[first + i] = rate
        channels.slope_second_rates[first + i] = second_rate


@hot
def evaluate(channels: Channels, x: Floats, v: Floats, a: Floats, nudge: float, low: int, high: int) -> None:
    """Bring the values and rates of operations ``low`` to ``high`` up to date.

    A piece is chosen for the time ``nudge`` later, so that a corner is seen from one definite side.
    """
    inputs = channels.inputs
    slopes = channels.slopes
    for k in range(low, high):
        operation: PackedOperation = channels.operations[k]
        output = operation.output
        first = operation.inputs_at
        last = first + operation.input_count
        rate = acceleration = 0.0
        if operation.kind == AFFINE:
            value = channels.data[operation.data_at]
            for i in range(first, last):
                value += slopes[i] * x[inputs[i]]
                rate += slopes[i] * v[inputs[i]]
                acceleration += slopes[i] * a[inputs[i]]
        elif operation.kind == OBSERVED:
            value = (x[inputs[first]], v[inputs[first]], a[inputs[first]])[operation.size]
        else:
            if operation.kind == TRACK:
                value = _track(channels, operation, x, v, a, nudge)
            else:
                if operation.kind == MAP:
                    value = _map(channels, operation, x)
                else:
                    argument = inputs[first]
                    value = _function(channels, operation, x[argument], x[argument] + nudge * v[argument])
                _rates_of_slopes(channels, operation, v, a)
            for i in range(first, last):
                rate += slopes[i] * v[inputs[i]]
                acceleration += slopes[i] * a[inputs[i]] + channels.slope_rates[i] * v[inputs[i]]
        x[output] = value
        v[output] = rate
        a[output] = acceleration


@inner
def _chain_merged(channels: Channels, operation: PackedOperation) -> None:
    """The chain rule of `differentiate`, with one entry for each unknown however many inputs depend on it."""
    start = channels.gradient_start
    gradient = channels.gradient
    for entry in range(start[operation.output], start[operation.output + 1]):
        gradient[entry, 0] = gradient[entry, 1] = gradient[entry, 2] = 0.0
    at = operation.places_at
    for i in range(operation.inputs_at, operation.inputs_at + operation.input_count):
        outer = channels.slopes[i]
        outer_rate = channels.slope_rates[i]
        outer_second = channels.slope_second_rates[i]
        for j in range(start[channels.inputs[i]], start[channels.inputs[i] + 1]):
            place = start[operation.output] + channels.places[at]
            value = gradient[j, 0]
            rate = gradient[j, 1]
            channels.unknown[place] = channels.unknown[j]
            gradient[place, 0] += outer * value
            gradient[place, 1] += outer_rate * value + outer * rate
            gradient[place, 2] += outer_second * value + 2.0 * outer_rate * rate + outer * gradient[j, 2]
            at += 1


@hot
def differentiate(channels: Channels, count: int, constant_too: bool) -> None:
    """Chain the gradients of the first ``count`` operations. Their rates give ∂ẏ/∂x, ∂ÿ/∂v and ∂ÿ/∂x."""
    start = channels.gradient_start
    gradient = channels.gradient
    for k in range(count):
        operation: PackedOperation = channels.operations[k]
        if operation.kind == OBSERVED or not (constant_too or operation.varies):
            continue
        if operation.places_at:
            _chain_merged(channels, operation)
            continue
        entry = int(start[operation.output])
        for i in range(operation.inputs_at, operation.inputs_at + operation.input_count):
            outer = channels.slopes[i]
            outer_rate = channels.slope_rates[i]
            outer_second = channels.slope_second_rates[i]
            for j in range(start[channels.inputs[i]], start[channels.inputs[i] + 1]):
                value = gradient[j, 0]
                rate = gradient[j, 1]
                second = gradient[j, 2]
                channels.unknown[entry] = channels.unknown[j]
                gradient[entry, 0] = outer * value
                gradient[entry, 1] = outer_rate * value + outer * rate
                gradient[entry, 2] = outer_second * value + 2.0 * outer_rate * rate + outer * second
                entry += 1


@inner
def pass_forces_back(channels: Channels, x: Floats, f: Floats) -> None:
    """Hand the force on each channel back to its inputs. A track also reports its own, in the slot after it."""
    for k in range(channels.in_equations - 1, -1, -1):
        operation: PackedOperation = channels.operations[k]
        force = f[operation.output]
        if operation.kind == TRACK:
            x[operation.output + 1] = -force
        for i in range(operation.inputs_at, operation.inputs_at + operation.input_count):
            f[channels.inputs[i]] += channels.slopes[i] * force


@hot
def replay(
    channels: Channels,
    scratch: Floats,
    slots: Array,
    kept_x: Floats,
    kept_v: Floats,
    kept_a: Floats,
    wanted: Array,
    found: Floats,
    nudge: float,
    starts: bool,
) -> None:
    """Evaluate the slots ``wanted`` at each kept sample of ``slots``, into ``found[slot, order, sample]``.

    A corner is seen from before it, except by a sample that ``starts`` a run. ``scratch`` has room for x, v and a.
    """
    size = len(scratch) // 3
    x = vector(scratch, 0, size)
    v = vector(scratch, size, size)
    a = vector(scratch, 2 * size, size)
    for sample in range(len(kept_x)):
        for i in range(len(slots)):
            x[slots[i]] = kept_x[sample, i]
            v[slots[i]] = kept_v[sample, i]
            a[slots[i]] = kept_a[sample, i]
        side = nudge if starts and sample == 0 else -nudge
        evaluate(channels, x, v, a, side, 0, len(channels.operations))
        for i in range(len(wanted)):
            found[i, 0, sample] = x[wanted[i]]
            found[i, 1, sample] = v[wanted[i]]
            found[i, 2, sample] = a[wanted[i]]
