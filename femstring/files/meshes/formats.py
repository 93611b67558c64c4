"""Gmsh and VTK files through meshio's own readers, since ``meshio.read`` ends the interpreter on a corrupt file."""

from __future__ import annotations

import io
import re
import struct
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from femstring.core.arrays import Ints
from femstring.core.errors import ModelError
from femstring.files.meshes.abaqus import read_abaqus
from femstring.files.meshes.cells import Cells, Corrupt, Unsupported, check_count
from femstring.files.reading import decode, read_bytes

MOST_BYTES = 100_000_000
LARGEST_TAG = 100_000_000  # meshio sizes its arrays by the numbers that it finds.


def read_cells(path: Path) -> Cells:
    readers = {".msh": _gmsh, ".vtk": _vtk, ".vtu": _vtu, ".inp": _abaqus}
    suffix = path.suffix.lower()
    if suffix not in readers:
        remedy = f"Mesh it first: gmsh -1 {path.name}" if suffix == ".geo" else f"Give one of {', '.join(readers)}"
        raise ModelError(f"{path}: this is not a kind of mesh that can be read. {remedy}.", argument="path")
    data = read_bytes(path, MOST_BYTES)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            cells = readers[suffix](data)
        if cells.lines and not (cells.nodes.ndim == 2 and cells.nodes.shape[1] in (2, 3)):
            raise Corrupt("its nodes lack coordinates")
        if not (abs(cells.nodes) < 1e50).all():
            raise Corrupt("a coordinate is not a finite number")
        return cells
    except Unsupported as fault:
        raise ModelError(f"{path}: {fault}.", argument="path") from None
    except (Exception, SystemExit) as fault:
        cause = f"{fault!s:.100}" or "it does not have the layout of its format"
        raise ModelError(f"{path}: the mesh is corrupt ({cause}). Export it again.", argument="path") from None


@contextmanager
def _on_disk(data: bytes) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "mesh").write_bytes(data)
        yield str(Path(folder, "mesh"))


def _tidy(data: bytes, binary: bytes) -> bytes:
    """A text file in the one form that meshio reads. One whose start matches ``binary`` stays as it is."""
    if re.search(binary, data[:1000]):
        return data
    return "\n".join(line.strip() for line in decode(data).split("\n")).encode() + b"\n"


def _gmsh(data: bytes) -> Cells:
    import meshio.gmsh

    for found in re.finditer(rb"\$Elements\s+(\d{1,20})(?: (\d{1,20}) )?", data):
        check_count(int(found[2] or found[1]))
    data = _tidy(data, rb"\$MeshFormat\s+\S+ 1 ").lstrip()
    head = re.search(rb"\$MeshFormat\s+(\S+)\s+([01])\s+(\d+)", data)
    if head is None:
        raise Corrupt("it does not start with $MeshFormat")
    if not head[1].startswith(b"2") and head[1] != b"4.1":
        raise Unsupported(f"Gmsh's format {head[1].decode():.10} is not read. Save it as 4.1 or 2.2")
    is_text, is_new = head[2] == b"0", head[1] == b"4.1"
    if is_text:
        data = re.sub(rb"\n\n+", b"\n", data)
    nodes, elements = _section(data, b"Nodes"), _section(data, b"Elements")
    if nodes is None or elements is None:
        raise Corrupt("its nodes or elements are missing or cut short")
    if _largest_tag(nodes, elements, is_text, is_new) >= LARGEST_TAG:
        raise Corrupt(f"a node's number is over {LARGEST_TAG:,}")
    listed = re.findall(r'^(\d)\s+(\d+)\s+"(.*)"', decode(_section(data, b"PhysicalNames") or b""), re.M)
    names = {(int(dimension), int(tag)): name for dimension, tag, name in listed}
    # meshio keeps one group for each entity, and fails if some have none. So it gets the cells, and the groups apart.
    start = data[head.start() : data.index(b"$EndMeshFormat")] + b"$EndMeshFormat\n"
    with _on_disk(start + b"$Nodes\n" + nodes + b"$EndNodes\n$Elements\n" + elements + b"$EndElements\n") as copy:
        mesh = meshio.gmsh.read(copy)
    if is_new and not is_text and len(elements) != 33 + sum(20 + 8 * (b.data.size + len(b)) for b in mesh.cells):
        raise Corrupt("it holds more or fewer elements than it counts")
    physical = _physical_tags(_section(data, b"Entities"), is_text, int(head[3])) if is_new else None
    cells = Cells(mesh.points)
    tags = mesh.cell_data.get("gmsh:geometrical" if is_new else "gmsh:physical") or [()] * len(mesh.cells)
    for block, values in zip(mesh.cells, tags, strict=True):
        groups = [
            (names.get((block.dim, abs(tag)), str(abs(tag))), np.flatnonzero(values == value))
            for value in np.unique(values).tolist()
            for tag in ([value] if physical is None else physical[block.dim].get(value, ()))
            if tag
        ]
        cells.add(block.type, block.data, groups)
    return cells


def _section(data: bytes, name: bytes) -> bytes | None:
    start, end = data.find(b"$" + name + b"\n"), data.find(b"$End" + name)
    return data[start + len(name) + 2 : end] if 0 <= start < end else None


def _largest_tag(nodes: bytes, elements: bytes, is_text: bool, is_new: bool) -> int:
    """The largest node number, once the counts are known to agree with the data. meshio trusts both."""
    if is_text:
        node_rows, element_rows = nodes.splitlines(), elements.splitlines()
        for rows, each in ((node_rows, 2), (element_rows, 1)):
            counts = [int(word) for word in rows[0].split()]
            if len(rows) != 1 + counts[0] + (each * counts[1] if is_new else 0):
                raise Corrupt("it holds more or fewer nodes or elements than it counts")
        if b"-" in elements and (is_new or re.search(rb"-\d+\n", elements)):
            raise Corrupt("a node's number is negative")
        return max(int(row.split()[0]) for row in node_rows[1:] if not is_new or b" " not in row)
    if not is_new:
        count, rows_of_nodes = nodes.split(b"\n", 1)
        return int(np.frombuffer(rows_of_nodes, [("tag", "u4"), ("x", "3f8")], int(count))["tag"].max())
    (blocks, total), at, largest = struct.unpack_from("2Q", nodes), 32, 0
    for _ in range(blocks):
        (size,) = struct.unpack_from("Q", nodes, at + 12)
        largest = max(largest, int(np.frombuffer(nodes, np.uint64, size, at + 20).max(initial=0)))
        at, total = at + 20 + 32 * size, total - size
    if total or struct.unpack_from("Q", elements)[0] > len(elements):
        raise Corrupt("it holds more or fewer nodes or elements than it counts")
    return largest


def _physical_tags(entities: bytes | None, is_text: bool, size: int) -> list[dict[int, list[int]]]:
    """For each dimension, the physical groups of each entity of a Gmsh 4.1 file."""
    words, stream = iter((entities or b"").split() if is_text else ()), io.BytesIO(entities or b"")

    def take(code: str, count: int = 1) -> list[Any]:
        if is_text:
            return [(float if code == "d" else int)(next(words)) for _ in range(count)]
        return list(struct.unpack(f"{count}{code}", stream.read(count * struct.calcsize(code))))

    tags: list[dict[int, list[int]]] = [{}, {}, {}, {}]
    counter = "Q" if size == 8 else "I"
    for dimension, count in enumerate(take(counter, 4)[:2] if entities else ()):
        for _ in range(count):
            (tag,), _box = take("i"), take("d", 6 if dimension else 3)
            tags[dimension][tag] = take("i", *take(counter))
            if dimension:
                take("i", *take(counter))
    return tags


def _abaqus(data: bytes) -> Cells:
    return read_abaqus(decode(data))


def _vtk(data: bytes) -> Cells:
    import meshio.vtk

    if b"POLYDATA" in data[:1000]:
        raise Unsupported("it holds polygonal data. Save it as an unstructured grid")
    for count in re.findall(rb"\nCELL_TYPES (\d{1,20})", data):
        check_count(int(count))
    with _on_disk(_tidy(data, rb"\nBINARY")) as copy:
        return _labelled(meshio.vtk.read(copy))


def _vtu(data: bytes) -> Cells:
    import meshio.vtu

    if b"<!ENTITY" in data:
        raise Corrupt("it defines XML entities")
    for count in re.findall(rb'NumberOfCells="\s*(\d{1,20})', data):
        check_count(int(count))
    with _on_disk(data) as copy:
        return _labelled(meshio.vtu.read(copy))


def _labelled(mesh: Any) -> Cells:
    """VTK has no names, so each value of an array of whole numbers is a group, such as "material=2"."""

    def groups(arrays: dict[str, Any]) -> Iterator[tuple[str, Ints]]:
        for name, given in arrays.items():
            values = np.asarray(given).ravel()
            if len(values) == len(given) and (values == np.round(values)).all() and len(np.unique(values)) <= 1000:
                yield from ((f"{name}={value:.0f}", np.flatnonzero(values == value)) for value in np.unique(values))

    cells = Cells(np.asarray(mesh.points, dtype=float))
    for i, block in enumerate(mesh.cells):
        cells.add(block.type, block.data, list(groups({name: data[i] for name, data in mesh.cell_data.items()})))
    for name, chosen in groups(mesh.point_data):
        cells.point_groups.setdefault(name, set()).update(chosen.tolist())
    return cells
