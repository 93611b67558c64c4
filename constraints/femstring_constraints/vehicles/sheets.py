"""Columns of numbers from a CSV file as people really save it. Whatever is ambiguous is refused, by its row."""

from __future__ import annotations

import csv
import json
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from femstring.plugin import Floats, ModelError
from femstring_constraints.vehicles.numerals import Doubtful, decimal_marks, is_numeral, split_unit, value_of

LENGTHS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "μm": 1e-6, "um": 1e-6, "km": 1000.0, "ft": 0.3048, "in": 0.0254}
_SPELLINGS = {
    "metre": "m",
    "meter": "m",
    "centimetre": "cm",
    "centimeter": "cm",
    "millimetre": "mm",
    "millimeter": "mm",
    "kilometre": "km",
    "kilometer": "km",
    "foot": "ft",
    "feet": "ft",
    "inch": "in",
    "inche": "in",
    "newton": "n",
    "kilonewton": "kn",
    "kilogram": "kg",
    "tonne": "t",
    "kip": "kip",
    "lb": "lb",
}
_PREFIX = re.compile(r"\b(k|m|c|da|kilo|mega|deca|centi|milli|micro) (?=(?:n|m|g|newtons?|met(?:re|er)s?|grams?)\b)")
_QUOTED = re.compile(r'(?<![^\r\n,;\t|])"(?![\r\n,;\t|])(?:[^"]|""){1,500}"(?![^\r\n,;\t|])')  # a whole cell
_UNCLEAR = {"ton", "hundred", "thousand", "million"}
_LARGEST_FILE = 50e6  # bytes
_LONGEST_ROW = 5000  # characters
_MOST_NOTES = 200  # rows of text above the header, or below the values
_BETWEEN = ";\t|, "
_BLANKS = ("", "-", "–", "—", "n/a", "na", "nan", "null", "none", "#n/a")
_NO_COMMENT = re.compile(r"#(\d+|[A-ZÄÖÜ/0]+[!?]|N/?[AV]|###+)")  # an axle's number, or a spreadsheet's error
_TOTALS = re.compile(r"(sub|grand )?totals?\b|sum\b|summe\b|mean\b|average\b", re.IGNORECASE)


@dataclass(frozen=True)
class Wanted:
    """A column to find. Its header has one of ``words``, the first being the best. ``unit`` is the caller's own.

    ``units`` gives the SI value of each unit, and ``option`` is the argument with which a caller names one.
    """

    words: tuple[str, ...]
    units: Mapping[str, float]
    option: str
    unit: str | None

    def factor(self, spelling: str) -> float | None:
        """The SI value of a unit, in any letter case, or None."""
        word = spelling.strip().lower()
        word = _SPELLINGS.get(word.removesuffix("s"), word)
        return next((factor for unit, factor in self.units.items() if unit.lower() == word), None)

    def rank(self, header: str) -> int | None:
        """How well a header suits, 0 being best; None if it doesn't."""
        words = words_of(header)
        return next((rank for rank, word in enumerate(self.words) if word in words or f"{word}s" in words), None)


def words_of(header: str) -> list[str]:
    """The words of a header, in lower case: "AxleLoad_kN" has axle, load and kn."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", header).lower())


class Sheet:
    """The two ``wanted`` columns of a file: their ``headers``, and their ``values`` in SI with NaN for a blank.

    ``rows`` are the numbers of the file's rows that hold them, and ``header_row`` that of the header, or of the
    first values if there is none.
    """

    def __init__(self, path: str | os.PathLike[str], wanted: tuple[Wanted, Wanted], decimal: str | None) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ModelError(f"read_csv takes the path of a file, but was given {path!r:.60}.", argument="path")
        if decimal not in (None, ".", ","):
            raise ModelError(f"read_csv: decimal must be '.' or ',', but is {decimal!r:.20}.", argument="decimal")
        for column in wanted:
            if column.unit is not None and (not isinstance(column.unit, str) or not column.factor(column.unit)):
                cause = f"read_csv: {column.option} can't be {column.unit!r:.20}."
                raise ModelError(f"{cause} Use one of: {', '.join(column.units)}.", argument=column.option)
        self.path, self._wanted = Path(path), wanted
        lines = self._lines()
        first = self._find_header(lines)
        self.rows, cells = self._cells(lines, first)
        marks = self._marks(cells, decimal)
        self.values: list[Floats] = [self._column(i, cells[i], marks[i]) for i in range(2)]

    def fault(self, row: int | None, cause: str) -> ModelError:
        """An error that names the file and the row. ``cause`` gives the cause and a remedy."""
        return ModelError(f"{self.path}{'' if row is None else f', row {row}'}: {cause}", argument="path")

    def filled(self, column: int) -> Floats:
        """The values of a column that may have no blank."""
        if (blank := np.isnan(self.values[column])).any():
            raise self.fault(
                self.rows[int(blank.argmax())], f"the {self._wanted[column].words[0]} is missing. Give it."
            )
        return self.values[column]

    def _text(self) -> str:
        try:
            if self.path.exists() and (not self.path.is_file() or self.path.stat().st_size > _LARGEST_FILE):
                raise self.fault(None, "it is not a file of at most 50 MB. Give the path of a CSV file.")
            data = self.path.read_bytes()
        except ModelError:
            raise
        except (OSError, ValueError) as fault:
            cause = getattr(fault, "strerror", None) or fault
            raise self.fault(None, f"it can't be read ({cause}). Check the path.") from None
        try:
            text = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
        text = text.rstrip("\0\x1a")
        if "\0" in text or text.startswith("PK\x03"):
            raise self.fault(None, "it is not text. If it is a workbook, save the sheet as CSV.")
        if not text.isascii():  # Only spaces and full-width forms are made plain: 10² must not become 102.
            text = re.sub("[\ufeff\u200b-\u200f\u2060]", "", text).replace("\u2212", "-")
            wide = "[\xa0\xb5\u2000-\u200a\u202f\u3000\uff01-\uff5e]"
            text = re.sub(wide, lambda found: unicodedata.normalize("NFKC", found[0]), text)
        return text

    def _lines(self) -> list[str]:
        """One for each row of the sheet, though a quoted cell may hold line breaks."""
        text = _QUOTED.sub(lambda cell: " ".join(cell[0].splitlines()), self._text())
        lines = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        for index in (index for index, line in enumerate(lines) if len(line) > _LONGEST_ROW):
            if len(lines[index].rstrip(_BETWEEN)) > _LONGEST_ROW:
                cause = f"it is over {_LONGEST_ROW:,} characters long."
                raise self.fault(index + 1, f"{cause} Give the values in columns, and leave out any others.")
            lines[index] = lines[index][:_LONGEST_ROW]
        return lines

    def _split(self, line: str) -> list[str]:
        if self._delimiter == " ":
            return re.findall(r"[^\s(\[]+(?:\s*[(\[][^)\]]{0,20}[)\]])?", line)
        try:
            cells = next(csv.reader([line], delimiter=self._delimiter, skipinitialspace=True), [])
        except csv.Error:
            cells = [line]
        return [re.sub(r"""^(?:='?"?|')|["']$""", "", cell.strip()).strip() for cell in cells]

    def _find_header(self, lines: list[str]) -> int:
        """Set the delimiter, the headers and their places, and give the index of the line after the header.

        A title can have the same words, so the header is the last line with them before the first numbers.
        """
        for self._delimiter in _BETWEEN:
            found = None
            for index, line in enumerate(lines[:_MOST_NOTES]):
                cells = self._split(line.lstrip("#% ") if line.lstrip("#% ")[:1].isalpha() else line)
                if found and any(map(is_numeral, (cell for i, cell in enumerate(cells) if i in found[2]))):
                    break
                if places := self._places(cells):
                    found = index, cells, places
                elif not found and len(cells) > 1 and all(map(is_numeral, cells)):
                    break
            if found:
                index, self._header, self._places_found = found
                self.header_row, self.headers = index + 1, [self._header[place] for place in self._places_found]
                self._refuse_twins()
                return index + 1
        return self._without_header(lines)

    def _places(self, cells: Sequence[str]) -> tuple[int, int] | None:
        ranks = [[column.rank(cell) for cell in cells[:100]] for column in self._wanted]
        pairs = [
            (second, first, i, j)
            for i, first in enumerate(ranks[0])
            for j, second in enumerate(ranks[1])
            if i != j and first is not None and second is not None
        ]
        return min(pairs)[2:] if pairs else None

    def _refuse_twins(self) -> None:
        for column, chosen in zip(self._wanted, self.headers, strict=True):
            for place, other in enumerate(self._header):
                if place not in self._places_found and column.rank(other) == column.rank(chosen):
                    cause = f"both {chosen!r:.40} and {other!r:.40} could be the {column.words[0]}."
                    raise self.fault(self.header_row, f"{cause} Remove or rename one.")

    def _without_header(self, lines: list[str]) -> int:
        example = ", ".join(f"{column.words[0]} ({next(iter(column.units))})" for column in self._wanted)
        remedy = f"Put a header such as '{example}' above the numbers."
        for index, line in enumerate(lines[:_MOST_NOTES]):
            for self._delimiter in _BETWEEN:
                cells = self._split(line)
                if len(cells) > 1 and all(map(is_numeral, cells)):
                    above = next((f" in {text.strip()!r:.60}" for text in lines[:index][::-1] if text.strip()), "")
                    if above or len(cells) > 2 or not all(column.unit for column in self._wanted):
                        names = " and the ".join(column.words[0] for column in self._wanted)
                        raise self.fault(index + 1, f"no header names the {names}{above}, with units. {remedy}")
                    self.header_row, self.headers = index + 1, ["", ""]
                    self._header, self._places_found = ["", ""], (0, 1)
                    return index
        raise self.fault(None, f"it has no two columns of numbers under a header. {remedy}")

    def _cells(self, lines: list[str], first: int) -> tuple[list[int], tuple[list[str], list[str]]]:
        """The rows of values. Blank rows, comments, repeated headers, totals and notes at the foot are passed over."""
        rows: list[int] = []
        columns: tuple[list[str], list[str]] = [], []
        notes: list[int] = []
        for row, line in enumerate(lines[first:], first + 1):
            if not line.strip(_BETWEEN):
                continue
            cells = self._split(line)
            opening = next(filter(None, cells), "")
            if opening.startswith(("#", "%", "//")) and not _NO_COMMENT.fullmatch(opening):
                continue
            if not opening.strip("-=_ ") and not any(map(is_numeral, cells)):
                continue
            if cells == self._header or _TOTALS.match(opening):
                continue
            pair = [cells[place] if place < len(cells) else "" for place in self._places_found]
            if not any(map(is_numeral, pair)):
                units = [column.factor(cell.strip("()[]")) for column, cell in zip(self._wanted, pair, strict=True)]
                if not rows and any(units):
                    self.headers = [
                        header if cell in _BLANKS else f"{header} ({cell.strip('()[]')})"
                        for header, cell in zip(self.headers, pair, strict=True)
                    ]
                elif all(pair) or any(map(is_numeral, cells)) or is_numeral(opening.split(" ")[0][:1]):
                    raise self.fault(row, f"{line.strip()!r:.60} has no numbers where they belong. Mend or remove it.")
                elif len(notes := [*notes, row]) > _MOST_NOTES:
                    raise self.fault(notes[0], f"over {_MOST_NOTES} rows from here on have no numbers. Remove them.")
                continue
            if notes and rows:
                cause = f"{lines[notes[0] - 1].strip()!r:.60} interrupts the table."
                raise self.fault(notes[0], f"{cause} Remove it, or put # first.")
            if any(cell and not cell.startswith("#") for cell in cells[len(self._header) :]):
                cause = f"it has {len(cells)} cells under a header of {len(self._header)}."
                raise self.fault(
                    row, f"{cause} If a comma is a decimal or thousands mark, use semicolons between cells."
                )
            notes = []
            rows.append(row)
            for column, cell in zip(columns, pair, strict=True):
                column.append(cell)
        if not rows:
            raise self.fault(self.header_row, "there are no numbers under this header. Give at least one row.")
        return rows, columns

    def _marks(self, cells: tuple[list[str], list[str]], decimal: str | None) -> list[tuple[str, bool]]:
        """For each column, the decimal marks that the file shows it to use, and whether it proves them itself."""
        if decimal:
            return [(decimal, True)] * 2
        own = [decimal_marks(column) for column in cells]
        usual = "." if self._delimiter in ", " else ""
        return [(own[i], True) if own[i] else (own[1 - i] or usual, False) for i in range(2)]

    def _column(self, index: int, cells: list[str], marks: tuple[str, bool]) -> Floats:
        column, header = self._wanted[index], self.headers[index]
        factor = self._header_unit(column, header)
        values = np.full(len(cells), np.nan)
        for i, cell in enumerate(cells):
            if cell.lower() in _BLANKS:
                continue
            try:
                numeral, unit = split_unit(cell)
                scale = column.factor(unit) if unit else factor
                if unit and not scale:
                    raise Doubtful(f"has the unknown unit {unit!r:.20}. Use one of: {', '.join(column.units)}")
                if scale is None:
                    example = f"{column.words[0]} ({next(iter(column.units))})"
                    remedy = f"Write the header as {example!r}, or give {column.option}."
                    raise self.fault(self.header_row, f"the {column.words[0]} column has no unit. {remedy}")
                values[i] = value_of(numeral, *marks) * scale
            except Doubtful as doubt:
                raise self.fault(self.rows[i], f"the {column.words[0]} {cell!r:.40} {doubt}.") from None
        return values

    def _header_unit(self, column: Wanted, header: str) -> float | None:
        given = column.factor(column.unit) if column.unit else None
        bracketed = [text.strip().removeprefix("in ") for text in re.findall(r"[(\[]([^)\]]{1,40})[)\]]", header)]
        # The k of "Q_k (N)" is no prefix, and that of "Q_k_N" may or may not be one.
        phrases = [" ".join(words_of(phrase)) for phrase in re.split(r"[()\[\]]", header)]
        words = [word for phrase in phrases for word in _PREFIX.sub(r"\1", phrase).split()]
        loose = any(len(prefix) == 1 for prefix in _PREFIX.findall(phrases[0]))
        named = {column.factor(word) for word in words if word != "in" or word == words[-1]} - {None}
        scaled = re.search(r"10{2,}|10\s*[\^⁰¹²³⁴⁵⁶⁻*]|\de[-+]?\d|[a-z]\s*/\s*(m|ft)\b.?$", " ".join(bracketed), re.I)
        strange = loose or (not named and given is None and bracketed)
        if len(named) > 1 or scaled or strange or _UNCLEAR & {word.removesuffix("s") for word in words}:
            cause = f"the unit of {header!r:.60} is unknown or unclear."
            raise self.fault(self.header_row, f"{cause} Use one of: {', '.join(column.units)}.")
        if named and given is not None and named != {given}:
            raise self.fault(self.header_row, f"{header!r:.60} contradicts {column.option}. Leave that out.")
        return named.pop() if named else given
