"""Putting words on a drawing, where they cover the least."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from femstring.core.arrays import Array
from femstring.pictures.chart import Label, Mark

SIDES = np.array([1j, -1j, 1, -1, 1 + 1j, -1 + 1j, 1 - 1j, -1 - 1j])


def lettered(wanted: Iterable[Label], marks: list[Mark], unit: float) -> tuple[list[Label], list[Array]]:
    """Each label moved to a free spot near its place, and the corners of the room that each takes."""
    ink = np.concatenate([np.zeros(0, complex), *(_dotted(mark.at(0), unit / 2) for mark in marks)])
    sides = np.tile(SIDES, 4)
    reach = np.repeat([0.5, 1.1, 1.9, 3.0], len(SIDES))
    labels, rooms = [], []
    for label in wanted:
        half = unit * complex(0.36 * len(label.text) + 0.3, 0.75)
        places = label.place + unit * reach * sides / abs(sides)
        centres = places + sides.real * half.real + 1j * sides.imag * half.imag
        gaps = ink[abs(ink - label.place) < 2 * abs(half) + 4 * unit] - centres[:, None]
        covered = ((abs(gaps.real) < half.real) & (abs(gaps.imag) < half.imag)).sum(axis=1)
        best = int(np.argmin(covered + 0.5 * reach))
        labels.append(Label(complex(places[best]), label.text, complex(sides[best]), label.colour))
        rooms.append(centres[best] + np.array([-half, half]))
        filled = np.linspace(-1, 1, 4 * len(label.text) + 2) * half.real + 1j * half.imag * np.c_[[-0.8, 0, 0.8]]
        ink = np.append(ink, centres[best] + filled)
    return labels, rooms


def _dotted(line: Array, spacing: float) -> Array:
    """Places along a line, about ``spacing`` apart."""
    line = line[np.isfinite(line)]
    if not line.size:
        return line
    run = np.append(0, np.cumsum(abs(np.diff(line))))
    return np.interp(np.linspace(0, run[-1], min(int(run[-1] / spacing), 600) + 1), run, line)
