"""Eigenvalues from a count of those below a trial value, so that none is lost, however close or often repeated."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from femstring.core.arrays import Floats

MOST_MODES = 3000  # The work and the memory grow as the square of the count.
WIDTH = 1e-14  # A bracket this narrow, relative to its size, holds one value.


class Trial(NamedTuple):
    """At ω² = ``value``: how many eigenvalues lie below, and log |Δ| of a determinant that has no poles."""

    value: float
    below: int
    logarithm: float


Counter = Callable[[float], Trial]


def eigenvalues(trial: Counter, floor: float, top: float, count: int) -> Floats:
    """The lowest ``count`` values of ω² up to ``top``. Those below ``floor`` are zero."""
    first = trial(floor)
    found = [0.0] * first.below
    brackets = [(first, trial(top))]
    while brackets and len(found) < count:
        low, high = brackets.pop()
        inside, wide = high.below - low.below, high.value > 2 * low.value
        if inside <= 0:
            continue
        if inside == 1 and not wide:
            found.append(_single(trial, low, high))
        elif high.value - low.value <= WIDTH * high.value:
            found += [(low.value + high.value) / 2] * inside
        else:
            middle = trial(math.sqrt(low.value * high.value))
            middle = middle._replace(below=min(max(middle.below, low.below), high.below))
            brackets += [(middle, high), (low, middle)]
    return np.array(found[:count])


def _single(trial: Counter, low: Trial, high: Trial) -> float:
    """The one root in a bracket, by Brent's method on the determinant with its exponential trend divided out."""
    if not math.isfinite(low.logarithm + high.logarithm):  # An end is itself a root, perhaps not this one.
        low, high = low._replace(logarithm=0.0), high._replace(logarithm=0.0)
    slope = (high.logarithm - low.logarithm) / (high.value - low.value)
    known = {low.value: low, high.value: high}

    def determinant(value: float) -> float:
        at = known.get(value) or trial(value)
        size = at.logarithm - low.logarithm - slope * (value - low.value)
        size = math.exp(min(max(size, -200.0), 200.0)) if math.isfinite(size) else 1e-90
        return size if at.below > low.below else -size

    return float(brentq(determinant, low.value, high.value, xtol=1e-300, rtol=WIDTH / 4, maxiter=500))


def clusters(values: Floats, gap: float, floor: float = 0.0) -> list[list[int]]:
    """The indices of ascending values, in groups whose neighbours differ by less than ``gap`` of their size."""
    breaks = np.flatnonzero(np.diff(values) > gap * values[1:] + floor) + 1
    return [group.tolist() for group in np.split(np.arange(len(values)), breaks)]


def gauss_points(breaks: Floats, wavenumber: float) -> tuple[Floats, Floats]:
    """Places and weights that integrate the product of two shapes to round-off, if they are smooth between breaks."""
    panels = [np.linspace(a, b, int(wavenumber * (b - a) / 2) + 2)[:-1] for a, b in pairwise(breaks)]
    edges, (places, weights) = np.concatenate([*panels, breaks[-1:]]), np.polynomial.legendre.leggauss(10)
    halves = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + halves * (1 + places)).ravel(), (halves * weights).ravel()
