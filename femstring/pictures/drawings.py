"""Drawings of a whole system: as built, displaced, in its modes, and in motion."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from femstring.core.arrays import Array, Ints
from femstring.core.description.points import Point
from femstring.core.description.system import System
from femstring.core.description.travel import Travel
from femstring.pictures.built import AsBuilt
from femstring.pictures.chart import BLUE, GREY, INK, RED, Chart, Label, Mark, Style, amount, bounds, plain, round_down
from femstring.pictures.lettering import lettered
from femstring.pictures.outlines import arrow
from femstring.pictures.reading import Reader, in_plane
from femstring.pictures.survey import Pose, Survey
from femstring.pictures.symbols import DRIVE, GHOST, Symbols

MOST_LABELS = 24  # Unless they are asked for, more would hide the drawing.
SWING = 0.085  # The largest movement, once magnified, as a share of the system's size.
_FIRST = np.zeros(1, np.int64)


def system_drawing(system: System, labels: bool | None = None) -> Chart:
    """The system as built. ``labels`` None names the parts that the user named, if they are few."""
    if not system.parts:
        return Chart(note="The system has no parts.", is_bare=True)
    built = AsBuilt(system)
    symbols = Symbols(Pose(Survey(Reader(built), _FIRST), _FIRST, np.ones(1)))
    notes = [plain(f"It can't be built. {built.fault}", 130)] if built.fault else []
    return _framed(symbols, [], _names(symbols, labels), notes)


def shape(
    reader: Reader, row: int, scale: float | None = None, labels: bool | None = None, points: Sequence[Point] = ()
) -> Chart:
    """One state, over the system as built. A static one shows reactions and tensions; ``points`` show their moves."""
    survey = Survey(reader, np.array([row]))
    reach, phase = survey.reach(_FIRST)
    factor = scale or _magnification(survey, _FIRST)
    symbols = Symbols(pose := Pose(survey, _FIRST, np.array([factor * (phase if reader.is_linear else 1)])))
    wanted = _names(symbols, labels) if labels or reader.result.axis else []
    wanted = _forces(symbols, wanted, labels) if reader.result.axis is None and labels is not False else wanted
    for point in points:
        move = np.asarray(reader.read("displacement", point)[row])
        place = reader.drawn_at(point, row, pose.factors[0]) + survey.lifts.get(point.part, 0)
        wanted.append(Label(place, f"{reader.name(point)}: {_spelt(move, reader.unit('displacement'))}", colour=BLUE))
    chart = _framed(symbols, _ghosts(survey) if reach else [], wanted, _scale_notes(survey, factor), factor != 1)
    chart.title = reader.caption(row)
    return chart


def arrows(reader: Reader, row: int, quantity: str, labels: bool | None = None) -> Chart:
    """The system, with the velocity, acceleration or displacement of each body as an arrow."""
    survey = Survey(reader, np.array([row]))
    symbols = Symbols(pose := Pose(survey, _FIRST, np.array([float(quantity != "displacement")])))
    centres = [glyph.points[0] for _, glyph in survey.glyphs if glyph.kind in ("mass", "body", "drive")]
    found = {at: complex(in_plane(v[row])) for at in centres if (v := reader.maybe(quantity, at)) is not None}
    if not found:
        raise reader.lacks(quantity, "any body")
    largest = max(map(abs, found.values()))
    marks, wanted = [], []
    for point, vector in found.items():
        tail = pose.at(point)
        tip = tail + vector / (largest or 1.0) * 7 * survey.unit
        marks.append(Mark(arrow(tail, tip, 0.9 * survey.unit), replace(DRIVE, width=1.8)))
        text = f"{reader.name(point)}: {amount(abs(vector) * (abs(vector) > 1e-12 * largest), reader.unit(quantity))}"
        wanted.append(Label(complex(tip[0, 0]), text, colour=DRIVE.colour or INK))
    chart = _framed(symbols, marks, wanted if labels or (labels is None and len(wanted) <= MOST_LABELS) else [], [])
    chart.title = ", ".join(filter(None, [quantity.capitalize(), reader.caption(row)]))
    return chart


def mode_shapes(reader: Reader, rows: Ints, scale: float | None = None, labels: bool | None = None) -> Chart:
    """Several modes side by side, each with its frequency."""
    survey = Survey(reader, rows, min(401, 61 + 8 * int(rows.max())))
    tiles = []
    for i in np.arange(len(rows))[:, None]:
        symbols = Symbols(Pose(survey, i, np.array([(scale or _magnification(survey, i)) * survey.reach(i)[1]])))
        tiles.append(_framed(symbols, _ghosts(survey), _names(symbols, labels or False), [], True))
    low, high = bounds(np.array(tile.xlim) + 1j * np.array(tile.ylim) for tile in tiles)
    width, height = (high - low).real, (high - low).imag

    def layout(columns: int) -> tuple[float, float]:
        """The height of a caption, and of the whole sheet."""
        return (caption := columns * width / 30), math.ceil(len(tiles) / columns) * (height + caption)

    columns = min(range(1, min(len(tiles), 4) + 1), key=lambda n: abs(math.log(layout(n)[1] / (n * width) / 0.6)))
    caption, whole = layout(columns)
    chart = Chart(xlim=(0, columns * width), ylim=(-whole, 0), is_drawing=True, is_bare=True)
    for i, (tile, row) in enumerate(zip(tiles, rows.tolist(), strict=True)):
        corner = complex(i % columns * width, -(i // columns) * (height + caption) - caption)
        shift = corner - complex(low.real, high.imag)
        chart.marks += [replace(mark, places=_within(mark, low, high) + shift) for mark in tile.marks]
        chart.labels += [replace(label, place=label.place + shift) for label in tile.labels]
        chart.labels.append(Label(corner + width / 2 + 0.3j * caption, reader.caption(row, columns > 2)))
    return chart


def _within(mark: Mark, low: complex, high: complex) -> Array:
    """What lies beyond a tile, such as a road or a long train, stops at its edge."""
    return np.clip(mark.places.real, low.real, high.real) + 1j * np.clip(mark.places.imag, low.imag, high.imag)  # type: ignore[no-any-return]


def film(reader: Reader, frames: int, scale: float | None = None, row: int = 0) -> Chart:
    """A transient result from start to end, or one cycle of the mode or frequency in ``row``."""
    if reader.is_linear:
        survey = Survey(reader, np.array([row]), min(401, 101 + 8 * row) if reader.result.axis == "mode" else 101)
        factor = scale or _magnification(survey, _FIRST)
        cycle = np.exp(2j * math.pi * np.arange(frames) / frames)
        pose = Pose(survey, np.zeros(frames, np.int64), factor * survey.reach(_FIRST)[1] * cycle)
        captions = [reader.caption(row)] * frames
    else:
        survey = Survey(reader, reader.frame_rows(frames), 61)
        every = np.arange(len(survey.rows))
        factor = scale or _magnification(survey, every)
        pose = Pose(survey, every, np.full(len(every), factor))
        captions = [reader.caption(i) for i in survey.rows.tolist()]
    chart = _framed(Symbols(pose), _ghosts(survey), [], _scale_notes(survey, factor), factor != 1)
    chart.captions = captions
    return chart


def _magnification(survey: Survey, rows: Ints) -> float:
    """Enough for the movement to be seen, but never so much that a spring is drawn inside out."""
    reach = survey.reach(rows)[0]
    if reach <= (0 if survey.reader.is_linear else 1e-14 * survey.size):
        return 1.0
    factor = min(SWING * survey.size / reach, survey.safe_factor(rows))
    if survey.reader.result.axis == "mode":
        return factor
    return round_down(1.3 * factor) if factor > 2 or survey.reader.is_linear else 1.0


def _scale_notes(survey: Survey, factor: float) -> list[str]:
    largest, notes = survey.largest_move(), []
    if survey.reader.result.axis != "mode" and largest > 1e-14 * survey.size:
        scale = "to scale" if factor == 1 else f"drawn × {factor:g}"
        notes.append(f"largest displacement {amount(largest, 'm')}, {scale}")
    is_partial = not all(track.is_known for track in (*survey.lines.values(), *survey.tracks.values()))
    return notes + ["pale parts were not recorded"] * is_partial


def _ghosts(survey: Survey) -> list[Mark]:
    """The members where they were before they moved."""
    return [Mark(track.base[:1], GHOST) for track in survey.lines.values() if track.is_known]


def _names(symbols: Symbols, labels: bool | None) -> list[Label]:
    reader, wanted = symbols.survey.reader, []
    for part in reader.names.written if labels is not False else ():
        if (labels or part.name) and (place := symbols.anchor(part)) is not None:
            travel = part.arguments.get("travel")
            is_steady = isinstance(travel, Travel) and travel.speed and not travel.acceleration
            wanted.append(Label(place, reader.name(part) + (f" at {amount(travel.speed, 'm/s')}" if is_steady else "")))  # type: ignore[union-attr]
    return wanted if labels or len(wanted) <= MOST_LABELS else []


def _forces(symbols: Symbols, wanted: list[Label], labels: bool | None) -> list[Label]:
    """Add the reaction of each support, and the tension in each cord, link and spring."""
    reader, found = symbols.survey.reader, {}
    for part, glyph in symbols.survey.glyphs:
        if glyph.kind in ("pin", "roller", "clamp") and (force := reader.maybe("force", part)) is not None:
            text, torque = _spelt(force[0], "N"), reader.maybe("torque", part)
            if torque is not None and abs(torque[0]) > 1e-6 * abs(force).max() * symbols.survey.size:
                text += f"  {amount(abs(torque[0]), 'N·m')} {'↻↺'[int(torque[0] > 0)]}"
            found[part] = Label(symbols.anchors[part], text, colour=GREY)
        elif glyph.kind in ("cord", "link", "spring") and (pull := reader.maybe("tension", part)) is not None:
            least, most = (amount(float(value), "N") for value in (pull.min(), pull.max()))
            text = "tension " + (most if least == most else f"{least} to {most}")
            found[part] = Label(symbols.anchors[part], text, colour=GREY)
    return [*wanted, *found.values()] if labels or len(found) <= MOST_LABELS // 2 else wanted


def _spelt(vector: Array, unit: str) -> str:
    """Such as "2 kN → 5 kN ↑", without a component that is too small to matter. A complex one gives amplitudes."""
    signs = ("↔↔", "↕↕") if np.iscomplexobj(vector) else ("←→", "↓↑")
    parts = [(v, sign) for v, sign in zip(vector, signs, strict=True) if abs(v) > 1e-6 * abs(vector).max()]
    return "  ".join(f"{amount(abs(v), unit)} {sign[int(v.real > 0)]}" for v, sign in parts) or amount(0, unit)


def _framed(symbols: Symbols, more: list[Mark], wanted: list[Label], notes: list[str], is_bare: bool = False) -> Chart:
    """The chart, whose view takes in all that stays, and what travels while it is near."""
    survey, travelling = symbols.survey, set(map(id, symbols.travelling))
    marks = [*symbols.marks, *more]
    seen = [mark.places for mark in marks if id(mark) not in travelling]
    low, high = bounds(seen) if seen else (survey.low, survey.high)
    near = survey.size * (0.3 if len(symbols.pose.rows) == 1 else 0.06)

    def is_near(places: Any) -> Any:
        beyond = places - (low + high) / 2
        return (abs(beyond.real) < (high - low).real / 2 + near) & (
            abs(beyond.imag) < (high - low).imag / 2 + survey.size / 2
        )

    seen += [mark.places[is_near(mark.places)] for mark in symbols.travelling]
    labels, rooms = lettered([one for one in wanted if is_near(one.place)], marks, survey.size / 52)
    low, high = bounds([*seen, *rooms])
    middle, half = (low + high) / 2, (high - low) / 2 + survey.size / 52 * (1 + 1j)
    width, height = max(half.real, 0.45 * half.imag), max(half.imag, (0.08 if is_bare else 0.13) * half.real)
    notes = [*notes, *["bodies are drawn apart, to show their springs"] * symbols.is_spaced]
    note = "; ".join(notes)
    chart = Chart("", "x [m]", "y [m]", marks, labels, note[:1].upper() + note[1:], is_drawing=True, is_bare=is_bare)
    chart.xlim, chart.ylim = (middle.real - width, middle.real + width), (middle.imag - height, middle.imag + height)
    return chart


def on_structure(reader: Reader, marks: list[Mark], wanted: list[Label]) -> Chart:
    """Diagrams, drawn over the structure as built."""
    symbols = Symbols(Pose(Survey(reader, _FIRST, 31), _FIRST, np.zeros(1)))
    symbols.marks = [mark for mark in symbols.marks if mark.style.colour != RED]  # Loads would hide the diagrams.
    thin = Style(INK, 1.0 if len(reader.members) > 12 else 1.8, layer=4)
    symbols.marks = [replace(mark, style=thin) if mark.style.colour == BLUE else mark for mark in symbols.marks]
    return _framed(symbols, marks, wanted, [], True)
