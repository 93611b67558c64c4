"""Two histories on one grid of times."""

from __future__ import annotations

import numpy as np

from femstring.core.arrays import Array, Floats


def shared_times(one: Floats, other: Floats) -> Floats:
    """The samples of the coarser grid, over the time that both cover."""
    low, high = max(one[0], other[0]), min(one[-1], other[-1])
    slack = 1e-12 * max(abs(low), abs(high))
    inside: list[Floats] = [time[(time >= low - slack) & (time <= high + slack)] for time in (one, other)]
    return min(inside, key=lambda time: len(time) or np.inf)


def resample(time: Floats, values: Array, wanted: Floats) -> Array:
    """``values`` at the times ``wanted``: the samples themselves where they are there, else local cubics."""
    nearest = np.minimum(np.searchsorted(time, wanted - 1e-12 * abs(time).max()), len(time) - 1)
    found: Array = values[nearest]
    between = abs(time[nearest] - wanted) > 1e-12 * abs(time).max()
    if between.any():
        from scipy.interpolate import Akima1DInterpolator, make_interp_spline

        last = np.append(np.diff(time) > 0, True)
        if last.sum() > 2:
            curve = Akima1DInterpolator(time[last], values[last], method="makima")
        else:
            curve = make_interp_spline(time[last], values[last], k=1)
        found[between] = curve(np.clip(wanted[between], time[0], time[-1]))
    return found


def sizes(values: Array) -> Floats:
    """The magnitude of each sample, be it a number or a vector, real or complex."""
    return np.linalg.norm(values.reshape(len(values), -1), axis=1)  # type: ignore[no-any-return]
