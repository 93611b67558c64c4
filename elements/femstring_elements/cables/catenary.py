"""The elastic catenary in closed form, from slack to very taut and from level to vertical.

The force in the cable is F(s) = (H, V + w s), and dr/ds = F / |F| + F / EA. Here x is level and y is up.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from femstring.plugin import Floats


def root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where an increasing function of a positive number is zero, to round-off; or the nearer bound."""
    for _ in range(64):
        middle = math.sqrt(low * high)
        if not low < middle < high:
            break
        low, high = (middle, high) if rising(middle) < 0 else (low, middle)
    return high


@dataclass(frozen=True)
class Catenary:
    """A cable of unstretched ``length`` and ``weight`` per length, with the force (H, V) at its start, H > 0."""

    length: float
    weight: float
    EA: float
    H: float
    V: float

    @classmethod
    def between(cls, run: float, rise: float, length: float, weight: float, EA: float) -> Catenary:
        """The one whose end is ``run`` along and ``rise`` above its start.

        With 2λ the change in asinh(slope) and k = w L / 2 EA, (run sinh λ / (λ + k))² + (rise / (1 + k coth λ))² = L².
        """
        run, k = max(run, 1e-14 * length), weight * length / (2 * EA)

        def sides(half: float) -> tuple[float, float]:
            return run * math.sinh(half) / (half + k), rise / (1 + k / math.tanh(half))

        half = root(lambda half: math.hypot(*sides(half)) - length, 1e-40, 100.0)
        level, upward = sides(half)
        H = weight * level / (2 * math.sinh(half))
        return cls(length, weight, EA, H, weight * (upward / math.tanh(half) - length) / 2)

    def force(self, s: Floats) -> Floats:
        """F at each s, with (x, y) along the last axis."""
        return np.stack(np.broadcast_arrays(self.H, self.V + self.weight * s), axis=-1)

    def place(self, s: Any) -> tuple[Floats, Floats]:
        """Where the point at s is, from the start."""
        H, first, last = self.H, self.V, self.V + self.weight * s
        before, after = math.hypot(H, first), np.hypot(H, last)
        steady = first * last > 0  # There the difference of two asinh would cancel, so it is taken as one.
        sine = self.weight * s * (first + last) / np.where(steady, last * before + first * after, 1.0)
        turn = np.where(steady, np.arcsinh(sine), np.arcsinh(last / H) - math.asinh(first / H))
        return H * (s / self.EA + turn / self.weight), s * (first + last) * (0.5 / self.EA + 1 / (before + after))

    def sag(self) -> float:
        """How far it is below its chord, half way along the level."""
        H, w, first = self.H, self.weight, math.asinh(self.V / self.H)
        run, rise = map(float, self.place(self.length))

        def beyond_half(turn: float) -> float:
            return H * (reach(turn) / self.EA + turn / w) - run / 2

        def reach(turn: float) -> float:
            return 2 * H / w * math.cosh(first + turn / 2) * math.sinh(turn / 2)

        return rise / 2 - float(self.place(reach(root(beyond_half, 1e-40, 200.0)))[1])

    def head(self, height: float) -> float:
        """T + T² / 2 EA - w y, for a start at ``height``. It is the same all along, and on both sides of a pulley."""
        tension = math.hypot(self.H, self.V)
        return tension + tension**2 / (2 * self.EA) - self.weight * height


def share_length(spans: list[tuple[float, float, float]], length: float, weight: float, EA: float) -> list[float]:
    """The lengths that settle between free pulleys, sliding down in energy from equal slack in every span.

    ``spans`` are (run, rise, height of the start).
    """
    chords = [math.hypot(run, rise) for run, rise, _ in spans]
    lengths = [chord * length / sum(chords) for chord in chords]

    def heads(lengths: list[float]) -> list[float]:
        return [
            Catenary.between(run, rise, size, weight, EA).head(height)
            for (run, rise, height), size in zip(spans, lengths, strict=True)
        ]

    for _ in range(200 if len(spans) > 1 else 0):
        now = heads(lengths)
        nudges = [1e-5 * max(abs(size - chord), 1e-7 * chord) for size, chord in zip(lengths, chords, strict=True)]
        nudged = heads([size + nudge for size, nudge in zip(lengths, nudges, strict=True)])
        stiff = [(one - other) / nudge for one, other, nudge in zip(now, nudged, nudges, strict=True)]
        gives = [1 / math.copysign(max(abs(k), 1e-3 * weight), k) for k in stiff]
        if not (sum(give < 0 for give in gives) == 1 and sum(gives) < 0):  # Only then is Newton's step downhill.
            gives = [abs(give) for give in gives]
        mean = sum(give * head for give, head in zip(gives, now, strict=True)) / sum(gives)
        steps = [give * (head - mean) for give, head in zip(gives, now, strict=True)]
        if max(now) - min(now) <= 1e-11 * max(*map(abs, now), weight * length) or max(map(abs, steps)) < 1e-15 * length:
            break
        downhill, scale = (
            0.0,
            min(1.0, *(0.2 * size / max(abs(d), 1e-300) for size, d in zip(lengths, steps, strict=True))),
        )
        for _ in range(60):
            trial = [size + scale * step for size, step in zip(lengths, steps, strict=True)]
            downhill = sum(d * (one + other - 2 * mean) for d, one, other in zip(steps, now, heads(trial), strict=True))
            if downhill >= 0:
                break
            scale /= 2
        if downhill < 0:
            break
        lengths = trial
    return lengths
