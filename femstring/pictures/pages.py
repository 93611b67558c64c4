"""Pieces of HTML. Text goes in through `tag` and `table`, which escape it."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path
from typing import Any

from femstring.pictures.chart import Chart
from femstring.pictures.svg import svg_of


def tag(name: str, text: object, attributes: str = "") -> str:
    """An element that holds ``text`` as text, in a notebook too, where "$" would otherwise begin mathematics."""
    safe = escape(str(text).encode(errors="replace").decode(), quote=False).replace("$", "<span>$</span>")
    return f"<{name}{' ' * bool(attributes)}{attributes}>{safe}</{name}>"


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]], most: int) -> str:
    """A table, with numbers to the right, cut short after ``most`` rows. With no rows it is nothing."""
    rows = list(rows)
    if not rows:
        return ""
    sides = [f'style="text-align:{"left" if isinstance(value, str) else "right"}"' for value in rows[0]]
    lines = ["".join(map(tag, ["th"] * len(sides), headings, sides))]
    lines += ["".join(map(tag, ["td"] * len(sides), map(_cell, row), sides)) for row in rows[:most]]
    lines += [tag("td", f"… and {len(rows) - most} more", f'colspan="{len(sides)}"')] * (len(rows) > most)
    return f'<div style="overflow-x:auto"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'


def _cell(value: Any) -> Any:
    return f"{value + 0.0:.6g}".replace("-", "−") if isinstance(value, float) else value


def player(chart: Chart, fps: float = 25, times: Sequence[float] = (), beneath: str = "") -> str:
    """An animation with a slider. ``times`` are those of the frames, for the cursors of the pictures ``beneath``."""
    data = escape(json.dumps({"fps": fps, "captions": chart.captions, "times": list(times)}))
    last = len(chart.captions) - 1
    slider = f'<input type="range" min="0" max="{last}" value="0" aria-label="{"Time" if times else "Frame"}">'
    controls = f'<div class="controls"><button>Play</button>{slider}{tag("output", chart.captions[0])}</div>'
    return f'<figure data-player="{data}">{svg_of(chart)}{controls}{beneath}</figure>'


def page(title: str, body: str) -> str:
    """A whole document. Its policy lets it load nothing, and run no script but the player."""
    script, style = ((Path(__file__).parent / name).read_text("utf-8") for name in ("player.js", "page.css"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">'
        f"<title>{escape(title)}</title>\n<style>{style}</style></head>\n"
        f"<body><main>{body}</main>\n<script>{script}</script></body></html>\n"
    )
