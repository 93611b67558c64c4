"""From the uneven steps of a run to the even samples of its result."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from femstring.core import thresholds
from femstring.core.arrays import Array, Floats, Ints


class _Stencils(NamedTuple):
    """For each interval that holds a sample: the steps that its curve passes through, beside its two ends."""

    starts: Ints  # the step at which it starts
    third: Ints  # Where there is none, it is the start again.
    fourth: Ints


class Resampling:
    """A sample on which a step ended takes that step's values. Any other is interpolated, by a cubic if it can be.

    A cubic uses no step that is far closer to its neighbour than the interval is long. That keeps it from magnifying
    noise, and from reaching across an event, whose two sides are kept a mere nudge apart.
    A reading may also jump at no event, as the shear does when a wheel passes. A cubic would overshoot there.
    """

    def __init__(self, steps: Floats, samples: Floats, same_time: float) -> None:
        self._steps = steps
        self._same_time = same_time
        firsts = samples.searchsorted(steps[:-1] + same_time, side="right")
        self._following = np.arange(len(steps)).repeat(np.diff(firsts, prepend=0, append=len(samples)))
        self._between = np.flatnonzero(steps[self._following] - samples > same_time)
        intervals = self._following[self._between] - 1
        self._elapsed = samples[self._between] - steps[intervals]
        counts = np.bincount(intervals)
        self._stencils = _stencils(steps, counts.nonzero()[0])
        self._counts = counts[self._stencils.starts]

    def __call__(self, values: Array) -> Array:
        """``values`` at the steps, as values at the samples."""
        rows = np.ascontiguousarray(values.reshape(len(values), -1).T, np.result_type(values, float))
        found = rows.take(self._following, axis=1)
        if len(self._between):
            for row, interpolated in zip(found, self._interpolated(rows), strict=True):
                row[self._between] = interpolated
        return np.ascontiguousarray(found.T).reshape(len(self._following), *values.shape[1:])

    def _interpolated(self, rows: Array) -> Array:
        """Within a step that jumps, a sample takes the nearer end. Where its cubic spans one, it takes a line."""
        starts, third, fourth = self._stencils
        lengths = np.diff(self._steps)
        jumps = _jumps(abs(np.diff(rows)).T / np.maximum(lengths, self._same_time)[:, None]).T
        terms = self._cubics(rows)
        if jumps.any():
            jumps_before = np.pad(jumps, ((0, 0), (1, 0))).cumsum(axis=1)  # each step
            used = [starts, starts + 1, third, fourth]
            spans_jump = jumps_before[:, np.max(used, axis=0)] > jumps_before[:, np.min(used, axis=0)]
            line = (rows[:, starts + 1] - rows[:, starts]) / lengths[starts]
            terms[1:] = np.where(spans_jump, [line, 0 * line, 0 * line], terms[1:])

        found: Array = terms[-1].repeat(self._counts, axis=1)
        for term in terms[-2::-1]:
            found *= self._elapsed
            found += term.repeat(self._counts, axis=1)
        if jumps.any():
            row, sample = jumps[:, starts].repeat(self._counts, axis=1).nonzero()
            before = self._following[self._between[sample]] - 1
            found[row, sample] = rows[row, before + (2 * self._elapsed[sample] > lengths[before])]
        return found

    def _cubics(self, rows: Array) -> Array:
        """The coefficients of the powers of the time elapsed, by row and interval, from divided differences."""
        starts, third, fourth = self._stencils
        first = rows[:, starts]
        t1, t2, t3 = (self._steps[other] - self._steps[starts] for other in (starts + 1, third, fourth))

        def over(change: Array, time: Floats, step: Ints) -> Array:
            return np.asarray(change * np.divide(1.0, time, out=np.zeros(len(time)), where=step != starts))

        slope = (rows[:, starts + 1] - first) / t1
        bend = over(over(rows[:, third] - first, t2, third) - slope, t2 - t1, third)
        further_bend = over(over(rows[:, fourth] - first, t3, fourth) - slope, t3 - t1, fourth)
        cubic = over(further_bend - bend, t3 - t2, fourth)
        return np.array([first, slope - t1 * (bend - t2 * cubic), bend - (t1 + t2) * cubic, cubic])


def _stencils(steps: Floats, starts: Ints) -> _Stencils:
    """Each takes the nearest steps that are fit to serve."""
    gaps = np.pad(np.diff(steps), 2)  # Beyond the ends there is no step, which a gap of zero rules out.
    least = thresholds.LEAST_NEIGHBOUR * gaps[starts + 2]
    two_before, before, after, two_after = (gaps[starts + shift] >= least for shift in (0, 1, 3, 4))
    third = np.select([before, after], [-1, 2])
    fourth = np.select([before & after, before & two_before, after & two_after], [2, -2, 3])
    return _Stencils(starts, starts + third, starts + fourth)


def _jumps(slopes: Floats) -> Array:
    """Which steps are far steeper than those around. One that ends on the jump halves it, so a pair counts too."""
    steep = slopes / thresholds.JUMP_IN_SLOPE
    jumps = np.zeros(slopes.shape, bool)
    jumps[1:-1] = steep[1:-1] > np.maximum(slopes[:-2], slopes[2:])
    around_pair = np.maximum.reduce([slopes[:-5], slopes[1:-4], slopes[4:-1], slopes[5:]])
    pairs = np.minimum(steep[2:-3], steep[3:-2]) > around_pair
    jumps[2:-3] |= pairs
    jumps[3:-2] |= pairs
    return jumps


def spacing_for_peaks(steps: Floats, values: Floats, least_peak: float) -> float:
    """The widest spacing of samples that is sure to come near the peak of each column of ``values``.

    That is the least time for which any of them stays near its peak. One below ``least_peak`` is left out.
    """
    sizes = abs(values)
    peaks = sizes.max(axis=0)
    least = math.inf
    for column in np.flatnonzero(peaks > least_peak).tolist():
        size = sizes[:, column]
        level = (1 - thresholds.PEAK_MISSED) * peaks[column]
        top = int(size.argmax())
        below = np.flatnonzero(size < level)
        place = int(np.searchsorted(below, top))
        if 0 < place < len(below):  # A peak that lasts to either end of the run is sampled there.
            first = below[place - 1]
            last = below[place]
            rises = np.interp(level, size[[first, first + 1]], steps[[first, first + 1]])
            falls = np.interp(level, size[[last, last - 1]], steps[[last, last - 1]])
            least = min(least, float(falls - rises))
    return least
