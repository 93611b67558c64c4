"""Equilibration: a scale s for each unknown such that every row of s |A| s peaks near one.

Pivots can then be compared whatever the units. It is Ruiz's iteration, begun from a unit diagonal.
"""

from __future__ import annotations

import math

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats
from femstring.core.jit.compiling import compiled, inlined, inner
from femstring.core.linalg.matrix import indices

EXPONENT_BITS = 0x7FF0000000000000  # of a double


@inlined
def _peak(starts: Array, columns: Array, values: Floats, scales: Floats, i: int, ignores_round_off: bool) -> float:
    """The largest entry of row i, with its columns scaled."""
    round_off = 0.0
    if ignores_round_off:
        for k in range(starts[i], starts[i + 1]):
            if columns[k] != i:
                round_off = max(round_off, thresholds.ZERO_COUPLING * abs(values[k]))
    peak = 0.0
    for k in range(starts[i], starts[i + 1]):
        if abs(values[k]) > round_off:
            peak = max(peak, abs(values[k]) * scales[columns[k]])
    return peak


@inner
def equilibrate(
    starts: Array,
    columns: Array,
    values: Floats,
    scales: Floats,
    peaks: Floats,
    first_to_spread: int,
    first_to_balance: int,
) -> None:
    """Improve a first guess of the ``scales``, in which zero stands for none. ``peaks`` is work space.

    From one sweep on, scales spread: an unknown with none takes one from its neighbours. From another on, they balance.
    """
    n = len(scales)
    for sweep in range(thresholds.SCALING_SWEEPS):
        is_spreading = sweep < first_to_spread + thresholds.SPREADING_SWEEPS
        balances = sweep >= first_to_balance
        for i in range(n):
            if balances or not scales[i]:
                peaks[i] = _peak(starts, columns, values, scales, i, is_spreading and not scales[i])
        is_settled = balances
        for i in range(n):
            if not scales[i]:
                is_settled = False
                if sweep >= first_to_spread and peaks[i]:
                    scales[i] = 1.0 / peaks[i]
                elif not is_spreading:
                    scales[i] = 1.0
            elif balances and peaks[i]:
                is_settled &= 1 / thresholds.BALANCED < scales[i] * peaks[i] < thresholds.BALANCED
                scales[i] = math.sqrt(scales[i] / peaks[i])
        if is_settled:
            break


def symmetric_scales(starts: Array, columns: Array, sizes: Floats) -> Floats:
    """Scales for the magnitudes ``sizes``, in compressed rows. They are powers of two, so they add no round-off."""
    scales = _unrounded_scales(indices(starts), indices(columns), sizes)  # The loop's types, so it compiles once.
    bits = scales.view(np.int64)
    bits &= EXPONENT_BITS
    return scales


@compiled
def _unrounded_scales(starts: Array, columns: Array, sizes: Floats) -> Floats:
    n = len(starts) - 1
    scales = np.zeros(n)
    for i in range(n):
        for k in range(starts[i], starts[i + 1]):
            if columns[k] == i and sizes[k] > 0.0:
                scales[i] = 1.0 / math.sqrt(sizes[k])
    equilibrate(starts, columns, sizes, scales, np.zeros(n), thresholds.SWEEPS_BEFORE_SPREADING, 0)
    return scales
