"""Painting charts with Pillow, for the command line and for animations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from femstring.core.arrays import Array
from femstring.pictures.chart import WHITE, Chart
from femstring.pictures.sheet import POINT, WIDTH, Bitmap, Box, Sheet, Stroke, Text

ZOOM = 2.4  # Pillow doesn't smooth its lines, so everything is painted this large, and then halved.


def still(charts: Sequence[Chart]) -> Image.Image:
    """Charts one above the other."""
    heights = [400.0] if len(charts) == 1 else [230.0, *[150.0] * (len(charts) - 1)]
    sheets = list(map(Sheet, charts, heights))
    panels = [_with_marks(_background(sheet), sheet, 0).reduce(2) for sheet in sheets]
    image, top = Image.new("RGB", (panels[0].width, sum(panel.height for panel in panels))), 0
    for panel in panels:
        image.paste(panel, (0, top))
        top += panel.height
    return image


def moving(chart: Chart, titles: Sequence[str]) -> Iterator[Image.Image]:
    """A frame for each title. What surrounds the marks is painted once."""
    sheet = Sheet(replace(chart, title=" "), 400)
    background = _background(sheet)
    for frame, title in enumerate(titles):
        image = _with_marks(background.copy(), sheet, frame)
        _write(image, sheet.title(title))
        yield image.reduce(2)


def _background(sheet: Sheet) -> Image.Image:
    image = Image.new("RGB", (2 * round(ZOOM * WIDTH / 2), 2 * round(ZOOM * sheet.height / 2)), WHITE)
    for item in sheet.surround():
        if isinstance(item, Bitmap):
            left, top, right, bottom = _corners(item.box)
            size = right - left, bottom - top
            image.paste(item.image.convert("RGB").resize(size, Image.Resampling.BILINEAR), (left, top))
        elif isinstance(item, Stroke):
            _stroke(image, item, 0, 0j)
        else:
            _write(image, item)
    return image


def _with_marks(image: Image.Image, sheet: Sheet, frame: int) -> Image.Image:
    corners = _corners(sheet.box)
    inside = image.crop(corners)
    for stroke in sheet.strokes:
        _stroke(inside, stroke, frame, complex(*corners[:2]))
    image.paste(inside, corners)
    for label in sheet.labels():
        _write(image, label)
    return image


def _corners(box: Box) -> tuple[int, int, int, int]:
    left, top, width, height = box
    return round(ZOOM * left), round(ZOOM * top), round(ZOOM * (left + width)), round(ZOOM * (top + height))


def _stroke(image: Image.Image, stroke: Stroke, frame: int, origin: complex) -> None:
    style, pen = stroke.style, ImageDraw.Draw(image, "RGBA")
    width = round(ZOOM * POINT * style.width)
    for line in (ZOOM * line - origin for line in stroke.at(frame)):
        if style.fill and len(line) > 2:
            pen.polygon(line.view(float).tolist(), f"{style.fill}{round(255 * style.opacity):02x}")
        outline = np.append(line, line[0]) if style.fill else line
        for piece in () if not width else _dashes(outline) if style.dashed else [outline]:
            pen.line(piece.view(float).tolist(), style.colour, width)
        radius = 2.6 * ZOOM if style.dots else width / 2 - 0.5
        for z in line.tolist() if style.dots or (width > 3 and not style.dashed) else ():  # It rounds the joints.
            pen.ellipse((z.real - radius, z.imag - radius, z.real + radius, z.imag + radius), style.colour)


def _dashes(line: Array) -> list[Array]:
    run = np.append(0, np.cumsum(abs(np.diff(line))))
    starts = np.arange(0, run[-1], 9 * ZOOM)
    return list(np.interp(starts[:, None] + ZOOM * np.linspace(0, 5, 3), run, line))


def _write(image: Image.Image, item: Text) -> None:
    font, (x, y) = _font(item.size), (ZOOM * item.place.real, ZOOM * item.place.imag)
    if item.is_upright:
        width, height = round(font.getlength(item.text)) + 2, round(1.4 * font.size)
        ImageDraw.Draw(mask := Image.new("L", (width, height))).text((0, font.size), item.text, 255, font, "ls")
        image.paste(item.colour, (round(x - font.size), round(y - width / 2)), mask.rotate(90, expand=True))
    else:
        halo = {"stroke_width": 3 * item.has_halo, "stroke_fill": WHITE}
        ImageDraw.Draw(image).text((x, y), item.text, item.colour, font, "lmr"[item.anchor] + "s", **halo)  # type: ignore[arg-type]


@cache
def _font(size: float) -> Any:
    """The font that comes with Matplotlib, found without importing it; or else the system's copy, or Pillow's own."""
    spec = find_spec("matplotlib")
    folder = Path(spec.origin if spec and spec.origin else "").parent / "mpl-data/fonts/ttf"
    try:
        return ImageFont.truetype(folder / "DejaVuSans.ttf", 0.95 * ZOOM * size, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        return ImageFont.load_default(ZOOM * size)
