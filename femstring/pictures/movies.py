"""Animations, as files."""

from __future__ import annotations

from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from femstring.core.description.arguments import checked, to_integer, to_number
from femstring.core.errors import ModelError
from femstring.core.results.result import Result
from femstring.files.atomic import atomic, write_text
from femstring.files.reading import to_path
from femstring.pictures.chart import Chart, plain
from femstring.pictures.drawings import film
from femstring.pictures.pages import page, player, tag
from femstring.pictures.reading import Reader
from femstring.pictures.request import refuse_unknown, rows_at

SUFFIXES = (".gif", ".webp", ".html")
MOST_FRAMES = 2000


def animate(result: Result, path: str | PathLike[str], **options: Any) -> None:
    """Write a transient result, or a cycle of one mode or frequency, as .gif, .webp or .html."""
    if result.axis is None:
        raise ModelError(f"animate: a result of {result.analysis} is one state, and nothing moves. Use plot().")
    reader = Reader(result)
    refuse_unknown("animate", options, ("frames", "fps", "scale", "title", *[result.axis] * reader.is_linear))
    given = {name: value for name, value in options.items() if value is not None}
    file, frames, fps = checked_film(path, given.get("frames", 40 if reader.is_linear else 100), given.get("fps", 25))
    scale = checked("animate", "scale", to_number, given["scale"], "", above=0) if "scale" in given else None
    rows = rows_at(reader, "animate", given[result.axis]) if result.axis in given else None
    if rows is not None and len(rows) > 1:
        raise ModelError(f"animate: it shows one {result.axis} at a time. Give one.", argument=result.axis)
    row = int(rows[0]) if rows is not None else reader.peak_row() if result.axis == "hertz" else 0
    write_film(file, film(reader.in_motion, frames, scale, row), plain(given.get("title", ""), 120), fps)


def checked_film(path: str | PathLike[str], frames: Any, fps: Any) -> tuple[Path, int, float]:
    """The arguments that every animation takes."""
    file = to_path(path, "animate")
    if file.suffix.lower() not in SUFFIXES:
        cause = f"an animation can't be written as {file.suffix or 'a file with no suffix'}"
        raise ModelError(f"{file}: {cause}. Use one of {', '.join(SUFFIXES)}.", argument="path")
    count = checked("animate", "frames", to_integer, frames, 2, MOST_FRAMES)
    return file, count, checked("animate", "fps", to_number, fps, "Hz", minimum=0.1, maximum=50)


def write_film(file: Path, chart: Chart, title: str, fps: float) -> None:
    """Write a chart that has frames."""
    if file.suffix.lower() == ".html":
        write_text(file, page(title or "Animation", tag("h1", title) * bool(title) + player(chart, fps)))
        return
    images = _images(chart, title)
    with atomic(file) as draft:
        next(images).save(draft, save_all=True, append_images=images, duration=round(1000 / fps), loop=0, lossless=True)


def _images(chart: Chart, title: str) -> Iterator[Any]:
    """Every frame has the colours of the first, so that none flickers."""
    from PIL import Image

    from femstring.pictures.raster import moving

    palette = None
    for image in moving(chart, [": ".join(filter(None, [title, caption])) for caption in chart.captions]):
        palette = palette or _palette(chart, image)
        yield image.quantize(palette=palette, dither=Image.Dither.NONE)


def _palette(chart: Chart, image: Any) -> Any:
    """The colours of the first frame, and those of any mark that has yet to appear."""
    from PIL import Image

    own = {colour for mark in chart.marks for colour in (mark.style.colour, mark.style.fill) if colour}
    colours = image.quantize(255 - len(own), Image.Quantize.FASTOCTREE).getpalette()[: 3 * (255 - len(own))]
    palette = Image.new("P", (1, 1))
    palette.putpalette(
        [255, 255, 255, *(byte for colour in sorted(own) for byte in bytes.fromhex(colour[1:])), *colours]
    )
    return palette
