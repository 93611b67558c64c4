"""CSV tables that any program can read: one row of headings, each with its unit, and then only data.

The format's version and the model go into a companion, NAME.csv.json, so that no reader has comments to skip.
"""

from __future__ import annotations

import csv
import io
import json
import math
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from femstring.core.errors import ModelError
from femstring.files.atomic import atomic, flush, write_text
from femstring.files.reading import decode, read_bytes
from femstring.files.results.archive import COLUMN_UNITS, Archive, check_format
from femstring.files.results.series import Series, unit_of


def cell(value: Any) -> str:
    """One cell. Text that a spreadsheet would take for a formula gets an apostrophe, and a missing number is empty."""
    if not isinstance(value, str):
        return "" if value is None or value != value else repr(np.asarray(value).item())
    text = re.sub(r"(^|[;\t\n\r])(?=\s*[-+=@])", r"\1'", value)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\n\r]', text) else text


def heading(words: Iterable[str], unit: str | None) -> str:
    return " ".join(filter(None, [*words, f"[{unit.replace('**', '^')}]" if unit and unit != "1" else ""]))


def write_table(path: Path, headings: Sequence[str], rows: Iterable[Iterable[Any]]) -> None:
    write_text(path, _marked("".join(",".join(map(cell, row)) + "\n" for row in (headings, *rows))))


def _marked(text: str) -> str:
    """Spreadsheets misread accents unless the file starts with a byte-order mark."""
    return text if text.isascii() else "\ufeff" + text


def companion(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def write_csv(archive: Archive, path: Path) -> None:
    columns = [(heading([name.replace("_", " ")], COLUMN_UNITS[name]), data) for name, data in archive.columns.items()]
    for one in archive.series:
        unit = unit_of(one.quantity, archive.about["axis"])
        for component, data in one.columns():
            parts = {"real": data.real, "imaginary": data.imag} if np.iscomplexobj(data) else {"": data}
            columns += [(heading([one.place, one.quantity, component, part], unit), parts[part]) for part in parts]
    with atomic(path) as draft, atomic(companion(path)) as second:
        with open(draft, "w", encoding="utf-8", newline="") as file:
            file.write(_marked(",".join(cell(name) for name, _ in columns) + "\n"))
            total = 0
            for start in range(0, len(columns[0][1]), 10_000):
                block = np.stack([data[start : start + 10_000] for _, data in columns], axis=1) + 0.0
                file.writelines(",".join(map(repr, row)) + "\n" for row in block.tolist())
                total = zlib.crc32(block.astype("<f8").tobytes(), total)
        layout = {"columns": list(archive.columns), "complex": [np.iscomplexobj(one.values) for one in archive.series]}
        second.write_text(json.dumps(archive.about | layout | {"checksum": total}) + "\n")
        flush(draft)


def read_csv(data: bytes, path: Path) -> Archive:
    if not companion(path).is_file():
        cause = f"its companion {companion(path).name}, which holds the model, is missing"
        raise ModelError(f"{path}: {cause}. Keep the two together, or write a .nc file.")
    about = json.loads(read_bytes(companion(path), math.inf))
    check_format(about, path)
    text = io.StringIO(decode(data))
    next(csv.reader(text))
    table = np.loadtxt(text, delimiter=",", ndmin=2)
    if zlib.crc32(table.astype("<f8").tobytes()) != about["checksum"]:
        raise ModelError(f"{path}: its numbers were changed or cut short since it was written. Write it again.")
    series, start = [], len(about["columns"])
    for (label, quantity, side, shape), is_complex in zip(about["series"], about["complex"], strict=True):
        block = table[:, start : start + math.prod(shape) * (1 + is_complex)]
        values = block[:, ::2] + 1j * block[:, 1::2] if is_complex else block
        series.append(Series(label, quantity, side, values.reshape(-1, *shape)))
        start += block.shape[1]
    return Archive(about, dict(zip(about["columns"], table.T, strict=False)), series, [])
