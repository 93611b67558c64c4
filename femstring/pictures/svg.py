"""Painting charts as SVG. It needs no Matplotlib, so a page with many pictures is quick to write."""

from __future__ import annotations

import base64
import io
import json
import math
from collections.abc import Iterator
from html import escape
from itertools import cycle

import numpy as np

from femstring.core.arrays import Array, Floats, Pair
from femstring.pictures.chart import GREY, INK, SERIES, Chart, Mark, Shading, Style, joined, round_down

WIDTH, LETTER = 860, 6.6  # In pixels: the whole picture, and a typical letter.
FINE, HIDDEN = 8, -32768  # Frames are stored as 16-bit integers, in eighths of a pixel.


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


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{escape(text)}</text>' if text else ""


def _upright(x: float, y: float, text: str) -> str:
    return _text(0, 0, text, more=f'transform="translate({x:.1f} {y:.1f}) rotate(-90)"')


def _thinned(pixels: Array) -> Array:
    """A long line with only the lowest and highest place of each short stretch, so that no peak is lost."""
    if len(pixels) <= 4 * WIDTH or not np.isfinite(pixels).all():
        return pixels
    size = math.ceil(len(pixels) / (2 * WIDTH))
    heights = np.pad(pixels.imag, (0, -len(pixels) % size), mode="edge").reshape(-1, size)
    kept = np.arange(len(heights)) * size + np.array([heights.argmin(axis=1), heights.argmax(axis=1)])
    return pixels[np.unique([0, *kept.ravel(), len(pixels) - 1])]  # type: ignore[no-any-return]


def _outline(pixels: Array, is_closed: bool) -> str:
    pieces = np.split(pixels, np.flatnonzero(~np.isfinite(pixels)))
    lines = (" ".join(f"{z.real:.1f},{z.imag:.1f}" for z in piece[np.isfinite(piece)].tolist()) for piece in pieces)
    return "".join(f"M{line}{'Z' * is_closed}" for line in lines if line)


def _pen(style: Style, colour: str) -> str:
    fill = f'fill="{style.fill}" fill-opacity="{style.opacity}"' if style.fill else 'fill="none"'
    return f'stroke="{colour}" stroke-width="{1.25 * style.width:g}" {fill}' + ' stroke-dasharray="5 4"' * style.dashed


def _picture(values: Floats, shading: Shading, box: str) -> str:
    from PIL import Image

    colours, low, high = shading.palette()
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in colours])
    palette = np.array([np.interp(np.linspace(0, 1, 255), np.linspace(0, 1, len(stops)), one) for one in stops.T])
    image = Image.fromarray(np.rint((values[::-1] - low) / (high - low) * 254).astype(np.uint8))
    image.putpalette(palette.T.round().astype(np.uint8).tobytes())
    image.save(file := io.BytesIO(), "png")
    data = base64.b64encode(file.getvalue()).decode()
    return f'<image {box} preserveAspectRatio="none" href="data:image/png;base64,{data}"/>'


class Sheet:
    """One chart, laid out in pixels."""

    def __init__(self, chart: Chart, height: float) -> None:
        self.chart, series = chart, cycle(SERIES)
        self.batches = [(marks, marks[0].style.colour or next(series)) for marks in chart.batches()]
        self.head = 8.0 + 20 * bool(chart.title) + 16 * bool(chart.note)
        self.legend = list(self._legend())
        left, right = (10.0, WIDTH - 10.0) if chart.is_bare else (78.0, WIDTH - (110.0 if chart.shading else 24.0))
        top = (self.legend[-1][1] + 12 if self.legend else self.head) + 2
        every = np.concatenate([np.zeros(0), *(mark.at(0) for mark in chart.marks)])
        xlim = chart.xlim or _limits(every.real, chart.xlog, 0.0)
        ylim = chart.ylim or _limits(every.imag, chart.ylog, 0.09)
        if chart.is_drawing:
            tall = (ylim[1] - ylim[0]) / (xlim[1] - xlim[0])
            height = min((right - left) * tall, 760 if chart.is_bare else 520)
            spare = (right - left - height / tall) / 2
            left, right = left + spare, right - spare
        self.x, self.y = Scale(xlim, chart.xlog, left, right), Scale(ylim, chart.ylog, top + height, top)
        self.box = f'x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{height:.1f}"'
        self.view = f"{left:.1f} {top:.1f} {right - left:.1f} {height:.1f}"
        self.height = top + height + (8 if chart.is_bare else 44)

    def _legend(self) -> Iterator[tuple[float, float, Mark, str]]:
        x, y = 78.0, self.head + 8
        for marks, colour in self.batches if self.chart.has_legend else ():
            if marks[0].label:
                width = 40 + LETTER * len(marks[0].label)
                x, y = (78.0, y + 17) if x + width > WIDTH else (x, y)
                yield x, y, marks[0], colour
                x += width

    def pixels(self, places: Array) -> Array:
        return self.x(places.real) + 1j * self.y(places.imag)

    def axes(self) -> Iterator[str]:
        chart, x, y = self.chart, self.x, self.y
        across, up = x.ticks(85), y.ticks(42, chart.is_angle)
        grid = [f"M{at:.1f},{y.end:.1f}V{y.start:.1f}" for at, _ in across]
        grid += [f"M{x.start:.1f},{at:.1f}H{x.end:.1f}" for at, _ in up]
        if not chart.is_drawing:
            yield f'<path d="{"".join(grid)}" stroke="#e6e9ec"/>'
        if events := "".join(f"M{x(time):.1f},{y.end:.1f}V{y.start:.1f}" for time in chart.events):
            yield f'<path d="{events}" {_pen(Style(width=0.7, dashed=True), GREY)}/>'
        lines = [f"M{at:.1f},{y.start:.1f}v4" for at, _ in across] + [f"M{x.start:.1f},{at:.1f}h-4" for at, _ in up]
        corner = f"M{x.start:.1f},{y.end:.1f}V{y.start:.1f}H{x.end:.1f}"
        yield f'<path d="{corner}{"".join(lines)}" stroke="{GREY}" fill="none"/>'
        yield from (_text(at, y.start + 18, text) for at, text in across)
        yield from (_text(x.start - 7, at + 4, text, "end") for at, text in up)
        yield _text((x.start + x.end) / 2, y.start + 37, chart.xlabel)
        yield _upright(x.start - 64, (y.start + y.end) / 2, chart.ylabel)

    def shades(self, shading: Shading) -> Iterator[str]:
        (_, low, high), x, y = shading.palette(), self.x.end + 12, self.y
        yield _picture(shading.values, shading, self.box)
        bar = f'x="{x:.1f}" y="{y.end:.1f}" width="14" height="{y.start - y.end:.1f}"'
        yield _picture(np.linspace(low, high, 128)[:, None], shading, bar)
        yield from (
            _text(x + 18, at + 4, text, "start") for at, text in Scale((low, high), False, y.start, y.end).ticks(42)
        )
        yield _upright(WIDTH - 8, (y.start + y.end) / 2, shading.label)

    def marks(self) -> Iterator[str]:
        for marks, colour in self.batches:
            style, is_closed = marks[0].style, bool(marks[0].style.fill)
            first = joined(_thinned(self.pixels(mark.at(0))) for mark in marks)
            frames = f" data-frames='{self._frames(marks)}'" if len(marks[0].places) > 1 else ""
            yield f'<path d="{_outline(first, is_closed)}" {_pen(style, colour)}{frames}/>'
            for z in first[np.isfinite(first)].tolist() if style.dots else ():
                yield f'<circle cx="{z.real:.1f}" cy="{z.imag:.1f}" r="2.6" fill="{colour}"/>'

    def _frames(self, marks: list[Mark]) -> str:
        """For each mark, one outline and its shift in each frame; or, if it changes shape, every outline."""
        entries = []
        for mark in marks:
            pixels = self.pixels(mark.places)
            form = pixels - pixels[:, :1]
            near = np.flatnonzero((abs(pixels.real) < 1999).all(axis=1) & (abs(pixels.imag) < 1999).all(axis=1))
            is_rigid = near.size and np.isfinite(pixels).all() and abs(form[near] - form[near[0]]).max() < 0.1
            parts = (form[near[0]], pixels[:, 0]) if is_rigid else (pixels, np.zeros(1, complex))
            entries.append([pixels.shape[1], *map(_packed, parts)])
        return json.dumps(entries, separators=(",", ":"))

    def labels(self) -> Iterator[str]:
        halo = 'stroke="#fff" stroke-width="3" stroke-opacity="0.8" paint-order="stroke" font-size="11.5"'
        for label in self.chart.labels:
            z = complex(self.pixels(np.array(label.place)))
            x, y = int(label.side.real), int(label.side.imag)
            anchor = ("end", "middle", "start")[x + 1]
            yield _text(z.real + 4 * x, z.imag + 4 - 9 * y, label.text, anchor, f'fill="{label.colour}" {halo}')


def _packed(pixels: Array) -> str:
    pairs = np.stack([pixels.real, pixels.imag], axis=-1) * FINE
    return base64.b64encode(np.nan_to_num(pairs, nan=HIDDEN).round().astype("<i2").tobytes()).decode()


def svg_of(chart: Chart, height: float = 250, *, cursor: bool = False) -> str:
    """An <svg> element that needs no style sheet. With ``cursor``, it has a line that a player can move along x."""
    sheet = Sheet(chart, height)
    parts = [_text(WIDTH / 2, 20, chart.title, more='font-size="14" font-weight="600"')]
    parts.append(_text(WIDTH / 2, sheet.head - 5, chart.note, more=f'font-size="11" fill="{GREY}"'))
    for x, y, mark, colour in sheet.legend:
        sample = f"M{x:.1f},{y - 4:.1f}h20v8h-20Z" if mark.style.fill else f"M{x:.1f},{y:.1f}h20"
        parts += [f'<path d="{sample}" {_pen(mark.style, colour)}/>', _text(x + 25, y + 4, mark.label, "start")]
    parts += [] if chart.is_bare else sheet.axes()
    parts += [] if chart.shading is None else sheet.shades(chart.shading)
    parts += [f'<svg {sheet.box} viewBox="{sheet.view}" stroke-linejoin="round" stroke-linecap="round">']
    parts += [*sheet.marks(), "</svg>", *sheet.labels()]
    if cursor:
        x_axis, y_axis = sheet.x, sheet.y
        span = json.dumps([x_axis.low, x_axis.high, x_axis.start, x_axis.end])
        line = f'y1="{y_axis.end:.1f}" y2="{y_axis.start:.1f}" stroke="{INK}" stroke-opacity="0.45"'
        parts.append(f'<line x1="-9" x2="-9" {line} data-cursor="{span}"/>')
    style = f"width:100%;max-width:{WIDTH}px;background:#fff;font:12px system-ui,sans-serif"
    head = f'viewBox="0 0 {WIDTH} {sheet.height:.0f}" role="img" aria-label="{escape(chart.title or chart.ylabel)}"'
    return f'<svg {head} style="{style}"><g fill="{INK}">{"".join(parts)}</g></svg>'
