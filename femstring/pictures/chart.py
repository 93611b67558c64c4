"""A picture as plain data, which Matplotlib and SVG both paint. A place in a picture is the complex number x + iy."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from femstring.core.arrays import Array, Floats, Pair

INK, GREY, PALE, BLUE, RED, GREEN, AMBER = "#22303c", "#6b7885", "#c3cad1", "#1f6fb2", "#c8372d", "#2e8b57", "#e69f00"
WHITE = "#ffffff"
SERIES = (BLUE, "#e07b00", GREEN, RED, "#8659b5", "#8c564b", "#d45fa8", GREY, "#9a9a1c", "#17a5b8")
DIVERGING = ("#053061", "#2f79b5", "#a2cde3", "#f7f7f7", "#f7b799", "#c13639", "#67001f")
SEQUENTIAL = ("#fff7e0", "#fdc874", "#ee7b3a", "#b52f45", "#3d1152")
GAP = complex(math.nan, math.nan)
"""Breaks a line, or hides a mark in one frame."""


@dataclass(frozen=True)
class Style:
    """``colour`` None takes the next colour of the series. Widths are in points, and higher layers cover lower."""

    colour: str | None = None
    width: float = 1.5
    fill: str | None = None
    opacity: float = 1.0  # of the fill
    dashed: bool = False
    dots: bool = False
    layer: int = 2


@dataclass(frozen=True)
class Mark:
    """A line, or with a fill a polygon. ``places`` has shape (frames, n), with one frame if it never moves."""

    places: Array
    style: Style
    label: str = ""

    def at(self, frame: int) -> Array:
        return self.places[min(frame, len(self.places) - 1)]  # type: ignore[no-any-return]


def curve(x: Array, y: Array, label: str = "", style: Style | None = None) -> Mark:
    """y against x."""
    return Mark(np.atleast_2d(x + 1j * y), style or Style(), label)


@dataclass(frozen=True)
class Label:
    """Text beside a place. ``side`` points from the place to the text, with parts -1, 0 or 1."""

    place: complex
    text: str
    side: complex = 0j
    colour: str = INK


@dataclass(frozen=True)
class Shading:
    """``values`` of shape (y, x), on an even grid that fills the chart's view."""

    values: Floats
    label: str

    def palette(self) -> tuple[tuple[str, ...], float, float]:
        """The colours, and the values at their two ends. Zero is white, unless the values keep well clear of it."""
        low, high = float(self.values.min()), float(self.values.max())
        peak = max(-low, high) or 1.0
        if min(abs(low), abs(high)) > 0.2 * peak and low * high > 0 and high - low > 1e-9 * peak:
            return SEQUENTIAL, low, high
        return DIVERGING, -peak, peak


@dataclass
class Chart:
    """One pair of axes. ``is_drawing`` makes x and y equal in scale, and ``is_bare`` leaves the axes out."""

    title: str = ""
    xlabel: str = ""
    ylabel: str = ""
    marks: list[Mark] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    note: str = ""
    events: list[float] = field(default_factory=list)  # Each has a dashed line across the chart, at this x.
    xlim: Pair | None = None
    ylim: Pair | None = None
    xlog: bool = False
    ylog: bool = False
    is_angle: bool = False  # y is in degrees
    has_legend: bool = True
    is_drawing: bool = False
    is_bare: bool = False
    shading: Shading | None = None
    captions: list[str] = field(default_factory=list)
    """One for each frame of an animation."""

    def batches(self) -> Iterator[list[Mark]]:
        """The marks from the lowest layer up, with those that can be painted in one stroke together."""

        def kind(mark: Mark) -> object:
            return id(mark) if mark.label or mark.style.colour is None else (mark.style, len(mark.places))

        def order(mark: Mark) -> tuple[int, int, int]:
            return mark.style.layer, first.setdefault(kind(mark), len(first)), len(mark.places)

        first: dict[object, int] = {}
        return (list(marks) for _, marks in groupby(sorted(self.marks, key=order), kind))


def joined(lines: Iterable[Array]) -> Array:
    """Lines as one, with a gap between each and the next."""
    pieces = [piece for line in lines for piece in (line, np.full((*line.shape[:-1], 1), GAP))]
    return np.concatenate(pieces[:-1], axis=-1)


def bounds(places: Iterable[Array]) -> tuple[complex, complex]:
    """The lower left and upper right corners of the box round some places."""
    every = np.concatenate([np.zeros(0, complex), *map(np.ravel, places)])
    every = every[np.isfinite(every)]
    if not every.size:
        return 0j, 0j
    return complex(every.real.min(), every.imag.min()), complex(every.real.max(), every.imag.max())


def plain(text: object, most: int = 60) -> str:
    """A user's text on one line, without control characters, and cut short after ``most`` letters."""
    line = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in str(text)[: most + 1])
    return line if len(line) <= most else line[: most - 1] + "…"


def round_down(value: float) -> float:
    """The largest of 1, 2, 5, 10, 20 ... (and their tenths) that is at most ``value``."""
    power = 10.0 ** math.floor(math.log10(value) + 1e-12)
    return power * next(digit for digit in (5, 2, 1) if digit * power <= value * (1 + 1e-9))


def pretty(unit: str) -> str:
    """A unit in pint's spelling, as it is printed."""
    return unit.replace("**2", "²").replace("kg**0.5", "√kg").replace("*", "·").replace("m/(m·√kg)", "1/√kg")


def amount(value: float, unit: str, digits: int = 3) -> str:
    """A value with its unit, in kN or mm where that is easier to read."""
    steps = {"N": (0, 3), "N·m": (0, 3), "N/m": (0, 3), "m": (-2, 0)}.get(unit, (0, 0))
    step = min(max(math.floor(math.log10(abs(value)) / 3 + 1e-4), steps[0]), steps[1]) if value else 0
    prefix = ("µ", "m", "", "k", "M", "G")[step + 2]
    return f"{float(f'{value / 1000.0**step:.{digits}g}') + 0.0:g} {prefix}{unit}".replace("-", "−")
