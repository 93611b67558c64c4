"""Two histories on one grid of times."""

from __future__ import annotations

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats

SAME_TIME = 1e-12  # of the latest: the round-off in the time of a sample, well above that of a long sum of steps


def shared_times(one: Floats, other: Floats) -> Floats:
    """The samples of the coarser grid, over the time that both cover."""
    low = max(one[0], other[0])
    high = min(one[-1], other[-1])
    slack = SAME_TIME * max(abs(low), abs(high))
    inside: list[Floats] = [time[(time >= low - slack) & (time <= high + slack)] for time in (one, other)]
    return min(inside, key=lambda time: len(time) or np.inf)


def resample(time: Floats, values: Array, wanted: Floats) -> Array:
    """``values`` at the times ``wanted``: the samples themselves where they are there, else local cubics."""
    if np.array_equal(time, wanted):
        return values
    nearest = np.minimum(np.searchsorted(time, wanted - SAME_TIME * abs(time).max()), len(time) - 1)
    found: Array = values.take(nearest, axis=0)
    between = abs(time[nearest] - wanted) > SAME_TIME * abs(time).max()
    if between.any():
        from scipy.interpolate import Akima1DInterpolator, make_interp_spline

        last = np.append(np.diff(time) > 0, True)
        if last.sum() > 2:
            curve = Akima1DInterpolator(time[last], values[last], method="makima")
        else:
            curve = make_interp_spline(time[last], values[last], k=1)
        found[between] = curve(np.clip(wanted[between], time[0], time[-1]))
    return found


def mismatch(one: Array, other: Array) -> Floats:
    """The size of their difference at each sample, but for a sample that has caught two sides of one jump.

    The shear at a point jumps as a wheel passes it. If that is at a sample, round-off picks the side.
    """
    differences = sizes(one - other)
    beside = np.maximum(differences[:-2], differences[2:])
    for i in 1 + np.flatnonzero(differences[1:-1] > thresholds.LONE_SAMPLE * beside):
        low = np.minimum(one[i - 1], one[i + 1])
        high = np.maximum(one[i - 1], one[i + 1])
        both = np.array([one[i], other[i]])
        outside = sizes(both - np.clip(both, low, high)).max()
        differences[i] = min(differences[i], max(outside, beside[i - 1]))
    return differences


def sizes(values: Array) -> Floats:
    """The magnitude of each sample, be it a number or a vector, real or complex."""
    components = abs(values.reshape(len(values), -1)).astype(float, copy=False)
    return np.asarray(np.sqrt(np.square(components) @ np.ones(components.shape[1])))  # It is quicker than a sum.
