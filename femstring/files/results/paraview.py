"""One VTU file for each frame, and a PVD index of them, which ParaView opens as an animation."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import shutil
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np

from femstring.core.arrays import Array
from femstring.core.description.arguments import checked, to_integer
from femstring.core.description.parts import Member
from femstring.core.errors import ModelError
from femstring.core.results.result import Result
from femstring.files.atomic import flush, write_text
from femstring.files.models.writing import Names
from femstring.files.results.archive import columns_of, provenance
from femstring.files.results.fields import QUANTITIES, fields_of
from femstring.files.results.series import VECTORS, both_sides, unit_of

MOST_FRAMES = 500
VERTEX, LINE = 1, 3


def write_pvd(result: Result, path: Path, *, stations: int | None = None, frames: int | None = None) -> None:
    """The frames go into a new folder, and then the index turns to it, so an earlier series is whole until then."""
    steps = next(iter(columns_of(result).values()))
    count = MOST_FRAMES if frames is None else checked("result.write", "frames", to_integer, frames, 2)
    rows = np.unique(np.linspace(0, len(steps) - 1, min(count, len(steps))).round().astype(int))
    grid, about = _Grid(result, stations, rows), provenance(result)
    path.parent.mkdir(parents=True, exist_ok=True)
    earlier = (
        re.findall(r'file="([^"/]+-frames-[0-9a-f]{8})/', path.read_text("utf-8", "replace")) if path.is_file() else []
    )
    stem = re.sub(r"[^\w.-]", "_", path.stem)
    folder, mark = path.with_name(f".draft-{os.urandom(6).hex()}"), hashlib.sha256()
    folder.mkdir()
    try:
        for frame in range(len(rows)):
            content = grid.frame(frame, about).encode()
            mark.update(content)
            (folder / f"{frame:06}.vtu").write_bytes(content)
        for file in folder.iterdir():
            flush(file)
        final = path.with_name(f"{stem}-frames-{mark.hexdigest()[:8]}")
        if not final.exists():
            folder = folder.rename(final)
        entries = [
            f'<DataSet timestep="{float(steps[row])!r}" file="{final.name}/{i:06}.vtu"/>' for i, row in enumerate(rows)
        ]
        notes = "".join(f"<{key}>{_xml(str(value))}</{key}>\n" for key, value in about.items())
        body = "<Collection>\n" + "\n".join(entries) + f"\n</Collection>\n<Origin>\n{notes}</Origin>\n"
        write_text(path, _document("Collection", body))
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for name in {*earlier, folder.name} - {final.name}:
        if name == folder.name or name.startswith(f"{stem}-frames-"):
            shutil.rmtree(path.with_name(name), ignore_errors=True)


def _xml(text: str) -> str:
    return escape(re.sub("[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text))


def _document(kind: str, body: str) -> str:
    head = f'<VTKFile type="{kind}" version="1.0" byte_order="LittleEndian" header_type="UInt64">'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{head}\n{body}</VTKFile>\n'


def _array(name: str, values: Array | list[str], unit: str | None = None) -> str:
    if isinstance(values, list):
        codes = " ".join(str(code) for text in values for code in np.frombuffer(text.encode() + b"\0", np.int8))
        return f'<Array type="String" Name="{name}" NumberOfTuples="{len(values)}" format="ascii">{codes}</Array>\n'
    kind, code = {"f": ("Float64", "<f8"), "i": ("Int64", "<i8"), "u": ("UInt8", "u1")}[values.dtype.kind]
    if values.ndim == 2:
        values = np.pad(values, ((0, 0), (0, 1)))
    data = values.astype(code).tobytes()
    text = base64.b64encode(len(data).to_bytes(8, "little") + data).decode()
    shape = f'NumberOfTuples="{len(values)}"' + ' NumberOfComponents="3"' * (values.ndim == 2)
    label = f'<InformationKey name="UNITS_LABEL" location="vtkDataArray">{unit}</InformationKey>' if unit else ""
    return f'<DataArray type="{kind}" Name="{name}" {shape} format="binary">\n{text}\n{label}</DataArray>\n'


class _Grid:
    """Members are lines, bodies and riders vertices, and springs, links and cords lines between their points.

    The points lie where they are in each frame. A quantity that a part lacks is zero on it.
    """

    def __init__(self, result: Result, stations: int | None, rows: Array) -> None:
        names = Names(result.system)
        self.axis, self.size = result.axis, 0
        self.blocks: list[dict[str, Array]] = []
        self.cells: list[tuple[int, ...]] = []
        self.owners: list[int] = []
        self.labels: list[str] = []
        for field in fields_of(result, names, stations, rows=rows):
            self.add(field.label, field.values, [(i, i + 1) for i in np.flatnonzero(np.diff(field.s)).tolist()])
        if not self.blocks and any(isinstance(part, Member) for part in names.all):
            raise ModelError("result.write: this result has not kept the members' shapes. Run it without record.")
        for part, label in (names.of | names.hidden).items():
            paths = [glyph.points for glyph in part.sketch() if glyph.kind in ("spring", "link", "cord")]
            for points in paths if isinstance(part, Member) or paths else [(part,)]:
                found = {name: [both_sides(result, name, point).get(None) for point in points] for name in VECTORS[:4]}
                values = {
                    name: np.stack([one[rows] for one in some if one is not None], axis=1)
                    for name, some in found.items()
                    if all(one is not None for one in some)
                }
                self.add(label, values, [(i, i + 1) for i in range(len(points) - 1)] or [(0,)])
        if not self.blocks:
            raise ModelError("result.write: this result holds no positions. Write it as .csv or .nc.")

    def add(self, label: str, values: dict[str, Array], cells: list[tuple[int, ...]]) -> None:
        if "position" in values:
            self.blocks.append(values)
            self.cells += [tuple(self.size + node for node in cell) for cell in cells]
            self.owners += [len(self.labels)] * len(cells)
            self.labels.append(label)
            self.size += values["position"].shape[1]

    def joined(self, quantity: str, frame: int) -> Array:
        blanks = [0 * block["position"][0, :, slice(None) if quantity in VECTORS else 0] for block in self.blocks]
        pieces = [b[quantity][frame] if quantity in b else blank for b, blank in zip(self.blocks, blanks, strict=True)]
        return np.concatenate(pieces)

    def frame(self, frame: int, about: dict[str, object]) -> str:
        data = ""
        for quantity in (name for name in QUANTITIES[1:] if any(name in block for block in self.blocks)):
            values, unit = self.joined(quantity, frame), unit_of(quantity, self.axis)
            data += _array(quantity, values.real, unit)
            data += _array(f"{quantity}_imaginary", values.imag, unit) if np.iscomplexobj(values) else ""
        sizes = np.array([len(cell) for cell in self.cells])
        notes = _array("femstring_format", np.array([about["femstring_format"]])) + _array("parts", self.labels)
        cells = _array("connectivity", np.concatenate(self.cells)) + _array("offsets", sizes.cumsum())
        cells += _array("types", np.where(sizes == 1, VERTEX, LINE).astype(np.uint8))
        return _document(
            "UnstructuredGrid",
            f"<UnstructuredGrid>\n<FieldData>\n{notes}</FieldData>\n"
            f'<Piece NumberOfPoints="{self.size}" NumberOfCells="{len(sizes)}">\n'
            f"<Points>\n{_array('position', self.joined('position', frame).real, 'm')}</Points>\n"
            f'<Cells>\n{cells}</Cells>\n<PointData Vectors="displacement">\n{data}</PointData>\n'
            f"<CellData>\n{_array('part', np.array(self.owners))}</CellData>\n</Piece>\n</UnstructuredGrid>\n",
        )
