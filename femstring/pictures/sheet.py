"""A chart laid out in pixels, as strokes, text and images. It needs no Matplotlib, which is slow to import."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Any

import numpy as np

from femstring.core.arrays import Array, Floats, Pair
from femstring.pictures.chart import GREY, INK, SERIES, Chart, Shading, Style, joined, round_down

WIDTH, LETTER = 860, 6.6  # In pixels: the whole picture, and a typical letter.
POINT = 1.25  # Pixels to a point of line width.
Box = tuple[float, float, float, float]
"""Left, top, width and height."""


@dataclass(frozen=True)
class Stroke:
    """Outlines in one style, each with shape (frames, n)."""

    outlines: list[Array]
    style: Style

    def at(self, frame: int) -> list[Array]:
        """The unbroken lines of one frame."""
        line = joined(_thinned(outline[min(frame, len(outline) - 1)]) for outline in self.outlines)
        pieces = (piece[np.isfinite(piece)] for piece in np.split(line, np.flatnonzero(~np.isfinite(line))))
        return [piece for piece in pieces if piece.size]


@dataclass(frozen=True)
class Text:
    """``place`` is on the baseline: at the start, the middle or the end of the text, for an ``anchor`` of 0, 1 or 2."""

    place: complex
    text: str
    anchor: int = 1
    size: float = 12
    colour: str = INK
    is_upright: bool = False
    has_halo: bool = False


@dataclass(frozen=True)
class Bitmap:
    """A Pillow image, stretched to fill a box."""

    image: Any
    box: Box


class Scale:
    """One axis: from values to pixels, with its ticks."""

    def __init__(self, limits: Pair, is_log: bool, start: float, end: float) -> None:
        self.is_log, self.start, self.end = is_log, start, end
        self.low, self.high = (math.log10(limit) if is_log else limit for limit in limits)

    def __call__(self, values: Array | float) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            share = ((np.log10(values) if self.is_log else np.asarray(values)) - self.low) / (self.high - self.low)
        return np.clip(self.start + share * (self.end - self.start), -2000, 2000)

    def ticks(self, spacing: float, is_angle: bool = False) -> list[tuple[float, str]]:
        count = max(abs(self.end - self.start) / spacing, 1.5)
        rough = (self.high - self.low) / count
        if self.is_log and self.high - self.low > 1:
            digits = (1, 2, 5) if rough < 0.35 else (1,)
            powers = range(math.floor(self.low), math.ceil(self.high) + 1, math.ceil(rough))
            values = [digit * 10.0**power for power in powers for digit in digits]
            values = [value for value in values if self.low <= math.log10(value) <= self.high]
            return [(float(self(value)), _spell(value, value, value)) for value in values]
        low, high = (10**self.low, 10**self.high) if self.is_log else (self.low, self.high)
        step = 90 * round_down(rough / 45) if is_angle and rough > 30 else round_down(2 * (high - low) / count)
        values = [step * i for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
        return [(float(self(value)), _spell(value, step, max(-low, high))) for value in values]


def _spell(value: float, step: float, largest: float) -> str:
    """A tick's value, with the digits that tell it from the next."""
    last = math.floor(math.log10(step) + 1e-9)
    if not value or 1e-3 <= largest < 1e6:
        text = f"{value:.{max(0, -last) if value else 0}f}"
    else:
        power = math.floor(math.log10(largest) + 1e-9)
        text = f"{value / 10.0**power:.{max(0, power - last)}f}e{power}"
    return text.replace("-", "−")


def _limits(values: Floats, is_log: bool, margin: float) -> Pair:
    values = values[np.isfinite(values) & ((values > 0) | (not is_log))]
    values = np.log10(values) if is_log else values
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
    size = max(abs(low), abs(high))
    pad = margin * (high - low) if high - low > 1e-9 * size else 0.05 * size or 1.0
    return (10 ** (low - pad), 10 ** (high + pad)) if is_log else (low - pad, high + pad)


def _thinned(pixels: Array) -> Array:
    """A long line with only the lowest and highest place of each short stretch, so that no peak is lost."""
    if len(pixels) <= 4 * WIDTH or not np.isfinite(pixels).all():
        return pixels
    size = math.ceil(len(pixels) / (2 * WIDTH))
    heights = np.pad(pixels.imag, (0, -len(pixels) % size), mode="edge").reshape(-1, size)
    kept = np.arange(len(heights)) * size + np.array([heights.argmin(axis=1), heights.argmax(axis=1)])
    return pixels[np.unique([0, *kept.ravel(), len(pixels) - 1])]  # type: ignore[no-any-return]


def _lines(lines: list[list[complex]], style: Style) -> list[Stroke]:
    return [Stroke([np.array([line]) for line in lines], style)] if lines else []


def _coloured(values: Floats, shading: Shading) -> Any:
    from PIL import Image

    colours, low, high = shading.palette()
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    palette = np.array([np.interp(np.linspace(0, 1, 255), np.linspace(0, 1, len(stops)), one) for one in stops.T])
    image = Image.fromarray(np.rint((values[::-1] - low) / (high - low) * 254).astype(np.uint8))
    image.putpalette(palette.T.round().astype(np.uint8).tobytes())
    return image


class Sheet:
    """Paint `surround`, then ``strokes`` within ``box``, then `labels`. ``height`` is that of the axes of a graph."""

    def __init__(self, chart: Chart, height: float) -> None:
        self.chart, series, batches = chart, cycle(SERIES), list(chart.batches())
        styles = [replace(marks[0].style, colour=marks[0].style.colour or next(series)) for marks in batches]
        self._head = 8.0 + 20 * bool(chart.title) + 16 * bool(chart.note)
        self._legend = list(self._keys([marks[0].label * chart.has_legend for marks in batches], styles))
        left, right = (10.0, WIDTH - 10.0) if chart.is_bare else (84.0, WIDTH - (110.0 if chart.shading else 24.0))
        top = (self._legend[-1][0].imag + 12 if self._legend else self._head) + 2
        every = np.concatenate([np.zeros(0), *(mark.at(0) for mark in chart.marks)])
        xlim = chart.xlim or _limits(every.real, chart.xlog, 0.0)
        ylim = chart.ylim or _limits(every.imag, chart.ylog, 0.09)
        if chart.is_drawing:
            tall = (ylim[1] - ylim[0]) / (xlim[1] - xlim[0])
            height = min((right - left) * tall, 760 if chart.is_bare else 520)
            spare = (right - left - height / tall) / 2
            left, right = left + spare, right - spare
        self.x, self.y = Scale(xlim, chart.xlog, left, right), Scale(ylim, chart.ylog, top + height, top)
        self.box: Box = left, top, right - left, height
        self.height = top + height + (8 if chart.is_bare else 44)
        outlines = ([self._pixels(mark.places) for mark in marks] for marks in batches)
        self.strokes = list(map(Stroke, outlines, styles))

    def _keys(self, names: list[str], styles: list[Style]) -> Iterator[tuple[complex, str, Style]]:
        x, y = 84.0, self._head + 8
        for name, style in zip(names, styles, strict=True):
            if name:
                width = 42 + LETTER * len(name)
                x, y = (84.0, y + 17) if x + width > WIDTH else (x, y)
                yield complex(x, y), name, style
                x += width

    def _pixels(self, places: Array) -> Array:
        return self.x(places.real) + 1j * self.y(places.imag)

    def title(self, text: str) -> Text:
        return Text(WIDTH / 2 + 20j, text, size=14)

    def surround(self) -> Iterator[Stroke | Text | Bitmap]:
        """The title, the legend, the axes and any shading."""
        chart = self.chart
        yield self.title(chart.title)
        yield Text(complex(WIDTH / 2, self._head - 5), chart.note, size=11, colour=GREY)
        for place, name, style in self._legend:
            yield from _lines([[place, place + 20]], style)
            yield Text(place + 25 + 4j, name, 0)
        yield from () if chart.is_bare else self._axes()
        yield from () if chart.shading is None else self._shades(chart.shading)

    def _axes(self) -> Iterator[Stroke | Text]:
        chart, x, y = self.chart, self.x, self.y
        across, up = x.ticks(85), y.ticks(34, chart.is_angle)
        feet, sides = [complex(at, y.start) for at, _ in across], [complex(x.start, at) for at, _ in up]
        rise, corner = 1j * (y.end - y.start), complex(x.start, y.start)
        grid = [[foot, foot + rise] for foot in feet] + [[side, side + x.end - x.start] for side in sides]
        yield from _lines([] if chart.is_drawing else grid, Style("#e6e9ec", 0.8))
        events = [complex(float(x(time)), y.start) for time in chart.events]
        yield from _lines([[foot, foot + rise] for foot in events], Style(GREY, 0.7, dashed=True))
        ticks = [[foot, foot + 4j] for foot in feet] + [[side, side - 4] for side in sides]
        yield from _lines([[corner + rise, corner, complex(x.end, y.start)], *ticks], Style(GREY, 0.8))
        yield from (Text(complex(at, y.start + 18), text) for at, text in across)
        yield from (Text(complex(x.start - 7, at + 4), text, 2) for at, text in up)
        yield Text(complex((x.start + x.end) / 2, y.start + 37), chart.xlabel)
        yield Text(corner - 70 + rise / 2, chart.ylabel, is_upright=True)

    def _shades(self, shading: Shading) -> Iterator[Text | Bitmap]:
        (_, low, high), x, y = shading.palette(), self.x.end + 12, self.y
        yield Bitmap(_coloured(shading.values, shading), self.box)
        yield Bitmap(_coloured(np.linspace(low, high, 128)[:, None], shading), (x, y.end, 14, y.start - y.end))
        for at, text in Scale((low, high), False, y.start, y.end).ticks(42):
            yield Text(complex(x + 18, at + 4), text, 0)
        yield Text(complex(WIDTH - 8, (y.start + y.end) / 2), shading.label, is_upright=True)

    def labels(self) -> Iterator[Text]:
        for label in self.chart.labels:
            place = complex(self._pixels(np.array(label.place))) + complex(4 * label.side.real, 4 - 9 * label.side.imag)
            yield Text(place, label.text, 1 - int(label.side.real), 11.5, label.colour, has_halo=True)
