"""Painting charts as SVG, for notebooks and the report."""

from __future__ import annotations

import base64
import io
import json
from html import escape

import numpy as np

from femstring.core.arrays import Array
from femstring.pictures.chart import INK, Chart
from femstring.pictures.sheet import POINT, WIDTH, Bitmap, Box, Sheet, Stroke, Text

FINE, HIDDEN = 8, -32768  # Frames are stored as 16-bit integers, in eighths of a pixel.


def svg_of(chart: Chart, height: float = 250, *, cursor: bool = False) -> str:
    """An <svg> element that needs no style sheet. With ``cursor``, it has a line that a player can move along x."""
    sheet = Sheet(chart, height)
    view = " ".join(f"{value:.1f}" for value in sheet.box)
    parts = [*map(_element, sheet.surround()), f'<svg {_placed(sheet.box)} viewBox="{view}">']
    parts += [*map(_path, sheet.strokes), "</svg>", *map(_text, sheet.labels())]
    if cursor:
        span = json.dumps([sheet.x.low, sheet.x.high, sheet.x.start, sheet.x.end])
        line = f'y1="{sheet.y.end:.1f}" y2="{sheet.y.start:.1f}" stroke="{INK}" stroke-opacity="0.45"'
        parts.append(f'<line x1="-9" x2="-9" {line} data-cursor="{span}"/>')
    style = f"width:100%;max-width:{WIDTH}px;background:#fff;font-family:system-ui,sans-serif"
    head = f'viewBox="0 0 {WIDTH} {sheet.height:.0f}" role="img" aria-label="{escape(chart.title or chart.ylabel)}"'
    return f'<svg {head} style="{style}" stroke-linejoin="round" stroke-linecap="round">{"".join(parts)}</svg>'


def _element(item: Stroke | Text | Bitmap) -> str:
    return _path(item) if isinstance(item, Stroke) else _text(item) if isinstance(item, Text) else _image(item)


def _placed(box: Box) -> str:
    return 'x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"'.format(*box)


def _text(item: Text) -> str:
    x, y = f"{item.place.real:.1f}", f"{item.place.imag:.1f}"
    look = f'text-anchor="{("start", "middle", "end")[item.anchor]}" font-size="{item.size:g}" fill="{item.colour}"'
    look += f' transform="rotate(-90 {x} {y})"' * item.is_upright
    look += ' stroke="#fff" stroke-width="3" stroke-opacity="0.8" paint-order="stroke"' * item.has_halo
    return f'<text x="{x}" y="{y}" {look}>{escape(item.text)}</text>' if item.text else ""


def _image(item: Bitmap) -> str:
    item.image.save(file := io.BytesIO(), "png")
    data = base64.b64encode(file.getvalue()).decode()
    return f'<image {_placed(item.box)} preserveAspectRatio="none" href="data:image/png;base64,{data}"/>'


def _path(stroke: Stroke) -> str:
    style, lines = stroke.style, [line.tolist() for line in stroke.at(0)]
    ending = "Z" * bool(style.fill)
    outline = "".join(f"M{' '.join(f'{z.real:.1f},{z.imag:.1f}' for z in line)}{ending}" for line in lines)
    pen = f'stroke="{style.colour}" stroke-width="{POINT * style.width:g}"' + ' stroke-dasharray="5 4"' * style.dashed
    pen += f' fill="{style.fill}" fill-opacity="{style.opacity}"' if style.fill else ' fill="none"'
    if len(stroke.outlines[0]) > 1:
        pen += f" data-frames='{json.dumps(list(map(_frames, stroke.outlines)), separators=(',', ':'))}'"
    dots = [z for line in lines for z in line] if style.dots else []
    circles = "".join(f'<circle cx="{z.real:.1f}" cy="{z.imag:.1f}" r="2.6" fill="{style.colour}"/>' for z in dots)
    return f'<path d="{outline}" {pen}/>{circles}'


def _frames(pixels: Array) -> list[int | str]:
    """For player.js: one form and its shift in each frame; or, if it changes shape, every form and no shift."""
    form = pixels - pixels[:, :1]
    near = np.flatnonzero((abs(pixels.real) < 1999).all(axis=1) & (abs(pixels.imag) < 1999).all(axis=1))
    is_rigid = near.size and np.isfinite(pixels).all() and abs(form[near] - form[near[0]]).max() < 0.1
    parts = (form[near[0]], pixels[:, 0]) if is_rigid else (pixels, np.zeros(1, complex))
    return [pixels.shape[1], *map(_packed, parts)]


def _packed(pixels: Array) -> str:
    pairs = np.stack([pixels.real, pixels.imag], axis=-1) * FINE
    return base64.b64encode(np.nan_to_num(pairs, nan=HIDDEN).round().astype("<i2").tobytes()).decode()
